//! Opens a git repository, and resolves ids and references to commits.

use std::path::{Path, PathBuf};

use git2::{ErrorClass, ErrorCode, Oid, Repository};
use tempfile::TempPath;

use super::{Error, Result};
use crate::store::BuildRecord;

/// An open git repository: a checkout or a bare clone.
pub struct Repo {
    pub(super) path: PathBuf,
    pub(super) git: Repository,
    /// The file from which `git` reads the settings that came from the environment.
    _settings: Option<TempPath>,
}

/// The id of a commit that exists in a repository.
pub type Commit = Oid;

impl Repo {
    /// Opens the repository that contains `path`, which may be a folder inside a checkout.
    pub fn open(path: &Path) -> Result<Self> {
        let (git, _settings) = super::open::open(path)?;
        Ok(Self { path: path.to_owned(), git, _settings })
    }

    /// Returns the path that the repository was opened from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the top folder of the checkout, with symbolic links resolved, or `None` for a bare
    /// repository.
    pub fn root(&self) -> Option<PathBuf> {
        self.git.workdir()?.canonicalize().ok()
    }

    /// Returns the folder that the repository was opened from, relative to the top of the checkout,
    /// such as `api/`. It is empty at the top.
    pub fn subfolder(&self) -> String {
        let folder = self.relative_to_root(&self.path).unwrap_or_default();
        folder.iter().map(|part| format!("{}/", part.display())).collect()
    }

    /// Returns an existing path relative to the top of the checkout, or `None` if it is outside.
    pub(super) fn relative_to_root(&self, path: &Path) -> Option<PathBuf> {
        Some(path.canonicalize().ok()?.strip_prefix(self.root()?).ok()?.to_owned())
    }

    /// Looks up a commit by its id, which may be abbreviated.
    pub fn find_by_id(&self, id: &str) -> Option<Commit> {
        Some(self.git.find_commit_by_prefix(id).ok()?.id())
    }

    /// Whether the repository has the commit that a build names, and so is that build's project.
    pub fn has_commit_of(&self, build: &BuildRecord) -> bool {
        build.commit.as_ref().is_some_and(|id| self.find_by_id(id).is_some())
    }

    /// Whether the clone lacks the older commits.
    pub fn is_shallow(&self) -> bool {
        self.git.is_shallow()
    }

    /// Returns the commit that is checked out.
    pub fn head(&self) -> Result<Commit> {
        self.parse_reference("HEAD").ok_or(Error::Unborn)
    }

    /// Returns the commit at which the checkout diverged from `reference`.
    pub fn merge_base(&self, reference: &str) -> Result<Commit> {
        let shared = self.git.merge_base(self.head()?, self.resolve(reference)?);
        shared.map_err(|_| Error::NoMergeBase(reference.to_owned()))
    }

    /// Resolves a branch, tag or other revision to a commit, trying `origin/REFERENCE` too.
    pub fn resolve(&self, reference: &str) -> Result<Commit> {
        // A CI job's checkout has the target branch only as the remote's.
        let remote = || self.parse_reference(&format!("origin/{reference}"));
        let found = self.parse_reference(reference).or_else(remote);
        found.ok_or_else(|| Error::NoCommit(reference.to_owned()))
    }

    pub(super) fn parse_reference(&self, reference: &str) -> Option<Commit> {
        Some(self.git.revparse_single(reference).ok()?.peel_to_commit().ok()?.id())
    }

    pub(super) fn error(&self, cause: git2::Error) -> Error {
        match (cause.class(), cause.code()) {
            (ErrorClass::Odb, ErrorCode::NotFound) => Error::Incomplete(self.path.clone()),
            _ => Error::Git { path: self.path.clone(), cause },
        }
    }
}
