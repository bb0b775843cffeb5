//! Runs one shell command on this node and waits for it, within limits of time and output.
//!
//! A job costs some fifty processes, which is too much for thousands of small builds. This costs
//! one shell.

use crate::{
    model::{Observation, Stage, signal_name},
    text::regex,
};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    process::{Pid, Signal, kill_process_group},
};
use std::{
    fs::File,
    io::{self, Read},
    os::{
        fd::OwnedFd,
        unix::process::{CommandExt, ExitStatusExt},
    },
    path::Path,
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

/// How much of each end of a stream is kept.
const KEPT_BYTES: usize = 32 << 10;

/// How often a silent command is looked at.
const TICK: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};

/// A child may outlive its command, and have its verdict yet to print.
const LINGERING: Duration = Duration::from_secs(1);

/// In KiB, for each process of a command that has `Memory::Limited`.
const MEMORY_LIMIT: u64 = 8 << 20;

/// Tells every command under way to end.
#[derive(Clone, Default)]
pub struct StopSignal {
    is_raised: Arc<AtomicBool>,
}

/// Variables to set, on top of our own.
pub type Variables = Vec<(String, String)>;

#[derive(Clone, Copy)]
pub struct Direct<'a> {
    pub folder: &'a Path,
    pub variables: &'a Variables,
    pub limit: Duration,
    pub memory: Memory,
    pub stop: &'a StopSignal,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    AsUsual,
    /// It bounds the heap. The address space stays free, since GPU runtimes reserve terabytes of it.
    Limited,
}

#[derive(Clone, Default)]
pub struct Ended {
    pub exit: Option<i64>,
    pub signal: Option<String>,
    pub timed_out: bool,
    pub seconds: f64,
    pub stdout: String,
    pub stderr: String,
}

/// One stream, of which the two ends and the verdict lines between them are kept.
struct Stream {
    pipe: Option<File>,
    head: Vec<u8>,
    tail: Vec<u8>,
    verdicts: Vec<String>,
    is_abridged: bool,
}

impl StopSignal {
    /// It is raised when the user interrupts us, or the connection ends.
    pub fn on_interrupt() -> io::Result<Self> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

        let stop = Self::default();
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, stop.is_raised.clone())?;
        }
        Ok(stop)
    }

    pub fn raise(&self) {
        self.is_raised.store(true, Ordering::Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.is_raised.load(Ordering::Relaxed)
    }
}

impl Direct<'_> {
    /// Its two streams are both in `stderr`, in their order.
    pub fn build(self, command: &str) -> io::Result<Ended> {
        self.run(&format!("exec 1>&2; {command}"))
    }

    /// It fails with `Interrupted` if the stop signal is raised.
    pub fn run(self, command: &str) -> io::Result<Ended> {
        let limits = match self.memory {
            Memory::AsUsual => "ulimit -c 0".into(),
            Memory::Limited => {
                format!("ulimit -c 0; ulimit -S -d {MEMORY_LIMIT} -f {MEMORY_LIMIT} 2>/dev/null")
            }
        };

        let started = Instant::now();
        let mut child = Command::new("bash")
            .args(["-c", &format!("{limits}; {command}")])
            .current_dir(self.folder)
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()?;
        let mut streams = [
            Stream::new(child.stdout.take()),
            Stream::new(child.stderr.take()),
        ];

        let timed_out = self.follow(&child, &mut streams, started);
        // The child has not been waited for, so its id is still its own.
        kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
        let status = child.wait()?;
        if self.stop.is_raised() {
            return Err(io::Error::new(io::ErrorKind::Interrupted, "cancelled"));
        }

        let [stdout, stderr] = streams.map(Stream::into_text);
        let mut ended = Ended {
            timed_out,
            seconds: started.elapsed().as_millis() as f64 / 1000.0,
            stdout,
            stderr,
            ..Ended::default()
        };
        if !timed_out {
            ended.exit = status.code().map(i64::from);
            ended.signal = status
                .signal()
                .and_then(|number| signal_name(&number.to_string()));
        }
        Ok(ended)
    }

    /// Reads until the command has ended. Returns whether its time ran out.
    fn follow(&self, child: &Child, streams: &mut [Stream; 2], started: Instant) -> bool {
        let mut exited_at = None;
        let mut pause = Duration::from_micros(100);

        while !self.stop.is_raised() {
            let is_open = read_available(streams);
            if exited_at.is_none() && has_exited(child) {
                exited_at = Some(Instant::now());
            }

            match exited_at {
                Some(time) if !is_open || time.elapsed() > LINGERING => break,
                None if started.elapsed() > self.limit => return true,
                _ => {}
            }

            // A process closes its streams a moment before it can be waited for.
            if !is_open {
                thread::sleep(pause);
                pause = (pause * 2).min(LINGERING / 20);
            }
        }
        false
    }
}

/// It leaves the child to be waited for.
fn has_exited(child: &Child) -> bool {
    use rustix::process::{WaitId, WaitIdOptions, waitid};

    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    !matches!(
        waitid(WaitId::Pid(Pid::from_child(child)), options),
        Ok(None)
    )
}

/// Waits for a tick at most. Returns whether a stream is still open.
fn read_available(streams: &mut [Stream; 2]) -> bool {
    let pipes = streams.iter().filter_map(|stream| stream.pipe.as_ref());
    let mut polled: Vec<PollFd> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    if polled.is_empty() {
        return false;
    }

    poll(&mut polled, Some(&TICK)).ok();
    let ready: Vec<bool> = polled.iter().map(|own| !own.revents().is_empty()).collect();
    for (stream, is_ready) in streams
        .iter_mut()
        .filter(|stream| stream.pipe.is_some())
        .zip(ready)
    {
        if is_ready {
            stream.read();
        }
    }
    streams.iter().any(|stream| stream.pipe.is_some())
}

impl Stream {
    fn new(pipe: Option<impl Into<OwnedFd>>) -> Self {
        Self {
            pipe: pipe.map(|pipe| File::from(pipe.into())),
            head: Vec::new(),
            tail: Vec::new(),
            verdicts: Vec::new(),
            is_abridged: false,
        }
    }

    fn read(&mut self) {
        let mut buffer = [0; KEPT_BYTES];
        let Some(Ok(length @ 1..)) = self.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) else {
            self.pipe = None;
            return;
        };

        let (start, rest) = buffer[..length].split_at(length.min(KEPT_BYTES - self.head.len()));
        self.head.extend(start);
        self.tail.extend(rest);
        if self.tail.len() > 2 * KEPT_BYTES {
            self.keep_verdicts();
            self.tail.drain(..self.tail.len() - KEPT_BYTES);
            self.is_abridged = true;
        }
    }

    /// One line of each kind is enough.
    fn keep_verdicts(&mut self) {
        let says =
            regex!(r"(?i)check= *[a-z]+|ran_on_host= *[01]|Test [a-z]+ed|on the (?:host|device)");
        let kind_of = |line: &str| {
            says.find_iter(line)
                .map(|found| found.as_str())
                .collect::<String>()
        };

        for line in String::from_utf8_lossy(&self.tail).lines() {
            if line.contains("RESULT")
                && self
                    .verdicts
                    .iter()
                    .all(|kept| kind_of(kept) != kind_of(line))
            {
                self.verdicts.push(line.into());
            }
        }
    }

    fn into_text(mut self) -> String {
        if self.is_abridged {
            self.head.extend(b"\n[... output left out ...]\n");
            self.head.extend(
                self.verdicts
                    .iter()
                    .flat_map(|line| format!("{line}\n").into_bytes()),
            );
        }

        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into()
    }
}

impl Ended {
    pub fn is_success(&self) -> bool {
        self.exit == Some(0)
    }

    /// Makes this the last stage of a run.
    pub fn record(self, stage: Stage, seen: &mut Observation) {
        seen.stage = Some(stage);
        seen.exit = self.exit;
        seen.signal = self.signal;
        seen.timed_out = self.timed_out;
        seen.seconds = Some(self.seconds);
        seen.time = Some(format!("{:.0}", jiff::Timestamp::now()));

        match stage {
            Stage::Build => seen.build_log = self.stderr,
            Stage::Run => {
                seen.stdout = self.stdout;
                seen.stderr = self.stderr;
            }
        }
    }
}

/// The variables that set-up lines change, such as by loading modules. The error is what they say.
pub fn variables_after(
    setup: &[String],
    folder: &Path,
    stop: &StopSignal,
) -> Result<Variables, String> {
    const SETUP_LIMIT: Duration = Duration::from_secs(300);
    if setup.is_empty() {
        return Ok(Variables::new());
    }

    let dump = tempfile::NamedTempFile::new().map_err(|error| error.to_string())?;
    let mut script = String::from(include_str!("modules.sh"));
    for line in setup {
        // A site's profile may end on any status.
        let on_failure = if line.contains("/etc/profile") {
            "true"
        } else {
            "exit"
        };
        script += &format!("eval {} || {on_failure}\n", crate::text::quote(line));
    }
    script += &format!(
        "command -p env -0 >{}",
        super::script::quote_path(dump.path())
    );

    let direct = Direct {
        folder,
        variables: &Variables::new(),
        limit: SETUP_LIMIT,
        memory: Memory::AsUsual,
        stop,
    };
    let ended = direct.build(&script).map_err(|error| error.to_string())?;
    if !ended.is_success() {
        return Err(format!(
            "the set-up failed: {}",
            crate::text::one_line(&ended.stderr)
        ));
    }

    let listing = std::fs::read(dump.path()).map_err(|error| error.to_string())?;
    let listing = String::from_utf8_lossy(&listing);
    let assignments = listing
        .split('\0')
        .filter_map(|assignment| assignment.split_once('='));
    let is_of_shell = |name: &str| matches!(name, "PWD" | "OLDPWD" | "SHLVL" | "_");
    Ok(assignments
        .filter(|(name, _)| !is_of_shell(name))
        .map(|(name, value)| (name.into(), value.into()))
        .collect())
}

/// Calls `work` with each item, on at most so many threads, and gives the results in order.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = std::sync::atomic::AtomicUsize::new(0);
    let serve = || {
        let mut done = Vec::new();
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(position) else {
                return done;
            };
            done.push((position, work(item)));
        }
    };

    let mut results = thread::scope(|scope| {
        // A login node may refuse a thread, and then the others do its share.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, serve).ok();
        let helpers: Vec<_> = (1..threads.min(items.len())).filter_map(spawn).collect();

        let mut results = serve();
        for helper in helpers {
            results.extend(helper.join().expect("workers do not panic"));
        }
        results
    });
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}
