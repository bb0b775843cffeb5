//! Reads a program for the places where it seems to break a rule of OpenMP or OpenACC.
//!
//! That a change mends a program does not say whose fault it was: an added `map` hides a compiler's
//! bug too. So only changes that put a broken rule right are proposed here. What the specification
//! already implies is never a suspect.

mod data;
mod races;
mod serial;
mod stale;
mod values;

pub use races::parallel_loops;
pub use serial::edits_to_mean_the_same;

use crate::{
    model::{Cause, FaultLine, InquiryAnswer, Outcome},
    source::{Construct, DataFlow, FlowEdit},
};

/// A place that seems to break a rule, and the change that would put it right.
#[derive(Clone, Debug)]
pub struct Suspect {
    /// The name of its file.
    pub file: String,
    pub cause: Cause,
    /// A sentence that names the rule.
    pub rule: String,
    pub locations: Vec<FaultLine>,
    /// Such as "adding `copy(x)`".
    pub mend: String,
    /// Empty if we know no change that mends it.
    pub edits: Vec<FlowEdit>,
    /// Edits like those that change nothing by the specification. If they mend it too, then it is the
    /// compiler that has left something undone.
    pub control: Vec<FlowEdit>,
    pub needs: Precondition,
    /// The rule is broken for sure, and this is how that shows on a GPU.
    pub surely_causes: Option<Outcome>,
}

/// What a run has to have for a suspect to make it fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precondition {
    Nothing,
    SeparateMemory,
    Threads,
}

/// The most particular first.
pub fn suspects(flow: &DataFlow) -> Vec<Suspect> {
    let readers = [
        data::scalars_left_behind,
        values::unset_private_copies,
        values::lost_private_values,
        values::unset_locals,
        values::saved_sums,
        races::missing_waits,
        races::shared_writes,
        races::saved_scratch,
        data::short_sections,
        data::wrong_directions,
        data::never_released,
        stale::stale_copies,
        data::unmapped_pointers,
    ];
    readers.into_iter().flat_map(|read| read(flow)).collect()
}

impl Suspect {
    /// `positions` are those of its locations.
    fn new(flow: &DataFlow, cause: Cause, rule: String, positions: &[usize]) -> Self {
        let needs = match cause {
            Cause::Mapping => Precondition::SeparateMemory,
            Cause::Race => Precondition::Threads,
            _ => Precondition::Nothing,
        };

        Self {
            file: flow.file.name.clone(),
            cause,
            rule,
            locations: positions
                .iter()
                .map(|&position| flow.location(position))
                .collect(),
            mend: String::new(),
            edits: Vec::new(),
            control: Vec::new(),
            needs,
            surely_causes: None,
        }
    }

    fn mended_by(mut self, mend: String, edits: Vec<FlowEdit>) -> Self {
        self.mend = mend;
        self.edits = edits;
        self
    }

    fn mended_by_clause(self, construct: &Construct, clause: String) -> Self {
        let mend = format!("adding `{clause}`");
        let construct = construct.id;
        self.mended_by(mend, vec![FlowEdit::AddClause { construct, clause }])
    }

    /// `item` is a position among the construct's items.
    fn mended_by_exchange(self, construct: &Construct, item: usize, clause: String) -> Self {
        let mend = format!(
            "writing `{clause}` for `{}`",
            construct.items[item].in_clause()
        );
        let construct = construct.id;
        let edits = vec![
            FlowEdit::DropItem { construct, item },
            FlowEdit::AddClause { construct, clause },
        ];
        self.mended_by(mend, edits)
    }

    pub fn answer(&self) -> InquiryAnswer {
        InquiryAnswer::new(self.cause, &self.rule).at(self.locations.clone())
    }
}

/// The name that a directive for data has in the model of `like`, such as `target update`.
fn data_directive(like: &Construct, name: &str) -> String {
    if like.is_openacc() {
        name.into()
    } else {
        format!("target {name}")
    }
}
