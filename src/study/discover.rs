//! Tells which projects are worth mining, from a sample of each one's jobs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use failfirst_engine::progress::{Progress, Quiet};
use failfirst_extractors::Origin;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::assemble::{Advice, Audit, Fate, JobAudit, Reason, ReasonCount, audit};
use crate::common::config::Config;
use crate::common::files::AtPath;
use crate::error::Error;
use crate::harvest;
use crate::harvest::service::{self, Found, Network, matrix_of};
use crate::store::JobRecord;

/// A line of `discover --json`.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Discovered {
    /// As `mine` takes it.
    pub project: String,
    /// Its `--api-url`, if it is on a self-hosted server.
    pub api_url: Option<String>,
    /// Known for the projects that a search found.
    pub stars: Option<u64>,
    pub language: Option<String>,
    /// Whether it has any build. Null if the project could not be read.
    pub has_history: Option<bool>,
    /// The start of the newest build in the sample.
    #[schemars(with = "Option<String>")]
    pub last_build: Option<Timestamp>,
    pub jobs_sampled: usize,
    /// Those of them that have a result for each test.
    pub jobs_usable: usize,
    /// Whether any has. Null if none could be read.
    pub per_test_results: Option<bool>,
    pub results_from: BTreeSet<Origin>,
    pub runners: BTreeSet<String>,
    /// The jobs of a build in each matrix that was seen to run tests. Null if none was.
    pub variants: Option<usize>,
    /// Why the other sampled jobs have no results.
    pub set_aside: Vec<ReasonCount>,
    pub advice: Vec<Advice>,
    /// Why the project could not be read.
    pub problem: Option<String>,
}

/// Samples so many logs of a project. What is wrong with this project alone is no error, nor
/// is what is wrong with its server, unless `is_only_server`.
pub fn discover(
    found: &Found,
    logs: usize,
    is_only_server: bool,
    network: &Network,
    progress: &dyn Progress,
) -> Result<Discovered, Error> {
    let Found { remote, stars, language } = found;
    let project = Discovered {
        project: remote.source(),
        api_url: remote.api_url(),
        stars: *stars,
        language: language.clone(),
        ..Discovered::default()
    };
    let folder = tempfile::tempdir().at("write in", &std::env::temp_dir())?;
    match service::sample(remote, logs, network, folder.path(), progress) {
        Ok((store, has_history)) => Ok(Discovered { has_history: Some(has_history), ..project }
            .with_sample(&store.jobs()?, audit(&store, &Config::default(), &Quiet(progress))?)),
        Err(harvest::Error::Service(failure) | harvest::Error::GaveUp(failure))
            if !(is_only_server && failure.concerns_the_server()) =>
        {
            Ok(Discovered { problem: Some(failure.to_string()), ..project })
        }
        Err(error) => Err(error.into()),
    }
}

impl Discovered {
    fn with_sample(self, records: &[JobRecord], audit: Audit) -> Self {
        let is_sampled = |reason: Option<Reason>| {
            !matches!(reason, Some(Reason::NotFetched | Reason::NotRun | Reason::InStages))
        };
        let sampled = || audit.jobs.iter().filter(|job| is_sampled(job.reason));
        let used = || sampled().filter(|job| job.fate == Fate::Used);
        Self {
            last_build: records.iter().filter_map(|job| job.build.started_at).max(),
            jobs_sampled: sampled().count(),
            jobs_usable: used().count(),
            per_test_results: sampled()
                .any(|job| !job.files.is_empty())
                .then(|| used().next().is_some()),
            results_from: used().filter_map(|job| job.results_from).collect(),
            runners: audit.jobs.iter().flat_map(|job| job.runners.iter().cloned()).collect(),
            variants: count_variants(records, &audit.jobs),
            set_aside: audit
                .reasons
                .into_iter()
                .filter(|count| is_sampled(Some(count.reason)))
                .collect(),
            advice: audit.advice,
            ..self
        }
    }
}

/// A job that was not sampled is taken to run tests if another of its matrix does.
fn count_variants(records: &[JobRecord], jobs: &[JobAudit]) -> Option<usize> {
    let audits: HashMap<_, _> =
        jobs.iter().map(|job| ((job.build.clone(), job.job.clone(), job.attempt), job)).collect();
    let mut testing = BTreeSet::new();
    let mut matrices: BTreeMap<_, BTreeMap<&str, BTreeSet<_>>> = BTreeMap::new();
    for record in records {
        let job = audits[&record.key()];
        if matches!(job.reason, Some(Reason::NotRun | Reason::InStages)) {
            continue;
        }
        let matrix = matrix_of(record);
        testing.extend((job.fate == Fate::Used || !job.runners.is_empty()).then(|| matrix.clone()));
        // Travis's jobs are named by what differs between those with results, which most lack here.
        let config = Some(&record.config).filter(|_| job.shard.is_none());
        matrices
            .entry(matrix)
            .or_default()
            .entry(&job.build)
            .or_default()
            .insert((&job.variant, config));
    }
    let widths =
        testing.iter().filter_map(|matrix| matrices[matrix].values().map(BTreeSet::len).max());
    widths.reduce(|sum, width| sum + width)
}
