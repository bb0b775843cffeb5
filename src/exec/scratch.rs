//! The folders that jobs work in. Each has its owner in its name, so that the next offtriage can
//! clear away those of one that was killed.

use crate::{config::Writer, text, watch::WriteMark};
use rustix::{
    io::Errno,
    process::{Pid, test_kill_process},
};
use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::LazyLock,
};
use tempfile::TempDir;
use walkdir::WalkDir;

/// A file of this name makes its folder the user's.
const KEPT: &str = ".kept";

/// Only on its own node can we tell that an owner is dead, so the name tells the node too.
static PREFIX: LazyLock<String> = LazyLock::new(|| {
    let Writer { user, host } = Writer::current();
    format!(
        "offtriage-{}-",
        &text::sha256(format!("{user} {host}"))[..8]
    )
});

/// A new folder that only the user can read. Without an `ending`, its name ends in random letters.
pub fn folder(parent: &Path, ending: Option<&str>) -> io::Result<TempDir> {
    let owner = std::process::id();
    let name = format!("{}{owner}-{}", *PREFIX, ending.unwrap_or_default());
    let mut builder = tempfile::Builder::new();
    builder
        .prefix(&name)
        .permissions(Permissions::from_mode(0o700));

    if ending.is_some() {
        // An earlier job of the series may have been kept there.
        fs::remove_dir_all(parent.join(&name)).ok();
        builder.rand_bytes(0);
    }
    builder.tempdir_in(parent)
}

pub fn keep(folder: TempDir) -> PathBuf {
    fs::write(folder.path().join(KEPT), "").ok();
    folder.keep()
}

/// Removes the folders whose owner is dead.
pub fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let owner = name
            .to_str()
            .and_then(|name| name.strip_prefix(&*PREFIX)?.split('-').next()?.parse().ok());
        let is_dead = owner
            .and_then(Pid::from_raw)
            .is_some_and(|owner| test_kill_process(owner) == Err(Errno::SRCH));

        if is_dead && !entry.path().join(KEPT).exists() {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

/// All that lies below a folder, by its path from there. A folder's name ends in a slash.
pub fn listing(folder: &Path) -> BTreeMap<String, WriteMark> {
    let mut listing = BTreeMap::new();

    for entry in WalkDir::new(folder).min_depth(1).into_iter().flatten() {
        let name = entry
            .path()
            .strip_prefix(folder)
            .unwrap_or(entry.path())
            .to_string_lossy();
        match fs::symlink_metadata(entry.path()) {
            Ok(metadata) if !metadata.is_dir() => {
                listing.insert(name.into(), WriteMark::of(&metadata))
            }
            _ => listing.insert(format!("{name}/"), WriteMark::default()),
        };
    }
    listing
}
