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
        }
    }
}

/// What a finding is to be called. Most keep their names, so nothing is copied until it differs.
struct Name<'f> {
    finding: &'f Finding,
    position: usize,
    id: &'f str,
    title: Cow<'f, str>,
}

struct Renaming {
    position: usize,
    id: String,
    title: String,
}

/// Makes ids and titles unique.
pub fn tell_apart(findings: &mut [Arc<Finding>]) {
    let mut names = with_unique_ids(findings);

    names.sort_by_key(|name| &name.finding.plain_title);
    for same in names.chunk_by_mut(|a, b| a.finding.plain_title == b.finding.plain_title) {
        if same.len() > 1 {
            add_telling_traits(same);
        }
    }

    let renamings = names.into_iter().filter_map(Name::renaming).collect_vec();
    for renaming in renamings {
        let finding = Arc::make_mut(&mut findings[renaming.position]);
        finding.id = renaming.id;
        finding.title = renaming.title;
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

impl Name<'_> {
    /// None if the finding has this name already.
    fn renaming(self) -> Option<Renaming> {
        let finding = self.finding;
        if finding.id == self.id && finding.title == self.title {
            return None;
        }

        Some(Renaming {
            position: self.position,
            id: self.id.into(),
            title: self.title.into_owned(),
        })
    }
}
