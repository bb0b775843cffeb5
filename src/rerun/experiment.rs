//! Variations that a maintainer will ask for. They are shown beside a finding and never count in its matrix.

use super::Job;
use crate::{
    campaign::Cell,
    model::HOST,
    text::{self, regex},
    workspace::Dossier,
};
use anyhow::{Result, ensure};

crate::model::string_enum! {
    pub enum Experiment {
        #[strum(serialize = "O0")]
        O0,
        Host, Debug, Controls,
    }
}

impl Experiment {
    pub fn jobs(self, dossier: &Dossier, cell: &Cell) -> Result<Vec<Job>> {
        let mut job = Job::for_cell(dossier, cell)?.into_experiment(&self.to_string());
        let run = &mut job.run;
        match self {
            Self::O0 => {
                let level = regex!(r"(^|\s)-(?:O\w*|fast)\b");
                run.build = if level.is_match(&run.build) {
                    level.replace_all(&run.build, "$1-O0").into()
                } else {
                    format!("{} -O0", run.build)
                };
            }
            Self::Host => {
                let flags = regex!(
                    r#"\s(?:-foffload|--offload-arch|-fopenmp-targets|-Xopenmp-target\S*\s+-march|-gpu=|-ta=)(?:[^\s"']|"[^"]*"|'[^']*')*"#
                );
                let build = regex!(r"(\s-(?:mp|acc))=gpu")
                    .replace_all(&flags.replace_all(&run.build, ""), "$1=multicore")
                    .into_owned();
                run.build = if run.toolchain().compiler == "GCC" {
                    format!("{build} -foffload=disable")
                } else {
                    build
                };
                run.setup.iter_mut().for_each(|line| {
                    *line = regex!(r"craype-accel-\S+")
                        .replace_all(line, "craype-accel-host")
                        .into()
                });
                let command = regex!(r"\b(?:OMP_TARGET_OFFLOAD|ACC_DEVICE_TYPE)=\S+\s*")
                    .replace_all(&run.run, "");
                run.run =
                    format!("export OMP_TARGET_OFFLOAD=disabled ACC_DEVICE_TYPE=host; {command}");
                (run.gpu, run.mode, run.arch, job.target) =
                    (HOST.into(), String::new(), String::new(), HOST.into());
            }
            Self::Debug => {
                let variable = match run.toolchain().compiler.as_str() {
                    "GCC" => "GOMP_DEBUG=1",
                    "CCE" => "CRAY_ACC_DEBUG=2",
                    "NVHPC" => "NVCOMPILER_ACC_NOTIFY=3",
                    _ => "LIBOMPTARGET_INFO=-1",
                };
                run.run = format!("export {variable}; {}", run.run);
            }
            Self::Controls => {
                let controls = dossier.controls(&job.run.program);
                let control_job = |control: crate::workspace::Control| {
                    let mut own = Job {
                        source: control.source?,
                        ..job.clone()
                    };
                    // A control may need a build line of its own.
                    if let Some(evidence) = control.runs.iter().find(|evidence| {
                        evidence.is_in(dossier.matrix(), cell) && !evidence.run.build.is_empty()
                    }) {
                        own.run.build = text::clean(&evidence.run.build).into();
                    }
                    (own.run.control_of, own.run.program, own.run.variant) =
                        (job.run.program.clone(), control.name, "control".into());
                    own.run.source_hash = text::sha256(&own.source.bytes);
                    Some(own)
                };
                let jobs: Vec<_> = controls.into_iter().filter_map(control_job).collect();
                ensure!(
                    !jobs.is_empty(),
                    "{} has no control whose source can be found",
                    job.run.program
                );
                return Ok(jobs);
            }
        }
        Ok(vec![job])
    }
}

impl Job {
    fn into_experiment(mut self, name: &str) -> Self {
        (self.run.experiment, self.run.variant) = (true, name.into());
        self
    }

    /// The same commands on a changed copy of the program, which its row will hold.
    pub fn with_edited_source(mut self, bytes: Vec<u8>) -> Self {
        self.run.source_hash = text::sha256(&bytes);
        (self.source.bytes, self.source.path) = (bytes, None);
        self.into_experiment("edited")
    }
}
