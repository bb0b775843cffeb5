//! Reads one of OffTarget's rows. Its keys tell which dialect it is in.
//!
//! A dialect gives an `UpstreamRun`. The catalog and the gate then complete it to a run of ours.

mod check;
mod dialects;

pub use check::read_check;

use super::{
    FileContext,
    catalog::{Catalog, CatalogPlace},
    commands::CatalogCell,
    outcome::UpstreamOutcome,
};
use crate::{
    formats::{ParseError, json::Fields},
    model::{Model, Oracle, Outcome, Platform, ProgramKind, Run},
    text::{OrEmpty, non_empty},
};
use serde_json::Value;

/// A row with any of these keys repeats a result that another file holds.
const REPEATING_KEYS: [&str; 4] = ["locator", "verdict", "collector", "canary"];

/// A row with all the keys of one of these sets is upstream's own bookkeeping.
const BOOKKEEPING_KEYS: [&[&str]; 6] = [
    &["seed"],
    &["gpu_h"],
    &["cell"],
    &["sha", "legality"],
    &["rules", "ok"],
    &["tc", "machine"],
];

/// One result, in upstream's terms.
struct UpstreamRun {
    run: Run,
    /// The toolchain's id in the catalog.
    toolchain: Option<String>,
    mode: Option<String>,
    outcome: UpstreamOutcome,
    reason: String,
    is_illegal: bool,
}

pub fn read(context: &FileContext, row: &Value) -> Result<Vec<Run>, ParseError> {
    if REPEATING_KEYS.iter().any(|key| row.has(key)) {
        return Err(ParseError::NotResults(
            "OffTarget's plans, verdicts and evidence, which repeat its results",
        ));
    }
    if row["case"].is_string() && row.has("obs") {
        return Ok(vec![read_check(&context.checkout, row)]);
    }

    // A fuzz row has a result for each toolchain.
    if row.has_all(&["seed", "results"]) {
        let mut runs = Vec::new();
        for (toolchain, result) in row.entries("results") {
            let found = dialects::fuzz(context, row, toolchain, result);
            runs.push(found.complete(context, result)?);
        }
        return Ok(runs);
    }

    if let Some(found) = dialects::single_result(context, row) {
        Ok(vec![found.complete(context, row)?])
    } else if BOOKKEEPING_KEYS.iter().any(|keys| row.has_all(keys)) {
        Err(ParseError::NotResults("OffTarget's bookkeeping"))
    } else {
        Err(ParseError::Unknown)
    }
}

impl UpstreamRun {
    fn complete(mut self, context: &FileContext, row: &Value) -> Result<Run, ParseError> {
        if self.run.program.name.is_empty() || self.toolchain.is_none() {
            return Err(ParseError::unreadable(
                "the row names no program or no toolchain",
            ));
        }

        let catalog = &context.checkout.catalog;
        let place = catalog.place(
            self.toolchain.or_empty(),
            row.optional("machine"),
            self.mode.as_deref(),
        );
        label(&mut self.run.platform, &place);
        add_commands(&mut self.run, catalog, &place, row);

        let outcome = self
            .outcome
            .apply(&mut self.run, &self.reason)
            .map_err(ParseError::unreadable)?;
        if !outcome.is_failure() {
            return Ok(self.run);
        }

        self.read_gate(context, &place);
        if row["flaky"] == true {
            prepend_remark(&mut self.run, "flaky");
        }
        if self.is_illegal {
            self.run.observation.oracle = Some(Oracle::Coarse(Outcome::NoVerdict));
            prepend_remark(&mut self.run, "the program is known to be illegal");
        } else if let Some(entry) = context.checkout.finding_of(&self.run, &place, outcome) {
            self.run.origin.instance_of = Some(entry.name.clone());
        }
        Ok(self.run)
    }

    /// Takes over what the gate has said of this run's cell.
    fn read_gate(&mut self, context: &FileContext, place: &CatalogPlace) {
        let mode = place
            .column
            .map_or(self.mode.or_empty(), |column| &column.key);
        let cell = format!(
            "{}|{}|{mode}",
            self.run.program.name,
            self.toolchain.or_empty()
        );
        let with_variant = format!("{cell}|{}", self.run.commands.variant.or_empty());
        let names = [with_variant, cell];

        let companions = context.companions();
        if let Some(verdict) = names.iter().find_map(|name| companions.verdicts.get(name)) {
            prepend_remark(&mut self.run, &format!("gate: {verdict}"));
            self.run.observation.gate = Some(verdict.clone());
        }
        self.is_illegal |= names.iter().any(|name| companions.illegal.contains(name));
    }
}

fn label(platform: &mut Platform, place: &CatalogPlace) {
    platform.compiler.clone_from(&place.toolchain.compiler);
    platform.version = non_empty(&place.toolchain.version);
    platform.gpu = non_empty(&place.target.gpu);
    platform.mode = non_empty(&place.target.mode);
    platform.arch = non_empty(place.arch());
    platform.device = place.column.and_then(|column| non_empty(&column.device));
}

/// Rows hold no commands. The catalog has them for single files of a known language and model.
fn add_commands(run: &mut Run, catalog: &Catalog, place: &CatalogPlace, row: &Value) {
    let (Some(column), Some(lang)) = (place.column, run.program.lang) else {
        return;
    };
    if row.has("app") {
        return;
    }

    // A single flag, or the flags of an outside suite, are only an addition to the usual ones.
    let own_flags = row["flags"]
        .as_str()
        .filter(|flags| flags.contains(' ') && !row.has("repo"));
    let model = match (run.program.model, own_flags) {
        (Some(model), _) => model,
        (None, Some(flags)) if flags.contains("acc") => Model::Openacc,
        (None, Some(_)) => Model::Openmp,
        (None, None) => return,
    };

    let cell = CatalogCell {
        catalog,
        base: &place.base,
        column,
        kind: ProgramKind { lang, model },
        case: &Value::Null,
    };
    cell.fill(&mut run.commands, own_flags);
}

fn prepend_remark(run: &mut Run, remark: &str) {
    let seen = &mut run.observation;
    seen.remark = Some(format!("{remark}; {}", seen.remark.or_empty()));
}
