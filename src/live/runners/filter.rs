//! The filter that gives a runner its part of the tests.

use super::units::Units;

/// The bytes that a filter may take on a command line. Linux allows an argument 128 KiB, and
/// Windows the whole line 32 K.
pub(super) const ROOM: usize = if cfg!(windows) { 24_000 } else { 100_000 };

/// Its list is never empty, since most runners take an empty filter for none.
#[derive(Debug, PartialEq)]
pub(super) enum Filter<U> {
    Only(Vec<U>),
    AllBut(Vec<U>),
}

impl<U: Clone> Units<U> {
    /// None if every test runs.
    pub(super) fn filter(&self) -> Option<Filter<U>> {
        match self.only_listed {
            true => Some(Filter::Only(self.selected().cloned().collect())),
            false => (!self.left_out.is_empty()).then(|| Filter::AllBut(self.left_out.clone())),
        }
    }

    /// A filter that fits in [`ROOM`], where a unit takes `size`. A list that is too long becomes an
    /// exclusion, and an exclusion is cut short, so more tests run and none is lost.
    pub(super) fn short_filter(&mut self, size: impl Fn(&U) -> usize) -> Option<Filter<U>> {
        self.only_listed &= self.selected().map(&size).sum::<usize>() <= ROOM;
        if !self.only_listed {
            let mut taken = 0;
            let fits = |unit: &&U| {
                taken += size(unit);
                taken <= ROOM
            };
            let kept = self.left_out.iter().take_while(fits).count();
            self.surplus += self.left_out.len() - kept;
            self.left_out.truncate(kept);
        }
        self.filter()
    }
}

#[cfg(test)]
mod tests {
    use super::Filter::{AllBut, Only};
    use super::*;
    use crate::live::runners::Selection;
    use crate::live::runners::testing::{listed, selection};

    #[test]
    fn a_filter_that_is_too_long_loses_no_test() {
        let tests = ["a", "b", "c"].map(listed);
        let left_out = ["x", "y", "z"].map(listed);
        let closed = Selection { only_listed: true, ..selection(&tests, &left_out) };
        let units = || Units::of(&closed, |test| Some(&*test.name));
        assert_eq!(units().short_filter(|_| ROOM / 3), Some(Only(vec!["a", "b", "c"])));
        let mut long = units();
        assert_eq!(long.short_filter(|_| ROOM / 2), Some(AllBut(vec!["x", "y"])));
        assert!(!long.instructions().only_listed && long.instructions().warnings.len() == 2);
    }
}
