//! `offtriage report`: a finding's draft, its checklist, its link or its bundle.

use crate::{
    campaign::Campaign,
    cli::{
        Answer, Invocation,
        arguments::{CellChoice, Paths, scrubbing, several_findings},
        output::{Output, notice},
    },
    findings::Finding,
    report::{Draft, DraftFormat, Existing, Scrubbing, write_bundle},
    view::{
        self,
        objects::{BundleObject, DraftObject},
    },
};
use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::{
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The arguments of `offtriage report`.
#[derive(clap::Args)]
pub struct ReportArguments {
    finding: String,

    #[command(flatten)]
    paths: Paths,

    #[command(flatten)]
    choice: CellChoice,

    /// [default: that of the compiler's tracker]
    #[arg(long, value_name = "F", value_parser = format_name())]
    format: Option<DraftFormat>,

    /// Write a bundle: the draft, sources, logs and repro.sh. Several findings get a folder each
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// Overwrite a bundle that is there
    #[arg(long, requires = "output")]
    force: bool,

    /// Print the readiness checklist; exits 1 while the draft is not ready
    #[arg(long, conflicts_with_all = ["output", "link"])]
    check: bool,

    /// Print only the prefilled link
    #[arg(long, conflicts_with = "output")]
    link: bool,

    /// Leave user names, paths and secrets in
    #[arg(long = "no-scrub", action = clap::ArgAction::SetTrue, value_parser = scrubbing())]
    scrubbing: Scrubbing,
}

pub fn run(invocation: &mut Invocation, arguments: ReportArguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let findings = several_findings(&campaign.triage, &arguments.finding)?;
    let out = &mut invocation.out;

    let mut answer = Answer::Yes;
    for finding in &findings {
        let draft = arguments.draft(&mut campaign, finding)?;

        if arguments.check {
            print_checklist(out, &draft)?;
            if !draft.is_ready() {
                answer = Answer::No;
            }
            continue;
        }

        for warning in &draft.warnings {
            notice(format!("warning: {warning}"));
        }
        match &arguments.output {
            Some(folder) if findings.len() > 1 => {
                arguments.write(out, &draft, &folder.join(&finding.id))?
            }
            Some(folder) => arguments.write(out, &draft, folder)?,
            None => arguments.print(out, &draft)?,
        }
        mention_open_points(out, &draft)?;
    }
    Ok(answer)
}

impl ReportArguments {
    fn draft(&self, campaign: &mut Campaign, finding: &Arc<Finding>) -> Result<Draft> {
        let subject = self.choice.subject(campaign, finding, &self.finding)?;

        Draft::new(subject, self.format, self.scrubbing)
    }

    fn write(&self, out: &mut Output, draft: &Draft, folder: &Path) -> Result<()> {
        let existing = if self.force {
            Existing::Overwrite
        } else {
            Existing::Refuse
        };
        let bundle = write_bundle(draft, folder, existing)?;
        if let Some(remark) = &bundle.remark {
            notice(remark);
        }

        out.item(BundleObject {
            finding: &draft.subject.finding().id,
            folder: folder.display().to_string(),
            files: &bundle.files,
        })
    }

    fn print(&self, out: &mut Output, draft: &Draft) -> Result<()> {
        if out.is_json() {
            out.object(DraftObject::new(draft))
        } else if self.link {
            print_link(out, draft)
        } else {
            out.text(&draft.text)
        }
    }
}

fn format_name() -> impl TypedValueParser<Value = DraftFormat> {
    let names = PossibleValuesParser::new(DraftFormat::all().map(DraftFormat::name));
    names.try_map(|name| DraftFormat::named(&name).context("no such format"))
}

fn print_checklist(out: &mut Output, draft: &Draft) -> Result<()> {
    if out.is_json() {
        return out.object(DraftObject::new(draft));
    }

    let id = &draft.subject.finding().id;
    for point in view::checklist(draft, |remedy| remedy.command(id)) {
        out.line(point.title)?;
        out.text(point.details)?;
    }
    out.text(view::draft_notes(draft))
}

fn print_link(out: &mut Output, draft: &Draft) -> Result<()> {
    let link = draft
        .link
        .as_ref()
        .with_context(|| format!("the {} form takes no prefilled link", draft.format))?;
    out.line(&link.address)?;

    if !link.has_whole_draft {
        notice("the draft is too long for a link: paste it into the form");
    }
    Ok(())
}

fn mention_open_points(out: &mut Output, draft: &Draft) -> Result<()> {
    if draft.is_ready() || out.is_json() {
        return Ok(());
    }

    // On a terminal, this has to come after the draft.
    out.flush()?;
    notice(format!(
        "{} of {} points are open: see `offtriage report {} --check`",
        draft.open_points(),
        draft.checklist.len(),
        draft.subject.finding().id
    ));
    Ok(())
}
