//! The errors of reading a git repository.

use std::path::PathBuf;

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a repository or a change could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not in a git repository; name the project's checkout or clone", .0.display())]
    NoRepository(PathBuf),
    #[error("cannot read the repository in {}: {}", path.display(), cause.message())]
    Git { path: PathBuf, cause: git2::Error },
    #[error(
        "another user owns the repository in {0}; to trust it, run `git config --global --add safe.directory {0}`"
    )]
    OtherOwner(PathBuf),
    #[error(
        "the repository in {0} lacks some of its commits' files; if it is a partial clone, clone it with no filter or with `--filter=blob:none`"
    )]
    Incomplete(PathBuf),
    #[error("the repository has no commit \"{0}\"; fetch it, or name another")]
    NoCommit(String),
    #[error(
        "the checkout shares no commit with \"{0}\"; if the clone is shallow, fetch more of it, as with `git fetch --unshallow`"
    )]
    NoMergeBase(String),
    #[error("the repository has no commit to measure the change from; name one with --base")]
    NoBase,
    #[error(
        "the shallow clone has no commit to measure the change from; fetch more of it, as with `fetch-depth: 0` or `git fetch --deepen 1`"
    )]
    TooShallow,
    #[error(
        "the checkout has no changes beyond \"{0}\", and no earlier build tested an ancestor of its commit"
    )]
    AtBase(String),
    #[error("the repository has no commit yet")]
    Unborn,
    #[error(
        "git could not fetch the repository: {0}; check that `git clone` works, or give --repo"
    )]
    Fetch(String),
}
