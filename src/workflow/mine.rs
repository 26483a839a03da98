//! The main job: harvest, assemble, export, replay, and order the next build.

use std::io::Write;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::changes::harvest_with_changes;
use super::export::{system_name, write_csv, write_parquet};
use super::live::Learner;
use super::{Code, Error, Package, Usage, usable, write_json};
use crate::config::Config;
use crate::dataset::assemble::{Assembled, Audit, assemble};
use crate::dataset::coleman;
use crate::files::{AtPath, FileError, FileNames, Staging, check_replaceable, write_whole};
use crate::harvest::{Harvested, Source};
use crate::history::{CurrentTests, History, Shape};
use crate::prioritize::{NextBuild, NextJob, Policy, Strategy};
use crate::progress::Progress;
use crate::replay::{Plan, Scores, replay};
use crate::score::{Allowance, Filter};
use crate::store;

const PARQUET: &str = "results.parquet";
const CSV: &str = "results.csv";
const COLEMAN: &str = "coleman";
const ORDERS: &str = "orders";
const AUDIT: &str = "audit.json";
const PACKAGE: &str = "datapackage.json";

/// Every policy is shown beside these.
const YARDSTICKS: [&str; 8] =
    ["auto", "frrmab", "ucb", "epsilon-greedy", "recent", "original", "random", "optimal"];

pub struct Mine {
    pub source: Source,
    /// Where the builds' changes come from, if they are wanted.
    pub code: Option<Code>,
    pub out: PathBuf,
    /// By default, inside `out`.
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
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Mined {
    pub harvest: Harvested,
    pub shape: Shape,
    #[serde(flatten)]
    pub usage: Usage,
    /// With no budget.
    pub replay: Vec<Scores>,
    /// The policy that made the orders.
    pub policy: String,
    pub orders: Vec<OrderFile>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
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
        self.check_out()?;
        let folder = self.store.clone().unwrap_or_else(|| self.out.join(store::DEFAULT_FOLDER));
        let (from, into) =
            ((&self.source, self.code.as_ref()), (&*folder, self.project.as_deref()));
        let (store, harvested) = harvest_with_changes(from, into, &self.config, progress)?;
        let Assembled { history, mut audit } =
            usable(assemble(&store, &self.config, progress)?, &folder)?;
        audit.stray_files.extend(harvested.stray_files.iter().map(ToString::to_string));

        let scores = replay(store.project(), &history, &self.plan(), None, progress)?;
        let orders = self.write(&history, &audit)?;
        Ok(Mined {
            harvest: harvested,
            shape: Shape::of(&history),
            usage: audit.into(),
            replay: scores,
            policy: self.policy.to_string(),
            orders,
        })
    }

    /// Before any work: mining again replaces its own outputs, and nothing else.
    fn check_out(&self) -> Result<(), FileError> {
        let is_order = |path: &str| {
            Strategy::BOTH
                .iter()
                .any(|strategy| path.starts_with(&format!("{}/", strategy.as_str())))
                && path.ends_with(".txt")
        };
        coleman::check_replaceable(&self.out.join(COLEMAN))?;
        check_replaceable(&self.out.join(ORDERS), is_order)?;
        let folders = [PARQUET, CSV, AUDIT, PACKAGE].map(|file| self.out.join(file));
        folders
            .iter()
            .filter(|path| path.is_dir())
            .try_for_each(|folder| check_replaceable(folder, |_| false))
    }

    fn plan(&self) -> Plan {
        let yardsticks = YARDSTICKS.iter().filter_map(|name| name.parse().ok());
        let mut policies = vec![self.policy.clone()];
        for policy in self.rivals.iter().cloned().chain(yardsticks) {
            if policies.iter().all(|listed| listed.to_string() != policy.to_string()) {
                policies.push(policy);
            }
        }
        let allowances = vec![Allowance::default()];
        Plan {
            policies,
            allowances,
            strategy: None,
            filter: Filter::All,
            runs: self.runs,
            seed: self.seed,
        }
    }

    /// Makes every output before it puts any in place. The data package, with its checksums, is
    /// removed first and placed last, so that its presence vouches for the rest.
    fn write(&self, history: &History, audit: &Audit) -> Result<Vec<OrderFile>, Error> {
        let package = self.out.join(PACKAGE);
        let staging = Staging::beside(&package)?;
        let root = staging.root();
        write_parquet(history, &root.join(PARQUET))?;
        write_csv(history, &root.join(CSV))?;
        coleman::write(history, system_name(&audit.project), &root.join(COLEMAN))?;
        write_json(&root.join(AUDIT), audit)?;
        let orders = self.write_orders(history, root)?;
        write_json(&root.join(PACKAGE), &Package::describe(root, &audit.project, self, &orders)?)?;

        if package.is_file() {
            std::fs::remove_file(&package).at("replace", &package)?;
        }
        for name in [PARQUET, CSV, COLEMAN, ORDERS, AUDIT, PACKAGE] {
            staging.publish(name, &self.out.join(name))?;
        }
        Ok(orders)
    }

    fn write_orders(&self, history: &History, root: &Path) -> Result<Vec<OrderFile>, Error> {
        let mut files = Vec::new();
        for strategy in Strategy::BOTH {
            let mut learned =
                Learner { policy: &self.policy, strategy, seed: self.seed }.fresh()?;
            learned.learn(history);
            let mut names = FileNames::default();
            for variant in history.variants() {
                let tests = learned.current(variant).map_or(&[][..], CurrentTests::tests);
                let groups = &Vec::from_iter(tests.iter().map(|&test| vec![test]));
                let allowance = &Allowance::default();
                let build = NextBuild::default();
                let order = learned.order(&NextJob { variant, build, allowance, groups });
                let mut order = order.iter().map(|step| &history.test(tests[step.group]).name);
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
