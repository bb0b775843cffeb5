//! The one place that owns the terminal, and gives it back.

use super::{
    app::{Abilities, Message, Visit},
    backend::{Post, spawn},
    repaint::repaint,
};
use anyhow::{Context, Result, ensure};
use crossterm::{clipboard::CopyToClipboard, cursor, event, execute, queue, terminal};
use ratatui::buffer::Buffer;
use rustix::process::{Signal, getpid, kill_process};
use std::{
    io::{self, IsTerminal, Write},
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

pub struct Terminal {
    /// What is on the screen, so that only differences are sent.
    shown: Buffer,
    /// The input thread holds the lock while it reads, and stays away while the flag is set.
    input: Arc<(Mutex<()>, AtomicBool)>,
}

pub fn abilities() -> Result<Abilities> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let is_usable = io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && variable("TERM").is_none_or(|term| term != "dumb");
    ensure!(
        is_usable,
        "the workbench needs a terminal; in scripts use `offtriage list`, and over ssh give -t"
    );
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find_map(variable)
        .unwrap_or_default()
        .to_lowercase();
    Ok(Abilities {
        colour: variable("NO_COLOR").is_none(),
        unicode: locale.contains("utf-8") || locale.contains("utf8"),
    })
}

fn take() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        terminal::EnterAlternateScreen,
        event::EnableBracketedPaste,
        cursor::Hide
    )
}

fn give_back() {
    execute!(
        io::stdout(),
        event::DisableBracketedPaste,
        terminal::LeaveAlternateScreen,
        cursor::Show
    )
    .ok();
    terminal::disable_raw_mode().ok();
}

impl Terminal {
    pub fn open(post: &Post) -> Result<Self> {
        let (usual, own) = (std::panic::take_hook(), post.clone());
        std::panic::set_hook(Box::new(move |panic| match std::thread::current().name() {
            Some("main") => {
                give_back();
                usual(panic);
            }
            _ => {
                _ = own.send(Message::Fatal(format!(
                    "a bug in offtriage; your marks are safe: {panic}"
                )))
            }
        }));
        take().context("cannot set up the terminal")?;
        let terminal = Self {
            shown: Buffer::default(),
            input: Arc::default(),
        };
        let (input, post) = (terminal.input.clone(), post.clone());
        // This thread is never waited for: once the terminal is gone, reading may not return.
        spawn("input", move || {
            loop {
                while input.1.load(Ordering::Acquire) {
                    std::thread::sleep(Duration::from_millis(30));
                }
                let _reading = input.0.lock();
                match event::poll(Duration::from_millis(250))
                    .and_then(|ready| ready.then(event::read).transpose())
                {
                    Ok(Some(event)) => _ = post.send(Message::Input(event)),
                    Ok(None) => {}
                    Err(error) => {
                        return drop(
                            post.send(Message::Fatal(format!("the terminal is gone: {error}"))),
                        );
                    }
                }
            }
        })?;
        Ok(terminal)
    }

    /// Writes nothing if nothing has changed.
    pub fn draw(&mut self, frame: Buffer) -> io::Result<()> {
        if frame == self.shown {
            return Ok(());
        }
        let mut bytes = Vec::new();
        queue!(bytes, terminal::BeginSynchronizedUpdate)?;
        repaint(std::mem::take(&mut self.shown), &frame, &mut bytes)?;
        queue!(bytes, terminal::EndSynchronizedUpdate)?;
        self.shown = frame;
        io::stdout()
            .write_all(&bytes)
            .and_then(|()| io::stdout().flush())
    }

    pub fn forget_screen(&mut self) {
        self.shown = Buffer::default();
    }

    pub fn copy(&self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }

    /// Lends the terminal out until the other program ends, or until we are continued.
    pub fn visit(&mut self, visit: &Visit) -> Result<()> {
        self.input.1.store(true, Ordering::Release);
        drop(self.input.0.lock());
        give_back();
        let result = match visit {
            Visit::Suspend => kill_process(getpid(), Signal::STOP).map_err(anyhow::Error::from),
            Visit::Editor(path) => run(Command::new("sh")
                .args(["-c", "${VISUAL:-${EDITOR:-vi}} \"$1\"", "sh"])
                .arg(path))
            .context("the editor failed; set $EDITOR"),
            Visit::Shell(folder) => run(Command::new("sh")
                .args([
                    "-c",
                    "echo 'Type exit to go back to offtriage.'; \"${SHELL:-sh}\"; :",
                ])
                .current_dir(folder)),
        };
        take()?;
        self.forget_screen();
        self.input.1.store(false, Ordering::Release);
        result
    }
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status()?;
    ensure!(status.success(), "{status}");
    Ok(())
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            give_back();
        }
    }
}
