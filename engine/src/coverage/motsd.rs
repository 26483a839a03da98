//! MOTSD (Correia, 2019): the subsets of the tests of the changed files that trade its objectives best.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;

use super::Activity;
use crate::learn::{Generator, Swarm};
use crate::matrix::{Bits, Mask};

/// The subsets that the swarm scores.
const EVALUATIONS: usize = 2000;
/// The steps that the swarm's DDUs may take, so that a sweeping change does not hold up a build.
const DDU_STEPS: usize = 100_000_000;
const FEWEST_EVALUATIONS: usize = 120;
/// Added to each test's seconds when a cover is built, so that none is free.
const LEAST_SECONDS: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Objective {
    /// The greatest share of the tests that run a changed line. The original lacks it.
    Change,
    Ddu,
    Coverage,
    Failures,
    Duration,
    Tests,
}

/// In order of preference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objectives(Vec<Objective>);

/// What is known of a test besides its coverage.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub runs_changed_line: bool,
    pub failures: u32,
    pub seconds: f64,
}

/// A subset on the Pareto front. It has every measure, whichever were objectives.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Tradeoff<T> {
    /// Its share of the tests that run a changed line, or 1 if none does.
    pub change: f64,
    pub ddu: f64,
    /// Its share of the changed files' covered methods or, where a report has none, lines.
    pub coverage: f64,
    /// Its tests' past failures.
    pub failures: u64,
    /// Its tests' expected seconds.
    pub duration: f64,
    pub tests: Vec<T>,
}

struct Problem<'a> {
    activity: &'a Activity,
    candidates: &'a [Candidate],
    /// Those that run a changed line, and those that have failed.
    affected: Bits,
    failed: Bits,
}

impl Objective {
    const NAMED: [(&str, Self); 6] = [
        ("change", Self::Change),
        ("ddu", Self::Ddu),
        ("coverage", Self::Coverage),
        ("failures", Self::Failures),
        ("duration", Self::Duration),
        ("tests", Self::Tests),
    ];
}

impl Objectives {
    pub const DEFAULT: &str = "change,coverage,duration";
}

impl FromStr for Objectives {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let known = Objective::NAMED.map(|(name, _)| name).join(", ");
        let mut objectives = Vec::new();
        for word in typed.split([',', ';', ' ']).filter(|word| !word.is_empty()) {
            match Objective::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)) {
                Some((_, found)) if !objectives.contains(found) => objectives.push(*found),
                Some(_) => return Err(format!("\"{word}\" is given twice")),
                None => return Err(format!("unknown objective \"{word}\"; choose from {known}")),
            }
        }
        (!objectives.is_empty()).then_some(Self(objectives)).ok_or(format!("name some of {known}"))
    }
}

impl fmt::Display for Objectives {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.0.iter().map(|&objective| Objective::NAMED[objective as usize].0);
        f.write_str(&names.collect::<Vec<_>>().join(","))
    }
}

/// The preferred subset first, each as places among the candidates, of which there must be some.
pub fn pareto_front<'a>(
    activity: &'a Activity,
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
    let score = |tests: &Mask| {
        objectives.iter().map(|&objective| problem.score(objective, tests)).collect()
    };
    let swarm = Swarm { items: candidates.len(), score, evaluations };
    let front = swarm.search(problem.starts(objectives), generator);
    front.into_iter().map(move |subset| problem.describe(&subset.members))
}

impl<'a> Problem<'a> {
    fn new(activity: &'a Activity, candidates: &'a [Candidate]) -> Self {
        let those = |is_one: fn(&Candidate) -> bool| {
            (0..candidates.len()).filter(|&at| is_one(&candidates[at])).collect()
        };
        Self {
            activity,
            candidates,
            affected: those(|test| test.runs_changed_line),
            failed: those(|test| test.failures > 0),
        }
    }

    /// More is better.
    fn score(&self, objective: Objective, tests: &Mask) -> f64 {
        let Self { activity, candidates, affected, failed } = self;
        match objective {
            Objective::Change if affected.is_empty() => 1.0,
            Objective::Change => affected.count_within(tests) as f64 / affected.len() as f64,
            Objective::Ddu => activity.ddu(tests),
            Objective::Coverage => activity.coverage(tests),
            Objective::Failures => failed
                .within(tests)
                .iter()
                .map(|at| u64::from(candidates[at].failures))
                .sum::<u64>() as f64,
            Objective::Duration => 0.0 - tests.iter().map(|at| candidates[at].seconds).sum::<f64>(),
            Objective::Tests => -(tests.count() as f64),
        }
    }

    fn describe(&self, tests: &Mask) -> Tradeoff<usize> {
        Tradeoff {
            change: self.score(Objective::Change, tests),
            ddu: self.score(Objective::Ddu, tests),
            coverage: self.score(Objective::Coverage, tests),
            failures: self.score(Objective::Failures, tests) as u64,
            duration: self.score(Objective::Duration, tests).abs(),
            tests: tests.iter().collect(),
        }
    }

    /// Among thousands of tests, chance never finds the subset that is best by one objective. So
    /// the swarm starts from those, and from each that serves the first so many in turn.
    fn starts(&self, objectives: &[Objective]) -> Vec<Mask> {
        let Self { activity, candidates, affected, failed } = self;
        let by_time =
            objectives.iter().find(|o| matches!(o, Objective::Duration | Objective::Tests))
                == Some(&Objective::Duration);
        let cost = |at: usize| if by_time { candidates[at].seconds + LEAST_SECONDS } else { 1.0 };
        let all = || 0..candidates.len();
        let serve = |objective: Objective, members: &mut Mask| match objective {
            Objective::Change => _ = members.add(affected),
            Objective::Failures => _ = members.add(failed),
            Objective::Ddu => all()
                .filter(|&at| activity.is_first_of_its_kind(at))
                .for_each(|at| members.insert(at)),
            Objective::Coverage => activity.complete(members, cost),
            Objective::Duration | Objective::Tests if !members.is_empty() => {}
            Objective::Duration | Objective::Tests => {
                members
                    .insert(all().min_by_key(|&at| candidates[at].seconds.to_bits()).unwrap_or(0));
            }
        };
        let mut starts = Vec::new();
        let mut so_far = Mask::new(candidates.len());
        for &objective in objectives {
            let mut alone = Mask::new(candidates.len());
            serve(objective, &mut alone);
            serve(objective, &mut so_far);
            starts.extend([alone, so_far.clone()]);
        }
        starts
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn random_problem(tests: usize, generator: &mut Generator) -> (Activity, Vec<Candidate>) {
        let row = |_| Bits::from_iter((0..8).filter(|_| generator.random_bool(0.35)));
        let activity = Activity::new((0..tests).map(row).collect(), 8);
        let candidate = |_| Candidate {
            runs_changed_line: generator.random_bool(0.2),
            failures: generator.random_range(0..5_u32).saturating_sub(2),
            seconds: generator.random_range(1..20).into(),
        };
        (activity, (0..tests).map(candidate).collect())
    }

    /// The scores of the front that is found and of the true one, each with the preferred first.
    fn fronts(tests: usize, objectives: &str, seed: u64) -> [Vec<Vec<f64>>; 2] {
        let generator = &mut Generator::seed_from_u64(seed);
        let (activity, candidates) = &random_problem(tests, generator);
        let problem = Problem::new(activity, candidates);
        let objectives = objectives.parse().unwrap();
        let scores = |subset: Vec<usize>| {
            let subset = Mask::of(tests, subset);
            let Objectives(objectives) = &objectives;
            objectives
                .iter()
                .map(|&objective| problem.score(objective, &subset))
                .collect::<Vec<_>>()
        };
        let subset =
            |bits: usize| (0..tests).filter(|test| bits >> test & 1 == 1).collect::<Vec<_>>();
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
    fn of_8_tests_the_front_is_that_of_an_exhaustive_search() {
        for (objectives, seed) in PREFERENCES.iter().flat_map(|o| (0..5).map(move |seed| (o, seed)))
        {
            let [found, exact] = fronts(8, objectives, seed);
            assert_eq!(found, exact, "{objectives} {seed}");
        }
    }

    /// There are four times as many subsets as the search scores.
    #[test]
    fn of_14_tests_it_is_nearly_so() {
        let mut hits = 0;
        let mut all = 0;
        for (objectives, seed) in PREFERENCES[..5].iter().flat_map(|o| [(o, 1), (o, 2)]) {
            let [found, exact] = fronts(14, objectives, seed);
            assert_eq!(found[0][0], exact[0][0], "{objectives} {seed}");
            hits += exact.iter().filter(|scores| found.contains(scores)).count();
            all += exact.len();
        }
        assert!(hits * 100 >= all * 95, "{hits} of {all}");
    }
}
