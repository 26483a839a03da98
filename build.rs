//! Hashes the crate's source into `SOURCE_FINGERPRINT`, so that a cache is read only by the code
//! that wrote it. A version bumped by hand would be forgotten.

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
    println!("cargo::rustc-env=SOURCE_FINGERPRINT={:016x}", hasher.finish());
    Ok(())
}
