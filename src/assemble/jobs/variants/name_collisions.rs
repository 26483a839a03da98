//! Separates jobs that have the same name, but are not attempts at one job.

use std::collections::{BTreeMap, BTreeSet};

use super::variant_name::{Job, VariantTag, collision_key, differing_keys};
use crate::common::config::VariantRules;

/// Puts the workflow before each job name that several workflows use.
pub(super) fn add_workflows(jobs: &[Job], tags: &mut [VariantTag]) {
    for indexes in group_by_name(tags, 0..jobs.len()) {
        let tested =
            indexes.iter().map(|&index| &jobs[index]).filter(|(_, job)| job.origin.is_some());
        // A job that was recorded with no workflow may belong to any.
        let tested = tested.filter(|(job, _)| job.workflow.is_some() || job.recording.is_none());
        if tested.map(|(record, _)| &record.workflow).collect::<BTreeSet<_>>().len() > 1 {
            for index in indexes {
                if let Some(workflow) = &jobs[index].0.workflow {
                    let workflow = tags[index].mask(workflow);
                    tags[index].name = format!("{workflow} / {}", tags[index].name);
                }
            }
        }
    }
}

/// Renames jobs that run side by side under one name, as when GitHub has truncated two names to the
/// same text. Each name gets the attributes that differ in the logs or, if that is not enough, a
/// number.
pub(super) fn separate_parallel_jobs(jobs: &[Job], tags: &mut [VariantTag], rules: &VariantRules) {
    for indexes in group_by_name(tags, 0..jobs.len()) {
        if !has_parallel_jobs(jobs, tags, &indexes, rules) {
            continue;
        }
        let same_name: Vec<Job> = indexes.iter().map(|&index| jobs[index]).collect();
        let mut keys = differing_keys(&same_name, |facts| &facts.attributes);
        keys.extend(differing_keys(&same_name, |facts| &facts.env));
        keys.retain(|key| !rules.ignores_attribute(key));
        for &index in &indexes {
            let facts = &jobs[index].1.facts;
            let tag = &mut tags[index];
            for &key in &keys {
                let word = match facts.attributes.get(key) {
                    Some(value) => Some(tag.mask(value)),
                    None => facts.env.get(key).and_then(|value| tag.mask_variable(key, value)),
                };
                tag.name.extend(word.map(|word| format!(" {word}")));
            }
        }

        let lanes: BTreeSet<_> =
            same_name.iter().map(|(job, _)| (&job.build.name, job.lane)).collect();
        for alike in group_by_name(tags, indexes.into_iter()) {
            if has_parallel_jobs(jobs, tags, &alike, rules) {
                for index in alike {
                    let build = &jobs[index].0.build.name;
                    let lane = jobs[index].0.lane;
                    let number = lanes.range((build, None)..=(build, lane)).count();
                    tags[index].name += &format!(" #{number}");
                    tags[index].is_numbered = true;
                }
            }
        }
    }
}

fn group_by_name(tags: &[VariantTag], indexes: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut groups: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    indexes.for_each(|index| groups.entry(&tags[index].name).or_default().push(index));
    groups.into_values().collect()
}

/// Whether any two of the jobs at `indexes` ran side by side in one build, and so are not retries
/// of each other. Jobs whose names differ in a masked credential do not count, since a later step
/// tells those apart.
fn has_parallel_jobs(
    jobs: &[Job],
    tags: &[VariantTag],
    indexes: &[usize],
    rules: &VariantRules,
) -> bool {
    let mut lanes = BTreeMap::new();
    indexes.iter().any(|&index| {
        let (record, job) = &jobs[index];
        let Some(lane) = record.lane.filter(|_| job.origin.is_some()) else { return false };
        let key = (collision_key(&jobs[index], &tags[index], rules), &tags[index].credentials);
        *lanes.entry(key).or_insert(lane) != lane
    })
}
