//! A program with its directives standing out, and its controls as differences from it.

use super::{Line, Page, Role};
use crate::{
    model::Lang,
    text::{self, regex},
    workspace::{Dossier, LoadedRun},
};
use itertools::Itertools;

/// The program of `evidence`, with the line that its message blames.
pub fn program(dossier: &Dossier, evidence: &LoadedRun) -> Page {
    let source = match dossier.source(&evidence.run.program) {
        Ok(source) => source,
        Err(error) => return Page::of(Role::Warning, &error.to_string()),
    };
    let blamed = blamed_line(evidence, &source.name)
        .filter(|_| !source.is_part && dossier.finding().declared.is_none());
    let remark = match blamed {
        Some(line) => format!("  the compiler blames line {line}"),
        None if source.is_part => "  only this subtest: the report has no more".into(),
        None => String::new(),
    };
    let mut page = Page(vec![
        Line::new(Role::Heading, &source.name).with(Role::Dim, remark),
    ]);
    let mut lexer = Lexer {
        fortran: evidence.run.lang.or(Lang::of_file(&source.name)) == Some(Lang::Fortran),
        fixed_form: regex!(r"(?i)\.(?:f|for|f77)$").is_match(&source.name),
        carried: None,
    };
    for (number, text) in (1..).zip(text::clean(&source.text()).lines()) {
        let margin = if blamed == Some(number) {
            Line::new(Role::Blamed, format!(">{number:4} ")).stop()
        } else {
            Line::new(Role::Dim, format!("{number:5} "))
        };
        page.line(margin.then(lexer.line(&text::clip(text, 600))));
    }
    page
}

fn blamed_line(evidence: &LoadedRun, name: &str) -> Option<usize> {
    let place = regex::Regex::new(&format!(
        r#"{}"?(?:: ?|, [Ll]ine (?:= )?|\(| LINE |\n.*\n\s*Line: )(\d+)"#,
        regex::escape(name)
    ))
    .ok()?;
    place
        .captures(&evidence.why.line)
        .or_else(|| place.captures(&evidence.why.excerpt))?[1]
        .parse()
        .ok()
}

struct Lexer {
    fortran: bool,
    fixed_form: bool,
    /// A directive or comment that goes on from the line before.
    carried: Option<Role>,
}

impl Lexer {
    fn line(&mut self, mut text: &str) -> Line {
        let mut line = Line::default();
        if self.carried == Some(Role::Directive)
            || regex!(r"(?i)^(?:\s*#\s*pragma\s+|\s*!\$|[c*]\$)(?:omp|acc)").is_match(text)
        {
            self.carried = text.ends_with('\\').then_some(Role::Directive);
            return Line::new(Role::Directive, text);
        }
        if self.fixed_form && text.starts_with(['c', 'C', '*']) {
            return Line::new(Role::Comment, text);
        }
        if self.carried.take() == Some(Role::Comment) {
            let Some(end) = text.find("*/") else {
                self.carried = Some(Role::Comment);
                return Line::new(Role::Comment, text);
            };
            line.push(Role::Comment, &text[..end + 2]);
            text = &text[end + 2..];
        }
        let tokens = match self.fortran {
            true => regex!(
                r#"(?i)(!.*)|("[^"]*"|'[^']*')|\b(?:program|module|subroutine|function|end|use|implicit|none|contains|call|do|if|then|else|integer|real|logical|character|complex|type|class|allocate|deallocate|allocatable|parameter|print|write|block|select|case|stop|return)\b"#
            ),
            false => regex!(
                r#"(//.*|/\*.*?(?:\*/|$))|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')|^\s*#\s*\w+|\b(?:int|long|short|char|float|double|void|unsigned|const|static|struct|typedef|enum|class|template|for|while|do|if|else|switch|case|break|continue|return|sizeof)\b"#
            ),
        };
        let mut done = 0;
        for found in tokens.captures_iter(text) {
            let Some(token) = found.get(0) else { continue };
            let role = if found.get(1).is_some() {
                Role::Comment
            } else if found.get(2).is_some() {
                Role::String
            } else {
                Role::Keyword
            };
            line.push(Role::Plain, &text[done..token.start()]);
            line.push(role, token.as_str());
            self.carried = (token.as_str().starts_with("/*") && !token.as_str().ends_with("*/"))
                .then_some(Role::Comment);
            done = token.end();
        }
        line.with(Role::Plain, &text[done..])
    }
}

pub fn controls(dossier: &Dossier, program: &str) -> Page {
    let mut page = Page::default();
    for control in dossier.controls(program) {
        page.section(
            Line::new(Role::Heading, format!("Control {}", control.name))
                .with(Role::Plain, format!("  {}", control.description)),
        );
        for (outcome, cells) in control
            .results
            .iter()
            .map(|(label, outcome)| (*outcome, label))
            .into_group_map()
            .into_iter()
            .sorted()
        {
            page.line(
                Line::new(Role::of(outcome), format!("  {outcome}"))
                    .with(Role::Dim, format!("  {}", text::cells(&cells))),
            );
        }
        if control.results.is_empty() {
            page.text(Role::Dim, "  ", "not run yet");
        }
        // Curated programs carry long comments that their controls lack.
        let code = |text: &str| {
            regex!(r"(?m)^\s*(?:!(?:[^$\n].*)?|//.*)\n")
                .replace_all(text, "")
                .into_owned()
        };
        match dossier.source(program).ok().zip(control.source) {
            Some((own, changed)) => page.append(
                super::Diff::of_sources(&code(&own.text()), &code(&changed.text())).unified(),
            ),
            None => page.text(Role::Warning, "  ", "its source was not found"),
        }
    }
    page
}
