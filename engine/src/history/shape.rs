//! A history's size, in counts.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{History, Job, TestResult};

/// A line of `stats --json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Shape {
    #[serde(flatten)]
    pub counts: Counts,
    pub variants: usize,
    #[schemars(with = "Option<String>")]
    pub first_start: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub last_start: Option<Timestamp>,
    pub by_variant: Vec<VariantShape>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct VariantShape {
    pub variant: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Counts {
    pub builds: usize,
    /// Builds in which a test failed.
    pub failing_builds: usize,
    /// Distinct tests, skipped ones included.
    pub tests: usize,
    /// One for each build, variant and test.
    pub results: usize,
    pub failed_results: usize,
    pub flaky_results: usize,
    /// Results that were skipped, or hold no case.
    pub skipped_results: usize,
    /// Results that ran and have no duration.
    pub unknown_durations: usize,
}

impl Shape {
    pub fn of(history: &History) -> Self {
        let starts = history.jobs().iter().filter_map(|job| job.started_at);
        let by_variant = history.variants().map(|variant| VariantShape {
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
            if job.has_failures() {
                counts.failing_builds +=
                    usize::from(last_failing.replace(job.build) != Some(job.build));
            }
            for result in &job.results {
                counts.tests +=
                    usize::from(!std::mem::replace(&mut seen[result.test.index()], true));
                counts.add(result);
            }
        }
        counts
    }

    fn add(&mut self, result: &TestResult) {
        self.results += 1;
        self.failed_results += usize::from(result.faults() > 0);
        self.flaky_results += usize::from(result.flaky);
        self.skipped_results += usize::from(!result.is_candidate());
        self.unknown_durations += usize::from(result.is_candidate() && result.seconds().is_none());
    }
}
