//! Drops the files and runs that are exact copies of a job's other results: a step's log beside the
//! whole log, a report copied to another folder, or a report that merges several others.

use failfirst_extractors::{TestResult, Totals};
use foldhash::{HashMap, HashSet};

use super::job_files::{JobFile, Run};
use crate::assemble::stable_key_hash::hash;

/// The most files that a log or report is compared with, among those that share a result with it,
/// to decide whether it is a copy. The limit keeps the work linear.
const ORIGINALS_SEARCHED: usize = 64;

/// Empties each log whose results are all in another, such as a step's log beside the whole job's.
pub(super) fn drop_copied_logs(logs: &mut [JobFile]) {
    drop_copies(logs, |copy, original| {
        // Two environments can have the same verdicts, and logs often have no durations to tell
        // them apart.
        let depth = |file: &JobFile| file.name.matches('/').count();
        let are_peers = copy.path != original.path && depth(copy) == depth(original);
        let is_part = size(copy) < size(original)
            && (is_timed(copy)
                || original.path.as_ref().is_some_and(|path| path.file().is_empty()));
        !are_peers || is_part || copy.is_of_one_class
    });
}

/// Removes each run that a log prints again, with the same names, verdicts and durations.
pub(super) fn drop_reprinted_runs(runs: &mut Vec<Run>) {
    if runs.len() < 2 {
        return;
    }
    let mut seen = HashSet::default();
    runs.retain(|Run { results, path, .. }| {
        let each = results.iter().map(|one| hash((&one.package, &one.module, timed_key(one))));
        seen.insert(hash((path, each.collect::<Vec<_>>())))
    });
}

/// Empties each report that is a copy of one in another folder, or that merges several others.
pub(super) fn drop_copied_reports(reports: &mut [JobFile]) {
    if !share_a_suite(reports) {
        return;
    }
    drop_copies(reports, |copy, original| {
        // Two packages can have the same tests, so one path must be the end of the other.
        let is_moved = copy.path.as_ref().zip(original.path.as_ref()).is_none_or(|(a, b)| {
            a.parts().starts_with(b.parts()) || b.parts().starts_with(a.parts())
        });
        is_timed(copy) && is_moved && size(copy) == size(original)
    });
    drop_merged_reports(reports);
}

/// Whether any two files have results of the same suite. In most jobs none do, so nothing needs
/// comparing.
fn share_a_suite(files: &[JobFile]) -> bool {
    let mut holders = HashMap::default();
    files.len() > 1
        && files.iter().enumerate().any(|(index, file)| {
            let mut suites = results(file).chunk_by(|one, next| one.suite == next.suite);
            suites.any(|suite| *holders.entry(&suite[0].suite).or_insert(index) != index)
        })
}

/// Empties each file whose results are all in one other file, if `can_be_copy(copy, original)`
/// agrees.
fn drop_copies(files: &mut [JobFile], can_be_copy: fn(&JobFile, &JobFile) -> bool) {
    let mut largest_first: Vec<usize> = (0..files.len()).filter(|&i| size(&files[i]) > 0).collect();
    if largest_first.len() < 2 {
        return;
    }
    let depth = |file: &JobFile| file.path.as_ref().map(|path| path.parts().len());
    largest_first.sort_by_key(|&i| std::cmp::Reverse((size(&files[i]), depth(&files[i]))));
    let mut holders: HashMap<u64, Vec<usize>> = HashMap::default();
    for index in largest_first {
        let keys: HashSet<u64> = results(&files[index]).iter().map(timed_key).collect();
        let has_all = |other: &usize| {
            let is_among =
                |all: &Vec<usize>| all.iter().take(ORIGINALS_SEARCHED).any(|i| i == other);
            keys.iter().all(|key| holders.get(key).is_some_and(is_among))
        };
        let rarest = keys.iter().map(|key| holders.get(key)).min_by_key(|all| all.map(Vec::len));
        let copy = &files[index];
        let is_original = |other: &usize| {
            let original = &files[*other];
            copy.attempt == original.attempt && can_be_copy(copy, original) && has_all(other)
        };
        if rarest.flatten().into_iter().flatten().take(ORIGINALS_SEARCHED).any(is_original) {
            clear_results(&mut files[index]);
        } else {
            keys.into_iter().for_each(|key| holders.entry(key).or_default().push(index));
        }
    }
}

/// Empties each report that only merges others. Ant's `TESTS-TestSuites.xml` merges the reports of
/// classes, and other tools merge those of shards.
fn drop_merged_reports(reports: &mut [JobFile]) {
    let mut smallest_first: Vec<usize> = (0..reports.len()).collect();
    smallest_first.sort_by_key(|&index| (!reports[index].is_of_one_class, size(&reports[index])));
    // Surefire and TestNG time the same case differently, so a class's own report is matched by
    // verdicts.
    let mut in_class_reports = HashSet::default();
    let mut first_holders = HashMap::default();
    for index in smallest_first {
        let report = &reports[index];
        let folder_key = hash(report.path.as_ref().map(|path| path.folders()));
        let class_key = |result: &TestResult| (folder_key, verdict_key(result));
        let merges_shards = || {
            let holder = |result| first_holders.get(&timed_key(result));
            let holders: Option<HashSet<&usize>> = results(report).iter().map(holder).collect();
            let sizes = holders.map(|all| all.into_iter().map(|&part| size(&reports[part])));
            sizes.is_some_and(|sizes| sizes.len() > 1 && sizes.sum::<usize>() == size(report))
        };
        if report.is_of_one_class {
            in_class_reports.extend(results(report).iter().map(class_key));
        } else if results(report).iter().all(|case| in_class_reports.contains(&class_key(case)))
            || merges_shards()
        {
            clear_results(&mut reports[index]);
            continue;
        }
        for result in results(&reports[index]) {
            first_holders.entry(timed_key(result)).or_insert(index);
        }
    }
}

fn results(file: &JobFile) -> &[TestResult] {
    &file.extraction.results
}

fn size(file: &JobFile) -> usize {
    results(file).len()
}

fn is_timed(file: &JobFile) -> bool {
    results(file).iter().any(|result| result.seconds > Some(0.0))
}

fn clear_results(file: &mut JobFile) {
    if size(file) > 0 {
        file.extraction.results.clear();
        file.extraction.totals = Totals::default();
    }
}

/// Hashes a result's name, verdict and number of cases.
fn verdict_key(result: &TestResult) -> u64 {
    hash((&result.environment, &result.suite, &result.case, result.verdict as u8, result.count))
}

/// Hashes a result's name, verdict, number of cases and duration.
fn timed_key(result: &TestResult) -> u64 {
    hash((verdict_key(result), result.seconds.map(f64::to_bits)))
}
