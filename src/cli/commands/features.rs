//! `offtriage features`: the feature table.

use crate::{
    cli::{
        Answer,
        arguments::{ListFormat, Paths, TargetChoice, VendorChoice, word},
        invocation::Invocation,
        output::{Output, notice},
    },
    diagnosis::FeatureTable,
    model::Lang,
    report::{OutputGate, Scrubbing},
    text::OrEmpty,
    view::{self, FeatureSlice, Role, Sheet, Size, SliceRow, objects::FeatureObject},
};
use anyhow::Result;
use itertools::chain;

/// The arguments of `offtriage features`.
#[derive(clap::Args)]
pub struct FeaturesArguments {
    #[command(flatten)]
    paths: Paths,

    /// Only this language
    #[arg(long, value_parser = word::<Lang>())]
    lang: Option<Lang>,

    #[command(flatten)]
    target: TargetChoice,

    /// Words of a feature's name, a version such as 5.1, a state, or gained or lost
    #[arg(long, value_name = "WORDS")]
    filter: Option<String>,

    #[command(flatten)]
    vendors: VendorChoice,

    #[arg(long, value_enum, default_value_t)]
    format: ListFormat,
}

/// The rows of one language and target that are to be printed.
struct TablePart<'t> {
    slice: FeatureSlice,
    rows: Vec<SliceRow<'t>>,
}

pub fn run(invocation: &mut Invocation, arguments: FeaturesArguments) -> Result<Answer> {
    arguments.vendors.apply(invocation);
    let mut campaign = invocation.open(&arguments.paths)?;
    let table = campaign.feature_table();
    let parts = chosen_parts(&table, &arguments)?;

    let out = &mut invocation.out;
    match arguments.format.or_json(out) {
        ListFormat::Text => print_text(out, &table, &parts)?,
        ListFormat::Markdown => {
            let gate =
                OutputGate::for_campaign(&campaign.triage, &campaign.context, Scrubbing::On)?;
            out.text(gate.pass(markdown(&table, &parts))?)?
        }
        format => format.print(
            out,
            &campaign,
            FeatureObject::HEADER,
            objects(&table, &parts),
        )?,
    }

    if let Some(caveat) = view::feature_caveat(&table) {
        notice(caveat);
    }
    Ok(Answer::Yes)
}

fn chosen_parts<'t>(
    table: &'t FeatureTable,
    arguments: &FeaturesArguments,
) -> Result<Vec<TablePart<'t>>> {
    let mut parts = Vec::new();

    for (&lang, target) in itertools::iproduct!(&table.langs, arguments.target.positions_in(table)?)
    {
        let slice = FeatureSlice { lang, target };
        let rows = slice.rows(table, arguments.filter.or_empty());
        if !rows.is_empty() && (arguments.lang.is_none() || arguments.lang == lang) {
            parts.push(TablePart { slice, rows });
        }
    }
    Ok(parts)
}

fn objects<'t>(table: &'t FeatureTable, parts: &[TablePart<'t>]) -> Vec<FeatureObject<'t>> {
    let mut objects = Vec::new();

    for part in parts {
        for (row, toolchain) in itertools::iproduct!(&part.rows, 0..table.toolchains.len()) {
            if let SliceRow::Feature(row) = *row
                && let Some(cell) = row.at(part.slice.place(toolchain))
            {
                objects.push(FeatureObject::new(table, row, cell));
            }
        }
    }
    objects
}

fn print_text(out: &mut Output, table: &FeatureTable, parts: &[TablePart]) -> Result<()> {
    let mut page = view::Page::default();
    for part in parts {
        page.heading(part.slice.title(table));
        page.append(
            part.slice
                .grid(table, &part.rows)
                .page(None, Size::UNLIMITED),
        );
    }

    if parts.is_empty() {
        page.text(
            Role::Plain,
            "No feature is used by a program with a verdict here.",
        );
    } else {
        page.section(view::feature_legend());
    }
    for change in view::feature_changes(table) {
        page.heading(change);
    }
    out.text(page)
}

fn markdown(table: &FeatureTable, parts: &[TablePart]) -> String {
    let mut text = String::new();
    for part in parts {
        let toolchains = part.slice.toolchains(table);
        let mut header = vec![String::from("Feature"), String::from("From")];
        header.extend(
            toolchains
                .iter()
                .map(|&at| table.toolchains[at].to_string()),
        );
        let mut sheet = Sheet::new(header);

        for row in &part.rows {
            if let SliceRow::Feature(row) = row {
                let states = toolchains.iter().map(|&own| {
                    row.at(part.slice.place(own))
                        .map_or("", |cell| cell.state.in_words())
                });
                sheet.add_row(chain([row.name.as_str(), &row.specification()], states));
            }
        }

        let title = crate::report::prose(&part.slice.title(table));
        text += &format!("## {title}\n\n{}\n", sheet.markdown());
    }
    text
}
