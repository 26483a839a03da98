//! Matches a line of a test list to the tests in the history, however the runner spelled it.
//!
//! Spellings differ mostly in the separators between the parts of a name. So a line that is not an
//! exact name is compared in *dotted* form, with every separator replaced by a dot.

use std::sync::OnceLock;

use failfirst_engine::history::Test;
use failfirst_engine::history::test_name::{
    SCRIPT_EXTENSIONS, SEPARATORS, split_arguments, split_file,
};
use foldhash::HashMap;

use super::jvm::SOURCE_EXTENSIONS;

/// Finds known tests by the names that runners list them under. Each map is built on first use.
#[derive(Default)]
pub struct TestLookup<'a> {
    tests: &'a [&'a Test],
    by_name: OnceLock<TestsBy<&'a str>>,
    by_suite: OnceLock<TestsBy<&'a str>>,
    by_case: OnceLock<TestsBy<&'a str>>,
    by_dotted_name: OnceLock<TestsBy<String>>,
    /// The indices of the tests inside each file, class and function, keyed by its name with every
    /// separator replaced by a dot.
    by_dotted_parent: OnceLock<TestsBy<String>>,
}

/// A map from a key to indices in `tests`, in ascending order.
type TestsBy<K> = HashMap<K, Vec<usize>>;

impl<'a> TestLookup<'a> {
    /// Creates a lookup over these tests.
    pub fn new(tests: &'a [&'a Test]) -> Self {
        Self { tests, ..Self::default() }
    }

    /// Returns the indices of the tests that a line of a test list refers to, in ascending order. A
    /// suite matches its cases, a case matches its suite if the history has only whole suites, and
    /// a new test matches nothing.
    pub fn find(&self, line: &str) -> Vec<usize> {
        let names = |test: &'a Test| {
            let printed = Some(test.printed_name()).filter(|name| name.len() < test.name.len());
            printed.into_iter().chain([test.name.as_str()])
        };
        let found = (self.map(&self.by_name, names).get(line).cloned())
            .or_else(|| self.cases_of(line))
            .or_else(|| self.in_source_file(line))
            .or_else(|| self.find_dotted(line))
            .or_else(|| self.map(&self.by_case, |test| test.case.as_deref()).get(line).cloned())
            .or_else(|| self.enclosing_suite(line))
            .or_else(|| self.class_without_package(line));
        found.unwrap_or_default()
    }

    fn cases_of(&self, suite: &str) -> Option<Vec<usize>> {
        self.map(&self.by_suite, |test| test.suite.as_deref()).get(suite).cloned()
    }

    /// Finds a JVM class that the history names without its package, as Gradle's log does.
    fn class_without_package(&self, line: &str) -> Option<Vec<usize>> {
        let class = line.split(['#', '$', ':']).next()?.rsplit_once('.')?.1;
        self.cases_of(class).filter(|_| class.starts_with(char::is_uppercase))
    }

    /// Finds the tests in a source file. A path can have more leading folders than the class or
    /// file name in the history, so each of its suffixes is tried, longest first.
    fn in_source_file(&self, line: &str) -> Option<Vec<usize>> {
        let (stem, extension) = line.rsplit_once('.')?;
        let is_class = SOURCE_EXTENSIONS.contains(&extension);
        if !is_class && !SCRIPT_EXTENSIONS.contains(&extension) {
            return None;
        }
        let path = if is_class { stem } else { line }.replace('\\', "/");
        let starts = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1));
        starts.map(|start| &path[start..]).find_map(|tail| match is_class {
            true => self.with_contents(&dotted(tail)),
            false => self.cases_of(tail),
        })
    }

    /// Finds the test cases whose name equals `line` once every separator is replaced by a dot, or
    /// else all the tests inside a file, class or function of that name.
    fn find_dotted(&self, line: &str) -> Option<Vec<usize>> {
        let name = dotted(line);
        // A line with arguments is a single case, so the map of parents need not be built.
        if name.ends_with([')', ']']) {
            return self.named(&name).cloned();
        }
        let is_case = |index: &usize| self.tests[*index].case.is_some();
        let cases = self.named(&name).filter(|indices| indices.iter().all(is_case));
        cases.cloned().or_else(|| self.with_contents(&name))
    }

    /// Finds the tests whose name, with every separator replaced by a dot, is exactly `name`.
    fn named(&self, name: &str) -> Option<&Vec<usize>> {
        self.map(&self.by_dotted_name, |test| Some(dotted(test.printed_name()))).get(name)
    }

    /// Finds the tests called `name`, and those inside a file, class or function so called. Names
    /// are compared with every separator replaced by a dot.
    fn with_contents(&self, name: &str) -> Option<Vec<usize>> {
        let within = self.map(&self.by_dotted_parent, parents).get(name);
        let mut indices: Vec<_> =
            self.named(name).into_iter().chain(within).flatten().copied().collect();
        indices.sort_unstable();
        indices.dedup();
        (!indices.is_empty()).then_some(indices)
    }

    /// Finds the innermost suite that contains the test case named by `line`, among the suites that
    /// the history records as one test and not case by case.
    fn enclosing_suite(&self, line: &str) -> Option<Vec<usize>> {
        let (path, _) = split_arguments(line);
        // nextest's binary id ends at the space, and its own colons are not cut at.
        let start = path.find(' ').filter(|&at| path[..at].contains("::")).unwrap_or(0);
        // Cutting at a slash, or at any dot but the last, would name another package or file.
        let last_dot = path.rfind('.').filter(|&at| !path[at..].contains(['/', ':', '#']));
        let cuts = path.rmatch_indices(['#', ':', ' ', '$']).map(|(at, _)| at);
        last_dot.into_iter().chain(cuts).filter(|&cut| cut >= start).find_map(|cut| {
            // A bare name, as most datasets have, may be a case rather than a suite. It counts as a
            // suite only if the line continues with `#` or `::`.
            let is_plainly_a_case = path[cut..].starts_with('#') || path[cut..].starts_with("::");
            let is_suite = |index: &usize| {
                let test = &self.tests[*index];
                test.case.is_none() && (test.suite.is_some() || is_plainly_a_case)
            };
            self.named(&dotted(&path[..cut])).filter(|found| found.iter().all(is_suite)).cloned()
        })
    }

    /// Returns the map in `cell`, which is built on first use from each test's `keys`.
    fn map<'s, K: Eq + std::hash::Hash, I: IntoIterator<Item = K>>(
        &self,
        cell: &'s OnceLock<TestsBy<K>>,
        keys: impl Fn(&'a Test) -> I,
    ) -> &'s TestsBy<K> {
        cell.get_or_init(|| {
            let mut map = TestsBy::default();
            for (index, test) in self.tests.iter().enumerate() {
                keys(test).into_iter().for_each(|key| map.entry(key).or_default().push(index));
            }
            map
        })
    }
}

/// Returns a test's name with every separator replaced by a dot, and its arguments unchanged. For
/// example, `tests/test_cart.py::TestCoupon::test_prices[a/b]` becomes
/// `tests.test_cart.TestCoupon.test_prices[a/b]`.
fn dotted(name: &str) -> String {
    let (path, arguments) = split_arguments(name.strip_prefix("./").unwrap_or(name));
    let mut dotted = String::with_capacity(name.len());
    for c in split_file(path).into_iter().flat_map(str::chars) {
        if !SEPARATORS.contains(&c) {
            dotted.push(c);
        } else if !dotted.ends_with('.') {
            dotted.push('.');
        }
    }
    dotted + arguments
}

/// Returns the names, with dots as separators, of everything that contains a test: its function if
/// it has arguments, its suite, and the classes and file around that suite.
fn parents(test: &Test) -> Vec<String> {
    let (function, arguments) = split_arguments(test.printed_name());
    let mut parents: Vec<_> =
        (!arguments.is_empty()).then(|| dotted(function)).into_iter().collect();
    let Some(mut suite) = test.suite.as_deref() else { return parents };
    parents.push(dotted(suite));
    // A class is part of what encloses it, but a subpackage is not part of its parent package.
    while let Some((outer, class)) = suite.rsplit_once(['.', '$', '+']) {
        if !class.starts_with(char::is_uppercase) {
            break;
        }
        parents.push(dotted(outer));
        suite = outer;
    }
    parents
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::test_helpers::{case, listed, suite};

    fn assert_finds(tests: &[Test], expected: &[(&str, &[usize])]) {
        let tests: Vec<_> = tests.iter().collect();
        let lookup = TestLookup::new(&tests);
        for (line, indices) in expected {
            assert_eq!(lookup.find(line), *indices, "{line}");
        }
    }

    #[test]
    fn pytests_ids_and_files() {
        let cases = [case("t.a", "f[x/y::z]"), case("t.a", "f[2]"), case("t.a.TestB", "g")];
        assert_finds(
            &cases,
            &[
                ("t/a.py::f[x/y::z]", &[0]),
                ("t/a.py::f[x.y.z]", &[]),
                ("t/a.py::f", &[0, 1]),
                ("t/a.py::TestB::g", &[2]),
                ("t/a.py::TestB", &[2]),
                ("./t/a.py", &[0, 1, 2]),
                ("t/a.py::new", &[]),
            ],
        );
        assert_finds(
            &[suite("t.a"), suite("t.a.TestB")],
            &[("t/a.py::f[1.5]", &[0]), ("t/a.py::TestB::g", &[1]), ("t/a.py", &[0, 1])],
        );
    }

    #[test]
    fn classes_methods_and_their_sources() {
        assert_finds(
            &[suite("a.B"), suite("a.B$C"), case("a.D", "e(1.5)"), listed("a.F")],
            &[
                ("a.B", &[0]),
                ("a.B#m", &[0]),
                ("a.B.m(x: \"1.5 a\")", &[0]),
                ("a.B$C#m", &[1]),
                ("core/src/test/java/a/B.java", &[0, 1]),
                (r"src\test\kotlin\a\D.kt", &[2]),
                ("a.D", &[2]),
                ("a.D#e", &[2]),
                ("a.D.e(1.5)", &[2]),
                ("e(1.5)", &[2]),
                ("a.F#m", &[3]),
                ("a.F.G", &[]),
                ("a.New", &[]),
            ],
        );
    }

    #[test]
    fn binaries_packages_and_scripts() {
        let tests = [
            case("shop::page", "tests::adds"),
            suite("shop"),
            case("x.org/m/a", "TestA"),
            case("x.org/m/b", "TestA"),
            suite("x.org/m"),
            case("test/a.test.js", "Cart adds"),
        ];
        assert_finds(
            &tests,
            &[
                ("shop::page tests::adds", &[0]),
                ("shop tests::adds", &[1]),
                ("shop::new tests::adds", &[]),
                ("TestA", &[2, 3]),
                ("x.org/m/b", &[3]),
                ("x.org/m/new", &[]),
                ("/repo/test/a.test.js", &[5]),
                ("/repo/test/new.test.js", &[]),
            ],
        );
    }

    #[test]
    fn an_exact_name_wins() {
        assert_finds(&[case("a", "b"), listed("a.b"), listed("b")], &[("a.b", &[1]), ("b", &[2])]);
    }
}
