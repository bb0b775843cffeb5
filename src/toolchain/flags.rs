//! What the flags of a build say about its programming model and its target.

use super::compilers;
use crate::{
    model::{HOST, Model},
    text::regex,
};

pub fn turns_on(model: Model, build: &str) -> bool {
    let flag = match model {
        Model::Openacc => regex!(r"\s(?:-fopenacc|-acc|-h ?acc)\b"),
        Model::Openmp => regex!(r"\s(?:-[fq]i?openmp|-mp|-h ?omp|-qsmp)\b"),
    };
    flag.is_match(build)
}

/// The architecture that a build is for, or else the family of GPUs.
pub fn target_in(build: &str) -> Option<String> {
    if compilers()
        .filter_map(|compiler| compiler.host_flag.as_ref())
        .any(|flag| build.contains(flag))
    {
        return Some(HOST.into());
    }

    if let Some(found) = regex!(r"[=,](?:(gfx\d\w+|sm_\d+)|cc(\d+))\b").captures(build) {
        return Some(
            found
                .get(1)
                .map_or_else(|| format!("sm_{}", &found[2]), |arch| arch.as_str().into()),
        );
    }
    Some(regex!(r"=(nvptx|amdgcn|spir)[\w-]*").find(build)?.as_str()[1..].into())
}
