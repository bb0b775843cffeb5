//! Recipes and drafts: the preview, its checklist, and the ways out.

use super::{
    App,
    action::Action,
    app::{Effect, Visit, reply},
    clipboard,
    marks::Chosen,
    overlay::Overlay,
    reader::Reader,
    reruns::jobs_for,
    tasks::{Desk, typed_path},
};
use crate::{
    campaign::Campaign,
    marks,
    model::Legality,
    report::{Choice, Draft, Format, Question, Recipe, Remedy, Subject},
    text,
    view::{self, Line, Page, Role},
    workspace::{export, marking::Decision},
};
use anyhow::{Context, Result};
use itertools::Itertools;
use std::sync::Arc;
use strum::VariantArray;

#[derive(Clone)]
pub struct Order {
    id: String,
    choice: Choice,
    format: Option<Format>,
}

pub struct Export {
    order: Order,
    pub draft: Arc<Draft>,
    pub reader: Reader,
    /// The point under the cursor, while the checklist has the focus.
    pub point: Option<usize>,
}

impl Order {
    fn draft(&self, desk: &mut Desk) -> Result<Draft> {
        Draft::new(
            Subject::choose(&self.choice, &mut |focus| desk.dossier(&self.id, focus))?,
            self.format,
            true,
        )
    }
}

impl App {
    pub(super) fn copy_recipe(&mut self, action: Action) -> Result<()> {
        let (dossier, cell) = self.under_cursor()?;
        let (recipe, id) = (Recipe::new(dossier, cell)?, &dossier.finding().id);
        let what = if action == Action::CopyCommands {
            "Commands"
        } else if recipe.gap.is_some() {
            "Recipe, WITHOUT all its source,"
        } else {
            "Recipe"
        };
        let text = if action == Action::CopyCommands {
            recipe.commands()
        } else {
            recipe.script()
        };
        self.copy(what, format!("{id}.sh"), text);
        Ok(())
    }

    /// To the clipboard by whichever route there is, and always to a file too.
    fn copy(&mut self, what: &'static str, file_name: String, text: String) {
        self.start_aside(move |desk| {
            let file = desk.write_private(&file_name, text.as_bytes());
            let route = desk.clipboard.copy(&text);
            let saved = file.map_or_else(
                |error| format!("NOT saved: {error:#}"),
                |path| format!("saved as {}", super::tasks::short_path(&path)),
            );
            reply(move |app, _| {
                app.tell(format!("{what} {}; {saved}", route.words()));
                app.effects
                    .extend((route == clipboard::Route::Osc52).then_some(Effect::Osc52(text)));
            })
        });
    }

    pub(super) fn export(&mut self) -> Result<()> {
        if self.list.picked.len() > 1 {
            self.export_selected();
            return Ok(());
        }
        let (dossier, cell) = self.under_cursor()?;
        let matrix = dossier.failing_matrix();
        let (toolchain, target) = cell
            .shows_it
            .then(|| {
                (
                    matrix.toolchain(cell).to_string(),
                    matrix.target(cell).to_owned(),
                )
            })
            .unzip();
        let choice = Choice {
            toolchain,
            target,
            program: dossier.study.focus.program.clone(),
        };
        self.preview(Order {
            id: dossier.finding().id.clone(),
            choice,
            format: None,
        });
        Ok(())
    }

    fn preview(&mut self, order: Order) {
        self.start(move |desk| {
            let draft = Arc::new(order.draft(desk)?);
            reply(|app, _| {
                app.overlays.pop_if(|top| matches!(top, Overlay::Export(_)));
                app.overlays.push(Overlay::Export(Box::new(Export {
                    order,
                    reader: Reader::new(preview_page(&draft)),
                    draft,
                    point: None,
                })));
            })
        });
    }

    /// Brings an open preview up to date with new runs and marks.
    pub fn update_preview(&mut self) {
        let Some(order) = self.open_export().map(|export| export.order.clone()) else {
            return;
        };
        self.start_aside(move |desk| {
            let draft = Arc::new(order.draft(desk)?);
            reply(move |app, _| {
                let is_same = |export: &&mut Export| {
                    (
                        &export.order.id,
                        export.order.format,
                        &export.order.choice.program,
                    ) == (&order.id, order.format, &order.choice.program)
                };
                if let Some(export) = app.open_export().filter(is_same) {
                    (export.reader.page, export.draft) = (Arc::new(preview_page(&draft)), draft);
                }
            })
        });
    }

    fn open_export(&mut self) -> Option<&mut Export> {
        self.overlays.iter_mut().find_map(|overlay| {
            if let Overlay::Export(export) = overlay {
                Some(&mut **export)
            } else {
                None
            }
        })
    }

    fn export_selected(&mut self) {
        let ids = self
            .list
            .picked()
            .iter()
            .map(|finding| finding.id.clone())
            .collect_vec();
        self.ask(
            format!("Write {} bundles into", ids.len()),
            "reports",
            move |app, _, folder| {
                let (ids, folder) = (ids.clone(), typed_path(&folder));
                app.start_aside(move |desk| {
                    let mut save = |id: &String| {
                        export::save(
                            &Order {
                                id: id.clone(),
                                choice: Choice::default(),
                                format: None,
                            }
                            .draft(desk)?,
                            &folder.join(id),
                            false,
                        )
                    };
                    let (saved, failed): (Vec<_>, Vec<_>) =
                        ids.iter().map(&mut save).partition_result();
                    let mistake = failed
                        .first()
                        .map(|error| format!("; {} not written: {error:#}", failed.len()))
                        .unwrap_or_default();
                    reply(move |app, _| {
                        app.tell(format!(
                            "Wrote {} into {}{mistake}",
                            text::count(saved.len(), "bundle"),
                            folder.display()
                        ))
                    })
                });
                Ok(())
            },
        );
    }

    pub(super) fn act_on_export(&mut self, action: Action, campaign: &Campaign) -> Result<()> {
        let size = self.export_layout().0;
        let Some(export) = self.open_export() else {
            return Ok(());
        };
        let (draft, order) = (export.draft.clone(), export.order.clone());
        let chosen = Chosen::new(
            vec![order.id.clone()],
            Some(draft.subject.witness.pick.toolchain.compiler.clone()),
        );
        match (action, export.point) {
            (Action::OtherPane, None) => {
                export.point = draft
                    .checklist
                    .iter()
                    .position(|point| !point.open.is_empty())
                    .or(Some(0))
            }
            (Action::OtherPane, Some(_)) => export.point = None,
            (Action::StepIn, Some(point)) => self.remedy(
                draft.checklist[point]
                    .remedy
                    .context("There is nothing here for offtriage to do.")?,
                &draft,
                chosen,
            )?,
            (Action::StepIn, None) => self.choose_program("Lead with", move |app, _, focus| {
                app.preview(Order {
                    choice: Choice {
                        program: focus.program,
                        ..Choice::default()
                    },
                    ..order.clone()
                });
                Ok(())
            })?,
            (Action::Format, _) => {
                let formats = Format::VARIANTS
                    .iter()
                    .map(|&format| (Line::new(Role::Plain, format.to_string()), format));
                self.choose("Format", formats, move |app, _, format| {
                    app.preview(Order {
                        format: Some(format),
                        ..order.clone()
                    });
                    Ok(())
                });
            }
            (Action::Copy, _) => self.copy(
                "Draft",
                format!("{}.{}", order.id, draft.format.extension()),
                draft.text.clone(),
            ),
            (Action::CopyCommands, _) => {
                let (link, is_whole) = draft
                    .link
                    .clone()
                    .context("This tracker takes no prefilled link.")?;
                self.copy(
                    if is_whole {
                        "Link"
                    } else {
                        "Link (too short for the draft, so paste that in)"
                    },
                    format!("{}.link", order.id),
                    link,
                );
            }
            (Action::Save | Action::Edit, _) => self.ask(
                "Write the bundle into",
                &format!("report-{}", order.id),
                move |app, _, folder| {
                    app.save_bundle(draft.clone(), &folder, action == Action::Edit);
                    Ok(())
                },
            ),
            (Action::Reported, _) => self.ask_for_reference(chosen),
            (Action::Undo, _) => self.mark(action, campaign)?,
            (Action::Filter, _) => self.search(),
            (_, Some(point)) => {
                export.point = action
                    .moved(point, draft.checklist.len(), 5)
                    .or(Some(point))
            }
            (_, None) => _ = export.reader.act(action, size),
        }
        Ok(())
    }

    fn remedy(&mut self, remedy: Remedy, draft: &Draft, chosen: Chosen) -> Result<()> {
        let answer = |question: Question| {
            Decision::new(marks::Action::Answer {
                question: question.to_string(),
            })
        };
        let action = match remedy {
            Remedy::MarkLegal => {
                self.decide_with_note(
                    "Legal, because",
                    chosen.of_program(&draft.subject.run().program),
                    Decision::legality(Legality::Legal),
                );
                return Ok(());
            }
            Remedy::Answer(question) => {
                self.decide_with_note(question.text(), chosen, answer(question));
                return Ok(());
            }
            Remedy::Rerun => Action::Rerun,
            Remedy::Confirm => Action::Confirm,
            Remedy::AtO0 => Action::TryO0,
            Remedy::OnHost => Action::TryHost,
            Remedy::Trace => Action::TryDebug,
        };
        self.ask_approval(jobs_for(
            &draft.subject.dossier,
            &draft.subject.cell,
            action,
        )?);
        Ok(())
    }

    /// A draft that is there already, and may have been edited, is opened rather than written again.
    fn save_bundle(&mut self, draft: Arc<Draft>, folder: &str, then_edit: bool) {
        let folder = typed_path(folder);
        self.start(move |_| {
            let path = folder.join(draft.file_name());
            let saved = if then_edit && path.exists() {
                None
            } else {
                Some(export::save(&draft, &folder, false)?)
            };
            reply(move |app, _| {
                let remark = saved
                    .and_then(|(_, remark)| remark)
                    .map(|remark| format!(" ({remark})"))
                    .unwrap_or_default();
                app.tell(format!(
                    "The draft is {}{remark}. Once it is filed, {} records that.",
                    path.display(),
                    app.key(Action::Reported)
                ));
                app.effects
                    .extend(then_edit.then_some(Effect::Leave(Visit::Editor(path), None)));
            })
        });
    }
}

fn preview_page(draft: &Draft) -> Page {
    let mut page = view::draft_notes(draft);
    page.0.extend((!page.0.is_empty()).then(Line::default));
    draft.text.lines().for_each(|line| {
        page.text(
            if line.contains("[MISSING") || line.contains("[CUT") {
                Role::Warning
            } else {
                Role::Plain
            },
            "",
            &format!("{line}\n"),
        )
    });
    page
}
