//! Detects a log that was cut off after a row of progress dots, such as `..F.s`. Many runners print
//! nothing else until their total, so the row does not identify the runner.

use super::{Format, Interest, Line, Output, Parser, Trigger};
use crate::{DiagnosticKind, Totals};

pub(super) const FORMAT: Format = Format {
    name: "marks",
    runner: "",
    triggers: &[Trigger::Prefix(&[".", "․", "F.", "FF", "E.", "EE", "s.", "S."])],
    parser: || Box::<ProgressDots>::default(),
};

/// The fewest progress characters, such as `..F.s`, that count as a test runner's progress row when
/// other text follows on the line. Fewer can be the start of a sentence.
const MIN_ROW_LENGTH: usize = 5;

#[derive(Default)]
struct ProgressDots {
    /// The line number of the latest row of progress dots, and the log's test totals at that point.
    row: Option<(u64, Totals)>,
    has_failure: bool,
    /// Whether the latest row may not be a runner's. Downloads print dots too, so such a row counts
    /// only as the log's last line.
    is_doubtful: bool,
}

impl Parser for ProgressDots {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) -> Interest {
        let text = text.trim_start();
        let output = text.trim_start_matches(|c| ".․FEsSx*!,".contains(c));
        let dots = &text[..text.len() - output.len()];
        let is_row = output.is_empty() || dots.len() >= MIN_ROW_LENGTH;
        let is_sure =
            is_row && dots.contains(['.', '․']) && dots.contains(['F', 'E', '!', 's', 'S']);
        if is_sure
            || output.is_empty()
                && (self.is_doubtful || self.row.is_none_or(|(_, then)| then != out.totals))
        {
            (self.row, self.is_doubtful) = (Some((number, out.totals)), !is_sure);
            self.has_failure = is_sure && dots.contains(['F', 'E', '!']);
        } else if std::mem::take(&mut self.is_doubtful) {
            self.row = None;
        }
        Interest::all_lines_if(self.is_doubtful)
    }

    fn finish(self: Box<Self>, out: &mut Output) {
        // Mocha prints its passes and its failures on separate lines.
        let is_uncounted = |then: Totals| {
            if self.has_failure { then.failed == out.totals.failed } else { then == out.totals }
        };
        if let Some((line, _)) = self.row.filter(|&(_, then)| is_uncounted(then) && out.complete) {
            let message = "the log ends with no total after a row of progress marks";
            out.diagnose(DiagnosticKind::CutOff, Some(line), message);
        }
    }

    fn end_command(&mut self, _: &mut Output) -> bool {
        // The log continues, so the dots may be those of an unsupported runner that finished.
        self.row = None;
        true
    }
}
