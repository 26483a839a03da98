//! Tests how commands cope with random damage to the files of a store.

use rand::RngExt;
use rand::seq::IteratorRandom;

use super::*;

/// Deletes one of a folder's files, truncates it, or changes some of its bytes. Returns its path.
fn damage_a_file(sandbox: &Sandbox, folder: &str, random: &mut Generator) -> String {
    let files = sandbox.tree(folder).into_iter().filter(|(_, bytes)| !bytes.is_empty());
    let (name, mut bytes) = files.choose(random).unwrap();
    // sled fills its file with zeros.
    let used = bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0);
    let name = format!("{folder}/{name}");
    let offset = random.random_range(0..=used);
    match random.random_range(0..4) {
        0 => {
            sandbox.remove(&name);
            return name;
        }
        1 => bytes.truncate(offset),
        2 => bytes[offset] ^= 1 << random.random_range(0..8),
        _ => bytes[offset..].iter_mut().take(200).for_each(|byte| *byte = random.random()),
    }
    sandbox.write(&name, bytes);
    name
}

#[test]
fn damage_to_the_index_or_the_cache_changes_nothing() {
    let sandbox = Sandbox::harvested(1..70);
    let order = sandbox.run("order --variant v0 --strict --json");
    for (round, mut random) in rounds() {
        for folder in ["index", "index", "cache", "cache"] {
            let name = damage_a_file(&sandbox, &format!(".failfirst/{folder}"), &mut random);
            assert_eq!(
                sandbox.run("order --variant v0 --strict --json"),
                order,
                "{name}, round {round}"
            );
            assert_eq!(sandbox.run("export --out now.csv").1, "", "{name}, round {round}");
            assert!(sandbox.read("now.csv") == sandbox.read("h.csv"), "{name}, round {round}");
        }
    }
}

#[test]
fn a_damaged_archive_file_is_named_and_a_harvest_brings_it_back() {
    let sandbox = Sandbox::harvested(1..7);
    let whole = sandbox.read("h.csv");
    for (round, mut random) in rounds() {
        for folder in [".failfirst/files", ".failfirst/jobs"] {
            let name = damage_a_file(&sandbox, folder, &mut random);
            let ended = sandbox.process("export --out now.csv", &[]).output().unwrap();
            let is_named =
                |text: &[u8]| String::from_utf8_lossy(text).replace('\\', "/").contains(&name);
            // A deleted record leaves no trace, so it cannot be reported.
            if folder.ends_with("files") || sandbox.path(&name).exists() {
                let is_right = ended.status.success() && sandbox.read("now.csv") == whole;
                assert!(
                    is_right || ended.status.code() == Some(1) && is_named(&ended.stderr),
                    "{name}, round {round}"
                );
                let checked = sandbox.process("store check", &[]).output().unwrap();
                // Some bits in a zstd frame's header are unused.
                let is_harmless = checked.status.success() && sandbox.exported() == whole;
                assert!(
                    is_harmless || checked.status.code() == Some(1) && is_named(&checked.stdout),
                    "{name}, round {round}"
                );
            }
            sandbox.run("stats");
            sandbox.run("harvest logs");
            assert!(sandbox.exported() == whole, "{name}, round {round}");
            sandbox.assert_intact();
        }
    }
}
