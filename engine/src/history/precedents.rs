//! What each result means in the light of its variant's earlier ones.

use foldhash::HashMap;

use super::{History, Job, TestId, TestResult, VariantId};

/// Is shown one variant's jobs, in order.
pub struct Precedents<'h> {
    history: &'h History,
    builds_of: HashMap<&'h str, usize>,
    failed_last: HashMap<TestId, bool>,
    failed_last_on: HashMap<(&'h str, TestId), bool>,
}

#[derive(Clone, Copy, Debug)]
pub struct Marks {
    pub failed: bool,
    /// None for a test's first run.
    pub failed_before: Option<bool>,
    /// It both failed and passed, or went against its last run on the same commit.
    pub flaky: bool,
}

impl<'h> Precedents<'h> {
    pub fn new(history: &'h History, variant: VariantId) -> Self {
        let mut builds_of = HashMap::default();
        for commit in history.jobs_of(variant).filter_map(|job| commit(history, job)) {
            *builds_of.entry(commit).or_default() += 1;
        }
        Self {
            history,
            builds_of,
            failed_last: HashMap::default(),
            failed_last_on: HashMap::default(),
        }
    }

    /// Each of the job's candidates, with its marks.
    pub fn add<'j>(&mut self, job: &'j Job) -> Vec<(&'j TestResult, Marks)> {
        let rebuilt = commit(self.history, job).filter(|id| self.builds_of[id] > 1);
        let mark = |result: &'j TestResult| {
            let failed = result.faults() > 0;
            let on_commit =
                rebuilt.and_then(|id| self.failed_last_on.insert((id, result.test), failed));
            let flaky = result.flaky || on_commit == Some(!failed);
            (
                result,
                Marks {
                    failed,
                    failed_before: self.failed_last.insert(result.test, failed),
                    flaky,
                },
            )
        };
        job.candidates().map(mark).collect()
    }
}

impl Marks {
    /// It failed, and is new or passed its run before.
    pub fn is_first_failure(self) -> bool {
        self.failed && self.failed_before != Some(true)
    }
}

/// A pull request's build tests its commit merged into a base that moves.
fn commit<'h>(history: &'h History, job: &Job) -> Option<&'h str> {
    let build = history.build(job.build);
    build.commit.as_deref().filter(|_| build.pull_request.is_none())
}
