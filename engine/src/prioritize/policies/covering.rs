//! The orders by coverage. A build that has none is ordered as by `recent`.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::recent::Recent;
use crate::coverage::{Reach, Touched, techniques};
use crate::history::{Renumber, Renumbering};
use crate::learn::Generator;
use crate::matrix::Bits;
use crate::prioritize::policy::{Entry, Recipe};
use crate::prioritize::view::ordered;
use crate::prioritize::{Candidates, CoverageUse, Memory, Outcomes, PerTest, Prioritizer};

pub(super) const TOTAL: Entry = Entry {
    name: "total",
    about: "most covered lines first",
    configure: |_| by(|job| job.largest_first()),
};

pub(super) const ADDITIONAL: Entry = Entry {
    name: "additional",
    about: "most lines not yet covered first",
    configure: |_| by(|job| job.reorder(job.largest_first(), techniques::additional)),
};

pub(super) const ART: Entry = Entry {
    name: "art",
    about: "of random candidates, the one whose coverage is least like the earlier tests'",
    configure: |_| by(|job| job.by_chance(techniques::art)),
};

pub(super) const GENETIC: Entry = Entry {
    name: "coverage-genetic",
    about: "a genetic search for the order that covers lines soonest",
    configure: |_| by(|job| job.by_chance(techniques::genetic)),
};

pub(super) const ECHELON: Entry = Entry {
    name: "echelon",
    about: "most changed lines not yet covered first, and then by total",
    configure: |_| by(|job| job.echelon(|_| 0.0)),
};

pub(super) const ECHELON_TIME: Entry = Entry {
    name: "echelon-time",
    about: "the same, with ties going to the quicker test",
    configure: |_| by(|job| job.echelon(|place| job.candidates.expected_seconds(place))),
};

type Technique = fn(&Job<'_>) -> Vec<usize>;

#[derive(Clone)]
struct Covering {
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
    reach: &'a Reach,
    /// None if the change is unknown.
    touched: Option<&'a Touched<'a>>,
}

fn by(technique: Technique) -> Result<Recipe, String> {
    Ok(Recipe::learner(Covering { technique, past: Past::default() }))
}

impl Job<'_> {
    fn lines(&self, place: usize) -> &Bits {
        self.reach.lines(self.candidates.tests()[place])
    }

    fn width(&self) -> usize {
        self.reach.coverage().lines().width()
    }

    fn largest_first(&self) -> Vec<usize> {
        self.candidates.sorted_by(|place, _| Reverse(self.lines(place).len()))
    }

    /// A technique gives ties to the test that comes first in `places`.
    fn reorder(
        &self,
        places: Vec<usize>,
        technique: impl FnOnce(&[&Bits], usize) -> Vec<usize>,
    ) -> Vec<usize> {
        let tests: Vec<_> = places.iter().map(|&place| self.lines(place)).collect();
        technique(&tests, self.width()).into_iter().map(|at| places[at]).collect()
    }

    fn by_chance(
        &self,
        technique: fn(&[&Bits], usize, &mut Generator) -> Vec<usize>,
    ) -> Vec<usize> {
        let generator = &mut self.candidates.dice.generator();
        self.reorder(self.largest_first(), |tests, width| technique(tests, width, generator))
    }

    fn echelon(&self, seconds: impl Fn(usize) -> f64) -> Vec<usize> {
        let Self { candidates, reach, touched } = self;
        let changed = touched.map(Touched::changed_lines);
        let hit = |test| changed.as_ref().map(|lines| reach.lines(test).within(lines));
        let hits: Vec<_> =
            candidates.tests().iter().map(|&test| hit(test).unwrap_or_default()).collect();
        let places = candidates.sorted_by(|place, test| {
            let time = ordered(seconds(place));
            let size = Reverse(self.lines(place).len());
            // A test that the coverage lacks may run the change, and the others are known not to.
            match hits[place].len() {
                0 => (
                    1 + u8::from(reach.knows(test) || changed.is_none()),
                    0,
                    Reverse(0),
                    size,
                    time,
                ),
                count => (0, time, Reverse(count), size, 0),
            }
        });
        let tests: Vec<_> = places.iter().map(|&place| &hits[place]).collect();
        techniques::additional(&tests, self.width()).into_iter().map(|at| places[at]).collect()
    }
}

impl Prioritizer for Covering {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let circumstances = candidates.circumstances();
        let Some(reach) = circumstances.coverage.and_then(|recall| recall.fetch()) else {
            return self.past.recent.rank(candidates);
        };
        let touched = circumstances.coverage.and_then(|recall| Some(reach.touched(recall.change?)));
        let touched = touched.as_ref();
        let mut order = (self.technique)(&Job { candidates, reach: &reach, touched });
        // Added and changed tests fail most, often before they reach a changed line.
        if let Some(is_changed) = touched
            .and_then(|touched| circumstances.changed_tests(candidates.tests(), &reach, touched))
        {
            let is_new = |test| !reach.knows(test) && !self.past.is_known.get(test);
            order.sort_by_key(|&place| !is_changed[place] && !is_new(candidates.tests()[place]));
        }
        order
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        self.past.recent.observe(outcomes);
        outcomes.in_order().for_each(|outcome| *self.past.is_known.get_mut(outcome.test) = true);
    }

    fn memory(&mut self) -> Option<&mut dyn Memory> {
        Some(&mut self.past)
    }

    fn tells_variants_apart(&self) -> bool {
        true
    }

    fn learns_from_order(&self) -> bool {
        false
    }

    fn coverage_use(&self) -> CoverageUse {
        CoverageUse::Basis
    }
}

impl Renumber for Past {
    fn renumber(&mut self, ids: &Renumbering) {
        self.recent.renumber(ids);
        self.is_known.renumber(ids);
    }
}
