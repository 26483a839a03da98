//! Fits the weights of the source evidence to real faults, and scores them by leaving each project
//! out.
//!
//! `cargo bench --bench fit_source_model -- CLONES FAULTS [MORE_FAULTS]` prints the weights for
//! `engine/src/features/source_model.rs`. `FAULTS` has a [`Fault`] on each line, as JSON, and each
//! project's clone is `CLONES/OWNER+NAME/repo`. `MORE_FAULTS` are only scored.

mod faults;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use failfirst_engine::history::{Signal, SourceEvidence};
use faults::{Fault, Job, Project, read_project};
use rayon::prelude::*;
use support::{Outcome, mean};

const SIGNALS: usize = Signal::ALL.len();
type Weights = [f64; SIGNALS];

/// The signals that get no weight here. `bm25` is only a baseline, and no fault edits a test.
const NOT_FITTED: [Signal; 4] = [Signal::Bm25, Signal::FileEdited, Signal::Edited, Signal::Added];
/// The signals that tell the cases of one file apart, which are fitted after the others.
const OF_CASES: [Signal; 2] = [Signal::CaseText, Signal::CaseName];
/// How strongly the weights are pulled toward 0.
const PENALTY: f64 = 0.02;
const STEPS: usize = 300;
const STEP_SIZE: f64 = 1.0;

fn main() -> Outcome<()> {
    let arguments = support::arguments();
    let [clones, fitted, others @ ..] = &arguments[..] else {
        return Err(
            "usage: cargo bench --bench fit_source_model -- CLONES FAULTS [MORE_FAULTS]".into()
        );
    };
    let projects = read(fitted, clones.as_ref())?;
    let weights = fit(&projects.iter().collect::<Vec<_>>());
    for (signal, weight) in
        Signal::ALL.iter().zip(weights).filter(|(signal, _)| !NOT_FITTED.contains(signal))
    {
        println!("(Signal::{signal:?}, {weight:.2}),");
    }
    println!("\nEach project left out:");
    let without = |left_out: &Project| {
        fit(&projects.iter().filter(|one| one.name != left_out.name).collect::<Vec<_>>())
    };
    print_scores(&projects, &projects.par_iter().map(without).collect::<Vec<_>>());
    for path in others {
        println!("\n{path}:");
        let projects = read(path, clones.as_ref())?;
        print_scores(&projects, &vec![weights; projects.len()]);
    }
    Ok(())
}

fn read(path: &str, clones: &Path) -> Outcome<Vec<Project>> {
    let mut faults: Vec<Fault> = std::fs::read_to_string(path)?
        .lines()
        .map(serde_json::from_str)
        .collect::<serde_json::Result<_>>()?;
    faults.sort_by(|one, other| one.repo.cmp(&other.repo));
    let by_project: Vec<_> = faults.chunk_by(|one, next| one.repo == next.repo).collect();
    by_project.into_par_iter().with_max_len(1).map(|faults| read_project(faults, clones)).collect()
}

/// Prints the mean share of the tests that run up to the first failure, with each project's weights
/// and with `bm25`.
fn print_scores(projects: &[Project], weights: &[Weights]) {
    let bm25 = Signal::ALL.map(|signal| match signal {
        Signal::Bm25 => 1.0,
        Signal::CaseText => 1e-4,
        _ => 0.0,
    });
    let print = |name: &str, shares: [f64; 4]| {
        println!("{name:32}{}", shares.map(|share| format!("{:10.1}%", 100.0 * share)).concat());
    };
    println!("{:32}{:>11}{:>11}{:>11}{:>11}", "", "files", "bm25", "cases", "bm25");
    let mut means = [0.0; 4];
    for (Project { name, by_file, by_case }, weights) in projects.iter().zip(weights) {
        let shares = [(by_file, weights), (by_file, &bm25), (by_case, weights), (by_case, &bm25)]
            .map(|(jobs, weights)| mean(jobs.iter().map(|job| share_run(job, weights))));
        means
            .iter_mut()
            .zip(shares)
            .for_each(|(mean, share)| *mean += share / projects.len() as f64);
        print(name, shares);
    }
    print("mean", means);
}

fn score(evidence: &SourceEvidence, weights: &Weights) -> f64 {
    Signal::ALL.iter().zip(weights).map(|(&signal, weight)| weight * evidence.get(signal)).sum()
}

/// Returns the share of a job's tests that run up to the middle of its first failure, with ties
/// broken at random.
fn share_run(job: &Job, weights: &Weights) -> f64 {
    let scores = |fails: bool| {
        job.iter().filter(move |test| test.1 == fails).map(|(evidence, _)| score(evidence, weights))
    };
    let best = scores(true).fold(f64::MIN, f64::max);
    let tied = |fails: bool| scores(fails).filter(|&score| score == best).count() as f64;
    let before = scores(false).filter(|&score| score > best).count() as f64;
    (before + tied(false) / (tied(true) + 1.0) + 0.5) / job.len() as f64
}

/// Fits the weights of whole files, and then those of cases. Each project counts equally.
fn fit(projects: &[&Project]) -> Weights {
    let of_files = |signal| !NOT_FITTED.contains(&signal) && !OF_CASES.contains(&signal);
    let weights = ascend(
        [0.0; SIGNALS],
        projects.iter().map(|project| &project.by_file[..]).collect(),
        &of_files,
    );
    ascend(weights, projects.iter().map(|project| &project.by_case[..]).collect(), &|signal| {
        OF_CASES.contains(&signal)
    })
}

/// Maximizes the likelihood that the failing tests are drawn first, if each test's chance is in
/// proportion to `exp(score)`, by gradient ascent on the weights that are `free`. None goes below 0.
fn ascend(mut weights: Weights, projects: Vec<&[Job]>, free: &dyn Fn(Signal) -> bool) -> Weights {
    let free: Vec<_> = Signal::ALL.into_iter().filter(|&signal| free(signal)).collect();
    let fixed = weights;
    let mut lists = Vec::new();
    for jobs in &projects {
        lists.extend(jobs.iter().map(|job| {
            (Groups::of(job, &free, &fixed), 1.0 / (jobs.len() * projects.len()) as f64)
        }));
    }
    let mut own = vec![0.0; free.len()];
    for _ in 0..STEPS {
        let mut gradient: Vec<_> = own.iter().map(|weight| -PENALTY * weight).collect();
        lists.iter().for_each(|(groups, share)| groups.add_gradient(&own, *share, &mut gradient));
        own.iter_mut()
            .zip(gradient)
            .for_each(|(weight, slope)| *weight = (*weight + STEP_SIZE * slope).max(0.0));
    }
    free.iter().zip(own).for_each(|(&signal, weight)| weights[signal as usize] = weight);
    weights
}

/// A job's tests, grouped by their values of the signals that are being fitted.
struct Groups(Vec<Group>);

struct Group {
    values: Vec<f64>,
    /// The sum of the tests' odds by the other signals.
    odds: f64,
    /// The group's share of the job's failures.
    failures: f64,
}

impl Groups {
    fn of(job: &Job, free: &[Signal], fixed: &Weights) -> Self {
        let failures = job.iter().filter(|(_, fails)| *fails).count() as f64;
        let alone = |(evidence, fails): &(SourceEvidence, bool)| Group {
            values: free.iter().map(|&signal| evidence.get(signal)).collect(),
            odds: score(evidence, fixed).exp(),
            failures: f64::from(*fails) / failures,
        };
        let mut groups: Vec<_> = job.iter().map(alone).collect();
        groups.dedup_by(|next, kept| {
            let is_same = next.values == kept.values;
            if is_same {
                kept.odds += next.odds;
                kept.failures += next.failures;
            }
            is_same
        });
        Self(groups)
    }

    fn add_gradient(&self, weights: &[f64], share: f64, gradient: &mut [f64]) {
        let odds = |group: &Group| {
            group.odds
                * group
                    .values
                    .iter()
                    .zip(weights)
                    .map(|(value, weight)| value * weight)
                    .sum::<f64>()
                    .exp()
        };
        let odds: Vec<_> = self.0.iter().map(odds).collect();
        let total: f64 = odds.iter().sum();
        for (group, odds) in self.0.iter().zip(odds) {
            let error = share * (group.failures - odds / total);
            gradient
                .iter_mut()
                .zip(&group.values)
                .for_each(|(slope, value)| *slope += error * value);
        }
    }
}
