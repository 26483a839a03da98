//! Ties a report's tests to a history's. Coverage tools spell a name with other separators than
//! runners do, often without its package or arguments, and at a finer or coarser level.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::history::Test;
use crate::history::test_name::{SEPARATORS, split_arguments, split_file};

/// A name in prose has a part for each word, and every run of them would be too many.
const MOST_PARTS: usize = 12;

/// A name as its parts, and its arguments as they were written.
struct Spelled<'a> {
    parts: Vec<&'a str>,
    arguments: &'a str,
}

type Index = HashMap<String, Vec<usize>>;

/// For each of `tests`, the places among `covered` of the names that stand for it or lie within it.
pub fn match_tests(covered: &[String], tests: &[&Test]) -> Vec<Vec<usize>> {
    let spelled: Vec<_> = tests.iter().map(|test| Spelled::of(test.printed_name())).collect();
    let index = |keys: &dyn Fn(&Spelled<'_>) -> Vec<String>| {
        let mut index = Index::default();
        for (place, name) in spelled.iter().enumerate() {
            keys(name).into_iter().for_each(|key| index.entry(key).or_default().push(place));
        }
        index
    };
    let whole = index(&|name| vec![name.key()]);
    let runs = OnceCell::new();
    let find = |text: &str| {
        let name = Spelled::of(text);
        let key = name.key();
        if let Some(found) = whole.get(&key) {
            return Some(found.clone());
        }
        let partly = || {
            let runs = runs.get_or_init(|| index(&|name| name.runs()));
            runs.get(&folded(&key)).filter(|_| text.contains(char::is_alphabetic)).cloned()
        };
        // LCOV has `_` for every separator, so any may end a suite's name.
        let is_flat = name.parts.len() == 1;
        let path = folded(&name.parts.join("_"));
        let cuts = path.rmatch_indices('_').map(|(at, _)| at).filter(|_| is_flat);
        let holders =
            (1..=name.parts.len()).rev().map(|count| folded(&name.parts[..count].join("_")));
        let holder = |key: &str, is_whole: fn(&Test) -> bool| {
            let found = whole.get(key)?.iter().copied().filter(|&place| is_whole(tests[place]));
            Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        let is_suite = |test: &Test| test.suite.is_some() && test.case.is_none();
        partly()
            .or_else(|| {
                holders.into_iter().find_map(|key| holder(&key, |test| test.case.is_none()))
            })
            .or_else(|| cuts.into_iter().find_map(|at| holder(&path[..at], is_suite)))
    };
    let mut matched = vec![Vec::new(); tests.len()];
    for (row, name) in covered.iter().enumerate() {
        // A report's path may begin with its module's folder.
        let tails = name.match_indices('/').map(|(at, _)| &name[at + 1..]);
        let tails = tails.filter(|_| !name.contains([':', '[', '(']));
        let found = [name.as_str()].into_iter().chain(tails).find_map(find);
        found.into_iter().flatten().for_each(|test| matched[test].push(row));
    }
    matched
}

impl<'a> Spelled<'a> {
    fn of(name: &'a str) -> Self {
        let (path, arguments) = split_arguments(name);
        let parts = split_file(path).into_iter().flat_map(|piece| piece.split(SEPARATORS));
        let arguments = if arguments == "()" { "" } else { arguments };
        Self { parts: parts.filter(|part| !part.is_empty()).collect(), arguments }
    }

    fn key(&self) -> String {
        folded(&self.parts.join("_")) + self.arguments
    }

    /// Each run of its parts. One that goes to the end comes with the arguments too.
    fn runs(&self) -> Vec<String> {
        let Self { parts, arguments } = self;
        let mut runs = Vec::new();
        for start in 0..parts.len().min(MOST_PARTS) {
            let ends = (start + 1..parts.len().min(MOST_PARTS)).chain([parts.len()]);
            runs.extend(ends.map(|end| folded(&parts[start..end].join("_"))));
            runs.push(folded(&(parts[start..].join("_") + arguments)));
        }
        runs.sort_unstable();
        runs.dedup();
        runs
    }
}

/// Its letters and digits, with one `_` for whatever lies between.
fn folded(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

#[cfg(test)]
mod tests {
    use crate::history::Test;

    /// A test is a suite and a case, a suite alone, or a listed name after `=`.
    fn assert_matches(tests: &[&str], expected: &[(&str, &[usize])]) {
        let test = |name: &&str| match (name.strip_prefix('='), name.split_once("::")) {
            (Some(name), _) => Test { name: name.into(), ..Test::default() },
            (None, parts) => Test {
                name: (*name).into(),
                suite: Some(parts.map_or(*name, |(suite, _)| suite).into()),
                case: parts.map(|(_, case)| case.into()),
                module: None,
            },
        };
        let tests: Vec<_> = tests.iter().map(test).collect();
        for (name, places) in expected {
            let matched =
                crate::coverage::match_tests(&[(*name).into()], &tests.iter().collect::<Vec<_>>());
            let found = (0..tests.len()).filter(|&test| matched[test] == [0]);
            assert_eq!(found.collect::<Vec<_>>(), *places, "{name}");
        }
    }

    #[test]
    fn python_s_ids_and_functions() {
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
