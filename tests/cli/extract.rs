//! The `extract` command: its output, compressed input, and files that it refuses.

use serde_json::json;

use crate::support::*;

#[test]
fn prints_the_documented_fields() {
    let sandbox = Sandbox::new();
    let line = &sandbox.write("a.log", fixture("surefire.log")).json("extract a.log")[0];
    assert_eq!(
        (&line["file"], &line["formats"], &line["complete"]),
        (&json!("a.log"), &json!(["surefire"]), &json!(true))
    );
    assert_eq!(
        (&line["totals"], &line["diagnostics"]),
        (&json!({"tests": 13, "failed": 6, "skipped": 1}), &json!([]))
    );
    let first = json!({"module": "core", "suite": "org.example.CartTest", "case": null, "verdict": "failed", "count": 4,
                       "failures": 2, "flaky": false, "failed_cases": ["totals", "removes"]});
    assert_holds(&line["results"][0], &first);
    assert!(
        sandbox
            .run("extract a.log")
            .0
            .starts_with("a.log: 13 run, 6 failed, 1 skipped (surefire)\n  FAILED")
    );
}

#[test]
fn compressed_files_and_standard_input_read_alike() {
    let sandbox = Sandbox::new();
    let xml = fixture("nunit2.xml");
    let archive = zip(&[("reports/a.xml", &xml), ("pom.xml", "<project/>"), ("a.png", "picture")]);
    sandbox.write("a.xml", &xml).write("a.xml.gz", gzip(&xml)).write("a.zip", &archive);
    sandbox.write("a.xml.zst", zstd::encode_all(xml.as_bytes(), 1).unwrap());
    let mut lines = sandbox.json("extract a.xml a.xml.gz a.xml.zst a.zip");
    assert_eq!(
        lines.iter().map(|line| text(&line["file"])).collect::<Vec<_>>(),
        ["a.xml", "a.xml.gz", "a.xml.zst", "a.zip/reports/a.xml"]
    );
    for input in [xml.clone().into_bytes(), gzip(&xml), archive] {
        lines.extend(json_lines(sandbox.command("extract - --json", &[]).write_stdin(input)));
    }
    assert_eq!((lines.len(), &lines[0]["totals"]["tests"]), (7, &json!(10)));
    assert!(lines.iter().all(|line| line["results"] == lines[0]["results"]));
}

#[test]
fn a_refused_file_is_named_and_does_not_stop_the_others() {
    let sandbox = Sandbox::new();
    let xml = fixture("nunit2.xml");
    sandbox
        .write("cut.xml", &xml[..900])
        .write("whole.xml", &xml)
        .write("a.xz", b"\xfd7zXZ\0")
        .write("empty.zip", zip(&[]));
    sandbox.fails("extract cut.xml", 1, &["cut.xml", "cut off"]);
    sandbox.fails("extract absent.log", 1, &["absent.log"]);
    sandbox.fails("extract a.xz", 1, &["a.xz", "unpack it first"]);
    sandbox.fails("extract empty.zip", 1, &["empty.zip", "no log or report"]);
    let output =
        sandbox.command("extract cut.xml whole.xml", &[]).assert().code(1).get_output().clone();
    assert!(output.stdout.starts_with(b"whole.xml: 10 run"));
}

#[test]
fn a_log_whose_gzip_is_cut_off_gives_what_it_holds() {
    let classes: Vec<String> = (0..3000).map(|class| format!("Test{class}={class}")).collect();
    let packed = gzip(maven(&classes.join(" ")));
    let line =
        &Sandbox::new().write("a.log.gz", &packed[..packed.len() / 2]).json("extract a.log.gz")[0];
    assert_eq!(line["complete"], false);
    assert!((500..3000).contains(&line["results"].as_array().unwrap().len()));
}
