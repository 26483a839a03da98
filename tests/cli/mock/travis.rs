//! A mock of version 3 of Travis CI's API.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use super::*;

pub(super) fn serve(state: &State, parsed: &ParsedRequest<'_>) -> Option<ResponseTemplate> {
    let refusal = |kind: &str| {
        json(403, json!({"@type": "error", "error_type": kind, "error_message": kind}))
    };
    parsed.header("travis-api-version").filter(|&version| version == "3")?;
    if parsed.header("authorization") != Some(&format!("token {TOKEN}")) {
        return Some(refusal("login_required"));
    }
    let with_config = parsed.get("include") == Some("job.config");
    Some(match parsed.path[..] {
        ["repo", "o%2Fr", "builds"] => {
            let limit = parsed.number("limit", 25).min(100);
            let offset = parsed.number("offset", 0);
            let page = state.builds.iter().rev().skip(offset).take(limit);
            let builds: Vec<_> = page.map(|one| build(one, with_config && !state.is_old)).collect();
            let next =
                (offset + limit < state.builds.len()).then(|| json!({"offset": offset + limit}));
            json(200, json!({"@pagination": {"next": next}, "builds": builds}))
        }
        ["build", id, "jobs"] => {
            let build = state.numbered(id.strip_prefix('7')?)?;
            json(
                200,
                json!({"jobs": build.jobs.iter().map(|one| job(build, one, with_config)).collect::<Vec<_>>()}),
            )
        }
        ["job", id, "log.txt"] => match &state.job(id)?.log {
            Log::Text(log) => text(log),
            Log::Expired => refusal("log_expired"),
            Log::Removed => text(b"Log removed by Someone at 2024-02-01 10:00:00 UTC"),
        },
        _ => return None,
    })
}

fn build(build: &Build, with_jobs: bool) -> Value {
    let listed = |one: &Job| if with_jobs { job(build, one, true) } else { json!({"id": one.id}) };
    json!({
        "id": format!("7{}", build.number).parse::<u64>().unwrap(), "number": build.number.to_string(),
        "state": if build.is_running() { "started" } else { "passed" },
        "event_type": build.event.replace("schedule", "cron"), "branch": {"name": build.branch},
        "commit": {"sha": build.commit}, "started_at": time(build.created), "updated_at": time(build.updated()),
        "jobs": build.jobs.iter().map(listed).collect::<Vec<_>>(),
    })
}

fn job(build: &Build, job: &Job, with_config: bool) -> Value {
    json!({
        "id": job.id, "state": job.outcome_word(["passed", "failed", "started", "canceled"]),
        "created_at": time(build.created), "stage": null, "config": with_config.then_some(&job.config),
        "started_at": (job.outcome != Outcome::Skipped).then(|| time(job.started)),
        "finished_at": (job.outcome != Outcome::Running).then(|| time(job.ended())),
    })
}
