//! `offtriage families`: the findings by family, with their diagnoses.

use crate::{
    cli::{Answer, Invocation, arguments::Paths},
    findings::{self, Query, Sort, View},
    text::OrEmpty,
    view::objects::FamilyObject,
};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    paths: Paths,

    /// Only the findings that match, as for `list`
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    filter: Option<String>,
}

pub fn run(invocation: &mut Invocation, arguments: Arguments) -> Result<Answer> {
    let query = Query::parse(arguments.filter.or_empty())?;
    let campaign = invocation.open(&arguments.paths)?;
    let listed = findings::list(&campaign.triage, View::All, &query, Sort::default());

    let out = &mut invocation.out;
    for members in findings::by_family(&listed) {
        let family = FamilyObject::new(&members);

        if out.is_json() {
            out.object(family)?;
        } else {
            out.text(family)?;
        }
    }
    Ok(Answer::Yes)
}
