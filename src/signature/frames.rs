//! Reads a backtrace to find the function in which a compiler or a program died.

use super::lines;
use regex::regex;

/// How many lines of a backtrace are read, when it comes after its message and when before.
const LINES_BELOW: usize = 200;
const LINES_ABOVE: usize = 400;

/// How deeply nested template arguments are taken out of a function's name.
const DEEPEST_TEMPLATE: usize = 12;

/// The top frame that is not part of handling the crash, in the lines after the message.
pub fn top_below(log: &str, line_start: usize) -> Option<String> {
    top_frame(log[line_start..].lines().skip(1).take(LINES_BELOW))
}

/// The same, for tools that print the backtrace before their message.
pub fn top_above(log: &str, line_start: usize) -> Option<String> {
    top_frame(log[..line_start].lines().take(LINES_ABOVE))
}

/// The optimisation pass that the compiler says was running.
pub fn running_pass(log: &str) -> Option<&str> {
    let named = regex!(r#"during (?:GIMPLE|RTL|IPA) pass: (\S+)|Running pass ['"]([^'"<\n]+)"#);
    let last = named.captures_iter(log).last()?;
    Some(last.get(1).or(last.get(2))?.as_str())
}

fn top_frame<'a>(backtrace: impl Iterator<Item = &'a str>) -> Option<String> {
    backtrace
        .filter_map(|line| function_name(lines::unwrapped(line)))
        .find(|name| !handles_crashes(name))
}

fn function_name(line: &str) -> Option<String> {
    let frame = regex!(
        r"(?x)^\s*(?:
            \#\s?[0-9]+\s+(?:0x[0-9a-f]+\s+)?(?:in\s+)?    # LLVM with symbols, libgfortran, gdb
          | [0-9]+\s+\S+\s+0x[0-9a-f]+\s+                  # LLVM without
          | \[?0x[0-9a-f]+\]?\s+                           # GCC, Cray
          | \S+\s+[0-9A-F]{16}\s+                          # Intel's Fortran runtime
          | .*\[\s?[0-9]+\]\s\S*\(                         # Open MPI's handler
            | (?:[0-9]+\s+)?\.?/\S*\(                        # glibc, UCX
            | [0-9]+\s+0x[0-9a-f]+\s+                        # UCX with symbols
        )(\(anonymous\ namespace\)::.*|[A-Za-z_].*)"
    );

    let mut text = frame.captures(line)?[1].replace("(anonymous namespace)::", "");
    for _ in 0..DEEPEST_TEMPLATE {
        text = regex!(r"<[^<>]*>").replace_all(&text, "").into_owned();
    }

    // A return type may come before the name, and a file or an offset after it.
    let name = match text.split_once('(') {
        Some((head, _)) if !head.ends_with(' ') => head.rsplit(' ').next()?,
        _ => text.split([' ', '+']).next()?,
    };

    // The optimiser's clones of a function, such as `f.part.0`, count as that function.
    let name = name.trim_start_matches(['*', '&']).split('.').next()?;
    Some(name.into())
}

/// Whether a frame is on the stack of every crash, or has no real name.
fn handles_crashes(function: &str) -> bool {
    let handlers = regex!(
        r"(?x)^(?:
            | in | Unknown
            | _*(?:GI_+)?(?: abort | raise | gsignal | kill | pthread_kill\w* | assert_fail\w*
                           | restore_rt | sigtramp | sigaction | libc_\w+ | start )
            | llvm::sys::.* | .*SignalHandler\w* | .*CrashRecoveryContext.* | llvm::report_\w+
            | llvm::llvm_unreachable_internal | LLVMErrorHandler | Fortran::common::die
            | PrintStackTrace\w* | _nl_load_domain
            | crash_signal | internal_error\w* | fancy_abort | diagnostic\w*(?:::.*)?
            | gfc_internal_error | gfc_report_diagnostic
            | \w*(?:tree|rtl|gimple)\w*_check\w* | _fatal_insn\w*
            | _?gfortrani?_\w*backtrace\w* | for__signal_handler | for__issue_diagnostic
            | linux_backtrace | pdgcs_internal_error | ucs_\w+ | killpg
            | _ZN4llvm3sys\w+ | _ZN4llvm\d+report_\w+
        )$"
    );
    handlers.is_match(function)
}
