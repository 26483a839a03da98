//! A mock of GitHub's API for Actions and for searching repositories.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use super::*;

pub(super) fn serve(state: &State, parsed: &ParsedRequest<'_>) -> Option<ResponseTemplate> {
    let is_anonymous = parsed.header("authorization").is_none();
    if !is_anonymous
        && !state.takes_any_token
        && parsed.header("authorization") != Some(&format!("Bearer {TOKEN}"))
    {
        return Some(json(401, json!({"message": "Bad credentials"})));
    }
    parsed.header("user-agent").and(parsed.header("x-github-api-version"))?;
    let counted = |field: &'static str, rows: Vec<Value>, reach: usize| {
        let total = rows.len();
        let reached = rows.into_iter().take(reach).collect();
        state.page(parsed, reached, |rows| json!({"total_count": total, field: rows}))
    };
    let path = match parsed.path[..] {
        ["repos", "o", "r", "actions", ref path @ ..] => path,
        ["repos", "o", _, "actions", "runs"] => {
            return Some(counted("workflow_runs", Vec::new(), 0));
        }
        ["search", "repositories"] => return Some(counted("items", search(parsed), 1000)),
        _ => return None,
    };
    Some(match *path {
        ["runs"] => {
            let window = parsed.get("created").map(|window| window.split_once("..").unwrap());
            let fits = |build: &&Build| {
                window.is_none_or(|(start, end)| {
                    (second(start)..=second(end)).contains(&build.created)
                }) && parsed.get("branch").is_none_or(|branch| branch == build.branch)
            };
            let is_filtered = window.or(parsed.get("branch").map(|_| ("", ""))).is_some();
            let reach = state.cap.unwrap_or(if is_filtered { 1000 } else { usize::MAX });
            counted(
                "workflow_runs",
                state.builds.iter().rev().filter(fits).map(run).collect(),
                reach,
            )
        }
        ["runs", id, "jobs"] => counted("jobs", jobs(state.numbered(id)?, parsed), usize::MAX),
        ["runs", id, "artifacts"] => {
            counted("artifacts", artifacts(state.numbered(id)?), usize::MAX)
        }
        ["artifacts"] if !state.is_old => counted(
            "artifacts",
            state.builds.iter().rev().flat_map(artifacts).collect(),
            usize::MAX,
        ),
        _ if is_anonymous => json(403, json!({"message": "Must have admin rights to Repository."})),
        ["jobs", id, "logs"] => match state.job(id)?.log {
            Log::Text(_) => state.redirect("log", id.parse().ok()?),
            Log::Expired => json(410, json!({"message": "Server Error"})),
            Log::Removed => return None,
        },
        ["artifacts", id, "zip"] => state.redirect("artifact", id.parse().ok()?),
        _ => return None,
    })
}

/// Returns the repositories that a search finds. `o/r` has the most stars, and each of the others
/// one fewer than the last.
fn search(parsed: &ParsedRequest<'_>) -> Vec<Value> {
    let stars =
        parsed.get("q").unwrap().split(' ').find_map(|word| word.strip_prefix("stars:")).unwrap();
    let (least, most) = stars.split_once("..").unwrap_or((stars.trim_start_matches(">="), "5000"));
    let repository = |stars: u64| {
        let name = if stars == 5000 { "o/r".to_owned() } else { format!("o/r{stars}") };
        json!({"full_name": name, "stargazers_count": stars, "language": "Java"})
    };
    (least.parse().unwrap()..=most.parse().unwrap()).rev().map(repository).collect()
}

fn last_attempt(build: &Build) -> u32 {
    build.jobs.iter().map(|job| job.attempt).max().unwrap_or(1)
}

fn run(build: &Build) -> Value {
    json!({
        "id": build.number, "name": build.workflow.to_uppercase(),
        "path": format!(".github/workflows/{}.yml", build.workflow),
        "event": build.event, "head_sha": build.commit, "head_branch": build.branch, "pull_requests": [],
        "status": if build.is_running() { "in_progress" } else { "completed" },
        "conclusion": if build.jobs.is_empty() { "action_required" } else { "success" },
        "run_attempt": last_attempt(build), "created_at": time(build.created), "updated_at": time(build.updated()),
    })
}

/// Lists a run's jobs. As on GitHub, a later attempt lists the jobs that it did not re-run again,
/// under new ids.
fn jobs(build: &Build, parsed: &ParsedRequest<'_>) -> Vec<Value> {
    let first = if parsed.get("filter") == Some("all") { 1 } else { last_attempt(build) };
    let mut listed = Vec::new();
    for attempt in first..=last_attempt(build) {
        let is_superseded = |job: &Job| {
            build.jobs.iter().any(|later| {
                later.name == job.name && (job.attempt + 1..=attempt).contains(&later.attempt)
            })
        };
        for job in build.jobs.iter().filter(|job| job.attempt <= attempt && !is_superseded(job)) {
            let is_over = job.outcome != Outcome::Running;
            listed.push(json!({
                "id": job.id + (u64::from(attempt - job.attempt) << 40), "name": job.name, "run_attempt": attempt,
                "status": if is_over { "completed" } else { "in_progress" },
                "conclusion": is_over.then(|| job.outcome_word(["success", "failure", "", "skipped"])),
                "started_at": time(job.started), "completed_at": is_over.then(|| time(job.ended())),
            }));
        }
    }
    listed
}

fn artifacts(build: &Build) -> Vec<Value> {
    let listed = |job: &Job| {
        job.artifact.as_ref().map(|artifact| {
            json!({
                "id": job.id, "name": artifact.name, "size_in_bytes": artifact.bytes, "expired": job.has_lapsed,
                "created_at": time(job.ended() - 5), "workflow_run": {"id": build.number},
            })
        })
    };
    build.jobs.iter().filter_map(listed).collect()
}
