//! Multi-objective test selection (MOTSD; Correia, 2019).
//!
//! Among the tests that run the changed files, a particle swarm searches for the subsets with the
//! best trade-offs between objectives such as coverage and duration.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::ActivityMatrix;
use crate::coverage_matrix::{BitMask, BitSet};
use crate::learn::{Generator, Swarm};

/// The number of test subsets that the particle swarm search scores, unless the objectives include
/// diagnosability (DDU) and computing it makes that too slow.
const EVALUATIONS: usize = 2000;
/// The most computation steps that the search for test subsets may spend on scoring their
/// diagnosability (DDU), so that a large change does not delay a build.
const DDU_STEPS: usize = 100_000_000;
/// The fewest test subsets that the search scores, however slow it is to compute their
/// diagnosability (DDU).
const FEWEST_EVALUATIONS: usize = 120;
/// The time added to each test's duration when tests are picked by new coverage per second, so that
/// no test is free.
const LEAST_SECONDS: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Objective {
    /// Maximize how many of the tests that run a changed line are selected, as a share of them. The
    /// published selection method (MOTSD; Correia, 2019) lacks this objective.
    Change,
    Ddu,
    Coverage,
    Failures,
    Duration,
    Tests,
}

/// The objectives of test selection, in order of preference.
///
/// They are parsed from a list such as `coverage,duration`. Each is the name of a field of
/// [`Tradeoff`]: `change`, `ddu`, `coverage` and `failures` are maximized, while `duration` and the
/// number of `tests` are minimized.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objectives(Vec<Objective>);

/// What selection needs to know about a test besides its coverage.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub runs_changed_line: bool,
    /// The number of times that the test has failed.
    pub failures: u32,
    /// The test's expected duration.
    pub seconds: f64,
}

/// A subset of the tests on the Pareto front, with all its measures, whether or not they were
/// objectives.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Tradeoff<T> {
    /// The share of the tests that run a changed line which the subset includes, or 1 if no test
    /// runs a changed line.
    pub change: f64,
    /// How well the subset can locate a fault, from 0 to 1: density × diversity × uniqueness.
    pub ddu: f64,
    /// The share of the changed files' covered methods that the subset runs. For a file with no
    /// methods in its report, lines are counted.
    pub coverage: f64,
    /// The total number of past failures of the subset's tests.
    pub failures: u64,
    /// The total expected duration of the subset's tests, in seconds.
    pub duration: f64,
    /// The tests in the subset.
    pub tests: Vec<T>,
}

struct Problem<'a> {
    activity: &'a ActivityMatrix,
    candidates: &'a [Candidate],
    /// The indexes of the candidate tests that run a changed line.
    affected: BitSet,
    /// The indexes of the candidate tests that have failed before.
    failed: BitSet,
}

/// Each objective's name, in the order of [`Objective`]'s variants.
const NAMED: [(&str, Objective); 6] = [
    ("change", Objective::Change),
    ("ddu", Objective::Ddu),
    ("coverage", Objective::Coverage),
    ("failures", Objective::Failures),
    ("duration", Objective::Duration),
    ("tests", Objective::Tests),
];

impl Objectives {
    /// The default objectives of test selection, as text to parse.
    pub const DEFAULT: &str = "change,coverage,duration";
}

impl FromStr for Objectives {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = NAMED.map(|(name, _)| name).join(", ");
        let mut objectives = Vec::new();
        for word in text.split([',', ';', ' ']).filter(|word| !word.is_empty()) {
            match NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)) {
                Some((_, found)) if !objectives.contains(found) => objectives.push(*found),
                Some(_) => return Err(format!("\"{word}\" is given twice")),
                None => return Err(format!("unknown objective \"{word}\"; choose from {known}")),
            }
        }
        let none = || format!("no objective is given; choose from {known}");
        (!objectives.is_empty()).then_some(Self(objectives)).ok_or_else(none)
    }
}

impl fmt::Display for Objectives {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.0.iter().map(|&objective| NAMED[objective as usize].0);
        f.write_str(&names.collect::<Vec<_>>().join(","))
    }
}

/// Searches for the subsets of `candidates` with the best trade-offs, and returns them with the
/// preferred one first. Each subset lists indexes in `candidates`, which must not be empty.
pub(crate) fn pareto_front<'a>(
    activity: &'a ActivityMatrix,
    candidates: &'a [Candidate],
    Objectives(objectives): &Objectives,
    generator: &mut Generator,
) -> impl Iterator<Item = Tradeoff<usize>> + use<'a> {
    let problem = Problem::new(activity, candidates);
    let affordable = DDU_STEPS / activity.ddu_cost().max(1);
    let evaluations = match objectives.contains(&Objective::Ddu) {
        true => affordable.clamp(FEWEST_EVALUATIONS, EVALUATIONS),
        false => EVALUATIONS,
    };
    let score = |tests: &BitMask| {
        objectives.iter().map(|&objective| problem.score(objective, tests)).collect()
    };
    let swarm = Swarm { items: candidates.len(), score, evaluations };
    let front = swarm.search(problem.initial_subsets(objectives), generator);
    front.into_iter().map(move |subset| problem.describe(&subset.members))
}

impl<'a> Problem<'a> {
    fn new(activity: &'a ActivityMatrix, candidates: &'a [Candidate]) -> Self {
        let indexes_where = |predicate: fn(&Candidate) -> bool| {
            (0..candidates.len()).filter(|&test| predicate(&candidates[test])).collect()
        };
        let affected = indexes_where(|test| test.runs_changed_line);
        Self { activity, candidates, affected, failed: indexes_where(|test| test.failures > 0) }
    }

    /// Scores a subset by one objective. Higher is better, so costs are negated.
    fn score(&self, objective: Objective, tests: &BitMask) -> f64 {
        let Self { activity, candidates, affected, failed } = self;
        let failures = |test: usize| u64::from(candidates[test].failures);
        match objective {
            Objective::Change if affected.is_empty() => 1.0,
            Objective::Change => affected.count_within(tests) as f64 / affected.len() as f64,
            Objective::Ddu => activity.ddu(tests),
            Objective::Coverage => activity.coverage(tests),
            Objective::Failures => {
                failed.intersection(tests).iter().map(failures).sum::<u64>() as f64
            }
            Objective::Duration => {
                0.0 - tests.iter().map(|test| candidates[test].seconds).sum::<f64>()
            }
            Objective::Tests => -(tests.count() as f64),
        }
    }

    fn describe(&self, tests: &BitMask) -> Tradeoff<usize> {
        Tradeoff {
            change: self.score(Objective::Change, tests),
            ddu: self.score(Objective::Ddu, tests),
            coverage: self.score(Objective::Coverage, tests),
            failures: self.score(Objective::Failures, tests) as u64,
            duration: self.score(Objective::Duration, tests).abs(),
            tests: tests.iter().collect(),
        }
    }

    /// Returns the test subsets that the particle swarm search starts from: the best for each
    /// objective alone, and for the first two together, the first three, and so on. Among thousands
    /// of tests, a random search would never find these.
    fn initial_subsets(&self, objectives: &[Objective]) -> Vec<BitMask> {
        let Self { activity, candidates, affected, failed } = self;
        let is_cost = |goal: &&Objective| matches!(goal, Objective::Duration | Objective::Tests);
        let by_time = objectives.iter().find(is_cost) == Some(&Objective::Duration);
        let cost =
            |test: usize| if by_time { candidates[test].seconds + LEAST_SECONDS } else { 1.0 };
        let all = || 0..candidates.len();
        let distinct: BitSet = all().filter(|&test| activity.is_first_with_its_row(test)).collect();
        let quickest = all().min_by_key(|&test| candidates[test].seconds.to_bits()).unwrap_or(0);
        let improve = |objective: Objective, members: &mut BitMask| match objective {
            Objective::Change => _ = members.add(affected),
            Objective::Failures => _ = members.add(failed),
            Objective::Ddu => _ = members.add(&distinct),
            Objective::Coverage => activity.complete_cover(members, cost),
            Objective::Duration | Objective::Tests if !members.is_empty() => {}
            Objective::Duration | Objective::Tests => members.insert(quickest),
        };
        let mut initial_subsets = Vec::new();
        let mut so_far = BitMask::new(candidates.len());
        for &objective in objectives {
            let mut alone = BitMask::new(candidates.len());
            improve(objective, &mut alone);
            improve(objective, &mut so_far);
            initial_subsets.extend([alone, so_far.clone()]);
        }
        initial_subsets
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn random_problem(tests: usize, generator: &mut Generator) -> (ActivityMatrix, Vec<Candidate>) {
        let row = |_| (0..8).filter(|_| generator.random_bool(0.35)).collect();
        let activity = ActivityMatrix::new((0..tests).map(row).collect(), 8);
        let candidate = |_| Candidate {
            runs_changed_line: generator.random_bool(0.2),
            failures: generator.random_range(0..5_u32).saturating_sub(2),
            seconds: generator.random_range(1..20).into(),
        };
        (activity, (0..tests).map(candidate).collect())
    }

    /// Returns the scores on the Pareto front of test subsets that the search finds, and those on
    /// the exact front, each with the preferred subset first.
    fn fronts(tests: usize, objectives: &str, seed: u64) -> [Vec<Vec<f64>>; 2] {
        let generator = &mut Generator::seed_from_u64(seed);
        let (activity, candidates) = &random_problem(tests, generator);
        let problem = Problem::new(activity, candidates);
        let objectives: Objectives = objectives.parse().unwrap();
        let scores = |subset: Vec<usize>| -> Vec<f64> {
            let subset = BitMask::of(tests, subset);
            objectives.0.iter().map(|&objective| problem.score(objective, &subset)).collect()
        };
        let subset = |bits: usize| (0..tests).filter(|test| bits >> test & 1 == 1).collect();
        let mut all: Vec<_> = (1..1 << tests).map(subset).map(scores).collect();
        all.sort_by(|one, other| other.partial_cmp(one).unwrap());
        let mut exact: Vec<Vec<f64>> = Vec::new();
        for scores in all {
            if !exact.iter().any(|kept| kept.iter().zip(&scores).all(|(a, b)| a >= b)) {
                exact.push(scores);
            }
        }
        let found = pareto_front(activity, candidates, &objectives, generator);
        [found.map(|subset| scores(subset.tests)).collect(), exact]
    }

    const PREFERENCES: [&str; 6] = [
        "failures,ddu",
        "ddu,duration",
        "coverage,tests",
        "duration,coverage,failures",
        Objectives::DEFAULT,
        "ddu,coverage,failures,duration,tests",
    ];

    #[test]
    fn with_8_tests_the_front_equals_an_exhaustive_search() {
        for objectives in PREFERENCES {
            for seed in 0..5 {
                let [found, exact] = fronts(8, objectives, seed);
                assert_eq!(found, exact, "{objectives} {seed}");
            }
        }
    }

    /// Checks that the search finds nearly the exact Pareto front for 14 tests, which have four
    /// times as many subsets as it scores.
    #[test]
    fn with_14_tests_the_front_is_nearly_exact() {
        let mut hits = 0;
        let mut all = 0;
        for (objectives, seed) in PREFERENCES[..5].iter().flat_map(|text| [(text, 1), (text, 2)]) {
            let [found, exact] = fronts(14, objectives, seed);
            assert_eq!(found[0][0], exact[0][0], "{objectives} {seed}");
            hits += exact.iter().filter(|scores| found.contains(scores)).count();
            all += exact.len();
        }
        assert!(hits * 100 >= all * 95, "{hits} of {all}");
    }
}
