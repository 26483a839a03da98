//! A result for each class, or with the plain formatter, for each of its cases.

use super::FORMAT;
use crate::log::Output;
use crate::log::outline;
use crate::log::roster::Roster;
use crate::log::words::{self, Cut, Tally, is_dotted_name};
use crate::{DiagnosticKind, Granularity, TestResult, Totals, Verdict};

/// Classes that can be running at once, with `threads`.
const MAX_RUNNING: usize = 64;

#[derive(Default)]
pub(super) struct JUnit {
    /// Announced and not ended, with their lines.
    running: Vec<(String, u64)>,
    /// `Testsuite:` has been printed for the class that ends next.
    is_headed: bool,
    /// The class that ended last, whose cases are printed after its counts.
    ended: Option<Class>,
}

struct Class {
    name: String,
    /// As printed. Each formatter prints the same.
    counts_line: String,
    counts: Totals,
    seconds: Option<f64>,
    cases: Roster,
    line: u64,
    /// A formatter has headed it with `Testsuite:`, so another such heading is a new run.
    is_headed: bool,
}

impl JUnit {
    /// Says whether the line was Ant's own.
    pub(super) fn line(&mut self, text: &str, line: u64, out: &mut Output) -> bool {
        let class_after =
            |start: &str| text.strip_prefix(start).filter(|class| is_dotted_name(class));
        if let Some(class) = class_after("Testsuite: ") {
            // Early versions head a class only once it has ended.
            match self.ended.as_mut().filter(|ended| ended.name == class && !ended.is_headed) {
                Some(ended) => ended.is_headed = true,
                None => {
                    self.is_headed = true;
                    self.announce(class, line);
                }
            }
        } else if let Some(rest) = text.strip_prefix("Running ") {
            let class = rest.cut(" in thread ").map_or(rest, |(class, _)| class);
            // Tests print such lines too, but seldom with a class's name alone.
            if !is_dotted_name(class)
                || !class.split('.').any(|part| part.starts_with(char::is_uppercase))
            {
                return false;
            }
            self.announce(class, line);
        } else if let Some(at) = text.find("Tests run: ") {
            self.end_class(&text[at..], line, out);
        } else if text.starts_with("Test ") && text.contains(" FAILED (") {
            let message = format!("a forked JVM died: {text}");
            out.diagnose(DiagnosticKind::Crashed, Some(line), message);
        } else {
            self.ended.iter_mut().for_each(|class| class.read_case(text, line));
            return false;
        }
        true
    }

    fn announce(&mut self, class: &str, line: u64) {
        // `<junitlauncher>` announces nested classes, and counts them in the outer one.
        let covers = |(name, _): &(String, u64)| {
            class
                .strip_prefix(name.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('$'))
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
        let started = started.map(|place| self.running.remove(place).0);
        let is_repeat = |ended: &Class| {
            ended.counts_line == counts_text && class.is_none_or(|c| c == ended.name)
        };
        if started.is_none() && self.ended.as_ref().is_some_and(is_repeat) {
            return;
        }
        let tally = Tally::words_first(counts_text);
        let mut counts = Totals {
            tests: tally.sum(&["Tests run"]),
            failed: tally.sum(&["Failures", "Errors"]),
            skipped: tally.sum(&["Skipped", "Aborted"]),
        };
        if tally.has(&["Aborted"]) {
            // `<junitlauncher>` does not count a skipped test as run.
            counts.tests += tally.sum(&["Skipped"]);
        }
        self.report_ended(out);
        self.ended = Some(Class {
            name: started.or(class.map(str::to_owned)).unwrap_or_default(),
            counts_line: counts_text.to_owned(),
            counts,
            seconds: words::seconds(duration),
            cases: Roster::default(),
            line,
            is_headed: std::mem::take(&mut self.is_headed),
        });
    }

    fn report_ended(&mut self, out: &mut Output) {
        if let Some(class) = self.ended.take() {
            class.report(out);
        }
    }

    pub(super) fn finish(&mut self, out: &mut Output) {
        self.report_ended(out);
        for (class, line) in self.running.drain(..) {
            out.note_format(FORMAT.name);
            let message = format!("{class} started and never ended");
            out.diagnose(DiagnosticKind::Unfinished, Some(line), message);
        }
    }
}

impl Class {
    /// Reads `Testcase: adds took 0.15 sec` and the outcome under it, or the brief formatter's
    /// `Testcase: adds(org.x.CartTest):\tFAILED`.
    fn read_case(&mut self, text: &str, line: u64) {
        let Some(case) = text.strip_prefix("Testcase: ") else {
            let last = self.cases.tests.last_mut().filter(|case| case.seconds.is_some());
            if let Some((case, verdict)) = last.zip(text.strip_prefix('\t').and_then(outcome)) {
                case.verdict = Some(verdict);
            }
            return;
        };
        if let Some((name, seconds)) =
            case.cut_last(" took ").and_then(|(name, took)| Some((name, words::seconds(took)?)))
        {
            // A test whose assumption failed is printed twice.
            let case = match self.cases.tests.last_mut().filter(|last| last.name == name) {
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
            self.cases.mention(name, Verdict::Failed, line);
        }
    }

    fn report(self, out: &mut Output) {
        let Self { name, counts, seconds, cases, line, .. } = self;
        if counts.tests == 0 && counts.failed > 0 {
            out.suite_failure(line, format!("{name} failed before any of its tests"));
        }
        let names_each = counts.tests > 0
            && counts == cases.totals()
            && cases.tests.iter().all(|case| case.seconds.is_some());
        if names_each {
            return cases.report(FORMAT.name, Some((counts, line)), out, |case, verdict| {
                TestResult::of_case(outline::heading(&name), case, verdict, Granularity::Suite)
            });
        }
        let failed = cases.tests.into_iter().filter(|case| case.verdict == Some(Verdict::Failed));
        let result = TestResult {
            seconds,
            failed_cases: failed.map(|case| case.name).collect(),
            ..TestResult::of_suite(name, counts, Granularity::Suite)
        };
        out.add_run(FORMAT.name, vec![result], None);
    }
}

fn outcome(text: &str) -> Option<Verdict> {
    match text {
        "FAILED" | "Caused an ERROR" => Some(Verdict::Failed),
        _ => text.starts_with("SKIPPED").then_some(Verdict::Skipped),
    }
}
