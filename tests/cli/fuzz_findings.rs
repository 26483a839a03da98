//! Regression tests on the files in `tests/findings`, each of which once crashed a parser under the
//! fuzzer `fuzz/run`.

use crate::support::{Sandbox, in_repository};

#[test]
fn parquet_that_its_library_panics_on_is_called_damaged() {
    let sandbox = Sandbox::new();
    let bytes = std::fs::read(in_repository("tests/findings/missing-suffix.parquet")).unwrap();
    let output = sandbox.write("h.parquet", bytes).command("stats h.parquet", &[]).assert().code(1);
    let message = String::from_utf8_lossy(&output.get_output().stderr);
    assert!(message.starts_with("error: h.parquet") && message.contains("damaged"), "{message}");
    assert_eq!(message.lines().count(), 1, "{message}");
}
