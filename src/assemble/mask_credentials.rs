//! Masks the credentials in a history's builds and in its audit, once both are assembled.
//!
//! Variants and tests are masked earlier, where they are named, since `order` needs those names
//! too.

use std::mem::take;

use failfirst_engine::history::{Change, History};

use super::audit::{Audit, JobAudit};
use crate::common::secrets::{NameMasker, mask_in_place, mask_path};

/// Masks credentials in the builds' names, branches and changed paths. Returns the mapping from
/// build names to their masked forms, so that the audit can use the same ones.
pub(super) fn mask_builds(history: &mut History) -> NameMasker {
    let mut names = NameMasker::default();
    let mut branches = NameMasker::default();
    let mut paths = NameMasker::default();
    for build in history.builds_mut() {
        names.mask(&mut build.name);
        build.branch.iter_mut().for_each(|branch| branches.mask(branch));
        if let Some(change) = &mut build.change {
            for file in &mut change.files {
                paths.mask(&mut file.path);
                file.old_path.iter_mut().for_each(|path| paths.mask(path));
            }
            *change = Change::new(change.base.take(), take(&mut change.files));
        }
    }
    names
}

/// Masks credentials in all of an audit's free text. `builds` maps build names to the masked forms
/// that the history uses.
pub(super) fn mask_audit(audit: &mut Audit, builds: &mut NameMasker) {
    let Audit { project, warnings, stray_files, unfetched_runs, jobs, .. } = audit;
    mask_in_place(project);
    warnings.iter_mut().chain(stray_files).chain(unfetched_runs).for_each(mask_in_place);
    for JobAudit { build, job, workflow, files, notes, .. } in jobs {
        builds.mask(build);
        mask_in_place(job);
        workflow.iter_mut().chain(notes).for_each(mask_in_place);
        files.iter_mut().for_each(mask_path);
    }
}
