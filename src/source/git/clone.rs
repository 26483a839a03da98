//! A copy of a remote repository, made by the user's `git` with the user's own credentials.

use std::path::Path;
use std::process::{Command, Stdio};

use super::{Error, Repo};

/// A service keeps each request's last commit, whatever became of its fork or branch.
const REFERENCES: [&str; 5] = [
    "+refs/heads/*:refs/heads/*",
    "+refs/tags/*:refs/tags/*",
    "+refs/pull/*/head:refs/pull/*/head",
    "+refs/merge-requests/*/head:refs/merge-requests/*/head",
    "+HEAD:refs/remotes/origin/HEAD",
];

/// Makes or updates a bare repository in `folder`. It does not keep the URL, which may hold a password.
pub fn clone(url: &str, folder: &Path) -> Result<Repo, Error> {
    git2::Repository::init_bare(folder)
        .map_err(|cause| Error::Git { path: folder.to_owned(), cause })?;
    // A remote's HEAD may name a branch that it does not have.
    fetch(url, folder, &REFERENCES).or_else(|failure| match &failure {
        Error::Fetch(cause) if cause.ends_with(" HEAD") => fetch(url, folder, &REFERENCES[..4]),
        _ => Err(failure),
    })?;
    Repo::open(folder)
}

fn fetch(url: &str, folder: &Path, references: &[&str]) -> Result<(), Error> {
    let mut git = Command::new("git");
    // Commits that a force push leaves behind were built, so they must not be collected.
    git.arg("--git-dir").arg(folder).args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
    git.args([
        "fetch",
        "--quiet",
        "--prune",
        "--update-shallow",
        "--no-write-fetch-head",
        "--",
        url,
    ]);
    git.args(references).env("LANGUAGE", "en").stdin(Stdio::null());
    let done = git.output().map_err(|cause| Error::Fetch(format!("cannot start git: {cause}")))?;
    if done.status.success() {
        return Ok(());
    }
    let shown = url.rsplit('@').next().unwrap_or_default();
    let said = String::from_utf8_lossy(&done.stderr).replace(url, shown);
    let cause = said.lines().find(|line| line.starts_with("fatal:")).unwrap_or(said.trim());
    Err(Error::Fetch(cause.to_owned()))
}
