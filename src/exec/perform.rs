//! Takes one job through its stages on this node: set-up, build, run and, if that is needed to show
//! that the GPU was used, a second run with a trace.

use super::{
    Device, JobEnding, JobObservation, JobPhase, JobSpec, StageOutput, Trust,
    confine::{self, Confinement, Means},
    gpu::{GpuSlots, VisibleGpus},
    node,
    observation::NodeFacts,
    scratch,
    setup::Setups,
    shell::Shell,
    steps::StepCache,
    ticket::Ticket,
};
use crate::{
    model::VerdictLine,
    text::{self, OrEmpty},
    toolchain,
};
use foldhash::HashMap;
use parking_lot::Mutex;
use std::{env, io, path::Path, sync::OnceLock, time::Duration};

/// How long a compiler or a driver has to say what it is.
const PROBE_LIMIT: Duration = Duration::from_secs(30);

/// What the jobs on this node share.
#[derive(Default)]
pub struct Performer {
    /// How many threads OpenMP gets, unless the user has said. Without it, one for each processor.
    pub usual_threads: Option<u64>,
    /// Only a search has one.
    pub steps: Option<StepCache>,
    setups: Setups,
    /// What each question about the node has printed, by the set-up lines and the question.
    answers: Mutex<HashMap<String, String>>,
    gpu_slots: GpuSlots,
    user_threads: OnceLock<u64>,
}

impl Performer {
    /// `folder` has the job's files. `built` is how its build went, if another node has done that.
    pub fn perform(
        &self,
        spec: &JobSpec,
        folder: &Path,
        built: Option<StageOutput>,
        ticket: &Ticket,
    ) -> io::Result<JobObservation> {
        if spec.trust == Trust::Edited && !confine::can_confine() {
            return Ok(JobObservation::of(JobEnding::CannotConfine));
        }

        // A compiler that is killed leaves its temporary files behind.
        let temporary = scratch::folder(&env::temp_dir(), None)?;
        let show = |bytes: &[u8]| ticket.add_output(bytes);
        let limit = Duration::from_secs(spec.limits.build_seconds);
        let mut shell = Shell::new(folder, limit, &ticket.stop);
        shell.temporary = Some(temporary.path());
        shell.confinement = self.confinement(spec, spec.limits.build_seconds);
        shell.on_output = &show;

        ticket.enter(JobPhase::Preparing);
        let mut seen = JobObservation::default();
        seen.node.name = Some(node::name());
        let prelude = match self.setups.run(&spec.setup, shell)? {
            Ok(of_setup) => self.prelude(spec, &of_setup),
            Err(ending) => return Ok(JobObservation { ending, ..seen }),
        };
        shell.prelude = &prelude;
        let gpus = self.probe(spec, shell, &mut seen.node)?;

        ticket.enter(JobPhase::Building);
        let toolchain = format!("{:?} {}", spec.setup, seen.node.banner.or_empty());
        let build = match (built, &self.steps) {
            (Some(build), _) => build,
            (None, Some(steps)) => steps.build(&spec.build, &toolchain, shell)?,
            (None, None) => shell.build(&spec.build)?,
        };
        let has_built = build.is_success();
        seen.build = Some(build);

        match &spec.run {
            _ if !has_built => seen.ending = JobEnding::BuildFailed,
            None => seen.ending = JobEnding::NoRunCommand,
            Some(_) if spec.device == Device::Gpu && gpus.is_none() => {
                seen.ending = JobEnding::NoGpu
            }
            Some(line) => {
                let take_slot = |gpus| self.gpu_slots.take(gpus, &ticket.stop);
                let slot = gpus.as_ref().map(take_slot).transpose()?;
                let choice = slot.as_ref().map_or("", |slot| &slot.choice);

                ticket.enter(JobPhase::Running);
                shell.limit = Duration::from_secs(spec.limits.run_seconds);
                shell.confinement = self.confinement(spec, spec.limits.run_seconds);
                run(&format!("{choice}{line}"), spec.device, shell, &mut seen)?;
            }
        }
        Ok(seen)
    }

    fn confinement(&self, spec: &JobSpec, seconds: u64) -> Option<Confinement> {
        let asked_for = env::var("OMP_NUM_THREADS").unwrap_or_default().parse();
        let threads = asked_for.ok().or(self.usual_threads);
        let threads = threads.unwrap_or(node::processor_count() as u64);

        (spec.trust != Trust::Approved).then(|| Confinement {
            means: Means::of_this_node(),
            memory_bytes: spec.limits.memory_gib << 30,
            processor_seconds: seconds.max(1).saturating_mul(threads.max(1)),
            needs_tmp: spec.device == Device::Processor,
            user_threads: *self.user_threads.get_or_init(confine::allowed_user_threads),
        })
    }

    fn prelude(&self, spec: &JobSpec, of_setup: &str) -> String {
        let mut prelude = String::from(of_setup);
        if spec.trust != Trust::Approved {
            // Its caches cannot be in the user's home, nor its temporary files where the set-up says.
            let moved = "export TMPDIR=$_ot_own XDG_CACHE_HOME=$_ot_own CCACHE_DISABLE=1";
            prelude = format!("_ot_own=$TMPDIR; {prelude}{moved}; ");
        }
        if let Some(threads) = self.usual_threads {
            prelude += &format!("export OMP_NUM_THREADS=${{OMP_NUM_THREADS-{threads}}}; ");
        }
        prelude
    }

    /// Finds out which compiler and which GPUs are really here, after the set-up.
    fn probe(
        &self,
        spec: &JobSpec,
        mut shell: Shell,
        facts: &mut NodeFacts,
    ) -> io::Result<Option<VisibleGpus>> {
        shell.limit = PROBE_LIMIT;
        shell.on_output = &|_| ();
        let ask = |question: &str| {
            let key = format!("{:?} {question}", spec.setup);
            let mut answers = self.answers.lock();
            if !answers.contains_key(&key) {
                answers.insert(key.clone(), shell.run(question)?.stdout);
            }
            Ok(answers[&key].clone())
        };

        facts.system = node::system();
        if let Some(question) = toolchain::version_command(&spec.build) {
            facts.banner =
                text::non_empty(ask(&format!("banner=$({question}) && echo \"$banner\""))?.trim());
        }

        let mut gpus = None;
        if spec.device == Device::Gpu {
            gpus = VisibleGpus::find(ask)?;
        }
        facts.gpu = gpus.as_ref().map(|gpus| gpus.first.clone());
        Ok(gpus)
    }
}

fn run(line: &str, device: Device, mut shell: Shell, seen: &mut JobObservation) -> io::Result<()> {
    let shows_launch = |output: &StageOutput| {
        toolchain::has_kernel_launch(&output.stdout) || toolchain::has_kernel_launch(&output.stderr)
    };
    let output = shell.run(line)?;

    // Runtimes fall back to the host silently. If the program does not say where it ran, only a
    // trace can tell.
    if device != Device::None {
        let verdict = VerdictLine::in_text(&format!("{}\n{}", output.stdout, output.stderr));
        seen.shows_launch = shows_launch(&output);

        if output.is_success()
            && !(seen.shows_launch || verdict.on_device || verdict.on_host || verdict.failed)
        {
            let traced = format!("export {}; {line}", toolchain::trace_variables());
            shell.on_output = &|_| ();
            seen.shows_launch = shows_launch(&shell.run(&traced)?);
        }
    }

    seen.run = Some(output);
    Ok(())
}
