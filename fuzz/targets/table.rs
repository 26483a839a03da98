//! Fuzzes the reader of a dataset in one file: CSV, JSON Lines or Parquet, in any layout.

#![no_main]

libfuzzer_sys::fuzz_target!(init: failfirst::hide_caught_panics(), |bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("dataset");
    std::fs::write(&path, bytes).unwrap();
    failfirst_fuzz::check_dataset(&path);
});
