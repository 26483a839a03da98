//! Reads facts about the job from its log: its name, variables, toolchain, checkout and artifacts, its
//! runners' options, and why it failed.
//!
//! These facts later tell apart the configurations that a build's jobs run in, such as the entries
//! of a build matrix. Each submodule reads one kind of fact. This one passes lines to them, and
//! follows the sections of a Travis log to find the variables that the build's configuration set.

mod artifact_transfers;
mod cause;
mod checkout;
mod echoed_commands;
mod test_selection;
mod toolchain;
mod travis_config;

use std::sync::LazyLock;

use cause::CauseFinder;
pub(super) use cause::StepEnd;
use checkout::Checkout;
use echoed_commands::EchoedCommands;
use test_selection::TestSelection;
use toolchain::ToolchainDetector;
pub use travis_config::is_travis_variant_key;

use super::prefilter::{Prefilter, ReaderSet};
use super::text_parsing::unquote;
use super::{Line, Trigger};
use crate::supported_test_runners::add_advised_options;
use crate::{Extraction, JobFacts};

/// The section of a Travis log, which decides what a `$ export` line means.
#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    /// The start of the log, up to the first command that is not `export`. Early Travis logs export
    /// the job's variables here, with no heading.
    #[default]
    Top,
    /// The lines under `Setting environment variables from .travis.yml`, which export the job's own
    /// variables.
    Configured,
    /// The lines that export the variables from Travis's repository settings, which all jobs share
    /// and which hold credentials.
    Settings,
    Script,
}

/// Collects the facts about a job from the lines of its log.
#[derive(Default)]
pub(super) struct JobFactsReader {
    job: JobFacts,
    section: Section,
    toolchains: ToolchainDetector,
    checkout: Checkout,
    commands: EchoedCommands,
    selection: TestSelection,
    pub(super) causes: CauseFinder,
}

// The low bits are those of the rules for a failure's cause.
const SET_UP: ReaderSet = 1 << 62;
const COMMANDS: ReaderSet = 1 << 63;

/// The filter that tells which of this module's readers need a line.
static SELECTOR: LazyLock<Prefilter> = LazyLock::new(|| Prefilter::new(selections().collect()));

fn selections() -> impl Iterator<Item = (Trigger, ReaderSet)> {
    let headings =
        &["$ ", "Build system information", "Setting environment ", "Complete job name: "];
    let others = [headings, artifact_transfers::LINE_STARTS, checkout::LINE_STARTS];
    let set_up = others.into_iter().map(Trigger::Prefix).chain(toolchain::triggers());
    let commands = echoed_commands::TRIGGERS.map(|trigger| (trigger, COMMANDS));
    let rules = cause::triggers().zip(0..).map(|(trigger, index)| (trigger, 1 << index));
    set_up.map(|trigger| (trigger, SET_UP)).chain(commands).chain(rules)
}

/// Returns the patterns that select the log lines that hold facts about the job, such as its name,
/// toolchain and checkout.
pub(super) fn triggers() -> impl Iterator<Item = Trigger> {
    selections().map(|(trigger, _)| trigger).chain([echoed_commands::TOX])
}

impl JobFactsReader {
    /// Returns whether this reader needs every log line, and not only those that match its
    /// patterns. It does inside a list of variables, which a blank line ends, during
    /// actions/checkout, and while GitHub echoes a script.
    pub(super) fn wants_every_line(&self) -> bool {
        self.is_in_set_up() || self.commands.wants_every_line()
    }

    fn is_in_set_up(&self) -> bool {
        matches!(self.section, Section::Configured | Section::Settings)
            || self.checkout.wants_every_line()
    }

    /// Records any fact about the job that a log line holds. `found` has the results so far.
    pub(super) fn line(&mut self, line: Line<'_>, found: &Extraction) {
        let selected = SELECTOR.match_edges(line.text.as_bytes(), false);
        self.causes.read_line(line, selected & !(SET_UP | COMMANDS));
        // No edge selects tox's commands.
        let may_be_tox = selected == 0 && !self.is_in_set_up();
        if (selected & COMMANDS != 0 || may_be_tox || self.commands.wants_every_line())
            && let Some(command) = self.commands.read(line)
        {
            self.causes.read_command(command, found);
            self.selection.read_command(command.text);
            add_advised_options(command.text, &mut self.job.given_options);
        }
        if selected & SET_UP != 0 || self.is_in_set_up() {
            self.read_set_up(line);
        }
    }

    /// Records the job's name, a variable, a toolchain, or a detail of its checkout or artifacts.
    fn read_set_up(&mut self, Line { text, after_blank, .. }: Line<'_>) {
        self.checkout.read_line(text, self.toolchains.in_inventory, &mut self.job);
        // A blank line ends the variables under a heading, and Travis's own exports follow it.
        if after_blank && self.section != Section::Top {
            self.section = Section::Script;
        }
        if text == "Build system information" {
            (self.section, self.toolchains.in_inventory) = (Section::Script, true);
        } else if let Some(source) = text.strip_prefix("Setting environment variables from ") {
            let configured = source.contains(".travis.yml");
            self.section = if configured { Section::Configured } else { Section::Settings };
        } else if let Some(name) = text.strip_prefix("Complete job name: ") {
            self.job.name.get_or_insert_with(|| name.to_owned());
        } else if !self.read_command(text) {
            artifact_transfers::read_line(text, &mut self.job);
            self.toolchains.read_line(text.trim_start(), &mut self.job);
        }
    }

    /// Reads a shell command that Travis echoes as `$ ...`, and returns whether it exports a
    /// variable from the job's configuration or the repository's settings. Only the former are
    /// recorded.
    fn read_command(&mut self, text: &str) -> bool {
        let Some(command) = text.strip_prefix("$ ") else { return false };
        self.toolchains.in_inventory = false;
        let assignment = command.strip_prefix("export ").and_then(|rest| rest.split_once('='));
        match (assignment, self.section) {
            (Some(_), Section::Settings) => true,
            (Some(("CC" | "CXX" | "TRAVIS_COMPILER", _)), Section::Top) => false,
            (Some((name, value)), Section::Top | Section::Configured) => {
                self.job.env.insert(name.to_owned(), unquote(value).to_owned());
                true
            }
            (None, _) | (_, Section::Script) => {
                self.section = Section::Script;
                false
            }
        }
    }

    /// Writes the collected facts about the job to `extraction`. Keeps those that the test
    /// runners' parsers have set there.
    pub(super) fn finish(mut self, extraction: &mut Extraction) {
        self.toolchains.finish(&mut self.job);
        let cause = self.causes.finish(extraction);
        let JobFacts { started_at, failed, runners, ran_subset, .. } =
            std::mem::take(&mut extraction.job);
        let ran_subset = ran_subset || self.selection.is_subset(extraction.totals.failed);
        extraction.job = JobFacts { started_at, failed, cause, runners, ran_subset, ..self.job };
    }
}
