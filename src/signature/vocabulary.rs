//! Tells the words of the languages and their runtimes from a program's own names.

use foldhash::HashSet;
use std::sync::LazyLock;

const LANGUAGE_WORDS: &str = include_str!("rules/language-words.txt");
const RUNTIME_NAMES: &str = include_str!("rules/runtime-names.txt");
const MATHS_NAMES: &str = include_str!("rules/maths-names.txt");

/// The lists shape signatures as rules do, so they count in the rules' digest.
pub fn all_text() -> String {
    [LANGUAGE_WORDS, RUNTIME_NAMES, MATHS_NAMES].concat()
}

/// Whether a word names something of OpenMP, OpenACC or a base language.
pub fn is_feature(word: &str) -> bool {
    is_language_word(word) || is_runtime_name(word)
}

pub fn is_language_word(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| words(LANGUAGE_WORDS).collect());
    WORDS.contains(word.to_lowercase().as_str())
}

/// Whether a symbol belongs to a runtime library or was made by the compiler.
pub fn is_runtime_name(symbol: &str) -> bool {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| words(RUNTIME_NAMES).collect());

    // The procedures of a user's Fortran module look like the compiler's own symbols.
    let is_of_runtime_module = symbol.starts_with("__omp_lib") || symbol.starts_with("__openacc");
    if symbol.contains("_MOD_") && !is_of_runtime_module {
        return false;
    }

    let is_listed = NAMES.iter().any(|name| match name.split_once('*') {
        Some((start, end)) => symbol.starts_with(start) && symbol.ends_with(end),
        None => symbol == *name,
    });
    is_listed || is_maths_name(symbol)
}

fn is_maths_name(symbol: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| words(MATHS_NAMES).collect());

    let plain = symbol.strip_suffix(['f', 'l', 'q']).unwrap_or(symbol);
    NAMES.contains(symbol) || NAMES.contains(plain)
}

fn words(file: &str) -> impl Iterator<Item = &str> {
    file.lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace)
}
