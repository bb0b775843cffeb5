//! `offtriage init`: writes a site file from what this node has.

use crate::{
    cli::{Answer, Invocation, Paths},
    doctor::init::{Owner, write_site_file},
    view::objects::SiteFileObject,
};
use anyhow::Result;

/// The arguments of `offtriage init`.
#[derive(clap::Args)]
pub struct InitArguments {
    #[command(flatten)]
    paths: Paths,

    /// Write your own site file, for every campaign, rather than this folder's
    #[arg(long)]
    user: bool,
}

pub fn run(invocation: &mut Invocation, arguments: InitArguments) -> Result<Answer> {
    let context = invocation.context(&arguments.paths)?;
    let owner = if arguments.user {
        Owner::User
    } else {
        Owner::Folder
    };
    let path = write_site_file(&context, owner)?;

    invocation.out.item(SiteFileObject {
        file: path.display().to_string(),
    })?;
    Ok(Answer::Yes)
}
