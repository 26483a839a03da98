//! Deals events out to the runs that printed them.
//!
//! With `mvn -T`, several modules print at once and nothing marks whose a line is. Before Surefire
//! 2.15 a result does not even name its class. But each run alternates between starting and ending
//! a class, keeps to its own packages, and ends in a total that its results add up to. A beam search
//! finds the reading that strays least from that. With one run open there is nothing to choose.

use std::rc::Rc;

use super::{Event, Likeness};

/// Readings kept at each step.
const BEAM_WIDTH: usize = 48;
/// Beyond these, the oldest runs and classes are taken to have died.
const MAX_OPEN_RUNS: usize = 64;
const MAX_RUNNING: usize = 16;

const OUT_OF_TURN: u64 = 20;
const WRONG_TOTAL: u64 = 30;
/// A run starts its next class right after ending one, so another run's line is a little unlikely.
const SWITCH: u64 = 1;
/// A `Running` line that does not name a class in a package is more likely a test's own output.
const DOUBTFUL_START: u64 = 4;

/// What one run printed.
#[derive(Default)]
pub(super) struct Printed {
    /// Its banner was printed.
    pub(super) announced: bool,
    pub(super) module: Option<String>,
    /// Each event, and whether another run was open at the time.
    pub(super) events: Vec<(Event, bool)>,
}

/// An open run, as one reading has it.
#[derive(Clone)]
struct Lane<'a> {
    run: usize,
    running: Vec<&'a str>,
    /// What is running may have been a stray line.
    in_doubt: bool,
    latest_class: Option<&'a str>,
    tests: u64,
}

#[derive(Clone, Default)]
struct Reading<'a> {
    cost: u64,
    /// Shared between readings until they differ.
    lanes: Vec<Rc<Lane<'a>>>,
    /// The run that printed the previous event, if that was a result.
    just_ended: Option<usize>,
    /// The latest choice, in `Search::choices`.
    choice: Option<usize>,
}

struct Choice {
    event: usize,
    run: usize,
    previous: Option<usize>,
}

#[derive(Default)]
struct Search<'a> {
    /// The best first. All have the same number of lanes.
    readings: Vec<Reading<'a>>,
    choices: Vec<Choice>,
    runs: Vec<Printed>,
}

pub(super) fn untangle(events: Vec<Event>) -> Vec<Printed> {
    let mut search = Search { readings: vec![Reading::default()], ..Search::default() };
    // For each event: its run, and whether another run was open too.
    let mut owners = vec![(None, false); events.len()];
    for (index, event) in events.iter().enumerate() {
        search.step(index, event);
        owners[index].1 = search.readings[0].lanes.len() > 1;
    }
    let mut next = search.readings[0].choice;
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
                self.open(Printed { announced: true, module: module.clone(), events: Vec::new() })
            }
            Event::BuildEnd => self.close_all(),
            _ => {
                if self.readings[0].lanes.is_empty() {
                    // `mvn -q` prints no banner.
                    self.open(Printed::default());
                }
                self.branch(index, event);
            }
        }
    }

    /// Ends every run, which settles the best reading so far.
    fn close_all(&mut self) {
        self.readings.truncate(1);
        self.readings[0].lanes.clear();
    }

    fn open(&mut self, mut run: Printed) {
        // A run without a banner ends at the next banner: stray lines may be all that it holds.
        if self.runs.last().is_some_and(|last| !last.announced) {
            self.close_all();
        }
        // Nothing shows which of two runs that have yet to start a class starts the next one.
        for idle in self.readings[0].lanes.iter().filter(|lane| lane.latest_class.is_none()) {
            self.runs[idle.run].module = None;
            run.module = None;
        }
        let lane = Rc::new(Lane {
            run: self.runs.len(),
            running: Vec::new(),
            in_doubt: false,
            latest_class: None,
            tests: 0,
        });
        self.runs.push(run);
        for reading in &mut self.readings {
            if reading.lanes.len() == MAX_OPEN_RUNS {
                reading.lanes.remove(0);
            }
            reading.lanes.push(lane.clone());
        }
    }

    fn branch(&mut self, index: usize, event: &'a Event) {
        if let [reading] = &mut self.readings[..]
            && let [lane] = &mut reading.lanes[..]
            && !matches!(event, Event::Total(_))
        {
            // As in most builds, there is nothing to choose.
            self.choices.push(Choice { event: index, run: lane.run, previous: reading.choice });
            reading.choice = Some(self.choices.len() - 1);
            reading.just_ended = matches!(event, Event::Result(_)).then_some(lane.run);
            return Rc::make_mut(lane).take(event);
        }
        let doubtful = matches!(event, Event::Start(start) if start.likeness < Likeness::Certain);
        let mut options = Vec::new();
        for (r, reading) in self.readings.iter().enumerate() {
            // Any busy run absorbs a doubtful start alike, so one of them stands for all.
            let absorber = reading.lanes.iter().rposition(|lane| !lane.running.is_empty());
            // Among equals the newest run wins, as a run that a test starts ends first.
            for (l, lane) in reading.lanes.iter().enumerate().rev() {
                if !doubtful || lane.running.is_empty() || absorber == Some(l) {
                    let switches = reading.just_ended.is_some_and(|run| run != lane.run);
                    options.push((reading.cost + lane.cost(event, switches), r, l));
                }
            }
        }
        options.sort_by_key(|&(cost, ..)| cost);
        let alone = self.readings[0].lanes.len() == 1 && matches!(event, Event::Total(_));
        options.truncate(if alone { 1 } else { BEAM_WIDTH });

        let extend = |(cost, r, l): (u64, usize, usize)| {
            let mut reading = self.readings[r].clone();
            let run = reading.lanes[l].run;
            self.choices.push(Choice { event: index, run, previous: reading.choice });
            (reading.cost, reading.choice) = (cost, Some(self.choices.len() - 1));
            reading.just_ended = matches!(event, Event::Result(_)).then_some(run);
            match event {
                Event::Total(_) => drop(reading.lanes.remove(l)),
                _ => Rc::make_mut(&mut reading.lanes[l]).take(event),
            }
            reading
        };
        self.readings = options.into_iter().map(extend).collect();
    }
}

impl<'a> Lane<'a> {
    /// How unlikely it is that this run printed the event.
    fn cost(&self, event: &Event, switches: bool) -> u64 {
        let busy = if self.running.is_empty() || self.in_doubt { 0 } else { OUT_OF_TURN };
        let switch = if switches { SWITCH } else { 0 };
        let distance =
            |class: &str| self.latest_class.map_or(1, |last| package_distance(last, class));
        match event {
            Event::Start(start) if start.likeness < Likeness::Certain => {
                if self.running.is_empty() { DOUBTFUL_START } else { 0 }
            }
            Event::Start(start) => busy + switch + distance(&start.class),
            Event::Result(result) => match &result.class {
                Some(class) if self.running.contains(&class.as_str()) => 0,
                Some(class) => OUT_OF_TURN + distance(class),
                None => match self.running.last() {
                    None => OUT_OF_TURN,
                    Some(class) if result.failures.iter().any(|case| case.is_in(class)) => 0,
                    Some(_) if result.failures.is_empty() => 0,
                    Some(_) => OUT_OF_TURN,
                },
            },
            Event::Case(case) => distance(&case.suite),
            Event::Total(total) if total.counts.tests == self.tests => busy + switch,
            Event::Total(_) => busy + switch + WRONG_TOTAL,
            Event::Open { .. } | Event::BuildEnd => 0,
        }
    }

    fn take(&mut self, event: &'a Event) {
        match event {
            Event::Start(start)
                if start.likeness == Likeness::Certain || self.running.is_empty() =>
            {
                if self.in_doubt {
                    self.running.clear();
                } else if self.running.len() == MAX_RUNNING {
                    self.running.remove(0);
                }
                self.in_doubt = start.likeness < Likeness::Certain;
                self.running.push(&start.class);
                self.latest_class = Some(&start.class);
            }
            Event::Result(result) => {
                self.tests += result.counts.tests;
                let named = result.class.as_deref();
                match self.running.iter().rposition(|&class| Some(class) == named) {
                    Some(place) => drop(self.running.remove(place)),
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

/// Steps from one class's package to the other's, in the tree of packages.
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
