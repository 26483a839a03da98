//! The `failfirst` command.

use std::panic;
use std::process::ExitCode;
use std::sync::Arc;

/// Assembly makes and frees several strings a result, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // A damaged Parquet file gets a one-line error, without the panic that revealed it.
    let print_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !failfirst::is_catching_panics() {
            print_panic(panic);
        }
    }));
    failfirst::cli::run(std::env::args_os(), Arc::new(())).into()
}
