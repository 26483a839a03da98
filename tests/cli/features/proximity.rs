//! Tests the features that match a test to its own file and measure its distance from a change, for
//! each runner's style of names.

use super::with_changes;
use crate::support::*;

fn proximity(test: &str, change: &str) -> String {
    let history = format!("build,test,seconds,verdict\n1,{test},1,passed\n");
    let columns = "test_file_changed test_file_added path_distance";
    Sandbox::new().features(&with_changes(&history, &[change]), columns).remove(0)
}

#[test]
fn each_runner_s_names_lead_to_their_files() {
    for (test, file) in [
        ("org.x.FooTest", "core/src/test/java/org/x/FooTest.java"),
        ("org.x.FooTest$Inner::works", "src/test/kotlin/x/FooTest.kt"),
        ("FooIT", "src/it/java/org/x/FooIT.java"),
        ("tests.unit.test_foo.TestBar::test_a[1.5]", "tests/unit/test_foo.py"),
        ("test_foo::test_a", "tests/test_foo.py"),
        ("My.App.Tests.FooTests", "test/My.App.Tests/FooTests.cs"),
        ("src/ui/foo.test.js::renders a list", "src/ui/foo.test.js"),
        ("FooTest::Works", "test/foo_test.cc"),
        ("./spec/models/foo_spec.rb::Foo works", "spec/models/foo_spec.rb"),
    ] {
        assert_eq!(proximity(test, file), "1 0 0", "{test}");
        assert_eq!(proximity(test, &format!("+{file}")), "1 1 0", "{test}");
        assert!(proximity(test, &format!("-{file}")).starts_with("0 0"), "{test}");
    }
    assert!(
        proximity("example.com/m/net/http::TestGet", "net/http/client_test.go").starts_with("1 0")
    );
    assert!(proximity("cli::order::works", "tests/cli.rs").starts_with("1 0"));
}

#[test]
fn a_file_with_a_similar_name_is_near_but_is_not_the_test_s_own() {
    for (test, file, steps) in [
        ("org.x.FooTest", "src/main/java/org/x/Foo.java", 0),
        ("org.x.FooTest", "src/test/java/org/y/FooTest.java", 0),
        ("org.x.FooTest", "src/main/java/org/x/Bar.java", 2),
        ("org.x.FooTest", "src/main/java/org/y/z/Bar.java", 5),
        ("org.x.FooTest", "README.md", 4),
        ("org.x.FooTest", "README.md src/main/java/org/x/Bar.java", 2),
        ("tests.util.test_a::test_b", "src/util.py", 1),
        ("src/a/index.test.js::works", "src/b/index.test.js", 0),
    ] {
        assert_eq!(proximity(test, file), format!("0 0 {steps}"), "{test} {file}");
    }
}

#[test]
fn an_unknown_value_is_null() {
    assert_eq!(proximity("FooTest", "?"), "  ");
    assert_eq!(proximity("FooTest", ""), "0 0 ");
    assert_eq!(proximity("17", "tests/17.py"), "  ");
    for odd in ["tests/.gitignore", "a.test.js$é", "_test.go", "tests/.", "a/", "tests/é.x.", "/"]
    {
        assert!(proximity("tests.FooTest", odd).starts_with("0 0"), "{odd}");
    }
}
