//! Follows the processes of a build with `ptrace`, and reports each compiler and archiver.
//!
//! Only starting and ending a program stops a process, and no system call does. A preloaded library
//! would need a second file, and wrappers on `PATH` would miss an absolute path.

use super::{SIGNAL_STATUS_BASE, TRACED_VARIABLE, command::ToolCall};
use crate::exec;
use anyhow::{Context, Result, bail};
use foldhash::HashMap;
use nix::{
    sys::{
        ptrace::{self, Event, Options},
        signal::{self, Signal},
    },
    unistd::Pid,
};
use rustix::{
    io::Errno,
    process::{WaitOptions, WaitStatus, wait, waitpid},
};
use signal_hook::{
    consts::{SIGHUP, SIGTERM},
    iterator::Signals,
};
use std::{ffi::OsString, process, sync::mpsc, thread};

/// `__WALL`: older kernels report threads only if asked to.
const ALL_CHILDREN: WaitOptions = WaitOptions::from_bits_retain(0x4000_0000);

/// A wait status has the kind of a ptrace event above this bit.
const EVENT_SHIFT: i32 = 16;

/// How far above a compiler its wrapper is looked for.
const MOST_WRAPPER_LEVELS: usize = 8;

/// Calls `take` with each command once it has ended. Returns the build's exit status.
pub fn trace(build: &[OsString], take: &mut dyn FnMut(ToolCall)) -> Result<i32> {
    let mut signals = Signals::new([SIGTERM, SIGHUP])?;
    let forwarding = signals.handle();

    // The build gets a signal that is sent to us, as it would without us. What has failed is then saved.
    // The thread comes first, so that a node which refuses it does so before the build has begun.
    let (tell_root, started) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || {
            if let Ok(root) = started.recv() {
                for number in &mut signals {
                    signal::kill(root, Signal::try_from(number).ok()).ok();
                }
            }
        })
        .context("cannot start a thread, so nothing was run")?;

    let root = start(build)?;
    tell_root.send(root).ok();
    let status = follow(root, take);
    forwarding.close();
    status
}

fn follow(root: Pid, take: &mut dyn FnMut(ToolCall)) -> Result<i32> {
    let mut running = HashMap::<Pid, ToolCall>::default();

    loop {
        let (pid, status) = match wait(ALL_CHILDREN) {
            Ok(Some((pid, status))) => (Pid::from_raw(pid.as_raw_pid()), status),
            Ok(None) | Err(Errno::INTR) => continue,
            Err(error) => return Err(error).context("cannot wait for the build"),
        };

        if let Some(number) = status.stopping_signal() {
            resume(pid, status, number, &mut running);
            continue;
        }

        let by_signal = status
            .terminating_signal()
            .map(|number| SIGNAL_STATUS_BASE + number);
        let code = status.exit_status().or(by_signal).unwrap_or(1);
        if let Some(mut command) = running.remove(&pid) {
            command.finish(code);
            take(command);
        }
        if pid == root {
            return Ok(code);
        }
    }
}

/// The build stops itself before it starts, so that nothing of it is missed.
fn start(build: &[OsString]) -> Result<Pid> {
    let mut child = process::Command::new("sh")
        .args(["-c", r#"kill -STOP $$; exec "$@""#, "offtriage"])
        .args(build)
        .env(TRACED_VARIABLE, "1")
        .spawn()
        .context("cannot start the build")?;
    waitpid(
        Some(rustix::process::Pid::from_child(&child)),
        WaitOptions::UNTRACED,
    )?;

    let pid = Pid::from_raw(child.id() as i32);
    let events = Options::PTRACE_O_TRACEFORK
        | Options::PTRACE_O_TRACEVFORK
        | Options::PTRACE_O_TRACECLONE
        | Options::PTRACE_O_TRACEEXEC;
    if let Err(error) = ptrace::seize(pid, events) {
        child.kill().ok();
        child.wait().ok();
        bail!(
            "this node does not let us follow the build's processes (ptrace: {error}), so nothing was run.\n\
             Put `offtriage wrap -o DIR --` before the compiler instead: in CC, CXX or FC, or in \
             CMAKE_<LANG>_COMPILER_LAUNCHER and CMAKE_<LANG>_LINKER_LAUNCHER"
        );
    }

    signal::kill(pid, Signal::SIGCONT)?;
    Ok(pid)
}

fn resume(pid: Pid, status: WaitStatus, number: i32, running: &mut HashMap<Pid, ToolCall>) {
    let event = status.as_raw() >> EVENT_SHIFT;
    if event == Event::PTRACE_EVENT_EXEC as i32 {
        note_start(pid, running);
    }

    // With no event, it has stopped for a signal that it is to get. It may have been killed since.
    let mut signal = None;
    if event == 0 {
        signal = Signal::try_from(number).ok();
    }
    ptrace::cont(pid, signal).ok();
}

fn note_start(pid: Pid, running: &mut HashMap<Pid, ToolCall>) {
    let Some(command) = ToolCall::of_process(pid.as_raw()) else {
        return;
    };

    // What a compiler starts is its own business, and it may start compilers too.
    if command.is_real_compiler() {
        ptrace::setoptions(pid, Options::empty()).ok();
    }

    let parent_of = |pid: &Pid| exec::parent_of(pid.as_raw()).map(Pid::from_raw);
    let mut lineage = std::iter::successors(Some(pid), parent_of).take(MOST_WRAPPER_LEVELS);
    let wrapper = if running.is_empty() {
        None
    } else {
        lineage.find(|own| running.contains_key(own))
    };
    match wrapper.and_then(|own| running.get_mut(&own)) {
        Some(wrapper) => wrapper.note_inner(command),
        None => {
            running.insert(pid, command);
        }
    }
}
