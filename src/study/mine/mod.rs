//! The main job: harvest, assemble, export, replay, and order the next build.

pub mod changes;
pub mod harvest;
mod package;
pub mod raw_folder;

pub use changes::Code;
pub use harvest::Usage;
pub use package::{Incomplete, Package};

use std::io::Write;
use std::path::{Path, PathBuf};

use failfirst_engine::history::{CurrentTests, History, Recalled, Shape};
use failfirst_engine::prioritize::{NextBuild, NextJob, Policy, Strategy};
use failfirst_engine::progress::Progress;
use failfirst_engine::replay::Scores;
use failfirst_engine::score::{Allowance, Filter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::compare::{Conclusion, DEFAULT_METRICS, Design, Player, Study, Subject};
use super::report::html::{self, Background, REPORT};
use crate::assemble::{Assembled, Audit};
use crate::common::config::Config;
use crate::common::files::{
    FileNames, Outputs, Staging, remove_abandoned_beside, write_json, write_whole,
};
use crate::dataset::coleman;
use crate::dataset::export::{system_name, write_csv, write_parquet};
use crate::dataset::load::usable;
use crate::error::Error;
use crate::harvest::{Harvested, Source};
use crate::live::Learner;
use crate::store::{self, Store};
use changes::harvest_with_changes;
use harvest::assemble_after;
use package::PACKAGE;

const PARQUET: &str = "results.parquet";
const CSV: &str = "results.csv";
const COLEMAN: &str = "coleman";
const ORDERS: &str = "orders";
const AUDIT: &str = "audit.json";
/// The last vouches for the rest.
const OUTPUTS: [&str; 7] = [PARQUET, CSV, COLEMAN, ORDERS, AUDIT, REPORT, PACKAGE];

/// Every policy is shown beside these.
const YARDSTICKS: [&str; 9] = [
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

pub struct Mine {
    pub source: Source,
    /// Where the builds' changes come from, if they are wanted.
    pub code: Option<Code>,
    pub out: PathBuf,
    /// By default, beside `out`.
    pub store: Option<PathBuf>,
    pub project: Option<String>,
    pub config: Config,
    /// Orders the next build.
    pub policy: Policy,
    /// Further policies to compare with it.
    pub rivals: Vec<Policy>,
    pub runs: u64,
    pub seed: u64,
}

/// What `mine --json` prints.
#[derive(Serialize, JsonSchema)]
pub struct Mined {
    pub harvest: Harvested,
    pub shape: Shape,
    #[serde(flatten)]
    pub usage: Usage,
    #[serde(flatten)]
    pub conclusion: Conclusion,
    /// With no budget.
    pub replay: Vec<Scores>,
    /// The policy that made the orders.
    pub policy: String,
    pub orders: Vec<OrderFile>,
    /// Null unless the outputs lack something that the service failed to give.
    pub incomplete: Option<Incomplete>,
    #[serde(skip)]
    pub store: PathBuf,
    #[serde(skip)]
    pub study: Study,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OrderFile {
    pub strategy: Strategy,
    pub variant: String,
    /// Below the output folder.
    pub path: String,
}

impl Mine {
    pub fn run(&self, progress: &dyn Progress) -> Result<Mined, Error> {
        if self.policy.is_oracle() {
            return Err(Error::Oracle(self.policy.to_string()));
        }
        let folder = raw_folder::choose(&self.out, self.store.as_deref())?;
        self.outputs().check()?;
        remove_abandoned_beside(&self.out.join(PACKAGE));
        self.move_inner_store(&folder, progress)?;
        let from = (&self.source, self.code.as_ref());
        let into = (&*folder, self.project.as_deref());
        let (store, harvested) = harvest_with_changes(from, into, &self.config, progress)?;
        let Assembled { history, audit } =
            usable(assemble_after(&harvested, &store, &self.config, progress)?, &folder)?;

        let subject = Subject { name: &audit.project, history: &history, fingerprint: None };
        let study = Study::run(self.design(), &[subject], &mut Player::new(progress, None), None)?;
        let orders = self.write(&history, &audit, &study)?;
        let panels = study.findings.iter().flat_map(|findings| &findings.panels);
        Ok(Mined {
            harvest: harvested,
            shape: Shape::of(&history),
            incomplete: Incomplete::of(&audit),
            store: folder,
            usage: audit.into(),
            conclusion: study.findings[0].conclusion(),
            replay: panels.flat_map(|panel| panel.scores.clone()).collect(),
            policy: self.policy.to_string(),
            orders,
            study,
        })
    }

    fn outputs(&self) -> Outputs {
        Outputs::with_manifest(&self.out, &OUTPUTS, Package::checksums)
    }

    /// Moves a store out of the output folder: beside it or, if nothing can be there, into `store`.
    fn move_inner_store(&self, store: &Path, progress: &dyn Progress) -> Result<(), Error> {
        let inner = self.out.join(store::DEFAULT_FOLDER);
        if inner.is_dir() {
            let target = match raw_folder::beside(&self.out) {
                Err(Error::File(_)) => store.to_owned(),
                beside => beside?,
            };
            Store::relocate(&inner, &target)?;
            progress.note(&format!(
                "moved the store {} to {}, since it holds raw logs",
                inner.display(),
                target.display()
            ));
        }
        Ok(())
    }

    fn design(&self) -> Design {
        let yardsticks = YARDSTICKS.iter().filter_map(|name| name.parse().ok());
        let mut policies = vec![self.policy.clone()];
        for policy in self.rivals.iter().cloned().chain(yardsticks) {
            if !policies.contains(&policy) {
                policies.push(policy);
            }
        }
        Design {
            policies,
            allowances: vec![Allowance::default()],
            strategies: Strategy::BOTH.to_vec(),
            filters: vec![Filter::All],
            metrics: DEFAULT_METRICS.to_vec(),
            runs: self.runs,
            seed: self.seed,
        }
    }

    /// Makes every output before it puts any in place, and the data package with its checksums last.
    fn write(
        &self,
        history: &History,
        audit: &Audit,
        study: &Study,
    ) -> Result<Vec<OrderFile>, Error> {
        let staging = Staging::beside(&self.out.join(PACKAGE))?;
        let root = staging.root();
        write_parquet(history, &root.join(PARQUET))?;
        write_csv(history, &root.join(CSV))?;
        coleman::write(history, system_name(&audit.project), &root.join(COLEMAN))?;
        write_json(&root.join(AUDIT), audit)?;
        let background = Background { history, audit: Some(audit), notes: &[] };
        html::write(&root.join(REPORT), &audit.project, study, &[background])?;
        let orders = self.write_orders(history, root)?;
        write_json(&root.join(PACKAGE), &Package::describe(root, audit, self, &orders)?)?;

        self.outputs().replace_all(&staging)?;
        Ok(orders)
    }

    fn write_orders(&self, history: &History, root: &Path) -> Result<Vec<OrderFile>, Error> {
        let last = history.builds().iter().rev().find_map(|build| build.coverage.clone());
        let mut files = Vec::new();
        let coverage = last.map(|last| Recalled { carried: None, ..last });
        for strategy in Strategy::BOTH {
            let mut learned =
                Learner { policy: &self.policy, strategy, seed: self.seed }.fresh()?;
            learned.learn(history);
            let mut names = FileNames::default();
            for variant in history.variants() {
                let tests = learned.current(variant).map_or(&[][..], CurrentTests::tests);
                let (lines, groups): (Vec<_>, Vec<_>) =
                    history.names().by_printed_name(tests).into_iter().unzip();
                let allowance = &Allowance::default();
                let build = NextBuild { coverage: coverage.as_ref(), ..NextBuild::default() };
                let order = learned.order(&NextJob { variant, build, allowance, groups: &groups });
                let mut order = order.iter().map(|step| lines[step.group]);
                let variant = history.variant_name(variant);
                let path = format!("{ORDERS}/{}/{}.txt", strategy.as_str(), names.claim(variant));
                write_whole(&root.join(&path), |file| {
                    order.try_for_each(|name| writeln!(file, "{name}"))
                })?;
                files.push(OrderFile { strategy, variant: variant.to_owned(), path });
            }
        }
        Ok(files)
    }
}
