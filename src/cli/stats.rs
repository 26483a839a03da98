//! `failfirst stats` describes a project's history of test results, its flaky, most failing and
//! slowest tests, or a coverage report.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use failfirst_engine::history::{HistorySummary, TestProfile};

use super::options::{StoreArgs, report_audit};
use super::{Console, Error};
use crate::common::format_numbers::counted;
use crate::common::text_table::TextTable;
use crate::live::OrderDependentUnit;
use crate::source::coverage::{CoverageSummary, describe_coverage};
use crate::study::report;

/// The number of tests that `stats --coverage` lists, those that cover the most lines first.
const LARGEST_TESTS: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  failfirst stats\n  failfirst stats out --tests --top 5")]
pub(super) struct Args {
    /// A file or folder in any dataset format [default: the store]
    dataset: Option<PathBuf>,
    /// Show the flaky, most failing and slowest tests, failures particular to one variant, and
    /// tests that depend on order; with --json, a line for every test
    #[arg(long)]
    tests: bool,
    /// Describe this per-test coverage instead: a report, or a folder of them; repeat for several
    #[arg(long, value_name = "FILE", conflicts_with_all = ["dataset", "tests", "store"])]
    coverage: Vec<PathBuf>,
    /// The most rows in each table of --tests
    #[arg(long, value_name = "N", default_value = "10", requires = "tests")]
    top: NonZeroUsize,
    #[command(flatten)]
    store: StoreArgs,
}

pub(super) fn run(args: Args, console: &Console) -> Result<(), Error> {
    if !args.coverage.is_empty() {
        let summary = describe_coverage(&args.coverage, console)?;
        return Ok(console.result(&[&summary], || coverage_text(&summary))?);
    }
    let source = args.store.source(args.dataset)?;
    let loaded = source.load(console)?;
    report_audit(&loaded, console);
    if args.tests {
        let mut profiles = TestProfile::for_each_test(&loaded.history);
        let dependent = OrderDependentUnit::find_all(&source)?;
        OrderDependentUnit::mark_profiles(&dependent, &loaded.history, &mut profiles);
        let has_variants = loaded.history.variants().len() > 1;
        let notable = || report::notable_tests(&profiles, has_variants, args.top.get());
        return Ok(console.result(&profiles, || notable() + &dependent_text(&dependent))?);
    }
    let summary = HistorySummary::of(&loaded.history);
    Ok(console.result(&[&summary], || report::history_summary(&loaded.name, &summary))?)
}

/// Formats a table of the test files or classes whose verdict has depended on the order of the
/// tests. The text is empty if there are none.
fn dependent_text(units: &[OrderDependentUnit]) -> String {
    if units.is_empty() {
        return String::new();
    }
    let mut grid =
        TextTable::new(2, ["unit", "variant", "times", "usual order until"].map(str::to_owned));
    for OrderDependentUnit { unit, variant, times, until, .. } in units {
        let unit = unit.clone().unwrap_or_else(|| "(no test was named)".to_owned());
        grid.push_row([unit, variant.clone(), times.to_string(), until.strftime("%F").to_string()]);
    }
    format!("\nOrder-dependent: had a different verdict in the usual order\n{grid}")
}

/// Formats a coverage report's totals, and a table of the tests that cover the most lines.
fn coverage_text(summary: &CoverageSummary) -> String {
    let CoverageSummary { formats, files, lines, covered_lines, tests, .. } = summary;
    let mut grid = TextTable::new(1, ["test", "lines", "methods"].map(str::to_owned));
    let mut largest: Vec<_> = tests.iter().collect();
    largest.sort_by_key(|(_, test)| Reverse(test.lines));
    for (name, test) in largest.into_iter().take(LARGEST_TESTS) {
        let methods = test.methods.map_or("-".to_owned(), |count| count.to_string());
        grid.push_row([name.clone(), test.lines.to_string(), methods]);
    }
    let files = if *files > 0 { format!(" in {}", counted(*files, "file")) } else { String::new() };
    let formats = formats.join(", ");
    let tests = counted(tests.len(), "test");
    let lines = counted(*lines, "line");
    format!(
        "{formats}: {tests}; {covered_lines} of {lines}{files} ran. The largest tests:\n\n{grid}"
    )
}
