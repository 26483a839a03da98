use super::*;

/// Lists a project's tests, each as `suite fewest/unskipped`, with `+` if it may have more cases.
fn list(framework: &Framework, files: &[(&str, &str)]) -> Vec<String> {
    let code = files.iter().filter(|(path, _)| (framework.is_test_code)(path));
    let parsed: Vec<_> = code.map(|&(path, text)| (path, (framework.parse)(text))).collect();
    let code: Vec<_> = parsed.iter().map(|(path, classes)| (*path, &classes[..])).collect();
    let root = project_root(framework, &code, files.iter().map(|&(path, _)| path));
    let is_settings = |path: &str| path.strip_prefix(root).is_some_and(framework.is_settings);
    let settings: Vec<_> = files.iter().filter(|file| is_settings(file.0)).map(|f| f.1).collect();
    let describe = |SourceTest { suite, cases, .. }| {
        let more = if cases.most > cases.fewest { "+" } else { "" };
        format!("{suite} {}{more}/{}", cases.fewest, cases.unskipped)
    };
    let rules = (framework.rules)(&settings.join("\n"));
    tests_in(framework, &code, root, &rules).into_iter().map(describe).collect()
}

/// Returns the counts of a project that has one file.
fn counts(framework: &Framework, path: &str, text: &str) -> String {
    list(framework, &[(path, text)]).concat().split(' ').nth(1).unwrap_or("none").to_owned()
}

#[test]
fn pytest_cases_are_counted() {
    for (text, expected) in [
        ("def test_a(): pass\nasync def test_b():\n  def test_inner(): pass", "2/2"),
        ("'''\ndef test_a(): pass\n'''\n# def test_b(): pass", "none"),
        ("@pytest.fixture\ndef test_data(): pass\nclass Cart:\n  def test_a(self): pass", "none"),
        ("@mark.parametrize('a,b', [(1, ','),\n(2, 3),])\ndef test_a(a, b): pass", "2/2"),
        ("@mark.parametrize('a', (1, 2, 3))\nclass TestA:\n  def test_a(s): pass", "3/3"),
        ("@mark.parametrize('a', [n for n in (1, 2)])\ndef test_a(a): pass", "1+/1"),
        ("class TestA:\n  class TestB:\n    def test_a(s): pass\n  def test_a(s): pass", "2/2"),
        ("if WINDOWS:\n  def test_a(): pass", "0+/0"),
        ("@mark.skipif(X)\ndef test_a(): pass\ndef test_b(): pass", "2/1"),
        ("def test_a():\n  if X:\n    pytest.skip('x')\ndef test_b(): pass", "2/1"),
        ("def test_a(): pass\npytestmark = [\n  pytest.mark.skip,\n]", "1/0"),
        ("class A(TestCase):\n  def setUp(s):\n    s.skipTest('')\n  def test_a(s): pass", "1/0"),
        ("np = pytest.importorskip('numpy')\ndef test_a(): pass\ndef test_b(): pass", "1+/0"),
    ] {
        assert_eq!(counts(&python::PYTEST, "test_a.py", text), expected, "{text}");
    }
}

#[test]
fn pytest_follows_its_settings_from_the_project_s_root() {
    let test = "def test_a(): pass";
    let settings = "[pytest]\ntestpaths =\n  tests\naddopts = -q --ignore=tests/slow\n";
    let files = [
        ("api/tox.ini", settings),
        ("api/tests/conftest.py", "if OLD:\n  collect_ignore.append('test_new.py')"),
        ("api/tests/helpers.py", test),
        ("api/tests/slow/test_load.py", test),
        ("api/tests/test_cart.py", test),
        ("api/tests/test_new.py", test),
        ("api/tests_manual/test_ui.py", test),
    ];
    let expected = ["tests.slow.test_load 0+/0", "tests.test_cart 1/1", "tests.test_new 0+/0"];
    assert_eq!(list(&python::PYTEST, &files), expected);
}

#[test]
fn unittest_runs_only_test_cases_with_what_they_inherit() {
    let base = "class Checks:\n  def test_a(s): pass\n  def test_b(s): pass";
    let cart = "class Cart(Checks, unittest.TestCase):\n  def test_a(s): pass\ndef test_c(): pass";
    let files = [("tests/base.py", base), ("tests/test_cart.py", cart)];
    assert_eq!(list(&python::UNITTEST, &files), ["tests.test_cart 2/2"]);
}

#[test]
fn jest_cases_are_counted() {
    for (text, expected) in [
        ("describe('a', () => {\n  it('b', f)\n  test('c', f)\n})", "2/2"),
        ("/*\nit('a', f)\n*/\n// it('b', f)\nconst code = `\nit('c', f)\n`", "none"),
        ("describe.skip('a', () => {\n  it('b', f)\n})\nxit('c', f)\nit.todo('d')", "3/0"),
        ("describe.each([\n  1,\n])('a', () => {\n  it('b', f)\n})", "1+/1"),
        ("describe.each([1])(\n  'a',\n  (n) => {\n    it(n, f)\n  },\n)", "1+/1"),
        ("sizes.forEach(size => {\n  it('a', f)\n})", "1+/1"),
        ("if (isLinux) {\n  it('a', f)\n} else {\n  it('b', f)\n}", "0+/0"),
    ] {
        assert_eq!(counts(&javascript::JEST, "a.test.js", text), expected, "{text}");
    }
}

#[test]
fn jest_follows_its_settings() {
    let listed = |settings| {
        let paths = ["src/__tests__/a.js", "src/b.spec.tsx", "test/c.js", "test/e2e/d.test.js"];
        let files = paths.map(|path| (path, "it('a', f)"));
        list(&javascript::JEST, &[&files[..], &[("jest.config.js", settings)]].concat()).join(" ")
    };
    assert_eq!(listed(""), "src/__tests__/a.js 1/1 src/b.spec.tsx 1/1 test/e2e/d.test.js 1/1");
    assert_eq!(listed("roots: ['<rootDir>/test']"), "test/e2e/d.test.js 1/1");
    assert_eq!(listed("testMatch: ['**/?(*.)+(spec|x).[jt]s?(x)']"), "src/b.spec.tsx 1/1");
    assert_eq!(
        listed(r#""testRegex": "/test/.*\\.js$", "testPathIgnorePatterns": ["/e2e/"]"#),
        "test/c.js 1/1 test/e2e/d.test.js 0+/0"
    );
}

#[test]
fn rspec_examples_are_counted() {
    for (body, expected) in [
        ("  it 'does not skip it' do\n  end\n  it { is_expected.to be }", "2/2"),
        ("  # it 'a' do\n  let(:a) { <<~RUBY }\nit 'b' do\n  RUBY\n  it('c') { }", "1/1"),
        ("  it 'is planned'\n  xit('a') { }\n  it 'b' do\n    pending\n  end", "3/0"),
        ("  before { skip 'no server' }\n  it('a') { }", "1/0"),
        ("  context 'a', :skip do\n    it('b') { }\n  end\n  it('c') { }", "2/1"),
        ("  [1, 2].each do |n|\n    it(n) { }\n  end\n  it_behaves_like 'a list'", "2+/2"),
        ("  shared_examples 'a list' do\n    it('a') { }\n  end", "0+/0"),
        ("  if JRUBY\n    it('a') { }\n  end\n  it('b', if: JRUBY) { }", "0+/0"),
    ] {
        let text = format!("RSpec.describe Cart do\n{body}\nend");
        assert_eq!(counts(&ruby::RSPEC, "spec/cart_spec.rb", &text), expected, "{body}");
    }
}

#[test]
fn rspec_follows_its_settings() {
    let spec = "describe Cart do\n  it('a') { }\nend";
    let files = [
        (".rspec", "--color\n--exclude-pattern='spec/{web,e2e}/**/*_spec.rb,spec/x_spec.rb'"),
        ("examples/a_spec.rb", spec),
        ("spec/b_spec.rb", spec),
        ("spec/e2e/c_spec.rb", spec),
    ];
    assert_eq!(list(&ruby::RSPEC, &files), ["spec.b_spec 1/1", "spec.e2e.c_spec 0+/0"]);

    let tagged = "describe Cart, type: :model do\n  it('a') { }\n  it('b', :slow) { }\nend";
    let helper = ("spec/spec_helper.rb", "config.filter_run_excluding :slow");
    assert_eq!(list(&ruby::RSPEC, &[("spec/a_spec.rb", tagged)]), ["spec.a_spec 2/2"]);
    assert_eq!(list(&ruby::RSPEC, &[("spec/a_spec.rb", tagged), helper]), ["spec.a_spec 1+/1"]);
}

#[test]
fn jvm_cases_are_counted() {
    for (text, expected) in [
        ("class A { @Test void a() { f(\"}\"); } /* @Test */ @Test void b() {} }", "2/2"),
        ("class A extends TestCase { public void testA() {} void testHelper(int n) {} }", "1/1"),
        ("class A { @ParameterizedTest @ValueSource(ints = {1, 2}) void a(int n) {} }", "1+/1"),
        ("class A { @RepeatedTest(500) void a() {} @RepeatedTest(N) void b() {} }", "501+/501"),
        ("class A { @Test public static void main(String[] args) {} }", "0+/0"),
        ("class A { @Nested class B { @Test void a() {} } }", "1/1"),
        ("class A { static class Sample { @Test void a() {} } }", "0+/0"),
        ("public abstract class A { @Test void a() {} }", "none"),
        ("import a.B;\n@Disabled\nclass A { @Test void a() {} @Test void b() {} }", "1+/0"),
        ("class A { @Ignore @Test void a() {} @Test void b() { assumeTrue(x); } }", "2/0"),
        ("class A { @Before void up() { assumeTrue(x); } @Test void a() {} }", "1/0"),
        ("class A { @Test(enabled = false) void a() {} }", "0+/0"),
        ("class A {\n  @Test fun `it's a`() = f()\n  @Test fun b() = f()\n}", "2/2"),
        ("class A extends Specification { def 'adds'() { expect: 1 } }", "1+/1"),
    ] {
        assert_eq!(counts(&jvm::GRADLE, "src/test/java/A.java", text), expected, "{text}");
    }
}

#[test]
fn an_overriding_method_replaces_the_inherited_case() {
    let base = "package p; abstract class Base<T> { @Test void a() {} @Test void b() {} }";
    let sub = "package p; class Sub extends Base<Sub> { @Override @Test @Ignore void a() {} }";
    let files = [("src/test/java/p/Base.java", base), ("src/test/java/p/Sub.java", sub)];
    assert_eq!(list(&jvm::GRADLE, &files), ["p.Sub 2/1"]);
}

#[test]
fn a_build_can_leave_out_classes_by_name_or_tag() {
    let listed = |framework, settings| {
        let files = [
            settings,
            ("src/test/java/p/CartIT.java", "class CartIT { @Test void a() {} }"),
            ("src/test/java/p/WebTest.java", "@Tag(\"slow\") class WebTest { @Test void a() {} }"),
        ];
        list(framework, &files).join(" ")
    };
    let gradle = |text| listed(&jvm::GRADLE, ("build.gradle", text));
    assert_eq!(gradle("jar { exclude '**/*Test*' }"), "CartIT 1/1 WebTest 1/1");
    assert_eq!(gradle("test { exclude '**/*IT.class' }"), "CartIT 0+/0 WebTest 1/1");
    assert_eq!(
        gradle("test { filter { excludeTestsMatching 'p.Web*' } }"),
        "CartIT 1/1 WebTest 0+/0"
    );
    assert_eq!(
        gradle("test { useJUnitPlatform { excludeTags 'slow' } }"),
        "CartIT 1/1 WebTest 0+/0"
    );
    let maven = |text| listed(&jvm::MAVEN, ("pom.xml", text));
    assert_eq!(maven(""), "WebTest 1/1");
    assert_eq!(
        maven("maven-surefire-plugin <exclude>**/Web*.java</exclude></plugin>"),
        "WebTest 0+/0"
    );
}

#[test]
fn damaged_code_and_settings_are_read_without_a_panic() {
    let texts = [
        "",
        "}}) é [\"'`",
        "class A(A):\n  def test_a(s): pass\nclass A extends A { @Test",
        "testMatch: ['!', '{é'], testRegex: '(?<!x', <<EOS\n@parametrize(",
    ];
    for (framework, text) in FRAMEWORKS.iter().flat_map(|one| texts.map(|text| (one, text))) {
        let classes = (framework.parse)(text);
        let code = [("src/test/java/test_a.java", &classes[..])];
        assert!(tests_in(framework, &code, "", &(framework.rules)(text)).len() <= 1);
    }
}
