//! One OpenMP or OpenACC directive, cut into its constructs and its clauses.

use crate::{
    model::Model,
    text::{OrEmpty, Words},
};
use regex::regex;
use std::{collections::VecDeque, ops::RangeInclusive};

/// The constructs that another may follow in a combined construct.
const OUTER_CONSTRUCTS: Words = Words(
    "target teams distribute parallel for do master masked \
    taskloop kernels serial",
);

/// The constructs that may follow one of those.
const INNER_CONSTRUCTS: Words = Words(
    "teams distribute parallel for do simd loop master masked \
    taskloop sections workshare workdistribute",
);

/// One OpenMP or OpenACC directive, cut into its constructs and its clauses.
#[derive(Clone, Debug, PartialEq)]
pub struct Directive {
    pub model: Model,
    /// From 1.
    pub lines: RangeInclusive<usize>,
    /// Such as `declare mapper`, or `target` and `teams`. A lone continuation line has none.
    pub constructs: Vec<String>,
    /// What follows the name in parentheses, as in `wait(1)`.
    pub arguments: Option<String>,
    pub clauses: Vec<Clause>,
    /// It closes a construct, as `end parallel` does.
    pub is_end: bool,
}

/// A clause of a directive, in lower case.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub name: String,
    /// Without the outer parentheses.
    pub arguments: Option<String>,
}

impl Directive {
    /// `text` is what follows `omp` or `acc`, with its lines joined and without comments.
    pub fn parse(model: Model, text: &str) -> Self {
        let mut words = words(model, text);

        let is_end = words.front().is_some_and(|word| word.name == "end");
        if is_end {
            words.pop_front();
        }

        let mut constructs = Vec::new();
        let mut arguments = None;
        while let Some(construct) = take_construct(model, &mut words) {
            let may_go_on =
                construct.arguments.is_none() && OUTER_CONSTRUCTS.contains(&construct.name);
            let goes_on = words
                .front()
                .is_some_and(|next| INNER_CONSTRUCTS.contains(&next.name));

            constructs.push(construct.name);
            arguments = construct.arguments;
            if !may_go_on || !goes_on {
                break;
            }
        }

        Self {
            model,
            lines: 1..=1,
            constructs,
            arguments,
            clauses: words.into(),
            is_end,
        }
    }

    /// A line that a compiler has quoted. It may be the first or a later line of a directive.
    pub fn of_line(line: &str) -> Option<Self> {
        let sentinel =
            regex!(r"(?i)^\s*(?:#\s*pragma\s+|[!c*]\$)(omp|acc)([&+]|\b)").captures(line)?;
        let model = Model::from_word(&sentinel[1])?;
        let rest = &line[sentinel.get_match().end()..];

        if sentinel[2].is_empty() {
            Some(Self::parse(model, rest))
        } else {
            Some(Self::of_clauses(model, rest))
        }
    }

    /// A later line of a directive, which has only clauses.
    pub fn of_clauses(model: Model, text: &str) -> Self {
        Self {
            model,
            lines: 1..=1,
            constructs: Vec::new(),
            arguments: None,
            clauses: words(model, text).into(),
            is_end: false,
        }
    }

    /// Such as `target teams distribute`.
    pub fn name(&self) -> String {
        self.constructs.join(" ")
    }
}

impl Clause {
    /// The words that its arguments hold outside any brackets, up to their first colon. Those are
    /// its modifiers or, without a colon, keywords such as the `none` of `default(none)`.
    pub fn leading_words(&self) -> Vec<String> {
        let outside = self.outside_brackets();
        let leading = outside.split(':').next().unwrap_or_default();

        let words = regex!(r"(?-u)[a-z_]\w*").find_iter(leading);
        words.map(|word| word.as_str().to_owned()).collect()
    }

    /// What stands after its modifiers. A section has blanks between its brackets.
    pub fn list(&self) -> Vec<String> {
        let outside = self.outside_brackets();
        let list = outside.rsplit(':').next().unwrap_or_default();
        list.split(',').map(|item| item.trim().into()).collect()
    }

    pub fn has_modifiers(&self) -> bool {
        self.outside_brackets().contains(':')
    }

    /// Its arguments, with a blank for each letter that is inside brackets.
    pub fn outside_brackets(&self) -> String {
        let mut outside = String::new();
        let mut depth = 0_usize;

        for letter in self.arguments.or_empty().chars() {
            if matches!(letter, ')' | ']' | '}') {
                depth = depth.saturating_sub(1);
            }
            outside.push(if depth == 0 { letter } else { ' ' });
            if matches!(letter, '(' | '[' | '{') {
                depth += 1;
            }
        }
        outside
    }
}

/// Takes the words of one construct's name, such as `target enter data`.
fn take_construct(model: Model, words: &mut VecDeque<Clause>) -> Option<Clause> {
    let mut construct = words.pop_front()?;

    while construct.arguments.is_none()
        && let Some(next) =
            words.pop_front_if(|next| continues_name(model, &construct.name, &next.name))
    {
        construct.name = format!("{} {}", construct.name, next.name);
        construct.arguments = next.arguments;
    }
    Some(construct)
}

fn continues_name(model: Model, name: &str, next: &str) -> bool {
    match name {
        // OpenACC's `declare` is followed by clauses.
        "declare" => model == Model::Openmp,
        "begin" | "begin declare" | "cancellation" => true,
        "target" => matches!(next, "data" | "update" | "enter" | "exit"),
        "enter" | "exit" | "target enter" | "target exit" => next == "data",
        _ => false,
    }
}

/// The words outside parentheses, each with what it has in parentheses.
fn words(model: Model, text: &str) -> VecDeque<Clause> {
    let text = text.to_lowercase();
    let mut words = VecDeque::<Clause>::new();
    let mut depth = 0_usize;
    let mut opened_at = 0;

    for token in regex!(r"(?-u)[a-z_]\w*|[()]").find_iter(&text) {
        if token.as_str() == "(" {
            depth += 1;
            if depth == 1 {
                opened_at = token.end();
            }
        } else if token.as_str() == ")" {
            if depth == 1
                && let Some(last) = words.back_mut()
            {
                last.arguments = Some(text[opened_at..token.start()].trim().into());
            }
            depth = depth.saturating_sub(1);
        } else if depth == 0 {
            for name in without_omitted_blanks(model, token.as_str()) {
                words.push_back(Clause {
                    name: name.into(),
                    arguments: None,
                });
            }
        }
    }

    // A quoted line may end inside a clause.
    if depth > 0
        && let Some(last) = words.back_mut()
    {
        last.arguments = Some(text[opened_at..].trim().into());
    }
    words
}

/// Fortran lets one write `endparalleldo`. Any other word comes back whole.
fn without_omitted_blanks(model: Model, word: &str) -> Vec<&str> {
    let keyword = match model {
        Model::Openmp => regex!(
            "end|declare|target|teams|distribute|parallel|do|simd|loop|master|masked|taskloop|sections|workshare|single|critical|atomic|enter|exit|data|update"
        ),
        Model::Openacc => regex!("end|parallel|kernels|serial|loop|atomic|enter|exit|data"),
    };

    let parts: Vec<&str> = keyword.find_iter(word).map(|part| part.as_str()).collect();
    if parts.concat() == word {
        parts
    } else {
        vec![word]
    }
}
