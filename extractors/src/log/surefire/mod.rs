//! Maven Surefire and Failsafe, 2.x and 3.x.
//!
//! Lines become events here. `interleaving` then deals the events out to the runs that printed
//! them, since parallel modules share one console, and `run` reads each run on its own.

mod build;
mod closing_list;
mod counts;
mod failure;
mod interleaving;
mod nesting;
mod run;
mod tree;

use foldhash::HashSet;

use closing_list::{ClosingList, Listed};
use counts::CountsLine;
use failure::FailedCase;

use super::words::{Cut, is_dotted_name as is_class_name};
use super::{Attention, Cue, Format, Line, Output, Parser, pattern};
use crate::{TestResult, Totals};

pub(super) const FORMAT: Format = Format {
    name: "surefire",
    runner: "maven",
    cues: &[
        // Runs
        Cue::Ends("T E S T S"),
        Cue::Holds("Running "),
        Cue::Holds("run: "),
        Cue::Holds("<<< "),
        Cue::Starts("Test set: "),
        Cue::Starts("Testsuite: "),
        // The tree reporter
        Cue::Ends(" s"),
        Cue::Holds("] +--"),
        Cue::Holds("├─ "),
        // Closing lists
        Cue::Ends("s:"),
        Cue::Ends("Results :"),
        Cue::Starts("Failed tests:"),
        Cue::Starts("Tests in error:"),
        Cue::Ends("Tests in error:"),
        // The build
        Cue::Ends("for projects..."),
        Cue::Holds("BUILD "),
        Cue::Ends(" -> [Help 1]"),
        Cue::Ends(" ---"),
        Cue::Ends("No tests to run."),
        Cue::Ends("Tests are skipped."),
        Cue::Ends(" threads"),
        Cue::Starts("[INFO] Using the "),
        Cue::Starts("[ERROR] Failed to execute goal "),
        Cue::Holds("fork"),
        Cue::Holds(" -q "),
    ],
    parser: || Box::<Surefire>::default(),
};

enum Event {
    /// The `T E S T S` banner.
    Open {
        module: Option<String>,
    },
    Start(Start),
    Result(ClassResult),
    /// From the tree reporter.
    Case(Box<TestResult>),
    Total(Total),
    /// Maven ended, and with it every run.
    BuildEnd,
}

/// `Running X`, which tests and other plugins print too.
struct Start {
    class: String,
    likeness: Likeness,
    line: u64,
}

/// How much a `Running` line looks like Surefire's own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    AnyText,
    ClassName,
    /// A class in a package, on a line of its own.
    Certain,
}

/// `Tests run: ..., Time elapsed: ...` and the failures printed under it.
struct ClassResult {
    /// Before 2.15 the line does not name its class.
    class: Option<String>,
    counts: Totals,
    seconds: Option<f64>,
    failures: Vec<FailedCase>,
    line: u64,
}

/// A run's closing total and the list above it.
struct Total {
    counts: Totals,
    listed: Vec<Listed>,
    line: u64,
}

#[derive(Default)]
struct Surefire {
    events: Vec<Event>,
    build: build::Build,
    closing_list: ClosingList,
    tree: tree::Tree,
    /// The class of a saved report file that is being printed.
    test_set: Option<String>,
    /// Ant heads a result with `Testsuite:`, and then prints the same line as Surefire.
    after_ant_heading: bool,
    /// The latest failing results, which failure lines refer to.
    failing: Vec<usize>,
    classes_seen: HashSet<String>,
    totals_seen: HashSet<Totals>,
    endings: HashSet<run::Ending>,
    starts_in_a_row: usize,
    /// Anything but a total has been printed since the last total.
    run_in_progress: bool,
    /// A class has started, with no result or `Results` since. What looks like a total then is a
    /// result that lost its end.
    class_running: bool,
    test_build: Option<TestBuild>,
}

/// A build that began while a class was running. It was that class's own, if the class then ends.
struct TestBuild {
    class: String,
    first_event: usize,
    outer_depth: usize,
}

impl Parser for Surefire {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Attention {
        if line.text.ends_with("T E S T S") && self.should_report() {
            self.report(out);
        }
        self.read(line);
        let follows = self.closing_list.is_open()
            || self.build.awaits_lines()
            || self.run_in_progress && self.tree.has_begun();
        if !follows && self.class_running && !self.build.is_parallel() {
            return Attention::SoleCues;
        }
        Attention::every_line_if(follows)
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.report(out);
        self.build.report(out);
        self.build.finish(out);
    }

    fn end_step(&mut self, out: &mut Output) -> bool {
        self.build.abandon();
        self.class_running = false;
        self.report(out);
        self.build.report(out);
        false
    }
}

impl Surefire {
    /// Whether to let go of the events so far, so that memory does not grow with a long log. That
    /// waits for a moment when no run is open, as long as it can.
    fn should_report(&self) -> bool {
        const MANY_EVENTS: usize = 10_000;
        let is_between_runs = match self.events.last() {
            Some(Event::Total(_)) => !self.build.is_parallel(),
            last => matches!(last, Some(Event::BuildEnd)),
        };
        self.events.len() > if is_between_runs { MANY_EVENTS } else { 20 * MANY_EVENTS }
    }

    fn report(&mut self, out: &mut Output) {
        self.failing.clear();
        self.test_build = None;
        let runs = interleaving::untangle(std::mem::take(&mut self.events));
        run::report(runs, self.build.has_crashed(), &mut self.endings, out);
    }

    fn read(&mut self, Line { number, text, .. }: Line<'_>) {
        self.closing_list.line(text);
        self.build.read_crashed(text);
        // Ant's tasks print the same lines.
        if text.contains("[junit") || text.starts_with("[ant:junit") {
            return;
        }
        if let Some(counts) = CountsLine::read(text) {
            self.test_set = counts.report_file().map(str::to_owned).or(self.test_set.take());
            if !std::mem::take(&mut self.after_ant_heading) {
                self.read_counts(&counts, number);
            }
        } else if let Some(case) = FailedCase::from_header(text) {
            self.attach(case);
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
        } else if let Some(start) = Start::read(text, number) {
            self.after_ant_heading = false;
            self.add_start(start);
        } else {
            if text.ends_with("Scanning for projects...") {
                self.begin_build();
            }
            if self.build.line(number, text) == build::Progress::Ended {
                self.class_running = false;
                self.events.push(Event::BuildEnd);
            }
        }
    }

    fn begin_build(&mut self) {
        if !std::mem::take(&mut self.class_running) || self.build.is_parallel() {
            return;
        }
        let running = self.events.iter().rev().find_map(|event| match event {
            Event::Start(start) if start.likeness == Likeness::Certain => Some(&start.class),
            _ => None,
        });
        self.test_build = running.map(|class| TestBuild {
            class: class.clone(),
            first_event: self.events.len(),
            outer_depth: self.build.depth(),
        });
    }

    /// Drops the events of the builds that a class ran, when that class ends.
    fn drop_test_builds(&mut self, result: &ClassResult) {
        let Some(build) = self.test_build.take_if(|build| build.outer_depth == self.build.depth())
        else {
            return;
        };
        if result.class.as_ref().is_none_or(|class| *class == build.class) {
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
        // No more classes run at once, so these are a test's own words.
        const MAX_IN_A_ROW: usize = 1000;
        let follows_start = matches!(self.events.last(), Some(Event::Start(_)));
        self.starts_in_a_row = if follows_start { self.starts_in_a_row + 1 } else { 0 };
        if self.starts_in_a_row
            > MAX_IN_A_ROW * if start.likeness == Likeness::Certain { 10 } else { 1 }
        {
            return;
        }
        if start.likeness > Likeness::AnyText {
            self.classes_seen.insert(start.class.clone());
        } else if follows_start {
            return;
        }
        self.class_running |= start.likeness == Likeness::Certain && self.run_in_progress;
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

    /// Gives a failure to a recent result that lacks one: its class's if there is such, else the latest.
    fn attach(&mut self, case: FailedCase) {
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
    }
}

impl Start {
    fn read(text: &str, line: u64) -> Option<Self> {
        // Other output can be glued to the front, and can say `Running` itself.
        let last = text.cut_last("Running ").filter(|(_, class)| is_class_name(class));
        let (before, class) = last.or_else(|| text.cut("Running "))?;
        let likeness = match last {
            None => Likeness::AnyText,
            Some(_)
                if is_packaged_class(class)
                    && (before.is_empty() || before.ends_with("[INFO] ")) =>
            {
                Likeness::Certain
            }
            Some(_) => Likeness::ClassName,
        };
        Some(Self { class: class.to_owned(), likeness, line })
    }
}

fn is_packaged_class(name: &str) -> bool {
    let is_capitalized = |(_, simple): (&str, &str)| simple.starts_with(char::is_uppercase);
    name.rsplit_once('.').is_some_and(is_capitalized) && is_class_name(name)
}

/// The text after Maven's `[ERROR] ` and the like, and after whatever precedes that.
fn after_level(text: &str) -> &str {
    let usual = ["[INFO] ", "[ERROR] "].iter().find_map(|level| text.strip_prefix(level));
    match usual {
        Some(rest) if !rest.starts_with('[') => return rest,
        None if !text.contains('[') => return text,
        _ => {}
    }
    let level =
        pattern!(r"^(?:[^\[]{0,40}(?:\[[^\]]*\] ?)?)??(?:\[(?:INFO|WARN|WARNING|ERROR)\](?: |$))+");
    level.find(text).map_or(text, |found| &text[found.end()..])
}
