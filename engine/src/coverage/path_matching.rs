//! Matches the paths in a coverage report to a repository's files. A report's path may be from
//! another machine, from an installed copy, or relative to a package.

use foldhash::HashMap;

/// A repository file that ends in the same way as a report's path.
struct Match<'a> {
    file: usize,
    /// The number of trailing components (folders and file name) that the coverage report's path
    /// shares with the repository file's.
    shared: usize,
    is_same_case: bool,
    /// The leading folders that are left once the common ending is removed, first from the coverage
    /// report's path and then from the repository file's.
    roots: (&'a [&'a str], &'a [&'a str]),
}

/// Matches each of a report's `paths` to the one among `files` that shares the longest suffix with
/// it, or to `None`.
///
/// A tie goes to the file whose mapping of leading folders, such as `/ci/app` to `src`, also fits
/// the most other paths. If that ties too, the path is left unmatched.
pub fn match_paths<'f>(paths: &[String], files: &'f [String]) -> Vec<Option<&'f str>> {
    let [path_parts, file_parts] =
        [paths, files].map(|all| all.iter().map(|path| parts(path)).collect::<Vec<_>>());
    // Each file is indexed by its name, and also by its folder and name, so that a common name has
    // few candidates.
    let mut by_suffix: HashMap<(String, bool), Vec<usize>> = HashMap::default();
    for (file, parts) in file_parts.iter().enumerate() {
        by_suffix.entry((suffix(parts, 2), true)).or_default().push(file);
        by_suffix.entry((suffix(parts, 1), false)).or_default().push(file);
    }
    let matches_of = |path: usize| {
        let path = &path_parts[path];
        let keys = [(suffix(path, 2), true), (suffix(path, 1), path.len() > 1)];
        let candidates = keys.iter().find_map(|key| by_suffix.get(key)).into_iter().flatten();
        candidates.map(|&file| Match::of(path, file, &file_parts[file])).collect::<Vec<_>>()
    };
    let matches: Vec<_> = (0..paths.len()).map(matches_of).collect();
    let mut votes: HashMap<_, usize> = HashMap::default();
    matches.iter().flatten().for_each(|found| *votes.entry(found.roots).or_default() += 1);

    let best = |candidates: &Vec<Match<'_>>| {
        let strength = |found: &Match<'_>| {
            (found.shared, found.roots.1.is_empty(), votes[&found.roots], found.is_same_case)
        };
        let best = candidates.iter().max_by_key(|found| strength(found))?;
        let is_alone =
            candidates.iter().filter(|found| strength(found) == strength(best)).count() == 1;
        is_alone.then(|| (best.file, (best.shared, votes[&best.roots])))
    };
    let claims: Vec<_> = matches.iter().map(best).collect();
    // A library's file may end like one of the project's, but its root explains few other paths. So
    // a path loses its file if another path matches that file much better.
    let mut strongest: HashMap<usize, (usize, usize)> = HashMap::default();
    for &(file, claim) in claims.iter().flatten() {
        strongest.entry(file).and_modify(|most| *most = claim.max(*most)).or_insert(claim);
    }
    let granted = |claim: Option<(usize, (usize, usize))>| {
        let (file, _) =
            claim.filter(|&(file, (shared, votes))| (shared, 2 * votes) > strongest[&file])?;
        Some(files[file].as_str())
    };
    claims.into_iter().map(granted).collect()
}

impl<'a> Match<'a> {
    fn of(path: &'a [&'a str], file: usize, parts: &'a [&'a str]) -> Self {
        let pairs = path.iter().rev().zip(parts.iter().rev());
        let shared = pairs.take_while(|(a, b)| a.to_lowercase() == b.to_lowercase()).count();
        let (root, end) = path.split_at(path.len() - shared);
        let (own_root, own_end) = parts.split_at(parts.len() - shared);
        Self { file, shared, is_same_case: end == own_end, roots: (root, own_root) }
    }
}

fn parts(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts
}

fn suffix(parts: &[&str], count: usize) -> String {
    parts[parts.len().saturating_sub(count)..].join("/").to_lowercase()
}

#[cfg(test)]
mod tests {
    fn assert_locates(files: &str, expected: &[(&str, &str)]) {
        let files: Vec<_> = files.split(' ').map(str::to_owned).collect();
        let paths: Vec<_> = expected.iter().map(|&(path, _)| path.to_owned()).collect();
        for (found, (path, file)) in super::match_paths(&paths, &files).into_iter().zip(expected) {
            assert_eq!(found.unwrap_or_default(), *file, "{path}");
        }
    }

    #[test]
    fn paths_of_other_machines_packages_and_installed_copies() {
        assert_locates(
            "Src/Cart.cs core/src/main/java/shop/Tax.java src/shop/io.py lib/util.c app/util.c main.c",
            &[
                (r"D:\a\1\s\src\cart.cs", "Src/Cart.cs"),
                ("shop/Tax.java", "core/src/main/java/shop/Tax.java"),
                ("/venv/site-packages/shop/io.py", "src/shop/io.py"),
                ("/w/build/../lib/./util.c", "lib/util.c"),
                ("/w/main.c", "main.c"),
                ("/usr/lib/python3/io.py", ""),
                ("", ""),
            ],
        );
    }

    #[test]
    fn the_other_paths_break_a_tie_and_rule_out_a_library_file() {
        assert_locates("a/p/X.java b/p/X.java", &[("p/X.java", "")]);
        assert_locates(
            "a/p/X.java b/p/X.java b/p/Y.java",
            &[("p/X.java", "b/p/X.java"), ("p/Y.java", "b/p/Y.java")],
        );
        assert_locates(
            "util.py cart.py docs/util.py",
            &[("util.py", "util.py"), ("cart.py", "cart.py"), ("/venv/other/util.py", "")],
        );
    }
}
