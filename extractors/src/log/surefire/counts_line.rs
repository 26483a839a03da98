//! Parses Surefire's `Tests run:` line, which ends both a class and a run.

use crate::Totals;
use crate::log::pattern;
use crate::log::text_parsing::{FastSplit, split_count};
use crate::number::{self, DecimalMark};

/// A `Tests run:` line, split into its counts and the text around them.
pub(super) struct CountsLine<'a> {
    before: &'a str,
    pub(super) counts: Totals,
    rest: &'a str,
}

impl<'a> CountsLine<'a> {
    /// Reads `Tests run: 7, Failures: 1, Errors: 1, Skipped: 2`, wherever in the line it is.
    pub(super) fn read(text: &'a str) -> Option<Self> {
        let (before, rest) = text.cut("Tests run: ")?;
        let field = |text: &'a str, label: &str| split_count(text.strip_prefix(label)?);
        let (tests, rest) = split_count(rest)?;
        let (failures, rest) = field(rest, ", Failures: ")?;
        let (errors, rest) = field(rest, ", Errors: ")?;
        let (skipped, rest) = field(rest, ", Skipped: ").unwrap_or((0, rest));
        let rest = field(rest, ", Flakes: ").map_or(rest, |(_, rest)| rest);
        Some(Self { before, counts: Totals { tests, failed: failures + errors, skipped }, rest })
    }

    /// Returns whether the line has no duration or other field after the counts, as in a run's
    /// total.
    pub(super) fn is_bare(&self) -> bool {
        !self.rest.starts_with(',')
    }

    /// Parses a class's duration and name from
    /// `, Time elapsed: 0.2 s <<< FAILURE! -- in org.x.CartTest`.
    pub(super) fn duration_and_class(&self) -> Option<(Option<f64>, Option<&'a str>)> {
        let (seconds, rest) = self.rest.strip_prefix(", Time elapsed: ")?.split_once(' ')?;
        let rest = rest.strip_prefix("sec").or_else(|| rest.strip_prefix('s'))?;
        let rest = rest.trim_start_matches([' ', '<']).strip_prefix("FAILURE!").unwrap_or(rest);
        let class = rest.strip_prefix(" - in ").or_else(|| rest.strip_prefix(" -- in "));
        Some((number::seconds(seconds, DecimalMark::Point), class))
    }

    /// Returns the class in a prefix such as `org.x.CartTest.txt:`, which `grep` puts before a
    /// `Tests run:` line that it finds in one of Surefire's report files.
    pub(super) fn report_file(&self) -> Option<&'a str> {
        let before = Some(self.before).filter(|before| before.ends_with([':', '-']))?;
        Some(pattern!(r"([\w.$]+)\.txt[:-](?:[0-9]+[:-])?$").captures(before)?.get(1)?.as_str())
    }
}
