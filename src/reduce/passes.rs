//! The kinds of edit, in the order in which they are tried: those that remove most come first.

use super::edits::{
    Edit, Parsed, coarse, directives, expressions, preprocessor, procedures, statements, symbols,
    trimmings,
};
use Batching::{AllFirst, Growing, Single};

/// One kind of edit, with how many of them to try at once.
pub struct Pass {
    /// For people.
    pub activity: &'static str,
    pub list: fn(&Parsed) -> Vec<Edit>,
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

const fn pass(activity: &'static str, list: fn(&Parsed) -> Vec<Edit>, batching: Batching) -> Pass {
    Pass {
        activity,
        list,
        batching,
    }
}

/// It runs again after each other pass that has changed something.
pub const UNUSED: Pass = pass("removing unused names", symbols::unused, AllFirst);

pub const INCLUDES: Pass = pass("inlining headers", preprocessor::inclusions, Single);

/// It runs again after each coarse pass that has changed something.
pub const SLICES: Pass = pass("removing what is not reached", coarse::slices, Single);

/// They come before the other passes, while the program is large or has many headers.
pub const COARSE: [Pass; 6] = [
    pass("emptying functions", coarse::bodies, AllFirst),
    pass("removing statements", coarse::unblamed_statements, AllFirst),
    pass("removing operators", coarse::unnamed_members, AllFirst),
    pass("removing headers", coarse::headers, Growing),
    pass("removing headers", coarse::orphans, AllFirst),
    pass(
        "removing headers of the system",
        coarse::system_headers,
        Growing,
    ),
];

pub const PASSES: [Pass; 23] = [
    pass("removing statements", statements::removals, Growing),
    pass("choosing branches of #if", preprocessor::branches, Growing),
    pass("removing ends", directives::optional_ends, AllFirst),
    pass("removing clauses", directives::clauses, Growing),
    pass("removing list items", directives::items, Growing),
    pass("removing blocks", statements::unwrappings, Growing),
    pass("splitting constructs", directives::parts, Single),
    pass("expanding macros", preprocessor::expansions, Single),
    pass("removing qualifiers", trimmings::decorations, AllFirst),
    pass("removing names", symbols::removals, Growing),
    pass(
        "simplifying expressions",
        expressions::simplifications,
        Growing,
    ),
    pass("replacing names", symbols::substitutions, Single),
    pass("removing dimensions", symbols::flattenings, Single),
    pass("dissolving types", symbols::dissolutions, Single),
    pass("removing arguments", symbols::localisations, AllFirst),
    pass("simplifying types", trimmings::type_parts, Growing),
    pass("fusing loops", statements::fusions, Single),
    pass("inlining procedures", procedures::inlinings, Single),
    pass("removing results", procedures::results, Growing),
    pass("merging variables", symbols::merges, Single),
    pass("removing qualifiers", trimmings::decorations, AllFirst),
    pass("removing lines", statements::plain_neighbours, Single),
    pass("removing tokens", statements::plain_tokens, Growing),
];
