//! The actions on recipes and drafts: previewing, closing a checklist's points, copying and saving.

use super::{Chosen, ask_to_search, browse::choose_program, marks, saving};
use crate::{
    campaign::{Campaign, marking::Decision},
    experiments::Experiment,
    model::Legality,
    report::{Choice, Draft, DraftFormat, HandedRecipe, Recipe, Remedy, Scrubbing, Subject},
    rerun::{self, RerunKind},
    tui::{
        App,
        action::Action,
        background::{Clipping, Task},
        layout::ExportLayout,
        panes::{AfterSaving, DraftRequest, ExportPane, MenuChoice, MenuItem, Overlay, Purpose},
    },
    view::{Line, Role},
};
use anyhow::{Context, Result};
use std::sync::Arc;

pub fn copy_recipe(app: &mut App) -> Result<()> {
    let recipe = current_recipe(app, Scrubbing::KeepingNames)?;
    let what = if recipe.gap.is_some() {
        "Recipe, WITHOUT all its source,"
    } else if recipe.lacks_secrets {
        "Recipe, without its secrets,"
    } else {
        "Recipe"
    };
    copy_script(app, what, recipe.script)
}

pub fn copy_commands(app: &mut App) -> Result<()> {
    let commands = current_recipe(app, Scrubbing::On)?.commands;
    copy_script(app, "Commands", commands)
}

/// Previews the current finding's draft. Several selected findings get a bundle each instead.
pub fn open(app: &mut App) -> Result<()> {
    if app.list.selected_ids.len() > 1 {
        let finding_ids = Chosen::of(&app.list.selected()).finding_ids;
        let label = format!("Write {} bundles into", finding_ids.len());
        app.ask(label, "reports", Purpose::FolderOfBundles { finding_ids });
        return Ok(());
    }

    let detail = app.detail.current()?;
    let cell = app.detail.failing_cell()?;
    let mut request = DraftRequest::new(&detail.finding().id);
    request
        .choice
        .program
        .clone_from(&detail.summary.focus.program);

    // A draft is about a failure, so a cursor on any other cell chooses nothing.
    if cell.reproduces {
        let matrix = detail.failing_matrix();
        request.choice.toolchain = Some(matrix.toolchain(cell).to_string());
        request.choice.target = Some(matrix.target_label(cell).into());
    }
    app.start(Task::Preview(request));
    Ok(())
}

pub fn open_pane(app: &mut App) -> Option<&mut ExportPane> {
    app.overlays.iter_mut().find_map(|overlay| match overlay {
        Overlay::Export(pane) => Some(&mut **pane),
        _ => None,
    })
}

/// With the preview on top.
pub fn act(app: &mut App, campaign: &Campaign, action: Action) -> Result<()> {
    let draft_size = ExportLayout::of(app).draft;
    let Some(pane) = open_pane(app) else {
        return Ok(());
    };
    let draft = pane.draft.clone();
    let request = pane.request.clone();

    match action {
        Action::StepIn => match pane.point {
            Some(point) => close_point(app, &draft, point)?,
            None => choose_leading_program(app, &request)?,
        },
        Action::Format => choose_format(app, &request),
        Action::Copy => app.start(Task::Copy(Clipping {
            what: "Draft",
            file_name: format!("{}.{}", request.finding_id, draft.format.extension()),
            text: draft.text.clone(),
        })),
        Action::CopyCommands => copy_link(app, &draft)?,
        Action::Save => ask_for_folder(app, draft, AfterSaving::Stay),
        Action::Edit => ask_for_folder(app, draft, AfterSaving::OpenEditor),
        Action::Reported => marks::ask_for_reference(app, chosen(&draft)),
        Action::Undo => saving::undo(app, campaign)?,
        Action::Filter => ask_to_search(app),
        _ => pane.act(action, draft_size),
    }
    Ok(())
}

fn current_recipe(app: &App, scrubbing: Scrubbing) -> Result<HandedRecipe> {
    Recipe::hand_over(app.detail.current()?, app.detail.failing_cell()?, scrubbing)
}

fn copy_script(app: &mut App, what: &'static str, text: String) -> Result<()> {
    let file_name = format!("{}.sh", app.detail.current()?.finding().id);
    app.start(Task::Copy(Clipping {
        what,
        file_name,
        text,
    }));
    Ok(())
}

fn copy_link(app: &mut App, draft: &Draft) -> Result<()> {
    let link = draft
        .link
        .as_ref()
        .context("This tracker takes no prefilled link.")?;
    let what = if link.has_whole_draft {
        "Link"
    } else {
        "Link (too short for the draft, so paste that in)"
    };

    app.start(Task::Copy(Clipping {
        what,
        file_name: format!("{}.link", draft.subject.finding().id),
        text: link.address.clone(),
    }));
    Ok(())
}

fn ask_for_folder(app: &mut App, draft: Arc<Draft>, then: AfterSaving) {
    let suggestion = format!("report-{}", draft.subject.finding().id);
    let purpose = Purpose::BundleFolder { draft, then };
    app.ask("Write the bundle into", &suggestion, purpose);
}

fn choose_leading_program(app: &mut App, request: &DraftRequest) -> Result<()> {
    choose_program(app, "Lead with", |program| {
        let mut request = request.clone();
        request.choice = Choice {
            program: Some(program.name.clone()),
            ..Choice::default()
        };
        MenuChoice::Preview(request)
    })
}

fn choose_format(app: &mut App, request: &DraftRequest) {
    let items = DraftFormat::all().map(|format| MenuItem {
        line: Line::new(Role::Plain, format.name()),
        choice: MenuChoice::Preview(DraftRequest {
            format: Some(format),
            ..request.clone()
        }),
    });
    app.choose("Format", items.collect());
}

/// The draft's finding and compiler.
fn chosen(draft: &Draft) -> Chosen {
    Chosen {
        finding_ids: vec![draft.subject.finding().id.clone()],
        compiler: Some(draft.subject.compiler().into()),
        program: None,
    }
}

/// Starts what would close a point of the checklist.
fn close_point(app: &mut App, draft: &Draft, point: usize) -> Result<()> {
    let subject = &draft.subject;
    let remedy = draft.checklist[point]
        .remedy
        .context("There is nothing here for offtriage to do.")?;

    let about_program = Chosen {
        program: Some(subject.program().into()),
        ..chosen(draft)
    };
    let mut ask = |label: &str, decision| {
        marks::ask_for_note(app, label, about_program.decide(decision));
        Ok(())
    };

    let Subject { detail, cell, .. } = subject;
    let jobs = match remedy {
        Remedy::Rerun => rerun::plan(detail, cell, RerunKind::Cell)?,
        Remedy::Confirm => rerun::plan(detail, cell, RerunKind::Confirm)?,
        Remedy::AtO0 => Experiment::O0.jobs(detail, cell)?,
        Remedy::OnHost => Experiment::Host.jobs(detail, cell)?,
        Remedy::Trace => Experiment::Debug.jobs(detail, cell)?,
        Remedy::MarkLegal => return ask("Legal, because", Decision::legality(Legality::Legal)),
        Remedy::Answer(question) => return ask(question.text(), Decision::answer(question)),
    };

    app.start(Task::AskApproval(jobs));
    Ok(())
}
