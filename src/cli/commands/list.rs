//! `offtriage list`: the findings of a view that match a filter.

use crate::{
    cli::{
        Answer, Invocation,
        arguments::{ListFormat, Paths, word},
        gate::Gate,
        output::{Output, notice},
    },
    findings::{self, Finding, Query, Sort, Triage, View},
    text::{self, OrEmpty},
    view::{
        FindingTable,
        objects::{FindingObject, FoldObject},
    },
};
use anyhow::Result;
use std::sync::Arc;

/// The headers of a table, and of one that is folded.
const HEADER: &str =
    "id,outcome,compilers,diagnosis,legality,status,change,title,reason,family,programs";
const FOLD_HEADER: &str = "signature,outcome,title,findings";

/// The arguments of `offtriage list`.
#[derive(clap::Args)]
pub struct ListArguments {
    #[command(flatten)]
    paths: Paths,

    /// Words, and compiler: gpu: outcome: lang: model: is: change: signature: diagnosis: feature:
    /// family:, each negated by a leading -
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    filter: Option<String>,

    /// A view of the inbox, or the set-up problems
    #[arg(long, default_value_t, value_parser = word::<View>())]
    view: View,

    #[arg(long, default_value_t, value_parser = word::<Sort>())]
    sort: Sort,

    /// One line for each signature, with the findings that share it
    #[arg(long)]
    fold: bool,

    #[arg(long, value_enum, default_value_t)]
    format: ListFormat,

    #[command(flatten)]
    gate: Gate,
}

pub fn run(invocation: &mut Invocation, arguments: ListArguments) -> Result<Answer> {
    let query = Query::parse(arguments.filter.or_empty())?;
    arguments.gate.check_call(invocation)?;

    let campaign = invocation.open(&arguments.paths)?;
    let triage = &campaign.triage;
    if arguments.gate.is_set() {
        findings::check_labels(&query, triage)?;
    }
    let listed = findings::list(triage, arguments.view, &query, arguments.sort);

    let out = &mut invocation.out;
    let format = arguments.format.or_json(out);
    if format == ListFormat::Text {
        print_table(out, triage, &listed, &arguments)?;
    } else if arguments.fold {
        let folds = findings::fold(&listed);
        let objects = folds.iter().map(|fold| FoldObject::new(fold));
        format.print(out, &campaign, FOLD_HEADER, objects)?;
    } else {
        let object = |finding| FindingObject::new(triage, finding);
        format.print(
            out,
            &campaign,
            HEADER,
            listed.iter().map(Arc::as_ref).map(object),
        )?;
    }
    Ok(arguments.gate.answer(&campaign, listed.iter()))
}

fn print_table(
    out: &mut Output,
    triage: &Triage,
    listed: &[Arc<Finding>],
    arguments: &ListArguments,
) -> Result<()> {
    let table = FindingTable::fitting(triage, listed);
    if !listed.is_empty() {
        out.line(table.heading())?;
    }

    if arguments.fold {
        for fold in findings::fold(listed) {
            out.line(table.row(&fold))?;
        }
    } else {
        for single in listed.chunks(1) {
            out.line(table.row(single))?;
        }
    }

    let unexpected = findings::unexpected_passes(triage);
    if !unexpected.is_empty() {
        notice(format!(
            "expected to fail, but passing: {}",
            text::first_few(&unexpected)
        ));
    }

    let setup_count = findings::count(triage, View::Setup);
    if arguments.view != View::Setup && setup_count > 0 {
        let problems = text::count(setup_count, "set-up problem");
        notice(format!("{problems} listed apart: see --view setup"));
    }
    Ok(())
}
