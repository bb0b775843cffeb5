//! The OpenMP and OpenACC directives of a program.

use crate::{model::Model, text::regex};

/// The words of each directive, in lower case and without their arguments.
pub fn directive_words(text: &str) -> Vec<Vec<String>> {
    let argument_or_comment = regex!(r"\([^()]*(?:\([^()]*\)[^()]*)*\)|//.*|/\*.*");
    let bare = argument_or_comment.replace_all(text, " ").to_lowercase();

    let directive = regex!(r"(?m)^\s*(?:#\s*pragma\s+|[!c*]\$)(?:omp|acc)&?(.*)");
    let words = |found: regex::Captures| found[1].split([' ', ',']).map(String::from).collect();
    directive.captures_iter(&bare).map(words).collect()
}

/// OpenACC if it has any such directive, and otherwise OpenMP.
pub fn model_of(text: &str) -> Model {
    if regex!(r"(?im)^\s*(?:#\s*pragma\s+|[!c*]\$)acc\b").is_match(text) {
        Model::Openacc
    } else {
        Model::Openmp
    }
}
