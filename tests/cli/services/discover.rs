//! `discover` on the mock services: searching, lists of projects, and sampling.

use serde_json::json;

use super::*;

fn discover(fixture: &Fixture, options: &str) -> Vec<Value> {
    let line = format!("discover --json --api-url {} {options}", fixture.mock.url());
    json_lines(&mut fixture.command(&line).into())
}

#[test]
fn a_search_says_which_projects_are_worth_mining() {
    let mut jobs = vec![
        ("lint".to_owned(), "flake8\n".to_owned()),
        ("docs".into(), "= test session starts =\n= 3 passed in 0.10s =\n".into()),
    ];
    jobs.extend([8, 11, 17, 21, 25].map(|jdk| (format!("test ({jdk})"), maven("A"))));
    let jobs: Vec<_> = jobs.iter().map(|(name, log)| (name.as_str(), log)).collect();
    let fixture =
        Fixture::new(Service::GitHub, (1..=40).map(|number| Build::new(number, &jobs)).collect());
    let found = discover(
        &fixture,
        "--language C++ --min-stars 4000 --pushed-since 2024-05-17 --limit 2 --sample 4",
    );
    let expected = json!({
        "project": "github:o/r", "stars": 5000, "has_history": true, "last_build": "2024-02-10T00:00:00Z",
        "jobs_sampled": 4, "jobs_usable": 2, "per_test_results": true, "results_from": ["log"],
        "runners": ["maven", "pytest"], "variants": 6,
    });
    assert_holds(&found[0], &expected);
    assert!(text(&found[0]["advice"][0]["remedy"]).contains("--junitxml"));
    assert_holds(
        &found[1],
        &json!({"project": "github:o/r4999", "has_history": false, "per_test_results": null}),
    );

    let seen = fixture.mock.take_seen();
    let query = "q=stars%3A%3E%3D4000+archived%3Afalse+pushed%3A%3E%3D2024-05-17+language%3AC%2B%2B&sort=stars";
    assert!(seen[0].path.contains(query), "{}", seen[0].path);
    assert_eq!(seen.iter().filter(|seen| seen.is_for_log()).count(), 4);
    assert!(fixture.sandbox.tree("").is_empty());
}

#[test]
fn a_search_gets_past_its_cap() {
    let mock = Mock::start(Service::GitHub, Vec::new());
    let search = failfirst::testing::RepositorySearch { limit: 1200, ..Default::default() };
    // A token in this process's environment would be a wrong one, and the search needs none.
    mock.state().takes_any_token = true;
    let found =
        failfirst::testing::search(&search, Some(&mock.url()), &Default::default(), &()).unwrap();
    assert!(found.iter().map(|found| found.stars.unwrap()).eq((3801..=5000).rev()));
}

#[test]
fn projects_of_every_service_can_be_named() {
    for service in SERVICES {
        let mut history = builds(5);
        history
            .iter_mut()
            .for_each(|build| build.jobs.iter_mut().for_each(|job| job.name.insert_str(0, "jdk=")));
        let fixture = Fixture::new(service, history);
        let found = json_lines(&mut fixture.command("discover @ --sample 1 --json").into());
        assert_holds(
            &found[0],
            &json!({"jobs_sampled": 1, "per_test_results": true, "variants": 2, "runners": ["maven"]}),
        );
    }
}

#[test]
fn a_list_is_read_as_it_was_saved() {
    let fixture = Fixture::new(Service::GitHub, builds(1));
    let projects = |list: &str| {
        fixture.sandbox.write("list", list);
        discover(&fixture, "--from list")
            .iter()
            .map(|row| format!("{} {}", text(&row["project"]), row["has_history"]))
            .collect::<Vec<_>>()
    };
    for list in [
        "o/r\ngone/r\n",
        "o/r\rgone/r\r",
        "\u{feff}# mine\r\n\r\n o/r \r\ngithub:O/R\r\ngone/r",
        "Projects 2024/25\nid;Name;Stars\n1;\"o/r\";12\n;;\n2;https://github.com/gone/r;3\n",
    ] {
        assert_eq!(projects(list), ["github:o/r true", "github:gone/r null"], "{list}");
    }
    for (list, phrase) in [
        ("o/r\nr\n", "list, line 2: name a GitHub project"),
        ("name\n", "names no project"),
        ("o/r\ngitlab:o/r", "one service"),
    ] {
        fixture.sandbox.write("list", list);
        let line = format!("discover --from list --api-url {}", fixture.mock.url());
        assert!(fixture.error(&mut fixture.command(&line), 2).contains(phrase), "{list}");
    }
}

#[test]
fn housekeeping_and_unstarted_runs_do_not_hide_the_tests() {
    let mut history = builds(3);
    history.extend((4..9).map(|number| Build::new(number, &[("", ""); 0])));
    history.extend(
        (9..150)
            .map(|number| Build { event: "schedule", ..Build::new(number, &[("stale", "-\n")]) }),
    );
    let fixture = Fixture::new(Service::GitHub, history);
    let expected = json!({"per_test_results": true, "variants": 2, "api_url": fixture.mock.url()});
    assert_holds(&discover(&fixture, "o/r")[0], &expected);
}

#[test]
fn a_list_cannot_redirect_a_token_and_one_server_cannot_end_the_search() {
    let fixture = Fixture::new(Service::GitLab, builds(1));
    let jenkins = Mock::start(Service::Jenkins, builds(1));
    let project = format!("gitlab:{}/o/r", fixture.mock.url());
    fixture.sandbox.write("list", &project);
    assert!(
        fixture
            .error(&mut fixture.command("discover --from list"), 2)
            .contains("GITLAB_TOKEN would be sent")
    );
    assert!(fixture.mock.take_seen().is_empty());
    let found = json_lines(
        &mut fixture.command(&format!("discover --json {} {project}", jenkins.source())).into(),
    );
    assert!(
        text(&found[0]["problem"]).contains("JENKINS_API_TOKEN")
            && found[1]["per_test_results"] == true
    );
}
