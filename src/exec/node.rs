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
    ask_with(line, &super::Variables::new())
}

pub fn ask_with(line: &str, variables: &super::Variables) -> String {
    let Ok(output) = limited_command("bash")
        .args(["-c", line])
        .envs(variables.iter().cloned())
        .output()
    else {
        return String::new();
    };

    let printed = [output.stdout, output.stderr].concat();
    String::from_utf8_lossy(&printed).trim().into()
}

/// Without its domain.
pub fn name() -> String {
    let system = rustix::system::uname();
    system
        .nodename()
        .to_string_lossy()
        .split('.')
        .next()
        .unwrap_or_default()
        .into()
}

/// Such as `Debian GNU/Linux 12, Linux 6.1.0 x86_64`.
pub fn system() -> Option<String> {
    static SYSTEM: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        ask(r#". /etc/os-release 2>/dev/null; echo "${PRETTY_NAME:+$PRETTY_NAME, }$(uname -srm)""#)
    });
    crate::text::non_empty(&*SYSTEM)
}

/// How many commands to run at once on a node that others share.
pub fn polite_thread_count() -> usize {
    const MOST_THREADS: usize = 8;

    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    (cpus / 2).clamp(cpus.min(2), MOST_THREADS)
}

pub fn gpu() -> Option<Gpu> {
    Gpu::parse(&ask(&script::list_gpus()))
}
