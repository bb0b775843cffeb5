//! Checks what works on this node, and says how to mend what does not.

pub mod init;

use crate::{
    campaign::{Context, Job},
    config::{FileSystem, Site, SiteCell, StateDir},
    exec,
    exec::node,
    model::{Lang, Model, ProgramKind},
    site,
    trial::Obstacle,
};
use itertools::Itertools;
use rustix::fs::Access;
use serde::Serialize;

/// One thing that `offtriage doctor` has looked at, and what it found.
#[derive(Clone, Debug, Serialize, derive_more::Display)]
#[display("{:4} {name}: {detail}", if *is_ok { "ok" } else { "MEND" })]
pub struct Check {
    #[serde(rename = "check")]
    pub name: String,
    #[serde(rename = "ok")]
    pub is_ok: bool,
    /// What was found and, if that is not enough, what to do.
    pub detail: String,
}

impl Check {
    pub fn ok(name: &str, detail: impl ToString) -> Self {
        Self {
            name: name.into(),
            is_ok: true,
            detail: detail.to_string(),
        }
    }

    pub fn to_mend(name: &str, detail: impl ToString) -> Self {
        Self {
            is_ok: false,
            ..Self::ok(name, detail)
        }
    }
}

/// The checks that run no command from a site file.
pub fn survey(context: &Context) -> Vec<Check> {
    let Context { state, site, .. } = context;
    let mut checks = Vec::new();
    for problem in &context.problems {
        checks.push(Check::to_mend("settings", problem));
    }

    checks.push(check_marks(state));
    checks.push(check_file_system(state));
    if let Some(warning) = state.scratch_warning() {
        checks.push(Check::to_mend("scratch space", warning));
    }

    checks.push(check_gpu(site));
    checks.extend(check_launchers(site));
    checks.push(check_modules());
    checks.push(check_confinement());
    if site.toolchains.is_empty() {
        let on_path = site::on_path()
            .iter()
            .map(|found| &found.toolchain)
            .join(", ");
        let advice = "none describes a toolchain; `offtriage init` writes one";
        checks.push(Check::to_mend(
            "site file",
            format!("{advice}. On PATH: {on_path}"),
        ));
    }
    checks
}

fn check_marks(state: &StateDir) -> Check {
    let marks = state.path.join("marks");
    let existing = marks
        .ancestors()
        .find(|folder| folder.exists())
        .unwrap_or(&marks);

    if let Err(error) = rustix::fs::access(existing, Access::WRITE_OK) {
        let advice = "ask for group write access, or use --state DIR";
        let folder = existing.display();
        Check::to_mend(
            "marks",
            format!("{folder} cannot be written ({error}); {advice}"),
        )
    } else if let Some(notice) = &state.notice {
        Check::to_mend("marks", notice)
    } else {
        Check::ok(
            "marks",
            format!("can be written to {}", state.path.display()),
        )
    }
}

fn check_file_system(state: &StateDir) -> Check {
    let polling = "rows from other nodes are found by polling";
    let detail = match state.file_system() {
        FileSystem::Nfs => format!("NFS: {polling}, and may take a minute to show"),
        FileSystem::Lustre => format!("Lustre: {polling}"),
        FileSystem::Gpfs => format!("GPFS: {polling}"),
        FileSystem::Other => "local, or of a kind that we do not know; \
                              launchers need one that the GPU nodes share"
            .into(),
    };
    Check::ok("file system", detail)
}

fn check_gpu(site: &Site) -> Check {
    if let Some(gpu) = node::gpu() {
        Check::ok("GPU", format!("{} {} {}", gpu.name, gpu.arch, gpu.driver))
    } else if site
        .targets
        .iter()
        .any(|target| target.launcher().is_some())
    {
        Check::ok("GPU", "none on this node; jobs go through a launcher")
    } else {
        Check::to_mend(
            "GPU",
            "none on this node; give a target a launcher in the site file. \
             Build failures can be rerun without one",
        )
    }
}

fn check_launchers(site: &Site) -> Vec<Check> {
    let mut checks = Vec::new();
    for target in &site.targets {
        let Some(launcher) = target.launcher() else {
            continue;
        };

        let name = format!("launcher for {}", target.label());
        let program = launcher
            .command
            .split_whitespace()
            .next()
            .unwrap_or_default();
        checks.push(match which::which(program).ok() {
            Some(path) => Check::ok(&name, path.display()),
            None => Check::to_mend(
                &name,
                format!("{program} is not on PATH; load its module, or mend the site file"),
            ),
        });
    }
    checks
}

fn check_modules() -> Check {
    let question = r#"(type module || [ -r "$MODULESHOME/init/bash" ] ||
        [ -r /usr/share/lmod/lmod/init/bash ]) >/dev/null 2>&1 && echo yes"#;

    if node::ask(question).trim() == "yes" {
        return Check::ok("modules", "`module` works in jobs");
    }
    let warning = "none found; set-up lines that load modules will fail";
    Check::ok("modules", warning)
}

fn check_confinement() -> Check {
    if exec::can_confine() {
        return Check::ok(
            "confinement",
            "a program that offtriage edits can be confined",
        );
    }
    Check::to_mend("confinement", Obstacle::CannotConfine)
}

/// A small offload program for each toolchain on each target, in C or else in Fortran.
pub fn trial_jobs(context: &Context) -> Vec<Job> {
    let job_for = |cell| {
        trial_job(cell, Lang::C, context).or_else(|| trial_job(cell, Lang::Fortran, context))
    };
    context
        .site
        .cells()
        .filter(|cell| !cell.target.is_build_only())
        .filter_map(job_for)
        .collect()
}

fn trial_job(cell: SiteCell, lang: Lang, context: &Context) -> Option<Job> {
    let target = cell.target.label();
    let kind = ProgramKind {
        lang,
        model: Model::Openmp,
    };

    let source = site::hello_program(lang);
    let mut run = cell.plan_run(&target, kind, "-O2")?;
    run.program.name.clone_from(&source.main.name);
    Some(Job::new(run, source, target.to_string(), context))
}
