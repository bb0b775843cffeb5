//! What a source file uses of OpenMP and OpenACC: its directives, and the runtime's names.

use super::{Directive, Lexer, TokenKind};
use crate::{
    model::{Lang, Model},
    text::regex,
};

#[derive(Debug, Default)]
pub struct Outline {
    pub directives: Vec<Directive>,
    /// Such as `omp_get_team_num` in code, and `OMP_NUM_TEAMS` in a string.
    pub names: Vec<RuntimeName>,
}

#[derive(Debug, PartialEq)]
pub struct RuntimeName {
    /// In lower case, unless it is a variable of the environment.
    pub text: String,
    pub line: usize,
}

/// The lines of a directive so far.
struct OpenDirective {
    model: Model,
    text: String,
    first_line: usize,
    last_line: usize,
}

struct Reader {
    outline: Outline,
    is_fortran: bool,
    open: Option<OpenDirective>,
    /// How many `#if`s are open, counted from an `#if 0`.
    disabled_depth: usize,
}

impl Outline {
    /// Comments, and what is under `#if 0`, count for nothing. Macros are not expanded.
    pub fn read(text: &str, lang: Option<Lang>, file_name: &str) -> Self {
        let mut lexer = Lexer::new(lang, file_name);
        let mut reader = Reader {
            outline: Self::default(),
            is_fortran: lang.or(Lang::of_file(file_name)) == Some(Lang::Fortran),
            open: None,
            disabled_depth: 0,
        };

        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let tokens = lexer.line(line);
            if reader.is_disabled(line) {
                continue;
            }

            let mut directive = String::new();
            let mut code = String::new();
            for token in tokens {
                match token.kind {
                    TokenKind::Directive => directive += token.text,
                    TokenKind::Comment => directive.push(' '),
                    TokenKind::String => reader.read_string(token.text, &code, number),
                    TokenKind::Plain | TokenKind::Keyword => code += token.text,
                }
            }

            if !directive.trim().is_empty() {
                reader.read_directive_line(&directive, number);
            } else if !code.trim().is_empty() {
                reader.close_directive();
                reader.read_code(&code, number);
            }
        }

        reader.close_directive();
        reader.outline
    }

    /// OpenACC if it has any such directive, and otherwise OpenMP.
    pub fn model(&self) -> Model {
        let mut models = self.directives.iter().map(|directive| directive.model);
        models
            .find(|&model| model == Model::Openacc)
            .unwrap_or(Model::Openmp)
    }
}

impl Reader {
    fn is_disabled(&mut self, line: &str) -> bool {
        let Some(condition) =
            regex!(r"^\s*#\s*(?<keyword>if|el|endif)\w*\s*(?<zero>0\s*(?:$|/))?").captures(line)
        else {
            return self.disabled_depth > 0;
        };

        let is_never_true = condition.name("zero").is_some();
        let keyword = &condition["keyword"];
        if keyword == "if" {
            if self.disabled_depth > 0 || is_never_true {
                self.disabled_depth += 1;
            }
        } else if keyword == "endif" || self.disabled_depth == 1 {
            self.disabled_depth = self.disabled_depth.saturating_sub(1);
        }
        true
    }

    fn read_directive_line(&mut self, line: &str, number: usize) {
        let sentinel =
            regex!(r"(?i)^\s*(?:#\s*pragma\s+|[!c*]\$)(?<model>omp|acc)(?<mark>[^\s0]?)")
                .captures(line);

        // In C, only a directive's first line has a sentinel.
        let Some(sentinel) = sentinel else {
            return self.continue_directive(line, number);
        };
        let rest = &line[sentinel.get_match().end()..];

        // Free form marks the line before, and fixed form the column after the sentinel.
        let was_left_open = self
            .open
            .as_ref()
            .is_some_and(|open| open.text.trim_end().ends_with('&'));
        let is_marked = !sentinel["mark"].is_empty();
        if self.is_fortran && (was_left_open || is_marked) {
            let joins_word = is_marked || rest.trim_start().starts_with('&');
            let gap = if joins_word && was_left_open { "" } else { " " };
            let rest = rest.trim_start().strip_prefix('&').unwrap_or(rest);
            return self.continue_directive(&format!("{gap}{rest}"), number);
        }

        self.close_directive();
        self.open = Model::from_word(&sentinel["model"]).map(|model| OpenDirective {
            model,
            text: rest.into(),
            first_line: number,
            last_line: number,
        });
    }

    fn continue_directive(&mut self, more: &str, number: usize) {
        if let Some(open) = &mut self.open {
            let trimmed = open.text.trim_end();
            let length = trimmed.strip_suffix(['&', '\\']).unwrap_or(trimmed).len();

            open.text.truncate(length);
            open.text += more;
            open.last_line = number;
        }
    }

    fn close_directive(&mut self) {
        if let Some(open) = self.open.take() {
            let mut directive = Directive::parse(open.model, &open.text);
            directive.lines = open.first_line..=open.last_line;

            self.read_names(&open.text, open.first_line);
            self.outline.directives.push(directive);
        }
    }

    fn read_code(&mut self, code: &str, number: usize) {
        self.read_names(code, number);

        for attribute in
            regex!(r"\bomp\s*::\s*(?:directive|decl)\s*\((.*?)\)\s*(?:\]\]|,\s*omp\s*::)")
                .captures_iter(code)
        {
            self.add_directive(Model::Openmp, &attribute[1], number);
        }
    }

    /// `code` is what the line has before the string.
    fn read_string(&mut self, string: &str, code: &str, number: usize) {
        if regex!(r"\b_Pragma\s*\(\s*$").is_match(code) {
            let text = string.trim_matches('"').trim_start();

            if let Some((sentinel, rest)) = text.split_once(' ')
                && let Some(model) = Model::from_word(sentinel)
            {
                self.close_directive();
                self.add_directive(model, rest, number);
            }
        } else if let Some(variable) = regex!(r#"^["']((?:OMP|ACC)_[A-Z_]+)["'=]"#).captures(string)
        {
            self.outline.names.push(RuntimeName {
                text: variable[1].into(),
                line: number,
            });
        }
    }

    fn add_directive(&mut self, model: Model, text: &str, number: usize) {
        let mut directive = Directive::parse(model, text);
        directive.lines = number..=number;
        self.outline.directives.push(directive);
    }

    fn read_names(&mut self, code: &str, number: usize) {
        for name in regex!(r"(?i-u)\b(?:omp|acc)_\w+").find_iter(code) {
            let text = name.as_str().to_lowercase();

            // In C, capitals make it another name.
            if self.is_fortran || text == name.as_str() {
                self.outline.names.push(RuntimeName { text, line: number });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;
    use itertools::Itertools;
    use proptest::prelude::*;

    /// Each directive as `lines name: clauses`, and then the names.
    #[track_caller]
    fn check(file_name: &str, text: &str, expected: &[&str]) {
        let outline = Outline::read(text, None, file_name);

        let mut found = Vec::new();
        for directive in &outline.directives {
            let clauses = directive
                .clauses
                .iter()
                .map(|clause| &clause.name)
                .join(" ");
            let end = if directive.is_end { "end " } else { "" };
            let lines = &directive.lines;
            found.push(
                format!(
                    "{lines:?} {end}{}: {clauses}",
                    directive.constructs.join("+")
                )
                .trim()
                .to_owned(),
            );
        }
        found.extend(outline.names.iter().map(|name| name.text.clone()));

        assert_eq!(found, expected);
    }

    #[test]
    fn c_directives_go_on_after_a_backslash() {
        check(
            "t.c",
            "# pragma omp target teams \\\r\n  map(to: a[0:n]) /* no tile */ nowait // or scope\r\n#pragma omp target enter data map(a)\n",
            &[
                "1..=2 target+teams: map nowait",
                "3..=3 target enter data: map",
            ],
        );
    }

    #[test]
    fn comments_strings_and_disabled_code_use_nothing() {
        check(
            "t.c",
            "/*\n#pragma omp tile\n*/ // omp_alloc\nputs(\"#pragma omp scope omp_free\");\n#if 0\n#ifdef A\n#endif\n#pragma omp unroll\n#else\n#pragma omp masked\n#endif\n#pragma ompx foo\n",
            &["10..=10 masked:"],
        );
    }

    #[test]
    fn operators_and_attributes_are_directives_too() {
        check(
            "t.cpp",
            "#define LOOP _Pragma(\"acc parallel loop gang\")\n[[omp::directive(simd safelen(4))]] for (;;) omp_get_team_num(getenv(\"OMP_PLACES\"));\n",
            &[
                "1..=1 parallel+loop: gang",
                "2..=2 simd: safelen",
                "OMP_PLACES",
                "omp_get_team_num",
            ],
        );
    }

    #[test]
    fn free_form_goes_on_after_an_ampersand() {
        check(
            "t.F90",
            "!$OMP target map(a, & ! why\n! between\n!$omp& b) fir&\n!$omp&stprivate(c) &\n!$omp nowait\n!$omp endtarget\n! $omp tile\n!$ n = OMP_GET_NUM_TEAMS()\n!$acc declare create(x)\n",
            &[
                "1..=5 target: map firstprivate nowait",
                "6..=6 end target:",
                "9..=9 declare: create",
                "omp_get_num_teams",
            ],
        );
    }

    #[test]
    fn fixed_form_marks_the_sixth_column() {
        check(
            "t.f",
            "C$OMP PARALLELDO\nC$OMP+PRIVATE(I)\nC     call omp_set_nested\n*$omp0barrier\n",
            &["1..=2 parallel+do: private", "4..=4 barrier:"],
        );
    }

    proptest! {
        #![proptest_config(testing::seeded(500))]

        #[test]
        fn tokens_cover_any_text_and_directives_lie_within_it(
            text in r#"(#pragma omp |!\$acc|c\$omp|_Pragma\(|#if 0|end|é|İ|/\*|\*/|//|[ a\n\n&\\()"!:]){0,30}"#,
            file_name in "t\\.(c|f|f90)",
        ) {
            let mut lexer = Lexer::new(None, &file_name);
            for line in text.lines() {
                let joined: String = lexer.line(line).iter().map(|token| token.text).collect();
                prop_assert_eq!(joined, line);
            }

            for directive in Outline::read(&text, None, &file_name).directives {
                prop_assert!(*directive.lines.end() <= text.lines().count());
            }
        }
    }
}
