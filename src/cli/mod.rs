//! The command line: arguments, progress and exit statuses. This is the only code that prints.
//!
//! Each command has a file with its arguments and a `run` function, which calls the library and
//! prints the result through a `Console`. `select` shares the `run` of `order`. The Python package
//! runs the same commands in its own process, and adds its policies and its cluster through a
//! [`Host`].

mod blame;
mod commands;
mod completions;
mod console;
mod discover;
mod entry_points;
mod error;
mod experiment;
mod export;
mod extract;
mod harvest;
mod host_program_hooks;
mod job_options;
mod job_source_options;
mod mine;
mod mine_corpus;
mod options;
mod order;
mod plan_shards;
mod project_list;
mod record;
mod replay;
mod runner_process;
mod select;
#[cfg(unix)]
mod signals;
mod stats;
mod store;
mod training_options;

pub use commands::command;
use console::Console;
pub use entry_points::{call, load, order, replay, run};
pub use error::{Error, ErrorKind};
pub use host_program_hooks::Host;
