//! TestNG's totals. With `verbose="2"` it names methods too, though before 7 not their classes.

use super::FORMAT;
use crate::log::Output;
use crate::log::roster::Roster;
use crate::log::words::{Tally, is_dotted_name};
use crate::{Granularity, TestResult, Totals, Verdict};

#[derive(Default)]
pub(super) struct TestNg {
    tests: Roster,
    has_totals: bool,
}

impl TestNg {
    /// Says whether the line was TestNG's own.
    pub(super) fn line(&mut self, text: &str, line: u64, out: &mut Output) -> bool {
        let Some((word, rest)) = text.split_once(':') else { return false };
        let name = rest.trim_start();
        match word {
            "PASSED" => _ = self.tests.add(name, Some(Verdict::Passed), line),
            "FAILED" => _ = self.tests.add(name, Some(Verdict::Failed), line),
            "SKIPPED" => _ = self.tests.add(name, Some(Verdict::Skipped), line),
            "Total tests run" => {
                let counts = Tally::words_first(text);
                let total = Totals {
                    tests: counts.sum(&[word]),
                    failed: counts.sum(&["Failures"]),
                    skipped: counts.sum(&["Skips"]),
                };
                std::mem::take(&mut self.tests).report(
                    FORMAT.name,
                    Some((total, line)),
                    out,
                    result,
                );
                self.has_totals = true;
            }
            "Configuration Failures" if self.has_totals && !name.starts_with('0') => {
                out.suite_failure(line, "a TestNG configuration method failed".to_owned());
            }
            _ => return word == "[TestNG] Running",
        }
        true
    }

    pub(super) fn finish(self, out: &mut Output) {
        if !self.tests.is_empty() {
            self.tests.report(FORMAT.name, None, out, result);
        }
    }
}

fn result(name: &str, verdict: Verdict) -> TestResult {
    let path = name.split('(').next().filter(|path| is_dotted_name(path));
    let dot = path.and_then(|path| path.rfind('.'));
    let (suite, case) = dot.map_or(("", name), |dot| (&name[..dot], &name[dot + 1..]));
    TestResult::of_case(suite, case, verdict, Granularity::Suite)
}
