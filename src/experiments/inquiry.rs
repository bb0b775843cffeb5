//! An inquiry: a series of experiments on one failure, each chosen by what the last ones showed. It
//! ends in one row that says whose fault the failure is, and where it lies.

use super::{Experiment, builds, locate, runs};
use crate::{
    campaign::{FindingDetail, Job},
    exec::StopSignal,
    findings::Cell,
    lab::{Lab, LabProgress, LabRequest, SavedInquiry},
    model::{Diagnosis, Inquiry, InquiryAnswer, Outcome},
    text,
};
use anyhow::Result;
use std::time::Instant;

/// All that an inquiry starts from.
#[derive(Clone)]
pub struct InquiryRequest {
    pub subject: LabRequest,
    /// Experiments whose rows other parts of a diagnosis read.
    side_jobs: Vec<Job>,
}

impl InquiryRequest {
    pub fn new(detail: &FindingDetail, cell: &Cell) -> Result<Self> {
        let subject = LabRequest::new(detail, cell)?;

        let mut side_jobs = Vec::new();
        if subject.outcome == Outcome::WrongAnswer && !locate::has_many_files(&subject.job.trial) {
            let about_original = detail.about_original();
            let detail = about_original.as_ref().unwrap_or(detail);
            let cell = detail.failing_matrix().simplest_cell(cell);

            // One that does not apply to this compiler or this program is left out.
            for experiment in [Experiment::Warnings, Experiment::Verbose] {
                side_jobs.extend(experiment.jobs(detail, cell).unwrap_or_default());
            }
        }
        Ok(Self { subject, side_jobs })
    }
}

/// Raising `stop` ends it early. What has been tried is saved, and the next inquiry goes on from there.
pub fn inquire(
    request: &InquiryRequest,
    stop: &StopSignal,
    report: &mut dyn FnMut(&LabProgress),
) -> Result<SavedInquiry> {
    let subject = &request.subject;
    let stopped = subject.last.as_ref().filter(|last| !last.is_complete);
    let earlier = stopped.map_or(&[][..], |last| &last.experiments);

    let in_time = stop.until(Instant::now() + subject.budget);
    let mut lab = Lab::new(subject, earlier, &in_time, report);

    let answer = explain(&mut lab, &request.side_jobs);
    let is_complete = answer.is_ok();
    let answer = match answer {
        Err(_) if in_time.is_raised() => {
            let done = text::count(lab.record.len(), "experiment");
            let reason = format!(
                "Diagnosing was stopped after {done}, and goes on from there when it is started again."
            );
            InquiryAnswer::without_cause(Diagnosis::Unexplained, reason)
        }
        answer => answer?,
    };

    let originals = subject.job.original.iter();
    subject.save(Inquiry {
        revision: subject.last.as_ref().map_or(0, |last| last.revision),
        signatures: originals
            .flat_map(|original| original.signatures.clone())
            .collect(),
        is_complete,
        answer,
        experiments: lab.record,
        workarounds: subject
            .last
            .as_ref()
            .and_then(|last| last.workarounds.clone()),
    })
}

fn explain(lab: &mut Lab, side_jobs: &[Job]) -> Result<InquiryAnswer> {
    if lab.request.job.is_of_failed_build() {
        return builds::explain(lab);
    }

    let answer = runs::explain(lab)?;
    if !answer.diagnosis.is_set_aside() && !lab.is_resumed() {
        for job in side_jobs {
            lab.run_for_row(job)?;
        }
    }
    Ok(answer)
}
