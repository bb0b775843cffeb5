//! The figures of `docs/performance.md`, measured on the release binary.
//! `cargo bench` runs them all; `cargo bench -- keys idle` runs some. They need 6 GB of temporary space.
#![allow(clippy::unwrap_used)]

#[path = "../tests/common/mod.rs"]
mod common;

use common::{Site, ice, row, screen::Screen, wrong};
use serde_json::json;
use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

fn main() {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let all: [(&str, fn()); 5] = [
        ("list", list),
        ("scale", scale),
        ("keys", keys),
        ("idle", idle),
        ("logs", logs),
    ];
    all.iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.contains(&name.to_string()))
        .for_each(|(_, bench)| bench());
}

/// Sixteen cells, with this share of the programs failing in each.
fn campaign(rows: usize, failing: f64, files: usize) -> Site {
    let site = Site::new();
    fs::create_dir(site.path("results")).unwrap();
    let mut outputs: Vec<_> = (0..files)
        .map(|file| {
            BufWriter::new(File::create(site.path(&format!("results/{file}.jsonl"))).unwrap())
        })
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..rows {
        let (program, cell) = (format!("fuzz-{:07}", number / 16), number % 16);
        let mut own = fastrand::Rng::with_seed((number / 4) as u64);
        let (path, line) = (
            format!("/tmp/build.{:08x}/{program}.f90", random.u32(..)),
            random.u32(8..400),
        );
        let result = match (own.f64() < failing, own.f64() * failing < 0.01) {
            (false, _) => format!(
                r#""stage":"run","exit":0,"stderr":"","stdout":"sum= {}\nRESULT ran_on_host=0 check=pass\n""#,
                random.u32(..)
            ),
            (true, true) => format!(
                r#""stage":"run","exit":0,"stderr":"","stdout":"bad= {line}\nRESULT ran_on_host=0 check=fail\n""#
            ),
            (true, false) => format!(
                r#""stage":"build","exit":1,"build_log":"{path}:{line}:7:\n\n  {line} |   !$omp target teams\n      |       1\ninternal compiler error: in lower_{}, at omp-low.cc:4000\n{:#x} lower_omp\n\t../../gcc/omp-low.cc:4037\nPlease submit a full bug report.\n""#,
                own.u8(..64),
                random.u32(..)
            ),
        };
        let (compiler, gpu) = (
            ["AFAR", "CCE", "GCC", "NVHPC"][cell / 4],
            ["MI300A", "MI250X"][cell % 2],
        );
        writeln!(
            outputs[cell % files],
            r#"{{"program":"{program}","source":"src/{program}.f90","lang":"fortran","model":"openmp","compiler":"{compiler}","version":"2{}.0.1","gpu":"{gpu}","arch":"gfx942","mode":"copy","node":"node{}","env":"a","time":"2026-10-01T10:00:00Z","setup":["module load {compiler}"],"build":"ftn -fopenmp -O2 {{source}} -o repro","run":"OMP_TARGET_OFFLOAD=mandatory ./repro","seconds":1.25,{result}}}"#,
            cell / 2 % 2,
            random.u32(1000..1064)
        )
        .unwrap();
    }
    site
}

fn status_field(pid: u32, name: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status
        .lines()
        .find_map(|line| line.strip_prefix(name))?
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}

/// The median seconds of five runs, and their peak MiB.
fn measure(mut command: Command) -> (f64, f64) {
    let mut peak = 0_f64;
    let mut once = || {
        let (started, mut child) = (
            Instant::now(),
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        while child.try_wait().unwrap().is_none() {
            peak = peak.max(status_field(child.id(), "VmHWM:").unwrap_or(0.0) / 1024.0);
            sleep(Duration::from_millis(4));
        }
        assert!(child.wait().unwrap().success());
        started.elapsed().as_secs_f64()
    };
    let mut times = [(); 5].map(|()| once());
    times.sort_by(f64::total_cmp);
    (times[2], peak)
}

fn list() {
    for (name, failing, files) in [
        ("4% failing", 0.04, 16),
        ("70% failing", 0.7, 16),
        ("4% failing, one file", 0.04, 1),
        ("70% failing, one file", 0.7, 1),
    ] {
        let site = campaign(1_000_000, failing, files);
        let (seconds, memory) = measure(site.command("list results"));
        print!("list, a million rows, {name}: {seconds:.2} s, {memory:.0} MiB");
        let columns = "program compiler version gpu mode build_log stdout stderr"
            .split(' ')
            .map(|name| format!(", {name}: 'VARCHAR'"))
            .collect::<String>();
        let query = format!(
            r"select compiler, version, gpu, mode, count(*), count(distinct program),
            regexp_replace(concat(build_log, stderr, stdout), '\S*/\S*|0x[0-9a-f]+|[0-9]+', '', 'g')
            from read_json('{}/*.jsonl', format='newline_delimited', columns={{exit: 'INTEGER'{columns}}})
            where exit is distinct from 0 or stdout like '%check=fail%' group by all",
            site.path("results").display()
        );
        let mut duckdb = Command::new("duckdb");
        duckdb.args(["-c", &query]);
        if Command::new("duckdb").arg("--version").output().is_ok() {
            let theirs = measure(duckdb);
            print!(
                "; {:.2}x and {:.2}x DuckDB's",
                seconds / theirs.0,
                memory / theirs.1
            );
        }
        println!();
    }
}

fn scale() {
    let [one, ten] = [1_000_000, 10_000_000].map(|rows| {
        let site = campaign(rows, 0.04, 16);
        measure(site.command("list results"))
    });
    println!(
        "list, ten million rows: {:.1} s, {:.0} MiB; {:.1}x and {:.1}x one million's",
        ten.0,
        ten.1,
        ten.0 / one.0,
        ten.1 / one.1
    );
}

/// The milliseconds of CPU that all threads have used.
fn cpu(pid: u32) -> f64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    threads
        .filter_map(|thread| {
            fs::read_to_string(thread.path().join("schedstat"))
                .ok()?
                .split(' ')
                .next()?
                .parse::<f64>()
                .ok()
        })
        .sum::<f64>()
        / 1e6
}

fn keys() {
    for (rows, failing) in [(10_000, 0.04), (1_000_000, 0.04), (1_000_000, 0.7)] {
        let site = campaign(rows, failing, 16);
        let started = Instant::now();
        let mut screen = Screen::open(&site, "results", &[]);
        screen.wait_for("? help");
        let first_frame = started.elapsed();
        let mut threads = 0_f64;
        while !screen.text().contains(" live ") {
            threads = threads.max(status_field(screen.pid(), "Threads:").unwrap());
            sleep(Duration::from_millis(5));
        }
        sleep(Duration::from_secs(3));

        let (before, mut delays) = (cpu(screen.pid()), Vec::new());
        for number in 1..=9 {
            let started = Instant::now();
            site.append(
                "results/0.jsonl",
                &[row(
                    "fuzz-0000001",
                    &[
                        ice("lower_1"),
                        json!({"compiler": "AFAR", "version": "20.0.1", "gpu": "MI300A", "mode": "copy"}),
                    ],
                )],
            );
            screen.wait_for(&format!(",00{number} runs"));
            delays.push(started.elapsed());
            sleep(Duration::from_secs(1));
        }
        let per_row = (cpu(screen.pid()) - before) / 9.0;

        let (mut times, mut most_bytes) = (Vec::new(), 0);
        let script = "j".repeat(30)
            + "/lower_3\r/\x15fuzz-00012\x15compiler:gcc\x15lwr3\x15\r"
            + &"k".repeat(5)
            + "G"
            + &"k".repeat(20)
            + "g";
        for (number, key) in script.repeat(8).chars().enumerate() {
            if number % 4 == 0 {
                site.append(
                    "results/1.jsonl",
                    &[row(&format!("arriving-{number}"), &[wrong()])],
                );
            }
            let (before, started) = (screen.bytes_written(), Instant::now());
            screen.send(&key.to_string());
            while screen.bytes_written() == before && started.elapsed() < Duration::from_millis(300)
            {
                sleep(Duration::from_micros(100));
            }
            times.extend((screen.bytes_written() > before).then(|| started.elapsed()));
            sleep(Duration::from_millis(25));
            most_bytes = most_bytes.max(if "jk".contains(key) {
                screen.bytes_written() - before
            } else {
                0
            });
        }
        times.sort();
        println!(
            "{rows} rows, {:.0}% failing: first frame {first_frame:.0?}; key to frame {:.1?} median, {:.1?} p99 of {}; a cursor move sends at most {most_bytes} bytes; \
             an appended row shows within {:.0?} and costs {per_row:.1} ms of CPU; {threads} threads",
            failing * 100.0,
            times[times.len() / 2],
            times[times.len() * 99 / 100],
            times.len(),
            delays.iter().max().unwrap(),
        );
    }
}

fn idle() {
    let site = Site::new();
    (0..20_000).for_each(|file| {
        site.append(
            &format!("results/{}/{file}.jsonl", file / 100),
            &[row(&format!("p{file}"), &[common::pass()])],
        )
    });
    let screen = Screen::open(&site, "results", &[]);
    screen.wait_for("live  20,000 runs");
    sleep(Duration::from_secs(8));
    let (before, bytes) = (cpu(screen.pid()), screen.bytes_written());
    sleep(Duration::from_secs(20));
    print!(
        "idle on 20,000 files: {:.2}% of a core, {} bytes of output",
        (cpu(screen.pid()) - before) / 200.0,
        screen.bytes_written() - bytes
    );
    let traced = Command::new("timeout")
        .args([
            "10",
            "strace",
            "-fqe",
            "trace=%file,%fstat,getdents64",
            "-p",
            &screen.pid().to_string(),
        ])
        .output()
        .unwrap();
    match String::from_utf8_lossy(&traced.stderr).lines().count() {
        0..5 => println!(),
        calls => println!(", {} file system calls a second", calls / 10),
    }
}

fn logs() {
    let lines = "t.c:1:2: warning: unused variable 'x'\n    1 | int error;\nt.c:3:4: error: expected ';'\nLLVM Assertion error: undefined \n";
    for megabytes in [1, 5, 25] {
        let site = Site::new();
        site.append(
            "a.jsonl",
            &[row(
                "p",
                &[
                    ice("f"),
                    json!({"build_log": lines.repeat(megabytes * 1_000_000 / lines.len())}),
                ],
            )],
        );
        println!(
            "the signature of a {megabytes} MB log: {:.0} ms",
            measure(site.command("list")).0 * 1000.0
        );
    }
}
