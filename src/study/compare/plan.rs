//! An experiment's plan, as its TOML file holds it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use failfirst_engine::prioritize::{Policy, Strategy};
use failfirst_engine::replay::DEFAULT_RUNS;
use failfirst_engine::score::{Allowance, Budget, Filter, Metric, Overflow};
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use toml::Spanned;

use super::{DEFAULT_METRICS, Design};

const MOST_POLICIES: usize = 1000;
/// Of datasets, filters, budgets, policies and runs multiplied.
const MOST_RUNS: u64 = 1_000_000;

type ParsePolicy<'a> = dyn Fn(&str) -> Result<Policy, String> + 'a;

/// Every policy is replayed on every dataset, under every budget, strategy and filter.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "Plan")]
pub struct PlanFile {
    /// For the report. By default, the file's name.
    pub title: Option<String>,
    pub datasets: Vec<Dataset>,
    /// As `name` or `name:key=value,key=value`.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    policies: Vec<Spanned<String>>,
    /// More policies: one for each combination of some options' values.
    #[serde(default)]
    sweeps: Vec<Sweep>,
    /// Such as `50%`, `10m` or `200tests`.
    #[serde(default = "no_budget")]
    #[schemars(with = "Vec<String>")]
    budgets: Vec<Parsed<Budget>>,
    /// By default `planned` for a time, and `skip` for a share.
    #[schemars(with = "Option<Overflow>")]
    overflow: Option<AnyCase<Overflow>>,
    /// For datasets of several variants.
    #[serde(default = "both_strategies")]
    #[schemars(with = "Vec<Strategy>")]
    strategies: Vec<AnyCase<Strategy>>,
    /// Which failures are scored. The first gives the answer.
    #[serde(default = "no_filter")]
    #[schemars(with = "Vec<Filter>")]
    filters: Vec<AnyCase<Filter>>,
    /// What policies are compared by. The first gives the answer.
    #[serde(default = "default_metrics")]
    #[schemars(with = "Vec<Metric>")]
    metrics: Vec<AnyCase<Metric>>,
    #[serde(default = "default_runs")]
    #[schemars(range(min = 1, max = MOST_RUNS))]
    runs: u64,
    #[serde(default)]
    seed: u64,
}

/// A dataset's file or folder, or a store. Its path is relative to the plan.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = r#"a dataset is "PATH", or { path = "PATH", name = "NAME" }"#)]
pub enum Dataset {
    Path(PathBuf),
    Named { path: PathBuf, name: Option<String> },
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Sweep {
    /// With any options that stay fixed.
    policy: String,
    /// Each option, and the values to try.
    #[serde(flatten)]
    options: BTreeMap<String, Vec<Scalar>>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "give a number, or text in quotes")]
enum Scalar {
    Integer(i64),
    Number(f64),
    Flag(bool),
    Text(String),
}

/// As the command line takes it.
#[derive(Clone)]
struct Parsed<T>(T);

/// A choice in any letter case.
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
    /// What is listed twice counts once. `text` is the file's, and `parse` knows every policy. It
    /// leaves the policies spelled as the results spell them.
    pub fn design(&mut self, text: &str, parse: &ParsePolicy<'_>) -> Result<Design, String> {
        let combinations = self.sweeps.iter().map(Sweep::size);
        if combinations.fold(self.policies.len(), usize::saturating_add) > MOST_POLICIES {
            return Err(format!("it has over {MOST_POLICIES} policies; sweep fewer values"));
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
        let allowances =
            self.budgets.iter().map(|budget| Allowance { budget: budget.0.clone(), overflow });
        let design = Design {
            policies: distinct("policies", policies)?,
            allowances: distinct("budgets", allowances)?,
            strategies: distinct("strategies", self.strategies.iter().map(|choice| choice.0))?,
            filters: distinct("filters", self.filters.iter().map(|choice| choice.0))?,
            metrics: distinct("metrics", self.metrics.iter().map(|choice| choice.0))?,
            runs: self.runs,
            seed: self.seed,
        };
        let sizes = [
            self.datasets.len(),
            design.filters.len(),
            design.allowances.len(),
            design.policies.len(),
        ];
        match sizes.iter().fold(self.runs, |runs, &size| runs.saturating_mul(size as u64)) {
            _ if self.datasets.is_empty() => Err(is_empty("datasets")),
            0 => Err("runs is 0; give 1 or more".to_owned()),
            1..=MOST_RUNS => Ok(design),
            runs => Err(format!("it comes to {runs} runs, and the limit is {MOST_RUNS}; split it")),
        }
    }
}

fn distinct<T: PartialEq>(key: &str, all: impl IntoIterator<Item = T>) -> Result<Vec<T>, String> {
    let mut kept = Vec::new();
    for item in all {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    if kept.is_empty() { Err(is_empty(key)) } else { Ok(kept) }
}

fn is_empty(key: &str) -> String {
    format!("{key} lists nothing; give at least one")
}

impl Dataset {
    pub fn path(&self) -> &PathBuf {
        let (Self::Path(path) | Self::Named { path, .. }) = self;
        path
    }

    pub fn name(&self) -> Option<&str> {
        if let Self::Named { name, .. } = self { name.as_deref() } else { None }
    }
}

impl Sweep {
    fn size(&self) -> usize {
        self.options.values().map(Vec::len).fold(1, usize::saturating_mul)
    }

    fn policies(&self, parse: &ParsePolicy<'_>) -> Result<Vec<Policy>, String> {
        let within = |problem: String| format!("in the sweep of {}: {problem}", self.policy);
        if let Some((option, _)) = self.options.iter().find(|(_, values)| values.is_empty()) {
            return Err(within(is_empty(option)));
        }
        let mut texts = vec![self.policy.clone()];
        for (option, values) in &self.options {
            let with_each = |text: &String| {
                let joint = if text.contains(':') { ',' } else { ':' };
                values
                    .iter()
                    .map(|value| format!("{text}{joint}{option}={value}"))
                    .collect::<Vec<_>>()
            };
            texts = texts.iter().flat_map(with_each).collect();
        }
        texts.iter().map(|text| parse(text).map_err(within)).collect()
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
        T::deserialize(String::deserialize(source)?.trim().to_lowercase().into_deserializer())
            .map(Self)
    }
}
