//! Gives findings their ids and titles, and makes both unique within a campaign.

use super::{Finding, finding::SHORT_ID, grouping::Grouping, groups::GroupKey};
use crate::text;
use foldhash::HashMap;
use itertools::Itertools;
use std::{borrow::Cow, sync::Arc};

const FULL_ID: usize = 16;

/// An id depends only on what the group's runs have in common, so it is the same for everybody who
/// has the same rules.
pub fn full_id(Grouping { index, groups }: Grouping, key: GroupKey) -> String {
    let signature = key.signature().map_or("", |id| &index.signature(id).id);
    let scope = match key {
        GroupKey::Cause(_) => String::new(),
        GroupKey::Symptom {
            program, compiler, ..
        } => {
            let compiler = index.labels.toolchain(compiler).compiler.to_lowercase();
            format!("{}\n{compiler}", index.programs.name(program))
        }
        GroupKey::SplitOut { program, .. } => index.programs.name(program).into(),
        GroupKey::Curated(id) => groups.curated.get(id).finding.name.clone(),
    };

    text::sha256(format!("{signature}\n{scope}"))[..FULL_ID].into()
}

/// A title leads with what tells it apart: the program for a symptom, and otherwise the cause.
pub fn title(Grouping { index, groups }: Grouping, keys: &[GroupKey]) -> String {
    let mut title = match keys[0] {
        GroupKey::Cause(signature) => index.signature(signature).title.clone(),
        GroupKey::Symptom {
            signature, program, ..
        }
        | GroupKey::SplitOut { signature, program } => {
            let name = index.programs.short_name(program);
            format!("{name}: {}", index.wording(signature, program).title)
        }
        GroupKey::Curated(id) => groups.curated.get(id).finding.title.clone(),
    };

    if keys.len() > 1 {
        title += &format!(" (+{} merged)", keys.len() - 1);
    }
    text::one_line(&title)
}

/// Whether two lists have the same findings in the same order, so that their names can stay.
pub fn are_the_same(new: &[Arc<Finding>], old: &[Arc<Finding>]) -> bool {
    let is_same = |(new, old): (&Arc<Finding>, &Arc<Finding>)| {
        new.full_id == old.full_id && new.plain_title == old.plain_title
    };
    new.len() == old.len() && new.iter().zip(old).all(is_same)
}

pub fn copy_names(new: &mut [Arc<Finding>], old: &[Arc<Finding>]) {
    for (new, old) in new.iter_mut().zip(old) {
        if !Arc::ptr_eq(new, old) {
            let new = Arc::make_mut(new);
            new.id.clone_from(&old.id);
            new.title.clone_from(&old.title);
            new.distinct_from = old.distinct_from;
        }
    }
}

/// What a finding is to be called. Most keep their names, so nothing is copied until it differs.
struct Name<'f> {
    finding: &'f Finding,
    position: usize,
    id: &'f str,
    title: Cow<'f, str>,
    distinct_from: usize,
}

struct Renaming {
    position: usize,
    id: String,
    title: String,
    distinct_from: usize,
}

/// Makes ids and titles unique, and notes where each title starts to be.
pub fn tell_apart(findings: &mut [Arc<Finding>]) {
    let mut names = with_unique_ids(findings);

    names.sort_by_key(|name| &name.finding.plain_title);
    for same in names.chunk_by_mut(|a, b| a.finding.plain_title == b.finding.plain_title) {
        if same.len() > 1 {
            add_telling_traits(same);
        }
    }
    note_first_differences(&mut names);

    let renamings = names.into_iter().filter_map(Name::renaming).collect_vec();
    for renaming in renamings {
        let finding = Arc::make_mut(&mut findings[renaming.position]);
        finding.id = renaming.id;
        finding.title = renaming.title;
        finding.distinct_from = renaming.distinct_from;
    }
}

fn with_unique_ids(findings: &[Arc<Finding>]) -> Vec<Name<'_>> {
    let mut uses = HashMap::<&str, usize>::default();
    for finding in findings {
        *uses.entry(&finding.full_id[..SHORT_ID]).or_default() += 1;
    }

    let mut names = Vec::with_capacity(findings.len());
    for (position, finding) in findings.iter().enumerate() {
        let short_id = &finding.full_id[..SHORT_ID];
        names.push(Name {
            finding,
            position,
            id: if uses[short_id] > 1 {
                &finding.full_id
            } else {
                short_id
            },
            title: Cow::from(&finding.plain_title),
            distinct_from: 0,
        });
    }
    names
}

/// Adds to equal titles the first of these traits in which all their findings differ.
fn add_telling_traits(names: &mut [Name]) {
    let traits: [fn(&Name) -> String; 4] = [
        |name| name.finding.fails_on(),
        |name| {
            let signature = name.finding.signatures.first();
            signature
                .map(|signature| signature.component.clone())
                .unwrap_or_default()
        },
        |name| name.finding.outcome.to_string(),
        |name| name.id.into(),
    ];

    for trait_of in traits {
        let values = names.iter().map(trait_of).collect_vec();
        if values.iter().all_unique() && !values.iter().any(String::is_empty) {
            for (name, value) in names.iter_mut().zip(values) {
                *name.title.to_mut() += &format!(" [{value}]");
            }
            return;
        }
    }
}

/// `names` are in the order of their titles. Only findings of one outcome and the same compilers
/// are compared, since the list's other columns tell the rest apart.
fn note_first_differences(names: &mut [Name]) {
    names.sort_by_key(|name| (name.finding.outcome, &name.finding.compilers));

    for next in 1..names.len() {
        let [a, b] = &mut names[next - 1..=next] else {
            continue;
        };
        if a.finding.outcome != b.finding.outcome || a.finding.compilers != b.finding.compilers {
            continue;
        }

        let pairs = a.title.chars().zip(b.title.chars());
        let shared = pairs.take_while(|(x, y)| x == y).count();
        a.distinct_from = a.distinct_from.max(shared);
        b.distinct_from = shared;
    }
}

impl Name<'_> {
    /// None if the finding has this name already.
    fn renaming(self) -> Option<Renaming> {
        let finding = self.finding;
        if finding.id == self.id
            && finding.title == self.title
            && finding.distinct_from == self.distinct_from
        {
            return None;
        }

        Some(Renaming {
            position: self.position,
            id: self.id.into(),
            title: self.title.into_owned(),
            distinct_from: self.distinct_from,
        })
    }
}
