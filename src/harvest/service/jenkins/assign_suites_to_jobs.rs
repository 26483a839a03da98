//! Assigns the suites of a Jenkins build's test report to a matrix's runs or a pipeline's stages.

use std::collections::BTreeMap;

use failfirst_extractors::{ServiceReport, ServiceSuite};

use super::responses::{Suite, TestReport, configuration};
use crate::harvest::service::ci_run::{Job, Log, RunContents};
use crate::store::JobRecord;

/// Adds the suites of a test report to the jobs in `contents`, which has a job for each run of a
/// matrix, or else one unnamed job. If several pipeline stages have results, each gets a new job.
pub fn assign_suites(report: TestReport, build: u64, contents: &mut RunContents) {
    let is_matrix = contents.jobs.iter().any(|job| job.record.name.is_some());
    let mut parts: BTreeMap<String, Vec<ServiceSuite>> = BTreeMap::new();
    for (stage, suite) in report.suites.into_iter().flatten().map(Suite::into_results) {
        parts.entry(stage).or_default().push(suite);
    }
    for child in report.child_reports.into_iter().flatten() {
        let name = match child.child.and_then(|child| configuration(&child.url?)) {
            // Skip an older build's run, or another job's results that this build only displays.
            Some((_, number)) if number != build => continue,
            Some((name, _)) if is_matrix => name,
            _ => String::new(),
        };
        let suites = child.result.and_then(|result| result.suites).into_iter().flatten();
        parts.entry(name).or_default().extend(suites.map(|suite| suite.into_results().1));
    }
    parts.retain(|_, suites| !suites.iter().all(ServiceSuite::is_empty));

    let has_stages = !is_matrix && parts.len() > 1;
    for (name, suites) in parts {
        let report = Some(ServiceReport { suites });
        let named = Some(name.clone()).filter(|name| !name.is_empty());
        let own_job = |job: &&mut Job| !is_matrix || job.record.name == named;
        match contents.jobs.iter_mut().find(own_job) {
            Some(Job { record: whole, .. }) if has_stages => {
                whole.has_stages = true;
                // How the whole build ended says nothing of one stage.
                let record = JobRecord {
                    id: format!("{} {name}", whole.id),
                    name: named,
                    status: None,
                    has_stages: false,
                    is_stage: true,
                    ..whole.clone()
                };
                contents.jobs.push(Job { record, log: Log::InParentJob, report });
            }
            Some(job) => {
                job.record.is_stage = !is_matrix && named.is_some();
                (job.record.name, job.report) = (named, report);
            }
            None => {
                let reason = "it matches no configuration of the matrix build".to_owned();
                contents.set_aside(format!("test report \"{name}\""), reason);
            }
        }
    }
}
