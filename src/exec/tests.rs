//! Real jobs through the real queue, with no row or finding in sight.

use super::*;
use crate::{
    config::{Limits, StateDir, UserDirs},
    source::Source,
};
use std::{fs, os::unix::fs::PermissionsExt, path::Path};

fn spec(folder: &Path, build: &str, run: &str) -> JobSpec {
    JobSpec {
        source: Source::of_text("t.c", "hello"),
        setup: Vec::new(),
        build: build.into(),
        run: Some(run.into()),
        needs_gpu: false,
        launcher: None,
        limits: Limits::default(),
        state: StateDir::locate(Some(folder), &[], &UserDirs::default()),
        series: None,
        placement: Placement::Usual,
        keeps_folder: false,
    }
}

/// The observations of the jobs that finish, in the order in which they do.
async fn finish(mut queue: Queue) -> Vec<JobObservation> {
    let mut observations = Vec::new();
    while queue.is_busy() {
        if let JobUpdate::Finished(observation) = queue.next_event().await.update {
            observations.push(*observation);
        }
    }
    observations
}

#[tokio::test]
async fn a_specification_gives_an_observation() {
    let folder = tempfile::tempdir().unwrap();
    let mut queue = Queue::default();
    queue.add(spec(folder.path(), "cp t.c built", "cat built; exit 3"));
    queue.add(spec(folder.path(), "echo no; false", "echo never"));

    let [ran, failed] = &finish(queue).await[..] else {
        panic!("both jobs finish");
    };
    assert_eq!(ran.ending, Ending::Ran);
    assert_eq!(ran.run.stdout, "hello");
    assert_eq!(ran.run.result.unwrap().status, 3);

    assert_eq!(failed.ending, Ending::BuildFailed);
    assert_eq!(failed.build.stderr, "no\n");
    assert!(failed.run.result.is_none());
}

#[tokio::test]
async fn a_series_asks_for_the_compilers_banner_once() {
    let folder = tempfile::tempdir().unwrap();
    let compiler = folder.path().join("cc");
    fs::write(&compiler, "#!/bin/sh\necho \"$1\" | tee -a \"$0.calls\"\n").unwrap();
    fs::set_permissions(&compiler, PermissionsExt::from_mode(0o755)).unwrap();

    let mut job = spec(
        folder.path(),
        &format!("{} t.c", compiler.display()),
        "true",
    );
    job.series = Some(SeriesId::fresh());
    let mut queue = Queue::default();
    for _ in 0..3 {
        queue.add(job.clone());
    }

    let observations = finish(queue).await;
    assert_eq!(observations[0].node.banner.as_deref(), Some("--version"));
    assert_eq!(observations[2].node, observations[0].node);
    let calls = fs::read_to_string(folder.path().join("cc.calls")).unwrap();
    assert_eq!(calls, "--version\nt.c\nt.c\nt.c\n");
}

#[tokio::test]
async fn a_cancelled_job_leaves_no_observation_and_no_folder() {
    let folder = tempfile::tempdir().unwrap();
    let mut queue = Queue::default();
    queue.add(spec(folder.path(), "true", "sleep 100"));
    queue.add(spec(folder.path(), "true", "true"));

    loop {
        let update = queue.next_event().await.update;
        if matches!(update, JobUpdate::Progress(progress) if progress.phase == Phase::Running) {
            break;
        }
    }
    queue.cancel_all();

    assert!(finish(queue).await.is_empty());
    assert_eq!(fs::read_dir(folder.path().join("work")).unwrap().count(), 0);
}
