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
    model::{Lang, Run, Stage, signal_name},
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
        if is_of_lit && case.element.attribute("status").is_empty() {
            add_lit_test(&mut lit_tests, case);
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

    // A test in the suite's top folder has the suite's name for its folder.
    let class = case.element.attribute("classname");
    let folder = class
        .strip_prefix(&format!("{}.", case.suite))
        .filter(|&folder| folder != case.suite);
    let path = folder
        .into_iter()
        .chain([case.element.attribute("name")])
        .join("/");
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
        .filter(|child| matches!(child.name.as_str(), "failure" | "error"))
        .collect_vec();
    let switched_off = regex!("^(?:disabled|notrun|skipped|suppressed)$");
    let is_switched_off = switched_off.is_match(element.attribute("status"))
        || switched_off.is_match(element.attribute("result"));

    if !failures.is_empty() {
        fail(&mut run, &failures);
    } else if let Some(skipped) = case.child("skipped") {
        skip(&mut run, skipped);
    } else if is_switched_off {
        HarnessResult::NotRun.apply(&mut run, "It is switched off.");
    } else if element.attribute("status") == "fail" {
        run.observation.exit = Some(1);
    } else {
        HarnessResult::Pass.apply(&mut run, "");
    }
    run
}

fn skip(run: &mut Run, skipped: &Element) {
    let message = skipped.attribute("message");

    // CTest writes these as skipped, although it counts them as failures.
    let could_not_start = regex!(
        "^(?:Unable to find executable|Required Files Missing|Fixture dependency failed|Failed to start)"
    );
    let verdict = if could_not_start.is_match(message) {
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

fn fail(run: &mut Run, failures: &[&Element]) {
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
        let text = if failure.text.trim().is_empty() && failure.name == "error" {
            failure.attribute("message")
        } else {
            &failure.text
        };

        // pytest marks the lines of an exception.
        let text = regex!(r"(?m)^[ \t]*E {1,}").replace_all(text, "");
        let stream = if failure.name == "error" {
            &mut seen.stderr
        } else {
            &mut seen.stdout
        };
        *stream = harness::both_ends(format!("{stream}\n{}", readable(&text)).trim());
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
    fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.name == name)
    }

    fn output(&self, name: &str) -> String {
        let texts = self
            .children
            .iter()
            .filter(|child| child.name == name)
            .map(|child| readable(&child.text));
        harness::both_ends(&texts.collect::<String>())
    }
}
