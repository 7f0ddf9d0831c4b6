//! Reads JSON from people, models and servers without losing any of it.
//!
//! serde_json keeps only the last of a repeated key, and rounds an integer that is beyond 64 bits.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use crate::Json;

/// How deep lists and objects may nest in JSON text. serde_json reads no deeper.
pub const DEEPEST_JSON: usize = 127;
/// A value can take two bytes as text, and takes some forty times that in memory.
const MOST_VALUES: usize = 4_000_000;

/// Why a text cannot be read as JSON, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} (line {line}, column {column})")]
pub struct BadJson {
    /// The cause. It quotes no value, since one may be a secret.
    pub message: String,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// Whether the text is not JSON at all, rather than ambiguous or past a limit.
    pub is_malformed: bool,
}

/// Reads JSON that its writer can correct. A repeated key and an integer beyond 64 bits are errors.
pub fn read_json(text: &str) -> Result<Json, BadJson> {
    let text = text.trim_start_matches('\u{feff}');
    let (json, long_integers) = read(text)?;
    let Some(first) = long_integers.first() else { return Ok(json) };
    let message = "an integer beyond 64 bits would be rounded; put it in quotes";
    Err(BadJson::at(text, first.start, message.into()))
}

/// As [`read_json`], for a server's reply: an integer beyond 64 bits becomes a string of its digits.
pub fn read_json_reply(text: &str) -> Result<Json, BadJson> {
    let text = text.trim_start_matches('\u{feff}');
    let (json, long_integers) = read(text)?;
    if long_integers.is_empty() {
        return Ok(json);
    }
    drop(json);
    let (mut quoted, mut done) = (String::with_capacity(text.len()), 0);
    for Range { start, end } in long_integers {
        quoted.extend([&text[done..start], "\"", &text[start..end], "\""]);
        done = end;
    }
    read_json(&(quoted + &text[done..]))
}

/// The value, and where its text has integers that were rounded.
fn read(text: &str) -> Result<(Json, Vec<Range<usize>>), BadJson> {
    let survey = Survey::of(text)?;
    let json = serde_json::from_str(text).map_err(|error| BadJson::explaining(text, &error))?;
    match survey.repeated {
        Some((key, offset)) => {
            let message = format!("`{key}` is given twice; one of the two would be lost");
            Err(BadJson::at(text, offset, message))
        }
        None => Ok((json, survey.long_integers)),
    }
}

/// What serde_json would not report. It means something only if the text is well formed.
#[derive(Default)]
struct Survey<'a> {
    repeated: Option<(Cow<'a, str>, usize)>,
    long_integers: Vec<Range<usize>>,
}

impl<'a> Survey<'a> {
    fn of(text: &'a str) -> Result<Self, BadJson> {
        let (mut survey, mut values) = (Self::default(), 1);
        // The keys so far in each list or object that is open.
        let mut open: Vec<HashSet<Cow<'a, str>>> = Vec::new();
        let mut previous = 0..0;
        for token in tokens(text.as_bytes()) {
            match text.as_bytes()[token.start] {
                b'{' | b'[' => {
                    open.push(HashSet::new());
                    values += 1;
                }
                b'}' | b']' => drop(open.pop()),
                b',' => values += 1,
                b':' if survey.repeated.is_none() => {
                    let key = text.get(previous.clone()).and_then(unquote);
                    let repeated = open.last_mut().zip(key).and_then(|(all, key)| all.replace(key));
                    survey.repeated = repeated.map(|key| (key, previous.start));
                }
                b'-' | b'0'..=b'9' if is_long_integer(&text[token.clone()]) => {
                    survey.long_integers.push(token.clone());
                }
                _ => {}
            }
            if open.len() > DEEPEST_JSON {
                let message = format!("lists and objects nest more than {DEEPEST_JSON} deep");
                return Err(BadJson::at(text, token.start, message));
            }
            if values.max(survey.long_integers.len()) > MOST_VALUES {
                let message = format!("there are more than {MOST_VALUES} values");
                return Err(BadJson::at(text, token.start, message));
            }
            previous = token;
        }
        Ok(survey)
    }
}

/// Each string, each number, and each other byte that is not white space.
fn tokens(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        while bytes.get(end)?.is_ascii_whitespace() {
            end += 1;
        }
        let start = end;
        end += 1;
        match bytes[start] {
            b'"' => {
                while *bytes.get(end)? != b'"' {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                end += 1;
            }
            b'-' | b'0'..=b'9' => {
                while let Some(b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-') = bytes.get(end) {
                    end += 1;
                }
            }
            _ => {}
        }
        Some(start..end)
    })
}

fn unquote(string: &str) -> Option<Cow<'_, str>> {
    let inner = string.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') { serde_json::from_str(string).ok() } else { Some(inner.into()) }
}

fn is_long_integer(number: &str) -> bool {
    number.parse::<i64>().is_err()
        && number.parse::<u64>().is_err()
        && !number.contains(['.', 'e', 'E'])
}

impl BadJson {
    fn at(text: &str, offset: usize, message: String) -> Self {
        let before = &text[..offset];
        let line = before.matches('\n').count() as u32 + 1;
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() as u32 + 1;
        Self { message, line, column, is_malformed: false }
    }

    fn explaining(text: &str, error: &serde_json::Error) -> Self {
        let line = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let line_start: usize = line.map(str::len).sum();
        // serde_json counts columns in bytes.
        let offset = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
        let said = error.to_string();
        let said = said.rsplit_once(" at line ").map_or(&*said, |(cause, _)| cause);
        let cause = match usual_slip(&text[offset..]) {
            _ if text.trim().is_empty() => "it is empty",
            Some(slip) if !error.is_eof() => slip,
            _ => said,
        };
        Self { is_malformed: true, ..Self::at(text, offset, format!("not valid JSON: {cause}")) }
    }
}

/// Names what people often put in JSON, where serde_json would only say what it expected instead.
fn usual_slip(rest: &str) -> Option<&'static str> {
    const SLIPS: [(&[&str], &str); 7] = [
        (
            &["<<<<<<<", "=======", ">>>>>>>"],
            "this is a merge conflict marker; resolve the conflict",
        ),
        (&["//", "/*", "#"], "it cannot have comments"),
        (&["```"], "take out the Markdown fence"),
        (&["NaN", "Infinity"], "it has no NaN or Infinity; write null"),
        (&["True", "False", "None"], "write true, false or null"),
        (&["'", "“", "”", "‘", "„"], "text needs straight double quotes"),
        (&["\u{a0}"], "this is a no-break space; type an ordinary one"),
    ];
    let starts = |starts: &[&str]| starts.iter().any(|start| rest.starts_with(start));
    SLIPS.into_iter().find(|(all, _)| starts(all)).map(|(_, slip)| slip)
}
