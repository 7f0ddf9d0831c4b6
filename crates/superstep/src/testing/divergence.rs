use std::fmt;

use superstep_core::Json;
use superstep_core::schema::shorten_whole_numbers;

/// How many characters of a value a message shows.
const SHOWN: usize = 120;

/// The first place at which a run departs from its case.
#[derive(Clone, Debug, PartialEq)]
pub struct Divergence {
    /// The path of the node it concerns.
    pub node: Option<String>,
    /// What is different.
    pub message: String,
    /// What the case has there.
    pub expected: Option<Json>,
    /// What the run has.
    pub actual: Option<Json>,
}

pub(super) type Verdict = Result<(), Box<Divergence>>;

impl Divergence {
    pub(super) fn new(node: Option<&str>, message: impl fmt::Display) -> Box<Self> {
        Box::new(Self {
            node: node.map(str::to_owned),
            message: message.to_string(),
            expected: None,
            actual: None,
        })
    }

    pub(super) fn between(
        mut self: Box<Self>,
        expected: Option<Json>,
        actual: Option<Json>,
    ) -> Box<Self> {
        (self.expected, self.actual) = (expected, actual);
        self
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Fails, naming the first part that differs, unless the two are the same value.
pub(super) fn compare(
    node: Option<&str>,
    what: impl fmt::Display,
    expected: &Json,
    actual: &Json,
) -> Verdict {
    let [mut expected, mut actual] = [expected.clone(), actual.clone()];
    [&mut expected, &mut actual].into_iter().for_each(shorten_whole_numbers);
    let (mut path, mut parts) = (Vec::new(), [Some(&expected), Some(&actual)]);
    if expected == actual {
        return Ok(());
    }
    while let Some((name, inner)) = first_differing_part(parts) {
        path.push(name);
        parts = inner;
    }
    let place = if path.is_empty() { String::new() } else { format!(" at `{}`", path.join(".")) };
    let [one, other] = shown(parts);
    let message = format!("{what} differs{place}: expected {one}, got {other}");
    Err(Divergence::new(node, message).between(Some(expected), Some(actual)))
}

fn first_differing_part(values: [Option<&Json>; 2]) -> Option<(String, [Option<&Json>; 2])> {
    let differs = |(_, [one, other]): &(String, [Option<&Json>; 2])| one != other;
    match values {
        [Some(Json::Object(one)), Some(Json::Object(other))] => one
            .keys()
            .chain(other.keys())
            .map(|key| (key.clone(), [one.get(key), other.get(key)]))
            .find(differs),
        [Some(Json::Array(one)), Some(Json::Array(other))] => (0..one.len().max(other.len()))
            .map(|at| (at.to_string(), [one.get(at), other.get(at)]))
            .find(differs),
        _ => None,
    }
}

/// Long values are shown from shortly before they part.
fn shown(values: [Option<&Json>; 2]) -> [String; 2] {
    let texts = values.map(|value| value.map_or_else(|| "nothing".to_owned(), Json::to_string));
    let shared =
        texts[0].chars().zip(texts[1].chars()).take_while(|(one, other)| one == other).count();
    let from = if shared > SHOWN / 2 { shared - SHOWN / 4 } else { 0 };
    texts.map(|text| {
        let cut = |is_cut| if is_cut { "…" } else { "" };
        let part: String = text.chars().skip(from).take(SHOWN).collect();
        format!("{}{part}{}", cut(from > 0), cut(text.chars().count() > from + SHOWN))
    })
}
