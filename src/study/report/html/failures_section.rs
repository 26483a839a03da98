//! The section of the report that says why jobs and tests failed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use failfirst_engine::history::{BuildId, Failure, History, TestId};
use serde::Serialize;

use crate::assemble::Audit;

/// How many groups of failures with one signature are listed.
const LARGEST_GROUPS: usize = 10;

/// The data of the section on one history's failures.
#[derive(Serialize)]
pub(super) struct FailuresSection<'a> {
    /// How many jobs failed with each cause, the commonest first.
    job_causes: Vec<(&'a str, usize)>,
    /// How many failed results are of each kind, the commonest first.
    kinds: Vec<(&'a str, usize)>,
    groups: Vec<SignatureGroup<'a>>,
}

/// The failed results that share a signature.
#[derive(Serialize)]
struct SignatureGroup<'a> {
    /// The earliest of the failures.
    example: &'a Failure,
    /// The name of the earliest failure's test.
    test: &'a str,
    failures: usize,
    tests: usize,
    builds: usize,
    mass_failures: usize,
}

/// A failed result with a known cause.
struct Failed<'a> {
    build: BuildId,
    test: TestId,
    why: &'a Failure,
}

impl<'a> FailuresSection<'a> {
    pub(super) fn of(history: &'a History, audit: Option<&'a Audit>) -> Self {
        let mut kinds = Vec::new();
        let mut by_signature: BTreeMap<&String, Vec<Failed<'_>>> = BTreeMap::new();
        for job in history.jobs() {
            for result in job.results.iter().filter(|result| result.faults() > 0) {
                let why = job.failure(result);
                kinds.push(why.and_then(|why| why.kind.as_deref()).unwrap_or("unknown"));
                if let Some(why @ Failure { signature: Some(signature), .. }) = why {
                    let failed = Failed { build: job.build, test: result.test, why };
                    by_signature.entry(signature).or_default().push(failed);
                }
            }
        }
        if history.jobs().iter().all(|job| job.failures.is_empty()) {
            kinds.clear();
        }
        let mut largest: Vec<_> = by_signature.into_values().collect();
        largest.sort_by_key(|group| Reverse(group.len()));
        let group = |failures: &Vec<Failed<'a>>| SignatureGroup {
            example: failures[0].why,
            test: &history.test(failures[0].test).name,
            failures: failures.len(),
            tests: failures.iter().map(|one| one.test).collect::<BTreeSet<_>>().len(),
            builds: failures.chunk_by(|one, next| one.build == next.build).count(),
            mass_failures: failures.iter().filter(|one| one.why.is_mass).count(),
        };
        let jobs = audit.into_iter().flat_map(|audit| &audit.jobs);
        Self {
            job_causes: tally(jobs.filter_map(|job| job.cause_name())),
            kinds: tally(kinds.into_iter()),
            groups: largest.iter().take(LARGEST_GROUPS).map(group).collect(),
        }
    }
}

/// Counts each distinct name, and returns the commonest first.
fn tally<'a>(names: impl Iterator<Item = &'a str>) -> Vec<(&'a str, usize)> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.truncate(super::MAX_LISTED);
    counts
}
