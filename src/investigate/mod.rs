//! The whole road from a failure to a way on: diagnosing it, working round it, reducing it and drafting
//! its report, under one approval and one budget of time.
//!
//! Each step saves its result as rows, so an investigation that is stopped goes on where it was.

mod folder;
mod readme;

pub use folder::OutputFolder;
pub use readme::{headlines, patch_command};

use crate::{
    campaign::{Campaign, FindingDetail, Job},
    exec::StopSignal,
    experiments::{self, InquiryRequest},
    findings::{self, Cell, Finding, Focus},
    lab::{LabRequest, SavedInquiry},
    model::{Cause, Diagnosis, Inquiry, Workaround},
    reduce::{self, ReduceOptions, ReduceRequest},
    report::{self, Choice, Draft, Existing, Scrubbing, Subject},
    view::{self, Page, Role},
    workaround,
};
use anyhow::Result;
use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

/// The shares of the time that is left which these steps may take, so that each leaves some for the next.
const DIAGNOSIS_SHARE: f64 = 0.4;
const WORKAROUND_SHARE: f64 = 0.5;

/// Drafting the report gets this long, and a reduction is not begun with less.
const TIME_FOR_DRAFT: Duration = Duration::from_secs(15);

/// All that an investigation starts from.
#[derive(Clone)]
pub struct InvestigationRequest {
    inquiry: InquiryRequest,
    /// The error says why the program cannot be reduced.
    reduction: Result<ReduceRequest, String>,
    /// The workarounds of the known bug that it seems to be.
    hints: Vec<Workaround>,
    pub budget: Duration,
}

/// What an investigation has found so far.
#[derive(Clone)]
pub struct Investigation {
    pub finding: Arc<Finding>,
    pub toolchain: String,
    /// Some catalogue of known bugs has been searched.
    pub has_catalogue: bool,
    pub inquiry: Arc<Inquiry>,
    /// For each workaround, the file that has its patch.
    pub patches: Vec<Option<PathBuf>>,
    pub reduced: Option<PathBuf>,
    pub report: Option<PathBuf>,
    /// Where the report is to go.
    pub recipient: String,
    /// What became of the later steps, such as why one was left out.
    pub notes: Vec<String>,
    /// The file that has the newest of its rows.
    pub rows: Option<PathBuf>,
}

/// What an investigation tells while it goes on.
pub enum InvestigationNews<'a> {
    /// One line about the step that is under way.
    Status(String),
    /// A step has ended.
    Result(&'a Investigation),
}

/// Gets the news of an investigation.
pub type Listener<'l> = &'l mut dyn FnMut(InvestigationNews);

impl InvestigationRequest {
    pub fn new(detail: &FindingDetail, cell: &Cell) -> Result<Self> {
        let simplest = detail.failing_matrix().simplest_cell(cell);
        let reduction = ReduceRequest::new(detail, simplest, ReduceOptions::default());

        Ok(Self {
            inquiry: InquiryRequest::new(detail, cell)?,
            reduction: reduction.map_err(|error| format!("{error:#}")),
            hints: detail
                .finding()
                .proposal
                .known
                .iter()
                .flat_map(|known| known.hints.clone())
                .collect(),
            budget: Duration::from_mins(LabRequest::USUAL_MINUTES),
        })
    }

    pub fn subject(&self) -> &LabRequest {
        &self.inquiry.subject
    }

    pub fn usual_folder(&self) -> PathBuf {
        format!("offtriage-{}", self.subject().finding_id).into()
    }

    /// The jobs whose commands it may run, for the user to approve.
    pub fn jobs(&self) -> Vec<Job> {
        let own = self.subject().job_to_approve();
        let of_reduction = self.reduction.iter().flat_map(ReduceRequest::jobs);
        let others = of_reduction.filter(|job| {
            !job.commands()
                .iter()
                .all(|line| own.commands().contains(line))
        });
        others.chain([own.clone()]).collect()
    }
}

/// Only the first two steps: it diagnoses the failure unless that has been done, and looks for workarounds.
pub fn work_around(
    request: &InvestigationRequest,
    folder: &OutputFolder,
    stop: &StopSignal,
    listener: Listener,
) -> Result<Investigation> {
    let mut steps = Steps::start(request, folder, stop, listener);

    let mut found = steps.diagnose(WORKAROUND_SHARE)?;
    steps.look_for_workarounds(&mut found, 1.0)?;
    Ok(found)
}

/// Raising `stop` ends it early, with all that it has by then in the folder.
pub fn investigate(
    request: &InvestigationRequest,
    folder: &OutputFolder,
    stop: &StopSignal,
    listener: Listener,
) -> Result<Investigation> {
    let mut steps = Steps::start(request, folder, stop, listener);

    let mut found = steps.diagnose(DIAGNOSIS_SHARE)?;
    steps.tell(&found)?;

    let has_searched = found
        .inquiry
        .workarounds
        .as_ref()
        .is_some_and(|search| search.is_complete && !search.found.is_empty());
    if has_searched {
        found.patches = folder.write_patches(&found.inquiry)?;
    } else {
        steps.look_for_workarounds(&mut found, WORKAROUND_SHARE)?;
    }
    steps.tell(&found)?;

    // A program's mistake and a missing flag are nobody else's to hear of.
    let answer = &found.inquiry.answer;
    if !answer.diagnosis.is_set_aside() && answer.cause != Some(Cause::Flags) {
        steps.reduce(&mut found);
        steps.draft(&mut found)?;
        steps.tell(&found)?;
    }
    Ok(found)
}

struct Steps<'a> {
    request: &'a InvestigationRequest,
    folder: &'a OutputFolder,
    stop: &'a StopSignal,
    listener: Listener<'a>,
    deadline: Instant,
}

impl<'a> Steps<'a> {
    /// The budget counts from now.
    fn start(
        request: &'a InvestigationRequest,
        folder: &'a OutputFolder,
        stop: &'a StopSignal,
        listener: Listener<'a>,
    ) -> Self {
        Self {
            request,
            folder,
            stop,
            listener,
            deadline: Instant::now() + request.budget,
        }
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn tell(&mut self, found: &Investigation) -> Result<()> {
        self.folder.write_readme(&readme::text(found))?;
        (self.listener)(InvestigationNews::Result(found));
        Ok(())
    }

    /// The campaign as it is now, with the rows that the steps have saved.
    fn campaign(&self) -> Result<(Campaign, Arc<Finding>)> {
        let subject = self.request.subject();
        let mut campaign = Campaign::read(subject.context.clone(), |_| ());
        campaign.diagnose();

        let finding = findings::find(&campaign.triage, &subject.finding_id)?.clone();
        Ok((campaign, finding))
    }

    fn diagnose(&mut self, share: f64) -> Result<Investigation> {
        let subject = self.request.subject();
        let mut rows = None;

        let mut inquiry = match subject.last.clone().filter(|last| last.is_complete) {
            Some(inquiry) => inquiry,
            None => {
                let mut request = self.request.inquiry.clone();
                request.subject.budget = self.time_left().mul_f64(share);

                let saved = experiments::inquire(&request, self.stop, &mut |progress| {
                    (self.listener)(InvestigationNews::Status(format!(
                        "Diagnosing {}",
                        view::lab_status(progress)
                    )))
                })?;
                rows = Some(saved.rows);
                saved.inquiry
            }
        };

        // Where no experiment decides, the compiler's own message may still name the program's mistake.
        let (_, finding) = self.campaign()?;
        let answer = &inquiry.answer;
        if answer.diagnosis == Diagnosis::Unexplained
            && answer.cause.is_none()
            && finding.diagnosis() == Diagnosis::TestMistake
        {
            let answer = &mut Arc::make_mut(&mut inquiry).answer;
            answer.diagnosis = Diagnosis::TestMistake;
            answer.reason = finding.reason();
        }

        Ok(Investigation {
            finding,
            toolchain: crate::toolchain::of(&subject.failure.platform).to_string(),
            has_catalogue: subject.context.catalogues().next().is_some(),
            inquiry,
            patches: Vec::new(),
            reduced: None,
            report: None,
            recipient: String::new(),
            notes: Vec::new(),
            rows,
        })
    }

    fn look_for_workarounds(&mut self, found: &mut Investigation, share: f64) -> Result<()> {
        // Until the diagnosis has ended, a change that works might hide a mistake of the program.
        if found.inquiry.answer.points_at_program() || !found.inquiry.is_complete {
            return Ok(());
        }

        let mut subject = self.request.subject().clone();
        subject.budget = self.time_left().mul_f64(share);
        let SavedInquiry { inquiry, rows, .. } = workaround::find(
            &subject,
            &found.inquiry,
            &self.request.hints,
            self.stop,
            &mut |progress| {
                (self.listener)(InvestigationNews::Status(format!(
                    "Working round {}",
                    view::lab_status(progress)
                )))
            },
        )?;

        found.patches = self.folder.write_patches(&inquiry)?;
        found.inquiry = inquiry;
        found.rows = Some(rows);
        Ok(())
    }

    /// A program that cannot be reduced can still be reported, so a failure here is only a note.
    fn reduce(&mut self, found: &mut Investigation) {
        let budget = self.time_left().saturating_sub(TIME_FOR_DRAFT);
        let mut request = match self.request.reduction.clone() {
            Err(cause) => return found.notes.push(format!("It was not reduced: {cause}.")),
            Ok(_) if self.stop.is_raised() || budget < TIME_FOR_DRAFT => {
                return found.notes.push(
                    "There was no time left to reduce it. Investigating again goes on from here."
                        .into(),
                );
            }
            Ok(request) => request,
        };
        request.options.budget = budget;

        let reduction = request.ensure_confinement().and_then(|()| {
            reduce::reduce(&request, self.stop, &mut |progress| {
                (self.listener)(InvestigationNews::Status(format!(
                    "Reducing: {}",
                    view::reduction_status(progress)
                )))
            })
        });

        match reduction {
            Ok(reduction) => {
                found.notes.push(view::reduction_headline(&reduction));
                found.rows = Some(reduction.rows);
            }
            Err(error) => found.notes.push(format!("It was not reduced: {error:#}.")),
        }
    }

    fn draft(&mut self, found: &mut Investigation) -> Result<()> {
        (self.listener)(InvestigationNews::Status("Drafting the report".into()));
        let (mut campaign, finding) = self.campaign()?;

        let choice = Choice {
            toolchain: Some(found.toolchain.clone()),
            ..Choice::default()
        };
        let mut subject = || {
            Subject::choose(
                &choice,
                |focus: &Focus| Ok(campaign.detail(&finding, focus)),
            )
        };

        let for_user = Draft::new(subject()?, None, Scrubbing::OnlySecrets)?;
        if crate::model::reduced_from(for_user.subject.program()).is_some() {
            let folder = self.folder.fresh("reduced")?;
            report::write_reproducer(&for_user, &folder)?;
            found.reduced = Some(folder);
        }

        let draft = Draft::new(subject()?, None, Scrubbing::On)?;
        let folder = self.folder.fresh("report")?;
        report::write_bundle(&draft, &folder, Existing::Refuse)?;

        found.report = Some(folder.join(draft.format.file_name()));
        found.recipient = draft.format.recipient(draft.subject.compiler());
        found.notes.extend(
            draft
                .warnings
                .iter()
                .map(|warning| format!("Before you send it: {warning}.")),
        );
        found.finding = finding;
        Ok(())
    }
}

impl Investigation {
    /// All of it, for a terminal.
    pub fn page(&self) -> Page {
        let mut head = Page::default();
        for line in headlines(self) {
            head.line(
                view::Line::new(Role::Heading, format!("{}: ", line.question))
                    .with(Role::Plain, &line.answer),
            );
        }

        let notes = Page::of(Role::Plain, &self.notes.join("\n"));
        Page::joined([head, self.workarounds_page(), notes])
    }

    /// The workarounds, each with the command that applies it.
    pub fn workarounds_page(&self) -> Page {
        let mut page = Page::default();
        if self
            .inquiry
            .workarounds
            .as_ref()
            .is_some_and(|search| !search.found.is_empty())
        {
            page = view::workaround::workarounds(&self.inquiry);
        }

        if let Some(patch) = self.patches.iter().flatten().next() {
            page.heading("To apply a patch, at the top of the program's tree");
            page.commands(&patch_command(patch));
        }
        page
    }
}
