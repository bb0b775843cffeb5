//! Edits for an application that has many headers. They cut it down while those are still apart,
//! since inlining them all first would take most of the time.

use super::{Edit, FailingStage, Parsed, Uses, preprocessor::including_lines};
use crate::{
    model::Lang,
    source::{Dialect, NodeKind, Token, TokenKind},
    text,
};
use std::cmp::Reverse;

/// In tokens. A shorter body is not worth a try.
const SHORTEST_BODY: usize = 8;

/// Each function of C or C++ gets a body that uses no name, and that suits any type of result.
pub fn bodies(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();
    if reading.failing_stage == FailingStage::Run {
        return edits;
    }

    for procedure in tree.nodes_of(NodeKind::Procedure) {
        let (Some(&first), Some(&last)) = (procedure.children.first(), procedure.children.last())
        else {
            continue;
        };
        let body = tree.nodes[first].span.start..tree.nodes[last].span.end;
        let start = &tree.tokens[body.start];
        if start.dialect != Dialect::C || body.len() < SHORTEST_BODY {
            continue;
        }

        let kind_of = |word: &str| {
            if word == "for" {
                TokenKind::Word
            } else {
                TokenKind::Sign
            }
        };
        let endless_loop: Vec<Token> = ["for", "(", ";", ";", ")", ";"]
            .map(|word| start.with_text(kind_of(word), word))
            .into();
        edits.push(Edit::replace(body, endless_loop).with_uses(Uses::Keep));
    }
    edits
}

/// A header of the project goes together with all the lines that include it, the largest first.
pub fn headers(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = Vec::new();

    for file in tree.nodes_of(NodeKind::File) {
        let name = text::base_name(&tree.tokens[file.span.start].text);
        if Lang::of_file(name).is_none() {
            let spans = including_lines(tree, name)
                .into_iter()
                .chain([file.span.clone()]);
            edits.push(Edit::cut_all(spans).with_uses(Uses::Keep));
        }
    }

    edits.sort_by_key(|edit| Reverse(edit.size()));
    edits
}

/// The headers that nothing includes any more.
pub fn orphans(reading: &Parsed) -> Vec<Edit> {
    let mut edits = headers(reading);
    edits.retain(|edit| edit.changes.len() == 1);
    edits
}

/// A header of the system goes from all files at once, which makes every later try quicker.
pub fn system_headers(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let lines = tree
        .nodes_of(NodeKind::Preprocessor)
        .filter(|line| tree.key(line.span.start) == "#include");

    let mut by_text = indexmap::IndexMap::<String, Vec<_>>::new();
    for line in lines {
        by_text
            .entry(tree.text(line.span.clone()))
            .or_default()
            .push(line.span.clone());
    }

    by_text.retain(|line, _| line.contains('<'));
    by_text
        .into_values()
        .map(|spans| Edit::cut_all(spans).with_uses(Uses::Keep))
        .collect()
}
