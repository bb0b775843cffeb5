//! A bundle's `repro.sh`: the facts of one failure as shell variables, and then a fixed script
//! that builds, runs and says whether the bug is still there.

use super::Draft;
use crate::{
    model::Expectation,
    signature::mask::{self, QuotedNames},
    text::{self, OrEmpty, quote},
    toolchain,
};
use itertools::Itertools;

/// `folder` has the sources. It is relative to the script.
pub fn of(draft: &Draft, folder: &str) -> String {
    let subject = &draft.subject;
    let run = subject.run();
    let limits = subject.detail.context.limits().for_commands(&run.commands);
    let source_name = subject.source_name();

    let original = subject.detail.original_failure(&subject.quoted);
    let yes_or_empty = |condition| if condition { "yes" } else { "" };
    let word = |value: &str| quote(&draft.scrubber.scrub(&text::clean(value)));
    let mut script = format!("#!/bin/bash\n# {}\n", text::one_line(&draft.title));
    script += &folder_defaults(draft);

    let mut set = |name: &str, value: &str| script += &format!("repro_{name}={}\n", word(value));
    set("folder", folder);
    set("source", &source_name);
    set("build", &run.commands.build_line(&source_name));
    set("run", &run.commands.run_line(&source_name));
    set("build_seconds", &limits.build_seconds.to_string());
    set("run_seconds", &limits.run_seconds.to_string());
    set("wants_gpu", yes_or_empty(!run.on_host()));
    set("stage", if subject.was_run() { "run" } else { "build" });
    set("outcome", &subject.quoted.outcome().to_string());
    set("message", steady_part(&subject.quoted.explanation.line));
    set("expected", run.program.expected.or_empty());
    set(
        "old_status",
        &run.observation
            .shell_status()
            .map_or(0, |status| if status < -1 { 128 - status } else { status })
            .to_string(),
    );
    set("doubt", &original.copy.obstacle().iter().join(""));
    set("needs_oracle", yes_or_empty(original.needs_oracle));
    set("wrong_output", original.wrong_output.or_empty());
    set("checks_itself", yes_or_empty(original.printed_verdict));
    set("trace_variables", &toolchain::trace_variables());
    set("launch_pattern", &toolchain::launch_pattern());

    let setup = run.commands.setup.iter().map(|line| word(line)).join(" ");
    let mut output_patterns = Vec::new();
    let mut result_patterns = Vec::new();
    for expectation in &run.program.expectations {
        match expectation {
            Expectation::Output(pattern) => output_patterns.push(word(pattern)),
            Expectation::Result(pattern) => result_patterns.push(word(pattern)),
        }
    }
    script += &format!("repro_output_patterns=({})\n", output_patterns.join(" "));
    script += &format!("repro_result_patterns=({})\n", result_patterns.join(" "));

    script + &format!("repro_setup=({setup})\n\n") + include_str!("repro.sh")
}

/// Scrubbing turns folders into variables such as `$SCRATCH`, which the reader may not have set.
fn folder_defaults(draft: &Draft) -> String {
    draft
        .replaced
        .iter()
        .filter_map(|replacement| replacement.placeholder.strip_prefix('$'))
        .filter(|variable| *variable != "HOME")
        .map(|variable| format!("export {variable}=\"${{{variable}:-$HOME}}\"\n"))
        .collect()
}

/// The longest stretch of a message that is the same in every run and in every locale.
fn steady_part(line: &str) -> &str {
    let mut stretches = Vec::new();
    let mut start = 0;
    for noise in mask::noise(line, QuotedNames::Mask) {
        stretches.push(&line[start..noise.range.start]);
        start = noise.range.end;
    }
    stretches.push(&line[start..]);

    stretches
        .into_iter()
        .flat_map(|stretch| stretch.split(['‘', '’', '\'', '`', '…']))
        .map(|stretch| stretch.trim_matches([' ', ':', ',']))
        .max_by_key(|stretch| stretch.len())
        .unwrap_or_default()
}
