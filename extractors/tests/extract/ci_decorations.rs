//! Tests that a CI service's timestamps, colour and markers around real output change no result.

use std::io::{self, Read};

use failfirst_extractors::DiagnosticKind::*;

use super::*;

fn assert_transparent(frame: impl Fn(&str) -> String) {
    for name in
        ["surefire-rerun.log", "ctest-parallel.log", "nunit2-labels.log", "nunit3-documented.log"]
    {
        let text = fixture_text(name);
        let plain = log(&text);
        let framed = log(&text.lines().map(&frame).collect::<String>());
        assert_eq!((framed.results, framed.totals), (plain.results, plain.totals), "{name}");
    }
}

#[test]
fn travis() {
    assert_transparent(|line| {
        format!(
            "travis_fold:start:script\r\x1b[0Ktravis_time:start:0a\r\x1b[0K\x1b[1;31m{line}\x1b(B\x1b[m\r\r\n"
        )
    });
    assert_transparent(|line| {
        format!("4/5 KB   \r\0{line}travis_time:end:0a:start=1,finish=2,duration=1\r\x1b[0K\n")
    });
}

#[test]
fn github() {
    assert_transparent(|line| format!("\u{feff}2024-07-16T20:33:23.0572170Z ##[error]{line}\n"));
    assert_transparent(|line| {
        format!("test (17)\tRun tests\t2024-07-16T20:33:23.0572170Z {line}\r\n")
    });
}

#[test]
fn gitlab() {
    assert_transparent(|line| {
        format!("section_start:1700000000:step_script[collapsed=true]\r\x1b[0K{line}\n")
    });
    assert_transparent(|line| {
        let (start, rest) = line.split_at(line.floor_char_boundary(line.len() / 2));
        format!("2026-01-02T03:04:05.123456Z 01O {start}\n2026-01-02T03:04:05.123457Z 01O+{rest}\n")
    });
}

#[test]
fn jenkins() {
    assert_transparent(|line| format!("20:33:23 {line}\n"));
    assert_transparent(|line| {
        format!("[2024-07-16T20:33:23.057Z] \x1b[8mha:////4Kx=\x1b[0m{line}\n")
    });
}

#[test]
fn buildkite_s_first_timestamp_is_the_job_s_start() {
    let got = log("\x1b_bk;t=1772359200123\x07$ make\n\x1b_bk;t=1772359260000\x07done\n");
    assert_eq!(got.job.started_at.unwrap().to_string(), "2026-03-01T10:00:00.123Z");
}

#[test]
fn carriage_returns_alone_end_lines() {
    for name in ["mocha.log", "rspec-documentation.log"] {
        assert_eq!(log(&fixture_text(name).replace('\n', "\r")).results, fixture(name).results);
    }
}

#[test]
fn utf_16_from_powershell() {
    let text = fixture_text("ctest.log");
    let bytes: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(extract("job.log", bytes.as_slice()).unwrap(), log(&text));
}

#[test]
fn a_service_s_notice_makes_the_job_incomplete() {
    let text = fixture_text("ctest.log");
    for notice in [
        "\x1b[31mNo output has been received in the last 10m0s, this potentially indicates a stalled build",
        "The job exceeded the maximum log length, and has been terminated.",
        "2024-07-16T20:33:23.0572170Z ##[error]The operation was canceled.",
        "\x1b[33;1mJob's log exceeded limit of 4194304 bytes.",
        "travis_fold:end:script\r",
    ] {
        let got = log(&format!("{text}{notice}\n"));
        assert_eq!(
            (got.complete, kinds(&got), got.results.len()),
            (false, vec![CutOff], 11),
            "{notice}"
        );
    }
    assert_eq!(kinds(&log("Log removed by Someone at 2015-03-23 17:39:48 UTC")), [Removed]);
    assert_eq!(kinds(&log("\n \n")), [Empty]);
}

#[test]
fn the_service_has_the_last_word_on_start_and_outcome() {
    let got = log("travis_time:end:0a:start=1479349004083152737,finish=1,duration=1\r\n\
                   [INFO] BUILD FAILURE\n[INFO] Scanning for projects...\n[INFO] BUILD FAILURE\nDone. Your build exited with 0.\n");
    assert_eq!(
        (got.job.started_at.unwrap().to_string().as_str(), got.job.failed),
        ("2016-11-17T02:16:44Z", false)
    );

    let got = log(
        "[INFO] Scanning for projects...\n[INFO] BUILD FAILURE\n[INFO] Total time: 01:54 min\n\
                   [INFO] Finished at: 2016-11-17T03:18:40+01:00\n",
    );
    assert_eq!(
        (got.job.started_at.unwrap().to_string().as_str(), got.job.failed),
        ("2016-11-17T02:16:46Z", true)
    );
}

#[test]
fn a_result_glued_to_an_endless_line_is_found() {
    let result =
        "Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1 s - in a.OneTest\n";
    let got = extract("job.log", io::repeat(b'x').take(5 << 20).chain(result.as_bytes())).unwrap();
    assert_eq!((verdicts(&got), kinds(&got)), (vec!["a.OneTest passed".into()], vec![Unclear]));
}

#[test]
fn a_log_that_cannot_be_read_to_its_end_keeps_what_came_before() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("corrupt deflate stream"))
        }
    }
    let got = extract("job.log", fixture_text("ctest.log").as_bytes().chain(Broken)).unwrap();
    assert_eq!((got.results.len(), got.complete, kinds(&got)), (11, false, vec![CutOff]));
}
