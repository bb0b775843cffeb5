//! One version of the program, with the command that builds it.

use super::{
    commands,
    syntax::{self, Dialect, Kind, Printed, Token, Tree},
};
use crate::{
    model::Lang,
    rerun::Job,
    source::{Source, SourceFile},
    text::{self, regex},
};
use std::sync::Arc;

#[derive(Clone)]
pub struct Candidate {
    pub tokens: Vec<Token>,
    pub build: String,
    /// What the tokens print as.
    pub files: Vec<Printed>,
    /// The files that are no source, such as a run's input.
    pub data: Vec<Arc<SourceFile>>,
    pub has_main: bool,
    /// The name of the original's main file.
    pub main_name: String,
    next_id: u32,
}

/// How far a program is taken apart.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Statements,
    Lines,
}

impl Candidate {
    pub fn original(job: &Job) -> Self {
        Self::read(job, Depth::Statements)
    }

    /// For a program that is no longer the same once we have parsed and printed it.
    pub fn of_lines(job: &Job) -> Self {
        Self::read(job, Depth::Lines)
    }

    fn read(job: &Job, depth: Depth) -> Self {
        let source = &job.source;
        let build = job.run.commands.build_line(&source.main.name);
        let main_dialect = dialect_of(&source.main.name, &build).unwrap_or(Dialect::Plain);

        let mut tokens = Vec::new();
        let mut data = Vec::new();
        for file in source.files() {
            let is_header =
                regex!(r"(?i)\.(?:h|hh|hpp|hxx|cuh|inc|inl|tpp|fh|fi)$").is_match(&file.name);
            let dialect = dialect_of(&file.name, &build)
                .or((is_header || file.name == source.main.name).then_some(main_dialect));

            match dialect {
                Some(_) if depth == Depth::Lines => {
                    tokens.extend(syntax::lex(&file.name, &file.text(), Dialect::Plain))
                }
                Some(dialect) => tokens.extend(syntax::lex(&file.name, &file.text(), dialect)),
                None => data.push(Arc::new(file.clone())),
            }
        }

        let empty = Self {
            tokens: Vec::new(),
            build,
            files: Vec::new(),
            data,
            has_main: false,
            main_name: source.main.name.clone(),
            next_id: 1,
        };
        empty.with_tokens(tokens)
    }

    /// A source that has nothing left is taken out of the build.
    pub fn with_tokens(&self, tokens: Vec<Token>) -> Self {
        let mut build = self.build.clone();
        let mut next_id = self.next_id;
        let mut kept = Vec::with_capacity(tokens.len());

        for file in tokens.chunk_by(|_, next| next.kind != Kind::File) {
            let name = &*file[0].text;
            if file.len() == 1
                && let Some(shorter) = commands::without_source(&build, name)
            {
                build = shorter;
                continue;
            }

            let is_included = |token: &Token| {
                token.kind == Kind::Text && token.text.contains(text::base_name(name))
            };
            if file.len() > 1
                || build.contains(text::base_name(name))
                || tokens.iter().any(is_included)
            {
                kept.extend_from_slice(file);
            }
        }

        for token in kept.iter_mut().filter(|token| token.id == 0) {
            token.id = next_id;
            next_id += 1;
        }

        let tree = Tree::parse(&kept);
        let files = syntax::print(&tree);
        let has_main = tree.has_main();
        Self {
            tokens: kept,
            build,
            files,
            data: self.data.clone(),
            has_main,
            main_name: self.main_name.clone(),
            next_id,
        }
    }

    pub fn with_build(&self, build: String) -> Self {
        Self {
            build,
            ..self.clone()
        }
    }

    /// All that its one command compiles, in one file with the name of the original's main one.
    pub fn in_one_file(&self) -> Option<Self> {
        let names = commands::sources(&self.build);
        let name = text::base_name(&self.main_name);
        let files: Vec<&[Token]> = self
            .tokens
            .chunk_by(|_, next| next.kind != Kind::File)
            .collect();

        let mut merged: Vec<Token> = Vec::new();
        for wanted in &names {
            let file = files.iter().find(|file| *file[0].text == **wanted)?;
            if merged
                .first()
                .is_some_and(|first| first.dialect != file[0].dialect)
            {
                return None;
            }

            if merged.is_empty() {
                merged.push(file[0].with_text(Kind::File, name));
            }
            merged.extend_from_slice(&file[1..]);
        }

        let has_own_dialect =
            dialect_of(name, &self.build) == dialect_of(names.first()?, &self.build);
        if names == [name] || !has_own_dialect {
            return None;
        }

        merged.extend(
            files
                .into_iter()
                .filter(|file| !names.iter().any(|own| **own == *file[0].text))
                .flatten()
                .cloned(),
        );
        Some(
            self.with_build(commands::with_one_source(&self.build, name)?)
                .with_tokens(merged),
        )
    }

    pub fn weight(&self) -> usize {
        self.tokens.iter().map(Token::weight).sum()
    }

    pub fn token_count(&self) -> usize {
        self.tokens
            .iter()
            .filter(|token| !matches!(token.kind, Kind::Break | Kind::File))
            .count()
    }

    pub fn source(&self) -> Source {
        let mut files: Vec<SourceFile> = self
            .files
            .iter()
            .map(|file| SourceFile {
                name: file.name.clone(),
                bytes: file.text.clone().into(),
            })
            .collect();
        let compiled = commands::sources(&self.build);

        let own = files.iter().position(|file| file.name == self.main_name);
        let main = own.or(files.iter().position(|file| compiled.contains(&file.name)));
        let main = if files.is_empty() {
            SourceFile::default()
        } else {
            files.remove(main.unwrap_or(0))
        };

        files.extend(self.data.iter().map(|file| SourceFile::clone(file)));
        Source {
            main,
            others: files,
            has_layout: true,
            ..Source::default()
        }
    }

    /// It is the same for candidates that a compiler cannot tell apart.
    pub fn digest(&self) -> String {
        let mut content = self.build.clone();
        for file in &self.files {
            content += &format!("\0{}\0{}", file.name, file.text);
        }
        for file in &self.data {
            content += &format!("\0{}", file.name);
        }
        text::sha256(content)
    }
}

pub fn dialect_of(name: &str, build: &str) -> Option<Dialect> {
    if Lang::of_file(name)? != Lang::Fortran {
        return Some(Dialect::C);
    }

    let has_fixed_name = regex!(r"(?i)\.(?:f|for|f77|ftn)$").is_match(name);
    let is_told_free = regex!(r"-ffree-form|-Mfree|-f ?free\b").is_match(build);
    let is_told_fixed = regex!(r"-ffixed-form|-Mfixed|-f ?fixed\b").is_match(build);
    Some(if is_told_fixed || (has_fixed_name && !is_told_free) {
        Dialect::FixedFortran
    } else {
        Dialect::FreeFortran
    })
}
