//! Mines many projects into one partitioned Parquet corpus. `docs/corpus.md` has the layout.
//!
//! Each project is a separate task, run here or on a cluster, that writes its own partition. One
//! project's failure does not stop the others. The catalog is then rebuilt from what is on disk.

mod folder_layout;
mod project;
pub mod write_catalog;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use folder_layout::{CATALOG, CorpusFolder};
pub use project::{HarvestOptions, MineProject, Project};
pub use write_catalog::{CatalogEntry, PartitionSummary};

use failfirst_engine::progress::{NotesOnly, Progress};

use super::distributed_tasks::{Cluster, Task, TaskOutcome};
use crate::common::files::StagingFolder;
use crate::common::secrets::mask;
use crate::error::Error;
use crate::harvest;

/// The options of the `mine` command, for many projects.
pub struct Corpus {
    pub projects: Vec<Project>,
    pub options: HarvestOptions,
    pub out: PathBuf,
    /// The folder for the projects' stores. By default, it is beside `out`.
    pub stores: Option<PathBuf>,
}

impl Corpus {
    /// Mines the projects, and returns their catalog entries, sorted by name. A project that fails
    /// has the error in its entry.
    pub fn run(
        &self,
        cluster: Option<&dyn Cluster>,
        progress: &dyn Progress,
    ) -> Result<Vec<CatalogEntry>, Error> {
        let projects = self.distinct_projects()?;
        let folder = CorpusFolder::at(&self.out, self.stores.as_deref())?;
        let _lock = folder.lock(progress)?;
        let mut tasks = Vec::new();
        for &project in &projects {
            project.folder().map_or(Ok(()), |logs| folder.reserve(&project.name, logs))?;
            let options = self.options.clone();
            let task = MineProject { folder: folder.clone(), project: project.clone(), options };
            tasks.push(Task::MineProject(Box::new(task)));
        }

        progress.begin("Mining", tasks.len());
        let run_here = |(index, task): (usize, &Task)| {
            progress.detail(&projects[index].name);
            (index, task.run(&(), &NotesOnly(progress)).map_err(|cause| cause.to_string()))
        };
        let outcomes: Box<dyn Iterator<Item = TaskOutcome>> = match cluster {
            Some(cluster) => cluster.run(&tasks)?,
            None => Box::new(tasks.iter().enumerate().map(run_here)),
        };
        for (index, outcome) in outcomes {
            let name = &projects[index].name;
            let problem = outcome.err().map(|problem| mask(&problem).into_owned());
            if let Some(problem) = &problem {
                progress.note(&format!("could not mine {name}: {problem}"));
            }
            folder.save_problem(name, problem.as_deref())?;
            progress.step();
        }

        // The catalog covers the whole corpus, including projects that earlier commands mined.
        let mut entries = folder.entries()?;
        let staging = StagingFolder::beside(&folder.root.join(CATALOG))?;
        write_catalog::write(&entries, &staging.root().join(CATALOG))?;
        folder.catalog().replace(CATALOG, &staging, CATALOG)?;
        let listed: BTreeSet<_> = projects.iter().map(|project| &project.name).collect();
        entries.retain(|entry| listed.contains(&entry.project));
        Ok(entries)
    }

    /// Returns the projects in their listed order, without repeats. Two different projects with the
    /// same name are refused.
    fn distinct_projects(&self) -> Result<Vec<&Project>, harvest::Error> {
        let mut seen = BTreeMap::new();
        let mut distinct = Vec::new();
        for project in &self.projects {
            let name = &project.name;
            CorpusFolder::check_name(name).map_err(harvest::Error::Usage)?;
            // Some file systems ignore letter case.
            match seen.insert(name.to_lowercase(), project) {
                None => distinct.push(project),
                Some(earlier) if earlier.is_same_as(project) => {}
                Some(earlier) => {
                    return Err(harvest::Error::Usage(format!(
                        "{earlier} and {project} would both be \"{name}\" in the corpus; put them in separate corpora"
                    )));
                }
            }
        }
        Ok(distinct)
    }
}
