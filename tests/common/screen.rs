//! An 80x24 pseudo-terminal with the workbench in it.

use super::{BINARY, Site, eventually, process::PATIENCE, send_signal};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};
use rustix::process::Signal;
use std::{
    io::{Read, Write},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

pub struct Screen {
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    output: Arc<Mutex<Output>>,
    /// The terminal hangs up when this is dropped.
    _master: Box<dyn MasterPty + Send>,
}

/// What the workbench has written.
#[derive(Default)]
struct Output {
    terminal: vt100::Parser,
    bytes: Vec<u8>,
}

impl Screen {
    pub fn open(site: &Site, arguments: &str) -> Self {
        Self::open_with(site, arguments, &[])
    }

    /// `variables` are added to the environment, each as `NAME=value`.
    pub fn open_with(site: &Site, arguments: &str, variables: &[&str]) -> Self {
        let mut command = CommandBuilder::new(BINARY);
        command.args(shlex::split(arguments).unwrap());
        command.cwd(site.root());
        command.env_clear();
        for (name, value) in site.environment() {
            command.env(name, value);
        }
        for variable in variables {
            let (name, value) = variable.split_once('=').unwrap();
            command.env(name, value);
        }

        let size = PtySize {
            rows: 24,
            cols: 80,
            ..PtySize::default()
        };
        let pty = portable_pty::native_pty_system().openpty(size).unwrap();

        let output = Arc::new(Mutex::new(Output::default()));
        let reader = pty.master.try_clone_reader().unwrap();
        let shared_output = output.clone();
        std::thread::spawn(move || record(reader, &shared_output));

        Self {
            child: pty.slave.spawn_command(command).unwrap(),
            keyboard: pty.master.take_writer().unwrap(),
            output,
            _master: pty.master,
        }
    }

    pub fn send(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// What a person would see now.
    pub fn text(&self) -> String {
        let output = self.output();
        let rows: Vec<_> = output.terminal.screen().rows(0, 80).collect();
        rows.join("\n")
    }

    /// Everything written so far, with its control codes.
    pub fn raw(&self) -> String {
        super::text(&self.output().bytes)
    }

    pub fn bytes_written(&self) -> usize {
        self.output().bytes.len()
    }

    #[track_caller]
    pub fn wait_for(&self, wanted: &str) {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let text = self.text();
            if text.contains(wanted) {
                return;
            }
            assert!(
                Instant::now() < deadline,
                "never saw {wanted:?} in:\n{text}"
            );

            // The benchmark times this wait, so it looks often.
            std::thread::sleep(Duration::from_micros(500));
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        send_signal(self.pid(), signal);
    }

    pub fn wait_until_suspended(&self) {
        let stat = format!("/proc/{}/stat", self.pid());
        eventually("a suspension", || {
            std::fs::read_to_string(&stat).unwrap().contains(") T ")
        });
    }

    #[track_caller]
    pub fn assert_exits_well(&mut self) {
        eventually("an exit", || self.child.try_wait().unwrap().is_some());
        assert!(self.child.wait().unwrap().success());
    }

    #[track_caller]
    pub fn assert_terminal_restored(&self) {
        eventually("the usual screen, with its cursor", || {
            let output = self.output();
            let screen = output.terminal.screen();
            !screen.alternate_screen() && !screen.hide_cursor()
        });
    }

    fn output(&self) -> MutexGuard<'_, Output> {
        self.output.lock().unwrap()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.child.kill().ok();
    }
}

fn record(mut reader: impl Read, output: &Mutex<Output>) {
    let mut buffer = [0; 65536];
    while let Ok(length @ 1..) = reader.read(&mut buffer) {
        let mut output = output.lock().unwrap();
        output.terminal.process(&buffer[..length]);
        output.bytes.extend(&buffer[..length]);
    }
}
