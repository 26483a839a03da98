//! What the `auto` policy knows of a test before a job, both as features for its failure model and
//! as a reason in words for the test's rank.

use super::change_relevance::ChangeRelevance;
use super::test_stats::TestStats;
use crate::features::Proximity;

/// The names of the features from which the `auto` policy predicts a test's chance of failing.
pub const FEATURES: [&str; 24] = [
    "bias",
    "new",
    "few runs",
    "failed last",
    "rate over 1",
    "rate over 4",
    "rate over 16",
    "rate over 64",
    "rate in red builds",
    "recency of failure",
    "passed: tends to break",
    "passed: builds since",
    "failed: tends to stay so",
    "failed: streak",
    "failed: rate over 1",
    "variants: last verdict",
    "variants: rate over 16",
    "branch: failed here",
    "branch: failed elsewhere",
    "change: near",
    "change: similar",
    "change: lift",
    "change: test edited",
    "change: covered",
];

pub(super) type Features = [f64; FEATURES.len()];

pub(super) struct TestContext {
    /// The test's statistics in this variant or, if it has not run here, in all variants.
    pub(super) own: TestStats,
    /// The test's statistics over all variants. A build counts as a failure if the test failed in
    /// any of them.
    pub(super) anywhere: TestStats,
    /// The number of builds since the test last ran in this variant or, if it has not run here, in
    /// any variant.
    pub(super) builds_since: u32,
    /// The number of builds of this variant whose budget has left the test out since it last ran.
    pub(super) waited: u32,
    /// Whether the test failed its last run on the job's branch. It is `None` if the branch is
    /// unknown, or the test is failing on no known branch.
    pub(super) failing_on_branch: Option<bool>,
    pub(super) change: ChangeRelevance,
    /// Whether no build has been seen. Every test is then new, which says nothing about it.
    pub(super) is_first_build: bool,
    /// Whether the jobs so far have named only their failures. A test that has not been seen is then
    /// taken for one that always passed, and not for a new one.
    pub(super) are_passes_unnamed: bool,
}

impl TestContext {
    pub(super) fn is_new(&self) -> bool {
        self.own.runs == 0 && !self.are_passes_unnamed
    }

    /// Returns the values of [`FEATURES`]. Each lies roughly between 0 and 1, so one prior variance
    /// suits all.
    pub(super) fn features(&self) -> Features {
        let Self { own, anywhere, builds_since, failing_on_branch, change, .. } = self;
        let by_change =
            [change.lift / 2.0, f64::from(change.is_edited), change.coverage.runs_change];
        if own.runs == 0 {
            let mut features = Features::default();
            features[..2].copy_from_slice(&[1.0, f64::from(self.is_new() && !self.is_first_build)]);
            features[FEATURES.len() - by_change.len()..].copy_from_slice(&by_change);
            return features;
        }
        let rate = |stats: &TestStats, half_life: usize| {
            log_scaled(stats.rates[half_life].share(0.0), 0.1)
        };
        let near = |value: fn(Proximity) -> f64| change.proximity.map_or(0.0, value);
        let if_passed = |value: &dyn Fn() -> f64| if own.failed { 0.0 } else { value() };
        let if_failed = |value: &dyn Fn() -> f64| if own.failed { value() } else { 0.0 };
        [
            1.0,
            0.0,
            f64::from(own.runs).sqrt().recip(),
            f64::from(own.failed),
            rate(own, 0),
            rate(own, 1),
            rate(own, 2),
            rate(own, 3),
            log_scaled(own.in_red_builds.share(1.0), 0.05),
            own.passes_since_failure().map_or(0.0, |passes| f64::from(passes + 1).powf(-0.3)),
            if_passed(&|| log_scaled(own.after[0].share(2.0), 0.02)),
            if_passed(&|| f64::from(builds_since + 1).ln() / 3.0),
            if_failed(&|| own.after[1].odds().ln() / 2.0),
            if_failed(&|| f64::from(own.streak).ln() / 2.0),
            if_failed(&|| rate(own, 0)),
            f64::from(anywhere.failed) - f64::from(own.failed),
            rate(anywhere, 2) - rate(own, 2),
            f64::from(!own.failed && *failing_on_branch == Some(true)),
            f64::from(own.failed && *failing_on_branch == Some(false)),
            if_passed(&|| {
                near(|near| near.distance.map_or(0.0, |steps| (-f64::from(steps)).exp2()))
            }),
            if_passed(&|| near(|near| log_scaled(near.similarity, 0.1))),
            if_passed(&|| by_change[0]),
            if_passed(&|| by_change[1]),
            if_passed(&|| by_change[2]),
        ]
    }

    /// Describes the main facts behind the test's chance of failing.
    pub(super) fn reason(&self) -> String {
        let change = match self.change.proximity.filter(|near| near.distance == Some(0)) {
            _ if self.change.coverage.lines > 0 => "; runs a changed line",
            _ if self.is_new() || self.own.failed => "",
            Some(near) if near.is_own_file_changed => "; its file changed",
            Some(_) => "; named after a changed file",
            None => "",
        };
        self.past_reason() + change
    }

    fn past_reason(&self) -> String {
        let TestStats { runs, failures, streak, .. } = self.own;
        match (self.own.passes_since_failure(), self.failing_on_branch) {
            _ if self.is_first_build => "no history".to_owned(),
            _ if self.is_new() => "new".to_owned(),
            _ if runs == 0 => "has not failed".to_owned(),
            (Some(0), Some(false)) => "failed its last run, on another branch".to_owned(),
            (Some(0), _) if streak == 1 => "failed its last run".to_owned(),
            (Some(0), _) => format!("failed its last {streak} runs"),
            (_, Some(true)) => "failed its last run on this branch".to_owned(),
            _ if self.anywhere.failed => "failed its last run in another variant".to_owned(),
            (Some(passes), _) => {
                format!("failed {failures} of {runs} runs, most recently {} runs ago", passes + 1)
            }
            (None, _) if self.anywhere.failures > 0 => {
                "has failed only in other variants".to_owned()
            }
            (None, _) if runs == 1 => "passed its one run".to_owned(),
            (None, _) => format!("passed all {runs} runs"),
        }
    }
}

/// Maps a share onto a scale from 0 to 1 that is logarithmic above `knee`, as a logit is.
fn log_scaled(share: f64, knee: f64) -> f64 {
    if share == 0.0 { 0.0 } else { (share / knee).ln_1p() / knee.recip().ln_1p() }
}
