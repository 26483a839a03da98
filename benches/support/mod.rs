//! Helpers for the benchmarks: measuring whole processes, and generating test reports.

#![allow(dead_code, reason = "no benchmark uses all of it")]

use std::error::Error;
use std::fmt::Write as _;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

pub type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// The time and memory that a process used.
#[derive(Clone, Copy)]
pub struct Used {
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub peak_megabytes: f64,
}

/// Returns the benchmark's arguments without options, such as cargo's own `--bench`.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect()
}

/// Builds a `failfirst` command from a line that is split at spaces. Its environment is empty, so
/// that no CI service's variables reach it.
pub fn failfirst(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_failfirst"));
    command.current_dir(folder).env_clear().args(line.split(' '));
    command
}

/// Runs a command that must succeed, and returns the time and memory that it used.
pub fn measure(command: &mut Command) -> Outcome<Used> {
    measure_fed(command, std::iter::empty())
}

/// Measures a command while writing `input` to its standard input. Its standard error is shown only
/// if it fails.
pub fn measure_fed<'a>(
    command: &mut Command,
    mut input: impl Iterator<Item = &'a [u8]>,
) -> Outcome<Used> {
    let messages = tempfile::NamedTempFile::new()?;
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(messages.reopen()?);
    let clock = Instant::now();
    let name = command.get_program().display().to_string();
    let mut child = command.spawn().map_err(|cause| format!("cannot start {name}: {cause}"))?;
    let mut pipe = child.stdin.take().ok_or("no pipe")?;
    input.try_for_each(|part| pipe.write_all(part))?;
    drop(pipe);
    let used = child.wait4()?;
    let wall_seconds = clock.elapsed().as_secs_f64();
    if !used.status.success() {
        return Err(format!("{name} failed: {}", std::fs::read_to_string(messages)?).into());
    }
    let cpu_seconds = (used.rusage.utime + used.rusage.stime).as_secs_f64();
    Ok(Used { cpu_seconds, wall_seconds, peak_megabytes: used.rusage.maxrss as f64 / 1e6 })
}

pub fn median(tries: impl Iterator<Item = Outcome<f64>>) -> Outcome<f64> {
    let times: Vec<_> = tries.collect::<Outcome<_>>()?;
    Ok(failfirst_engine::stats::median(times).ok_or("nothing was tried")?)
}

/// Returns a generated test's id, as pytest lists it.
pub fn test_id(test: usize) -> String {
    format!("tests/shop/test_part_{}.py::TestCart::test_adds_item_{test}", test / 20)
}

/// Generates one job's JUnit report, as pytest writes it. One job in five has a failing test, which
/// is the same test for 20 builds at a time.
pub fn report(build: usize, variant: usize, tests: usize) -> String {
    let scramble = |n: usize| (n as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23);
    let job = scramble(build * 64 + variant);
    let failing = job.is_multiple_of(5).then_some(scramble(build / 20) as usize % tests);
    let mut xml = format!(r#"<testsuites><testsuite name="pytest" tests="{tests}">"#);
    for test in 0..tests {
        let noise = scramble(test ^ job as usize) % 20;
        let seconds = (1 + test as u64 * 31 % 500 + noise) as f64 / 1000.0;
        let failure = if failing == Some(test) { "<failure/>" } else { "" };
        let _ = write!(
            xml,
            r#"<testcase classname="tests.shop.test_part_{}.TestCart" name="test_adds_item_{test}" time="{seconds}">{failure}</testcase>"#,
            test / 20
        );
    }
    xml + "</testsuite></testsuites>"
}

/// Fills a folder with generated, compressed reports for `harvest`. Builds are numbered from 1.
pub fn write_history(folder: &Path, builds: usize, variants: usize, tests: usize) -> Outcome<()> {
    use rayon::prelude::*;
    (1..=builds).into_par_iter().try_for_each(|build| {
        (0..variants).try_for_each(|variant| {
            let job = folder.join(format!("{build}/v{variant}"));
            std::fs::create_dir_all(&job)?;
            let compressed = zstd::bulk::compress(report(build, variant, tests).as_bytes(), 1)?;
            Ok(std::fs::write(job.join("report.xml.zst"), compressed)?)
        })
    })
}

/// Returns the datasets named on the command line, or else the repository's own, which are
/// histories of projects with seeded faults.
pub fn datasets() -> Vec<PathBuf> {
    let own = |name| format!("{}/datasets/seeded/{name}.parquet", env!("CARGO_MANIFEST_DIR"));
    let named = Some(arguments()).filter(|named| !named.is_empty());
    let paths = named.unwrap_or_else(|| ["boltons", "click", "sqlparse"].map(own).into());
    paths.into_iter().map(PathBuf::from).collect()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    failfirst_engine::stats::Summary::of(values).map_or(f64::NAN, |summary| summary.mean)
}
