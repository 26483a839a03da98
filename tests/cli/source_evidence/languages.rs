//! Tests that each runner's names for tests are found in its language's source code.

use super::*;

/// A language's test file, and the ways in which runners name its one test. `NAME` is a word that
/// differs from file to file, `Name` is the same with a capital, and `CALL` is the test's code.
const LANGUAGES: &[(&str, &str, &[&str])] = &[
    (
        "core/src/test/java/a/NameTest.java",
        "class NameTest {\n  @Test\n  void works() {\n    CALL;\n  }\n}\n",
        &["a.NameTest", "a.NameTest::works()", "a.NameTest#works"],
    ),
    (
        "src/test/kotlin/NameSpec.kt",
        "class NameSpec {\n  @Test fun `it works`() {\n    CALL\n  }\n}\n",
        &["com.a.NameSpec::it works()"],
    ),
    (
        "Shop.Tests/Name.cs",
        "namespace Shop.Tests\n{\n  class NameFacts\n  {\n    [Fact]\n    public void Works()\n    {\n      CALL;\n    }\n  }\n}\n",
        &["Shop.Tests.NameFacts", "Shop.Tests.NameFacts.Works(n: 1)"],
    ),
    (
        "api/tests/test_NAME.py",
        "class TestAll:\n    def test_works(self):\n        CALL\n",
        &[
            "tests.test_NAME.TestAll::test_works[a.b::c]",
            "tests/test_NAME.py::TestAll",
            "/ci/api/tests/test_NAME.py",
        ],
    ),
    (
        "src/NAME.test.ts",
        "describe('Name', () => {\n  it('works for NAME (twice)', () => {\n    CALL\n  })\n})\n",
        &[
            "src/NAME.test.ts",
            "src/NAME.test.ts::Name works for NAME (twice)",
            "Name works for NAME (twice)",
        ],
    ),
    (
        "pkg/NAME/all_test.go",
        "func TestWorks(t *testing.T) {\n\tCALL\n}\n",
        &["example.com/shop/pkg/NAME", "example.com/shop/pkg/NAME::TestWorks/with_one"],
    ),
    (
        "src/NAME/mod.rs",
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn works() {\n        CALL;\n    }\n}\n",
        &["shop::NAME::tests::works"],
    ),
    (
        "test/NAME-checks.cc",
        "TEST_P(NameSuite, Works) {\n  CALL;\n}\n",
        &["NameSuite.Works", "Sizes/NameSuite.Works/0"],
    ),
    (
        "spec/NAME_spec.rb",
        "RSpec.describe Name do\n  it 'works' do\n    CALL\n  end\nend\n",
        &["./spec/NAME_spec.rb", "spec.NAME_spec::Name works"],
    ),
    ("t/NAME.t", "ok(CALL);\n", &["t/NAME.t"]),
];

#[test]
fn each_runner_s_names_are_found() {
    let words = ["alpha", "bravo", "delta", "gamma"];
    let fill = |template: &str, index: usize| {
        let word = words[index];
        let capitalized = word[..1].to_uppercase() + &word[1..];
        template
            .replace("NAME", word)
            .replace("Name", &capitalized)
            .replace("CALL", &format!("{}(1)", FUNCTIONS[index]))
    };
    for &(path, source, spellings) in LANGUAGES {
        let files: Vec<_> = (0..words.len())
            .flat_map(|index| [library(index, 1), (fill(path, index), fill(source, index))])
            .collect();
        let project =
            Project::of(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
        project.edit_function(2);
        for spelling in spellings {
            project.write(
                "tests.txt",
                (0..words.len()).map(|index| fill(spelling, index) + "\n").collect::<String>(),
            );
            let order = project.explained("");
            assert_eq!(
                order[0],
                format!("{}: no history; calls send_invoice, which changed", fill(spelling, 2))
            );
            assert!(order[1..].iter().all(|line| !line.contains("calls")), "{order:?}");
        }
    }
}
