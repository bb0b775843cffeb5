//! The long work that runs beside the screen: what each kind asks, and the pages that it shows.

use crate::{
    campaign::{Context, Job},
    exec::StopSignal,
    experiments::{self, InquiryRequest},
    investigate::{self, InvestigationNews, InvestigationRequest, OutputFolder},
    recheck::{self, RecheckPlan, RecheckedBug},
    reduce::{self, ReduceProgress, ReduceRequest},
    tui::action::Action,
    view::{self, Page, Role},
};
use anyhow::Result;
use std::{path::PathBuf, sync::Arc};

/// The kinds of long work. One of each may run at a time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WorkKind {
    Diagnosis,
    Workaround,
    Reduction,
    Investigation,
    Recheck,
}

/// Long work that is ready to start.
pub enum Work {
    /// It has at least one request.
    Diagnosis(Vec<InquiryRequest>),
    Workaround(Box<InvestigationRequest>),
    Reduction(Box<ReduceRequest>),
    Investigation(Box<InvestigationRequest>),
    Recheck(Box<RecheckPlan>),
}

/// What long work has come to.
pub struct WorkResult {
    pub page: Page,
    /// For the footer.
    pub notice: String,
    /// The files that have its new rows.
    pub rows: Vec<PathBuf>,
    /// The bugs that it has found to be fixed, which one key then marks.
    pub fixed: Vec<RecheckedBug>,
}

impl WorkKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Diagnosis => "Whose fault",
            Self::Workaround => "Workaround",
            Self::Reduction => "Reduction",
            Self::Investigation => "Investigation",
            Self::Recheck => "Recheck",
        }
    }

    /// The action that starts it, and that shows it while it runs.
    pub fn action(self) -> Action {
        match self {
            Self::Diagnosis => Action::Diagnose,
            Self::Workaround => Action::Workaround,
            Self::Reduction => Action::Reduce,
            Self::Investigation => Action::Investigate,
            Self::Recheck => Action::Recheck,
        }
    }

    pub fn question(self) -> &'static str {
        match self {
            Self::Diagnosis => "Diagnose it?",
            Self::Workaround => "Look for a workaround?",
            Self::Reduction => "Reduce it?",
            Self::Investigation => "Investigate it?",
            Self::Recheck => "Recheck?",
        }
    }
}

impl Work {
    pub fn kind(&self) -> WorkKind {
        match self {
            Self::Diagnosis(_) => WorkKind::Diagnosis,
            Self::Workaround(_) => WorkKind::Workaround,
            Self::Reduction(_) => WorkKind::Reduction,
            Self::Investigation(_) => WorkKind::Investigation,
            Self::Recheck(_) => WorkKind::Recheck,
        }
    }

    pub fn context(&self) -> &Arc<Context> {
        match self {
            Self::Diagnosis(requests) => &requests[0].subject.context,
            Self::Workaround(request) | Self::Investigation(request) => &request.subject().context,
            Self::Reduction(request) => &request.context,
            Self::Recheck(plan) => &plan.context,
        }
    }

    /// The jobs whose commands it may run, for the user to approve.
    pub fn jobs(&self) -> Vec<Job> {
        match self {
            Self::Diagnosis(requests) => requests
                .iter()
                .map(|request| request.subject.job_to_approve())
                .collect(),
            Self::Workaround(request) => vec![request.subject().job_to_approve()],
            Self::Reduction(request) => request.jobs(),
            Self::Investigation(request) => request.jobs(),
            Self::Recheck(plan) => plan.jobs(),
        }
    }

    /// `show` gets a page whenever the work has got further.
    pub fn run(&self, stop: &StopSignal, show: &mut dyn FnMut(Page)) -> Result<WorkResult> {
        match self {
            Self::Diagnosis(requests) => diagnose(requests, stop, show),
            Self::Workaround(request) => work_around(request, stop, show),
            Self::Reduction(request) => reduce(request, stop, show),
            Self::Investigation(request) => investigate(request, stop, show),
            Self::Recheck(plan) => recheck(plan, stop, show),
        }
    }
}

pub fn reduction_page(progress: &ReduceProgress) -> Page {
    let status = Page::of(Role::Accent, &view::reduction_status(progress));
    Page::joined([status, view::reduced_program(progress)])
}

fn diagnose(
    requests: &[InquiryRequest],
    stop: &StopSignal,
    show: &mut dyn FnMut(Page),
) -> Result<WorkResult> {
    let mut pages = Vec::new();
    let mut rows = Vec::new();
    let mut notice = String::from("The experiments have ended. The Evidence tab keeps them.");

    // One finding that cannot be diagnosed does not keep the others from it.
    for request in requests.iter().take_while(|_| !stop.is_raised()) {
        match experiments::inquire(request, stop, &mut |progress| {
            show(view::lab_progress(progress))
        }) {
            Ok(saved) => {
                pages.push(view::ended_inquiry(&saved));
                rows.push(saved.rows);
            }
            Err(error) if requests.len() == 1 => return Err(error),
            Err(error) => {
                notice = format!(
                    "{} was not diagnosed: {error:#}",
                    request.subject.finding_id
                );
                pages.push(Page::of(Role::Warning, &notice));
            }
        }
    }
    Ok(WorkResult {
        page: Page::joined(pages),
        notice,
        rows,
        fixed: Vec::new(),
    })
}

fn reduce(
    request: &ReduceRequest,
    stop: &StopSignal,
    show: &mut dyn FnMut(Page),
) -> Result<WorkResult> {
    let reduction = reduce::reduce(request, stop, &mut |progress| {
        show(reduction_page(progress))
    })?;

    Ok(WorkResult {
        page: view::reduction(&reduction),
        notice: format!(
            "Reduced to {} tokens. A report now has the reduced program.",
            reduction.progress.tokens
        ),
        rows: vec![reduction.rows],
        fixed: Vec::new(),
    })
}

fn work_around(
    request: &InvestigationRequest,
    stop: &StopSignal,
    show: &mut dyn FnMut(Page),
) -> Result<WorkResult> {
    let folder = OutputFolder::new(&request.usual_folder())?;
    let found = investigate::work_around(request, &folder, stop, &mut |news| {
        if let InvestigationNews::Status(status) = news {
            show(Page::of(Role::Accent, &status));
        }
    })?;

    let mut page = found.workarounds_page();
    if page.is_empty() {
        let reason = Page::of(Role::Plain, &found.inquiry.answer.to_string());
        page = Page::joined([
            Page::of(
                Role::Heading,
                &view::workaround::how_to_carry_on(&found.inquiry),
            ),
            reason,
        ]);
    }
    Ok(WorkResult {
        page,
        notice: "The search has ended. The Evidence tab keeps what it has found.".into(),
        rows: Vec::from_iter(found.rows),
        fixed: Vec::new(),
    })
}

fn investigate(
    request: &InvestigationRequest,
    stop: &StopSignal,
    show: &mut dyn FnMut(Page),
) -> Result<WorkResult> {
    let folder = OutputFolder::new(&request.usual_folder())?;
    folder.ensure_readme_is_free()?;

    let mut so_far = Page::default();
    let found = investigate::investigate(request, &folder, stop, &mut |news| match news {
        InvestigationNews::Status(status) => show(Page::joined([
            Page::of(Role::Accent, &status),
            so_far.clone(),
        ])),
        InvestigationNews::Result(found) => so_far = found.page(),
    })?;

    Ok(WorkResult {
        page: found.page(),
        notice: format!(
            "All this is in {}.",
            request.usual_folder().join("README.md").display()
        ),
        rows: Vec::from_iter(found.rows),
        fixed: Vec::new(),
    })
}

fn recheck(
    plan: &RecheckPlan,
    stop: &StopSignal,
    show: &mut dyn FnMut(Page),
) -> Result<WorkResult> {
    let recheck = recheck::recheck(plan, stop, &mut |result, done| {
        show(Page::of(
            Role::Accent,
            &view::recheck_status(result, done, plan.attempt_count()),
        ))
    })?;

    let fixed = recheck.bugs.iter().filter(|bug| bug.fixed_in().is_some());
    let saved = recheck
        .results
        .iter()
        .filter_map(|own| own.result.saved_file());
    Ok(WorkResult {
        page: Page::joined([
            view::recheck(&recheck),
            Page::of(Role::Warning, &plan.left_out.join("\n")),
        ]),
        notice: "The recheck has ended.".into(),
        rows: saved.cloned().collect(),
        fixed: fixed.cloned().collect(),
    })
}
