//! Writes the script of one job: its values, and then `job.sh`, which is the same for all.

use super::{JobSpec, job_dir::KEPT_BYTES, observation::NodeFacts};
use crate::{
    text::{OrEmpty, quote},
    toolchain,
};
use itertools::Itertools;
use std::{fmt::Display, path::Path};

/// `known` is what an earlier job of the series found on its node.
pub fn text(spec: &JobSpec, notes: &Path, folder: &Path, known: &NodeFacts) -> String {
    let traces = toolchain::vendors()
        .iter()
        .filter_map(|vendor| vendor.trace.as_ref())
        .collect_vec();
    let yes_or_empty = |condition| if condition { "yes" } else { "" };

    let mut script = String::from("#!/bin/bash\n");
    let mut set = |name: &str, value: &dyn Display| {
        script += &format!("_ot_{name}={}\n", quote(&value.to_string()));
    };
    set("job", &notes.display());
    set("folder", &folder.display());
    set("kept", &KEPT_BYTES);

    set("build", &spec.build);
    set("run", &spec.run.or_empty());
    set("build_seconds", &spec.limits.build_seconds);
    set("run_seconds", &spec.limits.run_seconds);
    set("wants_gpu", &yes_or_empty(spec.needs_gpu));

    set(
        "version",
        &toolchain::version_command(&spec.build).or_empty(),
    );
    set("gpus", &list_gpus());
    set("probed_node", &known.name.or_empty());
    set("has_gpu", &yes_or_empty(known.gpu.is_some()));
    set(
        "trace_variables",
        &traces.iter().map(|trace| &trace.variable).join(" "),
    );
    set(
        "launch_pattern",
        &traces.iter().map(|trace| &trace.launch).join("|"),
    );

    let setup = spec.setup.iter().map(|line| quote(line)).join(" ");
    format!("{script}_ot_setup=({setup})\n\n{}", include_str!("job.sh"))
}

/// Shell lines that print `product name, architecture, driver` for each visible GPU.
pub fn list_gpus() -> String {
    toolchain::vendors()
        .iter()
        .filter_map(|vendor| vendor.gpus.as_ref())
        .sorted_by_key(|gpus| gpus.order)
        .map(|gpus| &gpus.list)
        .join("\n")
}
