//! Updates saved ids when a history gains or loses tests or variants.
//!
//! Ids are indexes in order of name, so adding or removing a name shifts the ids after it. Any
//! state that is kept from one part of a history to the next must be renumbered.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{History, Names, TestId, VariantId};

/// A map from old test and variant ids to new ones, which keeps their relative order.
pub struct Renumbering {
    /// Each test's new id, or `None` if the test was removed.
    tests: Vec<Option<TestId>>,
    variants: Vec<VariantId>,
}

/// State that holds test or variant ids, and can update them when they shift.
pub trait Renumber {
    /// Replaces every id with its new value, and drops the data of removed tests.
    fn renumber(&mut self, ids: &Renumbering);
}

impl History {
    /// Returns this history extended with the tests and variants of `names` that it lacks, and with
    /// its ids renumbered to match. It is borrowed if it lacks none.
    pub(crate) fn including(&self, names: &Names) -> Cow<'_, Self> {
        let mut own = self.names.tests.iter();
        if names.tests.iter().all(|test| own.any(|other| other.name == test.name))
            && names.variants.iter().all(|name| self.names.variants.contains(name))
        {
            return Cow::Borrowed(self);
        }
        let mut history = self.clone();
        let Names { variants, tests } = &mut history.names;
        variants.extend_from_slice(&names.variants);
        variants.sort();
        variants.dedup();
        tests.extend_from_slice(&names.tests);
        tests.sort_by(|one, other| one.name.cmp(&other.name));
        tests.dedup_by(|one, other| one.name == other.name);
        let ids = Renumbering::between(&self.names, &history.names).expect("a name was added");
        let new_id = |test| ids.test(test).expect("no test was removed");
        history.builds.iter_mut().for_each(|build| build.renumber_tests(new_id));
        for job in &mut history.jobs {
            job.variant = ids.variants[job.variant.index()];
            job.renumber_tests(new_id);
        }
        Cow::Owned(history)
    }
}

impl Renumbering {
    /// Maps the ids of `earlier` to those of `later`, which must have all of its names. Returns
    /// `None` if no name was added, since no id then changes.
    pub(crate) fn between(earlier: &Names, later: &Names) -> Option<Self> {
        let size = |names: &Names| (names.tests.len(), names.variants.len());
        let tests = new_indexes(&earlier.tests, &later.tests, |test| &test.name);
        let variants = new_indexes(&earlier.variants, &later.variants, |name| name);
        (size(earlier) != size(later)).then(|| Self {
            tests: tests.map(|index| Some(TestId::new(index))).collect(),
            variants: variants.map(VariantId::new).collect(),
        })
    }

    /// Removes from `names` the tests for which `is_kept` is false, and returns how the ids moved.
    pub(crate) fn retain_tests(names: &mut Names, is_kept: impl Fn(TestId) -> bool) -> Self {
        let mut new_ids = (0..).map(TestId::new);
        let new_id = |(test, _)| is_kept(test).then(|| new_ids.next()).flatten();
        let tests: Vec<_> = names.tests().map(new_id).collect();
        let mut each = tests.iter();
        names.tests.retain(|_| each.next().is_some_and(Option::is_some));
        Self { tests, variants: names.variants().collect() }
    }

    /// Returns a test's new id, or `None` if the test was removed.
    pub fn test(&self, old: TestId) -> Option<TestId> {
        self.tests[old.index()]
    }

    /// Returns every test's new id, indexed by its old one. A removed test has `None`.
    pub fn tests(&self) -> &[Option<TestId>] {
        &self.tests
    }
}

/// Returns the index in `later` of each item of `earlier`. Both lists are sorted by name.
fn new_indexes<T>(
    earlier: &[T],
    later: &[T],
    name: fn(&T) -> &String,
) -> impl Iterator<Item = usize> {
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
