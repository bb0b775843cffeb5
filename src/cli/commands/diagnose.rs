//! `offtriage diagnose`: runs the experiments that could explain findings, and says what they show.

use crate::{
    campaign::{Campaign, Job},
    cli::{
        Answer,
        arguments::{Paths, several_findings},
        invocation::Invocation,
        jobs::Consent,
        output::{ProgressLine, notice},
    },
    exec::StopSignal,
    experiments,
    experiments::InquiryRequest,
    findings::{self, Finding, Focus, Query, Sort, View},
    lab::LabRequest,
    model::{Diagnosis, Lang},
    view,
    view::objects::FindingObject,
};
use anyhow::Result;
use std::{path::Path, sync::Arc, time::Duration};

/// The arguments of `offtriage diagnose`.
#[derive(clap::Args)]
pub struct DiagnoseArguments {
    /// Findings [default: all that are unexplained], and then the folders or files of results
    #[arg(value_name = "FINDING|PATH")]
    words: Vec<String>,

    /// Stop the experiments on one finding after this long. Diagnosing again goes on from there
    #[arg(long, default_value_t = LabRequest::USUAL_MINUTES, value_parser = clap::value_parser!(u64).range(1..1_000_000))]
    minutes: u64,

    #[command(flatten)]
    consent: Consent,
}

pub fn run(invocation: &mut Invocation, arguments: DiagnoseArguments) -> Result<Answer> {
    let (paths, handles): (Vec<&String>, Vec<&String>) =
        arguments.words.iter().partition(|word| is_results(word));
    let paths = Paths {
        paths: paths.into_iter().map(Into::into).collect(),
    };

    let mut campaign = invocation.open(&paths)?;
    let mut requests = Vec::new();
    for finding in chosen(&campaign, &handles)? {
        match plan(&mut campaign, &finding) {
            Ok(mut request) => {
                request.subject.budget = Duration::from_mins(arguments.minutes);
                requests.push(request);
            }
            Err(error) if handles.is_empty() => {
                notice(format!("{} is left out: {error}", finding.id))
            }
            Err(error) => return Err(error.context(finding.id.clone())),
        }
    }

    if requests.is_empty() {
        notice("there is nothing to run");
        return Ok(Answer::Yes);
    }

    let jobs: Vec<Job> = requests
        .iter()
        .map(|request| request.subject.job_to_approve())
        .collect();
    arguments.consent.approve(&jobs, &campaign.context)?;

    let stop = StopSignal::on_interrupt()?;
    let mut display = ProgressLine::default();
    let mut asked_about = Vec::new();
    for (number, request) in (1..).zip(&requests).take_while(|_| !stop.is_raised()) {
        let count = if requests.len() > 1 {
            format!("{number} of {}, ", requests.len())
        } else {
            String::new()
        };
        experiments::inquire(request, &stop, &mut |progress| {
            display.show(&format!("{count}{}", view::lab_status(progress)))
        })?;
        asked_about.push(request.subject.finding_id.as_str());
    }
    drop(display);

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

fn plan(campaign: &mut Campaign, finding: &Arc<Finding>) -> Result<InquiryRequest> {
    let detail = campaign.detail(finding, &Focus::default());
    let cell = detail.failing_matrix().choose(None, None)?;
    InquiryRequest::new(&detail, cell)
}

/// The campaign is read again, with the rows of the experiments.
fn print_diagnoses(
    invocation: &mut Invocation,
    paths: &Paths,
    asked_about: &[&str],
) -> Result<Answer> {
    let campaign = invocation.open(paths)?;
    let triage = &campaign.triage;
    let out = &mut invocation.out;

    for finding in asked_about
        .iter()
        .filter_map(|id| triage.findings.by_id(id))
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
            for location in finding.locations() {
                out.line(format!("    {location}  {}", location.source))?;
            }
        }
    }

    Ok(Answer::Yes)
}
