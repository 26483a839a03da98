//! A plan's grid of replays, with its statistics, tables and report.

mod datasets;
pub mod distribute;
mod provenance;

pub use provenance::Provenance;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use failfirst_engine::prioritize::{Guests, Policy};
use failfirst_engine::progress::Progress;
use schemars::JsonSchema;
use serde::Serialize;

use super::cluster::Cluster;
use super::compare::files::{BuildsFile, write_statistics, write_summary, write_timings};
use super::compare::{Conclusion, PlanFile, Player, Study};
use super::report::html::{self, REPORT};
use super::report::tables;
use crate::common::config::read_toml;
use crate::common::files::{
    AtPath, FileError, Outputs, Staging, checksums, lock_patiently, remove_abandoned,
    remove_abandoned_beside, write_json, write_whole,
};
use crate::error::Error;
use crate::store::Cache;
use datasets::{Named, folder_of, load_all};
use distribute::Farm;

const BUILDS: &str = "builds.parquet";
const SUMMARY: &str = "summary.csv";
const STATISTICS: &str = "statistics.csv";
const TIMINGS: &str = "timings.csv";
const MARKDOWN: &str = "tables.md";
const LATEX: &str = "tables.tex";
const PROVENANCE: &str = "provenance.json";
/// The last vouches for the rest.
const OUTPUTS: [&str; 8] =
    [BUILDS, SUMMARY, STATISTICS, TIMINGS, MARKDOWN, LATEX, REPORT, PROVENANCE];
/// The provenance has no checksum of these. Timings differ from run to run.
const UNLISTED: [&str; 2] = [TIMINGS, PROVENANCE];

const CELLS: &str = "cells";
/// It is in the folder of cells.
const LOCK: &str = "failfirst.lock";

pub struct Experiment {
    pub plan: PathBuf,
    pub out: PathBuf,
}

/// What `experiment --json` prints.
#[derive(Serialize, JsonSchema)]
pub struct Experimented {
    /// With those of the runs that only measure how much sooner failures show.
    pub cells: usize,
    pub runs_played: usize,
    /// Those that were saved already.
    pub runs_reused: usize,
    pub datasets: Vec<DatasetAnswer>,
    #[serde(skip)]
    pub study: Study,
}

#[derive(Serialize, JsonSchema)]
pub struct DatasetAnswer {
    pub dataset: String,
    #[serde(flatten)]
    pub conclusion: Conclusion,
}

impl Experiment {
    /// A cluster plays the grid's runs, and all else is done here.
    pub fn run(
        &self,
        guests: &dyn Guests,
        cluster: Option<&dyn Cluster>,
        progress: &dyn Progress,
    ) -> Result<Experimented, Error> {
        // Whatever can be wrong with the plan or its data is found before anything is written.
        let (mut plan, text): (PlanFile, _) = read_toml(&self.plan)?;
        let design = plan
            .design(&text, &|typed| Policy::parse(typed, guests, folder_of(&self.plan)))
            .map_err(|problem| Error::Plan { path: self.plan.clone(), problem })?;
        self.outputs().check()?;
        let datasets = load_all(&self.plan, &plan.datasets, progress)?;
        let subjects: Vec<_> = datasets.iter().map(Named::subject).collect();
        subjects.iter().try_for_each(|&subject| design.check(subject))?;

        let _lock = self.lock(progress)?;
        let farm =
            cluster.map(|cluster| Farm { cluster, plan: &self.plan, cells: self.out.join(CELLS) });
        let farmed = farm.map_or(Ok(0), |farm| farm.play(&design, &datasets, progress))?;
        let staging = Staging::beside(&self.out.join(CELLS).join(LOCK))?;
        let mut builds = BuildsFile::create(&staging.root().join(BUILDS))?;
        let mut player = Player::new(progress, Some(Cache::at(self.out.join(CELLS))));
        let study = Study::run(design, &subjects, &mut player, Some(&mut builds))?;
        let Player { cells, played, reused, .. } = player;

        progress.begin("Writing", 0);
        builds.finish()?;
        let stem = || self.plan.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        write_results(staging.root(), &plan.title.clone().unwrap_or_else(stem), &study, &datasets)?;
        let vouched = OUTPUTS.into_iter().filter(|name| !UNLISTED.contains(name));
        let provenance = Provenance::of(plan, &datasets, &cells, staging.root(), vouched)?;
        write_json(&staging.root().join(PROVENANCE), &provenance)?;
        self.outputs().replace_all(&staging)?;

        let answers = study
            .findings
            .iter()
            .map(|its| DatasetAnswer { dataset: its.name.clone(), conclusion: its.conclusion() });
        let datasets = answers.collect();
        Ok(Experimented {
            cells: cells.len(),
            runs_played: played + farmed,
            runs_reused: reused.saturating_sub(farmed),
            datasets,
            study,
        })
    }

    fn outputs(&self) -> Outputs {
        Outputs::with_manifest(&self.out, &OUTPUTS, |folder| {
            let mut files = Provenance::checksums(&folder.join(PROVENANCE))?;
            files.extend(checksums(folder, &UNLISTED).ok()?);
            Some(files)
        })
    }

    /// Waits for any other experiment in the folder, and clears away what a killed one was writing.
    fn lock(&self, progress: &dyn Progress) -> Result<File, FileError> {
        let cells = &self.out.join(CELLS);
        fs::create_dir_all(cells).at("create", cells)?;
        let tell =
            || progress.note(&format!("waiting for another experiment in {}", self.out.display()));
        let lock = lock_patiently(&cells.join(LOCK), tell)?;
        remove_abandoned_beside(cells);
        remove_abandoned(cells);
        fs::read_dir(cells)
            .at("read", cells)?
            .flatten()
            .for_each(|cell| remove_abandoned(&cell.path()));
        Ok(lock)
    }
}

fn write_results(
    folder: &Path,
    title: &str,
    study: &Study,
    datasets: &[Named],
) -> Result<(), FileError> {
    write_summary(study, &folder.join(SUMMARY))?;
    write_statistics(study, &folder.join(STATISTICS))?;
    write_timings(study, &folder.join(TIMINGS))?;
    for (name, text) in
        [(MARKDOWN, tables::markdown(title, study)), (LATEX, tables::latex(title, study))]
    {
        write_whole(&folder.join(name), |file| file.write_all(text.as_bytes()))?;
    }
    html::write(
        &folder.join(REPORT),
        title,
        study,
        &datasets.iter().map(Named::background).collect::<Vec<_>>(),
    )
}
