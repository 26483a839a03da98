//! Results go to standard output. Progress and messages go to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use failfirst_engine::interrupt;
use failfirst_engine::progress::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

/// More messages of one kind than this are counted, not listed.
const MESSAGES_LISTED: usize = 10;

/// Takes a message's level, such as "warning", and its text.
type Log = dyn Fn(&str, &str) + Send + Sync;
type Output<'a> = io::BufWriter<&'a mut dyn Write>;

pub(super) struct Console {
    json: bool,
    /// Draws only on a terminal.
    bar: ProgressBar,
    /// With one, nothing is printed.
    caller: Option<Caller>,
}

/// A program that takes the messages as they come, and the results at the end.
struct Caller {
    log: Box<Log>,
    results: Mutex<Vec<u8>>,
}

impl Console {
    pub(super) fn new(json: bool) -> Self {
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        Self { json, bar, caller: None }
    }

    pub(super) fn capturing(log: impl Fn(&str, &str) + Send + Sync + 'static) -> Self {
        let caller = Some(Caller { log: Box::new(log), results: Mutex::default() });
        Self { json: true, bar: ProgressBar::hidden(), caller }
    }

    pub(super) fn is_capturing(&self) -> bool {
        self.caller.is_some()
    }

    pub(super) fn into_captured(self) -> Vec<u8> {
        let results = self.caller.map(|caller| caller.results).unwrap_or_default();
        results.into_inner().unwrap_or_else(PoisonError::into_inner)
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
        self.write(|out| {
            if !self.json {
                return out.write_all(text().as_bytes());
            }
            items.iter().try_for_each(|item| write_line(out, item))
        })
    }

    /// Prints one line of JSON now, if that was asked for, and goes on with the bar.
    pub(super) fn line_if_json(&self, item: &impl Serialize) -> io::Result<()> {
        if !self.json {
            return Ok(());
        }
        self.bar.suspend(|| self.write(|out| write_line(out, item)))
    }

    /// Makes way for another program's output.
    pub(super) fn clear(&self) {
        self.bar.finish_and_clear();
    }

    pub(super) fn message(&self, level: &str, message: &dyn Display) {
        self.bar.finish_and_clear();
        self.tell(level, message);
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

    fn write(&self, write: impl FnOnce(&mut Output<'_>) -> io::Result<()>) -> io::Result<()> {
        let buffered = |sink: &mut dyn Write| {
            let mut out = Output::with_capacity(64 << 10, sink);
            write(&mut out).and_then(|()| out.flush())
        };
        match &self.caller {
            Some(caller) => {
                buffered(&mut *caller.results.lock().unwrap_or_else(PoisonError::into_inner))
            }
            None => buffered(&mut io::stdout().lock()),
        }
    }

    fn tell(&self, level: &str, message: &dyn Display) {
        let text = message.to_string().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
        match &self.caller {
            Some(caller) => (caller.log)(level, &text),
            // With standard error closed there is nobody left to tell.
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
        self.bar.suspend(|| self.tell("note", &text));
    }
}

fn write_line(out: &mut Output<'_>, item: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, item)?;
    writeln!(out)
}
