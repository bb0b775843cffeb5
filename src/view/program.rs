//! A program with its directives standing out, and the line that tells most.

use super::{LONGEST_LINE, Line, Page, Role, diagnosis::failed_checks};
use crate::{
    campaign::{FindingDetail, LoadedRun},
    diagnosis::line_of_feature,
    model::reduced_from,
    source::{self, Highlight, Source},
    text,
};
use itertools::Itertools;

#[derive(Clone, Copy)]
struct TellingLine {
    number: usize,
    /// It reads on with "line 12".
    why: &'static str,
}

/// The program of one run. Its first line is the file's name.
pub fn program(detail: &FindingDetail, loaded: &LoadedRun) -> Page {
    let source = match detail.source(loaded.program()) {
        Ok(source) => source,
        Err(error) => return Page::of(Role::Warning, &error.to_string()),
    };

    // The fault may lie in any file of an application.
    let located = detail.finding().locations().first().and_then(|location| {
        Some((
            source.files().find(|file| file.name == location.file)?,
            location.line,
        ))
    });
    let (file, telling) = match located.filter(|_| reduced_from(loaded.program()).is_none()) {
        Some((file, number)) => (
            file,
            Some(TellingLine {
                number,
                why: "the experiments point to",
            }),
        ),
        None => (&source.main, telling_line(detail, loaded, source)),
    };

    let name = &file.name;
    let mut heading = Line::new(Role::Heading, name);
    if let Some(TellingLine { number, why }) = telling {
        heading.push(Role::Dim, format!("  {why} line {number}"));
    } else if source.is_part {
        heading.push(Role::Dim, "  only this subtest: the report has no more");
    }

    let mut page = Page::from(heading);
    let content = text::clean(&file.text()).into_owned();
    let highlights = source::highlights(&content, source.dialect(&loaded.run));
    for (number, code) in (1..).zip(content.lines()) {
        let margin = if telling.is_some_and(|telling| telling.number == number) {
            Line::new(Role::Blamed, format!(">{number:4} ")).into_stop()
        } else {
            Line::new(Role::Dim, format!("{number:5} "))
        };
        let start = text::offset_in(&content, code);
        let shown = text::clip(code, LONGEST_LINE);
        page.line(margin.then(highlighted(&shown, &highlights[start..])));
    }
    page
}

/// `highlights` starts with those of the line's bytes.
fn highlighted(code: &str, highlights: &[Highlight]) -> Line {
    let letters = code.char_indices();
    let mut line = Line::default();

    for (highlight, alike) in &letters.chunk_by(|&(position, _)| highlights[position]) {
        let role = match highlight {
            Highlight::Plain => Role::Plain,
            Highlight::Directive => Role::Directive,
            Highlight::Comment => Role::Comment,
            Highlight::String => Role::String,
            Highlight::Keyword => Role::Keyword,
        };
        line.push(role, String::from_iter(alike.map(|(_, letter)| letter)));
    }
    line
}

/// The line that the compiler blames, or else the check that fails, or else the feature at stake.
fn telling_line(
    detail: &FindingDetail,
    loaded: &LoadedRun,
    source: &Source,
) -> Option<TellingLine> {
    let finding = detail.finding();

    // A subtest, and a curated program, are not numbered like the file that the compiler saw.
    if source.is_part || finding.is_curated() {
        return None;
    }

    if let Some(place) = loaded.explanation.place()
        && place.file == text::base_name(&source.main.name)
    {
        return Some(TellingLine {
            number: place.line,
            why: "the compiler blames",
        });
    }

    let feature = finding.proposal.feature.as_deref();
    let check = failed_checks(detail, loaded)
        .iter()
        .find_map(|check| check.line);
    if let Some(number) = check
        && feature.is_none()
    {
        return Some(TellingLine {
            number,
            why: "it fails the check at",
        });
    }

    let number = line_of_feature(
        detail.context.knowledge(),
        &source.main.outline(source.dialect(&loaded.run)),
        loaded.program(),
        feature,
    )?;
    Some(TellingLine {
        number,
        why: "what it tests is at",
    })
}
