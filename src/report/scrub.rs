//! Replaces what must not leave the site. The same thing always gets the same placeholder, and placeholders are shell words.

use crate::{signature::mask, text::regex};
use indexmap::IndexMap;
use itertools::Itertools;
use regex::{Captures, Regex};
use std::cmp::Reverse;

/// Names that identify nobody, and that programs and commands need.
const GENERIC: &str = "root user users admin test tests build runner main src bin lib tmp home scratch shared local generic localhost \
    node login linux gcc llvm clang cuda rocm spack repro max min sum data projects project apps software modules opt proj unknown";

const SECRET: &str = r#"(?i)\b(\w*(?:token|secret|passw(?:or)?d|passphrase|credential|api_?key|access_?key|private_?key|licen[cs]e_?(?:file|key)|auth\b|_key\b|_pat\b)\w*)=("[^"\n]*"|'[^'\n]*'|[^\s;'"]+)"#;

#[derive(Default)]
pub struct Scrubber {
    /// What is replaced, and by what.
    known: IndexMap<String, String>,
    pattern: Option<Regex>,
}

impl Scrubber {
    /// Learns from all the text that will be shown. `sources` are the programs among it.
    pub fn learn(
        texts: &[&str],
        sources: &str,
        user: &str,
        home: Option<&str>,
        nodes: &[&str],
        site_patterns: &[String],
    ) -> Self {
        let mut scrubber = Self::default();
        let all = |pattern: &'static Regex| {
            texts
                .iter()
                .flat_map(move |text| pattern.captures_iter(text))
        };
        for pattern in site_patterns.iter().flat_map(|pattern| Regex::new(pattern)) {
            texts
                .iter()
                .flat_map(|text| pattern.find_iter(text))
                .for_each(|found| scrubber.add(found.as_str(), "REDACTED"));
        }
        // In a program, `next_token=...` is code.
        for found in all(regex!(SECRET))
            .filter(|found| !sources.contains(&found[0]) || found[1] == found[1].to_uppercase())
        {
            let value = found[2].trim_matches(['"', '\'']);
            if !value.starts_with('$') {
                scrubber.add(
                    if value.len() < 6 { &found[0] } else { value },
                    &if value.len() < 6 {
                        format!("{}=SECRET", &found[1])
                    } else {
                        "SECRET".into()
                    },
                );
            }
        }
        for found in all(regex!(
            r"\b(gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|AKIA[0-9A-Z]{16})|://[^/\s:]+:([^@\s/]+)@|Bearer ([\w.~+/=-]{12,})"
        )) {
            found
                .iter()
                .skip(1)
                .flatten()
                .for_each(|secret| scrubber.add(secret.as_str(), "SECRET"));
        }

        let homes = regex!(
            r"(?:^|[^\w.$}/-]|-[ILB])((?:/[\w.-]+){0,2}?/(?:homes?\d*|[Uu]sers?|nethome|[\w-]+_home\d*|g/g\d+|global/u\d)(?:/[a-z])?/([\w][\w.-]*[\w]))"
        );
        let scratch = regex!(
            r"(?:^|[^\w.$}/-]|-[ILB])((?:/[\w.-]+){0,3}?/(?:[a-z]*scratch\d*(?:/sd)?|p/lustre\d*|p/vast\d*|usr/workspace|usr/WS\d|work\d)(?:/[a-z])?/([\w][\w.-]*[\w]))"
        );
        let (homes, scratch) = (all(homes).collect_vec(), all(scratch).collect_vec());
        // Somebody's scratch folder may be named after anything, so the programs' own words are spared.
        let revealed = homes
            .iter()
            .chain(scratch.iter().filter(|found| !sources.contains(&found[2])))
            .map(|found| found[2].to_owned());
        [user.to_owned()]
            .into_iter()
            .chain(revealed)
            .for_each(|name| scrubber.add_name(&name, "USER"));
        let own_home =
            home.filter(|home| home.len() > 1 && texts.iter().any(|text| text.contains(home)));
        let homes = own_home.into_iter().chain(
            homes
                .iter()
                .filter_map(|found| Some(found.get(1)?.as_str())),
        );
        for (folders, variable) in [
            (homes.collect_vec(), "HOME"),
            (
                scratch
                    .iter()
                    .filter_map(|found| Some(found.get(1)?.as_str()))
                    .collect(),
                "SCRATCH",
            ),
        ] {
            for (number, folder) in folders.into_iter().unique().enumerate() {
                scrubber.known.insert(
                    folder.into(),
                    if number == 0 {
                        format!("${variable}")
                    } else {
                        format!("${variable}{}", number + 1)
                    },
                );
            }
        }

        let projects = regex!(
            r"(?:\s-A ?|--account[= ]|--bank[= ]|--project[= ]|(?:ACCOUNT|PROJECT|PROJECT_ID|PROJID)=|/(?:projects?|proj|cdirs|lustre/orion|gpfs/alpine\d*|gpfs/wolf\d*)/)([A-Za-z][\w-]+)"
        );
        all(projects)
            .filter(|found| !sources.contains(&found[1]) || found[1].contains(char::is_numeric))
            .for_each(|found| scrubber.add_name(&found[1], "PROJECT"));
        let in_messages = regex!(
            r"\bON (\S+) CANCELLED|srun: error: ([\w.-]+): task|\b(nid\d{3,})\b|\[([a-z][\w.-]+):\d{3,}\]|(?:--nodelist[= ]|\bsrun .*-w )([\w.-]+)"
        );
        let in_messages = all(in_messages)
            .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str()))
            .collect_vec();
        for node in nodes
            .iter()
            .copied()
            .chain(in_messages)
            .filter_map(|node| node.split([':', '.']).next())
        {
            scrubber.add_name(node, "NODE");
        }

        let longest_first = scrubber
            .known
            .keys()
            .sorted_by_key(|text| Reverse(text.len()));
        let alternatives = longest_first
            .map(|text| {
                if scrubber.is_name(text) {
                    format!(
                        r"(?i:{})(?:\.[a-z][\w-]*){{2,}}|(?i:{0})",
                        regex::escape(text)
                    )
                } else {
                    regex::escape(text)
                }
            })
            .join("|");
        scrubber.pattern = (!alternatives.is_empty())
            .then(|| {
                regex::RegexBuilder::new(&alternatives)
                    .size_limit(1 << 28)
                    .build()
                    .ok()
            })
            .flatten();
        scrubber
    }

    fn add(&mut self, text: &str, kind: &str) {
        let number = self
            .known
            .values()
            .filter(|placeholder| placeholder.starts_with(kind))
            .count()
            + 1;
        if !text.is_empty() {
            self.known
                .entry(text.into())
                .or_insert(format!("{kind}{number}"));
        }
    }

    fn add_name(&mut self, name: &str, kind: &str) {
        let name = name.to_lowercase();
        if name.len() >= 3
            && !GENERIC.split_whitespace().any(|generic| generic == name)
            && !mask::is_feature(&name)
        {
            self.add(&name, kind);
        }
    }

    fn is_name(&self, text: &str) -> bool {
        self.known.get(text).is_some_and(|placeholder| {
            ["USER", "NODE", "PROJECT"]
                .iter()
                .any(|kind| placeholder.starts_with(kind))
        })
    }

    /// Each piece of `text` that is replaced, with its placeholder.
    fn replacement<'t>(&self, text: &'t str, found: &Captures<'t>) -> Option<(&'t str, &str)> {
        let whole = found.get(0)?;
        let lower = whole.as_str().to_lowercase();
        // A node's name may come with its domain.
        let (known, placeholder) = self.known.get_key_value(whole.as_str()).or_else(|| {
            self.known
                .iter()
                .filter(|(known, _)| lower.starts_with(*known))
                .max_by_key(|(known, _)| known.len())
        })?;
        let (before, after) = (&text[..whole.start()], &text[whole.end()..]);
        let inside_a_word =
            before.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic);
        let is_spared = match placeholder.starts_with('$') {
            true => {
                after.starts_with(|c: char| c.is_alphanumeric() || c == '_')
                    || (before.ends_with(char::is_alphanumeric)
                        && !regex!(r"-[ILB]$").is_match(
                            &before[before.floor_char_boundary(before.len().saturating_sub(2))..],
                        ))
            }
            false => self.is_name(known) && inside_a_word && known.len() < 6,
        };
        (!is_spared).then_some((whole.as_str(), placeholder))
    }

    pub fn scrub(&self, text: &str) -> String {
        let Some(pattern) = &self.pattern else {
            return text.into();
        };
        let replace = |found: &Captures| match self.replacement(text, found) {
            Some((_, placeholder)) => placeholder.to_owned(),
            // A folder that is only the start of another's name may still hold a user's.
            None if found[0].starts_with('/') => format!("/{}", self.scrub(&found[0][1..])),
            None => found[0].into(),
        };
        pattern.replace_all(text, replace).into()
    }

    /// The replacements that show in scrubbed text. Secrets are not repeated.
    pub fn used_in(&self, scrubbed: &str) -> Vec<(String, String)> {
        let used = self
            .known
            .iter()
            .filter(|(_, placeholder)| scrubbed.contains(*placeholder));
        used.map(|(text, placeholder)| {
            (
                if placeholder.contains("SECRET") {
                    "a secret".into()
                } else {
                    text.clone()
                },
                placeholder.clone(),
            )
        })
        .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_thing_gets_the_same_placeholder() {
        let text = "gcc -I/home/kimo/inc /lustre/orion/bio123/scratch/rvale/a.c # kimo, Kimo, rvale_build, /home/kimono\n\
            export API_TOKEN='s3cr3t value' N=4; srun -A bio123 on tuo17.site.example.org tuo17 s3cr3t value";
        let scrubber = Scrubber::learn(&[text], "", "root", None, &["tuo17"], &["N=\\d".into()]);
        assert_eq!(
            scrubber.scrub(text),
            "gcc -I$HOME/inc $SCRATCH/a.c # USER1, USER1, USER3_build, $HOME2\nexport API_TOKEN='SECRET1' REDACTED1; srun -A PROJECT1 on NODE1 NODE1 SECRET1"
        );
    }

    #[test]
    fn programs_keep_their_own_words() {
        let source = "int grid, next_token=lex(); return maxim;";
        let scrubber = Scrubber::learn(
            &[source, "/scratch/grid/t.c"],
            source,
            "max",
            None,
            &["generic"],
            &[],
        );
        assert_eq!(scrubber.scrub(source), source);
    }
}
