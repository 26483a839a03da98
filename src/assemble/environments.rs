//! Makes a variant of each environment in a job, such as a Playwright project or a board's report.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_engine::history::DEFAULT_VARIANT;

use super::file_path::FilePath;
use super::identity::Identities;
use super::stable_name::printable;
use super::weigh::Entry;
use crate::common::config::{self, VariantRules};
use crate::common::secrets::Aliases;

/// The variant of one environment's results.
#[derive(Clone)]
pub(super) struct EnvironmentVariant {
    /// Its name before the rules.
    pub(super) found_as: String,
    /// None if a rule ignores it.
    pub(super) name: Option<String>,
}

/// The environment of a result: the one that its file's path names, and the one that its runner does.
pub(super) fn environment(in_path: Option<&str>, printed: Option<&str>) -> Option<String> {
    match (in_path, printed) {
        (Some(in_path), Some(printed)) if !in_path.contains(printed) => {
            Some(format!("{in_path} {printed}"))
        }
        _ => in_path.or(printed).map(str::to_owned),
    }
}

/// Fills in each entry's `environments`. A job that has only ever had one at a time keeps its own
/// name, so that an upgrade from `net8.0` to `net9.0` makes no new variant.
pub(super) fn split(
    entries: &mut [Entry],
    identities: &Identities,
    rules: &VariantRules,
) -> Result<(), config::Error> {
    let in_path = |path: &Option<FilePath>| identities.environment_in(path.as_ref()?);
    let mut printed: BTreeMap<_, BTreeSet<&String>> = BTreeMap::new();
    let mut has_several = BTreeSet::new();
    for entry in entries.iter().filter(|entry| entry.is_used()) {
        let in_build = printed.entry((&entry.record.build.name, &entry.variant)).or_default();
        let sources = &entry.evidence.sources;
        in_build.extend(sources.iter().filter_map(|source| source.environment.as_ref()));
        if in_build.len() > 1 || sources.iter().any(|source| in_path(&source.path).is_some()) {
            has_several.insert(entry.variant.clone());
        }
    }
    let mut aliases = Aliases::default();
    for entry in entries.iter_mut().filter(|it| it.is_used() && has_several.contains(&it.variant)) {
        let Some(job) = &entry.variant else { continue };
        for source in &entry.evidence.sources {
            let found =
                environment(in_path(&source.path).as_deref(), source.environment.as_deref());
            let variant = match &found {
                None => EnvironmentVariant { found_as: job.clone(), name: Some(job.clone()) },
                Some(own) => {
                    let mut own = printable(own).into_owned();
                    aliases.apply(&mut own);
                    let is_whole_name = job == DEFAULT_VARIANT || *job == own;
                    let found_as = if is_whole_name { own } else { format!("{job} {own}") };
                    EnvironmentVariant {
                        name: rules.apply(&found_as)?.map(str::to_owned),
                        found_as,
                    }
                }
            };
            entry.environments.insert(found, variant);
        }
    }
    Ok(())
}
