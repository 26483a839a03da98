//! Finds the Maven module or Gradle project of each report's tests, which a report does not name.

use failfirst_extractors::{Granularity, TestResult};
use foldhash::{HashMap, HashSet};

use super::job_files::JobFile;
use super::normalize_names::top_jvm_class;

/// The folders in which a Maven module or a Gradle project keeps its reports.
const REPORT_FOLDERS: [&str; 3] =
    ["/target/surefire-reports/", "/target/failsafe-reports/", "/build/test-results/"];

/// Sets the module of each reported result: from the job's logs if they name modules, and otherwise
/// from the reports' paths. If all the reports are under one folder, that may be the project's
/// root, so it is not taken for a module.
pub(super) fn fill_in_modules(reports: &mut [JobFile], logs: &[JobFile]) {
    if reports.is_empty() {
        return;
    }
    let mut logged: HashMap<&str, Vec<&str>> = HashMap::default();
    for result in logs.iter().flat_map(|log| &log.extraction.results) {
        if let (Granularity::Suite, Some(module)) = (result.granularity, result.module.as_deref()) {
            let modules = logged.entry(top_jvm_class(&result.suite)).or_default();
            modules.extend(Some(module).filter(|module| !modules.contains(module)));
        }
    }
    let modules_of = |result: &TestResult| {
        logged.get(top_jvm_class(&result.suite)).map_or(&[][..], Vec::as_slice)
    };
    // A class that exists in several modules gets the module of the other classes in its folder.
    let mut by_folder = HashMap::default();
    for JobFile { name, extraction, .. } in reports.iter() {
        let modules = extraction.results.first().map(modules_of);
        if let (Some(folder), Some([module])) = (module_folder(name), modules) {
            by_folder.insert(folder.to_owned(), *module);
        }
    }
    let folders: HashSet<_> = reports.iter().filter_map(|file| module_folder(&file.name)).collect();
    let uses_folders = folders.len() > 1 && logged.is_empty();

    for JobFile { name, extraction, .. } in reports {
        let folder = module_folder(name);
        for result in extraction.results.iter_mut().filter(|result| result.module.is_none()) {
            let module = match (modules_of(result), folder) {
                ([only], _) => Some(*only),
                ([], _) => folder.filter(|_| uses_folders),
                (several, Some(folder)) => {
                    let by_name = several.iter().find(|module| module.ends_with(folder));
                    by_folder.get(folder).or(by_name).copied().or(Some(folder))
                }
                (_, None) => None,
            };
            result.module = module.map(str::to_owned);
        }
    }
}

/// Returns the name of the module's folder in a report's path, such as `api` in
/// `api/target/surefire-reports/TEST-a.xml`.
fn module_folder(path: &str) -> Option<&str> {
    let (above, _) = REPORT_FOLDERS.iter().find_map(|folder| path.rsplit_once(folder))?;
    above.rsplit('/').next()
}
