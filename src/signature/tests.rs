//! Outcomes against the design, rules against their examples, and signatures against noise.

use super::*;
use crate::{
    model::{Offload, Oracle, Outcome::*, Run, Stage},
    testing,
};
use itertools::Itertools;
use proptest::prelude::*;
use std::sync::LazyLock;

static RULES: LazyLock<Rules> = LazyLock::new(Rules::built_in);

const PASSED_ON_HOST: &str = "RESULT ran_on_host=1 check=pass";

fn failure(stage: Stage, log: &str) -> Run {
    let mut run = Run::default();
    run.platform.gpu = Some("H100".into());
    run.observation.stage = Some(stage);
    run.observation.exit = Some(1);
    run.observation.stderr = log.into();
    run
}

fn execution(exit: i64, stdout: &str) -> Run {
    let mut run = failure(Stage::Run, "");
    run.observation.exit = Some(exit);
    run.observation.stdout = stdout.into();
    run
}

fn signature(stage: Stage, log: &str) -> Arc<Signature> {
    let classification = Classifier::new(&RULES).classify(&failure(stage, log));
    classification.signature().unwrap().clone()
}

#[track_caller]
fn check(run: &Run, expected: Outcome) {
    assert_eq!(Classifier::new(&RULES).classify(run).outcome(), expected);
}

#[test]
fn every_rule_gets_its_examples_right() {
    for rule in &RULES.all {
        let name = &rule.spec.name;
        assert_eq!(rule.validate(), Ok(()), "{name}");
        assert_eq!(RULES.check_examples(rule), Ok(()), "{name}");
        assert!(!rule.spec.examples.is_empty(), "{name} has no example");
    }
}

#[test]
fn a_failure_by_verdict_line_or_by_exit_status_wins() {
    check(&execution(0, "RESULT ran_on_host=0 check=pass"), Pass);
    check(
        &execution(0, "RESULT ran_on_host= 0 check=fail"),
        WrongAnswer,
    );
    check(
        &execution(1, "RESULT ran_on_host=0 check=pass"),
        WrongAnswer,
    );

    let both = "[OMPVV_RESULT t] Test passed.\n[OMPVV_RESULT t] Test failed on the device.";
    check(&execution(0, both), WrongAnswer);
    check(
        &execution(139, "[OMPVV_RESULT: t.c] Test failed on the device."),
        WrongAnswer,
    );
    check(
        &execution(101, "[OMPVV_RESULT: t.c] Test skipped on the host."),
        NoVerdict,
    );
}

#[test]
fn a_pass_on_the_host_counts_only_on_the_host_target() {
    check(
        &execution(0, "[OMPVV_RESULT: t.c] Test passed on the host."),
        NoVerdict,
    );
    check(&execution(0, PASSED_ON_HOST), HostFallback);

    let mut on_host_target = execution(0, PASSED_ON_HOST);
    on_host_target.platform.gpu = Some("Host".into());
    check(&on_host_target, Pass);

    let mut optional = execution(0, PASSED_ON_HOST);
    optional.program.offload = Some(Offload::Optional);
    check(&optional, NoVerdict);

    let mut not_built_for_gpu = execution(0, "");
    not_built_for_gpu.observation.build_log = "ftn-1350 ftn: WARNING\n  Command line option \
        \"-hacc\" is being ignored because an accelerator target has not been specified."
        .into();
    check(&not_built_for_gpu, NoVerdict);
}

#[test]
fn a_stated_outcome_stands_unless_the_verdict_line_contradicts_a_pass() {
    let stated = |outcome, mut run: Run| {
        run.observation.oracle = Some(Oracle::Exact(outcome));
        run
    };

    check(&stated(Pass, execution(0, PASSED_ON_HOST)), HostFallback);
    check(&stated(Pass, execution(134, "")), Pass);
    check(&stated(Crash, failure(Stage::Run, "libgomp: boom")), Crash);
}

#[test]
fn without_a_known_message_the_ending_decides() {
    let chatter = "STOP 1\nThe following have been reloaded:\n  1) cce/19\n\
                   srun: error: n1: task 0: Exited with exit code 1";
    check(&failure(Stage::Run, chatter), WrongAnswer);
    check(&failure(Stage::Run, "gpurt: queue stalled"), RunError);
    check(&execution(139, ""), Crash);
    check(&execution(-9, ""), Environment);

    let mut timed_out = execution(1, "");
    timed_out.observation.timed_out = true;
    check(&timed_out, Timeout);

    let mut no_status = execution(0, "");
    no_status.observation.exit = None;
    check(&no_status, NoVerdict);
}

#[test]
fn a_build_is_judged_by_its_ending_and_not_by_the_source_that_it_quotes() {
    let mut built = failure(Stage::Build, "");
    built.observation.exit = Some(0);
    check(&built, NoVerdict);

    let mut crashed = failure(Stage::Build, "");
    crashed.observation.signal = Some("SIGSEGV".into());
    check(&crashed, Ice);

    let log = "t.c:1:1: warning: error: x\n    3 | puts(\"internal compiler error: \");\n\
               t.c:3:1: error: bad";
    check(&failure(Stage::Build, log), Rejected);
}

/// A message with noise in `{braces}`, and two values for `{id}` that make it two defects.
struct Message {
    stage: Stage,
    template: &'static str,
    identities: [&'static str; 2],
}

const MESSAGES: [Message; 9] = [
    Message {
        stage: Stage::Build,
        template: "{path}:{n}:{n}: internal compiler error: in {id}, at omp-low.cc:{n}\n\
                   {addr} lower\n\t{path}:{n}",
        identities: ["scan_a", "scan_b"],
    },
    Message {
        stage: Stage::Build,
        template: "PLEASE submit a bug report\nStack dump:\n \
                   #0 {addr} SignalHandler(int) ({path}+{addr})\n \
                   #1 {addr} {id}(int) ({path}+{addr})",
        identities: ["llvm::a", "llvm::b"],
    },
    Message {
        stage: Stage::Build,
        template: "ftn-{id} ftn: ERROR P, File = {path}, Line = {n}\n  \
                   Object \"{name}\" cannot be mapped.",
        identities: ["113", "114"],
    },
    Message {
        stage: Stage::Build,
        template: "NVFORTRAN-S-{id}-Symbol, {name}, has not been explicitly declared ({path}: {n})",
        identities: ["0038", "0039"],
    },
    Message {
        stage: Stage::Build,
        template: "{path}:{n}:{n}: error: ‘{name}’ not specified in enclosing ‘{id}’",
        identities: ["parallel", "teams"],
    },
    Message {
        stage: Stage::Run,
        template: ":0:rocdevice.cpp :{n}: {n} us: Callback: Queue {addr} aborting with error : \
                   HSA_STATUS_ERROR_EXCEPTION: x. code: {id}",
        identities: ["0x1016", "0x29"],
    },
    Message {
        stage: Stage::Run,
        template: "call to cuStreamSynchronize returned error {id}: Failed\n \
                   File: {path}\n Line: {n}",
        identities: ["700", "719"],
    },
    Message {
        stage: Stage::Run,
        template: "lib-{id} : UNRECOVERABLE library error\n  Bad at {addr}.",
        identities: ["4412", "4220"],
    },
    Message {
        stage: Stage::Run,
        template: "gpurt[{n}]: fatal: queue {addr} in {path} stalled at {clock} with error {id}",
        identities: ["12", "13"],
    },
];

/// What differs between two runs of one defect.
#[derive(Clone, Debug)]
struct Noise {
    number: u32,
    address: u64,
    path: String,
    clock: String,
    name: String,
    line_prefix: String,
    line_end: &'static str,
    is_coloured: bool,
}

prop_compose! {
    fn any_noise()(
        number in 1..100_000_u32,
        address in any::<u64>(),
        path in r"/v[a-z]{6}/v[a-z]{6}\.[0-9]{1,9}/t[0-9]{1,3}\.f90",
        clock in "2026-03-0[1-8]T1[0-9]:[1-5][0-9]:07",
        name in "v[a-z]{6}",
        line_prefix in r"|[0-9]{1,3}: |\[1,[0-9]{1,3}\]<stderr>:|\[[0-9]{1,3}\] ",
        line_end in prop::sample::select(&["\n", "\r\n"][..]),
        is_coloured in any::<bool>(),
    ) -> Noise {
        Noise { number, address, path, clock, name, line_prefix, line_end, is_coloured }
    }
}

impl Noise {
    fn signature_id(&self, message: &Message, identity: &str) -> String {
        let text = message
            .template
            .replace("{id}", identity)
            .replace("{n}", &self.number.to_string())
            .replace("{addr}", &format!("{:#x}", self.address))
            .replace("{path}", &self.path)
            .replace("{clock}", &self.clock)
            .replace("{name}", &self.name);

        let log = text.lines().map(|line| self.wrap(line)).join(self.line_end);
        signature(message.stage, &log).id.clone()
    }

    fn wrap(&self, line: &str) -> String {
        let prefix = &self.line_prefix;
        if self.is_coloured {
            format!(
                "{prefix}\x1b[01;31m\x1b[K{}",
                line.replacen(' ', "\x1b[m ", 1)
            )
        } else {
            format!("{prefix}{line}")
        }
    }
}

proptest! {
    #![proptest_config(testing::seeded(40))]

    #[test]
    fn noise_never_changes_a_signature(one in any_noise(), other in any_noise()) {
        for message in &MESSAGES {
            for identity in message.identities {
                let id = one.signature_id(message, identity);
                prop_assert_eq!(id, other.signature_id(message, identity), "{}", message.template);
            }
        }
    }

    #[test]
    fn identity_always_changes_a_signature(noise in any_noise()) {
        for message in &MESSAGES {
            let ids = message.identities.map(|identity| noise.signature_id(message, identity));
            prop_assert_ne!(&ids[0], &ids[1], "{}", message.template);
        }
    }
}

#[test]
fn only_what_names_a_defect_is_a_cause() {
    let kind = |log: &str| signature(Stage::Build, log).kind;
    let unclassifiable = "Error: Unclassifiable OpenMP directive at (1)";

    assert_eq!(
        kind(&format!(
            "    4 | !$omp scope\n      |       1\n{unclassifiable}"
        )),
        Kind::Cause
    );
    assert_eq!(
        kind("t.c:(.text+0x1): undefined reference to `GOMP_scope_start'"),
        Kind::Cause
    );

    for log in [
        unclassifiable,
        "t.c:1:1: internal compiler error: Segmentation fault",
        "t.c:(.text+0x1): undefined reference to `my_own'",
        "t.c:1:1: error: 'count' undeclared (first use in this function)",
        "frobc: something went wrong",
    ] {
        assert_eq!(kind(log), Kind::Symptom, "{log}");
    }

    let bad_access = "libgomp: cuCtxSynchronize error: an illegal memory access was encountered";
    assert_eq!(signature(Stage::Run, bad_access).kind, Kind::Symptom);
}

#[test]
fn an_unknown_tools_words_are_its_signature_in_any_stream() {
    let signature = signature(Stage::Build, "frobc: no luck at 0x12");
    assert_eq!(signature.title, "frobc: no luck at <addr>");
}

#[test]
fn a_bad_rule_names_its_file_line_and_mistake() {
    let check = |rest: &str, mistake: &str| {
        let start = "\n[[rule]]\nname = 'mine'\ncontains = ['boom']\noutcome = 'crash'\n";
        let file = RuleFile {
            path: "site.toml".into(),
            text: format!("{start}kind = 'cause'\n{rest}"),
        };
        let problem = Rules::with(&[file]).unwrap_err().to_string();
        assert!(problem.starts_with(mistake), "{problem}");
    };

    check(
        "pattern = '('\ntitle = 't'",
        "site.toml:2: rule mine: bad pattern",
    );
    check(
        "pattern = 'boom'\ntitle = '{what}'",
        "site.toml:2: rule mine: the pattern has no capture named what",
    );
    check(
        "pattern = 'boom'\ntitel = 't'",
        "site.toml:8: unknown field `titel`",
    );
    check(
        "pattern = 'boom'\ntitle = 't'\nexamples = [{ text = 'bang', title = 't' }]",
        "site.toml:2: rule mine: no rule matches",
    );
}

/// Each log, with the outcome and the title that it has to get.
#[test]
fn the_line_that_tells_most_decides_and_keeps_its_meaning() {
    let check = |stage, log: &str, outcome, title: &str| {
        let signature = signature(stage, log);
        assert_eq!(signature.title, title, "{log}");
        assert_eq!(signature.outcome, outcome, "{log}");
    };

    let amid_noise = "timeout 9s acme -O2 t.c -o t\n[ 7%] Building t.o\nreading grid\n\
            acme: cannot lower loop 3\nbye";
    check(
        Stage::Build,
        amid_noise,
        Rejected,
        "acme: cannot lower loop 3",
    );
    check(
        Stage::Run,
        "./t input\nstep one\nqueue stalled\nmake: *** Error 1",
        RunError,
        "queue stalled",
    );

    let operands = "Operands of comparison operator '.eq.' are LOGICAL(4)/INTEGER(4)";
    check(
        Stage::Build,
        &format!("Error: {operands}"),
        Rejected,
        operands,
    );
    let constructs = "'order' needs a simd/worksharing-loop/taskloop region";
    check(
        Stage::Build,
        &format!("t.c:1:1: error: {constructs}"),
        Rejected,
        constructs,
    );

    check(
        Stage::Build,
        "unresolved symbol _fseeko_r",
        LinkError,
        "_fseeko_r is unresolved on the device",
    );
    check(
        Stage::Run,
        "libgomp: device 7 out of range",
        RunError,
        "device 7 out of range",
    );
}

#[test]
fn wrapping_and_letter_case_do_not_split_a_message() {
    let check = |stage, one: &str, other: &str| {
        assert_eq!(
            signature(stage, one).id,
            signature(stage, other).id,
            "{other}"
        )
    };

    check(
        Stage::Build,
        "\"t.c\", line 8: error: a reduction variable must have scalar type here",
        "\"/a/long/path/of/a/project/t.c\", line 8: error: a reduction variable \
            must\n          have scalar type here\n    x = 1;\n    ^",
    );
    check(
        Stage::Build,
        "t.c:1:1: internal compiler error: in expand_scan, at omp-low.cc:1",
        "/a/long/path/of/a/project/and/more/t.c:1:1: internal compiler error: in\n\
            expand_scan, at omp-low.cc:1",
    );
    check(
        Stage::Run,
        "gpurt: Fatal: Queue stalled.",
        "gpurt: fatal: queue stalled",
    );
    check(Stage::Run, "Queue stalled.", "queue stalled");
    check(
        Stage::Run,
        "[ab3:12] queue stalled",
        "[cd4:7] queue stalled",
    );
}

#[test]
fn a_crash_without_a_backtrace_is_one_cause_if_it_is_in_a_header() {
    let crash = |place: &str| {
        let log = format!(
            "during GIMPLE pass: omplower\n{place}: internal compiler error: Segmentation fault"
        );
        signature(Stage::Build, &log)
    };

    assert_eq!(crash("/a/grid.h:12:3").kind, Kind::Cause);
    assert_eq!(crash("/a/grid.h:12:3").id, crash("../grid.h:12:3").id);
    assert_ne!(crash("/a/grid.h:12:3").id, crash("/a/grid.h:40:3").id);
    assert_eq!(crash("t.c:12:3").kind, Kind::Symptom);
}

#[test]
fn a_harnesss_crash_is_unsupported_if_the_compiler_said_so_before_it_aborted() {
    let log = "error: t.f90:1:1: not yet implemented: coarrays\nLLVM ERROR: aborting";
    let mut run = failure(Stage::Build, log);
    run.observation.oracle = Some(Oracle::Coarse(Ice));
    check(&run, Unsupported);
}
