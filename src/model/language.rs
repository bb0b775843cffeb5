//! The languages and programming models that programs are written in.

use strum::VariantArray;

string_enum! {
    /// A programming language.
    pub enum Lang {
        Fortran,
        C,
        #[serde(rename = "c++")]
        #[strum(serialize = "c++")]
        Cxx,
    }
}

impl Lang {
    /// From a language's name or a file extension.
    pub fn from_word(word: &str) -> Option<Self> {
        if is_one_of(
            word,
            &["fortran", "f90", "f", "f95", "f03", "f08", "f77", "for"],
        ) {
            Some(Self::Fortran)
        } else if is_one_of(word, &["c"]) {
            Some(Self::C)
        } else if is_one_of(word, &["c++", "cpp", "cxx", "cc"]) {
            Some(Self::Cxx)
        } else {
            None
        }
    }

    pub fn of_file(name: &str) -> Option<Self> {
        let (_, extension) = name.rsplit_once('.')?;
        Self::from_word(extension)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Fortran => "Fortran",
            Self::C => "C",
            Self::Cxx => "C++",
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Fortran => "f90",
            Self::C => "c",
            Self::Cxx => "cpp",
        }
    }
}

string_enum! {
    /// A programming model of directives.
    pub enum Model {
        Openmp,
        Openacc,
    }
}

impl Model {
    pub fn from_word(word: &str) -> Option<Self> {
        if is_one_of(word, &["openmp", "omp"]) {
            Some(Self::Openmp)
        } else if is_one_of(word, &["openacc", "acc"]) {
            Some(Self::Openacc)
        } else {
            None
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Openmp => "OpenMP",
            Self::Openacc => "OpenACC",
        }
    }
}

/// A language with a model: something that a toolchain can or cannot build.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ProgramKind {
    pub lang: Lang,
    pub model: Model,
}

impl ProgramKind {
    pub fn all() -> impl Iterator<Item = Self> {
        let pairs = itertools::iproduct!(Lang::VARIANTS, Model::VARIANTS);
        pairs.map(|(&lang, &model)| Self { lang, model })
    }
}

fn is_one_of(word: &str, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(word))
}
