//! `offtriage completions`: the script that teaches a shell our commands.

use crate::cli::{Answer, Cli, Invocation};
use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use std::io::Write;

pub fn run(invocation: &mut Invocation, shell: Shell) -> Result<Answer> {
    // The generator panics if it cannot write, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "offtriage", &mut script);
    invocation.out.write_all(&script)?;
    Ok(Answer::Yes)
}
