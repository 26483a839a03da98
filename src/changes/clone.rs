//! A copy of a remote repository, made by the user's `git` with the user's own credentials.

use std::path::Path;
use std::process::{Command, Stdio};

use super::{Error, Repo};

/// A service keeps each request's last commit, whatever became of its fork or branch.
const REFERENCES: [&str; 5] = [
    "+HEAD:refs/remotes/origin/HEAD",
    "+refs/heads/*:refs/heads/*",
    "+refs/tags/*:refs/tags/*",
    "+refs/pull/*/head:refs/pull/*/head",
    "+refs/merge-requests/*/head:refs/merge-requests/*/head",
];

/// Makes or updates a bare repository in `folder`. It does not keep the URL, which may hold a password.
pub fn clone(url: &str, folder: &Path) -> Result<Repo, Error> {
    git2::Repository::init_bare(folder)
        .map_err(|cause| Error::Git { path: folder.to_owned(), cause })?;
    let mut git = Command::new("git");
    // Commits that a force push leaves behind were built, so they must not be collected.
    git.arg("--git-dir").arg(folder).args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
    git.args(["fetch", "--quiet", "--prune", "--no-write-fetch-head", "--", url])
        .args(REFERENCES)
        .stdin(Stdio::null());
    let done = git.output().map_err(|cause| Error::Fetch(format!("cannot start git: {cause}")))?;
    if !done.status.success() {
        let said = String::from_utf8_lossy(&done.stderr).replace(url, "the address");
        let cause = said.lines().find(|line| line.starts_with("fatal:")).unwrap_or(said.trim());
        return Err(Error::Fetch(cause.to_owned()));
    }
    Repo::open(folder)
}
