//! What one source file asks of others, and what it offers them: headers, Fortran modules, routines
//! and a main program.

use super::{Dialect, Names, NodeKind, SourceFile, SymbolKind, Token, TokenKind, Tree};
use regex::regex;

/// The headers and Fortran modules that a file names. Conditions are not followed, so these may be
/// more than a build needs.
#[derive(Default)]
pub struct References {
    pub includes: Vec<Include>,
    /// It names a header through a macro, or asks whether one is there.
    pub has_computed_include: bool,
    /// In lower case, with its submodules.
    pub modules_defined: Vec<String>,
    /// In lower case, with the parents of its submodules.
    pub modules_used: Vec<String>,
}

/// A line that includes another file.
pub struct Include {
    pub name: String,
    /// It is in quotes, so it is looked for beside the file too.
    pub is_quoted: bool,
}

impl References {
    pub fn of(bytes: &[u8], dialect: Dialect) -> Self {
        let tokens = super::lex("", bytes, dialect);
        let mut references = Self::default();

        let opens_line = |last: &Token, next: &Token| {
            matches!(last.kind, TokenKind::File | TokenKind::Break) || next.kind == TokenKind::Hash
        };
        for line in tokens.chunk_by(|last, next| !opens_line(last, next)) {
            references.read_line(line);
        }
        references.has_computed_include |=
            tokens.iter().any(|token| &*token.key == "__has_include");
        references
    }

    /// The names that it includes in quotes, without the headers that every compiler has.
    pub fn own_headers(self) -> impl Iterator<Item = String> {
        let standard =
            regex!(r"^(?:omp|openacc|mpif?|math|std\w+|string|assert|time)(?:_lib)?\.h$");
        let own = self
            .includes
            .into_iter()
            .filter(|include| include.is_quoted && !standard.is_match(&include.name));
        own.map(|include| include.name)
    }

    fn read_line(&mut self, line: &[Token]) {
        let keys: Vec<&str> = line.iter().map(|token| &*token.key).collect();
        let is_fortran = line[0].dialect.is_fortran();

        match keys[..] {
            ["#include" | "#include_next" | "#embed" | "include", _, ..]
                if line[1].kind == TokenKind::Text =>
            {
                self.includes.push(Include {
                    name: line[1].text.trim_matches(['"', '\'', '<', '>']).into(),
                    is_quoted: !line[1].text.starts_with('<'),
                });
            }
            ["#include", ..] => self.has_computed_include = true,
            _ if !is_fortran => {}
            ["module", name, "\n"] => self.modules_defined.push(name.into()),
            ["submodule", "(", ref parents @ .., ")", name, "\n"] => {
                self.modules_defined.push(name.into());
                self.modules_used
                    .extend(parents.iter().step_by(2).map(|&parent| parent.into()));
            }
            ["use", ",", "non_intrinsic", "::", name, ..]
            | ["use", "::", name, ..]
            | ["use", name, "," | "\n", ..] => {
                self.modules_used.push(name.into());
            }
            _ => {}
        }
    }
}

impl SourceFile {
    pub fn has_main_program(&self, dialect: Dialect) -> bool {
        let tokens = self.tokens(dialect);
        if !dialect.is_fortran() {
            return tokens
                .array_windows()
                .any(|[name, next]| &*name.key == "main" && &*next.key == "(");
        }

        // A main program needs no first line. But a macro before a module also reads as the start of
        // one, and then no `end` closes it.
        let tree = Tree::parse(&tokens);
        let mut programs = tree.nodes_of(NodeKind::Program);
        programs.any(|node| {
            let own_lines = tree.own_spans(node);
            own_lines.iter().any(|line| {
                matches!(tree.key(line.start), "program" | "end" | "endprogram")
                    || tree.key(line.start + 1) == "end"
            })
        })
    }

    /// The routines and variables that seem to have their definitions here, in lower case. With
    /// doubt, a name is among them.
    pub fn names_defined(&self, dialect: Dialect) -> Vec<String> {
        let tokens = self.tokens(dialect);
        let tree = Tree::parse(&tokens);
        let mut positions = Vec::new();

        for node in tree.nodes_of(NodeKind::Procedure) {
            let holder = node
                .parent
                .map_or("", |parent| tree.key(tree.nodes[parent].span.start));
            if !matches!(holder, "interface" | "abstract") {
                let head = tree.head_of(node);
                positions.extend(tree.outside_brackets(head));
            }
        }

        for symbol in Names::of(&tree).symbols {
            let name = symbol.declarations[0].name;
            if symbol.kind == SymbolKind::Variable
                && tree.key(tree.node_at(name).span.start) != "extern"
            {
                positions.push(name);
            }
        }

        let words = positions
            .into_iter()
            .filter(|&position| tree.is_word(position));
        words
            .map(|position| tree.key(position).to_lowercase())
            .collect()
    }
}
