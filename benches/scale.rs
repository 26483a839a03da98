//! Runs each stage of the pipeline on three large generated CI histories, and compares its time
//! with that on a history a tenth of the size.
//!
//!     cargo bench --bench scale -- [builds|tests|variants...] [DIVISOR]
//!
//! A divisor shrinks all the histories, for a quick look. The benchmark fails if a stage uses too
//! much memory, or if its time grows too fast.

mod support;

use std::fs;

use support::{Outcome, Used, failfirst, measure, median, report, write_history};

const MOST_MEGABYTES: f64 = 4000.0;
/// The most that a stage's CPU time may be multiplied by when the history is ten times as large.
const MOST_GROWTH: f64 = 15.0;
const LIVE_BUILDS: usize = 15;

const PLAN: &str = r#"
datasets = ["results.parquet"]
policies = ["auto", "frrmab", "original"]
runs = 1
"#;

const STAGES: [(&str, &str); 5] = [
    ("harvest", "harvest reports"),
    ("export", "export --out results.parquet"),
    ("load and replay", "replay results.parquet --policy frrmab --runs 1"),
    ("report", "experiment plan.toml --out study"),
    ("first `order`", "order --variant v0"),
];

#[derive(Clone, Copy)]
struct Shape {
    builds: usize,
    variants: usize,
    tests: usize,
}

/// The sizes of the generated histories, each named after its large dimension.
const SHAPES: [(&str, Shape); 3] = [
    ("builds", Shape { builds: 260_000, variants: 1, tests: 10 }),
    ("tests", Shape { builds: 200, variants: 1, tests: 100_000 }),
    ("variants", Shape { builds: 3000, variants: 60, tests: 500 }),
];

fn main() -> Outcome<()> {
    let (numbers, names): (Vec<_>, Vec<_>) =
        support::arguments().into_iter().partition(|word| word.parse::<usize>().is_ok());
    let divisor = numbers.first().map_or(Ok(1), |number| number.parse())?;
    let mut missed = Vec::new();
    for (name, whole) in SHAPES {
        if !names.is_empty() && !names.iter().any(|asked| asked == name) {
            continue;
        }
        let part = |divisor: usize| match name {
            "tests" => Shape { tests: whole.tests / divisor, ..whole },
            _ => Shape { builds: whole.builds / divisor, ..whole },
        };
        let Shape { builds, variants, tests } = part(divisor);
        let (small, small_live) = run(part(10 * divisor))?;
        let (large, large_live) = run(part(divisor))?;
        println!(
            "\n| {builds} builds, {variants} variants, {tests} tests | CPU time | Against a tenth | Peak |"
        );
        println!("|---|---|---|---|");
        for (((stage, _), small), large) in STAGES.iter().zip(small).zip(large) {
            let Used { cpu_seconds, peak_megabytes, .. } = large;
            let growth = cpu_seconds / small.cpu_seconds;
            println!("| {stage} | {cpu_seconds:.1} s | {growth:.1}× | {peak_megabytes:.0} MB |");
            if growth > MOST_GROWTH || peak_megabytes > MOST_MEGABYTES {
                missed.push(format!("{stage}, with many {name}"));
            }
        }
        for ((command, small), large) in ["order", "record"].iter().zip(small_live).zip(large_live)
        {
            println!("| `{command}` | {:.0} ms | {:.1}× | |", 1000.0 * large, large / small);
        }
    }
    if missed.is_empty() { Ok(()) } else { Err(format!("missed: {}", missed.join("; ")).into()) }
}

/// Generates a history of this shape. Returns the resources that each stage used, and the median
/// CPU times of `order` and `record` over some further builds.
fn run(Shape { builds, variants, tests }: Shape) -> Outcome<(Vec<Used>, [f64; 2])> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    write_history(&folder.join("reports"), builds, variants, tests)?;
    fs::write(folder.join("plan.toml"), PLAN)?;
    let stages = STAGES.iter().map(|(_, line)| measure(&mut failfirst(folder, line)));
    let stages = stages.collect::<Outcome<_>>()?;

    let mut times = [Vec::new(), Vec::new()];
    for build in builds + 1..=builds + LIVE_BUILDS {
        fs::write(folder.join("report.xml"), report(build, 0, tests))?;
        for (command, times) in ["order", "record report.xml"].iter().zip(&mut times) {
            let line = format!("{command} --variant v0 --build {build}");
            times.push(measure(&mut failfirst(folder, &line)).map(|used| used.cpu_seconds));
        }
    }
    let [ordering, recording] = times.map(|times| median(times.into_iter()));
    Ok((stages, [ordering?, recording?]))
}
