//! Decides whether the verdict of a run with reordered tests counts, or the tests must run again in
//! the runner's own order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::SystemTime;

use super::executor::{ARGUMENTS_LOST, Abort, Executor, Run};
use crate::live::Schedule;
use crate::live::runners::{Reordering, RunMode};
use crate::live::stale_reports::CLOCK_SLACK;
use crate::source::git::{Repo, Untracked};
use crate::store::RunnerFact;

/// Folders of compiled code, which are ignored when looking for a file that a failed run wrote and
/// that may have made its rerun pass. Whichever run comes first writes to them.
const BUILD_FOLDERS: [&str; 3] = ["__pycache__", "build", "target"];

impl Executor<'_> {
    /// Returns the run that decides the job's verdict: the given run of reordered tests if the
    /// order cannot have caused its result, and otherwise a new run in the runner's own order.
    pub(super) fn check_order(&mut self, schedule: &Schedule, run: Run) -> Result<Run, Abort> {
        let results = &run.results;
        let has_failed = run.status != 0 || !results.failed.is_empty();
        if results.kept_order && !(has_failed && run.setup.stops_early) {
            return Ok(run);
        }
        if has_failed {
            return self.check_failure(schedule, &run);
        }
        self.state.lower_usual_skips(&results.skipped);
        // If the history cannot be read, every skip is treated as new.
        let skips = self.state.new_skips(self.key, results.skipped.clone());
        let skips = skips.unwrap_or_else(|_| results.skipped.clone());
        if skips.is_empty() { Ok(run) } else { self.check_skips(schedule, &run, skips) }
    }

    /// Discards a failed run of reordered tests, and returns a new run in the runner's own order.
    /// If that one passes, the files or classes that failed are recorded as depending on test
    /// order.
    fn check_failure(&mut self, schedule: &Schedule, run: &Run) -> Result<Run, Abort> {
        let failed = &run.results.failed;
        let first = failed.keys().next().map_or("it", String::as_str);
        self.discard(run, &format!("{first} failed, and the order may be the cause"));

        // If just one unit failed, and it is too slow to preview in every build, try it alone now.
        // If it fails alone too, the next build can move it to the front and trust a pass.
        let unit =
            schedule.units.iter().find(|unit| failed.len() == 1 && failed.contains_key(&unit.name));
        let can_run_first = run.setup.reordering == Reordering::Full;
        let last_run = &mut self.state.last_run;
        match unit {
            _ if run.status == 0 => last_run.failed_alone = None,
            Some(unit) if last_run.has_failed_alone(unit) => {}
            Some(unit) if can_run_first && !last_run.can_afford(unit.seconds) => {
                self.preview(schedule, &[&unit.suspected()])?;
            }
            _ => last_run.failed_alone = None,
        }

        let mut usual = self.run_usual(schedule, RunMode::Usual)?;
        if usual.status != 0 || run.status == 0 {
            return Ok(usual);
        }
        if !run.results.accepted_arguments() {
            self.warn(ARGUMENTS_LOST);
            return Ok(usual);
        }
        if !run.results.kept_order {
            for unit in failed.keys().map(Some).chain(failed.is_empty().then_some(None)) {
                self.record_dependence(unit, "failed only when the tests were reordered");
            }
        }
        // A failing test may write a file that it lacks, such as a snapshot, and then pass only
        // because that file exists.
        let written = self.file_written_during(run.started..usual.started - CLOCK_SLACK);
        if let Some(file) = written.filter(|_| self.state.last_run.failed_alone.is_none()) {
            self.warn(format!(
                "the job still fails, since the run that failed wrote {file}, and the tests may \
                 have passed only because of that file; commit it, or have git ignore it"
            ));
            usual.status = run.status;
        }
        Ok(usual)
    }

    /// Discards a run of reordered tests that skipped more tests than before, and returns a new run
    /// in the runner's own order. `skips` has the number of skipped tests in each affected file or
    /// class. One that skips fewer in the new run is recorded as depending on test order.
    fn check_skips(
        &mut self,
        schedule: &Schedule,
        run: &Run,
        skips: BTreeMap<String, u64>,
    ) -> Result<Run, Abort> {
        let first = skips.keys().next().map_or("it", String::as_str);
        let reason = "skipped more tests than it used to, and the order may be the cause";
        self.discard(run, &format!("{first} {reason}"));
        let usual = self.run_usual(schedule, RunMode::UsualWithResults)?;
        for (unit, count) in skips {
            if usual.results.skipped.get(&unit) >= Some(&count) {
                self.state.new_facts.push(RunnerFact::Skips { unit, count });
            } else {
                self.record_dependence(
                    Some(&unit),
                    "was skipped only when the tests were reordered",
                );
            }
        }
        Ok(usual)
    }

    /// Warns that a test file or class (`unit`) depends on the order of the tests, and records that
    /// for later builds. `unit` is `None` if the run named no failing test.
    pub(super) fn record_dependence(&mut self, unit: Option<&String>, evidence: &str) {
        self.warn(format!(
            "{} {evidence}, so it depends on the order or is flaky; \
             the next builds keep the usual order",
            unit.map_or("the run", String::as_str),
        ));
        self.state.new_facts.push(RunnerFact::DependsOnOrder { unit: unit.cloned() });
    }

    /// Returns a new or edited file of the checkout that git does not ignore, and that was last
    /// written in this time range. Outside a git repository it finds none.
    fn file_written_during(&self, time: Range<SystemTime>) -> Option<String> {
        let repo = Repo::open(&self.project).ok()?;
        let root = repo.root()?;
        let untracked = Untracked::AllBut(&self.key.job.store);
        let change = repo.uncommitted_edits(untracked).ok()?;
        change.files.into_iter().map(|file| file.path).find(|path| {
            let modified = root.join(path).metadata().and_then(|file| file.modified());
            let is_built = path.split('/').any(|folder| BUILD_FOLDERS.contains(&folder));
            !is_built && modified.is_ok_and(|modified| time.contains(&modified))
        })
    }
}
