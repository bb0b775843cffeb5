//! The user's processes on this node, as `/proc` lists them.

use rustix::process::{Pid, Signal, getuid, kill_process};
use std::{fs, os::unix::fs::MetadataExt};

/// One process that has not ended.
pub struct Process {
    id: i32,
    parent: i32,
    pub is_suspended: bool,
    pub threads: u64,
    pub resident_bytes: u64,
}

pub fn of_user() -> Vec<Process> {
    let user = getuid().as_raw();
    let mut processes = Vec::new();

    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Ok(id) = entry.file_name().to_string_lossy().parse()
            && entry
                .metadata()
                .is_ok_and(|metadata| metadata.uid() == user)
        {
            processes.extend(Process::read(id));
        }
    }
    processes
}

/// The children of a process, and their children, to any depth.
pub fn below(ancestor: u32) -> Vec<Process> {
    let mut others = of_user();
    let mut parents = vec![ancestor as i32];
    let mut found = Vec::new();

    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |process| process.parent == parent) {
            parents.push(child.id);
            found.push(child);
        }
    }
    found
}

pub fn parent_of(id: i32) -> Option<i32> {
    Some(Process::read(id)?.parent)
}

impl Process {
    /// proc_pid_stat(5) numbers the fields.
    fn read(id: i32) -> Option<Self> {
        let bytes = fs::read(format!("/proc/{id}/stat")).ok()?;
        let line = String::from_utf8_lossy(&bytes);
        let (_, after_name) = line.rsplit_once(") ")?;
        let fields: Vec<&str> = after_name.split(' ').collect();
        let field = |number: usize| fields.get(number - 3).copied();

        // A process whose first thread has ended looks like a zombie while its others still run.
        let threads = field(20)?.parse().ok()?;
        let has_ended = field(3)? == "Z" && threads <= 1;
        let pages: u64 = field(24)?.parse().ok()?;

        (!has_ended).then_some(Self {
            id,
            parent: field(4)?.parse().ok()?,
            is_suspended: field(3)?.eq_ignore_ascii_case("t"),
            threads,
            resident_bytes: pages * rustix::param::page_size() as u64,
        })
    }

    pub fn send(&self, signal: Signal) {
        if let Some(id) = Pid::from_raw(self.id) {
            kill_process(id, signal).ok();
        }
    }
}
