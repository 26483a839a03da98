//! A policy as users name it: `name` or `name:key=value,key=value`.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use super::options::Options;
use super::policies::POLICIES;
use super::{Candidates, CoverageUse, Cycle, Memory, Prioritizer};

pub const DEFAULT_POLICY: &str = "auto";
/// For help, and for the message about an unknown policy.
pub const PYTHON_POLICIES: &str = "lightgbm, xgboost, catboost, random-forest, pointwise, pairwise, listwise, and MODULE.CLASS for your own";

/// A configured policy. Each agent gets a fresh instance of it.
#[derive(Clone)]
pub struct Policy {
    text: String,
    recipe: Recipe,
    /// Of a guest: what tells one edition of its code from another.
    code: Option<String>,
}

/// The policies that the program around us brings. `()` brings none.
pub trait Guests: Sync {
    /// None if `typed` names none of them. Their code is sought in `folder` first.
    fn policy(&self, _typed: &str, _folder: &Path) -> Option<Result<Policy, String>> {
        None
    }
}

impl Guests for () {}

#[derive(Clone)]
pub(super) enum Recipe {
    Learner(Arc<dyn Fn() -> Box<dyn Prioritizer> + Send + Sync>),
    /// Sees the answers, and so is only a reference for the others.
    Oracle(Oracle),
}

#[derive(Clone, Copy)]
pub(super) struct Oracle {
    /// Gets the answers and, if it asks, what a learner would have been shown.
    pub(super) order: for<'a> fn(&Cycle, &dyn Fn() -> Candidates<'a>) -> Vec<usize>,
    /// No policy may beat it by time in any job. So it orders each variant separately under WTS, and
    /// a planned budget admits all of its failing tests.
    pub(super) bounds_time: bool,
}

pub(super) enum Ranker {
    Learner(Box<dyn Prioritizer>),
    Oracle(Oracle),
}

impl Ranker {
    pub(super) fn learner(&self) -> Option<&dyn Prioritizer> {
        match self {
            Self::Learner(policy) => Some(&**policy),
            Self::Oracle(_) => None,
        }
    }

    pub(super) fn bounds_time(&self) -> bool {
        matches!(self, Self::Oracle(oracle) if oracle.bounds_time)
    }

    pub(super) fn memory(&mut self) -> Option<&mut dyn Memory> {
        match self {
            Self::Learner(policy) => policy.memory(),
            Self::Oracle(_) => None,
        }
    }
}

/// A line in the list of policies.
pub(super) struct Entry {
    pub(super) name: &'static str,
    pub(super) about: &'static str,
    pub(super) configure: fn(&mut Options) -> Result<Recipe, String>,
}

/// Each policy's name, and a line about it.
pub fn catalogue() -> impl Iterator<Item = (&'static str, &'static str)> {
    POLICIES.iter().map(|entry| (entry.name, entry.about))
}

impl Recipe {
    pub(super) fn learner(fresh: impl Prioritizer + Clone + Send + Sync + 'static) -> Self {
        Self::made_by(move || fresh.clone())
    }

    pub(super) fn made_by<P: Prioritizer + 'static>(
        create: impl Fn() -> P + Send + Sync + 'static,
    ) -> Self {
        Self::Learner(Arc::new(move || Box::new(create())))
    }
}

impl Policy {
    /// A policy of your own. Each agent starts from a clone of `fresh`.
    pub fn custom(name: &str, fresh: impl Prioritizer + Clone + Send + Sync + 'static) -> Self {
        Self { text: name.to_owned(), recipe: Recipe::learner(fresh), code: None }
    }

    /// One whose code is no part of ours. Saved runs of it count only while `code` stays the same.
    pub fn guest<P: Prioritizer + 'static>(
        text: String,
        code: Option<String>,
        create: impl Fn() -> P + Send + Sync + 'static,
    ) -> Self {
        Self { text, recipe: Recipe::made_by(create), code }
    }

    /// A guest, or else one of ours.
    pub fn parse(typed: &str, guests: &dyn Guests, folder: &Path) -> Result<Self, String> {
        guests.policy(typed, folder).unwrap_or_else(|| typed.parse())
    }

    pub fn code(&self) -> Option<&str> {
        self.code.as_deref()
    }

    pub fn optimal() -> Self {
        "optimal".parse().expect("it is in the list")
    }

    /// The order that CI has when nothing prioritizes.
    pub fn original() -> Self {
        "original".parse().expect("it is in the list")
    }

    pub fn echelon() -> Self {
        "echelon".parse().expect("it is in the list")
    }

    pub fn is_oracle(&self) -> bool {
        matches!(self.recipe, Recipe::Oracle(_))
    }

    /// Whether it is the oracle that no policy can beat by APFDc or NTR.
    pub fn bounds_time(&self) -> bool {
        matches!(self.recipe, Recipe::Oracle(oracle) if oracle.bounds_time)
    }

    /// Whether what it learns depends on the seed.
    pub fn learns_by_chance(&self) -> bool {
        self.ranker().learner().is_some_and(Prioritizer::learns_by_chance)
    }

    pub fn coverage_use(&self) -> CoverageUse {
        self.ranker().learner().map_or(CoverageUse::None, Prioritizer::coverage_use)
    }

    pub(super) fn ranker(&self) -> Ranker {
        match &self.recipe {
            Recipe::Learner(create) => Ranker::Learner(create()),
            Recipe::Oracle(oracle) => Ranker::Oracle(*oracle),
        }
    }
}

impl Default for Policy {
    fn default() -> Self {
        DEFAULT_POLICY.parse().expect("it is in the list")
    }
}

impl FromStr for Policy {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let text = typed.replace(' ', "").to_lowercase();
        let (name, settings) = text.split_once(':').unwrap_or((&text, ""));
        let Some(entry) = POLICIES.iter().find(|entry| entry.name == name.replace('_', "-")) else {
            let known: Vec<&str> = catalogue().map(|(name, _)| name).collect();
            return Err(format!(
                "unknown policy \"{name}\"; choose from {}. The Python package adds {PYTHON_POLICIES}",
                known.join(", ")
            ));
        };
        let mut options = Options::parse(settings)?;
        let recipe = (entry.configure)(&mut options)?;
        match (options.given.first(), options.known.join(", ")) {
            (None, _) => Ok(Self { text, recipe, code: None }),
            (Some(_), known) if known.is_empty() => Err(format!("{name} takes no options")),
            (Some((key, _)), known) => {
                Err(format!("{name} has no option \"{key}\"; it takes {known}"))
            }
        }
    }
}

/// Policies are the same if they are named alike.
impl PartialEq for Policy {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
