//! Deals a pipeline's test report out to its jobs. The report names no job, only GitLab's name for
//! a group of jobs, and holds only each job's latest try.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use failfirst_extractors::{ServiceReport, ServiceSuite};
use jiff::Timestamp;
use regex::Regex;

use super::GitLab;
use super::replies::{Job, Pipeline, Suite, TestReport};
use crate::harvest::service::http::{Failure, unless_gone};
use crate::harvest::service::provider::{Artifact, Contents};

static SHARD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" [0-9]+(/[0-9]+)$").expect("a valid pattern"));
/// GitLab groups jobs that differ only in these endings, and merges a group's results unless it
/// is a matrix.
static GROUPED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:[ :]+(?:\[.*\]|[0-9]+[ :/\\]+[0-9]+)){1,3} *$").expect("a valid pattern")
});

impl GitLab<'_> {
    /// `jobs` are the pipeline's, oldest first. They are in `contents` from the place `first` on.
    pub(super) async fn add_reports(
        &self,
        pipeline: &Pipeline,
        jobs: &[Job],
        contents: &mut Contents,
        first: usize,
    ) -> Result<(), Failure> {
        let latest: BTreeMap<&str, usize> = jobs.iter().map(name).zip(0..).collect();
        let mut reporting = latest.clone();
        reporting.retain(|_, &mut place| jobs[place].artifact("junit").is_some());
        if !reporting.is_empty() {
            let suites = self.suites(pipeline, "test_report").await?;
            deal(suites, &reporting, pipeline, contents, first);
        }

        for (place, job) in
            jobs.iter().enumerate().filter(|(_, job)| job.artifact("junit").is_some())
        {
            contents.jobs[first + place].record.report_expired |= latest[name(job)] != place;
        }

        // An expired report is left out without a word. Only the summary remembers it.
        let has_lapsed = |job: &Job| {
            job.artifact("junit").is_none()
                && job.artifacts_expire_at.is_some_and(|end| end < Timestamp::now())
        };
        if latest.values().any(|&place| has_lapsed(&jobs[place])) {
            let summary = self.suites(pipeline, "test_report_summary").await?;
            let reported: HashSet<u64> =
                summary.into_iter().flat_map(|suite| suite.build_ids).flatten().collect();
            for (job, ours) in jobs.iter().zip(&mut contents.jobs[first..]) {
                ours.record.report_expired |= has_lapsed(job) && reported.contains(&job.id);
            }
        }

        for (job, place) in jobs.iter().zip(first..) {
            let Some(bytes) = job.artifact("archive") else { continue };
            contents.artifacts.push(Artifact {
                id: job.id,
                name: name(job).to_owned(),
                bytes,
                url: Some(self.url(&["jobs", &job.id.to_string(), "artifacts"], &[])),
                created_at: job.finished_at,
                job: Some(place),
            });
        }
        Ok(())
    }

    async fn suites(&self, pipeline: &Pipeline, page: &str) -> Result<Vec<Suite>, Failure> {
        let url = self.url(&["pipelines", &pipeline.id.to_string(), page], &[]);
        let report: Option<TestReport> = unless_gone(self.client.json(&url).await)?;
        Ok(report.map(|report| report.test_suites).unwrap_or_default())
    }
}

/// `reporting` has the place of each job that uploaded a report, by its name.
fn deal(
    suites: Vec<Suite>,
    reporting: &BTreeMap<&str, usize>,
    pipeline: &Pipeline,
    contents: &mut Contents,
    first: usize,
) {
    let named: HashSet<&str> = suites.iter().filter_map(|suite| suite.name.as_deref()).collect();
    let mut groups: BTreeMap<String, Vec<(&str, usize)>> = BTreeMap::new();
    for (&job, &place) in reporting {
        let group = if named.contains(job) { job.into() } else { GROUPED.replace(job, "") };
        groups.entry(group.trim().to_owned()).or_default().push((job, first + place));
    }
    for Suite { name, test_cases, suite_error, .. } in suites {
        let results = ServiceSuite { name, cases: test_cases };
        let group = results.name.clone().unwrap_or_default();
        let members = groups.remove(&group).unwrap_or_default();
        let variants: BTreeSet<_> =
            members.iter().map(|(job, _)| SHARD.replace(job, "$1")).collect();
        let objection = match (suite_error, variants.len()) {
            (Some(error), _) => format!("GitLab could not read it: {error}"),
            (None, 0) => "no job of that name has a report".to_owned(),
            (None, 2..) => "GitLab merged the results of several variants into it".to_owned(),
            // Each shard gets the whole, and the repeats merge.
            (None, 1) => {
                for &(_, place) in members.iter().filter(|_| !results.is_empty()) {
                    contents.jobs[place].report =
                        Some(ServiceReport { suites: vec![results.clone()] });
                }
                continue;
            }
        };
        contents
            .strays
            .push((format!("test report \"{group}\" of pipeline {}", pipeline.id), objection));
    }
    for (_, place) in groups.into_values().flatten() {
        contents.jobs[place].record.report_expired = true;
    }
}

fn name(job: &Job) -> &str {
    job.name.as_deref().unwrap_or_default()
}
