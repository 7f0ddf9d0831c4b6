//! Finds text in a trace.

use regex::RegexBuilder;

use super::Timeline;
use super::view::Span;
use crate::Failure;

impl Timeline {
    /// The ids of the spans with this text in their names, errors or values, whatever its case.
    pub fn search(&self, text: &str) -> Result<Vec<u32>, Failure> {
        // Values are kept as JSON, in which quotes and line ends are escaped.
        let quoted = serde_json::to_string(text).map_err(Failure::new)?;
        let forms = [text, &quoted[1..quoted.len() - 1]].map(regex::escape);
        let pattern = RegexBuilder::new(&forms.join("|")).case_insensitive(true).build();
        let pattern = pattern.map_err(|_| Failure::new("this text is too long to search for"))?;
        let has_it = |span: &&Span| {
            let errors = span.error.iter().chain(span.retries.iter().map(|retry| &retry.error));
            let words = [&span.name, &span.path, &span.implementation].into_iter().chain(errors);
            let ends = [&span.input, &span.output].into_iter().flatten();
            let values = ends.filter_map(|end| Some(self.value(end.key)?.as_str()));
            words.map(String::as_str).chain(values).any(|text| pattern.is_match(text))
        };
        Ok(self.spans().iter().filter(has_it).map(|span| span.id).collect())
    }
}
