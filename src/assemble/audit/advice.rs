//! Tells the user which runner option would give a result for each test, for jobs whose logs lack
//! them.

use std::collections::{BTreeMap, HashSet};

use failfirst_engine::history::JobStatus;
use failfirst_extractors::Runner;
use serde::Serialize;

use crate::assemble::jobs::JobEntry;
use crate::assemble::jobs::SetAsideReason::{NoTests, OnlyFailures, OnlyTotals, TooCoarse};

/// How to make one test runner print or report a result for each test.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Advice {
    pub runner: &'static str,
    /// The number of jobs that used this test runner and were left out of the history for lack of a
    /// result for each test.
    pub jobs: usize,
    pub remedy: String,
}

/// Returns advice on getting a result for each test, for each test runner whose jobs were left out
/// of the history for lack of such results.
pub fn advise(entries: &[JobEntry]) -> Vec<Advice> {
    let used = entries.iter().filter(|entry| entry.is_used());
    let working: HashSet<&String> = used.flat_map(|entry| &entry.summary.runners).collect();
    let mut jobs: BTreeMap<&str, (&Runner, usize)> = BTreeMap::new();
    for JobEntry { summary, .. } in entries {
        for name in &summary.runners {
            let Some(runner) = Runner::by_name(name) else { continue };
            let applies = match summary.set_aside {
                Some(OnlyTotals | OnlyFailures | TooCoarse) => true,
                // A runner that printed nothing usually had nothing to run, so advise only if the
                // job passed and the runner never gave results.
                Some(NoTests) => summary.status == JobStatus::Passed && !working.contains(name),
                _ => false,
            };
            jobs.entry(runner.name).or_insert((runner, 0)).1 += usize::from(applies);
        }
    }
    let advice = |(runner, jobs): (&Runner, usize)| {
        let Runner { name, verbose_option, report_option, .. } = *runner;
        let remedy = format!(
            "have it print each test ({verbose_option}), or keep its XML reports as artifacts ({report_option})"
        );
        Advice { runner: name, jobs, remedy }
    };
    jobs.into_values().filter(|&(_, jobs)| jobs > 0).map(advice).collect()
}
