//! Clones a remote repository by running the user's `git`, which has the user's own credentials.

use std::path::Path;
use std::process::{Command, Stdio};

use super::{Error, Repo, Result};

/// The refspecs to fetch. They include pull requests, since a service keeps each one's last commit
/// even if its fork or branch is deleted.
const REFERENCES: [&str; 5] = [
    "+refs/heads/*:refs/heads/*",
    "+refs/tags/*:refs/tags/*",
    "+refs/pull/*/head:refs/pull/*/head",
    "+refs/merge-requests/*/head:refs/merge-requests/*/head",
    "+HEAD:refs/remotes/origin/HEAD",
];

/// Creates or updates a bare clone of `url` in `folder`. The URL is not saved, since it may contain
/// a password.
pub fn clone(url: &str, folder: &Path) -> Result<Repo> {
    git2::Repository::init_bare(folder)
        .map_err(|cause| Error::Git { path: folder.to_owned(), cause })?;
    // A remote's HEAD may name a branch that it does not have.
    fetch(url, folder, &REFERENCES).or_else(|failure| match &failure {
        Error::Fetch(cause) if cause.ends_with(" HEAD") => fetch(url, folder, &REFERENCES[..4]),
        _ => Err(failure),
    })?;
    Repo::open(folder)
}

fn fetch(url: &str, folder: &Path, references: &[&str]) -> Result<()> {
    let mut git = Command::new("git");
    // Commits that a force push orphans were still built, so git must not garbage-collect them.
    git.arg("--git-dir").arg(folder).args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
    git.args(["fetch", "--quiet", "--prune", "--update-shallow", "--no-write-fetch-head"]);
    git.args(["--", url]).args(references).env("LANGUAGE", "en").stdin(Stdio::null());
    let done = git.output().map_err(|cause| Error::Fetch(format!("cannot start git: {cause}")))?;
    if done.status.success() {
        return Ok(());
    }
    let without_credentials = url.rsplit('@').next().unwrap_or_default();
    let stderr = String::from_utf8_lossy(&done.stderr).replace(url, without_credentials);
    let cause = stderr.lines().find(|line| line.starts_with("fatal:")).unwrap_or(stderr.trim());
    Err(Error::Fetch(cause.to_owned()))
}
