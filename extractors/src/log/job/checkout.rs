//! Finds which build a log belongs to: the service's ids, and the commit, branch and pull request
//! that the service checked out. Later clones by the job's own commands are ignored.

use crate::log::pattern;
use crate::log::text_parsing::{FastSplit, split_count, unquote};
use crate::{JobFacts, PullRequestMerge};

/// The prefixes of the log lines that describe the job's checkout or give its ids. Travis's git
/// commands are not listed, since every line that starts with `$ ` is read anyway.
pub(super) const LINE_STARTS: &[&str] = &[
    "Build id: ",
    "Job id: ",
    "Job defined at: ",
    "Syncing repository: ",
    "GITHUB_RUN_ID",
    "Artifact download URL: ",
    "Note: switching to 'refs/",
    "Checking out ",
];

/// Follows the service's checkout of the repository.
#[derive(Default)]
pub(super) struct Checkout {
    stage: Stage,
    /// The repository that holds GitHub's workflow file, without its owner.
    workflow_repository: Option<String>,
}

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    NotBegun,
    /// Travis has cloned the repository, and has yet to check out the commit. It retries a clone
    /// that fails.
    Cloned { command: String },
    /// Inside actions/checkout, whose repository may or may not be the job's own.
    InAction { repository: String, is_own: bool },
    /// The job's own checkout is over.
    Done,
}

impl Checkout {
    /// Returns whether every log line is needed. That is so while actions/checkout is running,
    /// since no prefix selects its lines.
    pub(super) fn wants_every_line(&self) -> bool {
        matches!(self.stage, Stage::InAction { .. })
    }

    /// Records any build id or checkout detail on a line. `in_inventory` says that the line is part
    /// of Travis's `Build system information`.
    pub(super) fn read_line(&mut self, text: &str, in_inventory: bool, job: &mut JobFacts) {
        read_ids(text, in_inventory, job);
        if let Some(workflow) = text.strip_prefix("Job defined at: ") {
            self.workflow_repository = workflow.split('/').nth(1).map(str::to_owned);
            job.pull_request = job.pull_request.or_else(|| pull_request(workflow));
        } else if self.stage == Stage::Done {
            // Only the first checkout is the build's.
        } else if let Some(slug) = text.strip_prefix("Syncing repository: ") {
            let repository = slug.rsplit('/').next().unwrap_or(slug).to_owned();
            let is_own = self.workflow_repository.as_ref().is_none_or(|own| *own == repository);
            self.stage = Stage::InAction { repository, is_own };
        } else if self.wants_every_line() {
            self.read_action(text, job);
        } else if let Some(command) = text.strip_prefix("$ git ") {
            self.read_travis_command(command, job);
        } else if text.starts_with("Note: switching to ") {
            read_reference(text, job);
        } else if read_gitlab(text, job).is_some() {
            self.stage = Stage::Done;
        }
    }

    fn read_travis_command(&mut self, command: &str, job: &mut JobFacts) {
        let Stage::Cloned { command: own_clone } = &self.stage else {
            if is_travis_clone(command) {
                let branch = command.split(' ').find_map(|word| word.strip_prefix("--branch="));
                // Travis escapes the name for the shell.
                job.branch = branch.map(|name| unquote(name).replace('\\', ""));
                self.stage = Stage::Cloned { command: command.to_owned() };
            }
            return;
        };
        if command.starts_with("clone ") && command != own_clone {
            self.stage = Stage::Done;
        } else if command.starts_with("fetch ") {
            read_reference(command, job);
        } else if let Some(revision) = command.strip_prefix("checkout -qf ") {
            // A tag can look like a hash.
            job.commit = commit(revision).filter(|_| job.branch.as_deref() != Some(revision));
            self.stage = Stage::Done;
        }
    }

    fn read_action(&mut self, text: &str, job: &mut JobFacts) {
        let Stage::InAction { repository, is_own } = &mut self.stage else { return };
        if text.starts_with("Run ") || text == "Post job cleanup." {
            self.stage = if *is_own { Stage::Done } else { Stage::NotBegun };
        } else if text.starts_with("Working directory is '") || text.starts_with("git init \"") {
            // The workspace is `NAME/NAME`, after the job's own repository.
            let folders: Vec<&str> = text.split(['/', '\\', '\'', '"']).collect();
            let mut workspaces = folders.windows(2).filter(|pair| pair[0] == pair[1]).peekable();
            if workspaces.peek().is_some() {
                *is_own = workspaces.any(|pair| pair[0].eq_ignore_ascii_case(repository));
            }
        } else if *is_own {
            read_git_in_action(text, job);
        }
    }
}

fn read_ids(text: &str, in_inventory: bool, job: &mut JobFacts) {
    let number = |digits: &str| digits.parse::<u64>().ok();
    if let Some(id) = text.strip_prefix("Build id: ").filter(|_| in_inventory) {
        job.build_id = job.build_id.or(number(id));
    } else if let Some(id) = text.strip_prefix("Job id: ").filter(|_| in_inventory) {
        job.job_id = job.job_id.or(number(id));
    } else if text.trim_start().starts_with("GITHUB_RUN_ID") || text.starts_with("Artifact down") {
        let found = pattern!(r"(?:GITHUB_RUN_ID(?:=|: )'?|/actions/runs/)([0-9]+)").captures(text);
        job.build_id = job.build_id.or(found.and_then(|found| number(&found[1])));
    }
}

/// Returns whether a git command is Travis's own clone, of `https://host/owner/name.git` into
/// `owner/name`.
fn is_travis_clone(command: &str) -> bool {
    let Some(arguments) = command.strip_prefix("clone ") else { return false };
    let mut words = arguments.rsplit(' ');
    words.next().zip(words.next()).is_some_and(|(folder, address)| {
        folder.contains('/') && address.trim_end_matches(".git").ends_with(folder)
    })
}

/// Reads the commands that actions/checkout runs, and what they print.
fn read_git_in_action(text: &str, job: &mut JobFacts) {
    if let Some((_, arguments)) = text.cut(" checkout --progress --force ") {
        let revision = arguments.rsplit(' ').next().unwrap_or(arguments);
        let branch =
            revision.strip_prefix("refs/remotes/origin/").or(revision.strip_prefix("refs/tags/"));
        job.branch = branch.map(str::to_owned);
        job.commit = commit(revision);
        read_reference(revision, job);
    } else if let Some(rest) = text.strip_prefix("HEAD is now at ") {
        // Version 1 prints only this, abbreviated.
        job.commit = job.commit.take().or_else(|| commit(rest.split(' ').next()?));
        // A checkout by hash names no reference, but only a service's merge has this subject.
        if let [_, "Merge", head, "into", target] = rest.split(' ').take(6).collect::<Vec<_>>()[..]
            && let (head @ Some(_), target @ Some(_)) = (commit(head), commit(target))
        {
            job.merge = Some(PullRequestMerge { head, target });
        }
    } else if let Some(whole) = commit(unquote(text.strip_prefix("commit ").unwrap_or(text))) {
        // The output of `git log -1`.
        job.commit = Some(whole);
    }
}

/// Reads GitLab's `Checking out 1a2b3c4d as main...`, or the later
/// `as detached HEAD (ref is main)...`.
fn read_gitlab(text: &str, job: &mut JobFacts) -> Option<()> {
    let (revision, rest) = text.strip_prefix("Checking out ")?.cut(" as ")?;
    job.commit = Some(commit(revision)?);
    let name = rest.trim_end_matches("...");
    let detached = name.strip_prefix("detached HEAD (ref is ").and_then(|r| r.strip_suffix(')'));
    let name = detached.unwrap_or(name);
    match name.strip_prefix("refs/merge-requests/").and_then(split_count) {
        Some((number, kind)) => {
            job.pull_request = Some(number);
            job.merge = (kind == "/merge").then(PullRequestMerge::default);
        }
        None => job.branch = Some(name.to_owned()),
    }
    Some(())
}

/// Returns the revision if it is a commit hash, and `None` if it is a name.
fn commit(revision: &str) -> Option<String> {
    let is_hash = (7..=64).contains(&revision.len())
        && revision.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    is_hash.then(|| revision.to_owned())
}

/// Reads a reference to a pull request that the job fetches or checks out.
fn read_reference(text: &str, job: &mut JobFacts) {
    let Some(number) = pull_request(text) else { return };
    if *job.pull_request.get_or_insert(number) == number && text.contains("/merge") {
        job.merge.get_or_insert_default();
    }
}

fn pull_request(text: &str) -> Option<u64> {
    pattern!(r"refs/(?:remotes/)?pull/([0-9]+)/(?:merge|head)").captures(text)?[1].parse().ok()
}
