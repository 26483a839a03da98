//! Keeps apart jobs that have one name and are not attempts at one job.

use std::collections::{BTreeMap, BTreeSet};

use super::{Job, Tag, differing};
use crate::config::VariantRules;

/// A name that several workflows use gets the workflow before it.
pub(super) fn add_workflows(jobs: &[Job], tags: &mut [Tag]) {
    for places in by_name(tags, 0..jobs.len()) {
        let tested =
            places.iter().map(|&place| &jobs[place]).filter(|(_, job)| job.origin.is_some());
        // A job that was recorded with no workflow may belong to any.
        let tested = tested.filter(|(job, _)| job.workflow.is_some() || job.recording.is_none());
        if BTreeSet::from_iter(tested.map(|(record, _)| &record.workflow)).len() > 1 {
            for place in places {
                if let Some(workflow) = &jobs[place].0.workflow {
                    tags[place].name = format!("{workflow} / {}", tags[place].name);
                }
            }
        }
    }
}

/// Twins run side by side under one name, as when GitHub has cut two names to the same text. They
/// get what differs in their logs after the name or, if that is not enough, a number.
pub(super) fn part_twins(jobs: &[Job], tags: &mut [Tag], rules: &VariantRules) {
    for places in by_name(tags, 0..jobs.len()) {
        if !has_twins(jobs, tags, &places, rules) {
            continue;
        }
        let namesakes: Vec<&Job> = places.iter().map(|&place| &jobs[place]).collect();
        let mut keys = differing(&namesakes, |facts| &facts.attributes);
        keys.extend(differing(&namesakes, |facts| &facts.env));
        keys.retain(|key| !rules.ignores_attribute(key));
        for &place in &places {
            let facts = &jobs[place].1.facts;
            let values = keys.iter().filter_map(|&key| {
                facts
                    .attributes
                    .get(key)
                    .cloned()
                    .or(facts.env.get(key).map(|value| format!("{key}={value}")))
            });
            values.for_each(|value| tags[place].name += &format!(" {value}"));
        }

        let lanes: BTreeSet<_> =
            namesakes.iter().map(|(job, _)| (&job.build.name, job.lane)).collect();
        for alike in by_name(tags, places.into_iter()) {
            if has_twins(jobs, tags, &alike, rules) {
                for place in alike {
                    let (build, lane) = (&jobs[place].0.build.name, jobs[place].0.lane);
                    let number = lanes.range((build, None)..=(build, lane)).count();
                    tags[place].name += &format!(" #{number}");
                    tags[place].is_numbered = true;
                }
            }
        }
    }
}

fn by_name(tags: &[Tag], places: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut groups: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    places.for_each(|place| groups.entry(&tags[place].name).or_default().push(place));
    groups.into_values().collect()
}

/// Jobs that differ in their shard, or in an attribute that a rule ignores, are meant to merge.
fn has_twins(jobs: &[Job], tags: &[Tag], places: &[usize], rules: &VariantRules) -> bool {
    let mut lanes = BTreeMap::new();
    places.iter().any(|&place| {
        let (record, job) = &jobs[place];
        let Some(lane) = record.lane.filter(|_| job.origin.is_some()) else { return false };
        let all = job.facts.attributes.iter().chain(&job.facts.env);
        let ignored: Vec<_> = all.filter(|(key, _)| rules.ignores_attribute(key)).collect();
        *lanes.entry((&record.build.name, &tags[place].shard, ignored)).or_insert(lane) != lane
    })
}
