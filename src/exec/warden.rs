//! A small process of our own binary that stands between us and a shell command.
//!
//! Every process that the command starts stays below the warden, even one that calls `setsid`. The
//! warden confines them if it is asked to, and kills them all once its connection to us closes. So
//! nothing is left running even if we ourselves are killed.

use super::{Limit, StopSignal, confine::Confinement, processes};
use anyhow::Result;
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    process::{self as system, Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, WaitOptions},
};
use serde::{Deserialize, Serialize};
use std::{
    env,
    fs::File,
    io::{self, BufRead, BufReader},
    net::Shutdown,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{net::UnixStream, process::CommandExt},
    },
    process::{self, Child, Command, ExitCode, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

/// The first argument with which our binary is a warden.
pub const ARGUMENT: &str = "--warden";

/// Linux allows 128 KiB in one argument.
const LONGEST_ARGUMENT: usize = 100_000;

/// How often a confined command's processes are counted, at most.
const TICK: Duration = Duration::from_millis(50);

/// How long killed processes have to go. One that hangs in a driver may never.
const LONGEST_KILLING: Duration = Duration::from_secs(5);

/// Our end of a warden. Dropping it kills the command and all that it has started.
pub struct Warden {
    pub process: Child,
    connection: UnixStream,
}

/// What a warden tells us, once.
#[derive(Serialize, Deserialize)]
pub enum WardenReport {
    Exited(i32),
    Signalled(i32),
    Exceeded(Limit),
    /// The command could not be started, for this reason.
    Failed(String),
}

impl Warden {
    /// `prepare` gives the command its folder, its variables and its two streams.
    pub fn start(
        line: &str,
        confinement: Option<Confinement>,
        prepare: impl FnOnce(&mut Command),
    ) -> io::Result<Self> {
        let (connection, other_end) = UnixStream::pair()?;

        // This path still leads to our binary after an upgrade has replaced its file.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("offtriage").arg(ARGUMENT);
        command.arg(serde_json::to_string(&confinement)?);
        command.args(bash_arguments(line));
        command.stdin(OwnedFd::from(other_end));
        prepare(&mut command);

        let process = command.spawn()?;
        Ok(Self {
            process,
            connection,
        })
    }

    /// It can be polled, and is ready once there is a report.
    pub fn connection(&self) -> impl AsFd {
        &self.connection
    }

    /// None if the command is still running after that long.
    pub fn report(&self, patience: Duration) -> Option<WardenReport> {
        if !is_readable(&self.connection, patience) {
            return None;
        }

        // A warden that has said nothing was killed, and its command with it.
        let mut line = String::new();
        BufReader::new(&self.connection).read_line(&mut line).ok();
        Some(serde_json::from_str(&line).unwrap_or(WardenReport::Signalled(Signal::KILL.as_raw())))
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        self.connection.shutdown(Shutdown::Both).ok();
        self.process.wait().ok();
    }
}

fn bash_arguments(mut line: &str) -> Vec<&str> {
    if line.len() <= LONGEST_ARGUMENT {
        return vec!["-c", line];
    }

    let joining = r#"printf -v _ot_line %s "$@"; set --; eval "$_ot_line""#;
    let mut arguments = vec!["-c", joining, "bash"];
    while !line.is_empty() {
        let part = crate::text::head(line, LONGEST_ARGUMENT);
        arguments.push(part);
        line = &line[part.len()..];
    }
    arguments
}

fn is_readable(file: impl AsFd, patience: Duration) -> bool {
    let mut polled = [PollFd::new(&file, PollFlags::IN)];
    poll(&mut polled, Timespec::try_from(patience).ok().as_ref()).is_ok_and(|ready| ready > 0)
}

/// The warden's own `main`. Its standard input is the connection.
pub fn main() -> ExitCode {
    if let Err(error) = watch() {
        tell(&WardenReport::Failed(format!("{error:#}")));
    }

    let deadline = Instant::now() + LONGEST_KILLING;
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    while system::waitid(WaitId::All, options).is_ok() && Instant::now() < deadline {
        for stray in processes::below(process::id()) {
            stray.send(Signal::KILL);
        }
        thread::sleep(Duration::from_millis(1));
    }
    ExitCode::SUCCESS
}

fn tell(report: &WardenReport) {
    let line = format!("{}\n", serde_json::json!(report));
    rustix::io::write(io::stdin(), line.as_bytes()).ok();
}

/// Returns once the command's processes are to be killed.
fn watch() -> Result<()> {
    let confinement: Option<Confinement> =
        serde_json::from_str(&env::args().nth(2).unwrap_or_default())?;
    let stop = StopSignal::on_interrupt()?;

    // In a session of its own, the command cannot reach the user's terminal.
    system::setsid()?;
    system::set_child_subreaper(Some(system::getpid()))?;
    let no_core_files = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    system::setrlimit(Resource::Core, no_core_files)?;
    if let Some(confinement) = &confinement {
        confinement.apply_to_process()?;
    }

    // Landlock binds only the thread that starts the shell, so the command cannot kill this one.
    let (sender, started) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let shell = start_shell(confinement);
        let id = shell.as_ref().ok().map(Pid::from_child);
        sender.send(shell.map(drop)).ok();
        reap(id);
    })?;
    started.recv()??;

    // The streams have to close when the command's last process does.
    let null = File::open("/dev/null")?;
    rustix::stdio::dup2_stdout(&null)?;
    rustix::stdio::dup2_stderr(&null)?;

    let mut pause = TICK;
    while !stop.is_raised() && !is_readable(io::stdin(), pause) {
        let counting = Instant::now();
        if let Some(confinement) = &confinement
            && let Some(limit) = confinement.exceeded_by(&processes::below(process::id()))
        {
            tell(&WardenReport::Exceeded(limit));
            break;
        }

        // On a node with many processes, counting must not take more than a twentieth of a core.
        pause = TICK.max(20 * counting.elapsed());
    }
    Ok(())
}

fn start_shell(confinement: Option<Confinement>) -> Result<Child> {
    if let Some(confinement) = confinement {
        confinement.apply_to_thread()?;
    }

    let mut shell = Command::new("bash");
    shell.args(env::args_os().skip(3));
    Ok(shell.stdin(Stdio::null()).process_group(0).spawn()?)
}

/// Waits for the shell, and for every orphan that comes to us.
fn reap(shell: Option<Pid>) {
    loop {
        match system::wait(WaitOptions::empty()) {
            Ok(Some((id, status))) if Some(id) == shell => match status.terminating_signal() {
                Some(signal) => tell(&WardenReport::Signalled(signal)),
                None => tell(&WardenReport::Exited(status.exit_status().unwrap_or(1))),
            },
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(_) => return,
        }
    }
}
