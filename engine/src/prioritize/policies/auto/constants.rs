//! The tuned constants of the `auto` policy, which are the same for every project.

use super::features::Features;

/// The tuned constants of `auto`, the default test-ordering policy.
/// `cargo bench --bench tune_auto_policy` chooses them, and scores that choice on held-out
/// histories.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constants {
    /// The initial weights of the failure model's features: the mean of those learned from
    /// published CI datasets. Those have no variants, branches or changes, so the last nine are set
    /// by judgement.
    pub prior: Features,
    /// The prior variance of each weight except the bias.
    pub variance: f64,
    /// The fixed cost of any test, as a share of the mean duration. It keeps a test that was timed
    /// at 0 from looking free.
    pub overhead: f64,
    /// The power of a test's duration by which its chance of failing is divided, under a time
    /// budget with `objective=time`. At 1, quick tests would fill the budget, and leave no room for
    /// a slow one that is likelier to fail.
    pub time_exponent: f64,
    /// The power of a test's duration by which its chance of failing is divided, under a time
    /// budget with `objective=count`. At 0, a few slow tests would fill the budget.
    pub count_exponent: f64,
    /// How fast a test's priority rises while a budget keeps leaving it out: the priority is
    /// multiplied by `(1 + builds left out)` to this power. A fault stays until it is found, so its
    /// chance grows with each build.
    pub impatience: f64,
}

impl Default for Constants {
    fn default() -> Self {
        Self {
            prior: [
                -6.20, 2.03, 0.48, 1.29, 1.19, 0.81, 0.62, 0.23, 0.77, 1.39, 1.00, 0.27, 0.55,
                0.60, 0.89, 1.00, 1.00, 4.00, -1.50, 1.00, 1.00, 2.00, 0.50, 4.00,
            ],
            variance: 1.0,
            overhead: 0.1,
            time_exponent: 0.5,
            count_exponent: 0.1,
            impatience: 0.5,
        }
    }
}
