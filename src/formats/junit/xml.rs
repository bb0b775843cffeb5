//! Goes through the `testcase` elements of a report. No entity that the file defines is expanded.

use crate::formats::{document::LineCounter, format::ParseError};
use indexmap::IndexMap;
use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_predefined_entity,
    events::{BytesRef, BytesStart, Event},
};

/// One `testcase` of a JUnit report, with the elements inside it.
pub struct TestCase {
    pub line: u32,
    /// The name and the host of the suite around it.
    pub suite: String,
    pub host: String,
    pub element: Element,
    /// Those at any depth below it.
    pub children: Vec<Element>,
}

/// One XML element, with its text and its attributes.
#[derive(Default)]
pub struct Element {
    pub name: String,
    pub text: String,
    attributes: IndexMap<String, String>,
}

#[derive(Default)]
struct Walker {
    /// The suites that are open, the innermost last.
    suites: Vec<OpenSuite>,
    case: Option<TestCase>,
    /// The depth at which `case` has opened.
    case_depth: usize,
    depth: usize,
    /// How many failures the test cases so far have had.
    failures: usize,
    /// The first suite that counts more failures than it lists.
    mismatch: Option<ParseError>,
}

struct OpenSuite {
    element: Element,
    line: u32,
    failures_before: usize,
}

pub fn for_each_case(text: &str, mut take: impl FnMut(&TestCase)) -> Result<(), ParseError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut lines = LineCounter::new(text);
    let mut walker = Walker::default();

    loop {
        let line = lines.line_at(reader.buffer_position() as usize);
        match reader.read_event() {
            Ok(Event::Start(start)) => walker.open(&start, line),
            Ok(Event::End(end)) => {
                if let Some(case) = walker.close(end.local_name().as_ref()) {
                    take(&case);
                }
            }
            Ok(Event::Text(piece)) => walker.add_text(&piece.xml10_content()),
            Ok(Event::CData(piece)) => walker.add_text(&piece.xml10_content()),
            Ok(Event::GeneralRef(reference)) => walker.add_text(&resolved(&reference)),
            Ok(Event::Eof) if walker.depth == 0 => return walker.mismatch.map_or(Ok(()), Err),
            Ok(Event::Eof) => return Err(ParseError::Unfinished { line }),
            Ok(_) => {}
            Err(_) if reader.buffer_position() as usize >= text.len() => {
                return Err(ParseError::Unfinished { line });
            }
            Err(error) => {
                let cause = format!("{error}; the rest was not read");
                return Err(ParseError::at_line(line, cause));
            }
        }
    }
}

fn resolved(reference: &BytesRef) -> String {
    let name = reference.xml10_content();
    if let Ok(Some(letter)) = reference.resolve_char_ref() {
        return letter.into();
    }

    resolve_predefined_entity(&name).map_or_else(|| format!("&{name};"), Into::into)
}

impl Walker {
    fn open(&mut self, start: &BytesStart, line: u32) {
        self.depth += 1;
        let element = Element::new(start);

        if let Some(case) = &mut self.case {
            case.children.push(element);
        } else if element.name == "testsuite" {
            self.suites.push(OpenSuite {
                element,
                line,
                failures_before: self.failures,
            });
        } else if element.name == "testcase" {
            self.open_case(element, Vec::new(), line);
        } else if element.is_failure() {
            // The process that ran the suite has died, or its set-up has failed. The suite stands for the test.
            let mut stand_in = Element::default();
            let name = self.suite_attribute("name");
            stand_in.attributes.insert(
                "name".into(),
                if name.is_empty() {
                    "testsuite".into()
                } else {
                    name
                },
            );
            self.open_case(stand_in, vec![element], line);
        }
    }

    fn open_case(&mut self, element: Element, children: Vec<Element>, line: u32) {
        self.case_depth = self.depth;
        self.case = Some(TestCase {
            line,
            suite: self.suite_attribute("name"),
            host: self.suite_attribute("hostname"),
            element,
            children,
        });
    }

    fn suite_attribute(&self, key: &str) -> String {
        self.suites
            .last()
            .map_or("", |suite| suite.element.attribute(key))
            .into()
    }

    /// Returns the test case that ends here, if one does.
    fn close(&mut self, name: &str) -> Option<TestCase> {
        let case = self.case.take_if(|_| self.depth == self.case_depth);
        self.depth = self.depth.saturating_sub(1);

        if let Some(case) = &case {
            let elements = case
                .children
                .iter()
                .filter(|child| child.is_failure())
                .count();
            self.failures += elements.max(case.element.has_failing_status().into());
        } else if self.case.is_none()
            && name == "testsuite"
            && let Some(suite) = self.suites.pop()
        {
            self.check_totals(&suite);
        }
        case
    }

    /// A failure that is only counted would otherwise leave no trace.
    fn check_totals(&mut self, suite: &OpenSuite) {
        let count = |key| suite.element.attribute(key).parse::<u32>().unwrap_or(0) as usize;
        let counted = count("failures") + count("errors");
        let listed = self.failures - suite.failures_before;

        if counted > listed {
            let cause =
                format!("the suite counts {counted} failures and errors, but lists only {listed}");
            self.mismatch
                .get_or_insert(ParseError::at_line(suite.line, cause));
        }
    }

    fn add_text(&mut self, text: &str) {
        if let Some(child) = self.case.as_mut().and_then(|case| case.children.last_mut()) {
            child.text += text;
        }
    }
}

impl Element {
    fn new(start: &BytesStart) -> Self {
        let mut element = Self {
            name: start.local_name().as_ref().into(),
            ..Self::default()
        };

        for attribute in start.attributes().with_checks(false).flatten() {
            let value = attribute
                .normalized_value(XmlVersion::Implicit1_0)
                .unwrap_or(attribute.value.clone());
            let key = attribute.key.as_ref().into();
            element.attributes.entry(key).or_insert(value.into());
        }
        element
    }

    /// Maven's Surefire has elements of its own for a test that failed before it passed.
    pub fn is_failure(&self) -> bool {
        matches!(
            self.name.as_str(),
            "failure" | "error" | "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError"
        )
    }

    pub fn has_failing_status(&self) -> bool {
        let failing = regex::regex!("(?i)^(?:fail|error|broken|crash|abort|time.?out|timed.?out)");
        failing.is_match(self.attribute("status")) || failing.is_match(self.attribute("result"))
    }

    /// Empty if there is none.
    pub fn attribute(&self, key: &str) -> &str {
        self.attributes.get(key).map_or("", String::as_str)
    }
}
