//! Turns what a pytest session printed into results: one per case where it names them, and else one
//! per file.

use foldhash::HashMap;

use super::Session;
use super::failures::Report;
use crate::log::pytest::{FORMAT, node_id};
use crate::log::{Output, failed_test_reruns};
use crate::{DiagnosticKind, Granularity, TestResult, Totals, Verdict};

impl Session {
    /// Adds the session's results and diagnostics to the output.
    pub(in crate::log::pytest) fn finish(mut self, out: &mut Output) {
        let names_no_test =
            self.tests.is_empty() && self.reports.iter().all(|report| report.is_error);
        if self.closing.is_none() && !self.shows_start() && names_no_test {
            // Other tools print `=== ERRORS ===` too.
            return;
        }
        if self.closing.is_none() && self.has_exited && self.reached_100 && !self.has_heading {
            // With -qq no total is printed, so the progress characters are counted.
            self.closing = Some((self.rows.all, self.rows.last_line));
        }
        if self.closing.is_some() {
            self.accept_unsure_outcome();
        }
        for (file, line) in &self.uncollected {
            out.suite_failure(*line, &format!("{file} could not be collected"));
        }
        if self.closing.is_none() {
            out.cut_off("pytest");
        } else if let Some(line) = self.crash {
            let message = "pytest or one of its workers crashed";
            out.diagnose(DiagnosticKind::Crashed, Some(line), message);
        } else if let Some(line) = self.interruption {
            out.interrupted("pytest", line);
        }
        for (id, line) in std::mem::take(&mut self.failed_subtests) {
            self.tests.merge_mention(&id, Verdict::Failed, line);
        }
        let start = out.checkpoint();
        self.add_results(out);
        failed_test_reruns::track(FORMAT.name, &self.root, start, self.is_last_failed, out);
    }

    fn add_results(&mut self, out: &mut Output) {
        self.resolve_unfinished();
        self.make_paths_relative_to_root();
        self.mark_retried_functions();
        let has_rows = self.validate_rows();
        if !self.is_verbose {
            self.name_failures_by_title(has_rows);
            self.add_timed_passes();
        }
        self.match_reports_to_tests();
        for test in self.tests.iter_mut().filter(|test| test.verdict == Some(Verdict::Failed)) {
            test.failure.get_or_insert_default().set_file(node_id::file_of(&test.name));
        }
        let passed = self.tests.count(Verdict::Passed);
        let lacks_passes =
            |total: Totals| passed == 0 || self.tests.names_some_passes && passed < total.passed();
        if has_rows && self.closing.is_none_or(|(total, _)| lacks_passes(total)) {
            return out.add_run(FORMAT.name, self.results_by_file(), self.closing, self.seconds);
        }
        if !self.durations.is_empty() {
            for test in self.tests.iter_mut() {
                test.seconds = self.durations.get(&test.name).map(|&(seconds, _)| seconds);
            }
        }
        self.tests.seconds = self.seconds;
        let package = self.package();
        std::mem::take(&mut self.tests).emit(FORMAT.name, self.closing, out, |id, verdict| {
            TestResult { package: package.clone(), ..node_id::result(id, verdict) }
        });
    }

    /// Marks as flaky each passing test whose function the plugin `flaky` says it ran again. The
    /// plugin names no file or class, so a name that several tests share is ignored.
    fn mark_retried_functions(&mut self) {
        if self.retried_functions.is_empty() || !self.is_verbose {
            return;
        }
        let mut only_test = HashMap::default();
        for test in self.tests.iter_mut() {
            let name = node_id::result(&test.name, Verdict::Passed).case;
            if let Some(name) = name.filter(|name| self.retried_functions.contains(name)) {
                only_test.entry(name).and_modify(|only| *only = None).or_insert(Some(test));
            }
        }
        for test in only_test.into_values().flatten() {
            test.flaky |= test.verdict == Some(Verdict::Passed);
        }
    }

    /// Resolves the tests that show no verdict: marks them as passed if the session's total allows
    /// that. Without `-v`, drops the rest, since other output merely mentioned them.
    fn resolve_unfinished(&mut self) {
        let Some((total, _)) = self.closing else { return };
        self.tests.infer_passes(total);
        // Output can mention a test, too.
        if !self.is_verbose {
            self.tests.retain(|test| test.verdict.is_some());
        }
    }

    /// Returns whether the per-file progress rows, such as `test_cart.py ..F`, can be trusted: they
    /// add up to the session's total or, if there is none, no other output is mixed in. Without a
    /// total, also drops the last file's row, which may be incomplete, unless it has a failure.
    fn validate_rows(&mut self) -> bool {
        let sum = self.rows.sum();
        let is_valid = match self.closing {
            // A file that is skipped or fails as a whole has no progress character.
            Some((total, _)) => {
                sum.passed() == total.passed()
                    && sum.failed + self.uncollected.len() as u64 == total.failed
            }
            None => {
                // The last file may have had more to run.
                self.rows.files.pop_if(|file| file.counts.failed == 0);
                !self.rows.is_garbled
            }
        };
        is_valid && !self.is_verbose && sum.tests > 0
    }

    /// Adds the failed tests from their headings under `FAILURES` and `ERRORS`, if pytest's short
    /// summary named none. The headings name no file, but are in the order of the per-file progress
    /// rows, which identifies their files.
    fn name_failures_by_title(&mut self, has_rows: bool) {
        if self.tests.count(Verdict::Failed) > 0 {
            return;
        }
        let (errors, failures): (Vec<_>, _) =
            self.reports.drain(..).partition(|report| report.is_error);
        for (reports, of_errors) in [(failures, false), (errors, true)] {
            let owners = self.rows.files.iter().flat_map(|file| {
                let count = if of_errors { file.errors } else { file.counts.failed - file.errors };
                (0..count).map(|_| file.path.as_str())
            });
            let is_paired = has_rows && owners.clone().count() == reports.len();
            let mut owners = owners.filter(|_| is_paired);
            for Report { title, line, text, .. } in reports {
                let id = node_id::from_title(owners.next().unwrap_or_default(), &title);
                self.tests.add(&id, Some(Verdict::Failed), line).failure = Some(text);
            }
        }
    }

    /// Adds a pass for each test that only `--durations` names, if all failed and skipped tests are
    /// named.
    fn add_timed_passes(&mut self) {
        let Some((total, _)) = self.closing else { return };
        let has_ids = self.tests.iter().all(|test| !node_id::file_of(&test.name).is_empty());
        let failed = self.tests.count(Verdict::Failed) + self.uncollected.len() as u64;
        if has_ids && failed >= total.failed && self.tests.count(Verdict::Skipped) >= total.skipped
        {
            let mut timed: Vec<_> =
                self.durations.iter().map(|(id, &(_, line))| (line, id)).collect();
            timed.sort_unstable();
            for (line, id) in timed {
                if self.tests.find(id).is_none() {
                    self.tests.add(id, Some(Verdict::Passed), line);
                    self.tests.names_some_passes = true;
                }
            }
        }
    }

    /// Builds one result for each file from its progress rows.
    fn results_by_file(&self) -> Vec<TestResult> {
        let mut indexes = HashMap::default();
        let mut sums = Vec::new();
        // Fixtures with parameters take pytest back to a file.
        for file in self.rows.files.iter().filter(|file| file.counts.tests > 0) {
            let index = *indexes.entry(file.path.as_str()).or_insert(sums.len());
            match sums.get_mut(index) {
                Some((_, sum)) => *sum += file.counts,
                None => sums.push((&file.path, file.counts)),
            }
        }
        let to_result = |(path, counts): (&String, _)| TestResult {
            module: Some(path.clone()),
            package: self.package(),
            ..TestResult::of_suite(node_id::dotted(path), counts, Granularity::Case)
        };
        let mut results: Vec<TestResult> = sums.into_iter().map(to_result).collect();
        for file in self.rows.files.iter().filter(|file| file.is_flaky) {
            results[indexes[file.path.as_str()]].flaky = true;
        }
        for test in self.tests.iter().filter(|test| test.verdict == Some(Verdict::Failed)) {
            if let Some(&index) = indexes.get(node_id::file_of(&test.name)) {
                let name = node_id::name_under_file(&test.name);
                test.failure.iter().for_each(|text| text.add_to(&mut results[index], Some(&name)));
                results[index].failed_cases.push(name);
            }
        }
        for (id, &(seconds, _)) in &self.durations {
            if let Some(&index) = indexes.get(node_id::file_of(id)) {
                results[index].case_seconds.insert(node_id::name_under_file(id), seconds);
            }
        }
        results
    }
}
