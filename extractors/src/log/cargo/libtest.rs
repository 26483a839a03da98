//! `cargo test`. A test's suite is the program that holds it.

use crate::log::outline::heading;
use crate::log::roster::{Closing, Roster};
use crate::log::words::{self, Cut, Tally, split_count};
use crate::log::{Attention, Cue, Format, Line, Output, Parser};
use crate::{Granularity, TestResult, Totals, Verdict};

pub(in crate::log) const FORMAT: Format = Format {
    name: "libtest",
    runner: "cargo",
    cues: &[
        Cue::Starts("Running "),
        Cue::Starts("Finished "),
        Cue::Starts("Doc-tests "),
        Cue::Starts("running "),
        Cue::Starts("test result: "),
    ],
    parser: || Box::<Libtest>::default(),
};

const MAX_LISTED: usize = 100_000;

#[derive(Default)]
struct Libtest {
    /// Cargo names each program on standard error, which a service may show early or late.
    programs: Vec<Program>,
    runs: Vec<Run>,
    /// The latest program is of an earlier `cargo test`.
    is_new_command: bool,
    /// The index of a run that was still open when another began.
    outer: Option<usize>,
}

#[derive(Clone, Default)]
struct Program {
    name: String,
    source: Option<String>,
    package: Option<String>,
}

#[derive(Default)]
struct Run {
    programs_before: usize,
    tests: Roster,
    in_failures: bool,
    /// Cargo has said that its program failed.
    has_died: bool,
    /// The names under the latest `failures:`. Those under the last one are the failed tests.
    listed: Vec<(String, u64)>,
    closing: Closing,
}

impl Parser for Libtest {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, _: &mut Output) -> Attention {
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
            Some(run) => Attention::of_run(true, run.in_failures || run.tests.running().is_some()),
            None => Attention::every_line_if(self.outer.is_some()),
        }
    }

    fn finish(self: Box<Self>, out: &mut Output) {
        // A program with its own harness prints no run, and doc-tests can print two.
        let is_paired = self.programs.len() == self.runs.len();
        for (place, run) in self.runs.into_iter().enumerate() {
            let place = if is_paired { Some(place) } else { run.programs_before.checked_sub(1) };
            run.report(&place.map(|place| self.programs[place].clone()).unwrap_or_default(), out);
        }
    }
}

impl Libtest {
    /// A run's line has come after a total, so the runs since `outer` were started by its tests.
    fn resume_outer_run(&mut self) {
        // A run with more tests than its total shared the console with another, and was not inside it.
        let is_whole = |run: &Run| {
            run.closing.is_some_and(|(total, _)| run.tests.tests.len() as u64 <= total.tests)
        };
        if self.runs.last().is_some_and(is_whole)
            && let Some(outer) = self.outer.take()
        {
            self.runs.truncate(outer + 1);
            self.programs.truncate(self.runs[outer].programs_before);
        }
    }

    fn begin(&mut self) -> &mut Run {
        let place = self.runs.len();
        if self.runs.last().is_some_and(|run| run.closing.is_none() && !run.has_died) {
            self.outer.get_or_insert(place - 1);
        }
        self.runs.push(Run { programs_before: self.programs.len(), ..Run::default() });
        &mut self.runs[place]
    }
}

impl Program {
    /// Reads `Running tests/page.rs (target/debug/deps/page-42613116d466097b)` or `Doc-tests shop`.
    fn read(text: &str) -> Option<Self> {
        let text = text.trim_start();
        if let Some(name) = text.strip_prefix("Doc-tests ") {
            return Some(Self {
                name: heading(name).to_owned(),
                source: None,
                package: Some(heading(name).to_owned()),
            });
        }
        let command = text.strip_prefix("Running ")?;
        let (source, path) = match command.strip_suffix(')').and_then(|c| c.cut_last(" (")) {
            Some((target, path)) => {
                (target.rsplit(' ').next().filter(|s| s.ends_with(".rs")), path)
            }
            None => (None, command.trim_matches('`').split(' ').next()?),
        };
        let (name, hash) = path.rsplit(['/', '\\']).next()?.rsplit_once('-')?;
        let hash = hash.trim_end_matches(".exe");
        (hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| Self {
            name: heading(name).to_owned(),
            source: source.map(|s| heading(s).replace('\\', "/")),
            package: None,
        })
    }

    /// Cargo prints no package's name. It runs a package's library and main program first, so the
    /// last of those stands for the package. The programs in `tests/` follow in order of name, and
    /// one that is out of order belongs to a package with no unit tests.
    fn package_after(&self, previous: Option<&Self>) -> Option<String> {
        let is_in = |program: &Self, folder: &str| {
            program.source.as_ref().is_some_and(|source| source.starts_with(folder))
        };
        let inherited = previous
            .filter(|previous| previous.source.is_some())
            .and_then(|previous| previous.package.clone());
        self.source.as_ref()?;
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

    fn report(mut self, program: &Program, out: &mut Output) {
        match self.closing {
            Some((total, _)) => {
                for (name, line) in self.listed.iter().rev().take(total.failed as usize).rev() {
                    self.tests.mention(name, Verdict::Failed, *line);
                }
                // trybuild reports its files as if they were tests.
                if self.tests.tests.len() as u64 > total.tests {
                    self.tests.retain(|test| !test.name.ends_with(".rs"));
                }
                self.tests.pass_the_rest(total);
            }
            None => out.cut_off("cargo test"),
        }
        self.tests.report(FORMAT.name, self.closing, out, |name, verdict| TestResult {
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

/// Splits `test adds ... ok`.
fn started(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.strip_prefix("test ")?.cut(" ...")?;
    Some((name.trim_end(), rest.trim_start()))
}

/// The list of failures leaves these out.
fn without_mode(name: &str) -> &str {
    let modes = [" - should panic", " - compile fail", " - compile"];
    modes.iter().find_map(|mode| name.strip_suffix(mode)).unwrap_or(name)
}

/// Reads `ok`, or with `--report-time`, `ok <0.150s>`.
fn outcome(text: &str) -> (Option<Verdict>, Option<f64>) {
    let timed = text.strip_suffix('>').and_then(|rest| rest.cut_last(" <"));
    let (word, seconds) = timed.map_or((text, None), |(word, time)| (word, words::seconds(time)));
    let verdict = match word {
        "ok" => Some(Verdict::Passed),
        "FAILED" | "FAILED (time limit exceeded)" => Some(Verdict::Failed),
        _ if word == "ignored" || word.starts_with("ignored, ") => Some(Verdict::Skipped),
        _ => word.starts_with("bench: ").then_some(Verdict::Passed),
    };
    (verdict, seconds)
}

/// Reads `test result: ok. 4 passed; 0 failed; 1 ignored; 0 measured`.
fn total(text: &str) -> Option<Totals> {
    let counts = Tally::counts_first(text.strip_prefix("test result: ")?.cut(". ")?.1);
    let failed = counts.sum(&["failed"]);
    let skipped = counts.sum(&["ignored"]);
    let tests = counts.sum(&["passed", "measured"]) + failed + skipped;
    counts.has(&["ignored"]).then_some(Totals { tests, failed, skipped })
}
