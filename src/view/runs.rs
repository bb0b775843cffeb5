//! Every run of a finding, with all that it printed.

use super::{Line, Page, Role, short_time};
use crate::{
    campaign::{RunRole, Side},
    workspace::Dossier,
};
use itertools::Itertools;

pub fn runs(dossier: &Dossier) -> Page {
    let mut page = Page::default();
    dossier
        .problems
        .iter()
        .for_each(|problem| page.text(Role::Warning, "", problem));
    if dossier.study.abridged {
        page.text(
            Role::Dim,
            "",
            "These are some of its runs. Step into a program to see all of that one's.",
        );
    }
    for evidence in dossier.runs.iter().filter(|evidence| !evidence.is_sample) {
        let (pick, run) = (&evidence.pick, &evidence.run);
        let tags = [
            (evidence.part == RunRole::Control, "control"),
            (run.experiment, "experiment"),
            (run.rerun, "rerun"),
            (pick.side == Side::Baseline, "baseline"),
        ];
        let tags = tags
            .iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, tag)| format!(" [{tag}]"))
            .join("");
        page.section(
            Line::new(Role::of(pick.outcome), format!("{} ", pick.outcome))
                .with(Role::Heading, evidence.label())
                .with(Role::Plain, format!("  {} {}", run.program, run.variant))
                .with(Role::Accent, tags),
        );
        let facts = [
            run.ending(),
            run.seconds
                .map(|seconds| format!("{seconds:.2} s"))
                .unwrap_or_default(),
            if run.env.is_empty() {
                String::new()
            } else {
                format!("env {}", run.env)
            },
            run.node.clone(),
            short_time(&run.time),
            run.remark.clone(),
            format!(
                "{}:{}",
                pick.file.file_name().unwrap_or_default().display(),
                pick.line
            ),
        ];
        page.text(
            Role::Dim,
            "  ",
            &facts.iter().filter(|fact| !fact.is_empty()).join(" · "),
        );
        for (name, text) in [
            ("build log", &run.build_log),
            ("stdout", &run.stdout),
            ("stderr", &run.stderr),
        ]
        .into_iter()
        .filter(|(_, text)| !text.trim().is_empty())
        {
            page.text(Role::Dim, "  ", &format!("{name}:"));
            page.text(Role::Plain, "    ", text.trim_matches('\n'));
        }
    }
    page
}
