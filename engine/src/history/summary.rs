//! Counts of a history's builds, tests and results, in total and for each variant.

use jiff::Timestamp;
use serde::Serialize;

use super::{History, Job};

/// The size and time span of a history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct HistorySummary {
    /// The counts over all variants.
    #[serde(flatten)]
    pub counts: Counts,
    /// The number of variants.
    pub variants: usize,
    /// When the earliest job started, if any job's start is known.
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub first_start: Option<Timestamp>,
    /// When the latest job started, if any job's start is known.
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub last_start: Option<Timestamp>,
    /// The counts for each variant, sorted by its name.
    pub by_variant: Vec<VariantSummary>,
}

/// The counts of one variant's builds, tests and results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct VariantSummary {
    /// The variant's name.
    pub variant: String,
    /// The counts over this variant's jobs.
    #[serde(flatten)]
    pub counts: Counts,
}

/// The numbers of builds, tests and results in a history, or in one variant of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Counts {
    /// The number of builds.
    pub builds: usize,
    /// The number of builds in which a test failed.
    pub failing_builds: usize,
    /// The number of distinct tests, including skipped ones.
    pub tests: usize,
    /// The number of results. There is one for each build, variant and test.
    pub results: usize,
    /// The number of results that failed.
    pub failed_results: usize,
    /// The number of results in which the test both failed and passed.
    pub flaky_results: usize,
    /// The number of results that were skipped, or are of a suite with no cases.
    pub skipped_results: usize,
    /// The number of results that ran and have no duration.
    pub unknown_durations: usize,
    /// The number of passing results that were inferred.
    pub inferred_results: usize,
    /// The number of jobs that a replay does not score, since their list of tests is partial or
    /// comes from a later job.
    pub unscored_jobs: usize,
}

impl HistorySummary {
    /// Summarizes a history.
    pub fn of(history: &History) -> Self {
        let starts = history.jobs().iter().filter_map(|job| job.started_at);
        let by_variant = history.variants().map(|variant| VariantSummary {
            variant: history.variant_name(variant).to_owned(),
            counts: Counts::of(history, history.jobs_of(variant)),
        });
        Self {
            counts: Counts::of(history, history.jobs().iter()),
            variants: history.variants().len(),
            first_start: starts.clone().min(),
            last_start: starts.max(),
            by_variant: by_variant.collect(),
        }
    }
}

impl Counts {
    fn of<'a>(history: &History, jobs: impl Iterator<Item = &'a Job>) -> Self {
        let mut counts = Self::default();
        let mut seen = vec![false; history.tests().len()];
        let mut last = None;
        let mut last_failing = None;
        for job in jobs {
            counts.builds += usize::from(last.replace(job.build) != Some(job.build));
            counts.unscored_jobs += usize::from(!job.test_list.is_scored());
            if job.has_failures() {
                counts.failing_builds +=
                    usize::from(last_failing.replace(job.build) != Some(job.build));
            }
            for result in &job.results {
                seen[result.test.index()] = true;
                let ran = result.is_candidate();
                counts.results += 1;
                counts.failed_results += usize::from(result.faults() > 0);
                counts.flaky_results += usize::from(result.flaky);
                counts.inferred_results += usize::from(result.inferred);
                counts.skipped_results += usize::from(!ran);
                counts.unknown_durations += usize::from(ran && result.seconds().is_none());
            }
        }
        Self { tests: seen.into_iter().filter(|&is_seen| is_seen).count(), ..counts }
    }
}
