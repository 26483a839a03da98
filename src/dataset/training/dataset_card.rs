//! Renders the Markdown card that describes a training dataset: its source, rows and biases.
//!
//! A card is meant to be published, so it holds no local path. Nor does it say when it was made, so
//! the same history always gives the same card.

use failfirst_engine::features::{FEATURES, Feature, STUDY_FEATURES};
use failfirst_engine::history::{History, HistorySummary, Job, JobStatus};

use super::options::{FileFormat, Label, Options};
use super::split::Part;
use super::summary::{PartCounts, TrainingSummary};
use crate::dataset::labels;

/// Returns the dataset card: a Markdown description of a training dataset's source, rows, features
/// and biases. `source` is what the card calls the project or dataset that the rows came from.
pub(super) fn render(
    history: &History,
    source: &str,
    format: FileFormat,
    options: &Options,
    written: &TrainingSummary,
) -> String {
    let summary = HistorySummary::of(history);
    let rows: usize = written.parts.values().map(|part| part.rows).sum();
    let period = summary.first_start.zip(summary.last_start);
    let period = period.map_or("Unknown".to_owned(), |(first, last)| {
        format!("{} to {}", first.strftime("%F"), last.strftime("%F"))
    });
    let part = |(part, counts): (&Part, &PartCounts)| {
        let PartCounts { first_build, last_build, groups, rows, positive, .. } = counts;
        let part = part.as_str();
        let first = escape(first_build);
        let last = escape(last_build);
        format!("| {part} | {first} | {last} | {groups} | {rows} | {positive} |\n")
    };
    let feature = |(number, feature): (usize, &Feature)| {
        let null = 100.0 * (rows - written.known[feature.name]) as f64 / rows as f64;
        format!("| {number} | `{}` | {} | {null:.1}% |\n", feature.name, feature.description)
    };
    format!(
        "# Test ranking features: {source}\n\n\
         A row is one test in one job, and a query group is one job: one variant of one build. A row's\n\
         features come from earlier builds and from its own build's code change, never from its results.\n\n\
         ## Source\n\n\
         | | |\n|---|---|\n\
         | History | {source} |\n\
         | Made by | failfirst {version} |\n\
         | Period | {period} |\n\
         | Builds | {builds}, of which {failing} have a failure |\n\
         | Variants | {variants} |\n\
         | Tests | {tests} |\n\n\
         The terms of the history's source apply to this dataset too.\n\n\
         ## Rows\n\n{choices}\n\
         | Split | First build | Last build | Groups | Rows | Labelled 1 |\n|---|---|---|---|---|---|\n{parts}\n\
         ## Features\n\n\
         The first {STUDY_FEATURES} are those of the SAP HANA study. Builds and runs are those of the row's own variant.\n\n\
         | Number | Name | Meaning | Null |\n|---|---|---|---|\n{features}\n\
         ## Known biases\n\n{biases}",
        source = escape(source),
        version = env!("CARGO_PKG_VERSION"),
        builds = summary.counts.builds,
        failing = summary.counts.failing_builds,
        variants = summary.variants,
        tests = summary.counts.tests,
        choices = list(choices(format, options)),
        parts = written.parts.iter().map(part).collect::<String>(),
        features = (1..).zip(&FEATURES).map(feature).collect::<String>(),
        biases = list(biases(history, &summary, options, written)),
    )
}

/// Returns the dataset card's sentence about each export option that shaped the training rows, and
/// `None` for each option that was not used.
fn choices(format: FileFormat, options: &Options) -> Vec<Option<String>> {
    let Options { label, split, failing_only, balanced, seed } = options;
    let label = match label {
        Label::Failed => "failed",
        Label::FirstFailure => "failed, and either is new or passed its previous run",
        Label::NotFlaky => "failed, and is not known to be flaky in that job",
    };
    let columns = match format {
        FileFormat::LibSvm => {
            "A line is `label qid:GROUP NUMBER:VALUE ... # [build, variant, test]`. A null is left out, and some readers take that for 0."
        }
        _ => {
            "Every column whose name begins with `label` reveals the outcome. Leave them all out of a model's inputs."
        }
    };
    let sampling = format!(
        "Each job in the training split keeps as many rows labelled 0 as rows labelled 1, drawn with seed {seed}."
    );
    let rule = |column: &str, rule: &str| {
        (format != FileFormat::LibSvm).then(|| format!("`{column}`: {rule}"))
    };
    vec![
        Some(format!("The label is 1 if the test {label}.")),
        split.as_ref().map(|split| format!("The builds are split in their order, at {split}.")),
        failing_only.then(|| "Only jobs with a row labelled 1 are kept.".to_owned()),
        balanced.then_some(sampling),
        Some(columns.to_owned()),
        rule("label_first_failure", labels::FIRST_FAILURE),
        rule("label_flaky_failure", labels::FLAKY_FAILURE),
        rule("label_mass_failure", labels::MASS_FAILURE),
    ]
}

/// Returns the dataset card's sentence about each known bias that the training dataset has, and
/// `None` for each that it does not have.
fn biases(
    history: &History,
    summary: &HistorySummary,
    options: &Options,
    written: &TrainingSummary,
) -> Vec<Option<String>> {
    let builds = history.builds().len();
    let jobs = history.jobs();
    let counts = &summary.counts;
    let unless_none = |count: usize, of: usize, text: &str| {
        (count > 0).then(|| format!("{count} of {of} {text}"))
    };
    let starts: Vec<_> =
        history.build_starts().into_iter().filter_map(|(_, start)| start).collect();
    let undated = match starts.len() {
        0 => {
            "builds have no date, so the windows of 10, 30 and 90 days are 10, 30 and 90 builds long."
        }
        _ => "builds have no date, and use the previous build's date.",
    };
    let sum = |count: fn(&PartCounts) -> usize| written.parts.values().map(count).sum();
    let cut_short = |job: &&Job| job.status == Some(JobStatus::Incomplete);
    let unchanged = history.builds().iter().filter(|build| build.change.is_none()).count();
    let out_of_order = starts.windows(2).filter(|pair| pair[1] < pair[0]).count();
    vec![
        unless_none(sum(|part| part.failures - part.first_failures), sum(|part| part.failures), "failures follow a failure of the same test, so the last verdict alone predicts them. Score first failures too."),
        (options.failing_only || options.balanced).then(|| "Rows were chosen by their labels, so a model's scores are not failure probabilities.".to_owned()),
        unless_none(unchanged, builds, "builds have no known code change, so their change features are null."),
        unless_none(builds - history.builds_with_coverage(), builds, "builds have no earlier coverage, so `change_coverage` is null there."),
        unless_none(builds - starts.len(), builds, undated),
        unless_none(out_of_order, builds, "builds are dated before the build that they follow, as after a restart. A window ends at the first build that is too old."),
        unless_none(counts.unknown_durations, counts.results, "results have no duration, and are left out of the duration features."),
        unless_none(jobs.iter().filter(cut_short).count(), jobs.len(), "jobs were cut short, and lack the tests that they did not reach."),
        unless_none(counts.inferred_results, counts.results, "results are passes that were inferred, since the runner did not name them."),
        unless_none(counts.unscored_jobs, jobs.len(), "jobs have no complete list of tests. They count in the features, and have no rows."),
        Some("Only tests that ran have rows. A runner that stops at a failure leaves the later tests out.".to_owned()),
        Some("A flaky failure counts in the features like any other, and is marked only where a retry or a second build of its commit shows it.".to_owned()),
        Some("Builds of all branches form one sequence, and each build's features use every earlier build. In real CI, some of those builds may still have been running.".to_owned()),
    ]
}

/// Formats the items that are present as a Markdown list.
fn list(items: Vec<Option<String>>) -> String {
    items.into_iter().flatten().map(|item| format!("- {item}\n")).collect()
}

/// Escapes a name for the dataset's Markdown card, including the characters that a website would
/// turn into a link, mention or emoji.
fn escape(name: &str) -> String {
    crate::common::table::escape_markdown(name, "!:@")
}
