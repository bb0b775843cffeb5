//! One job of the scheduler, in which our own binary performs the jobs that we send it.
//!
//! The two sides talk through files, which `serve` describes, because a batch job has no connection
//! to us. A launcher's exit status cannot tell a scheduler's trouble from a test's.

use super::{
    JobEnding, JobObservation, JobSpec, Workload,
    dispatch::PlacedJob,
    node, processes,
    queue::{SharedQueue, never_started},
    serve::{self, JobRequest, Mailbox},
    warden::{Warden, WardenReport},
};
use crate::{
    config::Launcher,
    text::{self, quote},
    watch,
};
use regex::regex;
use rustix::process::Signal;
use std::{
    env,
    fs::{self, File, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    time::{Duration, Instant},
};
use tempfile::TempDir;

/// How long a node's files may take to show. NFS may keep a folder's listing for a minute.
const LONGEST_DELAY: Duration = Duration::from_secs(70);

/// The same, for an allocation of which nothing has shown. Its launcher most likely does not wait.
const DELAY_WITHOUT_START: Duration = Duration::from_secs(8);

/// How long an allocation has to end by itself, once it has been asked to.
const GRACE: Duration = Duration::from_secs(2);

const LOG: &str = "launcher.log";
const REFRESH: &str = "refresh";

/// An allocation that is queued or running. Dropping it gives it back to the scheduler.
pub struct Allocation {
    launcher: Launcher,
    avoided_node: Option<String>,
    warden: Warden,
    jobs: Vec<PlacedJob>,
    has_answered: bool,
    idle_since: Instant,
    /// Once the launcher has exited: until when we wait for the node's last files.
    ends_at: Option<Instant>,
    workload: Workload,
    mailbox: Mailbox,
    folder: TempDir,
}

impl Allocation {
    /// `spec` is its first job's, and has a launcher.
    pub fn start(spec: &JobSpec, shared: &SharedQueue) -> io::Result<Self> {
        let launcher = spec.launcher.clone().ok_or(io::ErrorKind::InvalidInput)?;
        let avoided_node = spec.placement.avoided_node.clone();
        let folder = shared.shared_folder(None)?;

        let program = match &launcher.offtriage {
            Some(path) => quote(path),
            None => text::quote_path(&env::current_exe()?),
        };
        let script = folder.path().join("job.sh");
        let advice = "error: offtriage cannot run on that node. Give the target a copy that can, with the key offtriage";
        let command = format!(
            "{program} {} {}",
            serve::COMMAND,
            text::quote_path(folder.path())
        );
        fs::write(
            &script,
            format!(
                "#!/bin/bash\n{program} --version >/dev/null 2>&1 || {{ echo '{advice}' >&2; exit 1; }}\nexec {command}\n"
            ),
        )?;
        fs::set_permissions(&script, Permissions::from_mode(0o700))?;

        let line = launcher.line(&text::quote_path(&script), avoided_node.as_deref());
        let log = File::create(folder.path().join(LOG))?;
        let second_stream = log.try_clone()?;
        tracing::debug!(line, "allocation asked for");
        let warden = Warden::start(&line, None, |command| {
            command
                .current_dir(&folder)
                .stdout(log)
                .stderr(second_stream);
        })?;

        Ok(Self {
            launcher,
            avoided_node,
            warden,
            jobs: Vec::new(),
            has_answered: false,
            idle_since: Instant::now(),
            ends_at: None,
            workload: shared.workload,
            mailbox: Mailbox::new(folder.path()),
            folder,
        })
    }

    pub fn takes(&self, spec: &JobSpec) -> bool {
        self.ends_at.is_none()
            && spec.launcher.as_ref() == Some(&self.launcher)
            && spec.placement.avoided_node == self.avoided_node
    }

    pub fn job_count(&self) -> usize {
        self.jobs.len()
    }

    pub fn is_of_use(&self, idle_limit: Duration) -> bool {
        let may_get_work =
            self.has_answered && self.ends_at.is_none() && self.idle_since.elapsed() < idle_limit;
        !self.jobs.is_empty() || may_get_work
    }

    pub fn send(&mut self, job: PlacedJob) {
        let name = job.folder.path().file_name().unwrap_or_default();
        let mut request = JobRequest {
            spec: job.spec.clone(),
            built: job.built.clone(),
            folder: name.to_string_lossy().into(),
            workload: self.workload,
        };
        request.spec.launcher = None;

        let file = format!("{}.job", job.ticket.id);
        match self.mailbox.write(&file, &request) {
            Ok(()) => self.jobs.push(job),
            Err(error) => job.finish(Some(never_started(&error))),
        }
    }

    /// Finishes the jobs that have been answered or cancelled. Returns those that need another
    /// allocation, because this one has ended before it got to them.
    pub fn collect(&mut self) -> Vec<PlacedJob> {
        if self.ends_at.is_none()
            && let Some(report) = self.warden.report(Duration::ZERO)
        {
            let has_started = self.mailbox.names().contains(serve::STARTED);
            let delay = match report {
                WardenReport::Exited(0) if has_started => LONGEST_DELAY,
                WardenReport::Exited(0) => DELAY_WITHOUT_START,
                _ => Duration::ZERO,
            };
            self.ends_at = Some(Instant::now() + delay);
        }

        // A change of our own makes an NFS client list the folder afresh.
        if self.ends_at.is_some() {
            self.mailbox.write(REFRESH, &()).ok();
        }

        let names = self.mailbox.names();
        for job in std::mem::take(&mut self.jobs) {
            let [request, progress, answer] =
                ["job", "progress", "seen"].map(|kind| format!("{}.{kind}", job.ticket.id));
            let seen = self.mailbox.read::<JobObservation>(&answer, &names);
            self.show_progress(&job, &progress, &names);

            if seen.is_some() || job.ticket.stop.is_raised() {
                self.mailbox.remove(&[request, progress, answer]);
                self.has_answered |= seen.is_some();
                self.idle_since = Instant::now();
                job.finish(seen);
            } else {
                self.jobs.push(job);
            }
        }

        let is_over = |time| time <= Instant::now() || names.contains(serve::ENDED);
        if self.ends_at.is_some_and(is_over) {
            return self.give_up(names.contains(serve::STARTED));
        }
        Vec::new()
    }

    fn show_progress(&self, job: &PlacedJob, name: &str, names: &serve::MailboxNames) {
        if let Some(mut progress) = self.mailbox.read::<super::JobProgress>(name, names) {
            progress.folder = Some(job.folder.path().into());
            *job.ticket.progress.lock() = progress;
        } else if !names.contains(serve::STARTED) && self.jobs.is_empty() {
            job.ticket.progress.lock().output = self.log();
        }
    }

    /// An allocation that has done some jobs has most likely run out of time, so a new one can do the
    /// rest. After one that has done none, the jobs that it was busy with would fare no better.
    fn give_up(&mut self, has_started: bool) -> Vec<PlacedJob> {
        let mut jobs = std::mem::take(&mut self.jobs);
        if self.has_answered {
            return jobs;
        }

        // A program that outlasts the allocation must not keep the others from their turn.
        let was_running = |job: &mut PlacedJob| job.ticket.progress.lock().phase.is_under_way();
        let mut waiting = Vec::new();
        if has_started && jobs.iter_mut().any(was_running) {
            waiting = jobs.extract_if(.., |job| !was_running(job)).collect();
        }

        let mut log = self.log();
        if !has_started
            && self.scheduler_id().is_some()
            && let Some(advice) = &self.launcher.how_to_wait()
        {
            log += &format!("\nerror: the launcher ended before its job began. {advice}\n");
        }
        let ending = if has_started {
            JobEnding::Interrupted { log }
        } else {
            JobEnding::NeverStarted { log }
        };
        for job in jobs {
            job.finish(Some(JobObservation::of(ending.clone())));
        }
        waiting
    }

    /// The launcher's words, and those that a batch job leaves in the folder where it was submitted.
    fn log(&self) -> String {
        let mut log = watch::read_text(&self.folder.path().join(LOG)).unwrap_or_default();

        for path in watch::files_in(self.folder.path()) {
            if regex!(r"\.(?:out|err|[oe]\d+|OU|ER)$").is_match(&path.to_string_lossy()) {
                log += &watch::read_text(&path).unwrap_or_default();
            }
        }
        log
    }

    /// Until the allocation starts, only the launcher's words give its id.
    fn scheduler_id(&self) -> Option<String> {
        let names = self.mailbox.names();
        if let Some(id) = self.mailbox.read(serve::STARTED, &names) {
            return id;
        }

        let announcement = regex!(
            r"(?:[Jj]ob(?: allocation)? <?|jobid: ?)(\d+|[fƒ]\w{3,})|(?m)^(\d+(?:\.[\w.-]+)?)(?:;\S+)?$"
        );
        let log = self.log();
        let found = announcement.captures(&log)?;
        Some(found.get(1).or(found.get(2))?.as_str().into())
    }

    /// Slurm names the cluster if it is not the usual one, where the same id may be another job's.
    fn cluster_option(&self) -> String {
        let log = self.log();
        let found =
            regex!(r"(?m)^(?:Submitted batch job \d+ on cluster |\d+;)(\S+)$").captures(&log);
        found
            .map(|found| format!("--clusters={} ", quote(&found[1])))
            .unwrap_or_default()
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.mailbox.write(serve::CLOSED, &()).ok();
        let has_started = self.mailbox.names().contains(serve::STARTED);

        // A launcher that does not wait has ended, while its job is still in the queue.
        if has_started && (self.ends_at.is_some() || self.warden.report(GRACE).is_some()) {
            return;
        }

        // If we run inside an allocation ourselves, the launcher has only made a step of that one.
        if let Some(template) = &self.launcher.cancel
            && let Some(id) = self.scheduler_id()
            && serve::own_scheduler_id().as_ref() != Some(&id)
        {
            node::ask(&template.replace("{job}", &(self.cluster_option() + &quote(&id))));
        }
        for process in processes::below(self.warden.process.id()) {
            process.send(Signal::TERM);
        }
        self.warden.report(GRACE);
    }
}
