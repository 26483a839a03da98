//! Times each stage against a baseline measured in the same run, and prints a Markdown table.
//!
//!     cargo bench --bench stages -- [STAGE...] [FILE or FOLDER...]
//!
//! The stages are `logs`, `reports`, `replay`, `training` and `order`. Each uses the given files
//! that suit it (gzipped logs, JUnit XML or datasets), or else the repository's own.
//! The baselines need gzip, ripgrep, and a `python3` with junitparser and LightGBM.

mod logs;
mod order;
mod replay;
mod reports;
#[path = "../support/mod.rs"]
mod support;
mod training;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use support::Outcome;

/// The allocator that the `failfirst` command uses, so that timings in this process match it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TRIES: usize = 15;

type Stage = fn(&Inputs) -> Outcome<()>;

const STAGES: [(&str, Stage); 5] = [
    ("logs", logs::run),
    ("reports", reports::run),
    ("replay", replay::run),
    ("training", training::run),
    ("order", order::run),
];

/// The files named on the command line, and a temporary folder for the stages.
struct Inputs {
    given: Vec<PathBuf>,
    scratch: tempfile::TempDir,
}

fn main() -> Outcome<()> {
    // Work in this process gets one thread, so that its wall-clock time is its CPU time.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let (asked, paths): (Vec<_>, Vec<_>) = support::arguments()
        .into_iter()
        .partition(|word| STAGES.iter().any(|(name, _)| name == word));
    let given = paths.iter().map(|path| files(Path::new(path))).collect::<Outcome<Vec<_>>>()?;
    let inputs = Inputs { given: given.concat(), scratch: tempfile::tempdir()? };
    println!(
        "| Stage | Ours | Baseline | Its time | Ours over the baseline's |\n|---|---|---|---|---|"
    );
    let mut outcome = Ok(());
    for (name, run) in STAGES {
        if (asked.is_empty() || asked.iter().any(|word| word == name))
            && let Err(cause) = run(&inputs)
        {
            eprintln!("{name} is not measured: {cause}");
            outcome = Err("some stages are not measured".into());
        }
    }
    outcome
}

impl Inputs {
    /// Returns the given files whose names have one of these endings. If there are none, returns
    /// such files from the repository's folder `otherwise`.
    fn ending(&self, endings: &[&str], otherwise: &str) -> Outcome<Vec<PathBuf>> {
        let fits = |path: &PathBuf| endings.iter().any(|end| path.to_string_lossy().ends_with(end));
        let own = || files(&Path::new(env!("CARGO_MANIFEST_DIR")).join(otherwise));
        let all = if self.given.iter().any(fits) { self.given.clone() } else { own()? };
        Ok(all.into_iter().filter(fits).collect())
    }

    fn datasets(&self) -> Outcome<Vec<PathBuf>> {
        self.ending(&[".parquet", ".csv"], "datasets/seeded")
    }

    /// Writes decompressed copies of files to the temporary folder, and returns their paths.
    fn unpacked(&self, paths: &[PathBuf], extension: &str) -> Outcome<Vec<PathBuf>> {
        let unpack = |(number, path): (usize, &PathBuf)| {
            let plain = self.scratch.path().join(format!("{number}.{extension}"));
            let mut file = std::fs::File::create(&plain)?;
            let mut copied = Ok(0);
            failfirst::unpack(path, |member| {
                copied = member.content.and_then(|mut bytes| std::io::copy(&mut bytes, &mut file));
            })?;
            Ok(copied.map(|_| plain)?)
        };
        paths.iter().enumerate().map(unpack).collect()
    }
}

fn files(root: &Path) -> Outcome<Vec<PathBuf>> {
    let entries = walkdir::WalkDir::new(root.canonicalize()?).sort_by_file_name();
    let entries = entries.into_iter().collect::<Result<Vec<_>, _>>()?;
    Ok(entries.into_iter().map(|entry| entry.into_path()).filter(|path| path.is_file()).collect())
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

/// Prints a table row that compares failfirst's time for a stage with a baseline's, both in
/// seconds.
fn show(stage: &str, ours: f64, baseline: &str, theirs: f64) {
    let ratio = ours / theirs;
    let ours = 1000.0 * ours;
    let theirs = 1000.0 * theirs;
    println!("| {stage} | {ours:.1} ms | {baseline} | {theirs:.1} ms | {ratio:.2} |");
}

/// Runs each piece of work `tries` times, and returns the shortest time of each. They take turns,
/// so that all meet the same load on the machine.
fn least<const N: usize>(
    tries: usize,
    mut works: [&mut dyn FnMut() -> Outcome<f64>; N],
) -> Outcome<[f64; N]> {
    let mut least = [f64::INFINITY; N];
    for _ in 0..tries {
        for (least, work) in least.iter_mut().zip(&mut works) {
            *least = least.min(work()?);
        }
    }
    Ok(least)
}

fn timed<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<f64> {
    let clock = Instant::now();
    black_box(work()?);
    Ok(clock.elapsed().as_secs_f64())
}

/// Runs a baseline of `baselines.py`, which times itself, so that starting Python does not count.
fn python<T: serde::de::DeserializeOwned>(baseline: &str, paths: &[PathBuf]) -> Outcome<T> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/stages/baselines.py");
    let mut command = Command::new("python3");
    let output = command.args([script, baseline]).args(paths).stderr(Stdio::inherit()).output()?;
    serde_json::from_slice(&output.stdout).map_err(|_| format!("{baseline} did not run").into())
}
