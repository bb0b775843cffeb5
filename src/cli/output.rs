//! Standard output and standard error. No control code from results reaches either.

use crate::text;
use anyhow::Result;
use regex::regex;
use serde::Serialize;
use std::{
    fmt::Display,
    io::{self, BufWriter, IsTerminal, Stdout, Write},
    time::{Duration, Instant},
};

/// Standard output, through which no control code from results gets.
pub struct Output {
    style: OutputStyle,
    stdout: BufWriter<Stdout>,
    /// Its reader has gone, as `head` does. The command still ends with its own answer.
    pub is_closed: bool,
}

/// Whether output is for people or for programs.
#[derive(Clone, Copy, PartialEq)]
pub enum OutputStyle {
    Text,
    Json,
}

impl Output {
    pub fn new(style: OutputStyle) -> Self {
        Self {
            style,
            stdout: BufWriter::new(io::stdout()),
            is_closed: false,
        }
    }

    pub fn is_json(&self) -> bool {
        self.style == OutputStyle::Json
    }

    /// One line: the item as JSON with `--json`, or else in words.
    pub fn item(&mut self, item: impl Serialize + Display) -> Result<()> {
        match self.style {
            OutputStyle::Json => self.object(item),
            OutputStyle::Text => self.line(item),
        }
    }

    /// The object with `--json`, or else the text.
    pub fn object_or_text(&mut self, object: impl Serialize, text: impl Display) -> Result<()> {
        match self.style {
            OutputStyle::Json => self.object(object),
            OutputStyle::Text => self.text(text),
        }
    }

    pub fn object(&mut self, object: impl Serialize) -> Result<()> {
        // JSON lets these through as they are, but a terminal would obey them.
        let control = regex!(r"[\x7f-\x9f\u{2028}-\u{202e}\u{2066}-\u{2069}]");
        let escape = |found: &regex::Captures| -> String {
            found[0]
                .chars()
                .map(|code| format!("\\u{:04x}", u32::from(code)))
                .collect()
        };

        let json = serde_json::to_string(&object)?;
        writeln!(self, "{}", control.replace_all(&json, escape))?;
        Ok(())
    }

    /// Line breaks inside it become spaces, so that text from results cannot forge a line.
    pub fn line(&mut self, text: impl Display) -> Result<()> {
        let line = text.to_string().replace('\n', " ");
        self.text(format!("{}\n", line.trim_end()))
    }

    pub fn text(&mut self, text: impl Display) -> Result<()> {
        self.write_all(text::clean(&text.to_string()).as_bytes())?;
        Ok(())
    }

    fn unless_closed(
        &mut self,
        write: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.is_closed {
            return Ok(());
        }

        match write(&mut self.stdout) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                self.is_closed = true;
                Ok(())
            }
            result => result,
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_closed(|stdout| stdout.write_all(bytes))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_closed(|stdout| stdout.flush())
    }
}

/// A line on standard error, after the program's name.
pub fn notice(message: impl Display) {
    to_stderr(format!("offtriage: {message}\n"));
}

pub fn to_stderr(text: impl Display) {
    let text = text.to_string();
    io::stderr().write_all(text::clean(&text).as_bytes()).ok();
}

/// Shows how long work is going. A terminal gets one line that is written over, and a log a new line
/// now and then.
pub struct ProgressLine {
    last_logged: Instant,
}

impl Default for ProgressLine {
    fn default() -> Self {
        Self {
            last_logged: Instant::now(),
        }
    }
}

impl ProgressLine {
    const BETWEEN_LOG_LINES: Duration = Duration::from_secs(30);

    pub fn show(&mut self, status: &str) {
        if io::stderr().is_terminal() {
            let columns =
                crossterm::terminal::size().map_or(80, |(columns, _)| usize::from(columns));
            write!(
                io::stderr(),
                "\r{}\x1b[K",
                text::clip(&text::one_line(status), columns.saturating_sub(1))
            )
            .ok();
        } else if self.last_logged.elapsed() >= Self::BETWEEN_LOG_LINES {
            self.last_logged = Instant::now();
            notice(status);
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if io::stderr().is_terminal() {
            write!(io::stderr(), "\r\x1b[K").ok();
        }
    }
}
