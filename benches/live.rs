//! Times `order` and `record` as whole processes while a history grows, against starting a process
//! that does nothing.
//!
//!     cargo bench --bench live -- [BUILDS]
//!
//! The history is generated: 10,000 pytest cases, of which a few fail in every fifth build.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

const TESTS: usize = 10_000;
const TRIES: usize = 15;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let builds = env::args().find_map(|word| word.parse().ok()).unwrap_or(1000);
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let id =
        |test| format!("tests/shop/test_part_{}.py::TestCart::test_adds_item_{test}\n", test / 20);
    fs::write(
        folder.join("tests.txt"),
        String::from_iter((0..TESTS).map(id)) + "tests/new.py::test\n",
    )?;

    let nothing = median((0..TRIES).map(|_| seconds(folder, "--version")))?;
    let show = |what: &str, seconds: f64| {
        println!("  {what:42} {:8.1} ms {:8.1}x", 1000.0 * seconds, seconds / nothing);
    };
    show("--version", nothing);
    let mut recording = Vec::new();
    for build in 1..=builds {
        fs::write(folder.join("report.xml"), report(build)?)?;
        recording.push(seconds(folder, &format!("record report.xml --build {build}"))?);
        if build != builds && build != builds / 10 {
            continue;
        }
        println!("After {build} builds:");
        show("record", median(recording.iter().rev().take(TRIES).map(|&seconds| Ok(seconds)))?);
        for line in
            ["order", "order --tests tests.txt", "order --shard 1/4 --budget 1m --format pytest"]
        {
            show(line, median((0..TRIES).map(|_| seconds(folder, line)))?);
        }
    }
    fs::remove_dir_all(folder.join(".failfirst/cache"))?;
    show("order, with the cache deleted", seconds(folder, "order")?);
    Ok(())
}

fn report(build: usize) -> Outcome<String> {
    let mut xml = "<testsuite>".to_owned();
    for test in 0..TESTS {
        let noise = (test * 7919 + build * 104_729).pow(2) % 9973;
        let seconds = (1 + test * 31 % 500 + noise % 20) as f64 / 1000.0;
        let failure = if build.is_multiple_of(5) && noise < 3 { "<failure/>" } else { "" };
        let class = format!("tests.shop.test_part_{}.TestCart", test / 20);
        write!(
            xml,
            r#"<testcase classname="{class}" name="test_adds_item_{test}" time="{seconds}">{failure}</testcase>"#
        )?;
    }
    Ok(xml + "</testsuite>")
}

/// By the clock on the wall, which is what a job waits for.
fn seconds(folder: &Path, line: &str) -> Outcome<f64> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_failfirst"));
    command.current_dir(folder).env_clear().args(line.split(' ')).stderr(Stdio::inherit());
    let clock = Instant::now();
    let succeeded = command.output()?.status.success();
    succeeded.then(|| clock.elapsed().as_secs_f64()).ok_or_else(|| format!("{line} failed").into())
}

fn median(tries: impl Iterator<Item = Outcome<f64>>) -> Outcome<f64> {
    Ok(failfirst::stats::median(tries.collect::<Outcome<Vec<_>>>()?).unwrap_or(f64::NAN))
}
