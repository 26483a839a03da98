//! Parses the output of ScalaTest's own runner, which Maven and Gradle start too.

use super::scalatest::{Tree, total};
use crate::Granularity;
use crate::log::text_parsing::joined_case;
use crate::log::{ClosingTotal, Line, Output, TestList};

/// The name of the format, and of its runner.
const NAME: &str = "scalatest";
pub(super) const RUN_STARTING: &str = "Run starting. Expected test count is: ";

#[derive(Default)]
pub(super) struct ScalaTest {
    pub(super) is_open: bool,
    tree: Tree,
    tests: TestList,
}

impl ScalaTest {
    pub(super) fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) {
        if text.starts_with(RUN_STARTING) {
            self.emit(None, out);
            self.is_open = true;
        } else if let Some(total) = total(text) {
            self.emit(Some((total, number)), out);
        } else if self.is_open {
            self.tree.line(text, number, false, &mut self.tests, out);
        }
    }

    pub(super) fn emit(&mut self, closing: ClosingTotal, out: &mut Output) {
        let Self { is_open, tests, .. } = std::mem::take(self);
        match closing {
            None if is_open => out.cut_off("ScalaTest"),
            None => return,
            Some(_) => {}
        }
        tests.emit(NAME, closing, out, joined_case(Granularity::Suite));
        out.job.runners.push(NAME.to_owned());
    }
}
