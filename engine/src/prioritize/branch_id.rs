//! Identifies a build's branch or pull request, so that a policy can tell failures on one from
//! those on another.

use serde::{Deserialize, Serialize};

use super::keyed_rng;

/// A pull request's number, or else the hash of a branch's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branch(pub u64);

impl Branch {
    /// Identifies a build's branch by its pull request's number, or else by the branch's name. The
    /// number is preferred, since Travis gives a pull request the name of its target branch.
    pub fn of(name: Option<&str>, pull_request: Option<u64>) -> Option<Self> {
        pull_request.or(name.map(keyed_rng::hash)).map(Self)
    }
}
