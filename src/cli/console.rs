//! Results go to standard output. Progress and messages go to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::progress::Progress;

/// More messages of one kind than this are counted, not listed.
const MESSAGES_LISTED: usize = 10;

pub(super) struct Console {
    json: bool,
    /// Draws only on a terminal.
    bar: ProgressBar,
}

impl Console {
    pub(super) fn new(json: bool) -> Self {
        Self { json, bar: ProgressBar::no_length().with_finish(ProgressFinish::AndClear) }
    }

    pub(super) fn is_json(&self) -> bool {
        self.json
    }

    /// Prints each item as a line of JSON if that was asked for, and else the text.
    pub(super) fn result<T: Serialize>(
        &self,
        items: &[T],
        text: impl FnOnce() -> String,
    ) -> io::Result<()> {
        self.bar.finish_and_clear();
        let mut out = io::BufWriter::with_capacity(64 << 10, io::stdout().lock());
        if self.json {
            for item in items {
                serde_json::to_writer(&mut out, item)?;
                writeln!(out)?;
            }
        } else {
            out.write_all(text().as_bytes())?;
        }
        out.flush()
    }

    /// Prints one line of JSON now, if that was asked for, and goes on with the bar.
    pub(super) fn line_if_json(&self, item: &impl Serialize) -> io::Result<()> {
        if !self.json {
            return Ok(());
        }
        self.bar.suspend(|| writeln!(io::stdout(), "{}", serde_json::to_string(item)?))
    }

    /// Makes way for another program's output.
    pub(super) fn clear(&self) {
        self.bar.finish_and_clear();
    }

    pub(super) fn message(&self, level: &str, message: &dyn Display) {
        self.bar.finish_and_clear();
        print_message(level, message);
    }

    pub(super) fn warnings(&self, warnings: impl ExactSizeIterator<Item = impl Display>) {
        self.listed("warning", warnings);
    }

    pub(super) fn listed(
        &self,
        level: &str,
        messages: impl ExactSizeIterator<Item = impl Display>,
    ) {
        let unlisted = messages.len().saturating_sub(MESSAGES_LISTED);
        messages.take(MESSAGES_LISTED).for_each(|message| self.message(level, &message));
        if unlisted > 0 {
            self.message(level, &format!("and {unlisted} more like these"));
        }
    }
}

impl Progress for Console {
    fn begin(&self, stage: &str, steps: usize) {
        let template = match steps {
            0 => "{prefix:10} {spinner} {human_pos} {msg}",
            _ => "{prefix:10} {wide_bar} {human_pos}/{human_len} {msg} {per_sec:1}, {eta} left",
        };
        self.bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
        self.bar.set_prefix(stage.to_owned());
        self.bar.set_message("");
        self.bar.set_length(steps as u64);
        self.bar.reset();
    }

    fn step(&self) {
        self.bar.inc(1);
    }

    fn detail(&self, text: &str) {
        self.bar.set_message(text.to_owned());
    }

    fn note(&self, text: &str) {
        self.bar.suspend(|| print_message("note", &text));
    }
}

fn print_message(level: &str, message: &dyn Display) {
    let text = message.to_string().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{level}: {text}");
}
