//! `mine --corpus` on the mock services: partitions, and a rate limit that processes share.

use serde_json::json;

use super::*;

#[test]
fn every_service_s_project_becomes_a_partition_with_no_token_in_it() {
    for service in SERVICES {
        let fixture = Fixture::new(service, builds(3));
        let entries =
            json_lines(&mut fixture.command("mine @ --corpus --out corpus --json").into());
        let name = format!("{service:?}:o/r").to_lowercase();
        assert_holds(&entries[0], &json!({"project": name, "results": 12, "unfetched": 0}));
        assert!(text(&entries[0]["path"]).ends_with("%3Ao%2Fr/results.parquet"));
        for (file, content) in fixture.sandbox.tree("") {
            assert!(!format!("{file}{}", String::from_utf8_lossy(&content)).contains(TOKEN));
        }
    }
}

#[test]
fn a_wait_that_one_process_was_asked_for_holds_back_the_next() {
    let fixture = Fixture::new(Service::GitHub, builds(1));
    fixture.mock.fail("/runs", 1, Fault::status(429, &[("retry-after", "600")], json!({})));
    let first_note = || {
        let mut command = fixture.command("mine @ --corpus --out corpus");
        let mut child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
        let lines = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()));
        let note = lines.map_while(Result::ok).next().unwrap_or_default();
        child.kill().and_then(|()| child.wait()).unwrap();
        (note.contains("rate limit is reached"), fixture.mock.take_seen().len())
    };
    assert_eq!([first_note(), first_note()], [(true, 1), (true, 0)]);

    // Another token has a limit of its own.
    fixture.mock.state().takes_any_token = true;
    fixture.command("mine @ --corpus --out corpus").env("GH_TOKEN", "another").assert().success();
}
