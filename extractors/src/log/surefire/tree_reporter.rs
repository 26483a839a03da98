//! Parses the JUnit 5 tree reporter's output, which lists each class's cases instead of its
//! `Tests run` line.
//!
//! ```text
//! ├─ org.example.StackTest - 0.231 s
//! │  └─ ✔ isEmpty - 0.151 s
//! ├─ ┬─ AfterPushing - 0.009 s
//! │  │  └─ ✘ pops - 0.002 s
//! ```

use super::after_log_level;
use crate::log::suite_headings::HeadingStack;
use crate::log::text_parsing::{FastSplit, parse_seconds};
use crate::{Granularity, TestResult, Verdict};

/// The width of one level of the tree, in characters.
const LEVEL: usize = 3;

const MARKS: &[(&str, Verdict)] = &[
    ("✔ ", Verdict::Passed),
    ("[OK] ", Verdict::Passed),
    ("✘ ", Verdict::Failed),
    ("[XX] ", Verdict::Failed),
    ("↷ ", Verdict::Skipped),
    ("[??] ", Verdict::Skipped),
];

/// Reads the tree reporter's lines.
#[derive(Default)]
pub(super) struct Tree {
    /// The current class, and the nested classes open in it.
    headings: HeadingStack,
}

impl Tree {
    /// Returns whether any class has been printed as a tree.
    pub(super) fn has_begun(&self) -> bool {
        self.headings.depth() > 0
    }

    /// Reads a line of the tree, and returns its result if it is a case.
    pub(super) fn line(&mut self, text: &str) -> Option<TestResult> {
        let (text, duration) = text.cut_last(" - ")?;
        let seconds = parse_seconds(duration)?;
        let text = after_log_level(text);
        let title = text.trim_start_matches(|c: char| " |+-.'│├└┬─".contains(c));
        let drawing = &text[..text.len() - title.len()];
        if !drawing.contains("--") && !drawing.contains('─') {
            return None;
        }
        let marked =
            MARKS.iter().find_map(|&(mark, verdict)| Some((title.strip_prefix(mark)?, verdict)));
        let Some((case, verdict)) = marked else {
            let depth = (drawing.chars().count() / LEVEL).saturating_sub(1);
            self.headings.enter_joined(depth, ".", title);
            return None;
        };
        // A skipped test is followed by its reason.
        let reasoned =
            case.cut(" (").filter(|_| verdict == Verdict::Skipped && case.ends_with(')'));
        let case = reasoned.map_or(case, |(case, _)| case);
        let suite = self.headings.path(1)?;
        let path = self.headings.path(self.headings.depth())?;
        // As in Surefire 2's reports, a nested class's case is `Inner.case` of the outer class.
        let inner = path.get(suite.len() + 1..);
        let case = inner.map_or_else(|| case.to_owned(), |inner| format!("{inner}.{case}"));
        let result = TestResult::of_case(suite, &case, verdict, Granularity::Suite);
        Some(TestResult { seconds: Some(seconds), ..result })
    }
}
