//! Writing and reading the dataset formats of RETECS, RTPTorrent and TCP-CI, and JSON Lines.

use serde_json::{Value, json};

use crate::support::*;

const OURS: &str = "build,commit,started_at,test,verdict,seconds,count,failures\n\
                    7,abc1234,2024-01-05T08:00:00Z,B,failed,1.25,5,2\n\
                    7,abc1234,2024-01-05T08:00:00Z,A,passed,,3,0\n\
                    8,,2024-01-06T09:30:00Z,B,passed,0.001,5,0\n\
                    8,,2024-01-06T09:30:00Z,A,skipped,0,3,0\n\
                    12,def5678,2024-01-07T00:00:00Z,B,passed,2,5,0\n";

const EXE: &str = "test,build,job,verdict,duration\n\
                   5,100,101,2,1500\n9,100,101,0,7\n9,200,201,1,\n5,200,201,3,0\n5,300,301,0,61001\n";
const BUILDS: &str = "id,commits,started_at\n\
                      200,bbb2222#bbb1111,2016-01-01 10:00:00\n\
                      100,aaa1111,2016-01-02 10:00:00\n\
                      250,ddd1111,2016-01-02 12:00:00\n\
                      300,ccc1111,2016-01-03 10:00:00\n";
const IDS: &str = "key,value\nsrc/Old.java,5\nsrc/Main.java,6\nsrc/B.java,9\nsrc/A.java,5\n";

/// Converts a dataset to failfirst's own format, and returns the named columns of each row.
fn read(sandbox: &Sandbox, dataset: &str, columns: &str) -> Vec<String> {
    sandbox.run(&format!("export {dataset} --out read/back.csv"));
    sandbox.columns("read/back.csv", columns)
}

fn exported(format: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", OURS).run(&format!("export a.csv --format {format} --out out"));
    sandbox
}

fn tcp_ci() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("p/exe.csv", EXE).write("p/builds.csv", BUILDS).write("p/id_map.csv", IDS);
    sandbox
}

#[test]
fn retecs_has_cycles_without_gaps_and_earlier_verdicts_latest_first() {
    let sandbox = exported("retecs");
    assert_eq!(
        sandbox.read("out"),
        "Id;Name;Duration;CalcPrio;LastRun;LastResults;Verdict;Cycle\n\
         1;B;1.25;0;2024-01-05 08:00:00;[];1;1\n\
         2;A;;0;2024-01-05 08:00:00;[];0;1\n\
         3;B;0.001;0;2024-01-06 09:30:00;[1];0;2\n\
         4;B;2;0;2024-01-07 00:00:00;[0, 1];0;3\n"
    );
    assert_eq!(
        read(&sandbox, "out", "build test verdict seconds"),
        ["1 B failed 1.25", "1 A passed ", "2 B passed 0.001", "3 B passed 2"]
    );
    // Where there is a `BuildId` too, it is the build.
    sandbox.write("b.csv", "Name;Duration;Verdict;Cycle;BuildId\n1;1;0;1;4\n1;1;0;1;5\n");
    assert_eq!(read(&sandbox, "b.csv", "build"), ["4", "5"]);
}

#[test]
fn rtptorrent_is_written_with_its_commits() {
    let sandbox = exported("rtptorrent");
    assert_eq!(
        sandbox.read("out/out.csv"),
        "travisJobId,testName,index,duration,count,failures,errors,skipped\n\
         7,B,0,1.25,5,2,0,0\n7,A,1,,3,0,0,0\n8,B,0,0.001,5,0,0,0\n8,A,1,0,3,0,0,3\n12,B,0,2,5,0,0,0\n"
    );
    assert_eq!(
        sandbox.read("out/tr_all_built_commits.csv"),
        "tr_job_id,git_commit_id\n7,abc1234\n12,def5678\n"
    );
    let columns = "build commit test verdict seconds count failures";
    std::fs::rename(sandbox.path("out"), sandbox.path("moved")).unwrap();
    assert_eq!(read(&sandbox, "moved", columns), sandbox.columns("a.csv", columns));
}

#[test]
fn rtptorrent_is_read_as_it_is_published() {
    let sandbox = Sandbox::new();
    let jobs = "travisJobId,testName,index,duration,count,failures,errors,skipped\n\
                100,Off,2,0.0,2,0,0,2\n100,Twice,1,0.5,4,0,0,1\n100,Broken,0,2.0,9,1,2,0\n\
                100,Twice,3,0.25,4,0,1,0\n99,Empty,0,0.0,0,0,0,0\n101,Twice,0,1.0,4,0,0,1\n";
    sandbox
        .write("rtp/o@r/o@r.csv", jobs)
        .write("rtp/o@r/o@r-patches.csv", "sha,name\naaa,src/A.java\nbbb,c\nccc,b\nccc,c\n")
        .write("rtp/o@r/baseline/r@untreated.csv", jobs)
        .write(
            "rtp/tr_all_built_commits.csv.gz",
            gzip("tr_job_id,git_commit_id\n5,zzz\n100,aaa\n101,bbb\n101,ccc\n100,aaa\n"),
        );
    for dataset in ["rtp", "rtp/o@r", "rtp/o@r/o@r.csv"] {
        assert_eq!(
            read(&sandbox, dataset, "build commit test verdict seconds count failures flaky"),
            [
                "99  Empty passed 0 0 0 false",
                "100 aaa Broken failed 2 9 3 false",
                "100 aaa Twice failed 0.5 4 1 false",
                "100 aaa Off skipped 0 2 0 false",
                "101  Twice passed 1 4 0 false",
            ]
        );
    }
    let changes =
        [r#"{"files":[{"path":"src/A.java"}]}"#, r#"{"files":[{"path":"b"},{"path":"c"}]}"#];
    assert_eq!(read(&sandbox, "rtp", "code_change"), ["", changes[0], "", "", changes[1]]);
    let (_, notes) = sandbox.run("stats rtp");
    assert!(notes.contains("its commit stays unknown (1 in all)"), "{notes}");
    assert_holds(
        &sandbox.json("stats rtp")[0],
        &json!({"skipped_results": 2, "first_start": null}),
    );

    sandbox.write("rtp/p@s/p@s.csv", jobs).fails("stats rtp", 1, &["o@r.csv", "p@s.csv"]);
    sandbox.write("a.csv", jobs.replace("9,1,2,0", "9,0,,0"));
    sandbox.fails("stats a.csv", 1, &["line 4", "errors is unknown"]);
    sandbox.write("a.csv", jobs.replace("errors", "e"));
    sandbox.fails("stats a.csv", 1, &["\"errors\" is missing"]);
}

#[test]
fn tcp_ci_is_written_in_milliseconds_with_ids() {
    let sandbox = exported("tcp-ci");
    assert_eq!(
        ["exe", "builds", "id_map"].map(|table| sandbox.read(&format!("out/{table}.csv"))),
        [
            "test,build,job,verdict,duration\n1,7,7,3,1250\n2,7,7,0,\n1,8,8,0,1\n1,12,12,0,2000\n",
            "id,commits,started_at\n7,abc1234,2024-01-05 08:00:00\n8,,2024-01-06 09:30:00\n\
             12,def5678,2024-01-07 00:00:00\n",
            "key,value\nB,1\nA,2\n",
        ]
    );
}

#[test]
fn tcp_ci_s_builds_are_ordered_by_their_list_and_keep_that_order_elsewhere() {
    let sandbox = tcp_ci();
    let columns = "build commit started_at test verdict seconds";
    let expected = [
        "200 bbb2222 2016-01-01T10:00:00Z src/B.java failed ",
        "200 bbb2222 2016-01-01T10:00:00Z src/A.java failed 0",
        "100 aaa1111 2016-01-02T10:00:00Z src/A.java failed 1.5",
        "100 aaa1111 2016-01-02T10:00:00Z src/B.java passed 0.007",
        "300 ccc1111 2016-01-03T10:00:00Z src/A.java passed 61.001",
    ];
    assert_eq!(read(&sandbox, "p", columns), expected);
    assert_eq!(read(&sandbox, "p/exe.csv", columns), expected);
    assert_eq!(
        sandbox.run("stats p").1,
        "note: p/exe.csv: a build with several commits keeps the first (1 in all)\n"
    );
    for format in ["csv", "parquet", "jsonl", "coleman", "tcp-ci"] {
        sandbox.run(&format!("export p --format {format} --out {format}"));
        assert_eq!(read(&sandbox, format, columns), expected, "{format}");
    }
    let mut reversed: Vec<&str> = BUILDS.lines().collect();
    reversed[1..].reverse();
    sandbox
        .write("q/exe.csv.gz", gzip(EXE.replace(',', ";").replace("61001", "61.001")))
        .write("q/Builds.CSV", reversed.join("\r\n"))
        .write("q/id_map.csv.gz", gzip(IDS.replace(",5", ",5.0")));
    assert_eq!(read(&sandbox, "q", columns), expected);
}

#[test]
fn errors_in_tcp_ci_s_tables_name_the_file_and_line() {
    for (file, content, phrases) in [
        ("exe", EXE.replace("101,2,", "101,4,"), ["exe.csv: line 2", "1, 2 or 3"]),
        ("exe", EXE.replace("5,300", "5,301"), ["exe.csv: line 6", "301 is not in builds.csv"]),
        ("builds", BUILDS.replace("250,", "100,"), ["builds.csv: line 4", "listed twice"]),
        ("id_map", IDS.replace("Main", "B"), ["id_map.csv: line 4", "ids 6 and 9"]),
    ] {
        tcp_ci().write(&format!("p/{file}.csv"), content).fails("stats p", 1, &phrases);
    }
    let sandbox = tcp_ci();
    sandbox.write("p/exe.csv", format!("{EXE}77,300,302,0,1\n"));
    let (_, notes) = sandbox.run("stats p");
    assert!(
        notes.contains("named by its id (1 in all)") && notes.contains("several jobs"),
        "{notes}"
    );
}

#[test]
fn a_duration_is_in_milliseconds_only_in_tcp_ci_s_own_table() {
    let sandbox = Sandbox::new();
    sandbox
        .write("copy.csv", EXE)
        .write("mine.csv", "test,build,job,verdict,duration\nA,1,1,0,1500\n");
    assert_eq!(read(&sandbox, "copy.csv", "build test seconds")[0], "100 5 1.5");
    assert!(sandbox.run("stats copy.csv").1.contains("in milliseconds"));
    assert_eq!(read(&sandbox, "mine.csv", "seconds"), ["1500"]);
}

#[test]
fn tcp_ci_s_table_of_features_is_in_milliseconds_too() {
    let features = "Build,Test,TES_COM_CountLine,REC_Age,Verdict,Duration\n\
                    100,5,80,0,2,1500\n100,9,31,4,0,7\n";
    let sandbox = tcp_ci();
    sandbox.write("p/dataset.csv", features).write("renamed.csv", features);
    sandbox.write("p/trimmed.csv", "Build,Test,Verdict,Duration\n100,5,2,1500\n100,9,0,7\n");
    for file in ["p/dataset.csv", "p/trimmed.csv"] {
        let results = read(&sandbox, file, "test verdict seconds");
        assert_eq!(results, ["src/A.java failed 1.5", "src/B.java passed 0.007"]);
    }
    assert_eq!(read(&sandbox, "renamed.csv", "seconds"), ["1.5", "0.007"]);
    assert!(sandbox.run("stats p/dataset.csv").1.contains("only builds that failed"));
    // The name alone is no sign of TCP-CI.
    sandbox.write("dataset.csv", "Build,Test,Verdict,Duration,recorded_by\n1,5,0,1500,ci\n");
    assert_eq!(read(&sandbox, "dataset.csv", "seconds"), ["1500"]);
}

#[test]
fn a_table_of_several_projects_is_refused_in_every_format() {
    let sandbox = Sandbox::new();
    for (file, header, row, seconds) in [
        ("ours.csv", "build,test,verdict,seconds", "1,A,0,2", "2"),
        ("coleman.csv", "BuildId,Name,Verdict,Duration", "1,5,0,2", "2"),
        ("retecs.csv", "Cycle,Name,Verdict,Duration", "1,5,0,2", "2"),
        (
            "rtp.csv",
            "travisJobId,testName,duration,count,failures,errors,skipped",
            "1,A,2,1,0,0,0",
            "2",
        ),
        ("exe.csv", "test,build,job,verdict,duration", "5,1,1,0,2", "0.002"),
        ("all.csv", "test,build,job,verdict,duration", "5,1,1,0,2", "0.002"),
        ("dataset.csv", "Build,Test,REC_Age,Verdict,Duration", "1,5,0,0,2", "0.002"),
    ] {
        for column in ["project", "gh_project_name", "Subject", "Repo Name"] {
            let one = format!("{column},{header}\no/a,{row}\n");
            sandbox.write(file, &one);
            assert_eq!(read(&sandbox, file, "seconds"), [seconds], "{file}");
            sandbox.write(file, format!("{one}o/b,{row}\n"));
            let phrases = ["line 3", "several projects (\"o/a\" and \"o/b\")", column];
            sandbox.fails(&format!("stats {file}"), 1, &phrases);
        }
    }
}

#[test]
fn a_folder_of_several_projects_is_refused_in_every_format() {
    let coleman = "BuildId;Name;Verdict;Duration\n1;5;0;2\n";
    let rtptorrent = "travisJobId,testName,duration,count,failures,errors,skipped\n1,A,2,1,0,0,0\n";
    for (files, table) in [
        (["project=a/results.csv", "project=b/results.csv"], OURS),
        (["a/exe.csv", "b/exe.csv"], EXE),
        (["a/a.csv", "b/b.csv"], rtptorrent),
        (["a@total/features-engineered.csv", "b@total/features-engineered.csv"], coleman),
        (["a@total/features-engineered.csv", "o@b/features-engineered.csv"], coleman),
    ] {
        let sandbox = Sandbox::new();
        for file in files {
            sandbox.write(&format!("all/{file}"), table);
        }
        sandbox.fails("stats all", 1, &[files[0], files[1], "two datasets"]);
    }
}

#[test]
fn json_lines_hold_typed_values_and_nulls() {
    let sandbox = exported("jsonl");
    let second: Value = serde_json::from_str(sandbox.read("out").lines().nth(1).unwrap()).unwrap();
    assert_holds(
        &second,
        &json!({"build": "7", "started_at": "2024-01-05T08:00:00Z", "test": "A", "verdict": "passed",
                "seconds": null, "count": 3, "flaky": false, "position": 2}),
    );
    let first = r#"{"Build": 2, "test": " A", "verdict": 1, "other": {"x": []}}"#;
    let typed = format!(
        "\u{feff}{first}\r\n\r\n{}",
        r#"{"seconds": "0.5", "verdict": "ok", "test": "B", "build": "1"}"#
    );
    sandbox.write("typed.gz", gzip(typed));
    assert_eq!(
        read(&sandbox, "typed.gz", "build test verdict seconds"),
        ["1 B passed 0.5", "2 ' A' failed "]
    );

    let good = r#"{"build": 1, "test": "A", "verdict": 0, "seconds": 1}"#;
    for (content, phrases) in [
        (format!("{good}\n\n{}", &good[..20]), ["line 3", "one whole object"]),
        (format!("[{good}]"), ["line 1", "one whole object"]),
        (good.replace("1}", "1, \"verdict\": 1}"), ["line 1", "given twice"]),
        (good.replace("1}", "[1]}"), ["line 1", "\"seconds\" holds a list"]),
        (good.replace("1}", "NaN}"), ["line 1", "write null"]),
        (format!("# results\n{good}"), ["line 1", "one whole object"]),
        (good.replace(": 0", ": null"), ["line 1", "verdict"]),
    ] {
        sandbox.write("bad.jsonl", content).fails("stats bad.jsonl", 1, &phrases);
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn published_histories_replay_the_same_from_every_format() {
    let sandbox = Sandbox::new();
    let retecs = "~/../shared/corpus/datasets/iofrol-retecs.csv";
    assert_holds(
        &sandbox.json(&format!("stats {retecs}"))[0],
        &json!({"builds": 320, "tests": 1941, "results": 27_664}),
    );
    let scores = |dataset: &str| {
        let line =
            &sandbox.json(&format!("replay {dataset} --policy recent --budget 50% --runs 1"))[0];
        ["builds", "failing_builds", "napfd", "apfdc"].map(|field| line[field].clone())
    };
    let expected = scores(retecs);
    for format in ["retecs", "rtptorrent", "tcp-ci", "jsonl"] {
        sandbox.run(&format!("export {retecs} --format {format} --out {format}"));
        assert_eq!(scores(format), expected, "{format}");
    }
}
