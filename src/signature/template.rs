//! A rule's title: text with `{capture}`, `{capture:filter}` and `{context}` in it.

use super::{
    LinkedSymbol, caret, frames, lines,
    mask::{self, QuotedNames},
    reasons,
    vocabulary::{is_feature, is_language_word, is_runtime_name},
};
use crate::{
    model::{signal_name, string_enum},
    text,
};
use itertools::Itertools;
use regex::{Captures, regex};

/// What a signature has in place of a symbol that is no runtime's.
const OWN_SYMBOL: &str = "a symbol of the program";

/// A mangled C++ name can fill a whole title.
const LONGEST_SHOWN_SYMBOL: usize = 80;

/// How far above a message `{diagnostic}` looks.
const LINES_ABOVE: usize = 60;

/// A message about one of the user's names is only a symptom, unless it has more words than this.
const FEW_WORDS: usize = 5;

/// A rule's title, with places for what its pattern captures.
#[derive(Clone, Debug)]
pub struct Template {
    pieces: Vec<TemplatePiece>,
}

#[derive(Clone, Debug)]
enum TemplatePiece {
    Text(String),
    Capture { name: String, filter: Filter },
    Context(Surrounding),
}

string_enum! {
    /// What a capture loses on its way into a signature. `docs/signatures.md` describes each.
    enum Filter {
        Mask,
        Noise,
        Keep,
        Lower,
        Symbol,
        Feature,
        Signal,
        Base,
        Bare,
        Language,
    }
}

string_enum! {
    /// Facts found in the lines around the one that matched.
    enum Surrounding {
        Site,
        SiteAbove,
        Directive,
        Clause,
        Outline,
        Quoted,
        Above,
        Diagnostic,
        VerifierComplaint,
        ErrorStack,
    }
}

/// What a rule matched.
pub struct RuleMatch<'a> {
    pub log: &'a str,
    pub line_start: usize,
    pub captures: &'a Captures<'a>,
}

impl RuleMatch<'_> {
    pub fn line(&self) -> &str {
        &self.log[lines::around(self.log, self.line_start)]
    }

    pub fn capture(&self, name: &str) -> &str {
        self.captures.name(name).map_or("", |found| found.as_str())
    }
}

/// A template that has been filled in.
pub struct Rendered {
    /// Without any noise. It is what messages are compared by.
    pub text: String,
    /// The same for people to read, with the message's own numbers and names.
    pub readable: String,
    /// False if something that should name the cause is missing or is the user's own.
    pub is_specific: bool,
    pub symbol: Option<LinkedSymbol>,
}

impl Rendered {
    fn specific(text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            readable: text.clone(),
            text,
            is_specific: true,
            symbol: None,
        }
    }

    fn vague(text: impl Into<String>) -> Self {
        Self {
            is_specific: false,
            ..Self::specific(text)
        }
    }

    fn of_message(message: &str, names: QuotedNames) -> Self {
        Self {
            readable: mask::readable(message),
            ..Self::specific(mask::masked(message, names))
        }
    }
}

impl Template {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('{') {
            let (field, after) = after.split_once('}').ok_or("a { is never closed")?;
            pieces.push(TemplatePiece::Text(before.into()));
            pieces.push(parse_field(field)?);
            rest = after;
        }

        pieces.push(TemplatePiece::Text(rest.into()));
        Ok(Self { pieces })
    }

    /// The names of the captures that it uses.
    pub fn captures(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| match piece {
            TemplatePiece::Capture { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }

    /// Whether the result depends on more than the captures.
    pub fn uses_context(&self) -> bool {
        self.pieces
            .iter()
            .any(|piece| matches!(piece, TemplatePiece::Context(_)))
    }

    pub fn render(&self, found: &RuleMatch) -> Rendered {
        let mut whole = Rendered::specific("");
        for piece in &self.pieces {
            let part = match piece {
                TemplatePiece::Text(text) => Rendered::specific(text),
                TemplatePiece::Capture { name, filter } => filter.apply(found.capture(name).trim()),
                TemplatePiece::Context(context) => context.render(found),
            };
            whole.text += &part.text;
            whole.readable += &part.readable;
            whole.is_specific &= part.is_specific;
            whole.symbol = whole.symbol.or(part.symbol);
        }

        whole.text = tidy(&text::one_line(&whole.text)).into();
        whole.readable = tidy(&text::one_line(&whole.readable)).replace(" : ", ": ");
        whole
    }
}

fn parse_field(field: &str) -> Result<TemplatePiece, String> {
    let (name, filter) = field.split_once(':').unwrap_or((field, "mask"));
    let filter = filter
        .parse()
        .map_err(|_| format!("{{{field}}} has an unknown filter"))?;

    Ok(match name.parse() {
        Ok(context) => TemplatePiece::Context(context),
        Err(_) => TemplatePiece::Capture {
            name: name.into(),
            filter,
        },
    })
}

/// Drops stray punctuation, and a leading word that the message itself opens with.
fn tidy(title: &str) -> &str {
    let title = match title.split_once(": ") {
        Some((word, message)) if message.starts_with(&format!("'{word}'")) => message,
        _ => title,
    };
    title.trim_matches([' ', ':', '.', ','])
}

impl Filter {
    fn apply(self, captured: &str) -> Rendered {
        let mut rendered = match self {
            Self::Mask => {
                let message = without_advice(captured).replace(" at (1)", "");
                Rendered::of_message(&message, QuotedNames::Mask)
            }
            Self::Noise | Self::Lower => Rendered::of_message(captured, QuotedNames::Keep),
            Self::Keep => Rendered::specific(captured.replace(['‘', '’', '`'], "'")),
            Self::Signal => Rendered::specific(signal_name(captured).unwrap_or_default()),
            Self::Base => {
                Rendered::specific(captured.rsplit(['/', '\\']).next().unwrap_or(captured))
            }
            Self::Bare => Rendered {
                readable: mask::readable(captured),
                ..Rendered::of_message(&without_bare_names(captured), QuotedNames::Mask)
            },
            Self::Language => Rendered::specific(language_words(captured)),
            Self::Symbol => return symbol(captured),
            Self::Feature if is_feature(captured) => Rendered::specific(captured),
            Self::Feature => return Rendered::vague(""),
        };
        if self == Self::Lower {
            rendered.text = rendered.text.to_lowercase();
            rendered.readable = rendered.readable.to_lowercase();
        }

        // A few words around the user's own name, such as "'x' undeclared", name no cause.
        let text = &rendered.text;
        let is_short = text.split(' ').count() <= FEW_WORDS;
        let quotes_one_thing = text.matches('\'').count() <= 2;
        rendered.is_specific = !(text.contains("<name>") && is_short && quotes_one_thing);
        rendered
    }
}

/// A runtime's symbol names a cause. One of the program's own does not, but people need to see it.
fn symbol(captured: &str) -> Rendered {
    let name = captured.split(['@', '(']).next().unwrap_or(captured);
    let is_of_program = !is_runtime_name(name) || name.starts_with("__omp_offloading");

    let mut rendered = Rendered::specific(name);
    if is_of_program {
        rendered = Rendered::vague(OWN_SYMBOL);
        rendered.readable = match demangled(name) {
            Some(written) => text::head(&written, LONGEST_SHOWN_SYMBOL).into(),
            None => mask::readable(text::head(name, LONGEST_SHOWN_SYMBOL)),
        };
    } else if let Some(written) = demangled(name) {
        rendered.readable = written;
    }

    let name = rendered.readable.clone();
    rendered.symbol = Some(LinkedSymbol {
        name,
        is_of_program,
    });
    rendered
}

/// A C++ name, or that of something in a Fortran module, as the program has it.
fn demangled(symbol: &str) -> Option<String> {
    if symbol.starts_with("_Z") {
        return cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok();
    }

    // These are how gfortran, Flang, Intel's and Cray's compilers write one.
    let of_module = regex!(
        r"^(?:__(?<a>\w+)_MOD_(?<x>\w+)|_QM(?<b>[a-z\d_]+)[PE](?<y>[a-z\d_]+)|(?<c>\w+)_mp_(?<z>\w+)_|(?<w>\w+)\$(?<d>\w+)_)$"
    );
    let found = of_module.captures(symbol)?;
    let group = |names: [&str; 4]| {
        names
            .into_iter()
            .find_map(|name| found.name(name))
            .map(|own| own.as_str())
    };
    let module = group(["a", "b", "c", "d"])?;
    Some(format!("{module}::{}", group(["x", "y", "z", "w"])?))
}

fn language_words(message: &str) -> String {
    let words = message.split(|c: char| !c.is_alphanumeric() && c != '_');
    words
        .filter(|word| is_feature(word))
        .join(" ")
        .to_lowercase()
}

/// Drops suggestions and option names, which vary with the program and the release.
fn without_advice(message: &str) -> &str {
    let advice = regex!(
        r"[;,] did you mean .*| \(first use in this function\).*| \[-[Wf][^\]]*\]$|, try -f.*"
    );
    let end = advice
        .find(message)
        .map_or(message.len(), |found| found.start());
    &message[..end]
}

/// For compilers that do not quote names, as in `Symbol, x, has ...` and `... - x`.
fn without_bare_names(message: &str) -> String {
    let bare = regex!(
        r"(?x)
        (?<before> ,\x20 | \x20-\x20 | :\x20
                 | \b(?:identifier|variable|symbol|array|procedure|function|module|for)\x20 )
        (?<name> [a-z_][\w$%]* )
        (?: \([^)]*\) )?
        (?<after> , | \.?$ )"
    );

    let replace = |found: &Captures| {
        let before = &found["before"];
        let name = &found["name"];
        let is_set_apart = before == ", " || before == " - ";
        if is_runtime_name(name) || (is_language_word(name) && !is_set_apart) {
            found[0].into()
        } else {
            format!("{before}<name>{}", &found["after"])
        }
    };
    bare.replace_all(message, replace).into()
}

impl Surrounding {
    fn render(self, found: &RuleMatch) -> Rendered {
        if let Some(text) = self.find(found) {
            return match self {
                Self::Above | Self::ErrorStack => Rendered::of_message(&text, QuotedNames::Keep),
                Self::Diagnostic | Self::VerifierComplaint => {
                    Rendered::of_message(&text, QuotedNames::Mask)
                }
                _ => Rendered::specific(text),
            };
        }

        // A pass is better than nothing, but one pass holds many unrelated defects.
        if self == Self::Site
            && let Some(pass) = frames::running_pass(found.log)
        {
            return Rendered::vague(format!("pass {pass}"));
        }
        Rendered::vague("")
    }

    fn find(self, found: &RuleMatch) -> Option<String> {
        let RuleMatch {
            log, line_start, ..
        } = *found;
        let mut above = log[..line_start]
            .lines()
            .rev()
            .take(LINES_ABOVE)
            .map(lines::unwrapped);

        match self {
            Self::Site => frames::top_below(log, line_start),
            Self::SiteAbove => frames::top_above(log, line_start),
            Self::Directive => caret::find(log, line_start)?.directive,
            Self::Outline => caret::find(log, line_start)?.outline,
            Self::Clause => {
                let caret = caret::find(log, line_start)?;
                let clause = caret.clause.filter(|word| is_language_word(word))?;
                Some(caret::with_modifier(&clause, caret.modifier.as_deref()))
            }
            Self::Quoted => {
                let last = regex!(r"[‘']([a-z_]+)[’']")
                    .captures_iter(found.line())
                    .last()?;
                is_feature(&last[1]).then(|| last[1].into())
            }
            Self::Above => above.next().map(Into::into),
            Self::VerifierComplaint => reasons::verifier_complaint(log, line_start).map(Into::into),
            Self::ErrorStack => reasons::end_of_error_stack(log, line_start).map(Into::into),
            Self::Diagnostic => {
                let diagnostic = regex!(r"error: (?:loc\(.*?\): )?(.+)");
                let nearest = above.find_map(|line| diagnostic.captures(line))?;
                Some(nearest[1].into())
            }
        }
    }
}
