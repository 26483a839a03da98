//! Splits a job that ran its tests in several environments, such as Playwright projects or hardware
//! boards, into a separate variant (build configuration) for each.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_engine::history::DEFAULT_VARIANT;

use super::test_identities::TestIdentities;
use crate::assemble::jobs::{EnvironmentVariant, JobEntry};
use crate::assemble::names::printable;
use crate::assemble::results::FilePath;
use crate::common::config::{self, VariantRules};
use crate::common::secrets::NameMasker;

/// Returns the name of the environment that a test ran in, such as `py311` or `chromium`. It
/// combines the name in the path of the log or report with the name that the runner printed.
pub(super) fn environment_name(in_path: Option<&str>, printed: Option<&str>) -> Option<String> {
    match (in_path, printed) {
        (Some(in_path), Some(printed)) if !in_path.contains(printed) => {
            Some(format!("{in_path} {printed}"))
        }
        _ => in_path.or(printed).map(str::to_owned),
    }
}

/// Gives each environment that a job ran its tests in, such as a browser or a .NET version, its own
/// variant (build configuration). A job that has only ever had one environment at a time keeps its
/// own name, so that an upgrade from `net8.0` to `net9.0` makes no new variant.
pub(super) fn split(
    entries: &mut [JobEntry],
    identities: &TestIdentities,
    rules: &VariantRules,
) -> Result<(), config::Error> {
    let in_path = |path: &Option<FilePath>| identities.environment_in(path.as_ref()?);
    let mut printed: BTreeMap<_, BTreeSet<&String>> = BTreeMap::new();
    let mut has_several = BTreeSet::new();
    for entry in entries.iter().filter(|entry| entry.is_used()) {
        let in_build = printed.entry((&entry.record.build.name, &entry.variant)).or_default();
        let sources = &entry.summary.sources;
        in_build.extend(sources.iter().filter_map(|source| source.environment.as_ref()));
        if in_build.len() > 1 || sources.iter().any(|source| in_path(&source.path).is_some()) {
            has_several.insert(entry.variant.clone());
        }
    }
    let mut aliases = NameMasker::default();
    let is_split = |job: &&mut JobEntry| job.is_used() && has_several.contains(&job.variant);
    for entry in entries.iter_mut().filter(is_split) {
        let Some(job) = &entry.variant else { continue };
        for source in &entry.summary.sources {
            let found =
                environment_name(in_path(&source.path).as_deref(), source.environment.as_deref());
            let variant = match &found {
                None => EnvironmentVariant { found_as: job.clone(), name: Some(job.clone()) },
                Some(own) => {
                    let mut own = printable(own).into_owned();
                    aliases.mask(&mut own);
                    let is_whole_name = job == DEFAULT_VARIANT || *job == own;
                    let found_as = if is_whole_name { own } else { format!("{job} {own}") };
                    let name = rules.apply(&found_as)?.map(str::to_owned);
                    EnvironmentVariant { found_as, name }
                }
            };
            entry.environment_variants.extend(variant.name.clone());
            entry.environments.insert(found, variant);
        }
    }
    Ok(())
}
