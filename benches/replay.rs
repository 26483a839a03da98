//! Times `frrmab` against sorting each build's scores once, which no policy can avoid.
//!
//!     cargo bench --bench replay -- [DATASET...]
//!
//! It runs on one thread, so its times are CPU times. Each is the least of several tries.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use failfirst::config::Config;
use failfirst::history::History;
use failfirst::replay::{Plan, replay};
use failfirst::score::{Allowance, Filter};
use failfirst::workflow::{self, Format, Source};
use failfirst::{dataset, harvest};

const TRIES: usize = 15;

fn main() -> Result<(), Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let mut datasets: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let scratch = tempfile::tempdir()?;
    if datasets.is_empty() {
        datasets.push(export_sample(scratch.path())?);
    }
    let plan = Plan {
        policies: vec!["frrmab".parse()?],
        allowances: vec![Allowance::default()],
        strategy: None,
        filter: Filter::All,
        score_from: None,
        runs: 1,
        seed: 0,
    };
    println!("{:24} {:>9} {:>18} {:>18}", "dataset", "sorting", "replay", "load and replay");
    for path in datasets.iter().map(Path::new) {
        let history = dataset::read(path)?;
        let floor = least_seconds(|| sort_each_job(&history));
        let replaying = least_seconds(|| replay("", &history, &plan, None, &()).ok());
        let all = least_seconds(|| replay("", &dataset::read(path).ok()?, &plan, None, &()).ok());
        let against_floor = |seconds: f64| format!("{seconds:.4} s {:5.1}x", seconds / floor);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        println!(
            "{name:24} {floor:7.4} s {:>18} {:>18}",
            against_floor(replaying),
            against_floor(all)
        );
    }
    Ok(())
}

fn export_sample(scratch: &Path) -> Result<String, workflow::Error> {
    let (folder, file) = (scratch.join("store"), scratch.join("sample.parquet"));
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("datasets/sample");
    harvest::Source::Folder(sample).harvest(&folder, None, &())?;
    workflow::export(
        &Source::Store { folder, config: Config::default() },
        Format::Dataset(&dataset::results::PARQUET),
        &file,
        &Default::default(),
        &(),
    )?;
    Ok(file.display().to_string())
}

fn sort_each_job(history: &History) {
    for job in history.jobs() {
        let scrambled = |test: usize| {
            (test as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15 + 2 * job.build.index() as u64)
        };
        let mut scores: Vec<_> =
            job.candidates().map(|result| (scrambled(result.test.index()), result.test)).collect();
        scores.sort_unstable();
        black_box(scores);
    }
}

fn least_seconds<T>(work: impl Fn() -> T) -> f64 {
    let once = |_| {
        let clock = Instant::now();
        black_box(work());
        clock.elapsed().as_secs_f64()
    };
    (0..TRIES).map(once).fold(f64::INFINITY, f64::min)
}
