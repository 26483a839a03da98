//! Samples a project's recent jobs, to tell whether it is worth mining.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use failfirst_engine::progress::{NotesOnly, Progress};
use failfirst_extractors::Origin;
use jiff::Timestamp;
use serde::Serialize;

use crate::assemble::SetAsideReason::{InStages, NotFetched, NotRun};
use crate::assemble::{Advice, Audit, JobAudit, JobUsage, Naming, ReasonCount, audit};
use crate::common::config::Config;
use crate::common::files::AtPath;
use crate::error::Error;
use crate::harvest;
use crate::harvest::service::{self, FoundProject, NetworkOptions, matrix_key};
use crate::store::JobRecord;

/// What a sample of a project's jobs shows. It is a line of `discover --json`.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ProjectSample {
    /// The project, spelled as `mine` takes it.
    pub project: String,
    /// The `--api-url` that the project needs, if it is on a self-hosted server.
    pub api_url: Option<String>,
    /// The number of stars on the project's repository. Known only if a search found the project.
    pub stars: Option<u64>,
    /// The project's main language. Known only for a project that a search found.
    pub language: Option<String>,
    /// Whether the project has any CI build. Null if it could not be read.
    pub has_history: Option<bool>,
    /// The start of the newest build in the sample.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub last_build: Option<Timestamp>,
    pub jobs_sampled: usize,
    /// The number of sampled jobs whose logs or reports give per-test results.
    pub jobs_usable: usize,
    /// Whether any sampled job gives per-test results. Null if no job's files could be read.
    pub per_test_results: Option<bool>,
    pub results_from: BTreeSet<Origin>,
    pub runners: BTreeSet<String>,
    /// An estimate of the number of variants (configurations that the tests run in): a build's
    /// number of jobs in each CI matrix that was seen to run tests, summed. Null if no matrix was.
    pub variants: Option<usize>,
    /// The reasons that sampled jobs gave no usable test results, with a count for each.
    pub set_aside: Vec<ReasonCount>,
    pub advice: Vec<Advice>,
    /// The error that stopped the project from being read.
    pub problem: Option<String>,
}

/// Downloads a sample of `logs` job logs from a project, and reports whether they have test
/// results. A failure of the CI service is reported in the result's `problem`, so that other
/// projects can go on. It is an error only if it concerns the whole server and `is_only_server`
/// says that every project is on that server.
pub fn discover(
    found: &FoundProject,
    logs: usize,
    is_only_server: bool,
    network: &NetworkOptions,
    progress: &dyn Progress,
) -> Result<ProjectSample, Error> {
    let FoundProject { remote, stars, language } = found;
    let project = ProjectSample {
        project: remote.source(),
        api_url: remote.api_url(),
        stars: *stars,
        language: language.clone(),
        ..ProjectSample::default()
    };
    let folder = tempfile::tempdir().at("write in", &std::env::temp_dir())?;
    match service::sample(remote, logs, network, folder.path(), progress) {
        Ok((store, has_history)) => {
            let project = ProjectSample { has_history: Some(has_history), ..project };
            let records = store.jobs()?;
            let audit = audit(&store, &Config::default(), &NotesOnly(progress))?;
            Ok(project.with_sample(&records, audit))
        }
        Err(harvest::Error::Service(failure) | harvest::Error::GaveUp(failure))
            if !(is_only_server && failure.affects_whole_server()) =>
        {
            Ok(ProjectSample { problem: Some(failure.to_string()), ..project })
        }
        Err(error) => Err(error.into()),
    }
}

impl ProjectSample {
    /// Fills in the fields that come from the sampled jobs, such as how many have test results and
    /// which runners they use.
    fn with_sample(self, records: &[JobRecord], mut audit: Audit) -> Self {
        let is_sampled = |reason| !matches!(reason, Some(NotFetched | NotRun | InStages));
        audit.reasons.retain(|count| is_sampled(Some(count.reason)));
        let sampled = || audit.jobs.iter().filter(|job| is_sampled(job.reason));
        let used = || {
            sampled()
                .filter(|job| job.fate == JobUsage::Used && job.named_tests < Some(Naming::None))
        };
        let any_was_read = sampled().any(|job| !job.files.is_empty());
        Self {
            last_build: records.iter().filter_map(|job| job.build.started_at).max(),
            jobs_sampled: sampled().count(),
            jobs_usable: used().count(),
            per_test_results: any_was_read.then(|| used().next().is_some()),
            results_from: used().filter_map(|job| job.results_from).collect(),
            runners: audit.jobs.iter().flat_map(|job| job.runners.iter().cloned()).collect(),
            variants: count_variants(records, &audit.jobs),
            set_aside: audit.reasons,
            advice: audit.advice,
            ..self
        }
    }
}

/// Estimates a project's number of variants. A job that was not sampled is assumed to run tests if
/// another job of its matrix does.
fn count_variants(records: &[JobRecord], jobs: &[JobAudit]) -> Option<usize> {
    let audits: HashMap<_, _> =
        jobs.iter().map(|job| ((job.build.clone(), job.job.clone(), job.attempt), job)).collect();
    let mut run_tests = BTreeSet::new();
    let mut matrices: BTreeMap<_, BTreeMap<&str, BTreeSet<_>>> = BTreeMap::new();
    for record in records {
        let job = audits[&record.key()];
        if matches!(job.reason, Some(NotRun | InStages)) {
            continue;
        }
        let matrix = matrix_key(record);
        if job.fate == JobUsage::Used || !job.runners.is_empty() {
            run_tests.insert(matrix.clone());
        }
        // A Travis job's variant is named by what differs among the jobs with results. Most jobs in
        // a sample have none, so their configurations are compared too.
        let config = Some(&record.config).filter(|_| job.shard.is_none());
        let builds = matrices.entry(matrix).or_default();
        builds.entry(&job.build).or_default().insert((&job.variant, config));
    }
    let widths =
        run_tests.iter().filter_map(|matrix| matrices[matrix].values().map(BTreeSet::len).max());
    widths.reduce(|sum, width| sum + width)
}
