//! `offtriage completions`: the script that teaches a shell our commands.

use crate::cli::{Answer, Cli, Invocation};
use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

pub fn run(invocation: &mut Invocation, shell: Shell) -> Result<Answer> {
    clap_complete::generate(shell, &mut Cli::command(), "offtriage", &mut invocation.out);
    Ok(Answer::Yes)
}
