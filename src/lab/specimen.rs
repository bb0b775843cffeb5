//! The trial that a lab varies, and the ways in which it does.

use crate::{
    model::{HOST, Lang, Model, Toolchain},
    site::{self, InstalledCompiler, installed_compilers},
    source::{DataFlow, Dialect, FlowEdit, SourceFile},
    text::OrEmpty,
    toolchain::{self, FlagEdit, FlagRole},
    trial::{Trial, TrialChange},
};
use anyhow::{Context, Result};
use itertools::Itertools;
use regex::regex;
use std::sync::Arc;

/// A trial, with the reading of those of its files that may be at fault.
#[derive(Clone)]
pub struct Specimen {
    pub trial: Trial,
    pub flows: Vec<Arc<DataFlow>>,
}

/// Some edits to the file of this name.
#[derive(Clone)]
pub struct FileEdits {
    pub file: String,
    pub edits: Vec<FlowEdit>,
}

/// The same program with another compiler or release.
pub struct OtherToolchain {
    pub toolchain: Toolchain,
    pub trial: Trial,
}

impl Specimen {
    pub fn new(trial: Trial) -> Self {
        let read = |file: &SourceFile| {
            let dialect = Dialect::of(&file.name, Some(trial.lang()), trial.build());
            Arc::new(DataFlow::read(file, dialect))
        };
        let flows = trial
            .source
            .files()
            .filter(|file| is_source_text(&file.name))
            .map(read)
            .collect();
        Self { trial, flows }
    }

    pub fn toolchain(&self) -> Toolchain {
        toolchain::of(&self.trial.run.platform)
    }

    pub fn has_separate_memory(&self) -> bool {
        !self.trial.run.on_host()
    }

    pub fn has_processor_as_device(&self) -> bool {
        toolchain::has_flag(self.trial.build(), FlagRole::ProcessorAsDevice)
    }

    pub fn is_openmp(&self) -> bool {
        toolchain::model_in(self.trial.build()) == Some(Model::Openmp)
    }

    pub fn on_host(&self) -> Result<Trial> {
        if self.trial.run.on_host() {
            return Ok(self.trial.clone());
        }
        self.trial.with([TrialChange::OnHost])
    }

    /// Unoptimised and without its directives, so that little of the compiler has a part in it.
    pub fn serial(&self) -> Result<Trial> {
        let runtime = toolchain::front_end_of(&self.toolchain().compiler, self.trial.lang())
            .validity
            .runtime
            .clone();
        let edits = [
            FlagEdit::WithoutDirectives,
            FlagEdit::RemoveAll(FlagRole::FastMath),
            FlagEdit::Unoptimised,
            FlagEdit::Add(runtime),
        ];
        self.trial.with(
            [TrialChange::OnHost]
                .into_iter()
                .chain(edits.map(TrialChange::Flags)),
        )
    }

    /// The edits that `read` has for each file. Files with none are left out.
    pub fn edits(&self, read: impl Fn(&DataFlow) -> Vec<FlowEdit>) -> Vec<FileEdits> {
        let all = self.flows.iter().map(|flow| FileEdits {
            file: flow.file.name.clone(),
            edits: read(flow),
        });
        all.filter(|own| !own.edits.is_empty()).collect()
    }

    /// `trial` is this one, or one with other flags.
    pub fn edited(&self, trial: &Trial, all: &[FileEdits]) -> Result<Trial> {
        let mut source = (*self.trial.source).clone();

        for file in [&mut source.main].into_iter().chain(&mut source.others) {
            let edits = all
                .iter()
                .filter(|own| own.file == file.name)
                .flat_map(|own| own.edits.clone())
                .collect_vec();
            if let Some(flow) = self
                .flows
                .iter()
                .find(|flow| flow.file.name == file.name && !edits.is_empty())
            {
                *file = flow.edited(&edits);
            }
        }
        trial.with([TrialChange::Files(Arc::new(source))])
    }

    /// The newest release of each other compiler, on the host.
    pub fn other_compilers(&self) -> Vec<OtherToolchain> {
        let own = self.toolchain().compiler;
        let newest = installed_compilers()
            .iter()
            .rev()
            .unique_by(|other| &other.toolchain.compiler);
        let Ok(on_host) = self.on_host() else {
            return Vec::new();
        };

        let others = newest.filter(|other| other.toolchain.compiler != own);
        others
            .filter_map(|other| with_compiler(&on_host, other).ok())
            .collect()
    }

    /// The newest and the oldest other release of its own compiler, on its own target.
    pub fn other_releases(&self) -> Vec<OtherToolchain> {
        let own = self.toolchain();
        let releases = installed_compilers()
            .iter()
            .filter(|other| other.toolchain.compiler == own.compiler && other.toolchain != own);

        let mut others = releases
            .filter_map(|other| with_compiler(&self.trial, other).ok())
            .collect_vec();
        let newest = others.pop();
        newest
            .into_iter()
            .chain(others.into_iter().next())
            .collect()
    }

    /// The program on a device that needs no GPU, if an installed compiler has one.
    pub fn on_processor_as_device(&self) -> Option<OtherToolchain> {
        let (compiler, flags) = installed_compilers().iter().rev().find_map(|compiler| {
            let flags = toolchain::compiler(&compiler.toolchain.compiler)?
                .processor_device
                .as_ref()?;
            Some((compiler, flags.replace("{arch}", std::env::consts::ARCH)))
        })?;
        if !self.is_openmp() {
            return None;
        }

        let mut other = with_compiler(&self.on_host().ok()?, compiler).ok()?;
        other
            .trial
            .change(TrialChange::Flags(FlagEdit::Add(flags)))
            .ok()?;
        let run = &mut other.trial.run;
        run.platform.gpu = toolchain::target_in(run.commands.build.or_empty());
        run.commands.run = Some(run.commands.run.as_ref()?.replace(
            "OMP_TARGET_OFFLOAD=disabled",
            "OMP_TARGET_OFFLOAD=mandatory",
        ));
        Some(other)
    }
}

pub fn with_compiler(trial: &Trial, compiler: &InstalledCompiler) -> Result<OtherToolchain> {
    let mut other = trial.clone();
    let replayed = site::replay_with(&trial.run, compiler)?;
    let platform = &mut other.run.platform;
    platform.compiler = replayed.platform.compiler;
    platform.version = replayed.platform.version;
    other.change(TrialChange::Build(
        replayed.commands.build.context("it has no build")?,
    ))?;

    // The libraries of one compiler must not be found before another's own, which may have their names.
    if let Some(run) = &mut other.run.commands.run {
        let own = compiler.library_path();
        let with_own = run.replace("LD_LIBRARY_PATH=", &format!("LD_LIBRARY_PATH={own}"));
        *run = format!("export LD_LIBRARY_PATH={own}${{LD_LIBRARY_PATH:-/lib}}; {with_own}");
    }
    if other.run.platform.gpu.as_deref() == Some(HOST) {
        other.launcher = None;
    }
    Ok(OtherToolchain {
        toolchain: compiler.toolchain.clone(),
        trial: other,
    })
}

fn is_source_text(name: &str) -> bool {
    Lang::of_file(name).is_some()
        || regex!(r"(?i)\.(?:h|hh|hpp|hxx|inc|inl|tpp|fh)$").is_match(name)
}

pub fn with_flags(trial: &Trial, flags: &str) -> Result<Trial> {
    trial.with([TrialChange::Flags(FlagEdit::Add(flags.into()))])
}

pub fn with_variables(trial: &Trial, assignments: &str) -> Result<Trial> {
    trial.with([TrialChange::BeforeRun(format!("export {assignments}"))])
}
