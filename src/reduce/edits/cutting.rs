//! Applies edits, and with them removes what would be left dangling: the uses of a name, an argument
//! whose parameter is gone, an empty clause, a directive without its statement.

use super::{Edit, Parsed, Splice, Uses, expressions::operand_around};
use crate::source::{
    Dialect, Gap, Names, NodeKind, Span, Symbol, SymbolKind, Token, TokenKind, Tree,
};
use std::collections::BTreeMap;

struct Cutting<'r> {
    tree: &'r Tree<'r>,
    names: &'r Names,
    uses: Uses,
    is_cut: Vec<bool>,
    cut_count: usize,
    /// By the position of the first token that they replace.
    inserts: BTreeMap<usize, Vec<Token>>,
}

pub fn apply(reading: &Parsed, edits: &[&Edit]) -> Vec<Token> {
    let mut cutting = Cutting {
        tree: &reading.tree,
        names: &reading.names,
        uses: edits.iter().map(|edit| edit.uses).max().unwrap_or_default(),
        is_cut: vec![false; reading.tree.tokens.len()],
        cut_count: 0,
        inserts: BTreeMap::new(),
    };
    for Splice { span, with } in edits.iter().flat_map(|edit| &edit.changes) {
        cutting.replace(span.clone(), with.clone());
    }

    let mut settled_at = None;
    while settled_at != Some(cutting.cut_count) {
        settled_at = Some(cutting.cut_count);
        cutting.follow_symbols();
        cutting.follow_parameters();
        cutting.follow_holders();
    }

    cutting.mend_commas();
    cutting.mend_bodies();
    cutting.into_tokens()
}

impl Cutting<'_> {
    fn cut(&mut self, span: Span) {
        for position in span {
            self.cut_count += usize::from(!self.is_cut[position]);
            self.is_cut[position] = true;
            self.inserts.remove(&position);
        }
    }

    /// Nothing is put into the middle of what is gone.
    fn replace(&mut self, span: Span, with: Vec<Token>) {
        let is_there = span.clone().any(|position| !self.is_cut[position]);
        if is_there || with.is_empty() {
            self.cut(span.clone());
        }
        if is_there && !with.is_empty() {
            self.inserts.insert(span.start, with);
        }
    }

    fn is_gone(&self, span: &Span) -> bool {
        span.clone().all(|position| self.is_cut[position])
            && self.inserts.range(span.clone()).next().is_none()
    }

    fn follow_symbols(&mut self) {
        if self.uses == Uses::Keep {
            return;
        }

        for symbol in &self.names.symbols {
            if !self.is_undeclared(symbol) {
                continue;
            }

            for declaration in &symbol.declarations {
                if !self.is_cut[declaration.name] {
                    self.cut(declaration.span.clone());
                }
            }
            for &position in &symbol.uses {
                if !self.is_cut[position] {
                    self.remove_use(symbol, position);
                }
            }
        }
    }

    /// A Fortran variable needs all its declarations, but it may cease to be an argument.
    fn is_undeclared(&self, symbol: &Symbol) -> bool {
        let mut declarations = symbol.declarations.iter();
        let needs_all = symbol.kind == SymbolKind::Variable
            && self.tree.is_fortran(symbol.declarations[0].name);

        declarations.clone().all(|own| self.is_cut[own.name])
            || (needs_all && declarations.any(|own| self.is_cut[own.name] && !own.is_parameter))
    }

    fn remove_use(&mut self, symbol: &Symbol, position: usize) {
        let tree = self.tree;
        let node = tree.node_at(position);
        let is_fortran = tree.is_fortran(position);

        if let Some(item) = self.names.mentions.get(&position) {
            return self.cut(item.clone());
        }

        match symbol.kind {
            // `#ifdef` may ask for any name.
            _ if node.kind == NodeKind::Preprocessor && tree.key(node.span.start) != "#define" => {}
            SymbolKind::Module if tree.key(position + 1) == "::" && !is_fortran => {
                self.cut(position..position + 2)
            }
            SymbolKind::Type if !is_fortran => self.remove_type(position),
            SymbolKind::Module | SymbolKind::Label | SymbolKind::Type => {
                self.cut(node.span.clone())
            }
            _ => self.remove_value(position),
        }
    }

    fn remove_type(&mut self, position: usize) {
        let tree = self.tree;
        let mut span = position..position + 1;
        while tree.key(span.start - 1) == "::" && tree.is_word(span.start - 2) {
            span.start -= 2;
        }
        if matches!(
            tree.key(span.start - 1),
            "struct" | "union" | "enum" | "typename"
        ) {
            span.start -= 1;
        }
        loop {
            match tree.key(span.end) {
                "<" => span.end = tree.after(span.end),
                "::" => span.end += 2,
                _ => break,
            }
        }

        let node = tree.node_at(position);
        if self.uses == Uses::Drop && node.kind == NodeKind::Simple && node.children.is_empty() {
            self.cut(node.span.clone());
        } else {
            let int = tree.tokens[span.start].with_text(TokenKind::Word, "int");
            self.replace(span.start..span.end.min(node.span.end), vec![int]);
        }
    }

    fn remove_value(&mut self, position: usize) {
        let tree = self.tree;
        let node = tree.node_at(position);
        let operand = operand_around(tree, position);
        let before = tree.key(operand.start - 1);
        let after = tree.key(operand.end);

        let is_fortran = tree.is_fortran(position);
        if is_fortran && let Some(selector) = kind_selector(tree, &operand) {
            return self.cut(selector);
        }

        let is_assigned = is_assignment_sign(after) || matches!(before, "++" | "--" | "call");
        let is_statement =
            node.kind == NodeKind::Simple && !self.names.declaring.contains(&tree.owner(position));
        let is_needed = tree.key(node.span.start) == "return" || !node.children.is_empty();
        let goes_whole =
            operand.start == node.span.start || (self.uses == Uses::Drop && !is_needed);

        let is_keyword_argument = is_fortran && after == "=" && matches!(before, "(" | ",");
        if is_keyword_argument {
            return;
        }

        if (is_statement && goes_whole)
            || (is_assigned && matches!(node.kind, NodeKind::Simple | NodeKind::Loop))
        {
            self.cut(node.span.clone());
        } else {
            let one = tree.tokens[operand.start].with_text(TokenKind::Number, "1");
            self.replace(operand, vec![one]);
        }
    }

    fn follow_parameters(&mut self) {
        let tree = self.tree;
        for parameters in &self.names.parameters {
            let items = tree.items_in(parameters.opener);
            let gone: Vec<usize> = (0..items.len())
                .filter(|&number| self.is_gone(&items[number]))
                .collect();
            if gone.is_empty() || self.is_cut[parameters.name] {
                continue;
            }
            let Some(symbol) = self.names.symbol_at(parameters.name) else {
                continue;
            };

            let declared = symbol.declarations.iter().map(|own| &own.name);
            for &name in symbol.uses.iter().chain(declared) {
                let mut opener = name + 1;
                if tree.key(opener) == "<" && tree.key(parameters.opener) == "(" {
                    opener = tree.after(opener);
                }
                if tree.key(opener) != tree.key(parameters.opener) || tree.group(opener).is_none() {
                    continue;
                }

                let arguments = tree.items_in(opener);
                for argument in gone.iter().filter_map(|&number| arguments.get(number)) {
                    self.cut(argument.clone());
                }
            }
        }
    }

    fn follow_holders(&mut self) {
        for list in self.names.lists.values() {
            // What has replaced a holder stays.
            if let Some(holder) = list
                .holder
                .as_ref()
                .filter(|holder| !self.is_cut[holder.start])
                && list.items.iter().all(|item| self.is_gone(item))
            {
                self.cut(holder.clone());
            }
        }

        let tree = self.tree;
        for node in &tree.nodes {
            let is_emptied = match node.kind {
                NodeKind::Construct => self.is_gone(&tree.nodes[node.children[0]].span),
                NodeKind::Directive => self.has_lost_all_clauses(&node.span),
                _ => false,
            };
            if is_emptied {
                self.cut(node.span.clone());
            }
        }
    }

    /// Such as `target update` with nothing to update.
    fn has_lost_all_clauses(&self, line: &Span) -> bool {
        let mut openers = line
            .clone()
            .filter(|&position| self.tree.key(position) == "(")
            .peekable();
        openers.peek().is_some() && openers.all(|opener| self.is_cut[opener])
    }

    /// A comma stays only between two items that do.
    fn mend_commas(&mut self) {
        for list in self.names.lists.values() {
            let mut has_earlier = false;
            for [item, next] in list.items.array_windows() {
                has_earlier |= !self.is_gone(item);
                if !has_earlier || self.is_gone(next) {
                    self.cut(item.end..next.start);
                }
            }
        }
    }

    /// In C, a loop or a branch needs a statement.
    fn mend_bodies(&mut self) {
        let tree = self.tree;
        for node in &tree.nodes {
            let first = &tree.tokens[node.span.start];
            if !matches!(node.kind, NodeKind::Loop | NodeKind::Branch)
                || first.dialect != Dialect::C
                || self.is_cut[node.span.start]
            {
                continue;
            }

            for body in node.children.iter().map(|&child| &tree.nodes[child].span) {
                if !self.is_gone(body) {
                    continue;
                }

                if tree.key(body.start - 1) == "else" {
                    self.cut(body.start - 1..body.start);
                } else {
                    self.inserts
                        .insert(body.start, vec![first.with_text(TokenKind::Sign, ";")]);
                }
            }
        }
    }

    fn into_tokens(mut self) -> Vec<Token> {
        let mut tokens: Vec<Token> = Vec::new();
        // What stood before the first of the tokens that have just been left out.
        let mut gap_before_cut = None;

        for (position, token) in self.tree.tokens.iter().enumerate() {
            if let Some(inserted) = self.inserts.remove(&position) {
                for (number, own) in inserted.into_iter().enumerate() {
                    let gap = gap_before_cut.unwrap_or(token.gap);
                    push(&mut tokens, own, (number == 0).then_some(gap));
                }
                gap_before_cut = Some(Gap::None);
            } else if self.is_cut[position] {
                gap_before_cut.get_or_insert(token.gap);
            } else {
                push(&mut tokens, token.clone(), gap_before_cut.take());
            }
        }
        tokens
    }
}

/// Two tokens that were not neighbours must not run into one.
fn push(tokens: &mut Vec<Token>, mut token: Token, gap_before_cut: Option<Gap>) {
    if let Some(gap) = gap_before_cut
        && let Some(last) = tokens.last()
    {
        let is_operator = |own: &Token| {
            own.kind == TokenKind::Sign && !own.key.starts_with(['(', ')', '[', ']', '>'])
        };
        let is_word_like = |own: &Token| own.kind != TokenKind::Sign;
        let would_join = (is_word_like(last) && is_word_like(&token))
            || (is_operator(last) && is_operator(&token));

        if would_join && !token.is_kind_suffix() {
            token.gap = token.gap.max(Gap::Space);
        } else if token.is_word_or_number() {
            token.gap = gap;
        }
    }
    tokens.push(token);
}

fn is_assignment_sign(sign: &str) -> bool {
    matches!(
        sign,
        "=" | "=>" | "+=" | "-=" | "*=" | "%=" | "&=" | "|=" | "^=" | "<<=" | "++" | "--"
    )
}

/// The `(wp)` of `real(wp)`, or the `, wp` of `real(n, wp)`.
fn kind_selector(tree: &Tree, operand: &Span) -> Option<Span> {
    let group = tree.group_ending(operand.end)?;
    let word = group.start - 1;
    let is_declared_type =
        word == tree.node_at(word).span.start || tree.key(group.end) == "function";

    match tree.key(word) {
        "integer" | "real" | "logical" | "complex" if is_declared_type => Some(group),
        "int" | "real" | "nint" | "cmplx" => {
            Some(tree.find(group.start + 1..operand.end, &[","])?..operand.end)
        }
        _ => None,
    }
}
