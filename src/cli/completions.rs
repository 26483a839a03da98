//! `failfirst completions`

use clap_complete::{Shell, generate};

use super::{Console, Error, NAME, command};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    failfirst completions bash > ~/.local/share/bash-completion/completions/failfirst\n  \
    failfirst completions fish > ~/.config/fish/completions/failfirst.fish\n  \
    failfirst completions zsh > \"${fpath[1]}/_failfirst\"")]
pub(super) struct Args {
    /// The shell that is to read it
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(super) fn run(&Args { shell }: &Args, console: &Console) -> Result<(), Error> {
    // It panics if its output is closed, so it writes to memory.
    let mut script = Vec::new();
    generate(shell, &mut command(), NAME, &mut script);
    let script = String::from_utf8_lossy(&script);
    Ok(console.result(&[&script], || script.to_string())?)
}
