//! What gotestsum prints beside, or in place of, `go test`'s output. It shortens packages' names.
//!
//! With `--rerun-fails` it runs the failed tests again in rounds. Each round ends with a total of all
//! attempts so far, so every attempt is a result.

use foldhash::{HashMap, HashSet};

use super::{JSON, TEXT, repeats};
use crate::log::Output;
use crate::log::output::Checkpoint;
use crate::log::roster::Roster;
use crate::log::words::{Cut, Tally, split_count, split_duration};
use crate::{Granularity, TestResult, Totals, Verdict};

const TEST_KINDS: [&str; 3] = ["Test", "Example", "Fuzz"];

#[derive(Default)]
pub(super) struct Gotestsum {
    /// Since the last total.
    fresh: Vec<Attempt>,
    /// The run that closed last, which another round may continue.
    run: Option<Run>,
    /// How many of the command's runs came before the last total.
    runs_seen: usize,
    /// Where the first line after the last total came.
    start: Option<Checkpoint>,
}

struct Attempt {
    /// The package and the test, with a space between.
    name: String,
    round: u64,
    verdict: Verdict,
    seconds: Option<f64>,
    /// It is from the closing summary, which repeats what the chosen format may have printed.
    is_listed: bool,
    line: u64,
}

#[derive(Default)]
struct Run {
    attempts: Vec<Attempt>,
    rounds: u64,
    total: Totals,
    line: u64,
    passed_on: Option<PassedOn>,
    /// Its command has `-count`. Another may be echoed before the run is added.
    has_count: bool,
}

/// The results that `go test`'s own lines gave, where the format passes those on.
struct PassedOn {
    totals: Totals,
    start: Checkpoint,
    /// Their indexes in the extraction: of the first, of the last round's first, and past the last.
    first: usize,
    last_round: usize,
    end: usize,
}

impl Gotestsum {
    pub(super) fn note_start(&mut self, out: &Output) {
        self.start.get_or_insert_with(|| out.checkpoint());
    }

    /// Reads `PASS cart.TestAdds (0.15s)`, or the summary's `=== FAIL: cart TestAdds (0.15s)`.
    pub(super) fn read_result(&mut self, text: &str, line: u64) -> Option<()> {
        let listed = text.strip_prefix("=== ");
        let (word, rest) = listed.unwrap_or(text).split_once(' ')?;
        let verdict = match word.trim_end_matches(':') {
            "PASS" => Verdict::Passed,
            "FAIL" => Verdict::Failed,
            "SKIP" => Verdict::Skipped,
            _ => return None,
        };
        let (name, seconds @ Some(_)) = split_duration(rest) else { return None };
        let (name, rerun) = name.cut(" (re-run ").unwrap_or((name, ""));
        let round = split_count(rerun).map_or(0, |(round, _)| round);
        let is_listed = listed.is_some();
        let joint = if is_listed { ' ' } else { '.' };
        let is_test = |case: &str| TEST_KINDS.iter().any(|kind| case.starts_with(kind));
        let in_package = name
            .match_indices(joint)
            .map(|(at, _)| (&name[..at], &name[at + 1..]))
            .find(|(_, case)| is_test(case));
        // Only the summary names the module's root package.
        let in_root = is_test(name) && !name.split('/').next()?.contains('.');
        let (package, case) = if in_root { (".", name) } else { in_package? };
        // Jest prints `PASS unit src/cart.Test.js (5.8 s)`.
        if package.contains(' ') || case.contains(' ') || text.ends_with(" s)") {
            return None;
        }
        let name = format!("{package} {case}");
        self.fresh.push(Attempt { name, round, verdict, seconds, is_listed, line });
        Some(())
    }

    /// Reads `DONE 19 tests, 2 skipped, 6 failures, 1 error in 0.002s`, or `DONE 2 runs, 20 tests`.
    pub(super) fn read_total(&mut self, text: &str, line: u64, out: &mut Output) -> Option<()> {
        let counts = Tally::counts_first(text.strip_prefix("DONE ")?.cut_last(" in ")?.0);
        let total = counts.has(&["tests"]).then(|| Totals {
            tests: counts.sum(&["tests"]),
            failed: counts.sum(&["failure", "failures"]),
            skipped: counts.sum(&["skipped"]),
        })?;
        if counts.has(&["error", "errors"]) {
            out.suite_failure(line, "gotestsum counts errors outside the tests".to_owned());
        }
        // A format that prints each test passes nothing on, so any packages were a plain `go test`'s.
        let prints_tests = self.fresh.iter().any(|attempt| !attempt.is_listed);
        let round = self.passed_on_since_total(out).filter(|_| !prints_tests);
        let rounds = counts.sum(&["runs"]).max(1);
        if rounds == 1 {
            self.report(out);
        }
        self.start = None;
        self.runs_seen = out.command_runs.len();
        let run = self.run.get_or_insert_default();
        run.attempts.append(&mut self.fresh);
        run.passed_on = match (run.passed_on.take(), round) {
            (Some(earlier), Some(round)) => Some(PassedOn {
                totals: [earlier.totals, round.totals].into_iter().sum(),
                start: earlier.start,
                first: earlier.first,
                ..round
            }),
            (earlier, round) => earlier.or(round),
        };
        run.rounds = rounds;
        run.total = total;
        run.line = line;
        run.has_count = out.has_go_count;
        Some(())
    }

    fn passed_on_since_total(&self, out: &Output) -> Option<PassedOn> {
        let runs = out.command_runs.iter().skip(self.runs_seen);
        let packages = runs.filter(|run| run.format == TEXT.name || run.format == JSON.name);
        let first = packages.clone().next()?.first;
        let totals = packages.map(|run| run.totals).sum();
        Some(PassedOn {
            totals,
            start: self.start?,
            first,
            last_round: first,
            end: out.results.len(),
        })
    }

    /// Says whether it was in the middle of a run.
    pub(super) fn finish(mut self, out: &mut Output) -> bool {
        self.report(out);
        let is_cut_off = !self.fresh.is_empty();
        if is_cut_off {
            out.cut_off("gotestsum");
            roster(without_repeated_mentions(self.fresh)).report(TEXT.name, None, out, result);
        }
        is_cut_off
    }

    fn report(&mut self, out: &mut Output) {
        let Some(Run { attempts, rounds, total, line, passed_on, has_count }) = self.run.take()
        else {
            return;
        };
        let mut attempts = without_repeated_mentions(attempts);
        if let Some(passed_on) = passed_on {
            return passed_on.report(total, rounds, out);
        }
        if rounds > 1 {
            add_unprinted_passes(&mut attempts, rounds);
            attempts.sort_by_key(|attempt| {
                (attempt.round, attempt.round > 0 && attempt.verdict == Verdict::Failed)
            });
        }
        let mut tests = roster(attempts);
        if rounds > 1 {
            tests.mark_retried(0);
        } else if total.failed > tests.count(Verdict::Failed) {
            out.suite_failure(line, "a package failed, and names no failed test".to_owned());
        }
        let first = out.results.len();
        tests.report(TEXT.name, Some((total, line)), out, result);
        if rounds == 1 {
            repeats::fold(first, has_count, out);
        }
    }
}

impl PassedOn {
    fn report(self, total: Totals, rounds: u64, out: &mut Output) {
        // A failed attempt with no result cannot be marked as retried, and would fail the job.
        let unnamed = if rounds > 1 { 0 } else { total.failed.saturating_sub(self.totals.failed) };
        out.totals += Totals {
            tests: total.tests.saturating_sub(self.totals.tests),
            failed: unnamed,
            skipped: total.skipped.saturating_sub(self.totals.skipped),
        };
        let Some(results) = out.results.get_mut(self.first..self.end).filter(|_| rounds > 1) else {
            return;
        };
        // A parent runs once for each of its failed subtests, and a failure among those must be last.
        let last_round = &mut results[self.last_round - self.first..];
        let run = last_round.first().map_or(0, |result| result.run);
        last_round.sort_by_key(|result| result.verdict == Verdict::Failed);
        last_round.iter_mut().for_each(|result| result.run = run);
        let mut later = HashSet::default();
        for result in results.iter_mut().rev() {
            result.retried = !later.insert((result.suite.clone(), result.case.clone()));
        }
        // Where only packages are passed on, each failed one was taken to have failed outside its tests.
        if results.iter().all(|result| result.retried || result.verdict != Verdict::Failed) {
            out.excuse_since(self.start);
        }
    }
}

fn without_repeated_mentions(mut attempts: Vec<Attempt>) -> Vec<Attempt> {
    let mut printed = HashSet::default();
    attempts.retain(|attempt| {
        let key = (attempt.name.clone(), attempt.round, attempt.verdict as u8);
        if attempt.is_listed {
            return !printed.contains(&key);
        }
        printed.insert(key);
        true
    });
    attempts
}

/// Most formats name only failures. A test whose last failure was before the last round then passed.
fn add_unprinted_passes(attempts: &mut Vec<Attempt>, rounds: u64) {
    let last: HashMap<&str, usize> = attempts
        .iter()
        .enumerate()
        .map(|(index, attempt)| (attempt.name.as_str(), index))
        .collect();
    let recovered = attempts.iter().enumerate().filter(|&(index, attempt)| {
        attempt.verdict == Verdict::Failed
            && attempt.round + 1 < rounds
            && last[attempt.name.as_str()] == index
    });
    let passes: Vec<Attempt> = recovered
        .map(|(_, failure)| Attempt {
            name: failure.name.clone(),
            round: failure.round + 1,
            verdict: Verdict::Passed,
            seconds: None,
            ..*failure
        })
        .collect();
    attempts.extend(passes);
}

fn roster(attempts: Vec<Attempt>) -> Roster {
    let mut tests = Roster::default();
    tests.names_some_passes = attempts.iter().all(|attempt| attempt.is_listed);
    for Attempt { name, verdict, seconds, line, .. } in attempts {
        tests.add(&name, Some(verdict), line).seconds = seconds;
    }
    tests
}

fn result(name: &str, verdict: Verdict) -> TestResult {
    let (package, case) = name.split_once(' ').unwrap_or_default();
    TestResult::of_case(package, case, verdict, Granularity::Case)
}
