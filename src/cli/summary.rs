//! The overview, as text, Markdown or JSON.

use super::{Answer, Call, args, look::finding_object};
use crate::{
    campaign::{Campaign, Overview},
    report::prose,
    text,
    view::{self, Grid},
};
use anyhow::Result;
use itertools::Itertools;
use serde_json::{Map, Value, json};

const KEY: &str = "Pass rate and findings; ! marks a cell that the set-up spoils.";

pub fn summary(call: &mut Call, args: &args::Summary) -> Result<Answer> {
    args.gate.needs_baseline(call)?;
    let campaign = call.open(&args.paths)?.campaign;
    let overview = campaign.overview();
    let (labels, cells) = (
        overview
            .toolchains
            .iter()
            .map(ToString::to_string)
            .collect_vec(),
        overview.cells.iter().map(view::overview_cell).collect_vec(),
    );
    let mut sections = view::overview_facts(&overview);
    if let problems @ 1.. = campaign.problems(true).len() {
        sections.push((
            "Could not be read",
            vec![format!(
                "{}: see offtriage check",
                text::count(problems, "problem")
            )],
        ));
    }
    match args.format.as_str() {
        format if call.out.json || format == "json" => {
            call.out.object(object(&campaign, &overview))?
        }
        "markdown" => {
            call.out.line(format!(
                "| | {} |",
                overview
                    .targets
                    .iter()
                    .map(|(_, label)| prose(label))
                    .join(" | ")
            ))?;
            call.out
                .line(format!("|---|{}", "---|".repeat(overview.targets.len())))?;
            for (label, row) in labels
                .iter()
                .zip(cells.chunks(overview.targets.len().max(1)))
            {
                call.out
                    .line(format!("| {} | {} |", prose(label), row.iter().join(" | ")))?;
            }
            call.out.text(format!("\n{KEY}\n"))?;
            for (heading, items) in sections {
                call.out.text(format!(
                    "\n## {heading}\n\n{}",
                    items
                        .iter()
                        .map(|item| format!("- {}\n", prose(item)))
                        .join("")
                ))?;
            }
        }
        _ => {
            call.out.text(format!(
                "{} {KEY}\n",
                Grid::new(labels, &overview.targets, cells).page(None, usize::MAX, usize::MAX)
            ))?;
            for (heading, items) in sections {
                call.out.text(format!(
                    "\n{heading}\n{}",
                    items
                        .iter()
                        .map(|item| format!("  {}\n", text::one_line(item)))
                        .join("")
                ))?;
            }
        }
    }
    Ok(args.gate.answer(campaign.findings()))
}

fn object(campaign: &Campaign, overview: &Overview) -> Value {
    let places = overview
        .toolchains
        .iter()
        .cartesian_product(&overview.targets)
        .zip(&overview.cells)
        .filter(|(_, cell)| cell.counts.total() > 0);
    let cells = places.map(|((toolchain, (_, target)), cell)| {
        json!({"toolchain": toolchain.to_string(), "target": target, "runs": cell.counts, "pass_rate": cell.pass_rate(), "findings": cell.findings, "spoiled_by": cell.spoiled_by})
    });
    let findings = |some: &[std::sync::Arc<_>]| {
        some.iter()
            .map(|finding| finding_object(campaign, finding))
            .collect_vec()
    };
    json!({
        "runs": overview.runs,
        "findings": campaign.findings().count(),
        "problems": campaign.problems(true).len(),
        "last_row": overview.last_written.and_then(|time| jiff::Timestamp::try_from(time).ok()).map(|time| format!("{time:.0}")),
        "views": overview.views.iter().map(|(view, count)| (view.to_string(), json!(count))).collect::<Map<_, _>>(),
        "changes": overview.changes.iter().map(|(change, count)| (change.to_string(), json!(count))).collect::<Map<_, _>>(),
        "cells": cells.collect_vec(),
        "largest": findings(&overview.largest),
        "regressions": findings(&overview.regressions),
    })
}
