//! The commands that run things.

use super::{
    Answer, Call, args, chosen,
    output::{aside, notice},
};
use crate::{
    rerun::{Job, JobView, Phase, Queue, Scope, Verdict, confirmation, doctor, init},
    watch,
    workspace::{Context, Workspace},
};
use anyhow::{Context as _, Result, bail, ensure};
use itertools::Itertools;
use serde_json::json;
use std::{
    io::{IsTerminal, Write},
    sync::Arc,
    time::Duration,
};
use tokio::signal::unix::{SignalKind, signal};

pub fn rerun(call: &mut Call, args: &args::Rerun) -> Result<Answer> {
    let mut workspace = call.open(&args.one.paths)?;
    let mut jobs = Vec::new();
    for finding in chosen(&workspace, &args.one.finding, None)? {
        let focus = args.cell.focus(&workspace, &finding, &args.one.finding)?;
        let dossier = workspace.dossier(&finding, &focus);
        let cell = dossier
            .failing_matrix()
            .choose(args.cell.toolchain.as_deref(), args.cell.target.as_deref())?;
        jobs.extend(match (args.experiment, &args.edited) {
            (Some(experiment), _) => experiment.jobs(&dossier, cell)?,
            (_, Some(file)) => vec![Job::for_cell(&dossier, cell)?.with_edited_source(
                watch::read_whole(file, 8 << 20).with_context(|| file.display().to_string())?,
            )],
            _ if args.confirm => Job::for_cell(&dossier, cell)?.in_four_environments(),
            _ => Job::for_scope(
                &dossier,
                cell,
                if args.row {
                    Scope::Row
                } else if args.failing {
                    Scope::Failing
                } else {
                    Scope::Cell
                },
            )?,
        });
    }
    approve(&jobs, &args.approval, &workspace.context)?;
    execute(
        jobs,
        &args.approval,
        &workspace.context,
        &mut |job, series| {
            let Some(answer) = &job.answer else {
                return Ok(());
            };
            let mut object = json!({
                "toolchain": answer.toolchain, "target": answer.target, "verdict": answer.verdict, "reason": answer.reason, "outcome": answer.outcome,
                "program": job.program, "node": answer.node, "env": job.env, "folder": job.folder,
            });
            let confirmed = series.map(confirmation);
            if let Some((result, words)) = &confirmed {
                (object["confirmation"], object["confirmation_detail"]) =
                    (json!(result), json!(words));
            }
            call.out.either(object, job.describe())?;
            confirmed
                .iter()
                .filter(|_| !call.out.json)
                .collect_vec()
                .into_iter()
                .try_for_each(|(_, words)| call.out.line(words))?;
            Ok(call.out.flush()?)
        },
    )?;
    Ok(Answer::Yes)
}

pub fn run(call: &mut Call, args: &args::RunFile) -> Result<Answer> {
    let Workspace {
        context, campaign, ..
    } = call.open(&args.paths)?;
    let column_for = |target| campaign.column_for(target);
    let jobs = Job::for_file(
        &args.file,
        &context,
        column_for,
        args.toolchain.as_deref(),
        args.target.as_deref(),
    )?;
    if context.unapproved_site().is_some() {
        approve(&jobs, &args.approval, &context)?;
    }
    execute(jobs, &args.approval, &context, &mut |job, _| {
        let Some(answer) = &job.answer else {
            return Ok(());
        };
        let verdict = match answer.verdict {
            Verdict::Passed | Verdict::CouldNotTest => answer.verdict.to_string(),
            _ => "failed".into(),
        };
        let object = json!({"toolchain": answer.toolchain, "target": answer.target, "verdict": verdict, "outcome": answer.outcome, "reason": answer.reason, "folder": job.folder});
        call.out.either(
            object,
            format!(
                "{}, {}: {verdict}  {}",
                answer.toolchain, answer.target, answer.reason
            ),
        )?;
        Ok(call.out.flush()?)
    })?;
    Ok(Answer::Yes)
}

pub fn init(call: &mut Call, args: &args::Init) -> Result<Answer> {
    let context = call.context(&args.paths)?;
    let path = init::write_site_file(&context, args.user)?;
    call.out.either(
        json!({"file": path.display().to_string()}),
        format!(
            "wrote {}; edit it, and then try it with `offtriage doctor`",
            path.display()
        ),
    )?;
    Ok(Answer::Yes)
}

pub fn doctor(call: &mut Call, args: &args::Doctor) -> Result<Answer> {
    let context = Arc::new(Context::open(call.options_for(&args.paths))?);
    let mut all_ok = true;
    let mut tell = |check: doctor::Check| {
        all_ok &= check.ok;
        call.out.either(
            json!(check),
            format!(
                "{:4} {}: {}",
                if check.ok { "ok" } else { "MEND" },
                check.check,
                check.detail
            ),
        )?;
        Ok(call.out.flush()?)
    };
    let clipboard = doctor::Check::new("clipboard", true, crate::tui::clipboard_route());
    let styles = crate::tui::style_problems(&context)
        .into_iter()
        .map(|problem| doctor::Check::new("settings", false, problem));
    doctor::survey(&context)
        .into_iter()
        .chain([clipboard])
        .chain(styles)
        .try_for_each(&mut tell)?;
    let jobs = doctor::trial_jobs(&context);
    match context
        .unapproved_site()
        .map(|_| approve(&jobs, &args.approval, &context))
    {
        Some(Err(error)) => tell(doctor::Check::new("site file", false, error))?,
        _ => execute(jobs, &args.approval, &context, &mut |job, _| {
            let Some(answer) = &job.answer else {
                return Ok(());
            };
            let ok = answer.verdict == Verdict::Passed && answer.reason.is_empty();
            let detail = if ok {
                format!("a small offload program passes on {}", answer.node)
            } else {
                format!(
                    "{}; check its setup, flags and launcher in the site file",
                    answer.reason
                )
            };
            tell(doctor::Check::new(&job.label, ok, detail))
        })?,
    }
    Ok(Answer::no_if(!all_ok))
}

/// Shows the commands, and asks unless `--yes` has answered.
fn approve(jobs: &[Job], approval: &args::Approval, context: &Context) -> Result<()> {
    aside(crate::view::approval(jobs, context));
    if !approval.yes {
        ensure!(
            std::io::stdin().is_terminal(),
            "nothing was run: approve these commands with --yes"
        );
        aside("Run this? [y/N] ");
        let mut reply = String::new();
        std::io::stdin().read_line(&mut reply)?;
        ensure!(
            ["y", "yes"].contains(&reply.trim().to_lowercase().as_str()),
            "nothing was run"
        );
    }
    context.approve_site_for(jobs);
    Ok(())
}

/// Gets each finished job and, with the last of a series, that whole series.
type Tell<'t> = &'t mut dyn FnMut(&JobView, Option<&[&JobView]>) -> Result<()>;

/// Runs the jobs to their end, or until a signal says to stop.
fn execute(
    jobs: Vec<Job>,
    approval: &args::Approval,
    context: &Arc<Context>,
    tell: Tell,
) -> Result<()> {
    let mut queue = Queue::default();
    queue.add(
        jobs.into_iter()
            .map(|job| Job {
                keep_folder: approval.keep,
                ..job
            })
            .collect(),
        context,
    );
    let mut phases = queue.views().map(|_| Phase::Waiting).collect_vec();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (mut interrupt, mut terminate, mut hangup) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
        let mut unsaved = None;
        while queue.is_busy() {
            queue.tick();
            for job in queue.views().filter(|job| std::mem::replace(&mut phases[job.id], job.phase) != job.phase) {
                if job.phase == Phase::Done {
                    tell(job, queue.finished_series(job).as_deref())?;
                    unsaved = unsaved.or(job.answer.as_ref().and_then(|answer| answer.saved.clone()?.err()));
                } else if std::io::stderr().is_terminal() {
                    notice(format!("{}: {}", job.label, job.phase));
                }
            }
            tokio::select! {
                _ = interrupt.recv() => bail!("cancelled"),
                _ = terminate.recv() => bail!("cancelled"),
                _ = hangup.recv() => bail!("cancelled"),
                () = tokio::time::sleep(Duration::from_millis(if queue.is_busy() { 60 } else { 0 })) => {}
            }
        }
        unsaved.map_or(Ok(()), |cause| bail!(cause))
    })
}
