//! Gives new state files the permissions of their parent folder, whatever the user's umask, so
//! that colleagues who share the results also share the state.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt, chown},
    path::Path,
};

const OWNER_ALL: u32 = 0o700;
const GROUP_ALL_AND_SETGID: u32 = 0o2070;
const OTHERS_READ_AND_ENTER: u32 = 0o005;
const OTHERS_WRITE: u32 = 0o002;

/// What is being shared. The value is the widest mode that it may get.
#[derive(Clone, Copy)]
pub enum Shared {
    Folder = 0o2775,
    /// Colleagues read it, and only its owner writes it.
    OwnFile = 0o644,
    /// Colleagues may edit it too.
    CommonFile = 0o664,
}

pub fn share_like_parent(path: &Path, shared: Shared) -> io::Result<()> {
    let parent = fs::metadata(path.parent().unwrap_or(path))?;
    let others = parent.mode() & OTHERS_READ_AND_ENTER;

    // Without the parent's group, its group bits would open the state to the wrong people.
    let has_parents_group = chown(path, None, Some(parent.gid())).is_ok();
    let group = if has_parents_group {
        parent.mode() & GROUP_ALL_AND_SETGID
    } else {
        others << 3
    };

    // Some file systems have no modes.
    let mode = (OWNER_ALL | group | others) & shared as u32;
    fs::set_permissions(path, Permissions::from_mode(mode)).ok();
    Ok(())
}

/// Whether a folder exists and not just anybody can write to it.
pub fn is_protected(folder: &Path) -> bool {
    fs::metadata(folder).is_ok_and(|metadata| metadata.mode() & OTHERS_WRITE == 0)
}
