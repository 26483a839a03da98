//! Parses the output of `nunit3-console` and NUnitLite, which print any `=> name` labels of tests
//! as they run, then the lists of failed and skipped tests, then the summary.

use super::{Run, verdict_of};
use crate::Totals;
use crate::log::text_parsing::Counts;
use crate::log::{Format, Interest, Line, Output, Parser, Trigger, pattern};

pub(in crate::log) const FORMAT: Format = Format {
    name: "nunit3",
    runner: "nunit",
    triggers: &[
        Trigger::Prefix(&["NUnit", "Test Files", "Passed => ", "Failed => ", "Test Run Summary"]),
        // The headings of the lists
        Trigger::Prefix(&["Tests Not Run", "Errors and Failures", "Errors, Failures and Warnings"]),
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
    /// Whether the runner announced itself. Without that, only a summary proves that it was NUnit.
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
        let counts = Counts::after_labels(text);
        if text.starts_with("Test Count: ") {
            let skips = ["Inconclusive", "Skipped", "Skip"];
            let total = counts.totals(&["Test Count"], &["Failed", "Fail"], &skips);
            self.run.closing = Some((total, number));
        } else if text.starts_with("Tests run: ") || text.starts_with("Not run: ") {
            // 3.0 spreads the counts over two lines.
            let (total, _) = self.run.closing.get_or_insert((Totals::default(), number));
            let failures = ["Errors", "Failures", "Invalid"];
            let skips = ["Inconclusive", "Ignored", "Explicit", "Skipped"];
            *total += counts.totals(&["Tests run", "Not run"], &failures, &skips);
        } else if self.run.closing.is_some() {
            self.end_run();
        }
    }

    fn read_label(&mut self, text: &str, number: u64) -> bool {
        let label = pattern!(r"^(?:(?<status>[A-Za-z]+) )?=> (?<name>\w[^ ]*\.[^ ].*)");
        let Some(found) = label.captures(text) else { return false };
        match found.name("status").map(|status| verdict_of(status.as_str())) {
            Some(None) => return false,
            Some(Some(verdict)) => _ = self.run.tests.end(&found["name"], verdict, number),
            None if self.section == Section::Outside => return false,
            None => self.run.label(&found["name"], number),
        }
        // By default a label only heads a test's output, so two in a row mean that all are printed.
        self.run.labels_every_test |= self.after_label;
        true
    }
}

impl Parser for NUnit3 {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, _: &mut Output) -> Interest {
        let text = text.trim_start();
        match text {
            _ if pattern!(r"^(NUnit Console( Runner)?|NUnitLite) [0-9]").is_match(text) => {
                self.end_run();
                (self.section, self.announced) = (Section::Labels, true);
            }
            "Test Files" => (self.section, self.run.has_begun) = (Section::Labels, true),
            "Tests Not Run" | "Errors and Failures" | "Errors, Failures and Warnings" => {
                self.section = Section::Lists;
            }
            "Test Run Summary" => self.section = Section::Summary,
            _ => match self.section {
                Section::Outside | Section::Labels => {
                    self.after_label = self.read_label(text, number)
                }
                Section::Lists => self.run.read_listed(text, number),
                Section::Summary => self.read_summary(text, number),
            },
        }
        Interest::all_lines_if(self.section != Section::Outside || !self.run.tests.is_empty())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.end_run();
        self.ended.into_iter().for_each(|run| run.finish(FORMAT.name, out));
    }
}
