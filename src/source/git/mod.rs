//! What a build changed, from a git repository. git2 reads it; only the user's `git` fetches.

mod ancestry;
mod base;
mod carry;
mod clone;
mod diff;
mod working;

use std::path::{Path, PathBuf};

use git2::{Oid, Repository};

pub use ancestry::Step;
pub use base::Bases;
pub use carry::lines_before;
pub use clone::clone;
pub use working::Untracked;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not in a git repository; name the project's checkout or clone", .0.display())]
    NoRepository(PathBuf),
    #[error("cannot read the repository in {}: {}", path.display(), cause.message())]
    Git { path: PathBuf, cause: git2::Error },
    #[error("the repository has no commit \"{0}\"; fetch it, or name another")]
    NoCommit(String),
    #[error(
        "the checkout shares no commit with \"{0}\"; if the clone is shallow, fetch more of it, as with `git fetch --unshallow`"
    )]
    NoMergeBase(String),
    #[error(
        "the repository has no commit to measure the change from; name one with --base or, if the clone is shallow, fetch more of it"
    )]
    NoBase,
    #[error("the checkout has nothing that \"{0}\" lacks, and no earlier build is of an ancestor")]
    AtBase(String),
    #[error("the repository has no commit yet")]
    Unborn,
    #[error("git could not fetch the repository: {0}; check that `git clone` can, or give --repo")]
    Fetch(String),
}

pub struct Repo {
    path: PathBuf,
    git: Repository,
}

/// A commit that a repository has.
pub type Commit = Oid;

impl Repo {
    /// `path` may be a folder inside a checkout.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let path = path.to_owned();
        match Repository::discover(&path) {
            Ok(git) => Ok(Self { path, git }),
            Err(cause) if cause.code() == git2::ErrorCode::NotFound => {
                Err(Error::NoRepository(path))
            }
            Err(cause) => Err(Error::Git { path, cause }),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The top of the checkout, with links followed. None if it is bare.
    pub fn root(&self) -> Option<PathBuf> {
        self.git.workdir()?.canonicalize().ok()
    }

    /// Where its path lies in the checkout, such as `api/`. Empty at the root.
    pub fn folder(&self) -> String {
        let within = || {
            let own = self.path.canonicalize().ok()?;
            let root = self.root()?;
            Some(
                own.strip_prefix(root)
                    .ok()?
                    .iter()
                    .map(|part| format!("{}/", part.display()))
                    .collect(),
            )
        };
        within().unwrap_or_default()
    }

    /// By its id, which may be shortened.
    pub fn commit(&self, id: &str) -> Option<Commit> {
        Some(self.git.find_commit_by_prefix(id).ok()?.id())
    }

    pub fn head(&self) -> Result<Commit, Error> {
        self.named("HEAD").ok_or(Error::Unborn)
    }

    /// Where the checkout parts from `reference`.
    pub fn merge_base(&self, reference: &str) -> Result<Commit, Error> {
        let shared = self.git.merge_base(self.head()?, self.find(reference)?);
        shared.map_err(|_| Error::NoMergeBase(reference.to_owned()))
    }

    pub fn find(&self, reference: &str) -> Result<Commit, Error> {
        // A CI job's checkout has the target branch only as the remote's.
        let found = self.named(reference).or_else(|| self.named(&format!("origin/{reference}")));
        found.ok_or_else(|| Error::NoCommit(reference.to_owned()))
    }

    fn named(&self, reference: &str) -> Option<Commit> {
        Some(self.git.revparse_single(reference).ok()?.peel_to_commit().ok()?.id())
    }

    fn failure(&self, cause: git2::Error) -> Error {
        Error::Git { path: self.path.clone(), cause }
    }
}
