//! Seeded, so that a failure repeats.

use std::io::{self, Read};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn every_line(extension: &str) -> Vec<String> {
    let names = fixture_names().into_iter().filter(|name| name.ends_with(extension));
    let texts = names.map(|name| fixture_text(&name));
    let mut lines = sorted(
        texts.flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>()).collect(),
    );
    lines.dedup();
    lines
}

fn scrambled(extension: &str) -> impl Strategy<Value = String> + use<> {
    let joints = select(vec!["\n", "\n", "\n", "\r", "", "\x1b[", "é", "\t\t"]);
    let pieces = prop::collection::vec((select(every_line(extension)), joints), 0..120);
    pieces.prop_map(|pieces| pieces.into_iter().map(|(line, joint)| line + joint).collect())
}

struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_log_gives_sound_results_however_it_arrives(text in scrambled(".log"), step in 1_usize..50) {
        let got = log(&text);
        for result in &got.results {
            prop_assert_eq!(result.failures > 0, result.verdict.as_str() == "failed");
            prop_assert!(result.seconds.is_none_or(|seconds| seconds >= 0.0));
        }
        prop_assert_eq!(extract("job.log", Trickle(text.as_bytes(), step)).unwrap(), got);
    }

    #[test]
    fn any_report_is_refused_or_adds_up(text in scrambled(".xml"), root in select(vec!["testsuites", "test-run", "test-results"])) {
        let whole_elements: String = text.lines().filter(|line| line.trim_start().starts_with("<test") && line.ends_with("/>")).collect();
        for body in [text, whole_elements] {
            if let Ok(got) = extract("a.xml", format!("<{root}>{body}</{root}>").as_bytes()) {
                prop_assert_eq!(got.totals.tests, got.results.len() as u64);
            }
        }
    }
}
