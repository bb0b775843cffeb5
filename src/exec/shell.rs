//! Runs one shell command on this node and waits for it, within limits of time and output.

use super::{
    Limit, StageOutput,
    confine::{Confinement, MOST_OUTPUT},
    processes,
    stream::OutputStream,
    warden::{Warden, WardenReport},
};
use crate::model::signal_name;
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    process::Signal,
};
use std::{
    io::{self, Write},
    os::{
        fd::{AsFd, BorrowedFd},
        unix::process::ExitStatusExt,
    },
    path::Path,
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

/// How often a silent command is looked at.
const TICK: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};

/// If a look comes later than this, we were suspended, and that time does not count.
const LONGEST_TICK: Duration = Duration::from_secs(1);

/// A child may outlive its command, and have its verdict yet to print.
const LINGERING: Duration = Duration::from_secs(10);

/// Tells whatever is under way to end.
#[derive(Clone, Default)]
pub struct StopSignal {
    is_raised: Arc<AtomicBool>,
    /// From then on it counts as raised.
    deadline: Option<Instant>,
}

/// The terms on which a command runs.
#[derive(Clone, Copy)]
pub struct Shell<'a> {
    pub folder: &'a Path,
    /// It becomes `TMPDIR`. A confined command needs one.
    pub temporary: Option<&'a Path>,
    /// Shell text that runs first. It is empty, or ends in a semicolon.
    pub prelude: &'a str,
    pub limit: Duration,
    pub confinement: Option<Confinement>,
    pub stop: &'a StopSignal,
    pub on_output: &'a dyn Fn(&[u8]),
}

impl StopSignal {
    /// The same signal, which is also raised once this time has come.
    pub fn until(&self, deadline: Instant) -> Self {
        Self {
            deadline: Some(deadline),
            ..self.clone()
        }
    }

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
            || self
                .deadline
                .is_some_and(|deadline| deadline <= Instant::now())
    }

    /// Fails with `Interrupted` once it has been raised.
    pub fn check(&self) -> io::Result<()> {
        if self.is_raised() {
            return Err(io::Error::new(io::ErrorKind::Interrupted, "cancelled"));
        }
        Ok(())
    }
}

impl<'a> Shell<'a> {
    pub fn new(folder: &'a Path, limit: Duration, stop: &'a StopSignal) -> Self {
        Self {
            folder,
            temporary: None,
            prelude: "",
            limit,
            confinement: None,
            stop,
            on_output: &|_| (),
        }
    }

    /// Its two streams are both in `stderr`, in their order.
    pub fn build(self, line: &str) -> io::Result<StageOutput> {
        self.run(&format!("exec 1>&2; {line}"))
    }

    /// It fails if the command cannot be started, or if the stop signal is raised.
    pub fn run(self, line: &str) -> io::Result<StageOutput> {
        let whole_line = format!("{}{line}", self.prelude);
        let mut warden = Warden::start(&whole_line, self.confinement, |command| {
            command.stdout(Stdio::piped()).stderr(Stdio::piped());
            command.current_dir(self.folder);
            command.envs(self.temporary.map(|folder| ("TMPDIR", folder)));
        })?;
        let mut streams = streams_of(&mut warden.process);

        let mut output = StageOutput::default();
        let mut elapsed = Duration::ZERO;
        let mut ended_at = None;
        while ended_at.is_none() || is_any_open(&streams) {
            self.stop.check()?;
            let looked = Instant::now();
            let connection = warden.connection();
            let awaited = ended_at.is_none().then(|| connection.as_fd());
            read_available(&mut streams, awaited, [self.on_output; 2]);
            elapsed += looked.elapsed().min(LONGEST_TICK);

            if ended_at.is_none()
                && let Some(report) = warden.report(Duration::ZERO)
            {
                self.note(report, &mut output)?;
                ended_at = Some(elapsed);
            }

            let printed: usize = streams.iter().map(|stream| stream.length).sum();
            if self.confinement.is_some() && printed > MOST_OUTPUT {
                output.end_at(Limit::Output);
            } else if ended_at.is_none() && elapsed > self.limit {
                output.end_at(Limit::Time);
                let processes = processes::below(warden.process.id());
                output.was_suspended = processes.iter().any(|process| process.is_suspended);
            }
            if output.limit.is_some()
                || ended_at.is_some_and(|time| elapsed > time + LINGERING.min(self.limit))
            {
                break;
            }
        }

        tracing::trace!(line, exit = output.exit, signal = output.signal, limit = ?output.limit, ?elapsed, "command");
        Ok(output.with_streams(streams, ended_at.unwrap_or(elapsed)))
    }

    fn note(&self, report: WardenReport, output: &mut StageOutput) -> io::Result<()> {
        let is_bound =
            |number, signal: Signal| self.confinement.is_some() && number == signal.as_raw();

        match report {
            WardenReport::Exited(status) => output.exit = Some(status.into()),
            WardenReport::Signalled(number) if is_bound(number, Signal::XCPU) => {
                output.end_at(Limit::ProcessorTime)
            }
            WardenReport::Signalled(number) if is_bound(number, Signal::XFSZ) => {
                output.end_at(Limit::FileSize)
            }
            WardenReport::Signalled(number) => output.signal = signal_name(&number.to_string()),
            WardenReport::Exceeded(limit) => output.end_at(limit),
            WardenReport::Failed(cause) => return Err(io::Error::other(cause)),
        }
        Ok(())
    }
}

/// Runs the user's own command as their shell would: in their folder and on their terminal, with no
/// limit. Its output passes through as it comes.
pub fn run_attached(line: &str) -> io::Result<StageOutput> {
    let started = Instant::now();
    let mut child = Command::new("bash")
        .args(["-c", line])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut streams = streams_of(&mut child);

    let to_stdout = |bytes: &[u8]| _ = io::stdout().write_all(bytes).and(io::stdout().flush());
    let to_stderr = |bytes: &[u8]| drop(io::stderr().write_all(bytes));
    let mut last_alive = Instant::now();
    while is_any_open(&streams) && last_alive.elapsed() < LINGERING {
        let is_quiet = !read_available(&mut streams, None, [&to_stdout, &to_stderr]);
        if !is_quiet || child.try_wait()?.is_none() {
            last_alive = Instant::now();
        }
    }

    let status = child.wait()?;
    let output = StageOutput {
        exit: status.code().map(i64::from),
        signal: status
            .signal()
            .and_then(|number| signal_name(&number.to_string())),
        ..StageOutput::default()
    };
    Ok(output.with_streams(streams, started.elapsed()))
}

fn streams_of(child: &mut Child) -> [OutputStream; 2] {
    let stdout = OutputStream::new(child.stdout.take());
    [stdout, OutputStream::new(child.stderr.take())]
}

fn is_any_open(streams: &[OutputStream]) -> bool {
    streams.iter().any(|stream| stream.pipe.is_some())
}

/// Shows each stream's output as it comes.
type OnOutput<'a> = &'a dyn Fn(&[u8]);

/// Waits until a stream or `other` can be read, but for a tick at most. Returns whether any could.
fn read_available(
    streams: &mut [OutputStream; 2],
    other: Option<BorrowedFd>,
    on_output: [OnOutput; 2],
) -> bool {
    let pipes = streams.iter().flat_map(|stream| &stream.pipe);
    let for_reading = |file| PollFd::from_borrowed_fd(file, PollFlags::IN);
    let mut polled: Vec<PollFd> = pipes
        .map(AsFd::as_fd)
        .chain(other)
        .map(for_reading)
        .collect();
    poll(&mut polled, Some(&TICK)).ok();
    let is_ready = |file: &PollFd| !file.revents().is_empty();
    let ready: Vec<bool> = polled.iter().map(is_ready).collect();

    let open = streams
        .iter_mut()
        .zip(on_output)
        .filter(|(stream, _)| stream.pipe.is_some());
    for ((stream, on_output), &is_ready) in open.zip(&ready) {
        if is_ready {
            stream.read(on_output);
        }
    }
    ready.contains(&true)
}

impl StageOutput {
    fn end_at(&mut self, limit: Limit) {
        self.exit = None;
        self.signal = None;
        self.limit = Some(limit);
    }

    fn with_streams(mut self, streams: [OutputStream; 2], elapsed: Duration) -> Self {
        self.seconds = elapsed.as_millis() as f64 / 1000.0;
        self.was_cut_off = is_any_open(&streams);
        self.is_abridged = streams.iter().any(OutputStream::is_abridged);
        [self.stdout, self.stderr] = streams.map(OutputStream::into_text);
        self
    }
}
