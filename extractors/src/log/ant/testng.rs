//! Parses the totals of Ant's TestNG task. With `verbose="2"` it names methods too, though before
//! TestNG 7 not their classes.

use super::FORMAT_NAME;
use crate::failure::FailureText;
use crate::log::text_parsing::{Counts, is_dotted_name};
use crate::log::{Output, TestList};
use crate::{Granularity, TestResult, Verdict};

/// Reads the lines of the `<testng>` task.
#[derive(Default)]
pub(super) struct TestNg {
    tests: TestList,
    has_totals: bool,
}

impl TestNg {
    /// Reads a line of the TestNG task, and returns whether it was TestNG's own.
    pub(super) fn line(&mut self, text: &str, line: u64, out: &mut Output) -> bool {
        let (word, rest) = text.split_once(':').unwrap_or_default();
        let name = rest.trim_start();
        match word {
            "PASSED" => _ = self.tests.add(name, Some(Verdict::Passed), line),
            "FAILED" => _ = self.tests.add(name, Some(Verdict::Failed), line),
            "SKIPPED" => _ = self.tests.add(name, Some(Verdict::Skipped), line),
            "Total tests run" => {
                let total = Counts::after_labels(text).totals(&[word], &["Failures"], &["Skips"]);
                std::mem::take(&mut self.tests).emit(FORMAT_NAME, Some((total, line)), out, result);
                self.has_totals = true;
            }
            "Configuration Failures" if self.has_totals && !name.starts_with('0') => {
                out.suite_failure(line, "a TestNG configuration method failed");
            }
            _ => {
                if let Some(test) = self.tests.just_failed() {
                    let failure =
                        test.failure.get_or_insert_with(|| Box::new(FailureText::awaiting_type()));
                    if word.ends_with(" CONFIGURATION") || text.starts_with("=====") {
                        failure.end();
                    }
                    failure.line(text);
                }
                return word == "[TestNG] Running";
            }
        }
        true
    }

    /// Adds to the output any tests that TestNG printed with no `Total tests run` line after them.
    pub(super) fn finish(self, out: &mut Output) {
        if !self.tests.is_empty() {
            self.tests.emit(FORMAT_NAME, None, out, result);
        }
    }
}

fn result(name: &str, verdict: Verdict) -> TestResult {
    let path = name.split('(').next().filter(|path| is_dotted_name(path));
    let dot = path.and_then(|path| path.rfind('.'));
    let (suite, case) = dot.map_or(("", name), |dot| (&name[..dot], &name[dot + 1..]));
    TestResult::of_case(suite, case, verdict, Granularity::Suite)
}
