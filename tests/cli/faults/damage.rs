use rand::RngExt;
use rand::seq::IteratorRandom;

use super::*;

/// Deletes one of a folder's files, cuts it short, or changes some of its bytes. Gives its name.
fn spoil(sandbox: &Sandbox, folder: &str, luck: &mut Generator) -> String {
    let files = sandbox.tree(folder).into_iter().filter(|(_, bytes)| !bytes.is_empty());
    let (name, mut bytes) = files.choose(luck).unwrap();
    // sled fills its file with zeros.
    let used = bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0);
    let name = format!("{folder}/{name}");
    let place = luck.random_range(0..=used);
    match luck.random_range(0..4) {
        0 => {
            sandbox.remove(&name);
            return name;
        }
        1 => bytes.truncate(place),
        2 => bytes[place] ^= 1 << luck.random_range(0..8),
        _ => bytes[place..].iter_mut().take(200).for_each(|byte| *byte = luck.random()),
    }
    sandbox.write(&name, bytes);
    name
}

#[test]
fn damage_to_the_index_or_the_cache_changes_nothing() {
    let sandbox = Sandbox::harvested(1..70);
    let order = sandbox.run("order --variant v0 --strict --json");
    for (round, mut luck) in rounds() {
        for folder in ["index", "index", "cache", "cache"] {
            let name = spoil(&sandbox, &format!(".failfirst/{folder}"), &mut luck);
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
    for (round, mut luck) in rounds() {
        for folder in [".failfirst/files", ".failfirst/jobs"] {
            let name = spoil(&sandbox, folder, &mut luck);
            let ended = sandbox.process("export --out now.csv", &[]).output().unwrap();
            let is_named =
                |text: &[u8]| String::from_utf8_lossy(text).replace('\\', "/").contains(&name);
            // Nothing shows that a deleted record ever was.
            if folder.ends_with("files") || sandbox.path(&name).exists() {
                let is_right = ended.status.success() && sandbox.read("now.csv") == whole;
                assert!(
                    is_right || ended.status.code() == Some(1) && is_named(&ended.stderr),
                    "{name}, round {round}"
                );
                let checked = sandbox.process("store check", &[]).output().unwrap();
                // A frame's header has bits that mean nothing.
                let is_harmless = checked.status.success() && sandbox.exported() == whole;
                assert!(
                    is_harmless || checked.status.code() == Some(1) && is_named(&checked.stdout),
                    "{name}, round {round}"
                );
            }
            sandbox.run("stats");
            sandbox.run("harvest logs");
            assert!(sandbox.exported() == whole, "{name}, round {round}");
            sandbox.assert_sound();
        }
    }
}
