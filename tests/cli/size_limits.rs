//! Limits on oversized input and output: decompression bombs, huge zips, and an export that would
//! fill the disk.

use std::io::{Cursor, Write};

use failfirst::testing::{UnpackLimit, unpack_seekable};
use failfirst_extractors::extract;

use crate::support::*;

/// Decompresses and extracts a file within `limit`, and describes the outcome for each file in it
/// and for the whole.
fn outcomes(name: &str, compressed: &[u8], limit: &UnpackLimit) -> Vec<String> {
    let mut outcomes = Vec::new();
    let opened = unpack_seekable(&mut Cursor::new(compressed), limit, &mut |member| {
        outcomes.push(match extract(member.path_in_zip.unwrap_or(name), member.content.unwrap()) {
            Ok(got) => format!("{} complete={}", got.totals.tests, got.complete),
            Err(refusal) => refusal.to_string(),
        });
    });
    outcomes.extend(opened.err().map(|cause| cause.kind().to_string()));
    outcomes
}

#[test]
fn past_the_unpacked_size_a_log_is_incomplete_and_a_report_refused() {
    let padding = "\n".repeat(400_000);
    let log = maven("A") + &padding;
    let report = format!("<testsuite>{padding}</testsuite>");
    let small = || UnpackLimit::new(200_000, 2);
    let zstd = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    for pack in [|text: &str| gzip(text), zstd, |text: &str| zip(&[("a", text)])] {
        assert_eq!(outcomes("a.log", &pack(&log), &small()), ["2 complete=false"]);
        assert_eq!(
            outcomes("a.log", &pack(&log), &UnpackLimit::new(500_000, 2)),
            ["2 complete=true"]
        );
        let refusal = &outcomes("a.xml", &pack(&report), &small())[0];
        assert!(refusal.starts_with("the report cannot be read to its end: it unpacks to over"));
    }
    assert_eq!(outcomes("a.log", log.as_bytes(), &small()), ["2 complete=true"]);
}

#[test]
fn a_zip_s_files_share_one_limit() {
    let log = maven("A") + &"\n".repeat(150_000);
    let compressed = zip(&[("a", &log), ("b", &log), ("c", &log), ("d", &log)]);
    assert_eq!(
        outcomes("", &compressed, &UnpackLimit::new(250_000, 2)),
        ["2 complete=true", "2 complete=false", "file too large"]
    );
}

#[test]
fn a_zstd_window_is_limited() {
    let sandbox = Sandbox::new();
    for window in [27, 28] {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        encoder.window_log(window).unwrap();
        encoder.write_all(maven("A").as_bytes()).unwrap();
        sandbox.write(&format!("{window}.zst"), encoder.finish().unwrap());
    }
    assert_eq!(sandbox.json("extract 27.zst")[0]["totals"]["tests"], 2);
    sandbox.fails("extract 28.zst", 1, &["28.zst", "window is over 128 MiB"]);
}

#[test]
fn a_zip_of_too_many_files_is_refused() {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    (0..=250_000).for_each(|number| writer.start_file(number.to_string(), stored).unwrap());
    let sandbox = Sandbox::new();
    sandbox.write("a.zip", writer.finish().unwrap().into_inner());
    sandbox.fails("extract a.zip", 1, &["a.zip", "over 250000 files"]);
}

/// Returns `start` followed by `mebibytes` MiB of `unit` repeated.
fn repeated(start: &str, unit: &str, mebibytes: usize) -> Vec<u8> {
    let pack = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    [pack(start), pack(&unit.repeat((1 << 20) / unit.len())).repeat(mebibytes)].concat()
}

#[test]
fn a_file_that_will_pass_the_limit_is_not_parsed_up_to_it() {
    let sandbox = Sandbox::new();
    let bomb = repeated(&maven("A"), &format!("{:1023}\n", "waiting"), 4100);
    let piped = json_lines(sandbox.command("extract - --json", &[]).write_stdin(bomb.clone()));
    for got in [&sandbox.write("a.log", bomb).json("extract a.log")[0], &piped[0]] {
        assert_eq!((&got["totals"]["tests"], &got["complete"]), (&2.into(), &false.into()));
        let stop = &got["diagnostics"][0];
        assert!(text(&stop["message"]).contains("unpacks to over 4 GiB"), "{stop}");
        assert!(stop["line"].as_u64().unwrap() < 64 << 10, "{stop}");
    }
}

#[test]
fn a_repetitive_file_within_the_limit_is_read_to_its_end() {
    let end = r#"</system-out><testcase name="last"/></testsuite>"#;
    let compressed =
        [repeated("<testsuite><system-out>", "a", 300), repeated(end, " ", 0)].concat();
    let got = &Sandbox::new().write("a.xml", compressed).json("extract a.xml")[0];
    assert_eq!(got["results"][0]["case"], "last");
}

#[test]
fn zstd_may_begin_with_a_frame_to_skip() {
    let skipped = b"\x50\x2a\x4d\x18\x04\0\0\0size".as_slice();
    let compressed = [skipped, &repeated(&maven("A"), " ", 0)].concat();
    assert_eq!(outcomes("a.log", &compressed, &UnpackLimit::new(1 << 20, 2)), ["2 complete=true"]);
}

#[test]
fn a_zip_of_many_files_that_will_pass_the_limit_is_not_parsed_up_to_it() {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    let small = [repeated("<testsuite>", " ", 1), repeated("</testsuite>", " ", 0)].concat();
    let members = (0..300).map(|number| (format!("{number}.xml"), &small));
    let large = repeated("", " ", 4000);
    for (name, content) in members.chain([("last.log".to_owned(), &large)]) {
        writer.start_file(name, options).unwrap();
        writer.write_all(content).unwrap();
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.zip", writer.finish().unwrap().into_inner());
    let ended = sandbox.command("extract a.zip --json", &[]).assert().code(1);
    assert_eq!(String::from_utf8_lossy(&ended.get_output().stdout).lines().count(), 15);
}

#[test]
fn what_cannot_be_unpacked_is_not_taken_for_a_log() {
    let sandbox = Sandbox::new();
    for (kind, content) in [
        ("rar", b"Rar!\x1a\x07\x01\0".to_vec()),
        ("lz4", b"\x04\x22\x4d\x18\x64".to_vec()),
        ("twice compressed", gzip(repeated(&maven("A"), " ", 0))),
    ] {
        sandbox.write("a.log", content).fails("extract a.log", 1, &[kind, "unpack it first"]);
    }
}

#[test]
fn a_retecs_export_that_would_fill_the_disk_is_not_begun() {
    let rows = (1..=110_000).map(|build| format!("{build};A;1;0\n"));
    let sandbox = Sandbox::new();
    sandbox.write("h.csv", format!("Cycle;Name;Duration;Verdict\n{}", rows.collect::<String>()));
    sandbox.fails("export h.csv --format retecs --out r.csv", 1, &["17 GiB", "limit is 16"]);
    assert!(!sandbox.path("r.csv").exists());
}
