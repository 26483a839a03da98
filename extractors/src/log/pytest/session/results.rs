//! From all that a session printed to its results: cases where it names them, and else files.

use foldhash::HashMap;

use super::Session;
use crate::log::pytest::{FORMAT, node};
use crate::log::{Output, reruns};
use crate::{DiagnosticKind, Granularity, TestResult, Verdict};

impl Session {
    pub(in crate::log::pytest) fn finish(mut self, out: &mut Output) {
        if self.closing.is_none()
            && !self.shows_start()
            && self.tests.is_empty()
            && self.failure_titles.is_empty()
        {
            // Other tools print `=== ERRORS ===` too.
            return;
        }
        if self.closing.is_none() && self.has_exited && self.reached_100 && !self.has_heading {
            // With -qq there is no total but the marks.
            self.closing = Some((self.files.all, self.files.last_line));
        }
        for (file, line) in &self.uncollected {
            out.suite_failure(*line, format!("{file} could not be collected"));
        }
        if self.closing.is_none() {
            out.cut_off("pytest");
        } else if let Some(line) = self.crash {
            out.diagnose(
                DiagnosticKind::Crashed,
                Some(line),
                "pytest or one of its workers crashed".to_owned(),
            );
        } else if let Some(line) = self.interruption {
            out.interrupted("pytest", line);
        }
        for (id, line) in std::mem::take(&mut self.failed_subtests) {
            self.tests.mention(&id, Verdict::Failed, line);
        }
        let start = out.checkpoint();
        self.add_results(out);
        let run = reruns::Run {
            format: FORMAT.name,
            folder: &self.root,
            start,
            is_rerun: self.is_last_failed,
        };
        reruns::track(run, out);
    }

    fn add_results(&mut self, out: &mut Output) {
        self.settle_unfinished();
        self.make_paths_relative_to_root();
        self.mark_retried_functions();
        let has_marks = self.keep_sound_marks();
        if !self.is_verbose {
            self.name_failures_by_title(has_marks);
            self.pass_the_timed();
        }
        let passed = self.tests.count(Verdict::Passed);
        if has_marks
            && self.closing.is_none_or(|(total, _)| {
                passed == 0 || self.tests.names_some_passes && passed < total.passed()
            })
        {
            return out.add_timed_run(
                FORMAT.name,
                self.results_by_file(),
                self.closing,
                self.seconds,
            );
        }
        if !self.durations.is_empty() {
            for test in &mut self.tests.tests {
                test.seconds = self.durations.get(&test.name).map(|&(seconds, _)| seconds);
            }
        }
        self.tests.seconds = self.seconds;
        let package = self.package();
        std::mem::take(&mut self.tests).report(FORMAT.name, self.closing, out, |id, verdict| {
            TestResult { package: package.clone(), ..node::result(id, verdict) }
        });
    }

    /// A test that passed is flaky if it is the only one with the name that `flaky` reports.
    fn mark_retried_functions(&mut self) {
        if self.retried_functions.is_empty() || !self.is_verbose {
            return;
        }
        let mut only_test = HashMap::default();
        for test in &mut self.tests.tests {
            let name = node::result(&test.name, Verdict::Passed).case;
            if let Some(name) = name.filter(|name| self.retried_functions.contains(name)) {
                only_test.entry(name).and_modify(|only| *only = None).or_insert(Some(test));
            }
        }
        for test in only_test.into_values().flatten() {
            test.flaky |= test.verdict == Some(Verdict::Passed);
        }
    }

    fn settle_unfinished(&mut self) {
        let Some((total, _)) = self.closing else { return };
        self.tests.pass_the_rest(total);
        // Output can mention a test, too.
        if !self.is_verbose {
            self.tests.retain(|test| test.verdict.is_some());
        }
    }

    /// Whether the marks can be trusted: they add up, or nothing but marks was printed.
    fn keep_sound_marks(&mut self) -> bool {
        let sum = self.files.sum();
        let is_sound = match self.closing {
            // A file that is skipped or fails as a whole has no mark.
            Some((total, _)) => {
                sum.passed() == total.passed()
                    && sum.failed + self.uncollected.len() as u64 == total.failed
            }
            None => {
                // The last file may have had more to run.
                self.files.files.pop_if(|file| file.counts.failed == 0);
                !self.files.is_garbled
            }
        };
        is_sound && !self.is_verbose && sum.tests > 0
    }

    /// With no short summary, only the sections name the failures. They are in the marks' order.
    fn name_failures_by_title(&mut self, has_marks: bool) {
        if self.tests.count(Verdict::Failed) > 0 {
            return;
        }
        for (titles, of_errors) in [(&self.failure_titles, false), (&self.error_titles, true)] {
            let owners = self.files.files.iter().flat_map(|file| {
                let count = if of_errors { file.errors } else { file.counts.failed - file.errors };
                (0..count).map(|_| file.path.as_str())
            });
            let is_paired = has_marks && owners.clone().count() == titles.len();
            let mut owners = owners.filter(|_| is_paired);
            for (title, line) in titles {
                let id = node::from_title(owners.next().unwrap_or_default(), title);
                self.tests.add(&id, Some(Verdict::Failed), *line);
            }
        }
    }

    /// A test that only `--durations` names passed, if all that did not are named.
    fn pass_the_timed(&mut self) {
        let Some((total, _)) = self.closing else { return };
        let has_ids = self.tests.tests.iter().all(|test| !node::file_of(&test.name).is_empty());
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

    fn results_by_file(&self) -> Vec<TestResult> {
        let mut results: Vec<TestResult> = Vec::new();
        let mut places = HashMap::default();
        let mut sums = Vec::new();
        // Fixtures with parameters take pytest back to a file.
        for file in self.files.files.iter().filter(|file| file.counts.tests > 0) {
            let place = *places.entry(file.path.as_str()).or_insert(sums.len());
            match sums.get_mut(place) {
                Some((_, sum)) => *sum += file.counts,
                None => sums.push((&file.path, file.counts)),
            }
        }
        for (path, counts) in sums {
            let result = TestResult::of_suite(node::dotted(path), counts, Granularity::Case);
            results.push(TestResult {
                module: Some(path.clone()),
                package: self.package(),
                ..result
            });
        }
        for file in self.files.files.iter().filter(|file| file.is_flaky) {
            results[places[file.path.as_str()]].flaky = true;
        }
        for test in self.tests.tests.iter().filter(|test| test.verdict == Some(Verdict::Failed)) {
            if let Some(&place) = places.get(node::file_of(&test.name)) {
                results[place].failed_cases.push(node::name_under_file(&test.name));
            }
        }
        for (id, &(seconds, _)) in &self.durations {
            if let Some(&place) = places.get(node::file_of(id)) {
                results[place].case_seconds.insert(node::name_under_file(id), seconds);
            }
        }
        results
    }
}
