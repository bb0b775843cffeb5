//! Writes a tree out as files, indented as a person would.

use super::{Dialect, Gap, Node, NodeKind, SourceFile, Span, Token, TokenKind, Tree};

/// A longer statement is broken where its author broke it.
const WIDTH: usize = 80;

const FIXED_WIDTH: usize = 72;
const FREE_WIDTH: usize = 132;

/// Deeper blocks are indented no further.
const DEEPEST_INDENT: usize = 10;

/// A file as it has been written out.
#[derive(Clone, Debug)]
pub struct Printed {
    pub file: SourceFile,
    /// For each line, the id of the first token of its statement.
    pub line_starts: Vec<u32>,
}

struct Printer<'t> {
    tree: &'t Tree<'t>,
    printed: Printed,
    line: Vec<&'t Token>,
    /// That of `line`.
    level: usize,
}

pub fn print(tree: &Tree) -> Vec<Printed> {
    let mut files = Vec::new();
    for node in tree.nodes_of(NodeKind::File) {
        let file = SourceFile::new(tree.tokens[node.span.start].text.to_string(), Vec::new());
        let mut printer = Printer {
            tree,
            printed: Printed {
                file,
                line_starts: Vec::new(),
            },
            line: Vec::new(),
            level: 0,
        };

        printer.write_node(node, 0);
        printer.finish_line();
        files.push(printer.printed);
    }
    files
}

impl<'t> Printer<'t> {
    fn write_node(&mut self, node: &Node, level: usize) {
        let is_control = matches!(node.kind, NodeKind::Branch | NodeKind::Loop);
        let is_headless = node
            .children
            .first()
            .is_some_and(|&first| self.tree.nodes[first].span.start == node.span.start);
        let is_flat = is_headless
            || matches!(
                node.kind,
                NodeKind::File | NodeKind::Construct | NodeKind::Region
            );

        let mut done = node.span.start;
        let mut follows_unit = false;
        for child in node.children.iter().map(|&child| &self.tree.nodes[child]) {
            self.write_tokens(done..child.span.start, level);
            done = child.span.end;

            // Such as `for (…) {` and `else if`.
            let is_else_if =
                child.kind == NodeKind::Branch && self.tree.key(child.span.start - 1) == "else";
            if is_control
                && !self.tree.is_fortran(node.span.start)
                && (child.kind == NodeKind::Block || is_else_if)
            {
                self.write_node(child, level);
                continue;
            }

            self.finish_line();
            let is_unit = node.kind == NodeKind::File && !child.children.is_empty();
            if (is_unit || follows_unit) && !self.printed.line_starts.is_empty() {
                self.write_line("", 0);
            }
            follows_unit = is_unit;

            self.write_node(child, level + usize::from(!is_flat));
            self.finish_line();
        }
        self.write_tokens(done..node.span.end, level);
    }

    fn write_tokens(&mut self, span: Span, level: usize) {
        for token in &self.tree.tokens[span] {
            if matches!(
                token.kind,
                TokenKind::Hash | TokenKind::Sentinel | TokenKind::Break
            ) {
                self.finish_line();
            }
            if self.line.is_empty() {
                self.level = level.min(DEEPEST_INDENT);
            }
            if !matches!(token.kind, TokenKind::File | TokenKind::Break) {
                self.line.push(token);
            }
        }
    }

    fn finish_line(&mut self) {
        let tokens = std::mem::take(&mut self.line);
        let Some(first) = tokens.first() else {
            return;
        };

        let indent = "  ".repeat(self.level);
        let lines = match first.dialect {
            _ if first.kind == TokenKind::Hash => vec![joined(&tokens)],
            Dialect::Plain => vec![tokens.iter().map(|token| &*token.text).collect()],
            Dialect::FixedFortran => fixed_lines(&tokens, &indent),
            Dialect::C | Dialect::FreeFortran => free_lines(&tokens, &indent),
        };
        for line in lines {
            self.write_line(&line, first.id);
        }
    }

    fn write_line(&mut self, line: &str, first_token: u32) {
        self.printed.file.bytes.extend(line.bytes().chain([b'\n']));
        self.printed.line_starts.push(first_token);
    }
}

fn joined(tokens: &[&Token]) -> String {
    let mut text = String::new();
    let mut previous = "(";
    for token in tokens {
        let is_tight = matches!(previous, "(" | "[")
            || matches!(&*token.key, ")" | "]" | "," | ";")
            || (previous == "{" && &*token.key == "}");
        if token.gap != Gap::None && !is_tight {
            text.push(' ');
        }
        text += &token.text;
        previous = &token.key;
    }
    text
}

fn free_lines(tokens: &[&Token], indent: &str) -> Vec<String> {
    let first = tokens[0];
    let is_directive = first.kind == TokenKind::Sentinel;
    let is_c = first.dialect == Dialect::C;
    let indent = if is_directive && is_c { "" } else { indent };

    let mut lines = vec![format!("{indent}{}", joined(tokens))];
    if lines[0].len() > WIDTH {
        let ending = if !is_c {
            " &"
        } else if is_directive {
            " \\"
        } else {
            ""
        };
        let opening = if is_directive && !is_c {
            format!("{}& ", first.text)
        } else {
            "    ".into()
        };

        lines.clear();
        for part in tokens.chunk_by(|_, next| next.gap != Gap::Line) {
            if let Some(last) = lines.last_mut() {
                *last += ending;
            }
            let opening = if lines.is_empty() { "" } else { &opening };
            lines.push(format!("{indent}{opening}{}", joined(part)));
        }
    }

    // The author's line may have been within the limit only without our indent.
    for line in lines.iter_mut().filter(|line| line.len() > FREE_WIDTH) {
        *line = line.trim_start().into();
    }
    lines
}

/// Blanks mean nothing in fixed form, so a line may be broken anywhere.
fn fixed_lines(tokens: &[&Token], indent: &str) -> Vec<String> {
    let first = tokens[0];
    let is_directive = first.kind == TokenKind::Sentinel;
    let before_mark = if is_directive { &first.text } else { "     " };

    let mut rest = if is_directive {
        joined(tokens)
    } else if first.kind == TokenKind::Number {
        format!("{:>5} {indent}{}", first.text, joined(&tokens[1..]))
    } else {
        format!("      {indent}{}", joined(tokens))
    };

    let mut lines = Vec::new();
    while rest.len() > FIXED_WIDTH {
        let full = rest.floor_char_boundary(FIXED_WIDTH);
        let has_string = tokens.iter().any(|token| token.kind == TokenKind::Text);
        let blank = rest[..full]
            .rfind(' ')
            .filter(|&blank| blank > FIXED_WIDTH / 2 && !has_string);

        let tail = rest.split_off(blank.unwrap_or(full));
        lines.push(rest);
        rest = format!("{before_mark}&{tail}");
    }
    lines.push(rest);
    lines
}
