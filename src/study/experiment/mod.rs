//! Runs an experiment: replays every combination of dataset, policy and conditions in a plan file,
//! and writes the statistics, tables and report.
//!
//! Each run is saved under `cells/` as it ends, so an interrupted experiment resumes where it
//! stopped, and a cluster only has to fill that folder. The outputs are staged, and moved into
//! place together at the end.

mod datasets;
mod distribute;
mod provenance;
mod worker_task;

pub use provenance::Provenance;
pub use worker_task::ReplayRuns;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use failfirst_engine::prioritize::{PluginPolicies, Policy};
use failfirst_engine::progress::Progress;
use serde::Serialize;

use super::compare::result_files::{BuildsFile, write_statistics, write_summary, write_timings};
use super::compare::{Conclusion, HistoryResults, PlanFile, Replayer, Study};
use super::distributed_tasks::Cluster;
use super::report::{REPORT, to_latex, to_markdown, write_html};
use crate::common::config::read_toml;
use crate::common::files::{
    AtPath, FileError, OwnedOutputs, StagingFolder, checksums, lock_blocking,
    remove_temporary_files_beside, remove_temporary_files_in, write_atomically, write_json,
};
use crate::error::Error;
use crate::store::Cache;
use datasets::{LoadedDataset, load_all, plan_folder};
use distribute::distribute;

const BUILDS: &str = "builds.parquet";
const SUMMARY: &str = "summary.csv";
const STATISTICS: &str = "statistics.csv";
const TIMINGS: &str = "timings.csv";
const MARKDOWN: &str = "tables.md";
const LATEX: &str = "tables.tex";
const PROVENANCE: &str = "provenance.json";
/// The outputs, in the order that they are moved into place. The last has the others' checksums, so
/// its presence shows that they are complete.
const OUTPUTS: [&str; 8] =
    [BUILDS, SUMMARY, STATISTICS, TIMINGS, MARKDOWN, LATEX, REPORT, PROVENANCE];
/// The output files whose checksums `provenance.json` omits: itself, and the timings, which differ
/// each time.
const UNLISTED: [&str; 2] = [TIMINGS, PROVENANCE];

/// The folder of saved runs, inside the output folder.
const CELLS: &str = "cells";
/// The lock file, inside the folder of saved runs.
const LOCK: &str = "failfirst.lock";

/// The options of the `experiment` command.
pub struct Experiment {
    pub plan: PathBuf,
    /// The folder that the plan's relative dataset paths start from. By default, the plan's folder.
    pub data: Option<PathBuf>,
    pub out: PathBuf,
}

/// The result of an experiment, which `experiment --json` prints.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ExperimentOutcome {
    /// The number of combinations of dataset, policy, budget, strategy and filter, including any
    /// that were added only to measure how much sooner failures show.
    pub cells: usize,
    /// The number of runs (replays of a history with one policy) that were computed this time, and
    /// not loaded from saved results.
    pub runs_played: usize,
    /// The number of runs whose results were loaded from an earlier experiment, and not replayed.
    pub runs_reused: usize,
    pub datasets: Vec<DatasetConclusion>,
    #[serde(skip)]
    pub study: Study,
}

/// The best policy on one dataset, or the reason that there is none.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DatasetConclusion {
    pub dataset: String,
    #[serde(flatten)]
    pub conclusion: Conclusion,
}

impl Experiment {
    /// Runs the experiment and writes its outputs. If there is a cluster, it does the replays that
    /// the plan lists, and everything else is done in this process.
    pub fn run(
        &self,
        plugins: &dyn PluginPolicies,
        cluster: Option<&dyn Cluster>,
        progress: &dyn Progress,
    ) -> Result<ExperimentOutcome, Error> {
        // Check the plan and its data before anything is written.
        let (mut plan, text): (PlanFile, _) = read_toml(&self.plan)?;
        let design = plan
            .design(&text, &|typed| Policy::parse(typed, plugins, plan_folder(&self.plan)))
            .map_err(|problem| Error::Plan { path: self.plan.clone(), problem })?;
        self.outputs().check()?;
        let datasets = load_all(&self.plan, self.data.as_deref(), &plan.datasets, progress)?;
        let histories: Vec<_> = datasets.iter().map(LoadedDataset::history).collect();
        design.check(&histories)?;

        let cells = self.out.join(CELLS);
        let _lock = self.lock(&cells, progress)?;
        let distributed = match cluster {
            Some(cluster) => distribute(cluster, &design, &datasets, &self.plan, &cells, progress)?,
            None => 0,
        };
        let staging = StagingFolder::beside(&cells.join(LOCK))?;
        let root = staging.root();
        let mut builds = BuildsFile::create(&root.join(BUILDS))?;
        let mut replayer = Replayer::new(progress, Some(Cache::at(cells)));
        let study = Study::run(design, &histories, &mut replayer, Some(&mut builds))?;

        progress.begin("Writing", 0);
        builds.finish()?;
        let stem = || self.plan.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        write_results(root, &plan.title.clone().unwrap_or_else(stem), &study, &datasets)?;
        let cell_count = replayer.cells.len();
        let listed = OUTPUTS.into_iter().filter(|name| !UNLISTED.contains(name));
        let provenance = Provenance::of(plan, &datasets, replayer.cells, root, listed)?;
        write_json(&root.join(PROVENANCE), &provenance)?;
        self.outputs().replace_all(&staging)?;

        let conclude = |history: &HistoryResults| DatasetConclusion {
            dataset: history.name.clone(),
            conclusion: Conclusion::of(&history.best),
        };
        Ok(ExperimentOutcome {
            cells: cell_count,
            // The replayer found the cluster's runs saved, and so counted them as reused.
            runs_played: replayer.runs_replayed + distributed,
            runs_reused: replayer.runs_reused.saturating_sub(distributed),
            datasets: study.histories.iter().map(conclude).collect(),
            study,
        })
    }

    /// Returns the output files. They may be replaced only if the checksums show that an experiment
    /// wrote them.
    fn outputs(&self) -> OwnedOutputs {
        OwnedOutputs::with_manifest(&self.out, &OUTPUTS, |folder| {
            let mut files = Provenance::checksums(&folder.join(PROVENANCE))?;
            files.extend(checksums(folder, &UNLISTED).ok()?);
            Some(files)
        })
    }

    /// Locks the folder of saved runs, waiting for any other experiment in it, and removes the
    /// temporary files that a killed one left.
    fn lock(&self, cells: &Path, progress: &dyn Progress) -> Result<File, FileError> {
        fs::create_dir_all(cells).at("create", cells)?;
        let announce =
            || progress.note(&format!("waiting for another experiment in {}", self.out.display()));
        let lock = lock_blocking(&cells.join(LOCK), announce)?;
        remove_temporary_files_beside(cells);
        remove_temporary_files_in(cells);
        for cell in fs::read_dir(cells).at("read", cells)?.flatten() {
            remove_temporary_files_in(&cell.path());
        }
        Ok(lock)
    }
}

/// Writes the CSV files, the tables and the report into `folder`.
fn write_results(
    folder: &Path,
    title: &str,
    study: &Study,
    datasets: &[LoadedDataset],
) -> Result<(), FileError> {
    write_summary(study, &folder.join(SUMMARY))?;
    write_statistics(study, &folder.join(STATISTICS))?;
    write_timings(study, &folder.join(TIMINGS))?;
    write_atomically(&folder.join(MARKDOWN), |file| write!(file, "{}", to_markdown(title, study)))?;
    write_atomically(&folder.join(LATEX), |file| write!(file, "{}", to_latex(title, study)))?;
    let details: Vec<_> = datasets.iter().map(LoadedDataset::details).collect();
    write_html(&folder.join(REPORT), title, study, &details)
}
