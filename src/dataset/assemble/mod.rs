//! Makes a history of the store's jobs, and accounts for each of them.
//!
//! Extractors report what was printed. The rules are applied here, each time, so that a change to
//! `failfirst.toml` or a better extractor takes effect with no new harvest. Variants depend on all
//! the jobs, so there are two passes, and only one batch of jobs' results is in memory at a time.

mod advice;
mod audit;
mod counted;
mod evidence;
mod merge;
mod tagging;
mod twins;
mod warnings;

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

pub use advice::Advice;
pub use audit::{Audit, Fate, JobAudit, Reason, ReasonCount, VariantAudit};
use evidence::Evidence;
use tagging::Tag;

use crate::config::{self, Config};
use crate::history::{Builder, History, JobStatus, Unordered, place_builds};
use crate::progress::Progress;
use crate::store::{self, JobRecord, Store};
use crate::time::earliest;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    Unordered(#[from] Unordered),
}

pub struct Assembled {
    pub history: History,
    pub audit: Audit,
}

/// A job on its way into the history.
struct Entry {
    record: JobRecord,
    evidence: Evidence,
    tag: Tag,
    /// Its name after the rules, unless it is ignored.
    variant: Option<String>,
}

pub fn assemble(
    store: &Store,
    config: &Config,
    progress: &dyn Progress,
) -> Result<Assembled, Error> {
    let entries = weigh(store, config, progress)?;
    let mut jobs: BTreeMap<(&str, &str), Vec<&Entry>> = BTreeMap::new();
    for entry in &entries {
        if let Some(variant) = &entry.variant {
            jobs.entry((&entry.record.build.name, variant)).or_default().push(entry);
        }
    }
    let jobs: Vec<_> =
        jobs.into_iter().filter(|(_, parts)| parts.iter().any(|part| part.is_used())).collect();

    let mut builder = Builder::default();
    for batch in jobs.chunks(4 * rayon::current_num_threads()) {
        let merged = batch.par_iter().map(|(_, parts)| merge_results(store, config, parts));
        for (((_, variant), parts), merged) in
            batch.iter().zip(merged.collect::<Result<Vec<_>, _>>()?)
        {
            add_job(&mut builder, variant, parts, merged);
        }
    }
    Ok(Assembled {
        history: builder.finish()?,
        audit: Audit::of(store, &entries, &config.variants)?,
    })
}

/// The audit alone, for which one pass is enough.
pub fn audit(store: &Store, config: &Config, progress: &dyn Progress) -> Result<Audit, Error> {
    Ok(Audit::of(store, &weigh(store, config, progress)?, &config.variants)?)
}

impl Entry {
    fn is_used(&self) -> bool {
        self.evidence.set_aside.is_none()
    }
}

/// The first pass: what each job has to offer, and which variant it is.
fn weigh(store: &Store, config: &Config, progress: &dyn Progress) -> Result<Vec<Entry>, Error> {
    let records = store.jobs()?;
    progress.begin("Reading", records.len());
    let gather = |record: JobRecord| {
        let evidence = Evidence::gather(store, &record, config.granularity)?;
        progress.step();
        Ok((record, evidence))
    };
    let jobs: Vec<(JobRecord, Evidence)> =
        records.into_par_iter().map(gather).collect::<Result<_, Error>>()?;
    let tags = tagging::tag(&jobs, &config.variants);
    let entry = |((record, mut evidence), tag): ((JobRecord, Evidence), Tag)| {
        let variant = config.variants.apply(&tag.name)?.map(str::to_owned);
        if variant.is_none() {
            evidence.set_aside = Some(Reason::Ignored);
        }
        Ok(Entry { record, evidence, tag, variant })
    };
    let mut entries = jobs.into_iter().zip(tags).map(entry).collect::<Result<Vec<_>, Error>>()?;
    set_aside_unordered(&mut entries);
    Ok(entries)
}

fn set_aside_unordered(entries: &mut [Entry]) {
    let mut starts = BTreeMap::new();
    for entry in entries.iter().filter(|entry| entry.is_used()) {
        let start = starts.entry(entry.record.build.name.as_str()).or_default();
        *start = earliest(*start, entry.evidence.started_at);
    }
    let starts: Vec<_> = starts.into_iter().collect();
    let unplaced: HashSet<String> =
        place_builds(&starts).1.into_iter().map(|build| starts[build].0.to_owned()).collect();
    for entry in entries.iter_mut().filter(|entry| unplaced.contains(&entry.record.build.name)) {
        entry.evidence.set_aside.get_or_insert(Reason::Unordered);
    }
}

/// The second pass, for the shards and attempts that make one build of one variant.
fn merge_results(
    store: &Store,
    config: &Config,
    parts: &[&Entry],
) -> Result<Vec<merge::Merged>, store::Error> {
    let mut merger = merge::Merger::new(config.granularity);
    for part in parts.iter().filter(|part| part.is_used()) {
        let results = evidence::results(store, &part.record, config.granularity)?;
        merger.add(results, part.tag.shard.as_deref());
    }
    Ok(merger.finish())
}

fn add_job(builder: &mut Builder, variant: &str, parts: &[&Entry], merged: Vec<merge::Merged>) {
    let (build, details) = builder.build(&parts[0].record.build.name);
    for Entry { record: JobRecord { build: known, .. }, evidence, .. } in parts {
        details.commit = details.commit.take().or_else(|| known.commit.clone());
        details.branch = details.branch.take().or_else(|| known.branch.clone());
        details.pull_request = details.pull_request.or(evidence.pull_request);
        details.created_at = earliest(details.created_at, known.started_at);
    }
    let results: Vec<_> = merged.into_iter().map(|merged| merged.intern(builder)).collect();
    let variant = builder.variant(variant);
    let job = builder.job(build, variant);
    results.into_iter().for_each(|result| job.add(result, None));

    // A shard did as well as its best attempt, and the job as badly as its worst shard.
    let mut shards: BTreeMap<_, JobStatus> = BTreeMap::new();
    for part in parts {
        let status = if part.is_used() { part.evidence.status } else { JobStatus::Incomplete };
        let best = shards.entry((&part.tag.name, &part.tag.shard)).or_insert(status);
        *best = status.min(*best);
        job.note_start(part.evidence.started_at.filter(|_| part.is_used()));
    }
    job.note_status(shards.into_values().max());
}
