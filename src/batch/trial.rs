//! One program in one cell: its build, its execution and its row.

use super::plan::{Cell, PlannedTrial};
use crate::{
    config::Limits,
    exec::{Direct, Gpu, Memory, StopSignal, Variables, node},
    model::{Oracle, Outcome, Run, Stage},
    signature::{Classifier, Rules, VerdictLine},
    text::{self, OrEmpty},
    toolchain,
};
use anyhow::Result;
use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

pub struct Trial {
    /// A position in the plan.
    pub cell: usize,
    pub run: Run,
    pub folder: PathBuf,
    pub limits: Limits,
}

impl Trial {
    pub fn prepare(
        planned: &PlannedTrial,
        cell: &Cell,
        limits: Limits,
        scratch: &Path,
    ) -> Result<Self> {
        let folder = tempfile::tempdir_in(scratch)?.keep();
        planned.source.write_into(&folder)?;

        // The row belongs to the release that really runs.
        let mut run = planned.run.clone();
        let platform = &mut run.platform;
        let real = toolchain::really_used(&toolchain::of(platform), cell.banner.or_empty());
        platform.version = text::non_empty(real.version);
        platform.compiler = real.compiler;
        platform.banner.clone_from(&cell.banner);
        platform.node = Some(node::name());
        platform.system = node::system();

        Ok(Self {
            cell: planned.cell,
            run,
            folder,
            limits,
        })
    }

    pub fn build(&mut self, variables: &Variables, stop: &StopSignal) -> io::Result<()> {
        let command = self.run.commands.build_line(&self.source_name());
        let ended = self
            .direct(self.limits.build_seconds, variables, stop)
            .build(&command)?;

        ended.record(Stage::Build, &mut self.run.observation);
        Ok(())
    }

    pub fn can_run(&self) -> bool {
        self.run.observation.exit == Some(0) && self.run.commands.run.is_some()
    }

    /// `gpu` is that of this node.
    pub fn execute(
        &mut self,
        variables: &Variables,
        gpu: Option<&Gpu>,
        rules: &Rules,
        stop: &StopSignal,
    ) -> io::Result<()> {
        // A compiler may crash and still exit well.
        if Classifier::new(rules).classify(&self.run).outcome() == Outcome::Ice {
            return Ok(());
        }
        if !self.run.on_host() && gpu.is_none() {
            self.call_untested(Outcome::Environment, "no GPU is visible on the node");
            return Ok(());
        }

        let command = self.run.commands.run_line(&self.source_name());
        let ended = self
            .direct(self.limits.run_seconds, variables, stop)
            .run(&command)?;
        ended.record(Stage::Run, &mut self.run.observation);
        self.run.platform.node = Some(node::name());
        if self.run.on_host() {
            return Ok(());
        }
        let Some(gpu) = gpu else {
            return Ok(());
        };
        self.take_gpu(gpu);

        // Runtimes fall back to the host silently, so a pass has to show that the GPU ran it.
        let passes = Classifier::new(rules).classify(&self.run).outcome() == Outcome::Pass;
        if passes && !VerdictLine::of(&self.run).on_device {
            let traced = format!(
                "export {}; {{ {command}; }} 2>&1 | grep -aqE {}",
                toolchain::trace_variables(),
                text::quote(&toolchain::launch_pattern())
            );
            if !self
                .direct(self.limits.run_seconds, variables, stop)
                .run(&traced)?
                .is_success()
            {
                self.call_untested(
                    Outcome::NoVerdict,
                    "it passed, but neither the program nor a trace shows that the GPU ran it",
                );
            }
        }
        Ok(())
    }

    /// Clears its folder.
    pub fn finish(self) -> Run {
        fs::remove_dir_all(&self.folder).ok();
        self.run
    }

    fn take_gpu(&mut self, gpu: &Gpu) {
        let platform = &mut self.run.platform;
        platform.device = text::non_empty(&gpu.name);
        platform.driver = text::non_empty(&gpu.driver);

        if !gpu.is(platform.gpu.or_empty(), platform.arch.or_empty()) {
            let reason = format!("the launcher gave a node with {}", gpu.label());
            self.call_untested(Outcome::Environment, &reason);
        }
    }

    fn call_untested(&mut self, outcome: Outcome, reason: &str) {
        self.run.observation.oracle = Some(Oracle::Exact(outcome));
        self.run.observation.remark = Some(reason.into());
    }

    fn source_name(&self) -> String {
        let program = &self.run.program;
        let name = program
            .source
            .or_empty()
            .strip_prefix(program.build_root.or_empty());
        name.unwrap_or_default().trim_start_matches('/').into()
    }

    fn direct<'a>(
        &'a self,
        seconds: u64,
        variables: &'a Variables,
        stop: &'a StopSignal,
    ) -> Direct<'a> {
        Direct {
            folder: &self.folder,
            variables,
            limit: Duration::from_secs(seconds),
            memory: Memory::AsUsual,
            stop,
        }
    }
}
