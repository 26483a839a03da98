//! `failfirst order`: puts a CI job's tests in order, and prints them or starts their runner.
//! `failfirst select` runs the same code, but keeps only the tests picked for the code change.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser};
use failfirst_engine::coverage::Objectives;
use failfirst_engine::prioritize::{Policy, Selector, Strategy};
use failfirst_engine::score::Budget;

use super::job_options::{CoverageArgs, JobArgs};
use super::options::{STRATEGIES, check_not_input, choice, open_or_stdin, policies_help};
use super::runner_process::ProcessSupervisor;
use super::{Console, Error};
use crate::common::files::{AtPath, FileError, write_atomically};
use crate::common::format_numbers::duration;
use crate::common::text_table::TextTable;
use crate::live::runners::{RUNNERS, Runner, parse_test_list};
use crate::live::{
    Launch, LiveJob, Order, OrderOutcome, OrderedTest, RunnerArguments, RunnerOptions, Schedule,
    SelectOutcome,
};

/// The default `--format`, which prints a test on each line and needs no runner.
const LINES: &str = "lines";
const EXAMPLES: &str = "Examples:\n  failfirst order --variant linux --tests tests.txt --budget 10m --rest later.txt\n  \
    failfirst order --format pytest -- pytest --junitxml=report.xml\n  \
    failfirst order --coverage lcov.info --policy additional";

// The options that decide the order itself, whoever runs the tests.
#[derive(clap::Args)]
struct OrderOptions {
    /// The tests or suites to order, one a line; - is standard input [default: the variant's current tests]
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
    /// The policy that orders them [default: auto; for `order --coverage`, echelon]
    #[arg(long, value_name = "P")]
    policy: Option<Policy>,
    #[command(flatten)]
    coverage: CoverageArgs,
    /// Learn from every variant (wts), or from this one alone (vts)
    #[arg(long, default_value = "wts", ignore_case = true, value_parser = choice(STRATEGIES))]
    strategy: Strategy,
    /// How much this job may run, by expected durations: 10m, 50% or 200tests
    #[arg(long, value_name = "B", default_value = "100%")]
    budget: Budget,
    /// Write the tests that are left out to this file, one a line
    #[arg(long, value_name = "FILE")]
    rest: Option<PathBuf>,
    /// Show each test's chance of failing, its cost and the reason for its rank
    #[arg(long)]
    explain: bool,
    /// Fail if the store, the change or the needed coverage cannot be read, which by default is only a warning
    #[arg(long)]
    strict: bool,
    /// The same seed gives the same order
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Balance the shards by this file from `failfirst plan`; give every shard the same
    #[arg(long, value_name = "FILE", env = "FAILFIRST_PLAN", hide_env_values = true)]
    plan: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    options: OrderOptions,
    /// For a runner, print its arguments, a line for each time that it must be started
    #[arg(long, value_name = "F", default_value = LINES, ignore_case = true, value_parser = formats())]
    format: String,
    /// The folder for the files that a runner is given
    #[arg(long, value_name = "DIR", default_value = ".failfirst-order")]
    out: PathBuf,
    /// What is reordered for a runner: the whole units that it keeps together, such as files or classes, or single cases
    #[arg(long, value_name = "U", default_value = "whole", ignore_case = true, value_parser = choice(&[("whole", Unit::Whole), ("case", Unit::Case)]))]
    unit: Unit,
    /// The tests do not depend on their order, so trust a failure without rerunning in the usual order
    #[arg(long)]
    independent: bool,
    /// Run the tests as the order.json of an earlier run says, with no check
    #[arg(long, value_name = "FILE", requires = "command", conflicts_with_all = ["tests", "policy", "budget", "shard", "rest", "explain"])]
    repeat: Option<PathBuf>,
    /// Start this runner with those arguments, and exit with its status
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    job: JobArgs,
}

/// The values of `--unit`: whether whole files or classes are reordered, or single test cases.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Whole,
    Case,
}

/// Returns the text that follows the options in `order --help`.
pub(super) fn help() -> String {
    format!("{}\n\n{EXAMPLES}", policies_help())
}

/// Returns the parser of `--format`, which accepts `lines` and the name of each runner.
fn formats() -> PossibleValuesParser {
    let runners = RUNNERS.iter().map(|one| PossibleValue::new(one.name).help(one.description));
    let lines = PossibleValue::new(LINES).help("A test a line");
    PossibleValuesParser::new([lines].into_iter().chain(runners))
}

/// Runs `failfirst order` or, with `objectives`, `failfirst select`.
pub(super) fn run(
    args: Args,
    objectives: Option<Objectives>,
    console: &Console,
) -> Result<(), Error> {
    let runner = Runner::named(&args.format);
    if runner.is_none() && !args.command.is_empty() {
        return Err(Error::Usage("say which runner the command is, with --format".to_owned()));
    }
    let job = args.job.into_job()?;
    let out = &*args.out;
    let command = &*args.command;
    if let Some((file, runner)) = args.repeat.zip(runner) {
        let schedule = Schedule::read(&file)?;
        let launch = Launch { job: &job, runner, schedule, out, checks_order: false };
        return launch_or_print(launch, command, console);
    }
    let runner_options = runner.map(|runner| RunnerOptions {
        runner,
        command: command.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        moves_cases: args.unit == Unit::Case,
        is_checked: !args.independent && !command.is_empty(),
    });
    let selector = objectives.map(|objectives| Selector {
        objectives,
        keeps_front: console.is_json(),
        ignores: job.config.select.ignored_paths(),
    });
    let explain = args.options.explain;
    let rest = args.options.rest.clone();
    let order = args.options.into_order(job, None, selector, runner_options, console)?;
    let mut ordered = run_order(&order, console)?;
    match apply_budget(&order, &mut ordered, rest.as_deref()) {
        // If no later job can be told which tests were left out, they must all run now.
        Err(crate::Error::File(cause)) if !command.is_empty() => {
            let supervisor = &mut ProcessSupervisor::new(console);
            return forward_status(Launch::run_unchanged(command, supervisor, &cause));
        }
        applied => applied?,
    }

    let selected = ordered.selected.take();
    let schedule = ordered.schedule.take();
    let (chosen, deferred) = ordered.split();
    let Some((runner, schedule)) = runner.zip(schedule) else {
        return Ok(match (explain, selected) {
            (true, _) => console.result(&ordered.steps, || explanation(&chosen, &deferred)),
            (false, Some(selected)) => {
                let tests = chosen.iter().map(|step| step.test.name.clone()).collect();
                console.result(&[SelectOutcome { tests, ..selected }], || lines(&chosen))
            }
            (false, None) => console.result(&chosen, || lines(&chosen)),
        }?);
    };
    if explain {
        console.message("note", &format!("the order is:\n{}", explanation(&chosen, &deferred)));
    }
    let launch = Launch { job: &order.job, runner, schedule, out, checks_order: !args.independent };
    launch_or_print(launch, command, console)
}

impl Args {
    /// Orders the tests for no particular runner, and returns them all, each marked as running or
    /// left out. `lines`, if given, replaces the lines of a `--tests` file.
    pub(super) fn steps(
        self,
        lines: Option<Vec<String>>,
        console: &Console,
    ) -> Result<Vec<OrderedTest>, Error> {
        let rest = self.options.rest.clone();
        let list = lines.map(|lines| lines.join("\n"));
        let order = self.options.into_order(self.job.into_job()?, list, None, None, console)?;
        let mut ordered = run_order(&order, console)?;
        apply_budget(&order, &mut ordered, rest.as_deref())?;
        Ok(ordered.steps)
    }
}

impl OrderOptions {
    /// Converts the options to an [`Order`] request: checks them, reads the list of tests to order,
    /// and fills in the defaults.
    ///
    /// `list` is the text of the list, for a caller that has no `--tests` file.
    fn into_order(
        self,
        job: LiveJob,
        list: Option<String>,
        selector: Option<Selector>,
        runner: Option<RunnerOptions>,
        console: &Console,
    ) -> Result<Order, Error> {
        let Self { tests: list_file, policy, strategy, seed, budget, strict, plan, rest, .. } =
            self;
        let coverage = self.coverage.given();
        let inputs = [list_file.as_slice(), &coverage.paths, plan.as_slice()].concat();
        rest.iter().try_for_each(|rest| check_not_input(rest, &inputs))?;
        let list = list_file.as_deref().map(read_text).transpose()?.or(list);
        let by_coverage = !coverage.paths.is_empty() && selector.is_none();
        let default_policy = if by_coverage { Policy::echelon } else { Policy::default };
        let order = Order {
            job,
            tests: list.map(|list| parse_test_list(&list).into_iter().map(str::to_owned).collect()),
            policy: policy.unwrap_or_else(default_policy),
            strategy,
            seed,
            coverage,
            selector,
            budget,
            strict,
            is_dry_run: self.explain && runner.is_none(),
            runner,
            plan,
            own_files: [&inputs, rest.as_slice()].concat(),
        };
        if order.tests.as_ref().is_some_and(Vec::is_empty) {
            if list_file.is_some_and(|file| order.is_empty_rest(&file)) {
                console.message("note", &"--tests lists no test, since nothing was left out");
            } else if order.runner.is_some() {
                return Err(crate::Error::EmptyTestList.into());
            } else {
                console.message("warning", &"--tests lists no test, so none is run");
            }
        }
        Ok(order)
    }
}

/// Computes an order, and reports its warnings and notes.
fn run_order(order: &Order, console: &Console) -> Result<OrderOutcome, crate::Error> {
    let ordered = order.run(console)?;
    console.warnings(ordered.warnings.iter());
    ordered.notes.iter().for_each(|note| console.message("note", note));
    Ok(ordered)
}

/// Writes the names of the tests that this job leaves out to the file `rest` (`--rest`). Then fails
/// if no test at all fits `--budget`, unless the order is only being shown by `--explain`.
fn apply_budget(
    order: &Order,
    ordered: &mut OrderOutcome,
    rest: Option<&Path>,
) -> Result<(), crate::Error> {
    if let Some(rest) = rest {
        write_atomically(rest, |file| {
            ordered.rest.iter().try_for_each(|name| writeln!(file, "{name}"))
        })?;
        if !order.is_dry_run && ordered.steps.iter().all(|step| step.runs) {
            // If this note is lost, the later job refuses the empty list and says why.
            let _ = order.note_empty_rest(rest);
        }
    }
    ordered.refusal.take().filter(|_| !order.is_dry_run).map_or(Ok(()), Err)
}

/// Starts the test runner's command or, with none, prints the arguments to start it with.
fn launch_or_print(
    launch: Launch<'_>,
    command: &[OsString],
    console: &Console,
) -> Result<(), Error> {
    if !command.is_empty() {
        return forward_status(launch.run(command, &mut ProcessSupervisor::new(console)));
    }
    let arguments = launch.arguments().unwrap_or_else(|cause| RunnerArguments::unchanged(&cause));
    console.warnings(arguments.warnings.iter());
    Ok(console.result(&[&arguments], || shell_lines(&arguments))?)
}

/// Turns a test runner's non-zero exit status into [`Error::Runner`], so that failfirst exits with
/// the same status.
fn forward_status(status: Result<u8, crate::Error>) -> Result<(), Error> {
    match status? {
        0 => Ok(()),
        status => Err(Error::Runner(status)),
    }
}

/// Reads a file, or standard input for `-`, as UTF-8 or as UTF-16 with a byte order mark.
fn read_text(path: &Path) -> Result<String, FileError> {
    let input = open_or_stdin(path)?;
    io::read_to_string(encoding_rs_io::DecodeReaderBytes::new(input)).at("read", path)
}

fn lines(steps: &[&OrderedTest]) -> String {
    steps.iter().flat_map(|step| [&step.test.name, "\n"]).collect()
}

/// Formats the table of `--explain`, with the tests that are left out last.
fn explanation(chosen: &[&OrderedTest], deferred: &[&OrderedTest]) -> String {
    let mut grid = TextTable::new(2, ["test", "reason", "chance", "cost"].map(str::to_owned));
    let unknown = || "-".to_owned();
    for step in chosen.iter().chain(deferred) {
        let left_out = (!step.runs).then_some("left out");
        let reason =
            left_out.into_iter().chain(step.reason.as_deref()).collect::<Vec<_>>().join(": ");
        grid.push_row([
            step.test.name.clone(),
            reason,
            step.chance.map_or_else(unknown, |chance| format!("{:.2}%", 100.0 * chance)),
            step.expected_seconds.map_or_else(unknown, duration),
        ]);
    }
    grid.to_string()
}

/// Formats a runner's arguments for a POSIX shell, with a line for each time that it must start.
fn shell_lines(arguments: &RunnerArguments) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    let line =
        |run: &Vec<String>| quoter.join(run.iter().map(String::as_str)).unwrap_or_default() + "\n";
    arguments.runs.iter().map(line).collect()
}
