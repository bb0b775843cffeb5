//! The commands that would run a finding's program in a cell, for recipes and reruns.

use super::{FindingDetail, LoadedRun};
use crate::{
    findings::Cell,
    model::{Build, Commands, Lang, Model, Platform, Program, ProgramKind, Run},
    text::{OrEmpty, regex},
};
use anyhow::{Context, Result};
use itertools::Itertools;

pub struct PlannedRun<'d> {
    /// It has labels and commands, but no results.
    pub run: Run,
    /// The run whose program it is.
    pub original: &'d LoadedRun,
}

impl FindingDetail {
    /// Uses the commands of the cell's own run or, if it has none, those of the site file.
    pub fn plan_run(&self, cell: &Cell) -> Result<PlannedRun<'_>> {
        let own = self.run_for(cell);
        let original = own
            .or(self.representative_run())
            .ok_or_else(|| self.unreadable())?;
        let old = &original.run;

        let Run {
            platform, commands, ..
        } = match own {
            Some(own) if own.run.commands.build.is_some() => own.run.clone(),
            _ => self.run_from_site_file(cell, old)?,
        };
        let mut run = Run {
            program: Program {
                name: old.program.name.clone(),
                lang: old.program.lang,
                model: old.program.model,
                control_of: old.program.control_of.clone(),
                offload: old.program.offload,
                expected: old.program.expected.clone(),
                expectations: old.program.expectations.clone(),
                ..Program::default()
            },
            platform: Platform {
                compiler: platform.compiler,
                version: platform.version,
                gpu: platform.gpu,
                mode: platform.mode,
                arch: platform.arch,
                ..Platform::default()
            },
            commands: Commands {
                variant: old.commands.variant.clone(),
                ..commands
            },
            ..Run::default()
        };
        // If a file is missing from our copy, the original on disk is the better bet.
        if let Ok(source) = self.source(original.program())
            && source.missing.is_empty()
            && !source.has_layout
        {
            run.commands.use_copy_of(&source.main.name);
        }
        Ok(PlannedRun { run, original })
    }

    fn run_from_site_file(&self, cell: &Cell, old: &Run) -> Result<Run> {
        let matrix = self.failing_matrix();
        let kind = ProgramKind {
            lang: old.program.lang.unwrap_or(Lang::C),
            model: old.program.model.unwrap_or(Model::Openmp),
        };
        let flags = portable_flags(&Build::parse(old.commands.build.or_empty()));

        let site = &self.context.site;
        site.plan_run(matrix.toolchain(cell), matrix.target(cell), kind, &flags)
            .with_context(|| {
                format!(
                    "{} has no recorded commands and is not in the site file; \
                     `offtriage init` starts one",
                    matrix.label(cell)
                )
            })
    }
}

/// The flags that say what the program is, rather than where it runs.
fn portable_flags(build: &Build) -> String {
    let portable = regex!(r"^-(?:[DUI][\w./=+-]+|O\w*|std=[\w+]+|l\w+)$");
    let flags = build
        .arguments()
        .filter(|flag| portable.is_match(flag))
        .join(" ");
    if flags.is_empty() {
        "-O2".into()
    } else {
        flags
    }
}
