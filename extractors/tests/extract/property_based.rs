//! Property tests on decorated, noisy and scrambled input. They are seeded, so a failure repeats.

use std::io::{self, Read};

use proptest::prelude::*;
use proptest::sample::{Index, select};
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
    let separators = select(vec![
        "\n",
        "\n",
        "\n",
        "\r",
        "",
        "\x1b[",
        "é",
        "\t\t",
        "\napi: ",
        "\n[0] ",
        "\n[00:01:02] ",
    ]);
    let pieces = prop::collection::vec((select(every_line(extension)), separators), 0..120);
    pieces.prop_map(|pieces| pieces.into_iter().map(|(line, separator)| line + separator).collect())
}

/// A reader that returns at most this many bytes at a time.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

pub(super) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Returns the parts of an extraction to compare: all but line numbers and the order of suites,
/// which is a guess where modules run in parallel.
fn comparable(mut got: Extraction) -> impl PartialEq + std::fmt::Debug {
    got.results.sort_by(|one, other| one.suite.cmp(&other.suite));
    (kinds(&got), got.formats, got.complete, got.totals, got.results)
}

/// Colours a line from a position on, as runners colour single words.
fn coloured(line: &str, position: Index) -> String {
    let (plain, rest) = line.split_at(line.floor_char_boundary(position.index(line.len() + 1)));
    format!("{plain}\x1b[1;31m{rest}\x1b(B\x1b[m")
}

const STAMPS: &[&str] = &[
    "",
    "2024-07-16T20:33:23.0572170Z ",
    "[2024-07-16T20:33:23.057Z] ",
    "20:33:23 ",
    "2026-01-02T03:04:05.123456Z 01O ",
    "test (17)\tRun tests\t2024-07-16T20:33:23.0572170Z ",
    "web_1  | ",
    "#12 3.456 ",
    "     [exec] ",
];

/// What tests, servers and tools print while a runner does.
const NOISE: &[&str] = &[
    "Downloading https://example.org/shop-1.2.jar (12 kB at 40 kB/s)",
    "2024-07-16 20:33:23,057 DEBUG [pool-1] connection 7 opened",
    "warning: 3 tests were slow",
    "\tat org.example.Pool.take(Pool.java:41)",
    "Running migrations for shop",
    "ERROR the cache is cold",
    "{\"level\":\"info\",\"msg\":\"PASS: health check\"}",
    "12 requests, 0 failed",
];

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn colour_timestamps_and_line_endings_change_nothing(
        name in select(log_names()),
        stamp in select(STAMPS),
        ending in select(vec!["\n", "\r\n", "\r\r\n"]),
        colours in prop::collection::vec(any::<Option<Index>>(), 1..8),
    ) {
        let text = fixture_text(&name);
        let decorated = text.lines().zip(colours.iter().cycle()).map(|(line, colour)| {
            let line = colour.map_or(line.to_owned(), |position| coloured(line, position));
            format!("{stamp}{line}{ending}")
        });
        prop_assert_eq!(comparable(log(&decorated.collect::<String>())), comparable(log(&text)), "{}", name);
    }

    #[test]
    fn noise_changes_nothing(
        name in select(log_names()),
        noise in prop::collection::vec((any::<Index>(), select(NOISE)), 1..12),
    ) {
        let text = fixture_text(&name);
        let mut lines: Vec<&str> = text.lines().collect();
        for (position, line) in noise {
            // A runner writes a blank line and the heading after it at once, and Jest a file's
            // results.
            let position = position.index(lines.len());
            let is_in_jest_s_file = name.starts_with("jest")
                && lines.get(position + 1).is_some_and(|next| !next.starts_with("PASS ") && !next.starts_with("FAIL "));
            if !lines[position].trim().is_empty() && !is_in_jest_s_file {
                lines.insert(position + 1, line);
            }
        }
        let [noisy, plain] = [log(&(lines.join("\n") + "\n")), log(&text)].map(|mut got| {
            // Noise inside a failure's message is part of it.
            got.results.iter_mut().for_each(|result| result.failure_details.clear());
            comparable(got)
        });
        prop_assert_eq!(noisy, plain, "{}", name);
    }

    #[test]
    fn one_log_holds_several_runners(names in prop::sample::subsequence(log_names(), 2..5).prop_shuffle()) {
        // A runner's crash is followed by another only in a later step. A run that is printed twice
        // counts once.
        let mut runners = std::collections::HashSet::new();
        let parts = names.iter().map(|name| (fixture_text(name), fixture(name)));
        let parts: Vec<_> = parts.filter(|(_, alone)| alone.complete && runners.insert(alone.job.runners.clone())).collect();
        let together = log(&parts.iter().map(|(text, _)| format!("{text}\n")).collect::<String>());
        let alone = parts.iter().flat_map(|(_, alone)| verdicts(alone));
        prop_assert_eq!(sorted(verdicts(&together)), sorted(alone.collect()), "{:?}", names);
        prop_assert_eq!(together.totals, parts.iter().map(|(_, alone)| alone.totals).sum(), "{:?}", names);
        prop_assert!(together.complete || parts.is_empty(), "{:?}", names);
    }
}

proptest! {
    #![proptest_config(seeded(128))]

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
