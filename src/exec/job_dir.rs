//! Reads the notes that a job's script leaves in its folder. `job.sh` says what each one holds.

use super::{
    Ending, Gpu, JobObservation, Phase,
    observation::{NodeFacts, StageOutput, StageResult},
};
use crate::{
    text::{self, non_empty, regex},
    watch,
};
use std::{fs, path::PathBuf};

const LEFT_OUT: &str = "\n[... output left out ...]\n";

/// How much of each end of a stream is kept.
pub const KEPT_BYTES: usize = 32 << 10;

const LARGEST_NOTE: u64 = 4 << 20;

pub struct JobDir {
    pub path: PathBuf,
}

impl JobDir {
    pub fn has_started(&self) -> bool {
        self.note("started").is_some()
    }

    pub fn has_ended(&self) -> bool {
        self.note("ended").is_some()
    }

    pub fn phase(&self) -> Phase {
        match self.note("phase").as_deref() {
            Some("building") => Phase::Building,
            Some(_) => Phase::Running,
            None if self.has_started() => Phase::Preparing,
            None => Phase::Queued,
        }
    }

    /// All that has been printed so far, for a person to follow.
    pub fn transcript(&self) -> String {
        let streams = [
            "launcher.log",
            "setup.log",
            "build.err",
            "run.out",
            "run.err",
        ];
        text::clean(&streams.map(|name| self.stream(name)).concat()).into()
    }

    /// The scheduler's id for the job. Until the job starts, only the launcher's words give it.
    pub fn scheduler_id(&self) -> Option<String> {
        if let Some(started) = self.note("started")
            && let Some((_, id)) = started.split_once(' ')
        {
            return Some(id.into());
        }

        let announcement =
            regex!(r"(?:[Jj]ob(?: allocation)? <?|jobid: ?)(\d+|[fƒ]\w{3,})|(?m)^(\d+\.[\w.-]+)$");
        let log = self.note("launcher.log")?;
        let found = announcement.captures(&log)?;
        Some(found.get(1).or(found.get(2))?.as_str().into())
    }

    /// `known` is what the script was told, so that it could skip its probes.
    pub fn observe(&self, known: &NodeFacts) -> JobObservation {
        JobObservation {
            ending: self.ending(),
            trouble: None,
            node: self.node_facts(known),
            launcher_log: self.stream("launcher.log"),
            setup_log: self.stream("setup.log"),
            build: self.stage("build"),
            run: self.stage("run"),
            trace_shows_launch: !self.stream("trace.out").is_empty(),
        }
    }

    fn ending(&self) -> Ending {
        let Some(ended) = self.note("ended") else {
            return if self.has_started() {
                Ending::Interrupted
            } else {
                Ending::NeverStarted
            };
        };

        match ended.as_str() {
            "build" => Ending::BuildFailed,
            "built" => Ending::NoRunCommand,
            "no-gpu" => Ending::NoGpu,
            "run" => Ending::Ran,
            setup => Ending::SetupFailed {
                line: setup.trim_start_matches("setup ").into(),
            },
        }
    }

    fn node_facts(&self, known: &NodeFacts) -> NodeFacts {
        if self.note("probes-skipped").is_some() {
            return known.clone();
        }

        let started = self.note("started").unwrap_or_default();
        let version = self.stage("version");
        let has_banner = version.result.is_some_and(|result| result.status == 0);
        NodeFacts {
            name: started.split([' ', '.']).next().and_then(non_empty),
            system: self.note("system").and_then(non_empty),
            banner: if has_banner {
                non_empty(version.stdout.trim())
            } else {
                None
            },
            gpu: Gpu::parse(&self.stream("gpus.out")),
        }
    }

    fn stage(&self, name: &str) -> StageOutput {
        let has = |note: &str| self.note(&format!("{name}.{note}")).is_some();
        let is_abridged = |stream: &str| self.is_abridged(&format!("{name}.{stream}"));

        StageOutput {
            result: self.stage_result(name),
            timed_out: has("timeout"),
            was_suspended: has("stopped"),
            was_read_whole: has("out.kept") && has("err.kept") && !has("cut-off"),
            is_abridged: is_abridged("out") || is_abridged("err"),
            stdout: self.stream(&format!("{name}.out")),
            stderr: self.stream(&format!("{name}.err")),
        }
    }

    fn stage_result(&self, name: &str) -> Option<StageResult> {
        // In some locales bash writes its clock with a decimal comma.
        let note = self.note(&format!("{name}.status"))?.replace(',', ".");
        let mut numbers = note
            .split(' ')
            .filter_map(|number| number.parse::<f64>().ok());
        let status = numbers.next()? as i64;
        let began = numbers.next()?;
        let ended = numbers.next()?;

        let milliseconds = ((ended - began) * 1000.0).round();
        Some(StageResult {
            status,
            seconds: milliseconds / 1000.0,
        })
    }

    /// A stream's head and tail. If something was left out, its verdict lines stand between them.
    fn stream(&self, name: &str) -> String {
        let mut text = self.read(name).unwrap_or_default();
        let tail = self.read(&format!("{name}.tail")).unwrap_or_default();
        if self.is_abridged(name) {
            let verdicts = self.read(&format!("{name}.said")).unwrap_or_default();
            let left_out = verdicts
                .lines()
                .filter(|line| !text.contains(line) && !tail.contains(line));
            let left_out: String = left_out.map(|line| format!("{line}{LEFT_OUT}")).collect();
            text = text + LEFT_OUT + &left_out;
        }
        text + &tail
    }

    fn is_abridged(&self, stream: &str) -> bool {
        let tail = fs::metadata(self.path.join(format!("{stream}.tail")));
        tail.is_ok_and(|tail| tail.len() >= KEPT_BYTES as u64)
    }

    fn note(&self, name: &str) -> Option<String> {
        Some(self.read(name)?.trim_end().into())
    }

    fn read(&self, name: &str) -> Option<String> {
        let bytes = watch::read_whole(&self.path.join(name), LARGEST_NOTE).ok()?;
        Some(String::from_utf8_lossy(&bytes).into())
    }
}
