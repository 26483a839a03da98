//! Assigns the suites of a GitLab pipeline's test report to its jobs, and lists their artifacts.
//!
//! The report does not identify jobs. It has only GitLab's name for a group of jobs, and only the
//! results of each job's latest attempt.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use failfirst_extractors::{ServiceReport, ServiceSuite};
use jiff::Timestamp;
use regex::Regex;

use super::pipelines::GitLab;
use super::responses::{Job, Pipeline, Suite, TestReport};
use crate::harvest::service::ci_run::{Artifact, RunContents};
use crate::harvest::service::http::{RequestResult, none_if_gone};

/// Matches the shard number at the end of a parallel job's name, as in `test 2/4`.
static SHARD_SUFFIX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" [0-9]+(/[0-9]+)$").expect("a valid pattern"));
/// Matches the endings, such as ` 2/4` or `: [linux]`, that GitLab strips from job names to group
/// the jobs. GitLab merges a group's test results, unless the group is a matrix.
static GROUP_SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:[ :]+(?:\[.*\]|[0-9]+[ :/\\]+[0-9]+)){1,3} *$").expect("a valid pattern")
});

impl GitLab<'_> {
    /// Adds a pipeline's test report and artifacts to `contents`. `jobs` are the pipeline's jobs,
    /// oldest first, and are also in `contents.jobs` from the index `first` on.
    pub(super) async fn add_reports(
        &self,
        pipeline: &Pipeline,
        jobs: &[Job],
        contents: &mut RunContents,
        first: usize,
    ) -> RequestResult<()> {
        let latest: BTreeMap<&str, usize> = jobs.iter().map(name).zip(0..).collect();
        let has_report = |job: &Job| job.artifact("junit").is_some();
        let mut reporting = latest.clone();
        reporting.retain(|_, index| has_report(&jobs[*index]));
        reporting.values_mut().for_each(|index| *index += first);
        if !reporting.is_empty() {
            let suites = self.suites(pipeline, "test_report").await?;
            assign_suites(suites, &reporting, pipeline.id, contents);
        }

        // A retry replaces the results of the attempt before it.
        for (index, job) in jobs.iter().enumerate().filter(|(_, job)| has_report(job)) {
            contents.jobs[first + index].record.report_expired |= latest[name(job)] != index;
        }

        // GitLab silently leaves an expired report out. Only the summary shows that there was one.
        let has_expired = |job: &Job| {
            !has_report(job) && job.artifacts_expire_at.is_some_and(|end| end < Timestamp::now())
        };
        if latest.values().any(|&index| has_expired(&jobs[index])) {
            let summary = self.suites(pipeline, "test_report_summary").await?;
            let reported: HashSet<u64> =
                summary.into_iter().flat_map(|suite| suite.build_ids).flatten().collect();
            for (job, ours) in jobs.iter().zip(&mut contents.jobs[first..]) {
                ours.record.report_expired |= has_expired(job) && reported.contains(&job.id);
            }
        }

        for (job, index) in jobs.iter().zip(first..) {
            let Some(bytes) = job.artifact("archive") else { continue };
            contents.artifacts.push(Artifact {
                id: job.id,
                name: name(job).to_owned(),
                bytes,
                url: Some(self.url(&["jobs", &job.id.to_string(), "artifacts"], &[])),
                created_at: job.finished_at,
                job: Some(index),
            });
        }
        Ok(())
    }

    /// Fetches the suites of a pipeline's `test_report` or `test_report_summary`.
    async fn suites(&self, pipeline: &Pipeline, page: &str) -> RequestResult<Vec<Suite>> {
        let url = self.url(&["pipelines", &pipeline.id.to_string(), page], &[]);
        let report: Option<TestReport> = none_if_gone(self.client.json(&url).await)?;
        Ok(report.map(|report| report.test_suites).unwrap_or_default())
    }
}

/// Attaches each suite of a GitLab test report to the job, or the shards of one job, that it came
/// from. A suite that fits no single job configuration is recorded as unusable. `reporting` maps
/// the name of each job that uploaded a report to its index in `contents.jobs`.
fn assign_suites(
    suites: Vec<Suite>,
    reporting: &BTreeMap<&str, usize>,
    pipeline: u64,
    contents: &mut RunContents,
) {
    let named: HashSet<&str> = suites.iter().filter_map(|suite| suite.name.as_deref()).collect();
    let mut groups: BTreeMap<String, Vec<(&str, usize)>> = BTreeMap::new();
    for (&job, &index) in reporting {
        let group = if named.contains(job) { job.into() } else { GROUP_SUFFIX.replace(job, "") };
        groups.entry(group.trim().to_owned()).or_default().push((job, index));
    }
    for Suite { name, test_cases, suite_error, .. } in suites {
        let results = ServiceSuite { name, cases: test_cases };
        let group = results.name.clone().unwrap_or_default();
        let members = groups.remove(&group).unwrap_or_default();
        let variants: BTreeSet<_> =
            members.iter().map(|(job, _)| SHARD_SUFFIX.replace(job, "$1")).collect();
        let reason = match (suite_error, variants.len()) {
            (Some(error), _) => format!("GitLab could not read it: {error}"),
            (None, 0) => "no job of that name has a report".to_owned(),
            (None, 2..) => "GitLab merged the results of several variants into it".to_owned(),
            // Each shard gets the whole suite, and assembly merges the repeats.
            (None, 1) => {
                for &(_, index) in members.iter().filter(|_| !results.is_empty()) {
                    contents.jobs[index].report =
                        Some(ServiceReport { suites: vec![results.clone()] });
                }
                continue;
            }
        };
        contents.set_aside(format!("test report \"{group}\" of pipeline {pipeline}"), reason);
    }
    for (_, index) in groups.into_values().flatten() {
        contents.jobs[index].record.report_expired = true;
    }
}

fn name(job: &Job) -> &str {
    job.name.as_deref().unwrap_or_default()
}
