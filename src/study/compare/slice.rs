//! The jobs that a score is taken over: one variant's, or those of all.
//!
//! A test that breaks goes on failing for many builds and in many variants, so failing jobs are not
//! independent. Intervals over builds therefore resample whole stretches of the history.

use std::ops::Range;

use failfirst_engine::history::{BuildId, VariantId};
use failfirst_engine::prioritize::{Cycle, Timeline};
use failfirst_engine::score::Fraction;
use failfirst_engine::stats::{Interval, Resamples};

/// Between these, there are as many stretches as a stretch has failing builds.
const FEWEST_STRETCHES: usize = 10;
const MOST_STRETCHES: usize = 100;

/// One build of one variant, that the filter leaves in.
pub(super) struct ScoredJob {
    pub(super) build: BuildId,
    pub(super) tests: usize,
    pub(super) seconds: f64,
    /// Its place among its variant's failing jobs.
    pub(super) failing: Option<usize>,
}

pub struct Slice {
    /// None for all variants, or for the only one.
    pub variant: Option<String>,
    pub failing_builds: usize,
    pub(super) variants: Vec<VariantId>,
    /// In order of builds, each as its variant and its place among that variant's failing jobs.
    pub(super) failing: Vec<(VariantId, usize)>,
    pub(super) stretches: Vec<Stretch>,
    resamples: Option<Resamples>,
}

#[derive(Clone, Default)]
pub(super) struct Stretch {
    /// Among the slice's failing jobs.
    pub(super) failing: Range<usize>,
    pub(super) passing: usize,
}

impl ScoredJob {
    /// Those of each variant.
    pub(super) fn all(timeline: &Timeline<'_>) -> Vec<Vec<Self>> {
        Self::judged_by(timeline, |_, cycle| cycle.scored.then(|| cycle.has_scored_faults()))
    }

    /// Each variant's jobs that have a first failure, whatever the filter.
    pub(super) fn with_first_failures(timeline: &Timeline<'_>) -> Vec<Vec<Self>> {
        Self::judged_by(timeline, |variant, cycle| {
            timeline.first_failures(variant, cycle).map(|_| true)
        })
    }

    /// `fails` says whether a job counts as failing, or gives None to leave it out.
    fn judged_by(
        timeline: &Timeline<'_>,
        fails: impl Fn(VariantId, &Cycle) -> Option<bool>,
    ) -> Vec<Vec<Self>> {
        let of_variant = |variant: VariantId| {
            let mut places = 0..;
            let job = |cycle: &Cycle| {
                Some(Self {
                    failing: fails(variant, cycle)?.then(|| places.next()).flatten(),
                    build: cycle.build,
                    tests: cycle.tests.len(),
                    seconds: cycle.answers().map(|answer| answer.seconds).sum(),
                })
            };
            timeline.cycles(variant).iter().filter_map(job).collect()
        };
        timeline.history().variants().map(of_variant).collect()
    }
}

impl Slice {
    pub(super) fn new(
        variant: Option<String>,
        variants: Vec<VariantId>,
        jobs: &[Vec<ScoredJob>],
        seed: u64,
    ) -> Self {
        let own = variants.iter().flat_map(|&id| jobs[id.index()].iter().map(move |job| (id, job)));
        let mut own: Vec<_> = own.collect();
        own.sort_by_key(|(_, job)| job.build);
        let builds = || own.chunk_by(|(_, one), (_, other)| one.build == other.build);
        let fails = |build: &[(_, &ScoredJob)]| build.iter().any(|(_, job)| job.failing.is_some());
        let failing_builds = builds().filter(|build| fails(build)).count();
        let count =
            failing_builds.isqrt().clamp(FEWEST_STRETCHES, MOST_STRETCHES).min(failing_builds);

        let mut failing = Vec::new();
        let mut stretches = vec![Stretch::default(); count.max(1)];
        let mut seen = 0;
        let mut current = 0;
        for build in builds() {
            if fails(build) {
                let next = seen * count / failing_builds;
                if next > current {
                    stretches[next].failing.start = failing.len();
                }
                (seen, current) = (seen + 1, next);
            }
            failing.extend(build.iter().filter_map(|&(id, job)| Some((id, job.failing?))));
            stretches[current].failing.end = failing.len();
            stretches[current].passing +=
                build.iter().filter(|(_, job)| job.failing.is_none()).count();
        }
        let resamples = Resamples::new(count, seed);
        Self { variant, failing_builds, variants, failing, stretches, resamples }
    }

    pub fn failing_jobs(&self) -> usize {
        self.failing.len()
    }

    /// The value of each resample, given each stretch's sums. Empty if too few builds failed.
    pub(super) fn resample(
        &self,
        stretches: impl Iterator<Item = Fraction>,
        value: impl Fn(Fraction) -> Option<f64>,
    ) -> Vec<Option<f64>> {
        let Some(resamples) = &self.resamples else { return Vec::new() };
        let (parts, wholes): (Vec<f64>, Vec<f64>) =
            stretches.map(|sum| (sum.part, sum.whole)).unzip();
        let totals = resamples.totals(&parts).into_iter().zip(resamples.totals(&wholes));
        totals.map(|(part, whole)| value(Fraction { part, whole })).collect()
    }

    /// None if a resample has no value, since then a few stretches hold all the evidence.
    pub(super) fn interval(
        &self,
        resampled: impl Iterator<Item = Option<f64>>,
        alpha: f64,
    ) -> Option<Interval> {
        self.resamples.as_ref()?.interval(resampled.collect::<Option<_>>()?, alpha)
    }

    /// Of how much more the first is than the second, in the same resamples.
    pub(super) fn gap(
        &self,
        one: &[Option<f64>],
        other: &[Option<f64>],
        alpha: f64,
    ) -> Option<Interval> {
        self.interval(one.iter().zip(other).map(|(&one, &other)| Some(one? - other?)), alpha)
    }
}
