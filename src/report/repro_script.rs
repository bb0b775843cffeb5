//! A bundle's `repro.sh`: the facts of one failure as shell variables, and then a fixed script
//! that builds, runs and says whether the bug is still there.

use super::{Draft, Subject};
use crate::{
    model::Outcome,
    signature::{
        VerdictLine,
        mask::{self, Names},
    },
    text::{self, OrEmpty, quote},
};
use itertools::Itertools;

pub fn of(draft: &Draft) -> String {
    let subject = &draft.subject;
    let run = subject.run();
    let limits = subject.detail.context.limits();
    let source_name = subject.source_name();

    let word = |value: &str| quote(&draft.scrubber.scrub(&text::clean(value)));
    let mut script = format!("#!/bin/bash\n# {}\n", text::one_line(&draft.title));
    script += &folder_defaults(draft);

    let mut set = |name: &str, value: &str| script += &format!("repro_{name}={}\n", word(value));
    set("source", &source_name);
    set("build", &run.commands.build_line(&source_name));
    set("run", &run.commands.run_line(&source_name));
    set("build_seconds", &limits.build_seconds.to_string());
    set("run_seconds", &limits.run_seconds.to_string());
    set("wants_gpu", if run.on_host() { "" } else { "yes" });
    set("stage", &run.last_stage().to_string());
    set("outcome", &subject.quoted.outcome().to_string());
    set("message", steady_part(&subject.quoted.explanation.line));
    set("expected", run.program.expected.or_empty());
    set(
        "wrong_output",
        silently_wrong_output(subject).unwrap_or_default(),
    );

    let setup = run.commands.setup.iter().map(|line| word(line)).join(" ");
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

/// The output of a wrong answer that the program itself did not notice.
fn silently_wrong_output(subject: &Subject) -> Option<&str> {
    let run = subject.run();
    let exited_cleanly = run.observation.exit.is_none_or(|status| status == 0);
    let was_noticed = !exited_cleanly || VerdictLine::of(run).failed;
    if subject.quoted.outcome() != Outcome::WrongAnswer || was_noticed {
        return None;
    }

    match run.observation.stdout.trim() {
        "" => Some("(not recorded)"),
        output => Some(output),
    }
}

/// The longest stretch of a message that is the same in every run and in every locale.
fn steady_part(line: &str) -> &str {
    let mut stretches = Vec::new();
    let mut start = 0;
    for noise in mask::noise(line, Names::Mask) {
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
