//! Parses the changed line ranges out of the unified diff that a service returns for one file.

use std::sync::LazyLock;

use failfirst_engine::history::Hunk;
use regex::Regex;

static HUNK_HEADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@").expect("a valid pattern")
});

/// Returns the changed line ranges of one file's unified diff, without the context lines. Returns
/// `None` if the diff has no hunk, or is cut off.
pub(super) fn hunks(patch: &str) -> Option<Vec<Hunk>> {
    let mut hunks = Vec::new();
    let mut lines = patch.lines();
    while let Some(header) = lines.find_map(|line| HUNK_HEADER.captures(line)) {
        let number = |group| header.get(group).map_or(Some(1), |n| n.as_str().parse::<u32>().ok());
        // For one side of a hunk: the number of lines before it, and its last line. The `start` of
        // an empty side is the line before it.
        let side = |start: u32, count: u32| {
            let before = start.checked_sub(count.min(1))?;
            Some((before, before.checked_add(count)?))
        };
        let (mut old, old_end) = side(number(1)?, number(2)?)?;
        let (mut new, new_end) = side(number(3)?, number(4)?)?;
        let mut unchanged = (old, new);
        loop {
            let is_at_end = (old, new) == (old_end, new_end);
            match if is_at_end { None } else { lines.next()?.bytes().next() } {
                Some(b'-') if old < old_end => old += 1,
                Some(b'+') if new < new_end => new += 1,
                Some(b'\\') => {}
                Some(b' ') | None if is_at_end || old < old_end && new < new_end => {
                    let range =
                        |before: u32, end: u32| [before + u32::from(end > before), end - before];
                    let [old_start, removed] = range(unchanged.0, old);
                    let [new_start, added] = range(unchanged.1, new);
                    let hunk = Hunk::from([old_start, removed, new_start, added]);
                    hunks.extend((removed > 0 || added > 0).then_some(hunk));
                    if is_at_end {
                        break;
                    }
                    (old, new) = (old + 1, new + 1);
                    unchanged = (old, new);
                }
                _ => return None,
            }
        }
    }
    Some(hunks).filter(|hunks| !hunks.is_empty())
}

#[cfg(test)]
mod tests {
    fn ranges(patch: &str) -> Option<Vec<[u32; 4]>> {
        Some(super::hunks(patch)?.into_iter().map(Into::into).collect())
    }

    #[test]
    fn context_is_left_out() {
        let patch = "--- a/x\n+++ b/x\n@@ -1,5 +1,5 @@ fn x\n a\n-b\n+B\n+B\n c\n--- d\n\n@@ -20 +20,2 @@\n t\n+u\n\\ No newline";
        assert_eq!(ranges(patch), Some(vec![[2, 1, 2, 2], [4, 1, 4, 0], [20, 0, 21, 1]]));
        assert_eq!(ranges("@@ -0,0 +1,2 @@\n+a\n+b"), Some(vec![[0, 0, 1, 2]]));
    }

    #[test]
    fn a_patch_that_is_cut_off_or_missing_is_unknown() {
        for patch in ["", "Binary files differ", "@@ -1,3 +1,3 @@\n a\n-b", "@@ -1 +1 @@\n-a\n-b"] {
            assert_eq!(ranges(patch), None, "{patch}");
        }
    }
}
