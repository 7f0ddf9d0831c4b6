//! Takes secrets out of what a server sends back.

use superstep_core::Json;

use crate::address::percent_encode;

const MASK: &str = "[secret]";
/// Anything shorter is a placeholder, and masking it would only garble replies.
const MIN_SECRET_LEN: usize = 4;

/// The spellings of the secrets that went with one request, longest first.
#[derive(Clone, Default)]
pub(crate) struct Scrubber(Vec<String>);

impl Scrubber {
    pub(crate) fn add(&mut self, secret: &str) {
        // A variable may hold a whole header value, `Bearer TOKEN`, of which a server echoes the token.
        let token = secret.rsplit(' ').next().unwrap_or(secret);
        for secret in [secret, token].into_iter().filter(|it| it.len() >= MIN_SECRET_LEN) {
            let quoted = Json::from(secret).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            self.0.extend([secret.to_owned(), escaped.to_owned()]);
            self.0.extend([escaped.replace('/', "\\/"), percent_encode(secret)]);
        }
        self.0.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.0.dedup();
    }

    pub(crate) fn text(&self, mut text: String) -> String {
        for spelling in &self.0 {
            if text.contains(spelling) {
                text = text.replace(spelling, MASK);
            }
        }
        text
    }

    /// Scrubs keys, strings and numbers. Working after parsing defeats any JSON escaping.
    pub(crate) fn json(&self, json: Json) -> Json {
        match json {
            _ if self.0.is_empty() => json,
            Json::String(text) => Json::String(self.text(text)),
            Json::Number(number) if self.0.contains(&number.to_string()) => MASK.into(),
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
        held.push_str(piece);
        let (mut ready, mut rest) = (String::new(), held.as_str());
        while let Some(next) = rest.chars().next() {
            if self.0.iter().any(|it| it.len() > rest.len() && it.starts_with(rest)) {
                break;
            }
            let found = self.0.iter().find(|it| rest.starts_with(*it));
            let length = found.map_or(next.len_utf8(), String::len);
            ready.push_str(if found.is_some() { MASK } else { &rest[..length] });
            rest = &rest[length..];
        }
        *held = rest.to_owned();
        ready
    }
}
