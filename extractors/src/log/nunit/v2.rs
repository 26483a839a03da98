//! `nunit-console` 2: labels, then the summary, then the lists.

use super::{Run, finish_all, summed};
use crate::log::{Format, Line, Parser, pattern};
use crate::{Extraction, Totals};

pub(in crate::log) const FORMAT: Format = Format {
    name: "nunit2",
    cues: &["NUnit-Console version", "NUnit version", "ProcessModel: ", ", Time: "],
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
    fn line(&mut self, Line { number, text }: Line<'_>) {
        let opening = pattern!(r"^ *(NUnit(-Console)? version |ProcessModel: \w+ +DomainUsage)");
        let summary = pattern!(r"Tests run: [0-9]+, .*(Inconclusive|Not run): [0-9]+, Time: ");
        if opening.is_match(text) {
            self.begin();
            self.running = true;
        } else if let Some(found) = summary.find(text) {
            if self.run.closing.is_some() {
                self.begin();
            }
            let counts = found.as_str();
            let total = Totals {
                tests: summed(counts, &["Tests run", "Not run"]),
                failed: summed(counts, &["Errors", "Failures"]),
                skipped: summed(counts, &["Inconclusive", "Not run"]),
            };
            self.run.closing = Some((total, number));
            (self.running, self.awaits_not_run) = (false, true);
        } else if let Some((total, _)) = &mut self.run.closing {
            if self.awaits_not_run && text.trim_start().starts_with("Not run: ") {
                self.awaits_not_run = false;
                let (not_run, invalid) = (summed(text, &["Not run"]), summed(text, &["Invalid"]));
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
            self.run.mention(&label[1], None);
        }
    }

    fn finish(self: Box<Self>, extraction: &mut Extraction) -> bool {
        finish_all(self.earlier.into_iter().chain([self.run]), extraction)
    }
}
