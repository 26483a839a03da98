//! Parses the summary that every Mocha reporter ends with: the counts, one per line, and the list
//! of failures.

use crate::failure::FailureText;
use crate::log::Line;
use crate::log::text_parsing::{
    FastSplit, parse_seconds, split_count, split_indent, split_numbered,
};
use crate::{Granularity, TestResult, Totals, Verdict};

/// Mocha's closing counts and list of failures.
pub(super) struct Summary {
    pub(super) total: Totals,
    pub(super) line: u64,
    /// The failures in Mocha's list, each as the titles of its suites, outermost first, and then
    /// its own title.
    pub(super) listed: Vec<Vec<String>>,
    /// The text under each failure of `listed`.
    pub(super) texts: Vec<FailureText>,
    /// Whether the next line may hold another title of the last listed failure. Mocha prints one
    /// title per line, and ends the last with a colon.
    title_continues: bool,
}

impl Summary {
    /// Parses the summary's first line: `7 passing (161ms)`, or before Mocha 1.12,
    /// `7 tests complete (161 ms)` or `✖ 2 of 9 tests failed:`.
    pub(super) fn begin(text: &str, line: u64) -> Option<Self> {
        let total = if let Some(counts) = text.strip_suffix(" failed:") {
            let (failed, rest) = split_count(counts.trim_start_matches(['✖', '×', ' ']))?;
            let (tests, rest) = split_count(rest.strip_prefix(" of ")?)?;
            matches!(rest, " test" | " tests").then_some(Totals { tests, failed, skipped: 0 })?
        } else {
            let (counts, duration) = text.strip_suffix(')')?.cut_last(" (")?;
            let tests = count_of(counts, &[" passing", " tests complete", " test complete"])?;
            parse_seconds(duration).map(|_| Totals { tests, ..Totals::default() })?
        };
        Some(Self { total, line, listed: Vec::new(), texts: Vec::new(), title_continues: false })
    }

    /// Reads a line, and returns whether it is still part of the summary.
    pub(super) fn line(&mut self, Line { text, after_blank, .. }: Line<'_>) -> bool {
        let (indent, words) = split_indent(text);
        let is_next =
            |&(number, _): &(u64, &str)| indent == 2 && number == self.listed.len() as u64 + 1;
        if let Some((_, title)) = split_numbered(words).filter(is_next) {
            self.listed.push(Vec::new());
            self.texts.push(FailureText::default());
            self.add_title(title);
        } else if self.title_continues && indent > 5 {
            self.add_title(words);
        } else {
            self.title_continues &= indent == 0;
            let Totals { failed, skipped, .. } = self.total;
            let pending = count_of(words, &[" tests pending", " test pending", " pending"]);
            self.total += match (pending, count_of(words, &[" failing"])) {
                (Some(tests), _) if skipped == 0 => Totals { tests, failed: 0, skipped: tests },
                (_, Some(tests)) if failed == 0 => Totals { tests, failed: tests, skipped: 0 },
                _ => {
                    let in_message = self.read_failure(text, indent);
                    // A less indented paragraph may be the next run's tree.
                    let lists_more = (self.listed.len() as u64) < failed;
                    return lists_more || in_message || indent < 2 || !after_blank;
                }
            };
        }
        true
    }

    /// Reads a line under the last listed failure, and returns whether it is that failure's message
    /// or first frame.
    fn read_failure(&mut self, text: &str, indent: usize) -> bool {
        let Some(failure) = self.texts.last_mut() else { return false };
        let in_message = !failure.is_past_message() && !text.contains(['✓', '✔', '√']);
        // Only the later lines of a message are not indented.
        if indent > 0 || in_message && !failure.is_empty() {
            failure.line(text);
        }
        in_message && indent >= 5
    }

    fn add_title(&mut self, title: &str) {
        const MAX_TITLES: usize = 64;
        let Some(titles) = self.listed.last_mut() else { return };
        titles.push(title.strip_suffix(':').unwrap_or(title).to_owned());
        self.title_continues = !title.ends_with(':') && titles.len() < MAX_TITLES;
    }
}

/// Builds a failed result from a listed failure's titles, outermost first.
pub(super) fn failure(titles: &[String]) -> TestResult {
    let (title, suites) = titles.split_last().map_or(("", titles), |(last, rest)| (last, rest));
    TestResult::of_case(&suites.join(" "), title, Verdict::Failed, Granularity::Case)
}

/// Returns the number before one of `endings`, such as 7 in `7 passing`, ignoring any prefix that
/// another tool put on the line.
fn count_of(text: &str, endings: &[&str]) -> Option<u64> {
    let before = endings.iter().find_map(|ending| text.strip_suffix(ending))?;
    let prefix = before.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_apart = matches!(prefix, "" | "✔ " | "✓ " | "• ") || prefix.ends_with("  ");
    Some(split_count(&before[prefix.len()..]).filter(|_| is_apart)?.0)
}
