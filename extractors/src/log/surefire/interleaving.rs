//! Assigns Surefire's events to the runs that printed them.
//!
//! With `mvn -T`, several modules print at once and nothing says whose a line is. Before Surefire
//! 2.15 a result does not even name its class. But each run alternates between starting and ending
//! a class, keeps to its own packages, and ends in a total that its results add up to. A beam
//! search finds the assignment that deviates least from that. With one run open there is nothing to
//! choose.

use std::rc::Rc;

use super::events::{Confidence, Event};

/// The number of candidate assignments of log events to parallel Surefire runs that the beam search
/// keeps at each step.
const BEAM_WIDTH: usize = 48;
/// The most runs that are open at once. Older ones are assumed to have died.
const MAX_OPEN_RUNS: usize = 64;
/// The most classes of one run that are running at once.
const MAX_RUNNING: usize = 16;

/// The search's penalty for assigning an event to a Surefire run where it breaks the alternation of
/// `Running` lines and results.
const OUT_OF_ORDER: u64 = 20;
/// The search's penalty for assigning a total to a Surefire run whose results do not add up to it.
const WRONG_TOTAL: u64 = 30;
/// The search's penalty for assigning the event that follows a class's result to a different
/// Surefire run. A run usually starts its next class at once.
const SWITCH: u64 = 1;
/// The search's penalty for accepting a `Running` line that does not name a class in a package, and
/// so is more likely a test's own output.
const DOUBTFUL_START: u64 = 4;

/// The events that one run printed.
#[derive(Default)]
pub(super) struct RunEvents {
    /// Whether the run printed Surefire's `T E S T S` banner.
    pub(super) announced: bool,
    pub(super) module: Option<String>,
    /// Each event, and whether another run was open at the time.
    pub(super) events: Vec<(Event, bool)>,
}

/// The state of a Surefire run that has not ended, under one candidate assignment of events to
/// runs.
#[derive(Clone, Default)]
struct OpenRun<'a> {
    run: usize,
    running: Vec<&'a str>,
    /// Whether the running class's `Running` line may have been a test's own output, and not
    /// Surefire's.
    in_doubt: bool,
    latest_class: Option<&'a str>,
    tests: u64,
}

/// One way to assign the log's events so far to parallel Surefire runs, with its cost: the higher,
/// the less likely.
#[derive(Clone, Default)]
struct Hypothesis<'a> {
    cost: u64,
    /// The Surefire runs that have not ended. Candidate assignments share a run's state until they
    /// differ on it.
    open_runs: Vec<Rc<OpenRun<'a>>>,
    /// The run that printed the previous event, if that was a result.
    just_ended: Option<usize>,
    /// The index in `Search::choices` of this hypothesis's latest assignment of an event to a run.
    choice: Option<usize>,
}

/// The assignment of one event to a run, linked to the choice before it.
struct Choice {
    event: usize,
    run: usize,
    previous: Option<usize>,
}

#[derive(Default)]
struct Search<'a> {
    /// The candidate assignments of events to Surefire runs, most likely first. All have the same
    /// number of open runs.
    hypotheses: Vec<Hypothesis<'a>>,
    choices: Vec<Choice>,
    runs: Vec<RunEvents>,
}

/// Splits interleaved events into the runs that most likely printed them.
pub(super) fn assign_to_runs(events: Vec<Event>) -> Vec<RunEvents> {
    let mut search = Search { hypotheses: vec![Hypothesis::default()], ..Search::default() };
    // For each event: its run, and whether another run was open too.
    let mut owners = vec![(None, false); events.len()];
    for (index, event) in events.iter().enumerate() {
        search.step(index, event);
        owners[index].1 = search.hypotheses[0].open_runs.len() > 1;
    }
    let mut next = search.hypotheses[0].choice;
    while let Some(choice) = next.map(|choice| &search.choices[choice]) {
        (owners[choice.event].0, next) = (Some(choice.run), choice.previous);
    }
    let mut runs = search.runs;
    for (event, (run, overlapped)) in events.into_iter().zip(owners) {
        if let Some(run) = run {
            runs[run].events.push((event, overlapped));
        }
    }
    runs
}

impl<'a> Search<'a> {
    fn step(&mut self, index: usize, event: &'a Event) {
        match event {
            Event::Open { module } => {
                self.open(RunEvents { announced: true, module: module.clone(), events: Vec::new() })
            }
            Event::BuildEnd => self.close_all(),
            _ => {
                if self.hypotheses[0].open_runs.is_empty() {
                    // `mvn -q` prints no banner.
                    self.open(RunEvents::default());
                }
                self.branch(index, event);
            }
        }
    }

    /// Ends every open Surefire run, and keeps only the most likely assignment of the events so far
    /// to runs.
    fn close_all(&mut self) {
        self.hypotheses.truncate(1);
        self.hypotheses[0].open_runs.clear();
    }

    fn open(&mut self, mut run: RunEvents) {
        // A run without a banner ends at the next banner: stray lines may be all that it holds.
        if self.runs.last().is_some_and(|last| !last.announced) {
            self.close_all();
        }
        // Nothing shows which of two runs that have yet to start a class starts the next one.
        for idle in self.hypotheses[0].open_runs.iter().filter(|open| open.latest_class.is_none()) {
            self.runs[idle.run].module = None;
            run.module = None;
        }
        let open = Rc::new(OpenRun { run: self.runs.len(), ..OpenRun::default() });
        self.runs.push(run);
        for hypothesis in &mut self.hypotheses {
            if hypothesis.open_runs.len() == MAX_OPEN_RUNS {
                hypothesis.open_runs.remove(0);
            }
            hypothesis.open_runs.push(open.clone());
        }
    }

    /// Takes one step of the beam search: extends each candidate assignment with each Surefire run
    /// that could have printed `event`, and keeps the most likely candidates.
    fn branch(&mut self, index: usize, event: &'a Event) {
        if let [hypothesis] = &mut self.hypotheses[..]
            && let [open] = &mut hypothesis.open_runs[..]
            && !matches!(event, Event::Total(_))
        {
            // As in most builds, there is nothing to choose.
            self.choices.push(Choice { event: index, run: open.run, previous: hypothesis.choice });
            hypothesis.choice = Some(self.choices.len() - 1);
            hypothesis.just_ended = matches!(event, Event::Result(_)).then_some(open.run);
            return Rc::make_mut(open).apply(event);
        }
        let doubtful =
            matches!(event, Event::Start(start) if start.confidence < Confidence::Certain);
        let mut options = Vec::new();
        for (rank, hypothesis) in self.hypotheses.iter().enumerate() {
            // Every busy run ignores a doubtful start in the same way, so only one of them is
            // tried.
            let absorber = hypothesis.open_runs.iter().rposition(|open| !open.running.is_empty());
            // Among equals the newest run wins, as a run that a test starts ends first.
            for (slot, open) in hypothesis.open_runs.iter().enumerate().rev() {
                if !doubtful || open.running.is_empty() || absorber == Some(slot) {
                    let switches = hypothesis.just_ended.is_some_and(|run| run != open.run);
                    options.push((hypothesis.cost + open.cost(event, switches), rank, slot));
                }
            }
        }
        options.sort_by_key(|&(cost, ..)| cost);
        let alone = self.hypotheses[0].open_runs.len() == 1 && matches!(event, Event::Total(_));
        options.truncate(if alone { 1 } else { BEAM_WIDTH });

        let extend = |(cost, rank, slot): (u64, usize, usize)| {
            let mut hypothesis = self.hypotheses[rank].clone();
            let run = hypothesis.open_runs[slot].run;
            self.choices.push(Choice { event: index, run, previous: hypothesis.choice });
            (hypothesis.cost, hypothesis.choice) = (cost, Some(self.choices.len() - 1));
            hypothesis.just_ended = matches!(event, Event::Result(_)).then_some(run);
            match event {
                Event::Total(_) => drop(hypothesis.open_runs.remove(slot)),
                _ => Rc::make_mut(&mut hypothesis.open_runs[slot]).apply(event),
            }
            hypothesis
        };
        self.hypotheses = options.into_iter().map(extend).collect();
    }
}

impl<'a> OpenRun<'a> {
    /// Returns the cost of assigning the event to this run: the higher, the less likely.
    fn cost(&self, event: &Event, switches: bool) -> u64 {
        let busy = if self.running.is_empty() || self.in_doubt { 0 } else { OUT_OF_ORDER };
        let switch = if switches { SWITCH } else { 0 };
        let distance =
            |class: &str| self.latest_class.map_or(1, |last| package_distance(last, class));
        match event {
            Event::Start(start) if start.confidence < Confidence::Certain => {
                if self.running.is_empty() { DOUBTFUL_START } else { 0 }
            }
            Event::Start(start) => busy + switch + distance(&start.class),
            Event::Result(result) => match &result.class {
                Some(class) if self.running.contains(&class.as_str()) => 0,
                Some(class) => OUT_OF_ORDER + distance(class),
                None => match self.running.last() {
                    None => OUT_OF_ORDER,
                    Some(class) if result.failures.iter().any(|case| case.is_in(class)) => 0,
                    Some(_) if result.failures.is_empty() => 0,
                    Some(_) => OUT_OF_ORDER,
                },
            },
            Event::Case(case) => distance(&case.suite),
            Event::Total(total) if total.counts.tests == self.tests => busy + switch,
            Event::Total(_) => busy + switch + WRONG_TOTAL,
            Event::Open { .. } | Event::BuildEnd => 0,
        }
    }

    fn apply(&mut self, event: &'a Event) {
        match event {
            Event::Start(start)
                if start.confidence == Confidence::Certain || self.running.is_empty() =>
            {
                if self.in_doubt {
                    self.running.clear();
                } else if self.running.len() == MAX_RUNNING {
                    self.running.remove(0);
                }
                self.in_doubt = start.confidence < Confidence::Certain;
                self.running.push(&start.class);
                self.latest_class = Some(&start.class);
            }
            Event::Result(result) => {
                self.tests += result.counts.tests;
                let named = result.class.as_deref();
                match self.running.iter().rposition(|&class| Some(class) == named) {
                    Some(index) => drop(self.running.remove(index)),
                    None => drop(self.running.pop()),
                }
            }
            Event::Case(case) => {
                (self.tests, self.latest_class) = (self.tests + 1, Some(case.suite.as_str()))
            }
            _ => {}
        }
    }
}

/// Returns the number of steps from one class's package to the other's, in the tree of packages.
fn package_distance(one: &str, other: &str) -> u64 {
    const FARTHEST: usize = 8;
    // With its last dot, so that each dot ends one name.
    let package =
        |class: &'_ str| class.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1);
    let one = &one.as_bytes()[..package(one)];
    let other = &other.as_bytes()[..package(other)];
    if one == other {
        return 0;
    }
    let shared = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let names = |rest: &[u8]| rest.iter().filter(|&&byte| byte == b'.').count();
    (names(&one[shared..]) + names(&other[shared..])).min(FARTHEST) as u64
}
