//! A rule that says what a compiler's message means for a diagnosis.

use super::pattern::Pattern;
use crate::model::string_enum;
use serde::Deserialize;

/// A `[[rule]]` table.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MeaningRule {
    pub name: String,
    pub pattern: Pattern,
    pub means: Meaning,
    /// The features whose lack the message may show.
    #[serde(default)]
    pub features: Vec<String>,
    /// How the reason opens. The message follows it.
    #[serde(default)]
    pub because: String,
    /// A line that the pattern has to match.
    pub example: String,
}

string_enum! {
    /// What a compiler's message shows.
    pub enum Meaning {
        /// A warning: the feature in the group `word`, or at the caret, has no effect.
        Ignored,
        /// The compiler does not know the word that it points at.
        UnknownWord,
        /// The runtime lacks the symbol in the group `word`.
        MissingSymbol,
        /// It shows the use of one of `features`, which the release may lack.
        Lacks,
        /// It follows from the lack of one of `features`, if the program uses that.
        FollowsFrom,
        /// The program breaks a rule of OpenMP or OpenACC.
        BreaksSpecification,
        /// The program breaks a rule of its base language, though some compilers let that pass.
        Invalid,
        /// The program is wrong, unless some toolchain gets further with it.
        LikelyInvalid,
        /// With offloading off, the runtime refuses what only a device can do.
        NeedsDevice,
/// The build lacks a flag or a path. Neither the program nor a feature is to blame.
NeedsFlag,
Bug,
}
}

impl MeaningRule {
    pub fn validate(&self) -> Result<(), String> {
        self.pattern.validate()?;

        let Some(found) = self.pattern.find(&with_plain_quotes(&self.example)) else {
            return Err("the pattern does not match its example".into());
        };

        match self.means {
            Meaning::MissingSymbol if found.word.is_none() => {
                Err("the pattern needs a group named `word`".into())
            }
            Meaning::Lacks | Meaning::FollowsFrom if self.features.is_empty() => {
                Err("it needs `features`".into())
            }
            Meaning::BreaksSpecification
            | Meaning::Invalid
            | Meaning::LikelyInvalid
            | Meaning::NeedsDevice
            | Meaning::NeedsFlag
            | Meaning::Bug
                if self.because.is_empty() =>
            {
                Err("it needs `because`".into())
            }
            _ => Ok(()),
        }
    }
}

/// Patterns need not know that GCC's quotes depend on the locale.
pub fn with_plain_quotes(line: &str) -> String {
    line.replace(['‘', '’'], "'")
}
