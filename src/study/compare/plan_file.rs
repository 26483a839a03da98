//! An experiment's plan file: its TOML format, and how it expands into a [`Design`].

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use failfirst_engine::prioritize::{Policy, Strategy};
use failfirst_engine::replay::DEFAULT_RUNS;
use failfirst_engine::score::{Budget, Filter, Metric, Overflow, TestBudget};
use serde::de::{DeserializeOwned, Error, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use toml::Spanned;

use super::{DEFAULT_METRICS, Design};

const MAX_POLICIES: usize = 1000;
/// The limit on the product of a plan's numbers of datasets, filters, budgets, policies and runs.
const MAX_RUNS: u64 = 1_000_000;

type ParsePolicy<'a> = dyn Fn(&str) -> Result<Policy, String> + 'a;

/// The contents of an experiment's TOML plan file. Every policy is replayed on every dataset, under
/// every budget, strategy and filter.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename = "Plan")]
pub struct PlanFile {
    /// The title of the report and the tables. By default, the plan file's name.
    pub title: Option<String>,
    /// The histories to replay.
    pub datasets: Vec<Dataset>,
    /// The policies to compare, each as `name` or `name:key=value,key=value`.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    policies: Vec<Spanned<String>>,
    /// Parameter sweeps, each of which adds a policy for every combination of its options' values.
    #[serde(default)]
    sweeps: Vec<Sweep>,
    /// The test budgets to try: how much of each build's tests may run, such as `50%`, `10m` or
    /// `200tests`.
    #[serde(default = "no_budget")]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    budgets: Vec<Parsed<Budget>>,
    /// What happens when a test does not fit the budget. For a budget such as `10m`, the default is
    /// `planned`: tests are picked beforehand by their expected durations. For a percentage it is
    /// `skip`: that test is left out, and later ones may still run.
    #[cfg_attr(test, schemars(with = "Option<Overflow>"))]
    overflow: Option<AnyCase<Overflow>>,
    /// The strategies to try on datasets that have several variants: `vts` learns from each variant
    /// separately, and `wts` from all together.
    #[serde(default = "both_strategies")]
    #[cfg_attr(test, schemars(with = "Vec<Strategy>"))]
    strategies: Vec<AnyCase<Strategy>>,
    /// The filters that choose which failures are scored. The best policy is picked under the
    /// first.
    #[serde(default = "no_filter")]
    #[cfg_attr(test, schemars(with = "Vec<Filter>"))]
    filters: Vec<AnyCase<Filter>>,
    /// The metrics that policies are compared by. The first that applies picks the best policy
    /// (APFDc needs durations, for example), and later ones break ties.
    #[serde(default = "default_metrics")]
    #[cfg_attr(test, schemars(with = "Vec<Metric>"))]
    metrics: Vec<AnyCase<Metric>>,
    /// How many times each policy is replayed, with different random draws.
    #[serde(default = "default_runs")]
    #[cfg_attr(test, schemars(range(min = 1, max = MAX_RUNS)))]
    runs: u64,
    /// The seed of the random draws.
    #[serde(default)]
    seed: u64,
}

/// A dataset's file or folder, or a store. A relative path starts from `--data`, which is by
/// default the plan's folder.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = r#"a dataset is "PATH", or { path = "PATH", name = "NAME" }"#)]
pub enum Dataset {
    Path(PathBuf),
    Named { path: PathBuf, name: Option<String> },
}

/// A parameter sweep over one policy's options.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Sweep {
    /// The policy's name, with any options that stay fixed.
    policy: String,
    /// The values to try for each option.
    #[serde(flatten)]
    options: BTreeMap<String, Vec<Scalar>>,
}

/// A value of a policy's option in a plan file: a number, a boolean or a string.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "give a number, or text in quotes")]
enum Scalar {
    Integer(i64),
    Number(f64),
    Flag(bool),
    Text(String),
}

/// A value that is written in the plan as it is on the command line.
#[derive(Clone)]
struct Parsed<T>(T);

/// An enum variant whose name may be written in any letter case.
#[derive(Clone, Copy, Serialize)]
struct AnyCase<T>(T);

fn no_budget() -> Vec<Parsed<Budget>> {
    vec![Parsed(Budget::default())]
}

fn both_strategies() -> Vec<AnyCase<Strategy>> {
    Strategy::BOTH.map(AnyCase).to_vec()
}

fn no_filter() -> Vec<AnyCase<Filter>> {
    vec![AnyCase(Filter::All)]
}

fn default_metrics() -> Vec<AnyCase<Metric>> {
    DEFAULT_METRICS.map(AnyCase).to_vec()
}

fn default_runs() -> u64 {
    DEFAULT_RUNS
}

impl PlanFile {
    /// Checks the plan and expands it into the lists of policies and conditions to replay, in which
    /// a value that is listed twice counts once. It also rewrites the plan's policies in the
    /// spelling that the results use.
    ///
    /// `text` is the plan file's text, for line numbers in errors. `parse` must know every policy,
    /// plugins included.
    pub fn design(&mut self, text: &str, parse: &ParsePolicy<'_>) -> Result<Design, String> {
        let combinations = self.sweeps.iter().map(Sweep::size);
        if combinations.fold(self.policies.len(), usize::saturating_add) > MAX_POLICIES {
            return Err(format!("the plan has over {MAX_POLICIES} policies; sweep fewer values"));
        }
        let mut policies = Vec::new();
        for typed in &mut self.policies {
            let line = || text[..typed.span().start].split('\n').count();
            let policy = parse(typed.as_ref())
                .map_err(|problem| format!("line {}: \"{typed}\": {problem}", line()))?;
            *typed.get_mut() = policy.to_string();
            policies.push(policy);
        }
        for sweep in &self.sweeps {
            policies.extend(sweep.policies(parse)?);
        }
        let overflow = self.overflow.map(|overflow| overflow.0);
        let budgets =
            self.budgets.iter().map(|budget| TestBudget { budget: budget.0.clone(), overflow });
        let design = Design {
            policies: distinct("policies", policies)?,
            budgets: distinct("budgets", budgets)?,
            strategies: distinct("strategies", self.strategies.iter().map(|choice| choice.0))?,
            filters: distinct("filters", self.filters.iter().map(|choice| choice.0))?,
            metrics: distinct("metrics", self.metrics.iter().map(|choice| choice.0))?,
            runs: self.runs,
            seed: self.seed,
        };
        let Design { filters, budgets, policies, .. } = &design;
        let sizes = [self.datasets.len(), filters.len(), budgets.len(), policies.len()];
        match sizes.iter().fold(self.runs, |runs, &size| runs.saturating_mul(size as u64)) {
            _ if self.datasets.is_empty() => Err(empty_list_error("datasets")),
            0 => Err("runs is 0; give 1 or more".to_owned()),
            1..=MAX_RUNS => Ok(design),
            runs => Err(format!("the plan has {runs} runs, and the limit is {MAX_RUNS}; split it")),
        }
    }
}

/// Returns the items without repeats, or an error that names the plan's `key` if there are none.
fn distinct<T: PartialEq>(key: &str, all: impl IntoIterator<Item = T>) -> Result<Vec<T>, String> {
    let mut kept = Vec::new();
    for item in all {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    if kept.is_empty() { Err(empty_list_error(key)) } else { Ok(kept) }
}

fn empty_list_error(key: &str) -> String {
    format!("{key} lists nothing; give at least one")
}

impl Dataset {
    pub fn path(&self) -> &PathBuf {
        let (Self::Path(path) | Self::Named { path, .. }) = self;
        path
    }

    /// Returns the name that the plan gives the dataset, if any.
    pub fn name(&self) -> Option<&str> {
        if let Self::Named { name, .. } = self { name.as_deref() } else { None }
    }
}

impl Sweep {
    /// Returns the number of combinations of the options' values.
    fn size(&self) -> usize {
        self.options.values().map(Vec::len).fold(1, usize::saturating_mul)
    }

    /// Returns a policy for each combination of the options' values.
    fn policies(&self, parse: &ParsePolicy<'_>) -> Result<Vec<Policy>, String> {
        let in_sweep = |problem: String| format!("in the sweep of {}: {problem}", self.policy);
        if let Some((option, _)) = self.options.iter().find(|(_, values)| values.is_empty()) {
            return Err(in_sweep(empty_list_error(option)));
        }
        let mut texts = vec![self.policy.clone()];
        for (option, values) in &self.options {
            let mut extended = Vec::new();
            for text in &texts {
                let joint = if text.contains(':') { ',' } else { ':' };
                extended
                    .extend(values.iter().map(|value| format!("{text}{joint}{option}={value}")));
            }
            texts = extended;
        }
        texts.iter().map(|text| parse(text).map_err(in_sweep)).collect()
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl<'de, T: FromStr<Err = String>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let text = Scalar::deserialize(source)?.to_string();
        text.parse().map(Self).map_err(|problem| D::Error::custom(format!("\"{text}\": {problem}")))
    }
}

impl<T: Display> Serialize for Parsed<T> {
    fn serialize<S: serde::Serializer>(&self, sink: S) -> Result<S::Ok, S::Error> {
        sink.collect_str(&self.0)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let lowercase = String::deserialize(source)?.trim().to_lowercase();
        T::deserialize(lowercase.into_deserializer()).map(Self)
    }
}
