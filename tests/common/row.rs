//! Builds native rows. Unless a test says otherwise, a row is for GCC 12.2.0 on an H100.

use super::gcc_version;
use serde_json::{Value, json};
use std::fmt;

#[derive(Clone)]
pub struct Row {
    pub json: Value,
}

/// A row that says nothing yet about how the run went.
pub fn row(program: &str) -> Row {
    let json = json!({
            "program": program,
            "compiler": "GCC",
            "version": "12.2.0",
            "gpu": "H100",
    });
    Row { json }
}

pub fn pass(program: &str) -> Row {
    row(program)
        .with("stage", "run")
        .with("exit", 0)
        .with("stdout", "RESULT ran_on_host=0 check=pass\n")
}

pub fn wrong(program: &str) -> Row {
    pass(program).with("stdout", "RESULT ran_on_host=0 check=fail\n")
}

/// An internal compiler error in this function of the compiler.
pub fn ice(program: &str, function: &str) -> Row {
    let log = format!("t.c:9:5: internal compiler error: in {function}, at omp-low.cc:806\n");
    rejected(program, &log)
}

/// A build that fails with this log.
pub fn rejected(program: &str, log: &str) -> Row {
    row(program)
        .with("stage", "build")
        .with("exit", 1)
        .with("build_log", log)
}

/// A wrong answer from `t.c`, with commands that this machine's gcc can run again.
pub fn failing_on_host() -> Row {
    wrong("t").on_host()
}

impl Row {
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.json[key] = value.into();
        self
    }

    pub fn compiler(self, compiler: &str) -> Self {
        self.with("compiler", compiler)
    }

    pub fn version(self, version: &str) -> Self {
        self.with("version", version)
    }

    pub fn gpu(self, gpu: &str) -> Self {
        self.with("gpu", gpu)
    }

    pub fn source(self, path: &str) -> Self {
        self.with("source", path)
    }

    pub fn source_hash(self, hash: &str) -> Self {
        self.with("source_hash", hash)
    }

    pub fn control_of(self, program: &str) -> Self {
        self.with("control_of", program)
    }

    /// Makes it a run of `t.c` with this machine's gcc and no GPU.
    pub fn on_host(self) -> Self {
        self.gpu("host")
            .version(&gcc_version())
            .source("t.c")
            .with("build", "gcc -O2 {source} -o repro")
            .with("run", "./repro")
    }
}

/// The row as one line of JSON.
impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.json)
    }
}
