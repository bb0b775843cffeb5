//! The one place that owns the terminal. It gives it back on exit, on a panic, and for as long as
//! another program runs.

use super::{
    background::{Post, spawn},
    effect::{ExternalCommand, ScreenEvent},
    repaint::repaint,
};
use anyhow::{Context, Result, ensure};
use crossterm::{clipboard::CopyToClipboard, cursor, event, execute, queue, terminal};
use ratatui::{buffer::Buffer, layout::Rect};
use rustix::process::{Signal, getpid, kill_process};
use std::{
    io::{self, IsTerminal, Write},
    mem, panic,
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

/// In bytes. GNU screen drops a longer string.
const LONGEST_FOR_SCREEN: usize = 200;

/// How often the input thread looks whether it is to pause, and whether it may go on.
const INPUT_PATIENCE: Duration = Duration::from_millis(250);
const PAUSE_PERIOD: Duration = Duration::from_millis(30);

const EDITOR_SCRIPT: &str = r#"${VISUAL:-${EDITOR:-vi}} "$1""#;

/// It ends well whatever the user's last command did.
const SHELL_SCRIPT: &str = r#"echo 'Type exit to go back to offtriage.'; "${SHELL:-sh}"; :"#;

const PAUSE_SCRIPT: &str = "echo; echo 'Press Enter to go back to offtriage.'; read -r reply; :";

/// The user's terminal, for as long as the screen has it.
pub struct Terminal {
    /// What is on the screen, so that only differences are sent.
    shown: Buffer,
    input: Arc<InputControl>,
}

/// Keeps the input thread from taking keys that are meant for another program.
#[derive(Default)]
struct InputControl {
    is_paused: AtomicBool,
    /// The thread holds this while it reads.
    reading: Mutex<()>,
}

/// What the user's terminal can show.
#[derive(Clone, Copy)]
pub struct Abilities {
    pub has_colour: bool,
    pub has_unicode: bool,
}

impl Abilities {
    /// Fails if there is no terminal to draw on.
    pub fn of_terminal() -> Result<Self> {
        let is_dumb = variable("TERM").is_some_and(|name| name == "dumb");
        ensure!(
            io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb,
            "the workbench needs a terminal; in scripts use `offtriage list`, and over ssh give -t"
        );

        let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
            .into_iter()
            .find_map(variable);
        let locale = locale.unwrap_or_default().to_lowercase();
        Ok(Self {
            has_colour: variable("NO_COLOR").is_none(),
            has_unicode: locale.contains("utf-8") || locale.contains("utf8"),
        })
    }
}

/// An environment variable, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn area() -> io::Result<Rect> {
    let (width, height) = terminal::size()?;
    Ok(Rect::new(0, 0, width, height))
}

impl Terminal {
    pub fn open(post: &Post) -> Result<Self> {
        catch_panics(post.clone());
        take().context("cannot set up the terminal")?;
        let terminal = Self {
            shown: Buffer::default(),
            input: Arc::default(),
        };

        // This thread is never waited for: once the terminal is gone, reading may not return.
        let input = terminal.input.clone();
        let post = post.clone();
        spawn("input", move || {
            if let Err(error) = read_input(&input, &post) {
                post.send(ScreenEvent::Fatal(format!("the terminal is gone: {error}")))
                    .ok();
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
        repaint(mem::take(&mut self.shown), &frame, &mut bytes)?;
        queue!(bytes, terminal::EndSynchronizedUpdate)?;
        self.shown = frame;

        io::stdout().write_all(&bytes)?;
        io::stdout().flush()
    }

    /// The next frame is then drawn whole.
    pub fn forget_screen(&mut self) {
        self.shown = Buffer::default();
    }

    pub fn copy(&self, text: &str) -> io::Result<()> {
        let copy = CopyToClipboard::to_clipboard_from(text);
        if std::env::var_os("STY").is_none() {
            return execute!(io::stdout(), copy);
        }

        // GNU screen passes a sequence on only inside short strings of its own, which `ESC \` ends.
        let mut sequence = String::new();
        crossterm::Command::write_ansi(&copy, &mut sequence).map_err(io::Error::other)?;
        let sequence = sequence.replace("\x1b\\", "\x07");

        let mut out = io::stdout();
        for piece in sequence.as_bytes().chunks(LONGEST_FOR_SCREEN) {
            out.write_all(&[b"\x1bP", piece, b"\x1b\\"].concat())?;
        }
        out.flush()
    }

    /// Lends the terminal out until the other program ends, or until we are continued.
    pub fn lend(&mut self, command: &ExternalCommand) -> Result<()> {
        self.input.is_paused.store(true, Ordering::Release);
        drop(self.input.reading.lock());
        give_back();

        let result = run(command);

        take()?;
        self.forget_screen();
        self.input.is_paused.store(false, Ordering::Release);
        result
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // After a panic, the hook has given it back already.
        if !thread::panicking() {
            give_back();
        }
    }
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

/// A panic in a background thread ends the main loop, which then cleans up as usual.
fn catch_panics(post: Post) {
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if thread::current().name() == Some("main") {
            give_back();
            usual_hook(panic);
        } else {
            let cause = format!("a bug in offtriage; your marks are safe: {panic}");
            post.send(ScreenEvent::Fatal(cause)).ok();
        }
    }));
}

fn read_input(control: &InputControl, post: &Post) -> io::Result<()> {
    loop {
        while control.is_paused.load(Ordering::Acquire) {
            thread::sleep(PAUSE_PERIOD);
        }

        let _reading = control.reading.lock();
        if event::poll(INPUT_PATIENCE)? {
            post.send(ScreenEvent::Input(event::read()?)).ok();
        }
    }
}

fn run(command: &ExternalCommand) -> Result<()> {
    let mut shell = Command::new("sh");
    match command {
        ExternalCommand::Suspend => Ok(kill_process(getpid(), Signal::STOP)?),
        ExternalCommand::Editor(path) => {
            shell.args(["-c", EDITOR_SCRIPT, "sh"]).arg(path);
            wait_for(shell).context("the editor failed; set $EDITOR")
        }
        ExternalCommand::Own {
            command,
            results,
            state,
            shell_words,
        } => {
            // Ctrl-C ends only the command, and its last words stay until they have been read.
            let script = format!("trap : INT\n\"$@\" {shell_words}\n{PAUSE_SCRIPT}");
            shell
                .args(["-c", &script, "sh"])
                .arg(std::env::current_exe()?);
            shell.args([command, "-o"]).arg(results);
            if let Some(state) = state {
                shell.arg("--state").arg(state);
            }
            wait_for(shell)
        }
        ExternalCommand::Shell(folder) => {
            shell.args(["-c", SHELL_SCRIPT]).current_dir(folder);
            wait_for(shell)
        }
    }
}

fn wait_for(mut command: Command) -> Result<()> {
    let status = command.status()?;
    ensure!(status.success(), "{status}");
    Ok(())
}
