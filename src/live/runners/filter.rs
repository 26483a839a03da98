//! Turns a selection of units into an include list or an exclude list for a runner's filter.

use super::unit_selection::UnitSelection;

/// How many bytes a filter may take on a command line. Linux allows 128 KiB for one argument, and
/// Windows 32 K for the whole line.
pub(super) const MAX_FILTER_BYTES: usize = if cfg!(windows) { 24_000 } else { 100_000 };

/// The units that a runner must include or exclude. The list is never empty, since most runners
/// treat an empty filter as no filter.
#[derive(Debug, PartialEq)]
pub(super) enum Filter<U> {
    Only(Vec<U>),
    AllBut(Vec<U>),
}

impl<U: Clone> UnitSelection<U> {
    /// Returns the filter for this selection, or `None` if every test runs.
    pub(super) fn filter(&self) -> Option<Filter<U>> {
        match self.only_listed {
            true => Some(Filter::Only(self.selected().cloned().collect())),
            false => (!self.left_out.is_empty()).then(|| Filter::AllBut(self.left_out.clone())),
        }
    }

    /// Returns a filter that fits in [`MAX_FILTER_BYTES`], where `size` gives each unit's bytes. An
    /// include list that is too long becomes an exclude list, and an exclude list is truncated. So
    /// extra tests may run, but none is lost.
    pub(super) fn bounded_filter(&mut self, size: impl Fn(&U) -> usize) -> Option<Filter<U>> {
        self.only_listed &= self.selected().map(&size).sum::<usize>() <= MAX_FILTER_BYTES;
        if !self.only_listed {
            let mut taken = 0;
            let fits = |unit: &&U| {
                taken += size(unit);
                taken <= MAX_FILTER_BYTES
            };
            let kept = self.left_out.iter().take_while(fits).count();
            self.extra_tests += self.left_out.len() - kept;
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
        let units = || UnitSelection::of(&closed, |test| Some(&*test.name));
        assert_eq!(
            units().bounded_filter(|_| MAX_FILTER_BYTES / 3),
            Some(Only(vec!["a", "b", "c"]))
        );
        let mut long = units();
        assert_eq!(long.bounded_filter(|_| MAX_FILTER_BYTES / 2), Some(AllBut(vec!["x", "y"])));
        assert!(!long.setup().only_listed && long.setup().warnings.len() == 2);
    }
}
