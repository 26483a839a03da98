//! Turns the events of one Surefire or Failsafe run into named results.

use foldhash::{HashMap, HashSet};

use super::events::{Class, ClassResult, Confidence, Event, Inferred, Start, Total};
use super::failure_summary::{ListEntry, ListIndex, Rerun};
use super::interleaving::RunEvents;
use super::{FORMAT_NAME, is_class_name, nested_classes};
use crate::log::Output;
use crate::{DiagnosticKind, Granularity, TestResult, Totals};

/// The most classes that are running at once. Older ones are assumed to have died.
const MAX_RUNNING: usize = 256;
/// The number of classes whose durations must be equal in two Surefire runs to show that they are
/// one run printed twice.
const FINGERPRINT_CLASSES: usize = 4;
/// Surefire's name for all of TestNG's classes together.
const TESTNG_SUITE: &str = "TestSuite";

/// A run's fingerprint: its total, and the counts and durations of its last classes that took
/// measurable time.
pub(super) type Fingerprint = (Totals, Vec<(Totals, u64)>);

#[derive(Default)]
struct Run {
    announced: bool,
    /// Whether the run printed a total and no fork crashed, so that every class that started has
    /// ended.
    ended_well: bool,
    module: Option<String>,
    running: Vec<Start>,
    /// The number of the first `Running` line for each name that is not certainly a class's, such
    /// as a JUnit 5 display name. An entry is removed when a result has that name.
    display_names: HashMap<String, u64>,
    classes: Vec<Class>,
    cases: Vec<TestResult>,
    total: Option<Total>,
    /// Whether another run was printing at the same time.
    overlapped: bool,
    /// Whether a class ended after a later one had started, which shows that there are several
    /// forks.
    forked: bool,
}

/// Adds the results of Surefire's `runs` to the output. Skips a run that is an earlier one printed
/// again, which shows in its total and durations being among the `fingerprints`.
pub(super) fn emit(
    runs: Vec<RunEvents>,
    crashed: bool,
    fingerprints: &mut HashSet<Fingerprint>,
    out: &mut Output,
) {
    let last = runs.len().saturating_sub(1);
    for (index, run) in runs.into_iter().map(|printed| Run::read(printed, crashed)).enumerate() {
        // Skip the remains of a stray `Running` line, or of a banner that was printed twice.
        let stray = !run.announced || index < last && run.running.is_empty();
        if stray && run.classes.is_empty() && run.cases.is_empty() && run.total.is_none() {
            continue;
        }
        // Jobs often print the end of their log again. A second real run would have a banner, and
        // would not take the same time to the millisecond.
        let fingerprint = run.fingerprint();
        if let Some(known @ (_, last)) = &fingerprint
            && (last.len() == FINGERPRINT_CLASSES || !run.announced)
            && fingerprints.contains(known)
        {
            continue;
        }
        if let Some((total, last)) = fingerprint.filter(|_| run.announced) {
            fingerprints.extend((0..=last.len()).map(|length| (total, last[..length].to_vec())));
        }
        run.finish(out);
    }
}

impl Run {
    fn read(RunEvents { announced, module, events }: RunEvents, crashed: bool) -> Self {
        let mut starts = 0;
        let mut results = 0;
        let mut ended_well = false;
        for (event, _) in &events {
            match event {
                Event::Start(start) if start.confidence > Confidence::AnyText => starts += 1,
                Event::Result(_) => results += 1,
                Event::Total(total) => ended_well = !crashed && total.counts.tests > 0,
                _ => {}
            }
        }
        // A start while a class is running comes from another fork, or follows that class's death.
        // But if there are starts to spare and nothing died, it is likelier the class's own output.
        let has_strays = ended_well && starts > results;
        let is_sure = |start: &Start| {
            let named_like_a_test = start.class.contains("Test") || start.class.ends_with("IT");
            start.confidence == Confidence::Certain
                && (!has_strays || results > 1 && named_like_a_test)
        };
        let mut run = Self { announced, module, ended_well, ..Self::default() };
        for (event, overlapped) in events {
            run.overlapped |= overlapped;
            match event {
                Event::Start(start) => run.start(is_sure(&start), start),
                Event::Result(result) => run.end(result, overlapped),
                Event::Case(case) => {
                    run.running.retain(|start| start.class != case.suite);
                    run.cases.push(*case);
                }
                Event::Total(total) => run.total = Some(total),
                Event::Open { .. } | Event::BuildEnd => {}
            }
        }
        run
    }

    /// Records that a class has started, from its `Running` line. Unless `is_sure`, the line may be
    /// a test's own output, so it counts only if no class is running. A later line that is more
    /// likely Surefire's own replaces it.
    fn start(&mut self, is_sure: bool, start: Start) {
        if start.confidence < Confidence::Certain {
            self.display_names.entry(start.class.clone()).or_insert(start.line);
        }
        self.running
            .pop_if(|last| last.confidence < start.confidence && last.class != TESTNG_SUITE);
        if is_sure || self.running.is_empty() {
            if self.running.len() == MAX_RUNNING {
                self.running.remove(0);
            }
            self.running.push(start);
        }
    }

    /// Records a class's result, matching it to a running class.
    fn end(&mut self, mut printed: ClassResult, overlapped: bool) {
        let named = |start: &Start| match &printed.class {
            Some(class) => start.class == *class,
            None => printed.failures.iter().any(|case| case.is_in(&start.class)),
        };
        let index = self.running.iter().rposition(named);
        let display_name = printed.class.as_ref().and_then(|name| self.display_names.remove(name));
        let started = index.map(|index| self.running[index].line).or(display_name);
        let mut inferred = None;
        let name = match (index, printed.class.take()) {
            (Some(index), _) => self.running.remove(index).class,
            (None, Some(class)) => {
                // Output can be glued to the end of the name. A `$` begins a nested class's.
                let glued = |start: &mut Start| {
                    let rest = class.strip_prefix(&start.class);
                    rest.is_some_and(|rest| !rest.starts_with('$') && !is_class_name(&class))
                };
                let started = self.running.pop_if(glued);
                self.running
                    .pop_if(|last| started.is_none() && last.confidence < Confidence::Certain);
                started.map_or(class, |start| start.class)
            }
            (None, None) => {
                let previous = self.classes.last().map_or(0, |class| class.printed.line);
                self.forked |= self.running.last().is_some_and(|start| start.line < previous);
                inferred = Some(if overlapped { Inferred::AmongRuns } else { Inferred::WithinRun });
                let by_failure = || printed.failures.first()?.class.clone();
                self.running.pop().map(|start| start.class).or_else(by_failure).unwrap_or_default()
            }
        };
        self.classes.push(Class { name, printed, started, inferred, flaky: false });
    }

    fn fingerprint(&self) -> Option<Fingerprint> {
        let timed = self.classes.iter().rev().filter_map(|class| {
            let seconds = class.printed.seconds.filter(|&seconds| seconds >= 0.01)?;
            Some((class.printed.counts, seconds.to_bits()))
        });
        Some((self.total.as_ref()?.counts, timed.take(FINGERPRINT_CLASSES).collect()))
    }

    fn finish(mut self, out: &mut Output) {
        // Where both a class's line and its tree are printed, the line wins.
        let whole: HashSet<&String> = self.classes.iter().map(|class| &class.name).collect();
        self.cases.retain(|case| !whole.contains(&case.suite));
        let mut printed: Totals = self.classes.iter().map(|class| class.printed.counts).sum();
        printed += Totals::of(&self.cases);
        let total = self.total.take();
        if let Some(total) = &total {
            self.apply_closing_list(&total.listed);
        } else {
            self.restore_cut_name();
        }
        // A crashed fork prints a total of 0, whatever it had reported.
        let closing = total.as_ref().map(|total| (total.counts, total.line));
        let closing = closing.filter(|(counts, _)| counts.tests > 0 || printed.tests == 0);
        if closing.is_none() && (self.announced || total.is_some()) {
            let message = "Surefire gave no total for a run, so its results may not be all";
            let line = self.classes.last().map(|class| class.printed.line);
            out.diagnose(DiagnosticKind::CutOff, line, message);
        }
        let is_unfinished =
            |start: &&Start| start.confidence == Confidence::Certain && !self.ended_well;
        for start in self.running.iter().filter(is_unfinished) {
            out.unfinished(&start.class, start.line);
            out.complete &= closing.is_some();
        }

        let adds_up = closing.is_some_and(|(counts, _)| counts.tests == printed.tests);
        self.drop_doubtful_durations(adds_up, out);
        nested_classes::separate_nested(&mut self.classes, closing.map(|(counts, _)| counts));
        let module = self.module.filter(|_| adds_up || !self.overlapped);
        let mut results: Vec<_> =
            self.classes.into_iter().map(|class| class.into_result(module.clone())).collect();
        nested_classes::pass_empty_lines(&mut results);
        let cases =
            self.cases.into_iter().map(|case| TestResult { module: module.clone(), ..case });
        results.extend(cases);
        out.add_run(FORMAT_NAME, results, closing, None);
    }

    /// Restores the last result's class name from its `Running` line, if the log ends in the middle
    /// of the name.
    fn restore_cut_name(&mut self) {
        if let Some(last) = self.classes.last_mut()
            && let Some(start) = self.running.pop_if(|start| {
                start.line < last.printed.line && start.class.starts_with(&last.name)
            })
        {
            last.name = start.class;
        }
    }

    /// Drops the durations of the Surefire results that name no class and may have been matched to
    /// the wrong one. The verdicts stay, since the failures under a failing result identify its
    /// class.
    fn drop_doubtful_durations(&mut self, adds_up: bool, out: &mut Output) {
        let doubtful = |class: &&mut Class| match class.inferred {
            Some(_) if self.forked || class.name.is_empty() => true,
            Some(Inferred::AmongRuns) => !adds_up,
            Some(Inferred::WithinRun) | None => false,
        };
        let mut lines = Vec::new();
        for class in self.classes.iter_mut().filter(doubtful) {
            class.printed.seconds = class.printed.seconds.filter(|_| class.name.is_empty());
            lines.push(class.printed.line);
        }
        if let Some(&first) = lines.first() {
            let message = format!(
                "{} of the results name no class, and the lines before them do not show which",
                lines.len()
            );
            out.diagnose(DiagnosticKind::Unclear, Some(first), &message);
        }
    }

    /// Fills in the names of each class's failed methods from Surefire's final list of failures,
    /// and merges the attempts of rerun tests.
    fn apply_closing_list(&mut self, listed: &[ListEntry]) {
        let mut lines: HashMap<String, usize> = HashMap::default();
        for class in &self.classes {
            *lines.entry(class.name.clone()).or_default() += 1;
        }
        let mut list = ListIndex::of(listed);
        let has_failures = |class: &&mut Class| class.printed.counts.failed > 0;
        let mut failing: Vec<&mut Class> = self.classes.iter_mut().filter(has_failures).collect();
        let alone = failing.len() == 1;
        for class in &mut failing {
            // Up to 2.12, only the list names the failures. No entry names a suite that wraps other
            // classes, but if it is the only failing one it owns them all.
            let ClassResult { failures, counts, .. } = &mut class.printed;
            if failures.is_empty() && alone {
                failures.extend(listed.iter().map(|entry| entry.case.clone()));
            } else if failures.is_empty() {
                *failures = list.take(&class.name, counts.failed);
            } else {
                failures.iter_mut().for_each(|case| list.fill_in_text(case, &class.name));
            }
        }
        // On the JUnit Platform each round of reruns prints the class again, with the rerun methods
        // alone.
        let mut rerun_classes = HashSet::default();
        for class in &mut self.classes {
            let was_rerun = |case| list.rerun(case, &class.name).is_some();
            if rerun_classes.contains(&class.name) {
                class.printed.counts = Totals::default();
                class.printed.failures.clear();
            } else if class.printed.failures.iter().any(was_rerun) {
                class.merge_reruns(&list, lines[&class.name] == 1);
                rerun_classes.insert(class.name.clone());
            }
        }
    }
}

impl Class {
    /// Corrects a class's counts and failures so that a method that Surefire reran counts once, and
    /// as a pass if it was flaky. `holds_all_attempts` is false where each attempt printed a result
    /// of its own.
    fn merge_reruns(&mut self, list: &ListIndex<'_>, holds_all_attempts: bool) {
        let ClassResult { failures, counts, .. } = &mut self.printed;
        let before = failures.len();
        let mut seen = HashSet::default();
        failures.retain(|case| match list.rerun(case, &self.name) {
            Some(Rerun::Flaky) => {
                self.flaky = true;
                false
            }
            Some(Rerun::Failed) => seen.insert((case.class.clone(), case.method.clone())),
            None => true,
        });
        let spare_attempts = (before - failures.len()) as u64;
        counts.failed = counts.failed.saturating_sub(spare_attempts);
        if holds_all_attempts {
            counts.tests = counts.tests.saturating_sub(spare_attempts).max(counts.failed).max(1);
        }
    }

    fn into_result(self, module: Option<String>) -> TestResult {
        let ClassResult { counts, seconds, failures, .. } = self.printed;
        let result = TestResult::of_suite(self.name, counts, Granularity::Suite);
        let mut result = TestResult { module, seconds, flaky: self.flaky, ..result };
        let mut seen = HashSet::default();
        for case in failures {
            let name = case.name_under(&result.suite);
            if seen.insert(name.clone()) {
                case.add_to(&mut result, name);
            }
        }
        result
    }
}
