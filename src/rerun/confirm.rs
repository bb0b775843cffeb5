//! Confirms a failure by running its cell in four environments, and weighs their verdicts.

use crate::{
    campaign::{Job, JobResult, JobView, SeriesId},
    model::{Environment, string_enum},
    trial::Verdict,
};
use itertools::Itertools;

/// In the order in which they run.
const ENVIRONMENTS: [Environment; 4] = [
    Environment::Original,
    Environment::Repeat,
    Environment::OtherFolder,
    Environment::OtherNode,
];

string_enum! {
    /// What running a failure in several environments has shown.
    pub enum Confirmation {
        Confirmed,
        Nondeterministic,
        DependsOnEnvironment,
        NotReproduced,
        CouldNotTest,
    }
}

/// Another node is left out if the launcher cannot give one.
pub fn series(mut job: Job) -> Vec<Job> {
    job.series = Some(SeriesId {
        random: fastrand::u64(..),
    });
    let launcher = job.trial.launcher.as_ref();
    let can_avoid_a_node = launcher.is_some_and(|launcher| launcher.other_node.is_some());

    let mut jobs = Vec::new();
    for environment in ENVIRONMENTS {
        if environment != Environment::OtherNode || can_avoid_a_node {
            job.trial.run.observation.environment = Some(environment);
            jobs.push(job.clone());
        }
    }
    jobs
}

/// What the jobs of a finished series say together.
pub struct SeriesResult {
    pub confirmation: Confirmation,
    pub sentence: String,
}

impl SeriesResult {
    /// The result of a job's series, once that has run to its end.
    pub fn of(job: &JobView, all_jobs: &[JobView]) -> Option<Self> {
        let id = job.series?;
        let series = all_jobs
            .iter()
            .filter(|other| other.series == Some(id))
            .collect_vec();
        series.last()?.result.as_ref()?;

        let tested = Tested { series };
        let confirmation = tested.confirmation();
        Some(Self {
            confirmation,
            sentence: tested.sentence(confirmation),
        })
    }

    /// The same, but only for the job that ends its series.
    pub fn ended_by(job: &JobView, all_jobs: &[JobView]) -> Option<Self> {
        let last = all_jobs.iter().rfind(|other| other.series == job.series)?;
        if last.id == job.id {
            Self::of(job, all_jobs)
        } else {
            None
        }
    }
}

/// The jobs of a series, of which only those that could be tested count.
struct Tested<'j> {
    series: Vec<&'j JobView>,
}

impl Tested<'_> {
    fn results(&self) -> impl Iterator<Item = &JobResult> {
        self.series.iter().filter_map(|job| result_if_tested(job))
    }

    fn failures(&self) -> usize {
        self.results()
            .filter(|result| result.verdict == Verdict::SameFailure)
            .count()
    }

    /// None if that environment was not tested.
    fn fails_in(&self, environment: &Environment) -> Option<bool> {
        let mut jobs = self.series.iter();
        let job = jobs.find(|job| job.environment.as_ref() == Some(environment))?;
        Some(result_if_tested(job)?.verdict == Verdict::SameFailure)
    }

    fn confirmation(&self) -> Confirmation {
        let tested = self.results().count();
        let first = self.fails_in(&Environment::Original);
        let again = self.fails_in(&Environment::Repeat);

        if tested == 0 {
            Confirmation::CouldNotTest
        } else if self.failures() == 0 {
            Confirmation::NotReproduced
        } else if self.failures() == tested {
            Confirmation::Confirmed
        } else if first.is_some() && again.is_some() && first != again {
            Confirmation::Nondeterministic
        } else {
            Confirmation::DependsOnEnvironment
        }
    }

    fn sentence(&self, confirmation: Confirmation) -> String {
        let mut sentence = String::from(match confirmation {
            Confirmation::Confirmed => "confirmed",
            Confirmation::Nondeterministic => "nondeterministic",
            Confirmation::DependsOnEnvironment => "depends on the environment",
            Confirmation::NotReproduced => "not reproduced",
            Confirmation::CouldNotTest => "could not test",
        });

        let tested = self.results().count();
        if tested > 0 {
            let cells = self.results().map(JobResult::cell).unique().join(" and ");
            sentence += &format!(" ({} of {tested} on {cells})", self.failures());
        }

        let untried = ENVIRONMENTS
            .iter()
            .filter(|environment| self.fails_in(environment).is_none())
            .map(in_words)
            .join(", ");
        if !untried.is_empty() {
            sentence += &format!("; not tried: {untried}");
        }
        sentence
    }
}

fn result_if_tested(job: &JobView) -> Option<&JobResult> {
    job.result
        .as_ref()
        .filter(|result| result.verdict != Verdict::CouldNotTest)
}

fn in_words(environment: &Environment) -> &str {
    match environment {
        Environment::Original => "as it was",
        Environment::Repeat => "repeated",
        Environment::OtherFolder => "in another folder",
        Environment::OtherNode => "on another node",
        Environment::Other(word) => word,
    }
}
