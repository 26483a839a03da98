//! Orders new builds after a long history, without reading all the earlier ones.
//!
//! The sorting rule is in `build_order`. This file only keeps enough counts to know whether that
//! rule would use numbers or start times for the whole history.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::build_order::{
    BuildStart, as_date, is_mostly_numbered, main_series, numbers, sort_builds,
};

/// A fixed-size summary of a history's first builds, from which later builds can be ordered as
/// [`order_builds`](crate::history::order_builds) would order them. It works if all build names
/// differ only in their numbers (`run-9`, `run-10`), or if at least half have no number.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct BuildOrderPrefix {
    counts: NameCounts,
    /// The name and start time of the newest of the builds summarized so far.
    last: Option<(String, Option<Timestamp>)>,
}

/// Counts of build names by kind, which decide between ordering by number and by time.
#[derive(Clone, Default, Serialize, Deserialize)]
struct NameCounts {
    builds: usize,
    /// How many build names hold a build number, whatever the text around it.
    numbered: usize,
    /// The first build name that holds a number, without its digits: `run-` for `run-9`.
    pattern: String,
    /// How many numbered build names equal `pattern` once their digits are removed.
    in_series: usize,
    /// How many build names may be dates with the year last, such as `17.05.2024`. If all may be,
    /// sorting by their numbers may give the wrong order.
    dates: usize,
}

impl BuildOrderPrefix {
    /// Adds the history's next builds to this summary. They must be oldest first.
    pub fn extend(&mut self, builds: &[BuildStart<'_>]) {
        builds.iter().for_each(|(name, _)| self.counts.add(name));
        self.last =
            builds.last().map(|&(name, start)| (name.to_owned(), start)).or(self.last.take());
    }

    /// Orders new builds that follow the ones summarized here, and returns their indexes, oldest
    /// first. Returns `None` if no build is summarized yet, if a new build may be older than a
    /// summarized one, or if only the whole history can tell.
    pub fn order_next(&self, builds: &[BuildStart<'_>]) -> Option<Vec<usize>> {
        let mut counts = self.counts.clone();
        builds.iter().for_each(|(name, _)| counts.add(name));
        let by_number = counts.orders_by_number()?;
        // The earlier builds must have been ordered in the same way.
        if self.counts.orders_by_number() != Some(by_number) {
            return None;
        }
        // The last of the earlier builds is sorted with the new ones, and must come out first.
        let (name, start) = self.last.as_ref()?;
        let all = [builds, &[(name.as_str(), *start)]].concat();
        let series = if by_number { main_series(&all) } else { Vec::new() };
        let (ordered, unordered) = sort_builds(&all, &series);
        let later = ordered.strip_prefix(&[builds.len()])?;
        unordered.is_empty().then(|| later.to_vec())
    }
}

impl NameCounts {
    fn add(&mut self, name: &str) {
        self.builds += 1;
        let Some((pattern, numbers)) = numbers(name) else { return };
        if self.numbered == 0 {
            self.pattern.clone_from(&pattern);
        }
        self.numbered += 1;
        self.in_series += usize::from(pattern == self.pattern);
        self.dates += usize::from(as_date(&numbers, name).is_some());
    }

    /// Whether these builds are all ordered by number (true) or all by start time (false). Returns
    /// `None` if the counts cannot tell.
    fn orders_by_number(&self) -> Option<bool> {
        let by_number = self.in_series == self.builds && self.dates < self.builds;
        (by_number || !is_mostly_numbered(self.numbered, self.builds)).then_some(by_number)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::{BuildOrderPrefix, Timestamp};
    use crate::history::order_builds;

    proptest! {
        #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn new_builds_get_the_order_that_the_whole_history_gives(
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
            let (ordered, unordered) = order_builds(&all[..old.len()]);
            let (earlier, rest) = ordered.split_at(ordered.len() / 2);
            let mut prefix = BuildOrderPrefix::default();
            prefix.extend(&earlier.iter().map(|&index| all[index]).collect::<Vec<_>>());
            let order_of = |indexes: &[usize]| {
                let order = prefix.order_next(&indexes.iter().map(|&index| all[index]).collect::<Vec<_>>())?;
                Some(order.into_iter().map(|own| indexes[own]).collect::<Vec<_>>())
            };
            if unordered.is_empty() && !earlier.is_empty() && order_of(rest).as_deref() == Some(rest) {
                let later: Vec<_> = rest.iter().copied().chain(old.len()..all.len()).collect();
                if let Some(order) = order_of(&later) {
                    prop_assert_eq!(order_builds(&all), ([earlier, &order].concat(), vec![]));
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
            let mut prefix = BuildOrderPrefix::default();
            prefix.extend(&[(names[0], at(1))]);
            assert_eq!(
                prefix.order_next(&[(names[2], at(3)), (names[1], at(2))]),
                Some(vec![1, 0])
            );
            prefix.extend(&[(names[2], at(3))]);
            assert_eq!(prefix.order_next(&[(names[1], at(2))]), None);
        }
    }

    #[test]
    fn dates_with_the_year_last_need_them_all() {
        let mut prefix = BuildOrderPrefix::default();
        prefix.extend(&[("1.3.24", Timestamp::from_second(2).ok())]);
        assert_eq!(prefix.order_next(&[("15.2.24", Timestamp::from_second(1).ok())]), None);
    }
}
