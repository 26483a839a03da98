//! Detects each job's variant (a build configuration, such as `linux-jdk17`), from the job's name
//! or else from its configuration or its log's preamble.
//!
//! `variant_name` gives each job an initial variant name. The other files then merge the shards of
//! one variant, and separate jobs that share a name but are not one variant. Each step looks at all
//! the jobs.

mod name_collisions;
mod number_masked_credentials;
mod shards;
mod unnamed_jobs;
mod variant_name;

pub use shards::names_without_shard;
pub use variant_name::VariantTag;
use variant_name::{Job, initial_tags, name_after_only_stage};

use crate::assemble::names::printable;
use crate::common::config::VariantRules;

/// Detects the variant (build configuration) and the shard of each job. `jobs` must be sorted by
/// build. Also returns how many more jobs with the same names can be added before the answer for
/// any job could change.
pub(super) fn tag_jobs(jobs: &[Job<'_>], rules: &VariantRules) -> (Vec<VariantTag>, usize) {
    let mut tags = initial_tags(jobs, rules);
    name_after_only_stage(jobs, &mut tags);
    let append_limit = shards::merge(jobs, &mut tags);
    name_collisions::add_workflows(jobs, &mut tags);
    name_collisions::separate_parallel_jobs(jobs, &mut tags, rules);
    // Parallel jobs that had to be numbered may turn out to be shards.
    let append_limit = append_limit.min(shards::merge(jobs, &mut tags));
    for (tag, (record, _)) in tags.iter_mut().zip(jobs) {
        tag.name = printable(&tag.name).into_owned();
        let recorded = record.recording.as_ref().and_then(|recording| recording.shard.clone());
        tag.shard = recorded.or(tag.shard.take());
    }
    // Any further job could be the first to show that two credentials are used side by side.
    let append_limit =
        if number_masked_credentials::number(jobs, &mut tags, rules) { 0 } else { append_limit };
    unnamed_jobs::separate(jobs, &mut tags, rules);
    (tags, append_limit)
}
