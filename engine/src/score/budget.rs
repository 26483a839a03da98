//! How much of an order may run.

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `50%` of a build's total duration, a time such as `10m`, or `200tests`.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Overflow {
    /// It is passed over and the walk goes on, as in the thesis.
    Skip,
    /// The walk ends, as in COLEMAN's current code.
    Stop,
    /// As `skip`, but by expected durations: all that a real job can know beforehand.
    Planned,
}

impl Overflow {
    pub const NAMED: &[(&str, Self)] =
        &[("skip", Self::Skip), ("stop", Self::Stop), ("planned", Self::Planned)];

    pub fn as_str(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

/// A budget, and the way to spend it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Allowance {
    pub budget: Budget,
    /// By default `planned` for a time, and `skip` for a share.
    pub overflow: Option<Overflow>,
}

impl Budget {
    /// From 0 to 1, unless it is a time or a count.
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

    fn from_str(typed: &str) -> Result<Self, String> {
        let text = typed.replace(' ', "").to_lowercase();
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

impl Allowance {
    /// How a test that does not fit is treated, or none if durations play no part.
    pub fn overflow(&self) -> Option<Overflow> {
        match self.budget.limit {
            Limit::Everything | Limit::Tests(_) => None,
            Limit::Share(_) => Some(self.overflow.unwrap_or(Overflow::Skip)),
            Limit::Seconds(_) => Some(self.overflow.unwrap_or(Overflow::Planned)),
        }
    }

    /// Whether tests are picked by their expected durations, and not by their real ones.
    pub fn is_planned(&self) -> bool {
        self.overflow() == Some(Overflow::Planned)
    }

    /// Whether it can leave a test out.
    pub fn is_limited(&self) -> bool {
        self.budget.limit != Limit::Everything
    }

    /// The time that tests of these durations are given, unless it is a count or no limit.
    pub fn seconds(&self, durations: impl Iterator<Item = f64>) -> Option<f64> {
        match self.budget.limit {
            Limit::Everything | Limit::Tests(_) => None,
            Limit::Share(share) => Some(share * durations.sum::<f64>()),
            Limit::Seconds(seconds) => Some(seconds),
        }
    }

    /// The same as [`Allowance::admit`], for groups of tests that run together or not at all. Each is
    /// its duration and its number of tests.
    pub fn admit_groups(&self, groups: &[(f64, usize)]) -> Vec<bool> {
        let Limit::Tests(mut left) = self.budget.limit else {
            return self.admit(groups.iter().map(|&(seconds, _)| seconds));
        };
        let fits = |&(_, tests): &(f64, usize)| {
            left.checked_sub(tests).inspect(|&rest| left = rest).is_some()
        };
        groups.iter().map(fits).collect()
    }

    /// Takes the tests' durations in the order that they would run, and says which of them do.
    pub fn admit(&self, durations: impl ExactSizeIterator<Item = f64> + Clone) -> Vec<bool> {
        let Some(seconds) = self.seconds(durations.clone()) else {
            let count =
                if let Limit::Tests(count) = self.budget.limit { count } else { usize::MAX };
            return (0..durations.len()).map(|step| step < count).collect();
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
    use super::{Allowance, Budget, Overflow};

    fn admitted(budget: &str, overflow: Option<Overflow>) -> Vec<bool> {
        let allowance = Allowance { budget: budget.parse().unwrap(), overflow };
        allowance.admit([0.1, 0.6, 0.2, 0.1, 0.0].into_iter())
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
    fn refuses_what_is_no_budget() {
        for text in ["", "50", "0%", "101%", "nan%", "-5m", "0s", "0tests", "1.5tests", "soon"] {
            assert!(text.parse::<Budget>().is_err(), "{text}");
        }
    }
}
