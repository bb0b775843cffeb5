//! `diagnose`: whose fault a failure is, and on which line.

mod common;

use common::*;
use rustix::process::Signal;

#[test]
fn each_kind_of_fault_is_found_and_no_bug_is_called_a_mistake() {
    check_causes(
        include_str!("fixtures/cases/causes.toml"),
        "OMP_NUM_THREADS=4 ./t",
    );
}

const GOOD_STAGE: &str = "int stage_N(void) {\n  int sum = 0;\n#pragma omp parallel for reduction(+: sum)\n  for (int i = 0; i < 4; i++) sum += i;\n  return sum != 6;\n}\n";
const LOST_SCALAR: &str = "static inline int lost(void) {\n  int seen = 0;\n#pragma omp target\n  seen = 1;\n  return seen != 1;\n}\n";

/// The fault is in a header, which one of sixteen files includes.
fn captured_application() -> Site {
    let site = Site::new();
    let mut main = String::from("int main(void) {\n  int bad = 0;\n");
    for number in 0..16 {
        site.write(
            &format!("app/stage_{number}.c"),
            GOOD_STAGE.replace('N', &number.to_string()),
        );
        main += &format!("  int stage_{number}(void);\n  bad |= stage_{number}();\n");
    }
    site.write("app/main.c", main + "  return bad;\n}\n");
    site.write("app/lost.h", LOST_SCALAR);
    site.write(
        "app/stage_11.c",
        "#include \"lost.h\"\nint stage_11(void) { return lost(); }\n",
    );

    site.write(
        "app/build.sh",
        "for file in *.c; do gcc -O2 -fopenmp -c $file; done; gcc -fopenmp *.o -o app",
    );
    site.bash(&format!(
        "cd app && {BINARY} capture -o ../results --run ./app -- sh build.sh"
    ));
    site
}

#[test]
fn an_applications_fault_is_found_by_halving_and_shown_everywhere() {
    let site = captured_application();
    let id = site.first_finding_id();
    let matrix_before = site.field(&id, "matrix");

    assert_contains(
        &site.ok("diagnose results --yes"),
        "lost.h:3  #pragma omp target",
    );

    let shown = site.first_object(&format!("show {id}"));
    assert_eq!(shown["cause"], "mapping");
    assert_eq!(shown["mend"], "adding `map(tofrom: seen)`");
    assert!(
        shown["experiments"]
            .as_array()
            .is_some_and(|all| all.len() < 12)
    );
    assert_eq!(site.field(&id, "matrix"), matrix_before);

    assert_contains(
        &site.ok(&format!("show {id}")),
        "with only stage_11.c built as before",
    );
    assert_contains(&site.ok("summary --format html"), "lost.h:3");

    site.ok(&format!("answer {id} publish no"));
    assert_lacks(&site.ok("summary --format html"), "seen)");
}

#[test]
fn one_key_diagnoses_and_the_program_opens_at_the_line() {
    let site = captured_application();
    let mut screen = Screen::open(&site, "results");
    // The key needs a finding under the cursor, and only its detail shows that there is one.
    screen.wait_for("nothing shows whose fault");

    screen.send("T");
    screen.wait_for("Diagnose it?");
    screen.send("y");
    screen.wait_for("There is more to read");
    screen.send("y");
    screen.wait_for("The experiments have ended");
    screen.send("\x1b");
    screen.wait_for("test-mistake: mapping at lost.h:3");

    screen.send("3");
    screen.wait_for(">   3 #pragma omp target");
}

#[test]
fn a_diagnosis_that_is_stopped_goes_on_where_it_was() {
    // Each run leaves a line, and the serial one waits for leave to end.
    let body = "FILE *log = fopen(getenv(\"LOG\"), \"a\"); if (log) { fputs(\"ran\\n\", log); fclose(log); }
        #ifndef _OPENMP
        while (access(getenv(\"GO\"), F_OK)) usleep(1000);
        #endif
        int seen = 0;
        #pragma omp target
        seen = 1;
        return seen != 1;";
    let site = Site::new();
    let run = format!("LOG={0}/log GO={0}/go ./repro", site.root().display());
    let row = row("t")
        .on_host()
        .with("build", "gcc -fopenmp {source} -o repro")
        .with("run", run)
        .with("exit", 1);
    site.append("results/rows.jsonl", &[row]);
    site.write_program(body);
    let runs = || {
        std::fs::read_to_string(site.path("log"))
            .unwrap_or_default()
            .lines()
            .count()
    };

    let mut first = site.start("diagnose results --yes");
    eventually("the serial run", || runs() == 2);
    send_signal(first.id(), Signal::INT);
    first.wait().expect("an exit");
    assert_contains(
        &site.field("t results", "reason"),
        "stopped after 1 experiment",
    );

    site.write("go", "");
    site.ok("diagnose results --yes");
    assert_eq!(site.field("t results", "cause"), "mapping");
    assert_eq!(runs(), 3);
}

#[test]
fn an_edit_of_the_program_outdates_its_diagnosis() {
    let failure = row("t")
        .on_host()
        .with("build", "gcc -fopenmp {source} -o repro")
        .with("exit", 1);
    let site = Site::with_program("return 1;", failure.clone());
    site.ok("diagnose results --yes");
    assert_eq!(site.field("t results", "cause"), "logic");

    site.write_program("return 2;");
    site.write(
        "results/rows.jsonl",
        failure.source_hash("0123abcd").to_string(),
    );
    assert_eq!(site.field("t results", "cause"), "null");
    assert_eq!(site.field("t results", "diagnosis"), "unexplained");
}

#[test]
fn a_failure_on_a_gpu_is_read_from_the_source_where_there_is_no_gpu() {
    let fault = "libgomp: cuStreamSynchronize error: an illegal memory access was encountered";
    let diagnosed = |clause: &str| {
        let body = format!(
            "int *restrict a = malloc(4 * sizeof(int));\n#pragma acc parallel loop {clause}\nfor (int i = 0; i < 4; i++) a[i] = i;"
        );
        let on_gpu = row("t")
            .on_host()
            .gpu("NoSuchGpu")
            .with("build", "gcc -fopenacc {source} -o repro");
        let site = Site::with_program(&body, on_gpu.with("exit", 1).with("stderr", fault));
        site.first_object("diagnose results --yes")
    };

    assert_eq!(diagnosed("")["cause"], "mapping");
    assert_eq!(diagnosed("copyout(a[0:4])")["diagnosis"], "unexplained");
}
