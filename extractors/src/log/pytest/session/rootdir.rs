//! Makes pytest's paths relative to its `rootdir`, as in node ids and reports. The console's paths
//! are relative to the working folder, which it does not name.
//!
//! Paths that start with `shop/` under a `rootdir` that ends with `shop` prove nothing alone, since
//! many repositories have a package of their own name. So the log must also show that pytest ran in
//! a folder further up.

use foldhash::HashSet;

use super::{SEPARATORS, Session};
use crate::log::pytest::node_id;

/// The most folders above the `rootdir` that are tried as the working folder.
const MAX_DEPTH: usize = 8;

impl Session {
    /// Makes each test's path relative to pytest's `rootdir`, by stripping a prefix such as
    /// `shop/`, if the log shows that pytest ran in a folder above the `rootdir`.
    pub(super) fn make_paths_relative_to_root(&mut self) {
        let Some(length) = self.path_to_root().map(|prefix| prefix.len()) else { return };
        let mut tests = std::mem::take(&mut self.tests.entries);
        let ids = tests.iter_mut().map(|test| &mut test.name);
        for path in ids.chain(self.rows.files.iter_mut().map(|file| &mut file.path)) {
            path.replace_range(..length, "");
        }
        self.tests.replace_tests(tests);
    }

    /// Returns the path from the working folder to the `rootdir`, such as `shop/`: the last
    /// components of the `rootdir`, with which every test's path starts.
    fn path_to_root(&self) -> Option<String> {
        if self.report_folder.is_none() && self.durations.is_empty() {
            return None;
        }
        let named = self.tests.iter().map(|test| node_id::file_of(&test.name));
        let printed: HashSet<&str> =
            named.chain(self.rows.files.iter().map(|file| &*file.path)).collect();
        let paths: HashSet<String> = printed.iter().map(|path| path.replace('\\', "/")).collect();
        self.root.rmatch_indices(SEPARATORS).take(MAX_DEPTH).find_map(|(at, _)| {
            let prefix = self.root[at + 1..].replace('\\', "/") + "/";
            let has_report = at > 0 && self.report_folder.as_deref() == Some(&self.root[..at]);
            // `--durations` prints node ids as they are.
            let is_timed = || {
                let mut timed = self.durations.keys().map(|id| node_id::file_of(id));
                timed
                    .any(|file| !paths.contains(file) && paths.contains(&format!("{prefix}{file}")))
            };
            (paths.iter().all(|path| path.starts_with(&prefix)) && (has_report || is_timed()))
                .then_some(prefix)
        })
    }
}
