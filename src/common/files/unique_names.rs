//! Makes safe, unique file names from arbitrary text, such as the names of CI job configurations.

use std::collections::HashSet;

/// The longest file name to produce, before any suffix such as `-2`. It leaves room for a prefix
/// and an extension within the 255 bytes that file systems allow.
const MAX_BYTES: usize = 100;

/// Generates file names that are safe on every system, and distinct even where letter case is
/// ignored.
#[derive(Default)]
pub struct UniqueFileNames {
    taken: HashSet<String>,
}

impl UniqueFileNames {
    /// Returns an unused file name for `text`. Forbidden characters become `_`, and a name that is
    /// taken gets a suffix such as `-2`.
    pub fn claim(&mut self, text: &str) -> String {
        let forbidden = |c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c);
        let safe = text.replace(forbidden, "_");
        let safe = safe[..safe.floor_char_boundary(MAX_BYTES)].trim_matches(['.', ' ']);
        let safe = if safe.is_empty() { "_" } else { safe };
        let mut name = safe.to_owned();
        let mut copies = 1;
        while !self.taken.insert(name.to_lowercase()) {
            copies += 1;
            name = format!("{safe}-{copies}");
        }
        name
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_stay_inside_their_folder_and_apart() {
        let mut names = super::UniqueFileNames::default();
        let claimed = ["../a", "a/b", "a:b", "A:B", ".."].map(|text| names.claim(text));
        assert_eq!(claimed, ["_a", "a_b", "a_b-2", "A_B-3", "_"]);
        assert_eq!(names.claim(&"é".repeat(200)).len(), 100);
    }
}
