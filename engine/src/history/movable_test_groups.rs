//! Works out which tests a test runner can only reorder as a whole (a unit, such as a file or a
//! class), and where it can move each unit.
//!
//! A history does not name its runner, so this uses only a test's suite, case and module. A suite
//! of no known kind is one unit, which understates what a runner could do rather than overstating
//! it.

use super::Test;
use super::test_name::{
    SCRIPT_EXTENSIONS, go_function, has_extension, is_go_package, is_rust, python_file,
    split_arguments,
};

const ASSEMBLY_EXTENSIONS: [&str; 2] = ["dll", "exe"];

/// A group of tests that a runner moves as one, without changing their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unit<'a> {
    /// A test that can be reordered by itself: a CTest or nextest test, or one of which only the
    /// name is known.
    Test(&'a str),
    /// A pytest file, written with dots between its folders, or a Jest file.
    File(&'a str),
    /// A top-level Go function with its subtests. It moves with the rest of its package.
    Function { package: &'a str, name: &'a str },
    /// A top-level class with its nested classes, or any other suite. It moves only within its Maven
    /// module or Gradle project.
    Suite { module: Option<&'a str>, name: &'a str },
}

impl<'a> Unit<'a> {
    /// Returns the group that a test runner moves `test` with, such as its file or class.
    pub fn of(test: &'a Test) -> Self {
        let case = test.case.as_deref();
        let module = test.module.as_deref();
        // A runner with no suites repeats the case there.
        let Some(suite) = test.suite.as_deref().filter(|&suite| Some(suite) != case) else {
            return Self::Test(&test.name);
        };
        if has_extension(suite, &SCRIPT_EXTENSIONS) {
            Self::File(suite)
        } else if let Some(name) = case.and_then(go_function).filter(|_| is_go_package(suite)) {
            Self::Function { package: suite, name }
        } else if is_rust(suite, case, module) {
            Self::Test(&test.name)
        } else if let Some(file) = python_file(suite, case, module) {
            Self::File(file)
        } else {
            let module = module.filter(|module| !has_extension(module, &ASSEMBLY_EXTENSIONS));
            Self::Suite { module, name: top_class(suite) }
        }
    }

    /// Returns the Maven module or Gradle project that this group of tests cannot be moved out of,
    /// if any. Modules run in the order that the build tool chooses.
    pub fn module(self) -> Option<&'a str> {
        match self {
            Self::Suite { module, .. } => module,
            _ => None,
        }
    }

    /// Returns the Go package of this group of tests, if it is a Go test function. Packages can be
    /// reordered, but not interleaved.
    pub fn package(self) -> Option<&'a str> {
        match self {
            Self::Function { package, .. } => Some(package),
            _ => None,
        }
    }
}

/// Returns the top-level class of a suite. The JVM joins nested classes with `$`, and .NET with
/// `+`. A title with spaces is not a class, and is returned whole.
fn top_class(suite: &str) -> &str {
    let (class, _) = split_arguments(suite);
    if class.contains(' ') {
        return suite;
    }
    class.split(['$', '+']).next().filter(|top| !top.is_empty()).unwrap_or(suite)
}

#[cfg(test)]
mod tests {
    use super::{Test, Unit};

    /// Checks which group, such as a file or class, a test is reordered with. The test is called
    /// `name`, and `parts` are its suite, case and module.
    fn check(parts: [&str; 3], expected: Unit<'_>) {
        let [suite, case, module] = parts.map(|part| (!part.is_empty()).then(|| part.to_owned()));
        let test = Test { name: "name".to_owned(), suite, case, module };
        assert_eq!(Unit::of(&test), expected, "{parts:?}");
    }

    #[test]
    fn a_pytest_file_is_the_same_unit_from_a_log_and_from_a_report() {
        for parts in [
            ["tests.test_a", "test_x[a::b]", ""],
            ["tests.test_a.TestX", "testAdds", ""],
            ["tests.test_a.TestX.TestInner", "test_x", ""],
            ["tests.test_a.TestX", "", ""],
            ["tests.test_a.TestX", "test_x", "tests/test_a.py"],
            ["tests.test_a", "", "tests/test_a.py"],
        ] {
            check(parts, Unit::File("tests.test_a"));
        }
        check(["shop.tests.CartTests", "test_adds", ""], Unit::File("shop.tests"));
        check(["tests.TestA", "test_x", "tests/TestA.py"], Unit::File("tests.TestA"));
    }

    #[test]
    fn a_jest_file_can_move_out_of_its_project() {
        check(["a.test.js", "TestCart a::b", "e2e"], Unit::File("a.test.js"));
        check(["src/a.spec.tsx", "", "e2e"], Unit::File("src/a.spec.tsx"));
    }

    #[test]
    fn a_go_subtest_stays_with_its_function() {
        for package in ["github.com/Shop/cart", "shop"] {
            for case in ["TestA", "TestA/an_item/a::b"] {
                check([package, case, ""], Unit::Function { package, name: "TestA" });
            }
        }
    }

    #[test]
    fn a_nested_class_stays_with_its_top_class_in_its_module() {
        let class = Unit::Suite { module: Some("core"), name: "a.CartTest" };
        check(["a.CartTest", "", "core"], class);
        check(["a.CartTest$Empty$Twice", "test_adds", "core"], class);
        let name = "a.test_osgi.BundleTest";
        check([name, "", ""], Unit::Suite { module: None, name });
    }

    #[test]
    fn a_dotnet_class_can_move_out_of_its_assembly() {
        for suite in ["Shop.Cart", "Shop.Cart+Empty", "Shop.Cart(\"a b\")"] {
            let class = Unit::Suite { module: None, name: "Shop.Cart" };
            check([suite, "TestAdds", "Shop.Tests.DLL"], class);
        }
    }

    #[test]
    fn ctest_nextest_and_bare_names_move_one_test_at_a_time() {
        for parts in [
            ["", "", ""],
            ["adds", "adds", ""],
            ["shop", "cart::tests::test_adds", ""],
            ["shop::page", "test_loads", ""],
            ["page", "loads", "tests/page.rs"],
        ] {
            check(parts, Unit::Test("name"));
        }
    }

    #[test]
    fn a_suite_of_no_known_kind_stays_whole() {
        for name in ["Cart", "A cart + a coupon", "$", "[é"] {
            check([name, "adds", ""], Unit::Suite { module: None, name });
        }
    }
}
