//! Quick questions about the node that we ourselves run on. They run no command from a row.

use super::{Gpu, script};
use std::{
    env,
    ffi::OsStr,
    path::PathBuf,
    process::{Command, Stdio},
};

/// A hung file system or driver must not hang us.
const PATIENCE_SECONDS: &str = "20";

pub fn path_folders() -> Vec<PathBuf> {
    match env::var_os("PATH") {
        Some(path) => env::split_paths(&path).collect(),
        None => Vec::new(),
    }
}

pub fn find_on_path(program: &str) -> Option<PathBuf> {
    path_folders()
        .into_iter()
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
}

/// A command that is ended if it takes too long.
pub fn limited_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command
        .arg(PATIENCE_SECONDS)
        .arg(program)
        .stdin(Stdio::null());
    command
}

/// All that a shell line prints.
pub fn ask(line: &str) -> String {
    let Ok(output) = limited_command("bash").args(["-c", line]).output() else {
        return String::new();
    };

    let printed = [output.stdout, output.stderr].concat();
    String::from_utf8_lossy(&printed).trim().into()
}

pub fn gpu() -> Option<Gpu> {
    Gpu::parse(&ask(&script::list_gpus()))
}
