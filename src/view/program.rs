//! A program with its directives standing out, and the line that the compiler blames.

use super::{LONGEST_LINE, Line, Page, Role};
use crate::{
    campaign::{FindingDetail, LoadedRun},
    signature::Explanation,
    source::{Lexer, TokenKind},
    text,
};
use regex::Regex;

/// The program of one run. Its first line is the file's name.
pub fn program(detail: &FindingDetail, loaded: &LoadedRun) -> Page {
    let source = match detail.source(loaded.program()) {
        Ok(source) => source,
        Err(error) => return Page::of(Role::Warning, &error.to_string()),
    };
    let name = &source.main.name;

    // A subtest, and a curated program, are not numbered like the file that the compiler saw.
    let mut blamed = None;
    if !source.is_part && !detail.finding().is_curated() {
        blamed = blamed_line(&loaded.explanation, name);
    }

    let mut heading = Line::new(Role::Heading, name);
    if let Some(number) = blamed {
        heading.push(Role::Dim, format!("  the compiler blames line {number}"));
    } else if source.is_part {
        heading.push(Role::Dim, "  only this subtest: the report has no more");
    }

    let mut page = Page::from(heading);
    let mut lexer = Lexer::new(loaded.run.program.lang, name);
    for (number, code) in (1..).zip(text::clean(&source.main.text()).lines()) {
        let margin = if blamed == Some(number) {
            Line::new(Role::Blamed, format!(">{number:4} ")).into_stop()
        } else {
            Line::new(Role::Dim, format!("{number:5} "))
        };
        page.line(margin.then(highlight(&mut lexer, &text::clip(code, LONGEST_LINE))));
    }
    page
}

fn highlight(lexer: &mut Lexer, code: &str) -> Line {
    let mut line = Line::default();
    for token in lexer.line(code) {
        let role = match token.kind {
            TokenKind::Plain => Role::Plain,
            TokenKind::Directive => Role::Directive,
            TokenKind::Comment => Role::Comment,
            TokenKind::String => Role::String,
            TokenKind::Keyword => Role::Keyword,
        };
        line.push(role, token.text);
    }
    line
}

fn blamed_line(explanation: &Explanation, file_name: &str) -> Option<usize> {
    // Such as `a.c:12`, `"a.c", line 12`, `a.f90(12)`, or `Line: 12` two lines further down.
    let number = r#""?(?:: ?|, [Ll]ine (?:= )?|\(| LINE |\n.*\n\s*Line: )(\d+)"#;
    let place = Regex::new(&(regex::escape(file_name) + number)).ok()?;

    let found = place
        .captures(&explanation.line)
        .or_else(|| place.captures(&explanation.excerpt))?;
    found[1].parse().ok()
}
