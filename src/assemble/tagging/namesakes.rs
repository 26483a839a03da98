//! Keeps apart jobs that have one name and are not attempts at one job.

use std::collections::{BTreeMap, BTreeSet};

use super::{Job, Tag, differing, slot};
use crate::common::config::VariantRules;

/// A name that several workflows use gets the workflow before it.
pub(super) fn add_workflows(jobs: &[Job], tags: &mut [Tag]) {
    for places in by_name(tags, 0..jobs.len()) {
        let tested =
            places.iter().map(|&place| &jobs[place]).filter(|(_, job)| job.origin.is_some());
        // A job that was recorded with no workflow may belong to any.
        let tested = tested.filter(|(job, _)| job.workflow.is_some() || job.recording.is_none());
        if tested.map(|(record, _)| &record.workflow).collect::<BTreeSet<_>>().len() > 1 {
            for place in places {
                if let Some(workflow) = &jobs[place].0.workflow {
                    let workflow = tags[place].mask(workflow);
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
            let tag = &mut tags[place];
            for &key in &keys {
                let word = match facts.attributes.get(key) {
                    Some(value) => Some(tag.mask(value)),
                    None => facts.env.get(key).and_then(|value| tag.mask_variable(key, value)),
                };
                tag.name.extend(word.map(|word| format!(" {word}")));
            }
        }

        let lanes: BTreeSet<_> =
            namesakes.iter().map(|(job, _)| (&job.build.name, job.lane)).collect();
        for alike in by_name(tags, places.into_iter()) {
            if has_twins(jobs, tags, &alike, rules) {
                for place in alike {
                    let build = &jobs[place].0.build.name;
                    let lane = jobs[place].0.lane;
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

/// Jobs that differ in a credential are no twins. They are numbered later.
fn has_twins(jobs: &[Job], tags: &[Tag], places: &[usize], rules: &VariantRules) -> bool {
    let mut lanes = BTreeMap::new();
    places.iter().any(|&place| {
        let (record, job) = &jobs[place];
        let Some(lane) = record.lane.filter(|_| job.origin.is_some()) else { return false };
        let key = (slot(&jobs[place], &tags[place], rules), &tags[place].credentials);
        *lanes.entry(key).or_insert(lane) != lane
    })
}
