//! Releases of GCC with a planted bug. Each is this machine's gcc behind a script.

use super::{BINARY, Site};
use serde_json::Value;
use std::process::Output;

/// The compiler crashes on a file that has this clause.
pub const CRASHES_ON_COLLAPSE: &str = r#"grep -q 'pragma.*collapse' $file && crash"#;

/// A small application. Its `scale.c` has the directive at line 3.
pub const SCALE: &str = "void scale(int a[4][4]) {
  // Each element once.
#pragma omp target parallel for collapse(2) map(a[0:4])
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) a[i][j] *= 3;
}
";
const MAIN: &str = "void scale(int a[4][4]);
int main(void) {
  int a[4][4] = {[3][3] = 2};
  scale(a);
  return a[3][3] != 6;
}
";

impl Site {
    /// Writes the driver `bin/NAME`. `bug` is shell text that may call `crash` for a `$file`.
    pub fn plant_release(&self, name: &str, release: &str, bug: &str) {
        let real = super::text(&self.bash("command -v gcc").stdout);
        let driver = format!(
            r#"#!/bin/bash
case $1 in -v|--version) echo 'gcc version {release} (GCC)'; exit;; esac
crash() {{ echo "$file:3:9: internal compiler error: in expand_omp_for, at omp-expand.cc:42" >&2; exit 4; }}
flags=" $* "
for file; do case "$flags:$file" in *" -E "*|*" -M"*|*-fsyntax-only*) ;; *-fopenmp*:*.c) {bug};; esac; done
exec {} -foffload=disable "$@"
"#,
            real.trim()
        );

        self.write(&format!("bin/{name}"), driver);
        assert!(self.bash("chmod -R +x bin").status.success());
    }

    /// Runs a script with the planted releases first on `PATH`, and `$OT` for our binary.
    pub fn with_planted(&self, script: &str) -> Output {
        self.bash(&format!("export PATH=$PWD/bin:$PATH OT={BINARY}; {script}"))
    }

    /// What a command prints with `--json`, with the planted releases on `PATH`.
    #[track_caller]
    pub fn planted_objects(&self, arguments: &str) -> Vec<Value> {
        let output = self.with_planted(&format!("$OT {arguments} --json"));
        assert!(output.status.success(), "{arguments}: {output:?}");

        let lines = super::text(&output.stdout);
        lines
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Builds the application with `gcc-90`, and captures that into `results`. Returns the finding's id.
    pub fn capture_scale(&self, source: &str) -> String {
        self.write("app/scale.c", source);
        self.write("app/main.c", MAIN);
        self.write("app/build.sh", "set -e; gcc-90 -O2 -fopenmp -c main.c; gcc-90 -O2 -fopenmp -c scale.c; gcc-90 -fopenmp main.o scale.o -o app");

        self.with_planted("cd app && $OT capture -o ../results --run ./app -- sh build.sh");
        self.column("list results", "id").remove(0)
    }
}
