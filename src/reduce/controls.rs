//! Finds single changes with which the reduced program passes.

use super::{
    candidate::Candidate,
    checker::CandidateChecker,
    commands,
    edits::{Edit, FailingStage, Parsed, directives, trimmings},
};
use crate::{
    model::Run,
    source::TokenKind,
    toolchain::{ArgumentKind, FlagEdit, FlagRole},
};
use anyhow::Result;
use itertools::Itertools;

pub const MOST: usize = 4;

/// Of one kind, so that there is room for the others.
const MOST_OF_A_KIND: usize = 2;
const MOST_TRIES_OF_A_KIND: usize = 8;

/// The reduced program with one change, with which it passes.
pub struct FoundControl {
    /// Such as "without `private(x)`".
    pub description: String,
    pub candidate: Candidate,
    pub run: Run,
}

struct Variant {
    description: String,
    candidate: Candidate,
}

pub fn find(
    checker: &CandidateChecker,
    reduced: &Candidate,
    most: usize,
) -> Result<Vec<FoundControl>> {
    if checker.stop.is_raised() {
        return Ok(Vec::new());
    }

    // Each variant is a whole copy of the program, so only those that will be tried are made.
    let reading = Parsed::of(&reduced.tokens, FailingStage::Build);
    let of_edits = |edits: Vec<Edit>| {
        edits
            .iter()
            .take(MOST_TRIES_OF_A_KIND)
            .map(|edit| variant(&reading, reduced, edit))
            .collect_vec()
    };

    let mut parts = directives::parts(&reading);
    parts.sort_by_key(Edit::size);
    let kinds = [
        of_edits([directives::clauses(&reading), directives::items(&reading)].concat()),
        of_edits(type_changes(&reading)),
        of_edits(parts),
        flag_changes(reduced),
        of_edits(directive_removals(&reading)),
    ];

    let mut controls = Vec::new();
    for variants in kinds {
        let wanted = most.min(controls.len() + MOST_OF_A_KIND);
        for some in variants[..variants.len().min(MOST_TRIES_OF_A_KIND)].chunks(checker.workers) {
            if controls.len() >= wanted {
                break;
            }

            let runs = match checker
                .passing_runs(&some.iter().map(|variant| &variant.candidate).collect_vec())
            {
                Err(_) if checker.stop.is_raised() => return Ok(controls),
                runs => runs?,
            };
            for (variant, run) in some.iter().zip(runs) {
                controls.extend(run.map(|run| FoundControl {
                    description: variant.description.clone(),
                    candidate: variant.candidate.clone(),
                    run,
                }));
            }
            controls.truncate(wanted);
        }
    }
    Ok(controls)
}

fn variant(reading: &Parsed, reduced: &Candidate, edit: &Edit) -> Variant {
    let change = &edit.changes[0];
    let old = reading.tree.text(change.span.clone());
    let old = old.trim_start_matches([',', ' ']);

    // Such as `(8)` or `float` may well stand in several places.
    let tree = &reading.tree;
    let start = change.span.start;
    let follows_word =
        !tree.is_word(start) && tree.key(start) != "," && start > tree.node_at(start).span.start;

    let description = match change.with.first() {
        Some(new) => {
            let next = tree.text(change.span.end..change.span.end + 1);
            format!("with `{} {next}` for `{old} {next}`", new.text)
        }
        None if tree.key(start - 1) == "(" => {
            format!("without `{old}` in `{}`", tree.tokens[start - 2].text)
        }
        None if follows_word => format!("without `{old}` after `{}`", tree.tokens[start - 1].text),
        None => format!("without `{old}`"),
    };
    Variant {
        description,
        candidate: reduced.with_tokens(reading.apply(&[edit])),
    }
}

fn type_changes(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let mut edits = trimmings::type_parts(reading);
    edits.retain(|edit| {
        edit.changes.len() == 1
            && edit.changes[0]
                .span
                .clone()
                .all(|position| tree.tokens[position].kind != TokenKind::Break)
    });

    for position in 0..tree.tokens.len() {
        let other = match tree.key(position) {
            _ if tree.is_fortran(position) => continue,
            "float" => "double",
            "__int128" | "char" | "short" | "_Bool" | "bool" => "long",
            _ => continue,
        };
        edits.push(Edit::respell(
            tree,
            position..position + 1,
            TokenKind::Word,
            other,
        ));
    }
    edits
}

fn flag_changes(reduced: &Candidate) -> Vec<Variant> {
    let mut variants = Vec::new();
    let flags = commands::flags(&reduced.build);
    if flags
        .iter()
        .any(|flag| flag.is(FlagRole::Optimisation) && flag.text != "-O0")
        && let Ok(build) = FlagEdit::Unoptimised.apply(&reduced.build)
    {
        variants.push(Variant {
            description: "at `-O0`".into(),
            candidate: reduced.with_build(build),
        });
    }

    // That it passes with all its directives ignored is no clue.
    let telling_nothing = [FlagRole::Optimisation, FlagRole::Openmp, FlagRole::Openacc];
    for flag in flags {
        if flag.kind == ArgumentKind::Library || telling_nothing.iter().any(|&role| flag.is(role)) {
            continue;
        }

        let candidate = reduced.with_build(commands::without_flag(&reduced.build, &flag));
        variants.push(Variant {
            description: format!("without `{}`", flag.written()),
            candidate,
        });
    }
    variants
}

/// Only where several directives leave it open which one matters.
fn directive_removals(reading: &Parsed) -> Vec<Edit> {
    let tree = &reading.tree;
    let directives = directives::directives(tree);

    let edits = directives
        .map(|node| Edit::cut_all(tree.own_spans(node)))
        .collect_vec();
    if edits.len() > 1 { edits } else { Vec::new() }
}
