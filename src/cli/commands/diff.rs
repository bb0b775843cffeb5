//! `offtriage diff`: the messages of two runs, compared without their noise.

use crate::{
    campaign::{Campaign, LoadedRun},
    cli::{
        Answer, Invocation,
        arguments::{Paths, focus_of_handle, one_finding},
    },
    index::Side,
    view::{Diff, DiffText, objects::DiffObject},
};
use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// A finding. With --baseline and the same finding twice, A is its old message
    a: String,

    b: String,

    #[command(flatten)]
    paths: Paths,

    /// The matrix row: once for both, or twice for A and for B
    #[arg(long, value_name = "LABEL")]
    toolchain: Vec<String>,

    /// The matrix column, likewise
    #[arg(long, value_name = "LABEL")]
    target: Vec<String>,

    /// Show the text as it was printed, noise and all
    #[arg(long)]
    raw: bool,
}

/// The run that one side of the command line names.
struct NamedRun {
    now: LoadedRun,
    in_baseline: Option<LoadedRun>,
}

pub fn run(invocation: &mut Invocation, arguments: Arguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let a = load(
        &mut campaign,
        &arguments.a,
        label(&arguments.toolchain, 0),
        label(&arguments.target, 0),
    )?;
    let b = load(
        &mut campaign,
        &arguments.b,
        label(&arguments.toolchain, 1),
        label(&arguments.target, 1),
    )?;

    let left = match &a.in_baseline {
        Some(old) if is_same_run(&a.now, &b.now) => old,
        _ => &a.now,
    };
    let shown = if arguments.raw {
        DiffText::Raw
    } else {
        DiffText::Normalised
    };
    let diff = Diff::of_runs(left, &b.now, shown);

    let out = &mut invocation.out;
    if out.is_json() {
        out.object(DiffObject::new(&diff))?;
    } else {
        out.text(DiffObject::new(&diff))?;
    }
    Ok(Answer::Yes)
}

/// A label that was given once is for both sides.
fn label(given: &[String], position: usize) -> Option<&str> {
    given.get(position).or(given.first()).map(String::as_str)
}

fn load(
    campaign: &mut Campaign,
    handle: &str,
    toolchain: Option<&str>,
    target: Option<&str>,
) -> Result<NamedRun> {
    let finding = one_finding(&campaign.triage, handle)?;
    let focus = focus_of_handle(&campaign.triage, &finding, handle);
    let detail = campaign.detail(&finding, &focus);

    let matrix = detail.failing_matrix();
    let cell = matrix.choose(toolchain, target)?;
    let run = detail
        .run_for(cell)
        .with_context(|| format!("{} has no run", matrix.label(cell)))?;

    Ok(match detail.then_and_now(cell) {
        Some(pair) => NamedRun {
            now: pair.now.clone(),
            in_baseline: Some(pair.then.clone()),
        },
        None => NamedRun {
            now: run.clone(),
            in_baseline: None,
        },
    })
}

fn is_same_run(a: &LoadedRun, b: &LoadedRun) -> bool {
    let a = &a.reference;
    let b = &b.reference;
    a.side == Side::Current && a.file == b.file && a.position.bytes.start == b.position.bytes.start
}
