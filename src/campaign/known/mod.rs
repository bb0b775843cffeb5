//! The bugs that other campaigns know, and which of them a finding or an application meets.
//!
//! A catalogue is opened as any campaign is, so it is only read, and runs nothing.

mod exposure;
mod matching;

pub use exposure::{ExposedBug, exposures};
pub(super) use matching::Matcher;

use super::{Campaign, Context, FindingDetail, Options};
use crate::{
    findings::{CompilerStatus, EntryState, Finding, Focus},
    marks::MarkAction,
    model::{
        Diagnosis, FaultLine, Lang, Legality, Outcome, Status, Toolchain, Workaround,
        compare_releases, is_numbered_release,
    },
    signature::Signature,
    source::{ConstructName, ConstructSite, DataFlow, Dialect, Source, construct_sites},
    text, watch,
};
use itertools::Itertools;
use std::{collections::BTreeSet, sync::Arc};

/// A finding of a catalogue that somebody has judged a bug, with one compiler.
pub struct KnownBug {
    pub name: String,
    pub title: String,
    pub compiler: String,
    pub outcome: Outcome,
    pub status: Status,
    pub fixed_in: Option<String>,
    pub url: Option<String>,
    pub workaround: Option<String>,
    /// The releases that were seen to fail, the oldest first.
    pub releases: Vec<String>,
    /// The constructs that it needs, all together. Empty if those are not known.
    pub constructs: BTreeSet<ConstructName>,
    /// The last release before those that fail, which was seen to pass.
    last_good: Option<String>,
    hints: Vec<Workaround>,
    signatures: Vec<Arc<Signature>>,
    is_fortran: bool,
    /// That of its program's source.
    digest: Option<String>,
}

/// Reads all the catalogues that the options and the settings name.
pub(super) fn read_all(context: &Context) -> Vec<KnownBug> {
    let opened = context
        .options
        .paths
        .iter()
        .map(|path| watch::real_path(path))
        .collect_vec();
    let mut bugs = Vec::new();

    // A site may name one catalogue for all, also for those who open that catalogue itself.
    for path in context
        .catalogues()
        .filter(|path| !opened.contains(&watch::real_path(path)))
    {
        let options = Options {
            paths: vec![path.clone()],
            user: context.options.user.clone(),
            is_catalogue: true,
            ..Options::default()
        };
        let mut catalogue = Campaign::read(Arc::new(Context::load(options, None)), |_| ());
        catalogue.diagnose();

        let judged = catalogue
            .triage
            .findings
            .failures()
            .filter(|finding| is_judged_a_bug(finding));
        for finding in judged
            .cloned()
            .sorted_by(|a, b| a.id.cmp(&b.id))
            .collect_vec()
        {
            let mut detail = catalogue.detail(&finding, &Focus::default());
            detail.withhold();
            bugs.extend(
                finding
                    .statuses
                    .iter()
                    .map(|status| KnownBug::of(&detail, status)),
            );
        }
    }

    bugs.retain(|bug| bug.status != Status::Ignored);
    bugs
}

fn is_judged_a_bug(finding: &Finding) -> bool {
    let is_hidden = finding
        .curated
        .as_ref()
        .is_some_and(|curated| curated.is_hidden);
    let is_denied = finding.legality() == Legality::Invalid
        || finding
            .acceptance
            .accepted
            .is_some_and(Diagnosis::is_set_aside);

    let is_affirmed = finding.acceptance.accepted == Some(Diagnosis::Bug)
        || finding.legality() == Legality::Legal
        || finding.is_curated()
        || finding
            .statuses
            .iter()
            .any(|own| own.status != Status::Open);
    is_affirmed && !is_denied && !is_hidden
}

impl KnownBug {
    /// All that may not be published has been taken out of `detail`.
    fn of(detail: &FindingDetail, status: &CompilerStatus) -> Self {
        let finding = detail.finding();
        let matrix = detail.failing_matrix();
        let trend = matrix.trend(&status.compiler);

        let own_cells = matrix
            .cells
            .iter()
            .filter(|cell| cell.reproduces && matrix.toolchain(cell).compiler == status.compiler);
        let releases = own_cells
            .map(|cell| matrix.toolchain(cell).version.clone())
            .dedup()
            .collect_vec();
        let first_bad = trend
            .regression
            .filter(|gap| releases.first() == Some(&gap.fails));

        let failures = detail
            .failures()
            .filter(|loaded| loaded.toolchain().compiler == status.compiler);
        let signatures = failures.filter_map(|loaded| loaded.reference.signature.clone());

        Self {
            name: finding.curated_name().unwrap_or(&finding.id).into(),
            title: finding.title.clone(),
            compiler: status.compiler.clone(),
            outcome: finding.outcome,
            status: status.status,
            fixed_in: status
                .fixed_in
                .clone()
                .filter(|_| status.status == Status::Fixed),
            url: tracker_link(detail, &status.compiler),
            workaround: detail.stated_workaround(),
            releases,
            constructs: needed_constructs(detail),
            last_good: first_bad.map(|gap| gap.works),
            hints: finding.workarounds().to_vec(),
            signatures: signatures
                .unique_by(|signature| signature.id.clone())
                .collect(),
            is_fortran: finding.langs.contains(&Lang::Fortran),
            digest: detail
                .source(&detail.representative)
                .ok()
                .map(Source::digest),
        }
    }

    /// Whether nothing says that this release is free of it.
    pub fn may_affect(&self, toolchain: &Toolchain) -> bool {
        let version = &toolchain.version;
        let is_fixed = self
            .fixed_in
            .as_ref()
            .is_some_and(|release| compare_releases(version, release).is_ge());
        let is_too_old = self
            .last_good
            .as_ref()
            .is_some_and(|release| compare_releases(version, release).is_le());

        toolchain.compiler == self.compiler
            && !(is_numbered_release(version) && (is_fixed || is_too_old))
    }

    fn is_met_at(&self, site: &ConstructSite, dialect: Dialect) -> bool {
        !self.constructs.is_empty()
            && self.is_fortran == dialect.is_fortran()
            && self.constructs.is_subset(&site.constructs)
    }

    /// Such as "`tile` and `reduction`".
    pub fn constructs_in_words(&self) -> String {
        text::list(
            &self
                .constructs
                .iter()
                .map(ToString::to_string)
                .collect_vec(),
        )
    }
}

/// A later status replaces the entry that said where it was reported, so all of its history is searched.
fn tracker_link(detail: &FindingDetail, compiler: &str) -> Option<String> {
    let entries = detail
        .summary
        .history
        .iter()
        .filter(|item| item.state != EntryState::Undone);
    let of_compiler = entries.filter(|item| {
        item.entry
            .anchors
            .iter()
            .any(|anchor| anchor.compiler == compiler)
    });

    let mut references = of_compiler.filter_map(|item| match &item.entry.action {
        MarkAction::Status { reference, .. } => text::non_empty(reference),
        _ => None,
    });
    let curated = detail.finding().curated.as_ref();
    references
        .next_back()
        .or(curated.and_then(|curated| curated.report.clone()))
}

/// Those that its controls do without. Failing that, those at the place of its fault: all of them, unless
/// its title names some.
fn needed_constructs(detail: &FindingDetail) -> BTreeSet<ConstructName> {
    let (Ok(source), Some(failure)) = (
        detail.source(&detail.representative),
        detail.representative_run(),
    ) else {
        return BTreeSet::new();
    };
    let dialect = source.dialect(&failure.run);

    // The lines of a diagnosis are those of the original, and not of a reduced program.
    let is_reduced = crate::model::reduced_from(&detail.representative).is_some();
    let locations = if is_reduced {
        &[]
    } else {
        detail.finding().locations()
    };
    let sites = sites_of_fault(source, dialect, locations);
    let all: BTreeSet<_> = sites
        .iter()
        .flat_map(|site| site.constructs.clone())
        .collect();

    let mut needed = BTreeSet::new();
    for control in detail
        .controls(&detail.representative)
        .iter()
        .filter_map(|control| control.source.as_ref())
    {
        let kept: BTreeSet<_> = sites_of_fault(control, dialect, &[])
            .into_iter()
            .flat_map(|site| site.constructs)
            .collect();
        needed.extend(all.difference(&kept).cloned());
    }

    if needed.is_empty() {
        let title = detail.finding().title.to_lowercase();
        let words = title
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .collect_vec();
        needed.extend(
            all.iter()
                .filter(|construct| words.contains(&construct.word.as_str()))
                .cloned(),
        );
    }

    // With several places and nothing to choose between them, we do not know what it needs.
    let mut telling = sites.iter().filter(|site| !site.constructs.is_empty());
    if needed.is_empty()
        && let Some(first) = telling.next()
        && (!locations.is_empty() || telling.next().is_none())
    {
        needed.clone_from(&first.constructs);
    }
    needed
}

/// The places that have one of these lines, the likeliest first. With no lines, all places.
fn sites_of_fault(
    source: &Source,
    dialect: Dialect,
    locations: &[FaultLine],
) -> Vec<ConstructSite> {
    let mut found = Vec::new();

    for file in source.files() {
        let is_wanted = if locations.is_empty() {
            file.name == source.main.name
        } else {
            locations.iter().any(|own| own.file == file.name)
        };
        if !is_wanted {
            continue;
        }

        for site in construct_sites(&DataFlow::read(file, dialect)) {
            let has = |own: &FaultLine| {
                own.file == file.name && site.lines.iter().any(|lines| lines.contains(&own.line))
            };
            let rank = locations.iter().position(has);
            if rank.is_some() || locations.is_empty() {
                found.push((rank, site));
            }
        }
    }

    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().map(|(_, site)| site).collect()
}
