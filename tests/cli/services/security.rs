//! The token is sent only to the API and never written out, and a path in a zip cannot escape the
//! store.

use serde_json::json;

use super::*;

#[test]
fn the_token_stays_at_the_api_and_out_of_all_that_is_written() {
    for service in SERVICES {
        let mut history = builds(101);
        history.iter_mut().skip(2).for_each(|build| build.jobs.clear());
        let leaky = history[0].add("leaky", format!("$ export X={TOKEN}\n{}", maven(TOKEN)));
        leaky.config["env"] = json!(format!("X={TOKEN}"));
        leaky.upload("leaky-results", zip(&[("TEST-a.xml", &junit(TOKEN))]));
        let fixture = Fixture::new(service, history);
        fixture.mock.state().has_foreign_links = true;
        let elsewhere = Mock::start(service, Vec::new());
        let there = format!("{}/bounce?signature=SIGNED", elsewhere.url());
        let back = format!("{}/back", fixture.mock.url());
        fixture.mock.fail(
            &fixture.mock.log_path(1, 0),
            1,
            Fault::status(302, &[("location", &there)], json!({})),
        );
        elsewhere.fail("/bounce", 1, Fault::status(302, &[("location", &back)], json!({})));
        fixture.mock.fail("/back", 1, Fault::status(500, &[], json!({})));
        fixture.mock.fail(
            &fixture.mock.log_path(2, 0),
            1,
            Fault::status(500, &[], json!({"message": TOKEN})),
        );

        let done = fixture.command("mine @ --out out --runs 1 --retries 0").assert().failure();
        assert_eq!(fixture.sandbox.read_json("out/audit.json")["jobs_used"], 3, "{service:?}");
        let seen = fixture.mock.take_seen();
        assert!(seen.iter().all(|seen| seen.has_token == (seen.at_api && seen.path != "/back")));
        assert!(matches!(elsewhere.take_seen()[..], [Seen { has_token: false, .. }]));

        let mut written = fixture.sandbox.tree("");
        written.insert(
            "output".into(),
            [&done.get_output().stdout[..], &done.get_output().stderr].concat(),
        );
        for (name, content) in written {
            let content = if name.ends_with(".zst") {
                zstd::decode_all(&content[..]).unwrap()
            } else {
                content
            };
            let content = String::from_utf8_lossy(&content);
            assert!(!content.contains(TOKEN) && !content.contains("SIGNED"), "{service:?} {name}");
        }
    }
}

#[test]
fn a_password_in_an_address_is_used_and_never_shown() {
    let fixture = Fixture::new(Service::Jenkins, builds(1));
    let with_login =
        |password: &str| fixture.mock.source().replace("://", &format!("://user:{password}@"));
    let mut right = fixture.sandbox.process(&format!("harvest {}", with_login(TOKEN)), &[]);
    right.assert().success().stdout(
        "o/r: 2 new jobs, 0 updated, 0 unchanged\n2 jobs used, 0 set aside.\n\
         A test is a class on the JVM and .NET, and otherwise a case.\n",
    );
    for (source, status) in [
        (with_login("hunter2"), 1),
        (with_login("hunter2").replace("jenkins:", "jenkis:"), 2),
        (with_login("hunter2").replace("http", "ftp"), 2),
    ] {
        assert!(
            !fixture
                .error(&mut fixture.command(&format!("harvest {source}")), status)
                .contains("hunter2")
        );
    }
}

#[test]
fn a_path_in_an_archive_is_only_a_name() {
    let fixture = Fixture::new(Service::GitHub, vec![Build::new(1, &[("a", "")])]);
    let absolute = fixture.sandbox.path("absolute.xml").display().to_string();
    let archive = zip(&[("../../up.xml", &junit("A")), (&absolute, &junit("B"))]);
    fixture.mock.state().build(1).jobs[0].upload("results", archive);
    fixture.harvest("--store deep/er/store");
    assert!(
        fixture
            .sandbox
            .tree("")
            .keys()
            .all(|name| name.starts_with("deep/er/store/") && !name.ends_with(".xml"))
    );
    assert_eq!(fixture.sandbox.json("stats --store deep/er/store")[0]["tests"], 2);
}
