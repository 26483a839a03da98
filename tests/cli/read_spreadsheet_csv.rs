//! Reading tables that a spreadsheet or an editor has saved. `stats.rs` has the usual cases.

use failfirst::read_dataset;

use crate::support::*;

fn read(content: &str, columns: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", content).run("export a.csv --out b.csv");
    sandbox.columns("b.csv", columns)
}

#[test]
fn formatted_numbers_name_the_same_builds_and_tests() {
    for rows in [
        "999;7;0.5;1,000\n1,002;1,042;0.5;1,200",
        "999;7;0,5;1.000\n1.002;1.042;0,5;1.200",
        "999;7;0,5;1\u{a0}000\n1\u{a0}002;1 042;0,5;1\u{202f}200",
        "999.0;7.0;0.5;1000.0\n1002.0;1042.0;0.5;1200.0",
        "999;7;5;1.000\n1.002;1.042;5;1.200",
    ] {
        let table =
            format!("BuildId;Name;Duration;NumRan;Verdict\n{};0", rows.replace('\n', ";0\n"));
        assert_eq!(read(&table, "build test count"), ["999 7 1000", "1002 1042 1200"], "{rows}");
    }
    let three_decimals = "build,test,seconds,verdict,count,failures\n1,A,0.500,1.000,4.000,2.000\n";
    assert_eq!(read(three_decimals, "verdict count failures"), ["failed 4 2"]);
}

#[test]
fn names_that_only_look_like_numbers_stay() {
    for builds in [["1.0", "2.0"], ["1.100", "1.101"], ["1.2.9", "1.2.10"], ["007", "008"]] {
        let table =
            format!("build,test,seconds,verdict\n{},A,1,0\n{},A,1,0\n", builds[1], builds[0]);
        assert_eq!(read(&table, "build"), builds);
    }
    let hashes = "BuildId;Name;Duration;Verdict;LastRun\n\
                  0000012;A;1;0;2024-01-03\n12345e2;A;1;0;2024-01-02\nfedcba9;A;1;0;2024-01-01\n";
    assert_eq!(read(hashes, "build"), ["fedcba9", "12345e2", "0000012"]);
}

#[test]
fn joined_files_and_typed_quotes_name_the_same_tests() {
    let header = "\u{feff}build, test, verdict, seconds\n";
    let table = format!("{header}1, \"a b\", 0, 1\n{header}2,a b,1,1\n3,\"\"\"c\"\"\",0,1\n");
    assert_eq!(read(&table, "build test"), ["1 a b", "2 a b", "3 \"c\""]);
}

#[test]
fn rules_in_another_encoding_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/x.log", maven("A")).run("harvest logs");
    sandbox.write("failfirst.toml", b"[variants.rename]\r\nx = \"caf\xe9\"\r\n");
    sandbox.fails("stats", 1, &["failfirst.toml", "line 2", "not UTF-8"]);
}

#[test]
fn each_column_of_dates_shows_its_own_order() {
    let table = "build,test,seconds,verdict,started_at,build_created_at,commit,job_status\n\
                 1,A,NA,0,2024-02-01,01/02/2024,NA,NA\n2,A,1,0,2024-02-13,13/02/2024,abc,Passed\n";
    assert_eq!(
        read(table, "build_created_at seconds commit job_status"),
        ["2024-02-01T00:00:00Z   ", "2024-02-13T00:00:00Z 1 abc passed"]
    );
}

#[test]
fn an_error_names_the_line_that_an_editor_shows() {
    let sandbox = Sandbox::new();
    let table = "Title\n\nbuild,test,seconds,verdict\n1,\"two\nlines\",1,0\n\n\n1,B,soon,0\n";
    for end in ["\n", "\r\n", "\r"] {
        sandbox.write("a.csv", table.replace('\n', end)).fails("stats a.csv", 1, &["line 8:"]);
    }
}

#[test]
fn what_would_be_misread_is_refused() {
    let sandbox = Sandbox::new();
    let header = "build;seconds;verdict;count;started_at;test\n";
    for (rows, phrases) in [
        (&b"1;1;0;;;\"A\n2;1;1;;;B\n"[..], ["line 2", "never closes"]),
        (b"1;1;0;;;A\n1;1;0;;;Caf\xe9\n", ["line 3", "not UTF-8"]),
        (b"1,23457E+11;1;0;;;A\n", ["line 2", "rounded by a spreadsheet"]),
        (b"1.23457e+11;1;0;;;A\n", ["line 2", "rounded by a spreadsheet"]),
        (b"1;1;0;;;\"A\n1;1;1;;;B\r\n\n1;1;0;;;C\"\n", ["line 2", "closes rows later"]),
        (b"1;1;0;;2024-01-01;A\nNA;1;0;;2024-01-02;A\n", ["line 3", "not a build's"]),
        (b"1;1;0;2.000;;A\n", ["line 2", "a decimal or a thousands separator"]),
        (b"1;0.5;0;1.500;;A\n", ["line 2", "not a whole number"]),
        (b"1;1;0;;13/02/2024;A\n2;1;0;;02/14/2024;A\n", ["line 3", "order of the others"]),
        (b"1;1;TRUE;;;A\n", ["line 2", "TRUE"]),
    ] {
        sandbox.write("a.csv", [header.as_bytes(), rows].concat()).fails(
            "stats a.csv",
            1,
            &phrases,
        );
    }
    sandbox.write("a.csv", "build,test,seconds,verdict,Verdict\n1,A,1,0,1\n");
    sandbox.fails("stats a.csv", 1, &["two columns", "verdict"]);
}

#[test]
fn what_is_valid_but_suspicious_gets_a_note() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.csv",
        "build,started_at,variant,test,seconds,verdict\n\
         abcdef1,2024-01-05,a b,c d,1,0\nabcdef2,2024-01-05,a\u{a0}b,c\u{202f}d,1,0\n",
    );
    let (_, notes) = sandbox.run("stats a.csv");
    for phrase in [
        r#"builds "abcdef1" and "abcdef2" have the same start"#,
        r#"variants "a b" and "a\u{a0}b" look alike"#,
        r#"tests "c d" and "c\u{202f}d" look alike"#,
    ] {
        assert!(notes.contains(phrase), "{notes}");
    }
    sandbox.write("a.csv", "build,variant,test,seconds,verdict\n1,x,a,1,0\n2,X,A,1,0\n");
    let (_, notes) = sandbox.run("stats a.csv");
    assert!(notes.contains(r#"variants "X" and "x" look"#), "{notes}");
    assert!(!notes.contains("the tests"), "{notes}");
    let rows = "Name;Duration;Verdict;Cycle\n1;2;0;1\n2;3;1;1\n1;5;0;2\n";
    assert_eq!(sandbox.write("a.csv", rows).run("stats a.csv").1, "");
    let (_, notes) = sandbox.write("a.csv", format!("{rows}4;10;1;4\n")).run("stats a.csv");
    assert!(notes.contains("remove it if it is a total"), "{notes}");
}

#[test]
fn every_table_of_every_format_can_be_saved_by_a_spreadsheet() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", history(&["A=0.25! B=1002.5", "B=3 A=?"]));
    for format in ["csv", "retecs", "rtptorrent", "tcp-ci"] {
        sandbox.run(&format!("export a.csv --format {format} --out clean/{format}"));
    }
    for (file, content) in sandbox.tree("clean") {
        let content = String::from_utf8(content).unwrap();
        let separator = if content.contains(';') { ';' } else { ',' };
        let (header, rows) = content.split_once('\n').unwrap();
        let saved = format!("\u{feff}Results\n\n{}\n{rows}\t\t\n", header.to_uppercase());
        let saved = saved.replace(separator, "\t").replace('.', ",").replace('\n', "\r\n");
        let bytes: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        sandbox.write(&format!("saved/{file}"), bytes);
    }
    for format in ["csv", "retecs", "rtptorrent", "tcp-ci"] {
        let read = |folder| read_dataset(&sandbox.path(&format!("{folder}/{format}"))).unwrap();
        assert_eq!(read("saved"), read("clean"), "{format}");
    }
}

#[test]
fn gitlab_torrent_s_list_is_read_like_any_table() {
    let sandbox = Sandbox::new();
    let sha = "0123456789abcdef0123456789abcdef01234567";
    let list = "Jobs\r\nJob ID,Job Name,Job Status,Job Started At,Pipeline ID\r\n\
                1,gcc,Success,24/07/2020 04:45,50\r\n,,,,\r\nx,bad,failed,,50\r\n2,clang,failed,soon,50\r\n";
    sandbox.write("logs/repo-data-jobs-gitlab-ci.CSV", list);
    for job in [1, 2] {
        sandbox.write(&format!("logs/50_{sha}_{job}.log"), maven("A"));
    }
    let (_, warnings) = sandbox.run("harvest logs");
    assert!(
        warnings.contains("line 5: Job ID") && warnings.contains("line 6: Job Started At"),
        "{warnings}"
    );
    assert_eq!(
        sandbox.dataset("variant started_at job_status"),
        ["clang  failed", "gcc 2020-07-24T04:45:00Z passed"]
    );
}
