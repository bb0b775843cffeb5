//! The review as one web page, which needs no network, no server and no script.
//!
//! `ReviewPage` is what the page says, as plain text. All of it is scrubbed, and the template then
//! escapes all of it.

mod comparison;
mod features;
mod finding;
mod tables;

use super::{Section, objects::FamilyObject, overview, overview_sections};
use crate::{
    campaign::{Context, FindingDetail},
    diagnosis::FeatureTable,
    findings::{self, Change, Finding, Query, Sort, Triage, View},
    model::{Diagnosis, Status},
    report::{OutputGate, Scrubbing},
    text,
};
use anyhow::Result;
use comparison::{ChangeList, change_lists};
use features::{LanguageFeatures, language_features};
use finding::FindingView;
use itertools::Itertools;
use minijinja::{Environment, UndefinedBehavior, value::Serde};
use serde::Serialize;
use std::{path::PathBuf, sync::Arc};
use tables::{GridView, overview_view};

/// In bytes. Past it a finding has its commands but not its program, so that the page stays quick.
const ROOM_FOR_PROGRAMS: usize = 6 << 20;

/// What the page needs of the campaign. With it, the slow part of the work needs no hold on that.
pub struct ReviewOutline {
    review: ReviewPage,
    /// In the order of their diagnoses.
    families: Vec<Vec<Arc<Finding>>>,
    gate: OutputGate,
}

#[derive(Default, Serialize)]
struct ReviewPage {
    name: String,
    baseline: Option<String>,
    runs: String,
    left_to_review: String,
    /// Empty without a baseline.
    changes: Vec<ChangeList>,
    groups: Vec<DiagnosisGroup>,
    overview: GridView,
    sections: Vec<Section>,
    features: Vec<LanguageFeatures>,
    feature_legend: String,
    feature_notes: Vec<String>,
}

/// The families of one diagnosis.
#[derive(Serialize)]
struct DiagnosisGroup {
    diagnosis: Diagnosis,
    heading: String,
    meaning: &'static str,
    is_set_aside: bool,
    /// How many of the families only the baseline has.
    past: usize,
    families: Vec<FamilyView>,
}

#[derive(Serialize)]
struct FamilyView {
    id: String,
    title: String,
    compilers: String,
    /// Our proposal or a person's verdict, how it fails, how it has changed and its status.
    badges: Vec<Badge>,
    joined_because: Option<String>,
    findings: Vec<FindingView>,
}

#[derive(Serialize)]
struct Badge {
    class: String,
    text: String,
}

impl ReviewOutline {
    /// What tells a review from any other page.
    pub const MARKER: &str = r#"<meta name="generator" content="offtriage">"#;

    pub fn new(triage: &Triage, context: &Arc<Context>, scrubbing: Scrubbing) -> Result<Self> {
        let gate = OutputGate::for_campaign(triage, context, scrubbing)?;
        let listed = findings::list(triage, View::All, &Query::default(), Sort::default());

        let mut families = findings::by_family(&listed);
        families.sort_by_key(|members| findings::family_diagnosis(members));

        // The page has lists of its own for these.
        let repeated = [overview::REVIEW, overview::REGRESSIONS, overview::LARGEST];
        let overview = findings::overview(triage);
        let mut sections = overview_sections(&overview);
        sections.retain(|section| !repeated.contains(&section.heading));
        sections.extend(super::unread_section(triage));

        let mut review = ReviewPage {
            name: names(&context.options.paths),
            runs: text::count(overview.run_count, "run"),
            left_to_review: super::left_to_review(overview.left_to_review),
            overview: overview_view(&overview),
            sections,
            feature_legend: super::feature_legend().to_string(),
            ..ReviewPage::default()
        };
        if let Some(baseline) = &context.options.baseline {
            review.baseline = Some(names(std::slice::from_ref(baseline)));
            review.changes = change_lists(&listed);
        }

        Ok(Self {
            review,
            families,
            gate,
        })
    }

    /// `load` gives a finding's detail.
    pub fn render(
        mut self,
        features: &FeatureTable,
        mut load: impl FnMut(&Arc<Finding>) -> Result<FindingDetail>,
    ) -> Result<String> {
        let diagnosis_of = |members: &Vec<Arc<Finding>>| findings::family_diagnosis(members);
        let mut room = ROOM_FOR_PROGRAMS;

        for alike in self
            .families
            .chunk_by(|a, b| diagnosis_of(a) == diagnosis_of(b))
        {
            let mut group = DiagnosisGroup::of(diagnosis_of(&alike[0]), alike);

            for members in alike {
                let mut family = FamilyView::of(members);
                for finding in members {
                    let mut detail = load(finding)?;
                    self.gate.admit(&mut detail);
                    family
                        .findings
                        .push(FindingView::of(&detail, &mut self.gate, &mut room));
                }
                group.families.push(family);
            }
            self.review.groups.push(group);
        }

        self.review.features = language_features(features);
        self.review.feature_notes = super::feature_changes(features);
        self.review
            .feature_notes
            .extend(super::feature_caveat(features));

        let mut fields = serde_json::to_value(&self.review)?;
        self.gate.pass_fields(&mut fields)?;

        // The name's ending turns escaping on.
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.add_template("page.html", include_str!("page.html"))?;
        environment.add_global("style", include_str!("page.css"));
        environment.add_global("script", include_str!("page.js"));

        Ok(environment
            .get_template("page.html")?
            .render(Serde(&fields))?)
    }
}

impl DiagnosisGroup {
    fn of(diagnosis: Diagnosis, families: &[Vec<Arc<Finding>>]) -> Self {
        let is_past =
            |members: &&Vec<Arc<Finding>>| members.iter().all(|finding| finding.is_baseline_only());

        Self {
            diagnosis,
            heading: diagnosis.counted(families.len()),
            meaning: diagnosis.meaning(),
            is_set_aside: diagnosis.is_set_aside(),
            past: families.iter().filter(is_past).count(),
            families: Vec::new(),
        }
    }
}

impl FamilyView {
    fn of(members: &[Arc<Finding>]) -> Self {
        let object = FamilyObject::new(members);
        let diagnosis = object.diagnosis;

        let verdict = if object.accepted {
            format!("{diagnosis}, accepted")
        } else if diagnosis == Diagnosis::Unexplained
            || members.iter().all(|finding| finding.is_shown())
        {
            diagnosis.to_string()
        } else {
            format!("{diagnosis}, our guess")
        };
        let mut badges = vec![Badge::new(diagnosis, verdict)];

        for outcome in members.iter().map(|finding| finding.outcome).unique() {
            badges.push(Badge::new("outcome", outcome.in_words()));
        }
        for change in members
            .iter()
            .filter_map(|finding| finding.change())
            .unique()
        {
            let words = if change == Change::Gone {
                "passes now".into()
            } else {
                change.to_string()
            };
            badges.push(Badge::new(change, words));
        }
        for status in members.iter().map(|finding| finding.status).unique() {
            if status != Status::Open {
                badges.push(Badge::new(status, format!("marked {status}")));
            }
        }

        Self {
            id: object.id.into(),
            title: object.title.into(),
            compilers: object.compilers.join(", "),
            badges,
            joined_because: object.joined_because.map(Into::into),
            findings: Vec::new(),
        }
    }
}

impl Badge {
    fn new(class: impl ToString, text: impl Into<String>) -> Self {
        Self {
            class: class.to_string(),
            text: text.into(),
        }
    }
}

fn names(paths: &[PathBuf]) -> String {
    let mut names = Vec::new();

    for path in paths {
        let absolute = std::path::absolute(path).unwrap_or_default();
        names.push(
            absolute
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
        );
    }
    text::first_few(&names)
}
