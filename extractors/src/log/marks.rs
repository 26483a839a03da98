//! A row of progress marks, such as `..F.s`, which is all that many runners print until they end.
//! It names no runner, but a log that ends with no total after one was cut off.

use super::{Attention, Cue, Format, Line, Output, Parser};
use crate::{DiagnosticKind, Totals};

pub(super) const FORMAT: Format = Format {
    name: "marks",
    runner: "",
    cues: &[
        Cue::Starts("."),
        Cue::Starts("․"),
        Cue::Starts("F."),
        Cue::Starts("FF"),
        Cue::Starts("E."),
        Cue::Starts("EE"),
        Cue::Starts("s."),
        Cue::Starts("S."),
    ],
    parser: || Box::<Marks>::default(),
};

/// Fewer can be the start of a sentence.
const TELLING_MARKS: usize = 5;

#[derive(Default)]
struct Marks {
    /// The line of the latest row, and the log's totals then.
    row: Option<(u64, Totals)>,
    has_failure: bool,
    /// Downloads print dots too, so those alone count only as the last line.
    is_doubtful: bool,
}

impl Parser for Marks {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) -> Attention {
        let text = text.trim_start();
        let output = text.trim_start_matches(|c| ".․FEsSx*!,".contains(c));
        let marks = &text[..text.len() - output.len()];
        let is_row = output.is_empty() || marks.len() >= TELLING_MARKS;
        let is_sure =
            is_row && marks.contains(['.', '․']) && marks.contains(['F', 'E', '!', 's', 'S']);
        if is_sure
            || output.is_empty()
                && (self.is_doubtful || self.row.is_none_or(|(_, then)| then != out.totals))
        {
            (self.row, self.is_doubtful) = (Some((number, out.totals)), !is_sure);
            self.has_failure = is_sure && marks.contains(['F', 'E', '!']);
        } else if std::mem::take(&mut self.is_doubtful) {
            self.row = None;
        }
        Attention::every_line_if(self.is_doubtful)
    }

    fn finish(self: Box<Self>, out: &mut Output) {
        // Mocha prints its passes and its failures on separate lines.
        let is_uncounted = |then: Totals| {
            if self.has_failure { then.failed == out.totals.failed } else { then == out.totals }
        };
        if let Some((line, _)) = self.row.filter(|&(_, then)| is_uncounted(then) && out.complete) {
            let message = "the log ends with no total after a row of progress marks".to_owned();
            out.diagnose(DiagnosticKind::CutOff, Some(line), message);
        }
    }

    fn end_step(&mut self, _: &mut Output) -> bool {
        // The log goes on, so they may be the marks of a runner that is not known.
        self.row = None;
        true
    }
}
