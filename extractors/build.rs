//! Hashes the crate's source into `FINGERPRINT`. A version bumped by hand would be forgotten, and
//! stores would then go on serving what an older extractor read.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{fs, io};

fn hash_tree(folder: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::path);
    for path in entries.iter().map(fs::DirEntry::path) {
        if path.is_dir() {
            hash_tree(&path, hasher)?;
        } else {
            hasher.write(&fs::read(path)?);
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    hash_tree(Path::new("src"), &mut hasher)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=EXTRACTORS_FINGERPRINT={:016x}", hasher.finish());
    Ok(())
}
