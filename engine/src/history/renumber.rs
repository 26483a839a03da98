//! Ids follow names, so a test or variant that comes or goes moves those after it. Whatever outlives one part of
//! a history is renumbered for the next.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Names, TestId, VariantId};

/// Each old id's new one. Their order stays the same.
pub struct Renumbering {
    /// None for a test that is forgotten.
    tests: Vec<Option<TestId>>,
    variants: Vec<VariantId>,
}

/// Anything that holds ids.
pub trait Renumber {
    fn renumber(&mut self, ids: &Renumbering);
}

impl Renumbering {
    /// `later` must have every name of `earlier`. None if it has no others.
    pub fn between(earlier: &Names, later: &Names) -> Option<Self> {
        let size = |names: &Names| (names.tests.len(), names.variants.len());
        (size(earlier) != size(later)).then(|| Self {
            tests: places(&earlier.tests, &later.tests, |test| &test.name)
                .map(|place| Some(TestId::new(place)))
                .collect(),
            variants: places(&earlier.variants, &later.variants, |name| name)
                .map(VariantId::new)
                .collect(),
        })
    }

    /// Takes the tests that are not to be kept out of `names`.
    pub fn forgetting(names: &mut Names, is_kept: impl Fn(TestId) -> bool) -> Self {
        let mut new_ids = (0..).map(TestId::new);
        let new_id = |(test, _)| is_kept(test).then(|| new_ids.next()).flatten();
        let ids = Self {
            tests: names.tests().map(new_id).collect(),
            variants: names.variants().collect(),
        };
        let mut each = ids.tests.iter();
        names.tests.retain(|_| each.next().is_some_and(Option::is_some));
        ids
    }

    /// None if the test is forgotten.
    pub fn test(&self, old: TestId) -> Option<TestId> {
        self.tests[old.index()]
    }

    /// The new id of each old one, in order.
    pub fn tests(&self) -> &[Option<TestId>] {
        &self.tests
    }
}

fn places<T>(earlier: &[T], later: &[T], name: fn(&T) -> &String) -> impl Iterator<Item = usize> {
    let mut later = later.iter().enumerate();
    earlier.iter().map(move |old| {
        later.find(|(_, new)| name(new) == name(old)).expect("no name is ever dropped").0
    })
}

impl Renumber for () {
    fn renumber(&mut self, _: &Renumbering) {}
}

impl Renumber for Vec<TestId> {
    fn renumber(&mut self, ids: &Renumbering) {
        self.retain_mut(|test| ids.test(*test).map(|new| *test = new).is_some());
    }
}

impl<T> Renumber for HashMap<TestId, T> {
    fn renumber(&mut self, ids: &Renumbering) {
        *self = self.drain().filter_map(|(test, value)| Some((ids.test(test)?, value))).collect();
    }
}

impl<T: Renumber> Renumber for BTreeMap<VariantId, T> {
    fn renumber(&mut self, ids: &Renumbering) {
        for (variant, mut value) in std::mem::take(self) {
            value.renumber(ids);
            self.insert(ids.variants[variant.index()], value);
        }
    }
}
