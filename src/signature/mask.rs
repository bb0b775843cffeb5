//! Tells noise from identity, word by word.

use crate::text::regex;
use foldhash::HashSet;
use std::{ops::Range, sync::LazyLock};

crate::model::string_enum! {
    pub enum Noise { Time, Path, Kernel, Address, Host, Name, Number }
}

impl Noise {
    pub fn placeholder(self) -> &'static str {
        match self {
            Self::Time => "<time>",
            Self::Path => "<file>",
            Self::Kernel => "<kernel>",
            Self::Address => "<addr>",
            Self::Host => "<node>",
            Self::Name => "<name>",
            Self::Number => "<n>",
        }
    }
}

/// What to do with quoted identifiers.
#[derive(Clone, Copy, PartialEq)]
pub enum Names {
    /// They are the user's, unless they are words of the language or its runtime.
    Mask,
    /// They may be the tool's own.
    Keep,
}

/// The line with a placeholder for each piece of noise, plain quotes and single spaces.
pub fn masked(line: &str, names: Names) -> String {
    let mut result = String::with_capacity(line.len());
    let mut copied = 0;
    for (range, kind) in noise(line, names) {
        result.push_str(&line[copied..range.start]);
        result.push_str(kind.placeholder());
        copied = range.end;
    }
    result.push_str(&line[copied..]);
    itertools::join(
        result
            .replace(['‘', '’', '`', '“', '”'], "'")
            .split_whitespace(),
        " ",
    )
}

/// The stretches of one line that are noise, in order.
pub fn noise(line: &str, names: Names) -> Vec<(Range<usize>, Noise)> {
    let token = regex!(
        r#"(?x)
        (?:[0-9]{4}-[0-9]{2}-[0-9]{2}[T\ ])?[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?(?:Z|[+-][0-9]{2}:?[0-9]{2})?
        | (?:<[a-z]+>|[A-Z]:)?[A-Za-z0-9_$.+~@/\\\x{a1}-\x{2017}-]+(?::[0-9]+)*"#
    );
    let mut found = Vec::new();
    let mut quoted = if names == Names::Mask {
        quoted_names(line)
    } else {
        Vec::new()
    }
    .into_iter()
    .peekable();
    for token in token.find_iter(line) {
        while let Some(name) = quoted.next_if(|name| name.start <= token.start()) {
            found.push((name, Noise::Name));
        }
        if found
            .last()
            .is_some_and(|(last, _): &(Range<usize>, _)| last.end > token.start())
        {
            continue;
        }
        let end = quoted
            .peek()
            .map_or(token.end(), |name| name.start.min(token.end()));
        let word = line[token.start()..end].trim_end_matches(['.', '-']);
        classify(word, token.start(), &line[..token.start()], &mut found);
    }
    found.extend(quoted.map(|name| (name, Noise::Name)));
    found
}

fn classify(word: &str, start: usize, before: &str, found: &mut Vec<(Range<usize>, Noise)>) {
    let whole = start..start + word.len();
    if is_path(word) {
        return found.push((whole, Noise::Path));
    }
    if [
        "__omp_offloading_",
        "._omp_fn.",
        "$_omp_fn$",
        "$ck_L",
        "nvkernel_",
        ".omp_outlined",
    ]
    .iter()
    .any(|part| word.contains(part))
    {
        return found.push((whole, Noise::Kernel));
    }
    if !word.bytes().any(|b| b.is_ascii_digit()) {
        return;
    }
    if regex!(r"(?-u)^(?:[\d-]{10}[T ])?\d{1,2}:\d\d:\d\d").is_match(word) {
        return found.push((whole, Noise::Time));
    }
    // Codes are identity: `error 700`, `code: 0x1016`, `ftn-7991`, `#5633`.
    let label =
        before[before.floor_char_boundary(before.len().saturating_sub(24))..].to_lowercase();
    let is_code = regex!(
        r"(?-u)(?:\b(?:error|errno|err|code|status|signal|severe|rc|returns|openmp|openacc|fortran)[ :=(#]*|#)$"
    )
    .is_match(&label);
    if (is_code && word.len() <= 10)
        || regex!(r"(?-u)^(?:(?:ftn|CC|lib|ifx|icx)-\d+|[A-Z+]+-[A-Z]-\d+)").is_match(word)
    {
        return;
    }
    if regex!(r"(?-u)^(?:[a-z]{2,}-?\d{4,}|nid\d+|node-?\d+)(?:\.[a-z.]+)?(?::\d+)*$")
        .is_match(word)
        && !word.starts_with("gfx")
    {
        return found.push((whole, Noise::Host));
    }
    if regex!(r"(?-u)^\d+-bit").is_match(word) {
        return;
    }
    // A number that is part of a name, as in `fort2`, `sm_80` or `i128`, stays.
    for piece in regex!(
        r"(?-u)0x[0-9a-fA-F]+|\d+(?:\.\d+)*(?:[eE][+-]?\d+)?[A-Za-z0-9_]*|[A-Za-z_$][A-Za-z0-9_$]*"
    )
    .find_iter(word)
    {
        let text = piece.as_str();
        let is_hex = text.len() >= 8
            && text.bytes().all(|b| b.is_ascii_hexdigit())
            && text.bytes().any(|b| b.is_ascii_digit());
        let is_decimal = text.bytes().all(|b| b.is_ascii_digit());
        let kind = if text.starts_with("0x") || (is_hex && !is_decimal) {
            Noise::Address
        } else if text.starts_with(|c: char| c.is_ascii_digit()) {
            Noise::Number
        } else {
            continue;
        };
        let sign = usize::from(piece.start() == 1 && word.starts_with('-'));
        found.push((start + piece.start() - sign..start + piece.end(), kind));
    }
}

fn is_path(word: &str) -> bool {
    if !word.contains(['/', '\\', '.']) {
        return false;
    }
    let file = regex!(
        r"(?i-u)[\w+@-]\.(?:c|cc|cpp|cxx|cu|h|hpp|inc|def|f|for|f77|f90|f95|f03|f08|fh|fpp|mod|o|obj|s|ll|bc|ptx|cubin|img|out|exe|x|run)(?::\d+)*$"
    );
    // `and/or` and `I/O` are words.
    file.is_match(word)
        || regex!(r"(?-u)^(?:<[a-z]+>|[A-Z]:|\.{1,2}|~|\$\w+)?[/\\][\w.]|\w/[\w.+-]+/\w")
            .is_match(word)
}

/// The insides of quotes that hold something of the user's.
fn quoted_names(line: &str) -> Vec<Range<usize>> {
    let quotes = regex!(
        r#"(?:^|[^A-Za-z0-9])(?:‘([^’]{1,300})’|['`]([^']{1,300})'|"([^"]{1,300})"|“([^”]{1,300})”)"#
    );
    let insides = quotes
        .captures_iter(line)
        .filter_map(|found| found.iter().skip(1).flatten().next());
    insides
        .filter(|inside| is_users(inside.as_str(), &line[..inside.start()]))
        .map(|inside| inside.range())
        .collect()
}

fn is_users(quoted: &str, before: &str) -> bool {
    if is_runtime_name(quoted) || is_path(quoted) || quoted.starts_with(['#', '!', '-']) {
        return false;
    }
    let before = &before[before.floor_char_boundary(before.len().saturating_sub(24))..];
    let introduced = regex!(
        r"(?i)(?:variable|symbol|item|object|array|function|procedure|subroutine|module|argument|member|component|named) \W$"
    );
    if introduced.is_match(before) {
        return true;
    }
    if regex!(r"(?i)(?:instruction|intrinsic|opcode) \W$").is_match(before) {
        return false;
    }
    let words = quoted.split(|c: char| !c.is_alphanumeric() && c != '_');
    let mut words = words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()));
    let is_sentence = quoted.split(' ').count() > 2
        && quoted
            .chars()
            .all(|c| c.is_alphabetic() || " ,.".contains(c));
    !is_sentence && words.any(|word| !is_feature(word))
}

pub fn is_language_word(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| vocabulary(include_str!("rules/language-words.txt")).collect());
    WORDS.contains(word.to_lowercase().as_str())
}

/// Whether a word names something of OpenMP, OpenACC or a base language, rather than something of the user's.
pub fn is_feature(word: &str) -> bool {
    is_language_word(word) || is_runtime_name(word)
}

/// Whether a symbol belongs to a runtime library or was made by the compiler.
pub fn is_runtime_name(symbol: &str) -> bool {
    static NAMES: LazyLock<Vec<&str>> =
        LazyLock::new(|| vocabulary(include_str!("rules/runtime-names.txt")).collect());
    let is_module_procedure = symbol.contains("_MOD_")
        && !symbol.starts_with("__omp_lib")
        && !symbol.starts_with("__openacc");
    !is_module_procedure
        && NAMES.iter().any(|name| match name.strip_suffix('*') {
            Some(prefix) => symbol.starts_with(prefix),
            None => symbol == *name,
        })
}

fn vocabulary(file: &str) -> impl Iterator<Item = &str> {
    file.lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace)
}
