//! Finds what is private in the text of a report, and gives each thing a placeholder.

use super::{Placeholder, PrivateKind};
use crate::{signature, text::Words};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use regex::{Captures, Regex, regex};
use std::{collections::BTreeMap, sync::LazyLock};

/// Names that identify nobody, and that programs and commands need.
const GENERIC_NAMES: Words = Words(
    "root user users admin test tests build runner main src bin lib tmp \
    home scratch shared local generic localhost node login linux gcc llvm clang cuda rocm spack \
    repro max min sum data projects project apps software modules opt proj unknown",
);

/// A pattern for the name of a variable, a macro or an option that holds a secret.
const SECRET_NAME: &str = r"(?ix: \w* (?: token | secret | passw(?:or)?d | passphrase | credential | api[_-]?key | access_?key
    | private_?key | licen[cs]e_?(?:file|key) | auth\b | _key\b | _pat\b | _pass\b | _pwd\b ) \w* )";

/// A shorter name would match all over a program.
const SHORTEST_NAME: usize = 3;

/// A shorter secret is replaced only where it is assigned, for the same reason.
const SHORTEST_SECRET: usize = 6;

/// All that a report would show, and what we know to be private.
#[derive(Default)]
pub struct Exposure {
    pub texts: Vec<String>,
    /// The programs among the texts. Their own words must survive.
    pub sources: String,
    pub users: Vec<String>,
    pub home: Option<String>,
    pub nodes: IndexSet<String>,
    /// It comes last, so that it takes no number from the nodes that are shown.
    pub own_node: String,
    pub site_patterns: Vec<String>,
    /// Our own variables. A program that we ran may have printed their values.
    pub environment: BTreeMap<String, String>,
    /// Only secrets, and what the site's patterns match, are replaced.
    pub keeps_names: bool,
}

pub(super) fn placeholders(exposure: &Exposure) -> IndexMap<String, Placeholder> {
    let mut learner = Learner {
        exposure,
        placeholders: IndexMap::new(),
    };

    learner.find_site_patterns();
    learner.find_assigned_secrets();
    learner.find_tokens();
    learner.find_secrets_of_environment();
    if !exposure.keeps_names {
        learner.find_users_and_their_folders();
        learner.find_projects();
        learner.find_nodes();
    }
    learner.placeholders
}

struct Learner<'e> {
    exposure: &'e Exposure,
    placeholders: IndexMap<String, Placeholder>,
}

impl<'e> Learner<'e> {
    fn find_site_patterns(&mut self) {
        for pattern in self
            .exposure
            .site_patterns
            .iter()
            .flat_map(|text| Regex::new(text))
        {
            for found in self.matches(&pattern) {
                self.add(&found[0], PrivateKind::Redacted);
            }
        }
    }

    fn find_assigned_secrets(&mut self) {
        static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
            let value = r#"\\+"[^"\n]*"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s;'"]+"#;
            Regex::new(&format!(r"\b(?<name>{SECRET_NAME})=(?<value>{value})"))
                .expect("a valid pattern")
        });

        for found in self.matches(&ASSIGNMENT) {
            let name = &found["name"];
            let value = found["value"].trim_matches(['"', '\'', '\\']);

            // In a program, `next_token=...` is code.
            let is_code = self.is_in_sources(&found[0]) && name != name.to_uppercase();
            if is_code || value.starts_with('$') {
                continue;
            }

            if value.len() < SHORTEST_SECRET {
                self.add_numbered(
                    &found[0],
                    PrivateKind::Assignment,
                    &format!("{name}=SECRET"),
                );
            } else {
                self.add(value, PrivateKind::Secret);
            }
        }
    }

    fn find_secrets_of_environment(&mut self) {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&format!("^{SECRET_NAME}$")).expect("a valid pattern"));

        // Such a name may also hold a switch, as `TOKENIZERS_PARALLELISM=false` does.
        let is_plain_word = |value: &str| {
            value.len() < 2 * SHORTEST_SECRET
                && value.chars().all(|letter| letter.is_ascii_lowercase())
        };
        for (name, value) in &self.exposure.environment {
            if NAME.is_match(name)
                && value.len() >= SHORTEST_SECRET
                && !is_plain_word(value)
                && self.exposure.texts.iter().any(|text| text.contains(value))
            {
                self.add(value, PrivateKind::Secret);
            }
        }
    }

    /// Secrets that are known by their shape, or by their place in an address or a header.
    fn find_tokens(&mut self) {
        let token = regex!(
            r"(?x)\b(gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|AKIA[0-9A-Z]{16}
                    |hf_[A-Za-z0-9]{30,}|sk-[\w-]{20,}|xox[abp]-[\w-]{20,}|eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,})
            |://[^/\s:]+:([^@\s/]+)@
            |--[\w-]*(?:token|secret|passw(?:or)?d|api-?key)\ +[\x22']?([^\s\x22';$-][^\s\x22';]{5,})
              |Bearer\ ([\w.~+/=-]{12,})"
        );

        for secret in self.matches(token).iter().filter_map(first_group) {
            self.add(secret, PrivateKind::Secret);
        }
    }

    fn find_users_and_their_folders(&mut self) {
        let homes = self.matches(regex!(
            r"(?x)(?:^|[^\w.$}/-]|-[ILB])((?:/[\w.-]+){0,2}?
            /(?:homes?\d*|[Uu]sers?|nethome|[\w-]+_home\d*|g/g\d+|global/u\d)
            (?:/[a-z])?/(?<owner>[\w][\w.-]*[\w]))"
        ));
        let scratch_folders = self.matches(regex!(
            r"(?x)(?:^|[^\w.$}/-]|-[ILB])((?:/[\w.-]+){0,3}?
            /(?:[a-z]*scratch\d*(?:/sd)?|p/lustre\d*|p/vast\d*|usr/workspace|usr/WS\d|work\d)
            (?:/[a-z])?/(?<owner>[\w][\w.-]*[\w]))"
        ));

        for user in &self.exposure.users {
            self.add_name(user, PrivateKind::User);
        }
        for home in &homes {
            self.add_name(&home["owner"], PrivateKind::User);
        }
        for folder in &scratch_folders {
            // A scratch folder may be named after anything, so the programs' own words are spared.
            if !self.is_in_sources(&folder["owner"]) {
                self.add_name(&folder["owner"], PrivateKind::User);
            }
        }

        let other_homes = homes.iter().filter_map(first_group);
        self.add_folders("HOME", self.own_home().into_iter().chain(other_homes));
        self.add_folders("SCRATCH", scratch_folders.iter().filter_map(first_group));
    }

    /// The user's home folder, if the report mentions it.
    fn own_home(&self) -> Option<&'e str> {
        let home = self.exposure.home.as_deref()?;
        let is_mentioned = self.exposure.texts.iter().any(|text| text.contains(home));
        (is_mentioned && !matches!(home, "" | "/")).then_some(home)
    }

    fn find_projects(&mut self) {
        let project = regex!(
            r"(?x)(?:\s-A\ ?|--account[=\ ]|--bank[=\ ]|--project[=\ ]
            |(?:ACCOUNT|PROJECT|PROJECT_ID|PROJID)=
            |/(?:projects?|proj|cdirs|lustre/orion|gpfs/alpine\d*|gpfs/wolf\d*)/)
            ([A-Za-z][\w-]+)"
        );

        for name in self.matches(project).iter().filter_map(first_group) {
            if !self.is_in_sources(name) || name.contains(char::is_numeric) {
                self.add_name(name, PrivateKind::Project);
            }
        }
    }

    fn find_nodes(&mut self) {
        let in_messages = self.matches(regex!(
            r"(?x)\bON\ (\S+)\ CANCELLED|srun:\ error:\ ([\w.-]+):\ task|\b(nid\d{3,})\b
            |\[([a-z][\w.-]+):\d{3,}\]|(?:--nodelist[=\ ]|\bsrun\ .*-w\ )([\w.-]+)"
        ));

        let known = self
            .exposure
            .nodes
            .iter()
            .chain([&self.exposure.own_node])
            .map(String::as_str);
        for node in known.chain(in_messages.iter().filter_map(first_group)) {
            let without_domain = node.split([':', '.']).next().unwrap_or(node);
            self.add_name(without_domain, PrivateKind::Node);
        }
    }

    fn matches(&self, pattern: &Regex) -> Vec<Captures<'e>> {
        let texts = self.exposure.texts.iter();
        texts.flat_map(|text| pattern.captures_iter(text)).collect()
    }

    fn is_in_sources(&self, text: &str) -> bool {
        self.exposure.sources.contains(text)
    }

    fn add_name(&mut self, name: &str, kind: PrivateKind) {
        let name = name.to_lowercase();
        let is_generic = GENERIC_NAMES.contains(&name);
        if name.len() >= SHORTEST_NAME && !is_generic && !signature::is_feature(&name) {
            self.add(&name, kind);
        }
    }

    /// The first folder becomes `$HOME`, say, and the second `$HOME2`.
    fn add_folders<'f>(&mut self, variable: &str, folders: impl Iterator<Item = &'f str>) {
        for (number, folder) in (1..).zip(folders.unique()) {
            let text = match number {
                1 => format!("${variable}"),
                _ => format!("${variable}{number}"),
            };
            let placeholder = Placeholder {
                kind: PrivateKind::Folder,
                text,
            };
            self.placeholders.insert(folder.into(), placeholder);
        }
    }

    fn add(&mut self, original: &str, kind: PrivateKind) {
        self.add_numbered(original, kind, &kind.to_string());
    }

    fn add_numbered(&mut self, original: &str, kind: PrivateKind, stem: &str) {
        if original.is_empty() || self.placeholders.contains_key(original) {
            return;
        }

        let earlier = self
            .placeholders
            .values()
            .filter(|placeholder| placeholder.text.starts_with(stem))
            .count();
        let text = format!("{stem}{}", earlier + 1);
        self.placeholders
            .insert(original.into(), Placeholder { kind, text });
    }
}

fn first_group<'t>(found: &Captures<'t>) -> Option<&'t str> {
    let group = found.iter().skip(1).flatten().next()?;
    Some(group.as_str())
}
