//! The audit's warnings, which tell the user why a test history may not be what they intended, and
//! what to do about it.

use std::collections::BTreeSet;

use crate::assemble::jobs::JobEntry;
use crate::common::config::VariantRules;
use crate::store::RunRecord;

/// Returns warnings about rules in `failfirst.toml` that match no job, about test results that were
/// left out, and about jobs that only their position in a build tells apart.
pub(super) fn of_jobs(entries: &[JobEntry], rules: &VariantRules) -> Vec<String> {
    let environments = entries.iter().flat_map(|entry| entry.environments.values());
    let jobs = entries.iter().map(|entry| entry.tag.name.as_str());
    let found: BTreeSet<&str> =
        jobs.chain(environments.map(|split| split.found_as.as_str())).collect();
    let unused = rules.unused_patterns(found.iter().copied()).into_iter();
    let mut warnings: Vec<_> =
        unused.map(|pattern| format!("the rule for \"{pattern}\" matches no variant")).collect();

    let used = || entries.iter().filter(|entry| entry.is_used());
    let failing = used().filter(|entry| entry.summary.totals.failed > 0);
    let failing: BTreeSet<&String> = failing.map(|entry| &entry.record.build.name).collect();
    let pipelines = entries.iter().filter(|entry| entry.record.has_stages);
    let failed = pipelines.filter(|entry| entry.summary.totals.failed > 0);
    if let Some(build) =
        failed.map(|job| &job.record.build.name).find(|name| !failing.contains(name))
    {
        warnings.push(format!(
            "the log of build {build} has failures that no stage reported, so they are left out; publish each stage's reports even when it fails"
        ));
    }
    if let Some(entry) = used().find(|entry| entry.tag.is_numbered) {
        warnings.push(format!(
            "some jobs of a build look the same, so their variants are named by position, such as \"{}\"; if the jobs' order ever changed, the variants are mixed up. Give each job its own name, or its own BUILD/VARIANT folder",
            entry.tag.name
        ));
    }
    warnings
}

/// Warns of artifacts that belong to no job, and of runs that could not be fetched.
pub(super) fn of_runs(runs: &[RunRecord]) -> Vec<String> {
    let strays = runs.iter().map(|run| run.strays.len()).sum();
    let unfetched = runs.iter().filter(|run| run.failure.is_some()).count();
    let counts = [
        (strays, "artifacts and reports that are not used for any job", "stray_files"),
        (unfetched, "runs whose jobs or reports are yet to be fetched", "unfetched_runs"),
    ];
    let found = counts.into_iter().filter(|&(count, ..)| count > 0);
    let warn =
        |(count, what, field)| format!("{what}: {count}. The audit has the reasons, under {field}");
    found.map(warn).collect()
}
