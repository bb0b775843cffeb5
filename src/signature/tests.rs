use super::*;
use crate::model::{Offload, Oracle, Outcome::*, Run, Stage};
use itertools::Itertools;
use std::sync::LazyLock;

static RULES: LazyLock<Rules> = LazyLock::new(Rules::built_in);

fn failure(stage: Stage, log: &str) -> Run {
    Run {
        stage: Some(stage),
        exit: Some(1),
        stderr: log.into(),
        gpu: "H100".into(),
        ..Run::default()
    }
}

fn signature(stage: Stage, log: &str) -> Signature {
    (**Classifier::new(&RULES)
        .judge(&failure(stage, log))
        .signature()
        .unwrap())
    .clone()
}

#[test]
fn every_rule_gets_its_examples_right() {
    let mistakes = RULES.rules.iter().filter_map(|rule| {
        let mistake = rule.validate().err().or_else(|| RULES.failed_example(rule));
        Some(format!(
            "{}: {}",
            rule.written.name,
            mistake.or(rule
                .written
                .examples
                .is_empty()
                .then(|| "no example".into()))?
        ))
    });
    assert_eq!(mistakes.collect_vec().join("\n"), "");
}

#[test]
fn outcomes_follow_the_design() {
    let ran = |exit, stdout: &str, stderr: &str| Run {
        exit: Some(exit),
        stdout: stdout.into(),
        ..failure(Stage::Run, stderr)
    };
    let on_host = "RESULT ran_on_host=1 check=pass";
    let ignored = "ftn-1350 ftn: WARNING\n  Command line option \"-hacc\" is being ignored because an accelerator target has not been specified.";
    let cases = [
        (ran(0, "RESULT ran_on_host=0 check=pass", ""), Pass),
        (ran(0, "RESULT ran_on_host= 0 check=fail", ""), WrongAnswer),
        (ran(1, "RESULT ran_on_host=0 check=pass", ""), WrongAnswer),
        (
            ran(
                0,
                "[OMPVV_RESULT t] Test passed.\n[OMPVV_RESULT t] Test failed on the device.",
                "",
            ),
            WrongAnswer,
        ),
        (
            ran(139, "[OMPVV_RESULT: t.c] Test failed on the device.", ""),
            WrongAnswer,
        ),
        (
            ran(101, "[OMPVV_RESULT: t.c] Test skipped on the host.", ""),
            NoVerdict,
        ),
        (
            ran(0, "[OMPVV_RESULT: t.c] Test passed on the host.", ""),
            NoVerdict,
        ),
        (ran(0, on_host, ""), HostFallback),
        (
            Run {
                gpu: "Host".into(),
                ..ran(0, on_host, "")
            },
            Pass,
        ),
        (
            Run {
                offload: Some(Offload::Optional),
                ..ran(0, on_host, "")
            },
            NoVerdict,
        ),
        (
            Run {
                oracle: Some(Oracle::Exact(Pass)),
                ..ran(0, on_host, "")
            },
            HostFallback,
        ),
        (
            Run {
                oracle: Some(Oracle::Exact(Pass)),
                ..ran(134, "", "")
            },
            Pass,
        ),
        (
            Run {
                oracle: Some(Oracle::Exact(Crash)),
                ..ran(1, "", "libgomp: boom")
            },
            Crash,
        ),
        (
            Run {
                build_log: ignored.into(),
                ..ran(0, "", "")
            },
            NoVerdict,
        ),
        (
            ran(
                1,
                "",
                "STOP 1\nThe following have been reloaded:\n  1) cce/19\nsrun: error: n1: task 0: Exited with exit code 1",
            ),
            WrongAnswer,
        ),
        (ran(1, "", "gpurt: queue stalled"), RunError),
        (ran(139, "", ""), Crash),
        (ran(-9, "", ""), Environment),
        (
            Run {
                timed_out: true,
                ..ran(1, "", "")
            },
            Timeout,
        ),
        (
            Run {
                exit: None,
                ..ran(0, "", "")
            },
            NoVerdict,
        ),
        (
            Run {
                exit: Some(0),
                ..failure(Stage::Build, "")
            },
            NoVerdict,
        ),
        (
            Run {
                signal: "SIGSEGV".into(),
                ..failure(Stage::Build, "")
            },
            Ice,
        ),
        (
            failure(
                Stage::Build,
                "t.c:1:1: warning: error: x\n    3 | puts(\"internal compiler error: \");\nt.c:3:1: error: bad",
            ),
            Rejected,
        ),
    ];
    for (run, outcome) in cases {
        assert_eq!(
            Classifier::new(&RULES).judge(&run).outcome(),
            outcome,
            "{run:?}"
        );
    }
}

/// Messages with noise in `{braces}`, and their identity in `{id}`.
const MESSAGES: [(Stage, &str, [&str; 2]); 9] = [
    (
        Stage::Build,
        "{path}:{n}:{n}: internal compiler error: in {id}, at omp-low.cc:{n}\n{addr} lower\n\t{path}:{n}",
        ["scan_a", "scan_b"],
    ),
    (
        Stage::Build,
        "PLEASE submit a bug report\nStack dump:\n #0 {addr} SignalHandler(int) ({path}+{addr})\n #1 {addr} {id}(int) ({path}+{addr})",
        ["llvm::a", "llvm::b"],
    ),
    (
        Stage::Build,
        "ftn-{id} ftn: ERROR P, File = {path}, Line = {n}\n  Object \"{name}\" cannot be mapped.",
        ["113", "114"],
    ),
    (
        Stage::Build,
        "NVFORTRAN-S-{id}-Symbol, {name}, has not been explicitly declared ({path}: {n})",
        ["0038", "0039"],
    ),
    (
        Stage::Build,
        "{path}:{n}:{n}: error: ‘{name}’ not specified in enclosing ‘{id}’",
        ["parallel", "teams"],
    ),
    (
        Stage::Run,
        ":0:rocdevice.cpp :{n}: {n} us: Callback: Queue {addr} aborting with error : HSA_STATUS_ERROR_EXCEPTION: x. code: {id}",
        ["0x1016", "0x29"],
    ),
    (
        Stage::Run,
        "call to cuStreamSynchronize returned error {id}: Failed\n File: {path}\n Line: {n}",
        ["700", "719"],
    ),
    (
        Stage::Run,
        "lib-{id} : UNRECOVERABLE library error\n  Bad at {addr}.",
        ["4412", "4220"],
    ),
    (
        Stage::Run,
        "gpurt[{n}]: fatal: queue {addr} in {path} stalled at {clock} with error {id}",
        ["12", "13"],
    ),
];

fn with_noise(template: &str, identity: &str, random: &mut fastrand::Rng) -> String {
    let word = |random: &mut fastrand::Rng| {
        format!(
            "v{}",
            std::iter::repeat_with(|| random.lowercase())
                .take(6)
                .collect::<String>()
        )
    };
    let filled = crate::text::regex!(r"\{(\w+)\}").replace_all(
        template,
        |slot: &regex::Captures| match &slot[1] {
            "id" => identity.into(),
            "n" => random.u32(1..100_000).to_string(),
            "addr" => format!("{:#x}", random.u64(..)),
            "path" => format!(
                "/{}/{}.{}/t{}.f90",
                word(random),
                word(random),
                random.u32(..),
                random.u8(..)
            ),
            "clock" => format!(
                "2026-03-0{}T{}:{}:07",
                random.u8(1..9),
                random.u8(10..24),
                random.u8(10..60)
            ),
            _ => word(random),
        },
    );
    let prefix = [
        String::new(),
        format!("{}: ", random.u8(..)),
        format!("[1,{}]<stderr>:", random.u8(..)),
        format!("[{}] ", random.u8(..)),
    ][random.usize(..4)]
    .clone();
    let (on, off) = [("", ""), ("\x1b[01;31m\x1b[K", "\x1b[m")][random.usize(..2)];
    filled
        .lines()
        .map(|line| format!("{prefix}{on}{}", line.replacen(' ', &format!("{off} "), 1)))
        .join(["\n", "\r\n"][random.usize(..2)])
}

#[test]
fn noise_never_changes_a_signature_and_identity_always_does() {
    let mut random = fastrand::Rng::with_seed(7);
    for (stage, template, identities) in MESSAGES {
        let [one, other] = identities.map(|identity| {
            let logs =
                std::iter::repeat_with(|| with_noise(template, identity, &mut random)).take(40);
            let distinct = logs
                .map(|log| (signature(stage, &log).id, log))
                .unique_by(|(id, _)| id.clone())
                .collect_vec();
            assert_eq!(distinct.len(), 1, "{distinct:#?}");
            distinct[0].0.clone()
        });
        assert_ne!(one, other, "{template}");
    }
}

#[test]
fn only_what_names_a_defect_is_a_cause() {
    let unclassifiable = "Error: Unclassifiable OpenMP directive at (1)";
    for (stage, log, kind) in [
        (
            Stage::Build,
            &*format!("    4 | !$omp scope\n      |       1\n{unclassifiable}"),
            Kind::Cause,
        ),
        (Stage::Build, unclassifiable, Kind::Symptom),
        (
            Stage::Build,
            "t.c:1:1: internal compiler error: Segmentation fault",
            Kind::Symptom,
        ),
        (
            Stage::Build,
            "t.c:(.text+0x1): undefined reference to `my_own'",
            Kind::Symptom,
        ),
        (
            Stage::Build,
            "t.c:(.text+0x1): undefined reference to `GOMP_scope_start'",
            Kind::Cause,
        ),
        (
            Stage::Build,
            "t.c:1:1: error: 'count' undeclared (first use in this function)",
            Kind::Symptom,
        ),
        (Stage::Build, "frobc: something went wrong", Kind::Symptom),
        (
            Stage::Run,
            "libgomp: cuCtxSynchronize error: an illegal memory access was encountered",
            Kind::Symptom,
        ),
    ] {
        assert_eq!(signature(stage, log).kind, kind, "{log}");
    }
}

#[test]
fn an_unknown_tools_words_are_its_signature_in_any_stream() {
    assert_eq!(
        signature(Stage::Build, "frobc: no luck at 0x12").title,
        "frobc: no luck at <addr>"
    );
}

#[test]
fn a_bad_rule_names_its_file_line_and_mistake() {
    let rule = |rest: &str| {
        format!(
            "\n[[rule]]\nname = 'mine'\ncontains = ['boom']\noutcome = 'crash'\nkind = 'cause'\n{rest}"
        )
    };
    for (rest, mistake) in [
        (
            "pattern = '('\ntitle = 't'",
            "site.toml:2: rule mine: bad pattern",
        ),
        (
            "pattern = 'boom'\ntitle = '{what}'",
            "site.toml:2: rule mine: the pattern has no capture named what",
        ),
        (
            "pattern = 'boom'\ntitel = 't'",
            "site.toml:8: unknown field `titel`",
        ),
        (
            "pattern = 'boom'\ntitle = 't'\nexamples = [{ text = 'bang', title = 't' }]",
            "site.toml:2: rule mine: no rule matches",
        ),
    ] {
        let problem = Rules::with(&[RuleFile {
            path: "site.toml".into(),
            text: rule(rest),
        }])
        .unwrap_err()
        .to_string();
        assert!(problem.starts_with(mistake), "{problem}");
    }
}
