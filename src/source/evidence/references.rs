//! Follows references back from the changed files. A file refers to another if it has that file's
//! name as an identifier, as an import or a use of a class does.

use failfirst_engine::history::Change;

use crate::source::index::file_roles::{Content, module_name};
use crate::source::index::{IndexedTree, Posting, terms};

/// The longest chain of references that is followed.
const MAX_STEPS: u32 = 3;
/// After the first step, only this many of the files that were reached most are followed further.
const FILES_FOLLOWED: usize = 40;

/// How a file depends on the change.
#[derive(Clone, Copy, Default)]
pub(super) struct Dependence<'a> {
    /// The chance that a random walk back along references reaches the file, summed over the changed
    /// files that it starts from.
    pub(super) flow: f64,
    /// The fewest references from the file to a changed one, and the name of the file that the first
    /// of them is to.
    pub(super) nearest: Option<(u32, &'a str)>,
}

/// Returns how each of a tree's files depends on a change.
pub(super) fn dependence<'a>(tree: &'a IndexedTree<'_>, change: &'a Change) -> Vec<Dependence<'a>> {
    let mut found = vec![Dependence::default(); tree.files.len()];
    let paths = change.files.iter().map(|file| file.base_path());
    let mut reached: Vec<_> =
        paths.filter(|path| Content::of(path) != Content::Other).map(|path| (path, 1.0)).collect();
    for step in 1..=MAX_STEPS {
        let mut flows = vec![0.0; found.len()];
        for (path, flow) in reached {
            let name = module_name(path);
            let mut users = tree.postings(terms::identifier(name));
            users.retain(|user| tree.path(user.file) != path);
            let weight = |user: &Posting| f64::from(user.count).ln_1p();
            let total: f64 = users.iter().map(weight).sum();
            for user in &users {
                flows[user.file] += flow * weight(user) / total;
                found[user.file].nearest.get_or_insert((step, name));
            }
        }
        found.iter_mut().zip(&flows).for_each(|(file, flow)| file.flow += flow);
        let with_path = |(file, flow)| (flow > 0.0).then(|| (tree.path(file), flow));
        reached = flows.into_iter().enumerate().filter_map(with_path).collect();
        reached.sort_by(|one, other| other.1.total_cmp(&one.1));
        reached.truncate(FILES_FOLLOWED);
    }
    found
}
