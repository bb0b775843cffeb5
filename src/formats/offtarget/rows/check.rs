//! Check rows: the runs of curated findings' reproducers and controls.

use super::{dialects, label};
use crate::{
    formats::{
        json::Fields,
        offtarget::{
            cases::{CheckCase, Class},
            checkout::Checkout,
            outcome::UpstreamOutcome,
            pattern::Obs,
        },
    },
    model::{Environment, Lang, Observation, Run, Stage, signal_name},
    text::non_empty,
};
use regex::regex;
use serde_json::Value;

pub fn read_check(checkout: &Checkout, row: &Value) -> Run {
    let id = row.text("case");
    let mut run = dialects::common(row, id.clone()).run;
    let place = checkout.catalog.place(
        &row.text("tc"),
        row.optional("machine"),
        row.optional("mode").as_deref(),
    );
    label(&mut run.platform, &place);

    if row["variant"] == "control" {
        run.program.name = format!("{id}-control");
        run.program.control_of = non_empty(&id);
    }
    run.program.source_hash = row.optional("sha");
    run.observation.environment = Environment::from_word(&row.text("env"));

    let source_file = regex!(r"\S+\.(?:f90|F90|c)( -o |$)");
    run.commands.build = non_empty(source_file.replace(&row.text("cmd"), "{source}$1"));

    let obs = Obs::of(row);
    read_obs(&mut run.observation, obs);

    let case = checkout.cases.get(&id);
    let class = case.map(|case| case.classify(row));
    let reason = obs
        .ending
        .strip_prefix("HARNESS_ERROR ")
        .unwrap_or_default();
    outcome(&run, obs, class).apply(&mut run, reason).ok();

    if let Some(case) = case {
        run.program.lang = Lang::from_word(&case.fields.text("lang"));
        run.program.model = Some(case.model());
        run.origin.is_curated = case.has_finding;
        if class == Some(Class::Reproduced) && run.program.control_of.is_none() {
            run.origin.instance_of = finding_named_by(case, checkout);
        }
    }
    run
}

fn read_obs(seen: &mut Observation, obs: Obs) {
    let value_of = |key: &str| {
        obs.ending
            .split(' ')
            .find_map(|word| word.strip_prefix(key))
    };
    seen.exit = value_of("rc=").and_then(|status| status.parse().ok());
    seen.signal = value_of("signal=").and_then(signal_name);

    if obs.ended_with("COMPILE") {
        seen.stage = Some(Stage::Build);
        seen.build_log = obs.output.into();
    } else {
        seen.stdout = obs.output.into();
    }
}

/// `class` is None if the row's case is not known.
fn outcome(run: &Run, obs: Obs, class: Option<Class>) -> UpstreamOutcome {
    match obs.ending.split(' ').next().unwrap_or_default() {
        "NOT_APPLICABLE" => UpstreamOutcome::NotApplicable,
        "COMPILE_FAIL" => UpstreamOutcome::of_failed_build(obs.output),
        "COMPILE_TIMEOUT" | "RUN_TIMEOUT" => UpstreamOutcome::Timeout,
        "RUN_FAIL" if run.observation.signal.is_some() => UpstreamOutcome::Crash,
        "RUN_FAIL" => UpstreamOutcome::RunError,
        "RUN_OK" => match class {
            Some(Class::Pass) => UpstreamOutcome::CorrectOnDevice,
            Some(Class::Unreadable) => UpstreamOutcome::Completed,
            Some(_) => UpstreamOutcome::WrongAnswer,
            None => UpstreamOutcome::of_execution(run),
        },
        _ => UpstreamOutcome::HarnessError,
    }
}

fn finding_named_by(case: &CheckCase, checkout: &Checkout) -> Option<String> {
    let mut entries = checkout.entries.iter();
    let entry = entries.find(|entry| case.fields["finding"] == entry.file)?;
    Some(entry.name.clone())
}
