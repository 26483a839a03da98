//! The commands around a runner: tox and nox, which name its environment; the retries of Travis,
//! GitHub and Jenkins; `cat`, which prints an earlier run again; and the echo of a `go test`.

use super::attempts::Attempts;
use super::outline::heading;
use super::words::{Cut, split_count};
use super::{Cue, Output, go};

pub(super) const CUES: &[Cue] = &[
    // tox's `commands[0]`, from its rarest part.
    Cue::Holds("nds["),
    Cue::Ends("___"),
    Cue::Starts("congratulations :)"),
    Cue::Starts("evaluation failed :("),
    Cue::Starts("nox > "),
    Cue::Starts("The command \""),
    Cue::Starts("Attempt "),
    Cue::Starts("Final attempt failed."),
    Cue::Starts("[Pipeline] "),
    Cue::Starts("Retrying"),
    Cue::Starts("$ "),
    Cue::Starts("+ "),
    Cue::Starts("Run cat "),
    Cue::Starts("Run tail "),
    Cue::Holds("go test "),
    Cue::Holds("gotestsum "),
];

/// A line of a wrapper's, before which every run has ended.
#[derive(Clone, Copy)]
pub(super) enum Boundary<'a> {
    Environment(&'a str),
    EnvironmentEnded,
    NextCommand,
    /// The command failed, and is started again.
    Retry,
    LastAttemptFailed,
}

#[derive(Default)]
pub(super) struct Wrappers {
    /// The current environment, and the index of its first result.
    environment: Option<(String, usize)>,
    attempts: Attempts,
    /// The open `retry` and `parallel` blocks of a Jenkins pipeline.
    retry_blocks: u32,
    parallel_blocks: u32,
}

impl Wrappers {
    /// `in_test`: a runner has the lines to itself, so a tox that begins now is a test's own.
    pub(super) fn read<'a>(
        &mut self,
        text: &'a str,
        in_test: bool,
        out: &mut Output,
    ) -> Option<Boundary<'a>> {
        let command = ["$ ", "+ ", "Run "].iter().find_map(|prompt| text.strip_prefix(prompt));
        if !in_test {
            // Make echoes a command with no prompt.
            out.has_go_count = go::has_count(text).unwrap_or(out.has_go_count && command.is_none());
        }
        if let Some(command) = command {
            out.reprints.prints_a_file =
                command.starts_with("cat ") || command.starts_with("tail ");
            // Other commands are no boundary, since Yarn and tests echo theirs too.
            return command.starts_with("travis_retry ").then_some(Boundary::NextCommand);
        }
        let retry = retry(text).or_else(|| self.read_jenkins(text));
        // Under tox, a test that never ends has crashed, and the next environment follows.
        retry.or_else(|| {
            self.read_environment(text).filter(|_| !in_test || self.environment.is_some())
        })
    }

    /// Takes a boundary, once the parsers have added the runs before it.
    pub(super) fn cross(&mut self, boundary: Boundary<'_>, out: &mut Output) {
        out.reprints.environment = None;
        if let Some((name, first)) = self.environment.take() {
            for result in out.results_from(first) {
                result.environment.get_or_insert_with(|| name.clone());
            }
        }
        match boundary {
            Boundary::Environment(name) => {
                self.environment = Some((heading(name).to_owned(), out.results.len()));
                out.reprints.environment = Some(heading(name).to_owned());
            }
            Boundary::Retry => self.attempts.retry(out),
            Boundary::LastAttemptFailed => {
                out.job.failed = true;
                self.attempts.end(out);
            }
            Boundary::NextCommand => {
                out.reprints.prints_a_file = false;
                self.attempts.end(out);
            }
            // An attempt can hold several environments.
            Boundary::EnvironmentEnded => {}
        }
    }

    fn read_environment<'a>(&self, text: &'a str) -> Option<Boundary<'a>> {
        let current = self.environment.as_ref().map(|(name, _)| name.as_str());
        if let Some(name) =
            tox_environment(text).or_else(|| text.strip_prefix("nox > Running session "))
        {
            return (current != Some(name)).then_some(Boundary::Environment(name));
        }
        let words = text.trim_start();
        let ends = words.starts_with("congratulations :)")
            || words.starts_with("evaluation failed :(")
            || words.starts_with("___") && words.trim_matches('_') == " summary "
            || words.starts_with("nox > Session ");
        (ends && current.is_some()).then_some(Boundary::EnvironmentEnded)
    }

    /// Parallel branches share the log, so a retry in one says nothing of whose runs came before it.
    fn read_jenkins(&mut self, text: &str) -> Option<Boundary<'static>> {
        let mut boundary = None;
        match text {
            "[Pipeline] parallel" => self.parallel_blocks = self.parallel_blocks.saturating_add(1),
            "[Pipeline] // parallel" => {
                self.parallel_blocks = self.parallel_blocks.saturating_sub(1)
            }
            "[Pipeline] retry" => {
                self.retry_blocks = self.retry_blocks.saturating_add(1);
                boundary = Some(Boundary::NextCommand);
            }
            "[Pipeline] // retry" => {
                self.retry_blocks = self.retry_blocks.saturating_sub(1);
                boundary = Some(Boundary::NextCommand);
            }
            "Retrying" if self.retry_blocks > 0 => boundary = Some(Boundary::Retry),
            _ => {}
        }
        boundary.filter(|_| self.parallel_blocks == 0)
    }
}

/// Reads the lines of `travis_retry` and of the action nick-fields/retry.
fn retry(text: &str) -> Option<Boundary<'static>> {
    let is_action_s =
        |reason: &str| reason.starts_with("Child_process ") || reason.starts_with("Timeout of ");
    if is_travis_retry(text) {
        Some(Boundary::Retry)
    } else if let Some(reason) = text.strip_prefix("Final attempt failed. ") {
        is_action_s(reason).then_some(Boundary::LastAttemptFailed)
    } else {
        let (_, rest) = split_count(text.strip_prefix("Attempt ")?)?;
        is_action_s(rest.strip_prefix(" failed. Reason: ")?).then_some(Boundary::Retry)
    }
}

pub(super) fn is_travis_retry(text: &str) -> bool {
    text.starts_with("The command \"") && text.contains("\" failed. Retrying, ")
}

/// Reads tox 4's `py311: commands[0]> pytest`, or tox 3's `py37 run-test: commands[0] | pytest`.
fn tox_environment(text: &str) -> Option<&str> {
    let (before, _) = text.cut(": commands[")?;
    let name = [" run-test", " runtests"].iter().find_map(|stage| before.strip_suffix(stage));
    Some(name.unwrap_or(before)).filter(|name| !name.is_empty() && !name.contains(' '))
}
