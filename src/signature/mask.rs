//! Finds the noise in a message: the words that differ between two runs of one defect, such as
//! paths, addresses and the program's own names.

use super::quotes;
use super::vocabulary::{is_feature, is_language_word, is_runtime_name};
use crate::text;
use regex::regex;
use std::ops::Range;

/// How many bytes before a word may say what kind of word it is.
const INTRODUCTION: usize = 24;

const LONGEST_ERROR_CODE: usize = 10;

/// Hexadecimal digits without `0x` are an address from this length on.
const SHORTEST_BARE_ADDRESS: usize = 8;

/// What compilers put into the names of the kernels that they make.
const KERNEL_MARKS: [&str; 6] = [
    "__omp_offloading_",
    "._omp_fn.",
    "$_omp_fn$",
    "$ck_L",
    "nvkernel_",
    ".omp_outlined",
];

/// A stretch of a line that is noise.
pub struct Noise {
    pub range: Range<usize>,
    pub kind: NoiseKind,
}

/// A sort of word that differs between two runs of one defect.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum NoiseKind {
    Time,
    Path,
    Kernel,
    Address,
    Host,
    Name,
    Number,
}

impl NoiseKind {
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
pub enum QuotedNames {
    /// They are the user's, unless they are words of the language or its runtime.
    Mask,
    /// They may be the tool's own.
    Keep,
}

/// The line with a placeholder for each piece of noise, plain quotes and single spaces.
pub fn masked(line: &str, names: QuotedNames) -> String {
    with_placeholders(line, noise(line, names))
}

/// The line as a title. It keeps its numbers and names, without which it may make no sense.
pub fn readable(line: &str) -> String {
    let mut noise = noise(line, QuotedNames::Keep);
    noise.retain(|noise| noise.kind != NoiseKind::Number);
    with_placeholders(line, noise)
}

fn with_placeholders(line: &str, noise: Vec<Noise>) -> String {
    let mut result = String::with_capacity(line.len());
    let mut copied = 0;
    for Noise { range, kind } in noise {
        result.push_str(&line[copied..range.start]);
        result.push_str(kind.placeholder());
        copied = range.end;
    }
    result.push_str(&line[copied..]);

    let plainly_quoted = result.replace(['‘', '’', '`', '“', '”'], "'");
    text::single_spaced(&plainly_quoted)
}

/// The noise of one line, in order.
pub fn noise(line: &str, names: QuotedNames) -> Vec<Noise> {
    let tokens = regex!(
        r"(?x)
          (?:[0-9]{4}-[0-9]{2}-[0-9]{2}[T\ ])?           # a time, perhaps after a date
          [0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?
          (?:Z|[+-][0-9]{2}:?[0-9]{2})?
        | (?:<[a-z]+>|[A-Z]:)?                           # a word, or a path with its line
          [A-Za-z0-9_$.+~@/\\\x{a1}-\x{2017}-]+
          (?::[0-9]+)*"
    );
    let quoted = match names {
        QuotedNames::Mask => quoted_names(line),
        QuotedNames::Keep => Vec::new(),
    };

    let mut quoted = quoted.into_iter().peekable();
    let mut found: Vec<Noise> = Vec::new();
    for token in tokens.find_iter(line) {
        while let Some(name) = quoted.next_if(|name| name.range.start <= token.start()) {
            found.push(name);
        }
        let is_inside_quotes = found
            .last()
            .is_some_and(|last| last.range.end > token.start());
        if is_inside_quotes {
            continue;
        }

        let next_name = quoted.peek().map_or(line.len(), |name| name.range.start);
        let word = line[token.start()..token.end().min(next_name)].trim_end_matches(['.', '-']);
        add_noise_of_word(word, &line[..token.start()], &mut found);
    }

    found.extend(quoted);
    found
}

/// `before` is all of the line up to the word.
fn add_noise_of_word(word: &str, before: &str, found: &mut Vec<Noise>) {
    let start = before.len();
    let whole = |kind| Noise {
        range: start..start + word.len(),
        kind,
    };

    // The slash in `LOGICAL(4)/INTEGER(4)` starts no path.
    if is_path(word) && !before.ends_with(')') {
        found.push(whole(NoiseKind::Path));
    } else if KERNEL_MARKS.iter().any(|mark| word.contains(mark)) {
        found.push(whole(NoiseKind::Kernel));
    } else if !word.bytes().any(|byte| byte.is_ascii_digit()) {
        // A plain word is part of the message.
    } else if regex!(r"(?-u)^(?:[\d-]{10}[T ])?\d{1,2}:\d\d:\d\d").is_match(word) {
        found.push(whole(NoiseKind::Time));
    } else if is_meaningful_number(word, before) {
        // It tells one defect from another.
    } else if is_node_name(word) {
        found.push(whole(NoiseKind::Host));
    } else {
        add_numbers(word, start, found);
    }
}

/// Such as the last word of `error 700`, `code: 0x1016`, `ftn-7991`, `#5633` or `a 128-bit`.
fn is_meaningful_number(word: &str, before: &str) -> bool {
    let announces_code = regex!(
        r"(?x-u)(?:
            \b(?:error|errno|err|code|status|signal|severe|rc|returns|openmp|openacc|fortran)
            [\x20:=(\#]*
          | \#
        )$"
    );
    let introduction = text::tail(before, INTRODUCTION).to_lowercase();
    let is_announced = word.len() <= LONGEST_ERROR_CODE && announces_code.is_match(&introduction);

    let stands_alone = regex!(r"(?-u)^(?:(?:ftn|CC|lib|ifx|icx)-\d+|[A-Z+]+-[A-Z]-\d+|\d+-bit)");
    is_announced || stands_alone.is_match(word)
}

fn is_node_name(word: &str) -> bool {
    let node = regex!(
        r"(?x-u)^(?: [a-z]{2,}-?\d{4,} | nid\d+ | node-?\d+ | x\d+c\d+s\d+b\d+n\d+ )
          (?:\.[a-z.]+)? (?::\d+)* $"
    );
    node.is_match(word) && !word.starts_with("gfx")
}

/// A number that is part of a name, as in `fort2`, `sm_80` or `i128`, is no noise.
fn add_numbers(word: &str, start: usize, found: &mut Vec<Noise>) {
    let pieces = regex!(
        r"(?x-u) 0x[0-9a-fA-F]+
        | \d+ (?:\.\d+)* (?:[eE][+-]?\d+)? [A-Za-z0-9_]*
        | [A-Za-z_$][A-Za-z0-9_$]*"
    );

    for piece in pieces.find_iter(word) {
        let kind = if is_address(piece.as_str()) {
            NoiseKind::Address
        } else if piece.as_str().starts_with(|c: char| c.is_ascii_digit()) {
            NoiseKind::Number
        } else {
            continue;
        };

        let has_sign = piece.start() == 1 && word.starts_with('-');
        let from = if has_sign { 0 } else { piece.start() };
        found.push(Noise {
            range: start + from..start + piece.end(),
            kind,
        });
    }
}

fn is_address(piece: &str) -> bool {
    let digits = piece.bytes().filter(u8::is_ascii_digit).count();
    let mixes_digits_and_letters = digits > 0 && digits < piece.len();
    let is_bare_address = piece.len() >= SHORTEST_BARE_ADDRESS
        && mixes_digits_and_letters
        && piece.bytes().all(|byte| byte.is_ascii_hexdigit());

    piece.starts_with("0x") || is_bare_address
}

fn is_path(word: &str) -> bool {
    if !word.contains(['/', '\\', '.']) {
        return false;
    }

    let file_name = regex!(
        r"(?ix-u)[\w+@-]\.
        (?: c|cc|cpp|cxx|cu|h|hpp|inc|def|f|for|f77|f90|f95|f03|f08|fh|fpp|mod
          | o|obj|s|ll|bc|ptx|cubin|img|out|exe|x|run )
        (?::\d+)*$"
    );
    // One slash inside a word is not enough: `and/or` and `I/O` are words.
    let folders = regex!(r"(?-u)^(?:<[a-z]+>|[A-Z]:|\.{1,2}|~|\$\w+)?[/\\][\w.]|\w/[\w.+-]+/\w");
    let lists_constructs = || {
        word.split(['/', '-'])
            .filter(|part| is_language_word(part))
            .count()
            > 1
            && !word.starts_with(['/', '.'])
    };
    file_name.is_match(word) || (folders.is_match(word) && !lists_constructs())
}

/// The insides of the quotes that hold something of the user's.
fn quoted_names(line: &str) -> Vec<Noise> {
    let mut names = Vec::new();
    for inside in quotes::insides(line) {
        if is_users(&line[inside.clone()], &line[..inside.start]) {
            names.push(Noise {
                range: inside,
                kind: NoiseKind::Name,
            });
        }
    }
    names
}

fn is_users(quoted: &str, before: &str) -> bool {
    if is_runtime_name(quoted) || is_path(quoted) || quoted.starts_with(['#', '!', '-']) {
        return false;
    }

    let is_fortran_operator = regex!(r"^\.[A-Za-z]{2,4}\.$").is_match(quoted);
    if is_fortran_operator {
        return false;
    }

    let introduction = text::tail(before, INTRODUCTION);
    let announces_name = regex!(
        r"(?ix)(?: variable | symbol | item | object | array | function | procedure | subroutine
                 | module | argument | member | component | named )\x20\W$"
    );
    if announces_name.is_match(introduction) {
        return true;
    }
    if regex!(r"(?i)(?:instruction|intrinsic|opcode) \W$").is_match(introduction) {
        return false;
    }

    let is_sentence = quoted.split(' ').count() > 2
        && quoted
            .chars()
            .all(|c| c.is_alphabetic() || " ,.".contains(c));
    let mut identifiers = quoted
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()));
    !is_sentence && identifiers.any(|word| !is_feature(word))
}
