//! Sets of columns. A test covers a few stretches of the code, so its set keeps only the words that
//! have a bit, and is compared a word at a time with one that keeps them all.

pub(super) const WORD: usize = u64::BITS as usize;

/// A sparse set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bits {
    /// Of the words, ascending.
    places: Vec<u32>,
    words: Vec<u64>,
}

/// A dense set. It must be as wide as any that it meets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mask(Vec<u64>);

impl Bits {
    pub fn len(&self) -> usize {
        count(self.words.iter().copied())
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Ascending.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        members(self.words())
    }

    #[must_use]
    pub fn within(&self, mask: &Mask) -> Self {
        Self::of_words(self.words().map(|(place, word)| (place, word & mask.0[place])))
    }

    pub fn meets(&self, mask: &Mask) -> bool {
        self.words().any(|(place, word)| word & mask.0[place] != 0)
    }

    pub fn count_within(&self, mask: &Mask) -> usize {
        count(self.words().map(|(place, word)| word & mask.0[place]))
    }

    pub fn count_outside(&self, mask: &Mask) -> usize {
        count(self.words().map(|(place, word)| word & !mask.0[place]))
    }

    pub fn union<'a>(sets: impl Iterator<Item = &'a Self>) -> Self {
        let mut words: Vec<_> = sets.flat_map(Self::words).collect();
        words.sort_by_key(|&(place, _)| place);
        Self::of_words(words)
    }

    /// The places must not descend.
    pub(super) fn of_words(words: impl IntoIterator<Item = (usize, u64)>) -> Self {
        let mut set = Self::default();
        words.into_iter().for_each(|(place, word)| set.push(place, word));
        set.places.shrink_to_fit();
        set.words.shrink_to_fit();
        set
    }

    /// The place must not be below an earlier one.
    #[inline]
    pub(super) fn push(&mut self, place: usize, word: u64) {
        match self.words.last_mut() {
            _ if word == 0 => {}
            Some(last) if self.places.last() == Some(&(place as u32)) => *last |= word,
            _ => {
                self.places.push(place as u32);
                self.words.push(word);
            }
        }
    }

    /// Whether it is in order, and has no member from `width` on.
    pub(super) fn is_within(&self, width: usize) -> bool {
        let end = |(place, word): (usize, u64)| (place + 1) * WORD - word.leading_zeros() as usize;
        self.places.is_sorted() && self.words().next_back().is_none_or(|last| end(last) <= width)
    }

    pub(super) fn words(&self) -> impl DoubleEndedIterator<Item = (usize, u64)> {
        self.places.iter().zip(&self.words).map(|(&place, &word)| (place as usize, word))
    }
}

/// From members that do not descend.
impl FromIterator<usize> for Bits {
    fn from_iter<I: IntoIterator<Item = usize>>(members: I) -> Self {
        Self::of_words(members.into_iter().map(|member| (member / WORD, 1 << (member % WORD))))
    }
}

impl Mask {
    pub fn new(width: usize) -> Self {
        Self(vec![0; width.div_ceil(WORD)])
    }

    pub fn of(width: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut mask = Self::new(width);
        members.into_iter().for_each(|member| mask.insert(member));
        mask
    }

    /// Of the places at which `is_member` holds, which is asked in order.
    pub fn from_fn(width: usize, mut is_member: impl FnMut(usize) -> bool) -> Self {
        let word = |start: usize| {
            (start..width.min(start + WORD))
                .fold(0, |word, at| word | u64::from(is_member(at)) << (at - start))
        };
        Self((0..width).step_by(WORD).map(word).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    /// Ascending.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        members(self.0.iter().copied().enumerate())
    }

    pub fn meets(&self, other: &Self) -> bool {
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

    /// Gives how many members were new.
    pub fn add(&mut self, set: &Bits) -> usize {
        count(set.words().map(|(place, word)| {
            let old = self.0[place];
            self.0[place] = old | word;
            word & !old
        }))
    }
}

/// The instruction that counts bits is not one that every x86-64 processor has, so it is chosen at run time.
#[multiversion::multiversion(targets("x86_64+popcnt"))]
fn count<I: Iterator<Item = u64>>(words: I) -> usize {
    let mut count = 0;
    for word in words {
        count += word.count_ones() as usize;
    }
    count
}

fn members(words: impl Iterator<Item = (usize, u64)>) -> impl Iterator<Item = usize> {
    words.flat_map(|(place, word)| ones(word).map(move |bit| place * WORD + bit))
}

/// The places of a word's bits, ascending.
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

    use super::{Bits, Mask};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn they_agree_with_plain_sets(one in btree_set(0..300_usize, 0..40), other in btree_set(0..300_usize, 0..200)) {
            let [bits, other_bits] = [&one, &other].map(|set| Bits::from_iter(set.iter().copied()));
            let mut mask = Mask::of(300, other.iter().copied());
            let both = &one & &other;
            let own = (&one - &other).len();
            prop_assert_eq!(bits.within(&mask).iter().collect::<BTreeSet<_>>(), both.clone());
            prop_assert_eq!((bits.count_within(&mask), bits.meets(&mask)), (both.len(), !both.is_empty()));
            prop_assert_eq!((bits.len(), bits.count_outside(&mask), mask.add(&bits)), (one.len(), own, own));
            let union = Bits::union([&bits, &other_bits].into_iter());
            prop_assert_eq!(&union, &Bits::from_iter(&one | &other));
            prop_assert_eq!(mask.count(), union.len());
            prop_assert!(one.last().is_none_or(|&last| bits.is_within(last + 1) && !bits.is_within(last)));
        }
    }
}
