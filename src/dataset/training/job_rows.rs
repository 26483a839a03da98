//! Goes through a project's builds in order, and computes each job's training rows: the features
//! and label of each test that it ran.

use std::sync::mpsc;
use std::thread;

use failfirst_engine::features::{ContextCache, FeatureRow, FeatureTracker, TestRun};
use failfirst_engine::history::{History, Job, ResultClassifier, ResultFlags, TestResult};
use failfirst_engine::learn::Generator;
use jiff::Timestamp;
use rand::SeedableRng;
use rand::seq::IndexedRandom;

use super::options::Options;
use super::split::Part;

/// The training rows of one job, which a ranking model takes as one query group.
pub(super) struct Group<'a> {
    /// The job's number as a query group of the training dataset, from 1 with no gaps.
    pub(super) number: i64,
    pub(super) part: Part,
    pub(super) build: &'a str,
    pub(super) variant: &'a str,
    pub(super) started_at: Option<Timestamp>,
    /// The job's training rows, one for each test. They are sorted by test name, since the order in
    /// which the tests ran could reveal failures.
    pub(super) examples: Vec<Example<'a>>,
}

/// One training row: a test in a job, with its features and its outcome.
pub(super) struct Example<'a> {
    pub(super) test: &'a str,
    pub(super) label: bool,
    pub(super) flags: ResultFlags,
    pub(super) seconds: Option<f64>,
    pub(super) is_inferred: bool,
    pub(super) features: FeatureRow,
}

/// How many jobs' training rows may be computed ahead, and wait in the queue to be written.
const QUEUE: usize = 4;

/// Calls `visit` with the training rows of each job that has any, while another thread computes the
/// next jobs' rows. `parts` says whether each build is in the training, validation or test set.
pub(super) fn for_each<E>(
    history: &History,
    options: &Options,
    parts: &[Part],
    visit: impl FnMut(Group<'_>) -> Result<(), E>,
) -> Result<(), E> {
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(QUEUE);
        scope.spawn(move || walk(history, options, parts, |group| sender.send(group).ok()));
        receiver.into_iter().try_for_each(visit)
    })
}

/// Computes the training rows of each job that has any, in build order, and passes them to `send`.
/// Stops when that returns `None`.
fn walk<'h>(
    history: &'h History,
    options: &Options,
    parts: &[Part],
    send: impl Fn(Group<'h>) -> Option<()>,
) -> Option<()> {
    let starts = history.build_starts();
    let contexts = &ContextCache::new(history.names());
    let mut classifiers: Vec<_> =
        history.variants().map(|variant| ResultClassifier::new(history, variant)).collect();
    let mut tracker = FeatureTracker::default();
    let mut number = 0;
    let generator = &mut Generator::seed_from_u64(options.seed);
    for jobs in history.jobs().chunk_by(|one, next| one.build == next.build) {
        let id = jobs[0].build;
        let (build, started_at) = starts[id.index()];
        let part = parts[id.index()];
        let context = contexts.of_build(history.build(id), started_at);
        for job in jobs {
            let mut results = classifiers[job.variant.index()].classify(job);
            results.sort_unstable_by_key(|(result, _)| result.test);
            let labels: Vec<_> =
                results.iter().map(|&(_, flags)| options.label.of(flags)).collect();
            // A list of tests that depends on the outcomes would reveal the labels.
            let kept = if !job.test_list.is_scored() {
                Vec::new()
            } else if options.balanced && part == Part::Train {
                // Only `train` is sampled, since a model is judged on whole jobs.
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
            let rows = tracker.rows(job.variant, &tests, context);
            let example = |index: usize| Example {
                test: &history.test(tests[index]).name,
                label: labels[index],
                flags: results[index].1,
                seconds: results[index].0.seconds(),
                is_inferred: results[index].0.inferred,
                features: rows(index),
            };
            let variant = history.variant_name(job.variant);
            let examples = kept.into_iter().map(example).collect();
            number += 1;
            send(Group { number, part, build, variant, started_at, examples })?;
        }
        let ran =
            jobs.iter().map(|job| (job.variant, runs(job))).filter(|(_, runs)| !runs.is_empty());
        tracker.add(&ran.collect::<Vec<_>>(), context);
    }
    Some(())
}

fn runs(job: &Job) -> Vec<TestRun> {
    let run = |result: &TestResult| TestRun {
        test: result.test,
        failed: result.faults() > 0,
        seconds: result.seconds(),
    };
    job.candidates().map(run).collect()
}

/// Returns the sorted indexes of the rows to keep so that both labels are equally common: all the
/// rows with the rarer label, and a random sample of as many others.
fn balanced(labels: &[bool], generator: &mut Generator) -> Vec<usize> {
    let (ones, zeros): (Vec<usize>, Vec<usize>) =
        (0..labels.len()).partition(|&index| labels[index]);
    let count = ones.len().min(zeros.len());
    let mut kept: Vec<_> = ones.sample(generator, count).copied().collect();
    kept.extend(zeros.sample(generator, count));
    kept.sort_unstable();
    kept
}
