//! Tells apart unnamed jobs that were imported from a folder of logs, have the same attributes, and
//! ran the same tests.
//!
//! Nothing shows that they are attempts at one job, so each is a separate variant (build
//! configuration).

use std::collections::{BTreeMap, BTreeSet};

use failfirst_engine::history::DEFAULT_VARIANT;

use super::variant_name::{Job, VariantTag, collision_key};
use crate::assemble::names::stable_name;
use crate::assemble::results::{FilePath, path_in_job};
use crate::common::config::VariantRules;
use crate::common::secrets::numbered;

/// Tells apart the unnamed jobs of a build that look alike and ran the same tests, by appending
/// each one's log file name to its name in `tags`. If that is not enough, the second and later jobs
/// get a number.
pub(super) fn separate(jobs: &[Job], tags: &mut [VariantTag], rules: &VariantRules) {
    let mut alike: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, ((record, job), tag)) in jobs.iter().zip(&*tags).enumerate() {
        let has_name = record.name.is_some() || job.facts.name.is_some();
        let is_unknown = !has_name && record.lane.is_none() && record.recording.is_none();
        // Only jobs with a log count. Reports beside several logs are told apart by their own
        // names.
        if is_unknown && log_name(&jobs[index]).is_some() {
            let key = (tag.name.clone(), collision_key(&jobs[index], tag, rules));
            alike.entry(key).or_default().push(index);
        }
    }
    let share_tests = |indexes: &[usize]| {
        let mut seen = BTreeSet::new();
        !indexes.iter().flat_map(|&index| &jobs[index].1.sketch).all(|test| seen.insert(test))
    };
    let ambiguous = alike.iter().filter(|(_, indexes)| share_tests(indexes));
    let ambiguous: BTreeSet<String> = ambiguous.map(|((name, ..), _)| name.clone()).collect();

    let groups = alike.into_iter().filter(|((name, _), _)| ambiguous.contains(name));
    for mut indexes in groups.map(|(_, indexes)| indexes).collect::<Vec<_>>() {
        indexes.sort_by_key(|&index| (jobs[index].0.id.len(), &jobs[index].0.id));
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for index in indexes {
            let tag = &mut tags[index];
            match log_name(&jobs[index]).unwrap_or_default() {
                name if name.is_empty() => {}
                name if tag.name == DEFAULT_VARIANT => tag.name = name,
                name => tag.name += &format!(" {name}"),
            }
            let count = counts.entry(tag.name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                tag.name = numbered(&tag.name, *count);
                tag.is_numbered = true;
            }
        }
    }
}

/// Returns the part of the file name of a job's log that can tell the job from others. It is empty
/// if the log is named after its job's id or its build, and `None` if the job has no log.
fn log_name((record, _): &Job) -> Option<String> {
    let log = record.files.iter().find(|file| !failfirst_extractors::is_report_name(&file.name))?;
    let in_build = path_in_job(&log.name, record);
    let is_own_name = in_build != log.name && (record.id == "." || record.id == in_build);
    let path = FilePath::parse(in_build);
    Some(if is_own_name { stable_name(path.file()).into_owned() } else { String::new() })
}
