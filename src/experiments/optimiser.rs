//! Decides on a program that passes unoptimised: it may rely on what its language forbids.

use super::locate;
use crate::{
    lab::{Lab, Specimen, with_flags},
    model::{Cause, FaultLine, InquiryAnswer},
    source::{AccessKind, DataFlow, VariableShape},
};
use anyhow::Result;
use itertools::Itertools;

pub fn explain(lab: &mut Lab, specimen: &Specimen) -> Result<InquiryAnswer> {
    // An optimiser may assume that the program does not do what these flags allow.
    for lenience in &specimen.trial.compiler().leniences {
        if lab.passes(
            &format!("with {}", lenience.flag),
            &with_flags(&specimen.trial, &lenience.flag)?,
        )? {
            let reason = format!(
                "It passes with {}, so it may {}, which its language forbids.",
                lenience.flag, lenience.allows
            );
            let answer = InquiryAnswer::doubting_program(reason);
            return Ok(answer.mended_by(format!("adding {}", lenience.flag)));
        }
    }
    if let Some(location) = specimen
        .flows
        .iter()
        .find_map(|flow| aliased_argument(flow))
    {
        let reason = "It passes at -O0, but one array is passed twice in this call. An optimiser may assume that the two do not overlap.";
        return Ok(InquiryAnswer::doubting_program(reason).at([location]));
    }

    let mend = match locate::guilty_optimisations(lab, specimen)? {
        Some(flags) => format!("adding {flags}"),
        None => "building at -O0".into(),
    };
    let reason = format!(
        "{} gets it right unoptimised, and wrong when it optimises.",
        specimen.toolchain()
    );
    Ok(InquiryAnswer::new(Cause::Compiler, reason).mended_by(mend))
}

fn aliased_argument(flow: &DataFlow) -> Option<FaultLine> {
    if !flow.dialect.is_fortran() && !flow.file.text().contains("restrict") {
        return None;
    }

    let passed = flow.accesses.iter().filter(|access| {
        access.kind == AccessKind::Passed
            && flow.variables[access.variable].shape != VariableShape::Scalar
    });
    let twice = passed
        .duplicates_by(|access| (access.variable, access.statement.start))
        .next()?;
    Some(flow.location(twice.at))
}
