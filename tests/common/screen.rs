//! An 80x24 pseudo-terminal with the workbench in it.

use super::{BINARY, Site};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};
use rustix::process::{Pid, Signal};
use std::{
    io::{Read, Write},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

pub struct Screen {
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    /// The screen as a terminal would show it, and every byte that made it.
    seen: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
    _master: Box<dyn MasterPty + Send>,
}

impl Screen {
    pub fn open(site: &Site, arguments: &str, variables: &[(&str, &str)]) -> Self {
        let pair = portable_pty::native_pty_system()
            .openpty(PtySize {
                rows: 24,
                cols: 80,
                ..PtySize::default()
            })
            .unwrap();
        let mut command = CommandBuilder::new(BINARY);
        command.args(shlex::split(arguments).unwrap());
        command.cwd(site.path(""));
        command.env_clear();
        site.environment()
            .iter()
            .map(|(name, value)| (*name, value.as_str()))
            .chain(variables.iter().copied())
            .for_each(|(name, value)| command.env(name, value));
        let seen = Arc::new(Mutex::new((vt100::Parser::default(), Vec::new())));
        let (mut output, shared) = (pair.master.try_clone_reader().unwrap(), seen.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 65536];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                let mut seen = shared.lock().unwrap();
                seen.0.process(&buffer[..length]);
                seen.1.extend(&buffer[..length]);
            }
        });
        Self {
            child: pair.slave.spawn_command(command).unwrap(),
            keys: pair.master.take_writer().unwrap(),
            seen,
            _master: pair.master,
        }
    }

    pub fn send(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
    }

    pub fn text(&self) -> String {
        self.seen
            .lock()
            .unwrap()
            .0
            .screen()
            .rows(0, 80)
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.seen.lock().unwrap().1).into()
    }

    pub fn bytes_written(&self) -> usize {
        self.seen.lock().unwrap().1.len()
    }

    pub fn wait_for(&self, text: &str) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !self.text().contains(text) {
            assert!(
                Instant::now() < deadline,
                "never saw {text:?} in:\n{}",
                self.text()
            );
            std::thread::sleep(Duration::from_micros(500));
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(Pid::from_raw(self.pid() as i32).unwrap(), signal).unwrap();
    }

    pub fn is_stopped(&self) -> bool {
        std::fs::read_to_string(format!("/proc/{}/stat", self.pid()))
            .unwrap()
            .contains(") T ")
    }

    /// Whether it exits with status 0.
    pub fn exits(&mut self) -> bool {
        super::eventually("an exit", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().success()
    }

    pub fn was_given_back(&self) -> bool {
        super::eventually("the usual screen", || {
            !self.seen.lock().unwrap().0.screen().alternate_screen()
        });
        !self.seen.lock().unwrap().0.screen().hide_cursor()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.child.kill().ok();
    }
}
