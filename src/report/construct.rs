//! The OpenMP or OpenACC construct that a report's title names.

use super::Subject;
use crate::{signature::is_language_word, source::Source, text::Words};
use itertools::Itertools;

/// Most programs have these words, so they do not tell one bug from another.
const COMMON_WORDS: Words = Words(
    "target teams distribute parallel for do loop map copy copyin copyout \
    end data num_gangs serial kernels routine seq declare shared private num_threads num_teams \
    thread_limit",
);

/// The words that make up the name of a combined construct.
const CONSTRUCT_WORDS: Words = Words("target teams distribute parallel for do loop serial kernels");

const MOST_DIFFERING_WORDS: usize = 2;
const MOST_UNCOMMON_WORDS: usize = 3;

/// What the program exercises, by the best evidence that there is.
pub fn of(subject: &Subject) -> Option<String> {
    if let Some(pointed_at) = &subject.quoted.explanation.construct
        && !COMMON_WORDS.contains(pointed_at)
    {
        return Some(pointed_at.clone());
    }

    let directives = directives_of(subject.source()?, subject);
    let words = directives.iter().flatten().unique().collect_vec();

    let control = subject
        .controls()
        .into_iter()
        .find_map(|control| control.source);
    let control_words = control
        .iter()
        .flat_map(|control| directives_of(control, subject))
        .flatten()
        .collect_vec();
    let lacking_in_control = words
        .iter()
        .filter(|word| !control_words.contains(word))
        .take(MOST_DIFFERING_WORDS)
        .join(" ");
    if !control_words.is_empty() && !lacking_in_control.is_empty() {
        return Some(lacking_in_control);
    }

    let uncommon = words
        .iter()
        .filter(|word| !COMMON_WORDS.contains(word))
        .take(MOST_UNCOMMON_WORDS)
        .join(" ");
    if !uncommon.is_empty() {
        return Some(uncommon);
    }

    // With nothing unusual in its directives, the program's name may say more.
    let longest = directives
        .iter()
        .map(|words| construct_name(words))
        .filter(|name| !name.is_empty())
        .max_by_key(String::len)?;
    Some(format!("{longest} in {}", subject.program()))
}

fn directives_of(source: &Source, subject: &Subject) -> Vec<Vec<String>> {
    let mut directives = Vec::new();

    for directive in source
        .main
        .outline(source.dialect(subject.run()))
        .directives
    {
        let mut words = directive.name().split(' ').map(String::from).collect_vec();
        words.extend(directive.clauses.into_iter().map(|clause| clause.name));

        words.retain(|word| is_language_word(word));

        // Half of the name of `enter data` or `exit data` would mean nothing in a title.
        if let Some(half) = words
            .windows(2)
            .position(|pair| matches!(&*pair[0], "enter" | "exit") && pair[1] == "data")
        {
            words[half] += " data";
            words.remove(half + 1);
        }
        directives.push(words);
    }
    directives
}

fn construct_name(words: &[String]) -> String {
    words
        .iter()
        .take_while(|word| CONSTRUCT_WORDS.contains(word))
        .join(" ")
}
