//! Times the commands that use coverage, as whole processes, against a plain `order`.
//!
//!     cargo bench --bench coverage -- [TESTS...]
//!
//! The project is generated: 260,000 lines in methods and branches, a few files that most tests run
//! and many that few do. Coverage is recorded at one commit, and the next edits ten files, one of
//! which every test runs.

mod support;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use failfirst_engine::learn::Generator;
use rand::{RngExt, SeedableRng};
use support::Outcome;

const FILES: usize = 2000;
const METHODS: usize = 13;
/// The line ranges within a generated method: one block that always runs, and three branches.
const BLOCKS: [Range<usize>; 4] = [0..4, 4..6, 6..9, 9..10];
/// The number of source lines from the start of one method to the next, comments included.
const STRIDE: usize = 16;
/// The numbers of the generated source files that the project's second commit edits. The lower a
/// file's number, the more tests cover it.
const EDITED: [usize; 10] = [0, 7, 30, 90, 200, 400, 700, 1000, 1400, 1900];
const TRIES: usize = 5;

fn main() -> Outcome<()> {
    let sizes: Vec<_> = std::env::args().filter_map(|word| word.parse().ok()).collect();
    for tests in if sizes.is_empty() { vec![4000, 8500] } else { sizes } {
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path();
        let share = write_reports(folder, tests)? as f64 / (tests * FILES * METHODS * 10) as f64;
        println!("{tests} tests, each covering {:.1}% of the lines on average:", 100.0 * share);
        commit(folder, &(0..FILES).collect::<Vec<_>>(), "old")?;
        let recording = measure(folder, "record report.xml --coverage lcov.info --build 1")?;
        commit(folder, &EDITED, "new")?;
        let (baseline, _) = median(folder, "order --repo .")?;
        let show = |what: &str, (seconds, megabytes): (f64, u64)| {
            println!("  {what:64} {seconds:6.2} s {:7.1}x {megabytes:5} MB", seconds / baseline);
        };
        let megabytes = |name: &str| fs::metadata(folder.join(name)).map(|file| file.len() >> 20);
        show(&format!("record, with {} MB of LCOV", megabytes("lcov.info")?), recording);
        for line in [
            "order --repo .",
            "order --policy total",
            "order --policy additional",
            "order --policy echelon",
            "order --policy echelon-time",
            "order --policy art",
            "order --policy coverage-genetic",
            "select",
            "select --objectives failures,ddu",
            "select --objectives ddu,coverage,failures,duration,tests",
        ] {
            show(line, median(folder, line)?);
        }
        let from_file =
            measure(folder, "order --coverage lines.txt --policy additional --store none")?;
        show(
            &format!("order --policy additional, from a matrix of {} MB", megabytes("lines.txt")?),
            from_file,
        );
    }
    Ok(())
}

/// Generates an LCOV report, a coverage matrix and a JUnit report. Returns the number of lines that
/// each test covers, summed over the tests.
fn write_reports(folder: &Path, tests: usize) -> Outcome<usize> {
    let create = |name: &str| File::create(folder.join(name)).map(BufWriter::new);
    let mut lcov = create("lcov.info")?;
    let mut matrix = create("lines.txt")?;
    let mut xml = create("report.xml")?;
    let generator = &mut Generator::seed_from_u64(1);
    let mut pairs = 0;
    write!(xml, "<testsuite>")?;
    for test in 0..tests {
        let class = format!("tests.test_part_{}", test / 20);
        let seconds = generator.random::<f64>().powi(4);
        let failure = if generator.random_bool(0.02) { "<failure/>" } else { "" };
        write!(
            xml,
            r#"<testcase classname="{class}" name="test_{test}" time="{seconds:.3}">{failure}</testcase>"#
        )?;
        writeln!(lcov, "TN:{class}.test_{test}")?;
        // Tests range from unit tests that run a few files to ones that start the whole system.
        let reach = 2.0 * 150_f64.powf(generator.random());
        for file in 0..FILES {
            let is_own = file == test % FILES;
            if !is_own && !generator.random_bool((reach / (file + 1) as f64).min(1.0)) {
                continue;
            }
            writeln!(lcov, "SF:/ci/work/{}", path(file))?;
            for method in 0..METHODS {
                if !generator.random_bool(if is_own { 0.95 } else { 1.0 - method as f64 / 15.0 }) {
                    continue;
                }
                writeln!(lcov, "FNDA:1,method_{method}")?;
                let blocks = BLOCKS.into_iter().zip([1.0, 0.9, 0.6, 0.3]);
                for line in blocks
                    .filter(|&(_, chance)| generator.random_bool(chance))
                    .flat_map(|block| block.0)
                {
                    writeln!(lcov, "DA:{},1", 1 + method * STRIDE + line)?;
                    write!(matrix, "{} ", (file * METHODS + method) * 10 + line)?;
                    pairs += 1;
                }
            }
            writeln!(lcov, "end_of_record")?;
        }
        writeln!(matrix)?;
    }
    write!(xml, "</testsuite>")?;
    [lcov, matrix, xml].iter_mut().try_for_each(Write::flush)?;
    Ok(pairs)
}

fn path(file: usize) -> String {
    format!("src/part_{}/file_{file}.py", file / 40)
}

/// Writes the generated source files with these numbers, with `word` on two lines of each, and
/// commits them.
fn commit(folder: &Path, files: &[usize], word: &str) -> Outcome<()> {
    let git = git2::Repository::init(folder)?;
    fs::write(folder.join(".git/info/exclude"), "/*.*\n")?;
    let mut index = git.index()?;
    for path in files.iter().map(|&file| path(file)) {
        let line =
            |line: usize| format!("{} = {line}\n", if line % 100 == 8 { word } else { "same" });
        fs::create_dir_all(folder.join(&path).parent().ok_or("a file has a folder")?)?;
        fs::write(folder.join(&path), (1..METHODS * STRIDE).map(line).collect::<String>())?;
        index.add_path(Path::new(&path))?;
    }
    index.write()?;
    let tree = git.find_tree(index.write_tree()?)?;
    let author = git2::Signature::now("A", "a@example.com")?;
    let parent = git.head().and_then(|head| head.peel_to_commit()).ok();
    git.commit(Some("HEAD"), &author, &author, word, &tree, &parent.iter().collect::<Vec<_>>())?;
    Ok(())
}

/// Runs a command, and returns its wall-clock seconds and its peak memory in megabytes.
fn measure(folder: &Path, line: &str) -> Outcome<(f64, u64)> {
    // `--strict` keeps a command from falling back on the history, which would be the wrong thing
    // to time.
    let strict = (!line.starts_with("record")).then_some("--strict");
    let used = support::measure(support::failfirst(folder, line).args(strict))?;
    Ok((used.wall_seconds, used.peak_megabytes as u64))
}

/// Measures a command several times, and returns the try with the median time. A command that takes
/// 2 seconds or more is measured only once.
fn median(folder: &Path, line: &str) -> Outcome<(f64, u64)> {
    let mut tries = vec![measure(folder, line)?];
    while tries.len() < TRIES && tries[0].0 < 2.0 {
        tries.push(measure(folder, line)?);
    }
    tries.sort_by(|one, other| one.0.total_cmp(&other.0));
    Ok(tries[tries.len() / 2])
}
