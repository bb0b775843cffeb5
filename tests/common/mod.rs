//! A scratch campaign, and the real binary run on it.
#![allow(dead_code, clippy::unwrap_used)]

pub mod screen;

use serde_json::{Value, json};
use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    time::{Duration, Instant},
};

pub const BINARY: &str = env!("CARGO_BIN_EXE_offtriage");

pub struct Site {
    folder: tempfile::TempDir,
}

/// A row for GCC 12.2.0 on an H100, with these fields on top.
pub fn row(program: &str, fields: &[Value]) -> Value {
    let mut row =
        json!({"program": program, "compiler": "GCC", "version": "12.2.0", "gpu": "H100"});
    row.as_object_mut().unwrap().extend(
        fields
            .iter()
            .flat_map(|more| more.as_object().unwrap().clone()),
    );
    row
}

pub fn pass() -> Value {
    json!({"stage": "run", "exit": 0, "stdout": "RESULT ran_on_host=0 check=pass\n"})
}

pub fn wrong() -> Value {
    json!({"stage": "run", "exit": 0, "stdout": "RESULT ran_on_host=0 check=fail\n"})
}

pub fn ice(function: &str) -> Value {
    json!({"stage": "build", "exit": 1, "build_log": format!("t.c:9:5: internal compiler error: in {function}, at omp-low.cc:806\n")})
}

pub fn on(version: &str) -> Value {
    json!({"version": version})
}

pub fn gcc_version() -> String {
    String::from_utf8(
        Command::new("gcc")
            .arg("-dumpfullversion")
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap()
    .trim()
    .into()
}

/// Waits for something to become true, however long a busy machine needs.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "never saw: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The live processes that work in or below a folder.
pub fn processes_in(folder: &Path) -> Vec<String> {
    let inside = fs::read_dir("/proc").unwrap().flatten().filter(|entry| {
        fs::read_link(entry.path().join("cwd")).is_ok_and(|cwd| cwd.starts_with(folder))
    });
    inside
        .filter_map(|entry| fs::read_to_string(entry.path().join("comm")).ok())
        .map(|name| name.trim().into())
        .collect()
}

impl Site {
    pub fn new() -> Self {
        let site = Self {
            folder: tempfile::tempdir().unwrap(),
        };
        fs::create_dir(site.path(".offtriage")).unwrap();
        site
    }

    pub fn with(rows: &[Value]) -> Self {
        let site = Self::new();
        site.append("results/rows.jsonl", rows);
        site
    }

    /// One C program that failed on the host, as `fields` say, with the gcc of this machine.
    pub fn with_program(body: &str, fields: &[Value]) -> Self {
        let commands = json!({"gpu": "host", "version": gcc_version(), "source": "t.c", "build": "gcc -O2 {source} -o repro", "run": "./repro"});
        let site = Self::with(&[row("t", &[&[wrong(), commands], fields].concat())]);
        site.program(body);
        site
    }

    pub fn program(&self, body: &str) {
        self.write(
            "results/t.c",
            format!("#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint main(void) {{\n{body}\n}}\n"),
        );
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn append(&self, name: &str, rows: &[Value]) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let mut file = fs::File::options()
            .append(true)
            .create(true)
            .open(self.path(name))
            .unwrap();
        rows.iter()
            .for_each(|row| file.write_all(format!("{row}\n").as_bytes()).unwrap());
    }

    pub fn environment(&self) -> Vec<(&'static str, String)> {
        let text = |path: PathBuf| path.display().to_string();
        vec![
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", text(self.path(".home"))),
            ("USER", "alice".into()),
            ("LANG", "C.UTF-8".into()),
            ("TERM", "xterm".into()),
        ]
    }

    /// The arguments are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.path(""))
            .env_clear()
            .envs(self.environment())
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Standard output, if it exits with this status.
    pub fn expect(&self, status: i32, arguments: &str) -> String {
        let done = self.run(arguments);
        assert_eq!(
            done.status.code(),
            Some(status),
            "{arguments}: {}",
            String::from_utf8_lossy(&done.stderr)
        );
        String::from_utf8(if status == 2 {
            done.stderr
        } else {
            done.stdout
        })
        .unwrap()
    }

    pub fn ok(&self, arguments: &str) -> String {
        self.expect(0, arguments)
    }

    pub fn as_user(&self, user: &str, arguments: &str) {
        assert!(
            self.command(arguments)
                .env("USER", user)
                .output()
                .unwrap()
                .status
                .success(),
            "{arguments}"
        );
    }

    pub fn json(&self, arguments: &str) -> Vec<Value> {
        self.ok(&format!("{arguments} --json"))
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// One field of each object that a command prints.
    pub fn field(&self, arguments: &str, key: &str) -> Vec<String> {
        self.json(arguments)
            .iter()
            .map(|object| {
                object[key]
                    .as_str()
                    .map_or_else(|| object[key].to_string(), String::from)
            })
            .collect()
    }

    pub fn of(&self, finding: &str, key: &str) -> String {
        self.field(&format!("show {finding}"), key).remove(0)
    }

    /// Such as `unknown (not run)`.
    pub fn cell(&self, finding: &str, toolchain: &str, target: &str) -> String {
        let shown = self.json(&format!("show {finding}")).remove(0);
        let cell = shown["matrix"]
            .as_array()
            .unwrap()
            .iter()
            .find(|cell| cell["toolchain"] == toolchain && cell["target"] == target)
            .unwrap();
        cell["state"].as_str().unwrap().to_owned()
            + &cell["reason"]
                .as_str()
                .map(|reason| format!(" ({reason})"))
                .unwrap_or_default()
    }

    /// The verdict of a rerun, and its reason.
    pub fn rerun(&self, arguments: &str) -> (String, String) {
        let answer = self
            .json(&format!("rerun {arguments} results --yes"))
            .remove(0);
        (
            answer["verdict"].as_str().unwrap().into(),
            answer["reason"].as_str().unwrap().into(),
        )
    }
}
