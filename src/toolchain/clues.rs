//! What a run's output shows, by the patterns that the vendors' files give.

use super::{vendor::Vendor, vendors};
use itertools::Itertools;
use regex::Regex;
use std::sync::LazyLock;

/// Whether a GPU's driver or runtime speaks in it.
pub fn has_driver_error(output: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| any_of(|vendor| Some(&vendor.gpus.as_ref()?.errors)));
    PATTERN.is_match(output)
}

/// What a sanitizer says about an access outside the program's memory.
pub fn sanitizer_error(output: &str) -> Option<&str> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| any_of(|vendor| vendor.sanitizer_errors.as_ref()));
    Some(PATTERN.find(output)?.as_str())
}

pub fn race_report(output: &str) -> Option<&str> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| any_of(|vendor| vendor.race_reports.as_ref()));
    Some(PATTERN.find(output)?.as_str())
}

pub fn is_bad_device_address(output: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| any_of(|vendor| vendor.bad_addresses.as_ref()));
    PATTERN.is_match(output)
}

/// What a compiler says about a flag that it does not know.
pub fn unknown_flag_error(output: &str) -> Option<&str> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| any_of(|vendor| vendor.unknown_flag.as_ref()));
    Some(PATTERN.find(output)?.as_str())
}

/// Whether a variable of the environment bears on a compiler or an offload runtime.
pub fn is_relevant_variable(name: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| any_of(|vendor| vendor.variables.as_ref()));
    PATTERN.is_match(name)
}

fn any_of(pattern_of: fn(&Vendor) -> Option<&String>) -> Regex {
    let patterns = vendors().iter().filter_map(pattern_of).join(")|(?:");
    Regex::new(&format!("(?:{patterns})")).expect("valid built-in patterns")
}

/// Whether a runtime's trace in it shows a kernel being launched.
pub fn has_kernel_launch(output: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| any_of(|vendor| Some(&vendor.trace.as_ref()?.launch)));
    PATTERN.is_match(output)
}

/// The assignments that make every runtime report its kernel launches.
pub fn trace_variables() -> String {
    let traces = vendors().iter().flat_map(|vendor| &vendor.trace);
    traces.map(|trace| &trace.variable).join(" ")
}

/// A pattern for `grep -E` that matches any such report.
pub fn launch_pattern() -> String {
    let traces = vendors().iter().flat_map(|vendor| &vendor.trace);
    traces.map(|trace| &trace.launch).join("|")
}

/// Whether the title that a signature rule gives is a place in the compiler's own source.
pub fn is_crash_site_rule(rule: &str) -> bool {
    let mut rules = vendors().iter().flat_map(|vendor| &vendor.crash_site_rules);
    rules.any(|known| known == rule)
}
