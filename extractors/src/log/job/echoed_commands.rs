//! Finds the commands that a service, a shell or a task runner echoes before it runs them.

use crate::log::text_parsing::FastSplit;
use crate::log::{Line, Trigger};

/// The most lines of a GitHub step's script that are read, in case the line after it is lost.
const MAX_SCRIPT_LINES: u64 = 200;

/// The prompts of npm and nox.
const TOOL_PROMPTS: &[&str] = &["> ", "nox > "];

/// The starts of the test commands that Make echoes, with no prompt.
const BARE_COMMANDS: &[&str] =
    &["pytest ", "py.test ", "python -m ", "python3 -m ", "go test ", "gotestsum ", "bundle exec "];

/// The patterns that select the log lines that may start with a command's prompt.
pub(super) const TRIGGERS: [Trigger; 3] = [
    Trigger::Prefix(&["$ ", "+ ", "Run "]),
    Trigger::Prefix(TOOL_PROMPTS),
    Trigger::Prefix(BARE_COMMANDS),
];

/// Part of tox's `commands[0]`, which the wrapper commands search for anyway.
pub(super) const TOX: Trigger = Trigger::Contains(&["nds["]);

/// A command that a log echoes.
#[derive(Clone, Copy)]
pub(super) struct Command<'a> {
    pub(super) text: &'a str,
    pub(super) echo: Echo,
}

/// How a command is echoed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Echo {
    /// After `$ `, as Travis, GitLab and Yarn do.
    Prompt,
    /// In the script of a GitHub step, which is echoed whole before any of it runs.
    FirstLineOfScript,
    LaterLineOfScript,
    /// After `+ `, by a shell that echoes every command.
    Trace,
    /// By a tool that the step runs.
    Tool,
}

/// Picks the echoed commands out of a log's lines.
#[derive(Default)]
pub(super) struct EchoedCommands {
    /// The number of lines that may remain of the GitHub step's script that is being echoed.
    script_lines: u64,
    /// What followed `Run ` on the last line. If that was a step's heading, its script repeats it.
    heading: Option<String>,
}

impl EchoedCommands {
    /// Returns whether every log line is needed, as while GitHub echoes a script.
    pub(super) fn wants_every_line(&self) -> bool {
        self.heading.is_some() || self.script_lines > 0
    }

    /// Returns the command that a line echoes, if any.
    pub(super) fn read<'a>(&mut self, Line { text, .. }: Line<'a>) -> Option<Command<'a>> {
        let command = |text, echo| Some(Command { text, echo });
        if self.heading.take().is_some_and(|heading| heading == text) {
            self.script_lines = MAX_SCRIPT_LINES;
            return command(text, Echo::FirstLineOfScript);
        } else if self.script_lines > 0 && !text.starts_with("shell: ") {
            self.script_lines -= 1;
            let is_comment = text.trim_start().starts_with('#');
            return command(text, Echo::LaterLineOfScript).filter(|_| !is_comment);
        }
        self.script_lines = 0;
        if let Some(text) = text.strip_prefix("$ ") {
            command(text, Echo::Prompt)
        } else if let Some(text) = text.strip_prefix("+ ") {
            command(text, Echo::Trace)
        } else if let Some(text) = text.strip_prefix("Run ") {
            self.heading = Some(text.to_owned());
            None
        } else if let Some(text) = TOOL_PROMPTS.iter().find_map(|prompt| text.strip_prefix(prompt))
        {
            // Gradle's headings have npm's prompt.
            command(text, Echo::Tool).filter(|_| !text.starts_with("Task :"))
        } else if BARE_COMMANDS.iter().any(|start| text.starts_with(start)) {
            command(text, Echo::Tool)
        } else {
            let (_, numbered) = text.cut(": commands[")?;
            command(numbered.split_once(['>', '|'])?.1.trim_start(), Echo::Tool)
        }
    }
}
