//! `nunit3-console` and NUnitLite: labels, then the lists, then the summary.

use super::{Run, finish_all, summed, verdict_of};
use crate::log::{Format, Line, Parser, pattern};
use crate::{Extraction, Totals};

pub(in crate::log) const FORMAT: Format = Format {
    name: "nunit3",
    cues: &[
        "NUnit Console",
        "NUnitLite",
        "Test Files",
        "Passed => ",
        "Failed => ",
        "Tests Not Run",
        "Errors and Failures",
        "Errors, Failures and Warnings",
        "Test Run Summary",
    ],
    parser: || Box::<NUnit3>::default(),
};

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Outside,
    Labels,
    Lists,
    Summary,
}

#[derive(Default)]
struct NUnit3 {
    ended: Vec<Run>,
    run: Run,
    section: Section,
    /// The runner announced itself. Without that, only a summary proves that it was NUnit.
    announced: bool,
    after_label: bool,
}

impl NUnit3 {
    fn end_run(&mut self) {
        let run = std::mem::take(&mut self.run);
        if std::mem::take(&mut self.announced) || run.closing.is_some() {
            self.ended.push(run);
        }
        self.section = Section::Outside;
    }

    fn read_summary(&mut self, text: &str, number: u64) {
        if text.starts_with("Test Count: ") {
            let total = Totals {
                tests: summed(text, &["Test Count"]),
                failed: summed(text, &["Failed", "Fail"]),
                skipped: summed(text, &["Inconclusive", "Skipped", "Skip"]),
            };
            self.run.closing = Some((total, number));
        } else if text.starts_with("Tests run: ") || text.starts_with("Not run: ") {
            // 3.0 spreads the counts over two lines.
            let (total, _) = self.run.closing.get_or_insert((Totals::default(), number));
            *total += Totals {
                tests: summed(text, &["Tests run", "Not run"]),
                failed: summed(text, &["Errors", "Failures", "Invalid"]),
                skipped: summed(text, &["Inconclusive", "Ignored", "Explicit", "Skipped"]),
            };
        } else if self.run.closing.is_some() {
            self.end_run();
        }
    }

    fn read_label(&mut self, text: &str) -> bool {
        let label = pattern!(r"^(?:(?<status>[A-Za-z]+) )?=> (?<name>\w[^ ]*\.[^ ].*)");
        let Some(found) = label.captures(text) else { return false };
        match found.name("status").map(|status| verdict_of(status.as_str())) {
            Some(None) => return false,
            Some(verdict) => self.run.mention(&found["name"], verdict),
            None if self.section == Section::Outside => return false,
            None => self.run.mention(&found["name"], None),
        }
        // By default a label only heads a test's output, so two in a row mean that all are printed.
        self.run.labels_every_test |= self.after_label;
        true
    }
}

impl Parser for NUnit3 {
    fn line(&mut self, Line { number, text }: Line<'_>) {
        let text = text.trim_start();
        match text {
            _ if pattern!(r"^(NUnit Console( Runner)?|NUnitLite) [0-9]").is_match(text) => {
                self.end_run();
                (self.section, self.announced) = (Section::Labels, true);
            }
            "Test Files" => self.section = Section::Labels,
            "Tests Not Run" | "Errors and Failures" | "Errors, Failures and Warnings" => {
                self.section = Section::Lists;
            }
            "Test Run Summary" => self.section = Section::Summary,
            _ => match self.section {
                Section::Outside | Section::Labels => self.after_label = self.read_label(text),
                Section::Lists => self.run.read_listed(text, number),
                Section::Summary => self.read_summary(text, number),
            },
        }
    }

    fn finish(mut self: Box<Self>, extraction: &mut Extraction) -> bool {
        self.end_run();
        finish_all(self.ended, extraction)
    }
}
