//! The walk over a history that gives each job's rows.

use std::sync::mpsc;
use std::thread;

use failfirst_engine::features::{Lookups, Row, Run, Tracker};
use failfirst_engine::history::{Build, History, Job, Marks, Precedents, TestResult};
use failfirst_engine::learn::Generator;
use jiff::Timestamp;
use rand::SeedableRng;
use rand::seq::IndexedRandom;

use super::{Options, Part};

/// One job.
pub(super) struct Group<'a> {
    /// From 1, with no gaps.
    pub(super) number: i64,
    pub(super) part: Part,
    pub(super) build: &'a str,
    pub(super) variant: &'a str,
    pub(super) started_at: Option<Timestamp>,
    /// By name, since the order in which they ran could give failures away.
    pub(super) examples: Vec<Example<'a>>,
}

pub(super) struct Example<'a> {
    pub(super) test: &'a str,
    pub(super) label: bool,
    pub(super) marks: Marks,
    pub(super) seconds: Option<f64>,
    pub(super) features: Row,
}

/// Groups that may wait to be shown.
const QUEUE: usize = 4;

/// Shows each group that has rows, while another thread works out the next. `parts` has each build's.
pub(super) fn each<E>(
    history: &History,
    options: &Options,
    parts: &[Part],
    show: impl FnMut(Group<'_>) -> Result<(), E>,
) -> Result<(), E> {
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(QUEUE);
        scope.spawn(move || walk(history, options, parts, |group| sender.send(group).ok()));
        receiver.into_iter().try_for_each(show)
    })
}

/// Stops when `give` returns none.
fn walk<'h>(
    history: &'h History,
    options: &Options,
    parts: &[Part],
    give: impl Fn(Group<'h>) -> Option<()>,
) -> Option<()> {
    let starts = history.build_starts();
    let lookups = &Lookups::new(history.names());
    let mut precedents: Vec<_> =
        history.variants().map(|variant| Precedents::new(history, variant)).collect();
    let mut tracker = Tracker::default();
    let mut number = 0;
    let generator = &mut Generator::seed_from_u64(options.seed);
    for jobs in history.jobs().chunk_by(|one, next| one.build == next.build) {
        let id = jobs[0].build;
        let (build, started_at) = starts[id.index()];
        let part = parts[id.index()];
        let Build { change, coverage, .. } = history.build(id);
        let circumstances = lookups.circumstances(started_at, change.as_ref(), coverage.as_ref());
        for job in jobs {
            let mut results = precedents[job.variant.index()].add(job);
            results.sort_unstable_by_key(|(result, _)| result.test);
            let labels: Vec<_> =
                results.iter().map(|&(_, marks)| options.label.of(marks)).collect();
            // Only `train` is sampled, since a model is judged on whole jobs.
            let kept = if options.balanced && part == Part::Train {
                balanced(&labels, generator)
            } else if options.failing_only && !labels.contains(&true) {
                Vec::new()
            } else {
                (0..labels.len()).collect()
            };
            if kept.is_empty() {
                continue;
            }
            let tests: Vec<_> = results.iter().map(|(result, _)| result.test).collect();
            let rows = tracker.rows(job.variant, &tests, circumstances);
            let example = |place: usize| Example {
                test: &history.test(tests[place]).name,
                label: labels[place],
                marks: results[place].1,
                seconds: results[place].0.seconds(),
                features: rows(place),
            };
            let variant = history.variant_name(job.variant);
            let examples = kept.into_iter().map(example).collect();
            number += 1;
            give(Group { number, part, build, variant, started_at, examples })?;
        }
        let ran =
            jobs.iter().map(|job| (job.variant, runs(job))).filter(|(_, runs)| !runs.is_empty());
        tracker.add(&ran.collect::<Vec<_>>(), circumstances);
    }
    Some(())
}

fn runs(job: &Job) -> Vec<Run> {
    let run = |result: &TestResult| Run {
        test: result.test,
        failed: result.faults() > 0,
        seconds: result.seconds(),
    };
    job.candidates().map(run).collect()
}

/// The places of all the rows with the rarer label, and of as many others.
fn balanced(labels: &[bool], generator: &mut Generator) -> Vec<usize> {
    let (ones, zeros): (Vec<usize>, Vec<usize>) =
        (0..labels.len()).partition(|&place| labels[place]);
    let count = ones.len().min(zeros.len());
    let mut kept: Vec<_> = ones.sample(generator, count).copied().collect();
    kept.extend(zeros.sample(generator, count));
    kept.sort_unstable();
    kept
}
