//! Splits a training dataset by time into train, valid and test. Each part is a range of whole
//! builds, so no model trains on builds later than those that it is tested on.

use std::fmt;
use std::str::FromStr;

use failfirst_engine::history::History;
use jiff::Timestamp;
use serde::Serialize;

use crate::common::time::parse_time;
use crate::dataset::Error;

/// One part of a dataset that is split for machine learning: the training, validation or test set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Train,
    Valid,
    Test,
}

/// Where to split a history's builds into training, validation and test sets: at one cut, which
/// gives no validation set, or at two in rising order.
#[derive(Clone, Debug, PartialEq)]
pub enum Split {
    /// Cuts by proportion: the share of the builds that lie before each cut, from 0 to 1.
    Shares(Vec<f64>),
    /// Cuts by date: the time at which each set after the training set begins.
    Dates(Vec<Timestamp>),
}

impl Part {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Valid => "valid",
            Self::Test => "test",
        }
    }
}

impl Split {
    /// Returns the sets that this split makes: training and test, with a validation set between
    /// them only if there are two cuts.
    pub(super) fn parts(&self) -> &'static [Part] {
        let cuts = match self {
            Self::Shares(shares) => shares.len(),
            Self::Dates(dates) => dates.len(),
        };
        if cuts == 1 { &[Part::Train, Part::Test] } else { &[Part::Train, Part::Valid, Part::Test] }
    }

    /// Returns whether each of a history's builds, in order, is in the training, validation or test
    /// set.
    pub(super) fn assign(&self, history: &History) -> Result<Vec<Part>, Error> {
        let starts = history.build_starts();
        let cuts: Vec<usize> = match self {
            Self::Shares(shares) => {
                shares.iter().map(|share| (share * starts.len() as f64).round() as usize).collect()
            }
            Self::Dates(_) if starts.iter().all(|(_, start)| start.is_none()) => {
                return Err(Error::NoDates);
            }
            Self::Dates(dates) => {
                // A restart can only make a date late, so the last build before the cut decides.
                let last_before = |&date| {
                    starts.iter().rposition(|(_, start)| start.is_some_and(|start| start < date))
                };
                dates.iter().map(|date| last_before(date).map_or(0, |last| last + 1)).collect()
            }
        };
        let part = |build| self.parts()[cuts.partition_point(|&cut| cut <= build)];
        Ok((0..starts.len()).map(part).collect())
    }
}

impl FromStr for Split {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse_shares(text).or_else(|| parse_dates(text)).ok_or(
            "give shares of the builds that add up to 100, as in 80/20 or 70/15/15, or the dates on which the later parts begin, as in 2024-05-17 or 2024-03-01,2024-05-17",
        )
    }
}

/// Parses two or three shares that add up to 1 or to 100, such as `80/20`.
fn parse_shares(text: &str) -> Option<Split> {
    let share = |text: &str| text.trim().trim_end_matches('%').parse().ok().filter(|&n| n > 0.0);
    let shares: Vec<f64> = text.split(['/', ',', ':']).map(share).collect::<Option<_>>()?;
    let sum: f64 = shares.iter().sum();
    let whole = [1.0, 100.0].into_iter().find(|whole| (sum - whole).abs() < 1e-6)?;
    let cuts = (1..shares.len()).map(|cut| shares[..cut].iter().sum::<f64>() / whole);
    (2..=3).contains(&shares.len()).then(|| Split::Shares(cuts.collect()))
}

/// Parses one date, or two rising ones with a comma between them.
fn parse_dates(text: &str) -> Option<Split> {
    let dates: Vec<_> = text.split(',').map(str::trim).map(parse_time).collect::<Option<_>>()?;
    (dates.len() <= 2 && dates.is_sorted_by(|one, next| one < next)).then_some(Split::Dates(dates))
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cuts: Vec<String> = match self {
            Self::Shares(shares) => {
                shares.iter().map(|share| format!("{:.1}% of the builds", 100.0 * share)).collect()
            }
            Self::Dates(dates) => dates.iter().map(Timestamp::to_string).collect(),
        };
        f.write_str(&cuts.join(" and "))
    }
}
