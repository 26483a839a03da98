//! Hashes the crate's source into `FINGERPRINT`. A version bumped by hand would be forgotten, and
//! stores would then go on serving what an older extractor read.

use std::hash::{DefaultHasher, Hasher};
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for entry in walkdir::WalkDir::new("src").sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            hasher.write(&fs::read(entry.path())?);
        }
    }
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=EXTRACTORS_FINGERPRINT={:016x}", hasher.finish());
    Ok(())
}
