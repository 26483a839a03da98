//! `failfirst discover`

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use failfirst_engine::progress::Progress;
use failfirst_extractors::Origin;
use jiff::{SignedDuration, Timestamp};

use super::project_list::{self, Listed};
use super::source::{NetworkArgs, TOKENS_HELP, count, start_of};
use super::{Console, Error};
use crate::common::text_table::Grid;
use crate::harvest::service::{self, Found, Remote, Search};
use crate::study::discover::Discovered;

const SEARCH: [&str; 4] = ["language", "min_stars", "pushed_since", "limit"];
const USUALLY_PUSHED_WITHIN: SignedDuration = SignedDuration::from_hours(90 * 24);

#[derive(clap::Args)]
#[command(after_help = format!("{TOKENS_HELP}\n\nExample: failfirst discover --language Java"))]
pub(super) struct Args {
    /// Projects to look at, as `mine` takes them; OWNER/REPO is on GitHub [default: search GitHub]
    #[arg(value_name = "PROJECT", conflicts_with_all = SEARCH)]
    projects: Vec<String>,
    /// A file with a project on each line, or - for standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = SEARCH)]
    from: Option<PathBuf>,
    /// Logs to read of each project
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
    /// So many projects, those with the most stars first
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = count(1, 100_000), help_heading = "Search")]
    limit: usize,
    #[command(flatten)]
    network: NetworkArgs,
}

pub(super) fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let projects = args.projects(console)?;
    let network = args.network.to_network();
    console.begin("Sampling", projects.len());
    let is_only_server = projects
        .windows(2)
        .map(|pair| (&pair[0].remote, &pair[1].remote))
        .all(|(one, next)| one.has_service_of(next) && one.api_url() == next.api_url());
    let mut rows = Vec::new();
    let ended: Result<(), Error> = projects.iter().try_for_each(|found| {
        console.detail(&found.remote.project);
        let row = crate::study::discover::discover(
            found,
            args.sample,
            is_only_server,
            &network,
            console,
        )?;
        console.step();
        // A long search may be stopped, and then what it has found is kept.
        console.line_if_json(&row)?;
        rows.push(row);
        Ok(())
    });
    console.result::<()>(&[], || if rows.is_empty() { String::new() } else { table(&rows) })?;
    ended?;
    match rows.iter().find(|row| row.problem.is_none()) {
        Some(_) => Ok(()),
        None if rows.is_empty() => {
            console.message("note", &"no project fits; lower --min-stars, or check --language");
            Ok(())
        }
        None => Err(Error::NoProjectRead),
    }
}

impl Args {
    fn projects(&self, console: &Console) -> Result<Vec<Found>, Error> {
        let api_url = self.network.api_url.as_deref();
        if self.projects.is_empty() && self.from.is_none() {
            let search = Search {
                language: self.language.clone(),
                min_stars: self.min_stars,
                pushed_since: self.pushed_since.or(Some(Timestamp::now() - USUALLY_PUSHED_WITHIN)),
                limit: self.limit,
            };
            return Ok(service::search(&search, api_url, &self.network.to_network(), console)?);
        }
        let named = self.projects.iter().map(|name| Remote::parse_project(name, api_url));
        let mut remotes = named.collect::<Result<Vec<_>, _>>()?;
        if let Some(path) = &self.from {
            let listed = project_list::read(path, api_url, false, console)?;
            remotes.extend(listed.iter().filter_map(Listed::remote).cloned());
        }
        project_list::check_one_service(remotes.iter(), api_url)?;
        let mut seen = HashSet::new();
        remotes.retain(|remote| seen.insert((remote.source().to_lowercase(), remote.api_url())));
        Ok(remotes
            .into_iter()
            .map(|remote| Found { remote, stars: None, language: None })
            .collect())
    }
}

fn table(rows: &[Discovered]) -> String {
    let header = ["project", "last build", "runners", "per-test results", "variants", "stars"];
    let mut grid = Grid::new(4, header.map(str::to_owned));
    let mut notes = BTreeMap::new();
    for row in rows {
        let or_dash =
            |text: Option<String>| text.filter(|text| !text.is_empty()).unwrap_or("-".to_owned());
        let origins = row
            .results_from
            .iter()
            .map(|origin| if *origin == Origin::Log { "logs" } else { "reports" });
        let results = match (row.has_history, row.per_test_results) {
            (None, _) => "not read".to_owned(),
            (Some(false), _) => "no CI history".to_owned(),
            (_, None) if row.jobs_sampled == 0 => "no recent job ran".to_owned(),
            (_, None) => "the logs are gone".to_owned(),
            (_, Some(false)) => format!("none in {} jobs", row.jobs_sampled),
            (_, Some(true)) => {
                format!(
                    "{} of {} jobs, in {}",
                    row.jobs_usable,
                    row.jobs_sampled,
                    origins.collect::<Vec<_>>().join(" and ")
                )
            }
        };
        grid.row([
            row.api_url
                .iter()
                .fold(row.project.clone(), |project, api| format!("{project} --api-url {api}")),
            or_dash(row.last_build.map(|time| time.strftime("%F").to_string())),
            or_dash(Some(row.runners.iter().cloned().collect::<Vec<_>>().join(", "))),
            results,
            or_dash(row.variants.map(|count| count.to_string())),
            or_dash(row.stars.map(|count| count.to_string())),
        ]);
        notes.extend(row.problem.as_ref().map(|problem| (row.project.as_str(), problem)));
        notes.extend(row.advice.iter().map(|advice| (advice.runner, &advice.remedy)));
    }
    let notes: String =
        notes.iter().map(|(subject, note)| format!("{subject}: {note}\n")).collect();
    format!("{grid}{}{notes}", if notes.is_empty() { "" } else { "\n" })
}
