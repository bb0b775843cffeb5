//! JUnit's XML, as CTest, lit, pytest and GoogleTest write it.

mod xml;

use super::{
    document,
    file::{FileStart, ResultFile},
    format::{Format, ParseError, ReadMethod, Runs},
    harness::{self, HarnessResult},
    lit,
};
use crate::{
    model::{Lang, Run, Stage, VerdictLine, signal_name},
    text,
};
use itertools::Itertools;
use regex::regex;
use xml::{Element, TestCase};

/// The format of JUnit's XML reports.
pub struct JUnit;

impl Format for JUnit {
    fn recognises(&self, candidate: &FileStart) -> bool {
        regex!(r"(?s)^\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)\s*)*<testsuites?[\s>/]").is_match(&candidate.head)
    }

    fn reading(&self) -> ReadMethod {
        ReadMethod::Whole(read)
    }
}

fn read(file: &ResultFile, runs: &mut Runs) -> Result<(), ParseError> {
    let text = file.read_text()?;
    if text.matches("<testcase").count() > document::MOST_TESTS {
        return Err(ParseError::unreadable(document::too_many_tests()));
    }
    let is_of_lit = regex!(r"<failure><!\[CDATA\[|<testsuite name=.[^>]* :: |<testcase classname=\S+ name=.[\w+-]+\.(?:c|cpp|[fF]90|ll|test)\W").is_match(&text);
    let mut lit_tests = lit::Tests::default();

    let result = xml::for_each_case(&text, |case| {
        // Only CTest and GoogleTest give a status.
        let is_named_as_by_lit = is_of_lit && case.element.attribute("status").is_empty();

        if is_named_as_by_lit && case.is_as_lit_writes_it() {
            add_lit_test(&mut lit_tests, case);
        } else if is_named_as_by_lit {
            let mut run = to_run(case);
            run.program.name = lit::program_name(&case.suite, &case.path_in_suite());
            runs.add(case.line, &run);
        } else {
            runs.add(case.line, &to_run(case));
        }
    });

    lit_tests.hand_over(runs);
    result
}

/// This report has lost lit's codes, but the transcript tells most of them.
fn add_lit_test(tests: &mut lit::Tests, case: &TestCase) {
    let mut code = "PASS";
    let mut output = String::new();

    if let Some(failure) = case.child("failure") {
        output = readable(&failure.text);
        code = if regex!(r"(?m)^Exit Code: 0$").is_match(&output) {
            "XPASS"
        } else if output.starts_with("Test has no") || output.starts_with("Exception during") {
            "UNRESOLVED"
        } else {
            "FAIL"
        };
    } else if let Some(skipped) = case.child("skipped") {
        output = skipped.attribute("message").into();
        code = "UNSUPPORTED";
    }

    let path = case.path_in_suite();
    let seconds = case.element.attribute("time").parse().ok();
    let test = lit::LitTest {
        suite: &case.suite,
        path: &path,
        code,
        output: &output,
        seconds,
    };
    tests.add(case.line, &test);
}

fn to_run(case: &TestCase) -> Run {
    let element = &case.element;
    let name = element.attribute("name");
    let class = element.attribute("classname");

    let full_name = [class, name]
        .into_iter()
        .filter(|part| !part.is_empty())
        .dedup()
        .join(".");

    let mut run = harness::named_run(&full_name);
    run.program.lang = Lang::of_file(name);
    run.platform.node = text::non_empty(&case.host);
    run.observation.seconds = element.attribute("time").parse().ok();
    run.observation.stdout = case.output("system-out");
    run.observation.stderr = case.output("system-err");

    let failures = case
        .children
        .iter()
        .filter(|child| child.is_failure())
        .collect_vec();
    if !failures.is_empty() {
        fail(&mut run, element, &failures);
    } else if let Some(skipped) = case.child("skipped") {
        skip(&mut run, element, skipped);
    } else {
        take_status(&mut run, element);
    }
    run
}

/// For a test case with no element that says how it went. Only one that is known to have run passes.
fn take_status(run: &mut Run, case: &Element) {
    let passed = regex!("(?i)^(?:|run|completed|pass|passed|success|ok)$");
    let words = [case.attribute("status"), case.attribute("result")];

    let seen = &mut run.observation;
    let is_cut_short = seen
        .stdout
        .contains("of the test output was removed since it exceeds");
    if case.has_failing_status() {
        seen.exit = Some(1);
    } else if let Some(word) = words.iter().find(|word| !passed.is_match(word)) {
        HarnessResult::NotRun.apply(run, &format!("Its status is {word}."));
    } else if is_cut_short && !VerdictLine::in_text(&seen.stdout).is_present() {
        let remark = "CTest has cut its output short, and with it any word on where it ran: \
                      --test-output-size-passed keeps more.";
        HarnessResult::UnprovenPass.apply(run, remark);
    } else {
        HarnessResult::Pass.apply(run, "");
    }
}

fn skip(run: &mut Run, case: &Element, skipped: &Element) {
    let message = skipped.attribute("message");

    // CTest writes a test that it could not start as skipped, although it counts it as a failure.
    let is_of_ctest = case.attribute("status") == "notrun" && case.attribute("result").is_empty();
    let verdict = if is_of_ctest && !message.starts_with("SKIP_") && message != "Disabled" {
        HarnessResult::SetupProblem
    } else if skipped.attribute("type").ends_with("xfail") {
        HarnessResult::ExpectedFailure
    } else {
        HarnessResult::NotRun
    };

    // It would take the place of the reason, and names a file of its own for each test.
    if verdict == HarnessResult::SetupProblem {
        run.observation.stdout.clear();
    }
    verdict.apply(run, message);
}

fn fail(run: &mut Run, case: &Element, failures: &[&Element]) {
    let message = failures[0].attribute("message");
    if message.starts_with("[XPASS") || failures[0].text.starts_with("[XPASS") {
        return HarnessResult::UnexpectedPass.apply(run, "");
    }

    // The report has no exit status.
    let seen = &mut run.observation;
    seen.exit = Some(1);
    seen.remark = message.lines().next().map(Into::into);
    seen.timed_out =
        regex!(r"^Timeout$|^Failed: Timeout|^[\w.]*Timeout(?:Expired|Error|Exception)\b")
            .is_match(message);
    seen.signal = signal_in(message);
    if seen.signal.is_some() {
        seen.stage = Some(Stage::Run);
    }

    for failure in failures {
        // pytest marks the lines of an exception.
        let text = regex!(r"(?m)^[ \t]*E {1,}").replace_all(&failure.text, "");

        // The message may be all that there is. CTest's only names the way in which the test failed.
        let mut text = readable(&text);
        let message = readable(failure.attribute("message"));
        let is_repeated = message.lines().all(|line| text.contains(line.trim()));
        if !is_repeated && case.attribute("status") != "fail" {
            text = format!("{message}\n{text}");
        }

        let stream = if failure.name.to_lowercase().ends_with("error") {
            &mut seen.stderr
        } else {
            &mut seen.stdout
        };
        *stream = format!("{stream}\n{text}").trim().into();
    }
}

/// By CTest's words for a signal, or by Python's.
fn signal_in(message: &str) -> Option<String> {
    let name = match message {
        "SEGFAULT" => "SEGV",
        "ILLEGAL" => "ILL",
        "NUMERICAL" => "FPE",
        "Subprocess aborted" | "Child aborted" => "ABRT",
        "Subprocess killed" | "Child killed" => "KILL",
        "Bus error" => "BUS",
        "Subprocess terminated" | "Child terminated" => "TERM",
        "INTERRUPT" => "INT",
        _ if regex!("^SIG[A-Z]+[12]?$").is_match(message) => message,
        _ => regex!(r"died with <Signals\.SIG(\w+)")
            .captures(message)?
            .get(1)?
            .as_str(),
    };
    signal_name(name)
}

/// XML cannot hold an escape character, so writers replace it or drop it from a colour code.
fn readable(output: &str) -> String {
    let colour = regex!(r"(?:\[NON-XML-CHAR-0x1B\]|#x1B)\[[\d;]*[mK]|\[\d{1,2}(?:;\d{1,3})*m");
    text::clean(&colour.replace_all(output, "")).into()
}

impl TestCase {
    /// Other writers may name their tests as lit does, but say more of them than it can.
    fn is_as_lit_writes_it(&self) -> bool {
        let is_of_lit = |child: &Element| match child.name.as_str() {
            "failure" => child.attribute("message").is_empty(),
            name => name == "skipped",
        };

        let suite = self.suite.replace('.', "-");
        self.element
            .attribute("classname")
            .starts_with(&format!("{suite}."))
            && self.children.iter().all(is_of_lit)
    }

    fn path_in_suite(&self) -> String {
        // A test in the suite's top folder has the suite's name for its folder.
        let class = self.element.attribute("classname");
        let folder = class
            .strip_prefix(&format!("{}.", self.suite))
            .filter(|&folder| folder != self.suite);
        folder
            .into_iter()
            .chain([self.element.attribute("name")])
            .join("/")
    }

    fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.name == name)
    }

    fn output(&self, name: &str) -> String {
        let texts = self
            .children
            .iter()
            .filter(|child| child.name == name)
            .map(|child| readable(&child.text));
        texts.collect()
    }
}
