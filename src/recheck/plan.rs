//! Chooses what a recheck tries: which bugs, with which compilers, and on which targets.

use crate::{
    campaign::{Context, FindingDetail, Job},
    findings::{Cell, Finding, Focus},
    model::{
        Diagnosis, HOST, Legality, Outcome, Status, Toolchain, compare_releases, reduced_from,
    },
    site::{self, InstalledCompiler},
    trial::TrialChange,
};
use anyhow::{Context as _, Result};
use indexmap::IndexMap;
use itertools::Itertools;
use std::sync::Arc;

/// All that a recheck is to try.
pub struct RecheckPlan {
    pub context: Arc<Context>,
    pub(super) bugs: Vec<OpenBug>,
    pub(super) attempts: Vec<Attempt>,
    /// Why some bugs cannot be tried.
    pub left_out: Vec<String>,
    /// The compilers that the user has named. Without any, all releases of a bug's own compiler are tried.
    given: Vec<InstalledCompiler>,
    /// Those releases, by compiler.
    installed: IndexMap<String, Vec<Contender>>,
}

/// A bug with one compiler, and what was known of it before the recheck.
pub(super) struct OpenBug {
    pub finding: Arc<Finding>,
    pub compiler: String,
    /// For each target, the releases that fail there.
    pub failing: IndexMap<String, Vec<String>>,
    pub has_workaround: bool,
}

/// One bug with one toolchain on one target.
pub(super) struct Attempt {
    pub finding_id: String,
    /// One for each program that fails there, a reduced one first.
    pub jobs: Vec<Job>,
    /// Why one of those programs has no job.
    pub gap: Option<String>,
}

/// A toolchain that can be tried here.
#[derive(Clone)]
enum Contender {
    Installed(InstalledCompiler),
    OfSite(Toolchain),
}

/// Whether it is a bug, by a person's word or by ours, that some compiler has yet to fix.
pub fn is_open_bug(finding: &Finding) -> bool {
    let is_bug = finding.diagnosis() == Diagnosis::Bug
        || finding.legality() == Legality::Legal
        || finding.status == Status::Reported;
    is_bug
        && finding.legality() != Legality::Invalid
        && is_open(finding.status)
        && !finding.is_baseline_only()
}

fn is_open(status: Status) -> bool {
    !matches!(status, Status::Fixed | Status::Ignored)
}

impl RecheckPlan {
    /// `names` are those of compilers, as `rerun --with` takes them. It asks the node.
    pub fn new(context: Arc<Context>, names: &[String]) -> Result<Self> {
        Ok(Self {
            context,
            bugs: Vec::new(),
            attempts: Vec::new(),
            left_out: Vec::new(),
            given: names
                .iter()
                .map(|name| InstalledCompiler::find(name))
                .try_collect()?,
            installed: IndexMap::new(),
        })
    }

    /// How many results it will have.
    pub fn attempt_count(&self) -> usize {
        self.attempts.len()
    }

    /// All the jobs that it may run, for the user to approve.
    pub fn jobs(&self) -> Vec<Job> {
        self.attempts
            .iter()
            .flat_map(|attempt| attempt.jobs.clone())
            .collect()
    }

    /// `load` gives the finding's detail under a focus.
    pub fn add(&mut self, mut load: impl FnMut(&Focus) -> Result<FindingDetail>) -> Result<()> {
        let whole = load(&Focus::default())?;
        let finding = whole.summary.finding.clone();

        let mut names = whole
            .summary
            .programs
            .iter()
            .map(|own| &own.name)
            .unique()
            .collect_vec();
        names.sort_by_key(|name| (reduced_from(name).is_none(), **name != whole.representative));
        // A curated finding's matrix is about its own program alone.
        names.truncate(if finding.is_curated() { 1 } else { usize::MAX });
        let programs: Vec<_> = names
            .iter()
            .map(|&name| load(&Focus::on(Some(name.clone()))))
            .try_collect()?;

        for status in finding.statuses.iter().filter(|own| is_open(own.status)) {
            let matrix = whole.failing_matrix();
            let mut failing = IndexMap::<String, Vec<String>>::new();
            for cell in matrix.cells.iter().filter(|cell| {
                cell.reproduces && matrix.toolchain(cell).compiler == status.compiler
            }) {
                failing
                    .entry(matrix.target_label(cell).into())
                    .or_default()
                    .push(matrix.toolchain(cell).version.clone());
            }

            let bug = OpenBug {
                finding: finding.clone(),
                compiler: status.compiler.clone(),
                failing,
                has_workaround: whole.stated_workaround().is_some(),
            };
            match self.attempts_for(
                &bug,
                &programs,
                whole.summary.programs.len() < finding.program_count,
            ) {
                Ok(attempts) => {
                    self.attempts.extend(attempts);
                    self.bugs.push(bug);
                }
                Err(error) => self
                    .left_out
                    .push(format!("{} is left out: {error:#}", finding.id)),
            }
        }
        Ok(())
    }

    fn attempts_for(
        &mut self,
        bug: &OpenBug,
        programs: &[FindingDetail],
        has_more: bool,
    ) -> Result<Vec<Attempt>> {
        let mut attempts = Vec::new();
        let mut error = None;

        for contender in self.contenders(&bug.compiler) {
            for target in bug.failing.keys() {
                let planned = programs.iter().filter_map(|detail| {
                    let cell = newest_failure(detail, &bug.compiler, target)?;
                    Some(contender.job(detail, cell))
                });
                let (jobs, errors): (Vec<Job>, Vec<anyhow::Error>) = planned.partition_result();

                let mut gap = errors
                    .first()
                    .map(|error| format!("another of its programs cannot be tried: {error:#}"));
                gap = gap.or(has_more.then(|| "it has more programs than were tried".into()));
                error = error.or(errors.into_iter().next());
                if !jobs.is_empty() {
                    attempts.push(Attempt {
                        finding_id: bug.finding.id.clone(),
                        jobs,
                        gap,
                    });
                }
            }
        }
        if attempts.is_empty() {
            return Err(error.unwrap_or_else(|| {
                anyhow::anyhow!("no release of {} is installed", bug.compiler)
            }));
        }

        // Many releases are installed without their offloading, and a crash often needs none.
        if bug.finding.outcome == Outcome::Ice && !bug.failing.contains_key(HOST) {
            let for_first_target = attempts
                .iter()
                .unique_by(|attempt| crate::toolchain::of(&attempt.jobs[0].trial.run.platform));
            let on_host = for_first_target
                .filter_map(|attempt| attempt.on_host().ok())
                .collect_vec();
            attempts.extend(on_host);
        }
        Ok(attempts)
    }

    /// The oldest release first.
    fn contenders(&mut self, compiler: &str) -> Vec<Contender> {
        if !self.given.is_empty() {
            let own = self
                .given
                .iter()
                .filter(|given| given.toolchain.compiler == compiler);
            return own.cloned().map(Contender::Installed).collect();
        }

        let of_site = self
            .context
            .site
            .toolchains
            .iter()
            .map(|own| Contender::OfSite(own.label()));
        let found = self.installed.entry(compiler.into()).or_insert_with(|| {
            let installed = site::installed_compilers()
                .iter()
                .cloned()
                .chain(site::in_modules(compiler));
            of_site
                .chain(installed.map(Contender::Installed))
                .filter(|contender| contender.toolchain().compiler == compiler)
                .unique_by(|contender| contender.toolchain().clone())
                .sorted_by(|a, b| compare_releases(&a.toolchain().version, &b.toolchain().version))
                .collect()
        });
        found.clone()
    }
}

fn newest_failure<'d>(detail: &'d FindingDetail, compiler: &str, target: &str) -> Option<&'d Cell> {
    let matrix = detail.failing_matrix();
    matrix.cells.iter().rfind(|cell| {
        cell.reproduces
            && matrix.toolchain(cell).compiler == compiler
            && matrix.target_label(cell) == target
    })
}

impl Contender {
    fn toolchain(&self) -> &Toolchain {
        match self {
            Self::Installed(installed) => &installed.toolchain,
            Self::OfSite(toolchain) => toolchain,
        }
    }

    fn job(&self, detail: &FindingDetail, cell: &Cell) -> Result<Job> {
        match self {
            Self::Installed(installed) => detail.job_in(cell)?.with_compiler(installed),
            Self::OfSite(toolchain) => {
                let failure = detail.run_for(cell).context("no run of it could be read")?;
                let target = detail.failing_matrix().target(cell);
                let run =
                    site::replay_in_cell(&failure.run, &detail.context.site, toolchain, target)?;
                detail.job_of(failure, run, cell)
            }
        }
    }
}

impl Attempt {
    fn on_host(&self) -> Result<Self> {
        let mut jobs = self.jobs.clone();
        for job in &mut jobs {
            job.trial.change(TrialChange::OnHost)?;
            job.trial.launcher = None;
            job.target_label = HOST.into();
        }
        Ok(Self {
            finding_id: self.finding_id.clone(),
            jobs,
            gap: self.gap.clone(),
        })
    }
}
