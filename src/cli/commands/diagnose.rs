//! `offtriage diagnose`: runs the experiments that could explain findings, and says what they show.

use crate::{
    campaign::{Campaign, Job},
    cli::{
        Answer,
        arguments::{Paths, several_findings},
        invocation::Invocation,
        jobs::JobOptions,
        output::notice,
    },
    experiments,
    findings::{self, Finding, Focus, Query, Sort, View},
    model::{Diagnosis, Lang},
    view::objects::FindingObject,
};
use anyhow::Result;
use std::{path::Path, sync::Arc};

/// The arguments of `offtriage diagnose`.
#[derive(clap::Args)]
pub struct DiagnoseArguments {
    /// Findings [default: all that are unexplained], and then the folders or files of results
    #[arg(value_name = "FINDING|PATH")]
    words: Vec<String>,

    #[command(flatten)]
    job_options: JobOptions,
}

pub fn run(invocation: &mut Invocation, arguments: DiagnoseArguments) -> Result<Answer> {
    let (paths, handles): (Vec<&String>, Vec<&String>) =
        arguments.words.iter().partition(|word| is_results(word));
    let paths = Paths {
        paths: paths.into_iter().map(Into::into).collect(),
    };

    let mut campaign = invocation.open(&paths)?;
    let mut jobs = Vec::new();
    let mut asked_about = Vec::new();
    for finding in chosen(&campaign, &handles)? {
        match plan(&mut campaign, &finding) {
            Ok(planned) => {
                jobs.extend(planned);
                asked_about.push(finding);
            }
            Err(error) if handles.is_empty() => {
                notice(format!("{} is left out: {error}", finding.id))
            }
            Err(error) => return Err(error.context(finding.id.clone())),
        }
    }

    if jobs.is_empty() {
        notice("there is nothing to run");
        return Ok(Answer::Yes);
    }

    arguments
        .job_options
        .consent
        .approve(&jobs, &campaign.context)?;
    arguments
        .job_options
        .execute(jobs, &campaign.context, |job, _, _| {
            notice(format!("{} on {}", job.program, job.describe()));
            Ok(())
        })?;

    print_diagnoses(invocation, &paths, &asked_about)
}

/// A program's name may be the name of its file too, but results are never source files.
fn is_results(word: &str) -> bool {
    let path = Path::new(word);
    path.is_dir() || (path.exists() && Lang::of_file(word).is_none())
}

fn chosen(campaign: &Campaign, handles: &[&String]) -> Result<Vec<Arc<Finding>>> {
    let triage = &campaign.triage;
    if handles.is_empty() {
        let mut open = findings::list(triage, View::ToReview, &Query::default(), Sort::default());
        open.retain(|finding| finding.diagnosis() == Diagnosis::Unexplained);
        return Ok(open);
    }

    let mut named = Vec::new();
    for handle in handles {
        named.extend(several_findings(triage, handle)?);
    }

    Ok(named)
}

fn plan(campaign: &mut Campaign, finding: &Arc<Finding>) -> Result<Vec<Job>> {
    let detail = campaign.detail(finding, &Focus::default());
    let cell = detail.failing_matrix().choose(None, None)?;
    experiments::to_diagnose(&detail, cell)
}

/// The campaign is read again, with the rows of the experiments.
fn print_diagnoses(
    invocation: &mut Invocation,
    paths: &Paths,
    asked_about: &[Arc<Finding>],
) -> Result<Answer> {
    let campaign = invocation.open(paths)?;
    let triage = &campaign.triage;
    let out = &mut invocation.out;

    for finding in asked_about
        .iter()
        .filter_map(|old| triage.findings.by_id(&old.id))
    {
        if out.is_json() {
            out.object(FindingObject::new(triage, finding))?;
        } else {
            out.line(format!(
                "{}  {}  {}",
                finding.id,
                finding.diagnosis(),
                finding.title
            ))?;
            out.line(format!("    {}", finding.reason()))?;
        }
    }

    Ok(Answer::Yes)
}
