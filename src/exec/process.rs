//! One job's folders and processes, from its start to its last grandchild.

use super::{JobSpec, Placement, job_dir::JobDir, leftovers, observation::NodeFacts, script};
use crate::{
    config::Launcher,
    text::{quote, regex},
};
use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::{
    env,
    fs::{self, File},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};
use tokio::{
    process::{Child, Command},
    time,
};

/// Every process of a job inherits this variable, even one that leaves its process group.
const TAG_VARIABLE: &str = "OFFTRIAGE_JOB";

const JOB_ID_VARIABLES: [&str; 4] = ["SLURM_JOB_ID", "FLUX_JOB_ID", "PBS_JOBID", "LSB_JOBID"];

/// OpenMP would start a thread for each of a login node's CPUs.
const LOCAL_THREADS: &str = "8";

/// How long a job has to end by itself, once it has been asked to.
const GRACE: Duration = Duration::from_secs(1);

/// A process may fork while we look for strays, so we look several times.
const SWEEPS: usize = 20;
const SWEEP_PAUSE: Duration = Duration::from_millis(5);

pub struct Process {
    /// The script, or its launcher.
    pub child: Child,
    pub notes: JobDir,
    pub build_folder: PathBuf,
    tag: String,
    cancel_template: Option<String>,
}

/// What a job takes over from the earlier jobs of its series.
#[derive(Default)]
pub struct Inherited {
    /// What the latest of them found on its node.
    pub known: NodeFacts,
    pub node_to_avoid: Option<String>,
}

impl Process {
    pub fn start(spec: &JobSpec, inherited: &Inherited) -> Result<Self> {
        let work = spec.state.path.join("work");
        let tag = format!("{:016x}", fastrand::u64(..));
        let notes = work.join(format!("job-{tag}"));
        let build_folder = if spec.placement == Placement::OtherFolder {
            notes.join("a-differently-named-build-folder")
        } else if let Some(series) = spec.series {
            work.join(series.folder_name())
        } else {
            notes.join("build")
        };

        let spawn = || {
            spec.state.create(&work)?;
            leftovers::sweep(&work, &spec.state.writer);
            let mut command = prepare(spec, inherited, &notes, &build_folder)?;
            command.env(TAG_VARIABLE, &tag).spawn()
        };
        let child = spawn()
            .inspect_err(|_| remove_folders(&notes, &build_folder))
            .with_context(|| format!("cannot start a job in {}", work.display()))?;

        let launcher = spec.launcher.as_ref();
        Ok(Self {
            child,
            notes: JobDir { path: notes },
            build_folder,
            tag,
            cancel_template: launcher.and_then(|launcher| launcher.cancel.clone()),
        })
    }

    /// Ends all its processes and, if it has not finished, its scheduler job.
    pub async fn stop(&mut self) {
        let canceller = self.cancel_with_scheduler();
        self.signal_group(Signal::TERM);

        let both_have_ended = async {
            self.child.wait().await.ok();
            if let Some(mut canceller) = canceller {
                canceller.wait().await.ok();
            }
        };
        time::timeout(GRACE, both_have_ended).await.ok();

        // Just after its start, the child does not lead a group yet.
        self.signal_group(Signal::KILL);
        self.child.start_kill().ok();
        self.child.wait().await.ok();
        for _ in 0..SWEEPS {
            if kill_tagged(&self.tag) == 0 {
                break;
            }
            time::sleep(SWEEP_PAUSE).await;
        }
    }

    pub fn remove_folders(&self) {
        remove_folders(&self.notes.path, &self.build_folder);
    }

    pub fn keep_folders(&self) {
        leftovers::release(&self.notes.path);
    }

    /// Does nothing once the child has been waited for, since its id may then be another's.
    fn signal_group(&self, signal: Signal) {
        if let Some(group) = self.child.id().and_then(|id| Pid::from_raw(id as i32)) {
            kill_process_group(group, signal).ok();
        }
    }

    fn cancel_with_scheduler(&self) -> Option<Child> {
        let template = self.cancel_template.as_ref()?;
        let id = self.notes.scheduler_id()?;

        // Inside an allocation, the job has the id of that allocation, which we ourselves run in.
        let is_ours = |name: &&str| env::var(name).is_ok_and(|outer| outer == id);
        if self.notes.has_ended() || JOB_ID_VARIABLES.iter().any(is_ours) {
            return None;
        }

        let mut command = Command::new("bash");
        command
            .arg("-c")
            .arg(template.replace("{job}", &quote(&id)));
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command.process_group(0).spawn().ok()
    }
}

/// Fills the job's folders, and returns the command that starts it.
fn prepare(
    spec: &JobSpec,
    inherited: &Inherited,
    notes: &Path,
    build_folder: &Path,
) -> io::Result<Command> {
    fs::create_dir(notes)?;
    leftovers::claim(notes, build_folder, &spec.state.writer)?;
    spec.source.write_into(build_folder)?;

    let script = notes.join("job.sh");
    fs::write(
        &script,
        script::text(spec, notes, build_folder, &inherited.known),
    )?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o700))?;

    // In a session of its own, the job leads a process group and cannot reach our terminal.
    let mut command = Command::new("setsid");
    command.arg("bash");
    if let Some(launcher) = &spec.launcher {
        let node_to_avoid = inherited.node_to_avoid.as_deref();
        command
            .arg("-c")
            .arg(launch_line(launcher, &script, node_to_avoid));
    } else {
        command.arg(&script);
        if env::var_os("OMP_NUM_THREADS").is_none() {
            command.env("OMP_NUM_THREADS", LOCAL_THREADS);
        }
    }

    let log = File::create(notes.join("launcher.log"))?;
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log);
    command.current_dir(build_folder).kill_on_drop(true);
    Ok(command)
}

fn launch_line(launcher: &Launcher, script: &Path, node_to_avoid: Option<&str>) -> String {
    let mut line = launcher.command.clone();
    let option = match (&launcher.other_node, node_to_avoid) {
        (Some(template), Some(node)) => template.replace("{node}", &quote(node)),
        _ => String::new(),
    };

    // Unless the template gives the option a place, it goes just before the script.
    if line.contains("{other_node}") {
        line = line.replace("{other_node}", &option);
    } else if !option.is_empty()
        && let Some(script) = regex!(r"(?:bash )?\{script\}").find(&launcher.command)
    {
        line.insert_str(script.start(), &format!("{option} "));
    }
    line.replace("{script}", &script::quote_path(script))
}

fn remove_folders(notes: &Path, build_folder: &Path) {
    fs::remove_dir_all(build_folder).ok();
    fs::remove_dir_all(notes).ok();
}

/// Kills every process that has the job's tag, and returns how many there were.
pub(super) fn kill_tagged(tag: &str) -> usize {
    let wanted = format!("{TAG_VARIABLE}={tag}");
    let mut killed = 0;

    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let id = entry.file_name().to_string_lossy().parse().ok();
        let Some(process) = id.and_then(Pid::from_raw) else {
            continue;
        };

        let environment = fs::read(entry.path().join("environ")).unwrap_or_default();
        let mut variables = environment.split(|&byte| byte == 0);
        if variables.any(|variable| variable == wanted.as_bytes()) {
            kill_process(process, Signal::KILL).ok();
            killed += 1;
        }
    }
    killed
}
