//! Parses the output of `cargo test`. A test's suite is the test program that holds it.

use super::test_output;
use crate::failure::FailureText;
use crate::log::suite_headings::truncate_name;
use crate::log::text_parsing::{Counts, FastSplit, parse_seconds, split_count};
use crate::log::{ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger};
use crate::{Granularity, TestResult, Totals, Verdict};

pub(in crate::log) const FORMAT: Format = Format {
    name: "libtest",
    runner: "cargo",
    triggers: &[Trigger::Prefix(&[
        "Running ",
        "Finished ",
        "Doc-tests ",
        "running ",
        "test result: ",
    ])],
    parser: || Box::<Libtest>::default(),
};

/// The most lines that are kept from under a `failures:` heading.
const MAX_LISTED: usize = 100_000;

#[derive(Default)]
struct Libtest {
    /// The test programs that Cargo has named. It prints them on standard error, which a service
    /// may show early or late.
    programs: Vec<Program>,
    runs: Vec<Run>,
    /// Whether a new `cargo test` has begun since the latest program was named.
    is_new_command: bool,
    /// The index in `runs` of a test program's run that had not ended when another began. Its tests
    /// may have started the later runs.
    outer: Option<usize>,
}

/// A test executable, or a crate's doc-tests.
#[derive(Clone, Default)]
struct Program {
    name: String,
    source: Option<String>,
    package: Option<String>,
}

#[derive(Default)]
struct Run {
    programs_before: usize,
    tests: TestList,
    in_failures: bool,
    /// Whether Cargo has printed `error: test failed` for this run's test program.
    has_died: bool,
    /// The test names under the latest `failures:` heading, with their line numbers. libtest prints
    /// that heading twice, and the names under the last one are the failed tests.
    listed: Vec<(String, u64)>,
    /// The name and failure of each test that printed one, in order.
    outputs: Vec<(String, Box<FailureText>)>,
    /// Whether the last of `outputs` is being printed.
    in_output: bool,
    closing: ClosingTotal,
}

impl Parser for Libtest {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, _: &mut Output) -> Interest {
        if self.outer.is_some() && is_part_of_run(text) {
            self.resume_outer_run();
        }
        let open = self.runs.last_mut().filter(|run| run.closing.is_none());
        if let Some(total) = total(text) {
            match open {
                Some(run) => run.closing = Some((total, number)),
                None => self.begin().closing = Some((total, number)),
            }
        } else if text.trim_start().starts_with("Finished ") && text.contains(" target(s) in ") {
            self.is_new_command = true;
        } else if let Some(mut program) = Program::read(text) {
            let is_first = std::mem::take(&mut self.is_new_command);
            let previous = self.programs.last().filter(|_| !is_first);
            program.package = program.package.take().or_else(|| program.package_after(previous));
            self.programs.push(program);
        } else if opens_run(text) && open.as_ref().is_none_or(|run| !run.in_failures) {
            self.begin();
        } else if let Some(run) = open {
            run.line(text, number);
        }
        match self.runs.last_mut().filter(|run| run.closing.is_none()) {
            Some(run) => Interest::for_run(true, run.in_failures || run.tests.running().is_some()),
            None => Interest::all_lines_if(self.outer.is_some()),
        }
    }

    fn finish(self: Box<Self>, out: &mut Output) {
        // A program with its own harness prints no run, and doc-tests can print two.
        let is_paired = self.programs.len() == self.runs.len();
        for (index, run) in self.runs.into_iter().enumerate() {
            let index = if is_paired { Some(index) } else { run.programs_before.checked_sub(1) };
            run.emit(&index.map(|index| self.programs[index].clone()).unwrap_or_default(), out);
        }
    }
}

impl Libtest {
    /// Drops the runs that began while the unfinished run at index `outer` was open. It is called
    /// when more test lines follow their totals, which shows that the outer run's tests started
    /// them.
    fn resume_outer_run(&mut self) {
        // A run with more tests than its total shared the console with another, and was not inside
        // it.
        let is_whole =
            |run: &Run| run.closing.is_some_and(|(total, _)| run.tests.len() as u64 <= total.tests);
        if self.runs.last().is_some_and(is_whole)
            && let Some(outer) = self.outer.take()
        {
            self.runs.truncate(outer + 1);
            self.programs.truncate(self.runs[outer].programs_before);
        }
    }

    fn begin(&mut self) -> &mut Run {
        let index = self.runs.len();
        if self.runs.last().is_some_and(|run| run.closing.is_none() && !run.has_died) {
            self.outer.get_or_insert(index - 1);
        }
        self.runs.push(Run { programs_before: self.programs.len(), ..Run::default() });
        &mut self.runs[index]
    }
}

impl Program {
    /// Parses `Running tests/page.rs (target/debug/deps/page-42613116d466097b)` or
    /// `Doc-tests shop`.
    fn read(text: &str) -> Option<Self> {
        let text = text.trim_start();
        if let Some(name) = text.strip_prefix("Doc-tests ") {
            let name = truncate_name(name).to_owned();
            return Some(Self { package: Some(name.clone()), name, source: None });
        }
        let command = text.strip_prefix("Running ")?;
        let (source, path) = match command.strip_suffix(')').and_then(|c| c.cut_last(" (")) {
            Some((target, path)) => (target.rsplit(' ').next(), path),
            None => (None, command.trim_matches('`').split(' ').next()?),
        };
        let source = source.filter(|file| file.ends_with(".rs"));
        let (name, hash) = path.rsplit(['/', '\\']).next()?.rsplit_once('-')?;
        let hash = hash.trim_end_matches(".exe");
        (hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| Self {
            name: truncate_name(name).to_owned(),
            source: source.map(|s| truncate_name(s).replace('\\', "/")),
            package: None,
        })
    }

    /// Infers this program's package from the `previous` program, since Cargo prints no package
    /// name. It runs a package's library and main program first, so the last of those names the
    /// package. The programs in `tests/` follow in order of name, and one that is out of order
    /// belongs to a package with no unit tests.
    fn package_after(&self, previous: Option<&Self>) -> Option<String> {
        let is_in = |program: &Self, folder: &str| {
            program.source.as_ref().is_some_and(|source| source.starts_with(folder))
        };
        self.source.as_ref()?;
        let with_source = previous.filter(|previous| previous.source.is_some());
        let inherited = with_source.and_then(|previous| previous.package.clone());
        if is_in(self, "src/bin/") {
            inherited.or_else(|| Some(self.name.clone()))
        } else if is_in(self, "src/") {
            Some(self.name.clone())
        } else {
            let starts_over = |previous: &Self| {
                is_in(previous, "tests/") && is_in(self, "tests/") && previous.name >= self.name
            };
            inherited.filter(|_| !previous.is_some_and(starts_over))
        }
    }
}

impl Run {
    fn line(&mut self, text: &str, number: u64) {
        self.has_died |= text.starts_with("error: test failed");
        self.read_output(text);
        if text.ends_with("failures:") {
            self.in_failures = true;
            self.listed.clear();
        } else if self.in_failures {
            // Captured output is indented like that too.
            self.listed.truncate(MAX_LISTED);
            self.listed.extend(text.strip_prefix("    ").map(|name| (name.to_owned(), number)));
        } else if let Some((name, rest)) = started(text) {
            let test = self.tests.add(without_mode(name), None, number);
            (test.verdict, test.seconds) = outcome(rest);
        } else if let Some(name) = text.strip_suffix(" --- FAILED") {
            self.tests.add(without_mode(name), Some(Verdict::Failed), number);
        } else if let Some(test) = self.tests.running() {
            (test.verdict, test.seconds) = outcome(text);
        }
    }

    /// Reads a test's captured output or, with `--nocapture`, its panic.
    fn read_output(&mut self, text: &str) {
        let name = if self.in_failures {
            text.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"))
        } else {
            test_output::panicking_thread(text)
        };
        if let Some(name) = name {
            self.outputs.truncate(MAX_LISTED);
            self.outputs.push((name.to_owned(), Box::default()));
            self.in_output = true;
        }
        let is_runner_s = || {
            text == "failures:"
                || !self.in_failures && (started(text).is_some() || outcome(text).0.is_some())
        };
        self.in_output = self.in_output && !is_runner_s();
        if let Some((_, failure)) = self.outputs.last_mut().filter(|_| self.in_output) {
            test_output::read(failure, text);
        }
    }

    fn emit(mut self, program: &Program, out: &mut Output) {
        match self.closing {
            Some((total, _)) => {
                for (name, line) in self.listed.iter().rev().take(total.failed as usize).rev() {
                    self.tests.merge_mention(name, Verdict::Failed, *line);
                }
                // trybuild reports its files as if they were tests.
                if self.tests.len() as u64 > total.tests {
                    self.tests.retain(|test| !test.name.ends_with(".rs"));
                }
                self.tests.infer_passes(total);
            }
            None => out.cut_off("cargo test"),
        }
        for (name, failure) in self.outputs {
            if let Some(test) = self.tests.find(&name) {
                test.failure = Some(failure);
            }
        }
        self.tests.emit(FORMAT.name, self.closing, out, |name, verdict| TestResult {
            module: program.source.clone(),
            package: program.package.clone(),
            ..TestResult::of_case(&program.name, name, verdict, Granularity::Case)
        });
    }
}

fn is_part_of_run(text: &str) -> bool {
    total(text).is_some() || started(text).is_some() || text == "failures:"
}

fn opens_run(text: &str) -> bool {
    let counted = text.strip_prefix("running ").and_then(split_count);
    matches!(counted, Some((_, " test" | " tests")))
}

/// Splits a test's line, such as `test adds ... ok`, into the name and the outcome.
fn started(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.strip_prefix("test ")?.cut(" ...")?;
    Some((name.trim_end(), rest.trim_start()))
}

/// Strips a mode such as ` - should panic` from a test's name, as the list of failures does.
fn without_mode(name: &str) -> &str {
    let modes = [" - should panic", " - compile fail", " - compile"];
    modes.iter().find_map(|mode| name.strip_suffix(mode)).unwrap_or(name)
}

/// Parses a test's outcome: `ok`, or with `--report-time`, `ok <0.150s>`.
fn outcome(text: &str) -> (Option<Verdict>, Option<f64>) {
    let timed = text.strip_suffix('>').and_then(|rest| rest.cut_last(" <"));
    let (word, seconds) = timed.map_or((text, None), |(word, time)| (word, parse_seconds(time)));
    let verdict = match word {
        "ok" => Some(Verdict::Passed),
        "FAILED" | "FAILED (time limit exceeded)" => Some(Verdict::Failed),
        _ if word == "ignored" || word.starts_with("ignored, ") => Some(Verdict::Skipped),
        _ => word.starts_with("bench: ").then_some(Verdict::Passed),
    };
    (verdict, seconds)
}

/// Parses the total of `cargo test`: `test result: ok. 4 passed; 0 failed; 1 ignored; 0 measured`.
fn total(text: &str) -> Option<Totals> {
    let counts = Counts::before_labels(text.strip_prefix("test result: ")?.cut(". ")?.1);
    let failed = counts.sum(&["failed"]);
    let skipped = counts.sum(&["ignored"]);
    let tests = counts.sum(&["passed", "measured"]) + failed + skipped;
    counts.has(&["ignored"]).then_some(Totals { tests, failed, skipped })
}
