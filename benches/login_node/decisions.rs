//! What it costs to decide on many findings at once, at a usual number and at ten times that.

use crate::{
    common::{Row, Site, ice, wrong},
    growth::word,
};
use std::time::{Duration, Instant};

const REPEATS: usize = 3;

struct Decision {
    name: &'static str,
    usual_count: usize,
    row: fn(&str) -> Row,
    command: &'static str,
}

const DECISIONS: [Decision; 3] = [
    Decision {
        name: "accepting",
        usual_count: 1000,
        row: crash,
        command: "mark all accept results --filter diagnosis:bug",
    },
    Decision {
        name: "marking",
        usual_count: 1000,
        row: wrong,
        command: "mark all legal results --filter outcome:wrong-answer",
    },
    Decision {
        name: "rechecking",
        usual_count: 100,
        row: crash,
        command: "recheck results --with gcc --accept --yes",
    },
];

pub fn all() {
    for decision in &DECISIONS {
        let Decision {
            name, usual_count, ..
        } = decision;
        let usual = decision.median_time(*usual_count);
        let larger = decision.median_time(10 * usual_count);

        let factor = larger.div_duration_f64(usual);
        println!(
            "{name} {usual_count} findings: {usual:.2?}; ten times as many: {larger:.2?}, {factor:.1} times as long"
        );
    }
}

impl Decision {
    /// Each repeat gets a fresh campaign, since a decision changes it.
    fn median_time(&self, count: usize) -> Duration {
        let mut times = Vec::new();
        for _ in 0..REPEATS {
            let rows: Vec<Row> = (0..count).map(|number| (self.row)(&word(number))).collect();
            let site = Site::with(&rows);

            let started = Instant::now();
            site.ok(self.command);
            times.push(started.elapsed());
            assert!(
                !site.objects("marks results").is_empty(),
                "it has decided nothing"
            );
        }

        times.sort();
        times[REPEATS / 2]
    }
}

/// An old release has crashed on a program that this node's gcc compiles.
fn crash(program: &str) -> Row {
    ice(program, &format!("lower_{program}"))
        .version("4.9.0")
        .gpu("host")
        .with("lang", "c")
        .with("source_text", format!("int {program};\n"))
        .with("build", "gcc -c {source}")
}
