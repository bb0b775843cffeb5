//! Every run of a finding, with all that it printed.

use super::{Line, Page, Role, messages::reading_problems, short_time};
use crate::{
    campaign::{FindingDetail, LoadedRun},
    findings::RunRole,
    index::Side,
    text::OrEmpty,
};

pub fn runs(detail: &FindingDetail) -> Page {
    let mut page = reading_problems(detail);
    if detail.summary.is_abridged {
        let advice = "These are some of its runs. Step into a program to see all of that one's.";
        page.text(Role::Dim, advice);
    }

    for loaded in detail.runs.iter().filter(|loaded| !loaded.is_sample) {
        page.section(heading(loaded));
        page.indented(Role::Dim, &facts(loaded).join(" · "));

        for log in loaded.run.observation.logs() {
            if !log.text.trim().is_empty() {
                page.indented(Role::Dim, &format!("{}:", log.name));
                page.prefixed("    ", Role::Plain, log.text.trim_matches('\n'));
            }
        }
    }
    page
}

fn heading(loaded: &LoadedRun) -> Line {
    let outcome = loaded.outcome();
    let variant = loaded.run.commands.variant.or_empty();

    let mut line = Line::new(Role::of(outcome), format!("{outcome} "));
    line.push(Role::Heading, loaded.label());
    line.push(Role::Plain, format!("  {} {variant}", loaded.program()));

    if loaded.role == RunRole::Control {
        line.push(Role::Accent, " [control]");
    }
    if loaded.run.origin.is_experiment {
        line.push(Role::Accent, " [experiment]");
    }
    if loaded.run.origin.is_rerun {
        line.push(Role::Accent, " [rerun]");
    }
    if loaded.reference.side == Side::Baseline {
        line.push(Role::Accent, " [baseline]");
    }
    line
}

fn facts(loaded: &LoadedRun) -> Vec<String> {
    let observation = &loaded.run.observation;
    let mut facts = vec![loaded.run.ending()];

    if let Some(seconds) = observation.seconds {
        facts.push(format!("{seconds:.2} s"));
    }
    if let Some(environment) = &observation.environment {
        facts.push(environment.in_words().into());
    }
    facts.extend(loaded.run.platform.node.clone());
    facts.extend(observation.time.as_deref().map(short_time));
    facts.extend(observation.remark.clone());

    let file = loaded.reference.file.file_name().unwrap_or_default();
    facts.push(format!(
        "{}:{}",
        file.display(),
        loaded.reference.position.line
    ));

    facts.retain(|fact| !fact.is_empty());
    facts
}
