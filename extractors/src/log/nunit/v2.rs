//! Parses the output of `nunit-console` 2, which prints any `***** name` labels of tests as they
//! run, then the summary, then the lists of failed and skipped tests.

use super::Run;
use crate::log::text_parsing::Counts;
use crate::log::{Format, Interest, Line, Output, Parser, Trigger, pattern};

pub(in crate::log) const FORMAT: Format = Format {
    name: "nunit2",
    runner: "nunit",
    triggers: &[Trigger::Prefix(&["NUnit", "ProcessModel: "]), Trigger::Contains(&["run: "])],
    parser: || Box::<NUnit2>::default(),
};

#[derive(Default)]
struct NUnit2 {
    earlier: Vec<Run>,
    run: Run,
    /// Whether the line is between the runner's opening lines and its summary, where `*****` marks
    /// a label.
    running: bool,
    /// Whether the summary's second line, which NUnit 2.5 and later print, may follow.
    awaits_not_run: bool,
}

impl NUnit2 {
    fn begin(&mut self) {
        self.earlier.push(std::mem::take(&mut self.run));
    }
}

impl Parser for NUnit2 {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, _: &mut Output) -> Interest {
        if !self.running && self.run.closing.is_none() && text.contains("Time elapsed: ") {
            // This line is Surefire's, and there can be thousands.
            return Interest::Triggers;
        }
        let opening = pattern!(r"^ *(NUnit(-Console)? version |ProcessModel: \w+ +DomainUsage)");
        let summary = pattern!(r"Tests run: [0-9]+, .*(Inconclusive|Not run): [0-9]+, Time: ");
        if opening.is_match(text) {
            self.begin();
            (self.running, self.run.has_begun) = (true, text.contains("ProcessModel"));
        } else if let Some(found) = summary.find(text) {
            if self.run.closing.is_some() {
                self.begin();
            }
            let counts = Counts::after_labels(found.as_str());
            let skips = ["Inconclusive", "Not run"];
            let total = counts.totals(&["Tests run", "Not run"], &["Errors", "Failures"], &skips);
            self.run.closing = Some((total, number));
            (self.running, self.awaits_not_run) = (false, true);
        } else if let Some((total, _)) = &mut self.run.closing {
            if self.awaits_not_run && text.trim_start().starts_with("Not run: ") {
                self.awaits_not_run = false;
                let counts = Counts::after_labels(text);
                let not_run = counts.sum(&["Not run"]);
                let invalid = counts.sum(&["Invalid"]);
                total.tests += not_run;
                total.failed += invalid;
                total.skipped += not_run.saturating_sub(invalid);
            } else {
                self.run.read_listed(text, number);
            }
        } else if self.running
            && let Some(label) = pattern!(r"(?:^|[^*])\*{5} (\w[^ *]*\.[^ *].*)").captures(text)
        {
            self.run.labels_every_test = true;
            self.run.tests.add(&label[1], None, number);
        }
        Interest::all_lines_if(self.running || self.run.closing.is_some())
    }

    fn finish(self: Box<Self>, out: &mut Output) {
        self.earlier.into_iter().chain([self.run]).for_each(|run| run.finish(FORMAT.name, out));
    }
}
