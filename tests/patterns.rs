//! A built-in pattern is compiled on first use, which may be on a path that no other test takes.

use regex::Regex;
use std::fs;
use walkdir::WalkDir;

#[test]
fn every_pattern_in_the_source_compiles() {
    let literal = Regex::new(r##"(?s)regex!\(\s*(?:r#"(.*?)"#|r?"([^"]*)")"##).expect("a pattern");
    let mut count = 0;
    let mut mistakes = Vec::new();

    for entry in WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src"))
        .into_iter()
        .flatten()
    {
        let code = fs::read_to_string(entry.path()).unwrap_or_default();

        for found in literal.captures_iter(&code) {
            let (_, [pattern]) = found.extract();
            count += 1;
            if let Err(error) = Regex::new(pattern) {
                mistakes.push(format!("{}: {error}", entry.path().display()));
            }
        }
    }

    assert!(count > 100, "only {count} patterns were found");
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}
