//! Finds the few lines that anyone wants to read, without decoding or copying the others.
//!
//! Cues at a line's start or end cost one table look-up a line. Those that can stand anywhere are
//! found by one SIMD search over a whole block. That search compares four bytes at first, so such
//! a cue should begin with four that are rare in logs: `run: `, not `Tests run: `.
//! Each such cue slows it, and over 32 halve its speed.

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};

/// What a line has, if it is worth a reader's time.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cue {
    /// At its start, after any indentation.
    Starts(&'static str),
    /// After the number that it starts with.
    Counts(&'static str),
    Ends(&'static str),
    /// Anywhere, as output with no line feed can be glued to the front. At least four bytes.
    Holds(&'static str),
    /// It is indented by 2, 4, 6... spaces, as in a tree of tests.
    Indented,
    /// It is not indented, and follows a blank line.
    OpensParagraph,
}

/// A set of readers, a bit for each.
pub(super) type Readers = u32;

/// A cue that can stand anywhere, and where it was found.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub(super) at: usize,
    readers: Readers,
}

pub(super) struct Cues {
    starts: Edge<false>,
    counts: Edge<false>,
    ends: Edge<true>,
    anywhere: AhoCorasick,
    /// The readers of each pattern in `anywhere`.
    holders: Vec<Readers>,
    indented: Readers,
    opens_paragraph: Readers,
}

impl Cues {
    pub(super) fn new(cues: impl Iterator<Item = (Cue, Readers)>) -> Self {
        let mut starts = Edge::new();
        let mut counts = Edge::new();
        let mut ends = Edge::new();
        let mut held = Vec::new();
        let mut indented = 0;
        let mut opens_paragraph = 0;
        for (cue, readers) in cues {
            match cue {
                Cue::Starts(text) => starts.add(text, readers),
                Cue::Counts(text) => counts.add(text, readers),
                Cue::Ends(text) => ends.add(text, readers),
                Cue::Holds(text) => held.push((text, readers)),
                Cue::Indented => indented |= readers,
                Cue::OpensParagraph => opens_paragraph |= readers,
            }
        }
        let mut texts: Vec<&str> = held.iter().map(|&(text, _)| text).collect();
        texts.sort_unstable();
        texts.dedup();
        // Only the longest cue at a place is reported, so it speaks for the shorter ones.
        let with_prefixes = |text: &&str| {
            let prefixes = held.iter().filter(|(prefix, _)| text.starts_with(prefix));
            prefixes.fold(0, |all, (_, readers)| all | readers)
        };
        let anywhere = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(&texts)
            .expect("a few short patterns");
        let holders = texts.iter().map(with_prefixes).collect();
        Self { starts, counts, ends, anywhere, holders, indented, opens_paragraph }
    }

    /// The first hit from `from` on. With none, it lies past every line.
    pub(super) fn next_hit(&self, block: &[u8], from: usize) -> Hit {
        match self.anywhere.find(Input::new(block).range(from..)) {
            Some(found) => Hit { at: found.start(), readers: self.holders[found.pattern()] },
            None => Hit { at: usize::MAX, readers: 0 },
        }
    }

    /// Moves `hit` on to `end`, and gives the readers of all that it passed.
    pub(super) fn take_hits(&self, block: &[u8], hit: &mut Hit, end: usize) -> Readers {
        let mut readers = 0;
        while hit.at < end {
            readers |= hit.readers;
            *hit = self.next_hit(block, hit.at + 1);
        }
        readers
    }

    pub(super) fn held_by(&self, line: &[u8]) -> Readers {
        self.take_hits(line, &mut self.next_hit(line, 0), line.len())
    }

    /// The readers of the cues at the edges of a line, which is not empty and has no space at its end.
    #[inline(always)]
    pub(super) fn at_edges_of(&self, line: &[u8], after_blank: bool) -> Readers {
        let words = line.trim_ascii_start();
        let mut readers = self.starts.readers(words) | self.ends.readers(words);
        match line.len() - words.len() {
            0 if after_blank => readers |= self.opens_paragraph,
            indent if indent % 2 == 0 && line[0] == b' ' => readers |= self.indented,
            _ => {}
        }
        if words[0].is_ascii_digit() {
            let digits = words.iter().take_while(|byte| byte.is_ascii_digit()).count();
            readers |= self.counts.readers(&words[digits..]);
        }
        readers
    }
}

/// Cues at one edge of a text.
struct Edge<const AT_END: bool> {
    /// A bit for each pair of outermost bytes that some cue has. Most lines get no further.
    pairs: Box<[u64; 1024]>,
    by_outermost_byte: Box<[Vec<Anchored>; 256]>,
}

struct Anchored {
    /// Its outermost eight bytes, with which one comparison rules out nearly every line.
    word: u64,
    mask: u64,
    text: &'static [u8],
    readers: Readers,
}

impl<const AT_END: bool> Edge<AT_END> {
    fn new() -> Self {
        Self {
            pairs: Box::new([0; 1024]),
            by_outermost_byte: Box::new([const { Vec::new() }; 256]),
        }
    }

    fn add(&mut self, text: &'static str, readers: Readers) {
        let (text, word) = (text.as_bytes(), Self::word(text.as_bytes()));
        let mask = u64::MAX >> (64 - 8 * text.len().min(8));
        for second in (0..=255).filter(|&byte| text.len() == 1 || byte == word >> 8 & 255) {
            let pair = (second << 8 | word & 255) as usize;
            self.pairs[pair / 64] |= 1 << (pair % 64);
        }
        self.by_outermost_byte[usize::from(word as u8)].push(Anchored {
            word,
            mask,
            text,
            readers,
        });
    }

    #[inline(always)]
    fn readers(&self, text: &[u8]) -> Readers {
        let word = Self::word(text);
        let pair = usize::from(word as u16);
        if self.pairs[pair / 64] >> (pair % 64) & 1 == 0 { 0 } else { self.compare(word, text) }
    }

    fn compare(&self, word: u64, text: &[u8]) -> Readers {
        let fits = |cue: &&Anchored| {
            let has_all =
                || if AT_END { text.ends_with(cue.text) } else { text.starts_with(cue.text) };
            word & cue.mask == cue.word && (cue.text.len() <= 8 || has_all())
        };
        self.by_outermost_byte[usize::from(word as u8)]
            .iter()
            .filter(fits)
            .fold(0, |all, cue| all | cue.readers)
    }

    /// Up to eight bytes from the edge inwards, the outermost lowest.
    #[inline]
    fn word(text: &[u8]) -> u64 {
        let push = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
        match (AT_END, text.first_chunk(), text.last_chunk()) {
            (false, Some(&first), _) => u64::from_le_bytes(first),
            (true, _, Some(&last)) => u64::from_be_bytes(last),
            (false, ..) => text.iter().rev().fold(0, push),
            (true, ..) => text.iter().fold(0, push),
        }
    }
}
