//! Chooses and configures a policy by its name: `name` or `name:key=value,key=value`.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::options::Options;
use super::policies::POLICIES;
use super::policy_factory::{Factory, Ranker};
use super::{CoverageUse, Prioritizer};

/// The name of the policy that is used when none is chosen.
pub const DEFAULT_POLICY: &str = "auto";
/// The policies that the Python package adds, as help and errors list them.
pub const PYTHON_POLICIES: &str = "lightgbm, xgboost, catboost, random-forest, pointwise, pairwise, listwise, and MODULE.CLASS for your own";

/// A way to order tests, with its options set. Parse one from its name, or bring [your
/// own](Prioritizer).
///
/// ```
/// use failfirst_engine::Policy;
///
/// let coleman: Policy = "frrmab:reward=timerank,window=50".parse()?;
/// assert_eq!(coleman.to_string(), "frrmab:reward=timerank,window=50");
/// assert_eq!(Policy::default().to_string(), "auto");
/// assert!("frrmab:window=0".parse::<Policy>().is_err());
///
/// for (name, about) in failfirst_engine::prioritize::built_in_policies() {
///     println!("{name}: {about}");
/// }
/// # Ok::<(), String>(())
/// ```
#[derive(Clone)]
pub struct Policy {
    text: String,
    factory: Factory,
    /// The hash of a plugin policy's source code. When it changes, the policy's saved replay
    /// results are no longer used.
    source_hash: Option<String>,
    /// Whether the policy was made by [`Policy::custom`].
    pub(super) is_custom: bool,
}

/// Finds the policies that a host program adds, such as those written in Python. `()` adds none.
pub trait PluginPolicies: Sync {
    /// Returns the plugin policy that `typed` names, or `None` if it names none. Its code is looked
    /// for in `folder` first.
    fn policy(&self, _typed: &str, _folder: &Path) -> Option<Result<Policy, String>> {
        None
    }
}

impl PluginPolicies for () {}

/// Lists the built-in policies: each one's name, and a line that describes it.
pub fn built_in_policies() -> impl Iterator<Item = (&'static str, &'static str)> {
    POLICIES.iter().map(|entry| (entry.name, entry.about))
}

impl Policy {
    /// Wraps a policy of your own. Each repetition of a replay, and under
    /// [`Strategy::Vts`](super::Strategy::Vts) each variant, starts from a clone of `fresh`. A
    /// replay or an orderer panics if the policy's order repeats or omits a test.
    pub fn custom(name: &str, fresh: impl Prioritizer + Clone + Send + Sync + 'static) -> Self {
        Self { is_custom: true, ..Self::plugin(name.to_owned(), None, move || fresh.clone()) }
    }

    /// Wraps a policy that a host program adds, such as one written in Python. `code` is a hash of
    /// its source, and its saved replay results are reused only while that stays the same.
    pub fn plugin<P: Prioritizer + 'static>(
        text: String,
        code: Option<String>,
        create: impl Fn() -> P + Send + Sync + 'static,
    ) -> Self {
        Self { text, factory: Factory::from_fn(create), source_hash: code, is_custom: false }
    }

    /// Parses the name of a plugin policy, or else of a built-in one.
    pub fn parse(typed: &str, plugins: &dyn PluginPolicies, folder: &Path) -> Result<Self, String> {
        plugins.policy(typed, folder).unwrap_or_else(|| typed.parse())
    }

    /// Returns the hash of a plugin policy's source.
    pub fn source_hash(&self) -> Option<&str> {
        self.source_hash.as_deref()
    }

    /// Returns the `optimal` policy, which sees a build's results in advance and puts the tests
    /// with the most failed cases first.
    pub fn optimal() -> Self {
        "optimal".parse().expect("it is in the list")
    }

    /// Returns the policy that keeps the order in which CI last ran the tests.
    pub fn original() -> Self {
        "original".parse().expect("it is in the list")
    }

    /// Returns Echelon, which orders tests by their coverage of the changed lines.
    pub fn echelon() -> Self {
        "echelon".parse().expect("it is in the list")
    }

    /// Whether the policy sees the results of the build that it orders, and so works only in a
    /// replay of past builds.
    pub fn is_oracle(&self) -> bool {
        matches!(self.factory, Factory::Oracle(_))
    }

    /// Whether this is `optimal:objective=time`, which sees the results in advance, so that no
    /// policy can beat it by the time-based metrics (APFDc and NTR).
    pub fn bounds_time(&self) -> bool {
        matches!(self.factory, Factory::Oracle(oracle) if oracle.bounds_time)
    }

    /// Whether what the policy learns from past builds depends on the random seed.
    pub fn learning_uses_seed(&self) -> bool {
        self.ranker().learner().is_some_and(Prioritizer::learning_uses_seed)
    }

    /// Returns what the policy does with coverage.
    pub fn coverage_use(&self) -> CoverageUse {
        self.ranker().learner().map_or(CoverageUse::None, Prioritizer::coverage_use)
    }

    pub(super) fn ranker(&self) -> Ranker {
        match &self.factory {
            Factory::Learner(create) => Ranker::Learner(create()),
            Factory::Oracle(oracle) => Ranker::Oracle(*oracle),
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
            let known = built_in_policies().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
            let plugins = format!("The Python package adds {PYTHON_POLICIES}");
            return Err(format!("unknown policy \"{name}\"; choose from {known}. {plugins}"));
        };
        let mut options = Options::parse(settings)?;
        let factory = (entry.configure)(&mut options)?;
        match (options.given.first(), options.known.join(", ")) {
            (None, _) => Ok(Self { text, factory, source_hash: None, is_custom: false }),
            (Some(_), known) if known.is_empty() => Err(format!("{name} takes no options")),
            (Some((key, _)), known) => {
                Err(format!("{name} has no option \"{key}\"; it takes {known}"))
            }
        }
    }
}

/// Policies are equal if their names and options are spelled alike.
impl PartialEq for Policy {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Policy").field(&self.text).finish()
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
