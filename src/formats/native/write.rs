//! Writes a run as a native row, which is how reruns are stored.

use crate::model::{Lang, Model, Offload, Outcome, Run, Stage};
use serde::Serialize;
use serde_json::Value;

/// A released format: no key may change.
#[derive(Serialize)]
struct RowWriter<'r> {
    program: &'r str,
    source: &'r Option<String>,
    source_hash: &'r Option<String>,
    build_root: &'r Option<String>,
    control_of: &'r Option<String>,
    variant: &'r Option<String>,
    compiler: &'r str,
    version: &'r Option<String>,
    gpu: &'r Option<String>,
    arch: &'r Option<String>,
    mode: &'r Option<String>,
    node: &'r Option<String>,
    env: Option<String>,
    time: &'r Option<String>,
    banner: &'r Option<String>,
    device: &'r Option<String>,
    driver: &'r Option<String>,
    system: &'r Option<String>,
    build: &'r Option<String>,
    run: &'r Option<String>,
    signal: &'r Option<String>,
    expected: &'r Option<String>,
    remark: &'r Option<String>,
    instance_of: &'r Option<String>,
    build_log: &'r str,
    stdout: &'r str,
    stderr: &'r str,
    source_text: &'r Option<String>,
    lang: Option<Lang>,
    model: Option<Model>,
    files: &'r [String],
    offload: Option<Offload>,
    setup: &'r [String],
    stage: Option<Stage>,
    exit: Option<i64>,
    timed_out: bool,
    seconds: Option<f64>,
    outcome: Option<Outcome>,
    experiment: bool,
    rerun: bool,
    untried_copy: bool,
}

/// One line of JSON, without the keys that say nothing.
pub fn to_row(run: &Run) -> String {
    let mut row = serde_json::to_value(RowWriter::from(run)).expect("a row is plain data");
    if let Value::Object(fields) = &mut row {
        fields.retain(|_, value| !says_nothing(value));
    }
    row.to_string()
}

fn says_nothing(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

impl<'r> From<&'r Run> for RowWriter<'r> {
    fn from(
        Run {
            program,
            platform,
            commands,
            observation,
            origin,
        }: &'r Run,
    ) -> Self {
        Self {
            program: &program.name,
            source: &program.source,
            source_hash: &program.source_hash,
            build_root: &program.build_root,
            control_of: &program.control_of,
            variant: &commands.variant,
            compiler: &platform.compiler,
            version: &platform.version,
            gpu: &platform.gpu,
            arch: &platform.arch,
            mode: &platform.mode,
            node: &platform.node,
            env: observation.environment.as_ref().map(ToString::to_string),
            time: &observation.time,
            banner: &platform.banner,
            device: &platform.device,
            driver: &platform.driver,
            system: &platform.system,
            build: &commands.build,
            run: &commands.run,
            signal: &observation.signal,
            expected: &program.expected,
            remark: &observation.remark,
            instance_of: &origin.instance_of,
            build_log: &observation.build_log,
            stdout: &observation.stdout,
            stderr: &observation.stderr,
            source_text: &program.source_text,
            lang: program.lang,
            model: program.model,
            files: &program.files,
            offload: program.offload,
            setup: &commands.setup,
            stage: observation.stage,
            exit: observation.exit,
            timed_out: observation.timed_out,
            seconds: observation.seconds,
            outcome: observation.oracle.map(|oracle| oracle.outcome()),
            experiment: origin.is_experiment,
            rerun: origin.is_rerun,
            untried_copy: program.is_untried_copy,
        }
    }
}
