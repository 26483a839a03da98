//! Recognizes the commands that wrap a test runner: tox and nox, which name its environment; the
//! retries of Travis, GitHub and Jenkins; `cat`, which prints an earlier run again; and the echoed
//! command line of `go test`.

use super::command_retries::CommandRetries;
use super::suite_headings::truncate_name;
use super::text_parsing::{FastSplit, split_count};
use super::{Output, Trigger, go};

/// The patterns that select the log lines of tox and nox, of retried commands, and of echoed
/// commands such as `cat` and `go test`.
pub(super) const TRIGGERS: &[Trigger] = &[
    // tox and nox. `nds[` is the rarest part of tox's `commands[0]`.
    Trigger::Contains(&["nds["]),
    Trigger::Suffix(&["___"]),
    Trigger::Prefix(&["congratulations :)", "evaluation failed :(", "nox > "]),
    // The retries of Travis and GitHub
    Trigger::Prefix(&["The command \"", "Attempt ", "Final attempt failed."]),
    // The retries of Jenkins
    Trigger::Prefix(&["[Pipeline] ", "Retrying"]),
    // Echoed commands
    Trigger::Prefix(&["$ ", "+ ", "Run cat ", "Run tail "]),
    Trigger::Contains(&["go test ", "gotestsum "]),
];

/// A point in a log at which every earlier test run has ended: a new command, a retry, or the start
/// or end of a tox or nox environment.
#[derive(Clone, Copy)]
pub(super) enum Boundary<'a> {
    /// A tox or nox environment of this name begins.
    Environment(&'a str),
    EnvironmentEnded,
    NextCommand,
    /// The command failed, and is started again.
    Retry,
    LastAttemptFailed,
}

/// Tracks the commands that wrap a test runner in a log: the current tox or nox environment, and
/// any retries.
#[derive(Default)]
pub(super) struct Wrappers {
    /// The name of the current tox or nox environment, and the index of its first result.
    environment: Option<(String, usize)>,
    attempts: CommandRetries,
    /// The numbers of open `retry` and `parallel` blocks of a Jenkins pipeline.
    retry_blocks: u32,
    parallel_blocks: u32,
}

impl Wrappers {
    /// Reads a log line, and returns the boundary that it marks, if any: a new command, a retry, or
    /// the start or end of a tox or nox environment. `in_test` says that a test is running, so a
    /// tox that begins now was started by that test.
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
            out.duplicates.prints_a_file =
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

    /// Updates the results when a command, an attempt at one, or a tox or nox environment ends:
    /// labels them with that environment, and marks those of a retried attempt. The parsers must
    /// have added the earlier runs to `out` first.
    pub(super) fn apply_boundary(&mut self, boundary: Boundary<'_>, out: &mut Output) {
        out.duplicates.environment = None;
        if let Some((name, first)) = self.environment.take() {
            for result in out.results_from(first) {
                result.environment.get_or_insert_with(|| name.clone());
            }
        }
        match boundary {
            Boundary::Environment(name) => {
                self.environment = Some((truncate_name(name).to_owned(), out.results.len()));
                out.duplicates.environment = Some(truncate_name(name).to_owned());
            }
            Boundary::Retry => self.attempts.retry(out),
            Boundary::LastAttemptFailed => {
                out.job.failed = true;
                self.attempts.end(out);
            }
            Boundary::NextCommand => {
                out.duplicates.prints_a_file = false;
                self.attempts.end(out);
            }
            // An attempt can hold several environments.
            Boundary::EnvironmentEnded => {}
        }
    }

    fn read_environment<'a>(&self, text: &'a str) -> Option<Boundary<'a>> {
        let current = self.environment.as_ref().map(|(name, _)| name.as_str());
        let nox_session = || text.strip_prefix("nox > Running session ");
        if let Some(name) = tox_environment(text).or_else(nox_session) {
            return (current != Some(name)).then_some(Boundary::Environment(name));
        }
        let words = text.trim_start();
        let ends = words.starts_with("congratulations :)")
            || words.starts_with("evaluation failed :(")
            || words.starts_with("___") && words.trim_matches('_') == " summary "
            || words.starts_with("nox > Session ");
        (ends && current.is_some()).then_some(Boundary::EnvironmentEnded)
    }

    /// Reads the retries of a Jenkins pipeline. Those inside `parallel` are ignored: its branches
    /// share the log, so earlier runs may be another branch's.
    fn read_jenkins(&mut self, text: &str) -> Option<Boundary<'static>> {
        match text {
            "[Pipeline] parallel" => self.parallel_blocks = self.parallel_blocks.saturating_add(1),
            "[Pipeline] // parallel" => {
                self.parallel_blocks = self.parallel_blocks.saturating_sub(1)
            }
            "[Pipeline] retry" => self.retry_blocks = self.retry_blocks.saturating_add(1),
            "[Pipeline] // retry" => self.retry_blocks = self.retry_blocks.saturating_sub(1),
            _ => {}
        }
        match text {
            _ if self.parallel_blocks > 0 => None,
            "[Pipeline] retry" | "[Pipeline] // retry" => Some(Boundary::NextCommand),
            _ => (text == "Retrying" && self.retry_blocks > 0).then_some(Boundary::Retry),
        }
    }
}

/// Reads the lines of `travis_retry` and of the action nick-fields/retry.
fn retry(text: &str) -> Option<Boundary<'static>> {
    let is_retry_action =
        |reason: &str| reason.starts_with("Child_process ") || reason.starts_with("Timeout of ");
    if is_travis_retry(text) {
        Some(Boundary::Retry)
    } else if let Some(reason) = text.strip_prefix("Final attempt failed. ") {
        is_retry_action(reason).then_some(Boundary::LastAttemptFailed)
    } else {
        let (_, rest) = split_count(text.strip_prefix("Attempt ")?)?;
        is_retry_action(rest.strip_prefix(" failed. Reason: ")?).then_some(Boundary::Retry)
    }
}

/// Returns whether a line is `travis_retry`'s notice that it will run a command again.
pub(super) fn is_travis_retry(text: &str) -> bool {
    text.starts_with("The command \"") && text.contains("\" failed. Retrying, ")
}

/// Returns the environment in tox 4's `py311: commands[0]> pytest`, or in tox 3's
/// `py37 run-test: commands[0] | pytest`.
fn tox_environment(text: &str) -> Option<&str> {
    let (before, _) = text.cut(": commands[")?;
    let name = [" run-test", " runtests"].iter().find_map(|stage| before.strip_suffix(stage));
    Some(name.unwrap_or(before)).filter(|name| !name.is_empty() && !name.contains(' '))
}
