//! Runs the Python scripts in `../shared/tools`, which give failfirst small inputs and compare its
//! dataset rows with the known correct ones.

use std::process::Command;

use crate::support::in_repository;

#[test]
#[ignore = "needs ../shared and Python"]
fn each_known_input_gives_its_rows() {
    for check in [&["real.py", "cases", "truth"][..], &["scenarios.py", "datasets"]] {
        let output = Command::new("python3")
            .arg(in_repository(&format!("../shared/tools/{}", check[0])))
            .args(&check[1..])
            .envs([
                ("FAILFIRST", env!("CARGO_BIN_EXE_failfirst")),
                ("PYTHONDONTWRITEBYTECODE", "1"),
            ])
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
}
