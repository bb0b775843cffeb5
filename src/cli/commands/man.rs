//! `offtriage man`: one man page, with a section for each command.

use crate::cli::{Answer, Cli, Invocation};
use anyhow::Result;
use clap::CommandFactory;
use clap_mangen::Man;
use std::io::Write;

pub fn run(invocation: &mut Invocation) -> Result<Answer> {
    let out = &mut invocation.out;
    let program = Cli::command().disable_help_subcommand(true);
    Man::new(program.clone()).render(out)?;

    for command in program
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
    {
        let name = format!("offtriage {}", command.get_name());
        let man = Man::new(command.clone().bin_name(&name));

        let mut sections = Vec::new();
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        let subsections = String::from_utf8_lossy(&sections).replace(".SH ", ".SS ");

        writeln!(out, ".SH \"{}\"\n{subsections}", name.to_uppercase())?;
    }
    Ok(Answer::Yes)
}
