//! Tests that the notes that `order` saves for `record`, such as which tests a budget left out,
//! survive the loss of the store's cache.

use serde_json::Value;

use super::sorted;
use crate::support::*;

const STATE: &str = ".failfirst/state";

/// Creates a store in which a budget has just left `A` and `B` out of build 2.
fn with_a_budgeted_order() -> Sandbox {
    let sandbox = Sandbox::with_builds(&["A=9 B=9 C=1!"]);
    assert_eq!(sandbox.order("--variant x --build 2 --budget 5s"), "C");
    sandbox
}

/// Records a build in which only test `C` ran, and returns the tests that `order` then lists,
/// sorted. `A` and `B` are listed only if a saved note says that a budget left them out.
fn tests_after_recording(sandbox: &Sandbox, options: &str) -> String {
    sandbox.record("C", &format!("--variant x --build 2{options}"));
    sorted(&sandbox.order(&format!("--variant x{options}")))
}

/// Returns the path and the bytes of the file in which `order` noted the tests that it left out.
fn subset_note(sandbox: &Sandbox) -> Option<(String, Vec<u8>)> {
    let (name, bytes) =
        sandbox.tree(STATE).into_iter().find(|(name, _)| name.starts_with("subset-"))?;
    Some((format!("{STATE}/{name}"), bytes))
}

#[test]
fn notes_survive_the_loss_of_the_cache_a_check_and_a_prune() {
    let sandbox = with_a_budgeted_order();
    std::fs::remove_dir_all(sandbox.path(".failfirst/cache")).unwrap();
    sandbox.run("store check");
    sandbox.record("A=9 B=9 C", "--variant x --build 0").run("store prune --keep 1");
    assert_eq!(tests_after_recording(&sandbox, ""), "A B C");
}

#[test]
fn a_note_from_another_version_may_have_other_fields() {
    let sandbox = with_a_budgeted_order();
    let (path, bytes) = subset_note(&sandbox).unwrap();
    let mut note: Value = serde_json::from_slice(&zstd::decode_all(&*bytes).unwrap()).unwrap();
    note["added_later"] = 1.into();
    note.as_object_mut().unwrap().remove("shards").unwrap();
    sandbox.write(&path, zstd::encode_all(note.to_string().as_bytes(), 1).unwrap());
    assert_eq!(tests_after_recording(&sandbox, ""), "A B C");
}

#[test]
fn a_damaged_note_counts_as_absent_and_a_check_deletes_it() {
    let sandbox = with_a_budgeted_order();
    let (path, bytes) = subset_note(&sandbox).unwrap();
    sandbox.write(&path, &bytes[..bytes.len() - 3]);
    assert_eq!(tests_after_recording(&sandbox, ""), "C");
    sandbox.run("store check");
    assert_eq!(subset_note(&sandbox), None);
}

#[test]
fn a_merge_copies_no_notes() {
    let sandbox = with_a_budgeted_order();
    sandbox.run("store merge .failfirst --store copy");
    assert_eq!(tests_after_recording(&sandbox, " --store copy"), "C");
}

#[test]
fn only_the_newest_notes_are_kept() {
    let sandbox = Sandbox::with_builds(&["A=9 B=9 C=1!"]);
    for old in 0..600 {
        sandbox.write(&format!("{STATE}/old-{old}.json.zst"), "");
    }
    sandbox.order("--variant x --build 2 --budget 5s");
    assert!(sandbox.tree(STATE).len() <= 513);
    assert_eq!(tests_after_recording(&sandbox, ""), "A B C");
}
