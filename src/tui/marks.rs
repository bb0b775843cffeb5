//! The actions that write to the journal.

use super::{
    App,
    action::Action,
    app::{Effect, reply},
};
use crate::{
    campaign::{Campaign, Finding},
    marks,
    model::{Legality, Status},
    text,
    view::{Line, Role},
    workspace::marking::{self, Decision, Plan},
};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use std::sync::Arc;

/// The findings that a step is about, fixed when its key is pressed.
#[derive(Clone)]
pub struct Chosen {
    pub ids: Vec<String>,
    pub compiler: Option<String>,
    program: Option<String>,
}

impl Chosen {
    pub fn new(ids: Vec<String>, compiler: Option<String>) -> Self {
        Self {
            ids,
            compiler,
            program: None,
        }
    }

    pub fn of_program(self, program: &str) -> Self {
        Self {
            program: Some(program.into()),
            ..self
        }
    }
}

impl App {
    /// The selected findings, or else the one under the cursor.
    pub fn chosen_findings(&self) -> Result<Vec<Arc<Finding>>> {
        if !self.list.picked.is_empty() {
            return Ok(self.list.picked());
        }
        let row = self.list.row().context("No finding is selected.")?;
        ensure!(
            row.0.len() == 1,
            "This row folds {} findings: {} selects them all, and {} opens them.",
            row.0.len(),
            self.key(Action::Select),
            self.key(Action::StepIn)
        );
        Ok(row.0.clone())
    }

    fn chosen(&self) -> Result<Chosen> {
        let findings = self.chosen_findings()?;
        let (is_one, mut chosen) = (
            self.list.picked.is_empty(),
            Chosen::new(
                findings.iter().map(|finding| finding.id.clone()).collect(),
                None,
            ),
        );
        if let (true, Ok((dossier, cell))) = (is_one, self.under_cursor()) {
            chosen.compiler = (findings[0].compilers.len() > 1)
                .then(|| dossier.matrix().toolchain(cell).compiler.clone());
            chosen.program.clone_from(&dossier.study.focus.program);
        }
        Ok(chosen)
    }

    pub(super) fn mark(&mut self, action: Action, campaign: &Campaign) -> Result<()> {
        if action == Action::Undo {
            return self.undo(campaign);
        }
        let chosen = self.chosen()?;
        let whose = chosen
            .compiler
            .as_ref()
            .map(|compiler| format!(" for {compiler}"))
            .unwrap_or_default();
        match action {
            Action::Legal => {
                return self.decide(campaign, &chosen, Decision::legality(Legality::Legal));
            }
            Action::Unreviewed => {
                return self.decide(campaign, &chosen, Decision::legality(Legality::Unreviewed));
            }
            Action::Reopen => {
                return self.decide(campaign, &chosen, Decision::status(Status::Open, "", ""));
            }
            Action::LegalWithNote => self.decide_with_note(
                "Legal, because",
                chosen,
                Decision::legality(Legality::Legal),
            ),
            Action::Disputed => self.decide_with_note(
                "Disputed, because",
                chosen,
                Decision::legality(Legality::Disputed),
            ),
            Action::Invalid => self.decide_with_note(
                "Invalid, because",
                chosen,
                Decision::legality(Legality::Invalid),
            ),
            Action::Ignored => self.decide_with_note(
                &format!("Ignored{whose}, because"),
                chosen,
                Decision::status(Status::Ignored, "", ""),
            ),
            Action::Reported => self.ask_for_reference(chosen),
            Action::Fixed => {
                let shown = self
                    .dossier()
                    .ok()
                    .filter(|dossier| chosen.ids == [dossier.finding().id.clone()]);
                let compiler = chosen
                    .compiler
                    .as_ref()
                    .or(shown.and_then(|dossier| dossier.finding().compilers.first()));
                let release = shown
                    .zip(compiler)
                    .and_then(|(dossier, compiler)| dossier.matrix().trend(compiler).fixed_in);
                self.ask(
                    format!("Fixed{whose} in release"),
                    &release.unwrap_or_default(),
                    move |app, _, release| {
                        ensure!(
                            release.trim().is_empty()
                                || release.contains(|c: char| c.is_ascii_digit()),
                            "Not marked: a release is a version, such as 13.1."
                        );
                        app.decide_with_note(
                            "Note",
                            chosen.clone(),
                            Decision::status(Status::Fixed, &release, ""),
                        );
                        Ok(())
                    },
                );
            }
            Action::Settle => {
                let values = [Legality::Legal, Legality::Invalid, Legality::Disputed]
                    .map(|value| (Line::new(Role::Plain, value.to_string()), value));
                self.choose(
                    "Replace everybody's judgement with",
                    values,
                    move |app, _, value| {
                        app.decide_with_note(
                            "Settled, because",
                            chosen.clone(),
                            Decision {
                                settles: true,
                                ..Decision::legality(value)
                            },
                        );
                        Ok(())
                    },
                );
            }
            Action::Merge if chosen.ids.len() > 1 => self.decide_with_note(
                &format!("Merge {} findings, because", chosen.ids.len()),
                chosen,
                Decision::new(marks::Action::Merge),
            ),
            Action::Merge => {
                let duplicates = self.dossier()?.study.duplicates.iter();
                let items = duplicates
                    .map(|(other, reason)| {
                        (
                            Line::new(Role::Plain, &other.title)
                                .with(Role::Dim, format!("  {reason}")),
                            other.id.clone(),
                        )
                    })
                    .collect_vec();
                ensure!(
                    !items.is_empty(),
                    "No likely duplicates. Select findings with {}, and then merge them.",
                    self.key(Action::Select)
                );
                let own = self.dossier()?.finding().id.clone();
                self.choose("Merge with", items, move |app, campaign, other| {
                    app.decide(
                        campaign,
                        &Chosen::new(vec![own.clone(), other], None),
                        Decision::new(marks::Action::Merge),
                    )
                });
            }
            Action::Split if chosen.program.is_some() => {
                return self.decide(campaign, &chosen, Decision::new(marks::Action::Split));
            }
            Action::Split => {
                let own = vec![self.dossier()?.finding().id.clone()];
                self.choose_program("Split out", move |app, campaign, focus| {
                    app.decide(
                        campaign,
                        &Chosen {
                            ids: own.clone(),
                            compiler: None,
                            program: focus.program,
                        },
                        Decision::new(marks::Action::Split),
                    )
                })?;
            }
            _ => {}
        }
        Ok(())
    }

    pub fn ask_for_reference(&mut self, chosen: Chosen) {
        self.ask(
            "Reported as (the tracker's reference)",
            "",
            move |app, campaign, reference| {
                app.decide(
                    campaign,
                    &chosen,
                    Decision::status(Status::Reported, "", &reference),
                )
            },
        );
    }

    pub fn decide_with_note(&mut self, label: &str, chosen: Chosen, decision: Decision) {
        self.ask(label, "", move |app, campaign, note| {
            app.decide(
                campaign,
                &chosen,
                Decision {
                    note,
                    ..decision.clone()
                },
            )
        });
    }

    fn decide(&mut self, campaign: &Campaign, chosen: &Chosen, decision: Decision) -> Result<()> {
        let findings: Vec<_> = chosen
            .ids
            .iter()
            .map(|id| {
                campaign
                    .by_id(id)
                    .cloned()
                    .with_context(|| format!("Not marked: {id} is gone from the results."))
            })
            .try_collect()?;
        let decision = Decision {
            compiler: chosen.compiler.clone(),
            program: chosen.program.clone(),
            ..decision
        };
        let plan = marking::plan(campaign, &self.context.state.writer, &findings, &decision)?;
        let subject = match (&findings[..], &decision.program) {
            ([_], Some(program)) if matches!(decision.action, marks::Action::Legality { .. }) => {
                program.clone()
            }
            ([only], _) => text::clip(&only.title, 34).into(),
            _ => text::count(findings.len(), "finding"),
        };
        let (selected, ids, to_review) = (
            self.list.selected.clone(),
            chosen.ids.clone(),
            self.counts.to_review,
        );
        let reviewed = findings
            .iter()
            .filter(|finding| finding.needs_review())
            .count();
        let is_first = campaign.journal.entries.is_empty();
        self.save(plan, move |app, campaign, entry| {
            let now = ids.iter().filter_map(|id| campaign.by_id(id)).collect_vec();
            let remarks = [
                now.iter()
                    .any(|finding| finding.review.people_disagree())
                    .then(|| {
                        format!(
                            "A colleague disagrees; {} settles it.",
                            app.key(Action::Settle)
                        )
                    }),
                now.iter()
                    .any(|finding| finding.status == Status::Regressed)
                    .then(|| "It still fails on that release or a later one.".into()),
                to_review
                    .checked_sub(app.counts.to_review + reviewed)
                    .filter(|&more| more > 0)
                    .map(|more| {
                        format!("That also settles {}.", text::count(more, "other finding"))
                    }),
                (is_first && app.context.state.is_on_scratch())
                    .then(|| "Scratch space may be purged: keep .offtriage in git.".into()),
            ];
            app.tell(format!(
                "{subject}: {}. {}{} undoes it.",
                entry.describe(),
                remarks
                    .iter()
                    .flatten()
                    .map(|remark| format!("{remark} "))
                    .join(""),
                app.key(Action::Undo)
            ));
            app.undo.push((entry, selected));
            app.list.picked.clear();
            app.move_on(campaign);
        });
        Ok(())
    }

    /// In a view that the finding no longer belongs to, the next one takes its place.
    fn move_on(&mut self, campaign: &Campaign) {
        let row = self.list.position();
        let selected = self.list.selected.clone();
        self.list.rebuild(campaign, false);
        if self.list.current().is_none_or(|now| {
            Some(&now.id) != selected.as_ref()
                && !selected.iter().any(|id| now.merged_ids.contains(id))
        }) {
            self.list.go_to(row);
        }
        let focus = self.detail.wanted.focus.program.as_deref();
        if self.list.current().is_some_and(|finding| {
            focus.is_some_and(|program| !campaign.program_names(finding).contains(&program))
        }) {
            self.detail.wanted.focus = Default::default();
        }
    }

    fn undo(&mut self, campaign: &Campaign) -> Result<()> {
        let writer = &self.context.state.writer;
        let (last, selected) = match self
            .undo
            .iter()
            .rfind(|(entry, _)| !campaign.journal.is_undone(entry))
        {
            Some(last) => last.clone(),
            None => (
                marking::last_own(
                    campaign,
                    writer,
                    self.list.current().context("There is nothing to undo.")?,
                )?,
                self.list.selected.clone(),
            ),
        };
        self.save(
            marking::plan_undo(writer, &last),
            move |app, campaign, _| {
                app.list.selected = selected;
                app.move_on(campaign);
                let what = match last
                    .anchors
                    .iter()
                    .map(|anchor| &anchor.title)
                    .unique()
                    .collect_vec()[..]
                {
                    [title] => text::clip(title, 50).into(),
                    ref titles => text::count(titles.len(), "finding"),
                };
                app.tell(format!("Undid \"{}\" on {what}.", last.describe()));
            },
        );
        Ok(())
    }

    /// The screen hears of an entry only once it is on disk. `then` sees the campaign with the entry in it.
    fn save(
        &mut self,
        plan: Plan,
        then: impl FnOnce(&mut App, &Campaign, Arc<marks::Entry>) + Send + 'static,
    ) {
        self.start(move |desk| {
            let entry = plan.save(&mut desk.texts)?;
            reply(move |app, _| {
                let saved = entry.clone();
                app.effects.push(Effect::Record(
                    entry,
                    Box::new(move |app, campaign| then(app, campaign, saved)),
                ));
            })
        });
    }
}
