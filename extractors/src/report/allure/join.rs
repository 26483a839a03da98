//! Joins the files in one of Allure's folders into one report, in which each test counts once.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{CASES, RESULTS, TABLE, TREE};
use crate::{Extraction, Origin, TestResult, Totals};

/// What ties a result in one of Allure's files to those in the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct AllureId {
    /// The `historyId` that a test's attempts share or, in a generated report, the result's `uid`.
    pub id: Option<String>,
    /// When the attempt started, in milliseconds since 1970.
    pub start: Option<i64>,
}

/// Returns the folder of Allure's results or report data that a file is part of, if it is in one
/// of those formats. The files of one folder go to [`join_allure_files`].
pub fn allure_folder<'a>(path: &'a str, file: &Extraction) -> Option<&'a str> {
    let folder = |path: &'a str| path.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder);
    match file.formats.first()?.as_str() {
        CASES if folder(path).ends_with("test-cases") => Some(folder(folder(path))),
        RESULTS | CASES | TREE | TABLE => Some(folder(path)),
        _ => None,
    }
}

/// Joins the files of one folder of Allure's into one report, with one result for each test.
///
/// Of a generated report, the most detailed form is used. Its tree says which tests it has, since a
/// report that is published over another keeps the other's `test-cases`.
pub fn join_allure_files(files: Vec<Extraction>) -> Extraction {
    let [mut results, mut cases, mut tree, table] = split_by_format(files);
    if !tree.formats.is_empty() {
        let ids = |file: &Extraction| -> HashSet<_> {
            file.allure_ids.iter().map(|known| known.id.clone()).collect()
        };
        let listed = ids(&tree);
        let detailed = ids(&cases);
        retain(&mut cases, |known| listed.contains(&known.id));
        retain(&mut tree, |known| !detailed.contains(&known.id));
        // The tree has the same diagnostics and start as the cases that it lists.
        cases.diagnostics = std::mem::take(&mut tree.diagnostics);
        cases.job = tree.job.clone();
    }
    let mut forms = [cases, tree, table].into_iter().filter(|form| !form.formats.is_empty());
    if results.formats.is_empty() {
        results = forms.next().unwrap_or(results);
        let rest = forms.filter(|form| form.formats == [TREE] && !form.results.is_empty());
        rest.for_each(|tree| append(&mut results, tree));
    }
    merge_attempts(results)
}

/// Concatenates the files of each format: results, cases, trees and tables.
fn split_by_format(files: Vec<Extraction>) -> [Extraction; 4] {
    let formats = [RESULTS, CASES, TREE, TABLE];
    let mut joined =
        formats.map(|_| Extraction { origin: Origin::Report, ..Extraction::default() });
    for file in files {
        let index = formats.iter().position(|&format| file.formats == [format]);
        append(&mut joined[index.unwrap_or_default()], file);
    }
    joined
}

fn append(whole: &mut Extraction, mut part: Extraction) {
    part.formats.iter().for_each(|format| whole.note_format(format));
    part.allure_ids.resize_with(part.results.len(), AllureId::default);
    whole.results.append(&mut part.results);
    whole.allure_ids.append(&mut part.allure_ids);
    whole.complete &= part.complete;
    whole.job.failed |= part.job.failed;
    whole.job.started_at = whole.job.started_at.into_iter().chain(part.job.started_at).min();
    whole.diagnostics.append(&mut part.diagnostics);
}

/// Moves a file's results out, each with its id.
fn take(file: &mut Extraction) -> Vec<(AllureId, TestResult)> {
    file.allure_ids.drain(..).zip(file.results.drain(..)).collect()
}

fn retain(file: &mut Extraction, is_kept: impl Fn(&AllureId) -> bool) {
    (file.allure_ids, file.results) = take(file).into_iter().filter(|(id, _)| is_kept(id)).unzip();
}

/// Sorts the results that have Allure's ids by their start, since the files' names are random, and
/// merges the attempts at each test.
pub(in crate::report) fn merge_attempts(mut file: Extraction) -> Extraction {
    if file.allure_ids.is_empty() {
        return file;
    }
    let mut attempts = take(&mut file);
    // Of attempts that start together, the failed one was the one to be retried.
    attempts
        .sort_by(|(a, x), (b, y)| (a.start, &a.id, y.verdict).cmp(&(b.start, &b.id, x.verdict)));
    let mut positions = HashMap::default();
    for (known, mut result) in attempts {
        match known.id.clone().map(|id| positions.entry(id)) {
            Some(Entry::Occupied(position)) => {
                let earlier: &mut TestResult = &mut file.results[*position.get()];
                std::mem::swap(earlier, &mut result);
                earlier.add_earlier_attempt(result);
                file.allure_ids[*position.get()] = known;
            }
            vacant => {
                vacant.map(|entry| entry.or_insert(file.results.len()));
                file.results.push(result);
                file.allure_ids.push(known);
            }
        }
    }
    file.totals = Totals::of(&file.results);
    file
}
