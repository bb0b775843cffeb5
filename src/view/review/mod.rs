//! The review as one web page, which needs no network, no server and no script.
//!
//! `Review` is what the page says, as plain text. All of it is scrubbed, and the template then
//! escapes all of it.

mod bug;
mod tables;

use super::{Section, overview_sections};
use crate::{
    campaign::{Context, FindingDetail},
    diagnosis::FeatureTable,
    findings::{self, Finding, Query, Sort, Triage, View},
    model::Diagnosis,
    report::{OutputGate, Scrubbing},
    text,
};
use anyhow::Result;
use bug::Bug;
use itertools::Itertools;
use minijinja::{Environment, UndefinedBehavior, value::Serde};
use serde::Serialize;
use std::sync::Arc;
use tables::{GridView, feature_grids, overview_view};

const TEMPLATE: &str = include_str!("page.html");

/// Past this many, a finding gets only its title and its reason, so that the page stays small.
const MOST_DETAILED_FINDINGS: usize = 300;

/// What the page needs of the campaign. With it, the slow part of the work needs no hold on that.
pub struct ReviewOutline {
    review: ReviewPage,
    /// The families that are bugs or unexplained.
    open: Vec<Vec<Arc<Finding>>>,
    gate: OutputGate,
}

#[derive(Serialize)]
struct ReviewPage {
    title: String,
    counts: Vec<Count>,
    overview: GridView,
    sections: Vec<Section>,
    open: Vec<FamilyView>,
    set_aside: Vec<BugGroup>,
    features: Vec<GridView>,
    feature_legend: String,
    feature_notes: Vec<String>,
    matrix_legend: String,
}

#[derive(Serialize)]
struct Count {
    diagnosis: Diagnosis,
    words: String,
}

/// The families of one diagnosis.
#[derive(Serialize)]
struct BugGroup {
    diagnosis: Diagnosis,
    heading: String,
    families: Vec<FamilyView>,
}

#[derive(Serialize)]
struct FamilyView {
    id: String,
    title: String,
    compilers: String,
    diagnosis: Diagnosis,
    is_accepted: bool,
    reason: String,
    joined_because: Option<String>,
    finding_ids: Vec<String>,
    bugs: Vec<Bug>,
}

impl ReviewOutline {
    /// What tells a review from any other page.
    pub const MARKER: &str = r#"<meta name="generator" content="offtriage">"#;

    pub fn new(triage: &Triage, context: &Arc<Context>, scrubbing: Scrubbing) -> Result<Self> {
        let gate = OutputGate::for_campaign(triage, context, scrubbing)?;
        let mut listed = findings::list(triage, View::All, &Query::default(), Sort::default());
        listed.retain(|finding| !finding.is_baseline_only());

        let mut families = findings::by_family(&listed);
        families.sort_by_key(|members| findings::family_diagnosis(members));
        let (set_aside, open): (Vec<_>, Vec<_>) = families
            .into_iter()
            .partition(|members| findings::family_diagnosis(members).is_set_aside());

        let overview = findings::overview(triage);
        let mut sections = overview_sections(&overview);
        sections.extend(super::unread_section(triage));
        sections.retain(|section| section.heading != super::overview::LARGEST);

        let counts = overview.diagnoses.iter().map(|(&diagnosis, &count)| Count {
            diagnosis,
            words: diagnosis.counted(count),
        });
        let review = ReviewPage {
            title: format!("Review of {}", campaign_name(context)),
            counts: counts.collect(),
            overview: overview_view(&overview),
            sections,
            open: Vec::new(),
            set_aside: groups(&set_aside),
            features: Vec::new(),
            feature_legend: super::feature_legend().to_string(),
            feature_notes: Vec::new(),
            matrix_legend: format!(
                "{}{} builds",
                super::legend(None),
                super::matrix::CellSymbol::BUILDS.text
            ),
        };
        Ok(Self { review, open, gate })
    }

    /// `load` gives a finding's detail.
    pub fn render(
        self,
        features: &FeatureTable,
        mut load: impl FnMut(&Arc<Finding>) -> Result<FindingDetail>,
    ) -> Result<String> {
        let Self {
            mut review,
            open,
            mut gate,
        } = self;
        let mut room = MOST_DETAILED_FINDINGS;

        for members in &open {
            let mut family = FamilyView::of(members);
            for finding in members.iter().take(room) {
                let mut detail = load(finding)?;
                gate.admit(&mut detail);
                family.bugs.push(Bug::of(&detail, &mut gate));
            }
            room -= family.bugs.len();
            review.open.push(family);
        }

        review.features = feature_grids(features);
        review.feature_notes = super::feature_changes(features);
        review.feature_notes.extend(super::feature_caveat(features));

        let mut fields = serde_json::to_value(&review)?;
        gate.pass_fields(&mut fields)?;

        // The name's ending turns escaping on.
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.add_template("page.html", TEMPLATE)?;
        Ok(environment
            .get_template("page.html")?
            .render(Serde(&fields))?)
    }
}

impl FamilyView {
    fn of(members: &[Arc<Finding>]) -> Self {
        let object = super::objects::FamilyObject::new(members);
        Self {
            id: object.id.into(),
            title: object.title.into(),
            compilers: object.compilers.join(", "),
            diagnosis: object.diagnosis,
            is_accepted: object.accepted,
            reason: object.reason,
            joined_because: object.joined_because.map(Into::into),
            finding_ids: members.iter().map(|finding| finding.id.clone()).collect(),
            bugs: Vec::new(),
        }
    }
}

/// `families` are in the order of their diagnoses.
fn groups(families: &[Vec<Arc<Finding>>]) -> Vec<BugGroup> {
    let mut groups = Vec::new();
    for (diagnosis, alike) in &families
        .iter()
        .chunk_by(|members| findings::family_diagnosis(members))
    {
        let families = alike.map(|members| FamilyView::of(members)).collect_vec();
        groups.push(BugGroup {
            diagnosis,
            heading: diagnosis.counted(families.len()),
            families,
        });
    }
    groups
}

fn campaign_name(context: &Context) -> String {
    let mut names = Vec::new();
    for path in &context.options.paths {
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
