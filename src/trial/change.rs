//! The ways in which a trial can differ from the run that it was planned from.

use super::Trial;
use crate::{
    diagnosis::Knowledge,
    model::{Build, BuildCommand, HOST, Lang, Word},
    source::Source,
    toolchain::{self, Compiler, FlagEdit},
};
use anyhow::{Context, Result};
use std::sync::Arc;

/// The variables that turn offloading off, in OpenMP and in OpenACC.
const HOST_VARIABLES: [&str; 2] = ["OMP_TARGET_OFFLOAD=disabled", "ACC_DEVICE_TYPE=host"];

/// One change to a trial.
#[derive(Clone, Debug)]
pub enum TrialChange {
    /// Files that we have edited take the place of the program's own. The trial is then confined.
    Files(Arc<Source>),
    /// This takes the place of the build command.
    Build(String),
    Flags(FlagEdit),
    /// Shell text that comes before the run command, such as `export NAME=value`.
    BeforeRun(String),
    /// It is built, and not run.
    BuildOnly,
    /// Offloading is off, in its flags, its modules and its variables. Its target becomes the host.
    OnHost,
}

impl Trial {
    /// It fails if the trial has nothing that the change could be made to.
    pub fn change(&mut self, change: TrialChange) -> Result<()> {
        match &change {
            TrialChange::Files(source) => self.source = source.clone(),
            TrialChange::Build(build) => self.run.commands.build = Some(build.clone()),
            TrialChange::Flags(edit) => self.run.commands.build = Some(edit.apply(self.build())?),
            TrialChange::BeforeRun(text) => {
                let run = self
                    .run
                    .commands
                    .run
                    .as_mut()
                    .context("it has no run command")?;
                *run = format!("{text}; {run}");
            }
            TrialChange::BuildOnly => self.run.commands.run = None,
            TrialChange::OnHost => self.turn_offloading_off()?,
        }

        self.changes.push(change);
        Ok(())
    }

    /// The same trial after these changes, in their order.
    pub fn with(&self, changes: impl IntoIterator<Item = TrialChange>) -> Result<Self> {
        let mut changed = self.clone();
        for change in changes {
            changed.change(change)?;
        }
        Ok(changed)
    }

    /// The changes that make it a program for the host, with the compiler's sanitizers.
    pub fn sanitizer_changes(&self, knowledge: &Knowledge) -> Result<Vec<TrialChange>> {
        let compiler = toolchain::of(&self.run.platform).compiler;
        let flags = knowledge
            .sanitizer_flags(&compiler, self.lang())
            .with_context(|| {
                format!(
                    "we know no sanitizers of {compiler} for {}",
                    self.lang().name()
                )
            })?;

        // Sanitizers reserve terabytes, which a limit on the heap would count.
        let no_heap_limit = r#"ulimit -S -d "$(ulimit -H -d)"; export ASAN_OPTIONS=detect_leaks=0"#;
        Ok(vec![
            TrialChange::OnHost,
            TrialChange::Flags(FlagEdit::Add(flags.into())),
            TrialChange::BeforeRun(no_heap_limit.into()),
        ])
    }

    pub fn lang(&self) -> Lang {
        self.run
            .program
            .lang
            .or(Lang::of_file(&self.source.main.name))
            .unwrap_or(Lang::C)
    }

    pub fn compiler(&self) -> &'static Compiler {
        toolchain::compiler_or_fallback(&toolchain::of(&self.run.platform).compiler)
    }

    fn turn_offloading_off(&mut self) -> Result<()> {
        let mut build = FlagEdit::WithoutOffloading.apply(self.build())?;
        if let Some(flag) = &self.compiler().host_flag {
            build = FlagEdit::Add(flag.clone()).apply(&build).unwrap_or(build);
        }

        let commands = &mut self.run.commands;
        commands.build = Some(build);
        for line in &mut commands.setup {
            *line = edited(line, use_host_modules);
        }
        if let Some(run) = &mut commands.run {
            let without_own = edited(run, remove_offload_variables);
            *run = format!("export {}; {without_own}", HOST_VARIABLES.join(" "));
        }

        let platform = &mut self.run.platform;
        platform.gpu = Some(HOST.into());
        platform.mode = None;
        platform.arch = None;
        Ok(())
    }
}

fn edited(line: &str, mut edit: fn(&mut BuildCommand)) -> String {
    let mut build = Build::parse(line);
    build.edit_commands(&mut edit);
    build.to_string()
}

fn use_host_modules(command: &mut BuildCommand) {
    let modules = toolchain::vendors()
        .iter()
        .flat_map(|vendor| &vendor.host_modules);
    for (start, host_module) in modules {
        for word in &mut command.arguments {
            if word.written.starts_with(start) {
                word.written.clone_from(host_module);
            }
        }
    }
}

/// The command's own settings of our variables would overrule ours.
fn remove_offload_variables(command: &mut BuildCommand) {
    let ours = |word: &Word| {
        let name = word.variable()?;
        HOST_VARIABLES
            .into_iter()
            .find(|ours| ours.starts_with(&format!("{name}=")))
    };

    command.environment.retain(|word| ours(word).is_none());

    // After `export` or `env`, a command needs its argument.
    for word in &mut command.arguments {
        if let Some(assignment) = ours(word) {
            word.written = assignment.into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_and_variables_follow_the_build_to_the_host() {
        let modules = edited("module load cce craype-accel-amd-gfx90a", use_host_modules);
        assert_eq!(modules, "module load cce craype-accel-host");
        let run = edited(
            "OMP_TARGET_OFFLOAD=mandatory N=1 ./t",
            remove_offload_variables,
        );
        assert_eq!(run, "N=1 ./t");
    }
}
