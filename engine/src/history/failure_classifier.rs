//! Classifies each result as a first failure, a repeated failure or a flake, by comparing it with
//! its variant's earlier results.

use foldhash::{HashMap, HashSet};

use super::{History, Job, TestId, TestResult, VariantId};

/// Classifies one variant's results by comparing each with the same test's earlier results. It must
/// be given the variant's jobs in order.
pub struct ResultClassifier<'h> {
    history: &'h History,
    builds_per_commit: HashMap<&'h str, usize>,
    /// The tests that passed in any job of each commit that was built more than once.
    passed_on_commit: HashSet<(&'h str, TestId)>,
    failed_last: HashMap<TestId, bool>,
    failed_last_on_commit: HashMap<(&'h str, TestId), bool>,
}

/// How a result compares with the same test's earlier results.
#[derive(Clone, Copy, Debug)]
pub struct ResultFlags {
    /// Whether the test failed in this run.
    pub failed: bool,
    /// Whether the test failed in its previous run. `None` for its first run.
    pub failed_before: Option<bool>,
    /// Whether the test both failed and passed in this job, or had the opposite verdict in its last
    /// run on the same commit.
    pub flaky: bool,
    /// Whether the test failed, and also passed on the same commit: in this job, or in an earlier or
    /// later job of the variant. This looks ahead, so it is a label and never a feature.
    pub is_flaky_failure: bool,
    /// Whether the test failed with a cause that failed much of the job.
    pub is_mass_failure: bool,
}

impl<'h> ResultClassifier<'h> {
    /// Creates a classifier that is ready for the variant's first job.
    pub fn new(history: &'h History, variant: VariantId) -> Self {
        let mut builds_per_commit: HashMap<_, usize> = HashMap::default();
        for commit in history.jobs_of(variant).filter_map(|job| commit(history, job)) {
            *builds_per_commit.entry(commit).or_default() += 1;
        }
        let mut passed_on_commit = HashSet::default();
        for job in history.jobs_of(variant) {
            if let Some(commit) = commit(history, job).filter(|id| builds_per_commit[id] > 1) {
                let passes = job.candidates().filter(|result| result.faults() == 0);
                passed_on_commit.extend(passes.map(|result| (commit, result.test)));
            }
        }
        Self {
            history,
            builds_per_commit,
            passed_on_commit,
            failed_last: HashMap::default(),
            failed_last_on_commit: HashMap::default(),
        }
    }

    /// Classifies the variant's next job. Returns the result of each test that ran, with its flags.
    pub fn classify<'j>(&mut self, job: &'j Job) -> Vec<(&'j TestResult, ResultFlags)> {
        let rebuilt = commit(self.history, job).filter(|id| self.builds_per_commit[id] > 1);
        let classify = |result: &'j TestResult| {
            let failed = result.faults() > 0;
            let on_commit =
                rebuilt.and_then(|id| self.failed_last_on_commit.insert((id, result.test), failed));
            let flaky = result.flaky || on_commit == Some(!failed);
            let failed_before = self.failed_last.insert(result.test, failed);
            let also_passed = |id| self.passed_on_commit.contains(&(id, result.test));
            let is_flaky_failure = failed && (result.flaky || rebuilt.is_some_and(also_passed));
            let is_mass_failure = failed && job.failure(result).is_some_and(|why| why.is_mass);
            (
                result,
                ResultFlags { failed, failed_before, flaky, is_flaky_failure, is_mass_failure },
            )
        };
        job.candidates().map(classify).collect()
    }
}

impl ResultFlags {
    /// Returns whether the test failed, and either is new or passed its previous run.
    pub fn is_first_failure(self) -> bool {
        self.failed && self.failed_before != Some(true)
    }
}

/// Returns the commit that a job tested. A pull request has none, since its build tests the commit
/// merged into a base that moves.
fn commit<'h>(history: &'h History, job: &Job) -> Option<&'h str> {
    let build = history.build(job.build);
    build.commit.as_deref().filter(|_| build.pull_request.is_none())
}
