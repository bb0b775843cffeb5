//! One version of the program, with the command that builds it.

use super::{commands, journal::BlamedLine};
use crate::{
    lab::suspects::suspects,
    model::{Cause, Lang},
    source::{
        self, BuildMacros, DataFlow, Dialect, Printed, Source, SourceFile, Token, TokenKind, Tree,
    },
    text,
    trial::Trial,
};
use itertools::Itertools;
use regex::regex;
use sha2::{Digest, Sha256};
use std::{collections::HashMap, sync::Arc};

/// A program that a reduction tries.
#[derive(Clone, Default)]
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
    /// The files that its tokens were read from. Edits are made in their bytes, which keeps comments
    /// and layout. Without them, the tokens are printed afresh.
    originals: Arc<[ReadFile]>,
    next_id: u32,
}

struct ReadFile {
    file: SourceFile,
    tokens: Vec<Token>,
}

impl ReadFile {
    fn new(file: SourceFile, dialect: Dialect) -> Self {
        let tokens = file.tokens(dialect);
        Self { file, tokens }
    }
}

impl Candidate {
    /// The original, with its very bytes.
    pub fn verbatim(trial: &Trial) -> Self {
        let source = &trial.source;
        let build = trial.run.commands.build_line(&source.main.name);
        let main_dialect =
            Lang::of_file(&source.main.name).map_or(Dialect::Plain, |_| source.dialect(&trial.run));

        let mut originals = Vec::new();
        let mut data = Vec::new();
        for file in source.files().cloned() {
            let is_header =
                regex!(r"(?i)\.(?:h|hh|hpp|hxx|cuh|inc|inl|tpp|fh|fi)$").is_match(&file.name);
            if Lang::of_file(&file.name).is_some() {
                let dialect = Dialect::of(&file.name, None, &build);
                originals.push(ReadFile::new(file, dialect));
            } else if is_header || file.name == source.main.name {
                originals.push(ReadFile::new(file, main_dialect));
            } else {
                data.push(Arc::new(file));
            }
        }

        let empty = Self {
            build,
            data,
            main_name: source.main.name.clone(),
            next_id: 1,
            ..Self::default()
        };
        empty.read_from(originals.into())
    }

    fn read_from(mut self, originals: Arc<[ReadFile]>) -> Self {
        let tokens = originals.iter().flat_map(|file| file.tokens.clone());
        let tokens = tokens.collect();
        self.originals = originals;
        self.with_tokens(tokens)
    }

    pub fn is_edited_in_place(&self) -> bool {
        !self.originals.is_empty()
    }

    /// The same program without its comments, and laid out afresh from now on.
    pub fn printed(&self) -> Self {
        let mut printed = self.clone();
        printed.originals = Arc::new([]);
        printed.with_tokens(self.tokens.clone())
    }

    /// The same bytes as lines of words, for what is left of a program that we misread.
    pub fn as_lines(&self) -> Self {
        let read = |printed: &Printed| ReadFile::new(printed.file.clone(), Dialect::Plain);
        self.clone()
            .read_from(self.files.iter().map(read).collect())
    }

    pub fn has_directives(&self) -> bool {
        self.tokens
            .iter()
            .any(|token| token.kind == TokenKind::Sentinel || &*token.key == "_Pragma")
    }

    /// A source that has nothing left is taken out of the build.
    pub fn with_tokens(&self, tokens: Vec<Token>) -> Self {
        let mut build = self.build.clone();
        let mut next_id = self.next_id;
        let mut kept = Vec::with_capacity(tokens.len());

        for file in source::by_file(&tokens) {
            let name = &*file[0].text;
            if file.len() == 1
                && let Some(shorter) = commands::without_source(&build, name)
            {
                build = shorter;
                continue;
            }

            let is_included = |token: &Token| {
                token.kind == TokenKind::Text && token.text.contains(text::base_name(name))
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
        let mut files = source::print(&tree);
        for (printed, tokens) in files.iter_mut().zip(source::by_file(&kept)) {
            let is_its_original = |read: &&ReadFile| read.file.name == printed.file.name;
            if let Some(original) = self.originals.iter().find(is_its_original) {
                let edits = source::edits_between(&original.file, &original.tokens, tokens);
                printed.file = original.file.edited(&edits);
                printed.line_starts.clear();
            }
        }

        let has_main = tree.has_main();
        Self {
            tokens: kept,
            build,
            files,
            data: self.data.clone(),
            has_main,
            main_name: self.main_name.clone(),
            originals: self.originals.clone(),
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
        let files: Vec<&[Token]> = source::by_file(&self.tokens).collect();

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
                merged.push(file[0].with_text(TokenKind::File, name));
            }
            merged.extend_from_slice(&file[1..]);
        }

        let has_own_dialect =
            Dialect::of(name, None, &self.build) == Dialect::of(names.first()?, None, &self.build);
        if names == [name] || !has_own_dialect {
            return None;
        }

        let is_other = |file: &&[Token]| !names.iter().any(|name| **name == *file[0].text);
        merged.extend(files.into_iter().filter(is_other).flatten().cloned());
        let build = commands::with_one_source(&self.build, name)?;
        Some(self.with_build(build).with_tokens(merged))
    }

    /// The same program with the project's headers in its sources, and without the branches of `#if`
    /// that do not count.
    pub fn with_headers_inlined(&self) -> Self {
        let lang = Lang::of_file(&self.main_name);
        let macros = BuildMacros::of(&Source::default(), lang, &self.build, &[]);
        let sources = commands::sources(&self.build);
        self.printed().with_tokens(source::with_headers_inlined(
            &self.tokens,
            &sources,
            &macros,
        ))
    }

    /// For each kind of fault that `diagnose` reads from a source, at how many places it seems to have one.
    pub fn suspect_counts(&self) -> HashMap<Cause, usize> {
        let mut causes = Vec::new();
        for Printed { file, .. } in &self.files {
            let dialect = Dialect::of(&file.name, Lang::of_file(&self.main_name), &self.build);
            let suspects = suspects(&DataFlow::read(file, dialect));
            causes.extend(suspects.iter().map(|suspect| suspect.cause));
        }
        causes.into_iter().counts()
    }

    /// The id of the first token of the statement on a line.
    pub fn token_on(&self, line: &BlamedLine) -> Option<u32> {
        let starts = &self.files.get(line.file)?.line_starts;
        starts.get(line.line.checked_sub(1)?).copied()
    }

    pub fn weight(&self) -> usize {
        self.tokens.iter().map(Token::weight).sum()
    }

    pub fn token_count(&self) -> usize {
        self.tokens
            .iter()
            .filter(|token| !matches!(token.kind, TokenKind::Break | TokenKind::File))
            .count()
    }

    pub fn source(&self) -> Source {
        let mut files: Vec<SourceFile> = self
            .files
            .iter()
            .map(|printed| printed.file.clone())
            .collect();
        let compiled = commands::sources(&self.build);

        let own = files.iter().position(|file| file.name == self.main_name);
        let main = own.or(files.iter().position(|file| compiled.contains(&file.name)));
        let main = (!files.is_empty()).then(|| files.remove(main.unwrap_or(0)));

        files.extend(self.data.iter().map(|file| SourceFile::clone(file)));
        Source {
            main: main.unwrap_or_default(),
            others: files,
            has_layout: true,
            ..Source::default()
        }
    }

    /// It is the same for candidates that a compiler cannot tell apart.
    pub fn digest(&self) -> String {
        let mut digest = Sha256::new_with_prefix(&self.build);
        for Printed { file, .. } in &self.files {
            digest.update(format!("\0{}\0", file.name));
            digest.update(&file.bytes);
        }
        for file in &self.data {
            digest.update(format!("\0{}", file.name));
        }
        hex::encode(digest.finalize())
    }
}
