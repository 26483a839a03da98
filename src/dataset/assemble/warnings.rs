//! What may make a history differ from what was meant, and what to do about it.

use std::collections::{BTreeMap, BTreeSet};

use super::Entry;
use crate::config::VariantRules;
use crate::history::DEFAULT_VARIANT;
use crate::store::RunRecord;

pub(super) fn of_jobs(entries: &[Entry], rules: &VariantRules) -> Vec<String> {
    let found: BTreeSet<&str> = entries.iter().map(|entry| entry.tag.name.as_str()).collect();
    let unused = rules.unused(found.iter().copied()).into_iter();
    let mut warnings: Vec<_> =
        unused.map(|pattern| format!("the rule for \"{pattern}\" matches no variant")).collect();

    let used = || entries.iter().filter(|entry| entry.is_used());

    let mut ids = BTreeMap::new();
    let mut unnamed = used()
        .filter(|entry| entry.tag.name == DEFAULT_VARIANT && entry.record.recording.is_none());
    if let Some(twin) = unnamed.find(|Entry { record, tag, .. }| {
        **ids.entry((&record.build.name, &tag.shard)).or_insert(&record.id) != record.id
    }) {
        warnings.push(format!(
            "build {} has several jobs that show no variant, so they count as repeats of one; if they are not, give each a BUILD/VARIANT folder",
            twin.record.build.name
        ));
    }
    if let Some(entry) = used().find(|entry| entry.evidence.left_out.unreported_failures) {
        warnings.push(format!(
            "a log of build {} has failures that its reports lack, and only the reports count; keep every report, or none. The audit lists each",
            entry.record.build.name
        ));
    }
    if let partial @ 1.. = used().filter(|entry| entry.evidence.left_out.unreported_suites).count()
    {
        warnings.push(format!(
            "jobs whose reports hold only some of the tests in their logs: {partial}. Only the reports count, so keep every report, or fetch none with --artifact none. The audit has a note on each"
        ));
    }
    if let mixed @ 1.. = used().filter(|entry| entry.evidence.left_out.unnamed_runs).count() {
        warnings.push(format!(
            "jobs in which only some runs name each test: {mixed}. The other runs are left out, with their failures, so make every runner verbose, or keep its reports. The audit has a note on each"
        ));
    }
    let failing = used().filter(|entry| entry.evidence.totals.failed > 0);
    let failing: BTreeSet<&String> = failing.map(|entry| &entry.record.build.name).collect();
    if let Some(Entry { record, .. }) = entries.iter().find(|Entry { record, evidence, .. }| {
        record.has_stages && evidence.totals.failed > 0 && !failing.contains(&record.build.name)
    }) {
        warnings.push(format!(
            "the log of build {} has failures that no stage reported, so they are left out; publish each stage's reports even when it fails",
            record.build.name
        ));
    }
    if let Some(entry) = used().find(|entry| entry.tag.is_numbered) {
        warnings.push(format!(
            "nothing tells some jobs apart, so they are numbered in the service's order, as \"{}\" is; if that order ever changed, so did the variants. Give the jobs names of their own",
            entry.tag.name
        ));
    }
    warnings
}

pub(super) fn of_runs(runs: &[RunRecord]) -> impl Iterator<Item = String> {
    let strays = runs.iter().map(|run| run.strays.len()).sum();
    let unfetched = runs.iter().filter(|run| run.failure.is_some()).count();
    let counts = [
        (strays, "artifacts and reports that count for no job", "stray_files"),
        (unfetched, "runs whose jobs or reports are yet to be fetched", "unfetched_runs"),
    ];
    let found = counts.into_iter().filter(|&(count, ..)| count > 0);
    found.map(|(count, what, field)| {
        format!("{what}: {count}. The audit has the reasons, under {field}")
    })
}
