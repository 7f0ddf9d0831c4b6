//! Results in the XML form that CI services read.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::CaseResult;

type Xml = Writer<Vec<u8>>;

/// A JUnit report with a suite for each test file. One file's results must come together.
pub fn junit_report(results: &[CaseResult]) -> io::Result<Vec<u8>> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    group(&mut xml, "testsuites", "superstep", results, |xml| {
        results.chunk_by(|one, other| one.file == other.file).try_for_each(|suite| {
            group(xml, "testsuite", &suite[0].file, suite, |xml| {
                suite.iter().try_for_each(|result| case(xml, result))
            })
        })
    })?;
    Ok(xml.into_inner())
}

fn group(
    xml: &mut Xml,
    tag: &str,
    name: &str,
    results: &[CaseResult],
    inner: impl FnOnce(&mut Xml) -> io::Result<()>,
) -> io::Result<()> {
    let count = |which: fn(&&CaseResult) -> bool| results.iter().filter(which).count().to_string();
    let attributes = [
        ("name", legal(name)),
        ("tests", results.len().to_string()),
        ("failures", count(|result| result.failure.is_some())),
        ("skipped", count(|result| result.skipped)),
        ("time", seconds(results.iter().map(|result| result.duration_ms).sum())),
    ];
    let attributes = attributes.iter().map(|(key, value)| (*key, value.as_str()));
    xml.create_element(tag).with_attributes(attributes).write_inner_content(inner).map(drop)
}

fn case(xml: &mut Xml, result: &CaseResult) -> io::Result<()> {
    let (name, file, time) =
        (legal(&result.name), legal(&result.file), seconds(result.duration_ms));
    let element = xml.create_element("testcase").with_attributes([
        ("name", &*name),
        ("classname", &file),
        ("time", &time),
    ]);
    match &result.failure {
        Some(failure) => element.write_inner_content(|xml| {
            let sides = [("expected", &failure.expected), ("actual", &failure.actual)];
            let sides = sides
                .into_iter()
                .filter_map(|(side, value)| Some(format!("\n{side}: {}", value.as_ref()?.0)));
            let text = legal(&format!("{}{}", failure.message, sides.collect::<String>()));
            let element = xml
                .create_element("failure")
                .with_attribute(("message", &*legal(&failure.message)));
            element.write_text_content(BytesText::new(&text)).map(drop)
        }),
        None if result.skipped => {
            element.write_inner_content(|xml| xml.create_element("skipped").write_empty().map(drop))
        }
        None => element.write_empty(),
    }
    .map(drop)
}

fn seconds(milliseconds: f64) -> String {
    format!("{:.3}", milliseconds.abs() / 1e3)
}

/// XML has no way to write most control characters, even escaped.
fn legal(text: &str) -> String {
    let is_illegal = |it: char| {
        (it < ' ' && !matches!(it, '\n' | '\t')) || matches!(it, '\u{fffe}' | '\u{ffff}')
    };
    text.replace(is_illegal, "\u{fffd}")
}
