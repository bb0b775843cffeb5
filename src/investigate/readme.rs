//! What an investigation tells a person: five answers, and then the details.

use super::Investigation;
use crate::{
    model::{Cause, Diagnosis},
    report::{fence, prose},
    text,
    view::{known_sentence, workaround},
};
use std::path::Path;

/// One of the five things that a developer wants to know.
pub struct Headline {
    pub question: &'static str,
    pub answer: String,
}

pub fn headlines(found: &Investigation) -> [Headline; 5] {
    let headline = |question, answer| Headline { question, answer };
    [
        headline("Whose fault", whose_fault(found)),
        headline("Where", place(found)),
        headline("How to carry on", how_to_carry_on(found)),
        headline("Is it known", is_known(found)),
        headline("What to send", what_to_send(found)),
    ]
}

pub fn patch_command(patch: &Path) -> String {
    format!("patch -p1 <{}", text::quote_path(patch))
}

/// The README, in Markdown.
pub fn text(found: &Investigation) -> String {
    let mut text = String::new();
    for line in headlines(found) {
        text += &format!("- **{}:** {}\n", line.question, prose(&line.answer));
    }

    let inquiry = &found.inquiry;
    let workarounds = inquiry.workarounds.iter().flat_map(|search| &search.found);
    for (position, own) in workarounds.enumerate() {
        text += &format!(
            "\n## Workaround {}: {}\n\n{}\n",
            position + 1,
            prose(&own.summary),
            prose(&workaround::remarks(own))
        );

        if let Some(Some(patch)) = found.patches.get(position) {
            text += &format!(
                "\nAt the top of the program's tree:\n\n{}\n",
                fence(&patch_command(patch), Some("sh"))
            );
        }
        let instructions = workaround::instructions(own);
        if !instructions.is_empty() {
            text += &format!(
                "\n{}\n",
                fence(&instructions, own.patch.as_ref().map(|_| "diff"))
            );
        }
    }

    if !found.notes.is_empty() {
        text += "\n## The reduced program and the report\n\n";
    }
    for note in &found.notes {
        text += &format!("- {}\n", prose(note));
    }

    text += "\n## The experiments that show whose fault it is\n\n| Change | Result |\n|---|---|\n";
    for tried in &inquiry.experiments {
        text += &format!(
            "| {} | {} {} |\n",
            prose(&tried.change),
            tried.result.in_words(),
            prose(&tried.detail)
        );
    }
    text
}

fn whose_fault(found: &Investigation) -> String {
    let answer = &found.inquiry.answer;
    let finding = &found.finding;

    match answer.cause {
        _ if finding.diagnosis() == Diagnosis::NotImplemented => format!(
            "the compiler's, which lacks a feature. {}",
            finding.reason()
        ),
        Some(Cause::Compiler) => format!("the compiler's. {}", answer.reason),
        Some(Cause::Flags) => format!("the build's flags. {}", answer.reason),
        Some(cause) => format!("the program's ({cause}). {}", answer.reason),
        None if finding.diagnosis() == Diagnosis::Bug => {
            format!("the compiler's. {}", finding.reason())
        }
        None if answer.diagnosis.is_set_aside() => format!("the program's. {}", answer.reason),
        None => format!("not known. {}", answer.reason),
    }
}

fn place(found: &Investigation) -> String {
    match found.inquiry.answer.locations.first() {
        Some(location) => format!("{location}: `{}`", location.source),
        None => "no line was found.".into(),
    }
}

fn how_to_carry_on(found: &Investigation) -> String {
    let advice = workaround::how_to_carry_on(&found.inquiry);
    match found.patches.first() {
        Some(Some(patch)) => format!("{advice} The patch is {}.", in_folder(patch, 1)),
        _ => advice,
    }
}

fn is_known(found: &Investigation) -> String {
    match &found.finding.proposal.known {
        Some(known) => known_sentence(known),
        None if found.has_catalogue => "it matches no bug of the catalogues.".into(),
        None => "no catalogue was searched. Give one with `--known`.".into(),
    }
}

fn what_to_send(found: &Investigation) -> String {
    let answer = &found.inquiry.answer;

    match &found.report {
        Some(draft) if found.finding.diagnosis() == Diagnosis::Unexplained => format!(
            "{} is a draft for {}. Make sure first that the program is valid.",
            in_folder(draft, 2),
            found.recipient
        ),
        Some(draft) => format!(
            "{} and the files beside it, to {}.",
            in_folder(draft, 2),
            found.recipient
        ),
        None if answer.diagnosis.is_set_aside() || answer.cause == Some(Cause::Flags) => {
            "nothing, since no compiler's bug was found.".into()
        }
        None => "the report has yet to be drafted.".into(),
    }
}

/// The last parts of a path, which lead to it from the investigation's folder.
fn in_folder(path: &Path, depth: usize) -> String {
    let parts = path.iter().skip(path.iter().count().saturating_sub(depth));
    parts.collect::<std::path::PathBuf>().display().to_string()
}
