//! Measures what a process uses: time, memory, CPU and threads.

use std::{
    fs,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

const REPEATS: usize = 5;

pub struct Cost {
    pub median_seconds: f64,
    pub peak_mib: f64,
}

pub fn measure(mut command: Command) -> Cost {
    command.stdout(Stdio::null()).stderr(Stdio::null());

    let mut times = Vec::new();
    let mut peak_kib = 0;
    for _ in 0..REPEATS {
        let started = Instant::now();
        let mut child = command.spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            let kib = status_field(child.id(), "VmHWM:").unwrap_or(0);
            peak_kib = peak_kib.max(kib);
            std::thread::sleep(Duration::from_millis(4));
        }
        assert!(child.wait().unwrap().success());
        times.push(started.elapsed());
    }

    times.sort();
    Cost {
        median_seconds: times[REPEATS / 2].as_secs_f64(),
        peak_mib: f64::from(peak_kib) / 1024.0,
    }
}

pub fn thread_count(pid: u32) -> u32 {
    status_field(pid, "Threads:").unwrap()
}

/// The CPU time that all the threads of a process have used.
pub fn cpu_time(pid: u32) -> Duration {
    let mut total = Duration::ZERO;
    for thread in fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten() {
        // A thread may have ended since the folder was listed.
        if let Ok(stats) = fs::read_to_string(thread.path().join("schedstat")) {
            let nanoseconds = stats.split(' ').next().unwrap();
            total += Duration::from_nanos(nanoseconds.parse().unwrap());
        }
    }
    total
}

fn status_field(pid: u32, name: &str) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(name))?;
    value.split_whitespace().next()?.parse().ok()
}
