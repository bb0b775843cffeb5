//! The parts of long texts that a draft shows. Its bundle has them whole.

use regex::regex;

/// A log with more lines keeps only those around its error, and its end.
const MOST_LINES: usize = 40;
const LINES_AROUND_ERROR: usize = 12;
const LAST_LINES: usize = 8;

/// `message` is the line that names the failure.
pub fn of_log(log: &str, message: &str) -> String {
    // A driver's advice, and each outer tool saying that the inner one has failed.
    let is_echo = regex!(
        r"(?x) ^Please\ (?:submit|include)\  | ^See\ <[^>]+>\ for\ instructions | ^compilation\ terminated
        | error:\ (?:\S+\ returned\ \d+\ exit\ status|lto-wrapper\ failed)$ | libc[_-]start"
    );
    let is_message = |line: &str| !message.is_empty() && line.contains(message.trim());

    let all: Vec<&str> = log.lines().collect();
    let mut lines: Vec<&str> = all
        .iter()
        .copied()
        .filter(|line| is_message(line) || !is_echo.is_match(line))
        .collect();
    if lines.is_empty() {
        return log.into();
    }
    if lines.len() <= MOST_LINES {
        return lines.join("\n");
    }

    let note = format!("[… logs/failure.log has all {} lines]", all.len());
    let error = lines.iter().position(|line| is_message(line)).unwrap_or(0);
    let after_error = error + LINES_AROUND_ERROR;
    if after_error + LAST_LINES < lines.len() {
        lines.splice(after_error..lines.len() - LAST_LINES, [note.as_str()]);
    }
    if error > LINES_AROUND_ERROR {
        lines.splice(..error - LINES_AROUND_ERROR, [note.as_str()]);
    }
    lines.join("\n")
}

/// Without the lines of GCC's that say nothing about its version or its configuration.
pub fn of_banner(banner: &str) -> String {
    let is_idle =
        regex!(r"^(?:Using built-in specs|COLLECT_|OFFLOAD_TARGET_|Thread model|Supported LTO)");
    banner
        .lines()
        .filter(|line| !is_idle.is_match(line))
        .collect::<Vec<_>>()
        .join("\n")
}
