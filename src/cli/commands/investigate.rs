//! `offtriage workaround` and `offtriage investigate`: a way round a failure, or the whole road.

use crate::{
    cli::{
        Answer,
        arguments::{CellChoice, Paths, one_finding},
        invocation::Invocation,
        jobs::Consent,
        output::{ProgressLine, notice},
    },
    exec::StopSignal,
    investigate::{
        self, Investigation, InvestigationNews, InvestigationRequest, OutputFolder, headlines,
    },
    lab::LabRequest,
    model::{Cause, Diagnosis, FaultLine, KnownMatch},
    view::{self, objects::WorkaroundObject},
};
use anyhow::Result;
use serde::Serialize;
use std::{
    path::{Path, PathBuf},
    time::Duration,
};

/// The arguments of `offtriage workaround` and `offtriage investigate`.
#[derive(clap::Args)]
pub struct InvestigateArguments {
    finding: String,

    #[command(flatten)]
    paths: Paths,

    #[command(flatten)]
    choice: CellChoice,

    /// The folder that gets the patches, and all else [default: offtriage-FINDING]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// Stop after this long. The same command then goes on from there
    #[arg(long, default_value_t = LabRequest::USUAL_MINUTES, value_parser = clap::value_parser!(u64).range(1..1_000_000))]
    minutes: u64,

    #[command(flatten)]
    consent: Consent,
}

/// What `investigate --json` prints.
#[derive(Serialize)]
struct InvestigationObject<'a> {
    finding: &'a str,
    diagnosis: Diagnosis,
    cause: Option<Cause>,
    reason: &'a str,
    mend: Option<&'a str>,
    locations: &'a [FaultLine],
    known: Option<&'a KnownMatch>,
    workarounds: Vec<WorkaroundObject<'a>>,
    reduced: Option<&'a Path>,
    report: Option<&'a Path>,
    notes: &'a [String],
}

pub fn work_around(invocation: &mut Invocation, arguments: InvestigateArguments) -> Result<Answer> {
    let request = arguments.request(invocation)?;
    let folder = arguments.folder(&request)?;
    let subject = request.subject();
    arguments
        .consent
        .approve(&[subject.job_to_approve()], &subject.context)?;

    let mut display = ProgressLine::default();
    let found = investigate::work_around(
        &request,
        &folder,
        &StopSignal::on_interrupt()?,
        &mut |news| {
            if let InvestigationNews::Status(status) = news {
                display.show(&status);
            }
        },
    )?;
    drop(display);

    let objects = workaround_objects(&found);
    let answer = &found.inquiry.answer;
    if objects.is_empty() {
        notice(answer);
        notice(view::workaround::how_to_carry_on(&found.inquiry));
        return Ok(Answer::No);
    }
    if answer.cause.is_none() {
        notice(
            "whose fault it is has not been shown, so a workaround may hide a mistake of the program",
        );
    }

    let out = &mut invocation.out;
    if out.is_json() {
        for object in objects {
            out.object(object)?;
        }
    } else {
        out.text(found.workarounds_page())?;
    }
    Ok(Answer::Yes)
}

pub fn run(invocation: &mut Invocation, arguments: InvestigateArguments) -> Result<Answer> {
    let request = arguments.request(invocation)?;
    let folder = arguments.folder(&request)?;
    folder.ensure_readme_is_free()?;
    arguments
        .consent
        .approve(&request.jobs(), &request.subject().context)?;

    // Each answer is told as soon as there is one, since the reduction may take long.
    let mut display = ProgressLine::default();
    let mut steps_done = 0;
    let found = investigate::investigate(
        &request,
        &folder,
        &StopSignal::on_interrupt()?,
        &mut |news| match news {
            InvestigationNews::Status(status) => display.show(&status),
            InvestigationNews::Result(found) => {
                display = ProgressLine::default();
                let [whose, place, way_on, ..] = headlines(found);
                let told = match steps_done {
                    0 => vec![whose, place],
                    1 => vec![way_on],
                    _ => Vec::new(),
                };
                for line in told {
                    notice(format!("{}: {}", line.question, line.answer));
                }
                steps_done += 1;
            }
        },
    )?;
    drop(display);

    let answer = &found.inquiry.answer;
    let object = InvestigationObject {
        finding: &found.finding.id,
        diagnosis: found.finding.diagnosis(),
        cause: answer.cause,
        reason: &answer.reason,
        mend: answer.mend.as_deref(),
        locations: &answer.locations,
        known: found.finding.proposal.known.as_deref(),
        workarounds: workaround_objects(&found),
        reduced: found.reduced.as_deref(),
        report: found.report.as_deref(),
        notes: &found.notes,
    };
    let text = format!(
        "\n{}\nAll this is in {}\n",
        found.page(),
        folder.readme().display()
    );
    invocation.out.object_or_text(object, text)?;
    Ok(Answer::Yes)
}

impl InvestigateArguments {
    fn request(&self, invocation: &Invocation) -> Result<InvestigationRequest> {
        let mut campaign = invocation.open(&self.paths)?;
        let finding = one_finding(&campaign.triage, &self.finding)?;
        let detail = self.choice.load(&mut campaign, &finding, &self.finding)?;

        let mut request = InvestigationRequest::new(&detail, self.choice.cell(&detail)?)?;
        request.budget = Duration::from_mins(self.minutes);
        Ok(request)
    }

    fn folder(&self, request: &InvestigationRequest) -> Result<OutputFolder> {
        OutputFolder::new(&self.output.clone().unwrap_or(request.usual_folder()))
    }
}

fn workaround_objects(found: &Investigation) -> Vec<WorkaroundObject<'_>> {
    let workarounds = found
        .inquiry
        .workarounds
        .iter()
        .flat_map(|search| &search.found);
    workarounds
        .zip(&found.patches)
        .map(|(own, patch)| WorkaroundObject::new(own, patch.clone()))
        .collect()
}
