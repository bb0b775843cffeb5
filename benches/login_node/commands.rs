//! How long `list` takes, and how much memory it needs.

use crate::{
    campaign::{MOSTLY_FAILING, Shape, TYPICAL},
    common::{Site, ice},
    usage::{Cost, measure, measure_in_turns},
};
use std::process::Command;

/// Groups the same failures as `list` does, as someone would do it without offtriage.
const DUCKDB_QUERY: &str = r"
    select compiler, version, gpu, mode, count(*), count(distinct program),
        regexp_replace(concat(build_log, stderr, stdout), '\S*/\S*|0x[0-9a-f]+|[0-9]+', '', 'g')
    from read_json('results/*.jsonl', format='newline_delimited', columns={
        exit: 'INTEGER', program: 'VARCHAR', compiler: 'VARCHAR', version: 'VARCHAR',
        gpu: 'VARCHAR', mode: 'VARCHAR', build_log: 'VARCHAR', stdout: 'VARCHAR', stderr: 'VARCHAR'
    })
    where exit is distinct from 0 or stdout like '%check=fail%'
    group by all";

pub fn list() {
    let shapes = [
        TYPICAL,
        MOSTLY_FAILING,
        Shape {
            files: 1,
            ..TYPICAL
        },
        Shape {
            files: 1,
            ..MOSTLY_FAILING
        },
    ];

    for shape in shapes {
        println!(
            "list, {shape}: {}",
            beside_duckdb(&shape.generate(), DUCKDB_QUERY)
        );
    }
}

/// What `list` costs. If DuckDB is on `PATH`, the two take turns, so that both meet the same load.
pub fn beside_duckdb(site: &Site, query: &str) -> String {
    let ours = site.command("list results");
    if Command::new("duckdb").arg("--version").output().is_err() {
        return describe(&measure(ours));
    }

    let mut duckdb = Command::new("duckdb");
    duckdb.args(["-c", query]).current_dir(site.root());
    let [ours, theirs] = measure_in_turns([ours, duckdb]);
    format!("{}; {} DuckDB's", describe(&ours), compare(&ours, &theirs))
}

pub fn scale() {
    let cost_of = |shape: Shape| {
        let site = shape.generate();
        measure(site.command("list results"))
    };
    let larger = Shape {
        rows: 10 * TYPICAL.rows,
        ..TYPICAL
    };

    let typical_cost = cost_of(TYPICAL);
    let larger_cost = cost_of(larger);
    let growth = compare(&larger_cost, &typical_cost);
    println!(
        "list, {larger}: {}; {growth} one million's",
        describe(&larger_cost)
    );
}

/// Logs in which nearly every line makes some rule look closer.
pub fn logs() {
    let lines = "t.c:1:2: warning: unused variable 'x'\n    1 | int error;\n\
                 t.c:3:4: error: expected ';'\nLLVM Assertion error: undefined \n";

    for megabytes in [1, 5, 25] {
        let log = lines.repeat(megabytes * 1_000_000 / lines.len());
        let site = Site::with(&[ice("p", "f").with("build_log", log)]);

        let milliseconds = measure(site.command("list")).seconds * 1000.0;
        println!("the signature of a {megabytes} MB log: {milliseconds:.0} ms");
    }
}

fn describe(cost: &Cost) -> String {
    format!("{:.2} s, {:.0} MiB", cost.seconds, cost.peak_mib)
}

fn compare(cost: &Cost, other: &Cost) -> String {
    let time = cost.seconds / other.seconds;
    let memory = cost.peak_mib / other.peak_mib;
    format!("{time:.2}x and {memory:.2}x")
}
