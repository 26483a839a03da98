//! Renders the Markdown card of a mined dataset: what its rows are, and the rule of each label.

use failfirst_engine::history::{History, HistorySummary, ResultClassifier, ResultFlags};

use crate::assemble::Audit;
use crate::common::table::escape_markdown;
use crate::dataset::labels;

/// Returns the card of a history that was assembled with this audit.
pub fn render(history: &History, audit: &Audit) -> String {
    let counts = HistorySummary::of(history).counts;
    let mut failures: Vec<ResultFlags> = Vec::new();
    for variant in history.variants() {
        let mut classifier = ResultClassifier::new(history, variant);
        let flags = history.jobs_of(variant).flat_map(|job| classifier.classify(job));
        failures.extend(flags.map(|(_, flags)| flags).filter(|flags| flags.failed));
    }
    let label = |name: &str, rule: &str, has: fn(ResultFlags) -> bool| {
        format!(
            "| `{name}` | {rule} | {} |\n",
            failures.iter().filter(|&&flags| has(flags)).count()
        )
    };
    format!(
        "# Test results: {project}\n\n\
         A row of `results` is one test in one variant of one build. A row of `jobs` is one CI job, used\n\
         or not. `datapackage.json` describes every column. The terms of the source apply to this dataset too.\n\n\
         ## Rows\n\n\
         - A test is {granularity}.\n\
         - {used} of {jobs} jobs are used, and {without_passes} of those do not name all of their passing tests.\n\
         - {inferred} of {results} rows are passes that were inferred, and have no duration. See `evidence`.\n\
         - {unscored} of {merged} pairs of a build and a variant have a `test_list` that is not `complete`. Such a list\n  \
           depends on the job's own outcome or on later ones, so learn from it, but do not score an order of it.\n\n\
         ## Labels\n\n\
         | Column | Rule | Of {failed} failures |\n|---|---|---|\n{first}{flaky}{mass}\n\
         A failure's kind, exception and signature are read from what its runner printed, and are empty where\n\
         that says too little. A suite has those of the commonest cause among its failed cases.\n",
        project = escape_markdown(&audit.project, "!:@"),
        granularity = audit.granularity,
        used = audit.jobs_used,
        jobs = audit.jobs.len(),
        without_passes = audit.jobs_without_passes,
        inferred = counts.inferred_results,
        results = counts.results,
        unscored = counts.unscored_jobs,
        merged = history.jobs().len(),
        failed = failures.len(),
        first = label("first_failure", labels::FIRST_FAILURE, ResultFlags::is_first_failure),
        flaky = label("flaky_failure", labels::FLAKY_FAILURE, |flags| flags.is_flaky_failure),
        mass = label("mass_failure", labels::MASS_FAILURE, |flags| flags.is_mass_failure),
    )
}
