//! The policies that order tests by their coverage. A build with no coverage is ordered as by the
//! `recent` policy: the latest failure first.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::recent_failures::Recent;
use crate::coverage::{ChangedCode, MatchedCoverage, orderings};
use crate::coverage_matrix::BitSet;
use crate::features::BuildContext;
use crate::history::{Renumber, Renumbering};
use crate::learn::Generator;
use crate::prioritize::policy_factory::{Factory, PolicyEntry};
use crate::prioritize::sort_keys::sort_key;
use crate::prioritize::{Candidates, CoverageUse, Outcomes, PerTest, PolicyState, Prioritizer};

pub(super) const TOTAL: PolicyEntry = PolicyEntry {
    name: "total",
    about: "most covered lines first",
    configure: |_| by(|job| job.largest_first()),
};

pub(super) const ADDITIONAL: PolicyEntry = PolicyEntry {
    name: "additional",
    about: "tests that add most to the lines covered so far first",
    configure: |_| by(|job| job.reorder(job.largest_first(), orderings::additional)),
};

pub(super) const ART: PolicyEntry = PolicyEntry {
    name: "art",
    about: "adaptive random testing: next is the random candidate least like the earlier tests",
    configure: |_| by(|job| job.randomized(orderings::art)),
};

pub(super) const GENETIC: PolicyEntry = PolicyEntry {
    name: "coverage-genetic",
    about: "a genetic search for the order that covers lines soonest",
    configure: |_| by(|job| job.randomized(orderings::genetic)),
};

pub(super) const ECHELON: PolicyEntry = PolicyEntry {
    name: "echelon",
    about: "tests that add most coverage of changed lines first, then as total",
    configure: |_| by(|job| job.echelon(|_| 0.0)),
};

pub(super) const ECHELON_TIME: PolicyEntry = PolicyEntry {
    name: "echelon-time",
    about: "echelon, with ties going to the quicker test",
    configure: |_| by(|job| job.echelon(|index| job.candidates.expected_seconds(index))),
};

type Technique = fn(&Job<'_>) -> Vec<usize>;
type RandomOrdering = fn(&[&BitSet], usize, &mut Generator) -> Vec<usize>;

#[derive(Clone)]
struct ByCoverage {
    technique: Technique,
    past: Past,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Past {
    recent: Recent,
    is_known: PerTest<bool>,
}

struct Job<'a> {
    candidates: &'a Candidates<'a>,
    matched: &'a MatchedCoverage,
    /// The coverage of the changed code, if the change is known.
    changed_code: Option<&'a ChangedCode<'a>>,
}

fn by(technique: Technique) -> Result<Factory, String> {
    Ok(Factory::learner(ByCoverage { technique, past: Past::default() }))
}

impl Job<'_> {
    fn lines(&self, index: usize) -> &BitSet {
        self.matched.lines(self.candidates.tests()[index])
    }

    fn width(&self) -> usize {
        self.matched.coverage().lines().width()
    }

    fn largest_first(&self) -> Vec<usize> {
        self.candidates.sorted_by(|index, _| Reverse(self.lines(index).len()))
    }

    /// Reorders the tests in `indexes` with `technique`, which is given the lines that each covers.
    /// Ties go to the test that comes first in `indexes`.
    fn reorder(
        &self,
        indexes: Vec<usize>,
        technique: impl FnOnce(&[&BitSet], usize) -> Vec<usize>,
    ) -> Vec<usize> {
        let tests: Vec<_> = indexes.iter().map(|&index| self.lines(index)).collect();
        technique(&tests, self.width()).into_iter().map(|at| indexes[at]).collect()
    }

    fn randomized(&self, technique: RandomOrdering) -> Vec<usize> {
        let generator = &mut self.candidates.rng.generator();
        self.reorder(self.largest_first(), |tests, width| technique(tests, width, generator))
    }

    fn echelon(&self, seconds: impl Fn(usize) -> f64) -> Vec<usize> {
        let Self { candidates, matched, changed_code } = self;
        let changed = changed_code.map(ChangedCode::changed_lines);
        let hit = |test| changed.as_ref().map(|lines| matched.lines(test).intersection(lines));
        let hits: Vec<_> =
            candidates.tests().iter().map(|&test| hit(test).unwrap_or_default()).collect();
        let indexes = candidates.sorted_by(|index, test| {
            let time = sort_key(seconds(index));
            let size = Reverse(self.lines(index).len());
            // A test that the coverage lacks may run the change, and the others are known not to.
            let cannot_run_change = matched.has_test(test) || changed.is_none();
            match hits[index].len() {
                0 => (1 + u8::from(cannot_run_change), 0, Reverse(0), size, time),
                count => (0, time, Reverse(count), size, 0),
            }
        });
        let tests: Vec<_> = indexes.iter().map(|&index| &hits[index]).collect();
        orderings::additional(&tests, self.width()).into_iter().map(|at| indexes[at]).collect()
    }
}

impl Prioritizer for ByCoverage {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let context = candidates.context();
        let Some(matched) = context.coverage.and_then(|handle| handle.fetch()) else {
            return self.past.recent.rank(candidates);
        };
        let changed_code = context.coverage.and_then(|own| Some(matched.changed_code(own.change?)));
        let changed_code = changed_code.as_ref();
        let mut order = (self.technique)(&Job { candidates, matched: &matched, changed_code });
        // Added and changed tests fail most, often before they reach a changed line.
        if let Some(changed_code) = changed_code
            && let Some(is_changed) =
                context.changed_tests(candidates.tests(), &matched, changed_code)
        {
            let is_new = |test| !matched.has_test(test) && !self.past.is_known.get(test);
            order.sort_by_key(|&index| !is_changed[index] && !is_new(candidates.tests()[index]));
        }
        order
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        self.past.recent.observe(outcomes);
        outcomes.in_order().for_each(|outcome| *self.past.is_known.get_mut(outcome.test) = true);
    }

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(&mut self.past)
    }

    fn ranks_each_variant(&self) -> bool {
        true
    }

    fn learns_from_order(&self) -> bool {
        false
    }

    fn coverage_use(&self) -> CoverageUse {
        CoverageUse::Required
    }

    fn orders_first_build(&self, context: BuildContext<'_>) -> bool {
        context.coverage.is_some()
    }
}

impl Renumber for Past {
    fn renumber(&mut self, ids: &Renumbering) {
        self.recent.renumber(ids);
        self.is_known.renumber(ids);
    }
}
