//! Finds the few log lines that a parser or other reader needs, without decoding or copying the
//! others. Each reader selects its lines with cheap text patterns, called triggers.
//!
//! Prefix and suffix triggers cost one table look-up per line. Triggers that can appear anywhere
//! are found by one SIMD search over a whole block. That search first compares four bytes, so such
//! a trigger should begin with four that are rare in logs: `run: `, not `Tests run: `. Each of them
//! slows the search, and more than 32 halve its speed.

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};

/// A cheap pattern that selects the lines that a parser or other reader needs to see.
#[derive(Clone, Copy)]
pub(crate) enum Trigger {
    /// The line starts with one of these texts, after any indentation.
    Prefix(&'static [&'static str]),
    /// The line starts with a number, followed by one of these texts.
    AfterNumber(&'static [&'static str]),
    /// The line ends with one of these texts.
    Suffix(&'static [&'static str]),
    /// The line contains one of these texts, each of at least four bytes. Use it where other output
    /// may come first on the same line.
    Contains(&'static [&'static str]),
    /// The line is indented by 2, 4, 6... spaces, as in a tree of tests.
    Indented,
    /// The line is not indented, and follows a blank line.
    ParagraphStart,
}

/// A bit set of the readers of a log: its parsers, and the code that reads the service's own lines.
pub(super) type ReaderSet = u64;

/// A place in a log where the text of a `Trigger::Contains` pattern occurs: its offset, and the set
/// of parsers and other readers that want the line.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub(super) at: usize,
    readers: ReaderSet,
}

/// The patterns with which all parsers and other readers select log lines, compiled for fast
/// matching.
pub(super) struct Prefilter {
    starts: Edge<false>,
    counts: Edge<false>,
    ends: Edge<true>,
    anywhere: AhoCorasick,
    /// For each pattern in `anywhere`, the set of parsers and other readers that want the lines
    /// that contain it.
    anywhere_readers: Vec<ReaderSet>,
    indented: ReaderSet,
    opens_paragraph: ReaderSet,
}

impl Prefilter {
    /// Builds the filter from patterns that select log lines, each paired with the set of parsers
    /// or other readers that want those lines.
    pub(super) fn new(triggers: Vec<(Trigger, ReaderSet)>) -> Self {
        let mut starts = Edge::new();
        let mut counts = Edge::new();
        let mut ends = Edge::new();
        let mut contained = Vec::new();
        let mut indented = 0;
        let mut opens_paragraph = 0;
        for (trigger, readers) in triggers {
            match trigger {
                Trigger::Prefix(texts) => starts.add(texts, readers),
                Trigger::AfterNumber(texts) => counts.add(texts, readers),
                Trigger::Suffix(texts) => ends.add(texts, readers),
                Trigger::Contains(texts) => {
                    contained.extend(texts.iter().map(|&text| (text, readers)))
                }
                Trigger::Indented => indented |= readers,
                Trigger::ParagraphStart => opens_paragraph |= readers,
            }
        }
        let mut texts: Vec<&str> = contained.iter().map(|&(text, _)| text).collect();
        texts.sort_unstable();
        texts.dedup();
        // Only the longest match at an offset is reported, so it must select the readers of its
        // prefixes too.
        let with_prefixes = |text: &&str| {
            let prefixes = contained.iter().filter(|(prefix, _)| text.starts_with(prefix));
            prefixes.fold(0, |all, (_, readers)| all | readers)
        };
        let anywhere = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(&texts)
            .expect("a few short patterns");
        let anywhere_readers = texts.iter().map(with_prefixes).collect();
        Self { starts, counts, ends, anywhere, anywhere_readers, indented, opens_paragraph }
    }

    /// Returns the first match of any `Trigger::Contains` pattern in `block`, at or after offset
    /// `from`. If there is none, the match's offset is `usize::MAX`.
    pub(super) fn next_hit(&self, block: &[u8], from: usize) -> Hit {
        let Some(found) = self.anywhere.find(Input::new(block).range(from..)) else {
            return Hit { at: usize::MAX, readers: 0 };
        };
        Hit { at: found.start(), readers: self.anywhere_readers[found.pattern()] }
    }

    /// Advances `hit` through the substring matches in `block` that start before offset `end`, and
    /// returns the set of parsers and other readers whose patterns those were.
    pub(super) fn take_hits(&self, block: &[u8], hit: &mut Hit, end: usize) -> ReaderSet {
        let mut readers = 0;
        while hit.at < end {
            readers |= hit.readers;
            *hit = self.next_hit(block, hit.at + 1);
        }
        readers
    }

    /// Returns the set of parsers and other readers that have a `Trigger::Contains` pattern that
    /// occurs in `line`.
    pub(super) fn contained_in(&self, line: &[u8]) -> ReaderSet {
        self.take_hits(line, &mut self.next_hit(line, 0), line.len())
    }

    /// Returns the set of parsers and other readers whose patterns match the start, end or
    /// indentation of `line`: every kind of `Trigger` but `Contains`. The line must not be empty or
    /// end in white space.
    #[inline(always)]
    pub(super) fn match_edges(&self, line: &[u8], after_blank: bool) -> ReaderSet {
        self.match_start(line, after_blank) | self.ends.readers(line)
    }

    /// Returns the readers whose patterns match the start or indentation of `line`, and so would
    /// not match after a prefix. The line must not be blank.
    #[inline(always)]
    pub(super) fn match_start(&self, line: &[u8], after_blank: bool) -> ReaderSet {
        let words = line.trim_ascii_start();
        let mut readers = self.starts.readers(words);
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

/// A look-up table of the patterns that must match at the start of a line or, with `AT_END`, at its
/// end.
struct Edge<const AT_END: bool> {
    /// For each pair of first two bytes or, with `AT_END`, last two, its index in `groups`. It is 0
    /// if no pattern has the pair, and most log lines are rejected by that alone.
    pairs: Box<[u16; 1 << 16]>,
    groups: Vec<Vec<Anchored>>,
}

struct Anchored {
    /// The pattern's first eight bytes, or its last eight for a suffix, with which one comparison
    /// rules out nearly every line.
    word: u64,
    mask: u64,
    text: &'static [u8],
    readers: ReaderSet,
}

impl<const AT_END: bool> Edge<AT_END> {
    fn new() -> Self {
        let pairs = vec![0; 1 << 16].try_into().expect("the same length");
        Self { pairs, groups: vec![Vec::new()] }
    }

    fn add(&mut self, texts: &[&'static str], readers: ReaderSet) {
        for text in texts.iter().map(|text| text.as_bytes()) {
            let word = Self::word(text);
            let mask = u64::MAX >> (64 - 8 * text.len().min(8));
            let seconds = if text.len() == 1 { 0..=255 } else { 0..=0 };
            for second in seconds {
                let group = &mut self.pairs[second << 8 | usize::from(word as u16)];
                if *group == 0 {
                    *group = self.groups.len() as u16;
                    self.groups.push(Vec::new());
                }
                self.groups[usize::from(*group)].push(Anchored { word, mask, text, readers });
            }
        }
    }

    #[inline(always)]
    fn readers(&self, text: &[u8]) -> ReaderSet {
        let word = Self::word(text);
        match self.pairs[usize::from(word as u16)] {
            0 => 0,
            group => Self::compare(&self.groups[usize::from(group)], word, text),
        }
    }

    fn compare(candidates: &[Anchored], word: u64, text: &[u8]) -> ReaderSet {
        let fits = |trigger: &&Anchored| {
            let has_all = || {
                if AT_END { text.ends_with(trigger.text) } else { text.starts_with(trigger.text) }
            };
            word & trigger.mask == trigger.word && (trigger.text.len() <= 8 || has_all())
        };
        candidates.iter().filter(fits).fold(0, |all, trigger| all | trigger.readers)
    }

    /// Packs the first eight bytes of `text` into a `u64`, with the first byte lowest or, with
    /// `AT_END`, the last eight, with the last byte lowest. A shorter text is padded with zeros.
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
