//! How a harvest handles rate limits, server errors, bad tokens and broken connections.

use serde_json::json;

use super::*;

fn error(status: u16) -> Fault {
    Fault::status(status, &[], json!({"message": "Oops"}))
}

#[test]
fn a_rate_limit_is_reported_and_waited_out() {
    let date = ("date", "Sun, 09 Sep 2001 01:46:40 GMT");
    for (service, status, headers) in [
        (
            Service::GitHub,
            403,
            vec![date, ("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1000000000")],
        ),
        (Service::GitHub, 403, vec![("retry-after", "1")]),
        (Service::GitLab, 429, vec![date, ("ratelimit-reset", "1000000000")]),
        (Service::Travis, 429, vec![("retry-after", "1")]),
    ] {
        let fixture = Fixture::new(service, builds(2));
        fixture.mock.fail(
            &fixture.mock.log_path(2, 0),
            1,
            Fault::status(status, &headers, json!({})),
        );
        let said = stderr(&fixture.command("harvest @ --retries 0").assert().success());
        assert!(
            said.starts_with(&format!(
                "note: {service:?}'s rate limit is reached; waiting 1 s, until "
            )),
            "{said}"
        );
        assert_eq!(fixture.audit()["jobs_used"], 4);
    }
    let fixture = Fixture::new(Service::GitHub, builds(1));
    fixture.mock.fail(
        "/runs",
        1,
        Fault::status(429, &[("retry-after", "18446744073709551615")], json!({})),
    );
    assert!(fixture.error(&mut fixture.command("harvest @"), 1).contains("run this again later"));
}

#[test]
fn errors_and_broken_or_stalled_connections_are_retried() {
    for service in SERVICES {
        let fixture = Fixture::new(service, builds(3));
        let path = |build| {
            if service == Service::GitHub {
                format!("/log/{build}00")
            } else {
                fixture.mock.log_path(build, 0)
            }
        };
        fixture.mock.fail(
            ["/runs", "/builds", "/v4/projects/o%2Fr/pipelines", "/r/api/json"][service as usize],
            1,
            Fault::Cut,
        );
        fixture.mock.fail(&path(1), 1, error(502));
        fixture.mock.fail(&path(2), 1, Fault::Cut);
        fixture.mock.fail(&path(3), 1, Fault::Stall);
        assert_holds(
            &fixture.harvest("--timeout 2"),
            &json!({"jobs_used": 6, "jobs_incomplete": 0, "unfetched": []}),
        );
        assert!(fixture.requested_logs().len() >= 9);
    }
}

#[test]
fn an_expired_signed_link_is_requested_again() {
    let fixture = Fixture::new(Service::GitHub, builds(1));
    fixture.mock.fail("/log/100", 1, error(403));
    assert_eq!(fixture.harvest("")["jobs_used"], 2);
    assert_eq!(fixture.requested_logs().len(), 3);
}

#[test]
fn what_still_fails_is_listed_and_tried_again() {
    let page =
        wiremock::ResponseTemplate::new(200).set_body_raw("<!DOCTYPE html>Sign in", "text/html");
    for (service, fault) in
        SERVICES.into_iter().zip([error(500), error(403), Fault::Cut, Fault::Reply(page.into())])
    {
        let fixture = Fixture::new(service, builds(3));
        fixture.mock.fail(&fixture.mock.log_path(1, 0), usize::MAX, fault);
        let said = stderr(&fixture.command("harvest @ --retries 0").assert().success());
        assert!(
            said.contains(" of build ") && said.contains("is left for the next harvest: http"),
            "{said}"
        );
        assert_eq!(fixture.job_outcomes()[3], "jdk8: not-fetched");
        fixture.mock.take_seen();
        fixture.mock.mend();
        assert_holds(
            &fixture.harvest(""),
            &json!({"updated_jobs": 1, "jobs_used": 6, "set_aside": []}),
        );
        assert_eq!(fixture.requested_logs().len(), 1);
    }
}

#[test]
fn a_run_whose_jobs_or_reports_fail_is_in_the_audit_until_they_come() {
    for (service, path) in [
        (Service::GitHub, "/runs/2/jobs"),
        (Service::GitHub, "/artifact/200"),
        (Service::GitLab, "/test_report"),
        (Service::Jenkins, "/2/testReport/api/json"),
    ] {
        let mut history = builds(2);
        history[1].jobs[0].upload("results", reports("C")).cases = vec![("a.C", true)];
        history[1].jobs.truncate(1);
        let fixture = Fixture::new(service, history);
        fixture.mock.fail(path, 1, error(500));
        assert_eq!(fixture.harvest("--retries 0")["unfetched"].as_array().unwrap().len(), 1);
        assert!(
            text(&fixture.audit()["unfetched_runs"][0]).contains("500 Internal Server Error: Oops")
        );
        fixture.harvest("");
        assert_eq!(fixture.audit()["unfetched_runs"], json!([]));
        assert_eq!(fixture.rows("test")[4..], ["a.C", "a.A", "a.B"]);
        assert_eq!(fixture.requested_logs().len(), 3);
    }
}

#[test]
fn a_service_that_is_down_ends_the_harvest_early() {
    let fixture = Fixture::new(Service::Travis, builds(50));
    fixture.mock.fail("/log.txt", usize::MAX, error(503));
    assert!(
        fixture.error(&mut fixture.command("harvest @ --retries 0"), 1).contains("keep failing")
    );
    assert!(fixture.requested_logs().len() < 50);
    fixture.mock.mend();
    assert_eq!(fixture.harvest("")["jobs_used"], 100);
}

#[test]
fn a_wrong_token_project_or_address_fails_at_once_and_creates_no_store() {
    for service in SERVICES {
        let fixture = Fixture::new(service, builds(20));
        let (variable, _) = fixture.mock.login("")[0].clone();
        let wrong = fixture.error(fixture.command("harvest @").env(variable, "wrong"), 1);
        assert!(
            wrong.contains(&format!("the token in {variable} is wrong or has expired")),
            "{wrong}"
        );

        let typo = fixture.mock.source().replace("o/r", "p/r").replace("job/r", "job/x");
        let missing = fixture.error(&mut fixture.command(&format!("harvest {typo}")), 1);
        assert!(
            missing.contains("404") && missing.contains("check the project's name"),
            "{missing}"
        );
        assert!(
            fixture.mock.take_seen().len() <= 4 && !fixture.sandbox.path(".failfirst").exists()
        );

        let none = fixture.error(fixture.command("harvest @").env_remove(variable), 1);
        assert!(none.contains("; set ") && none.contains(variable), "{none}");
        assert!(fixture.requested_logs().len() <= 8);
    }
}

#[test]
fn a_missing_permission_fails_at_once() {
    let denied = [
        json!({}),
        json!({"error_type": "log_access_denied"}),
        json!({"error": "insufficient_scope"}),
        json!({}),
    ];
    for ((service, body), end) in
        SERVICES.into_iter().zip(denied).zip(["/logs", "/log.txt", "/trace", "/consoleText"])
    {
        let fixture = Fixture::new(service, builds(30));
        fixture.mock.fail(end, usize::MAX, Fault::status(403, &[], body));
        let message = fixture.error(&mut fixture.command("harvest @ --concurrency 2"), 1);
        assert!(
            message.contains("403 Forbidden") && message.contains("_TOKEN needs "),
            "{message}"
        );
        assert!(fixture.requested_logs().len() <= 10);
    }
}

#[test]
fn requests_go_through_a_proxy() {
    let fixture = Fixture::new(Service::Travis, builds(1));
    let bypassed = Mock::start(Service::Travis, Vec::new());
    let line = format!("harvest {}", bypassed.source());
    fixture.command(&line).env("HTTP_PROXY", fixture.mock.url()).assert().success();
    assert_eq!((fixture.requested_logs().len(), bypassed.take_seen().len()), (2, 0));
}

#[test]
fn a_job_that_failed_is_tried_again_when_it_is_no_longer_among_the_newest() {
    let fixture = Fixture::new(Service::GitHub, builds(2));
    fixture.mock.fail("/jobs/200/logs", 1, error(403));
    fixture.mock.fail("/runs/1/jobs", 1, error(404));
    assert_eq!(fixture.harvest("--max-builds 2")["unfetched"].as_array().unwrap().len(), 2);
    fixture.mock.state().builds = builds(9);
    assert_holds(
        &fixture.harvest("--max-builds 2"),
        &json!({"jobs_used": 8, "set_aside": [], "warnings": []}),
    );
}
