//! Orders further builds without going over all the earlier ones.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::order::{as_date, numbers};

/// All that [`place_builds`](crate::history::place_builds) would need of a history's first builds, if every
/// build is numbered in one series or most have no number.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sequence {
    census: Census,
    last: Option<(String, Option<Timestamp>)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Census {
    builds: usize,
    /// Those whose names look numbered, in any way.
    numbered: usize,
    /// The first of those names, without its number.
    shape: String,
    /// Those that have this shape.
    in_series: usize,
    /// Those that may be dates with the year last. If all are, their numbers may not give their order.
    dates: usize,
}

type Named<'a> = (&'a str, Option<Timestamp>);

impl Sequence {
    /// Takes in the next builds, in order.
    pub fn extend(&mut self, builds: &[Named<'_>]) {
        builds.iter().for_each(|(name, _)| self.census.count(name));
        self.last =
            builds.last().map(|&(name, start)| (name.to_owned(), start)).or(self.last.take());
    }

    /// The places of further builds, in order. None if one may belong among the earlier ones, or
    /// if only the whole history can tell.
    pub fn place(&self, builds: &[Named<'_>]) -> Option<Vec<usize>> {
        let mut census = self.census.clone();
        builds.iter().for_each(|(name, _)| census.count(name));
        let by_number = census.goes_by_number()?;
        let key = |&(name, start): &Named<'_>| {
            let number = numbers(name).filter(|_| by_number).map(|(_, numbers)| numbers);
            (by_number || start.is_some()).then(|| (number, start, name.to_owned()))
        };
        let keys = builds.iter().map(key).collect::<Option<Vec<_>>>()?;
        let last = self.last.as_ref().and_then(|(name, start)| key(&(name, *start)));
        let mut places: Vec<_> = (0..builds.len()).collect();
        places.sort_by_key(|&place| &keys[place]);
        // The earlier builds must have been ordered in the same way.
        let is_alike = self.census.goes_by_number() == Some(by_number);
        (is_alike && keys.iter().all(|key| Some(key) > last.as_ref())).then_some(places)
    }
}

impl Census {
    fn count(&mut self, name: &str) {
        self.builds += 1;
        let Some((shape, numbers)) = numbers(name) else { return };
        if self.numbered == 0 {
            self.shape.clone_from(&shape);
        }
        self.numbered += 1;
        self.in_series += usize::from(shape == self.shape);
        self.dates += usize::from(as_date(&numbers, name).is_some());
    }

    fn goes_by_number(&self) -> Option<bool> {
        let by_number = self.in_series == self.builds && self.dates < self.builds;
        (by_number || 2 * self.numbered <= self.builds).then_some(by_number)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::{Sequence, Timestamp};
    use crate::history::place_builds;

    proptest! {
        #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn an_answer_is_that_of_the_whole_history(
            kinds in prop::sample::subsequence(vec!["{}", "run-{}", "push:main@abcdef{}", "123456{}", "abcdef{}", "1.{}", "2024-01-{}", "{}.2.24", "1.{}.1{}"], 1..3),
            builds in prop::collection::btree_map(0..40_u8, (0..4_usize, prop::option::weighted(0.95, 0..6_i64)), 3..12),
            late in 0..40_u8,
        ) {
            let named = |(number, (kind, jitter)): (&u8, &(usize, Option<i64>))| {
                let start = jitter.map(|jitter| Timestamp::from_second(i64::from(*number) + jitter).unwrap());
                (kinds[kind / 3 % kinds.len()].replace("{}", &number.to_string()), start)
            };
            let (new, old): (Vec<_>, Vec<_>) = builds.iter().partition(|&(&number, _)| number == late || number > 30);
            let owned: Vec<_> = old.iter().chain(&new).copied().map(named).collect();
            let all: Vec<_> = owned.iter().map(|(name, start)| (name.as_str(), *start)).collect();
            let (placed, unplaced) = place_builds(&all[..old.len()]);
            let (earlier, rest) = placed.split_at(placed.len() / 2);
            let mut sequence = Sequence::default();
            sequence.extend(&earlier.iter().map(|&place| all[place]).collect::<Vec<_>>());
            let place = |places: &[usize]| {
                let order = sequence.place(&places.iter().map(|&place| all[place]).collect::<Vec<_>>())?;
                Some(order.into_iter().map(|own| places[own]).collect::<Vec<_>>())
            };
            if unplaced.is_empty() && !earlier.is_empty() && place(rest).as_deref() == Some(rest) {
                let later: Vec<_> = rest.iter().copied().chain(old.len()..all.len()).collect();
                if let Some(order) = place(&later) {
                    prop_assert_eq!(place_builds(&all), ([earlier, &order].concat(), vec![]));
                }
            }
        }
    }

    #[test]
    fn numbers_dates_versions_and_commits_need_no_earlier_build() {
        let at = |second| Timestamp::from_second(second).ok();
        for names in [
            ["8", "9", "10"],
            ["20240131.9", "20240131.10", "20240201.1"],
            ["2024-01-31", "2024-02-01", "2024-02-02"],
            ["1.2.9", "1.2.10", "1.3.0"],
            ["push:a@abcdef3", "push:b@abcdef2", "push:a@abcdef1"],
        ] {
            let mut sequence = Sequence::default();
            sequence.extend(&[(names[0], at(1))]);
            assert_eq!(sequence.place(&[(names[2], at(3)), (names[1], at(2))]), Some(vec![1, 0]));
            sequence.extend(&[(names[2], at(3))]);
            assert_eq!(sequence.place(&[(names[1], at(2))]), None);
        }
    }

    #[test]
    fn dates_with_the_year_last_need_them_all() {
        let mut sequence = Sequence::default();
        sequence.extend(&[("1.3.24", Timestamp::from_second(2).ok())]);
        assert_eq!(sequence.place(&[("15.2.24", Timestamp::from_second(1).ok())]), None);
    }
}
