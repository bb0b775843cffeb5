//! Finds the declarations of C and C++ that a program does not reach, through any chain of uses.

use super::{
    Edit, Parsed,
    declarations::{Need, OuterDeclaration, outer_declarations},
};
use crate::source::{NodeKind, Span, Token, TokenKind};
use foldhash::HashSet;
use itertools::Either;

/// What becomes of the constructors, operators and the like of a class that stays.
#[derive(Clone, Copy, PartialEq)]
pub enum UnnamedMembers {
    Keep,
    Drop,
}

/// What has been reached so far.
struct Reach<'r, 't> {
    reading: &'r Parsed<'t>,
    declarations: Vec<OuterDeclaration<'t>>,
    is_reached: Vec<bool>,
    /// The words of the declarations that are reached.
    words: HashSet<&'t str>,
    /// The names of the program's own classes.
    classes: HashSet<&'t str>,
    /// For each token, whether it is about to go, so that it uses nothing.
    is_cut: Vec<bool>,
}

/// The declarations that are left without a use after an edit. A class stands for its members.
///
/// `main`, the directives outside functions and the lines that the compiler blames count as used.
pub fn unreached(reading: &Parsed, after: &Edit, unnamed: UnnamedMembers) -> Vec<Span> {
    let mut reach = Reach::new(reading, after);

    let mut has_grown = true;
    while has_grown {
        has_grown = false;
        for number in 0..reach.declarations.len() {
            if !reach.is_reached[number] && reach.is_needed(&reach.declarations[number], unnamed) {
                reach.take(number);
                has_grown = true;
            }
        }
    }

    let mut spans = Vec::new();
    for (declaration, &is_reached) in reach.declarations.iter().zip(&reach.is_reached) {
        if !is_reached && reach.has_its_class(declaration) {
            spans.push(reading.tree.nodes[declaration.node].span.clone());
        }
    }
    spans
}

/// The words that a token uses. A string may be a directive, on its way to `_Pragma`.
pub fn words_of(token: &Token) -> impl Iterator<Item = &str> {
    let is_directive = token.kind == TokenKind::Text
        && (token.text.starts_with("\"omp") || token.text.starts_with("\"acc"));
    if is_directive {
        let is_separator = |sign: char| !sign.is_alphanumeric() && sign != '_';
        Either::Left(token.text.split(is_separator))
    } else {
        Either::Right(token.is_word().then_some(&*token.key).into_iter())
    }
}

impl<'r, 't> Reach<'r, 't> {
    fn new(reading: &'r Parsed<'t>, edit: &Edit) -> Self {
        let tree = &reading.tree;
        let declarations = outer_declarations(tree);

        let mut is_cut = vec![false; tree.tokens.len()];
        for change in &edit.changes {
            is_cut[change.span.clone()].fill(true);
        }

        let mut classes = HashSet::default();
        for declaration in &declarations {
            if let Need::ByName(names) = &declaration.need
                && tree.nodes[declaration.node].kind == NodeKind::Record
            {
                classes.extend(names);
            }
        }

        Self {
            reading,
            is_reached: vec![false; declarations.len()],
            declarations,
            words: HashSet::default(),
            classes,
            is_cut,
        }
    }

    fn has_its_class(&self, declaration: &OuterDeclaration) -> bool {
        declaration.class.is_none_or(|class| self.is_reached[class])
    }

    fn is_needed(&self, declaration: &OuterDeclaration, unnamed: UnnamedMembers) -> bool {
        let tree = &self.reading.tree;
        let node = &tree.nodes[declaration.node];
        if self.reading.is_blamed(&node.span) {
            return true;
        }

        let is_wanted = match &declaration.need {
            Need::Always => true,
            Need::ByName(names) => names.iter().any(|name| self.words.contains(name)),
            Need::Unnamed => unnamed == UnnamedMembers::Keep,
        };
        is_wanted && self.has_its_class(declaration) && self.has_its_operands(declaration)
    }

    /// An operator, or a member that is defined outside its class, is of no use without the class.
    fn has_its_operands(&self, declaration: &OuterDeclaration) -> bool {
        let tree = &self.reading.tree;
        let node = &tree.nodes[declaration.node];
        if declaration.class.is_some() || node.kind != NodeKind::Procedure {
            return true;
        }

        let head = tree.head_of(node);
        let Some(parameters) = tree.find(head.clone(), &["("]) else {
            return true;
        };
        let naming_part = match declaration.need {
            Need::Unnamed if tree.find(head.clone(), &["operator"]).is_some() => {
                parameters..tree.after(parameters)
            }
            _ if tree.key(parameters - 2) == "::" => {
                let class_end = parameters - 3;
                let arguments = tree.group_ending(class_end);
                let class = arguments.map_or(class_end, |arguments| arguments.start - 1);
                class..class + 1
            }
            _ => return true,
        };

        naming_part
            .map(|position| tree.key(position))
            .all(|word| !self.classes.contains(word) || self.words.contains(word))
    }

    fn take(&mut self, number: usize) {
        self.is_reached[number] = true;
        let tree = &self.reading.tree;
        let node = &tree.nodes[self.declarations[number].node];

        // A class's members are declarations of their own.
        let spans = match node.kind {
            NodeKind::Record => tree.own_spans(node),
            _ => vec![node.span.clone()],
        };
        for position in spans.into_iter().flatten() {
            if !self.is_cut[position] {
                self.words.extend(words_of(&tree.tokens[position]));
            }
        }
    }
}
