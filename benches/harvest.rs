//! Times `harvest` as it downloads 2,000 jobs from each mock CI service, which answers after 50 ms.
//!
//!     cargo bench --bench harvest -- [LOG...]
//!
//! The logs, plain or compressed, are served in turn; by default they are the sample dataset's. The
//! number of requests is compared with the fewest that could fetch every job, log and report. The
//! time is compared with what those would take at the same concurrency, with no work between them.

#[allow(dead_code)]
#[path = "../tests/cli/mock/mod.rs"]
mod mock;

use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use failfirst::unpack;
use mock::{Build, Log, Mock, SERVICES, Service, TOKEN};
use wait4::Wait4;

const BUILDS: usize = 400;
const VARIANTS: [&str; 5] = ["jdk8", "jdk11", "jdk17", "jdk21", "jdk25"];
const JOBS: usize = BUILDS * VARIANTS.len();
const LATENCY: Duration = Duration::from_millis(50);
const PAGE: usize = 100;
/// The first argument with which this program starts itself, to measure one harvest's memory.
const MEASURE: &str = "measure";

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    if let Some((_, command)) = words.split_first().filter(|(first, _)| *first == MEASURE) {
        return measure(command);
    }
    let logs = read_logs(
        words.iter().filter(|word| !word.starts_with("--")).map(PathBuf::from).collect(),
    )?;
    let bytes: usize = logs.iter().cycle().take(JOBS).map(|log| log.len()).sum();
    println!("{JOBS} jobs in {BUILDS} builds, with {} MB of logs", bytes / 1_000_000);
    println!(
        "{:8} {:>14} {:>7} {:>7} {:>16} {:>8} {:>14}",
        "service", "requests a job", "least", "ratio", "time", "memory", "a second run"
    );
    for service in SERVICES {
        let mock = Mock::start(service, builds(&logs));
        mock.state().latency = LATENCY;
        let store = tempfile::tempdir()?;
        let (requests, seconds, peak_bytes) = harvest(&mock, store.path())?;
        let (again, ..) = harvest(&mock, store.path())?;
        let (least, concurrency) = least_requests(service);
        let floor = LATENCY.as_secs_f64() * least as f64 / concurrency;
        println!(
            "{:8} {:14.3} {:7.3} {:7.3} {seconds:7.1} s {:5.2}x {:5} MB {again:5} requests",
            format!("{service:?}"),
            requests as f64 / JOBS as f64,
            least as f64 / JOBS as f64,
            requests as f64 / least as f64,
            seconds / floor,
            peak_bytes / 1_000_000,
        );
    }
    Ok(())
}

/// Returns the fewest HTTP requests that could download all the mock's jobs, logs and reports, and
/// the number that `harvest` sends at once to this service by default.
fn least_requests(service: Service) -> (usize, f64) {
    match service {
        // The runs, each run's jobs, the artifacts, and each log with its redirect.
        Service::GitHub => (BUILDS / PAGE + BUILDS + 1 + 2 * JOBS, 4.0),
        // The builds with their jobs, and each log.
        Service::Travis => (BUILDS / PAGE + JOBS, 8.0),
        // The jobs, which name their pipelines and say if they have a report, and each log.
        Service::GitLab => (JOBS / PAGE + JOBS, 8.0),
        // The builds with their runs, each build's report, and each log.
        Service::Jenkins => (BUILDS / PAGE + BUILDS + JOBS, 4.0),
    }
}

fn builds(logs: &[Arc<[u8]>]) -> Vec<Build> {
    let mut logs = logs.iter().cycle();
    let build = |number: u64| {
        let mut build = Build::new(number, &VARIANTS.map(|name| (name, "")));
        for (job, log) in build.jobs.iter_mut().zip(&mut logs) {
            // Make each log unique, since the store would keep and parse only one of identical
            // logs.
            job.log = Log::Text([format!("Job {}\n", job.id).as_bytes(), log].concat().into());
        }
        build
    };
    (1..=BUILDS as u64).map(build).collect()
}

fn read_logs(mut paths: Vec<PathBuf>) -> io::Result<Vec<Arc<[u8]>>> {
    if paths.is_empty() {
        let sample = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/sample"));
        let files = sample
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        paths.extend(files.map(walkdir::DirEntry::into_path));
    }
    let mut logs = Vec::new();
    for path in paths {
        unpack(&path, |member| {
            let mut log = Vec::new();
            logs.push(
                member
                    .content
                    .and_then(|mut content| content.read_to_end(&mut log))
                    .map(|_| log.into()),
            );
        })?;
    }
    logs.into_iter().collect()
}

/// Harvests the mock service. Returns the number of requests that it received, the seconds taken,
/// and the peak resident memory in bytes.
fn harvest(mock: &Mock, store: &Path) -> Result<(usize, f64, u64), Box<dyn Error>> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([MEASURE, "harvest"]).args(mock.source().split(' ')).arg("--store").arg(store);
    let clock = Instant::now();
    let output = command.envs(mock.login(TOKEN)).env("NO_PROXY", "*").output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let peak_bytes = str::from_utf8(&output.stdout)?.trim().parse()?;
    Ok((mock.take_seen().len(), clock.elapsed().as_secs_f64(), peak_bytes))
}

/// Runs a harvest and prints its peak memory. This needs a small process of its own, because a
/// child's peak starts at its parent's size and the main process holds all the logs.
fn measure(command: &[String]) -> Result<(), Box<dyn Error>> {
    let used = Command::new(env!("CARGO_BIN_EXE_failfirst"))
        .args(command)
        .stdout(Stdio::null())
        .spawn()?
        .wait4()?;
    println!("{}", used.rusage.maxrss);
    if used.status.success() { Ok(()) } else { Err("the harvest failed".into()) }
}
