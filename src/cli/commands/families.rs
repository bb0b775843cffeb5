//! `offtriage families`: the findings by family, with their diagnoses.

use crate::{
    cli::{
        Answer, Invocation,
        arguments::{ListFormat, Paths},
    },
    findings::{self, Query, Sort, View},
    text::OrEmpty,
    view::objects::FamilyObject,
};
use anyhow::Result;

/// Of a table.
const COLUMNS: [&str; 7] = [
    "id",
    "diagnosis",
    "accepted",
    "compilers",
    "title",
    "reason",
    "findings",
];

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    paths: Paths,

    /// Only the findings that match, as for `list`
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    filter: Option<String>,

    #[arg(long, value_enum, default_value_t)]
    format: ListFormat,
}

pub fn run(invocation: &mut Invocation, arguments: Arguments) -> Result<Answer> {
    let query = Query::parse(arguments.filter.or_empty())?;
    let campaign = invocation.open(&arguments.paths)?;
    let listed = findings::list(&campaign.triage, View::All, &query, Sort::default());

    let out = &mut invocation.out;
    let families = findings::by_family(&listed);
    let objects = families.iter().map(|members| FamilyObject::new(members));

    match arguments.format.or_json(out) {
        ListFormat::Text => {
            for family in objects {
                out.text(family)?;
            }
        }
        format => format.print(out, &COLUMNS, objects)?,
    }
    Ok(Answer::Yes)
}
