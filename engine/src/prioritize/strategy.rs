//! VTS and WTS, the two strategies for a project that is tested in several variants.

use serde::{Deserialize, Serialize};

use crate::history::{History, VariantId};

/// How a policy learns from the variants of a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Variant test set: a separate agent for each variant.
    Vts,
    /// Whole test set: one agent orders the union of the variants' tests.
    Wts,
}

/// The jobs that one agent learns from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Variant(VariantId),
    Union,
}

impl Strategy {
    /// VTS and then WTS.
    pub const BOTH: [Self; 2] = [Self::Vts, Self::Wts];

    /// Returns `vts` or `wts`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Vts => "vts",
            Self::Wts => "wts",
        }
    }

    /// Returns the strategies to replay on a history. With one variant they are the same, so the
    /// list is just `None`.
    pub fn applicable(chosen: &[Self], history: &History) -> Vec<Option<Self>> {
        match history.variants().len() {
            0 | 1 => vec![None],
            _ => chosen.iter().copied().map(Some).collect(),
        }
    }

    /// Returns the scope of each agent. Agents share nothing, so they can run in parallel.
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
