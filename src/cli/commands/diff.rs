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

/// The arguments of `offtriage diff`.
#[derive(clap::Args)]
pub struct DiffArguments {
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

pub fn run(invocation: &mut Invocation, arguments: DiffArguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let a = load(&mut campaign, &arguments.a, &arguments, 0)?;
    let b = load(&mut campaign, &arguments.b, &arguments, 1)?;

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

    let object = DiffObject::new(&diff);
    invocation.out.object_or_text(&object, &object)?;
    Ok(Answer::Yes)
}

/// A label that was given once is for both sides.
fn label(given: &[String], position: usize) -> Option<&str> {
    given.get(position).or(given.first()).map(String::as_str)
}

/// `side` is 0 for A, and 1 for B.
fn load(
    campaign: &mut Campaign,
    handle: &str,
    arguments: &DiffArguments,
    side: usize,
) -> Result<NamedRun> {
    let finding = one_finding(&campaign.triage, handle)?;
    let focus = focus_of_handle(&campaign.triage, &finding, handle);
    let detail = campaign.detail(&finding, &focus);

    let matrix = detail.failing_matrix();
    let cell = matrix.choose(
        label(&arguments.toolchain, side),
        label(&arguments.target, side),
    )?;
    let run = detail
        .run_for(cell)
        .with_context(|| format!("{} has no run", matrix.label(cell)))?;

    let pair = detail.then_and_now(cell);
    Ok(NamedRun {
        now: pair.as_ref().map_or(run, |pair| pair.now).clone(),
        in_baseline: pair.map(|pair| pair.then.clone()),
    })
}

fn is_same_run(a: &LoadedRun, b: &LoadedRun) -> bool {
    let a = &a.reference;
    let b = &b.reference;
    a.side == Side::Current && a.file == b.file && a.position.bytes.start == b.position.bytes.start
}
