//! Real crashes of GCC 12's offload compiler. It needs gfortran, make and gcc-12-offload-nvptx, and
//! no GPU.

mod common;

use common::{BINARY, Site, assert_contains, assert_lacks};

const KINDS: &str = "module kinds\n  integer, parameter :: wide = 16\nend module\n";

const SUM: &str = "module sums
  use kinds
  implicit none
contains
  function total(a) result(s)
    integer, intent(in) :: a(:)
    integer(wide) :: s
    integer :: i
    s = 0
    !$omp target teams distribute parallel do simd reduction(+: s) map(to: a)
    do i = 1, size(a)
      s = s + a(i)
    end do
  end function
end module
";

const MAIN: &str =
    "program app\n  use sums\n  implicit none\n  print *, total([1, 2, 3]) == 6\nend program\n";

const MAKEFILE: &str = "F = gfortran -fopenmp -foffload=nvptx-none -O2
app: kinds.f90 sums.f90 main.f90
\t@$(F) -c kinds.f90
\t@$(F) -c sums.f90
\t@ar rcs libsums.a kinds.o sums.o
\t@$(F) -no-pie -foffload-options=-lgfortran main.f90 libsums.a -o app
";

#[test]
fn a_crashing_build_becomes_a_short_draft_in_three_commands() {
    let site = Site::new();
    site.write("app/kinds.f90", KINDS);
    site.write("app/sums.f90", SUM);
    site.write("app/main.f90", MAIN);
    site.write("app/Makefile", MAKEFILE);

    site.bash(&format!(
        "{BINARY} capture -o results -- make -C app; rm -r app"
    ));
    assert_eq!(site.column("list results", "title"), ["nvptx_gen_shuffle"]);
    let id = site.column("list results", "id").remove(0);

    let reduction = site.first_object(&format!("reduce {id} results --yes"));
    assert_eq!(reduction["files"].as_array().map(Vec::len), Some(1));
    assert!(reduction["tokens"].as_u64() < Some(40), "{reduction}");

    let draft = site.ok(&format!("report {id} results"));
    assert!(draft.lines().count() < 60, "{draft}");
    assert_contains(&draft, "-foffload=nvptx-none");
    assert_contains(&draft, "without `reduction(+: s)`");
}

#[test]
fn a_node_without_a_gpu_builds_for_one_and_never_calls_that_a_pass() {
    let site = Site::new();
    site.write(
        "programs/fine.c",
        "int main(void) {\n#pragma omp target\n;\n}\n",
    );
    site.write("programs/wide.c", "int main(void) {\n__int128 s = 0;\n#pragma omp target simd reduction(+: s)\nfor (int i = 0; i < 9; i++) s += i;\nreturn s != 36;\n}\n");
    site.complaints(&format!(
        "run programs -o results {} --fail-on ice",
        common::only_gcc()
    ));

    let runs = site.objects("runs results");
    let for_gpu = runs.iter().filter(|run| {
        run["target"]
            .as_str()
            .is_some_and(|target| target.starts_with("sm_"))
    });
    let mut outcomes: Vec<String> = for_gpu.map(|run| run["outcome"].to_string()).collect();
    outcomes.sort();
    assert_eq!(outcomes, [r#""ice""#, r#""no-verdict""#]);
}

#[test]
fn a_function_that_is_not_built_for_the_device_is_the_programs_own_mistake() {
    let site = Site::new();
    site.write("app/twice.cpp", "int twice(int n) { return 2 * n; }\n");
    site.write(
        "app/main.cpp",
        "int twice(int);\nint main() {\nint n = 1;\n#pragma omp target map(n)\nn = twice(n);\n}\n",
    );
    site.bash(&format!("cd app && {BINARY} capture -o ../results -- g++ -fopenmp -foffload=nvptx-none -no-pie main.cpp twice.cpp"));

    let finding = site.first_object("list results");
    assert_eq!(finding["diagnosis"], "test-mistake");
    assert_contains(&finding["reason"].to_string(), "`twice(int)`");
    assert_contains(&finding["reason"].to_string(), "declare target");
    assert_lacks(
        &site.ok(&format!("report {} results", finding["id"])),
        "Component: libgomp",
    );
}

#[test]
fn mistakes_in_data_clauses_are_found_on_the_processor_as_a_device() {
    let cases = include_str!("fixtures/cases/causes-on-device.toml");
    common::check_causes(cases, "LD_LIBRARY_PATH=/usr/lib/llvm-22/lib ./t");
}

#[test]
fn mistakes_in_fortran_are_found() {
    let cases = include_str!("fixtures/cases/causes-in-fortran.toml");
    common::check_causes(cases, "OMP_NUM_THREADS=4 ./t");
}
