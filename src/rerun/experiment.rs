//! The variations that a maintainer will ask for, such as `-O0` or offloading off.
//!
//! Their runs are shown beside a finding, and never count in its matrix.

use super::Job;
use crate::{
    campaign::FindingDetail,
    findings::Cell,
    model::{Build, BuildCommand, HOST, Run, Word, string_enum},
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
    }
}

/// The `variant` that an experiment's row has. These words are stored, and may not change.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Variation {
    #[strum(serialize = "O0")]
    O0,
    Host,
    Debug,
    Control,
    Edited,
}

impl Variation {
    pub fn of(run: &Run) -> Option<Self> {
        run.commands.variant.as_ref()?.parse().ok()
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
            Self::O0 => job.turn_optimisation_off(),
            Self::Host => job.turn_offloading_off(),
            Self::Debug => job.turn_debugging_on(),
            Self::Controls => return control_jobs(&job, detail, cell),
        }
        Ok(vec![job])
    }
}

impl Job {
    /// The same commands on a changed copy of the program, which its row will hold.
    pub fn with_edited_source(mut self, bytes: Vec<u8>) -> Self {
        self.source.main.bytes = bytes;
        self.source.path = None;
        self.run.program.source_hash = Some(self.source.digest());
        self.make_experiment(Variation::Edited);
        self
    }

    fn make_experiment(&mut self, variation: Variation) {
        self.run.origin.is_experiment = true;
        self.run.commands.variant = Some(variation.to_string());
    }

    fn compiler(&self) -> &'static Compiler {
        toolchain::compiler_or_fallback(&toolchain::of(&self.run.platform).compiler)
    }

    fn turn_optimisation_off(&mut self) {
        let mut build = Build::parse(self.run.commands.build.or_empty());
        let mut has_level = false;
        build.edit_commands(&mut |command| {
            for word in &mut command.arguments {
                if regex!(r"^-(?:O\w*|fast)$").is_match(&word.written) {
                    word.written = "-O0".into();
                    has_level = true;
                }
            }
        });
        if !has_level {
            build.push_argument("-O0");
        }

        self.run.commands.build = Some(build.to_string());
        self.make_experiment(Variation::O0);
    }

    fn turn_offloading_off(&mut self) {
        let host_flag = &self.compiler().host_flag;
        let commands = &mut self.run.commands;

        let mut build = Build::parse(commands.build.or_empty());
        build.edit_commands(&mut remove_offload_flags);
        if let Some(flag) = host_flag {
            build.push_argument(flag);
        }
        commands.build = Some(build.to_string());

        for line in &mut commands.setup {
            *line = edited(line, use_host_modules);
        }
        let run = edited(commands.run.or_empty(), remove_offload_variables);
        commands.run = Some(format!("export {}; {run}", HOST_VARIABLES.join(" ")));

        let platform = &mut self.run.platform;
        platform.gpu = Some(HOST.into());
        platform.mode = None;
        platform.arch = None;
        self.target_label = HOST.into();
        self.make_experiment(Variation::Host);
    }

    fn turn_debugging_on(&mut self) {
        let fallback = toolchain::fallback_compiler();
        let variable = self
            .compiler()
            .debug_variable
            .as_ref()
            .or(fallback.debug_variable.as_ref());

        let run = &mut self.run.commands.run;
        if let Some(variable) = variable {
            *run = Some(format!("export {variable}; {}", run.or_empty()));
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

        let mut job = Job {
            source,
            ..plain.clone()
        };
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
        }
        jobs.push(job);
    }

    ensure!(
        !jobs.is_empty(),
        "{program} has no control whose source can be found"
    );
    Ok(jobs)
}

fn edited(line: &str, mut edit: fn(&mut BuildCommand)) -> String {
    let mut build = Build::parse(line);
    build.edit_commands(&mut edit);
    build.to_string()
}

/// Every vendor's flags are looked for, since a wrapper may stand for any compiler.
fn remove_offload_flags(command: &mut BuildCommand) {
    let words = &mut command.arguments;
    for offload in toolchain::vendors().iter().map(|vendor| &vendor.offload) {
        for (first, second) in &offload.flag_pairs {
            let is_pair =
                |[a, b]: &[Word; 2]| a.written.starts_with(first) && b.written.starts_with(second);
            while let Some(position) = words.array_windows().position(is_pair) {
                words.drain(position..position + 2);
            }
        }
        words.retain(|word| {
            !offload
                .flags
                .iter()
                .any(|flag| word.written.starts_with(flag))
        });

        for (start, host_flag) in &offload.host_flags {
            for word in words
                .iter_mut()
                .filter(|word| word.written.starts_with(start))
            {
                word.written.replace_range(..start.len(), host_flag);
            }
        }
    }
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
    fn offloading_is_turned_off_for_every_vendor() {
        let check =
            |build, expected: &str| assert_eq!(edited(build, remove_offload_flags), expected);

        check(
            "gcc -foffload=nvptx-none -foffload-options='-O3 -lm' t.c",
            "gcc t.c",
        );
        check(
            "clang -fopenmp-targets=amdgcn -Xopenmp-target=amdgcn -march=gfx90a t.c",
            "clang t.c",
        );
        check(
            "nvc -mp=gpu,align -gpu=cc90 t.c",
            "nvc -mp=multicore,align t.c",
        );
        check(
            "cd a && amdflang --offload-arch=gfx942 t.f90",
            "cd a && amdflang t.f90",
        );

        let modules = edited("module load cce craype-accel-amd-gfx90a", use_host_modules);
        assert_eq!(modules, "module load cce craype-accel-host");
        let run = edited(
            "OMP_TARGET_OFFLOAD=mandatory N=1 ./t",
            remove_offload_variables,
        );
        assert_eq!(run, "N=1 ./t");
    }
}
