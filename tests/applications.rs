//! Small applications that fail as the public ones of `docs/workarounds.md` do. They need the compilers
//! that `tests/offload.rs` needs.

mod common;

use common::*;
use serde_json::Value;

/// Captures `app/build.sh`, with any planted releases on `PATH`. Returns what `capture` says.
fn capture(site: &Site, build: &str) -> String {
    site.write("app/build.sh", build);
    let output = site.with_planted("cd app && $OT capture -o ../results -- sh -e build.sh");
    text(&output.stderr)
}

fn after(site: &Site, command: &str) -> Value {
    let id = site.column("list results", "id").remove(0);
    site.planted_objects(&format!("{command} {id} results --yes"));
    site.first_object(&format!("show {id} results"))
}

/// As in miniWeather.
#[test]
fn a_kernel_that_calls_pow_needs_the_maths_library_on_the_device() {
    let site = Site::new();
    site.write(
        "app/flux.c",
        "#include <math.h>\nint main(int n, char **words) {\n  double p = n;\n#pragma acc parallel copy(p)\n  p = pow(p, 1.4);\n  return p < 0;\n}\n",
    );
    capture(
        &site,
        "gcc -fopenacc -foffload=nvptx-none -fcf-protection=none -fno-stack-protector -no-pie flux.c -lm -o flux",
    );

    let shown = after(&site, "diagnose");
    assert_eq!(shown["mend"], "adding -foffload-options=-lm");
    assert_eq!(shown["locations"][0]["line"], 5);
}

/// As in CloverLeaf.
#[test]
fn a_build_that_needs_two_changes_of_flags_gets_both() {
    let site = Site::new();
    let padding = " ".repeat(130);
    site.write(
        "app/halo.f90",
        format!("subroutine halo(a)\n  real a(9)\n  !$acc data {padding}present(a)\n  !$omp parallel\n  !$acc kernels\n  a = 0\n  !$acc end kernels\n  !$omp end parallel\n  !$acc end data\nend\n"),
    );
    capture(&site, "gfortran -fopenmp -fopenacc -c halo.f90");

    let shown = after(&site, "diagnose");
    assert_eq!(shown["cause"], "flags");
    assert_contains(&shown["mend"].to_string(), "-ffree-line-length-none");
    assert_contains(&shown["mend"].to_string(), "dropping -fopenmp");
}

/// As in TeaLeaf.
#[test]
fn a_link_that_lacks_the_flags_of_its_objects_gets_them() {
    let site = Site::new();
    site.write(
        "app/solve.c",
        "int main(void) {\n  int x = 1;\n#pragma omp target map(x)\n  x = 0;\n  return x;\n}\n",
    );
    let said = capture(
        &site,
        "gcc -fopenmp -foffload=disable -c solve.c; gcc solve.o -o solve",
    );
    assert_contains(&said, "the command that links them lacks that");

    let shown = after(&site, "diagnose");
    assert_eq!(shown["cause"], "flags");
    assert_contains(&shown["mend"].to_string(), "adding -fopenmp");
}

/// As in LULESH.
#[test]
fn a_section_outside_its_array_is_the_programs_mistake() {
    let site = Site::new();
    site.write("app/force.cc", "void force() {\n  double gamma[4][8];\n#pragma acc kernels copyin(gamma[4][8])\n  gamma[0][0] = 1;\n}\n");
    capture(&site, "g++ -fopenacc -c force.cc");

    let id = site.column("list results", "id").remove(0);
    let found = &site.planted_objects(&format!("investigate {id} results -o out --yes"))[0];
    assert_eq!(found["diagnosis"], "test-mistake");
    assert_eq!(found["report"], Value::Null);
    assert_contains(
        &site.read("out/README.md"),
        "the program's. A section lies outside its array",
    );
}

/// As in BabelStream.
#[test]
fn a_missing_routine_of_the_runtime_is_the_compilers_fault_unless_the_program_calls_it() {
    let bug = r#"[[ $flags == *nvptx* ]] && { echo "/usr/bin/ld: stream.o: undefined reference to \`__kmpc_target_init'" >&2; exit 1; }"#;
    let cause_with = |declaration: &str| {
        let site = Site::new();
        site.plant_release("gcc-90", "90.1.0", bug);
        site.write(
            "app/stream.c",
            format!("{declaration}\nint main(void) {{\n#pragma omp target\n  ;\n}}\n"),
        );
        capture(
            &site,
            "gcc-90 -fopenmp -foffload=nvptx-none stream.c -o stream",
        );
        after(&site, "diagnose")["cause"].take()
    };

    assert_eq!(cause_with(""), "compiler");
    assert_eq!(cause_with("int __kmpc_target_init(void);"), Value::Null);
}

/// As in miniQMC.
#[test]
fn a_refusal_is_the_compilers_fault_once_a_later_release_and_another_compiler_accept_it() {
    let bug = r#"grep -q 'pragma.*collapse' $file && { echo "$file:3:9: error: this loop nest is not mappable" >&2; exit 1; }"#;
    let site = Site::new();
    site.plant_release("gcc-90", "90.1.0", bug);
    let id = site.capture_scale(SCALE);
    assert_eq!(after(&site, "diagnose")["cause"], Value::Null, "{id}");

    let site = Site::new();
    site.plant_release("gcc-90", "90.1.0", bug);
    site.plant_release("gcc-91", "91.1.0", ":");
    let id = site.capture_scale(SCALE);
    assert_eq!(after(&site, "diagnose")["cause"], "compiler");
    assert_contains(&site.ok(&format!("report {id} results")), "91.1.0");
}

const TABLE: &str = r#"#pragma once
#include "config.h"
#include "part_9.h"
namespace app {
class Table {
public:
  static constexpr int dimensions = 3;
  explicit Table(int size) : cells(size) {}
  virtual ~Table() {}
  Part9<double> cells;
};
template <class T> class DeviceTable : public Table {
public:
  DeviceTable(int size) : Table(size), scale(2) {
    cells.resize(size);
    ON_DEVICE("omp target enter data map(to: this[:1])")
    cells[0] = scale;
  }
  T scale;
};
}
"#;

/// Each includes the one before it.
const PART: &str = "#ifndef PART_NEW\n#define PART_NEW\n#include \"part_OLD.h\"
template <class T> struct PartNEW : PartOLD<T> {
  PartNEW(int size) : PartOLD<T>(size) {}
  T sum_NEW(int size) { T sum = 0; for (int i = 0; i < size; i++) sum += (*this)[i]; return sum; }
};\n#endif\n";

/// As in miniQMC. GCC 12 maps no class that has a static member.
#[test]
fn templates_in_many_headers_with_a_directive_from_a_macro_reduce_to_a_few_lines() {
    let site = Site::new();
    site.write(
        "app/config.h",
        "#ifdef OFFLOAD\n#define ON_DEVICE(x) _Pragma(x)\n#else\n#define ON_DEVICE(x)\n#endif\n",
    );
    site.write("app/part_0.h", "template <class T> struct Part0 {\n  Part0(int) {}\n  void resize(int) {}\n  T &operator[](int i) { return data[i]; }\n  T *data;\n};\n");
    for number in 1..10 {
        let part = PART.replace("NEW", &number.to_string());
        site.write(
            &format!("app/part_{number}.h"),
            part.replace("OLD", &(number - 1).to_string()),
        );
    }
    site.write("app/table.h", TABLE);
    site.write("app/create.cpp", "#include \"table.h\"\napp::Table *create(int size) {\n  return new app::DeviceTable<float>(size);\n}\n");
    capture(
        &site,
        "g++-12 -fopenmp -foffload=disable -DOFFLOAD -c create.cpp",
    );

    let id = site.column("list results", "id").remove(0);
    let reduction = site.first_object(&format!("reduce {id} results --yes"));
    assert_eq!(reduction["files"].as_array().map(Vec::len), Some(1));
    assert!(reduction["tokens"].as_u64() < Some(50), "{reduction}");
    assert_contains(
        &reduction["files"][0]["text"].to_string(),
        "#pragma omp target enter data",
    );
}

#[test]
fn modules_from_before_the_capture_are_compiled_from_their_sources() {
    let site = Site::new();
    site.write(
        "app/lib/a.f90",
        "module kinds\n  integer, parameter :: wp = 8\nend module\n",
    );
    site.write(
        "app/lib/b.f90",
        "module fields\n  use kinds\n  real(wp), allocatable :: flux(:)\nend module\n",
    );
    site.write(
        "app/step.f90",
        "subroutine step\n  use fields\n  flux = undeclared(1, 2\nend\n",
    );
    site.bash("cd app && gfortran -c lib/a.f90 lib/b.f90");

    assert_lacks(
        &capture(&site, "gfortran -c step.f90"),
        "cannot be repeated",
    );
    site.bash("rm -r app");
    assert_eq!(
        site.rerun(&site.column("list results", "id").remove(0))
            .name,
        "same-failure"
    );
}
