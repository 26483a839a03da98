//! Prints a command's results to standard output, and its progress and messages to standard error.
//! For a program that embeds the commands, it captures them instead.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use failfirst_engine::interrupt;
use failfirst_engine::progress::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

/// How many messages are printed from a list of them, such as a command's warnings. The rest are
/// only counted.
const MESSAGES_LISTED: usize = 10;

/// A callback that receives a message's level, such as "warning", and its text.
type Log = dyn Fn(&str, &str) + Send + Sync;
type Output<'a> = io::BufWriter<&'a mut dyn Write>;

/// Where a command's results, messages and progress go.
pub(super) struct Console {
    /// Whether results are lines of JSON, and not text.
    json: bool,
    /// The progress bar, which is drawn only on a terminal.
    bar: ProgressBar,
    /// Where results and messages go when a program that embeds the commands captures them. `None`
    /// if they are printed.
    capture: Option<Capture>,
}

/// The output for an embedding program, which gets messages as they come and results at the end.
struct Capture {
    log: Box<Log>,
    results: Mutex<Vec<u8>>,
}

impl Console {
    /// Returns a console that prints.
    pub(super) fn new(json: bool) -> Self {
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        Self { json, bar, capture: None }
    }

    /// Returns a console that prints nothing. It passes each message to `log`, and keeps the
    /// results as lines of JSON.
    pub(super) fn capturing(log: impl Fn(&str, &str) + Send + Sync + 'static) -> Self {
        let capture = Some(Capture { log: Box::new(log), results: Mutex::default() });
        Self { json: true, bar: ProgressBar::hidden(), capture }
    }

    pub(super) fn is_capturing(&self) -> bool {
        self.capture.is_some()
    }

    /// Returns the lines of JSON that a capturing console has kept.
    pub(super) fn into_captured(self) -> Vec<u8> {
        let results = self.capture.map(|capture| capture.results).unwrap_or_default();
        results.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_json(&self) -> bool {
        self.json
    }

    /// Prints a command's result: a line of JSON for each item with `--json`, and otherwise `text`.
    pub(super) fn result<T: Serialize>(
        &self,
        items: &[T],
        text: impl FnOnce() -> String,
    ) -> io::Result<()> {
        self.bar.finish_and_clear();
        self.write(|out| {
            if !self.json {
                return out.write_all(text().as_bytes());
            }
            items.iter().try_for_each(|item| write_line(out, item))
        })
    }

    /// With `--json`, prints one line of JSON now, and leaves the progress bar running.
    pub(super) fn line_if_json(&self, item: &impl Serialize) -> io::Result<()> {
        if !self.json {
            return Ok(());
        }
        self.bar.suspend(|| self.write(|out| write_line(out, item)))
    }

    /// Removes the progress bar, so that another program can use the terminal.
    pub(super) fn clear_progress(&self) {
        self.bar.finish_and_clear();
    }

    /// Removes the progress bar, and prints a message at a level such as "note" or "error".
    pub(super) fn message(&self, level: &str, message: &dyn Display) {
        self.bar.finish_and_clear();
        self.log(level, message);
    }

    /// Prints the first few warnings, and how many more there are.
    pub(super) fn warnings(&self, warnings: impl ExactSizeIterator<Item = impl Display>) {
        self.messages("warning", warnings);
    }

    /// Prints the first few messages at one level, and how many more there are.
    pub(super) fn messages(&self, level: &str, texts: impl ExactSizeIterator<Item = impl Display>) {
        let unlisted = texts.len().saturating_sub(MESSAGES_LISTED);
        texts.take(MESSAGES_LISTED).for_each(|message| self.message(level, &message));
        if unlisted > 0 {
            self.message(level, &format!("and {unlisted} more like these"));
        }
    }

    fn write(&self, write: impl FnOnce(&mut Output<'_>) -> io::Result<()>) -> io::Result<()> {
        let buffered = |sink: &mut dyn Write| {
            let mut out = Output::with_capacity(64 << 10, sink);
            write(&mut out).and_then(|()| out.flush())
        };
        match &self.capture {
            Some(capture) => {
                buffered(&mut *capture.results.lock().unwrap_or_else(PoisonError::into_inner))
            }
            None => buffered(&mut io::stdout().lock()),
        }
    }

    /// Prints a message, replacing the control characters that could drive a terminal.
    fn log(&self, level: &str, message: &dyn Display) {
        let text = message.to_string().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
        match &self.capture {
            Some(capture) => (capture.log)(level, &text),
            // If standard error is closed, the failure cannot be reported either.
            None => drop(writeln!(io::stderr(), "{level}: {text}")),
        }
    }
}

impl Progress for Console {
    fn begin(&self, stage: &str, steps: usize) {
        interrupt::check();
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
        interrupt::check();
        self.bar.inc(1);
    }

    fn detail(&self, text: &str) {
        self.bar.set_message(text.to_owned());
    }

    fn note(&self, text: &str) {
        self.bar.suspend(|| self.log("note", &text));
    }
}

fn write_line(out: &mut Output<'_>, item: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, item)?;
    writeln!(out)
}
