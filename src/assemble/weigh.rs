//! The first pass: what each job has to offer, and which variant it is.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use failfirst_engine::history::{earliest, place_builds};
use failfirst_engine::progress::Progress;
use foldhash::HashMap;
use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::environments::EnvironmentVariant;
use super::tagging::{self, Tag};
use super::{Error, Evidence, Reason, printed_builds};
use crate::common::config::Config;
use crate::store::{JobRecord, Store, digest};

const CACHE_NAME: &str = "evidence";

/// A job on its way into the history.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    /// With what its log says of its build.
    pub(super) record: JobRecord,
    /// The name of its build in the store.
    pub(super) stored_build: String,
    pub(super) evidence: Evidence,
    /// Differs whenever its results do.
    pub(super) stamp: String,
    pub(super) tag: Tag,
    /// Its name after the rules, unless it is ignored.
    pub(super) variant: Option<String>,
    /// The variant of each of its environments. Empty unless those are variants of their own.
    #[serde(skip)]
    pub(super) environments: BTreeMap<Option<String>, EnvironmentVariant>,
}

impl Entry {
    pub(super) fn is_used(&self) -> bool {
        self.evidence.set_aside.is_none()
    }

    /// The variants that its results go to, each once.
    pub(super) fn variants(&self) -> impl Iterator<Item = &String> {
        let own = self.variant.iter().filter(|_| self.environments.is_empty());
        let split = self.environments.values().filter_map(|variant| variant.name.as_ref());
        own.chain(split.collect::<BTreeSet<_>>())
    }

    /// The variant of its results in one environment, unless a rule ignores it.
    pub(super) fn variant_in(&self, environment: &Option<String>) -> Option<&String> {
        self.environments.get(environment).map_or(&self.variant, |its| &its.name).as_ref()
    }

    /// Jobs of one build and shard that agree in this are attempts at one job. A job with no name is
    /// known only by its id.
    pub(super) fn retry_key(&self) -> impl Ord + std::hash::Hash {
        let record = &self.record;
        let name = record.name.as_ref().or(self.evidence.facts.name.as_ref());
        let id = (name.is_none() && record.recording.is_none()).then_some(&record.id);
        (name, id, &record.workflow, record.lane, &self.tag.shard, record.run_key())
    }

    /// Only that of a job that is used counts.
    pub(super) fn start(&self) -> Option<Timestamp> {
        self.evidence.started_at.filter(|_| self.is_used())
    }

    /// A recorded job's tag depends on nothing of its own but these.
    pub(super) fn is_precedent_for(&self, job: &JobRecord) -> bool {
        fn keys(job: &JobRecord) -> Option<impl PartialEq> {
            Some((&job.name, &job.workflow, &job.recording.as_ref()?.shard))
        }
        keys(job).is_some() && keys(job) == keys(&self.record) && self.evidence.origin.is_some()
    }

    /// That of a job for which this is a precedent.
    pub(super) fn follower(
        &self,
        mut evidence: Evidence,
        record: JobRecord,
        store: &Store,
        config: &Config,
    ) -> Self {
        if self.variant.is_none() {
            evidence.set_aside = Some(Reason::Ignored);
        }
        let tag = self.tag.clone();
        let variant = self.variant.clone();
        Self {
            stamp: stamp(&record, store, config),
            stored_build: record.build.name.clone(),
            record,
            evidence,
            tag,
            variant,
            environments: BTreeMap::new(),
        }
    }
}

fn stamp(job: &JobRecord, store: &Store, config: &Config) -> String {
    digest(&(job, config.granularity)) + &losses_stamp(job, store)
}

/// The end of a job's stamp. A job is set aside for as long as a file of it is lost.
pub(super) fn losses_stamp(job: &JobRecord, store: &Store) -> String {
    let lacking = job.files.iter().filter(|file| !store.holds(file));
    digest(&lacking.map(|file| (&file.name, store.has_given_up(file))).collect::<Vec<_>>())
}

/// Sorted by build. Also gives how many more jobs that have precedents could not change them.
pub(super) fn weigh(
    store: &Store,
    config: &Config,
    progress: &dyn Progress,
) -> Result<(Vec<Entry>, usize), Error> {
    let records = store.cached_jobs()?;
    let stamps: Vec<_> = records.par_iter().map(|job| stamp(job, store, config)).collect();
    let cache = store.cache();
    let mut known: HashMap<String, Evidence> = cache.get(CACHE_NAME).unwrap_or_default();
    let new: Vec<_> =
        stamps.iter().zip(&records).filter(|job| !known.contains_key(job.0)).collect();
    if !new.is_empty() {
        progress.begin("Reading", new.len());
        let gather = |(stamp, record): (&String, &JobRecord)| {
            let evidence = Evidence::gather(store, record, config.granularity)?;
            progress.step();
            Ok((stamp.clone(), evidence))
        };
        known.extend(new.into_par_iter().map(gather).collect::<Result<Vec<_>, Error>>()?);
        // What fails to be saved is only read again.
        let _ = cache.put(CACHE_NAME, &known);
    }

    let evidence = stamps.iter().map(|stamp| known.remove(stamp).expect("each job was read"));
    let evidence: Vec<_> = evidence.collect();
    let stored = records.iter().map(|record| record.build.name.clone()).collect::<Vec<_>>();
    let mut jobs: Vec<_> =
        records.into_iter().zip(evidence).zip(stamps.into_iter().zip(stored)).collect();
    printed_builds::apply(jobs.iter_mut().map(|((record, evidence), _)| (record, &*evidence)));
    jobs.sort_by(|((one, _), _), ((other, _), _)| one.build.name.cmp(&other.build.name));
    let (jobs, stored): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();

    let (tags, slack) = tagging::tag(&jobs, &config.variants);
    let mut entries = Vec::with_capacity(jobs.len());
    for (((record, mut evidence), tag), (stamp, stored_build)) in
        jobs.into_iter().zip(tags).zip(stored)
    {
        let variant = config.variants.apply(&tag.name)?.map(str::to_owned);
        if variant.is_none() {
            evidence.set_aside = Some(Reason::Ignored);
        }
        let environments = BTreeMap::new();
        entries.push(Entry { record, stored_build, evidence, stamp, tag, variant, environments });
    }
    set_aside_recorded(&mut entries);
    set_aside_unordered(&mut entries);
    Ok((entries, slack))
}

/// A job that was both recorded and harvested counts once, as it was recorded.
fn set_aside_recorded(entries: &mut [Entry]) {
    let mut recorded: HashMap<&str, Vec<&JobRecord>> = HashMap::default();
    for Entry { record, .. } in entries.iter().filter(|entry| entry.is_used()) {
        let keys = [Some(&record.build.name), record.build.commit.as_ref()];
        for key in keys.into_iter().flatten().filter(|_| record.recording.is_some()) {
            recorded.entry(key).or_default().push(record);
        }
    }
    let has_twin = |Entry { record, .. }: &Entry| {
        let keys = [Some(&record.build.name), record.build.commit.as_ref()];
        let mut near = keys.into_iter().flatten().filter_map(|key| recorded.get(&**key)).flatten();
        record.recording.is_none() && near.any(|recorded| recorded.is_recording_of(record))
    };
    let twins: Vec<_> = entries.iter().map(has_twin).collect();
    for (entry, _) in entries.iter_mut().zip(twins).filter(|&(_, has_twin)| has_twin) {
        entry.evidence.set_aside = Some(Reason::Recorded);
    }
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
