//! Works out the source evidence of each past build, as `order` would have in that build's checkout.

use failfirst_engine::progress::Progress;

use super::find_changes::named_head;
use crate::assemble::BuildIndex;
use crate::error::Error;
use crate::source::evidence::Comparison;
use crate::source::git::Repo;
use crate::source::index::SourceIndex;
use crate::store::ChangeStatus;

/// Stores evidence for the tests that lack it. A build is left as it is unless the repository has
/// both ends of its stored change.
pub(super) fn find_source_evidence(
    index: &BuildIndex<'_>,
    repo: &Repo,
    progress: &dyn Progress,
) -> Result<(), Error> {
    let store = index.store();
    let mut source = None;
    progress.begin("Reading source", index.build_count());
    for (position, (build, merge)) in index.builds().zip(index.tested_merges()).enumerate() {
        progress.step();
        let Some(stored) = index.change_of(&build.name) else { continue };
        let Some(base) = stored.base.as_ref().and_then(|id| repo.find_by_id(id)) else { continue };
        let inferred = || {
            let start =
                merge.as_ref()?.started_at.filter(|_| stored.finding == ChangeStatus::Inferred)?;
            repo.pull_request_head(build.pull_request?, start)
        };
        let Some(head) = named_head(repo, &build, merge.as_ref()).or_else(inferred) else {
            continue;
        };
        let Some(lacking) = index.tests_without_evidence(&build.name, position)? else { continue };
        let Some(change) = &index.read_change(&build.name)? else { continue };
        let tree = &repo.tree_of(head)?;
        if !repo.change(base, tree).is_ok_and(|own| own == *change) {
            continue;
        }
        let source = source.get_or_insert_with(|| SourceIndex::load(Some(&store.cache())));
        if let Ok(evidence) =
            source.evidence_by_name(&Comparison { repo, base, tree, change }, &lacking.tests)
        {
            index.add_source_evidence(stored, &lacking, &evidence)?;
        }
    }
    source.iter().for_each(SourceIndex::save);
    Ok(())
}
