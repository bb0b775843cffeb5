//! The commands that only read.

use super::{Answer, Call, args, load, output::notice};
use crate::{
    campaign::{Campaign, Finding, Focus, Matrix, Query, Side, View, fold},
    model::{Problem, Run, Stage},
    signature::{self, Explanation},
    text,
    view::{self, Diff, Page, Role},
    workspace::{LoadedRun, Workspace},
};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::{Value, json};
use std::{io::Read, sync::Arc};

pub fn runs(call: &mut Call, paths: &args::Paths) -> Result<Answer> {
    let workspace = call.open(paths)?;
    for (run, finding) in workspace.campaign.runs() {
        let (file, toolchain, finding) = (
            run.file.display().to_string(),
            run.toolchain.to_string(),
            finding.map(|finding| &finding.id),
        );
        let line = format!(
            "{:13} {:8}  {}  {toolchain}, {}  {file}:{}",
            run.outcome,
            finding.map_or("-", String::as_str),
            run.program,
            run.target,
            run.line
        );
        let signature = run.signature.as_ref().map(|signature| &signature.id);
        let object = json!({
            "file": file, "line": run.line, "program": run.program, "toolchain": toolchain, "target": run.target,
            "outcome": run.outcome, "signature": signature, "finding": finding, "variant": run.variant,
        });
        call.out.either(object, line)?;
        if call.out.is_closed {
            break;
        }
    }
    Ok(Answer::Yes)
}

pub fn finding_object(campaign: &Campaign, finding: &Finding) -> Value {
    let statuses = finding
        .statuses
        .iter()
        .map(|own| json!({"compiler": own.compiler, "status": own.status, "detail": own.words}));
    let mut object = json!({
        "id": finding.id, "title": finding.title, "outcome": finding.outcome, "programs": campaign.program_names(finding),
        "legality": finding.legality(), "status": finding.status, "statuses": statuses.collect_vec(), "runs": finding.runs,
        "programs_judged": finding.review.programs_judged, "stale": !finding.review.stale.is_empty(), "host_only": finding.host_only,
        "signatures": finding.signatures.iter().map(|signature| &signature.id).collect_vec(),
        "name": finding.declared.as_ref().map(|declared| &declared.name),
    });
    if let Some(change) = finding.change() {
        object["change"] = json!(change);
        object["changes"] = finding
            .changes
            .iter()
            .map(|(change, count)| (change.to_string(), json!(count)))
            .collect();
    }
    object
}

pub fn list(call: &mut Call, args: &args::List) -> Result<Answer> {
    let query = Query::parse(args.filter.as_deref().unwrap_or(""))?;
    args.gate.needs_baseline(call)?;
    let campaign = call.open(&args.paths)?.campaign;
    let findings = campaign.list(args.view, &query, args.sort);
    let groups = if args.fold {
        fold(&findings)
    } else {
        findings
            .iter()
            .map(|finding| vec![finding.clone()])
            .collect()
    };
    let change_width = if campaign.has_baseline { 12 } else { 0 };
    let compiler_width = findings
        .iter()
        .map(|finding| finding.fails_on().len())
        .fold(8, usize::max)
        .min(20);
    let row = |[id, change, outcome, compilers, programs, mark, title]: [&str; 7]| {
        format!(
            "{id:8}  {}{outcome:13} {} {programs:>5}  {mark:9} {title}",
            text::pad(change, change_width),
            text::pad(compilers, compiler_width)
        )
    };
    if !call.out.json && !findings.is_empty() {
        call.out.line(row([
            "ID", "CHANGE", "OUTCOME", "FAILS ON", "PROGS", "MARK", "TITLE",
        ]))?;
    }
    for group in groups {
        let (first, ids) = (
            &group[0],
            group.iter().map(|finding| &finding.id).collect_vec(),
        );
        let shared = first.signatures.first();
        match (call.out.json, args.fold) {
            (true, false) => call.out.object(finding_object(&campaign, first))?,
            (true, true) => call.out.object(json!({"signature": shared.map(|own| &own.id), "title": shared.map_or(&first.title, |own| &own.title), "outcome": first.outcome, "findings": ids}))?,
            (false, _) => {
                let (change, outcome) = (first.change().map(|change| change.to_string()).unwrap_or_default(), first.outcome.to_string());
                match shared.filter(|_| group.len() > 1) {
                    Some(own) => call.out.line(row(["", "", &outcome, "", &group.len().to_string(), "", &format!("{} (--filter signature:{})", own.title, &own.id[..8])]))?,
                    None => call.out.line(row([&first.id, &change, &outcome, &first.fails_on(), &first.programs.to_string(), &first.mark(), &format!("{}{}", if first.host_only { "host: " } else { "" }, first.title)]))?,
                }
            }
        }
    }
    let setup = campaign.count(View::Setup);
    if !call.out.json && args.view != View::Setup && setup > 0 {
        notice(format!(
            "{} listed apart: see --view setup",
            text::count(setup, "set-up problem")
        ));
    }
    Ok(args.gate.answer(findings.iter()))
}

impl args::Gate {
    pub fn needs_baseline(&self, call: &Call) -> Result<()> {
        ensure!(
            self.fail_on.is_empty() || call.options.baseline.is_some(),
            "--fail-on needs --baseline"
        );
        Ok(())
    }

    pub(super) fn answer<'f>(
        &self,
        mut findings: impl Iterator<Item = &'f Arc<Finding>>,
    ) -> Answer {
        Answer::no_if(findings.any(|finding| {
            finding
                .change()
                .is_some_and(|change| self.fail_on.contains(&change))
        }))
    }
}

/// One of a finding's programs, or all of them.
pub fn focus(workspace: &Workspace, finding: &Finding, program: Option<&String>) -> Result<Focus> {
    let names = workspace.campaign.program_names(finding);
    let named = |wanted: &String| {
        let found = names.iter().find(|name| *name == wanted).or_else(|| {
            names
                .iter()
                .filter(|name| name.ends_with(&format!("/{wanted}")))
                .exactly_one()
                .ok()
        });
        found.map(ToString::to_string).with_context(|| {
            format!(
                "{wanted:?} is not one of the programs of {}: {}",
                finding.id,
                names.iter().take(20).join(", ")
            )
        })
    };
    Ok(Focus {
        program: program.map(named).transpose()?,
        variant: None,
    })
}

fn matrix_objects(matrix: &Matrix) -> Vec<Value> {
    let object = |cell| json!({"toolchain": matrix.toolchain(cell).to_string(), "target": matrix.target(cell), "state": cell.state, "reason": cell.reason, "failed": cell.failed, "runs": cell.decided});
    matrix.cells.iter().map(object).collect()
}

pub fn show(call: &mut Call, args: &args::Show) -> Result<Answer> {
    let mut workspace = call.open(&args.one.paths)?;
    let finding = workspace.campaign.find(&args.one.finding)?.clone();
    let focus = Focus {
        variant: args.variant.clone(),
        ..focus(&workspace, &finding, args.program.as_ref())?
    };
    let dossier = workspace.dossier(&finding, &focus);
    if call.out.json {
        let mut object = finding_object(&workspace.campaign, &finding);
        let message = |message: &crate::workspace::Message| json!({"state": message.state, "text": message.example.why.excerpt, "cells": message.cells, "outcome": message.example.pick.outcome});
        let control = |control: &crate::workspace::Control| json!({"name": control.name, "results": control.results.iter().map(|(cell, outcome)| json!({"cell": cell, "outcome": outcome})).collect_vec()});
        object["summary"] = json!(dossier.failing_matrix().sentence());
        object["matrix"] = json!(matrix_objects(dossier.matrix()));
        object["baseline_matrix"] = json!(dossier.study.before.as_ref().map(matrix_objects));
        object["messages"] = dossier.messages().iter().map(message).collect();
        object["controls"] = dossier
            .controls(&dossier.lead)
            .iter()
            .map(control)
            .collect();
        object["experiments"] = dossier
            .experiments()
            .map(|trial| json!({"variant": trial.run.variant, "cell": trial.label(), "outcome": trial.pick.outcome}))
            .collect();
        object["history"] = dossier
            .study
            .history
            .iter()
            .map(|(entry, state)| super::mark::entry_object(entry, state))
            .collect();
        object["duplicates"] = dossier
            .study
            .duplicates
            .iter()
            .map(|(other, reason)| json!({"id": other.id, "reason": reason}))
            .collect();
        call.out.object(object)?;
        return Ok(Answer::Yes);
    }
    let mut page = Page::of(Role::Heading, &format!("{}  {}", finding.id, finding.title));
    page.append(view::header(&dossier));
    page.heading(view::sentence(&dossier));
    page.append(
        view::matrix_grid(dossier.matrix(), dossier.study.before.as_ref()).page(
            None,
            usize::MAX,
            usize::MAX,
        ),
    );
    page.line(view::legend(dossier.study.before.is_some()));
    let unknown = dossier
        .matrix()
        .cells
        .iter()
        .filter(|cell| cell.reason.is_some_and(|reason| reason != "not run"));
    unknown.for_each(|cell| {
        page.text(
            Role::Plain,
            "",
            &format!("{}: {}", dossier.matrix().label(cell), cell.summary()),
        )
    });
    if dossier
        .matrix()
        .targets
        .iter()
        .any(|(target, _)| target.gpu == crate::model::UNKNOWN)
    {
        page.text(Role::Warning, "", view::HOW_TO_LABEL);
    }
    let programs = workspace.campaign.program_names(&finding);
    let lead = dossier
        .lead_run()
        .filter(|_| args.full || finding.declared.is_some());
    let parts = [
        view::messages(&dossier),
        if programs.len() > 1 {
            Page::of(
                Role::Plain,
                &format!(
                    "Programs: {}{}",
                    programs.iter().take(40).join(", "),
                    if programs.len() > 40 { ", ..." } else { "" }
                ),
            )
        } else {
            Page::default()
        },
        view::evidence(&dossier),
        lead.map(|lead| view::program(&dossier, lead))
            .unwrap_or_default(),
        view::controls(&dossier, &dossier.lead),
        if args.full {
            view::runs(&dossier)
        } else {
            Page::default()
        },
        view::history(&dossier),
    ];
    call.out.text(
        [page]
            .into_iter()
            .chain(parts)
            .filter(|part| !part.0.is_empty())
            .join("\n"),
    )?;
    Ok(Answer::Yes)
}

pub fn check(call: &mut Call, args: &args::Check) -> Result<Answer> {
    let workspace = load(Arc::new(crate::workspace::Context::open(
        call.options_for(&args.paths),
    )?));
    let (campaign, context) = (&workspace.campaign, &workspace.context);
    let passed_over = campaign.passed_over();
    // A file that the user named, or all that there is, was meant to hold results.
    let was_meant = |file: &&Problem| {
        file.cause == crate::campaign::UNKNOWN_FORMAT
            && (campaign.run_count() == 0 || context.options.paths.contains(&file.file))
    };
    let problems = [
        context.problems.clone(),
        crate::tui::style_problems(context),
        campaign.problems(true),
        passed_over.iter().filter(was_meant).cloned().collect(),
    ]
    .concat();
    for problem in if args.passed_over {
        &passed_over
    } else {
        &problems
    } {
        call.out.either(
            json!({"file": problem.file.display().to_string(), "line": problem.line, "problem": problem.cause}),
            problem,
        )?;
    }
    if !args.passed_over && !call.out.json {
        passed_over
            .iter()
            .filter(|file| file.cause == crate::campaign::UNKNOWN_FORMAT && !was_meant(file))
            .take(10)
            .for_each(|file| notice(format!("passed over {file}")));
        let counts = [
            (campaign.run_count(), "run"),
            (problems.len(), "problem"),
            (passed_over.len(), "file"),
        ]
        .map(|(count, noun)| text::count(count, noun));
        notice(format!(
            "{} read, {}, {} passed over (--passed-over lists them)",
            counts[0], counts[1], counts[2]
        ));
        if let orphans @ 1.. = campaign.orphans().len() {
            notice(format!(
                "{} find nothing here: see `offtriage marks --orphans`",
                text::count(orphans, "mark")
            ));
        }
    }
    Ok(Answer::no_if(!args.passed_over && !problems.is_empty()))
}

pub fn diff(call: &mut Call, args: &args::Diff) -> Result<Answer> {
    let mut workspace = call.open(&args.paths)?;
    let mut side = |number: usize, handle: &String| -> Result<(LoadedRun, Option<LoadedRun>)> {
        let finding = workspace.campaign.find(handle)?.clone();
        let focus = focus(&workspace, &finding, Some(handle)).unwrap_or_default();
        let dossier = workspace.dossier(&finding, &focus);
        let label = |labels: &'_ [String]| labels.get(number).or(labels.first()).cloned();
        let cell = dossier.failing_matrix().choose(
            label(&args.toolchain).as_deref(),
            label(&args.target).as_deref(),
        )?;
        let now = dossier
            .run_for(cell)
            .with_context(|| format!("{} has no run", dossier.failing_matrix().label(cell)))?;
        Ok(dossier
            .then_and_now(cell)
            .map_or((now.clone(), None), |(then, now)| {
                (now.clone(), Some(then.clone()))
            }))
    };
    let ((a, before), (b, _)) = (side(0, &args.a)?, side(1, &args.b)?);
    let is_same_run =
        (&a.pick.file, a.pick.offset, a.pick.side) == (&b.pick.file, b.pick.offset, Side::Current);
    let diff = Diff::of_runs(&before.filter(|_| is_same_run).unwrap_or(a), &b, args.raw);
    match call.out.json {
        true => call.out.object(json!({"a": diff.labels[0], "b": diff.labels[1], "differ": diff.has_changes(), "summary": diff.verdict, "diff": diff.unified().to_string()}))?,
        false => call.out.text(format!("--- {}\n+++ {}\n{}\n{}", diff.labels[0], diff.labels[1], diff.verdict, diff.unified()))?,
    }
    Ok(Answer::Yes)
}

pub fn explain(call: &mut Call, args: &args::Explain) -> Result<Answer> {
    let (explanation, page) = if args.finding == "-" {
        let (context, mut log) = (call.context(&args.paths)?, Vec::new());
        std::io::stdin()
            .take(crate::watch::LARGEST_DOCUMENT + 1)
            .read_to_end(&mut log)?;
        ensure!(
            log.len() as u64 <= crate::watch::LARGEST_DOCUMENT,
            "the log is larger than the limit of {} MiB",
            crate::watch::LARGEST_DOCUMENT >> 20
        );
        let run = Run {
            exit: Some(1),
            stderr: String::from_utf8_lossy(&log).into(),
            ..Run::default()
        };
        let at = |stage| {
            signature::explain(
                &context.rules,
                &Run {
                    stage: Some(stage),
                    ..run.clone()
                },
            )
        };
        let vagueness = |why: &Explanation| {
            [
                "compile-error",
                "unknown-tool",
                "unknown-message",
                "how-it-ended",
            ]
            .iter()
            .position(|rule| {
                why.judgement
                    .signature()
                    .is_some_and(|own| own.rule == *rule)
            })
        };
        let why = args.stage.map_or_else(
            || std::cmp::min_by_key(at(Stage::Build), at(Stage::Run), vagueness),
            at,
        );
        (why.clone(), view::explanation(&why))
    } else {
        let mut workspace = call.open(&args.paths)?;
        let dossier = workspace.dossier(
            &workspace.campaign.find(&args.finding)?.clone(),
            &Focus::default(),
        );
        (
            dossier
                .lead_run()
                .context("no run of it could be read")?
                .why
                .clone(),
            view::why(&dossier),
        )
    };
    let own = explanation.judgement.signature();
    let object = json!({
        "outcome": explanation.judgement.outcome(), "signature": own.map(|own| &own.id), "title": own.map(|own| &own.title), "kind": own.map(|own| own.kind),
        "rule": own.map(|own| &own.rule), "rule_file": explanation.origin, "line": explanation.line,
    });
    if call.out.json {
        call.out.object(object)
    } else {
        call.out.text(page)
    }?;
    Ok(Answer::Yes)
}
