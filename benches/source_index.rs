//! Times `order` in a generated repository, with a cold and a warm source index, beside `git grep`.
//!
//!     cargo bench --bench source_index -- [FILES]
//!
//! It runs at that many files, 20,000 by default, and at a tenth as many. It needs `git`.

mod support;

use std::fmt::Write as _;
use std::fs;
use std::path::Path;
use std::process::Command;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use support::{Outcome, Used, failfirst, measure};

const FILES_PER_FOLDER: usize = 20;
/// One class in this many is a test.
const TEST_EVERY: usize = 5;
const METHODS: usize = 14;
const VOCABULARY: f64 = 5000.0;
const COMMITS: usize = 50;
const TRIES: usize = 7;

fn main() -> Outcome<()> {
    let files = support::arguments().first().map_or(Ok(20_000), |number| number.parse())?;
    let small = run(files / 10)?;
    let large = run(files)?;
    println!(
        "| {files} files | Wall time | Over `git grep` | Against a tenth | Peak |\n|---|---|---|---|---|"
    );
    let names =
        ["`git grep`", "`order`, with no store", "`order`, cold cache", "`order`, warm cache"];
    for ((name, small), used) in names.iter().zip(small).zip(large) {
        println!(
            "| {name} | {:.0} ms | {:.1} | {:.1} | {:.0} MB |",
            1000.0 * used.wall_seconds,
            used.wall_seconds / large[0].wall_seconds,
            used.wall_seconds / small.wall_seconds,
            used.peak_megabytes
        );
    }
    Ok(())
}

/// Returns the median run of `git grep`, and of `order` with no store, a cold cache and a warm one.
fn run(files: usize) -> Outcome<[Used; 4]> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let generator = &mut ChaCha8Rng::seed_from_u64(1);
    let edit = |file: usize, generator: &mut ChaCha8Rng| -> Outcome<()> {
        let path = folder.join(format!("src/{}.java", class(file).replace('.', "/")));
        fs::create_dir_all(path.parent().ok_or("no folder")?)?;
        Ok(fs::write(path, source(file, files, generator))?)
    };
    (0..files).try_for_each(|file| edit(file, generator))?;
    let tests: Vec<_> = (0..files).step_by(TEST_EVERY).map(class).collect();
    let case = |class: &String| format!(r#"<testcase classname="{class}" name="runs" time="1"/>"#);
    fs::write(
        folder.join("report.xml"),
        format!("<testsuite>{}</testsuite>", tests.iter().map(case).collect::<String>()),
    )?;
    fs::write(folder.join("tests.txt"), tests.join("\n"))?;
    measure(&mut git(folder, "init -q -b main"))?;
    measure(&mut git(folder, "add src"))?;
    for _ in 0..COMMITS {
        edit(generator.random_range(0..files), generator)?;
        measure(&mut git(folder, "commit -qam edit"))?;
    }
    measure(&mut git(folder, "gc -q"))?;
    measure(&mut failfirst(folder, "record report.xml --build 1"))?;

    let mut tries = Vec::new();
    for _ in 0..TRIES {
        let order = |store: &str| {
            measure(&mut failfirst(folder, &format!("order --tests tests.txt --store {store}")))
        };
        let grep = measure(&mut git(folder, &format!("grep -lw {}", name(1))))?;
        let no_store = order("nowhere")?;
        fs::remove_dir_all(folder.join(".failfirst/cache"))?;
        let cold = order(".failfirst")?;
        edit(generator.random_range(0..files), generator)?;
        tries.push([grep, no_store, cold, order(".failfirst")?]);
    }
    Ok(std::array::from_fn(|index| {
        tries.sort_by(|one, other| one[index].wall_seconds.total_cmp(&other[index].wall_seconds));
        tries[TRIES / 2][index]
    }))
}

fn git(folder: &Path, line: &str) -> Command {
    let mut command = Command::new("git");
    command.args([
        "-c",
        "user.name=bench",
        "-c",
        "user.email=bench@example.com",
        "-c",
        "gc.auto=0",
    ]);
    command.current_dir(folder).args(line.split(' '));
    command
}

/// Spells a number as a capitalized word.
fn word(number: usize) -> String {
    let digits =
        (number + 100).to_string().into_bytes().into_iter().map(|digit| usize::from(digit - b'0'));
    let syllables =
        digits.map(|digit| ["ba", "co", "di", "fu", "ga", "li", "mo", "nu", "pa", "to"][digit]);
    format!("W{}", syllables.collect::<String>())
}

fn name(file: usize) -> String {
    let suffix = if file.is_multiple_of(TEST_EVERY) { "Test" } else { "" };
    format!("{}{}{suffix}", word(file % 997), word(file / 997))
}

fn class(file: usize) -> String {
    let folder = file / FILES_PER_FOLDER;
    format!("module{}.package{folder}.{}", folder / FILES_PER_FOLDER, name(file))
}

/// Generates a class of about 7 KB, which uses other classes and words of very unequal frequency.
fn source(file: usize, files: usize, generator: &mut ChaCha8Rng) -> String {
    let used: Vec<_> = (0..8).map(|_| name(generator.random_range(0..files))).collect();
    let mut identifier = || format!("get{}", word(VOCABULARY.powf(generator.random()) as usize));
    let mut text = format!("public class {} {{\n", name(file));
    for method in 0..METHODS {
        let _ = writeln!(text, "    public void {}() {{", identifier());
        for line in 0..6 {
            let class = &used[(method + line) % used.len()];
            let _ = writeln!(
                text,
                "        {class} {} = {}.{}(value, {line});",
                identifier(),
                identifier(),
                identifier()
            );
        }
        text += "    }\n\n";
    }
    text + "}\n"
}
