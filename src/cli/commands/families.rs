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

const HEADER: &str = "id,diagnosis,accepted,compilers,title,reason,findings";

/// The arguments of `offtriage families`.
#[derive(clap::Args)]
pub struct FamiliesArguments {
    #[command(flatten)]
    paths: Paths,

    /// Only the findings that match, as for `list`
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    filter: Option<String>,

    #[arg(long, value_enum, default_value_t)]
    format: ListFormat,
}

pub fn run(invocation: &mut Invocation, arguments: FamiliesArguments) -> Result<Answer> {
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
        format => format.print(out, &campaign, HEADER, objects)?,
    }
    Ok(Answer::Yes)
}
