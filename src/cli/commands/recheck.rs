//! `offtriage recheck`: tries every open bug with the releases that are installed.

use crate::{
    campaign,
    cli::{
        Answer,
        arguments::{Paths, word},
        invocation::Invocation,
        jobs::Consent,
        marking,
        output::{ProgressLine, notice},
    },
    exec::StopSignal,
    findings::{self, Query, Sort, View},
    recheck::{self, Recheck, RecheckPlan, RecheckResult},
    text::{self, OrEmpty},
    trial::Verdict,
    view,
};
use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

/// The arguments of `offtriage recheck`.
#[derive(clap::Args)]
pub struct RecheckArguments {
    #[command(flatten)]
    paths: Paths,

    /// A driver's name or path, or a label [default: every release on PATH, in modules and in the site file]
    #[arg(long, value_name = "COMPILER")]
    with: Vec<String>,

    /// Only the open bugs that match
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    filter: Option<String>,

    /// Make the `fixed` marks that it proposes
    #[arg(long)]
    accept: bool,

    /// Exit 1 if some result has this verdict. A bug that is left out counts as could-not-test
    #[arg(long, value_name = "VERDICT", value_delimiter = ',', value_parser = word::<Verdict>())]
    fail_on: Vec<Verdict>,

    #[command(flatten)]
    consent: Consent,
}

/// One line of `recheck --json`.
#[derive(Serialize)]
struct RecheckObject<'a> {
    finding: &'a str,
    toolchain: String,
    target: &'a str,
    verdict: Verdict,
    reason: &'a str,
    program: &'a str,
    /// Of the bug as a whole, with this compiler.
    fixed_in: Option<&'a String>,
}

pub fn run(invocation: &mut Invocation, arguments: RecheckArguments) -> Result<Answer> {
    let query = Query::parse(arguments.filter.or_empty())?;
    let mut campaign = invocation.open(&arguments.paths)?;
    findings::check_labels(&query, &campaign.triage)?;

    let mut plan = RecheckPlan::new(campaign.context.clone(), &arguments.with)?;
    let listed = findings::list(&campaign.triage, View::All, &query, Sort::default());
    for finding in listed
        .iter()
        .filter(|finding| recheck::is_open_bug(finding))
    {
        plan.add(|focus| Ok(campaign.detail(finding, focus)))?;
    }
    for cause in &plan.left_out {
        notice(cause);
    }

    let mut recheck = Recheck::default();
    if plan.attempt_count() == 0 {
        notice("there is no open bug that can be tried here");
    } else {
        arguments.consent.approve(&plan.jobs(), &campaign.context)?;

        let mut display = ProgressLine::default();
        recheck = recheck::recheck(&plan, &StopSignal::on_interrupt()?, &mut |result, done| {
            display.show(&view::recheck_status(result, done, plan.attempt_count()))
        })?;
    }

    print(invocation, &recheck)?;
    if arguments.accept {
        accept(invocation, &arguments.paths, &recheck)?;
    } else {
        propose(&arguments.paths, &recheck);
    }

    let is_incomplete = recheck.was_stopped || !plan.left_out.is_empty();
    let verdicts = recheck.results.iter().map(|own| own.result.verdict);
    let mut verdicts = verdicts.chain(is_incomplete.then_some(Verdict::CouldNotTest));
    let is_cut_short = recheck.was_stopped && !arguments.fail_on.is_empty();
    Ok(Answer::yes_if(
        !is_cut_short && !verdicts.any(|verdict| arguments.fail_on.contains(&verdict)),
    ))
}

fn print(invocation: &mut Invocation, recheck: &Recheck) -> Result<()> {
    let out = &mut invocation.out;
    if !out.is_json() {
        out.text(view::recheck(recheck))?;
        return Ok(std::io::Write::flush(out)?);
    }

    let in_order = recheck
        .results
        .iter()
        .sorted_by_key(|own| (&own.finding_id, own.toolchain.to_string(), &own.target));
    for RecheckResult {
        finding_id,
        program,
        toolchain,
        target,
        result,
    } in in_order
    {
        let bug = recheck
            .bugs
            .iter()
            .find(|bug| bug.finding.id == *finding_id && bug.compiler == toolchain.compiler);
        out.object(RecheckObject {
            finding: finding_id,
            toolchain: toolchain.to_string(),
            target,
            verdict: result.verdict,
            reason: &result.reason,
            program,
            fixed_in: bug.and_then(|bug| bug.fixed_in()),
        })?;
    }
    Ok(())
}

fn propose(paths: &Paths, recheck: &Recheck) {
    let paths = paths
        .paths
        .iter()
        .map(|path| text::quote_path(path))
        .join(" ");

    for bug in &recheck.bugs {
        if let Some(release) = bug.fixed_in() {
            let [release, compiler] = [release, &bug.compiler].map(|word| text::quote(word));
            notice(format!(
                "to accept: offtriage mark {} fixed --in {release} --toolchain {compiler} {paths}",
                bug.finding.id
            ));
        }
    }
}

/// The campaign is read again, so that the marks cover the failures that the recheck has seen.
fn accept(invocation: &Invocation, paths: &Paths, recheck: &Recheck) -> Result<()> {
    let mut opened = invocation.open(paths)?;
    if recheck.bugs.iter().any(|bug| bug.proposed_mark().is_some()) {
        marking::warn_of_state_folder(&opened);
    }

    // No mark bears on the next, so the findings are not worked out again after each.
    for bug in &recheck.bugs {
        if let Some(decision) = bug.proposed_mark() {
            let finding = findings::find(&opened.triage, &bug.finding.id)?.clone();
            let plan = campaign::marking::plan(&opened, &[finding], &decision)?;
            let entry = plan.save(&mut opened.reader)?;
            notice(format!("{}: marked {}", bug.finding.id, entry.describe()));
        }
    }

    Ok(())
}
