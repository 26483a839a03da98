//! Test budgets, which limit how much of an order may run.

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

/// A limit on how much of a build's tests may run. The default is no limit.
///
/// It is parsed from a share of the build's total duration (`50%`), a time (`10m`) or a number of
/// tests (`200tests`). [`TestBudget`] applies it to an order.
///
/// ```
/// use failfirst_engine::score::{TestBudget, Budget};
///
/// let budget: Budget = "50%".parse()?;
/// let half = TestBudget { budget, overflow: None };
/// // Of 10 seconds, 5 may be used. The second test does not fit, and is skipped.
/// assert_eq!(half.admit([3.0, 6.0, 1.0].into_iter()), [true, false, true]);
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    limit: Limit,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Limit {
    Everything,
    Share(f64),
    Seconds(f64),
    Tests(usize),
}

/// What happens when a test does not fit in the time that is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Overflow {
    /// The test is skipped, and later tests may still run, as in the thesis on the COLEMAN bandit
    /// method.
    Skip,
    /// No further test runs, as in the current code of the COLEMAN test prioritization tool.
    Stop,
    /// The test is skipped, and later tests may still run. Whether it fits is judged by expected
    /// durations rather than actual ones, since a real job knows only those beforehand.
    Planned,
}

impl Overflow {
    /// Every overflow rule, with its name.
    pub const NAMED: &[(&str, Self)] =
        &[("skip", Self::Skip), ("stop", Self::Stop), ("planned", Self::Planned)];

    /// Returns the rule's name in lower case, as it is serialized.
    pub fn as_str(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

/// A budget, together with the rule for a test that does not fit in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestBudget {
    /// The limit on how much may run.
    pub budget: Budget,
    /// The rule for a test that does not fit the budget. The default is `Planned` for a budget such
    /// as `10m`, and `Skip` for one such as `50%`.
    pub overflow: Option<Overflow>,
}

impl Budget {
    /// Returns the budget as a share from 0 to 1, or `None` if it is a time or a number of tests.
    pub fn share(&self) -> Option<f64> {
        match self.limit {
            Limit::Everything => Some(1.0),
            Limit::Share(share) => Some(share),
            Limit::Seconds(_) | Limit::Tests(_) => None,
        }
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self { limit: Limit::Everything, text: "100%".to_owned() }
    }
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(input: &str) -> Result<Self, String> {
        let text = input.replace(' ', "").to_lowercase();
        let limit = if let Some(percent) = text.strip_suffix('%') {
            let percent =
                percent.replace(',', ".").parse::<f64>().ok().filter(|&p| p > 0.0 && p <= 100.0);
            percent.map(|p| if p < 100.0 { Limit::Share(p / 100.0) } else { Limit::Everything })
        } else if let Some(count) = text.strip_suffix("tests").or(text.strip_suffix("test")) {
            count.parse().ok().filter(|&count| count > 0).map(Limit::Tests)
        } else {
            let time = text.parse::<SignedDuration>().ok().filter(SignedDuration::is_positive);
            time.map(|time| Limit::Seconds(time.as_secs_f64()))
        };
        let help = "a budget is a share up to 100% (50%), a time (10m, 90s) or a count (200tests), above 0";
        limit.map(|limit| Self { limit, text }).ok_or_else(|| help.to_owned())
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl TestBudget {
    /// Returns the rule for a test that does not fit, or `None` if the budget does not depend on
    /// durations.
    pub fn overflow(&self) -> Option<Overflow> {
        match self.budget.limit {
            Limit::Everything | Limit::Tests(_) => None,
            Limit::Share(_) => Some(self.overflow.unwrap_or(Overflow::Skip)),
            Limit::Seconds(_) => Some(self.overflow.unwrap_or(Overflow::Planned)),
        }
    }

    /// Returns whether tests are admitted by their expected durations rather than their actual
    /// ones.
    pub fn is_planned(&self) -> bool {
        self.overflow() == Some(Overflow::Planned)
    }

    /// Returns whether the budget can leave a test out.
    pub fn is_limited(&self) -> bool {
        self.budget.limit != Limit::Everything
    }

    /// Returns the time available to a build whose tests have these durations, or `None` if the
    /// budget is a number of tests or is unlimited.
    pub fn seconds(&self, durations: impl Iterator<Item = f64>) -> Option<f64> {
        match self.budget.limit {
            Limit::Everything | Limit::Tests(_) => None,
            Limit::Share(share) => Some(share * durations.sum::<f64>()),
            Limit::Seconds(seconds) => Some(seconds),
        }
    }

    /// Returns whether each group of tests fits in the budget, for groups that run whole or not at
    /// all. `groups` has each one's duration and number of tests, in running order.
    pub fn admit_groups(&self, groups: &[(f64, usize)]) -> Vec<bool> {
        let Limit::Tests(mut left) = self.budget.limit else {
            return self.admit(groups.iter().map(|&(seconds, _)| seconds));
        };
        let fits = |&(_, tests): &(f64, usize)| {
            left.checked_sub(tests).inspect(|&rest| left = rest).is_some()
        };
        groups.iter().map(fits).collect()
    }

    /// Returns whether each test fits in the budget, given the tests' durations in running order.
    pub fn admit(&self, durations: impl ExactSizeIterator<Item = f64> + Clone) -> Vec<bool> {
        let Some(seconds) = self.seconds(durations.clone()) else {
            let count =
                if let Limit::Tests(count) = self.budget.limit { count } else { usize::MAX };
            return (0..durations.len()).map(|rank| rank < count).collect();
        };
        // A test that fits exactly must not be lost to rounding.
        let mut left = seconds * (1.0 + 1e-12);
        let stops = self.overflow() == Some(Overflow::Stop);
        let fits = |duration: f64| {
            let fits = duration <= left;
            if fits {
                left -= duration;
            } else if stops {
                left = f64::NEG_INFINITY;
            }
            fits
        };
        durations.map(fits).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{Budget, Overflow, TestBudget};

    fn admitted(budget: &str, overflow: Option<Overflow>) -> Vec<bool> {
        let test_budget = TestBudget { budget: budget.parse().unwrap(), overflow };
        test_budget.admit([0.1, 0.6, 0.2, 0.1, 0.0].into_iter())
    }

    #[test]
    fn each_kind_admits_its_tests() {
        assert_eq!(admitted("30%", None), [true, false, true, false, true]);
        assert_eq!(admitted("30 %", Some(Overflow::Stop)), [true, false, false, false, false]);
        assert_eq!(admitted("0.7s", None), [true, true, false, false, true]);
        assert_eq!(admitted("2 Tests", None), [true, true, false, false, false]);
        assert_eq!(admitted("100%", None), [true; 5]);
    }

    #[test]
    fn refuses_invalid_budgets() {
        for text in ["", "50", "0%", "101%", "nan%", "-5m", "0s", "0tests", "1.5tests", "soon"] {
            assert!(text.parse::<Budget>().is_err(), "{text}");
        }
    }
}
