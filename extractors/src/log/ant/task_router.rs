//! Routes the lines of an Ant build to the reader of each test task.

use super::{FORMAT_NAME, junit, testng};
use crate::log::text_parsing::FastSplit;
use crate::log::{Format, Interest, Line, Output, Parser, Trigger};

pub(in crate::log) const FORMAT: Format = Format {
    name: FORMAT_NAME,
    runner: "ant",
    triggers: &[
        Trigger::Contains(&["[junit", "BUILD "]),
        Trigger::Prefix(&["[ant:junit] ", "[testng] "]),
    ],
    parser: || Box::<Ant>::default(),
};

#[derive(Default)]
struct Ant {
    junit: junit::JUnit,
    testng: testng::TestNg,
    /// Whether a test task has printed since the last build ended.
    unfinished: bool,
    has_run: bool,
}

impl Parser for Ant {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) -> Interest {
        let after = |mark: &str| text.cut(mark).map(|(_, rest)| rest);
        let junit = after("[junit] ").or_else(|| after("[ant:junit] "));
        if let Some(text) = junit.or_else(|| after("[junitlauncher] ")) {
            self.unfinished |= self.junit.line(text, number, out);
        } else if let Some(text) = after("[testng] ") {
            self.unfinished |= self.testng.line(text, number, out);
        } else if let Some(outcome) = after("BUILD ") {
            // Maven and Gradle run Ant's tasks too.
            if outcome.starts_with("SUCCESS") || outcome.starts_with("FAIL") {
                self.has_run |= std::mem::take(&mut self.unfinished);
                out.job.failed |= self.has_run && outcome.starts_with("FAIL");
                self.junit.finish(out);
            }
        }
        Interest::Triggers
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.junit.finish(out);
        self.testng.finish(out);
        if self.unfinished {
            out.build_cut_off("Ant");
        }
    }
}
