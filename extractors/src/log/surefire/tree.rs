//! The JUnit 5 tree reporter, which prints each class's cases in place of its `Tests run` line.
//!
//! ```text
//! ├─ org.example.StackTest - 0.231 s
//! │  └─ ✔ isEmpty - 0.151 s
//! ├─ ┬─ AfterPushing - 0.009 s
//! │  │  └─ ✘ pops - 0.002 s
//! ```

use super::after_level;
use crate::log::outline::Outline;
use crate::log::words;
use crate::log::words::Cut;
use crate::{Granularity, TestResult, Verdict};

/// Each level of the drawing is this wide.
const LEVEL: usize = 3;

const MARKS: &[(&str, Verdict)] = &[
    ("✔ ", Verdict::Passed),
    ("[OK] ", Verdict::Passed),
    ("✘ ", Verdict::Failed),
    ("[XX] ", Verdict::Failed),
    ("↷ ", Verdict::Skipped),
    ("[??] ", Verdict::Skipped),
];

#[derive(Default)]
pub(super) struct Tree {
    /// The class, and the nested classes in it.
    outline: Outline,
}

impl Tree {
    pub(super) fn has_begun(&self) -> bool {
        self.outline.depth() > 0
    }

    pub(super) fn line(&mut self, text: &str) -> Option<TestResult> {
        let (text, duration) = text.cut_last(" - ")?;
        let seconds = words::seconds(duration)?;
        let text = after_level(text);
        let title = text.trim_start_matches(|c: char| " |+-.'│├└┬─".contains(c));
        let drawing = &text[..text.len() - title.len()];
        if !drawing.contains("--") && !drawing.contains('─') {
            return None;
        }
        let marked =
            MARKS.iter().find_map(|&(mark, verdict)| Some((title.strip_prefix(mark)?, verdict)));
        let Some((case, verdict)) = marked else {
            self.outline.enter_joined(
                (drawing.chars().count() / LEVEL).saturating_sub(1),
                ".",
                title,
            );
            return None;
        };
        // A skipped test is followed by its reason.
        let reasoned =
            case.cut(" (").filter(|_| verdict == Verdict::Skipped && case.ends_with(')'));
        let case = reasoned.map_or(case, |(case, _)| case);
        let suite = self.outline.path(1)?;
        let path = self.outline.path(self.outline.depth())?;
        // As in Surefire 2's reports, a nested class's case is `Inner.case` of the outer class.
        let case = path
            .get(suite.len() + 1..)
            .map_or_else(|| case.to_owned(), |inner| format!("{inner}.{case}"));
        Some(TestResult {
            seconds: Some(seconds),
            ..TestResult::of_case(suite, &case, verdict, Granularity::Suite)
        })
    }
}
