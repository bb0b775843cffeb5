//! A rule's title: text with `{capture}` and `{capture:filter}` in it.

use super::{
    caret, frames, lines,
    mask::{self, Names},
};
use crate::{model::signal_name, text::regex};

#[derive(Clone, Debug)]
pub struct Template(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Capture(String, Filter),
    Context(Context),
}

crate::model::string_enum! {
    /// What a capture loses on its way into a signature.
    enum Filter { Mask, Noise, Keep, Lower, Symbol, Feature, Signal, Base, Bare }
}

crate::model::string_enum! {
    /// Facts found in the lines around the one that matched.
    enum Context { Site, SiteAbove, Directive, Clause, Outline, Quoted, Above, Diagnostic }
}

/// What a rule matched.
pub struct Match<'a> {
    pub log: &'a str,
    pub line_start: usize,
    pub captures: &'a regex::Captures<'a>,
}

pub struct Rendered {
    pub text: String,
    /// False if something that should name the cause is missing or is the user's own.
    pub specific: bool,
}

impl Template {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('{') {
            let (field, after) = after.split_once('}').ok_or("a { is never closed")?;
            let (name, filter) = field.split_once(':').unwrap_or((field, "mask"));
            let filter = filter
                .parse()
                .map_err(|_| format!("{{{field}}} has an unknown filter"))?;
            pieces.push(Piece::Text(before.into()));
            pieces.push(
                name.parse()
                    .map_or_else(|_| Piece::Capture(name.into(), filter), Piece::Context),
            );
            rest = after;
        }
        pieces.push(Piece::Text(rest.into()));
        Ok(Self(pieces))
    }

    pub fn captures(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| {
            if let Piece::Capture(name, _) = piece {
                Some(name.as_str())
            } else {
                None
            }
        })
    }

    /// Whether the result depends on more than the captures.
    pub fn uses_context(&self) -> bool {
        self.0
            .iter()
            .any(|piece| matches!(piece, Piece::Context(_)))
    }

    pub fn render(&self, found: &Match) -> Rendered {
        let mut result = Rendered {
            text: String::new(),
            specific: true,
        };
        for piece in &self.0 {
            let (text, specific) = match piece {
                Piece::Text(text) => (text.clone(), true),
                Piece::Capture(name, filter) => {
                    filter.apply(found.captures.name(name).map_or("", |m| m.as_str().trim()))
                }
                Piece::Context(context) => context.find(found),
            };
            result.text += &text;
            result.specific &= specific;
        }
        let text = crate::text::one_line(&result.text);
        // A message that opens with the leading word need not be given it twice.
        let repeats = text
            .split_once(": ")
            .filter(|(lead, message)| message.starts_with(&format!("'{lead}'")));
        result.text = repeats
            .map_or(text.as_str(), |(_, message)| message)
            .trim_matches([' ', ':', '.', ','])
            .into();
        result
    }
}

impl Filter {
    fn apply(self, text: &str) -> (String, bool) {
        let text = match self {
            Self::Mask => mask::masked(&without_advice(text).replace(" at (1)", ""), Names::Mask),
            Self::Noise => mask::masked(text, Names::Keep),
            Self::Keep => text.replace(['‘', '’', '`'], "'"),
            Self::Lower => mask::masked(text, Names::Keep).to_lowercase(),
            Self::Signal => signal_name(text).unwrap_or_default(),
            Self::Base => text.rsplit(['/', '\\']).next().unwrap_or(text).into(),
            Self::Bare => mask::masked(&without_bare_names(text), Names::Mask),
            Self::Symbol => match text.split(['@', '(']).next().unwrap_or(text) {
                name if mask::is_runtime_name(name) && !name.starts_with("__omp_offloading") => {
                    name.into()
                }
                _ => return ("a symbol of the program".into(), false),
            },
            Self::Feature if mask::is_feature(text) => text.into(),
            Self::Feature => return (String::new(), false),
        };
        // A few words around the user's own identifier, such as "'x' undeclared", say nothing of the cause.
        let specific =
            !text.contains("<name>") || text.split(' ').count() > 5 || text.split('\'').count() > 3;
        (text, specific)
    }
}

/// Drops suggestions and option names, which vary with the program and the release.
fn without_advice(message: &str) -> &str {
    let advice = regex!(
        r"[;,] did you mean .*| \(first use in this function\).*| \[-[Wf][^\]]*\]$|, try -f.*"
    );
    &message[..advice
        .find(message)
        .map_or(message.len(), |found| found.start())]
}

/// For compilers that do not quote identifiers: `Symbol, x, has ...` and `... - x`.
fn without_bare_names(message: &str) -> String {
    let bare = regex!(
        r"(, | - |: |\bidentifier |\b(?:variable|symbol|array|procedure|function|module|for) )([a-z_][\w$%]*)(\([^)]*\))?(,|\.?$)"
    );
    let replace = |found: &regex::Captures| {
        let keep = mask::is_runtime_name(&found[2])
            || (mask::is_language_word(&found[2]) && ![", ", " - "].contains(&&found[1]));
        if keep {
            found[0].into()
        } else {
            format!("{}<name>{}", &found[1], &found[4])
        }
    };
    bare.replace_all(message, replace).into()
}

impl Context {
    fn find(self, found: &Match) -> (String, bool) {
        let caret = || caret::find(found.log, found.line_start);
        let above = || {
            found.log[..found.line_start]
                .lines()
                .rev()
                .take(60)
                .map(lines::unwrapped)
        };
        let named = match self {
            Self::Site => frames::top(found.log, found.line_start),
            Self::SiteAbove => frames::top_above(found.log, found.line_start),
            Self::Directive => caret().and_then(|caret| caret.directive),
            Self::Clause => caret().and_then(|caret| {
                let clause = caret.clause.filter(|word| mask::is_language_word(word))?;
                Some(caret::with_modifier(&clause, caret.modifier.as_deref()))
            }),
            Self::Outline => caret().and_then(|caret| caret.outline),
            Self::Quoted => {
                let line = &found.log[lines::around(found.log, found.line_start)];
                let last = regex!(r"[‘']([a-z_]+)[’']").captures_iter(line).last();
                last.map(|word| word[1].to_owned())
                    .filter(|word| mask::is_feature(word))
            }
            Self::Above => above().next().map(|line| mask::masked(line, Names::Keep)),
            Self::Diagnostic => above().find_map(|line| {
                let message = regex!(r"error: (?:loc\(.*?\): )?(.+)").captures(line)?;
                Some(mask::masked(&message[1], Names::Mask))
            }),
        };
        match (named, self) {
            (Some(name), _) => (name, true),
            // One pass holds many unrelated defects.
            (None, Self::Site) => (
                frames::pass(found.log)
                    .map(|pass| format!("pass {pass}"))
                    .unwrap_or_default(),
                false,
            ),
            (None, _) => (String::new(), false),
        }
    }
}
