//! One execution of Surefire or Failsafe: from its events to named results.

use foldhash::{HashMap, HashSet};

use super::closing_list::{ListIndex, Listed, Rerun};
use super::interleaving::Printed;
use super::{ClassResult, Event, FORMAT, Likeness, Start, Total, is_class_name, nesting};
use crate::log::Output;
use crate::{DiagnosticKind, Granularity, TestResult, Totals};

/// Classes that can be running at once. Older ones are taken to have died.
const MAX_RUNNING: usize = 256;
/// So many equal durations in two runs are no coincidence.
const TELLING_CLASSES: usize = 4;
/// What Surefire calls all of TestNG's classes together.
const TESTNG_SUITE: &str = "TestSuite";

/// A run's total, and the counts and duration of its last classes that took measurable time.
pub(super) type Ending = (Totals, Vec<(Totals, u64)>);

#[derive(Default)]
struct Run {
    announced: bool,
    /// It printed a total, and no fork crashed, so every class that started has ended.
    ended_well: bool,
    module: Option<String>,
    running: Vec<Start>,
    /// The first `Running` line that has each display name, until a result has it.
    display_names: HashMap<String, u64>,
    classes: Vec<Class>,
    cases: Vec<TestResult>,
    total: Option<Total>,
    /// Another run was printing at the same time.
    overlapped: bool,
    /// A class ended after a later one had started: several forks are at work.
    forked: bool,
}

pub(super) struct Class {
    pub(super) name: String,
    pub(super) printed: ClassResult,
    /// The line of its `Running`.
    pub(super) started: Option<u64>,
    /// If the line names no class: whose it might be instead.
    inferred: Option<Rival>,
    flaky: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Rival {
    OtherRun,
    SameRun,
}

/// Adds the results of all runs but those that repeat one of `endings`.
pub(super) fn report(
    runs: Vec<Printed>,
    crashed: bool,
    endings: &mut HashSet<Ending>,
    out: &mut Output,
) {
    let last = runs.len().saturating_sub(1);
    for (index, run) in runs.into_iter().map(|printed| Run::read(printed, crashed)).enumerate() {
        // What is left of a stray `Running` line, or of a banner that was printed twice.
        let stray = !run.announced || index < last && run.running.is_empty();
        if stray && run.classes.is_empty() && run.cases.is_empty() && run.total.is_none() {
            continue;
        }
        // Jobs often print the end of their log again. A second real run would have a banner, and
        // would not take the same time to the millisecond.
        let ending = run.ending();
        let telling = |(_, last): &&Ending| last.len() == TELLING_CLASSES || !run.announced;
        if ending.as_ref().filter(telling).is_some_and(|ending| endings.contains(ending)) {
            continue;
        }
        if let Some((total, last)) = ending.filter(|_| run.announced) {
            endings.extend((0..=last.len()).map(|length| (total, last[..length].to_vec())));
        }
        run.finish(out);
    }
}

impl Run {
    fn read(Printed { announced, module, events }: Printed, crashed: bool) -> Self {
        let mut starts = 0;
        let mut results = 0;
        let mut ended_well = false;
        for (event, _) in &events {
            match event {
                Event::Start(start) if start.likeness > Likeness::AnyText => starts += 1,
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
            start.likeness == Likeness::Certain && (!has_strays || results > 1 && named_like_a_test)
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

    /// A doubtful start counts only if no class is running, and then yields to a likelier one.
    fn start(&mut self, is_sure: bool, start: Start) {
        if start.likeness < Likeness::Certain {
            self.display_names.entry(start.class.clone()).or_insert(start.line);
        }
        self.running.pop_if(|last| last.likeness < start.likeness && last.class != TESTNG_SUITE);
        if is_sure || self.running.is_empty() {
            if self.running.len() == MAX_RUNNING {
                self.running.remove(0);
            }
            self.running.push(start);
        }
    }

    fn end(&mut self, mut printed: ClassResult, overlapped: bool) {
        let named = |start: &Start| match &printed.class {
            Some(class) => start.class == *class,
            None => printed.failures.iter().any(|case| case.is_in(&start.class)),
        };
        let place = self.running.iter().rposition(named);
        let display_name = printed.class.as_ref().and_then(|name| self.display_names.remove(name));
        let started = place.map(|place| self.running[place].line).or(display_name);
        let mut inferred = None;
        let name = match (place, printed.class.take()) {
            (Some(place), _) => self.running.remove(place).class,
            (None, Some(class)) => {
                // Output can be glued to the end of the name. A `$` begins a nested class's.
                let glued = |start: &mut Start| {
                    class
                        .strip_prefix(&start.class)
                        .is_some_and(|rest| !rest.starts_with('$') && !is_class_name(&class))
                };
                let started = self.running.pop_if(glued);
                self.running.pop_if(|last| started.is_none() && last.likeness < Likeness::Certain);
                started.map_or(class, |start| start.class)
            }
            (None, None) => {
                let previous = self.classes.last().map_or(0, |class| class.printed.line);
                self.forked |= self.running.last().is_some_and(|start| start.line < previous);
                inferred = Some(if overlapped { Rival::OtherRun } else { Rival::SameRun });
                let by_failure = || printed.failures.first()?.class.clone();
                self.running.pop().map(|start| start.class).or_else(by_failure).unwrap_or_default()
            }
        };
        self.classes.push(Class { name, printed, started, inferred, flaky: false });
    }

    fn ending(&self) -> Option<Ending> {
        let timed = self.classes.iter().rev().filter_map(|class| {
            let seconds = class.printed.seconds.filter(|&seconds| seconds >= 0.01)?;
            Some((class.printed.counts, seconds.to_bits()))
        });
        Some((self.total.as_ref()?.counts, timed.take(TELLING_CLASSES).collect()))
    }

    fn finish(mut self, out: &mut Output) {
        // Where both a class's line and its tree are printed, the line stands.
        let whole: HashSet<&String> = self.classes.iter().map(|class| &class.name).collect();
        self.cases.retain(|case| !whole.contains(&case.suite));
        let mut printed: Totals = self.classes.iter().map(|class| class.printed.counts).sum();
        printed += Totals::of(&self.cases);
        let total = self.total.take();
        if let Some(total) = &total {
            self.apply_closing_list(&total.listed);
        } else {
            self.mend_torn_name();
        }
        // A crashed fork prints a total of 0, whatever it had reported.
        let closing = total.as_ref().map(|total| (total.counts, total.line));
        let closing = closing.filter(|(counts, _)| counts.tests > 0 || printed.tests == 0);
        if closing.is_none() && (self.announced || total.is_some()) {
            let message =
                "Surefire gave no total for a run, so its results may not be all".to_owned();
            let line = self.classes.last().map(|class| class.printed.line);
            out.diagnose(DiagnosticKind::CutOff, line, message);
        }
        for start in self
            .running
            .iter()
            .filter(|start| start.likeness == Likeness::Certain && !self.ended_well)
        {
            let message = format!("{} started and never ended", start.class);
            out.diagnose(DiagnosticKind::Unfinished, Some(start.line), message);
            out.complete &= closing.is_some();
        }

        let adds_up = closing.is_some_and(|(counts, _)| counts.tests == printed.tests);
        self.forget_guesses(adds_up, out);
        nesting::share_out(&mut self.classes, closing.map(|(counts, _)| counts));
        let module = self.module.filter(|_| adds_up || !self.overlapped);
        let mut results: Vec<_> =
            self.classes.into_iter().map(|class| class.into_result(module.clone())).collect();
        nesting::pass_empty_lines(&mut results);
        let cases =
            self.cases.into_iter().map(|case| TestResult { module: module.clone(), ..case });
        results.extend(cases);
        out.add_run(FORMAT.name, results, closing);
    }

    /// A log can end in the middle of a result's class name.
    fn mend_torn_name(&mut self) {
        if let Some(last) = self.classes.last_mut()
            && let Some(start) = self.running.pop_if(|start| {
                start.line < last.printed.line && start.class.starts_with(&last.name)
            })
        {
            last.name = start.class;
        }
    }

    /// Drops the durations that may belong to another class. Their verdicts stand: a failing
    /// result is tied to its class by the failures under it.
    fn forget_guesses(&mut self, adds_up: bool, out: &mut Output) {
        let doubtful = |class: &&mut Class| match class.inferred {
            Some(_) if self.forked || class.name.is_empty() => true,
            Some(Rival::OtherRun) => !adds_up,
            Some(Rival::SameRun) | None => false,
        };
        let mut lines = Vec::new();
        for class in self.classes.iter_mut().filter(doubtful) {
            class.printed.seconds = class.printed.seconds.filter(|_| class.name.is_empty());
            lines.push(class.printed.line);
        }
        if let Some(&first) = lines.first() {
            let message = format!(
                "{} of the results name no class, and the lines before them leave it in doubt",
                lines.len()
            );
            out.diagnose(DiagnosticKind::Unclear, Some(first), message);
        }
    }

    fn apply_closing_list(&mut self, listed: &[Listed]) {
        let mut lines: HashMap<String, usize> = HashMap::default();
        for class in &self.classes {
            *lines.entry(class.name.clone()).or_default() += 1;
        }
        let mut list = ListIndex::of(listed);
        let has_failures = |class: &&mut Class| class.printed.counts.failed > 0;
        let mut failing: Vec<&mut Class> = self.classes.iter_mut().filter(has_failures).collect();
        let alone = failing.len() == 1;
        for class in &mut failing {
            // Up to 2.12, only the list names the failures. A suite that wraps other classes is
            // named by no entry, but alone it owns them all.
            let ClassResult { failures, counts, .. } = &mut class.printed;
            if failures.is_empty() && alone {
                failures.extend(listed.iter().map(|entry| entry.case.clone()));
            } else if failures.is_empty() {
                *failures = list.take(&class.name, counts.failed);
            }
        }
        // On the JUnit Platform each round of reruns prints the class again, with the rerun methods alone.
        let mut rerun_classes = HashSet::default();
        for class in &mut self.classes {
            if rerun_classes.contains(&class.name) {
                class.printed.counts = Totals::default();
                class.printed.failures.clear();
            } else if class
                .printed
                .failures
                .iter()
                .any(|case| list.rerun(case, &class.name).is_some())
            {
                class.fold_reruns(&list, lines[&class.name] == 1);
                rerun_classes.insert(class.name.clone());
            }
        }
    }
}

impl Class {
    /// Counts a rerun method once, and a flaky one as a pass. `holds_all_attempts` is false where
    /// each attempt printed a result of its own.
    fn fold_reruns(&mut self, list: &ListIndex<'_>, holds_all_attempts: bool) {
        let ClassResult { failures, counts, .. } = &mut self.printed;
        let before = failures.len();
        let mut seen = HashSet::default();
        failures.retain(|case| match list.rerun(case, &self.name) {
            Some(Rerun::Flaky) => {
                self.flaky = true;
                false
            }
            Some(Rerun::Failed) => seen.insert(case.clone()),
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
        let mut seen = HashSet::default();
        let names = failures.iter().map(|case| case.name_under(&self.name));
        let failed_cases = names.filter(|name| seen.insert(name.clone())).collect();
        let result = TestResult::of_suite(self.name, counts, Granularity::Suite);
        TestResult { module, failed_cases, seconds, flaky: self.flaky, ..result }
    }
}
