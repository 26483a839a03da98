//! Mines many projects into one partitioned Parquet corpus. `docs/corpus.md` has the layout.

pub mod catalog;
mod folder;
mod project;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub use catalog::{CatalogEntry, Contents};
use folder::{CATALOG, Folder};
pub use project::{Fetching, MineProject, Project};

use failfirst_engine::progress::{Progress, Quiet};

use super::cluster::{Cluster, Ended, Task};
use crate::common::files::Staging;
use crate::common::secrets::mask;
use crate::error::Error;
use crate::harvest;

pub struct Corpus {
    pub projects: Vec<Project>,
    pub fetching: Fetching,
    pub out: PathBuf,
    /// The folder for the projects' stores. By default, beside `out`.
    pub stores: Option<PathBuf>,
}

impl Corpus {
    /// Gives the listed projects' entries, by name. A project that fails has its problem in its entry.
    pub fn run(
        &self,
        cluster: Option<&dyn Cluster>,
        progress: &dyn Progress,
    ) -> Result<Vec<CatalogEntry>, Error> {
        let projects = self.distinct()?;
        let folder = Folder::at(&self.out, self.stores.as_deref())?;
        let _lock = folder.claim(progress)?;
        for project in &projects {
            project.folder().map_or(Ok(()), |logs| folder.reserve(&project.name, logs))?;
        }
        let task = |&project: &&Project| {
            let folder = folder.clone();
            let project = project.clone();
            let fetching = self.fetching.clone();
            Task::MineProject(Box::new(MineProject { folder, project, fetching }))
        };
        let tasks: Vec<_> = projects.iter().map(task).collect();

        progress.begin("Mining", tasks.len());
        let here = |(place, task): (usize, &Task)| {
            progress.detail(&projects[place].name);
            (place, task.run(&(), &Quiet(progress)).map_err(|cause| cause.to_string()))
        };
        let ended: Box<dyn Iterator<Item = Ended>> = match cluster {
            Some(cluster) => cluster.run(&tasks)?,
            None => Box::new(tasks.iter().enumerate().map(here)),
        };
        for (place, outcome) in ended {
            let name = &projects[place].name;
            let problem = outcome.err().map(|problem| mask(&problem).into_owned());
            problem
                .iter()
                .for_each(|problem| progress.note(&format!("{name} is not mined: {problem}")));
            folder.keep_problem(name, problem.as_deref())?;
            progress.step();
        }

        // The catalog is of the whole folder, with the projects of earlier lists.
        let mut entries = folder.entries()?;
        let staging = Staging::beside(&folder.root().join(CATALOG))?;
        catalog::write(&entries, &staging.root().join(CATALOG))?;
        folder.catalog().replace(CATALOG, &staging, CATALOG)?;
        let listed: BTreeSet<_> = projects.iter().map(|project| &project.name).collect();
        entries.retain(|entry| listed.contains(&entry.project));
        Ok(entries)
    }

    /// In the list's order, and each once.
    fn distinct(&self) -> Result<Vec<&Project>, harvest::Error> {
        let mut seen = BTreeMap::new();
        let mut distinct = Vec::new();
        for project in &self.projects {
            let name = &project.name;
            Folder::check_name(name).map_err(harvest::Error::Usage)?;
            // Some file systems ignore letter case.
            match seen.insert(name.to_lowercase(), project) {
                None => distinct.push(project),
                Some(earlier) if earlier.is_same_as(project) => {}
                Some(earlier) => {
                    return Err(harvest::Error::Usage(format!(
                        "{earlier} and {project} would both be \"{name}\" in the corpus; mine one into another"
                    )));
                }
            }
        }
        Ok(distinct)
    }
}
