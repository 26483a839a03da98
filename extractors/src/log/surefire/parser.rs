//! Turns the lines of a Maven build into Surefire events.

use foldhash::HashSet;

use super::counts_line::CountsLine;
use super::events::{ClassResult, Confidence, Event, Start, Total};
use super::failed_case::FailedCase;
use super::failure_summary::ClosingList;
use super::failure_trace::{CAUSED_BY, Trace};
use super::{
    FORMAT_NAME, events_to_results, interleaving, is_class_name, is_packaged_class, maven_build,
    tree_reporter,
};
use crate::Totals;
use crate::log::text_parsing::FastSplit;
use crate::log::{Format, Interest, Line, Output, Parser, Trigger};

pub(in crate::log) const FORMAT: Format = Format {
    name: FORMAT_NAME,
    runner: "maven",
    triggers: &[
        // Runs
        Trigger::Suffix(&["T E S T S"]),
        Trigger::Contains(&["Running ", "run: ", "<<< "]),
        Trigger::Prefix(&["Test set: ", "Testsuite: ", CAUSED_BY]),
        // The tree reporter
        Trigger::Suffix(&[" s"]),
        Trigger::Contains(&["] +--", "├─ "]),
        // Closing lists
        Trigger::Suffix(&["s:", "Results :", "Tests in error:"]),
        Trigger::Prefix(&["Failed tests:", "Tests in error:"]),
        // The build
        Trigger::Suffix(&["for projects...", " threads", " -> [Help 1]"]),
        Trigger::Prefix(&["[INFO] Using the ", "[ERROR] Failed to execute goal "]),
        Trigger::Contains(&["BUILD ", "fork", " -q "]),
        // Goals
        Trigger::Suffix(&[" ---", "No tests to run.", "Tests are skipped."]),
    ],
    parser: || Box::<Surefire>::default(),
};

#[derive(Default)]
struct Surefire {
    events: Vec<Event>,
    build: maven_build::Build,
    closing_list: ClosingList,
    tree: tree_reporter::Tree,
    /// The test class whose saved Surefire report file the job is printing, as with `cat` or
    /// `grep`.
    test_set: Option<String>,
    /// Whether the previous line was Ant's `Testsuite:`, after which Ant prints the same line as
    /// Surefire.
    after_ant_heading: bool,
    /// The indexes in `events` of the latest failing results, which failure lines refer to.
    failing: Vec<usize>,
    trace: Trace,
    /// Whether a class has started while another was running, as with several forks.
    has_forks: bool,
    classes_seen: HashSet<String>,
    totals_seen: HashSet<Totals>,
    fingerprints: HashSet<events_to_results::Fingerprint>,
    starts_in_a_row: usize,
    /// Whether anything of a run has been printed since the last total.
    run_in_progress: bool,
    /// Whether a test class has started, and neither its result nor Surefire's `Results` heading
    /// has followed. A `Tests run:` line with no duration is then a class's result that was cut
    /// short, and not the run's total.
    class_running: bool,
    test_build: Option<TestBuild>,
}

/// A Maven build that began while a test class was running. If the class's result follows it, one
/// of the class's tests started the build, so its results are not the job's.
struct TestBuild {
    class: String,
    first_event: usize,
    outer_depth: usize,
}

impl Parser for Surefire {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        if line.text.ends_with("T E S T S") && self.should_emit() {
            self.emit(out);
        }
        self.read(line);
        let follows = self.closing_list.is_open()
            || self.build.awaits_lines()
            || self.run_in_progress && self.tree.has_begun();
        // Where others print too, only the blank line after a trace shows whose a cause is.
        let is_shared = self.build.parallel || self.has_forks;
        let in_trace = self.trace.needs_every_line() || is_shared && self.trace.is_open();
        if !follows && self.class_running && !self.build.parallel {
            return if in_trace {
                Interest::AllLinesExclusive
            } else {
                Interest::TriggersExclusive
            };
        }
        Interest::all_lines_if(follows || in_trace)
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.emit(out);
        self.build.emit(out);
        out.job.runners.extend(self.build.may_run_tests.then(|| FORMAT.runner.to_owned()));
        self.build.finish(out);
    }

    fn end_command(&mut self, out: &mut Output) -> bool {
        self.build.abandon();
        self.class_running = false;
        self.emit(out);
        self.build.emit(out);
        false
    }
}

impl Surefire {
    /// Returns whether to turn the buffered Surefire events into results now, so that memory does
    /// not grow with a long log. It waits as long as it can for a moment when no run is open.
    fn should_emit(&self) -> bool {
        const MANY_EVENTS: usize = 10_000;
        let is_between_runs = match self.events.last() {
            Some(Event::Total(_)) => !self.build.parallel,
            last => matches!(last, Some(Event::BuildEnd)),
        };
        self.events.len() > if is_between_runs { MANY_EVENTS } else { 20 * MANY_EVENTS }
    }

    fn emit(&mut self, out: &mut Output) {
        self.trace.close(&mut self.events);
        self.failing.clear();
        self.test_build = None;
        let runs = interleaving::assign_to_runs(std::mem::take(&mut self.events));
        events_to_results::emit(runs, self.build.has_crashed(), &mut self.fingerprints, out);
    }

    fn read(&mut self, line: Line<'_>) {
        let Line { number, text, .. } = line;
        if self.trace.is_open() && self.trace.line(line, &mut self.events) {
            return;
        }
        // Of the causes that anything logs, only that of a fork's death says something about the run.
        if text.starts_with(CAUSED_BY) && !text.contains("fork") {
            return;
        }
        self.closing_list.line(text);
        self.build.read_crashed(text);
        // Ant's tasks print the same lines.
        if text.contains("[junit") || text.starts_with("[ant:junit") {
            return;
        }
        if let Some(counts) = CountsLine::read(text) {
            self.trace.close(&mut self.events);
            self.test_set = counts.report_file().map(str::to_owned).or(self.test_set.take());
            if !std::mem::take(&mut self.after_ant_heading) {
                self.read_counts(&counts, number);
            }
        } else if let Some(case) = FailedCase::from_header(text) {
            self.attach(case, number);
        } else if self.run_in_progress
            && let Some(case) = self.tree.line(text)
        {
            self.class_running = false;
            self.events.push(Event::Case(Box::new(case)));
        } else if text.ends_with("T E S T S") {
            // Versions around 2.15 can print one run's banner twice.
            let after_banner = matches!(self.events.last(), Some(Event::Open { .. }));
            if !after_banner || self.build.may_open_run() {
                self.events.push(Event::Open { module: self.build.open_run() });
            }
            self.run_in_progress = true;
        } else if text.ends_with("Results :") || text.ends_with("Results:") {
            (self.run_in_progress, self.class_running) = (true, false);
        } else if let Some((_, class)) = text.cut("Test set: ") {
            self.test_set = Some(class.to_owned());
        } else if text.starts_with("Testsuite: ") {
            self.after_ant_heading = true;
        } else if let Some(start) = parse_start(text, number) {
            self.after_ant_heading = false;
            self.add_start(start);
        } else {
            if text.ends_with("Scanning for projects...") {
                self.begin_build();
            }
            if self.build.line(number, text) {
                self.class_running = false;
                self.events.push(Event::BuildEnd);
            }
        }
    }

    fn begin_build(&mut self) {
        if !std::mem::take(&mut self.class_running) || self.build.parallel {
            return;
        }
        let running = self.events.iter().rev().find_map(|event| match event {
            Event::Start(start) if start.confidence == Confidence::Certain => Some(&start.class),
            _ => None,
        });
        self.test_build = running.map(|class| TestBuild {
            class: class.clone(),
            first_event: self.events.len(),
            outer_depth: self.build.depth,
        });
    }

    /// Drops the events of any Maven builds that a test class started itself, when that class's
    /// `result` is read.
    fn drop_test_builds(&mut self, result: &ClassResult) {
        if let Some(build) = self.test_build.take_if(|build| build.outer_depth == self.build.depth)
            && result.class.as_ref().is_none_or(|class| *class == build.class)
        {
            self.events.truncate(build.first_event);
            self.failing.clear();
        }
    }

    fn read_counts(&mut self, printed: &CountsLine<'_>, line: u64) {
        let counts = printed.counts;
        if let Some((seconds, class)) = printed.duration_and_class() {
            let class = class.map(str::to_owned);
            self.add_result(ClassResult { class, counts, seconds, failures: Vec::new(), line });
        } else if printed.is_bare() && !self.class_running {
            self.add_total(counts, line);
        }
    }

    fn add_start(&mut self, start: Start) {
        // No more classes than this run at once, so further lines are a test's own output.
        const MAX_IN_A_ROW: usize = 1000;
        let follows_start = matches!(self.events.last(), Some(Event::Start(_)));
        self.starts_in_a_row = if follows_start { self.starts_in_a_row + 1 } else { 0 };
        let limit = MAX_IN_A_ROW * if start.confidence == Confidence::Certain { 10 } else { 1 };
        if self.starts_in_a_row > limit {
            return;
        }
        if start.confidence > Confidence::AnyText {
            self.classes_seen.insert(start.class.clone());
        } else if follows_start {
            return;
        }
        if start.confidence == Confidence::Certain {
            self.trace.close(&mut self.events);
            self.has_forks |= self.class_running;
        }
        self.class_running |= start.confidence == Confidence::Certain && self.run_in_progress;
        self.events.push(Event::Start(start));
    }

    fn add_result(&mut self, mut result: ClassResult) {
        // Parallel runs print a few results, at most, between a result and its failures.
        const FAILING_KEPT: usize = 8;
        self.drop_test_builds(&result);
        let test_set = self.test_set.take();
        let class = result.class.as_ref().or(test_set.as_ref());
        let is_new = class.is_none_or(|class| self.classes_seen.insert(class.clone()));
        if test_set.is_some() && !is_new {
            // Jobs often print or search Surefire's report files after the run.
            return self.failing.clear();
        }
        result.class = result.class.or(test_set);
        if result.counts.failed > 0 {
            self.failing.truncate(FAILING_KEPT);
            self.failing.insert(0, self.events.len());
        }
        self.events.push(Event::Result(result));
        (self.run_in_progress, self.class_running) = (true, false);
    }

    fn add_total(&mut self, counts: Totals, line: u64) {
        let listed = self.closing_list.take();
        let is_new = self.totals_seen.insert(counts);
        if std::mem::take(&mut self.run_in_progress) || is_new {
            self.events.push(Event::Total(Total { counts, listed, line }));
        }
    }

    /// Adds a failed method to a recent class result that counts more failures than it has names
    /// for: the result of the method's own class if there is one, and otherwise the latest.
    fn attach(&mut self, case: FailedCase, line: u64) {
        self.trace.close(&mut self.events);
        let lacking = self.failing.iter().filter_map(|&event| match &self.events[event] {
            Event::Result(result) if (result.failures.len() as u64) < result.counts.failed => {
                Some((event, result.class.as_deref()))
            }
            _ => None,
        });
        let own = lacking.clone().find(|(_, class)| class.is_none_or(|class| case.is_in(class)));
        let owner = own.or(lacking.clone().next()).map(|(event, _)| event);
        if let Some(Event::Result(result)) = owner.map(|event| &mut self.events[event]) {
            result.failures.push(case);
        }
        self.trace.open(owner, line);
    }
}

/// Parses a `Running` line, and judges whether it is Surefire's own.
fn parse_start(text: &str, line: u64) -> Option<Start> {
    // Other output can be glued to the front, and can say `Running` itself.
    let last = text.cut_last("Running ").filter(|(_, class)| is_class_name(class));
    let (before, class) = last.or_else(|| text.cut("Running "))?;
    let has_own_line = before.is_empty() || before.ends_with("[INFO] ");
    let confidence = match last {
        None => Confidence::AnyText,
        Some(_) if has_own_line && is_packaged_class(class) => Confidence::Certain,
        Some(_) => Confidence::ClassName,
    };
    Some(Start { class: class.to_owned(), confidence, line })
}
