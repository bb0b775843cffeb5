//! A program with its directives standing out, and the line that tells most.

use super::{LONGEST_LINE, Line, Page, Role, diagnosis::failed_checks};
use crate::{
    campaign::{FindingDetail, LoadedRun},
    diagnosis::line_of_feature,
    model::{Outcome, reduced_from},
    source::{self, Highlight, Source},
    text,
};
use itertools::Itertools;
use regex::regex;

/// One in so many rows of a glimpse lies above the telling line.
const ROWS_FOR_EACH_ABOVE: usize = 5;
/// The columns of a line's marker and its number.
const MARGIN: usize = 6;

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
    let check =
        check_line(detail, loaded, &content, telling).filter(|_| file.name == source.main.name);

    for (number, code) in (1..).zip(content.lines()) {
        let margin = if telling.is_some_and(|telling| telling.number == number) {
            Line::new(Role::Blamed, format!(">{number:4} ")).into_stop()
        } else if check == Some(number) {
            Line::new(Role::Warning, format!("?{number:4} "))
        } else {
            Line::new(Role::Dim, format!("{number:5} "))
        };
        let start = text::offset_in(&content, code);
        let shown = text::clip(code, LONGEST_LINE);
        let mut line = margin.then(highlighted(&shown, &highlights[start..]));
        if check == Some(number) && !line.is_stop {
            line.push(Role::Warning, "  ← its check");
        }
        page.line(line);
    }
    page
}

/// As much of a page from `program` as fits `height` rows: its name, the telling line with what
/// follows it, and the check.
pub fn program_glimpse(program: &Page, height: usize) -> Vec<Line> {
    let [name, code @ ..] = &program.lines[..] else {
        return Vec::new();
    };

    let code = code.iter().filter(|line| has_code(line)).collect_vec();
    let telling = code
        .iter()
        .position(|line| line.is_stop)
        .or_else(|| code.iter().position(|line| line.has(Role::Directive)))
        .unwrap_or(0);
    let check = code.iter().position(|line| line.has(Role::Warning));

    let mut rows = height.saturating_sub(1);
    let above = (rows / ROWS_FOR_EACH_ABOVE).min(telling);
    let start = (telling - above).min(code.len().saturating_sub(rows));

    // A check that lies outside the stretch takes the last row.
    let distant_check = check.filter(|check| rows > 1 && !(start..start + rows).contains(check));
    rows -= usize::from(distant_check.is_some());

    let stretch = code[start..].iter().take(rows).copied();
    let shown = stretch
        .chain(distant_check.map(|check| code[check]))
        .collect_vec();

    let indent = shown.iter().map(|line| indent_of(line)).min().unwrap_or(0);
    let dedented = shown.iter().map(|line| {
        line.slice(0..MARGIN)
            .then(line.slice(MARGIN + indent..usize::MAX))
    });
    [name.clone()]
        .into_iter()
        .chain(dedented)
        .take(height)
        .collect()
}

fn indent_of(line: &Line) -> usize {
    line.to_string()
        .bytes()
        .skip(MARGIN)
        .take_while(|&byte| byte == b' ')
        .count()
}

/// Whether a line of a program has more than its number and a comment.
fn has_code(line: &Line) -> bool {
    let mut after_margin = line.spans().iter().skip(1);
    line.is_stop
        || after_margin.any(|span| span.role != Role::Comment && !span.text.trim().is_empty())
}

/// The check that a wrong answer is known to fail, or else the first one after the telling line.
fn check_line(
    detail: &FindingDetail,
    loaded: &LoadedRun,
    code: &str,
    telling: Option<TellingLine>,
) -> Option<usize> {
    if loaded.outcome() != Outcome::WrongAnswer {
        return None;
    }

    let check = regex!(
        r"(?i)\b\w*(?:test_and_set|assert|error_if|verify)\w*\s*\(|\b(?:err|errors?|bad|fail\w*)\s*(?:\+\+|\+=|=\s*[a-z(!])"
    );
    let is_call_of_test = regex!(r"(?i)\btest\w*\(\)");

    let start = telling.map_or(0, |telling| telling.number);
    let mut later = (1..).zip(code.lines()).skip(start);
    let known = failed_checks(detail, loaded)
        .iter()
        .find_map(|check| check.line);

    known.filter(|&line| line != start).or_else(|| {
        let (number, _) =
            later.find(|(_, line)| check.is_match(line) && !is_call_of_test.is_match(line))?;
        Some(number)
    })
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

    let feature = finding.proposal.feature.as_deref();
    let outline = source.main.outline(source.dialect(&loaded.run));
    let tested = line_of_feature(
        detail.context.knowledge(),
        &outline,
        loaded.program(),
        feature,
    )
    .map(|number| TellingLine {
        number,
        why: "what it tests is at",
    });

    if let Some(place) = loaded.explanation.place()
        && place.file == text::base_name(&source.main.name)
    {
        // A compiler that crashes often names only the start of the function.
        let is_vague = loaded.outcome() == Outcome::Ice
            && !outline
                .directives
                .iter()
                .any(|directive| directive.lines.contains(&place.line));
        let blamed = TellingLine {
            number: place.line,
            why: "the compiler blames",
        };
        return tested.filter(|_| is_vague).or(Some(blamed));
    }

    let check = failed_checks(detail, loaded)
        .iter()
        .find_map(|check| check.line);
    match check {
        Some(number) if feature.is_none() => Some(TellingLine {
            number,
            why: "it fails the check at",
        }),
        _ => tested,
    }
}
