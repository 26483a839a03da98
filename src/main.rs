//! The `failfirst` command.

use std::process::ExitCode;
use std::sync::Arc;

/// Assembly makes and frees several strings a result, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    failfirst::hide_caught_panics();
    failfirst::cli::run(std::env::args_os(), Arc::new(())).into()
}
