//! Keeps a program that we have edited from harming the user: it can write only in its own folder
//! and its own temporary folder, and can use only so much of the node.
//!
//! Two means of the kernel need no root, and each that a node has is used. Landlock refuses other
//! writes, and signals to other processes. In a user namespace all else is mounted read-only.

use super::{
    Limit, StopSignal,
    processes::{self, Process},
    shell::Shell,
};
use anyhow::{Context, Result};
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};
use nix::sched::{CloneFlags, unshare};
use rustix::{
    io::Errno,
    mount::{
        MountFlags, MountPropagationFlags, mount, mount_bind_recursive, mount_change, mount_remount,
    },
    process::{Resource, Rlimit, getgid, getrlimit, getuid, setrlimit},
};
use serde::{Deserialize, Serialize};
use std::{
    env, fs,
    os::unix::fs::{FileTypeExt, MetadataExt},
    path::{Path, PathBuf},
    sync::LazyLock,
    time::Duration,
};

const TMP: &str = "/tmp";

const MOST_PROCESSES: usize = 256;

/// On top of the user's others. The kernel counts threads, and a program may start many.
const MOST_THREADS: u64 = 2048;

const LARGEST_FILE: u64 = 2 << 30;

pub const MOST_OUTPUT: usize = 256 << 20;

/// What keeps one command within bounds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Confinement {
    pub means: Means,
    pub memory_bytes: u64,
    /// For each process.
    pub processor_seconds: u64,
    /// How many threads the user may have on this node, all told.
    pub user_threads: u64,
    /// Its runtime writes into `/tmp` whatever `TMPDIR` says, as LLVM's does to load code for the
    /// processor as a device. Only a namespace can give it one of its own.
    pub needs_tmp: bool,
}

/// The means by which writing is confined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Means {
    landlock: bool,
    namespace: bool,
}

/// Whether this node can confine a program.
pub fn can_confine() -> bool {
    Means::of_this_node() != Means::default()
}

pub fn allowed_user_threads() -> u64 {
    let running = processes::of_user().into_iter();
    MOST_THREADS + running.map(|process| process.threads).sum::<u64>()
}

impl Means {
    /// Kernels, containers and sites each forbid something else, so only a try can tell.
    pub fn of_this_node() -> Self {
        static FOUND: LazyLock<Means> = LazyLock::new(|| {
            let works = |landlock, namespace| {
                Means {
                    landlock,
                    namespace,
                }
                .works()
                .unwrap_or(false)
            };
            let means = Means {
                landlock: works(true, false),
                namespace: works(false, true),
            };
            tracing::debug!(?means, "means of confinement");
            means
        });
        *FOUND
    }

    fn works(self) -> std::io::Result<bool> {
        let outside = tempfile::tempdir()?;
        let folder = outside.path().join("own");
        fs::create_dir(&folder)?;

        let confinement = Confinement {
            means: self,
            memory_bytes: u64::MAX,
            processor_seconds: u64::MAX,
            user_threads: u64::MAX,
            needs_tmp: false,
        };
        let stop = StopSignal::default();
        let shell = Shell {
            temporary: Some(&folder),
            confinement: Some(confinement),
            ..Shell::new(&folder, Duration::from_secs(20), &stop)
        };
        Ok(shell
            .run("true >inside && ! true >../outside")?
            .is_success())
    }
}

impl Confinement {
    /// The part that holds for the whole process, which must not have a second thread yet.
    pub fn apply_to_process(&self) -> Result<()> {
        if self.means.namespace {
            enter_namespace().context("cannot make a user namespace")?;
        }
        if self.has_own_tmp() {
            mount_own_tmp().context("cannot mount a private /tmp")?;
        }

        lower(Resource::Nproc, self.user_threads)?;
        lower(Resource::Fsize, LARGEST_FILE)?;
        lower(Resource::Cpu, self.processor_seconds)?;

        // This bounds the heap and not the address space, of which GPU runtimes reserve terabytes.
        // A sanitizer needs it lifted, so it stays soft. `exceeded_by` counts what is really used.
        let mut heap = getrlimit(Resource::Data);
        heap.current = Some(heap.current.unwrap_or(u64::MAX).min(self.memory_bytes));
        Ok(setrlimit(Resource::Data, heap)?)
    }

    /// The part that holds for the calling thread, and for the processes that it starts.
    pub fn apply_to_thread(&self) -> Result<()> {
        if !self.means.landlock {
            return Ok(());
        }

        // Before its third version, Landlock lets any file be truncated.
        let writing = AccessFs::from_write(ABI::V3);
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(writing)?
            .set_compatibility(CompatLevel::BestEffort)
            .scope(Scope::Signal)?
            .create()?
            .add_rules(path_beneath_rules(own_folders()?, writing))?
            .add_rules(path_beneath_rules(
                self.has_own_tmp().then_some(TMP),
                writing,
            ))?
            .add_rules(path_beneath_rules(
                devices(),
                AccessFs::WriteFile | AccessFs::Truncate,
            ))?
            .restrict_self()?;
        Ok(())
    }

    fn has_own_tmp(&self) -> bool {
        self.needs_tmp && self.means.namespace
    }

    /// The kernel's own limits are for single processes, and those on their number spare root.
    pub fn exceeded_by(&self, processes: &[Process]) -> Option<Limit> {
        let resident: u64 = processes.iter().map(|one| one.resident_bytes).sum();
        if processes.len() > MOST_PROCESSES {
            Some(Limit::Processes)
        } else {
            (resident > self.memory_bytes).then_some(Limit::Memory)
        }
    }
}

fn lower(resource: Resource, most: u64) -> Result<()> {
    let old = getrlimit(resource);
    let limit = Rlimit {
        current: Some(old.current.unwrap_or(u64::MAX).min(most)),
        // At the soft limit a process gets a signal that says why, and at the hard one only SIGKILL.
        maximum: Some(old.maximum.unwrap_or(u64::MAX).min(most.saturating_add(1))),
    };
    Ok(setrlimit(resource, limit)?)
}

/// The working folder and the temporary folder.
fn own_folders() -> Result<[PathBuf; 2]> {
    Ok([env::current_dir()?, env::temp_dir().canonicalize()?])
}

/// A GPU's runtime writes to its device files, and names its threads through `/proc`. The rest of
/// `/dev` has the user's terminals and shared memory.
fn devices() -> Vec<PathBuf> {
    let mut paths = vec![PathBuf::from("/proc")];

    for entry in fs::read_dir("/dev").into_iter().flatten().flatten() {
        let of_user = regex::regex!("^(?:shm|mqueue|hugepages|pts|tty.*|console)$");
        let is_device = |kind: fs::FileType| kind.is_char_device() || kind.is_dir();
        if !of_user.is_match(&entry.file_name().to_string_lossy())
            && entry.file_type().is_ok_and(is_device)
        {
            paths.push(entry.path());
        }
    }
    paths
}

fn enter_namespace() -> Result<()> {
    let [folder, temporary] = own_folders()?;
    let user = getuid().as_raw();
    let group = getgid().as_raw();

    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    mount_change(
        "/",
        MountPropagationFlags::PRIVATE | MountPropagationFlags::REC,
    )?;

    // The mounts that are made from here on are not in this list, so they stay writable.
    let mounts = crate::watch::read_text(Path::new("/proc/self/mounts"))?;
    mount_bind_recursive(&folder, &folder)?;
    mount_bind_recursive(&temporary, &temporary)?;
    for line in mounts.lines() {
        make_read_only(line)?;
    }

    // LLVM's runtime and MPI cannot start without shared memory, so they get some of their own.
    let shared_memory = Path::new("/dev/shm");
    if !folder.starts_with(shared_memory) && !temporary.starts_with(shared_memory) {
        mount_bind_recursive(&temporary, shared_memory).ok();
    }

    // Our working folder is still the one under the new mount.
    Ok(env::set_current_dir(folder)?)
}

/// Puts an empty `/tmp` over the real one. The user's own folders show in it as they did, read-only.
fn mount_own_tmp() -> Result<()> {
    let [folder, temporary] = own_folders()?;
    let own = temporary.join(".tmp");
    fs::create_dir_all(&own)?;
    mount("tmpfs", &own, "tmpfs", MountFlags::empty(), c"size=1g")?;

    for entry in fs::read_dir(TMP)?.flatten() {
        let is_users = entry
            .metadata()
            .is_ok_and(|found| found.is_dir() && found.uid() == getuid().as_raw());
        if is_users || folder.starts_with(entry.path()) || temporary.starts_with(entry.path()) {
            let inside = own.join(entry.file_name());
            fs::create_dir(&inside)?;

            // A folder may go at any moment.
            mount_bind_recursive(entry.path(), inside).ok();
        }
    }

    mount_bind_recursive(&own, TMP)?;
    Ok(env::set_current_dir(folder)?)
}

/// `line` is one of `/proc/self/mounts`.
fn make_read_only(line: &str) -> Result<()> {
    let [_, escaped, kind, options, ..] = line.split(' ').collect::<Vec<_>>()[..] else {
        return Ok(());
    };
    let point = escaped
        .replace(r"\040", " ")
        .replace(r"\011", "\t")
        .replace(r"\134", r"\");

    // The kernel refuses a remount that would drop one of these options.
    let mut flags = MountFlags::BIND | MountFlags::RDONLY;
    for option in options.split(',') {
        match option {
            "nosuid" => flags |= MountFlags::NOSUID,
            "nodev" => flags |= MountFlags::NODEV,
            "noexec" => flags |= MountFlags::NOEXEC,
            _ => {}
        }
    }

    // Any other error means that we cannot reach the mount, and then the program cannot either.
    let is_refused = kind != "proc" && mount_remount(&point, flags, "") == Err(Errno::PERM);
    anyhow::ensure!(!is_refused, "{point} cannot be made read-only");
    Ok(())
}
