//! The campaign as a JUnit report, for a CI server: a test case for each finding and for each cell.

use crate::{
    findings::{self, Finding, Overview, Query, Sort, Triage, View},
    index::Unfinished,
    model::Status,
    report::OutputGate,
    text,
};
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};
use serde::{Deserialize, Serialize};
use std::io;

#[derive(Serialize, Deserialize)]
struct ReportCase {
    class: String,
    name: String,
    /// `failure`, `error` or `skipped`. None for a pass.
    element: Option<String>,
    message: String,
}

pub fn junit(triage: &Triage, overview: &Overview, gate: OutputGate) -> anyhow::Result<String> {
    let cases = gate.pass(cases(triage, overview))?;
    let count = |element| {
        cases
            .iter()
            .filter(|case| case.element.as_deref() == Some(element))
            .count()
            .to_string()
    };

    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let totals = [
        ("tests", cases.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];
    writer
        .create_element("testsuite")
        .with_attribute(("name", "offtriage"))
        .with_attributes(totals.iter().map(|(key, value)| (*key, value.as_str())))
        .write_inner_content(|writer| cases.iter().try_for_each(|case| case.write(writer)))?;

    Ok(format!(
        "{}\n",
        String::from_utf8_lossy(&writer.into_inner())
    ))
}

fn cases(triage: &Triage, overview: &Overview) -> Vec<ReportCase> {
    let listed = |view| findings::list(triage, view, &Query::default(), Sort::default());
    let mut found = [listed(View::All), listed(View::Setup)].concat();
    found.retain(|finding| !finding.is_baseline_only());
    let mut cases: Vec<ReportCase> = found
        .iter()
        .map(|finding| ReportCase::of(finding))
        .collect();

    for problem in triage.problems(Unfinished::Report) {
        cases.push(ReportCase {
            class: "unread".into(),
            name: problem.to_string(),
            element: Some("error".into()),
            message: problem.cause,
        });
    }
    let mut missing: Vec<String> = overview
        .lost
        .iter()
        .filter(|lost| lost.is_whole_cell)
        .map(ToString::to_string)
        .collect();
    let counts = overview.counts;
    if counts.passed + counts.failed + counts.built == 0 && found.is_empty() {
        missing.push("no run of the campaign has a result".into());
    }
    for message in missing {
        cases.push(ReportCase {
            class: "missing".into(),
            name: message.clone(),
            element: Some("error".into()),
            message,
        });
    }

    for cell in overview.cells.iter().filter(|cell| cell.counts.passed > 0) {
        let name = format!("the programs that pass on {}", overview.column(cell).label);
        cases.push(ReportCase {
            class: overview.toolchain(cell).to_string(),
            name,
            element: None,
            message: String::new(),
        });
    }
    cases
}

impl ReportCase {
    fn of(finding: &Finding) -> Self {
        let mut message = format!(
            "{}, {}: {}",
            finding.outcome,
            finding.diagnosis(),
            finding.reason()
        );
        let element = if !finding.outcome.is_failure() {
            message = "a set-up problem".into();
            "error"
        } else if finding.status == Status::Ignored
            || (finding.is_accepted() && finding.diagnosis().is_set_aside())
        {
            "skipped"
        } else {
            "failure"
        };

        Self {
            class: finding.fails_on(),
            name: format!("{} {}", finding.id, finding.title),
            element: Some(element.into()),
            message,
        }
    }

    fn write(&self, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let [class, name, message] =
            [&self.class, &self.name, &self.message].map(|own| text::one_line(own));
        let case = writer
            .create_element("testcase")
            .with_attributes([("classname", &*class), ("name", &*name)]);

        match &self.element {
            None => case.write_empty()?,
            Some(element) => case.write_inner_content(|writer| {
                writer
                    .create_element(element)
                    .with_attribute(("message", &*message))
                    .write_text_content(BytesText::new(&message))?;
                Ok(())
            })?,
        };
        Ok(())
    }
}
