//! `failfirst mine` on many projects.

use std::path::{Path, PathBuf};

use super::project_list::{self, Listed};
use super::source::SourceArgs;
use super::{Console, Error, Host, host};
use crate::common::config::Config;
use crate::common::format::counted;
use crate::study::corpus::{CatalogEntry, Contents, Corpus, Project};

const FOR_ONE_PROJECT: [&str; 5] = ["project", "repo", "policy", "runs", "seed"];

#[derive(clap::Args)]
#[command(next_help_heading = "Many projects")]
pub(super) struct CorpusArgs {
    /// Write one partitioned Parquet corpus of every SOURCE, with a catalog, and replay nothing
    #[arg(long, conflicts_with_all = FOR_ONE_PROJECT)]
    corpus: bool,
    /// The same with a project or a folder on each line of this file; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = FOR_ONE_PROJECT)]
    from: Option<PathBuf>,
    /// The same on this Dask scheduler's workers, which must see --out at the same path (needs the Python package)
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = FOR_ONE_PROJECT)]
    scheduler: Option<String>,
}

impl CorpusArgs {
    pub(super) fn is_wanted(&self) -> bool {
        self.corpus || self.from.is_some() || self.scheduler.is_some()
    }

    pub(super) fn run(
        &self,
        (named, options): (&[PathBuf], &SourceArgs),
        (out, stores, config): (PathBuf, Option<PathBuf>, Config),
        host: &dyn Host,
        console: &Console,
    ) -> Result<(), Error> {
        let corpus = Corpus {
            projects: self.projects(named, options, console)?,
            fetching: options.fetching(config)?,
            out,
            stores,
        };
        let cluster = host::cluster(host, self.scheduler.as_deref())?;
        let entries = corpus.run(cluster.as_deref(), console)?;
        let doubtful = entries.iter().filter_map(|entry| doubt(entry, entry.contents.as_ref()?));
        console.warnings(doubtful.collect::<Vec<_>>().iter());
        let shown = console.result(&entries, || summary(&entries, &corpus.out));
        let problems = entries.iter().map(|entry| Some((&entry.project, entry.problem.as_ref()?)));
        if let Some([(project, problem), ..]) = problems.collect::<Option<Vec<_>>>().as_deref() {
            return Err(Error::NoneMined(format!("{project}: {problem}")));
        }
        let contents = entries.iter().filter_map(|entry| entry.contents.as_ref());
        match contents.map(|contents| contents.unfetched).sum() {
            0 => Ok(shown?),
            unfetched => Err(Error::Incomplete(counted(unfetched, "download"))),
        }
    }

    fn projects(
        &self,
        named: &[PathBuf],
        options: &SourceArgs,
        console: &Console,
    ) -> Result<Vec<Project>, Error> {
        let mut all = Vec::new();
        for source in named {
            let remote = options.remote(source)?;
            let on_service = |remote| Listed::Service { remote, is_server_from_list: false };
            all.push(remote.map_or_else(|| Listed::Folder(source.clone()), on_service));
        }
        if let Some(list) = &self.from {
            all.extend(project_list::read(list, options.api_url(), true, console)?);
        }
        project_list::check_one_service(all.iter().filter_map(Listed::remote), options.api_url())?;
        let project = |listed: &Listed| -> Result<Project, crate::Error> {
            Ok(match listed {
                Listed::Folder(path) => Project::in_folder(path)?,
                Listed::Service { remote, is_server_from_list } => {
                    Project::on_service(remote, *is_server_from_list)?
                }
            })
        };
        Ok(all.iter().map(project).collect::<Result<_, _>>()?)
    }
}

fn doubt(entry: &CatalogEntry, Contents { unfetched, warnings, .. }: &Contents) -> Option<String> {
    let project = &entry.project;
    let warned = counted(*warnings, "warning");
    match (unfetched, warnings) {
        (0, 0) => None,
        (0, _) => Some(format!("{project} has {warned} in its audit")),
        _ => Some(format!("{project} lacks {}; mine it again", counted(*unfetched, "download"))),
    }
}

fn summary(entries: &[CatalogEntry], out: &Path) -> String {
    let mined = entries.iter().filter(|entry| entry.problem.is_none());
    let mined: Vec<_> = mined.filter_map(|entry| entry.contents.as_ref()).collect();
    let sum = |count: fn(&Contents) -> usize| mined.iter().copied().map(count).sum();
    format!(
        "Mined {} of {}: {} ({} failing), {}.\n{} used, {} set aside.\n\nWrote to {}:\n  \
         catalog.parquet                       a row a project, with the problem if it failed\n  \
         results/project=NAME/results.parquet  the results, a partition a project\n  \
         projects/NAME/                        each project's audit\n",
        mined.len(),
        counted(entries.len(), "project"),
        counted(sum(|its| its.builds), "build"),
        sum(|its| its.failing_builds),
        counted(sum(|its| its.results), "result"),
        counted(sum(|its| its.jobs_used), "job"),
        sum(|its| its.jobs_set_aside),
        out.display(),
    )
}
