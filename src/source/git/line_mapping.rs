//! Translates a change's paths and line numbers to an earlier commit, at which coverage was
//! measured.

use std::ops::Range;

use failfirst_engine::history::{Change, ChangedFile, FileStatus, Hunk};

use super::{Commit, Result};

/// Returns `change` with its old side translated to the paths and line numbers of commit `earlier`.
/// `since_earlier` computes the change from that commit to the tree at which `change` ends.
pub(super) fn map_to_earlier(
    change: &Change,
    earlier: Commit,
    since_earlier: impl FnOnce() -> Result<Change>,
) -> Result<Change> {
    let is_base = change.base == Some(earlier.to_string());
    Ok(if is_base { translate(change, change) } else { translate(change, &since_earlier()?) })
}

/// Returns the diff `change` with its old paths and line numbers replaced by those at the commit
/// where the diff `since_earlier` starts. A changed line that did not exist at that commit maps to
/// the lines that it replaced.
fn translate(change: &Change, since_earlier: &Change) -> Change {
    let map_file = |file: &ChangedFile| {
        let since = since_earlier.file(&file.path);
        let status = since.and_then(|since| since.status);
        // A renamed file may have been edited so much that git no longer sees it as the same file.
        let lost_rename =
            file.status == Some(FileStatus::Renamed) && status == Some(FileStatus::Added);
        if lost_rename || file.status == Some(FileStatus::Deleted) {
            return ChangedFile { hunks: None, ..file.clone() };
        }
        let edits = since.map_or(Some(&[][..]), |since| since.hunks.as_deref());
        let map_hunks = |(hunks, edits): (&Vec<Hunk>, &[Hunk])| {
            let map_hunk =
                |hunk: &Hunk| hunk.with_old_range(original_lines(hunk.new_range(), edits));
            hunks.iter().map(map_hunk).collect()
        };
        ChangedFile {
            path: file.path.clone(),
            status: status.or(Some(FileStatus::Modified)),
            old_path: since.and_then(|since| since.old_path.clone()),
            hunks: file.hunks.as_ref().zip(edits).map(map_hunks),
        }
    };
    Change { base: since_earlier.base.clone(), files: change.files.iter().map(map_file).collect() }
}

/// Returns the line numbers that `lines` had before the `edits`. An empty range stands for the gap
/// just before the line at which it starts.
pub fn original_lines(lines: Range<u32>, edits: &[Hunk]) -> Range<u32> {
    let original_line = |line: u32, is_start: bool| {
        let next = edits.partition_point(|edit| edit.new_range().end < line);
        let Some(edit) = edits.get(next).filter(|edit| edit.new_range().start <= line) else {
            let Some(last) = edits[..next].last() else { return line };
            return last.old_range().end.saturating_add(line - last.new_range().end);
        };
        let old = edit.old_range();
        let new = edit.new_range();
        let only_touches = !lines.is_empty()
            && !new.is_empty()
            && line == if is_start { new.end } else { new.start };
        if is_start == only_touches { old.end } else { old.start }
    };
    original_line(lines.start, true)..original_line(lines.end, false)
}

#[cfg(test)]
mod tests {
    use super::{Hunk, original_lines};

    #[test]
    fn lines_move_with_the_edits_above_them_and_widen_within_one() {
        // 3 lines inserted after line 2, lines 10 to 13 rewritten as 2, and lines 20 and 21
        // removed.
        let edits = [[2, 0, 3, 3], [10, 4, 13, 2], [20, 2, 20, 0]].map(Hunk::from);
        for (now, then) in [
            (1..3, 1..3),
            (4..5, 3..3),
            (6..8, 3..5),
            (12..13, 9..10),
            (14..15, 10..14),
            (12..16, 9..15),
            (15..16, 14..15),
            (17..17, 16..16),
            (21..21, 20..22),
            (30..31, 31..32),
        ] {
            assert_eq!(original_lines(now.clone(), &edits), then, "{now:?}");
        }
        for edit in edits {
            assert_eq!(original_lines(edit.new_range(), &edits), edit.old_range());
        }
    }
}
