//! Mines one project: collects its CI jobs, exports their test results as a dataset, compares
//! ordering policies on it, and orders the tests for the next build.
//!
//! The output folder is meant to be published, so the store, which holds raw logs, is kept outside
//! it. The outputs are staged, and moved into place together at the end.

pub(super) mod choose_store_path;
mod data_package;
mod find_changes;
mod find_source_evidence;
pub mod harvest;
mod list_source_tests;

pub use data_package::{DataPackage, Unfetched};
pub use harvest::{Harvest, JobUsage, RepoSource};

use std::io::Write;
use std::path::{Path, PathBuf};

use failfirst_engine::history::{BuildCoverage, CurrentTests, History, HistorySummary};
use failfirst_engine::prioritize::{NextBuild, NextJob, Policy, Strategy};
use failfirst_engine::progress::Progress;
use failfirst_engine::replay::Scores;
use failfirst_engine::score::{Filter, TestBudget};
use serde::Serialize;

use super::compare::{Conclusion, DEFAULT_METRICS, Design, NamedHistory, Replayer, Study};
use super::report::{HistoryDetails, REPORT, write_html};
use crate::assemble::Assembled;
use crate::common::files::{
    OwnedOutputs, StagingFolder, UniqueFileNames, remove_temporary_files_beside, write_atomically,
    write_json,
};
use crate::dataset::export::{short_project_name, write_csv, write_parquet};
use crate::dataset::load::require_usable_jobs;
use crate::dataset::results::card;
use crate::dataset::{coleman, jobs_table};
use crate::error::Error;
use crate::harvest::HarvestSummary;
use crate::live::PolicyTrainer;
use crate::store::{self, Store};
use data_package::{OrderFile, PACKAGE, Provenance};

const PARQUET: &str = "results.parquet";
const CSV: &str = "results.csv";
const JOBS: [&str; 2] = ["jobs.parquet", "jobs.csv"];
const CARD: &str = "card.md";
const COLEMAN: &str = "coleman";
const ORDERS: &str = "orders";
const AUDIT: &str = "audit.json";
/// The outputs, in the order that they are moved into place. The last has the others' checksums, so
/// its presence shows that they are complete.
const OUTPUTS: [&str; 10] =
    [PARQUET, CSV, JOBS[0], JOBS[1], CARD, COLEMAN, ORDERS, AUDIT, REPORT, PACKAGE];

/// The policies that `mine` always compares, besides those that the user names.
const BASELINES: [&str; 9] = [
    "auto",
    "frrmab",
    "ucb",
    "epsilon-greedy",
    "recent",
    "original",
    "random",
    "optimal",
    "optimal:objective=time",
];

/// The options of the `mine` command, for one project.
pub struct Mine {
    pub harvest: Harvest,
    pub out: PathBuf,
    /// The store's folder. By default, it is beside `out`.
    pub store: Option<PathBuf>,
    /// The policy that orders the next build.
    pub policy: Policy,
    /// Further policies to include in the comparison.
    pub other_policies: Vec<Policy>,
    pub runs: u64,
    pub seed: u64,
}

/// The result of mining one project, which `mine --json` prints.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MineOutcome {
    pub harvest: HarvestSummary,
    pub shape: HistorySummary,
    #[serde(flatten)]
    pub usage: JobUsage,
    #[serde(flatten)]
    pub conclusion: Conclusion,
    /// Each policy's scores, with no budget.
    pub replay: Vec<Scores>,
    /// The policy that ordered the tests for the next build.
    pub policy: String,
    /// The files that hold each variant's test order for the next build.
    pub orders: Vec<OrderFile>,
    /// The downloads that failed. Null if the outputs lack nothing.
    pub incomplete: Option<Unfetched>,
    #[serde(skip)]
    pub store: PathBuf,
    #[serde(skip)]
    pub study: Study,
}

impl Mine {
    /// Mines the project and writes the outputs.
    pub fn run(&self, progress: &dyn Progress) -> Result<MineOutcome, Error> {
        if self.policy.is_oracle() {
            return Err(Error::OraclePolicy(self.policy.to_string()));
        }
        let folder = choose_store_path::choose(&self.out, self.store.as_deref())?;
        self.outputs().check()?;
        remove_temporary_files_beside(&self.out.join(PACKAGE));
        self.move_inner_store(&folder, progress)?;
        let (store, harvested) = self.harvest.fill_store(&folder, progress)?;
        let assembled = self.harvest.assemble(&store, &harvested, progress)?;
        let assembled = require_usable_jobs(assembled, &folder)?;
        let Assembled { history, audit } = &assembled;

        let named = NamedHistory { name: &audit.project, history, fingerprint: None };
        let study = Study::run(self.design(), &[named], &mut Replayer::new(progress, None), None)?;
        let orders = self.write(&assembled, &study)?;
        let results = &study.histories[0];
        Ok(MineOutcome {
            harvest: harvested,
            shape: HistorySummary::of(history),
            incomplete: Unfetched::of(audit),
            store: folder,
            usage: assembled.audit.into(),
            conclusion: Conclusion::of(&results.best),
            replay: results.scenarios.iter().flat_map(|scenario| scenario.scores.clone()).collect(),
            policy: self.policy.to_string(),
            orders,
            study,
        })
    }

    /// Returns the output files. They may be replaced only if the checksums show that `mine` wrote
    /// them.
    fn outputs(&self) -> OwnedOutputs {
        OwnedOutputs::with_manifest(&self.out, &OUTPUTS, DataPackage::checksums)
    }

    /// Moves the default store out of the output folder, so that its raw logs are not published.
    /// It goes beside the folder or, if nothing can be created there, into `store`.
    fn move_inner_store(&self, store: &Path, progress: &dyn Progress) -> Result<(), Error> {
        let inner = self.out.join(store::DEFAULT_FOLDER);
        if inner.is_dir() {
            let target = match choose_store_path::beside(&self.out) {
                Err(Error::File(_)) => store.to_owned(),
                beside => beside?,
            };
            Store::relocate(&inner, &target)?;
            let [from, to] = [inner.display(), target.display()];
            progress.note(&format!("moved the store {from} to {to}, since it holds raw logs"));
        }
        Ok(())
    }

    /// Returns the comparison that `mine` makes: the named policies and the baselines, with no
    /// budget.
    fn design(&self) -> Design {
        let baselines = BASELINES.iter().filter_map(|name| name.parse().ok());
        let mut policies = vec![self.policy.clone()];
        for policy in self.other_policies.iter().cloned().chain(baselines) {
            if !policies.contains(&policy) {
                policies.push(policy);
            }
        }
        Design {
            policies,
            budgets: vec![TestBudget::default()],
            strategies: Strategy::BOTH.to_vec(),
            filters: vec![Filter::All],
            metrics: DEFAULT_METRICS.to_vec(),
            runs: self.runs,
            seed: self.seed,
        }
    }

    /// Writes every output, and returns the order files. All are staged before any is moved into
    /// place, and the data package, which has their checksums, comes last.
    fn write(&self, assembled: &Assembled, study: &Study) -> Result<Vec<OrderFile>, Error> {
        let Assembled { history, audit } = assembled;
        let staging = StagingFolder::beside(&self.out.join(PACKAGE))?;
        let root = staging.root();
        write_parquet(history, &root.join(PARQUET))?;
        write_csv(history, &root.join(CSV))?;
        JOBS.iter().try_for_each(|name| jobs_table::write(audit, &root.join(name)))?;
        write_atomically(&root.join(CARD), |file| {
            file.write_all(card::render(history, audit).as_bytes())
        })?;
        coleman::write(history, short_project_name(&audit.project), &root.join(COLEMAN))?;
        write_json(&root.join(AUDIT), audit)?;
        let details = HistoryDetails { history, audit: Some(audit), notes: &[] };
        write_html(&root.join(REPORT), &audit.project, study, &[details])?;
        let orders = self.write_orders(history, root)?;
        let provenance = Provenance {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            incomplete: Unfetched::of(audit),
            rules: self.harvest.config.masked(),
            policy: self.policy.to_string(),
            seed: self.seed,
            orders: orders.clone(),
        };
        write_json(&root.join(PACKAGE), &DataPackage::scan(root, &audit.project, provenance)?)?;

        self.outputs().replace_all(&staging)?;
        Ok(orders)
    }

    /// Writes each variant's test order for the next build below `root`, both as learned from that
    /// variant alone (VTS) and from all variants together (WTS).
    fn write_orders(&self, history: &History, root: &Path) -> Result<Vec<OrderFile>, Error> {
        let last = history.builds().iter().rev().find_map(|build| build.coverage.clone());
        let coverage = last.map(|last| BuildCoverage { mapped_change: None, ..last });
        let mut files = Vec::new();
        for strategy in Strategy::BOTH {
            let mut orderer =
                PolicyTrainer { policy: &self.policy, strategy, seed: self.seed }.untrained()?;
            orderer.learn(history);
            let mut names = UniqueFileNames::default();
            for variant in history.variants() {
                let tests = orderer.current_tests(variant).map_or(&[][..], CurrentTests::tests);
                let (lines, groups): (Vec<_>, Vec<_>) =
                    history.names().group_by_printed_name(tests).into_iter().unzip();
                let budget = &TestBudget::default();
                let build = NextBuild { coverage: coverage.as_ref(), ..NextBuild::default() };
                let order = orderer.order(&NextJob { variant, build, budget, groups: &groups });
                let mut order = order.iter().map(|step| lines[step.group]);
                let variant = history.variant_name(variant);
                let path = format!("{ORDERS}/{}/{}.txt", strategy.as_str(), names.claim(variant));
                write_atomically(&root.join(&path), |file| {
                    order.try_for_each(|name| writeln!(file, "{name}"))
                })?;
                files.push(OrderFile { strategy, variant: variant.to_owned(), path });
            }
        }
        Ok(files)
    }
}
