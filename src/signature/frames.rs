//! Where a backtrace says that a program died.

use super::lines;
use crate::text::regex;

/// The top named frame below the frames that handle the signal or abort, in the lines from `at` on.
pub fn top(log: &str, at: usize) -> Option<String> {
    first_named(log[at..].lines().skip(1).take(200))
}

/// The same, for tools that print the backtrace before their message.
pub fn top_above(log: &str, at: usize) -> Option<String> {
    first_named(log[..at].lines().take(400))
}

/// The pass that was running, by GCC's or LLVM's account.
pub fn pass(log: &str) -> Option<String> {
    let named = regex!(r#"during (?:GIMPLE|RTL|IPA) pass: (\S+)|Running pass ['"]([^'"<\n]+)"#);
    Some(
        named
            .captures_iter(log)
            .last()?
            .iter()
            .skip(1)
            .flatten()
            .next()?
            .as_str()
            .into(),
    )
}

fn first_named<'a>(log: impl Iterator<Item = &'a str>) -> Option<String> {
    log.filter_map(|line| function(lines::unwrapped(line)))
        .find(|name| !is_plumbing(name))
}

fn function(line: &str) -> Option<String> {
    let frame = regex!(
        r"(?x)^\s*(?:
            \#\s?[0-9]+\s+(?:0x[0-9a-f]+\s+)?(?:in\s+)?       # LLVM with symbols, libgfortran, gdb
          | [0-9]+\s+\S+\s+0x[0-9a-f]+\s+                     # LLVM without
          | \[?0x[0-9a-f]+\]?\s+                              # GCC, Cray
          | \S+\s+[0-9A-F]{16}\s+                             # Intel's Fortran runtime
          | .*\[\s?[0-9]+\]\s\S*\(                            # Open MPI's handler
        )(\(anonymous\ namespace\)::.*|[A-Za-z_].*)"
    );
    let mut name = frame.captures(line)?[1].replace("(anonymous namespace)::", "");
    let arguments = regex!(r"<[^<>]*>");
    for _ in 0..12 {
        name = arguments.replace_all(&name, "").into_owned();
    }
    // A return type may come before the name, and a file or an offset after it.
    let name = match name.split_once('(') {
        Some((head, _)) if !head.ends_with(' ') => head.rsplit(' ').next()?,
        _ => name.split([' ', '+']).next()?,
    };
    // Clones that the optimiser made of one function are that function.
    Some(
        name.trim_start_matches(['*', '&'])
            .split('.')
            .next()?
            .into(),
    )
}

fn is_plumbing(function: &str) -> bool {
    regex!(
        r"(?x)^(?:
            | in | Unknown | _*(?:GI_+)?(?:abort|raise|gsignal|kill|pthread_kill\w*|assert_fail\w*|restore_rt|sigtramp|sigaction|libc_\w+|start)
            | llvm::sys::.* | .*SignalHandler\w* | .*CrashRecoveryContext.* | llvm::report_\w+ | llvm::llvm_unreachable_internal
            | LLVMErrorHandler | Fortran::common::die | PrintStackTrace\w* | _nl_load_domain
            | crash_signal | internal_error\w* | fancy_abort | diagnostic\w*(?:::.*)? | gfc_internal_error | gfc_report_diagnostic
            | \w*(?:tree|rtl|gimple)\w*_check\w* | _fatal_insn\w*
            | _?gfortrani?_\w*backtrace\w* | for__signal_handler | for__issue_diagnostic | linux_backtrace | pdgcs_internal_error
        )$"
    )
    .is_match(function)
}
