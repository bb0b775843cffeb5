//! Measures what a process uses: time, memory, CPU and threads.

use std::{
    fs,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

const REPEATS: usize = 5;

/// Of one run. Of several, it is that of the run with the median time.
pub struct Cost {
    pub seconds: f64,
    pub peak_mib: f64,
}

pub fn measure(command: Command) -> Cost {
    let [cost] = measure_in_turns([command]);
    cost
}

pub fn measure_in_turns<const N: usize>(mut commands: [Command; N]) -> [Cost; N] {
    let mut costs = [(); N].map(|()| Vec::new());
    for _ in 0..REPEATS {
        for (command, costs) in commands.iter_mut().zip(&mut costs) {
            costs.push(measure_once(command));
        }
    }

    costs.map(|mut costs| {
        costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        costs.swap_remove(REPEATS / 2)
    })
}

fn measure_once(command: &mut Command) -> Cost {
    let started = Instant::now();
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();

    let mut peak_kib = 0;
    while child.try_wait().unwrap().is_none() {
        let kib = status_field(child.id(), "VmHWM:").unwrap_or(0);
        peak_kib = peak_kib.max(kib);
        std::thread::sleep(Duration::from_millis(4));
    }
    assert!(child.wait().unwrap().success());

    Cost {
        seconds: started.elapsed().as_secs_f64(),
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
