//! A scratch folder with results and a state folder, and the real binary run in it.

use super::{BINARY, Row, eventually, processes_in, text};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    path::PathBuf,
    process::{Child, Command, Output, Stdio},
};

pub struct Site {
    folder: tempfile::TempDir,
}

/// What a rerun found.
#[derive(Debug)]
pub struct Verdict {
    pub name: String,
    pub reason: String,
}

/// The site's files.
impl Site {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join(".offtriage")).unwrap();
        Self { folder }
    }

    pub fn with(rows: &[Row]) -> Self {
        let site = Self::new();
        site.append("results/rows.jsonl", rows);
        site
    }

    /// One row, and the C program `t.c` whose `main` has this body.
    pub fn with_program(body: &str, row: Row) -> Self {
        let site = Self::with(&[row]);
        site.write_program(body);
        site
    }

    pub fn write_program(&self, body: &str) {
        let includes = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>";
        let source = format!("{includes}\nint main(void) {{\n{body}\n}}\n");
        self.write("results/t.c", source);
    }

    pub fn root(&self) -> PathBuf {
        self.folder.path().canonicalize().unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn append(&self, name: &str, rows: &[Row]) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();

        let mut file = fs::File::options()
            .append(true)
            .create(true)
            .open(path)
            .unwrap();
        for row in rows {
            file.write_all(format!("{row}\n").as_bytes()).unwrap();
        }
    }

    pub fn count_entries(&self, folder: &str) -> usize {
        fs::read_dir(self.path(folder)).unwrap().count()
    }
}

/// Running commands. Their arguments are split as a shell would split them.
impl Site {
    /// All the variables that the binary gets, so that no test depends on who runs it.
    pub fn environment(&self) -> BTreeMap<&'static str, String> {
        BTreeMap::from([
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", self.path(".home").display().to_string()),
            ("USER", "alice".into()),
            ("LANG", "C.UTF-8".into()),
            ("TERM", "xterm".into()),
        ])
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn bash(&self, script: &str) -> Output {
        self.program("bash").args(["-c", script]).output().unwrap()
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(self.root());
        command.env_clear().envs(self.environment());
        command.stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Starts a command, and does not wait for it.
    pub fn start(&self, arguments: &str) -> Child {
        let mut command = self.command(arguments);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn().unwrap()
    }

    /// The output of a command that has to succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        text(&self.exits_with(0, arguments).stdout)
    }

    /// The output of a command that has to work and find something wrong.
    #[track_caller]
    pub fn complaints(&self, arguments: &str) -> String {
        text(&self.exits_with(1, arguments).stdout)
    }

    /// The error of a command that has to be refused.
    #[track_caller]
    pub fn error(&self, arguments: &str) -> String {
        text(&self.exits_with(2, arguments).stderr)
    }

    #[track_caller]
    fn exits_with(&self, status: i32, arguments: &str) -> Output {
        let output = self.run(arguments);
        let stderr = text(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{arguments}: {stderr}");
        output
    }

    #[track_caller]
    pub fn as_user(&self, user: &str, arguments: &str) {
        let output = self.command(arguments).env("USER", user).output().unwrap();
        assert!(output.status.success(), "{arguments}: {output:?}");
    }
}

/// Reading what commands print with `--json`.
impl Site {
    #[track_caller]
    pub fn objects(&self, arguments: &str) -> Vec<Value> {
        let output = self.ok(&format!("{arguments} --json"));
        output
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn first_object(&self, arguments: &str) -> Value {
        self.objects(arguments).remove(0)
    }

    /// One field of each object.
    #[track_caller]
    pub fn column(&self, arguments: &str, key: &str) -> Vec<String> {
        let objects = self.objects(arguments);
        objects.iter().map(|object| plain(&object[key])).collect()
    }

    /// One field of a finding. Its name may be followed by more arguments for `show`.
    #[track_caller]
    pub fn field(&self, finding: &str, key: &str) -> String {
        self.column(&format!("show {finding}"), key).remove(0)
    }

    pub fn first_finding_id(&self) -> String {
        self.column("list", "id").remove(0)
    }

    /// A cell's state and reason, such as `unknown (not run)`.
    #[track_caller]
    pub fn cell(&self, finding: &str, toolchain: &str, target: &str) -> String {
        let shown = self.first_object(&format!("show {finding}"));
        let cells = shown["matrix"].as_array().unwrap();
        let cell = cells
            .iter()
            .find(|cell| cell["toolchain"] == toolchain && cell["target"] == target)
            .unwrap();

        let state = plain(&cell["state"]);
        match cell["reason"].as_str() {
            Some(reason) => format!("{state} ({reason})"),
            None => state,
        }
    }
}

/// Reruns.
impl Site {
    #[track_caller]
    pub fn rerun(&self, arguments: &str) -> Verdict {
        let result = self.first_object(&format!("rerun {arguments} results --yes"));
        Verdict {
            name: plain(&result["verdict"]),
            reason: plain(&result["reason"]),
        }
    }

    /// The row that a rerun saved, in a site that began with one run.
    pub fn saved_rerun(&self) -> String {
        let files = self.column("runs results", "file");
        fs::read_to_string(&files[1]).unwrap()
    }

    /// The names of the processes that reruns have started and that are still alive.
    pub fn job_processes(&self) -> Vec<String> {
        processes_in(&self.path(".offtriage"))
    }

    pub fn wait_for_program(&self) {
        eventually("the program", || {
            self.job_processes().iter().any(|name| name == "repro")
        });
    }
}

/// A string without its quotes, and anything else as JSON.
fn plain(value: &Value) -> String {
    match value {
        Value::String(string) => string.clone(),
        other => other.to_string(),
    }
}
