//! What a program declares, where each name is used, and the lists that names can leave.

use super::{
    Dialect, DirectiveLine, Node, NodeId, NodeKind, Span, TokenKind, Tree, declare_c,
    declare_fortran,
};
use std::collections::{BTreeMap, HashMap, HashSet};

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Variable,
    Type,
    Procedure,
    Macro,
    /// A namespace too.
    Module,
    Label,
}

/// Something that a program declares, with the positions at which it is used.
pub struct Symbol {
    pub kind: SymbolKind,
    pub declarations: Vec<Declaration>,
    pub uses: Vec<usize>,
}

/// One place where a name is declared.
#[derive(Clone)]
pub struct Declaration {
    /// The position of its name.
    pub name: usize,
    /// What goes when the name is removed, such as `*p = 0` of `int n, *p = 0;`.
    pub span: Span,
    pub is_parameter: bool,
}

impl Declaration {
    pub fn new(name: usize, span: Span) -> Self {
        Self {
            name,
            span,
            is_parameter: false,
        }
    }

    pub fn parameter(name: usize, span: Span) -> Self {
        Self {
            is_parameter: true,
            ..Self::new(name, span)
        }
    }
}

/// Items with commas between them.
pub struct List {
    pub items: Vec<Span>,
    /// What goes once no item is left.
    pub holder: Option<Span>,
}

/// The parameters of a procedure or a template.
pub struct Parameters {
    /// The position of the name that has them.
    pub name: usize,
    pub opener: usize,
}

/// All that a program declares, and where each name is used.
#[derive(Default)]
pub struct Names {
    pub symbols: Vec<Symbol>,
    /// By where their first item starts.
    pub lists: BTreeMap<usize, List>,
    pub parameters: Vec<Parameters>,
    /// By a name's position: the item that merely lists it, as in a clause.
    pub mentions: HashMap<usize, Span>,
    /// The nodes that declare names.
    pub declaring: HashSet<NodeId>,
    by_position: HashMap<usize, usize>,
}

/// Reads a program's declarations, and then resolves the uses of their names.
pub(super) struct NameReader<'t> {
    pub tree: &'t Tree<'t>,
    pub names: Names,
    scopes: HashMap<ScopedName<'t>, usize>,
    members: HashMap<&'t str, usize>,
    /// Words that only look like names.
    pub keywords: HashSet<usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct ScopedName<'t> {
    /// None for the whole program.
    scope: Option<NodeId>,
    name: &'t str,
}

impl Names {
    pub fn of(tree: &Tree) -> Self {
        let mut reader = NameReader {
            tree,
            names: Self::default(),
            scopes: HashMap::new(),
            members: HashMap::new(),
            keywords: HashSet::new(),
        };
        for opener in (0..tree.tokens.len()).filter(|&opener| tree.group(opener).is_some()) {
            let is_body = tree.key(opener) == "{" && tree.node_at(opener).kind != NodeKind::Simple;
            if !is_body {
                let holder = tree
                    .group(opener)
                    .filter(|group| tree.key(group.start) == "<");
                reader.add_list(tree.items_in(opener), holder);
            }
        }

        for (id, node) in tree.nodes.iter().enumerate() {
            let first = &tree.tokens[node.span.start];
            match first.kind {
                TokenKind::File => {}
                TokenKind::Hash if node.kind == NodeKind::Preprocessor => {
                    reader.read_preprocessor_line(node)
                }
                TokenKind::Sentinel if node.kind != NodeKind::Program => {
                    reader.read_directive(node)
                }
                _ if first.dialect == Dialect::C => declare_c::read(&mut reader, id),
                _ if first.dialect.is_fortran() => declare_fortran::read(&mut reader, id),
                _ => {}
            }
        }

        reader.resolve_uses();
        reader.names
    }

    /// The symbol that the name at this position declares or uses.
    pub fn symbol_at(&self, position: usize) -> Option<&Symbol> {
        Some(&self.symbols[*self.by_position.get(&position)?])
    }

    pub fn symbols_of(&self, kind: SymbolKind) -> impl Iterator<Item = &Symbol> {
        self.symbols
            .iter()
            .filter(move |symbol| symbol.kind == kind)
    }

    /// The lists that start in a span, and with whose last item something else goes.
    pub fn held_lists(&self, span: Span) -> impl Iterator<Item = &List> {
        let lists = self.lists.range(span).map(|(_, list)| list);
        lists.filter(|list| list.holder.is_some())
    }

    /// Its uses outside its own declarations, without those that merely list it.
    pub fn real_uses<'s>(&'s self, symbol: &'s Symbol) -> impl Iterator<Item = usize> + 's {
        let is_inside = |position: &usize| {
            symbol
                .declarations
                .iter()
                .any(|own| own.span.contains(position))
        };
        symbol
            .uses
            .iter()
            .copied()
            .filter(move |position| !self.mentions.contains_key(position) && !is_inside(position))
    }
}

impl<'t> NameReader<'t> {
    /// `holder` is the node that the declaration lies in.
    pub fn declare(&mut self, kind: SymbolKind, declaration: Declaration, holder: Option<NodeId>) {
        let name = self.tree.key(declaration.name);
        let scope = self.scope_of(holder);

        let symbols = &mut self.names.symbols;
        let number = *self
            .scopes
            .entry(ScopedName { scope, name })
            .or_insert(symbols.len());
        if number == symbols.len() {
            symbols.push(Symbol {
                kind,
                declarations: Vec::new(),
                uses: Vec::new(),
            });
        }

        self.names.by_position.insert(declaration.name, number);
        symbols[number].declarations.push(declaration);
        if scope.is_some_and(|scope| self.tree.nodes[scope].kind == NodeKind::Record) {
            self.members.entry(name).or_insert(number);
        }
    }

    pub fn add_list(&mut self, items: Vec<Span>, holder: Option<Span>) {
        if let Some(first) = items.first() {
            self.names.lists.insert(first.start, List { items, holder });
        }
    }

    /// A list whose items each start with a name that is declared elsewhere.
    pub fn add_mentions(&mut self, items: Vec<Span>, holder: Span) {
        for item in &items {
            let is_name = |position: &usize| self.tree.is_word(*position);
            for name in self.tree.outside_brackets(item.clone()).filter(is_name) {
                self.names.mentions.insert(name, item.clone());
            }
        }
        self.add_list(items, Some(holder));
    }

    /// What modules and namespaces declare is taken to be seen everywhere.
    fn scope_of(&self, mut holder: Option<NodeId>) -> Option<NodeId> {
        loop {
            let node = &self.tree.nodes[holder?];
            if !matches!(
                node.kind,
                NodeKind::File | NodeKind::Scope | NodeKind::Region
            ) {
                return holder;
            }
            holder = node.parent;
        }
    }

    fn read_preprocessor_line(&mut self, node: &Node) {
        let name = node.span.start + 1;
        if self.tree.key(node.span.start) == "#define" && self.tree.is_word(name) {
            let declaration = Declaration::new(name, node.span.clone());
            self.declare(SymbolKind::Macro, declaration, None);
        }
    }

    fn read_directive(&mut self, node: &Node) {
        let tree = self.tree;
        let line = DirectiveLine::at(tree, node.span.start);
        self.keywords
            .extend(tree.outside_brackets(line.span.clone()));
        if tree.group(line.name.end).is_some() && node.kind == NodeKind::Directive {
            self.add_mentions(tree.items_in(line.name.end), line.span.clone());
        }

        for clause in line.clauses.into_iter().filter(|clause| clause.len() > 1) {
            let mut list = clause.start + 2..clause.end - 1;
            if let Some(colon) = tree.find(list.clone(), &[":"]) {
                if matches!(tree.key(clause.start), "linear" | "aligned") {
                    list.end = colon;
                } else {
                    self.names.lists.remove(&list.start);
                    self.keywords
                        .extend(tree.outside_brackets(list.start..colon));
                    list.start = colon + 1;
                }
            }
            self.add_mentions(tree.items(list), clause);
        }
    }

    fn resolve_uses(&mut self) {
        for (position, token) in self.tree.tokens.iter().enumerate() {
            let may_be_use = token.is_word() || declare_fortran::names_label(self.tree, position);
            if !may_be_use
                || self.keywords.contains(&position)
                || self.names.by_position.contains_key(&position)
            {
                continue;
            }

            if let Some(number) = self.resolve(position) {
                self.names.symbols[number].uses.push(position);
                self.names.by_position.insert(position, number);
            }
            if token.is_kind_suffix() {
                self.names.mentions.insert(position, position..position + 1);
            }
        }
    }

    fn resolve(&self, position: usize) -> Option<usize> {
        let name = self.tree.key(position);
        let member = self.members.get(name).copied();
        let before = self.tree.key(position - 1);
        let signs = self.tree.tokens[position].dialect.member_signs();
        if signs.contains(&before) && before != "::" {
            return member;
        }

        let mut scope = Some(self.tree.owner(position));
        loop {
            if let Some(&number) = self.scopes.get(&ScopedName { scope, name }) {
                return Some(number);
            }
            match scope {
                Some(node) => scope = self.tree.nodes[node].parent,
                None if before == "::" && !self.tree.is_fortran(position) => return member,
                None => return None,
            }
        }
    }
}
