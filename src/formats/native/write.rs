//! Writes a run as a native row, which is how reruns are stored.

use super::fields::RowKey;
use crate::model::Run;
use serde_json::{Map, Value, json};

/// One line of JSON, without the keys that say nothing. It is a released format, so no key may change.
pub fn to_row(run: &Run) -> String {
    let Run {
        program,
        platform,
        commands,
        observation: seen,
        origin,
    } = run;
    let environment = seen.environment.as_ref().map(ToString::to_string);
    let outcome = seen.oracle.map(|oracle| oracle.outcome());

    let mut row = Map::new();
    let mut add = |key: RowKey, value: Value| {
        if !says_nothing(&value) {
            row.insert(key.to_string(), value);
        }
    };

    add(RowKey::Program, json!(program.name));
    add(RowKey::Source, json!(program.source));
    add(RowKey::SourceHash, json!(program.source_hash));
    add(RowKey::BuildRoot, json!(program.build_root));
    add(RowKey::ControlOf, json!(program.control_of));
    add(RowKey::Variant, json!(commands.variant));
    add(RowKey::Compiler, json!(platform.compiler));
    add(RowKey::Version, json!(platform.version));
    add(RowKey::Gpu, json!(platform.gpu));
    add(RowKey::Arch, json!(platform.arch));
    add(RowKey::Mode, json!(platform.mode));
    add(RowKey::Node, json!(platform.node));
    add(RowKey::Env, json!(environment));
    add(RowKey::Time, json!(seen.time));
    add(RowKey::Banner, json!(platform.banner));
    add(RowKey::Device, json!(platform.device));
    add(RowKey::Driver, json!(platform.driver));
    add(RowKey::System, json!(platform.system));
    add(RowKey::Build, json!(commands.build));
    add(RowKey::Run, json!(commands.run));
    add(RowKey::RunOnceBuilt, json!(commands.run_once_built));
    add(RowKey::Signal, json!(seen.signal));
    add(RowKey::Expected, json!(program.expected));
    add(RowKey::Remark, json!(seen.remark));
    add(RowKey::InstanceOf, json!(origin.instance_of));
    add(RowKey::BuildLog, json!(seen.build_log));
    add(RowKey::Stdout, json!(seen.stdout));
    add(RowKey::Stderr, json!(seen.stderr));
    add(RowKey::SourceText, json!(program.source_text));
    add(RowKey::Lang, json!(program.lang));
    add(RowKey::Model, json!(program.model));
    add(RowKey::Files, json!(program.files));
    add(RowKey::Offload, json!(program.offload));
    add(RowKey::Setup, json!(commands.setup));
    add(RowKey::Stage, json!(seen.stage));
    add(RowKey::Exit, json!(seen.exit));
    add(RowKey::TimedOut, json!(seen.timed_out));
    add(RowKey::Seconds, json!(seen.seconds));
    add(RowKey::Outcome, json!(outcome));
    add(RowKey::Experiment, json!(origin.is_experiment));
    add(RowKey::Rerun, json!(origin.is_rerun));
    add(RowKey::UntriedCopy, json!(program.is_untried_copy));
    add(RowKey::Inquiry, json!(seen.inquiry.as_deref()));
    Value::Object(row).to_string()
}

fn says_nothing(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}
