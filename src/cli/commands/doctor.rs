//! `offtriage doctor`: checks this node, and tries each toolchain with a small program.

use crate::{
    campaign::{JobResult, approval::unapproved_site_file},
    cli::{Answer, Invocation, Paths, jobs::JobOptions},
    doctor::{self, Check},
    text::OrEmpty,
    trial::Verdict,
    tui,
};
use anyhow::Result;
use std::io::Write;

/// The arguments of `offtriage doctor`.
#[derive(clap::Args)]
pub struct DoctorArguments {
    #[command(flatten)]
    paths: Paths,

    #[command(flatten)]
    job_options: JobOptions,
}

pub fn run(invocation: &mut Invocation, arguments: DoctorArguments) -> Result<Answer> {
    let context = invocation.quiet_context(&arguments.paths)?;

    let mut answer = Answer::Yes;
    let mut print = |check: Check| -> Result<()> {
        if !check.is_ok {
            answer = Answer::No;
        }
        invocation.out.item(check)?;
        Ok(invocation.out.flush()?)
    };

    for check in doctor::survey(&context) {
        print(check)?;
    }
    print(tui::clipboard_check())?;
    for problem in tui::style_problems(&context) {
        print(Check::to_mend("settings", problem))?;
    }

    let jobs = doctor::trial_jobs(&context);
    if unapproved_site_file(&context).is_some()
        && let Err(refusal) = arguments.job_options.consent.approve(&jobs, &context)
    {
        print(Check::to_mend("site file", refusal))?;
    } else {
        arguments
            .job_options
            .execute(jobs, &context, |job, result, _| {
                print(trial_check(&job.label, result))
            })?;
    }
    Ok(answer)
}

fn trial_check(label: &str, result: &JobResult) -> Check {
    if result.verdict == Verdict::Passed && !result.is_other_cell {
        let node = result.node.or_empty();
        Check::ok(label, format!("a small offload program passes on {node}"))
    } else {
        let advice = "check its setup, flags and launcher in the site file";
        Check::to_mend(label, format!("{}; {advice}", result.reason))
    }
}
