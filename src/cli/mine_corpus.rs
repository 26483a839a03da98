//! `failfirst mine --corpus` mines many projects into one partitioned Parquet corpus.

use std::path::{Path, PathBuf};

use super::job_source_options::SourceArgs;
use super::project_list::{self, ListedProject};
use super::{Console, Error, Host, host_program_hooks};
use crate::common::format_numbers::counted;
use crate::study::corpus::{CatalogEntry, Corpus, PartitionSummary, Project};

/// The ids of the `mine` options that apply only to a single project, and not with `--corpus`.
const FOR_ONE_PROJECT: [&str; 5] = ["project", "repo", "policy", "runs", "seed"];

#[derive(clap::Args)]
#[command(next_help_heading = "Many projects")]
pub(super) struct CorpusArgs {
    /// Write one partitioned Parquet corpus of every SOURCE, with a catalog, and replay nothing
    #[arg(long, conflicts_with_all = FOR_ONE_PROJECT)]
    corpus: bool,
    /// Write a corpus of the projects or folders in this file, one on each line; - is standard
    /// input
    #[arg(long, value_name = "FILE", conflicts_with_all = FOR_ONE_PROJECT)]
    from: Option<PathBuf>,
    /// Write a corpus using this Dask scheduler's workers, which must see --out at the same path
    /// (needs the Python package)
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = FOR_ONE_PROJECT)]
    scheduler: Option<String>,
}

impl CorpusArgs {
    /// Returns whether any option asks for a corpus (one dataset of many projects), and not for one
    /// project's dataset.
    pub(super) fn is_requested(&self) -> bool {
        self.corpus || self.from.is_some() || self.scheduler.is_some()
    }

    /// Mines many projects into one dataset, and prints a summary. Fails if no project could be
    /// mined, or if any download failed.
    pub(super) fn run(
        &self,
        corpus: &Corpus,
        host: &dyn Host,
        console: &Console,
    ) -> Result<(), Error> {
        let cluster = host_program_hooks::cluster(host, self.scheduler.as_deref())?;
        let entries = corpus.run(cluster.as_deref(), console)?;
        let warnings: Vec<_> = entries.iter().filter_map(warning).collect();
        console.warnings(warnings.iter());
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

    /// Returns the projects named on the command line, followed by those in the `--from` file.
    pub(super) fn projects(
        &self,
        named: &[PathBuf],
        options: &SourceArgs,
        console: &Console,
    ) -> Result<Vec<Project>, Error> {
        let mut all = Vec::new();
        for source in named {
            let remote = options.remote(source)?;
            let on_service = |remote| ListedProject::Service { remote, is_server_from_list: false };
            all.push(remote.map_or_else(|| ListedProject::Folder(source.clone()), on_service));
        }
        if let Some(list) = &self.from {
            all.extend(project_list::read(list, options.api_url(), true, console)?);
        }
        let remotes = all.iter().filter_map(ListedProject::remote);
        project_list::check_one_service(remotes, options.api_url())?;
        let project = |listed| match listed {
            ListedProject::Folder(path) => Ok(Project::in_folder(&path)?),
            ListedProject::Service { remote, is_server_from_list } => {
                Ok(Project::on_service(&remote, is_server_from_list)?)
            }
        };
        all.into_iter().map(project).collect()
    }
}

/// Returns a warning about a mined project if some of its downloads failed, or if its audit (the
/// report on which CI jobs were usable) has warnings.
fn warning(CatalogEntry { project, contents, .. }: &CatalogEntry) -> Option<String> {
    let PartitionSummary { unfetched, warnings, .. } = contents.as_ref()?;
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
    let sum = |count: fn(&PartitionSummary) -> usize| mined.iter().copied().map(count).sum();
    format!(
        "Mined {} of {}: {} ({} failing), {}.\n{} used, {} set aside.\n\nWrote to {}:\n  \
         catalog.parquet                       one row for each project, with its error if it failed\n  \
         results/project=NAME/results.parquet  the results, in one partition for each project\n  \
         projects/NAME/                        each project's audit\n",
        mined.len(),
        counted(entries.len(), "project"),
        counted(sum(|partition| partition.builds), "build"),
        sum(|partition| partition.failing_builds),
        counted(sum(|partition| partition.results), "result"),
        counted(sum(|partition| partition.jobs_used), "job"),
        sum(|partition| partition.jobs_set_aside),
        out.display(),
    )
}
