//! The ways to the user's clipboard. None of them may hang.

use std::{
    io::Write,
    process::{Command, Stdio},
    sync::mpsc,
    time::Duration,
};

/// Terminals drop longer OSC 52 sequences, and say nothing.
const LONGEST_FOR_A_TERMINAL: usize = 74_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Tmux,
    Desktop,
    Osc52,
    TooLong,
}

impl Route {
    /// The first that is worth trying here.
    pub fn preferred() -> Self {
        let is_set = |names: &[&str]| {
            names
                .iter()
                .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
        };
        match () {
            () if is_set(&["TMUX"]) => Self::Tmux,
            () if is_set(&["DISPLAY", "WAYLAND_DISPLAY"])
                && !is_set(&["SSH_CONNECTION", "SSH_TTY"]) =>
            {
                Self::Desktop
            }
            () => Self::Osc52,
        }
    }

    /// Nothing acknowledges OSC 52, so that is only ever "sent".
    pub fn words(self) -> &'static str {
        match self {
            Self::Tmux => "put in tmux's buffer",
            Self::Desktop => "copied to the clipboard",
            Self::Osc52 => "sent to the terminal (OSC 52)",
            Self::TooLong => "too long for the terminal's clipboard",
        }
    }
}

type Request = (String, mpsc::Sender<bool>);

/// The desktop's clipboard has a thread of its own: a stalled display blocks it, and its text lives only as long as its handle.
#[derive(Default)]
pub struct Clipboard(Option<mpsc::Sender<Request>>);

impl Clipboard {
    /// For `Osc52`, the caller has yet to write the sequence.
    pub fn copy(&mut self, text: &str) -> Route {
        match Route::preferred() {
            // `-w` also sets the outer terminal's clipboard, from tmux 3.2 on.
            Route::Tmux
                if tmux(&["load-buffer", "-w", "-"], text) || tmux(&["load-buffer", "-"], text) =>
            {
                Route::Tmux
            }
            Route::Desktop if self.desktop(text) => Route::Desktop,
            _ if text.len() > LONGEST_FOR_A_TERMINAL => Route::TooLong,
            _ => Route::Osc52,
        }
    }

    fn desktop(&mut self, text: &str) -> bool {
        let requests = self.0.get_or_insert_with(|| {
            let (sender, requests) = mpsc::channel::<Request>();
            let serve = move || {
                let mut handle = arboard::Clipboard::new();
                requests.into_iter().for_each(|(text, done)| {
                    _ = done.send(
                        handle
                            .as_mut()
                            .is_ok_and(|handle| handle.set_text(text).is_ok()),
                    )
                });
            };
            std::thread::Builder::new().spawn(serve).ok();
            sender
        });
        let (done, result) = mpsc::channel();
        requests.send((text.into(), done)).is_ok()
            && result.recv_timeout(Duration::from_secs(1)) == Ok(true)
    }
}

fn tmux(arguments: &[&str], text: &str) -> bool {
    let child = Command::new("timeout")
        .args(["1", "tmux"])
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    child.is_ok_and(|mut child| {
        let written = child
            .stdin
            .take()
            .is_some_and(|mut input| input.write_all(text.as_bytes()).is_ok());
        child.wait().is_ok_and(|status| status.success()) && written
    })
}
