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
    report::{Scrubbing, prose},
    text,
    view::{
        self, ReviewOutline, Section, Sheet, Size,
        objects::{FamilyObject, SummaryObject},
    },
};
use anyhow::Result;
use itertools::chain;

const LEGEND: &str = "Pass rate and findings; ! marks a cell that the set-up spoils.";

/// The arguments of `offtriage summary`.
#[derive(clap::Args)]
pub struct SummaryArguments {
    #[command(flatten)]
    paths: Paths,

    #[arg(long, value_enum, default_value_t = SummaryFormat::Text)]
    format: SummaryFormat,

    /// Keep user names, paths and secrets in the HTML page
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

    match format {
        SummaryFormat::Text => print_text(out, &campaign.triage, &overview)?,
        SummaryFormat::Markdown => print_markdown(out, &campaign.triage, &overview)?,
        SummaryFormat::Json => out.object(SummaryObject::new(&campaign.triage, &overview))?,
        SummaryFormat::Junit => out.text(view::junit(&campaign.triage, &overview)?)?,
        SummaryFormat::Html => out.text(review_page(&mut campaign, arguments.scrubbing)?)?,
    }
    Ok(arguments
        .gate
        .answer(&campaign, campaign.triage.findings.failures()))
}

fn review_page(campaign: &mut Campaign, scrubbing: Scrubbing) -> Result<String> {
    let context = campaign.context.clone();
    let features = campaign.feature_table();
    let outline = ReviewOutline::new(&campaign.triage, &context);

    outline.render(&features, &context, scrubbing, |finding| {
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

fn print_markdown(out: &mut Output, triage: &Triage, overview: &Overview) -> Result<()> {
    out.text(format!("# {}\n", prose(&view::headline(overview))))?;
    print_families(out, triage, Diagnosis::Bug, "Bugs")?;
    print_families(out, triage, Diagnosis::Unexplained, "Unexplained")?;

    let columns = &overview.columns;
    let mut sheet = Sheet::new(chain([""], columns.iter().map(|column| &*column.label)));
    let rows = overview.cells.chunks(columns.len().max(1));
    for (toolchain, row) in overview.toolchains.iter().zip(rows) {
        let cells = row.iter().map(view::overview_cell_in_words);
        sheet.add_row(chain([toolchain.to_string()], cells));
    }
    out.text(format!("\n## Runs\n\n{}", sheet.markdown()))?;

    for section in sections(triage, overview) {
        out.text(format!("\n## {}\n\n", section.heading))?;
        for item in &section.items {
            out.text(format!("- {}\n", prose(item)))?;
        }
    }
    Ok(())
}

fn print_families(
    out: &mut Output,
    triage: &Triage,
    diagnosis: Diagnosis,
    heading: &str,
) -> Result<()> {
    let mut listed = findings::list(triage, View::All, &Query::default(), Sort::default());
    listed.retain(|finding| !finding.is_baseline_only());
    let mut families = findings::by_family(&listed);
    families.retain(|members| findings::family_diagnosis(members) == diagnosis);
    if families.is_empty() {
        return Ok(());
    }

    out.text(format!("\n## {heading}\n\n"))?;
    for members in &families {
        let family = FamilyObject::new(members);
        let head = format!("{} {}", family.id, family.compilers.join(", "));
        let words = format!("{head}: {}. {}", family.title, family.reason);
        out.text(format!("- {}\n", prose(&words)))?;
    }
    Ok(())
}

fn sections(triage: &Triage, overview: &Overview) -> Vec<Section> {
    let mut sections = view::overview_sections(overview);
    sections.extend(view::unread_section(triage));
    sections
}
