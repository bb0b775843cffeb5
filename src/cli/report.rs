//! Recipes, drafts and bundles.

use super::{
    Answer, Call, args, chosen, look,
    output::{aside, notice},
};
use crate::{
    report::{Choice, Draft, Recipe, Subject},
    view,
    workspace::export,
};
use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::json;

pub fn recipe(call: &mut Call, args: &args::Recipe) -> Result<Answer> {
    let mut workspace = call.open(&args.one.paths)?;
    let finding = workspace.campaign.find(&args.one.finding)?.clone();
    let focus = args.cell.focus(&workspace, &finding, &args.one.finding)?;
    let dossier = workspace.dossier(&finding, &focus);
    let recipe = Recipe::new(
        &dossier,
        dossier
            .failing_matrix()
            .choose(args.cell.toolchain.as_deref(), args.cell.target.as_deref())?,
    )?;
    recipe
        .gap
        .iter()
        .filter(|_| !args.commands)
        .for_each(notice);
    match call.out.json {
        true => call.out.object(
            json!({"script": recipe.script(), "commands": recipe.commands().lines().collect_vec()}),
        ),
        false => call.out.text(if args.commands {
            recipe.commands()
        } else {
            recipe.script()
        }),
    }?;
    Ok(Answer::Yes)
}

impl args::CellChoice {
    /// A finding that was named by one of its programs is about that program.
    pub fn focus(
        &self,
        workspace: &crate::workspace::Workspace,
        finding: &crate::campaign::Finding,
        handle: &String,
    ) -> Result<crate::campaign::Focus> {
        match &self.program {
            None => Ok(look::focus(workspace, finding, Some(handle)).unwrap_or_default()),
            program => look::focus(workspace, finding, program.as_ref()),
        }
    }
}

pub fn report(call: &mut Call, args: &args::Report) -> Result<Answer> {
    let mut workspace = call.open(&args.one.paths)?;
    let findings = chosen(&workspace, &args.one.finding, None)?;
    let mut all_ready = true;
    for finding in &findings {
        let program = look::focus(&workspace, finding, args.cell.program.as_ref())?.program;
        let choice = Choice {
            toolchain: args.cell.toolchain.clone(),
            target: args.cell.target.clone(),
            program,
        };
        let draft = Draft::new(
            Subject::choose(&choice, &mut |focus| Ok(workspace.dossier(finding, focus)))?,
            args.format,
            !args.no_scrub,
        )?;
        all_ready &= draft.is_ready();
        let link = draft.link.as_ref().map(|(link, _)| link);
        if !args.check {
            draft
                .warnings
                .iter()
                .for_each(|warning| notice(format!("warning: {warning}")));
        }
        if let Some(folder) = &args.output {
            let folder = if findings.len() > 1 {
                folder.join(&finding.id)
            } else {
                folder.clone()
            };
            let (files, remark) = export::save(&draft, &folder, args.force)?;
            remark.iter().for_each(notice);
            call.out.either(
                json!({"finding": finding.id, "folder": folder.display().to_string(), "files": files}),
                format!("{}: {}", folder.display(), files.join(", ")),
            )?;
        } else if call.out.json {
            let replaced = draft
                .replaced
                .iter()
                .map(|(_, placeholder)| placeholder)
                .collect_vec();
            call.out.object(json!({
                "finding": finding.id, "format": draft.format, "title": draft.title, "draft": draft.text, "link": link,
                "ready": draft.is_ready(), "checklist": draft.checklist, "warnings": draft.warnings, "placeholders": replaced,
            }))?;
        } else if args.check {
            call.out.text(
                view::checklist(&draft, &|remedy| remedy.command(&finding.id))
                    .iter()
                    .join("")
                    + &view::draft_notes(&draft).to_string(),
            )?;
        } else if args.link {
            call.out.line(
                link.with_context(|| format!("the {} form takes no prefilled link", draft.format))?,
            )?;
            if draft.link.as_ref().is_some_and(|(_, whole)| !whole) {
                notice("the draft is too long for a link: paste it into the form");
            }
        } else {
            call.out.text(&draft.text)?;
        }
        if let (open @ 1.., false) = (
            draft
                .checklist
                .iter()
                .filter(|point| !point.open.is_empty())
                .count(),
            args.check || call.out.json,
        ) {
            std::io::Write::flush(&mut call.out)?;
            aside(format!(
                "offtriage: {open} of 16 points are open: see `offtriage report {} --check`\n",
                finding.id
            ));
        }
    }
    Ok(Answer::no_if(args.check && !all_ready))
}
