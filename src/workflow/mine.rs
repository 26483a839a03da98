//! The main job: harvest, assemble, export, replay, and order the next build.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::changes::harvest_with_changes;
use super::experiment::holds_experiment;
use super::export::{system_name, write_csv, write_parquet};
use super::harvest::assemble_after;
use super::live::Learner;
use super::{Code, Error, Package, REPORT, Usage, usable, write_json};
use crate::config::Config;
use crate::dataset::assemble::{Assembled, Audit};
use crate::dataset::coleman;
use crate::files::{
    AtPath, FileError, FileNames, Staging, check_replaceable, remove_abandoned_beside, write_whole,
};
use crate::harvest::{Harvested, Source};
use crate::history::{CurrentTests, History, Recalled, Shape};
use crate::prioritize::{NextBuild, NextJob, Policy, Strategy};
use crate::progress::Progress;
use crate::replay::Scores;
use crate::report::html::{self, Background};
use crate::score::{Allowance, Filter};
use crate::store;
use crate::study::{Conclusion, DEFAULT_METRICS, Design, Player, Study, Subject};

const PARQUET: &str = "results.parquet";
const CSV: &str = "results.csv";
const COLEMAN: &str = "coleman";
const ORDERS: &str = "orders";
const AUDIT: &str = "audit.json";
const PACKAGE: &str = "datapackage.json";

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
    #[serde(skip)]
    pub study: Study,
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
        let Assembled { history, audit } =
            usable(assemble_after(&harvested, &store, &self.config, progress)?, &folder)?;

        let subject = Subject { name: store.project(), history: &history, fingerprint: None };
        let study = Study::run(self.design(), &[subject], &mut Player::new(progress, None), None)?;
        let orders = self.write(&history, &audit, &study)?;
        let panels = study.findings.iter().flat_map(|findings| &findings.panels);
        Ok(Mined {
            harvest: harvested,
            shape: Shape::of(&history),
            usage: audit.into(),
            conclusion: study.findings[0].conclusion(),
            replay: panels.flat_map(|panel| panel.scores.clone()).collect(),
            policy: self.policy.to_string(),
            orders,
            study,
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
        let report = self.out.join(REPORT);
        html::check_replaceable(&report)?;
        if holds_experiment(&self.out) {
            return Err(io::Error::other("it is an experiment's; choose another --out"))
                .at("replace", &report);
        }
        let folders = [PARQUET, CSV, AUDIT, PACKAGE].map(|file| self.out.join(file));
        folders
            .iter()
            .filter(|path| path.is_dir())
            .try_for_each(|folder| check_replaceable(folder, |_| false))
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
        remove_abandoned_beside(&self.out.join(PACKAGE));
        let staging = Staging::beside(&self.out.join(PACKAGE))?;
        let root = staging.root();
        write_parquet(history, &root.join(PARQUET))?;
        write_csv(history, &root.join(CSV))?;
        coleman::write(history, system_name(&audit.project), &root.join(COLEMAN))?;
        write_json(&root.join(AUDIT), audit)?;
        let background = Background { history, audit: Some(audit), notes: &[] };
        html::write(&root.join(REPORT), &audit.project, study, &[background])?;
        let orders = self.write_orders(history, root)?;
        write_json(&root.join(PACKAGE), &Package::describe(root, &audit.project, self, &orders)?)?;

        staging.publish_all(&[PARQUET, CSV, COLEMAN, ORDERS, AUDIT, REPORT, PACKAGE], &self.out)?;
        Ok(orders)
    }

    fn write_orders(&self, history: &History, root: &Path) -> Result<Vec<OrderFile>, Error> {
        let last = history.builds().iter().rev().find_map(|build| build.coverage.clone());
        let (mut files, coverage) =
            (Vec::new(), last.map(|last| Recalled { carried: None, ..last }));
        for strategy in Strategy::BOTH {
            let mut learned =
                Learner { policy: &self.policy, strategy, seed: self.seed }.fresh()?;
            learned.learn(history);
            let mut names = FileNames::default();
            for variant in history.variants() {
                let tests = learned.current(variant).map_or(&[][..], CurrentTests::tests);
                let groups = &Vec::from_iter(tests.iter().map(|&test| vec![test]));
                let allowance = &Allowance::default();
                let build = NextBuild { coverage: coverage.as_ref(), ..NextBuild::default() };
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
