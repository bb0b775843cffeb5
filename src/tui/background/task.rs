//! The work that the user asks for and that needs I/O or time, and the result of each kind.

use super::{Route, Worker, clipboard_check};
use crate::{
    campaign::{Application, Destination, Diagnoser, Job, Options, exposures, marking::Plan},
    config::write_atomically,
    doctor::{
        self, Check,
        init::{self, Owner},
    },
    experiments,
    experiments::InquiryRequest,
    findings::Focus,
    recheck::RecheckPlan,
    report::{Draft, Existing, Scrubbing, write_bundle},
    rerun,
    rerun::RerunKind,
    run::{RunPlan, RunRequest},
    source::LARGEST_SOURCE,
    text,
    tui::{
        memory::Memory,
        panes::{AfterSaving, ApprovalPane, DiffPane, DiffedRuns, DraftRequest, ExportPane},
        update::{SavedEntry, UserStep},
        work::Work,
    },
    view::{self, DiffText, Page, ReviewOutline, Role},
    watch,
};
use anyhow::{Context, Result, ensure};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

/// Work that the user has asked for, and that needs I/O or time.
pub enum Task {
    Remember(Memory),
    SetBaseline(Option<PathBuf>),
    SaveEntry {
        plan: Box<Plan>,
        step: UserStep,
    },
    DiffRuns {
        runs: Arc<DiffedRuns>,
        text: DiffText,
        width: usize,
    },
    DiffFindings {
        left_id: String,
        right_id: String,
        width: usize,
    },
    /// To the clipboard by whichever route there is, and always to a file too.
    Copy(Clipping),
    Preview(DraftRequest),
    RenewPreview(DraftRequest),
    SaveBundle {
        draft: Arc<Draft>,
        folder: PathBuf,
        then: AfterSaving,
    },
    SaveBundles {
        finding_ids: Vec<String>,
        folder: PathBuf,
    },
    SaveReview(PathBuf),
    CheckApplication(PathBuf),
    AskApproval(Vec<Job>),
    AskToStart(Work),
    PlanInquiries(Vec<String>),
    PlanRecheck(Vec<String>),

    PlanFindings {
        finding_ids: Vec<String>,
        kind: RerunKind,
    },

    PlanWithCompiler(Box<Job>, String),
    PlanFile(PathBuf),
    CopyForEditing(Box<Job>),
    PlanEdited {
        job: Box<Job>,
        copy: PathBuf,
    },
    WriteSiteFile,
    Doctor,
}

/// Text that the user wants to paste elsewhere.
pub struct Clipping {
    /// What the notice calls it.
    pub what: &'static str,
    pub file_name: String,
    pub text: String,
}

/// What a finished task gives back to the screen.
pub enum TaskResult {
    Nothing,
    Reload(Options),
    EntrySaved(SavedEntry),
    Diff(DiffPane),
    Copied {
        clipping: Clipping,
        route: Route,
        file: Result<PathBuf>,
    },
    Preview(Box<ExportPane>),
    RenewedPreview(Box<ExportPane>),
    BundleSaved {
        draft_file: PathBuf,
        remark: Option<String>,
        then: AfterSaving,
    },
    /// There is nothing to do but to say this.
    Notice(String),
    Prospects(Page),
    Approval(ApprovalPane),
    ReadyToEdit {
        job: Box<Job>,
        copy: PathBuf,
    },
    SiteFileWritten(PathBuf),
    Doctor {
        checks: Vec<Check>,
        trials: Option<ApprovalPane>,
    },
}

impl Task {
    /// Whether keys wait for it, since they may build on its result.
    pub fn holds_keys(&self) -> bool {
        !matches!(
            self,
            Self::Remember(_)
                | Self::Copy(_)
                | Self::RenewPreview(_)
                | Self::SaveBundles { .. }
                | Self::SaveReview(_)
                | Self::CheckApplication(_)
                | Self::Doctor
        )
    }

    pub(super) fn run(self, worker: &mut Worker) -> Result<TaskResult> {
        match self {
            Self::Remember(memory) => {
                memory.save();
                Ok(TaskResult::Nothing)
            }
            Self::SetBaseline(path) => set_baseline(worker, path),
            Self::SaveEntry { plan, step } => {
                let entry = plan.save(&mut worker.reader)?;
                Ok(TaskResult::EntrySaved(SavedEntry { entry, step }))
            }
            Self::DiffRuns { runs, text, width } => {
                Ok(TaskResult::Diff(DiffPane::compare(runs, text, width)))
            }
            Self::DiffFindings {
                left_id,
                right_id,
                width,
            } => diff_findings(worker, &left_id, &right_id, width),
            Self::Copy(clipping) => Ok(copy(worker, clipping)),
            Self::Preview(request) => preview(worker, request).map(TaskResult::Preview),
            Self::RenewPreview(request) => preview(worker, request).map(TaskResult::RenewedPreview),
            Self::SaveBundle {
                draft,
                folder,
                then,
            } => save_bundle(&draft, &folder, then),
            Self::SaveBundles {
                finding_ids,
                folder,
            } => Ok(save_bundles(worker, &finding_ids, folder)),
            Self::SaveReview(path) => save_review(worker, path),
            Self::CheckApplication(path) => check_application(worker, &path),
            Self::AskApproval(jobs) => Ok(approval(worker, jobs)),
            Self::AskToStart(work) => ask_to_start(work),
            Self::PlanFindings { finding_ids, kind } => plan_findings(worker, &finding_ids, kind),
            Self::PlanRecheck(finding_ids) => plan_recheck(worker, &finding_ids),
            Self::PlanInquiries(finding_ids) => plan_inquiries(worker, &finding_ids),

            Self::PlanWithCompiler(job, name) => {
                Ok(approval(worker, vec![rerun::with_compiler(*job, &name)?]))
            }
            Self::PlanFile(file) => plan_file(worker, &file),
            Self::CopyForEditing(job) => copy_for_editing(worker, job),
            Self::PlanEdited { job, copy } => plan_edited(worker, *job, &copy),
            Self::WriteSiteFile => write_site_file(worker),
            Self::Doctor => Ok(check_node(worker)),
        }
    }
}

fn set_baseline(worker: &Worker, path: Option<PathBuf>) -> Result<TaskResult> {
    let mut options = worker.reader.context.options.clone();
    options.baseline = None;

    if let Some(path) = path {
        let absolute = path
            .canonicalize()
            .with_context(|| format!("cannot open {}", path.display()))?;
        options.baseline = Some(absolute);
    }
    Ok(TaskResult::Reload(options))
}

fn diff_findings(
    worker: &mut Worker,
    left_id: &str,
    right_id: &str,
    width: usize,
) -> Result<TaskResult> {
    let mut run_of = |finding_id| {
        let detail = worker.detail(finding_id, &Focus::default())?;
        let run = detail.representative_run().cloned();
        run.context("no run of it could be read")
    };

    let runs = Arc::new(DiffedRuns {
        left: run_of(left_id)?,
        right: run_of(right_id)?,
    });
    let pane = DiffPane::compare(runs, DiffText::Normalised, width);
    Ok(TaskResult::Diff(pane))
}

fn copy(worker: &mut Worker, clipping: Clipping) -> TaskResult {
    TaskResult::Copied {
        file: worker.write_private(&clipping.file_name, clipping.text.as_bytes()),
        route: worker.clipboard.copy(&clipping.text),
        clipping,
    }
}

fn preview(worker: &mut Worker, request: DraftRequest) -> Result<Box<ExportPane>> {
    let draft = worker.draft(&request)?;
    Ok(Box::new(ExportPane::new(request, draft)))
}

fn save_bundle(draft: &Draft, folder: &Path, then: AfterSaving) -> Result<TaskResult> {
    let draft_file = folder.join(draft.format.file_name());

    // A draft that is there already may have been edited, so it is opened as it is.
    let mut remark = None;
    if then != AfterSaving::OpenEditor || !draft_file.exists() {
        remark = write_bundle(draft, folder, Existing::Refuse)?.remark;
    }
    Ok(TaskResult::BundleSaved {
        draft_file,
        remark,
        then,
    })
}

fn save_bundles(worker: &mut Worker, finding_ids: &[String], folder: PathBuf) -> TaskResult {
    let mut failures = Vec::new();
    for id in finding_ids {
        let draft = worker.draft(&DraftRequest::new(id));
        let saved =
            draft.and_then(|draft| write_bundle(&draft, &folder.join(id), Existing::Refuse));
        failures.extend(saved.err());
    }

    let bundles = text::count(finding_ids.len() - failures.len(), "bundle");
    let mut words = format!("Wrote {bundles} into {}", folder.display());
    if let Some(error) = failures.first() {
        words += &format!("; {} not written: {error:#}", failures.len());
    }
    TaskResult::Notice(words)
}

/// It replaces only an earlier review.
fn save_review(worker: &mut Worker, path: PathBuf) -> Result<TaskResult> {
    let is_free = !path.exists()
        || watch::read_text(&path).is_ok_and(|old| old.contains(ReviewOutline::MARKER));
    let name = path.display();
    ensure!(is_free, "{name} is there already, and is no review");

    let context = worker.reader.context.clone();
    let features = Diagnoser::new(context.clone()).feature_table(|| worker.campaign.read());
    let outline = ReviewOutline::new(&worker.campaign.read().triage, &context, Scrubbing::On)?;
    let page = outline.render(&features, |finding| {
        worker.detail(&finding.id, &Focus::default())
    })?;

    write_atomically(&path, page.as_bytes()).with_context(|| format!("cannot write {name}"))?;
    let notice = format!("The review is {name}. Read it before you pass it on.");
    Ok(TaskResult::Notice(notice))
}

fn check_application(worker: &Worker, sources: &Path) -> Result<TaskResult> {
    let context = &worker.reader.context;
    let application = Application::read(sources, context.knowledge())?;
    if application.features.is_empty() {
        anyhow::bail!("{} has no OpenMP or OpenACC", sources.display());
    }

    let table = Diagnoser::new(context.clone()).feature_table(|| worker.campaign.read());
    let has_catalogue = context.catalogues().next().is_some();
    ensure!(
        has_catalogue || !table.toolchains.is_empty(),
        "no run of these results has a verdict"
    );

    let mut pages = Vec::new();
    if has_catalogue {
        pages.push(view::exposures(&exposures(
            &application,
            context.known_bugs(),
            None,
        )));
    }
    for problem in &application.problems {
        pages.push(Page::of(Role::Warning, &problem.to_string()));
    }
    if let Some(caveat) = view::feature_caveat(&table) {
        pages.push(Page::of(Role::Warning, &caveat));
    }
    for toolchain in 0..table.toolchains.len() {
        let prospects = application.prospects(&table, toolchain, None, context.knowledge());
        pages.push(view::prospects(&prospects, usize::MAX));
    }
    Ok(TaskResult::Prospects(Page::joined(pages)))
}

fn approval(worker: &Worker, jobs: Vec<Job>) -> TaskResult {
    TaskResult::Approval(ApprovalPane::load(jobs, &worker.reader.context))
}

fn ask_to_start(work: Work) -> Result<TaskResult> {
    if let Work::Reduction(request) = &work {
        request.ensure_confinement()?;
    }
    Ok(TaskResult::Approval(ApprovalPane::load_work(work)))
}

fn plan_inquiries(worker: &mut Worker, finding_ids: &[String]) -> Result<TaskResult> {
    let mut requests = Vec::new();
    for id in finding_ids {
        let detail = worker.detail(id, &Focus::default())?;
        let cell = detail.failing_matrix().choose(None, None)?;
        requests.push(InquiryRequest::new(&detail, cell).with_context(|| id.clone())?);
    }
    ask_to_start(Work::Diagnosis(requests))
}

fn plan_recheck(worker: &mut Worker, finding_ids: &[String]) -> Result<TaskResult> {
    let mut plan = RecheckPlan::new(worker.reader.context.clone(), &[])?;
    for id in finding_ids {
        plan.add(|focus| worker.detail(id, focus))?;
    }

    let why_not = plan
        .left_out
        .first()
        .map_or("It is not open with any compiler.", String::as_str);
    ensure!(plan.attempt_count() > 0, "{why_not}");
    ask_to_start(Work::Recheck(plan.into()))
}

fn plan_findings(
    worker: &mut Worker,
    finding_ids: &[String],
    kind: RerunKind,
) -> Result<TaskResult> {
    let mut plan = |finding_id: &str| {
        let detail = worker.detail(finding_id, &Focus::default())?;
        let cell = detail.failing_matrix().choose(None, None)?;
        rerun::plan(&detail, cell, kind)
    };

    let mut jobs = Vec::new();
    for id in finding_ids {
        jobs.extend(plan(id).with_context(|| id.clone())?);
    }
    Ok(approval(worker, jobs))
}

fn plan_file(worker: &Worker, file: &Path) -> Result<TaskResult> {
    let column_for = |target| worker.campaign.read().triage.index.column_for(target);
    let context = &worker.reader.context;
    let results = &context.options.paths[0];
    let request = RunRequest {
        programs: vec![file.into()],
        results: results.clone(),
        ..RunRequest::default()
    };
    let mut jobs = RunPlan::new(&request, context, column_for)?.jobs;

    // The open results may be somebody else's, so these rows go into the state.
    for job in &mut jobs {
        job.destination = Destination::RerunsOf(results.clone());
    }
    Ok(approval(worker, jobs))
}

fn copy_for_editing(worker: &Worker, job: Box<Job>) -> Result<TaskResult> {
    let source = &job.trial.source.main;
    let copy = worker.write_private(&format!("edited/{}", source.name), &source.bytes)?;
    Ok(TaskResult::ReadyToEdit { job, copy })
}

fn plan_edited(worker: &Worker, job: Job, copy: &Path) -> Result<TaskResult> {
    let bytes = watch::read_whole(copy, LARGEST_SOURCE)?;
    ensure!(
        bytes != job.trial.source.main.bytes,
        "The copy is unchanged, so nothing was run."
    );
    let edited = experiments::with_users_edit(job, bytes)?;
    Ok(approval(worker, vec![edited]))
}

fn write_site_file(worker: &Worker) -> Result<TaskResult> {
    let path = init::write_site_file(&worker.reader.context, Owner::Folder)?;
    Ok(TaskResult::SiteFileWritten(path))
}

fn check_node(worker: &Worker) -> TaskResult {
    let context = &worker.reader.context;
    let mut checks = doctor::survey(context);
    checks.push(clipboard_check());

    let jobs = doctor::trial_jobs(context);
    let trials = (!jobs.is_empty()).then(|| ApprovalPane::load(jobs, context));
    TaskResult::Doctor { checks, trials }
}
