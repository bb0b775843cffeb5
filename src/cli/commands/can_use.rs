//! `offtriage can-use`: where one feature works, or how an application's features would fare.

use crate::{
    campaign::{self, Application},
    cli::{
        Answer,
        arguments::{Paths, TargetChoice, VendorChoice},
        invocation::Invocation,
        output::notice,
    },
    diagnosis, text, toolchain,
    view::{
        self, Page,
        objects::{ExposureObject, FeatureObject, ProspectObject},
    },
};
use anyhow::Result;
use itertools::Itertools;
use std::path::{Path, PathBuf};

/// With all toolchains, more lines on untested features would bury those that are broken.
const UNTESTED_LINES_OF_EACH: usize = 2;

/// The arguments of `offtriage can-use`.
#[derive(clap::Args)]
pub struct CanUseArguments {
    /// Such as 'declare mapper', 'map(present)' or omp_target_memcpy_async
    #[arg(required_unless_present = "code")]
    feature: Option<String>,

    #[command(flatten)]
    paths: Paths,

    /// Instead of one feature: all that the sources in this file or folder use
    #[arg(long, value_name = "PATH")]
    code: Option<PathBuf>,

    /// With --code: only this toolchain, such as "GCC 12.2.0", or this compiler
    #[arg(long, value_name = "LABEL", requires = "code")]
    toolchain: Option<String>,

    #[command(flatten)]
    target: TargetChoice,

    #[command(flatten)]
    vendors: VendorChoice,
}

pub fn run(invocation: &mut Invocation, mut arguments: CanUseArguments) -> Result<Answer> {
    arguments.vendors.apply(invocation);

    let Some(code) = &arguments.code else {
        return answer_for_feature(invocation, &arguments);
    };

    // With no feature to name, the first word is a path too.
    if let Some(path) = arguments.feature.take() {
        arguments.paths.paths.insert(0, path.into());
    }
    answer_for_code(invocation, &arguments, code)
}

fn answer_for_feature(invocation: &mut Invocation, arguments: &CanUseArguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let mut table = campaign.feature_table();
    let targets = arguments.target.positions_in(&table)?;
    for row in &mut table.rows {
        row.cells
            .retain(|cell| targets.contains(&cell.place.target));
    }

    if let Some(caveat) = view::feature_caveat(&table) {
        notice(caveat);
    }
    let words = arguments.feature.as_deref().unwrap_or_default();
    let rows = match diagnosis::find_features(campaign.context.knowledge(), &table, words) {
        Ok(rows) => rows,
        Err(complaint) => {
            notice(complaint);
            return Ok(Answer::No);
        }
    };

    let out = &mut invocation.out;
    if out.is_json() {
        for row in rows {
            for cell in &row.cells {
                out.object(FeatureObject::new(&table, row, cell))?;
            }
        }
    } else {
        let answers = rows.iter().map(|row| view::feature_answer(&table, row));
        out.text(Page::joined(answers.chain([view::feature_legend().into()])))?;
    }
    Ok(Answer::Yes)
}

fn answer_for_code(
    invocation: &mut Invocation,
    arguments: &CanUseArguments,
    code: &Path,
) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let table = campaign.feature_table();
    arguments.target.positions_in(&table)?;

    let knowledge = campaign.context.knowledge();
    let application = Application::read(code, knowledge)?;
    for problem in &application.problems {
        notice(problem);
    }
    if let Some(caveat) = view::feature_caveat(&table) {
        notice(caveat);
    }

    let files = text::count(application.file_count, "file");
    if application.features.is_empty() {
        notice(format!(
            "there is no OpenMP or OpenACC in the {files} that were read"
        ));
        return Ok(Answer::No);
    }
    let wanted = arguments.toolchain.as_deref();
    let toolchains = table
        .toolchains
        .iter()
        .positions(|own| wanted.is_none_or(|name| own.is_called(name)))
        .collect_vec();
    let has_catalogue = campaign.context.catalogues().next().is_some();
    if toolchains.is_empty() && !has_catalogue {
        notice(format!(
            "no run of {} has a verdict",
            wanted.unwrap_or("these results")
        ));
        return Ok(Answer::No);
    }

    let out = &mut invocation.out;
    let mut pages = Vec::new();
    if has_catalogue {
        let chosen = wanted.map(toolchain::from_label);
        let exposures =
            campaign::exposures(&application, campaign.context.known_bugs(), chosen.as_ref());
        if let Some(chosen) = chosen.filter(|own| {
            campaign
                .context
                .known_bugs()
                .iter()
                .all(|bug| bug.compiler != own.compiler)
        }) {
            notice(format!(
                "the catalogues have no bug at all of a compiler called {:?}",
                chosen.compiler
            ));
        }

        for exposure in exposures.iter().filter(|_| out.is_json()).collect_vec() {
            out.object(ExposureObject::new(exposure))?;
        }
        pages.extend((!out.is_json()).then(|| view::exposures(&exposures)));
    }

    let most_untested = wanted.map_or(UNTESTED_LINES_OF_EACH, |_| usize::MAX);
    for toolchain in toolchains {
        let prospects = application.prospects(
            &table,
            toolchain,
            arguments.target.target.as_deref(),
            knowledge,
        );
        if out.is_json() {
            for prospect in &prospects {
                out.object(ProspectObject::new(prospect))?;
            }
        } else {
            pages.push(view::prospects(&prospects, most_untested));
        }
    }
    out.text(Page::joined(pages))?;
    Ok(Answer::Yes)
}
