//! The actions that run things, and the jobs pane.

use super::{
    App,
    action::Action,
    app::{Effect, JobCommand, Visit, reply},
    overlay::Overlay,
    reader::Reader,
    tasks::{self, Desk},
};
use crate::{
    campaign::Focus,
    rerun::{Experiment, Job, Phase, Scope, doctor, init},
    view::{self, Line, Page, Role},
    watch,
};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;

impl App {
    pub(super) fn rerun(&mut self, action: Action) -> Result<()> {
        use Action::*;
        match action {
            RerunMenu => self.choose_action(
                "Rerun",
                &[
                    Confirm,
                    RerunRow,
                    RerunFailing,
                    TryO0,
                    TryHost,
                    TryDebug,
                    TryControls,
                    TryEdited,
                    RunFile,
                    Doctor,
                    Init,
                ],
            ),
            Cancel | CancelAll | Keep | Shell => self.act_on_job(action, self.active_job())?,
            Init => self.start(|desk| {
                let (path, context) = (
                    init::write_site_file(&desk.texts.context, false)?,
                    desk.texts.context.clone(),
                );
                reply(move |app, _| {
                    app.effects.extend([
                        Effect::Leave(Visit::Editor(path), None),
                        Effect::Reload(context.options.clone()),
                    ])
                })
            }),
            Doctor => self.doctor(),
            RunFile => self.ask("Program to run", "", |app, _, path| {
                app.start(move |desk| {
                    let column_for = |target| desk.campaign().column_for(target);
                    let jobs = Job::for_file(
                        &tasks::typed_path(&path),
                        &desk.texts.context,
                        column_for,
                        None,
                        None,
                    )?;
                    reply(|app, _| app.ask_approval(jobs))
                });
                Ok(())
            }),
            Rerun | RerunFailing | Confirm if !self.list.picked.is_empty() => {
                let ids = self
                    .list
                    .picked()
                    .iter()
                    .map(|finding| finding.id.clone())
                    .collect_vec();
                self.start(move |desk| {
                    let jobs: Vec<_> = ids
                        .iter()
                        .map(|id| jobs_for_finding(desk, id, action).with_context(|| id.clone()))
                        .flatten_ok()
                        .try_collect()?;
                    reply(|app, _| app.ask_approval(jobs))
                });
            }
            TryEdited => self.edit_a_copy()?,
            _ => {
                let (dossier, cell) = self.under_cursor()?;
                self.ask_approval(jobs_for(dossier, cell, action)?);
            }
        }
        Ok(())
    }

    pub fn ask_approval(&mut self, jobs: Vec<Job>) {
        // A key that was typed before the commands were on the screen approves nothing.
        self.deferred.clear();
        let context = self.context.clone();
        self.start(move |_| {
            let page = view::approval(&jobs, &context);
            reply(|app, _| {
                app.deferred.clear();
                app.overlays
                    .push(Overlay::Approval(jobs, Reader::new(page)));
            })
        });
    }

    pub(super) fn answer_approval(&mut self, approved: bool) -> Result<()> {
        let size = self.overlay_size();
        if let Some(Overlay::Approval(_, reader)) = self.overlays.last_mut()
            && approved
            && !reader.is_at_end(size)
        {
            reader.act(Action::PageDown, size);
            self.tell("There is more to read before it runs.");
            return Ok(());
        }
        if let (Some(Overlay::Approval(jobs, _)), true) = (self.overlays.pop(), approved) {
            self.tell(format!(
                "Queued {}. {} shows the output, and {} cancels.",
                crate::text::count(jobs.len(), "job"),
                self.key(Action::Jobs),
                self.key(Action::Cancel)
            ));
            self.effects
                .push(Effect::Jobs(JobCommand::Add(jobs, self.context.clone())));
        }
        Ok(())
    }

    fn edit_a_copy(&mut self) -> Result<()> {
        let (dossier, cell) = self.under_cursor()?;
        let job = Job::for_cell(dossier, cell)?;
        self.start(move |desk| {
            let path =
                desk.write_private(&format!("edited/{}", job.source.name), &job.source.bytes)?;
            let edited = path.clone();
            let run_it = move |_: &mut Desk| {
                let bytes = watch::read_whole(&edited, 8 << 20)?;
                ensure!(
                    bytes != job.source.bytes,
                    "The copy is unchanged, so nothing was run."
                );
                reply(|app, _| app.ask_approval(vec![job.with_edited_source(bytes)]))
            };
            reply(|app, _| {
                app.effects
                    .push(Effect::Leave(Visit::Editor(path), Some(Box::new(run_it))))
            })
        });
        Ok(())
    }

    fn doctor(&mut self) {
        self.tell("Checking this node…");
        self.start_aside(|desk| {
            let (context, mut page) = (&desk.texts.context, Page::default());
            for check in doctor::survey(context)
                .into_iter()
                .chain([doctor::Check::new(
                    "clipboard",
                    true,
                    super::clipboard_route(),
                )])
            {
                let (role, symbol) = if check.ok {
                    (Role::Correct, "✓ ")
                } else {
                    (Role::Fails, "✗ ")
                };
                page.line(
                    Line::new(role, symbol)
                        .with(Role::Heading, check.check)
                        .with(Role::Plain, format!(": {}", check.detail)),
                );
            }
            let jobs = doctor::trial_jobs(context);
            if !jobs.is_empty() {
                page.heading(
                    "When you close this, each toolchain can be tried with a small program.",
                );
            }
            let approval = (!jobs.is_empty()).then(|| Reader::new(view::approval(&jobs, context)));
            reply(|app, _| {
                app.status = None;
                app.overlays
                    .extend(approval.map(|reader| Overlay::Approval(jobs, reader)));
                app.show_text("Doctor", page);
            })
        });
    }

    /// The first job that has yet to finish, or else the last.
    pub fn active_job(&self) -> usize {
        self.jobs
            .iter()
            .position(|job| job.phase < Phase::Done)
            .unwrap_or(self.jobs.len().saturating_sub(1))
    }

    pub(super) fn act_on_jobs(&mut self, action: Action) -> Result<()> {
        let Some(Overlay::Jobs(cursor)) = self.overlays.last_mut() else {
            return Ok(());
        };
        *cursor = action.moved(*cursor, self.jobs.len(), 5).unwrap_or(*cursor);
        let id = *cursor;
        self.act_on_job(action, id)
    }

    fn act_on_job(&mut self, action: Action, id: usize) -> Result<()> {
        let job = self.jobs.get(id).context("There are no jobs.");
        match action {
            Action::Jobs => _ = self.overlays.pop(),
            Action::Cancel => self
                .effects
                .push(Effect::Jobs(JobCommand::Cancel(Some(job?.id)))),
            Action::CancelAll => self.effects.push(Effect::Jobs(JobCommand::Cancel(None))),
            Action::StepIn => self.show_text("Output", Page::of(Role::Plain, &job?.output)),
            Action::Keep => {
                let is_over = job.as_ref().is_ok_and(|job| job.phase >= Phase::Done);
                self.effects.push(Effect::Jobs(JobCommand::Keep(job?.id)));
                self.tell(if is_over {
                    "Its folder was cleared, so it runs again and keeps it."
                } else {
                    "Its folder will be kept."
                });
            }
            Action::Shell => {
                let folder = job?.folder.clone().with_context(|| {
                    format!(
                        "It has no folder now. {} runs it again and keeps one.",
                        self.key(Action::Keep)
                    )
                })?;
                self.effects.extend([
                    Effect::Jobs(JobCommand::Keep(id)),
                    Effect::Leave(Visit::Shell(folder), None),
                ]);
            }
            _ => {}
        }
        Ok(())
    }
}

pub fn jobs_for(
    dossier: &crate::workspace::Dossier,
    cell: &crate::campaign::Cell,
    action: Action,
) -> Result<Vec<Job>> {
    match action {
        Action::RerunRow => Job::for_scope(dossier, cell, Scope::Row),
        Action::RerunFailing => Job::for_scope(dossier, cell, Scope::Failing),
        Action::Confirm => Ok(Job::for_cell(dossier, cell)?.in_four_environments()),
        Action::TryO0 => Experiment::O0.jobs(dossier, cell),
        Action::TryHost => Experiment::Host.jobs(dossier, cell),
        Action::TryDebug => Experiment::Debug.jobs(dossier, cell),
        Action::TryControls => Experiment::Controls.jobs(dossier, cell),
        _ => Job::for_scope(dossier, cell, Scope::Cell),
    }
}

fn jobs_for_finding(desk: &mut Desk, id: &str, action: Action) -> Result<Vec<Job>> {
    let dossier = desk.dossier(id, &Focus::default())?;
    jobs_for(
        &dossier,
        dossier.failing_matrix().choose(None, None)?,
        action,
    )
}
