//! A program's statements, and the blocks and directives that hold them.

use super::{
    Dialect, Token, TokenKind,
    brackets::{self, Partners},
    parse_c, parse_fortran,
};
use std::ops::Range;

/// Blocks that lie deeper than this are read as plain statements.
pub(super) const DEEPEST: usize = 200;

/// Positions in the list of tokens.
pub type Span = Range<usize>;

/// A position in the list of nodes.
pub type NodeId = usize;

/// What sort of statement or block a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    File,
    /// A statement or a declaration. Its children are the statements of its lambdas.
    Simple,
    Preprocessor,
    /// One that stands alone.
    Directive,
    /// A directive with the one statement that it needs, such as a loop.
    Construct,
    /// A directive with the statements up to its `end`.
    Region,
    /// Such as `{ … }`.
    Block,
    Branch,
    Loop,
    Procedure,
    /// Fortran's main program.
    Program,
    /// A namespace, a module or an interface.
    Scope,
    /// A struct, a class or a derived type.
    Record,
}

/// A statement, or a block or directive with the statements that it holds.
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
    pub children: Vec<NodeId>,
    pub parent: Option<NodeId>,
}

/// A program's statements, and the blocks and directives that hold them.
pub struct Tree<'t> {
    pub tokens: &'t [Token],
    /// Children come before their parents.
    pub nodes: Vec<Node>,
    partners: Partners,
    /// For each token, the innermost node that has it.
    owners: Vec<NodeId>,
}

impl<'t> Tree<'t> {
    pub fn parse(tokens: &'t [Token]) -> Self {
        let mut tree = Self {
            tokens,
            nodes: Vec::new(),
            partners: brackets::partners(tokens),
            owners: vec![0; tokens.len()],
        };

        let mut start = 0;
        for file in super::by_file(tokens) {
            let content = start + 1..start + file.len();
            let children = match file[0].dialect {
                Dialect::C => parse_c::statements(&mut tree, content.clone(), 0),
                Dialect::Plain => tree.add_lines(content.clone()),
                _ => parse_fortran::units(&mut tree, content.clone()),
            };
            tree.add(NodeKind::File, start..content.end, children);
            start = content.end;
        }

        for (id, node) in tree.nodes.iter().enumerate().rev() {
            tree.owners[node.span.clone()].fill(id);
        }
        tree
    }

    pub(super) fn add(&mut self, kind: NodeKind, span: Span, children: Vec<NodeId>) -> NodeId {
        let id = self.nodes.len();
        for &child in &children {
            self.nodes[child].parent = Some(id);
        }

        self.nodes.push(Node {
            kind,
            span,
            children,
            parent: None,
        });
        id
    }

    fn add_lines(&mut self, content: Span) -> Vec<NodeId> {
        let mut lines = Vec::new();
        let mut start = content.start;
        while start < content.end {
            let line = self.line_from(start);
            start = line.end;
            lines.push(self.add(NodeKind::Simple, line, Vec::new()));
        }
        lines
    }

    /// Empty past the end.
    pub fn key(&self, position: usize) -> &'t str {
        self.tokens.get(position).map_or("", |token| &token.key)
    }

    pub fn is_word(&self, position: usize) -> bool {
        self.tokens.get(position).is_some_and(Token::is_word)
    }

    pub fn is_fortran(&self, position: usize) -> bool {
        self.tokens[position].dialect.is_fortran()
    }

    pub fn owner(&self, position: usize) -> NodeId {
        self.owners[position]
    }

    pub fn node_at(&self, position: usize) -> &Node {
        &self.nodes[self.owners[position]]
    }

    pub fn nodes_of(&self, kind: NodeKind) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |node| node.kind == kind)
    }

    /// A node's first part that is no child's, such as the head of a loop.
    pub fn head_of(&self, node: &Node) -> Span {
        self.own_spans(node).into_iter().next().unwrap_or_default()
    }

    /// Whether C allows only one statement where this node stands.
    pub fn is_lone_body(&self, node: &Node) -> bool {
        let parent = self.parent_kind(node);
        matches!(
            parent,
            Some(NodeKind::Loop | NodeKind::Branch | NodeKind::Construct)
        )
    }

    pub fn parent_kind(&self, node: &Node) -> Option<NodeKind> {
        Some(self.nodes[node.parent?].kind)
    }

    /// The brackets that open at this position, with all that they hold.
    pub fn group(&self, position: usize) -> Option<Span> {
        let closer = (*self.partners.get(position)?)?;
        (closer > position).then_some(position..closer + 1)
    }

    /// The brackets that close at this position.
    pub fn group_ending(&self, position: usize) -> Option<Span> {
        let opener = (*self.partners.get(position)?)?;
        (opener < position).then_some(opener..position + 1)
    }

    /// The position after this token, or after the brackets that it opens.
    pub fn after(&self, position: usize) -> usize {
        self.group(position).map_or(position + 1, |group| group.end)
    }

    /// The positions in a span, without those that its brackets hold or close.
    pub fn outside_brackets(&self, span: Span) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(span.start), |&position| Some(self.after(position)))
            .take_while(move |&position| position < span.end)
    }

    /// The first of these keys outside brackets.
    pub fn find(&self, span: Span, keys: &[&str]) -> Option<usize> {
        self.outside_brackets(span)
            .find(|&position| keys.contains(&self.key(position)))
    }

    /// The parts between its commas. None is empty.
    pub fn items(&self, span: Span) -> Vec<Span> {
        let mut items = Vec::new();
        let mut start = span.start;
        for position in self.outside_brackets(span.clone()) {
            if self.key(position) == "," {
                items.push(start..position);
                start = position + 1;
            }
        }

        items.push(start..span.end);
        items.retain(|item| !item.is_empty());
        items
    }

    /// The items inside the brackets that open at this position.
    pub fn items_in(&self, opener: usize) -> Vec<Span> {
        self.items(opener + 1..self.after(opener) - 1)
    }

    /// Up to and with the next break, but within the file.
    pub fn line_from(&self, start: usize) -> Span {
        for (position, token) in self.tokens.iter().enumerate().skip(start) {
            match token.kind {
                TokenKind::Break => return start..position + 1,
                TokenKind::File if position > start => return start..position,
                _ => {}
            }
        }
        start..self.tokens.len()
    }

    /// The parts of a node that are none of its children's, such as a loop's two ends.
    pub fn own_spans(&self, node: &Node) -> Vec<Span> {
        let mut spans = Vec::new();
        let mut start = node.span.start;
        for &child in &node.children {
            spans.push(start..self.nodes[child].span.start);
            start = self.nodes[child].span.end;
        }

        spans.push(start..node.span.end);
        spans.retain(|span| !span.is_empty());
        spans
    }

    /// The tokens on one line, as their author spaced them.
    pub fn text(&self, span: Span) -> String {
        super::token::joined_text(&self.tokens[span])
    }

    pub fn has_main(&self) -> bool {
        self.nodes.iter().any(|node| match node.kind {
            NodeKind::Program => true,
            NodeKind::Procedure => self.find(node.span.clone(), &["main"]).is_some(),
            _ => false,
        })
    }
}
