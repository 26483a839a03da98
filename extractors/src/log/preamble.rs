//! The job's configuration as its log shows it: its name, its variables, and the clues to its toolchain.

use super::checkout::{self, Checkout};
use super::toolchain::{self, Clues};
use super::words::unquote;
use super::{Cue, Line, handover};
use crate::{Extraction, JobFacts};

/// Where a `$ export` stands in a Travis log.
#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    /// Before the first other command. Early logs export the job's variables here, with no heading.
    #[default]
    Top,
    /// Under the heading for `.travis.yml`.
    Configured,
    /// Under the heading for repository settings, which all jobs share and which hold credentials.
    Settings,
    Script,
}

#[derive(Default)]
pub(super) struct Preamble {
    job: JobFacts,
    section: Section,
    clues: Clues,
    checkout: Checkout,
}

pub(super) fn cues() -> impl Iterator<Item = Cue> {
    let headings =
        ["$ ", "Build system information", "Setting environment ", "Complete job name: "];
    let clues = toolchain::line_starts().filter(|start| !start.starts_with("$ "));
    clues.chain(headings).chain(handover::LINE_STARTS).chain(checkout::LINE_STARTS).map(Cue::Starts)
}

impl Preamble {
    /// Among the variables a blank line matters, and a checkout's lines have no cue.
    pub(super) fn wants_every_line(&self) -> bool {
        matches!(self.section, Section::Configured | Section::Settings)
            || self.checkout.wants_every_line()
    }

    pub(super) fn line(&mut self, Line { text, after_blank, .. }: Line<'_>) {
        self.checkout.read_line(text, self.clues.in_inventory, &mut self.job);
        // A blank line ends the variables under a heading, and Travis's own exports follow it.
        if after_blank && self.section != Section::Top {
            self.section = Section::Script;
        }
        if text == "Build system information" {
            (self.section, self.clues.in_inventory) = (Section::Script, true);
        } else if let Some(source) = text.strip_prefix("Setting environment variables from ") {
            let configured = source.contains(".travis.yml");
            self.section = if configured { Section::Configured } else { Section::Settings };
        } else if let Some(name) = text.strip_prefix("Complete job name: ") {
            self.job.name.get_or_insert_with(|| name.to_owned());
        } else if !self.read_command(text) {
            handover::read_line(text, &mut self.job);
            self.clues.read_line(text.trim_start(), &mut self.job);
        }
    }

    /// Follows the shell commands, and says whether this one set a variable of the configuration.
    fn read_command(&mut self, text: &str) -> bool {
        let Some(command) = text.strip_prefix("$ ") else { return false };
        self.clues.in_inventory = false;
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

    pub(super) fn finish(mut self, extraction: &mut Extraction) {
        self.clues.finish(&mut self.job);
        let JobFacts { started_at, failed, runners, .. } = std::mem::take(&mut extraction.job);
        extraction.job = JobFacts { started_at, failed, runners, ..self.job };
    }
}
