//! Finds the job that a file of Allure's belongs to. A generated report has folders of its own,
//! such as `data`, which are neither builds nor variants.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::group_files_into_jobs::FoundFile;
use crate::store::digest;

/// The usual names of the folders of Allure's results and reports.
const USUAL_FOLDERS: [&str; 2] = ["allure-results", "allure-report"];
/// The files that list a report's tests, in its `data` folder.
const LISTS: [&str; 2] = ["suites.json", "suites.csv"];

/// Returns whether a folder is a report that Allure generated.
pub(super) fn is_report(folder: &Path) -> bool {
    let has = |name: &&str| folder.join("data").join(name).exists();
    LISTS.iter().chain(&["test-cases"]).any(has)
        || has(&"test-results") && folder.join("widgets").exists()
}

/// Returns the folders down to a generated report, if a file in these `folders` has its results.
pub(super) fn report_of<'a>(folders: &'a [&'a str], file_name: &str) -> Option<&'a [&'a str]> {
    match folders {
        [report @ .., "data", "test-cases" | "test-results"] if file_name.contains(".json") => {
            Some(report)
        }
        [report @ .., "data"] if LISTS.iter().any(|list| file_name.starts_with(list)) => {
            Some(report)
        }
        _ => None,
    }
}

/// Returns `folders` without a last one that only says that Allure's files are in it, unless that
/// is the only one.
pub(super) fn without_usual_folder<'a>(folders: &'a [&'a str]) -> &'a [&'a str] {
    match folders {
        [outer @ .., last] if !outer.is_empty() && USUAL_FOLDERS.contains(last) => outer,
        _ => folders,
    }
}

/// Returns the build and variant of a report whose run number is its innermost folder, as in
/// `main/93` or `13/merge/88`. The layout `BUILD/VARIANT` takes precedence, as in `93/17`.
pub(super) fn numbered_below_variant<'a>(report: &[&'a str]) -> Option<(&'a str, String)> {
    let is_number = |name: &str| name.bytes().all(|byte| byte.is_ascii_digit());
    let (build, variant) = report.split_last()?;
    let is_plain = matches!(variant, [top] if top.contains(|c: char| c.is_ascii_digit()));
    (is_number(build) && !variant.is_empty() && !is_plain).then(|| (*build, variant.join("/")))
}

/// Removes the reports that are published a second time under no number, as at the top of the site
/// or in `latest`. Each file comes with the path of its report below `root`.
pub(super) fn drop_copies(files: &mut Vec<(String, FoundFile)>, root: &Path) {
    let content = |report: &str| {
        let lists = ["data/suites.json", "data/suites.csv", "widgets/tree.json"];
        let list = lists.iter().find_map(|list| fs::read(root.join(report).join(list)).ok());
        list.map(|list| digest(&String::from_utf8_lossy(&list)))
    };
    let reports: HashSet<&String> = files.iter().map(|(report, _)| report).collect();
    let (numbered, others): (Vec<_>, Vec<_>) =
        reports.into_iter().partition(|report| report.contains(|c: char| c.is_ascii_digit()));
    if others.is_empty() {
        return;
    }
    let originals: HashSet<_> = numbered.into_iter().filter_map(|report| content(report)).collect();
    let is_copy = |report: &&String| content(report).is_some_and(|list| originals.contains(&list));
    let copies: HashSet<String> = others.into_iter().filter(is_copy).cloned().collect();
    files.retain(|(report, _)| !copies.contains(report));
}
