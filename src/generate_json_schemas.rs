//! `schemas/` is generated from the types. `UPDATE_SCHEMAS=1 cargo test schemas` rewrites it.

use std::fs;

use failfirst_engine::{history, replay};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, schema_for};
use serde_json::Value;

use crate::common::config;
use crate::common::table::Field;
use crate::study::{compare, corpus, experiment, mine, screen_candidate_project};
use crate::{assemble, dataset, harvest, live, source, store};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/schemas");

fn output<T: JsonSchema>() -> Value {
    SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>().into()
}

#[test]
fn schemas_are_up_to_date() {
    let schemas = [
        ("audit.schema.json", output::<assemble::Audit>()),
        ("blame.schema.json", output::<live::BlamedTest>()),
        ("change.schema.json", output::<history::Change>()),
        ("coleman.table.json", Field::table_schema(dataset::coleman::FIELDS)),
        ("config.schema.json", schema_for!(config::Config).into()),
        ("corpus.schema.json", output::<corpus::CatalogEntry>()),
        ("corpus-catalog.table.json", Field::table_schema(corpus::write_catalog::CATALOG_FIELDS)),
        ("datapackage.schema.json", output::<mine::DataPackage>()),
        ("discover.schema.json", output::<screen_candidate_project::ProjectSample>()),
        ("experiment.schema.json", output::<experiment::ExperimentOutcome>()),
        (
            "experiment-builds.table.json",
            Field::table_schema(&compare::result_files::write_build_scores::build_fields()),
        ),
        ("experiment-plan.schema.json", schema_for!(compare::PlanFile).into()),
        ("experiment-provenance.schema.json", output::<experiment::Provenance>()),
        (
            "experiment-statistics.table.json",
            Field::table_schema(compare::result_files::write_statistics::STATISTICS_FIELDS),
        ),
        (
            "experiment-summary.table.json",
            Field::table_schema(&compare::result_files::write_summary::summary_fields()),
        ),
        (
            "experiment-timings.table.json",
            Field::table_schema(&compare::result_files::write_summary::timing_fields()),
        ),
        ("export.schema.json", output::<dataset::export::ExportSummary>()),
        ("extract.schema.json", output::<harvest::extract::ExtractedFile>()),
        ("features.table.json", Field::table_schema(&dataset::training::fields())),
        ("harvest.schema.json", output::<mine::harvest::HarvestOutcome>()),
        ("jobs.table.json", Field::table_schema(dataset::jobs_table::FIELDS)),
        ("mine.schema.json", output::<mine::MineOutcome>()),
        ("order.schema.json", output::<live::OrderedTest>()),
        ("order-runner.schema.json", output::<live::RunnerArguments>()),
        ("orders.table.json", Field::table_schema(dataset::replayed_orders_csv::ORDER_FIELDS)),
        ("plan.schema.json", output::<live::ShardPlan>()),
        ("record.schema.json", output::<live::RecordOutcome>()),
        ("replay.schema.json", output::<replay::Scores>()),
        ("replay-faults.schema.json", output::<replay::FaultScores>()),
        ("replay-select.schema.json", output::<replay::SelectionScores>()),
        ("results.table.json", Field::table_schema(dataset::results::FIELDS)),
        ("retecs.table.json", Field::table_schema(dataset::retecs::FIELDS)),
        ("rtptorrent.table.json", Field::table_schema(dataset::rtptorrent::FIELDS)),
        ("select.schema.json", output::<live::SelectOutcome>()),
        ("stats.schema.json", output::<history::HistorySummary>()),
        ("stats-coverage.schema.json", output::<source::coverage::CoverageSummary>()),
        ("stats-tests.schema.json", output::<history::TestProfile>()),
        ("store-change.schema.json", output::<store::ChangeRecord>()),
        ("store-check.schema.json", output::<store::CheckOutcome>()),
        ("store-coverage.schema.json", output::<store::CoverageRecord>()),
        ("store-job.schema.json", output::<store::JobRecord>()),
        ("store-merge.schema.json", output::<store::MergeOutcome>()),
        ("store-prune.schema.json", output::<store::PruneOutcome>()),
        ("store-recorded.schema.json", output::<store::RecordedResults>()),
        ("store-run.schema.json", output::<store::RunRecord>()),
        ("store-runner-fact.schema.json", output::<store::RunnerRecord>()),
        ("store-source-tests.schema.json", output::<Vec<store::SourceTest>>()),
        ("store.schema.json", output::<store::Manifest>()),
        ("tcp-ci-builds.table.json", Field::table_schema(dataset::tcp_ci::BUILD_FIELDS)),
        ("tcp-ci.table.json", Field::table_schema(dataset::tcp_ci::FIELDS)),
    ];
    for (name, schema) in &schemas {
        let path = format!("{FOLDER}/{name}");
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write(&path, format!("{schema:#}\n")).unwrap();
        }
        let saved: Value = serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap();
        assert!(saved == *schema, "{name} is out of date; run UPDATE_SCHEMAS=1 cargo test schemas");
    }
    assert_eq!(fs::read_dir(FOLDER).unwrap().count(), schemas.len());
}
