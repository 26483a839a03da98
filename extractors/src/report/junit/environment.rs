//! The environment that a reporter names for a suite: a project, a device, a browser or a framework.

use super::reporter::Reporter;
use super::suite::Suite;
use crate::dotnet;
use crate::report::Report;
use crate::target_framework;

/// The environment in a suite's own attributes.
pub(super) fn of_header(name: &str, hostname: Option<&str>, reporter: Reporter) -> Option<String> {
    if reporter == Reporter::Playwright {
        hostname.map(str::to_owned)
    } else if dotnet::assembly(name).is_some() {
        target_framework::of_path(name)
    } else {
        firebase_device(name).map(str::to_owned)
    }
}

/// Gives a suite's environment to its results, and takes it out of their names.
pub(super) fn assign(suite: &Suite, report: &mut Report) {
    let is_karma = suite.reporter == Reporter::Karma;
    let environment =
        if is_karma { Some(browser(&suite.name)) } else { suite.environment.as_deref() };
    let Some(environment) = environment else { return };
    let class_prefix = is_karma.then(|| format!("{}.", suite.name.replace([' ', '.'], "_")));
    // Playwright's `includeProjectInTestName`.
    let name_prefix = (suite.reporter == Reporter::Playwright).then(|| format!("[{environment}] "));
    for index in suite.indexes() {
        let environment = report.copy(environment);
        let result = &mut report.extraction.results[index];
        result.environment = Some(environment);
        remove_prefix(&mut result.suite, class_prefix.as_deref());
        if let Some(name) = &mut result.case {
            remove_prefix(name, name_prefix.as_deref());
        }
    }
}

fn remove_prefix(text: &mut String, prefix: Option<&str>) {
    if let Some(prefix) = prefix.filter(|&prefix| text.starts_with(prefix)) {
        text.drain(..prefix.len());
    }
}

/// `Chrome Headless` of `Chrome Headless 120.0.6099.109 (Linux x86_64)`, which outlasts an update.
fn browser(name: &str) -> &str {
    let starts_version = |&at: &usize| name[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let end = name.match_indices(' ').map(|(at, _)| at).find(starts_version);
    &name[..end.unwrap_or(name.len())]
}

/// Flank names a suite after its device, as in `Pixel2-30-en-portrait`, and may add a shard.
fn firebase_device(name: &str) -> Option<&str> {
    let end = ["-portrait", "-landscape"]
        .into_iter()
        .find_map(|orientation| Some(name.find(orientation)? + orientation.len()))?;
    let device = &name[..end];
    let version = device.rsplit('-').nth(2)?;
    version.starts_with(|c: char| c.is_ascii_digit()).then_some(device)
}
