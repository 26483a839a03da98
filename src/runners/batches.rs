//! For a runner that only filters: the likeliest failures as one run, then the others.

use super::units::Units;

/// The bytes that a filter may take on a command line. Linux allows an argument 128 KiB, and
/// Windows the whole line 32 K.
pub(super) const ROOM: usize = if cfg!(windows) { 24_000 } else { 100_000 };

#[derive(Debug, PartialEq)]
pub(super) enum Batch<U> {
    /// Never empty, since most runners take an empty filter for none.
    Only(Vec<U>),
    AllBut(Vec<U>),
}

impl<U: Clone> Units<U> {
    pub(super) fn batches(&self) -> Vec<Batch<U>> {
        let (first, others) = self.order.split_at(self.likeliest);
        let only = |units: &[U]| (!units.is_empty()).then(|| Batch::Only(units.to_vec()));
        let last = if self.only_listed {
            only(others)
        } else {
            Some(Batch::AllBut([first, &self.left_out].concat()))
        };
        only(first).into_iter().chain(last).collect()
    }

    /// The one batch of a runner that is told the order in another way.
    pub(super) fn single_batch(&self) -> Batch<U> {
        if self.only_listed {
            Batch::Only(self.order.clone())
        } else {
            Batch::AllBut(self.left_out.clone())
        }
    }

    /// Batches whose filters fit in [`ROOM`], where a unit takes `size`. A long list is split. A
    /// long exclusion cannot be, so it is cut short and more tests run.
    pub(super) fn short_batches(&mut self, size: impl Fn(&U) -> usize) -> Vec<Batch<U>> {
        let fitting = |units: &[U], mut room: usize| {
            let take = |unit: &&U| room.checked_sub(size(unit)).map(|left| room = left).is_some();
            units.iter().take_while(take).count()
        };
        self.likeliest = fitting(&self.order[..self.likeliest], ROOM / 2);
        if !self.only_listed {
            let taken: usize = self.order[..self.likeliest].iter().map(&size).sum();
            let kept = fitting(&self.left_out, ROOM - taken);
            self.surplus += self.left_out.len() - kept;
            self.left_out.truncate(kept);
            return self.batches();
        }
        let (first, mut others) = self.order.split_at(self.likeliest);
        let mut parts = vec![first];
        while !others.is_empty() {
            let (part, rest) = others.split_at(fitting(others, ROOM).max(1));
            parts.push(part);
            others = rest;
        }
        parts.retain(|part| !part.is_empty());
        parts.into_iter().map(|part| Batch::Only(part.to_vec())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Batch::{AllBut, Only};
    use super::*;

    fn units(likeliest: usize, only_listed: bool) -> Units<u8> {
        Units { order: vec![1, 2, 3, 4], likeliest, left_out: vec![8, 9], only_listed, surplus: 0 }
    }

    #[test]
    fn the_last_batch_is_the_complement_of_the_first() {
        assert_eq!(units(1, false).batches(), [Only(vec![1]), AllBut(vec![1, 8, 9])]);
        assert_eq!(units(0, false).batches(), [AllBut(vec![8, 9])]);
        assert_eq!(units(1, true).batches(), [Only(vec![1]), Only(vec![2, 3, 4])]);
        assert_eq!(units(4, true).batches(), [Only(vec![1, 2, 3, 4])]);
    }

    #[test]
    fn a_filter_that_is_too_long_loses_no_test() {
        let mut open = units(3, false);
        assert_eq!(open.short_batches(|_| ROOM / 2), [Only(vec![1]), AllBut(vec![1, 8])]);
        assert_eq!(open.surplus, 1);
        let closed = units(3, true).short_batches(|_| ROOM / 2);
        assert_eq!(closed, [Only(vec![1]), Only(vec![2, 3]), Only(vec![4])]);
    }
}
