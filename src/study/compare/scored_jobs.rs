//! The set of jobs that a score is taken over, and the bootstrap over its builds.
//!
//! A test that breaks goes on failing for many builds and in many variants, so failing jobs are not
//! independent. Intervals over builds therefore resample whole ranges of consecutive builds (a
//! block bootstrap).

use std::ops::Range;

use failfirst_engine::history::{BuildId, VariantId};
use failfirst_engine::prioritize::{Cycle, Timeline};
use failfirst_engine::score::Fraction;
use failfirst_engine::stats::{Interval, Resamples};

/// The bounds on the number of ranges of consecutive builds that the bootstrap resamples. That
/// number is otherwise the square root of the number of failing builds.
const MIN_RANGES: usize = 10;
const MAX_RANGES: usize = 100;

/// A job (one variant of one build) that counts towards the policies' scores.
pub(super) struct ScoredJob {
    pub(super) build: BuildId,
    pub(super) tests: usize,
    pub(super) seconds: f64,
    /// The job's index among its variant's failing jobs, or `None` if it has no scored failure.
    pub(super) failing: Option<usize>,
}

/// The jobs that a score is taken over, of one variant or of all. They are divided into ranges of
/// consecutive builds, which the bootstrap resamples.
pub struct JobSet {
    /// The variant's name. It is `None` for the set of all variants, even if there is only one.
    pub variant: Option<String>,
    pub failing_builds: usize,
    pub(super) variants: Vec<VariantId>,
    /// The failing jobs in build order, each as its variant and its index among that variant's
    /// failing jobs.
    pub(super) failing: Vec<(VariantId, usize)>,
    pub(super) ranges: Vec<BuildRange>,
    /// The ranges of builds that each bootstrap resample draws, or `None` if too few builds failed.
    resamples: Option<Resamples>,
}

/// Consecutive builds that the bootstrap draws as a whole. Each range has about equally many
/// failing builds.
#[derive(Clone, Default)]
pub(super) struct BuildRange {
    /// The range's failing jobs, as indexes into [`JobSet::failing`].
    pub(super) failing: Range<usize>,
    /// The number of passing jobs in the range.
    pub(super) passing: usize,
}

impl ScoredJob {
    /// Returns, for each variant, the jobs that count towards the policies' scores.
    pub(super) fn all(timeline: &Timeline<'_>) -> Vec<Vec<Self>> {
        Self::classify(timeline, |_, cycle| cycle.scored.then(|| cycle.has_scored_faults()))
    }

    /// Returns, for each variant, the jobs with a failure that is neither a repeat nor a known
    /// flake, whichever failures are scored.
    pub(super) fn with_first_failures(timeline: &Timeline<'_>) -> Vec<Vec<Self>> {
        Self::classify(timeline, |variant, cycle| {
            timeline.first_failures(variant, cycle).map(|_| true)
        })
    }

    /// Returns each variant's jobs. `fails` returns whether a job counts as failing, or `None` to
    /// leave it out.
    fn classify(
        timeline: &Timeline<'_>,
        fails: impl Fn(VariantId, &Cycle) -> Option<bool>,
    ) -> Vec<Vec<Self>> {
        let of_variant = |variant: VariantId| {
            let mut indexes = 0..;
            let job = |cycle: &Cycle| {
                Some(Self {
                    failing: fails(variant, cycle)?.then(|| indexes.next()).flatten(),
                    build: cycle.build,
                    tests: cycle.tests.len(),
                    seconds: cycle.results().map(|result| result.seconds).sum(),
                })
            };
            timeline.cycles(variant).iter().filter_map(job).collect()
        };
        timeline.history().variants().map(of_variant).collect()
    }
}

impl JobSet {
    /// Collects the jobs of `variants` from `jobs`, which has a list for every variant of the
    /// history, and divides them into ranges of consecutive builds for the bootstrap.
    pub(super) fn new(
        variant: Option<String>,
        variants: Vec<VariantId>,
        jobs: &[Vec<ScoredJob>],
        seed: u64,
    ) -> Self {
        let jobs_of = |&id: &VariantId| jobs[id.index()].iter().map(move |job| (id, job));
        let mut ordered: Vec<_> = variants.iter().flat_map(jobs_of).collect();
        ordered.sort_by_key(|(_, job)| job.build);
        let builds = || ordered.chunk_by(|(_, one), (_, other)| one.build == other.build);
        let fails = |build: &[(_, &ScoredJob)]| build.iter().any(|(_, job)| job.failing.is_some());
        let failing_builds = builds().filter(|build| fails(build)).count();
        let count = failing_builds.isqrt().clamp(MIN_RANGES, MAX_RANGES).min(failing_builds);

        let mut failing = Vec::new();
        let mut ranges = vec![BuildRange::default(); count.max(1)];
        let mut seen = 0;
        let mut current = 0;
        for build in builds() {
            if fails(build) {
                let next = seen * count / failing_builds;
                if next > current {
                    ranges[next].failing.start = failing.len();
                }
                seen += 1;
                current = next;
            }
            failing.extend(build.iter().filter_map(|&(id, job)| Some((id, job.failing?))));
            ranges[current].failing.end = failing.len();
            ranges[current].passing +=
                build.iter().filter(|(_, job)| job.failing.is_none()).count();
        }
        let resamples = Resamples::new(count, seed);
        Self { variant, failing_builds, variants, failing, ranges, resamples }
    }

    pub fn failing_jobs(&self) -> usize {
        self.failing.len()
    }

    /// Returns a statistic's value in each bootstrap resample, given its numerator and denominator
    /// in each range of builds. The list is empty if too few builds failed.
    pub(super) fn resample(
        &self,
        ranges: impl Iterator<Item = Fraction>,
        value: impl Fn(Fraction) -> Option<f64>,
    ) -> Vec<Option<f64>> {
        let Some(resamples) = &self.resamples else { return Vec::new() };
        let (parts, wholes): (Vec<f64>, Vec<f64>) = ranges.map(|sum| (sum.part, sum.whole)).unzip();
        let totals = resamples.totals(&parts).into_iter().zip(resamples.totals(&wholes));
        totals.map(|(part, whole)| value(Fraction { part, whole })).collect()
    }

    /// Returns a statistic's confidence interval, given its value in each bootstrap resample. It is
    /// `None` if any resample has no value, since a few ranges of builds then hold all the
    /// evidence.
    pub(super) fn interval(
        &self,
        resampled: impl Iterator<Item = Option<f64>>,
        alpha: f64,
    ) -> Option<Interval> {
        self.resamples.as_ref()?.interval(resampled.collect::<Option<_>>()?, alpha)
    }

    /// Returns the confidence interval of `one - other`, for two statistics of the same resamples.
    pub(super) fn difference_interval(
        &self,
        one: &[Option<f64>],
        other: &[Option<f64>],
        alpha: f64,
    ) -> Option<Interval> {
        self.interval(one.iter().zip(other).map(|(&one, &other)| Some(one? - other?)), alpha)
    }
}
