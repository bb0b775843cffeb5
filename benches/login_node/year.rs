//! A year of nightly runs of one suite, with a compiler that is built anew each night.

use crate::{
    commands::beside_duckdb,
    common::{Row, Screen, Site, ice, pass, wrong},
    usage::cpu_time,
    workbench::time_key,
};
use fastrand::Rng;
use jiff::{ToSpan, civil::date};
use std::{
    fs,
    thread::sleep,
    time::{Duration, Instant},
};

const PROGRAMS: usize = 5000;
const NIGHTS: usize = 365;

/// So many more nights arrive each time that the screen is open.
const NIGHTS_OF_A_WATCH: usize = 21;

/// From this night on, every program passes.
const FIXING_NIGHT: usize = NIGHTS + 2 * NIGHTS_OF_A_WATCH;

/// The share of the programs that start to fail on some night of the year.
const BREAKING: f64 = 0.08;

/// Groups the failures, and says when each was first and last seen.
const DUCKDB_QUERY: &str = r"
    select compiler, version, gpu, program, min(time), max(time), count(*),
        regexp_replace(concat(build_log, stdout), '\S*/\S*|0x[0-9a-f]+|[0-9]+', '', 'g')
    from read_json('results/*/*.jsonl', format='newline_delimited', columns={
        exit: 'INTEGER', program: 'VARCHAR', compiler: 'VARCHAR', version: 'VARCHAR',
        gpu: 'VARCHAR', time: 'VARCHAR', build_log: 'VARCHAR', stdout: 'VARCHAR'
    })
    where exit is distinct from 0 or stdout like '%check=fail%'
    group by all";

pub fn all() {
    let site = Site::new();
    for night in 0..NIGHTS {
        site.append(&format!("results/{night}/rows.jsonl"), &rows_of(night));
    }
    println!(
        "list, {NIGHTS} nights of {PROGRAMS} programs: {}",
        beside_duckdb(&site, DUCKDB_QUERY)
    );

    watch_nights(&site, "with no marks", NIGHTS);

    for mark in ["bug", "legal", "reported --ref PR1"] {
        site.ok(&format!("mark all {mark} --filter compiler:GCC"));
    }
    watch_nights(
        &site,
        "with three marks on each finding",
        NIGHTS + NIGHTS_OF_A_WATCH,
    );
    watch_nights(&site, "once all is fixed", FIXING_NIGHT);
}

fn watch_nights(site: &Site, label: &str, first_night: usize) {
    let mut screen = Screen::open(site, "results");
    screen.wait_for(" live ");
    sleep(Duration::from_secs(3));
    println!(
        "  {label}, opening it on the screen costs {:.0?} of CPU",
        cpu_time(screen.pid())
    );

    add_quiet_night(site, &screen, first_night);
    press_keys_while_nights_arrive(site, &mut screen, first_night);
}

fn add_quiet_night(site: &Site, screen: &Screen, night: usize) {
    prepare(site, night);
    let cpu_before = cpu_time(screen.pid());
    let started = Instant::now();
    deliver(site, night);

    // The header has thousands separators, and a night is a whole number of thousands.
    screen.wait_for(&format!(
        ",{:03},000 runs",
        (night + 1) * PROGRAMS / 1000 % 1000
    ));
    let waited = started.elapsed();
    sleep(Duration::from_secs(2));

    let cpu = cpu_time(screen.pid()) - cpu_before;
    println!("  one more night shows within {waited:.0?} and costs {cpu:.0?} of CPU");
}

fn press_keys_while_nights_arrive(site: &Site, screen: &mut Screen, first_night: usize) {
    let mut times = Vec::new();
    for night in first_night + 1..first_night + NIGHTS_OF_A_WATCH {
        prepare(site, night);
        deliver(site, night);
        for key in "jjjjjjjjjjkkkkkkkkkk".chars() {
            times.extend(time_key(screen, key));
            sleep(Duration::from_millis(25));
        }
    }

    times.sort();
    let count = times.len();
    println!(
        "  key to frame {:.1?} median, {:.1?} p99 of {count}",
        times[count / 2],
        times[count * 99 / 100]
    );
}

/// Writes a night beside the results, so that writing it is not timed.
fn prepare(site: &Site, night: usize) {
    site.append("tonight/rows.jsonl", &rows_of(night));
}

fn deliver(site: &Site, night: usize) {
    fs::rename(site.path("tonight"), site.path(&format!("results/{night}"))).unwrap();
}

/// Every fourth failure is a wrong answer, and the others are crashes at 30 places.
fn rows_of(night: usize) -> Vec<Row> {
    let day = date(2026, 1, 1) + (night as i64).days();
    let mut fate = Rng::with_seed(1);

    let mut rows = Vec::new();
    for number in 0..PROGRAMS {
        let program = format!("test_{number:04}.c");
        let breaks = fate.f64() < BREAKING;
        let has_broken = fate.usize(1..NIGHTS) <= night && breaks && night < FIXING_NIGHT;

        let row = if !has_broken {
            pass(&program)
        } else if number % 4 == 0 {
            wrong(&program)
        } else {
            ice(
                &program,
                &format!("lower_{}", crate::growth::word(number % 30)),
            )
        };
        rows.push(
            row.version(&format!("17.0.0 {}", day.strftime("%Y%m%d")))
                .with("time", format!("{day}T02:00:00Z"))
                .with(
                    "build",
                    "gcc -fopenmp -O2 -foffload=nvptx-none {source} -o repro",
                )
                .with("run", "./repro"),
        );
    }
    rows
}
