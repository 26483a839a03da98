//! Parses what gotestsum prints beside, or instead of, the output of `go test`. It shortens package
//! names.
//!
//! With `--rerun-fails` it runs the failed tests again in rounds. Each round ends with a total of
//! all attempts so far, so every attempt is a result.

use foldhash::{HashMap, HashSet};

use super::{JSON_FORMAT_NAME, TEXT_FORMAT_NAME, repeated_names, test_log, verdict_of};
use crate::failure::FailureText;
use crate::log::parser_output::Checkpoint;
use crate::log::text_parsing::{Counts, FastSplit, split_count, split_duration};
use crate::log::{Output, TestList};
use crate::{Granularity, TestResult, Totals, Verdict};

const TEST_KINDS: [&str; 3] = ["Test", "Example", "Fuzz"];

/// Reads gotestsum's own lines, on behalf of the parser of `go test`.
#[derive(Default)]
pub(super) struct Gotestsum {
    /// The attempts printed since the last total.
    pending: Vec<Attempt>,
    /// The gotestsum run whose `DONE` total was read last. Another round of `--rerun-fails` may
    /// continue it.
    run: Option<Run>,
    /// The length of `Output::command_runs` at gotestsum's last `DONE` total. Later entries belong
    /// to the next total.
    runs_seen: usize,
    /// The state of the log's results at the first line after gotestsum's last `DONE` total, which
    /// is where the current round of tests began.
    start: Option<Checkpoint>,
}

/// One execution of a test, in the first round or in a round of reruns.
struct Attempt {
    /// The package and the test, with a space between.
    name: String,
    round: u64,
    verdict: Verdict,
    seconds: Option<f64>,
    /// Whether the attempt is from the closing summary, which repeats what the chosen format may
    /// have printed.
    is_listed: bool,
    line: u64,
    failure: Option<Box<FailureText>>,
}

#[derive(Default)]
struct Run {
    attempts: Vec<Attempt>,
    rounds: u64,
    total: Totals,
    line: u64,
    passed_through: Option<PassedThrough>,
    /// Whether the run's command has `-count`. It is saved, since another command may be echoed
    /// before the run is emitted.
    has_count: bool,
}

/// The results parsed from `go test`'s own lines, where gotestsum's format passes those through.
struct PassedThrough {
    totals: Totals,
    start: Checkpoint,
    /// The index, among all the log's results, of the first one that gotestsum passed through from
    /// `go test`.
    first: usize,
    /// The index, among all the log's results, of the first one from gotestsum's last round of
    /// tests.
    last_round: usize,
    /// The index, among all the log's results, just past the last one that gotestsum passed
    /// through.
    end: usize,
}

impl Gotestsum {
    /// Records the state of the log's results as the start of a round of tests, if this is the
    /// first line since gotestsum's last `DONE` total.
    pub(super) fn note_start(&mut self, out: &Output) {
        self.start.get_or_insert_with(|| out.checkpoint());
    }

    /// Reads `PASS cart.TestAdds (0.15s)`, or the summary's `=== FAIL: cart TestAdds (0.15s)`.
    pub(super) fn read_result(&mut self, text: &str, line: u64) -> Option<()> {
        let listed = text.strip_prefix("=== ");
        let (word, rest) = listed.unwrap_or(text).split_once(' ')?;
        let verdict = verdict_of(word.trim_end_matches(':'))?;
        let (name, seconds @ Some(_)) = split_duration(rest) else { return None };
        let (name, rerun) = name.cut(" (re-run ").unwrap_or((name, ""));
        let round = split_count(rerun).map_or(0, |(round, _)| round);
        let is_listed = listed.is_some();
        let separator = if is_listed { ' ' } else { '.' };
        let is_test = |case: &str| TEST_KINDS.iter().any(|kind| case.starts_with(kind));
        let in_package = name
            .match_indices(separator)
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
        self.pending.push(Attempt {
            name,
            round,
            verdict,
            seconds,
            is_listed,
            line,
            failure: None,
        });
        Some(())
    }

    /// Reads a line under an entry of the summary.
    pub(super) fn read_log(&mut self, text: &str) {
        if let Some(attempt) =
            self.pending.last_mut().filter(|last| last.is_listed && test_log::is_log(text))
        {
            test_log::read(&mut attempt.failure, text);
        }
    }

    /// Reads `DONE 19 tests, 2 skipped, 6 failures, 1 error in 0.002s`, or `DONE 2 runs, 20 tests`.
    pub(super) fn read_total(&mut self, text: &str, line: u64, out: &mut Output) -> Option<()> {
        let counts = Counts::before_labels(text.strip_prefix("DONE ")?.cut_last(" in ")?.0);
        let total = counts
            .has(&["tests"])
            .then(|| counts.totals(&["tests"], &["failure", "failures"], &["skipped"]))?;
        if counts.has(&["error", "errors"]) {
            out.suite_failure(line, "gotestsum counts errors outside the tests");
        }
        // A format that prints each test passes nothing through, so any packages came from a plain
        // `go test`.
        let prints_tests = self.pending.iter().any(|attempt| !attempt.is_listed);
        let round = self.passed_through_since_total(out).filter(|_| !prints_tests);
        let rounds = counts.sum(&["runs"]).max(1);
        if rounds == 1 {
            self.emit(out);
        }
        self.start = None;
        self.runs_seen = out.command_runs.len();
        let run = self.run.get_or_insert_default();
        run.attempts.append(&mut self.pending);
        run.passed_through = match (run.passed_through.take(), round) {
            (Some(earlier), Some(round)) => Some(PassedThrough {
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

    fn passed_through_since_total(&self, out: &Output) -> Option<PassedThrough> {
        let runs = out.command_runs.iter().skip(self.runs_seen);
        let packages = runs.filter(|run| matches!(run.format, TEXT_FORMAT_NAME | JSON_FORMAT_NAME));
        let first = packages.clone().next()?.first;
        let totals = packages.map(|run| run.totals).sum();
        let end = out.results.len();
        Some(PassedThrough { totals, start: self.start?, first, last_round: first, end })
    }

    /// Adds gotestsum's remaining results to the output, and returns whether it was cut off in the
    /// middle of a run.
    pub(super) fn finish(mut self, out: &mut Output) -> bool {
        self.emit(out);
        let is_cut_off = !self.pending.is_empty();
        if is_cut_off {
            out.cut_off("gotestsum");
            let tests = to_test_list(without_repeated_mentions(self.pending));
            tests.emit(TEXT_FORMAT_NAME, None, out, result);
        }
        is_cut_off
    }

    fn emit(&mut self, out: &mut Output) {
        let Some(run) = self.run.take() else { return };
        let Run { attempts, rounds, total, line, passed_through, has_count } = run;
        let mut attempts = without_repeated_mentions(attempts);
        if let Some(passed_through) = passed_through {
            return passed_through.emit(total, rounds, out);
        }
        if rounds > 1 {
            add_unprinted_passes(&mut attempts, rounds);
            attempts.sort_by_key(|attempt| {
                (attempt.round, attempt.round > 0 && attempt.verdict == Verdict::Failed)
            });
        }
        let mut tests = to_test_list(attempts);
        if rounds > 1 {
            tests.mark_retried(0);
        } else if total.failed > tests.count(Verdict::Failed) {
            out.suite_failure(line, "a package failed, and names no failed test");
        }
        let first = out.results.len();
        tests.emit(TEXT_FORMAT_NAME, Some((total, line)), out, result);
        if rounds == 1 {
            repeated_names::merge(first, has_count, out);
        }
    }
}

impl PassedThrough {
    /// Adds to the log's totals the tests that gotestsum's `total` counts and `go test`'s own lines
    /// did not show. If there were several `rounds`, marks the attempts that were rerun as retried.
    fn emit(self, total: Totals, rounds: u64, out: &mut Output) {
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
        // A parent runs once for each of its failed subtests, and a failure among those must be
        // last.
        let last_round = &mut results[self.last_round - self.first..];
        let run = last_round.first().map_or(0, |result| result.run);
        last_round.sort_by_key(|result| result.verdict == Verdict::Failed);
        last_round.iter_mut().for_each(|result| result.run = run);
        let mut later = HashSet::default();
        for result in results.iter_mut().rev() {
            result.retried = !later.insert((result.suite.clone(), result.case.clone()));
        }
        // Where only packages are passed through, each failed one was diagnosed as failing outside
        // its tests.
        if results.iter().all(|result| result.retried || result.verdict != Verdict::Failed) {
            out.downgrade_failures_since(self.start);
        }
    }
}

/// Merges each of the summary's entries into the attempt that it repeats, if that was printed.
fn without_repeated_mentions(attempts: Vec<Attempt>) -> Vec<Attempt> {
    let mut printed: HashMap<_, usize> = HashMap::default();
    let mut kept: Vec<Attempt> = Vec::new();
    for attempt in attempts {
        let key = (attempt.name.clone(), attempt.round, attempt.verdict as u8);
        if !attempt.is_listed {
            printed.insert(key, kept.len());
        } else if let Some(&index) = printed.get(&key) {
            kept[index].failure = attempt.failure;
            continue;
        }
        kept.push(attempt);
    }
    kept
}

/// Adds a passing attempt for each test that failed, and is not named again in gotestsum's later
/// rounds of reruns. Most of its formats print only failures, so such a test passed its rerun.
fn add_unprinted_passes(attempts: &mut Vec<Attempt>, rounds: u64) {
    let names = attempts.iter().map(|attempt| attempt.name.as_str());
    let last: HashMap<&str, usize> = names.zip(0..).collect();
    let mut passes = Vec::new();
    for (index, attempt) in attempts.iter().enumerate() {
        let round = attempt.round + 1;
        if attempt.verdict == Verdict::Failed && round < rounds && last[&*attempt.name] == index {
            let name = attempt.name.clone();
            passes.push(Attempt {
                name,
                round,
                verdict: Verdict::Passed,
                seconds: None,
                failure: None,
                ..*attempt
            });
        }
    }
    attempts.extend(passes);
}

fn to_test_list(attempts: Vec<Attempt>) -> TestList {
    let mut tests = TestList::default();
    tests.names_some_passes = attempts.iter().all(|attempt| attempt.is_listed);
    for Attempt { name, verdict, seconds, line, failure, .. } in attempts {
        let test = tests.add(&name, Some(verdict), line);
        (test.seconds, test.failure) = (seconds, failure);
    }
    tests
}

fn result(name: &str, verdict: Verdict) -> TestResult {
    let (package, case) = name.split_once(' ').unwrap_or_default();
    TestResult::of_case(package, case, verdict, Granularity::Case)
}
