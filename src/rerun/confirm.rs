//! The same cell in four environments, and what their verdicts say together.

use super::{Job, JobView, Verdict};
use itertools::Itertools;

impl Job {
    /// As it was, repeated, in another build folder and, where the launcher can give one, on another node.
    pub fn in_four_environments(self) -> Vec<Self> {
        let series = Some(fastrand::u64(..));
        let has_other_node = self
            .launcher
            .as_ref()
            .is_some_and(|launcher| launcher.other_node.is_some());
        let in_env = |env: &str| Self {
            run: crate::model::Run {
                env: env.into(),
                ..self.run.clone()
            },
            series,
            ..self.clone()
        };
        ["a", "d", "b", "c"]
            .into_iter()
            .filter(|&env| env != "c" || has_other_node)
            .map(in_env)
            .collect()
    }
}

crate::model::string_enum! {
    pub enum Confirmation { Confirmed, Nondeterministic, DependsOnEnvironment, NotReproduced, CouldNotTest }
}

/// The answer of a finished series, and a sentence that says it.
pub fn confirmation(series: &[&JobView]) -> (Confirmation, String) {
    let decided = series
        .iter()
        .filter_map(|job| {
            Some((
                job.env.as_str(),
                job.answer
                    .as_ref()
                    .filter(|answer| answer.verdict != Verdict::CouldNotTest)?,
            ))
        })
        .collect_vec();
    let same = |env: &str| {
        decided
            .iter()
            .find(|(own, _)| *own == env)
            .map(|(_, answer)| answer.verdict == Verdict::SameFailure)
    };
    let failures = decided
        .iter()
        .filter(|(_, answer)| answer.verdict == Verdict::SameFailure)
        .count();
    let (result, words) = match failures {
        _ if decided.is_empty() => (Confirmation::CouldNotTest, "could not test"),
        0 => (Confirmation::NotReproduced, "not reproduced"),
        _ if failures == decided.len() => (Confirmation::Confirmed, "confirmed"),
        _ if same("a")
            .zip(same("d"))
            .is_some_and(|(first, again)| first != again) =>
        {
            (Confirmation::Nondeterministic, "nondeterministic")
        }
        _ => (
            Confirmation::DependsOnEnvironment,
            "depends on the environment",
        ),
    };
    let names = [
        ("a", "as it was"),
        ("d", "repeated"),
        ("b", "in another folder"),
        ("c", "on another node"),
    ];
    let untried = names
        .iter()
        .filter(|(env, _)| same(env).is_none())
        .map(|(_, name)| name)
        .join(", ");
    let cells = decided
        .iter()
        .map(|(_, answer)| format!("{}, {}", answer.toolchain, answer.target))
        .unique()
        .join(" and ");
    let counted = if decided.is_empty() {
        String::new()
    } else {
        format!(" ({failures} of {} on {cells})", decided.len())
    };
    (
        result,
        format!(
            "{words}{counted}{}{untried}",
            if untried.is_empty() {
                ""
            } else {
                "; not tried: "
            }
        ),
    )
}
