//! Writes a first site file.

use crate::{
    campaign::{Context, approval},
    config::write_atomically,
    exec::Workload,
    site,
};
use anyhow::{Context as _, Result, ensure};
use std::{fs, path::PathBuf};

/// Whose site file to write.
#[derive(Clone, Copy)]
pub enum Owner {
    /// The user's own, for every campaign.
    User,
    /// That of the state folder, which colleagues share.
    Folder,
}

/// It never overwrites one.
pub fn write_site_file(context: &Context, owner: Owner) -> Result<PathBuf> {
    let folder = match owner {
        Owner::User => context
            .options
            .user
            .config
            .as_ref()
            .context("HOME is not set")?,
        Owner::Folder => &context.state.path,
    };
    let path = folder.join("site.toml");
    ensure!(
        !path.exists(),
        "{} is there already; move it away to start afresh",
        path.display()
    );

    let text = site::starter_text(&context.runner(Workload::Search, None));
    let written = match owner {
        Owner::User => {
            fs::create_dir_all(folder).and_then(|()| write_atomically(&path, text.as_bytes()))
        }
        Owner::Folder => context.state.write_shared(&path, &text),
    };
    written.with_context(|| format!("cannot write {}", path.display()))?;

    // The user has asked for this very text.
    if matches!(owner, Owner::Folder) {
        approval::approve_site_file(&Context::load(context.options.clone(), None));
    }
    Ok(path)
}
