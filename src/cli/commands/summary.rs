//! `offtriage summary`: the overview, as text, Markdown or JSON, or the whole review as a page.

use crate::{
    campaign::Campaign,
    cli::{
        Answer, Invocation,
        arguments::{Paths, scrubbing},
        gate::Gate,
        output::Output,
    },
    findings::{self, Focus, Overview, Query, Sort, Triage, View},
    model::Diagnosis,
    report::{OutputGate, Scrubbing, prose},
    text,
    view::{
        self, ReviewOutline, Section, Sheet, Size,
        objects::{FamilyObject, SummaryObject},
    },
};
use anyhow::Result;
use itertools::chain;
use serde::{Deserialize, Serialize};

const LEGEND: &str = "Pass rate and findings; ! marks a cell that the set-up spoils.";

/// The arguments of `offtriage summary`.
#[derive(clap::Args)]
pub struct SummaryArguments {
    #[command(flatten)]
    paths: Paths,

    #[arg(long, value_enum, default_value_t = SummaryFormat::Text)]
    format: SummaryFormat,

    /// Leave names, paths, secrets and withheld programs in Markdown, JUnit and the page
    #[arg(long = "no-scrub", action = clap::ArgAction::SetTrue, value_parser = scrubbing())]
    scrubbing: Scrubbing,

    #[command(flatten)]
    gate: Gate,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SummaryFormat {
    Text,
    Markdown,
    Json,
    /// One page with the bugs and the feature table, to open in a browser
    Html,
    /// For a CI server
    Junit,
}

pub fn run(invocation: &mut Invocation, arguments: SummaryArguments) -> Result<Answer> {
    arguments.gate.check_call(invocation)?;
    let mut campaign = invocation.open(&arguments.paths)?;
    let overview = findings::overview(&campaign.triage);

    let out = &mut invocation.out;
    let format = if out.is_json() {
        SummaryFormat::Json
    } else {
        arguments.format
    };

    let gate =
        || OutputGate::for_campaign(&campaign.triage, &campaign.context, arguments.scrubbing);
    match format {
        SummaryFormat::Text => print_text(out, &campaign.triage, &overview)?,
        SummaryFormat::Markdown => {
            print_markdown(out, &gate()?.pass(Mail::of(&campaign.triage, &overview))?)?
        }
        SummaryFormat::Json => out.object(SummaryObject::new(&campaign.triage, &overview))?,
        SummaryFormat::Junit => out.text(view::junit(&campaign.triage, &overview, gate()?)?)?,
        SummaryFormat::Html => out.text(review_page(&mut campaign, arguments.scrubbing)?)?,
    }
    Ok(arguments
        .gate
        .answer(&campaign, campaign.triage.findings.failures()))
}

fn review_page(campaign: &mut Campaign, scrubbing: Scrubbing) -> Result<String> {
    let context = campaign.context.clone();
    let features = campaign.feature_table();
    let outline = ReviewOutline::new(&campaign.triage, &context, scrubbing)?;

    outline.render(&features, |finding| {
        Ok(campaign.detail(finding, &Focus::default()))
    })
}

fn print_text(out: &mut Output, triage: &Triage, overview: &Overview) -> Result<()> {
    out.text(view::overview_grid(overview).page(None, Size::UNLIMITED))?;
    out.line(format!(" {LEGEND}"))?;

    for section in sections(triage, overview) {
        out.text(format!("\n{}\n", section.heading))?;
        for item in &section.items {
            out.text(format!("  {}\n", text::one_line(item)))?;
        }
    }
    Ok(())
}

/// The summary for a mail, as plain text that has yet to be made Markdown.
#[derive(Serialize, Deserialize)]
struct Mail {
    headline: String,
    families: Vec<MailList>,
    /// The first is the headings.
    rows: Vec<Vec<String>>,
    sections: Vec<MailList>,
}

#[derive(Serialize, Deserialize)]
struct MailList {
    heading: String,
    items: Vec<String>,
}

impl Mail {
    fn of(triage: &Triage, overview: &Overview) -> Self {
        let labels = overview.columns.iter().map(|column| column.label.clone());
        let mut rows = vec![chain([String::new()], labels).collect()];
        for (toolchain, row) in overview
            .toolchains
            .iter()
            .zip(overview.cells.chunks(overview.columns.len().max(1)))
        {
            let cells = row.iter().map(view::overview_cell_in_words);
            rows.push(chain([toolchain.to_string()], cells).collect());
        }

        let list_of = |section: Section| MailList {
            heading: section.heading.into(),
            items: section.items,
        };
        Self {
            headline: view::headline(overview),
            families: vec![
                families(triage, Diagnosis::Bug, "Bugs"),
                families(triage, Diagnosis::Unexplained, "Unexplained"),
            ],
            rows,
            sections: sections(triage, overview)
                .into_iter()
                .map(list_of)
                .collect(),
        }
    }
}

fn print_markdown(out: &mut Output, mail: &Mail) -> Result<()> {
    out.text(format!("# {}\n", prose(&mail.headline)))?;
    print_lists(out, &mail.families)?;

    let mut sheet = Sheet::new(&mail.rows[0]);
    for row in &mail.rows[1..] {
        sheet.add_row(row);
    }
    out.text(format!("\n## Runs\n\n{}", sheet.markdown()))?;
    print_lists(out, &mail.sections)
}

fn print_lists(out: &mut Output, lists: &[MailList]) -> Result<()> {
    for list in lists.iter().filter(|list| !list.items.is_empty()) {
        out.text(format!("\n## {}\n\n", list.heading))?;
        for item in &list.items {
            out.text(format!("- {}\n", prose(item)))?;
        }
    }
    Ok(())
}

fn families(triage: &Triage, diagnosis: Diagnosis, heading: &str) -> MailList {
    let mut listed = findings::list(triage, View::All, &Query::default(), Sort::default());
    listed.retain(|finding| !finding.is_baseline_only());

    let mut items = Vec::new();
    for members in findings::by_family(&listed) {
        if findings::family_diagnosis(&members) == diagnosis {
            let family = FamilyObject::new(&members);
            let head = format!("{} {}", family.id, family.compilers.join(", "));
            items.push(format!("{head}: {}. {}", family.title, family.reason));
        }
    }
    MailList {
        heading: heading.into(),
        items,
    }
}

fn sections(triage: &Triage, overview: &Overview) -> Vec<Section> {
    let mut sections = view::overview_sections(overview);
    sections.extend(view::unread_section(triage));
    sections
}
