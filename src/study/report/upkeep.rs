//! What `store check` found, and what `store prune` drops.

use indicatif::DecimalBytes;

use crate::common::format::counted;
use crate::common::text_table::harmless;
use crate::store::{Checked, Fault, Pruned};

pub fn checked(Checked { files, faults, lost_files }: &Checked) -> String {
    let fault = |Fault { path, cause, owner }: &Fault| {
        let owner = owner.as_ref().map(|owner| format!(", of {owner}")).unwrap_or_default();
        harmless(&format!("  {path}{owner}: {cause}")) + "\n"
    };
    let mut text = match faults.len() {
        0 => format!("Checked {}: all are whole.\n", counted(*files, "file")),
        count => format!(
            "Checked {}, and found {count} damaged or missing:\n",
            counted(files + count, "file")
        ),
    };
    text.extend(faults.iter().map(fault));
    if *lost_files > 0 {
        text += &format!(
            "The store goes on without {} that its records name. ",
            counted(*lost_files, "file")
        );
    }
    if *lost_files > 0 || !faults.is_empty() {
        text += "To bring back what is lost, harvest again or merge a copy.\n";
    }
    text
}

pub fn pruned(pruned: &Pruned) -> String {
    let Pruned { builds, variants, archive_bytes, index_bytes, store_bytes, .. } = pruned;
    let span = builds.first().zip(builds.last()).map(|(first, last)| {
        let names = if first == last { first.clone() } else { format!("{first} to {last}") };
        format!(
            "{} ({names}), with {}",
            counted(builds.len(), "build"),
            counted(pruned.jobs, "job")
        )
    });
    let some = |count: usize, text: String| (count > 0).then_some(text);
    let parts = [
        span,
        some(
            variants.len(),
            format!(
                "every build of {}",
                variants.iter().map(String::as_str).collect::<Vec<_>>().join(", ")
            ),
        ),
        some(
            pruned.coverage_records,
            format!("the coverage of {}", counted(pruned.coverage_records, "job")),
        ),
        some(pruned.files, format!("{} that no other build uses", counted(pruned.files, "file"))),
        (*index_bytes > 0).then(|| "the index, which is rebuilt when it is needed".to_owned()),
    ];
    let lines: String =
        parts.iter().flatten().map(|part| format!("  {}\n", harmless(part))).collect();
    let whole = DecimalBytes(*store_bytes);
    let kept = counted(pruned.builds_kept, "build");
    if lines.is_empty() {
        return format!("Nothing to drop: the store has {kept} in {whole}.\n");
    }
    let verb = if pruned.dry_run { "Would drop" } else { "Dropping" };
    format!(
        "{verb} {} of {whole}, and {} {kept}:\n{lines}",
        DecimalBytes(archive_bytes + index_bytes),
        if pruned.dry_run { "keep" } else { "keeping" }
    )
}
