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
    suite: Element,
    case: Option<TestCase>,
    depth: usize,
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
                walker.depth = walker.depth.saturating_sub(1);
                if let Some(case) = walker
                    .case
                    .take_if(|_| end.local_name().as_ref() == "testcase")
                {
                    take(&case);
                }
            }
            Ok(Event::Text(piece)) => walker.add_text(&piece.xml10_content()),
            Ok(Event::CData(piece)) => walker.add_text(&piece.xml10_content()),
            Ok(Event::GeneralRef(reference)) => walker.add_text(&resolved(&reference)),
            Ok(Event::Eof) if walker.depth == 0 => return Ok(()),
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
            self.suite = element;
        } else if element.name == "testcase" {
            self.case = Some(TestCase {
                line,
                suite: self.suite.attribute("name").into(),
                host: self.suite.attribute("hostname").into(),
                element,
                children: Vec::new(),
            });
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

    /// Empty if there is none.
    pub fn attribute(&self, key: &str) -> &str {
        self.attributes.get(key).map_or("", String::as_str)
    }
}
