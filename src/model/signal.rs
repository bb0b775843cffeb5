//! One name for each signal, however a harness spells it.

/// Each signal's short name, its number on Linux, and what a shell prints for it.
const SPELLINGS: [[&str; 3]; 14] = [
    ["HUP", "1", "HANGUP"],
    ["INT", "2", "INTERRUPT"],
    ["QUIT", "3", "QUIT"],
    ["ILL", "4", "ILLEGAL INSTRUCTION"],
    ["TRAP", "5", "TRACE/BREAKPOINT TRAP"],
    ["ABRT", "6", "ABORTED"],
    ["BUS", "7", "BUS ERROR"],
    ["FPE", "8", "FLOATING POINT EXCEPTION"],
    ["KILL", "9", "KILLED"],
    ["SEGV", "11", "SEGMENTATION FAULT"],
    ["PIPE", "13", "BROKEN PIPE"],
    ["ALRM", "14", "ALARM CLOCK"],
    ["TERM", "15", "TERMINATED"],
    ["XCPU", "24", "CPU TIME LIMIT EXCEEDED"],
];

/// `SIGSEGV`, from `11`, `-11`, `segv` or `Segmentation fault`. None if the text means no signal.
pub fn signal_name(spelling: &str) -> Option<String> {
    let upper = spelling.trim().to_uppercase();
    let word = upper.trim_start_matches('-').trim_start_matches("SIG");
    if matches!(word, "" | "0" | "NONE" | "FALSE") {
        return None;
    }

    let known = SPELLINGS.iter().find(|spellings| spellings.contains(&word));
    let name = known.map_or(word, |[name, ..]| name);
    Some(format!("SIG{name}"))
}

/// The signal behind a shell's exit status, which is 128 more than the signal's number.
pub fn signal_number(status: i64) -> Option<i64> {
    (129..160).contains(&status).then_some(status - 128)
}

/// The exit status that a shell gives for a command that this signal has ended.
pub fn status_of_signal(name: &str) -> Option<i64> {
    let word = name.trim_start_matches("SIG");
    let known = SPELLINGS.iter().find(|[own_name, ..]| *own_name == word);
    let number: i64 = known.map_or(word, |[_, number, _]| number).parse().ok()?;
    Some(128 + number)
}
