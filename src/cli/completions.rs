//! `failfirst completions` prints the script that makes a shell complete our commands and options.

use clap_complete::{Shell, generate};

use super::{Console, Error};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    failfirst completions bash > ~/.local/share/bash-completion/completions/failfirst\n  \
    failfirst completions fish > ~/.config/fish/completions/failfirst.fish\n  \
    failfirst completions zsh > \"${fpath[1]}/_failfirst\"")]
pub(super) struct Args {
    /// The shell to write the script for
    #[arg(ignore_case = true)]
    shell: Shell,
}

/// Prints the completions for `command`, the definition of the whole command line.
pub(super) fn run(args: &Args, mut command: clap::Command, console: &Console) -> Result<(), Error> {
    let name = command.get_name().to_owned();
    // `generate` panics if its output is closed, so it writes to memory.
    let mut script = Vec::new();
    generate(args.shell, &mut command, name, &mut script);
    let script = String::from_utf8_lossy(&script);
    Ok(console.result(&[&script], || script.to_string())?)
}
