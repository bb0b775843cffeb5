//! Generates a campaign of any size, in which each program runs in sixteen cells.

use crate::common::Site;
use fastrand::Rng;
use serde_json::{Value, json};
use std::{
    fmt,
    fs::{self, File},
    io::{BufWriter, Write},
};

const COMPILERS: [&str; 4] = ["AFAR", "CCE", "GCC", "NVHPC"];
const VERSIONS: [&str; 2] = ["20.0.1", "21.0.1"];
const GPUS: [&str; 2] = ["MI300A", "MI250X"];
const CELLS_PER_COMPILER: usize = VERSIONS.len() * GPUS.len();
const CELLS: usize = COMPILERS.len() * CELLS_PER_COMPILER;

/// The share of all runs that are wrong answers. Every other failure is a compiler crash.
const WRONG_ANSWERS: f64 = 0.01;
const CRASH_SITES: u8 = 64;

#[derive(Clone, Copy)]
pub struct Shape {
    pub rows: usize,
    /// The share of the programs that fail with each compiler.
    pub failing: f64,
    pub files: usize,
}

pub const TYPICAL: Shape = Shape {
    rows: 1_000_000,
    failing: 0.04,
    files: CELLS,
};
pub const MOSTLY_FAILING: Shape = Shape {
    failing: 0.7,
    ..TYPICAL
};

impl Shape {
    pub fn generate(self) -> Site {
        let site = Site::new();
        fs::create_dir(site.path("results")).unwrap();

        let mut files = Vec::new();
        for number in 0..self.files {
            let path = site.path(&format!("results/{number}.jsonl"));
            files.push(BufWriter::new(File::create(path).unwrap()));
        }

        let mut noise = Rng::with_seed(1);
        for number in 0..self.rows {
            let file = &mut files[number % CELLS % self.files];
            writeln!(file, "{}", self.row(number, &mut noise)).unwrap();
        }
        site
    }

    fn row(self, number: usize, noise: &mut Rng) -> Value {
        let program = format!("fuzz-{:07}", number / CELLS);
        let cell = number % CELLS;
        let compiler = COMPILERS[cell / CELLS_PER_COMPILER];

        let mut row = json!({
                "program": program,
                "source": format!("src/{program}.f90"),
                "lang": "fortran",
                "model": "openmp",
                "compiler": compiler,
                "version": VERSIONS[cell / GPUS.len() % VERSIONS.len()],
                "gpu": GPUS[cell % GPUS.len()],
                "arch": "gfx942",
                "mode": "copy",
                "node": format!("node{}", noise.u32(1000..1064)),
                "env": "a",
                "time": "2026-10-01T10:00:00Z",
                "setup": [format!("module load {compiler}")],
                "build": "ftn -fopenmp -O2 {source} -o repro",
                "run": "OMP_TARGET_OFFLOAD=mandatory ./repro",
                "seconds": 1.25,
        });

        // A program does the same in all the cells of one compiler.
        let mut fate = Rng::with_seed((number / CELLS_PER_COMPILER) as u64);
        if fate.f64() >= self.failing {
            add_answer(&mut row, "pass", noise);
        } else if fate.f64() * self.failing < WRONG_ANSWERS {
            add_answer(&mut row, "fail", noise);
        } else {
            add_crash(&mut row, &program, fate.u8(..CRASH_SITES), noise);
        }
        row
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { rows, files, .. } = self;
        let percent = self.failing * 100.0;
        write!(
            formatter,
            "{rows} rows in {files} files, {percent:.0}% failing"
        )
    }
}

fn add_answer(row: &mut Value, check: &str, noise: &mut Rng) {
    let sum = noise.u32(..);

    row["stage"] = "run".into();
    row["exit"] = 0.into();
    row["stderr"] = "".into();
    row["stdout"] = format!("sum= {sum}\nRESULT ran_on_host=0 check={check}\n").into();
}

fn add_crash(row: &mut Value, program: &str, crash_site: u8, noise: &mut Rng) {
    let folder = noise.u32(..);
    let line = noise.u32(8..400);
    let address = noise.u32(..);
    let log = format!(
        "/tmp/build.{folder:08x}/{program}.f90:{line}:7:\n\n  \
         {line} |   !$omp target teams\n      |       1\n\
         internal compiler error: in lower_{crash_site}, at omp-low.cc:4000\n\
         {address:#x} lower_omp\n\t../../gcc/omp-low.cc:4037\n\
         Please submit a full bug report.\n"
    );

    row["stage"] = "build".into();
    row["exit"] = 1.into();
    row["build_log"] = log.into();
}
