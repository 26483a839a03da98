//! Collects test results in any order, and turns them into a [`History`] whose builds are sorted
//! oldest first and whose tests are sorted by name.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use jiff::Timestamp;

use super::{
    Build, BuildId, Failure, History, Job, JobStatus, Names, SourceEvidence, Test, TestId,
    TestList, TestResult, UnorderedBuild, VariantId, Verdict, build_starts, earliest, order_builds,
};
use crate::name_interner::Interned;

/// Collects test results in any order, and turns them into a [`History`].
///
/// The order in which builds are added does not matter. If most build names hold a number in the
/// same pattern (`9` and `10`, or `run-9` and `run-10`), builds are sorted by that number. Other
/// builds, such as those named by a commit hash, are sorted by start time: set
/// [`Build::created_at`] through [`HistoryBuilder::build`]. To choose the order yourself, call
/// [`HistoryBuilder::set_build_position`] for every build. If the order is unknown,
/// [`HistoryBuilder::finish`] fails.
///
/// ```
/// use failfirst_engine::history::{HistoryBuilder, Verdict};
///
/// let mut builder = HistoryBuilder::default();
/// builder.add("10", "linux", "cart_test", Verdict::Failed, Some(2.5));
/// builder.add("10", "linux", "tax_test", Verdict::Passed, Some(f64::NAN));
/// builder.add("9", "linux", "cart_test", Verdict::Passed, None);
/// let history = builder.finish()?;
///
/// assert_eq!(history.builds()[0].name, "9");
/// assert!(history.jobs()[1].has_failures());
/// assert_eq!(history.jobs()[1].results[1].seconds(), None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The ids that a builder returns are valid only until `finish`, which renumbers them.
#[derive(Default)]
pub struct HistoryBuilder {
    builds: Interned<Build>,
    variants: Interned<String>,
    tests: Interned<Test>,
    jobs: Vec<JobBuilder>,
    job_indexes: HashMap<(BuildId, VariantId), usize>,
    build_positions: HashMap<BuildId, u64>,
}

/// Collects the results and details of one job. Get one from [`HistoryBuilder::job`].
pub struct JobBuilder {
    job: Job,
    /// The running-order positions of the job's first results, for as long as they count up by one.
    /// Usually all of them do, and so take no memory. With no positions, results ran in the order
    /// in which they were added.
    first_positions: Range<u64>,
    /// The running-order positions of the job's remaining results, from the first that did not
    /// continue the range in `first_positions`.
    later_positions: Vec<u64>,
}

impl HistoryBuilder {
    /// Adds one test's result, creating its build, variant and test if they are new.
    ///
    /// `seconds` is the test's duration. A negative or non-finite duration counts as unknown.
    /// Add a job's results in the order in which they ran. If a job has several results for one
    /// test, they are merged, keeping the worst verdict and the longest duration.
    pub fn add(
        &mut self,
        build: &str,
        variant: &str,
        test: &str,
        verdict: Verdict,
        seconds: Option<f64>,
    ) {
        let (build, _) = self.build(build);
        let variant = self.variant(variant);
        let (test, _) = self.test(test);
        let seconds = seconds.filter(|seconds| seconds.is_finite() && *seconds >= 0.0);
        self.job(build, variant).add(TestResult::new(test, verdict).with_seconds(seconds), None);
    }

    /// Creates a builder for a later part of a history, with all the variants and tests of the
    /// earlier parts.
    pub fn with_names(earlier: &Names) -> Self {
        let mut builder = Self::default();
        for name in &earlier.variants {
            builder.variant(name);
        }
        for test in &earlier.tests {
            builder.tests.intern(&test.name, |_| test.clone());
        }
        builder
    }

    /// Returns the id of the build called `name`, and its details to fill in. Adds the build if it
    /// is new.
    pub fn build(&mut self, name: &str) -> (BuildId, &mut Build) {
        let index = self.builds.intern(name, |name| Build { name, ..Build::default() });
        (BuildId::new(index), &mut self.builds.items[index])
    }

    /// Records what the source code says about a test and a build's change.
    pub fn set_source_evidence(&mut self, build: BuildId, test: TestId, evidence: SourceEvidence) {
        self.builds.items[build.index()].source_evidence.insert(test, evidence);
    }

    /// Returns whether a build called `name` has been added.
    pub fn has_build(&self, name: &str) -> bool {
        self.builds.contains(name)
    }

    /// Sets a build's position in the history. Positions are used only if every build has a
    /// different one.
    pub fn set_build_position(&mut self, build: BuildId, position: u64) {
        self.build_positions.insert(build, position);
    }

    /// Returns the id of the variant (CI configuration, such as `linux`) called `name`. Adds the
    /// variant if it is new.
    pub fn variant(&mut self, name: &str) -> VariantId {
        VariantId::new(self.variants.intern(name, |name| name))
    }

    /// Returns the id of the test called `name`, and its details to fill in. Adds the test if it is
    /// new.
    pub fn test(&mut self, name: &str) -> (TestId, &mut Test) {
        let index = self.tests.intern(name, Test::named);
        (TestId::new(index), &mut self.tests.items[index])
    }

    /// Returns the job of one build and variant, to add results to. Adds the job if it is new.
    pub fn job(&mut self, build: BuildId, variant: VariantId) -> &mut JobBuilder {
        // Results mostly arrive job by job, so the newest job is tried before the map.
        let key = (build, variant);
        let is_newest =
            self.jobs.last().is_some_and(|last| (last.job.build, last.job.variant) == key);
        let index = match self.jobs.len() {
            count if is_newest => count - 1,
            count => *self.job_indexes.entry(key).or_insert(count),
        };
        if index == self.jobs.len() {
            // The previous job is probably complete, and up to half of its vector may be unused.
            self.jobs.last_mut().into_iter().for_each(|slot| slot.job.results.shrink_to_fit());
            let job = Job::new(build, variant);
            self.jobs.push(JobBuilder { job, first_positions: 0..0, later_positions: Vec::new() });
        }
        &mut self.jobs[index]
    }

    /// Builds the history: sorts the builds, numbers variants and tests by name, and merges each
    /// job's repeated tests. Fails if a build's position among the others cannot be determined.
    pub fn finish(self) -> Result<History, UnorderedBuild> {
        let starts = build_starts(&self.builds.items, self.jobs.iter().map(|slot| &slot.job));
        let (in_order, unordered) = self
            .explicit_order()
            .map_or_else(|| order_builds(&starts), |order| (order, Vec::new()));
        if let Some(&build) = unordered.first() {
            return Err(UnorderedBuild { build: starts[build].0.to_owned() });
        }
        let variants_by_name = by_name(&self.variants.items, |name| name);
        let tests_by_name = by_name(&self.tests.items, |test| &test.name);
        let (mut builds, build_ids) = reorder(self.builds.items, &in_order);
        let (variants, variant_ids) = reorder(self.variants.items, &variants_by_name);
        let (tests, test_ids) = reorder(self.tests.items, &tests_by_name);
        let new_id = |test: TestId| TestId::new(test_ids[test.index()]);
        builds.iter_mut().for_each(|build| build.renumber_tests(new_id));

        let mut first_indexes = vec![None; tests.len()];
        let mut jobs = Vec::with_capacity(self.jobs.len());
        for slot in self.jobs {
            let mut job = slot.in_running_order();
            job.build = BuildId::new(build_ids[job.build.index()]);
            job.variant = VariantId::new(variant_ids[job.variant.index()]);
            job.renumber_tests(new_id);
            merge_repeats(&mut job.results, &mut first_indexes);
            jobs.push(job);
        }
        jobs.sort_by_key(|job| (job.build, job.variant));
        Ok(History { builds, names: Names { variants, tests }, jobs })
    }

    /// Returns the builds' indexes sorted by their [explicit positions](Self::set_build_position), or
    /// `None` unless every build has a different position.
    pub fn explicit_order(&self) -> Option<Vec<usize>> {
        let positions = self.build_positions.iter();
        let by_position: BTreeMap<_, _> = positions.map(|(id, &key)| (key, id.index())).collect();
        (by_position.len() == self.builds.items.len()).then(|| by_position.into_values().collect())
    }
}

impl JobBuilder {
    /// Adds a result to the job. `position` is its position in the running order, and is used only
    /// if every result of the job has one.
    pub fn add(&mut self, result: TestResult, position: Option<u64>) {
        self.job.results.push(result);
        let Some(position) = position else { return };
        let first = &mut self.first_positions;
        match position.checked_add(1).filter(|_| self.later_positions.is_empty()) {
            Some(next) if first.is_empty() => *first = position..next,
            Some(next) if first.end == position => first.end = next,
            _ => self.later_positions.push(position),
        }
    }

    /// Sets the tests that the job did not run because they did not fit its test budget.
    pub fn set_deferred(&mut self, tests: Vec<TestId>) {
        self.job.deferred = tests;
    }

    /// Records a start time for the job. Of several, the earliest is kept.
    pub fn record_start(&mut self, time: Option<Timestamp>) {
        self.job.started_at = earliest(self.job.started_at, time);
    }

    /// Records how the job ended. Of several statuses, the worst is kept.
    pub fn record_status(&mut self, status: Option<JobStatus>) {
        self.job.status = self.job.status.max(status);
    }

    /// Records how the job's list of tests is known. Of several, the least reliable is kept.
    pub fn record_test_list(&mut self, list: TestList) {
        self.job.test_list = self.job.test_list.max(list);
    }

    /// Records why a test failed. An empty `failure` is ignored.
    pub fn record_failure(&mut self, test: TestId, failure: Failure) {
        if failure != Failure::default() {
            self.job.failures.insert(test, failure);
        }
    }

    /// Records that the runner counted a failed test, and did not name it.
    pub fn record_unnamed_failure(&mut self) {
        self.job.has_unnamed_failures = true;
    }

    fn in_running_order(self) -> Job {
        let Self { mut job, first_positions, later_positions } = self;
        let positions: Vec<_> = first_positions.chain(later_positions).collect();
        if positions.len() == job.results.len() && !positions.is_sorted() {
            let mut sorted: Vec<_> = positions.into_iter().zip(job.results).collect();
            sorted.sort_by_key(|&(position, _)| position);
            job.results = sorted.into_iter().map(|(_, result)| result).collect();
        }
        job
    }
}

/// Returns the items' indexes, sorted by the items' names.
fn by_name<T>(items: &[T], name: impl Fn(&T) -> &String) -> Vec<usize> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_unstable_by_key(|&index| name(&items[index]));
    order
}

/// Returns the items in the given order, and each item's new index.
fn reorder<T: Default>(mut items: Vec<T>, order: &[usize]) -> (Vec<T>, Vec<usize>) {
    let mut new_indexes = vec![0; items.len()];
    for (new, &old) in order.iter().enumerate() {
        new_indexes[old] = new;
    }
    (order.iter().map(|&old| std::mem::take(&mut items[old])).collect(), new_indexes)
}

/// Merges the results of each repeated test into its first. `first_indexes` is scratch space with a
/// slot for each test, and is all `None` before and after.
fn merge_repeats(results: &mut Vec<TestResult>, first_indexes: &mut [Option<usize>]) {
    let mut kept = 0;
    for index in 0..results.len() {
        let result = results[index];
        if let Some(first) = first_indexes[result.test.index()] {
            results[first].absorb_repeat(&result);
        } else {
            first_indexes[result.test.index()] = Some(kept);
            results[kept] = result;
            kept += 1;
        }
    }
    results.truncate(kept);
    results.shrink_to_fit();
    for result in results {
        first_indexes[result.test.index()] = None;
    }
}
