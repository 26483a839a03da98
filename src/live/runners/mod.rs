//! An order, in the form that a test runner takes. A new runner is a file here and a line in
//! [`RUNNERS`].
//!
//! Each request is one start of the runner, so that the files it writes are whole. No test may be
//! lost. So what is left out is excluded by name, which lets a new test run, and a runner spells a
//! name alike to include and to exclude it: a name that matches nothing leaves its test with the one
//! shard that runs new tests. `plugins/` holds the code that runners are given.

mod ctest;
mod directory;
mod dotnet;
mod filter;
mod go;
mod go_command;
mod instructions;
mod java;
mod jest;
mod junit5;
mod listing;
mod maven;
mod nextest;
mod nunit;
mod nunit2;
mod pytest;
mod sources;
mod surefire;
#[cfg(test)]
mod testing;
mod units;
mod xml_tree;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use directory::Directory;
pub use instructions::{Instructions, Reach};
pub use listing::read_list;

use failfirst_engine::history::Test;

pub const RUNNERS: &[Runner] = &[
    surefire::RUNNER,
    junit5::RUNNER,
    nunit::RUNNER,
    nunit2::RUNNER,
    dotnet::RUNNER,
    ctest::RUNNER,
    pytest::RUNNER,
    nextest::RUNNER,
    jest::RUNNER,
    go::RUNNER,
];

/// The file in which a plugin says what ran.
pub const OUTCOME_FILE: &str = "outcome.json";

/// A test runner that can be given an order or a filter.
pub struct Runner {
    /// What `--format` calls it.
    pub name: &'static str,
    pub about: &'static str,
    /// Returns the unit that a test belongs to: what the runner keeps together, such as a file or a
    /// class. None if its name does not tell.
    pub unit: fn(&Test) -> Option<Test>,
    /// Finds the project's units with no help from the store, so that every shard finds the same.
    /// None if the runner's plugin sees them all, and assigns them itself.
    pub find_units: Option<fn(&Context<'_>) -> Vec<Test>>,
    /// Where the results of a run can be read.
    pub results: Results,
    instruct: fn(&Selection<'_>, &Context<'_>) -> Instructions,
}

/// Where the results of a run can be read, with no option from the user.
#[derive(Clone, Copy)]
pub enum Results {
    /// In the [`OUTCOME_FILE`].
    Plugin,
    /// The same, but in the output if the runner stopped early.
    PluginOrOutput,
    /// In its output, which has one of these phrases if no test ran.
    Output { if_none_ran: &'static [&'static str] },
    /// In the reports that this finds: those written since a time. None if it cannot tell.
    Reports(fn(&Path, SystemTime) -> Option<Vec<PathBuf>>),
}

/// What a start of the runner is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The job's tests, in the runner's own order.
    #[default]
    Usual,
    /// The same, with the results left where they can be read.
    UsualWithResults,
    /// The job's tests, in our order.
    Ordered,
    /// The same, but it may stop at its first failure, since the usual order will then decide.
    OrderedUntilFailure,
    /// A few tests ahead of the job's own run. It does not matter if some are missed.
    Preview,
}

/// What a runner is to run. A listed test that the history lacks has only its `name`, as listed.
#[derive(Default)]
pub struct Selection<'a> {
    pub purpose: Purpose,
    /// In order.
    pub tests: Vec<&'a Test>,
    /// How many of the first are in units that failed last time. New tests come after them.
    pub failing: usize,
    /// How many of the first are moved if tests run in parallel. Putting all the slow ones last would
    /// leave workers idle.
    pub leading: usize,
    /// The leading tests that there is a reason to suspect, as the history has them.
    pub suspects: Vec<&'a Test>,
    /// More that run, with no place in the order.
    pub unranked: Vec<&'a Test>,
    /// Left out by a budget or a selection, or run by another shard.
    pub left_out: Vec<&'a Test>,
    /// Tests in none of the lists are run elsewhere. Otherwise they run here.
    pub only_listed: bool,
    /// The user listed the tests, so no other job runs the unnamed ones.
    pub is_listed: bool,
    /// The shard, from 0, and the number of shards, if the plugin is to assign the units.
    pub shard: Option<(usize, usize)>,
    /// Whether single cases move, and not whole units.
    pub moves_cases: bool,
}

/// Where and how the runner will be started.
pub struct Context<'a> {
    /// The working folder. Absolute.
    pub project: &'a Path,
    /// Where the files that it is given go. Absolute.
    pub out: &'a Path,
    /// The user's command, which is empty if they start it themselves.
    pub command: &'a [String],
    /// The files that earlier runs read their order from, where the runner picks their names.
    pub order_files: &'a [PathBuf],
}

impl Runner {
    pub fn named(name: &str) -> Option<&'static Self> {
        RUNNERS.iter().find(|runner| runner.name.eq_ignore_ascii_case(name))
    }

    /// Says how to start the runner for this selection.
    pub fn instruct(&self, selection: &Selection<'_>, context: &Context<'_>) -> Instructions {
        match selection.purpose == Purpose::Usual && !selection.leaves_any_out() {
            true => Instructions::default(),
            false => (self.instruct)(selection, context),
        }
    }

    /// The name of a test's unit, or else its own.
    pub fn unit_name(&self, test: &Test) -> String {
        (self.unit)(test).map_or_else(|| test.name.clone(), |unit| unit.name)
    }
}

impl Purpose {
    fn moves_tests(self) -> bool {
        !matches!(self, Self::Usual | Self::UsualWithResults)
    }
}

impl Selection<'_> {
    pub fn leaves_any_out(&self) -> bool {
        self.only_listed || !self.left_out.is_empty() || self.shard.is_some()
    }
}

impl Context<'_> {
    /// Whether the command has this option, alone or with `=` and a value.
    fn has_option(&self, option: &str) -> bool {
        self.command.iter().any(|word| word.split('=').next() == Some(option))
    }

    /// The place of a `--` or `-args` that follows the runner's own program. What comes after it is
    /// not for the runner.
    fn end_of_options(&self, program: &str) -> Option<usize> {
        let is_program = |word: &String| {
            let name = Path::new(word).file_stem().unwrap_or_default();
            name.to_string_lossy().trim_start_matches("cargo-") == program
        };
        let start = self.command.iter().position(is_program)?;
        (start..self.command.len()).find(|&at| ["--", "-args"].contains(&&*self.command[at]))
    }
}

/// A unit that is a file or a class.
fn suite_unit(name: String) -> Test {
    Test { suite: Some(name.clone()), name, ..Test::default() }
}

/// A unit that is a function, of whichever package.
fn function_unit(name: &str) -> Test {
    Test { case: Some(name.to_owned()), name: name.to_owned(), ..Test::default() }
}

/// A line for each item.
fn lines<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().fold(String::new(), |text, item| text + item.as_ref() + "\n")
}

/// A regular expression for just this text, in Java's, Go's and Rust's syntax. It holds nothing
/// that a filter's own syntax, or a file's encoding, could take for something else.
fn literal_pattern(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii_alphanumeric() || matches!(c, '_' | ':') {
            pattern.push(c);
        } else {
            pattern += &format!(r"\x{{{:x}}}", u32::from(c));
        }
    }
    pattern
}

fn is_identifier(text: &str) -> bool {
    let is_part = |c: char| c == '_' || c.is_alphanumeric();
    text.chars().all(is_part) && text.starts_with(|c: char| !c.is_numeric())
}

#[cfg(test)]
mod tests {
    use super::testing::{Project, case, selection};
    use super::*;

    #[test]
    fn the_usual_run_of_every_test_is_the_plain_command() {
        let tests = [case("a.B", "TestC")];
        for runner in RUNNERS {
            let usual = Selection { purpose: Purpose::Usual, ..selection(&tests, &[]) };
            let given = Project::new().instruct(runner, &usual);
            assert!(given.arguments.is_empty() && given.files.is_empty(), "{}", runner.name);
        }
    }

    #[test]
    fn ten_thousand_tests_fit_on_a_command_line() {
        let test = |n| case(&format!("org.example.shop.Cart{n}Test"), &format!("TestAddsItem{n}"));
        let tests: Vec<_> = (0..20_000).map(test).collect();
        for (runner, only_listed) in RUNNERS.iter().flat_map(|r| [(r, false), (r, true)]) {
            let half = Selection { only_listed, ..selection(&tests[..10_000], &tests[10_000..]) };
            let length = Project::new().instruct(runner, &half).arguments.join(" ").len();
            assert!(length < filter::ROOM + 1000, "{}: {length}", runner.name);
        }
    }

    #[test]
    fn a_unit_is_its_own_unit() {
        for runner in RUNNERS {
            let unit = (runner.unit)(&case("shop.cart.CartTest", "TestAdds")).unwrap();
            assert_eq!(runner.unit_name(&unit), unit.name, "{}", runner.name);
        }
    }

    #[test]
    fn our_arguments_go_before_those_for_the_tests() {
        for (command, end) in [("cargo nextest run -- x", Some(3)), ("sudo -- nextest run", None)] {
            let given = Project::new()
                .started_by(command)
                .instruct(&nextest::RUNNER, &selection(&[case("shop", "a")], &[]));
            assert_eq!(given.before, end, "{command}");
        }
    }
}
