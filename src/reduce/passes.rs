//! The kinds of edit, in the order in which they are tried: those that remove most come first.

use super::edits::{
    Edit, Reading, directives, expressions, preprocessor, procedures, statements, symbols,
    trimmings,
};

pub struct Pass {
    /// For people.
    pub activity: &'static str,
    pub list: fn(&Reading) -> Vec<Edit>,
    pub batching: Batching,
}

/// How many edits are tried at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Batching {
    /// All, and then half as many after each failure. It suits edits that mostly succeed.
    AllFirst,
    /// One, and then twice as many after each success.
    Growing,
    /// One edit would copy what another changes.
    Single,
}

const fn pass(activity: &'static str, list: fn(&Reading) -> Vec<Edit>, batching: Batching) -> Pass {
    Pass {
        activity,
        list,
        batching,
    }
}

/// It runs again after each other pass that has changed something.
pub const UNUSED: Pass = pass("removing unused names", symbols::unused, Batching::AllFirst);

pub const INCLUDES: Pass = pass(
    "inlining headers",
    preprocessor::inclusions,
    Batching::Single,
);

pub const PASSES: [Pass; 21] = [
    pass(
        "removing statements",
        statements::removals,
        Batching::Growing,
    ),
    pass(
        "choosing branches of #if",
        preprocessor::branches,
        Batching::Growing,
    ),
    pass(
        "removing ends",
        directives::optional_ends,
        Batching::AllFirst,
    ),
    pass("removing clauses", directives::clauses, Batching::Growing),
    pass("removing list items", directives::items, Batching::Growing),
    pass(
        "removing blocks",
        statements::unwrappings,
        Batching::Growing,
    ),
    pass("splitting constructs", directives::parts, Batching::Single),
    pass(
        "expanding macros",
        preprocessor::expansions,
        Batching::Single,
    ),
    pass(
        "removing qualifiers",
        trimmings::decorations,
        Batching::AllFirst,
    ),
    pass("removing names", symbols::removals, Batching::Growing),
    pass(
        "simplifying expressions",
        expressions::simplifications,
        Batching::Growing,
    ),
    pass("replacing names", symbols::substitutions, Batching::Single),
    pass(
        "removing dimensions",
        symbols::flattenings,
        Batching::Single,
    ),
    pass("dissolving types", symbols::dissolutions, Batching::Single),
    pass(
        "removing arguments",
        symbols::localisations,
        Batching::AllFirst,
    ),
    pass(
        "simplifying types",
        trimmings::type_parts,
        Batching::Growing,
    ),
    pass("fusing loops", statements::fusions, Batching::Single),
    pass(
        "inlining procedures",
        procedures::inlinings,
        Batching::Single,
    ),
    pass(
        "removing qualifiers",
        trimmings::decorations,
        Batching::AllFirst,
    ),
    pass(
        "removing lines",
        statements::plain_neighbours,
        Batching::Single,
    ),
    pass(
        "removing tokens",
        statements::plain_tokens,
        Batching::Growing,
    ),
];
