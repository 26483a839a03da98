//! `lambdamart` and `forest`: tree ensembles over each test's [features](crate::features), trained
//! on all earlier failing jobs.

use serde::{Deserialize, Serialize};

use super::feature_rows;
use crate::features::FeatureTracker;
use crate::history::{Renumber, Renumbering};
use crate::learn::{Ensemble, Forest, LambdaMart, Queries};
use crate::prioritize::options::Options;
use crate::prioritize::policy_factory::{Factory, PolicyEntry};
use crate::prioritize::{
    Candidates, CoverageUse, Outcomes, PolicyState, Prioritizer, VariantOutcomes, keyed_rng,
};

pub(super) const LAMBDAMART: PolicyEntry = PolicyEntry {
    name: "lambdamart",
    about: "gradient-boosted trees that rank (trees, depth, rate, retrain, sample)",
    configure: |options| {
        let (trees, depth) = size(options, 50, 3)?;
        let rate = options.number("rate", 0.1, 0.001..=1.0)?;
        factory(Method::Boosting(LambdaMart { trees, depth, rate }), options)
    },
};

pub(super) const FOREST: PolicyEntry = PolicyEntry {
    name: "forest",
    about: "a random forest that predicts failure (trees, depth, retrain, sample)",
    configure: |options| {
        let (trees, depth) = size(options, 50, 6)?;
        factory(Method::Bagging(Forest { trees, depth }), options)
    },
};

#[derive(Clone, Copy)]
enum Method {
    Boosting(LambdaMart),
    Bagging(Forest),
}

struct Trees {
    method: Method,
    /// The share by which the training rows must grow before the model is trained again. All the
    /// trainings together then cost a fixed multiple of the last.
    growth: f64,
    /// The most passing tests, and the most failing ones, that each job adds to the training set.
    sample: usize,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    tracker: FeatureTracker,
    examples: Queries,
    model: Ensemble,
    rows_in_model: usize,
}

fn size(options: &mut Options, trees: usize, depth: usize) -> Result<(usize, usize), String> {
    Ok((options.number("trees", trees, 1..=10_000)?, options.number("depth", depth, 1..=64)?))
}

fn factory(method: Method, options: &mut Options) -> Result<Factory, String> {
    let percent = |text: &str| {
        text.strip_suffix('%')?.parse().ok().filter(|n| (0.0..f64::INFINITY).contains(n))
    };
    let growth = options.parsed("retrain", 25.0, "every, or a growth such as 25%", |text| {
        if text == "every" { Some(0.0) } else { percent(text) }
    })? / 100.0;
    let sample = options.parsed("sample", 32, "all, or a count above 0", |text| {
        if text == "all" { Some(usize::MAX) } else { text.parse().ok().filter(|&count| count > 0) }
    })?;
    Ok(Factory::from_fn(move || Trees { method, growth, sample, state: State::default() }))
}

impl Prioritizer for Trees {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let rows = feature_rows::rows(&self.state.tracker, candidates);
        candidates.sorted_by_number(|index, _| -self.state.model.score(rows(index)))
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        outcomes.by_variant().for_each(|job| self.keep_examples(&job, outcomes));
        let State { tracker, examples, model, rows_in_model } = &mut self.state;
        feature_rows::track(tracker, outcomes);
        let new_rows = examples.rows() - *rows_in_model;
        if new_rows > 0 && new_rows as f64 >= self.growth * *rows_in_model as f64 {
            *rows_in_model = examples.rows();
            *model = match self.method {
                Method::Boosting(method) => method.fit(examples),
                Method::Bagging(method) => method.fit(examples, &mut outcomes.rng.generator()),
            };
        }
    }

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(&mut self.state)
    }

    fn ranks_each_variant(&self) -> bool {
        true
    }

    fn coverage_use(&self) -> CoverageUse {
        CoverageUse::Feature
    }

    fn learns_from_order(&self) -> bool {
        false
    }

    fn learning_uses_seed(&self) -> bool {
        true
    }
}

impl Trees {
    /// Adds a job's tests to the training set, if some of them failed and some passed.
    fn keep_examples(&mut self, job: &VariantOutcomes, outcomes: &Outcomes<'_>) {
        let failures = job.ran.iter().filter(|(_, ran)| ran.faults > 0).count();
        if failures == 0 || failures == job.ran.len() {
            return;
        }
        let tests = &job.tests();
        let rows = self.state.tracker.rows(job.variant, tests, outcomes.context());
        let sample = |failed: bool| {
            let alike = job.indexed(tests).filter(|(_, ran)| (ran.faults > 0) == failed);
            let mut indexes: Vec<_> = alike.map(|(index, _)| (index, failed)).collect();
            indexes.sort_by_cached_key(|&(index, _)| {
                outcomes.rng.draw(tests[index], keyed_rng::SAMPLE)
            });
            indexes.into_iter().take(self.sample)
        };
        let chosen = sample(true).chain(sample(false));
        self.state.examples.add(chosen.map(|(index, failed)| (rows(index), failed)));
    }
}

impl Renumber for State {
    fn renumber(&mut self, ids: &Renumbering) {
        self.tracker.renumber(ids);
    }
}
