//! `offtriage summary`: the overview, as text, Markdown or JSON.

use crate::{
    cli::{
        Answer, Invocation,
        arguments::{Gate, Paths},
        output::Output,
    },
    findings::{self, Overview, Triage},
    index::Unfinished,
    report::prose,
    text,
    view::{self, Section, Size, objects::SummaryObject},
};
use anyhow::Result;
use itertools::Itertools;

const LEGEND: &str = "Pass rate and findings; ! marks a cell that the set-up spoils.";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    paths: Paths,

    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    gate: Gate,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

pub fn run(invocation: &mut Invocation, arguments: Arguments) -> Result<Answer> {
    arguments.gate.check_call(invocation)?;
    let campaign = invocation.open(&arguments.paths)?;
    let triage = &campaign.triage;
    let overview = findings::overview(triage);

    let out = &mut invocation.out;
    let format = if out.is_json() {
        Format::Json
    } else {
        arguments.format
    };
    match format {
        Format::Text => print_text(out, triage, &overview)?,
        Format::Markdown => print_markdown(out, triage, &overview)?,
        Format::Json => out.object(SummaryObject::new(triage, &overview))?,
    }
    Ok(arguments.gate.answer(&campaign, triage.findings.failures()))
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
    let columns = &overview.columns;
    let headings = columns
        .iter()
        .map(|column| prose(&column.label))
        .join(" | ");
    out.line(format!("| | {headings} |"))?;
    out.line(format!("|---|{}", "---|".repeat(columns.len())))?;

    let rows = overview.cells.chunks(columns.len().max(1));
    for (toolchain, row) in overview.toolchains.iter().zip(rows) {
        let cells = row.iter().map(view::overview_cell).join(" | ");
        out.line(format!("| {} | {cells} |", prose(&toolchain.to_string())))?;
    }
    out.text(format!("\n{LEGEND}\n"))?;

    for section in sections(triage, overview) {
        out.text(format!("\n## {}\n\n", section.heading))?;
        for item in &section.items {
            out.text(format!("- {}\n", prose(item)))?;
        }
    }
    Ok(())
}

fn sections(triage: &Triage, overview: &Overview) -> Vec<Section> {
    let mut sections = view::overview_sections(overview);

    let problem_count = triage.problems(Unfinished::Report).len();
    if problem_count > 0 {
        let problems = text::count(problem_count, "problem");
        sections.push(Section {
            heading: "Could not be read",
            items: vec![format!("{problems}: see offtriage check")],
        });
    }
    sections
}
