//! Formats what `store check` found, and what `store prune` drops.

use indicatif::DecimalBytes;

use crate::common::format_numbers::counted;
use crate::common::text_table::sanitize_for_terminal;
use crate::store::{CheckOutcome, PruneOutcome, StoreFault};

/// Formats the result of `store check`: each damaged or missing file, and how to restore it.
pub fn checked(CheckOutcome { files, faults, lost_files }: &CheckOutcome) -> String {
    let fault = |StoreFault { path, cause, owner }: &StoreFault| {
        let owner = owner.as_ref().map(|owner| format!(", of {owner}")).unwrap_or_default();
        sanitize_for_terminal(&format!("  {path}{owner}: {cause}")) + "\n"
    };
    let all = counted(files + faults.len(), "file");
    let mut text = match faults.len() {
        0 => format!("Checked {all}: all are intact.\n"),
        count => format!("Checked {all}, and found {count} damaged or missing:\n"),
    };
    text.extend(faults.iter().map(fault));
    if *lost_files > 0 {
        let lost = counted(*lost_files, "file");
        text += &format!("The store is usable, but lacks {lost} that its records refer to. ");
    }
    if *lost_files > 0 || !faults.is_empty() {
        text += "To bring back what is lost, harvest again or merge a copy.\n";
    }
    text
}

/// Formats what `store prune` drops, or would drop in a dry run, and how much room that frees.
pub fn pruned(pruned: &PruneOutcome) -> String {
    let PruneOutcome { builds, variants, archive_bytes, index_bytes, store_bytes, .. } = pruned;
    let mut parts = Vec::new();
    if let Some((first, last)) = builds.first().zip(builds.last()) {
        let names = if first == last { first.clone() } else { format!("{first} to {last}") };
        let jobs = counted(pruned.jobs, "job");
        parts.push(format!("{} ({names}), with {jobs}", counted(builds.len(), "build")));
    }
    if !variants.is_empty() {
        let names: Vec<_> = variants.iter().map(String::as_str).collect();
        parts.push(format!("every build of {}", names.join(", ")));
    }
    if pruned.coverage_records > 0 {
        parts.push(format!("the coverage of {}", counted(pruned.coverage_records, "job")));
    }
    if pruned.files > 0 {
        parts.push(format!("{} that no other build uses", counted(pruned.files, "file")));
    }
    if *index_bytes > 0 {
        parts.push("the index, which is rebuilt when it is needed".to_owned());
    }
    let whole = DecimalBytes(*store_bytes);
    let kept = counted(pruned.builds_kept, "build");
    if parts.is_empty() {
        return format!("Nothing to drop: the store has {kept} in {whole}.\n");
    }
    let lines: String =
        parts.iter().map(|part| format!("  {}\n", sanitize_for_terminal(part))).collect();
    let (drop, keep) =
        if pruned.dry_run { ("Would drop", "keep") } else { ("Dropping", "keeping") };
    let dropped = DecimalBytes(archive_bytes + index_bytes);
    format!("{drop} {dropped} of {whole}, and {keep} {kept}:\n{lines}")
}
