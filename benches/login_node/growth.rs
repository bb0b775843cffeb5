//! Campaigns of odd shapes, each at a usual size and at ten times that.

use crate::{
    common::{Row, Screen, Site, ice, pass, wrong},
    usage::measure,
    workbench::time_key,
};
use std::{thread::sleep, time::Duration};

struct Shape {
    name: &'static str,
    usual_size: usize,
    row: fn(usize) -> Row,
    /// It runs once before the measurements.
    preparation: Option<&'static str>,
    command: &'static str,
}

const fn shape(
    name: &'static str,
    usual_size: usize,
    row: fn(usize) -> Row,
    command: &'static str,
) -> Shape {
    Shape {
        name,
        usual_size,
        row,
        preparation: None,
        command,
    }
}

const SHAPES: [Shape; 9] = [
    shape(
        "programs of one name",
        5000,
        seeded_program,
        "summary results",
    ),
    shape(
        "messages of one program",
        1000,
        message,
        "summary results --baseline results",
    ),
    shape("findings", 3000, finding, "list results"),
    shape("families", 3000, family, "families results"),
    shape("programs with features", 1000, feature, "features results"),
    Shape {
        preparation: Some("mark all legal results --filter outcome:wrong-answer"),
        ..shape("marks", 3000, finding, "marks results")
    },
    Shape {
        preparation: Some("merge ID ALL results"),
        ..shape("merged findings", 300, finding, "list results")
    },
    shape(
        "runs of nightly releases, 100 each",
        4000,
        nightly,
        "show lower results",
    ),
    shape("cells", 1000, cell, "show lower results"),
];

pub fn all() {
    for shape in &SHAPES {
        let usual = measure(shape.site(shape.usual_size).command(shape.command));
        let site = shape.site(10 * shape.usual_size);
        let larger = measure(site.command(shape.command));

        println!(
            "{} {}: {:.2} s; ten times as many: {:.2} s, {:.0} MiB, and a cursor key {:.1?}",
            shape.usual_size,
            shape.name,
            usual.seconds,
            larger.seconds,
            larger.peak_mib,
            median_key(&site)
        );
    }
}

impl Shape {
    fn site(&self, size: usize) -> Site {
        let site = Site::with(&(0..size).map(self.row).collect::<Vec<_>>());
        if let Some(command) = self.preparation {
            let ids = site.column("list results", "id");
            site.ok(&command
                .replace("ID", &ids[0])
                .replace("ALL", &ids[1..ids.len().min(3000)].join(",")));
        }
        site
    }
}

fn median_key(site: &Site) -> Duration {
    let mut screen = Screen::open(site, "results");
    screen.wait_for(" live ");
    sleep(Duration::from_secs(2));

    let mut times = Vec::new();
    for key in "jjjjjkkkkk\tjjkk\t".repeat(2).chars() {
        times.extend(time_key(&mut screen, key));
        sleep(Duration::from_millis(40));
    }
    times.sort();
    times[times.len() / 2]
}

/// Signatures leave numbers out, so things that are to differ get letters.
pub fn word(number: usize) -> String {
    format!("{number:06}")
        .bytes()
        .map(|digit| char::from(digit - b'0' + b'a'))
        .collect()
}

fn seeded_program(number: usize) -> Row {
    let name = format!("fuzz/seed{number}/test.c");
    if number.is_multiple_of(10) {
        wrong(&name)
    } else {
        pass(&name)
    }
}

fn message(number: usize) -> Row {
    pass("t").with("exit", 1).with("stdout", "").with(
        "stderr",
        format!("error: thing {} went wrong\n", word(number)),
    )
}

fn finding(number: usize) -> Row {
    wrong(&format!("dir{}/{}.c", number % 50, word(number)))
}

fn family(number: usize) -> Row {
    ice(&word(number), &format!("lower_{}", word(number)))
}

fn feature(number: usize) -> Row {
    let source =
        format!("int main(void) {{\n#pragma omp target teams num_teams({number}) nowait\n;\n}}\n");
    seeded_program(number)
        .with("source_text", source)
        .with("lang", "c")
}

/// A hundred programs a night. A few start to fail on the twentieth.
fn nightly(number: usize) -> Row {
    let night = number / 100;
    let program = word(number % 100);
    let row = match number % 100 {
        0 if night >= 20 => ice("lower", "lower"),
        1..10 if night >= 20 => wrong(&program),
        _ => pass(&program),
    };
    row.version(&format!("16.0.{night}"))
}

fn cell(number: usize) -> Row {
    ice("lower", "lower")
        .version(&format!("16.0.{}", number / 100))
        .gpu(&format!("GPU{}", number % 100))
}
