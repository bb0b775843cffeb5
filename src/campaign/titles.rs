//! Titles that lead with what tells a finding apart.

use super::{Campaign, Finding, groups::Key, index::ProgramId};
use crate::text;
use itertools::Itertools;
use std::{borrow::Cow, sync::Arc};

impl Campaign {
    pub(super) fn title(&self, key: Key, merged: usize) -> String {
        let title = match key {
            Key::Declared(number) => self.groups.declared[number].finding.title.clone(),
            Key::Cause(signature) => self.index.signature(signature).title.clone(),
            Key::Symptom(signature, program, _) | Key::SplitOut(signature, program) => {
                format!(
                    "{}: {}",
                    self.short_name(program),
                    self.index.signature(signature).title
                )
            }
        };
        text::one_line(&if merged == 0 {
            title
        } else {
            format!("{title} (+{merged} merged)")
        })
    }

    /// The shortest end of a program's path that is unique.
    fn short_name(&self, program: ProgramId) -> &str {
        let name = self.index.program_name(program);
        let Some((_, file_name)) = name.rsplit_once('/') else {
            return name;
        };
        let namesakes = self
            .index
            .by_file_name
            .get(file_name)
            .into_iter()
            .flatten()
            .filter(|&&other| other != program);
        let others = namesakes
            .map(|&other| self.index.program_name(other))
            .collect_vec();
        let is_unique = |end: &&str| {
            self.index.program_id(&end[1..]).is_none()
                && !others.iter().any(|other| other.ends_with(end))
        };
        name.rmatch_indices('/')
            .map(|(slash, _)| &name[slash..])
            .find(is_unique)
            .map_or(name, |end| &end[1..])
    }
}

/// Makes ids and titles unique, and notes where each title starts to be.
pub fn tell_apart(findings: &mut [Arc<Finding>]) {
    let numbers = 0..findings.len();
    let mut ids = findings
        .iter()
        .map(|finding| &finding.full_id[..8])
        .collect_vec();
    let mut seen = foldhash::HashSet::with_capacity_and_hasher(ids.len(), Default::default());
    let clashing = ids
        .iter()
        .copied()
        .filter(|id| !seen.insert(*id))
        .collect_vec();
    numbers
        .clone()
        .filter(|&number| clashing.contains(&&findings[number].full_id[..8]))
        .for_each(|number| ids[number] = &findings[number].full_id);

    let mut titles = findings
        .iter()
        .map(|finding| Cow::from(&finding.plain_title))
        .collect_vec();
    let by_title = numbers
        .sorted_by_key(|&number| &findings[number].plain_title)
        .collect_vec();
    for same in by_title
        .chunk_by(|&a, &b| findings[a].plain_title == findings[b].plain_title)
        .filter(|same| same.len() > 1)
    {
        let component = |number: usize| {
            findings[number]
                .signatures
                .first()
                .map(|signature| signature.component.clone())
                .unwrap_or_default()
        };
        let traits: [&dyn Fn(usize) -> String; 4] = [
            &|number| findings[number].fails_on(),
            &component,
            &|number| findings[number].outcome.to_string(),
            &|number| ids[number].into(),
        ];
        let telling = traits.iter().find(|of| {
            same.iter().map(|&number| of(number)).all_unique()
                && same.iter().all(|&number| !of(number).is_empty())
        });
        same.iter().for_each(|&number| {
            *titles[number].to_mut() +=
                &format!(" [{}]", telling.map(|of| of(number)).unwrap_or_default())
        });
    }

    // The list's other columns tell findings of different outcomes or compilers apart.
    let columns = |number: usize| (findings[number].outcome, &findings[number].compilers);
    let mut distinct_from = vec![0; findings.len()];
    for (a, b) in by_title
        .iter()
        .copied()
        .sorted_by_key(|&number| columns(number))
        .tuple_windows()
        .filter(|&(a, b)| columns(a) == columns(b))
    {
        let shared = titles[a]
            .chars()
            .zip(titles[b].chars())
            .take_while(|(x, y)| x == y)
            .count();
        (distinct_from[a], distinct_from[b]) = (distinct_from[a].max(shared), shared);
    }
    let changed = itertools::izip!(0.., &*findings, ids, titles, distinct_from)
        .filter(|(_, finding, id, title, from)| {
            finding.id != *id || finding.title != *title || finding.distinct_from != *from
        })
        .map(|(number, _, id, title, from)| (number, (id.to_owned(), title.into_owned(), from)));
    for (number, new) in changed.collect::<Vec<(usize, _)>>() {
        let finding = Arc::make_mut(&mut findings[number]);
        (finding.id, finding.title, finding.distinct_from) = new;
    }
}
