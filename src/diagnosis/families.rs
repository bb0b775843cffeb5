//! Joins the findings that most likely have one cause.
//!
//! A wrong join may hide a bug behind another, so each way of joining asks for more than a likeness
//! of messages. A finding that is set aside is never joined with one that is not.

use super::{catalog::FeatureId, context::DiagnosisContext, propose::Explained, shared_feature};
use crate::{
    findings::{Family, Finding, SHORT_ID},
    index::ToolchainId,
    model::{Diagnosis, Outcome},
    parallel,
    signature::Kind,
    text,
};
use foldhash::HashMap;
use itertools::{Itertools, chain};
use regex::regex;
use std::{hash::Hash, sync::Arc};

/// The family that one finding has been put into.
#[derive(Clone, Default)]
pub struct Membership {
    /// None for a finding that stands alone.
    pub family: Option<Arc<Family>>,
    /// The feature that its family points to.
    pub feature: Option<FeatureId>,
}

/// One reason to think that some findings have one cause.
pub struct FamilyLink {
    /// Positions among the findings.
    pub members: Vec<usize>,
    pub title: String,
    pub reason: String,
    pub feature: Option<FeatureId>,
}

impl FamilyLink {
    fn new(members: Vec<usize>, title: &str, reason: &str) -> Self {
        Self {
            members,
            title: title.into(),
            reason: reason.into(),
            feature: None,
        }
    }
}

/// Where a finding fails. Failures on the host count only if there are no others, since a program
/// may need a device as well as show a bug.
#[derive(PartialEq, Eq, Hash)]
pub struct Shape {
    pub toolchains: Vec<ToolchainId>,
    pub is_on_host: bool,
}

type WayOfJoining = fn(&DiagnosisContext, &[Explained]) -> Vec<FamilyLink>;

/// One membership for each finding, in their order.
pub fn assign(context: &DiagnosisContext, explained: &[Explained]) -> Vec<Membership> {
    // Where several links make one family, the first of them names it.
    let ways: [WayOfJoining; 6] = [
        |_, explained| same_ground(explained),
        |_, explained| said_by_curators(explained),
        shared_feature::links,
        |_, explained| crashes_without_a_site(explained),
        twins,
        same_program,
    ];
    let links = parallel::map_shares(&ways, |way| way(context, explained));
    let links = links.into_iter().flatten().collect_vec();

    let mut leaders = (0..explained.len()).collect_vec();
    for link in &links {
        for &member in &link.members[1..] {
            let leader = leader_of(&mut leaders, member);
            leaders[leader] = leader_of(&mut leaders, link.members[0]);
        }
    }

    let mut memberships = vec![Membership::default(); explained.len()];
    for joined in links
        .iter()
        .into_group_map_by(|link| leader_of(&mut leaders, link.members[0]))
        .into_values()
    {
        let members = joined
            .iter()
            .flat_map(|link| &link.members)
            .copied()
            .unique()
            .collect_vec();
        let family = Arc::new(family_of(&joined, &members, explained));

        for member in members {
            memberships[member] = Membership {
                family: Some(family.clone()),
                feature: joined[0].feature,
            };
        }
    }
    memberships
}

fn leader_of(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}

fn family_of(links: &[&FamilyLink], members: &[usize], explained: &[Explained]) -> Family {
    let first = &explained[links[0].members[0]];

    // A cause keeps its id as findings come and go. Any other family goes by one of its findings.
    let identity = match &first.verdict.ground {
        Some(ground) => format!("{}\n{}", first.finding().fails_on(), ground.identity()),
        None => members
            .iter()
            .map(|&member| explained[member].finding().key())
            .min()
            .unwrap_or_default()
            .into(),
    };

    Family {
        id: text::sha256(format!("family\n{identity}"))[..SHORT_ID].into(),
        title: text::one_line(&links[0].title),
        reason: links
            .iter()
            .map(|link| &link.reason)
            .unique()
            .take(2)
            .join(" "),
    }
}

/// The sets of findings that have one key. They come in an order that the order of rows does not
/// decide.
pub fn sets<K: Eq + Hash>(
    explained: &[Explained],
    key_of: impl Fn(&Explained) -> Option<K>,
) -> Vec<Vec<usize>> {
    let key_at = |position: usize| explained[position].finding().key();
    let mut by_key = HashMap::<_, Vec<usize>>::default();
    for (position, member) in explained.iter().enumerate() {
        if let Some(key) = key_of(member) {
            let standing = member.verdict.diagnosis.max(Diagnosis::Unexplained);
            let finding = member.finding();
            by_key
                .entry((key, &finding.compilers, finding.side, standing))
                .or_default()
                .push(position);
        }
    }

    let mut sets = by_key.into_values().collect_vec();
    for set in &mut sets {
        set.sort_by_cached_key(|&position| key_at(position));
    }
    sets.sort_by_cached_key(|set| key_at(set[0]));
    sets
}

fn same_ground(explained: &[Explained]) -> Vec<FamilyLink> {
    let mut links = Vec::new();

    for members in sets(explained, |own| own.verdict.ground.clone()) {
        let verdict = &explained[members[0]].verdict;
        let reason = match (members.len(), verdict.diagnosis) {
            (1, _) => &verdict.reason,
            (_, Diagnosis::NotImplemented) => "One compiler lacks one thing that they all need.",
            _ => "The same explanation fits them all.",
        };
        links.push(FamilyLink::new(
            members,
            &verdict.ground.iter().join(""),
            reason,
        ));
    }
    links
}

fn said_by_curators(explained: &[Explained]) -> Vec<FamilyLink> {
    let curated = explained
        .iter()
        .positions(|own| own.finding().is_curated())
        .collect_vec();
    let mut links = Vec::new();

    for (&original, &repeat) in itertools::iproduct!(&curated, &curated) {
        let first = &explained[original];
        let second = &explained[repeat];
        let are_alike =
            first.verdict.diagnosis.is_set_aside() == second.verdict.diagnosis.is_set_aside();

        if original != repeat && are_alike && second.finding().is_said_to_be(first.finding()) {
            let reason = "Their curators call them the same issue.";
            links.push(FamilyLink::new(
                vec![original, repeat],
                &first.finding().title,
                reason,
            ));
        }
    }
    links
}

/// Such a crash goes with the one crash site that its program shows elsewhere. The others go
/// together.
fn crashes_without_a_site(explained: &[Explained]) -> Vec<FamilyLink> {
    let is_crash =
        |own: &Explained, kind| own.finding().outcome == Outcome::Ice && own.kind() == Some(kind);

    let sited = explained
        .iter()
        .enumerate()
        .filter(|(_, own)| is_crash(own, Kind::Cause));
    let sites_by_program = sited
        .flat_map(|(position, own)| {
            own.runs
                .cases
                .iter()
                .map(move |case| (case.program, position))
        })
        .unique()
        .into_group_map();

    let site_of = |own: &Explained| {
        let sites = sites_by_program
            .get(&own.runs.cases.first()?.program)?
            .iter()
            .copied();
        sites
            .filter(|&site| explained[site].finding().compilers == own.finding().compilers)
            .exactly_one()
            .ok()
    };

    let mut links = Vec::new();
    let key_of = |own: &Explained| {
        is_crash(own, Kind::Symptom).then(|| (site_of(own), own.finding().signatures[0].id.clone()))
    };

    for mut members in sets(explained, key_of) {
        let first = &explained[members[0]];

        if let Some(site) = site_of(first) {
            members.insert(0, site);
            let reason =
                "The same program crashes the same compiler, with and without saying where.";
            links.push(FamilyLink::new(
                members,
                &explained[site].finding().title,
                reason,
            ));
        } else if members.len() > 1 {
            let reason = "The compiler crashes in the same way without saying where, so they may also be several bugs.";
            let title = &first.finding().signatures[0].title;
            links.push(FamilyLink::new(members, title, reason));
        }
    }
    links
}

/// One test in two languages, or with its words in another order.
fn twins(context: &DiagnosisContext, explained: &[Explained]) -> Vec<FamilyLink> {
    let key_of = |own: &Explained| {
        // Two crash sites, or two missing symbols, are two causes whatever the programs.
        let is_told_apart =
            own.kind() == Some(Kind::Cause) && own.finding().outcome != Outcome::Rejected;
        if own.verdict.ground.is_some()
            || own.runs.cases.is_empty()
            || own.finding().is_curated()
            || is_told_apart
        {
            return None;
        }

        let names = own
            .runs
            .cases
            .iter()
            .map(|case| words_of_name(&context.program(case.program).name));
        let symptom = (own.finding().outcome != Outcome::Rejected)
            .then(|| own.finding().signatures[0].id.clone());

        // Where a slow program is stopped, and where it just ends, is a matter of chance.
        let shape = (own.finding().outcome != Outcome::Timeout).then(|| own.shape());
        Some((names.sorted().dedup().collect_vec(), symptom, shape))
    };

    let mut links = Vec::new();
    for members in sets(explained, key_of)
        .into_iter()
        .filter(|members| members.len() > 1)
    {
        let reason = "Twins of one test fail alike.";
        let title = &explained[members[0]].finding().title;
        links.push(FamilyLink::new(members, title, reason));
    }
    links
}

/// The words of a program's file name, without its extension and in the order of the alphabet.
fn words_of_name(program: &str) -> String {
    let without_extension =
        regex!(r"(?i-u)\.(?:c|cc|cpp|cxx|f|for|f\d\d)\b").replace(text::base_name(program), "");
    without_extension.split(['_', '-']).sorted().join(" ")
}

/// One defect often shows as a wrong answer on one target and as a fault on another.
fn same_program(context: &DiagnosisContext, explained: &[Explained]) -> Vec<FamilyLink> {
    let program_of = |own: &Explained| own.is_open_symptom().then(|| own.runs.cases[0].program);
    let in_one_place = sets(explained, |own| {
        Some((program_of(own)?, own.shape().is_on_host))
    });

    // A failure on the host goes with one on a GPU only if the very same releases have both.
    let of_same_releases = sets(explained, |own| {
        Some((program_of(own)?, own.shape().toolchains))
    });

    let mut links = Vec::new();
    for members in chain(in_one_place, of_same_releases).filter(|members| members.len() > 1) {
        let program = &context
            .program(explained[members[0]].runs.cases[0].program)
            .short_name;
        let outcomes = members
            .iter()
            .map(|&member| explained[member].finding().outcome)
            .sorted()
            .dedup();

        let title = format!(
            "{program}: {}",
            outcomes.map(Outcome::in_words).join(" or ")
        );
        let reason = "One program fails in several ways with one compiler.";
        links.push(FamilyLink::new(members, &title, reason));
    }
    links
}

impl Explained<'_> {
    pub fn finding(&self) -> &Finding {
        &self.runs.finding
    }

    /// Whether it is one program going wrong as it runs, and is left to review.
    pub fn is_open_symptom(&self) -> bool {
        self.kind() == Some(Kind::Symptom)
            && self.finding().program_count == 1
            && !self.verdict.diagnosis.is_set_aside()
            && self
                .runs
                .cases
                .first()
                .is_some_and(|case| case.failures[0].has_built)
    }

    pub fn shape(&self) -> Shape {
        let failures = self
            .runs
            .cases
            .iter()
            .flat_map(|case| &case.failures)
            .collect_vec();
        let is_on_host = failures.iter().all(|run| run.is_on_host);
        let telling = failures.iter().filter(|run| run.is_on_host == is_on_host);

        Shape {
            toolchains: telling
                .map(|run| run.cell.toolchain)
                .sorted()
                .dedup()
                .collect(),
            is_on_host,
        }
    }

    /// None for a curated finding.
    fn kind(&self) -> Option<Kind> {
        if self.finding().is_curated() {
            return None;
        }
        Some(self.finding().signatures.first()?.kind)
    }
}
