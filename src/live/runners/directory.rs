//! Finds the history's tests behind a name in a runner's list.
//!
//! Runners differ mostly in what they put between the parts of a name. So a line that is no exact
//! name is compared with dots in place of them all.

use std::sync::OnceLock;

use failfirst_engine::history::Test;
use failfirst_engine::history::test_name::{
    SCRIPT_EXTENSIONS, SEPARATORS, split_arguments, split_file,
};
use foldhash::HashMap;

use super::java::SOURCE_EXTENSIONS;

pub struct Directory<'a> {
    tests: &'a [&'a Test],
    by_name: OnceLock<Index<&'a str>>,
    by_suite: OnceLock<Index<&'a str>>,
    by_case: OnceLock<Index<&'a str>>,
    by_dotted_name: OnceLock<Index<String>>,
    /// A test is under each file, class and function that holds it.
    by_dotted_holder: OnceLock<Index<String>>,
}

type Index<K> = HashMap<K, Vec<usize>>;

impl<'a> Directory<'a> {
    pub fn new(tests: &'a [&'a Test]) -> Self {
        Self {
            tests,
            by_name: OnceLock::new(),
            by_suite: OnceLock::new(),
            by_case: OnceLock::new(),
            by_dotted_name: OnceLock::new(),
            by_dotted_holder: OnceLock::new(),
        }
    }

    /// The places of the tests that a line stands for, in ascending order. A suite stands for its
    /// cases, a case for its suite if the history has only that, and a new test for none.
    pub fn find(&self, listed: &str) -> Vec<usize> {
        let names = |test: &'a Test| {
            let printed = Some(test.printed_name()).filter(|it| it.len() < test.name.len());
            printed.into_iter().chain([test.name.as_str()])
        };
        let found = (self.index(&self.by_name, names).get(listed).cloned())
            .or_else(|| self.cases_of(listed))
            .or_else(|| self.in_source_file(listed))
            .or_else(|| self.respelled(listed))
            .or_else(|| self.index(&self.by_case, |test| test.case.as_deref()).get(listed).cloned())
            .or_else(|| self.suite_around(listed));
        found.unwrap_or_default()
    }

    fn cases_of(&self, suite: &str) -> Option<Vec<usize>> {
        self.index(&self.by_suite, |test| test.suite.as_deref()).get(suite).cloned()
    }

    /// A path has more folders than the class or file that the history knows.
    fn in_source_file(&self, listed: &str) -> Option<Vec<usize>> {
        let (stem, extension) = listed.rsplit_once('.')?;
        let is_class = SOURCE_EXTENSIONS.contains(&extension);
        if !is_class && !SCRIPT_EXTENSIONS.contains(&extension) {
            return None;
        }
        let path = if is_class { stem } else { listed }.replace('\\', "/");
        let starts = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1));
        starts.map(|start| &path[start..]).find_map(|tail| match is_class {
            true => self.with_contents(&dotted(tail)),
            false => self.cases_of(tail),
        })
    }

    fn respelled(&self, listed: &str) -> Option<Vec<usize>> {
        let name = dotted(listed);
        // A line with arguments is one case, and needs no second index.
        if name.ends_with([')', ']']) {
            return self.named(&name).cloned();
        }
        let is_case = |place: &usize| self.tests[*place].case.is_some();
        let cases = self.named(&name).filter(|places| places.iter().all(is_case));
        cases.cloned().or_else(|| self.with_contents(&name))
    }

    fn named(&self, name: &str) -> Option<&Vec<usize>> {
        self.index(&self.by_dotted_name, |test| Some(dotted(test.printed_name()))).get(name)
    }

    fn with_contents(&self, name: &str) -> Option<Vec<usize>> {
        let within = self.index(&self.by_dotted_holder, holders).get(name);
        let mut places: Vec<_> =
            self.named(name).into_iter().chain(within).flatten().copied().collect();
        places.sort_unstable();
        places.dedup();
        (!places.is_empty()).then_some(places)
    }

    /// The innermost suite that the history has whole, and that holds this case.
    fn suite_around(&self, listed: &str) -> Option<Vec<usize>> {
        let (path, _) = split_arguments(listed);
        // nextest's binary ends at the space, and has colons of its own.
        let start = path.find(' ').filter(|&at| path[..at].contains("::")).unwrap_or(0);
        // A slash leads to another package or file, and so does a dot but for the last.
        let last_dot = path.rfind('.').filter(|&at| !path[at..].contains(['/', ':', '#']));
        let cuts = path.rmatch_indices(['#', ':', ' ', '$']).map(|(at, _)| at);
        last_dot.into_iter().chain(cuts).filter(|&cut| cut >= start).find_map(|cut| {
            // A name alone, as in most datasets, may be a case's. Only `#` and `::` say otherwise.
            let is_plainly_a_case = path[cut..].starts_with('#') || path[cut..].starts_with("::");
            let is_suite = |place: &usize| {
                let test = &self.tests[*place];
                test.case.is_none() && (test.suite.is_some() || is_plainly_a_case)
            };
            self.named(&dotted(&path[..cut])).filter(|found| found.iter().all(is_suite)).cloned()
        })
    }

    fn index<'s, K: Eq + std::hash::Hash, I: IntoIterator<Item = K>>(
        &self,
        index: &'s OnceLock<Index<K>>,
        keys: impl Fn(&'a Test) -> I,
    ) -> &'s Index<K> {
        index.get_or_init(|| {
            let mut index = Index::default();
            for (place, test) in self.tests.iter().enumerate() {
                keys(test).into_iter().for_each(|key| index.entry(key).or_default().push(place));
            }
            index
        })
    }
}

/// `tests.test_cart.TestCoupon.test_prices[a/b]` for `tests/test_cart.py::TestCoupon::test_prices[a/b]`.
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

/// The dotted names of a test's function, its suite, and the classes and file around that suite.
fn holders(test: &Test) -> Vec<String> {
    let (function, arguments) = split_arguments(test.printed_name());
    let mut holders: Vec<_> =
        (!arguments.is_empty()).then(|| dotted(function)).into_iter().collect();
    let Some(mut suite) = test.suite.as_deref() else { return holders };
    holders.push(dotted(suite));
    // Only a class is in its holder's file. A package within a package is apart from it.
    while let Some((outer, class)) = suite.rsplit_once(['.', '$', '+']) {
        if !class.starts_with(char::is_uppercase) {
            break;
        }
        holders.push(dotted(outer));
        suite = outer;
    }
    holders
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::testing::{case, listed, suite};

    fn assert_finds(tests: &[Test], expected: &[(&str, &[usize])]) {
        let tests: Vec<_> = tests.into_iter().collect();
        let directory = Directory::new(&tests);
        for (line, places) in expected {
            assert_eq!(directory.find(line), *places, "{line}");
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
