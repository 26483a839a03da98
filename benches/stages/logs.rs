//! Times `extract` on plain logs, against `gzip -dc` on the compressed logs and ripgrep on the
//! plain ones. Times are the CPU times of whole processes.

use std::process::Command;
use std::{fs, iter};

use crate::support::{Outcome, failfirst, measure, measure_fed};
use crate::{Inputs, TRIES, least, show};

/// The pattern for ripgrep: what a person would search a log for.
const PATTERN: &str = "Tests run:|PASSED|FAILED|ERROR| passed| failed";
const LONG_LOG_BYTES: usize = 2_000_000_000;

pub fn run(inputs: &Inputs) -> Outcome<()> {
    let compressed = inputs.ending(&[".log.gz", ".txt.gz"], "datasets/sample")?;
    let plain = inputs.unpacked(&compressed, "log")?;
    let folder = inputs.scratch.path();
    let cpu = |command: &mut Command| Ok(measure(command)?.cpu_seconds);
    let search = ["--no-config", "--threads=1", "--text", "--line-number", PATTERN];
    let [ours, gzip, ripgrep] = least(
        TRIES,
        [
            &mut || cpu(failfirst(folder, "extract --json").args(&plain)),
            &mut || cpu(Command::new("gzip").arg("-dc").args(&compressed)),
            &mut || cpu(Command::new("rg").args(search).args(&plain)),
        ],
    )?;
    let sizes = plain.iter().map(|path| Ok((fs::metadata(path)?.len(), path)));
    let sizes = sizes.collect::<Outcome<Vec<_>>>()?;
    let megabytes = sizes.iter().map(|(bytes, _)| bytes).sum::<u64>() as f64 / 1e6;
    let stage = format!("{} logs, {megabytes:.0} MB", plain.len());
    show(&stage, ours, "`gzip -dc`", gzip);
    show(&stage, ours, "ripgrep", ripgrep);

    let text = fs::read(sizes.iter().max().ok_or("no logs")?.1)?;
    let peak = |copies: usize| {
        let input = iter::repeat_n(&text[..], copies);
        measure_fed(&mut failfirst(folder, "extract --json -"), input)
            .map(|used| used.peak_megabytes)
    };
    let once = peak(1)?;
    let long = peak(LONG_LOG_BYTES.div_ceil(text.len()))?;
    println!(
        "| Memory for the longest, repeated to 2 GB | {long:.0} MB | One copy | {once:.0} MB | {:.2} |",
        long / once
    );
    Ok(())
}
