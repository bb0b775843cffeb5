//! Edits that simplify expressions: a constant for the whole, or one operand for two.

use super::{Edit, FailingStage, Parsed};
use crate::source::{Dialect, Gap, NodeKind, Span, Token, TokenKind, Tree};
use std::cmp::Reverse;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 7] = [
    &["?"],
    &["||", ".or."],
    &["&&", ".and."],
    &["|", "^", "&"],
    &[
        "==", "!=", "/=", "<", "<=", ">", ">=", ".eq.", ".ne.", ".lt.", ".le.", ".gt.", ".ge.",
    ],
    &["<<", "+", "-", "//"],
    &["*", "/", "%", "**"],
];

const ASSIGNMENTS: [&str; 9] = ["=", "=>", "+=", "-=", "*=", "%=", "&=", "|=", "^="];

/// Expressions that lie deeper wait until those around them are simpler.
const DEEPEST: usize = 50;

struct Lister<'r> {
    tree: &'r Tree<'r>,
    edits: Vec<Edit>,
    depth: usize,
}

pub fn simplifications(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut lister = Lister {
        tree,
        edits: Vec::new(),
        depth: 0,
    };

    for (id, node) in tree.nodes.iter().enumerate() {
        let first = &tree.tokens[node.span.start];
        let is_code = matches!(
            node.kind,
            NodeKind::Simple | NodeKind::Loop | NodeKind::Branch
        );
        let is_directive = first.kind == TokenKind::Sentinel && node.kind != NodeKind::Program;
        if first.dialect == Dialect::Plain || matches!(&*first.key, "implicit" | "use" | "format") {
            continue;
        }

        let head = tree.head_of(node);
        if reading.names.declaring.contains(&id) && node.kind == NodeKind::Simple {
            let lists = reading.names.held_lists(head);
            for list in lists.filter(|list| list.holder.as_ref() == Some(&node.span)) {
                for declarator in &list.items {
                    lister.declarator(declarator.clone(), reading.failing_stage);
                }
            }
        } else if node.kind == NodeKind::Loop {
            lister.loop_head(head);
        } else if is_code {
            lister.statement(head);
        } else if is_directive && reading.failing_stage == FailingStage::Build {
            lister.clause_items(reading, tree.line_from(head.start));
        }
    }

    lister.edits.sort_by_key(|edit| Reverse(edit.size()));
    lister.edits
}

impl Lister<'_> {
    fn declarator(&mut self, span: Span, failing_stage: FailingStage) {
        let sign = self.tree.find(span.clone(), &ASSIGNMENTS);
        self.arguments(span.start..sign.unwrap_or(span.end));

        if let Some(sign) = sign {
            if failing_stage == FailingStage::Build {
                self.edits.push(Edit::cut(sign..span.end));
            }
            self.value(sign + 1..span.end);
        }
    }

    /// A loop keeps its form, which a directive may need.
    fn loop_head(&mut self, head: Span) {
        let tree = self.tree;
        let inside = tree
            .group(head.start + 1)
            .map_or(head.start..head.end - 1, |group| {
                group.start + 1..group.end - 1
            });

        let mut start = None;
        for position in tree.outside_brackets(inside.clone()).chain([inside.end]) {
            let key = tree.key(position);
            if (position == inside.end || matches!(key, "," | ";"))
                && let Some(start) = start.take()
            {
                self.value(start..position);
            }
            if start.is_none()
                && (matches!(key, "=" | "<" | "<=" | ">" | ">=")
                    || (key == "," && tree.is_fortran(position)))
            {
                start = Some(position + 1);
            }
        }
    }

    fn statement(&mut self, head: Span) {
        let tree = self.tree;
        let mut span = head.start..tree.find(head.clone(), &[";", "\n"]).unwrap_or(head.end);

        // Fortran's `if (…) statement` is one line.
        if tree.key(span.start) == "if"
            && let Some(condition) = tree.group(span.start + 1)
        {
            self.value(condition.start + 1..condition.end - 1);
            if tree.node_at(span.start).kind == NodeKind::Simple {
                self.edits.push(Edit::cut(span.start..condition.end));
            }
            span.start = condition.end;
        }

        if let Some(sign) = tree.find(span.clone(), &ASSIGNMENTS) {
            self.arguments(span.start..sign);
            self.value(sign + 1..span.end);
        } else if tree.key(span.start) == "return" {
            self.value(span.start + 1..span.end);
        } else {
            for item in tree.items(span.clone()).into_iter().skip(1) {
                self.edits.push(Edit::cut(item.start - 1..item.end));
            }
            self.arguments(span);
        }
    }

    fn clause_items(&mut self, reading: &Parsed, line: Span) {
        for list in reading.names.held_lists(line) {
            for item in &list.items {
                let section = self.tree.group_ending(item.end - 1);
                let section = section.filter(|group| group.start > item.start);
                self.edits.extend(section.map(Edit::cut));
                self.arguments(item.clone());
            }
        }
    }

    /// What the brackets in a span hold.
    fn arguments(&mut self, span: Span) {
        let tree = self.tree;
        for opener in tree
            .outside_brackets(span)
            .filter(|&opener| tree.group(opener).is_some() && tree.key(opener) != "<")
        {
            let items = tree.items_in(opener);
            for item in &items {
                if items.len() > 1 && tree.key(opener) == "{" {
                    self.edits.push(Edit::cut(item.clone()));
                }

                // The colon of `a ? b : c` is no range.
                let mut colon_of_range = None;
                if tree.find(item.clone(), &["?"]).is_none() {
                    colon_of_range = tree.find(item.clone(), &[":"]);
                }

                match colon_of_range {
                    Some(colon) if item.len() > 1 => {
                        let end = colon + usize::from(tree.is_fortran(colon));
                        self.edits.push(Edit::cut(item.start..end));
                        self.value(item.start..colon);
                        self.value(colon + 1..item.end);
                    }
                    _ => self.value(item.clone()),
                }
            }
        }
    }

    fn value(&mut self, span: Span) {
        let tree = self.tree;
        let is_simplest = span.len() == 1 && !tree.is_word(span.start);
        if span.is_empty() || is_simplest || self.depth > DEEPEST {
            return;
        }

        let one = Edit::respell(tree, span.clone(), TokenKind::Number, "1");
        self.edits.push(one);

        self.depth += 1;
        match loosest_operator(tree, &span) {
            Some(sign) => self.operands(span, sign),
            None => self.primary(span),
        }
        self.depth -= 1;
    }

    fn operands(&mut self, span: Span, sign: usize) {
        if self.tree.key(sign) == "?"
            && let Some(colon) = self.tree.find(sign..span.end, &[":"])
        {
            self.edits
                .push(Edit::cut_all([span.start..sign + 1, colon..span.end]));
            self.edits.push(Edit::cut(span.start..colon + 1));
            self.value(span.start..sign);
            self.value(sign + 1..colon);
            self.value(colon + 1..span.end);
            return;
        }

        self.edits.push(Edit::cut(sign..span.end));
        self.edits.push(Edit::cut(span.start..sign + 1));
        self.value(span.start..sign);
        self.value(sign + 1..span.end);
    }

    /// A call gives way to one of its arguments, and a sign or a cast goes.
    fn primary(&mut self, span: Span) {
        let tree = self.tree;
        let after_first = tree.after(span.start);
        if tree.tokens[span.start].kind == TokenKind::Sign && after_first < span.end {
            self.edits.push(Edit::cut(span.start..after_first));
            return self.value(after_first..span.end);
        }

        if let Some(group) = tree
            .group_ending(span.end - 1)
            .filter(|group| tree.key(group.start) == "(" && group.start >= span.start)
        {
            for item in tree.items_in(group.start) {
                self.edits
                    .push(Edit::cut_all([span.start..item.start, item.end..span.end]));
            }
        }
        self.arguments(span);
    }
}

fn loosest_operator(tree: &Tree, span: &Span) -> Option<usize> {
    let is_binary = |position: usize| {
        let follows_operand = tree.tokens[position - 1].kind != TokenKind::Sign
            || tree.group_ending(position - 1).is_some();
        let selects_member = tree.key(position) == "%" && tree.is_fortran(position);
        position > span.start
            && follows_operand
            && !selects_member
            && tree.group(position).is_none()
    };

    for level in OPERATORS {
        let mut signs = tree
            .outside_brackets(span.clone())
            .filter(|&position| level.contains(&tree.key(position)) && is_binary(position));
        let sign = match level {
            ["?"] => signs.next(),
            _ => signs.last(),
        };
        if sign.is_some() {
            return sign;
        }
    }
    None
}

/// A copy of an expression that can stand in the place of a name.
pub fn as_operand(tree: &Tree, span: Span) -> Vec<Token> {
    let mut tokens: Vec<Token> = tree.tokens[span.clone()].iter().map(Token::copy).collect();
    let needs_brackets =
        loosest_operator(tree, &span).is_some() || matches!(tree.key(span.start), "&" | "*" | "-");

    if needs_brackets && let Some(first) = tokens.first().cloned() {
        let bracket = |text| Token::new(TokenKind::Sign, text, first.dialect, Gap::None);
        tokens.insert(0, bracket("("));
        tokens.push(bracket(")"));
    }
    tokens
}

/// A name with what belongs to it, such as all of `*a->b[i].c` for `b`.
pub fn operand_around(tree: &Tree, name: usize) -> Span {
    let selectors = tree.tokens[name].dialect.member_signs();
    let limits = &tree.node_at(name).span;
    let mut span = name..name + 1;

    while span.start > limits.start + 1 && selectors.contains(&tree.key(span.start - 1)) {
        span.start -= 2;
        while let Some(group) = tree.group_ending(span.start) {
            let before = group.start - 1;
            let is_indexed = tree.is_word(before) || tree.group_ending(before).is_some();
            span.start = group.start - usize::from(is_indexed);
            if span.start == group.start {
                break;
            }
        }
    }

    let is_prefix = |position: usize| {
        matches!(tree.key(position), "*" | "&")
            && tree.tokens[position - 1].kind == TokenKind::Sign
            && !matches!(tree.key(position - 1), ")" | "]")
    };
    while !tree.is_fortran(name) && span.start > limits.start && is_prefix(span.start - 1) {
        span.start -= 1;
    }

    loop {
        if selectors.contains(&tree.key(span.end)) && tree.is_word(span.end + 1) {
            span.end += 2;
        } else if tree.group(span.end).is_some()
            && tree.key(span.end) != "{"
            && span.end < limits.end
        {
            span.end = tree.after(span.end);
        } else {
            return span.start.max(limits.start)..span.end.min(limits.end);
        }
    }
}
