//! What flags do, by the patterns in the vendors' files, and what they say about a build.

use super::{CompilerCall, arguments_in, compilers, vendors};
use crate::model::{HOST, Model, string_enum};
use itertools::Itertools;
use regex::{Regex, regex};
use std::sync::OnceLock;
use strum::VariantArray;

string_enum! {
    /// What a flag is for. One flag may have several roles.
    pub enum FlagRole {
        /// The next word belongs to it. These patterns see both words, with a blank between.
        TakesValue,
        /// It turns OpenMP on.
        Openmp,
        /// It turns OpenACC on.
        Openacc,
        /// It says how directives are to be treated, as `-fopenmp-version=51` does.
        DirectiveOption,
        /// It is about the code for a device.
        Offload,
        /// It names the device. Without it, another installation would have another default.
        ChoosesTarget,
        /// The device that it names is the processor itself, so no GPU is needed.
        ProcessorAsDevice,
        /// It sets the level of optimisation.
        Optimisation,
        /// It may change the code that is made, and so decide whether a program works.
        ChangesCode,
        /// It lets the compiler change the results of arithmetic.
        FastMath,
        /// It matters only when the program is linked.
        ForLinking,
        /// The compiler stops before it links.
        CompileOnly,
        /// The compiler stops once it has preprocessed.
        PreprocessOnly,
        /// It serves only the build system or the terminal, as those for dependency files do.
        Bookkeeping,
        /// Fortran is in free form, whatever its file is called.
        FreeForm,
        /// Fortran is in fixed form, whatever its file is called.
        FixedForm,
        /// Fortran is preprocessed, whatever its file is called.
        Preprocess,
        /// Fortran's `real` has eight bytes.
        DoubleReals,
        /// Every compiler takes it, with the same meaning.
        Portable,
    }
}

impl FlagRole {
    pub fn of_model(model: Model) -> Self {
        match model {
            Model::Openmp => Self::Openmp,
            Model::Openacc => Self::Openacc,
        }
    }

    /// Every vendor's patterns count, since a wrapper may stand for any compiler.
    pub(super) fn fits(self, flag: &str) -> bool {
        const COUNT: usize = FlagRole::VARIANTS.len();
        static PATTERNS: [OnceLock<Regex>; COUNT] = [const { OnceLock::new() }; COUNT];

        let pattern = PATTERNS[self as usize].get_or_init(|| {
            let mut patterns = vendors()
                .iter()
                .filter_map(|vendor| vendor.flags.get(&self));
            Regex::new(&format!("(?s)^(?:{})$", patterns.join("|")))
                .expect("valid built-in patterns")
        });
        flag.starts_with('-') && pattern.is_match(flag)
    }
}

/// The models whose directives a build is known to pass over, because no flag turns them on.
pub fn models_off(compiler: &str, build: &str) -> Vec<Model> {
    let calls = CompilerCall::all_in(build);
    let arguments = || calls.iter().flat_map(|call| &call.arguments);

    // A variable or a response file may hold any flag, and we do not know every compiler's.
    let may_hide_flags = arguments().any(|argument| argument.text.contains(['$', '@']));
    let Some(known) = super::compiler(compiler).filter(|_| !calls.is_empty() && !may_hide_flags)
    else {
        return Vec::new();
    };

    let is_on = |model: &Model| {
        known.heeds_by_default.contains(model)
            || arguments().any(|argument| argument.is(FlagRole::of_model(*model)))
    };
    [Model::Openmp, Model::Openacc]
        .into_iter()
        .filter(|model| !is_on(model))
        .collect()
}

pub fn has_flag(build: &str, role: FlagRole) -> bool {
    arguments_in(build).iter().any(|argument| argument.is(role))
}

/// The model that a build turns on. With both, it is OpenACC.
pub fn model_in(build: &str) -> Option<Model> {
    let arguments = arguments_in(build);
    let is_on = |&model: &Model| {
        arguments
            .iter()
            .any(|argument| argument.is(FlagRole::of_model(model)))
    };
    [Model::Openacc, Model::Openmp].into_iter().find(is_on)
}

/// The architecture that a build is for, or else the family of GPUs.
pub fn target_in(build: &str) -> Option<String> {
    if compilers()
        .filter_map(|compiler| compiler.host_flag.as_ref())
        .any(|flag| build.contains(flag))
    {
        return Some(HOST.into());
    }

    // The processor then stands for a device, with a memory of its own.
    if let Some(flag) = arguments_in(build)
        .iter()
        .find(|argument| argument.is(FlagRole::ProcessorAsDevice))
    {
        let processor = flag.text.rsplit('=').next()?.split('-').next()?;
        return Some(format!("{processor}-device"));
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
