//! Clears away the jobs of an offtriage that was killed before it could do so itself.
//!
//! Each job's folder names its owner for as long as that owner means to remove it.

use super::process::kill_tagged;
use crate::config::Writer;
use rustix::{
    io::Errno,
    process::{Pid, test_kill_process},
};
use serde::{Deserialize, Serialize};
use std::{ffi::OsStr, fs, io, path::Path};

const FILE_NAME: &str = "owner.json";

#[derive(Serialize, Deserialize)]
struct Owner {
    user: String,
    host: String,
    process: u32,
    /// The name of the build folder, if that lies beside the job's folder.
    series_folder: Option<String>,
}

pub fn claim(notes: &Path, build_folder: &Path, writer: &Writer) -> io::Result<()> {
    let mut owner = Owner {
        user: writer.user.clone(),
        host: writer.host.clone(),
        process: std::process::id(),
        series_folder: None,
    };
    if !build_folder.starts_with(notes) {
        owner.series_folder = build_folder
            .file_name()
            .and_then(OsStr::to_str)
            .map(Into::into);
    }
    fs::write(notes.join(FILE_NAME), serde_json::to_string(&owner)?)
}

/// The folder is the user's from now on.
pub fn release(notes: &Path) {
    fs::remove_file(notes.join(FILE_NAME)).ok();
}

/// Only on its own node can we tell that an owner is dead.
pub fn sweep(work: &Path, writer: &Writer) {
    for entry in fs::read_dir(work).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let Some(tag) = name.to_str().and_then(|name| name.strip_prefix("job-")) else {
            continue;
        };
        let Some(owner) = Owner::of(&entry.path()) else {
            continue;
        };
        if owner.user != writer.user || owner.host != writer.host || owner.is_alive() {
            continue;
        }

        kill_tagged(tag);
        if let Some(folder) = owner.series_folder
            && folder.starts_with("build-")
            && !folder.contains('/')
        {
            fs::remove_dir_all(work.join(folder)).ok();
        }
        fs::remove_dir_all(entry.path()).ok();
    }
}

impl Owner {
    fn of(notes: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(notes.join(FILE_NAME)).ok()?).ok()
    }

    fn is_alive(&self) -> bool {
        let Some(process) = Pid::from_raw(self.process as i32) else {
            return false;
        };
        test_kill_process(process) != Err(Errno::SRCH)
    }
}
