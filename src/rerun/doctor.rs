//! What works on this node, and how to mend what does not.

use super::{Job, init};
use crate::{
    model::{Lang, Model},
    workspace::{Context, Source},
};
use rustix::fs::Access;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Check {
    pub check: String,
    pub ok: bool,
    /// What was found and, if that is not enough, what to do.
    pub detail: String,
}

impl Check {
    pub fn new(check: &str, ok: bool, detail: impl ToString) -> Self {
        Self {
            check: check.into(),
            ok,
            detail: detail.to_string(),
        }
    }
}

/// The checks that run no command from a site file.
pub fn survey(context: &Context) -> Vec<Check> {
    let (state, site) = (&context.state, &context.site);
    let mut checks: Vec<_> = context
        .problems
        .iter()
        .map(|problem| Check::new("settings", false, problem))
        .collect();
    let existing = state
        .path
        .join("marks")
        .ancestors()
        .find(|folder| folder.exists())
        .map(ToOwned::to_owned)
        .unwrap_or_default();
    checks.push(match (rustix::fs::access(&existing, Access::WRITE_OK), &state.notice) {
        (Err(error), _) => Check::new(
            "marks",
            false,
            format!(
                "{} cannot be written ({error}); ask for group write access, or use --state DIR",
                existing.display()
            ),
        ),
        (_, Some(notice)) => Check::new("marks", false, notice),
        _ => Check::new("marks", true, format!("can be written to {}", state.path.display())),
    });
    let kind = match state.file_system() {
        Some(0x6969) => {
            "NFS: rows from other nodes are found by polling, and may take a minute to show"
        }
        Some(0x0BD0_0BD0) => "Lustre: rows from other nodes are found by polling",
        Some(0x4750_4653) => "GPFS: rows from other nodes are found by polling",
        _ => "local, or of a kind that we do not know; launchers need one that the GPU nodes share",
    };
    checks.push(Check::new("file system", true, kind));
    if state.is_on_scratch() {
        checks.push(Check::new("scratch space", false, state.scratch_warning()));
    }
    let has_launcher = site.target.iter().any(|target| target.launcher().is_some());
    checks.push(match init::local_gpu() {
        Some(gpu) => Check::new("GPU", true, format!("{} {} {}", gpu.name, gpu.arch, gpu.driver)),
        None if has_launcher => Check::new("GPU", true, "none on this node; jobs go through a launcher"),
        None => Check::new(
            "GPU",
            false,
            "none on this node; give a target a launcher in the site file. Build failures can be rerun without one",
        ),
    });
    for (target, launcher) in site
        .target
        .iter()
        .filter_map(|target| Some((target.label(), target.launcher()?)))
    {
        let program = launcher.command.split_whitespace().next().unwrap_or("");
        let found = init::on_path(program).map(|path| path.display().to_string());
        checks.push(Check::new(
            &format!("launcher for {target}"),
            found.is_some(),
            found.unwrap_or(format!(
                "{program} is not on PATH; load its module, or mend the site file"
            )),
        ));
    }
    let modules = ["$MODULESHOME/init/bash", "/usr/share/lmod/lmod/init/bash"]
        .map(|file| format!("[ -r \"{file}\" ]"))
        .join(" || ");
    let has_modules = init::ask(&format!(
        "(type module || {modules}) >/dev/null 2>&1 && echo yes"
    )) == "yes";
    checks.push(Check::new(
        "modules",
        true,
        if has_modules {
            "`module` works in jobs"
        } else {
            "none found; set-up lines that load modules will fail"
        },
    ));
    if site.toolchain.is_empty() {
        let found = itertools::join(
            init::local_compilers()
                .iter()
                .map(|(toolchain, _)| toolchain),
            ", ",
        );
        checks.push(Check::new(
            "site file",
            false,
            format!("none describes a toolchain; `offtriage init` writes one. On PATH: {found}"),
        ));
    }
    checks
}

/// A small offload program for each toolchain on each target.
pub fn trial_jobs(context: &Context) -> Vec<Job> {
    let trial = |(toolchain, target): (_, _)| {
        let kinds = [
            (Lang::C, "hello.c", include_str!("hello.c")),
            (Lang::Fortran, "hello.f90", include_str!("hello.f90")),
        ];
        kinds.into_iter().find_map(|(lang, name, text)| {
            let run = context
                .site
                .commands(&toolchain, &target, lang, Model::Openmp, "-O2")?;
            Some(Job::new(
                crate::model::Run {
                    program: name.into(),
                    ..run
                },
                Source::of_text(name, text),
                target.to_string(),
                None,
                context,
            ))
        })
    };
    context
        .site
        .cells()
        .map(|(toolchain, target)| (toolchain.label(), target.label()))
        .filter_map(trial)
        .collect()
}
