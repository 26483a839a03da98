//! Finds the Maven module or Gradle project of each report's tests, which a report does not name.

use failfirst_extractors::{Extraction, Granularity};
use foldhash::{HashMap, HashSet};

/// Where a module keeps its reports.
const REPORT_FOLDERS: [&str; 3] =
    ["/target/surefire-reports/", "/target/failsafe-reports/", "/build/test-results/"];

/// Goes by the job's log if that names modules, and else by the reports' `paths`. One folder alone
/// may be the job's own, so it is taken for no module.
pub(super) fn fill_in_modules(reports: &mut [Extraction], paths: &[String], logs: &[Extraction]) {
    if reports.is_empty() {
        return;
    }
    let classes = logs.iter().flat_map(|log| &log.results);
    let logged: HashMap<&str, &str> = classes
        .filter(|result| result.granularity == Granularity::Suite)
        .filter_map(|result| Some((&*result.suite, result.module.as_deref()?)))
        .collect();
    let folders: Vec<Option<&str>> = paths.iter().map(|path| module_folder(path)).collect();
    let has_several = folders.iter().flatten().collect::<HashSet<_>>().len() > 1;
    for (report, folder) in reports.iter_mut().zip(folders) {
        let folder = folder.filter(|_| has_several && logged.is_empty());
        for result in report.results.iter_mut().filter(|result| result.module.is_none()) {
            let top_class = result.suite.split('$').next().unwrap_or_default();
            let known = logged.get(&*result.suite).or(logged.get(top_class));
            result.module = known.copied().or(folder).map(str::to_owned);
        }
    }
}

fn module_folder(path: &str) -> Option<&str> {
    let (above, _) = REPORT_FOLDERS.iter().find_map(|folder| path.rsplit_once(folder))?;
    above.rsplit('/').next()
}
