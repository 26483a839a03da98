//! Matches the test names in a coverage report to a history's tests.
//!
//! Coverage tools write a name with different separators than runners do, often without its package
//! or arguments, and at a finer or coarser level.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::history::Test;
use crate::history::test_name::{SEPARATORS, split_arguments, split_file};

/// How many leading parts of a test's name (package, class and so on) a partial match may start or
/// end at. A name in prose has a part for each word, and indexing every sequence of them would take
/// too long.
const MOST_PARTS: usize = 12;

/// A test's name split into its parts, with its arguments as they were written.
struct SplitName<'a> {
    parts: Vec<&'a str>,
    arguments: &'a str,
}

type Index = HashMap<String, Vec<usize>>;

/// Matches a coverage report's test names (`covered`) to `tests`. Returns, for each test, the
/// indexes in `covered` of the names that match it.
///
/// A name matches a test with the same name, whatever the separators. Failing that, it matches the
/// tests whose names contain it, such as the cases of a suite. Failing that, it matches the suite
/// that it belongs to.
pub fn match_tests(covered: &[String], tests: &[&Test]) -> Vec<Vec<usize>> {
    let split: Vec<_> = tests.iter().map(|test| SplitName::of(test.printed_name())).collect();
    let index = |keys: &dyn Fn(&SplitName<'_>) -> Vec<String>| {
        let mut index = Index::default();
        for (test, name) in split.iter().enumerate() {
            keys(name).into_iter().for_each(|key| index.entry(key).or_default().push(test));
        }
        index
    };
    let whole = index(&|name| vec![name.key()]);
    let sequences = OnceCell::new();
    let find = |text: &str| {
        let name = SplitName::of(text);
        let key = name.key();
        if let Some(found) = whole.get(&key) {
            return Some(found.clone());
        }
        let by_part = || {
            let sequences = sequences.get_or_init(|| index(&|name| name.sequences()));
            sequences.get(&normalize(&key)).filter(|_| text.contains(char::is_alphabetic)).cloned()
        };
        // LCOV writes `_` for every separator, so any `_` may be the end of a suite's name.
        let is_flat = name.parts.len() == 1;
        let path = normalize(&name.parts.join("_"));
        let mut cuts = path.rmatch_indices('_').map(|(offset, _)| offset).filter(|_| is_flat);
        let prefix = |count: usize| normalize(&name.parts[..count].join("_"));
        let mut prefixes = (1..=name.parts.len()).rev().map(prefix);
        let container = |key: &str, accepts: fn(&Test) -> bool| {
            let found = whole.get(key)?.iter().copied().filter(|&test| accepts(tests[test]));
            Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        let is_suite = |test: &Test| test.suite.is_some() && test.case.is_none();
        by_part()
            .or_else(|| prefixes.find_map(|key| container(&key, |test| test.case.is_none())))
            .or_else(|| cuts.find_map(|offset| container(&path[..offset], is_suite)))
    };
    let mut matched = vec![Vec::new(); tests.len()];
    for (row, name) in covered.iter().enumerate() {
        // A name that comes from a report's path may start with its module's folder.
        let suffixes = name.match_indices('/').map(|(offset, _)| &name[offset + 1..]);
        let suffixes = suffixes.filter(|_| !name.contains([':', '[', '(']));
        let found = [name.as_str()].into_iter().chain(suffixes).find_map(find);
        found.into_iter().flatten().for_each(|test| matched[test].push(row));
    }
    matched
}

impl<'a> SplitName<'a> {
    fn of(name: &'a str) -> Self {
        let (path, arguments) = split_arguments(name);
        let parts = split_file(path).into_iter().flat_map(|piece| piece.split(SEPARATORS));
        let arguments = if arguments == "()" { "" } else { arguments };
        Self { parts: parts.filter(|part| !part.is_empty()).collect(), arguments }
    }

    fn key(&self) -> String {
        normalize(&self.parts.join("_")) + self.arguments
    }

    /// Returns a normalized lookup key for each consecutive sequence of a test name's parts, such
    /// as `a`, `a_b` and `b` for `a.b`. A sequence that reaches the end of the name is returned
    /// both with and without the test's arguments.
    fn sequences(&self) -> Vec<String> {
        let Self { parts, arguments } = self;
        let mut sequences = Vec::new();
        for start in 0..parts.len().min(MOST_PARTS) {
            let ends = (start + 1..parts.len().min(MOST_PARTS)).chain([parts.len()]);
            sequences.extend(ends.map(|end| normalize(&parts[start..end].join("_"))));
            sequences.push(normalize(&(parts[start..].join("_") + arguments)));
        }
        sequences.sort_unstable();
        sequences.dedup();
        sequences
    }
}

/// Keeps the letters and digits of `text`, and replaces whatever is between them with one `_`.
fn normalize(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

#[cfg(test)]
mod tests {
    use crate::history::Test;

    /// Checks which of `tests` each name from a coverage report matches. A test is written as
    /// `suite::case`, as a suite alone, or as a bare name after `=`.
    fn assert_matches(tests: &[&str], expected: &[(&str, &[usize])]) {
        let test = |name: &&str| match (name.strip_prefix('='), name.split_once("::")) {
            (Some(name), _) => Test::named(name),
            (None, parts) => Test {
                name: (*name).into(),
                suite: Some(parts.map_or(*name, |(suite, _)| suite).into()),
                case: parts.map(|(_, case)| case.into()),
                module: None,
            },
        };
        let tests: Vec<_> = tests.iter().map(test).collect();
        for (name, indexes) in expected {
            let matched = super::match_tests(&[(*name).into()], &tests.iter().collect::<Vec<_>>());
            let found = (0..tests.len()).filter(|&test| matched[test] == [0]);
            assert_eq!(found.collect::<Vec<_>>(), *indexes, "{name}");
        }
    }

    #[test]
    fn python_ids_and_function_names() {
        assert_matches(
            &[
                "t.test_a::test_f[1+1]",
                "t.test_a::test_f[1-1]",
                "t.test_a.B::test_g",
                "=t/c.py::test_h",
            ],
            &[
                ("t/test_a.py::test_f[1+1]", &[0]),
                ("test_a.test_f", &[0, 1]),
                ("t/test_a.py::B::test_g", &[2]),
                ("t/c.py::test_h", &[3]),
                ("t/c.py::test_h_more", &[]),
                ("other/test_a.py::test_f[1+1]", &[]),
                ("t/test_a.py::test_f[2]", &[]),
                ("1", &[]),
            ],
        );
    }

    #[test]
    fn classes_at_either_level() {
        assert_matches(
            &[
                "shop.CartTest",
                "shop.TaxTest::adds(1)",
                "shop.TaxTest::rounds()",
                "=shop.Page+Inner",
            ],
            &[
                ("shop.CartTest.adds", &[0]),
                ("CartTest", &[0]),
                ("core/shop.CartTest#adds", &[0]),
                ("shop_CartTest_adds", &[0]),
                ("shop.TaxTest", &[1, 2]),
                ("shop.TaxTest#rounds", &[2]),
                ("shop_TaxTest_adds_1_", &[1]),
                ("shop.Page+Inner.Shows", &[3]),
                ("shop.CartTestTwo", &[]),
            ],
        );
    }
}
