//! A mock of GitLab's API for pipelines, jobs and test reports.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use super::*;

/// A build's own pipeline, or one of its children.
struct Pipeline<'a> {
    id: u64,
    build: &'a Build,
    trigger: Option<&'static str>,
}

pub(super) fn serve(state: &State, parsed: &ParsedRequest<'_>) -> Option<ResponseTemplate> {
    let ["api", "v4", "projects", "o%2Fr", ref path @ ..] = parsed.path[..] else { return None };
    if parsed.header("private-token") != Some(TOKEN) {
        return Some(json(401, json!({"message": "401 Unauthorized"})));
    }
    let all = || state.builds.iter().rev().flat_map(|build| pipelines(build).into_iter().rev());
    let find = |id: &str| all().find(|pipeline| id.parse() == Ok(pipeline.id));
    let page = |rows: Vec<Value>| {
        if parsed.number("per_page", 20) * (parsed.number("page", 1) - 1)
            >= state.cap.unwrap_or(50_000)
        {
            return json(405, json!({"error": "Offset pagination has a maximum allowed offset"}));
        }
        state.page(parsed, rows, Value::from)
    };
    Some(match *path {
        ["pipelines"] => {
            let wants_children = parsed.get("source") == Some("parent_pipeline") && !state.is_old;
            let fits = |pipeline: &Pipeline<'_>| {
                pipeline.trigger.is_some() == wants_children
                    && parsed.get("ref").is_none_or(|branch| branch == pipeline.build.branch)
                    && parsed.get("sha").is_none_or(|commit| commit == pipeline.build.commit)
                    && parsed
                        .get("updated_after")
                        .is_none_or(|time| pipeline.updated() >= second(time))
                    && parsed
                        .get("created_before")
                        .is_none_or(|time| pipeline.build.created < second(time))
            };
            page(all().filter(fits).map(|pipeline| pipeline.json(state)).collect())
        }
        ["jobs"] => {
            let mut jobs: Vec<_> = all()
                .flat_map(|pipeline| {
                    pipeline.jobs().map(|job| (job, pipeline.json(state))).collect::<Vec<_>>()
                })
                .collect();
            jobs.sort_by_key(|(job, _)| std::cmp::Reverse(job.id));
            jobs.retain(|(job, _)| job.id < parsed.number("cursor", usize::MAX) as u64);
            let rows = |most| {
                jobs.iter().take(most).map(|(one, pipeline)| job(one, pipeline)).collect::<Vec<_>>()
            };
            match jobs.get(100) {
                _ if parsed.get("pagination") != Some("keyset") || state.is_old => {
                    page(rows(usize::MAX))
                }
                Some(_) => state.link(json(200, rows(100).into()), parsed, "cursor", jobs[99].0.id),
                None => json(200, rows(100).into()),
            }
        }
        ["pipelines", id, "jobs"] => {
            let pipeline = find(id)?;
            let with_retried = parsed.get("include_retried") == Some("true");
            let jobs =
                if with_retried { pipeline.jobs().collect() } else { pipeline.latest_tries() };
            page(jobs.into_iter().rev().map(|one| job(one, &pipeline.json(state))).collect())
        }
        ["pipelines", id, "bridges"] => {
            let parent = find(id)?;
            let children =
                pipelines(parent.build).into_iter().skip(1).filter(|_| parent.trigger.is_none());
            let bridge = |child: Pipeline<'_>| json!({"name": child.trigger, "downstream_pipeline": child.json(state)});
            let elsewhere =
                json!({"name": "deploy", "downstream_pipeline": {"id": 1, "project_id": 99}});
            page(children.map(bridge).chain([elsewhere]).collect())
        }
        ["pipelines", id, kind @ ("test_report" | "test_report_summary")] => {
            json(200, report(&find(id)?, kind == "test_report"))
        }
        ["jobs", id, "trace"] => text(state.job(id)?.log.text().unwrap_or_default()),
        ["jobs", id, "artifacts"] => state.redirect("artifact", id.parse().ok()?),
        _ => return None,
    })
}

fn pipelines(build: &Build) -> Vec<Pipeline<'_>> {
    let triggers = build
        .jobs
        .iter()
        .map(|job| job.within)
        .chain([None])
        .collect::<std::collections::BTreeSet<_>>();
    (build.number * 10..)
        .zip(triggers)
        .map(|(id, trigger)| Pipeline { id, build, trigger })
        .collect()
}

impl<'a> Pipeline<'a> {
    fn jobs(&self) -> impl Iterator<Item = &'a Job> + use<'a> {
        let trigger = self.trigger;
        self.build.jobs.iter().filter(move |job| job.within == trigger)
    }

    fn latest_tries(&self) -> Vec<&'a Job> {
        self.jobs().map(|job| (&job.name, job)).collect::<BTreeMap<_, _>>().into_values().collect()
    }

    fn updated(&self) -> i64 {
        self.jobs().map(Job::ended).max().unwrap_or(self.build.created)
    }

    fn json(&self, state: &State) -> Value {
        let source = self.trigger.map_or(self.build.event, |_| "parent_pipeline");
        let is_running = self.jobs().any(|job| job.outcome == Outcome::Running);
        json!({
            "id": self.id, "project_id": 7, "sha": self.build.commit, "ref": self.build.branch,
            "source": (!state.is_old).then(|| source.replace("pull_request", "merge_request_event")),
            "status": if is_running { "running" } else { "success" },
            "created_at": time(self.build.created), "updated_at": time(self.updated()),
        })
    }
}

fn job(job: &Job, pipeline: &Value) -> Value {
    let archive = job
        .artifact
        .as_ref()
        .map(|artifact| json!({"file_type": "archive", "size": artifact.bytes}));
    let junit = (!job.cases.is_empty()).then(|| json!({"file_type": "junit", "size": 1}));
    let has_run = job.outcome != Outcome::Skipped;
    json!({
        "id": job.id, "name": job.name, "status": job.outcome_word(["success", "failed", "running", "skipped"]),
        "created_at": time(job.started - 10), "started_at": has_run.then(|| time(job.started)),
        "finished_at": (has_run && job.outcome != Outcome::Running).then(|| time(job.ended())),
        "erased_at": matches!(job.log, Log::Removed).then(|| time(job.ended())),
        "artifacts": archive.into_iter().chain(junit).filter(|_| !job.has_lapsed).collect::<Vec<_>>(),
        "artifacts_expire_at": job.has_lapsed.then(|| time(job.ended())), "pipeline": pipeline,
    })
}

/// Returns a pipeline's test report. Jobs with the same first word, such as `a 1/2` and `a [x]`,
/// share a suite. A matrix job, such as `a: [x]`, has its own.
fn report(pipeline: &Pipeline<'_>, with_cases: bool) -> Value {
    let mut suites: BTreeMap<&str, Vec<&Job>> = BTreeMap::new();
    for job in pipeline
        .latest_tries()
        .into_iter()
        .filter(|job| !(job.cases.is_empty() || with_cases && job.has_lapsed))
    {
        let name =
            if job.name.contains(": [") { &job.name } else { job.name.split(' ').next().unwrap() };
        suites.entry(name).or_default().push(job);
    }
    let case = |&(class, passed): &(&str, bool)| {
        let status = if passed { "success" } else { "error" };
        json!({"classname": class, "name": "works", "status": status, "execution_time": 0.5, "stack_trace": null})
    };
    let suite = |(name, jobs): (&str, Vec<&Job>)| match with_cases {
        true => {
            json!({"name": name, "test_cases": jobs.iter().flat_map(|job| &job.cases).map(case).collect::<Vec<_>>()})
        }
        false => {
            json!({"name": name, "build_ids": jobs.iter().map(|job| job.id).collect::<Vec<_>>()})
        }
    };
    json!({"test_suites": suites.into_iter().map(suite).collect::<Vec<_>>()})
}
