//! Fuzzes the reader of a dataset that is a folder of tables. The first byte picks the layout, and
//! form feeds separate its files.

#![no_main]

const LAYOUTS: [&[&str]; 3] = [
    &["features-engineered.csv", "build-names.csv", "test-names.csv"],
    &["exe.csv", "builds.csv", "id_map.csv"],
    &["project.csv", "tr_all_built_commits.csv"],
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&layout, files)) = bytes.split_first() else { return };
    let folder = tempfile::tempdir().unwrap();
    let names = LAYOUTS[usize::from(layout) % LAYOUTS.len()];
    for (name, content) in names.iter().zip(files.split(|&byte| byte == b'\x0c')) {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    failfirst_fuzz::check_dataset(folder.path());
});
