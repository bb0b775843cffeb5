//! The workarounds of a finding, with what a person has to do to use each.

use super::{Line, Page, Role};
use crate::{
    model::{Inquiry, Lang, Workaround},
    text,
};
use itertools::Itertools;

/// Empty unless a workaround has been looked for.
pub fn workarounds(inquiry: &Inquiry) -> Page {
    let mut page = Page::default();
    let Some(search) = &inquiry.workarounds else {
        return page;
    };

    for (number, workaround) in (1..).zip(&search.found) {
        page.heading(format!("Workaround {number}: {}", workaround.summary));
        page.indented(Role::Plain, &remarks(workaround));

        for line in instructions(workaround).lines() {
            let role = match line.as_bytes().first() {
                Some(b'+') => Role::Correct,
                Some(b'-') => Role::Fails,
                _ => Role::Plain,
            };
            page.indented(role, line);
        }
    }

    if search.found.is_empty() {
        page.heading(how_to_carry_on(inquiry));
    } else if !search.is_complete {
        page.text(
            Role::Warning,
            "The search was stopped, and goes on from there when it is started again.",
        );
    }
    page
}

/// The best workaround in one line. Empty if there is none.
pub fn best_workaround(workarounds: &[Workaround]) -> Page {
    let Some(best) = workarounds.first() else {
        return Page::default();
    };
    let label = if best.is_last_resort {
        "  last resort: "
    } else {
        "  workaround: "
    };
    Line::new(Role::Correct, label)
        .with(Role::Plain, &best.summary)
        .into()
}

/// One sentence or two: the mend, the best workaround, or why there is neither.
pub fn how_to_carry_on(inquiry: &Inquiry) -> String {
    let answer = &inquiry.answer;
    if answer.points_at_program() {
        let opening = if answer.doubts_program {
            "The fault may be the program's, and a workaround would hide it."
        } else {
            "The program needs mending, and no workaround."
        };
        return match &answer.mend {
            Some(mend) => format!("{opening} It works after {mend}."),
            None => opening.into(),
        };
    }

    let Some(search) = &inquiry.workarounds else {
        return "No workaround has been looked for yet.".into();
    };
    let tried = text::count(search.experiments.len(), "experiment");
    match (search.found.first(), &search.obstacle) {
        (Some(best), _) => format!("{}. {}", text::capitalised(&best.summary), remarks(best)),
        (None, Some(obstacle)) => format!("No workaround was tried. {obstacle}"),
        (None, None) if search.is_complete && !answer.working_releases.is_empty() => format!(
            "No workaround was found in {tried}. Use a release that does not fail in this way: {}.",
            text::list(&answer.working_releases)
        ),
        (None, None) if search.is_complete => format!("No workaround was found in {tried}."),
        (None, None) => format!(
            "The search was stopped after {tried}, and goes on from there when it is started again."
        ),
    }
}

/// How it was seen to work, and what it costs.
pub fn remarks(workaround: &Workaround) -> String {
    let mut remarks = workaround.evidence.clone();
    if let Some(slowdown) = workaround.slowdown {
        remarks += &format!(" It takes {slowdown:.2} times as long.");
    }
    if workaround.is_last_resort {
        remarks += " This is a last resort: that region is no longer offloaded or parallel.";
    }
    remarks
}

/// The patch, or the lines for a build system or a shell. Empty if the summary says all.
pub fn instructions(workaround: &Workaround) -> String {
    if let Some(patch) = &workaround.patch {
        return patch.clone();
    }

    let mut lines = Vec::new();
    for (name, value) in &workaround.environment {
        lines.push(format!("export {name}={}", text::quote(value)));
    }
    if !workaround.flags.is_empty() {
        lines.extend(
            for_make(workaround)
                .into_iter()
                .map(|line| format!("Make:  {line}")),
        );
        lines.extend(
            for_cmake(workaround)
                .into_iter()
                .map(|line| format!("CMake: {line}")),
        );
    }
    lines.join("\n")
}

fn for_make(workaround: &Workaround) -> Vec<String> {
    let flags = workaround.flags.join(" ");
    let variable = match workaround.lang {
        Some(Lang::Fortran) => "FFLAGS",
        Some(Lang::Cxx) => "CXXFLAGS",
        _ => "CFLAGS",
    };

    if workaround.files.is_empty() {
        return vec![
            format!("{variable} += {flags}"),
            format!("LDFLAGS += {flags}"),
        ];
    }
    let mut objects = workaround.files.iter().map(|file| {
        std::path::Path::new(file)
            .with_extension("o")
            .display()
            .to_string()
    });
    vec![format!("{}: {variable} += {flags}", objects.join(" "))]
}

fn for_cmake(workaround: &Workaround) -> Vec<String> {
    if workaround.files.is_empty() {
        let flags = workaround.flags.join(" ");
        return vec![
            format!("add_compile_options({flags})"),
            format!("add_link_options({flags})"),
        ];
    }

    let files = workaround.files.join(" ");
    let flags = workaround.flags.join(";");
    vec![format!(
        "set_property(SOURCE {files} APPEND PROPERTY COMPILE_OPTIONS \"{flags}\")"
    )]
}
