//! Ids follow names, so a new test or variant moves those after it. Whatever outlives one part of
//! a history is renumbered for the next.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Names, TestId, VariantId};

/// Each old id's new one. Their order stays the same.
pub struct Renumbering {
    tests: Vec<TestId>,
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
                .map(TestId::new)
                .collect(),
            variants: places(&earlier.variants, &later.variants, |name| name)
                .map(VariantId::new)
                .collect(),
        })
    }

    pub fn test(&self, old: TestId) -> TestId {
        self.tests[old.index()]
    }

    /// The new id of each old one, in order.
    pub fn tests(&self) -> &[TestId] {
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

impl<T> Renumber for HashMap<TestId, T> {
    fn renumber(&mut self, ids: &Renumbering) {
        *self = self.drain().map(|(test, value)| (ids.test(test), value)).collect();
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
