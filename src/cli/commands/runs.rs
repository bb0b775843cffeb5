//! `offtriage runs`: every run of the campaign, with its outcome and its finding.

use crate::{
    cli::{Answer, Invocation, Paths},
    index::Side,
    view::objects::RunObject,
};
use anyhow::Result;

pub fn run(invocation: &mut Invocation, paths: Paths) -> Result<Answer> {
    let triage = invocation.open_undiagnosed(&paths)?.triage;

    for record in triage.index.records.iter() {
        if triage.index.conditions(&record).side != Side::Current {
            continue;
        }

        let finding = triage.finding_of(&record).map(|finding| &**finding);
        invocation
            .out
            .item(RunObject::new(&triage.run_ref(&record), finding))?;

        if invocation.out.is_closed {
            break;
        }
    }
    Ok(Answer::Yes)
}
