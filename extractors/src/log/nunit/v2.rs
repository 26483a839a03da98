//! `nunit-console` 2: labels, then the summary, then the lists.

use super::Run;
use crate::Totals;
use crate::log::words::Tally;
use crate::log::{Attention, Cue, Format, Line, Output, Parser, pattern};

pub(in crate::log) const FORMAT: Format = Format {
    name: "nunit2",
    runner: "nunit",
    cues: &[Cue::Starts("NUnit"), Cue::Starts("ProcessModel: "), Cue::Holds("run: ")],
    parser: || Box::<NUnit2>::default(),
};

#[derive(Default)]
struct NUnit2 {
    earlier: Vec<Run>,
    run: Run,
    /// Between the runner's opening lines and its summary, where `*****` marks a label.
    running: bool,
    /// From 2.5 the summary has a second line.
    awaits_not_run: bool,
}

impl NUnit2 {
    fn begin(&mut self) {
        self.earlier.push(std::mem::take(&mut self.run));
    }
}

impl Parser for NUnit2 {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, _: &mut Output) -> Attention {
        if !self.running && self.run.closing.is_none() && text.contains("Time elapsed: ") {
            // Surefire's, of which there can be thousands.
            return Attention::Cues;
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
            let counts = Tally::words_first(found.as_str());
            let total = Totals {
                tests: counts.sum(&["Tests run", "Not run"]),
                failed: counts.sum(&["Errors", "Failures"]),
                skipped: counts.sum(&["Inconclusive", "Not run"]),
            };
            self.run.closing = Some((total, number));
            (self.running, self.awaits_not_run) = (false, true);
        } else if let Some((total, _)) = &mut self.run.closing {
            if self.awaits_not_run && text.trim_start().starts_with("Not run: ") {
                self.awaits_not_run = false;
                let counts = Tally::words_first(text);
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
            self.run.roster.add(&label[1], None, number);
        }
        Attention::every_line_if(self.running || self.run.closing.is_some())
    }

    fn finish(self: Box<Self>, out: &mut Output) {
        self.earlier.into_iter().chain([self.run]).for_each(|run| run.finish(FORMAT.name, out));
    }
}
