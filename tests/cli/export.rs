//! `export`: what each format keeps, what it reports as lost, and what it refuses to overwrite.

use failfirst::read_dataset;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn our_formats_hold_everything_that_the_store_gives() {
    let sandbox = Sandbox::new();
    sandbox
        .write("logs/abcdef1-1.1.log", fixture("surefire-rerun.log"))
        .write("logs/abcdef2-2.1.log", fixture("nunit2-labels.log"));
    sandbox.run("harvest logs");
    let source = failfirst::testing::HistorySource::Store {
        folder: sandbox.path(".failfirst"),
        config: Default::default(),
    };
    let stored = source.load(&()).unwrap().history;
    for file in ["a.csv", "a.parquet", "a.jsonl"] {
        sandbox.run(&format!("export --out {file}"));
        assert_eq!(read_dataset(&sandbox.path(file)).unwrap(), stored, "{file}");
    }
}

#[test]
fn coleman_s_format_numbers_builds_without_gaps_and_maps_back() {
    let sandbox = Sandbox::new();
    let skipped = "2,total,Off,1,skipped\n";
    sandbox.write(
        "p.csv",
        history(&["gcc/9.1:B=1.234! gcc/9.1:A=2", "total:A=?", "gcc/9.1:A=2 total:A=5!"]) + skipped,
    );
    assert!(sandbox.run("export p.csv --format coleman --out c").1.contains("left out 1 result"));

    let table =
        |name: &str| sandbox.columns(&format!("c/{name}.csv"), "BuildId Name Seconds Verdict");
    assert_eq!(table("p@gcc-9_1/features-engineered"), ["1 1 1.2340 1", "1 2 2 0", "2 2 2 0"]);
    assert_eq!(table("p@total-2/features-engineered"), ["1 2  0", "2 2 5 1"]);
    assert_eq!(
        table("p@total/features-engineered"),
        ["1 1 1.2340 1", "1 2 2 0", "2 2  0", "3 2 5 1"]
    );
    assert_eq!(
        sandbox.columns("c/p@total/data-variants.csv", "Id BuildId Variant")[2..],
        ["3 2 total", "4 3 gcc/9.1", "5 3 total"]
    );
    assert_eq!(sandbox.read("c/test-names.csv"), "Name;Test\n1;B\n2;A\n");

    let original = &sandbox.columns("p.csv", "build variant test seconds verdict")[..5];
    for source in
        ["c", "c/p@total", "c/p@total/data-variants.csv", "c/p@total/data-variants.parquet"]
    {
        sandbox.run(&format!("export {source} --out back.csv"));
        assert_eq!(
            sandbox.columns("back.csv", "build variant test seconds verdict"),
            original,
            "{source}"
        );
    }
    sandbox.run("export c/p@gcc-9_1 --out back.csv");
    assert_eq!(sandbox.columns("back.csv", "build test"), ["1 B", "1 A", "3 A"]);
}

#[test]
fn coleman_gets_a_duration_for_every_test_and_some_time_in_every_job() {
    let sandbox = Sandbox::new();
    sandbox.write("p.csv", history(&["A=? B=0 C=2!", "A=0! B=0", "A=?!"]));
    sandbox.run("export p.csv --format coleman --out c");
    let nominal = "0.000001";
    for table in ["p@x/features-engineered", "p@total/features-engineered", "p@total/data-variants"]
    {
        let durations = sandbox.columns(&format!("c/{table}.csv"), "Duration");
        assert_eq!(durations, [nominal, "0", "2", nominal, nominal, nominal], "{table}");
    }
    sandbox.run("export c --out back.csv");
    assert_eq!(sandbox.columns("back.csv", "seconds"), sandbox.columns("p.csv", "seconds"));
}

#[test]
fn text_that_looks_like_a_formula_stays_text_in_every_csv() {
    let sandbox = Sandbox::new();
    let names = ["=1+1", "+A", "-B", "@C", "\tD", "\rE", "'=F", " =G"];
    let row = |name: &str| {
        let row = json!({"build": "=b", "commit": "+c", "branch": "-r", "variant": "@v", "module": "=m",
                         "suite": "=s", "case": "=c", "test": name, "verdict": "failed", "seconds": 1});
        format!("{row}\n")
    };
    sandbox.write("a.jsonl", names.map(row).concat() + &row("=1+1").replace("@v", "-w"));
    let guarded = ["'=1+1", "'+A", "'-B", "'@C", "'\tD", "'\rE", "''=F", "' =G'"];
    for (format, file, column) in [
        ("csv", "", "test"),
        ("retecs", "", "Name"),
        ("rtptorrent", "/rtptorrent.csv", "testName"),
        ("tcp-ci", "/id_map.csv", "key"),
        ("coleman", "/test-names.csv", "Test"),
    ] {
        sandbox.run(&format!("export a.jsonl --format {format} --out out/{format}"));
        let mut written = sandbox.columns(&format!("out/{format}{file}"), column);
        written.dedup();
        assert_eq!(written, guarded, "{format}");
        let history = read_dataset(&sandbox.path(&format!("out/{format}"))).unwrap();
        let read: Vec<_> = history.tests().iter().map(|test| test.name.as_str()).collect();
        assert_eq!(read, ["\tD", "\rE", " =G", "'=F", "+A", "-B", "=1+1", "@C"], "{format}");
    }
    let read = |name: &str| read_dataset(&sandbox.path(name)).unwrap();
    assert_eq!(read("out/csv"), read("a.jsonl"));

    sandbox.write("=a.jsonl", sandbox.read("a.jsonl"));
    sandbox.run("replay =a.jsonl --policy original --runs 1 --strategy vts --orders out/orders");
    assert_eq!(
        sandbox.columns("out/orders", "dataset build variant test")[0],
        "'=a.jsonl '=b '-w '=1+1"
    );
    for file in sandbox.tree("out").keys().filter(|file| !file.ends_with(".parquet")) {
        for cell in sandbox.rows(&format!("out/{file}")).iter().flat_map(Row::values) {
            assert!(!cell.trim().starts_with(['=', '+', '-', '@']), "{file}: {cell}");
        }
    }
}

#[test]
fn an_export_names_what_this_history_loses_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "rich.csv",
        "build,commit,branch,started_at,variant,test,verdict,seconds,count,failures,flaky\n\
         7,abc1234,main,2024-01-05 08:00,x,A,failed,0.0004,3,2,true\n\
         7,abc1234,main,2024-01-05 08:00,y,A,passed,,3,0,false\n\
         9,def5678,main,2024-01-06 08:00,x,B,skipped,0,1,0,false\n",
    );
    let listed = |list: &Value| {
        let each = |one: &Value| format!("{} {}", one["count"], text(&one["what"]));
        list.as_array().unwrap().iter().map(each).collect::<Vec<_>>().join(", ")
    };
    let skipped = "1 skipped_results, 1 skipped_builds";
    for (format, lost) in [
        ("jsonl", String::new()),
        ("coleman", format!("{skipped}, 2 branches, 1 flaky_marks")),
        (
            "retecs",
            format!(
                "1 build_names, 2 variants, {skipped}, 2 commits, 3 case_counts, 1 failure_counts, 2 branches, 1 flaky_marks"
            ),
        ),
        (
            "rtptorrent",
            "2 build_names, 2 variants, 1 jobs_of_builds, 3 start_times, 2 branches, 1 flaky_marks"
                .into(),
        ),
        (
            "tcp-ci",
            format!(
                "2 variants, {skipped}, 3 case_counts, 1 failure_counts, 1 duration_precision, 2 branches, 1 flaky_marks"
            ),
        ),
    ] {
        let line = &sandbox.json(&format!("export rich.csv --format {format} --out {format}"))[0];
        assert_holds(line, &json!({"format": format, "builds": 2}));
        assert_eq!(listed(&line["lost"]), lost, "{format}");
        let left_empty = if format == "jsonl" { "" } else { "1 unknown_durations" };
        assert_eq!(listed(&line["left_empty"]), left_empty, "{format}");
    }
    assert_eq!(
        sandbox.run("export rich.csv --format rtptorrent --out alone.csv").1,
        "note: rtptorrent cannot hold all of this history:\n  \
         replaced the name of 2 builds with a new number\n  \
         left out which of 2 variants each result came from\n  \
         split 1 build into one for each variant\n  \
         left out the start time of 3 jobs\n  \
         left out the commit of 2 builds\n  \
         left out the branch of 2 builds\n  \
         left out the flaky mark of 1 result\n\
         note: rtptorrent is read by tools that may expect a value in every cell:\n  \
         left the unknown duration of 1 result empty\n"
    );
    sandbox.write("plain.csv", "build,test,verdict,seconds,started_at\n1,A,1,2,2024-01-05\n");
    assert_eq!(sandbox.run("export plain.csv --format retecs --out r.csv").1, "");
}

#[test]
fn a_folder_replaces_an_earlier_export_and_nothing_else() {
    for format in ["coleman", "rtptorrent", "tcp-ci"] {
        let sandbox = Sandbox::new();
        sandbox.write("a.csv", history(&["A"])).write("b.csv", history(&["A", "B"]));
        let export = |source: &str| format!("export {source} --format {format} --out out");
        sandbox.run(&export("a.csv"));
        sandbox.run(&export("b.csv"));
        assert_eq!(sandbox.json("stats out")[0]["builds"], 2);
        let inner = sandbox.tree("out").into_keys().next().unwrap();
        sandbox.fails(&export(&format!("out/{inner}")), 2, &["being read"]);
        sandbox.write("out/notes.txt", "mine").fails(&export("a.csv"), 1, &["notes.txt"]);
        assert_eq!(sandbox.json("stats out")[0]["builds"], 2);
    }
}

#[test]
fn nothing_of_the_user_s_is_overwritten_by_mistake() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.csv", history(&["A"]))
        .write("bad.csv", history(&["A", "A=soon"]))
        .write("out.csv", "earlier");
    sandbox.write("published/x@total/features-engineered.csv", "theirs");
    let before = sandbox.tree("");
    sandbox.fails("export bad.csv --out out.csv", 1, &["bad.csv", "line 3", "soon"]);
    sandbox.fails("export a.csv --out ./a.csv", 2, &["being read"]);
    sandbox.fails("export a.csv --format coleman --out published", 1, &["did not write"]);
    sandbox.fails("export a.csv --format csv --out published", 1, &["not a plain file"]);
    sandbox.fails("export a.csv --out a.txt", 2, &["--format"]);
    sandbox.fails("export a.csv --format audit --out a.json", 2, &["only a store"]);
    assert!(before == sandbox.tree(""));
}

#[test]
fn an_extension_that_would_mislead_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", history(&["A"]));
    sandbox.fails("export a.csv --format retecs --out b.parquet", 2, &["retecs is not Parquet"]);
    sandbox.fails("export a.csv --format csv --out b.csv.gz", 2, &["does not compress"]);
}
