//! A directive with the code that it applies to, and the variables that its clauses name.

use super::Reading;
use crate::{
    model::Model,
    source::{Directive, DirectiveLine, Node, NodeKind, Span, TokenKind},
    text::Words,
};
use std::ops::Range;

/// The clauses whose arguments are variables.
const LIST_CLAUSES: Words = Words(
    "map to from enter link private firstprivate lastprivate shared reduction in_reduction linear \
     is_device_ptr has_device_addr use_device_ptr use_device_addr copy copyin copyout create present \
     pcopy pcopyin pcopyout pcreate present_or_copy present_or_copyin present_or_copyout no_create \
     delete deviceptr attach self host device use_device device_resident",
);

/// A directive, with the code that it applies to.
pub struct Construct {
    /// Its position among the file's constructs.
    pub id: usize,
    pub directive: Directive,
    pub kind: ConstructKind,
    /// With its code. That of a directive that stands alone is its head.
    pub bytes: Range<usize>,
    pub head: Range<usize>,
    /// Fortran's `end` directive.
    pub tail: Option<Range<usize>>,
    /// Its name, and each of its clauses, as they are written.
    pub(super) name_text: String,
    pub(super) clause_texts: Vec<String>,
    pub(super) name_bytes: Range<usize>,
    /// In the order of the directive's clauses.
    pub(super) clause_bytes: Vec<Range<usize>>,
    /// C allows only one statement where it stands.
    pub is_lone_body: bool,
    pub items: Vec<ClauseItem>,
    /// The head of the loop that it applies to.
    pub loop_head: Option<Range<usize>>,
    /// The statements inside its loop, or else all of its code.
    pub body: Range<usize>,
}

/// What a construct does with a device.
#[derive(Clone, Copy, PartialEq)]
pub enum ConstructKind {
    /// Its code runs on the device.
    Compute,
    /// Data is on the device while its code runs on the host.
    Data,
    Enter,
    Exit,
    Update,
    /// Such as `declare target`, `routine` or `threadprivate`.
    Declaration,
    Other,
}

/// A variable in a clause.
pub struct ClauseItem {
    /// The clause's position in its directive.
    pub clause_number: usize,
    pub clause: String,
    /// What stands before the clause's colon, such as `always, to`.
    pub modifiers: String,
    /// With its section, as it is written.
    pub text: String,
    pub bytes: Range<usize>,
    pub name: String,
    /// Its position among the file's variables. None for a member, or a variable of another file.
    pub variable: Option<usize>,
}

/// Which way a clause copies its data.
#[derive(Clone, Copy, PartialEq)]
pub struct Transfer {
    pub to_device: bool,
    pub to_host: bool,
}

pub(super) fn read_all(reading: &Reading) -> Vec<Construct> {
    let tree = reading.tree;
    let mut constructs = Vec::new();

    for (position, token) in tree.tokens.iter().enumerate() {
        if token.kind == TokenKind::Sentinel {
            let line = DirectiveLine::at(tree, position);
            if !line.directive.is_end {
                constructs.push(reading.construct(constructs.len(), line));
            }
        }
    }
    constructs
}

impl Reading<'_> {
    fn construct(&self, id: usize, line: DirectiveLine) -> Construct {
        let tree = self.tree;
        let node = tree.node_at(line.span.start);
        let kind = kind_of(&line.directive);
        let has_code = matches!(node.kind, NodeKind::Construct | NodeKind::Region)
            && kind != ConstructKind::Declaration;
        let span = if has_code {
            node.span.clone()
        } else {
            line.span.clone()
        };

        let last_own = tree.own_spans(node).pop().unwrap_or_default();
        let tail = last_own
            .rev()
            .take_while(|&position| position >= line.span.end)
            .find(|&position| has_code && tree.tokens[position].kind == TokenKind::Sentinel);
        let code = line.span.end..tail.unwrap_or(span.end);

        let first_child = node.children.first().map(|&child| &tree.nodes[child]);
        let own_loop = first_child
            .filter(|child| has_code && line.needs_loop() && child.kind == NodeKind::Loop);

        let mut items = Vec::new();
        for (number, clause) in line.clauses.iter().enumerate() {
            items.extend(self.items_of(number, clause.clone()));
        }
        if kind == ConstructKind::Declaration && tree.group(line.name.end).is_some() {
            items.extend(self.list(usize::MAX, "declare", line.name.end));
        }
        if kind == ConstructKind::Declaration && node.kind == NodeKind::Region {
            items.extend(self.declared_in(node));
        }

        Construct {
            id,
            kind,
            bytes: self.bytes(span),
            head: self.bytes(line.span.clone()),
            tail: tail.map(|start| self.bytes(tree.line_from(start))),
            name_text: tree.text(
                line.name.start
                    ..tree
                        .group(line.name.end)
                        .map_or(line.name.end, |group| group.end),
            ),
            clause_texts: line
                .clauses
                .iter()
                .map(|clause| tree.text(clause.clone()))
                .collect(),
            name_bytes: self.bytes(line.name.clone()),
            clause_bytes: line
                .clauses
                .iter()
                .map(|clause| self.bytes(clause.clone()))
                .collect(),
            is_lone_body: !tree.is_fortran(line.span.start) && tree.is_lone_body(node),
            items,
            loop_head: own_loop.map(|own| self.bytes(tree.head_of(own))),
            body: self.bytes(
                own_loop
                    .and_then(|own| self.statements_of(own))
                    .unwrap_or(code),
            ),
            directive: line.directive,
        }
    }

    /// The variables between `declare target` and its end.
    fn declared_in(&self, region: &Node) -> Vec<ClauseItem> {
        let tree = self.tree;
        let statements = region
            .children
            .iter()
            .map(|&child| &tree.nodes[child])
            .filter(|child| child.kind == NodeKind::Simple);
        let names = statements
            .flat_map(|statement| tree.outside_brackets(statement.span.clone()))
            .filter(|&position| self.declares_variable(position));

        names
            .map(|position| ClauseItem {
                clause_number: usize::MAX,
                clause: "declare".into(),
                modifiers: String::new(),
                text: tree.key(position).into(),
                bytes: self.bytes(position..position + 1),
                name: tree.key(position).into(),
                variable: self.variable_at(position),
            })
            .collect()
    }

    fn statements_of(&self, node: &Node) -> Option<Span> {
        let nodes = &self.tree.nodes;
        Some(nodes[*node.children.first()?].span.start..nodes[*node.children.last()?].span.end)
    }

    fn items_of(&self, number: usize, clause: Span) -> Vec<ClauseItem> {
        let name = self.tree.key(clause.start);
        if clause.len() < 3 || !LIST_CLAUSES.contains(name) {
            return Vec::new();
        }
        self.list(number, name, clause.start + 1)
    }

    fn list(&self, clause_number: usize, clause: &str, opener: usize) -> Vec<ClauseItem> {
        let tree = self.tree;
        let mut list = opener + 1..tree.after(opener) - 1;
        let mut modifiers = String::new();
        if let Some(colon) = tree
            .find(list.clone(), &[":"])
            .filter(|_| clause != "linear")
        {
            modifiers = tree.text(list.start..colon).to_lowercase();
            list.start = colon + 1;
        }

        let item = |span: Span| {
            let is_member = tree.find(span.clone(), &[".", "->", "%"]).is_some();
            ClauseItem {
                clause_number,
                clause: clause.into(),
                modifiers: modifiers.clone(),
                text: tree.text(span.clone()),
                bytes: self.bytes(span.clone()),
                name: tree.key(span.start).into(),
                variable: self.variable_at(span.start).filter(|_| !is_member),
            }
        };
        tree.items(list).into_iter().map(item).collect()
    }
}

fn kind_of(directive: &Directive) -> ConstructKind {
    let first = directive.constructs.first().map_or("", String::as_str);

    match (directive.model, first.trim_start_matches("target ")) {
        (Model::Openmp, "target") | (Model::Openacc, "parallel" | "kernels" | "serial") => {
            ConstructKind::Compute
        }
        (_, "data") => ConstructKind::Data,
        (_, "enter data") => ConstructKind::Enter,
        (_, "exit data") => ConstructKind::Exit,
        (_, "update") => ConstructKind::Update,
        (_, "routine" | "threadprivate" | "requires") => ConstructKind::Declaration,
        _ if first.starts_with("declare") || first.starts_with("begin") => {
            ConstructKind::Declaration
        }
        _ => ConstructKind::Other,
    }
}

impl Construct {
    pub fn is(&self, names: &[&str]) -> bool {
        self.directive
            .constructs
            .iter()
            .any(|name| names.contains(&name.as_str()))
    }

    pub fn has_clause(&self, names: &[&str]) -> bool {
        self.directive
            .clauses
            .iter()
            .any(|clause| names.contains(&clause.name.as_str()))
    }

    pub fn is_openacc(&self) -> bool {
        self.directive.model == Model::Openacc
    }

    /// Whether its code runs on a device, in threads or in the lanes of a vector.
    pub fn starts_work(&self) -> bool {
        self.kind == ConstructKind::Compute || self.is(&["parallel", "teams", "simd", "taskloop"])
    }

    /// Whether one of these clauses has the variable.
    pub fn lists(&self, variable: usize, clauses: &[&str]) -> bool {
        let mut items = self.items.iter();
        items.any(|item| item.variable == Some(variable) && clauses.contains(&item.clause.as_str()))
    }

    /// Whether a clause about data on the device has an item of this name.
    pub fn maps(&self, name: &str) -> bool {
        let mut items = self.items.iter();
        items.any(|item| {
            item.name == name && (item.transfer().is_some() || item.clause == "present")
        })
    }

    /// The clause that copies something to the device and back.
    pub fn copy_clause(&self, text: &str) -> String {
        if self.is_openacc() {
            format!("copy({text})")
        } else {
            format!("map(tofrom: {text})")
        }
    }

    pub fn names(&self, variable: usize) -> bool {
        self.items
            .iter()
            .any(|item| item.variable == Some(variable))
    }
}

impl ClauseItem {
    /// None if its clause is not about data on a device.
    pub fn transfer(&self) -> Option<Transfer> {
        let map_type = self.modifiers.rsplit([',', ' ']).next().unwrap_or_default();
        let word = match self.clause.trim_start_matches("present_or_") {
            "map" => map_type,
            other => other,
        };

        let copies = |to_device, to_host| Some(Transfer { to_device, to_host });
        match word {
            "to" | "declare" | "enter" | "copyin" | "pcopyin" | "device" => copies(true, false),
            "from" | "copyout" | "pcopyout" | "self" | "host" => copies(false, true),
            "alloc" | "release" | "delete" | "create" | "pcreate" => copies(false, false),
            "copy" | "pcopy" => copies(true, true),
            _ if self.clause == "map" => copies(true, true),
            _ => None,
        }
    }

    /// Whether it is a variable of this file, with no modifier such as `always` or a mapper.
    pub fn is_plain(&self) -> bool {
        let has_only_type = matches!(
            self.modifiers.as_str(),
            "" | "to" | "from" | "tofrom" | "alloc" | "release" | "delete"
        );
        self.variable.is_some() && has_only_type
    }

    /// Such as `map(to: a[0:n])`.
    pub fn in_clause(&self) -> String {
        if self.modifiers.is_empty() {
            format!("{}({})", self.clause, self.text)
        } else {
            format!("{}({}: {})", self.clause, self.modifiers, self.text)
        }
    }
}
