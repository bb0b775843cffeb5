//! How quickly the screen answers, and what it costs while nothing happens.

use crate::{
    campaign::{MOSTLY_FAILING, Shape, TYPICAL},
    common::{Screen, Site, ice, pass, text, wrong},
    usage::{cpu_time, thread_count},
};
use std::{
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

/// A key that has drawn nothing after this long has changed nothing, and is not timed.
const LONGEST_KEY: Duration = Duration::from_millis(300);

pub fn keys() {
    let small = Shape {
        rows: 10_000,
        ..TYPICAL
    };

    for shape in [small, TYPICAL, MOSTLY_FAILING] {
        println!("{shape}:");
        let site = shape.generate();
        let mut screen = measure_start(&site);
        sleep(Duration::from_secs(3));

        measure_appended_rows(&site, &screen);
        measure_keys(&site, &mut screen);
    }
}

fn measure_start(site: &Site) -> Screen {
    let started = Instant::now();
    let screen = Screen::open(site, "results");
    screen.wait_for("? help");
    let first_frame = started.elapsed();

    let mut threads = 0;
    while !screen.text().contains(" live ") {
        threads = threads.max(thread_count(screen.pid()));
        sleep(Duration::from_millis(5));
    }

    println!("  first frame {first_frame:.0?}; at most {threads} threads");
    screen
}

fn measure_appended_rows(site: &Site, screen: &Screen) {
    const ROWS: u32 = 9;
    let row = ice("fuzz-0000001", "lower_1")
        .compiler("AFAR")
        .version("20.0.1")
        .gpu("MI300A")
        .with("mode", "copy");

    let cpu_before = cpu_time(screen.pid());
    let mut slowest = Duration::ZERO;
    for number in 1..=ROWS {
        let started = Instant::now();
        site.append("results/0.jsonl", std::slice::from_ref(&row));
        screen.wait_for(&format!(",00{number} runs"));
        slowest = slowest.max(started.elapsed());
        sleep(Duration::from_secs(1));
    }

    let cpu = (cpu_time(screen.pid()) - cpu_before) / ROWS;
    println!("  an appended row shows within {slowest:.0?} and costs {cpu:.1?} of CPU");
}

/// Moves and filters while a new finding arrives at every fourth key.
fn measure_keys(site: &Site, screen: &mut Screen) {
    let filters = "/lower_3\r/\x15fuzz-00012\x15compiler:gcc\x15lwr3\x15\r";
    // Each key has to change the screen. Otherwise it is timed until the next finding arrives.
    let script = format!("{}{filters}jjjjjG{}g", "j".repeat(30), "k".repeat(20));

    let mut times = Vec::new();
    let mut largest_move = 0;
    for (number, key) in script.repeat(8).chars().enumerate() {
        if number % 4 == 0 {
            site.append("results/1.jsonl", &[wrong(&format!("arriving-{number}"))]);
        }

        let bytes_before = screen.bytes_written();
        times.extend(time_key(screen, key));
        sleep(Duration::from_millis(25));

        if matches!(key, 'j' | 'k') {
            largest_move = largest_move.max(screen.bytes_written() - bytes_before);
        }
    }

    times.sort();
    let count = times.len();
    let median = times[count / 2];
    let p99 = times[count * 99 / 100];
    println!("  key to frame {median:.1?} median, {p99:.1?} p99 of {count}");
    println!("  a cursor move sends at most {largest_move} bytes");
}

pub fn time_key(screen: &mut Screen, key: char) -> Option<Duration> {
    let bytes_before = screen.bytes_written();
    let started = Instant::now();
    screen.send(&key.to_string());

    while started.elapsed() < LONGEST_KEY {
        if screen.bytes_written() > bytes_before {
            return Some(started.elapsed());
        }
        sleep(Duration::from_micros(100));
    }
    None
}

pub fn idle() {
    let site = Site::new();
    for number in 0..20_000 {
        let file = format!("results/{}/{number}.jsonl", number / 100);
        site.append(&file, &[pass(&format!("p{number}"))]);
    }

    let screen = Screen::open(&site, "results");
    screen.wait_for("live  20,000 runs");
    sleep(Duration::from_secs(8));

    let period = Duration::from_secs(20);
    let cpu_before = cpu_time(screen.pid());
    let bytes_before = screen.bytes_written();
    sleep(period);
    let cpu = cpu_time(screen.pid()) - cpu_before;
    let bytes = screen.bytes_written() - bytes_before;

    let percent = 100.0 * cpu.div_duration_f64(period);
    print!("idle on 20,000 files: {percent:.2}% of a core, {bytes} bytes of output");
    match file_calls_per_second(screen.pid()) {
        Some(calls) => println!(", {calls} file system calls a second"),
        None => println!(),
    }
}

/// `None` when strace is missing or may not attach.
fn file_calls_per_second(pid: u32) -> Option<usize> {
    const SECONDS: usize = 10;
    const LONGEST_ERROR_LINES: usize = 4;

    let output = Command::new("timeout")
        .arg(SECONDS.to_string())
        .args(["strace", "-fqe", "trace=%file,%fstat,getdents64"])
        .args(["-p", &pid.to_string()])
        .output()
        .unwrap();

    let lines = text(&output.stderr).lines().count();
    (lines > LONGEST_ERROR_LINES).then_some(lines / SECONDS)
}
