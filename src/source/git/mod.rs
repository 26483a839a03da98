//! Reads what a build changed from a git repository.
//!
//! A change is the difference between a base commit and a later commit or the working tree.
//! `base_commit` chooses the base, `pull_request` infers a commit that no log names, `diff` and
//! `working_tree` compute the change, and `line_mapping` translates it to the commit at which
//! coverage was measured. All reading uses git2. Only `remote` uses the network, and it runs the
//! user's `git` to do so.

mod ancestry;
mod base_commit;
mod changed_paths;
mod diff;
mod error;
mod line_mapping;
mod open;
mod pull_request;
mod remote;
mod repo;
mod touched_paths;
mod tree_files;
mod working_tree;

pub use ancestry::NonMergeCommit;
pub use base_commit::BaseFinder;
pub use error::Error;
use error::Result;
pub use line_mapping::original_lines;
pub use remote::clone;
pub use repo::{Commit, Repo};
pub use tree_files::{Tree, TreeFile};
pub use working_tree::Untracked;
