//! Parses Ant's JUnit tasks into a result for each class, or with the plain formatter, for each
//! case.

use super::FORMAT_NAME;
use crate::failure::FailureText;
use crate::log::text_parsing::{Counts, FastSplit, is_dotted_name, parse_seconds};
use crate::log::{Output, TestList, suite_headings};
use crate::{DiagnosticKind, FailureKind, Granularity, TestResult, Totals, Verdict};

/// The most test classes that are tracked as running at once. Several run at once when Ant's
/// `<junit>` task has the `threads` attribute.
const MAX_RUNNING: usize = 64;

/// Reads the lines of the `<junit>` and `<junitlauncher>` tasks.
#[derive(Default)]
pub(super) struct JUnit {
    /// The classes that were announced and have not ended, with their line numbers.
    running: Vec<(String, u64)>,
    /// Whether `Testsuite:` has been printed for the class that ends next.
    has_heading: bool,
    /// The class that ended last, whose cases are printed after its counts.
    ended: Option<Class>,
}

struct Class {
    name: String,
    /// The class's `Tests run: ...` counts as printed. Each of Ant's formatters prints the same
    /// text, so this identifies a repeat.
    counts_line: String,
    counts: Totals,
    seconds: Option<f64>,
    cases: TestList,
    /// Whether the trace of the case that failed last is being printed.
    in_failure: bool,
    line: u64,
    /// Whether a formatter has printed `Testsuite:` for the class, so that another such heading
    /// starts a new run.
    has_heading: bool,
}

impl JUnit {
    /// Reads a line of a JUnit task, and returns whether it was Ant's own and not a test's output.
    pub(super) fn line(&mut self, text: &str, line: u64, out: &mut Output) -> bool {
        let class_after =
            |start: &str| text.strip_prefix(start).filter(|class| is_dotted_name(class));
        if let Some(class) = class_after("Testsuite: ") {
            // Early versions print a class's heading only after it has ended.
            match self.ended.as_mut().filter(|ended| ended.name == class && !ended.has_heading) {
                Some(ended) => ended.has_heading = true,
                None => {
                    self.has_heading = true;
                    self.announce(class, line);
                }
            }
        } else if let Some(rest) = text.strip_prefix("Running ") {
            let class = rest.cut(" in thread ").map_or(rest, |(class, _)| class);
            // Tests print such lines too, but seldom with a class's name alone.
            let is_capitalized = |part: &str| part.starts_with(char::is_uppercase);
            if !is_dotted_name(class) || !class.split('.').any(is_capitalized) {
                return false;
            }
            self.announce(class, line);
        } else if let Some(at) = text.find("Tests run: ") {
            self.end_class(&text[at..], line, out);
        } else if text.starts_with("Test ") && text.contains(" FAILED (") {
            let message = format!("a forked JVM died: {text}");
            out.diagnose(DiagnosticKind::Crashed, Some(line), &message);
        } else {
            self.ended.iter_mut().for_each(|class| class.read_case(text, line));
            return false;
        }
        true
    }

    fn announce(&mut self, class: &str, line: u64) {
        // `<junitlauncher>` announces nested classes, and counts them in the outer one.
        let covers = |(name, _): &(String, u64)| {
            let rest = class.strip_prefix(name.as_str());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('$'))
        };
        if !self.running.iter().any(covers) {
            if self.running.len() == MAX_RUNNING {
                self.running.remove(0);
            }
            self.running.push((class.to_owned(), line));
        }
    }

    fn end_class(&mut self, text: &str, line: u64, out: &mut Output) {
        let Some((counts_text, rest)) = text.cut(", Time elapsed: ") else { return };
        let (duration, class) = match rest.cut(", Thread: ") {
            Some((duration, thread)) => (duration, thread.cut(", Class: ").map(|(_, class)| class)),
            None => (rest, None),
        };
        let named =
            class.and_then(|class| self.running.iter().rposition(|(name, _)| name == class));
        let started = named.or(self.running.len().checked_sub(1).filter(|_| class.is_none()));
        let started = started.map(|index| self.running.remove(index).0);
        let is_repeat = |ended: &Class| {
            ended.counts_line == counts_text && class.is_none_or(|c| c == ended.name)
        };
        if started.is_none() && self.ended.as_ref().is_some_and(is_repeat) {
            return;
        }
        let printed = Counts::after_labels(counts_text);
        let mut counts =
            printed.totals(&["Tests run"], &["Failures", "Errors"], &["Skipped", "Aborted"]);
        if printed.has(&["Aborted"]) {
            // `<junitlauncher>` does not count a skipped test as run.
            counts.tests += printed.sum(&["Skipped"]);
        }
        self.emit_ended(out);
        self.ended = Some(Class {
            name: started.or(class.map(str::to_owned)).unwrap_or_default(),
            counts_line: counts_text.to_owned(),
            counts,
            seconds: parse_seconds(duration),
            cases: TestList::default(),
            in_failure: false,
            line,
            has_heading: std::mem::take(&mut self.has_heading),
        });
    }

    fn emit_ended(&mut self, out: &mut Output) {
        if let Some(class) = self.ended.take() {
            class.emit(out);
        }
    }

    /// Adds the last test class's results to the output, and a diagnostic for each class that
    /// started and never ended.
    pub(super) fn finish(&mut self, out: &mut Output) {
        self.emit_ended(out);
        for (class, line) in self.running.drain(..) {
            out.note_format(FORMAT_NAME);
            out.unfinished(&class, line);
        }
    }
}

impl Class {
    /// Reads `Testcase: adds took 0.15 sec` and the outcome under it, or the brief formatter's
    /// `Testcase: adds(org.x.CartTest):\tFAILED`.
    fn read_case(&mut self, text: &str, line: u64) {
        let Some(case) = text.strip_prefix("Testcase: ") else {
            let last = self.cases.last_mut().filter(|case| case.seconds.is_some());
            if let Some((case, verdict)) = last.zip(text.strip_prefix('\t').and_then(outcome)) {
                case.verdict = Some(verdict);
                self.in_failure = verdict == Verdict::Failed;
            } else if self.in_failure
                && let Some(case) = self.cases.just_failed()
            {
                // The message comes first, and again after the type.
                case.failure
                    .get_or_insert_with(|| Box::new(FailureText::awaiting_type()))
                    .line(text);
            }
            return;
        };
        self.in_failure = false;
        if let Some((name, duration)) = case.cut_last(" took ")
            && let Some(seconds) = parse_seconds(duration)
        {
            // A test whose assumption failed is printed twice.
            let case = match self.cases.last_mut().filter(|last| last.name == name) {
                Some(last) => last,
                None => self.cases.add(name, Some(Verdict::Passed), line),
            };
            case.seconds = Some(seconds);
        } else if let Some((name, Some(Verdict::Failed))) =
            case.cut(":\t").map(|(name, rest)| (name, outcome(rest)))
        {
            let method = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
            // The test that was running when its JVM died is `Class:method`.
            let crashed = name.strip_prefix(&self.name).and_then(|rest| rest.strip_prefix(':'));
            let name = crashed.or(method.map(|(method, _)| method)).unwrap_or(name);
            self.in_failure =
                self.cases.merge_mention(name, Verdict::Failed, line).failure.is_none();
        }
    }

    fn emit(self, out: &mut Output) {
        let Self { name, counts, seconds, cases, line, .. } = self;
        if counts.tests == 0 && counts.failed > 0 {
            out.suite_failure(line, &format!("{name} failed before any of its tests"));
        }
        let names_each = counts.tests > 0
            && counts == cases.totals()
            && cases.iter().all(|case| case.seconds.is_some());
        if names_each {
            let suite = suite_headings::truncate_name(&name);
            return cases.emit(FORMAT_NAME, Some((counts, line)), out, |case, verdict| {
                TestResult::of_case(suite, case, verdict, Granularity::Suite)
            });
        }
        let mut result =
            TestResult { seconds, ..TestResult::of_suite(name, counts, Granularity::Suite) };
        for case in cases.entries.into_iter().filter(|case| case.verdict == Some(Verdict::Failed)) {
            if let Some(mut failure) = case.failure {
                if case.name == result.suite {
                    failure.set_kind(FailureKind::Setup);
                }
                failure.add_to(&mut result, Some(&case.name));
            }
            result.failed_cases.push(case.name);
        }
        out.add_run(FORMAT_NAME, vec![result], None, None);
    }
}

fn outcome(text: &str) -> Option<Verdict> {
    match text {
        "FAILED" | "Caused an ERROR" => Some(Verdict::Failed),
        _ => text.starts_with("SKIPPED").then_some(Verdict::Skipped),
    }
}
