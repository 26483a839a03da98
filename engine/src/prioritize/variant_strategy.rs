//! The two strategies for a project that is tested in several variants (CI configurations): a
//! policy instance for each variant (VTS), or one that they all share (WTS).

use serde::{Deserialize, Serialize};

use crate::history::{History, VariantId};

/// Whether a policy learns separately for each variant (CI configuration), or from all of them
/// together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Variant test set: each variant has its own instance of the policy, which learns only from
    /// that variant's results.
    Vts,
    /// Whole test set: one instance of the policy learns from all the variants, and orders all
    /// their tests.
    Wts,
}

/// The jobs that one instance of a policy learns from: those of one variant, or of all variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Variant(VariantId),
    Union,
}

impl Strategy {
    /// Both strategies: a policy instance for each variant, and then one that all variants share.
    pub const BOTH: [Self; 2] = [Self::Vts, Self::Wts];

    /// Returns `vts` or `wts`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Vts => "vts",
            Self::Wts => "wts",
        }
    }

    /// Returns the `chosen` strategies to replay on a history. If it has only one variant, all
    /// strategies behave alike, so the list is just `[None]`.
    pub fn applicable(chosen: &[Self], history: &History) -> Vec<Option<Self>> {
        match history.variants().len() {
            0 | 1 => vec![None],
            _ => chosen.iter().copied().map(Some).collect(),
        }
    }

    /// Returns the variants that each policy instance learns from under this strategy. Instances
    /// share nothing, so they can run in parallel.
    pub(crate) fn scopes(self, history: &History) -> Vec<Scope> {
        match self {
            Self::Vts => history.variants().map(Scope::Variant).collect(),
            Self::Wts => vec![Scope::Union],
        }
    }
}

impl Scope {
    pub(crate) fn variants(self, history: &History) -> Vec<VariantId> {
        match self {
            Self::Variant(variant) => vec![variant],
            Self::Union => history.variants().collect(),
        }
    }
}
