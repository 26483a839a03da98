//! Times extraction against `gzip -dc` unpacking the same logs, and measures a 2 GB log's memory.
//!
//!     cargo bench --bench extract -- [LOG.gz...]
//!
//! Times are the CPU times of whole processes, each the least of several tries.

use std::error::Error;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, iter};

use wait4::Wait4;

const FAILFIRST: &str = env!("CARGO_BIN_EXE_failfirst");
const TRIES: usize = 15;
const LONG_LOG_BYTES: usize = 2_000_000_000;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let given = std::env::args().skip(1).filter(|word| !word.starts_with("--"));
    let mut packed: Vec<PathBuf> = given.map(PathBuf::from).collect();
    if packed.is_empty() {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("datasets/sample");
        let paths = walkdir::WalkDir::new(sample).into_iter().flatten().map(|e| e.into_path());
        packed.extend(paths.filter(|path| path.extension() == Some(OsStr::new("gz"))));
    }
    let scratch = tempfile::tempdir()?;
    let mut plain = Vec::new();
    for (number, path) in packed.iter().enumerate() {
        let unpacked = scratch.path().join(format!("{number}.log"));
        Command::new("gzip").arg("-dc").arg(path).stdout(fs::File::create(&unpacked)?).status()?;
        plain.push((fs::metadata(&unpacked)?.len(), unpacked));
    }
    let megabytes = plain.iter().map(|(bytes, _)| bytes).sum::<u64>() as f64 / 1e6;

    let mut gzip = Command::new("gzip");
    gzip.arg("-dc").args(&packed);
    let mut extract = Command::new(FAILFIRST);
    extract.args(["extract", "--json"]).args(plain.iter().map(|(_, path)| path));
    // In turns, so that both meet the same load on the machine.
    let (mut floor, mut ours) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..TRIES {
        floor = floor.min(run(&mut gzip, iter::empty())?.0);
        ours = ours.min(run(&mut extract, iter::empty())?.0);
    }
    println!("{} logs, {megabytes:.1} MB", plain.len());
    println!("gzip -dc  {:5.0} MB/s", megabytes / floor);
    println!("extract   {:5.0} MB/s, {:.2}x", megabytes / ours, floor / ours);

    let (_, longest) = plain.iter().max().ok_or("no logs")?;
    let text = fs::read(longest)?;
    let mut piped = Command::new(FAILFIRST);
    piped.args(["extract", "--json", "-"]);
    let (_, once) = run(&mut piped, iter::once(&text[..]))?;
    let copies = LONG_LOG_BYTES.div_ceil(text.len());
    let (seconds, peak) = run(&mut piped, iter::repeat_n(&text[..], copies))?;
    println!(
        "the longest log, repeated to 2 GB: {:.0} MB/s, peak {:.0} MB, {:.1}x that of one copy",
        (copies * text.len()) as f64 / 1e6 / seconds,
        peak / 1e6,
        peak / once
    );
    Ok(())
}

/// A command's CPU seconds, and its peak of resident bytes.
fn run<'a>(command: &mut Command, input: impl Iterator<Item = &'a [u8]>) -> Outcome<(f64, f64)> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
    let mut pipe = child.stdin.take().ok_or("no pipe")?;
    for part in input {
        pipe.write_all(part)?;
    }
    drop(pipe);
    let used = child.wait4()?;
    if !used.status.success() {
        return Err(format!("{} failed", command.get_program().display()).into());
    }
    Ok(((used.rusage.utime + used.rusage.stime).as_secs_f64(), used.rusage.maxrss as f64))
}
