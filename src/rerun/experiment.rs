//! The variations that a maintainer will ask for, such as `-O0` or offloading off.
//!
//! Their runs are shown beside a finding, and never count in its matrix.

use super::{Job, flags};
use crate::{
    campaign::FindingDetail,
    findings::Cell,
    model::{Build, BuildCommand, ControlSettings, HOST, Variation, Word, string_enum},
    text::{self, OrEmpty, regex},
    toolchain::{self, Compiler},
};
use anyhow::{Result, ensure};

/// The variables that turn offloading off, in OpenMP and in OpenACC.
const HOST_VARIABLES: [&str; 2] = ["OMP_TARGET_OFFLOAD=disabled", "ACC_DEVICE_TYPE=host"];

string_enum! {
    /// The experiments that need no input from the user.
    pub enum Experiment {
        #[strum(serialize = "O0")]
        O0,
        Host,
        Debug,
        Controls,
        Warnings,
        Stack,
        Time,
        Sanitizers,
        Verbose,
    }
}

impl Experiment {
    /// `job` is the plain rerun of the cell.
    pub(super) fn jobs(
        self,
        mut job: Job,
        detail: &FindingDetail,
        cell: &Cell,
    ) -> Result<Vec<Job>> {
        match self {
            Self::O0 => job.turn_optimisation_off()?,
            Self::Host => job.turn_offloading_off()?,
            Self::Debug => job.turn_debugging_on(),
            Self::Controls => return control_jobs(&job, detail, cell),
            Self::Warnings => job.turn_warnings_on(&detail.context)?,
            Self::Stack => job.enlarge_stack()?,
            Self::Time => job.allow_more_time(&detail.context),
            Self::Sanitizers => job.use_sanitizers(&detail.context)?,
            Self::Verbose => job.make_verbose()?,
        }
        Ok(vec![job])
    }
}

impl Job {
    /// The same commands on a changed copy of the program, which its row will hold.
    pub fn with_edited_source(mut self, bytes: Vec<u8>) -> Result<Self> {
        self.insist_on_our_copy()?;
        self.original.printed_verdict = false;
        self.source.main.bytes = bytes;
        self.source.path = None;
        self.run.program.source_hash = Some(self.source.digest());
        self.make_experiment(Variation::Edited);
        Ok(self)
    }

    /// An experiment with another source is worthless if the build takes the original all the same.
    pub fn insist_on_our_copy(&mut self) -> Result<()> {
        let name = &self.source.main.name;
        let commands = &mut self.run.commands;
        if !self.source.has_layout {
            commands.use_copy_of(name);
        }

        let build = commands.build.or_empty();
        let goes_elsewhere =
            regex!(r#"(?:\b(?:cd|pushd)\s+|\s(?:-[CSf]|--build|--directory=)\s*)["']?[/~$]"#);
        let original = format!("/{}", text::base_name(name));
        let names_original = Build::parse(build)
            .arguments()
            .any(|word| word.starts_with('/') && word.ends_with(&original));
        ensure!(
            !goes_elsewhere.is_match(build) && !names_original,
            "the build works in a folder of its own, so it would not take another {name}"
        );

        // A script or a makefile may find the source without being told.
        let names_source = build.contains("{source}") || build.contains(text::base_name(name));
        ensure!(
            names_source || !self.source.others.is_empty(),
            "the build does not name {name}"
        );
        Ok(())
    }

    pub(super) fn make_experiment(&mut self, variation: Variation) {
        self.run.origin.is_experiment = true;
        self.run.commands.variant = Some(variation.to_string());
    }

    fn compiler(&self) -> &'static Compiler {
        toolchain::compiler_or_fallback(&toolchain::of(&self.run.platform).compiler)
    }

    fn turn_optimisation_off(&mut self) -> Result<()> {
        let build = &mut self.run.commands.build;
        *build = Some(flags::without_optimisation(build.or_empty())?);
        self.make_experiment(Variation::O0);
        Ok(())
    }

    pub fn turn_offloading_off(&mut self) -> Result<()> {
        let host_flag = self.compiler().host_flag.as_deref();
        let commands = &mut self.run.commands;
        commands.build = Some(flags::without_offloading(
            commands.build.or_empty(),
            host_flag,
        )?);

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
        self.target_label = HOST.into();
        self.make_experiment(Variation::Host);
        Ok(())
    }

    fn turn_debugging_on(&mut self) {
        let fallback = toolchain::fallback_compiler();
        let variable = self
            .compiler()
            .debug_variable
            .as_ref()
            .or(fallback.debug_variable.as_ref());

        if let Some(variable) = variable
            && let Some(run) = &mut self.run.commands.run
        {
            *run = format!("export {variable}; {run}");
        }
        self.make_experiment(Variation::Debug);
    }
}

fn control_jobs(plain: &Job, detail: &FindingDetail, cell: &Cell) -> Result<Vec<Job>> {
    let program = &plain.run.program.name;
    let mut jobs = Vec::new();
    for control in detail.controls(program) {
        let Some(source) = control.source else {
            continue;
        };

        let mut job = plain.clone();
        job.insist_on_our_copy()?;
        job.run.commands.build = job
            .run
            .commands
            .build
            .map(|build| with_placeholder(&build, &plain.source.main.name));
        job.source = source;
        job.original.printed_verdict = false;
        job.run.program.name = control.name;
        job.run.program.control_of = Some(program.clone());
        job.run.program.source_hash = Some(job.source.digest());
        job.make_experiment(Variation::Control);

        // A control may need a build line of its own.
        let mut runs_here = control
            .runs
            .iter()
            .filter(|own| own.is_in(detail.matrix(), cell));
        if let Some(build) = runs_here.find_map(|own| own.run.commands.build.as_ref()) {
            job.run.commands.build = Some(text::clean(build).into());
            job.run.commands.use_copy_of(&job.source.main.name);
        }
        if let Some(settings) = curated_settings(detail, cell, program) {
            job.run.program.expected.clone_from(&settings.expected);
            job.run
                .program
                .expectations
                .clone_from(&settings.expectations);
            job.use_commands(settings.commands.clone());
        }
        jobs.push(job);
    }

    ensure!(
        !jobs.is_empty(),
        "{program} has no control whose source can be found"
    );
    Ok(jobs)
}

fn curated_settings<'d>(
    detail: &'d FindingDetail,
    cell: &Cell,
    program: &str,
) -> Option<&'d ControlSettings> {
    let matrix = detail.failing_matrix();
    let curated = detail.finding().curated_for(program)?;
    let settings = curated
        .cell(matrix.toolchain(cell), matrix.target(cell))?
        .control
        .as_deref()?;
    settings.commands.build.is_some().then_some(settings)
}

/// The build with `{source}` wherever it names the source.
fn with_placeholder(build: &str, source_name: &str) -> String {
    let mut build = Build::parse(build);
    build.edit_commands(&mut |command| {
        for word in &mut command.arguments {
            if word.value().trim_start_matches("./") == source_name {
                word.written = "{source}".into();
            }
        }
    });
    build.to_string()
}

fn edited(line: &str, mut edit: fn(&mut BuildCommand)) -> String {
    let mut build = Build::parse(line);
    build.edit_commands(&mut edit);
    build.to_string()
}

fn use_host_modules(command: &mut BuildCommand) {
    let modules = toolchain::vendors()
        .iter()
        .flat_map(|vendor| &vendor.offload.host_modules);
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
