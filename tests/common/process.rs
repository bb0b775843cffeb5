//! Looks at other processes, and waits for them.

use rustix::process::{Pid, Signal};
use std::{
    fs,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

/// Long enough for a busy machine. A test that passes never waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub fn gcc_version() -> String {
    let output = Command::new("gcc")
        .arg("-dumpfullversion")
        .output()
        .expect("the tests need gcc");
    super::text(&output.stdout).trim().into()
}

/// The option that chooses this machine's `gcc`, where other releases are installed too.
pub fn only_gcc() -> String {
    format!("--toolchain 'GCC {}'", gcc_version())
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "never saw: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The names of the live processes that work in or below a folder.
pub fn processes_in(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for process in fs::read_dir("/proc").unwrap().flatten() {
        let Ok(working_folder) = fs::read_link(process.path().join("cwd")) else {
            continue;
        };
        if working_folder.starts_with(folder)
            && let Ok(name) = fs::read_to_string(process.path().join("comm"))
        {
            names.push(name.trim().into());
        }
    }
    names
}

pub fn send_signal(process_id: u32, signal: Signal) {
    let pid = Pid::from_raw(process_id as i32).unwrap();
    rustix::process::kill_process(pid, signal).unwrap();
}
