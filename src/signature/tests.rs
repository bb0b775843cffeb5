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
    #[derive(serde::Deserialize)]
    struct EndingCase {
        exit: i64,
        stdout: String,
        outcome: Outcome,
    }

    for case in testing::cases::<EndingCase>("endings.toml") {
        check(&execution(case.exit, &case.stdout), case.outcome);
    }
}

#[test]
fn a_pass_on_the_host_counts_only_on_the_host_target() {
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
fn a_stated_outcome_stands_unless_it_is_a_pass_that_the_run_contradicts() {
    let stated = |outcome, mut run: Run| {
        run.observation.oracle = Some(Oracle::Exact(outcome));
        run
    };

    check(&stated(Pass, execution(0, PASSED_ON_HOST)), HostFallback);
    check(&stated(Pass, execution(134, "")), Crash);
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
#[derive(serde::Deserialize)]
struct NoisyMessage {
    stage: Stage,
    template: String,
    identities: [String; 2],
}

/// What differs between two runs of one defect.
#[derive(Clone, Debug)]
struct Circumstances {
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
    ) -> Circumstances {
        Circumstances { number, address, path, clock, name, line_prefix, line_end, is_coloured }
    }
}

impl Circumstances {
    fn signature_id(&self, message: &NoisyMessage, identity: &str) -> String {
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
        for message in &testing::cases::<NoisyMessage>("noise.toml") {
            for identity in &message.identities {
                let id = one.signature_id(message, identity);
                prop_assert_eq!(id, other.signature_id(message, identity), "{}", message.template);
            }
        }
    }

    #[test]
    fn identity_always_changes_a_signature(noise in any_noise()) {
        for message in &testing::cases::<NoisyMessage>("noise.toml") {
            let ids = message.identities.each_ref().map(|identity| noise.signature_id(message, identity));
            prop_assert_ne!(&ids[0], &ids[1], "{}", message.template);
        }
    }
}

/// A case of `messages.toml`. Only the fields that it has are checked.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct MessageCase {
    stage: Stage,
    log: String,
    kind: Option<Kind>,
    outcome: Option<Outcome>,
    title: Option<String>,
    same_as: Option<String>,
}

#[test]
fn each_message_gets_its_signature() {
    for case in testing::cases::<MessageCase>("messages.toml") {
        let found = signature(case.stage, &case.log);
        let other = case.same_as.map(|log| signature(case.stage, &log));
        let is_right = case.kind.is_none_or(|kind| kind == found.kind)
            && case.outcome.is_none_or(|outcome| outcome == found.outcome)
            && case.title.is_none_or(|title| title == found.title)
            && other.is_none_or(|other| other.id == found.id);
        assert!(is_right, "{} gives {found:#?}", case.log);
    }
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
