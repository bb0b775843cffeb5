//! Puts a project's headers into the files that include them, in the order of the preprocessor.

use super::{
    BuildMacros, Token, TokenKind, by_file,
    compiled::{Doubt, Preprocessor, Presence},
};
use crate::text;
use foldhash::HashSet;
use std::path::Path;

/// Headers that include each other more deeply than this are taken to do so for ever.
const DEEPEST: usize = 100;

/// Writes out one source.
struct Inliner<'t> {
    files: &'t [&'t [Token]],
    preprocessor: Preprocessor<'t>,
    /// The headers that add nothing when they are included again.
    included: HashSet<&'t str>,
    /// For each open `#if`, whether its lines stay because we cannot tell which branch counts.
    undecided: Vec<bool>,
    tokens: Vec<Token>,
}

/// The tokens of the named sources, with the project's headers in them. The branches of `#if` that
/// are known not to count are left out, and macros stay as they are.
///
/// We do not read the system's headers, so this can be wrong. The caller has to build the result.
pub fn with_headers_inlined(
    tokens: &[Token],
    sources: &[String],
    macros: &BuildMacros,
) -> Vec<Token> {
    let files: Vec<&[Token]> = by_file(tokens).collect();
    let mut inlined = Vec::new();

    for file in &files {
        if !sources.iter().any(|name| **name == *file[0].text) {
            continue;
        }

        let mut inliner = Inliner {
            files: &files,
            preprocessor: Preprocessor::new(macros, Doubt::Drop),
            included: HashSet::default(),
            undecided: Vec::new(),
            tokens: vec![file[0].clone()],
        };
        inliner.write_file(file, 0);
        inlined.extend(inliner.tokens);
    }
    inlined
}

impl<'t> Inliner<'t> {
    fn write_file(&mut self, file: &'t [Token], depth: usize) {
        let name = &*file[0].text;
        let mut rest = &file[1..];
        if let Some(guarded) = inside_guard(rest).filter(|_| depth > 0) {
            self.included.insert(name);
            rest = guarded;
        }

        while let Some(first) = rest.first() {
            let mut length = 1;
            if first.kind == TokenKind::Hash {
                length = line_length(rest);
                self.take_line(&rest[..length], name, depth);
            } else if self.is_compiled() {
                self.tokens.push(first.copy());
            }
            rest = &rest[length..];
        }
    }

    fn is_compiled(&self) -> bool {
        self.preprocessor.presence() != Presence::Absent
    }

    fn take_line(&mut self, line: &'t [Token], file_name: &'t str, depth: usize) {
        let word = &*line[0].key;
        let arguments = match &line[1..] {
            [arguments @ .., last] if last.kind == TokenKind::Break => arguments,
            arguments => arguments,
        };
        self.preprocessor.take_line(word, arguments);

        let stays = match (word, arguments) {
            ("#if" | "#ifdef" | "#ifndef", _) => {
                let is_undecided = self.is_compiled() && self.preprocessor.is_branch_unknown();
                self.undecided.push(is_undecided);
                is_undecided
            }
            ("#elif" | "#else", _) => self.undecided.last() == Some(&true),
            ("#endif", _) => self.undecided.pop() == Some(true),
            _ if !self.is_compiled() => false,
            ("#pragma", [once]) if &*once.key == "once" => {
                self.included.insert(file_name);
                false
            }
            ("#include", [header]) => !self.include(header, file_name, depth),
            _ => true,
        };
        if stays {
            self.tokens.extend(line.iter().map(Token::copy));
        }
    }

    /// Returns whether the line that includes the header can go.
    fn include(&mut self, header: &'t Token, including_file: &str, depth: usize) -> bool {
        let Some(file) = self.project_file(header, including_file) else {
            let is_certain = self.preprocessor.presence() == Presence::Present;
            return is_certain && !self.included.insert(&header.text);
        };

        if depth < DEEPEST && !self.included.contains(&*file[0].text) {
            self.write_file(file, depth + 1);
        }
        true
    }

    /// The file beside the one that includes it, or else any whose path ends in that way.
    fn project_file(&self, header: &Token, including_file: &str) -> Option<&'t [Token]> {
        let written = header.text.trim_matches(['"', '<', '>']);
        let beside = super::normalised(&Path::new(including_file).with_file_name(written));
        let path_of = |file: &'t [Token]| Path::new(&*file[0].text);

        let mut files = self.files.iter().copied();
        if let Some(file) = files.clone().find(|file| path_of(file) == beside) {
            return Some(file);
        }
        if let Some(file) = files.clone().find(|file| path_of(file).ends_with(written)) {
            return Some(file);
        }

        let goes_upwards = written.starts_with("..");
        files
            .find(|file| goes_upwards && text::base_name(&file[0].text) == text::base_name(written))
    }
}

fn line_length(rest: &[Token]) -> usize {
    let end = rest.iter().position(|token| token.kind == TokenKind::Break);
    end.map_or(rest.len(), |end| end + 1)
}

/// What a header holds between `#ifndef NAME`, `#define NAME` and the last `#endif`.
fn inside_guard(content: &[Token]) -> Option<&[Token]> {
    let [ifndef, tested, _, define, defined, ..] = content else {
        return None;
    };
    if &*ifndef.key != "#ifndef" || &*define.key != "#define" || tested.key != defined.key {
        return None;
    }

    let mut open = 0;
    let end = content.iter().position(|token| {
        open += i32::from(token.key.starts_with("#if")) - i32::from(&*token.key == "#endif");
        open == 0
    })?;

    // The macro's definition stays, since other conditions may ask for it.
    let is_last_line = end + line_length(&content[end..]) == content.len();
    is_last_line.then_some(&content[3..end])
}
