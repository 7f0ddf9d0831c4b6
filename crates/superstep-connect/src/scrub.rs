//! Takes secrets out of what a server sends back, however it has escaped them.

use std::sync::Arc;

use superstep_core::Json;

const MASK: &str = "[secret]";
/// Anything shorter is a placeholder, and masking it would only garble replies.
const MIN_SECRET_LEN: usize = 4;

/// The secrets that went with one request, longest first.
#[derive(Clone, Default)]
pub struct Scrubber(Vec<Arc<[Spellings]>>);

/// The ways to write one character of a secret. Servers differ in which characters they escape.
type Spellings = Vec<String>;

/// What the start of a text has to do with a secret.
#[derive(Default)]
struct Found {
    /// The length of the secret that the text starts with.
    whole: Option<usize>,
    /// Whether the text ends part of the way through one.
    is_cut: bool,
}

impl Scrubber {
    /// Adds a secret to look for.
    pub fn add(&mut self, secret: &str) {
        // A variable may hold a whole header value, `Bearer TOKEN`, of which a server echoes the token.
        let token = secret.rsplit_once(' ').map(|(_, token)| token);
        let secrets = std::iter::once(secret).chain(token).filter(|it| it.len() >= MIN_SECRET_LEN);
        self.0.extend(secrets.map(|secret| secret.chars().map(spellings).collect()));
        self.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }

    /// The text with each secret replaced by `[secret]`.
    pub fn text(&self, text: String) -> String {
        if self.0.is_empty() { text } else { self.mask(&text, true).0 }
    }

    /// Scrubs keys, strings and numbers.
    pub(crate) fn json(&self, json: Json) -> Json {
        match json {
            _ if self.0.is_empty() => json,
            Json::String(text) => Json::String(self.text(text)),
            Json::Number(number) if self.text(number.to_string()) == MASK => MASK.into(),
            Json::Array(items) => items.into_iter().map(|item| self.json(item)).collect(),
            Json::Object(fields) => {
                fields.into_iter().map(|(key, field)| (self.text(key), self.json(field))).collect()
            }
            other => other,
        }
    }

    /// Scrubs the next piece of a stream. What might be the start of a secret stays in `held`,
    /// which the caller passes again, and passes to [`text`](Self::text) when the stream ends.
    #[cfg(feature = "models")]
    pub(crate) fn piece(&self, held: &mut String, piece: &str) -> String {
        if self.0.is_empty() {
            return piece.to_owned();
        }
        held.push_str(piece);
        let (ready, rest) = self.mask(held, false);
        *held = rest.to_owned();
        ready
    }

    /// The masked text and, unless it `is_all` there is, the end that cannot be judged yet.
    fn mask<'a>(&self, mut rest: &'a str, is_all: bool) -> (String, &'a str) {
        let mut ready = String::with_capacity(rest.len());
        while let Some(next) = rest.chars().next() {
            let mut found = Found::default();
            self.0.iter().for_each(|secret| find(secret, rest, &mut found));
            if found.is_cut && !is_all {
                break;
            }
            let length = found.whole.unwrap_or(next.len_utf8());
            ready.push_str(if found.whole.is_some() { MASK } else { &rest[..length] });
            rest = &rest[length..];
        }
        (ready, rest)
    }
}

fn find(secret: &[Spellings], text: &str, found: &mut Found) {
    // Nearly every place in a text is ruled out here, before anything is allocated.
    let first = text.as_bytes().first();
    if secret
        .first()
        .is_none_or(|spellings| spellings.iter().all(|it| it.as_bytes().first() != first))
    {
        return;
    }
    // Where the next character may start; one spelling can begin another, as `%` does `%25`.
    let mut starts = vec![0];
    for spellings in secret {
        let mut ends = Vec::new();
        for start in starts {
            let rest = &text[start..];
            for spelling in spellings {
                if rest.starts_with(spelling) && !ends.contains(&(start + spelling.len())) {
                    ends.push(start + spelling.len());
                }
                found.is_cut |= rest.len() < spelling.len() && spelling.starts_with(rest);
            }
        }
        if ends.is_empty() {
            return;
        }
        starts = ends;
    }
    found.whole = found.whole.max(starts.into_iter().max());
}

fn spellings(character: char) -> Spellings {
    let plain = character.to_string();
    if character.is_ascii_alphanumeric() {
        return vec![plain];
    }
    let code = u32::from(character);
    let percent =
        |sign: &str| plain.bytes().map(|byte| format!("{sign}{byte:02X}")).collect::<String>();
    let mut coded =
        vec![percent("%"), percent("%25"), format!("&#x{code:X};"), format!("&#{code};")];
    // JSON inside JSON doubles its backslashes at each level.
    for backslashes in (1..8).map(|count| "\\".repeat(count)) {
        coded.extend([format!("{backslashes}u{code:04X}"), format!("{backslashes}{plain}")]);
    }
    let named = [
        ('"', "&quot;"),
        ('\'', "&apos;"),
        ('&', "&amp;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        (' ', "+"),
    ];
    coded.extend(
        named.into_iter().filter(|(it, _)| *it == character).map(|(_, name)| name.to_owned()),
    );
    let lower: Vec<String> = coded.iter().map(|spelling| spelling.to_lowercase()).collect();
    [vec![plain], coded, lower].concat()
}
