//! Sparse and dense bit sets, for the columns of a coverage matrix.
//!
//! A test covers only a few ranges of the code, so its set is sparse: it stores only the 64-bit
//! words that are not zero. Operations combine one sparse set with one dense set, a word at a time.

pub(super) const WORD: usize = u64::BITS as usize;

/// A sparse set of indexes, such as the lines that one test covers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BitSet {
    /// The index that each stored word would have in a dense set, ascending.
    indexes: Vec<u32>,
    words: Vec<u64>,
}

/// A dense set of indexes. It must be at least as wide as any set that it is combined with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BitMask(Vec<u64>);

impl BitSet {
    /// Counts the members of the set.
    pub fn len(&self) -> usize {
        count(self.words.iter().copied())
    }

    /// Returns whether the set has no members.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Returns the members in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        members(self.words())
    }

    /// Returns the members that are also in `mask`.
    #[must_use]
    pub(crate) fn intersection(&self, mask: &BitMask) -> Self {
        Self::of_words(self.words().map(|(index, word)| (index, word & mask.0[index])))
    }

    /// Returns whether any member is also in `mask`.
    pub(crate) fn intersects(&self, mask: &BitMask) -> bool {
        self.words().any(|(index, word)| word & mask.0[index] != 0)
    }

    /// Counts the members that are also in `mask`.
    pub(crate) fn count_within(&self, mask: &BitMask) -> usize {
        count(self.words().map(|(index, word)| word & mask.0[index]))
    }

    /// Counts the members that are not in `mask`.
    pub(crate) fn count_outside(&self, mask: &BitMask) -> usize {
        count(self.words().map(|(index, word)| word & !mask.0[index]))
    }

    /// Returns the union of the sets.
    pub(crate) fn union<'a>(sets: impl Iterator<Item = &'a Self>) -> Self {
        let mut words: Vec<_> = sets.flat_map(Self::words).collect();
        words.sort_by_key(|&(index, _)| index);
        Self::of_words(words)
    }

    /// Builds a set from words and their indexes, which must not descend.
    pub(super) fn of_words(words: impl IntoIterator<Item = (usize, u64)>) -> Self {
        let mut set = Self::default();
        words.into_iter().for_each(|(index, word)| set.push(index, word));
        set.indexes.shrink_to_fit();
        set.words.shrink_to_fit();
        set
    }

    /// Adds the bits of the 64-bit `word` at word `index` to the set. `index` must not be below
    /// that of a word added earlier.
    #[inline]
    pub(super) fn push(&mut self, index: usize, word: u64) {
        match self.words.last_mut() {
            _ if word == 0 => {}
            Some(last) if self.indexes.last() == Some(&(index as u32)) => *last |= word,
            _ => {
                self.indexes.push(index as u32);
                self.words.push(word);
            }
        }
    }

    /// Returns whether the words are in order and every member is below `width`.
    pub(super) fn fits_width(&self, width: usize) -> bool {
        let end = |(index, word): (usize, u64)| (index + 1) * WORD - word.leading_zeros() as usize;
        self.indexes.is_sorted() && self.words().next_back().is_none_or(|last| end(last) <= width)
    }

    pub(super) fn words(&self) -> impl DoubleEndedIterator<Item = (usize, u64)> {
        self.indexes.iter().zip(&self.words).map(|(&index, &word)| (index as usize, word))
    }
}

/// Collects a set from its members, which must not descend.
impl FromIterator<usize> for BitSet {
    fn from_iter<I: IntoIterator<Item = usize>>(members: I) -> Self {
        Self::of_words(members.into_iter().map(|member| (member / WORD, 1 << (member % WORD))))
    }
}

impl BitMask {
    /// Creates an empty set with room for the members `0..width`.
    pub fn new(width: usize) -> Self {
        Self(vec![0; width.div_ceil(WORD)])
    }

    /// Creates a set with these members, which must be below `width`.
    pub fn of(width: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut mask = Self::new(width);
        members.into_iter().for_each(|member| mask.insert(member));
        mask
    }

    /// Creates the set of indexes below `width` for which `is_member` is true. `is_member` is
    /// called in ascending order.
    pub fn from_fn(width: usize, mut is_member: impl FnMut(usize) -> bool) -> Self {
        let word = |start: usize| {
            let members = start..width.min(start + WORD);
            members.fold(0, |word, member| word | u64::from(is_member(member)) << (member - start))
        };
        Self((0..width).step_by(WORD).map(word).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    /// Returns the members in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        members(self.0.iter().copied().enumerate())
    }

    /// Returns whether the two sets share a member.
    pub fn intersects(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(own, other)| own & other != 0)
    }

    pub fn count(&self) -> usize {
        count(self.0.iter().copied())
    }

    pub fn words(&self) -> &[u64] {
        &self.0
    }

    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.0
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    #[inline]
    pub fn contains(&self, member: usize) -> bool {
        self.0[member / WORD] >> (member % WORD) & 1 == 1
    }

    pub fn insert(&mut self, member: usize) {
        self.0[member / WORD] |= 1 << (member % WORD);
    }

    pub fn toggle(&mut self, member: usize) {
        self.0[member / WORD] ^= 1 << (member % WORD);
    }

    /// Adds all the members of `set`, and returns how many of them were new.
    pub fn add(&mut self, set: &BitSet) -> usize {
        count(set.words().map(|(index, word)| {
            let old = self.0[index];
            self.0[index] = old | word;
            word & !old
        }))
    }
}

/// Counts the set bits of some words. Not every x86-64 processor has an instruction for this, so
/// the implementation is chosen at run time.
#[multiversion::multiversion(targets("x86_64+popcnt"))]
fn count<I: Iterator<Item = u64>>(words: I) -> usize {
    let mut count = 0;
    for word in words {
        count += word.count_ones() as usize;
    }
    count
}

fn members(words: impl Iterator<Item = (usize, u64)>) -> impl Iterator<Item = usize> {
    words.flat_map(|(index, word)| ones(word).map(move |bit| index * WORD + bit))
}

/// Returns the positions of a word's set bits, ascending.
pub(super) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::btree_set;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{BitMask, BitSet};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn bit_sets_agree_with_btree_sets(one in btree_set(0..300_usize, 0..40), other in btree_set(0..300_usize, 0..200)) {
            let [bits, other_bits] = [&one, &other].map(|set| set.iter().copied().collect::<BitSet>());
            let mut mask = BitMask::of(300, other.iter().copied());
            let both = &one & &other;
            let own = (&one - &other).len();
            prop_assert_eq!(bits.intersection(&mask).iter().collect::<BTreeSet<_>>(), both.clone());
            prop_assert_eq!((bits.count_within(&mask), bits.intersects(&mask)), (both.len(), !both.is_empty()));
            prop_assert_eq!((bits.len(), bits.count_outside(&mask), mask.add(&bits)), (one.len(), own, own));
            let union = BitSet::union([&bits, &other_bits].into_iter());
            prop_assert_eq!(&union, &BitSet::from_iter(&one | &other));
            prop_assert_eq!(mask.count(), union.len());
            prop_assert!(one.last().is_none_or(|&last| bits.fits_width(last + 1) && !bits.fits_width(last)));
        }
    }
}
