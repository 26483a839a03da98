//! Copies the sample projects in `tests/projects`, and provides a shell that runs their real
//! runners.

use std::fs;
use std::process::Command;

use crate::support::{Sandbox, in_repository};

impl Sandbox {
    /// Copies into the sandbox the project's files whose lowercased relative paths are wanted.
    pub fn copy_project(&self, project: &str, is_wanted: fn(&str) -> bool) {
        let root = in_repository(&format!("tests/projects/{project}"));
        for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
            let name = failfirst::testing::relative_name(entry.path(), root.as_ref());
            if entry.file_type().is_file() && is_wanted(&name.to_lowercase()) {
                self.write(&name, fs::read(entry.path()).unwrap());
            }
        }
    }

    /// Returns a bash command that loads the copied project's `runner.sh` and then runs `script`,
    /// with standard error merged into standard output.
    pub fn shell(&self, script: &str) -> Command {
        let tools = in_repository("extractors/tests/projects/tools.sh");
        let preamble = r#"exec 2>&1; set -e; shopt -s globstar; source "$0"
            failfirst() { "$failfirst" "$@"; }; build() { :; }
            out=".an order's files"; source ./runner.sh"#;
        let mut shell = Command::new("bash");
        shell.args(["-c", &[preamble, script].join("\n"), &tools]);
        shell.current_dir(self.path(""));
        shell.env("failfirst", env!("CARGO_BIN_EXE_failfirst")).env("LC_ALL", "C.UTF-8");
        // Keep only the variables that the runners need, since those of a CI service change what
        // they print and what is recorded.
        let kept = ["PATH", "HOME", "JAVA_HOME", "XDG_CACHE_HOME", "FAILFIRST_RUNNERS"];
        for (name, _) in std::env::vars() {
            if !kept.contains(&&*name) && !name.starts_with("RUSTUP") && name != "LC_ALL" {
                shell.env_remove(name);
            }
        }
        shell.env("projects", in_repository("tests/projects"));
        shell
    }
}
