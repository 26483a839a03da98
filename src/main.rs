use std::process::ExitCode;
use std::sync::Arc;

fn main() -> ExitCode {
    failfirst::cli::run(std::env::args_os(), Arc::new(())).into()
}
