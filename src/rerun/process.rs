//! One job's folders and processes, from start to the last grandchild.

use super::{Job, job::KEPT_BYTES};
use crate::{
    marks::StateDir,
    text::{self, quote, regex},
};
use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::{
    fs::{self, File},
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

/// Every process of a job inherits this variable, even one that leaves its process group.
const TAG: &str = "OFFTRIAGE_JOB";
const JOB_ID_VARIABLES: [&str; 4] = ["SLURM_JOB_ID", "FLUX_JOB_ID", "PBS_JOBID", "LSB_JOBID"];

pub struct Process {
    child: Child,
    tag: String,
    pub notes: JobDir,
    pub folder: PathBuf,
    cancel: Option<String>,
    /// When the script or its launcher exited.
    pub exited: Option<Instant>,
    pub succeeded: bool,
}

/// The folder in which the script leaves its notes.
pub struct JobDir(pub PathBuf);

impl Process {
    /// The folders lie in the state, since a node's `/tmp` is its own.
    pub fn start(job: &Job, state: &StateDir, avoid_node: Option<&str>) -> Result<Self> {
        let (work, tag) = (
            state.path.join("work"),
            format!("{:016x}", fastrand::u64(..)),
        );
        let notes = work.join(format!("job-{tag}"));
        let folder = match (
            job.series.filter(|_| !job.keep_folder),
            job.run.env.as_str(),
        ) {
            (Some(series), "a" | "d" | "c") => work.join(format!("build-{series:016x}")),
            (_, "b") => notes.join("a-differently-named-build-folder"),
            _ => notes.join("build"),
        };
        let start = || {
            state.create(&work)?;
            fs::create_dir(&notes)?;
            for (name, bytes) in job.source.all_files() {
                let path = folder.join(name);
                fs::create_dir_all(path.with_file_name(""))?;
                fs::write(path, bytes)?;
            }
            let script = notes.join("job.sh");
            fs::write(&script, job.script(&notes, &folder))?;
            fs::set_permissions(&script, fs::Permissions::from_mode(0o700))?;
            let mut command = Command::new("bash");
            match &job.launcher {
                Some(launcher) => command
                    .arg("-c")
                    .arg(launch_line(launcher, &script, avoid_node)),
                // OpenMP would start a thread for each of a login node's CPUs.
                None if std::env::var_os("OMP_NUM_THREADS").is_none() => {
                    command.arg(&script).env("OMP_NUM_THREADS", "8")
                }
                None => command.arg(&script),
            };
            let log = File::create(notes.join("launcher.log"))?;
            command
                .current_dir(&folder)
                .env(TAG, &tag)
                .process_group(0)
                .stdin(Stdio::null())
                .stdout(log.try_clone()?)
                .stderr(log)
                .spawn()
        };
        let child = start()
            .inspect_err(|_| _ = [&folder, &notes].map(fs::remove_dir_all))
            .with_context(|| format!("cannot start a job in {}", work.display()))?;
        let cancel = job
            .launcher
            .as_ref()
            .and_then(|launcher| launcher.cancel.clone());
        Ok(Self {
            child,
            tag,
            notes: JobDir(notes),
            folder,
            cancel,
            exited: None,
            succeeded: false,
        })
    }

    pub fn poll(&mut self) {
        if let (None, Some(status)) = (self.exited, self.child.try_wait().transpose()) {
            (self.exited, self.succeeded) = (
                Some(Instant::now()),
                status.is_ok_and(|status| status.success()),
            );
        }
    }

    /// The scheduler's id for the job. It is never that of an allocation that we ourselves are running in.
    pub fn job_id(&self) -> Option<String> {
        let own = self
            .notes
            .get("started")
            .and_then(|started| Some(started.split_once(' ')?.1.to_owned()));
        let queued = || {
            let announcement =
                regex!(r"(?:[Jj]ob(?: allocation)? <?|jobid: ?)(\d+|f\w{5,})|(?m)^(\d+\.[\w.-]+)$")
                    .captures(&self.notes.get("launcher.log")?)?
                    .iter()
                    .skip(1)
                    .flatten()
                    .next()?
                    .as_str()
                    .to_owned();
            Some(announcement)
        };
        let is_ours = |id: &String| {
            JOB_ID_VARIABLES
                .iter()
                .any(|name| std::env::var(name).is_ok_and(|outer| outer == *id))
        };
        own.filter(|id| !id.is_empty())
            .or_else(queued)
            .filter(|id| !is_ours(id))
    }

    /// Ends these jobs' processes and, where they have not finished, their scheduler jobs. It takes about a second at most.
    pub fn stop_all(mut all: Vec<&mut Self>) {
        let mut cancellers = Vec::new();
        for process in &mut all {
            let unfinished = process
                .cancel
                .as_ref()
                .filter(|_| process.notes.get("ended").is_none());
            if let Some((template, id)) = unfinished.zip(process.job_id()) {
                let mut command = Command::new("bash");
                command
                    .arg("-c")
                    .arg(template.replace("{job}", &quote(&id)))
                    .stdin(Stdio::null())
                    .stdout(Stdio::null())
                    .stderr(Stdio::null());
                cancellers.extend(command.process_group(0).spawn());
            }
            process.poll();
            if process.exited.is_none() {
                kill_process_group(Pid::from_child(&process.child), Signal::TERM).ok();
            }
        }
        let deadline = Instant::now() + Duration::from_millis(1000);
        while Instant::now() < deadline
            && (!cancellers.is_empty() || all.iter().any(|process| process.exited.is_none()))
        {
            std::thread::sleep(Duration::from_millis(10));
            cancellers.retain_mut(|canceller| matches!(canceller.try_wait(), Ok(None)));
            all.iter_mut().for_each(|process| process.poll());
        }
        for process in all {
            if process.exited.is_none() {
                kill_process_group(Pid::from_child(&process.child), Signal::KILL).ok();
                process.child.wait().ok();
            }
            // A process may fork while we look.
            (0..20)
                .take_while(|_| kill_tagged(&process.tag) > 0)
                .for_each(|_| std::thread::sleep(Duration::from_millis(5)));
        }
    }

    pub fn clear(&self) {
        _ = [&self.folder, &self.notes.0].map(fs::remove_dir_all);
    }
}

fn launch_line(
    launcher: &crate::config::Launcher,
    script: &Path,
    avoid_node: Option<&str>,
) -> String {
    let option = launcher
        .other_node
        .as_ref()
        .zip(avoid_node)
        .map(|(option, node)| option.replace("{node}", &quote(node)));
    let template = match option {
        Some(option) if launcher.command.contains("{other_node}") => {
            launcher.command.replace("{other_node}", &option)
        }
        Some(option) => regex!(r"(?:bash )?\{script\}")
            .replace(&launcher.command, |found: &regex::Captures| {
                format!("{option} {}", &found[0])
            })
            .into(),
        None => launcher.command.replace("{other_node}", ""),
    };
    template.replace("{script}", &quote(&script.to_string_lossy()))
}

/// Returns how many processes had the tag.
fn kill_tagged(tag: &str) -> usize {
    let wanted = format!("{TAG}={tag}");
    let kill = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let environment = fs::read(entry.path().join("environ")).ok()?;
        environment
            .split(|&byte| byte == 0)
            .any(|variable| variable == wanted.as_bytes())
            .then(|| kill_process(pid, Signal::KILL))
    };
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(kill)
        .count()
}

impl JobDir {
    pub fn get(&self, name: &str) -> Option<String> {
        Some(self.raw(name)?.trim_end().into())
    }

    fn raw(&self, name: &str) -> Option<String> {
        Some(
            String::from_utf8_lossy(&crate::watch::read_whole(&self.0.join(name), 4 << 20).ok()?)
                .into(),
        )
    }

    /// A stream's head and tail, with a line where something was left out between them.
    pub fn stream(&self, name: &str) -> String {
        let (head, tail) = (
            self.raw(name).unwrap_or_default(),
            self.raw(&format!("{name}.tail")).unwrap_or_default(),
        );
        head + if tail.len() >= KEPT_BYTES {
            "\n[... output left out ...]\n"
        } else {
            ""
        } + &tail
    }

    /// A stage's exit status and seconds.
    pub fn status(&self, stage: &str) -> Option<(i64, f64)> {
        let note = self.get(&format!("{stage}.status"))?.replace(',', ".");
        let mut numbers = note
            .split(' ')
            .filter_map(|number| number.parse::<f64>().ok());
        let (status, began, ended) = (numbers.next()?, numbers.next()?, numbers.next()?);
        Some((status as i64, ((ended - began) * 1000.0).round() / 1000.0))
    }

    pub fn node(&self) -> Option<String> {
        Some(self.get("started")?.split([' ', '.']).next()?.into())
    }

    /// All that has been printed so far, for a person to follow.
    pub fn transcript(&self) -> String {
        let all = [
            "launcher.log",
            "setup.log",
            "build.err",
            "run.out",
            "run.err",
        ]
        .map(|name| self.stream(name))
        .concat();
        text::clean(&all).into()
    }
}
