//! Tells the user which runner option would give a result for each test, for jobs whose logs lack
//! them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use failfirst_engine::history::JobStatus;
use failfirst_extractors::Runner;
use serde::Serialize;

use crate::assemble::jobs::JobEntry;
use crate::assemble::jobs::SetAsideReason::NoTests;
use crate::assemble::results::Naming;

/// How to make one test runner print or report a result for each test.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Advice {
    pub runner: &'static str,
    /// The number of jobs that used this test runner and lack a result for each test.
    pub jobs: usize,
    pub remedy: String,
}

/// Returns advice on getting a result for each test, for each test runner whose jobs lack such
/// results. It names no option that any of those jobs gave.
pub fn advise(entries: &[JobEntry]) -> Vec<Advice> {
    let named = entries.iter().filter(|entry| entry.summary.naming == Some(Naming::All));
    let working: HashSet<&String> = named.flat_map(|entry| &entry.summary.runners).collect();
    let mut lacking: BTreeMap<&str, (usize, BTreeSet<String>)> = BTreeMap::new();
    for JobEntry { summary, .. } in entries {
        for name in &summary.runners {
            let applies = match summary.set_aside {
                // Which of a job's several runners left its passes unnamed is not recorded.
                None if summary.naming == Some(Naming::Mixed) => summary.runners.len() == 1,
                None => summary.naming > Some(Naming::All),
                // A runner that printed nothing usually had nothing to run, so advise only if the
                // job passed and the runner never gave results.
                Some(NoTests) => summary.status == JobStatus::Passed && !working.contains(name),
                Some(_) => false,
            };
            if applies {
                let (jobs, given) = lacking.entry(name).or_default();
                *jobs += 1;
                given.extend(summary.facts.given_options.iter().cloned());
            }
        }
    }
    let advice = |(name, (jobs, given))| {
        let runner = Runner::by_name(name)?;
        Some(Advice { runner: runner.name, jobs, remedy: runner.remedy(&given) })
    };
    lacking.into_iter().filter_map(advice).collect()
}
