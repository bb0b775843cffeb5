//! Standard output and standard error. No control code from results reaches either.

use crate::text::{self, regex};
use anyhow::Result;
use std::{
    fmt::Display,
    io::{self, BufWriter, Stdout, Write},
};

pub struct Output {
    pub json: bool,
    stdout: BufWriter<Stdout>,
    /// Its reader has gone, as `head` does. The command still ends with its own answer.
    pub is_closed: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            stdout: BufWriter::new(io::stdout()),
            is_closed: false,
        }
    }

    pub fn text(&mut self, text: impl Display) -> Result<()> {
        Ok(self.write_all(text::clean(&text.to_string()).as_bytes())?)
    }

    pub fn line(&mut self, text: impl Display) -> Result<()> {
        self.text(format!(
            "{}\n",
            text.to_string().replace('\n', " ").trim_end()
        ))
    }

    pub fn object(&mut self, object: serde_json::Value) -> Result<()> {
        // JSON lets these through as they are.
        let escape = |found: &regex::Captures| {
            found[0]
                .chars()
                .map(|code| format!("\\u{:04x}", u32::from(code)))
                .collect::<String>()
        };
        Ok(writeln!(
            self,
            "{}",
            regex!(r"[\x7f-\x9f\u{2028}-\u{202e}\u{2066}-\u{2069}]")
                .replace_all(&object.to_string(), escape)
        )?)
    }

    /// The object with `--json`, else the line.
    pub fn either(&mut self, object: serde_json::Value, line: impl Display) -> Result<()> {
        if self.json {
            self.object(object)
        } else {
            self.line(line)
        }
    }

    fn unless_closed<T>(&mut self, result: io::Result<T>, pretend: T) -> io::Result<T> {
        self.is_closed |= result
            .as_ref()
            .is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if self.is_closed { Ok(pretend) } else { result }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = if self.is_closed {
            Ok(0)
        } else {
            self.stdout.write(bytes)
        };
        self.unless_closed(result, bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.stdout.flush();
        self.unless_closed(result, ())
    }
}

pub fn notice(message: impl Display) {
    aside(format!("offtriage: {message}\n"));
}

/// To standard error, as it is.
pub fn aside(text: impl Display) {
    io::stderr()
        .write_all(text::clean(&text.to_string()).as_bytes())
        .ok();
}

/// One page, with a section for each command.
pub fn man_page(mut command: clap::Command, out: &mut Output) -> Result<()> {
    command = command.disable_help_subcommand(true);
    clap_mangen::Man::new(command.clone()).render(out)?;
    for subcommand in command.get_subcommands() {
        let mut page = Vec::new();
        let man = clap_mangen::Man::new(
            subcommand
                .clone()
                .bin_name(format!("offtriage {}", subcommand.get_name())),
        );
        man.render_synopsis_section(&mut page)?;
        man.render_description_section(&mut page)?;
        man.render_options_section(&mut page)?;
        writeln!(
            out,
            ".SH \"OFFTRIAGE {}\"\n{}",
            subcommand.get_name().to_uppercase(),
            String::from_utf8_lossy(&page).replace(".SH ", ".SS ")
        )?;
    }
    Ok(())
}
