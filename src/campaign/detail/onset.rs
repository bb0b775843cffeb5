//! What else has changed between a finding's last pass and its first failure.

use super::FindingDetail;
use crate::{
    campaign::RunReader,
    model::Run,
    text::{self, OrEmpty},
    toolchain,
};
use itertools::Itertools;

impl FindingDetail {
    pub(super) fn read_onset(&mut self, reader: &mut RunReader) {
        let Some(turn) = &self.summary.timeline.turn else {
            return;
        };

        let mut runs = [None, None];
        reader.fetch(&[&turn.pass, &turn.failure], |number, run| {
            runs[number] = run.ok()
        });
        if let [Some(pass), Some(failure)] = &runs {
            self.changes_at_onset = differences(pass, failure);
        }
    }
}

/// A fact that only one of the runs has is no difference.
fn differences(pass: &Run, failure: &Run) -> Vec<String> {
    let mut changes = Vec::new();
    let mut compare = |what: &str, fact: fn(&Run) -> String| {
        let [then, now] = [fact(pass), fact(failure)];
        if then != now && !then.is_empty() && !now.is_empty() {
            changes.push(format!("{what} ({then}, then {now})"));
        }
    };

    compare("the release", |run| run.platform.version.or_empty().into());
    compare("the compiler's build", |run| {
        let mut lines = run.platform.banner.or_empty().lines();
        text::one_line(
            lines
                .find(|line| toolchain::from_banner(line).is_some())
                .unwrap_or_default(),
        )
    });
    compare("the driver", |run| run.platform.driver.or_empty().into());
    compare("the system", |run| run.platform.system.or_empty().into());
    compare("the node", |run| run.platform.node.or_empty().into());
    compare("the source", |run| {
        text::head(run.program.source_hash.or_empty(), 8).into()
    });
    compare("the set-up", |run| run.commands.setup.join("; "));

    let [then, now] = [pass, failure].map(flags_of);
    let dropped = then
        .iter()
        .filter(|flag| !now.contains(flag))
        .map(|flag| format!("{flag} went"));
    let added = now
        .iter()
        .filter(|flag| !then.contains(flag))
        .map(|flag| format!("{flag} came"));
    let flags = dropped.chain(added).join(", ");
    if !flags.is_empty() && pass.commands.build.is_some() && failure.commands.build.is_some() {
        changes.push(format!("the flags ({flags})"));
    }
    changes
}

fn flags_of(run: &Run) -> Vec<String> {
    let arguments = toolchain::arguments_in(run.commands.build.or_empty());
    let flags = arguments
        .into_iter()
        .filter(|argument| argument.kind == toolchain::ArgumentKind::Flag);
    flags.map(|argument| argument.text).unique().collect()
}
