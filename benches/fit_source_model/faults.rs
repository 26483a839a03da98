//! Puts real faults back into their projects, and works out the source evidence for each.

use std::path::Path;

use failfirst::testing::{Comparison, Repo, SourceIndex, declarations};
use failfirst_engine::history::test_name::dotted_path;
use failfirst_engine::history::{SourceEvidence, Test};
use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Oid, Repository, Signature};
use regex::Regex;
use serde::Deserialize;

use crate::support::Outcome;

/// The size in bytes of the largest test file whose cases are listed.
const LARGEST_FILE: usize = 1 << 20;

/// A fault, which is put back by checking out `fixed`, and then `paths` as they were in `buggy`.
#[derive(Deserialize)]
pub struct Fault {
    pub repo: String,
    fixed: String,
    buggy: String,
    paths: Vec<String>,
    /// The pattern of the test files' paths.
    test_files: String,
    /// The folder below which a test file's path is its class, if tests are named by class.
    class_root: Option<String>,
    /// The test files or classes that the fault breaks.
    failing: Vec<String>,
}

/// The tests of one job: each one's evidence, and whether it fails.
pub type Job = Vec<(SourceEvidence, bool)>;

/// The jobs that one project's faults make.
#[derive(Default)]
pub struct Project {
    pub name: String,
    /// A job for each fault, whose tests are whole files.
    pub by_file: Vec<Job>,
    /// A job whose tests are single cases, for each fault whose fix added or edited a case in a
    /// failing file. Those cases are taken to be the ones that fail.
    pub by_case: Vec<Job>,
}

/// Reads the faults of one project, whose clone is in `clones`.
pub fn read_project(faults: &[Fault], clones: &Path) -> Outcome<Project> {
    let name = faults[0].repo.clone();
    let clone = Repository::open(clones.join(name.replace('/', "+")).join("repo"))?;
    let scratch = tempfile::tempdir()?;
    Repository::init_bare(scratch.path())?;
    let objects = clone.path().join("objects");
    std::fs::write(
        scratch.path().join("objects/info/alternates"),
        objects.as_os_str().as_encoded_bytes(),
    )?;
    let git = Repository::open(scratch.path())?;
    let repo = &Repo::open(scratch.path())?;
    let mut index = SourceIndex::load(None);
    let mut project = Project { name, ..Project::default() };
    for fault in faults {
        let (base, head) = fault.commit(&git)?;
        let tree = &repo.tree_of(head)?;
        let comparison = &Comparison { repo, base, tree, change: &repo.change(base, tree)? };
        let mut job = |tests: Vec<(Test, bool)>| -> Outcome<Option<Job>> {
            let found = index
                .evidence(comparison, &tests.iter().map(|(test, _)| test).collect::<Vec<_>>())?;
            let evidence = found
                .into_iter()
                .map(|found| found.map(|found| found.evidence).unwrap_or_default());
            let job: Job = evidence.zip(tests.iter().map(|&(_, fails)| fails)).collect();
            Ok(job.iter().any(|&(_, fails)| fails).then_some(job))
        };
        let [files, cases] = fault.tests(repo)?;
        project.by_file.extend(job(files)?);
        project.by_case.extend(job(cases)?);
    }
    Ok(project)
}

impl Fault {
    /// Commits the fixed code, and then the fault on top of it. Returns both commits.
    fn commit(&self, git: &Repository) -> Outcome<(Oid, Oid)> {
        let fixed = git.revparse_single(&self.fixed)?.peel_to_tree()?;
        let buggy = git.revparse_single(&self.buggy)?.peel_to_commit()?;
        let mut update = TreeUpdateBuilder::new();
        for path in &self.paths {
            update.upsert(path, buggy.tree()?.get_path(path.as_ref())?.id(), FileMode::Blob)?;
        }
        let faulty = git.find_tree(update.create_updated(git, &fixed)?)?;
        let author = &Signature::now("fit", "fit@example.com")?;
        // The fix changed the code together with its failing test. As a merge, it gives no evidence.
        let base = git.commit(None, author, author, "fix", &fixed, &[&buggy, &buggy])?;
        Ok((base, git.commit(None, author, author, "fault", &faulty, &[&git.find_commit(base)?])?))
    }

    /// Returns the test files and the single cases, each with whether it fails.
    fn tests(&self, repo: &Repo) -> Outcome<[Vec<(Test, bool)>; 2]> {
        let pattern = Regex::new(&format!("^(?:{})$", self.test_files))?;
        let before = repo.tree_of(repo.resolve(&self.buggy)?)?;
        let mut files = Vec::new();
        let mut cases = Vec::new();
        let all = repo.files(&repo.tree_of(repo.resolve(&self.fixed)?)?, |_| false)?;
        for file in all.iter().filter(|file| pattern.is_match(&file.path)) {
            let name = match &self.class_root {
                Some(root) => dotted_path(&file.path[root.len()..], ".java"),
                None => file.path.clone(),
            };
            let fails = self.failing.contains(&name);
            let old = repo.file(&before, &file.path).filter(|_| fails);
            let old = old.map(|old| repo.text(&old, LARGEST_FILE)).transpose()?.unwrap_or_default();
            for case in
                declarations(&repo.text(file, LARGEST_FILE)?).iter().filter(|case| !case.is_group)
            {
                let test = Test {
                    suite: Some(name.clone()),
                    case: Some(case.name.to_owned()),
                    ..Test::named(&name)
                };
                cases.push((test, fails && !old.contains(case.text)));
            }
            files.push((Test::named(name), fails));
        }
        Ok([files, cases])
    }
}
