//! The constructs that are used together at one place of a file: a region with the procedures that it
//! calls, or a directive that stands by itself.

use super::{Construct, ConstructKind, DataFlow, Token};
use crate::{model::Model, text::Words};
use std::{
    collections::BTreeSet,
    fmt,
    ops::{Range, RangeInclusive},
};

/// Nearly every region has these, so they tell no bug from another.
const COMMONPLACE: Words = Words(
    "target teams distribute parallel for do loop map to from tofrom alloc copy copyin copyout create \
     gang vector",
);

/// The statements and intrinsics that a device needs the help of a library or of its compiler for.
const FORTRAN_WORDS: Words = Words(
    "allocate block associate where forall concurrent select print write stop matmul dot_product sum \
     minval maxval minloc maxloc reshape transpose pack spread transfer present c_f_pointer c_loc complex character",
);
const C_WORDS: Words = Words(
    "malloc new throw printf assert memcpy memset goto switch __int128 _Complex complex virtual",
);

/// A directive, a clause, or something of the base language in code for a device.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ConstructName {
    /// None for the base language.
    pub model: Option<Model>,
    pub word: String,
}

/// One place of a file, with the constructs that tell it from most others.
pub struct ConstructSite {
    pub line: usize,
    /// Those of its region, and of the procedures that it calls.
    pub lines: Vec<RangeInclusive<usize>>,
    pub constructs: BTreeSet<ConstructName>,
}

pub fn construct_sites(flow: &DataFlow) -> Vec<ConstructSite> {
    let mut sites = Vec::new();

    for region in flow.regions() {
        let reached = flow.reached_from(&region.bytes);
        let called = flow
            .procedures
            .iter()
            .filter(|own| reached.contains(own.name.as_str()));
        let parts: Vec<&Range<usize>> = [&region.bytes]
            .into_iter()
            .chain(called.map(|own| &own.bytes))
            .collect();

        // A data region around it bears on it too.
        let mut constructs: BTreeSet<_> = flow
            .constructs_at(region.head.start)
            .flat_map(names_of)
            .collect();
        for bytes in &parts {
            constructs.extend(flow.constructs_in(bytes).iter().flat_map(names_of));
            if region.kind == ConstructKind::Compute {
                constructs.extend(base_language(flow, bytes));
            }
        }
        constructs.extend(reached.iter().filter_map(|name| runtime_routine(name)));

        sites.push(ConstructSite {
            line: flow.line_of(region.head.start),
            lines: parts
                .iter()
                .map(|bytes| flow.line_of(bytes.start)..=flow.line_of(bytes.end))
                .collect(),
            constructs,
        });
    }

    for construct in &flow.constructs {
        if !flow
            .constructs_at(construct.head.start)
            .any(Construct::starts_work)
        {
            let line = flow.line_of(construct.head.start);
            let lines = vec![line..=flow.line_of(construct.head.end)];
            sites.push(ConstructSite {
                line,
                lines,
                constructs: names_of(construct).collect(),
            });
        }
    }
    sites
}

fn names_of(construct: &Construct) -> impl Iterator<Item = ConstructName> + use<> {
    let directive = &construct.directive;
    let mut words = directive.constructs.clone();

    for clause in &directive.clauses {
        words.push(clause.name.clone());
        if clause.has_modifiers() {
            let modifiers = clause
                .leading_words()
                .into_iter()
                .filter(|word| !COMMONPLACE.contains(word));
            words.extend(modifiers.map(|word| format!("{}({word})", clause.name)));
        }
    }

    let model = Some(directive.model);
    words
        .into_iter()
        .filter(|word| !COMMONPLACE.contains(word))
        .map(move |word| ConstructName { model, word })
}

fn base_language<'f>(
    flow: &'f DataFlow,
    bytes: &Range<usize>,
) -> impl Iterator<Item = ConstructName> + use<'f> {
    let words = if flow.dialect.is_fortran() {
        FORTRAN_WORDS
    } else {
        C_WORDS
    };
    let is_in_directive = |token: &Token| {
        flow.constructs
            .iter()
            .any(|own| own.head.contains(&token.bytes.start))
    };
    let is_variable = |token: &Token| {
        flow.variables
            .iter()
            .any(|variable| variable.name == *token.key)
    };

    flow.tokens_in(bytes)
        .iter()
        .filter(move |token| {
            words.contains(&token.key) && !is_in_directive(token) && !is_variable(token)
        })
        .map(|token| ConstructName {
            model: None,
            word: token.key.to_string(),
        })
}

/// A test asks whether it is on the device only to check itself.
fn runtime_routine(name: &str) -> Option<ConstructName> {
    let model = Model::from_word(name.split_once('_')?.0)?;
    let is_check = matches!(name, "omp_is_initial_device" | "acc_on_device");
    (!is_check).then(|| ConstructName {
        model: Some(model),
        word: name.into(),
    })
}

impl fmt::Display for ConstructName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.model {
            Some(_) => write!(f, "`{}`", self.word),
            None => write!(f, "`{}` on the device", self.word),
        }
    }
}
