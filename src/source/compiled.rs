//! Which tokens of a file reach the compiler, as far as that can be told without preprocessing it.

use super::{
    Dialect, Source, Token, TokenKind,
    condition::{self, MacroState},
    lex,
};
use crate::{
    model::{Lang, Model},
    toolchain::{self, CompilerCall},
};
use foldhash::{HashMap, HashSet};
use regex::regex;
use std::sync::Arc;

/// What a build tells the preprocessor before the first line of its main file.
#[derive(Default)]
pub struct BuildMacros {
    known: HashMap<String, MacroState>,
    /// A plain name that is not among `known` is undefined. That takes the command and all headers.
    is_complete: bool,
}

/// The tokens that reach the compiler.
pub(super) struct CompiledTokens {
    pub tokens: Vec<Token>,
    /// Another `-D` could have given other tokens.
    pub depend_on_flags: bool,
}

/// What to do with code of which it is not known whether it is compiled.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubt {
    Keep,
    Drop,
}

/// Whether a part of a file is compiled.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub(super) enum Presence {
    Absent,
    Unknown,
    Present,
}

/// An `#if` whose `#endif` has yet to come.
struct OpenCondition {
    /// Of the text around it, of the branch that we are in, and of all its earlier branches together.
    outside: Presence,
    branch: Presence,
    earlier: Presence,
}

/// Follows the conditions and the macros of a file, line by line.
pub(super) struct Preprocessor<'a> {
    build: &'a BuildMacros,
    doubt: Doubt,
    own: HashMap<Arc<str>, MacroState>,
    /// The bodies of the macros that have yet to be used.
    bodies: HashMap<Arc<str>, Vec<Token>>,
    /// Those that turn their argument into a pragma.
    pragma_macros: HashSet<Arc<str>>,
    open: Vec<OpenCondition>,
    compiled: CompiledTokens,
}

impl BuildMacros {
    pub fn of(source: &Source, lang: Option<Lang>, build: &str, models_off: &[Model]) -> Self {
        let mut known = HashMap::default();
        for file in &source.others {
            let text = String::from_utf8_lossy(&file.bytes);
            for found in
                regex!(r"(?m)^[ \t]*#[ \t]*(?:define|undef)[ \t]+(\w+)").captures_iter(&text)
            {
                known.insert(found[1].to_owned(), MacroState::Unknown);
            }
        }

        for flag in macro_flags(build) {
            let (name, value) = flag[2..].split_once('=').unwrap_or((&flag[2..], "1"));
            let state = if flag.starts_with("-D") {
                MacroState::Defined(condition::number_in(value))
            } else {
                MacroState::Undefined
            };
            known.insert(name.into(), state);
        }

        let has_command = !CompilerCall::all_in(build).is_empty();
        let defined_if = |is_defined| {
            if is_defined {
                MacroState::Defined(None)
            } else {
                MacroState::Undefined
            }
        };
        for (name, model) in [("_OPENMP", Model::Openmp), ("_OPENACC", Model::Openacc)] {
            if models_off.contains(&model)
                || toolchain::has_flag(build, toolchain::FlagRole::of_model(model))
            {
                known.insert(name.into(), defined_if(!models_off.contains(&model)));
            }
        }
        if let Some(lang) = lang {
            known.insert("__cplusplus".into(), defined_if(lang == Lang::Cxx));
        }

        // A suite's report holds the very part of a file that was tested, with its guard.
        let is_complete = source.is_part || (has_command && source.missing.is_empty());
        Self { known, is_complete }
    }
}

/// A build's flags that define or undefine a macro, each as one word such as `-DN=4`.
pub fn macro_flags(build: &str) -> Vec<String> {
    if !build.contains("-D") && !build.contains("-U") {
        return Vec::new();
    }

    let arguments = toolchain::arguments_in(build).into_iter();
    let flags = arguments
        .filter(|argument| argument.text.starts_with("-D") || argument.text.starts_with("-U"));
    flags
        .map(|flag| format!("{}{}", &flag.text[..2], flag.text[2..].trim_start()))
        .collect()
}

pub(super) fn compiled_tokens(
    bytes: &[u8],
    dialect: Dialect,
    build: &BuildMacros,
    doubt: Doubt,
) -> CompiledTokens {
    let mut preprocessor = Preprocessor::new(build, doubt);

    let tokens = lex("", bytes, dialect);
    let mut rest = &tokens[..];
    while let Some(first) = rest.first() {
        let mut length = 1;
        if first.kind == TokenKind::Hash {
            length = rest
                .iter()
                .position(|token| token.kind == TokenKind::Break)
                .unwrap_or(rest.len());
            preprocessor.take_line(&first.key, &rest[1..length]);
        } else if preprocessor.is_kept(preprocessor.presence()) {
            preprocessor.take_token(first);
        }
        rest = &rest[length..];
    }
    preprocessor.compiled
}

impl<'a> Preprocessor<'a> {
    pub fn new(build: &'a BuildMacros, doubt: Doubt) -> Self {
        Self {
            build,
            doubt,
            own: HashMap::default(),
            bodies: HashMap::default(),
            pragma_macros: HashSet::default(),
            open: Vec::new(),
            compiled: CompiledTokens {
                tokens: Vec::new(),
                depend_on_flags: false,
            },
        }
    }

    /// Whether the condition of the branch that we are in cannot be worked out.
    pub fn is_branch_unknown(&self) -> bool {
        self.open
            .last()
            .is_some_and(|open| open.branch == Presence::Unknown)
    }

    pub fn presence(&self) -> Presence {
        self.open
            .last()
            .map_or(Presence::Present, |open| open.outside.min(open.branch))
    }

    fn is_kept(&self, presence: Presence) -> bool {
        presence == Presence::Present
            || (presence == Presence::Unknown && self.doubt == Doubt::Keep)
    }

    /// A macro's first use brings its body, at the place of that use.
    fn take_token(&mut self, token: &Token) {
        let mut waiting = vec![token.clone()];

        while let Some(mut next) = waiting.pop() {
            next.bytes = token.bytes.clone();
            if !next.is_word() {
                self.compiled.tokens.push(next);
                continue;
            }

            let may_be_pragma =
                self.doubt == Doubt::Keep && regex!("(?i-u)pragma").is_match(&next.text);
            if may_be_pragma || self.pragma_macros.contains(&next.text) {
                next.key = "_Pragma".into();
            }
            if let Some(body) = self.bodies.remove(&next.text) {
                // The macro's name goes last, so that it stays beside its arguments.
                waiting.push(next);
                waiting.extend(body.into_iter().rev());
            } else {
                self.compiled.tokens.push(next);
            }
        }
    }

    pub fn take_line(&mut self, word: &str, rest: &[Token]) {
        match word {
            "#if" | "#ifdef" | "#ifndef" => {
                let outside = self.presence();
                let branch = self.test(word, rest);
                self.open.push(OpenCondition {
                    outside,
                    branch,
                    earlier: Presence::Absent,
                });
            }
            "#elif" | "#elifdef" | "#elifndef" | "#else" => {
                let own = self.test(word, rest);
                if let Some(open) = self.open.last_mut() {
                    open.earlier = open.earlier.max(open.branch);
                    open.branch = own.min(open.earlier.opposite());
                }
            }
            "#endif" => _ = self.open.pop(),
            "#define" | "#undef" => self.define(word, rest),
            _ => {}
        }
    }

    fn test(&mut self, word: &str, condition: &[Token]) -> Presence {
        let mut state_of = |name: &str| self.state_of(name);

        let holds = if word == "#else" {
            Some(true)
        } else if word.ends_with("def") {
            let state = condition
                .first()
                .map_or(MacroState::Unknown, |name| state_of(&name.text));
            (state != MacroState::Unknown)
                .then(|| (state == MacroState::Undefined) == word.ends_with("ndef"))
        } else {
            condition::holds(condition, &mut state_of)
        };

        match holds {
            Some(true) => Presence::Present,
            Some(false) => Presence::Absent,
            None => Presence::Unknown,
        }
    }

    fn state_of(&mut self, name: &str) -> MacroState {
        if let Some(&state) = self.own.get(name) {
            return state;
        }

        // Compilers define names that open with an underscore.
        let is_plain = !name.starts_with('_');
        self.compiled.depend_on_flags |= is_plain;
        match self.build.known.get(name) {
            Some(&state) => state,
            None if is_plain && self.build.is_complete => MacroState::Undefined,
            None => MacroState::Unknown,
        }
    }

    fn define(&mut self, word: &str, line: &[Token]) {
        let presence = self.presence();
        let Some((name, body)) = line.split_first().filter(|_| presence != Presence::Absent) else {
            return;
        };

        let state = match body {
            _ if presence == Presence::Unknown => MacroState::Unknown,
            _ if word == "#undef" => MacroState::Undefined,
            [value] => MacroState::Defined(condition::number_in(&value.text)),
            _ => MacroState::Defined(None),
        };
        self.own.insert(name.text.clone(), state);

        if self.doubt == Doubt::Keep {
            // Another file may use the macro, so its body counts where it stands.
            self.compiled.tokens.extend_from_slice(body);
        } else {
            self.bodies.remove(&name.text);
            self.pragma_macros.remove(&name.text);
            if presence == Presence::Present {
                self.bodies.insert(name.text.clone(), body.to_vec());
            }
        }

        if self.is_kept(presence) && body.iter().any(|token| &*token.text == "_Pragma") {
            self.pragma_macros.insert(name.text.clone());
        }
    }
}

impl Presence {
    fn opposite(self) -> Self {
        match self {
            Self::Absent => Self::Present,
            Self::Unknown => Self::Unknown,
            Self::Present => Self::Absent,
        }
    }
}
