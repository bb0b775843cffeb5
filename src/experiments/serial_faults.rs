//! The faults that a program shows with no directive at all. The suspect compiler's offloading has
//! no part in these experiments, so what they find is the program's own.

use super::runs::Shown;
use crate::lab::suspects;
use crate::{
    lab::{FileEdits, Lab, Specimen, halve, with_flags, with_variables},
    model::{Cause, ChangeResult, FaultLine, InquiryAnswer},
    source::{Access, Construct, DataFlow, FlowEdit, NumberKind, VariableShape},
    toolchain::{self, FlagEdit},
    trial::{Trial, TrialChange},
};
use anyhow::Result;
use itertools::Itertools;
use regex::regex;

/// What the sanitizers have said.
pub enum Sanitized {
    Error(InquiryAnswer),
    Clean,
    Unknown,
}

pub fn out_of_bounds(lab: &mut Lab, specimen: &Specimen) -> Result<Sanitized> {
    let Ok(changes) = specimen
        .trial
        .sanitizer_changes(lab.request.context.knowledge())
    else {
        return Ok(Sanitized::Unknown);
    };

    let serial = lab.once(
        "serially, with sanitizers",
        &specimen.serial()?.with(changes.clone())?,
    )?;
    let Some(error) = toolchain::sanitizer_error(&serial.detail) else {
        let has_run = serial.result == ChangeResult::Passes || serial.result.fails();
        return Ok(if has_run {
            Sanitized::Clean
        } else {
            Sanitized::Unknown
        });
    };

    // A legal program may need its directives to stay in bounds, as it does a `firstprivate`.
    let unoptimised = specimen
        .trial
        .with([TrialChange::Flags(FlagEdit::Unoptimised)])?;
    let with_directives = lab.once("on the host, with sanitizers", &unoptimised.with(changes)?)?;
    let is_shown_again = toolchain::sanitizer_error(&with_directives.detail).is_some();
    let was_not_tried =
        with_directives.result != ChangeResult::Passes && !with_directives.result.fails();
    if !(is_shown_again || (was_not_tried && specimen.means_the_same_serially())) {
        return Ok(Sanitized::Unknown);
    }

    let reason = format!(
        "It goes outside its memory even as a serial program: a sanitizer says \"{error}\"."
    );
    Ok(Sanitized::Error(
        InquiryAnswer::new(Cause::OutOfBounds, reason).at(serial.locations.clone()),
    ))
}

/// A serial program whose result depends on what unset memory holds.
pub fn unset_memory(
    lab: &mut Lab,
    specimen: &Specimen,
    shown: Shown,
    serial: ChangeResult,
) -> Result<Option<InquiryAnswer>> {
    let filling =
        &toolchain::front_end_of(&specimen.toolchain().compiler, specimen.trial.lang()).filling;
    let lang = specimen.trial.lang();
    let (Some(zero), Some(pattern)) = (filling.zero.get(&lang), filling.pattern.get(&lang)) else {
        return Ok(None);
    };

    // The C library fills what it allocates with the complement of this byte, unless that comes from its cache.
    let filled = |trial: &Trial, flags: &str, byte: u8| {
        with_variables(
            &with_flags(trial, flags)?,
            &format!("MALLOC_PERTURB_={byte} GLIBC_TUNABLES=glibc.malloc.tcache_count=0"),
        )
    };
    let depends_on_it = if serial == ChangeResult::Passes {
        lab.once(
            "serially, with unset memory full of a pattern",
            &filled(&specimen.serial()?, pattern, 1)?,
        )?
        .result
        .fails()
    } else {
        serial.fails()
            && lab.passes(
                "serially, with unset memory full of zeros",
                &filled(&specimen.serial()?, zero, 255)?,
            )?
    };
    if !depends_on_it {
        return Ok(None);
    }

    let unset = specimen
        .flows
        .iter()
        .flat_map(|flow| suspects::suspects(flow))
        .filter(|suspect| suspect.cause == Cause::Uninitialised);
    let mut locations = unset.flat_map(|suspect| suspect.locations).collect_vec();
    locations.extend(
        specimen
            .flows
            .iter()
            .flat_map(|flow| arrays_read_first(flow)),
    );

    let reason = "It reads memory that nothing has set: even as a serial program, its result depends on what that holds.";

    // Such memory often holds zeros, and then the failure has another cause.
    let is_the_cause = serial.fails()
        || (shown != Shown::Nowhere
            && lab.passes(
                "with unset memory full of zeros",
                &filled(&specimen.trial, zero, 255)?,
            )?);
    let answer = if is_the_cause {
        InquiryAnswer::new(Cause::Uninitialised, reason)
    } else {
        InquiryAnswer::doubting_program(format!(
            "{reason} But nothing shows that this is why it has failed."
        ))
    };
    Ok(Some(answer.at(locations)))
}

/// The first use of each array that is read, or added to, before anything writes it.
fn arrays_read_first(flow: &DataFlow) -> Vec<FaultLine> {
    let starts_unset = |access: &&Access| {
        let initialiser = flow.variables[access.variable].initialiser.as_ref();
        initialiser.is_none_or(|value| regex!(r"\bmalloc\b|\bnew\b").is_match(&flow.text(value)))
    };
    let uses = flow
        .accesses
        .iter()
        .filter(|access| access.subscript.is_some())
        .filter(starts_unset);
    let first_uses = uses
        .unique_by(|access| access.variable)
        .filter(|access| access.kind.reads());
    let likeliest = first_uses.sorted_by_key(|access| !access.kind.writes());
    likeliest.map(|access| flow.location(access.at)).collect()
}

/// A change to one construct that the specification allows any compiler to make.
struct Liberty<'f> {
    flow: &'f DataFlow,
    construct: &'f Construct,
    edit: FlowEdit,
}

/// The construct whose liberty makes the serial program fail, if one does.
fn breaking<'l, 'f>(
    lab: &mut Lab,
    specimen: &Specimen,
    change: &str,
    all: &'l [Liberty<'f>],
    only: Option<ChangeResult>,
) -> Result<Option<&'l Liberty<'f>>> {
    let serial = specimen.serial()?;
    let mut fails_with = |some: &[Liberty]| {
        let edits = some.iter().map(|own| FileEdits {
            file: own.flow.file.name.clone(),
            edits: vec![own.edit.clone()],
        });
        let place = match some {
            [] => "nowhere".into(),
            [only] => format!("at {}", only.flow.location(only.construct.head.start)),
            _ => format!("in {} places", some.len()),
        };
        let result = lab
            .once(
                &format!("serially, {change} {place}"),
                &specimen.edited(&serial, &edits.collect_vec())?,
            )?
            .result;
        Ok(only.map_or(result.fails(), |only| result == only))
    };

    // An edited program is confined, and that alone must not be why it fails.
    if all.is_empty() || !fails_with(all)? || fails_with(&[])? {
        return Ok(None);
    }
    Ok(halve(all, fails_with)?.first())
}

/// Fills each private copy with rubbish where it comes into being.
pub fn unset_private_copies(lab: &mut Lab, specimen: &Specimen) -> Result<Option<InquiryAnswer>> {
    let mut liberties = Vec::new();
    for flow in &specimen.flows {
        for construct in flow
            .constructs
            .iter()
            .filter(|construct| !construct.body.is_empty())
        {
            let private = construct.items.iter().filter(|item| {
                item.clause == "private" && item.text.eq_ignore_ascii_case(&item.name)
            });
            let mut statements = private.filter_map(|item| spoil(flow, construct, item.variable?));

            let before = statements.join("\n");
            if !before.is_empty() {
                let edit = FlowEdit::Surround {
                    statements: construct.body.clone(),
                    before,
                    after: String::new(),
                };
                liberties.push(Liberty {
                    flow,
                    construct,
                    edit,
                });
            }
        }
    }

    let Some(found) = breaking(
        lab,
        specimen,
        "with private copies full of rubbish",
        &liberties,
        None,
    )?
    else {
        return Ok(None);
    };
    let reason = "It reads a private copy that it has not set. Those start undefined, and the serial program fails too when they do.";
    Ok(Some(
        InquiryAnswer::new(Cause::Uninitialised, reason)
            .at([found.flow.location(found.construct.head.start)]),
    ))
}

fn spoil(flow: &DataFlow, construct: &Construct, number: usize) -> Option<String> {
    let variable = &flow.variables[number];
    let name = &variable.name;
    let is_index = flow.first_access(number, &construct.bytes)?.is_loop_index;
    if is_index || variable.shape == VariableShape::Pointer {
        return None;
    }

    let statement = match variable.number? {
        _ if !flow.dialect.is_fortran() => {
            format!("__builtin_memset(&{name}, 0x7f, sizeof {name})")
        }
        NumberKind::Real => format!("{name} = 1.0e30"),
        NumberKind::Integer => format!("{name} = 77"),
    };
    Some(flow.statement_text(&statement))
}

/// Runs each parallel loop backwards, which is as legal an order as any.
pub fn dependence_on_order(lab: &mut Lab, specimen: &Specimen) -> Result<Option<InquiryAnswer>> {
    let mut liberties = Vec::new();
    for flow in &specimen.flows {
        for construct in suspects::parallel_loops(flow)
            .filter(|own| !own.has_clause(&["lastprivate", "linear"]) && !has_scan(own))
        {
            liberties.extend(reversed(flow, construct).map(|edit| Liberty {
                flow,
                construct,
                edit,
            }));
        }
    }

    let Some(Liberty {
        flow, construct, ..
    }) = breaking(
        lab,
        specimen,
        "with a parallel loop run backwards",
        &liberties,
        Some(ChangeResult::SameFailure),
    )?
    else {
        return Ok(None);
    };

    let carried = carried_dependence(flow, construct);
    let answer = if carried.is_none() && sums_reals(flow, construct) {
        InquiryAnswer::new(
            Cause::Rounding,
            "A sum of real numbers comes out differently in another order, by more than the program allows. It fails serially too when the loop runs backwards.",
        )
    } else {
        InquiryAnswer::new(
            Cause::Race,
            "Its result depends on the order of a parallel loop's iterations. It fails serially too when that loop runs backwards.",
        )
    };
    Ok(Some(
        answer.at(carried).at([flow.location(construct.head.start)]),
    ))
}

fn has_scan(construct: &Construct) -> bool {
    construct
        .items
        .iter()
        .any(|item| item.modifiers.contains("inscan"))
}

fn reversed(flow: &DataFlow, construct: &Construct) -> Option<FlowEdit> {
    let bytes = construct.loop_head.clone()?;
    let head = flow.text(&bytes);

    let text = if flow.dialect.is_fortran() {
        let found = regex!(r"(?i)^(.*?\bdo\b[^=]*=)([^,()]+),([^,()]+|[^,]*\([^()]*\)[^,]*)$")
            .captures(&head)?;
        format!("{}{},{},-1", &found[1], &found[3], &found[2])
    } else {
        let found = regex!(r"(?s)^for\s*\(([^=;]*?)(\w+)\s*=([^;,]+);\s*\w+\s*(<=?)([^;]+);\s*(?:\w+\s*\+\+|\+\+\s*\w+|\w+\s*\+=\s*1)\s*\)$").captures(&head)?;
        let [index, first, last] = [&found[2], &found[3], &found[5]];
        let past_last = if &found[4] == "<=" { " + 1" } else { "" };
        format!(
            "for ({}{index} = ({last}){past_last}; {index}-- > ({first});)",
            &found[1]
        )
    };
    Some(FlowEdit::Replace { bytes, text })
}

/// A write to an array that another iteration may read or write.
fn carried_dependence(flow: &DataFlow, construct: &Construct) -> Option<FaultLine> {
    let accesses = flow.accesses_in(&construct.body);
    let is_shared_write = |access: &&Access| {
        let is_own = construct
            .bytes
            .contains(&flow.variables[access.variable].at)
            || construct.lists(access.variable, &["private", "reduction"]);
        access.kind.writes() && !is_own
    };

    let write = accesses.iter().filter(is_shared_write).find(|write| {
        let subscripts = accesses
            .iter()
            .filter(|other| other.variable == write.variable)
            .filter_map(|other| other.subscript.as_ref());
        !subscripts.map(|subscript| &subscript.text).all_equal()
    })?;
    Some(flow.location(write.at))
}

/// Whether it adds or multiplies real numbers into one place, in whatever order.
pub fn sums_reals(flow: &DataFlow, construct: &Construct) -> bool {
    let is_real = |variable: usize| flow.variables[variable].number != Some(NumberKind::Integer);
    let mut reductions = construct
        .items
        .iter()
        .filter(|item| item.clause == "reduction" && item.modifiers.ends_with(['+', '*', '-']));
    let atomics = flow
        .constructs_in(&construct.bytes)
        .iter()
        .filter(|inner| inner.is(&["atomic"]));
    let mut atomic_updates = atomics
        .flat_map(|atomic| flow.accesses_in(&atomic.bytes))
        .filter(|access| access.kind.writes());

    reductions.any(|item| item.variable.is_none_or(is_real))
        || atomic_updates.any(|access| is_real(access.variable))
}

/// The trial with each small constant of its source a thousand times as large. None if it has none.
pub fn with_wider_tolerances(specimen: &Specimen) -> Result<Option<Trial>> {
    let edits = specimen.edits(|flow| {
        let constants = regex::bytes::regex!(
            r"(?m)(?:abs|tol|eps|agree|close|near).*?\b\d+\.?\d*[eEdD]-(0?[6-9]|1\d)(?:\b|_|f)"
        );
        let exponents = constants
            .captures_iter(&flow.file.bytes)
            .filter_map(|found| found.get(1));

        exponents
            .filter_map(|exponent| {
                let value: u32 = str::from_utf8(exponent.as_bytes()).ok()?.parse().ok()?;
                Some(FlowEdit::Replace {
                    bytes: exponent.range(),
                    text: (value - 3).to_string(),
                })
            })
            .collect()
    });

    if edits.is_empty() {
        return Ok(None);
    }
    specimen.edited(&specimen.trial, &edits).map(Some)
}
