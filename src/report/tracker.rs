//! What each tracker takes: markup, size and prefilled links.

use super::facts::Facts;

crate::model::string_enum! {
    pub enum Format {
        Gcc, Llvm, Rocm, Nvidia, Cray, Intel, Markdown,
        OfftargetProblem, OfftargetDispute, OfftargetFixed, OfftargetMistake,
    }
}

impl Format {
    pub fn for_compiler(compiler: &str) -> Self {
        match compiler.to_lowercase().as_str() {
            "gcc" | "gfortran" | "g++" | "gnu" => Self::Gcc,
            "clang" | "flang" | "llvm" => Self::Llvm,
            "afar" | "aomp" | "rocm" | "amdclang" | "amdflang" => Self::Rocm,
            "nvhpc" | "pgi" | "nvidia" => Self::Nvidia,
            "cce" | "cray" => Self::Cray,
            "intel" | "ifx" | "icx" | "oneapi" => Self::Intel,
            _ => Self::Markdown,
        }
    }

    pub fn extension(self) -> &'static str {
        if matches!(self, Self::Gcc | Self::Cray | Self::Intel) {
            "txt"
        } else {
            "md"
        }
    }

    /// In characters.
    pub fn limit(self) -> usize {
        if self == Self::Nvidia { 32_000 } else { 65_000 }
    }

    /// The template that serves where a site has none named after the format.
    pub(super) fn template(self) -> &'static str {
        match self {
            Self::Gcc | Self::Cray | Self::Intel => "plain",
            Self::Llvm | Self::Nvidia | Self::Markdown => "markdown",
            Self::Rocm => "rocm",
            _ => "offtarget",
        }
    }

    pub(super) fn title(self, facts: &Facts) -> String {
        match self {
            Self::OfftargetDispute => format!("Legality of {}", facts.finding),
            Self::OfftargetFixed => format!("{} fixed in a newer release", facts.finding),
            Self::OfftargetMistake => format!("Mistake in {}", facts.finding),
            _ => facts.title.clone(),
        }
    }

    /// A link that opens the tracker's form with as much as fits, and whether that is all. `fields` are an issue form's.
    pub(super) fn link(
        self,
        facts: &Facts,
        body: &str,
        fields: &[(&str, &str)],
    ) -> Option<(String, bool)> {
        const OFFTARGET: &str = "https://github.com/sbryngelson/offtarget/issues/new";
        let (title, failing, working) = (
            self.title(facts),
            facts.known_to_fail.join(", "),
            facts.known_to_work.join(", "),
        );
        let form = |template| {
            (
                OFFTARGET,
                vec![("template", template), ("title", title.as_str())],
                fields.to_vec(),
            )
        };
        let (address, always, if_it_fits) = match self {
            Self::Gcc => {
                let own = [
                    ("component", &facts.component),
                    ("version", &facts.version),
                    ("short_desc", &title),
                    ("keywords", &facts.keywords),
                ];
                let releases = [
                    ("cf_known_to_fail", &failing),
                    ("cf_known_to_work", &working),
                ];
                let always = own
                    .into_iter()
                    .chain(releases)
                    .map(|(key, value)| (key, value.as_str()));
                (
                    "https://gcc.gnu.org/bugzilla/enter_bug.cgi",
                    [("product", "gcc")].into_iter().chain(always).collect(),
                    vec![("comment", body)],
                )
            }
            Self::Llvm => (
                "https://github.com/llvm/llvm-project/issues/new",
                vec![("title", title.as_str())],
                vec![("body", body)],
            ),
            Self::Rocm => (
                "https://github.com/ROCm/ROCm/issues/new",
                vec![("title", title.as_str())],
                vec![("body", body)],
            ),
            Self::OfftargetProblem => form("compiler-problem.yml"),
            Self::OfftargetDispute => form("dispute-a-finding.yml"),
            Self::OfftargetFixed => form("fixed-in-a-release.yml"),
            Self::OfftargetMistake => form("wrong-result.yml"),
            Self::Nvidia | Self::Cray | Self::Intel | Self::Markdown => return None,
        };
        let encode = |pairs: &[(&str, &str)]| {
            let filled = pairs.iter().filter(|(_, value)| !value.is_empty());
            format!(
                "{address}?{}",
                form_urlencoded::Serializer::new(String::new())
                    .extend_pairs(filled)
                    .finish()
            )
        };
        let short = if_it_fits
            .iter()
            .filter(|(_, value)| value.len() < 300)
            .copied()
            .collect();
        let links = [
            (encode(&[always.clone(), if_it_fits].concat()), true),
            (encode(&[always, short].concat()), false),
        ];
        links.into_iter().find(|(link, _)| link.len() <= 8000)
    }
}
