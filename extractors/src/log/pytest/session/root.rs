//! Paths relative to the `rootdir`, as node ids and reports have them. The console's are relative to
//! the working folder, which it does not name.
//!
//! Paths that start with `shop/` under a `rootdir` that ends with `shop` prove nothing alone: many a
//! repository has a package of its own name. So the log must also show that pytest ran further up.

use foldhash::HashSet;

use super::Session;
use crate::log::pytest::node;
use crate::log::words::Cut;

const SEPARATORS: [char; 2] = ['/', '\\'];
/// The working folder is looked for so many folders above the `rootdir`.
const MAX_DEPTH: usize = 8;

/// Reads the folder in `--- generated xml file: /home/ci/report.xml ---`.
pub(super) fn report_folder(text: &str) -> Option<&str> {
    let path = text.trim_start_matches('-').strip_prefix(" generated xml file: ")?;
    let path = path.cut_last(" -").map_or(path, |(path, _)| path);
    path.rsplit_once(SEPARATORS).map(|(folder, _)| folder)
}

impl Session {
    /// Takes the way from the working folder to the `rootdir` off each path, where the log shows it.
    pub(super) fn make_paths_relative_to_root(&mut self) {
        let Some(length) = self.way_to_root().map(|way| way.len()) else { return };
        let mut tests = std::mem::take(&mut self.tests.tests);
        let ids = tests.iter_mut().map(|test| &mut test.name);
        for path in ids.chain(self.files.files.iter_mut().map(|file| &mut file.path)) {
            path.replace_range(..length, "");
        }
        self.tests.replace_tests(tests);
    }

    /// The last parts of the `rootdir` with which every path starts, as `shop/`.
    fn way_to_root(&self) -> Option<String> {
        if self.report_folder.is_none() && self.durations.is_empty() {
            return None;
        }
        let named = self.tests.tests.iter().map(|test| node::file_of(&test.name));
        let printed: HashSet<&str> =
            named.chain(self.files.files.iter().map(|file| &*file.path)).collect();
        let paths: HashSet<String> = printed.iter().map(|path| path.replace('\\', "/")).collect();
        self.root.rmatch_indices(SEPARATORS).take(MAX_DEPTH).find_map(|(at, _)| {
            let way = self.root[at + 1..].replace('\\', "/") + "/";
            let has_report = at > 0 && self.report_folder.as_deref() == Some(&self.root[..at]);
            // `--durations` prints node ids as they are.
            let is_timed = || {
                let mut timed = self.durations.keys().map(|id| node::file_of(id));
                timed.any(|file| !paths.contains(file) && paths.contains(&format!("{way}{file}")))
            };
            (paths.iter().all(|path| path.starts_with(&way)) && (has_report || is_timed()))
                .then_some(way)
        })
    }
}
