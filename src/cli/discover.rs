//! `failfirst discover` finds projects worth mining, by sampling each one's recent jobs.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use failfirst_engine::progress::Progress;
use failfirst_extractors::Origin;
use jiff::{SignedDuration, Timestamp};

use super::job_source_options::{NetworkArgs, TOKENS_HELP, count, start_of};
use super::project_list::{self, ListedProject};
use super::{Console, Error};
use crate::common::text_table::TextTable;
use crate::harvest::service::{self, FoundProject, RemoteProject, RepositorySearch};
use crate::study::screen_candidate_project::{ProjectSample, discover};

/// The ids of the `discover` options that search GitHub for projects. They cannot be combined with
/// naming the projects.
const SEARCH: [&str; 4] = ["language", "min_stars", "pushed_since", "limit"];
const DEFAULT_PUSHED_WITHIN: SignedDuration = SignedDuration::from_hours(90 * 24);

#[derive(clap::Args)]
#[command(after_help = format!("{TOKENS_HELP}\n\nExample: failfirst discover --language Java"))]
pub(super) struct Args {
    /// Projects to look at, as `mine` takes them; OWNER/REPO is on GitHub [default: search GitHub]
    #[arg(value_name = "PROJECT", conflicts_with_all = SEARCH)]
    projects: Vec<String>,
    /// A file with a project on each line, or - for standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = SEARCH)]
    from: Option<PathBuf>,
    /// The number of logs to read from each project
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = count(1, 1000))]
    sample: usize,
    /// Projects mainly in this language
    #[arg(long, value_name = "NAME", help_heading = "Search")]
    language: Option<String>,
    /// Projects with at least this many stars
    #[arg(long, value_name = "N", default_value_t = 100, help_heading = "Search")]
    min_stars: u64,
    /// Projects pushed to since this day [default: 90 days ago]
    #[arg(long, value_name = "DATE", value_parser = start_of, help_heading = "Search")]
    pushed_since: Option<Timestamp>,
    /// The number of projects to look at, those with the most stars first
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = count(1, 100_000), help_heading = "Search")]
    limit: usize,
    #[command(flatten)]
    network: NetworkArgs,
}

pub(super) fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let projects = args.projects(console)?;
    let network = args.network.to_network();
    console.begin("Sampling", projects.len());
    let is_only_server = projects.windows(2).all(|pair| {
        let [one, next] = [&pair[0].remote, &pair[1].remote];
        one.is_on_same_service(next) && one.api_url() == next.api_url()
    });
    let mut rows = Vec::new();
    let outcome: Result<(), Error> = projects.iter().try_for_each(|found| {
        console.detail(&found.remote.project);
        let row = discover(found, args.sample, is_only_server, &network, console)?;
        console.step();
        // Print each line at once, so that stopping a long search does not lose what it has found.
        console.line_if_json(&row)?;
        rows.push(row);
        Ok(())
    });
    console.result::<()>(&[], || if rows.is_empty() { String::new() } else { table(&rows) })?;
    outcome?;
    if rows.is_empty() {
        let advice = "lower --min-stars, or check --language";
        console.message("note", &format!("the search found no project; {advice}"));
    } else if rows.iter().all(|row| row.problem.is_some()) {
        return Err(Error::NoProjectRead);
    }
    Ok(())
}

impl Args {
    /// Returns the projects to sample: those that are named or listed, without repeats, or else
    /// those that a search finds.
    fn projects(&self, console: &Console) -> Result<Vec<FoundProject>, Error> {
        let api_url = self.network.api_url.as_deref();
        if self.projects.is_empty() && self.from.is_none() {
            let search = RepositorySearch {
                language: self.language.clone(),
                min_stars: self.min_stars,
                pushed_since: self.pushed_since.or(Some(Timestamp::now() - DEFAULT_PUSHED_WITHIN)),
                limit: self.limit,
            };
            return Ok(service::search(&search, api_url, &self.network.to_network(), console)?);
        }
        let named = self.projects.iter().map(|name| RemoteProject::parse_project(name, api_url));
        let mut remotes = named.collect::<Result<Vec<_>, _>>()?;
        if let Some(path) = &self.from {
            let listed = project_list::read(path, api_url, false, console)?;
            remotes.extend(listed.iter().filter_map(ListedProject::remote).cloned());
        }
        project_list::check_one_service(remotes.iter(), api_url)?;
        let mut seen = HashSet::new();
        remotes.retain(|remote| seen.insert((remote.source().to_lowercase(), remote.api_url())));
        let found = |remote| FoundProject { remote, stars: None, language: None };
        Ok(remotes.into_iter().map(found).collect())
    }
}

/// Says how many of a project's sampled jobs have per-test results, or why none has.
fn describe_results(row: &ProjectSample) -> String {
    let ProjectSample { jobs_usable, jobs_sampled, .. } = row;
    let name = |origin: &Origin| if *origin == Origin::Log { "logs" } else { "reports" };
    let origins = row.results_from.iter().map(name).collect::<Vec<_>>().join(" and ");
    match (row.has_history, row.per_test_results) {
        (None, _) => "not read".to_owned(),
        (Some(false), _) => "no CI history".to_owned(),
        (_, None) if *jobs_sampled == 0 => "no recent job ran".to_owned(),
        (_, None) => "the logs are gone".to_owned(),
        (_, Some(false)) => format!("none in {jobs_sampled} jobs"),
        (_, Some(true)) => format!("{jobs_usable} of {jobs_sampled} jobs, in {origins}"),
    }
}

/// Formats a row for each project, followed by any problems and advice.
fn table(rows: &[ProjectSample]) -> String {
    let header = ["project", "last build", "runners", "per-test results", "variants", "stars"];
    let mut grid = TextTable::new(4, header.map(str::to_owned));
    let mut notes = BTreeMap::new();
    for row in rows {
        let or_dash =
            |text: Option<String>| text.filter(|text| !text.is_empty()).unwrap_or("-".to_owned());
        let server = row.api_url.as_ref().map(|url| format!(" --api-url {url}"));
        grid.push_row([
            format!("{}{}", row.project, server.unwrap_or_default()),
            or_dash(row.last_build.map(|time| time.strftime("%F").to_string())),
            or_dash(Some(row.runners.iter().cloned().collect::<Vec<_>>().join(", "))),
            describe_results(row),
            or_dash(row.variants.map(|count| count.to_string())),
            or_dash(row.stars.map(|count| count.to_string())),
        ]);
        notes.extend(row.problem.as_ref().map(|problem| (row.project.as_str(), problem)));
        notes.extend(row.advice.iter().map(|advice| (advice.runner, &advice.remedy)));
    }
    let notes: String = notes.iter().map(|(name, note)| format!("{name}: {note}\n")).collect();
    format!("{grid}{}{notes}", if notes.is_empty() { "" } else { "\n" })
}
