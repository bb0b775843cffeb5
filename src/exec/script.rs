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
    let yes_or_empty = |condition| if condition { "yes" } else { "" };

    let mut script = String::from("#!/bin/bash\n");
    script += &format!("_ot_job={}\n", quote_path(notes));
    script += &format!("_ot_folder={}\n", quote_path(folder));

    let mut set = |name: &str, value: &dyn Display| {
        script += &format!("_ot_{name}={}\n", quote(&value.to_string()));
    };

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
    set("trace_variables", &toolchain::trace_variables());
    set("launch_pattern", &toolchain::launch_pattern());

    let setup = spec.setup.iter().map(|line| quote(line)).join(" ");
    format!("{script}_ot_setup=({setup})\n\n{}", include_str!("job.sh"))
}

/// A path as one shell word, with its very bytes even if they are not UTF-8.
pub fn quote_path(path: &Path) -> String {
    if let Some(text) = path.to_str() {
        return quote(text);
    }

    let bytes = path.as_os_str().as_encoded_bytes();
    format!(
        "$'{}'",
        bytes.iter().map(|byte| format!("\\x{byte:02x}")).join("")
    )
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
