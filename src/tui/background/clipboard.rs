//! The ways to the user's clipboard. None of them may hang.

use super::spawn;
use crate::{doctor::Check, tui::terminal::variable};
use std::{
    io::Write,
    process::{Command, Stdio},
    sync::mpsc::{self, Sender},
    time::Duration,
};

/// In bytes. Terminals drop longer OSC 52 sequences, and say nothing.
const LONGEST_FOR_A_TERMINAL: usize = 74_000;

const PATIENCE: Duration = Duration::from_secs(1);

/// Puts text on the user's clipboard, by whichever way works here.
#[derive(Default)]
pub struct Clipboard {
    /// The desktop's clipboard has a thread of its own. A stalled display blocks its caller, and
    /// its text lives only as long as its handle.
    desktop: Option<Sender<DesktopRequest>>,
}

struct DesktopRequest {
    text: String,
    has_worked: Sender<bool>,
}

/// The way by which text has gone to the clipboard, or why it has not.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Route {
    #[strum(to_string = "put in tmux's buffer")]
    Tmux,
    #[strum(to_string = "copied to the clipboard")]
    Desktop,
    /// Nothing acknowledges OSC 52, so the text is only ever "sent".
    #[strum(to_string = "sent to the terminal (OSC 52)")]
    Terminal,
    #[strum(to_string = "too long for the terminal's clipboard")]
    TooLong,
}

impl Clipboard {
    /// If it returns `Route::Terminal`, the caller has yet to write the sequence.
    pub fn copy(&mut self, text: &str) -> Route {
        let route = Route::preferred();
        let has_worked = match route {
            Route::Tmux => copy_to_tmux(text),
            Route::Desktop => self.copy_to_desktop(text),
            Route::Terminal | Route::TooLong => false,
        };

        if has_worked {
            route
        } else if text.len() > LONGEST_FOR_A_TERMINAL {
            Route::TooLong
        } else {
            Route::Terminal
        }
    }

    fn copy_to_desktop(&mut self, text: &str) -> bool {
        let (has_worked, answer) = mpsc::channel();
        let request = DesktopRequest {
            text: text.into(),
            has_worked,
        };

        let desktop = self.desktop.get_or_insert_with(start_desktop_thread);
        desktop.send(request).is_ok() && answer.recv_timeout(PATIENCE) == Ok(true)
    }
}

impl Route {
    /// The first that is worth trying here.
    fn preferred() -> Self {
        let is_set = |name| variable(name).is_some();
        let has_display = is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
        let is_remote = is_set("SSH_CONNECTION") || is_set("SSH_TTY");

        if is_set("TMUX") {
            Self::Tmux
        } else if has_display && !is_remote {
            Self::Desktop
        } else {
            Self::Terminal
        }
    }
}

/// What `doctor` says about the clipboard.
pub fn clipboard_check() -> Check {
    let route = Route::preferred();
    let mut detail = format!("text is {route}, and always saved to a file too");
    if route == Route::Terminal {
        detail += "; GNOME Terminal and some others ignore that";
    }
    Check::ok("clipboard", detail)
}

fn start_desktop_thread() -> Sender<DesktopRequest> {
    let (sender, requests) = mpsc::channel::<DesktopRequest>();
    let serve = move || {
        let Ok(mut clipboard) = arboard::Clipboard::new() else {
            return;
        };
        for request in requests {
            let result = clipboard.set_text(request.text);
            request.has_worked.send(result.is_ok()).ok();
        }
    };

    // Without the thread every request fails, and the text goes to the terminal instead.
    spawn("clipboard", serve).ok();
    sender
}

fn copy_to_tmux(text: &str) -> bool {
    // `-w` also sets the outer terminal's clipboard, but tmux has it only from 3.2 on.
    if feed_tmux(&["load-buffer", "-w", "-"], text) {
        return true;
    }
    feed_tmux(&["load-buffer", "-"], text)
}

fn feed_tmux(arguments: &[&str], text: &str) -> bool {
    let child = Command::new("timeout")
        .arg(PATIENCE.as_secs().to_string())
        .arg("tmux")
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    let Ok(mut child) = child else {
        return false;
    };

    let has_written = child
        .stdin
        .take()
        .is_some_and(|mut input| input.write_all(text.as_bytes()).is_ok());
    let has_succeeded = child.wait().is_ok_and(|status| status.success());
    has_written && has_succeeded
}
