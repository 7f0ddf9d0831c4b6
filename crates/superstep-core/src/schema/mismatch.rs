use std::fmt;

/// Why a value or a type does not fit, and in which field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The dotted path of the field; empty for the whole value.
    pub path: String,
    /// What is wrong there.
    pub message: String,
}

impl Mismatch {
    /// A mismatch of the whole value.
    pub fn new(message: impl Into<String>) -> Self {
        Self { path: String::new(), message: message.into() }
    }

    /// The same mismatch, seen from the value that holds this one under `field`.
    #[must_use]
    pub fn within(mut self, field: impl fmt::Display) -> Self {
        let field = field.to_string();
        let dot = if self.path.is_empty() || field.is_empty() { "" } else { "." };
        self.path = format!("{field}{dot}{}", self.path);
        self
    }

    pub(super) fn unknown_field(name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let hint = did_you_mean(name, known);
        Self::new(format!("no such field{hint}")).within(name)
    }

    pub(super) fn from_validation(error: &jsonschema::ValidationError<'_>) -> Self {
        use jsonschema::error::ValidationErrorKind::{
            AnyOf, Constant, OneOfNotValid, Required, Type,
        };
        // The structure already fits one alternative, so the complaint that counts is that one's.
        if let AnyOf { context } | OneOfNotValid { context } = error.kind() {
            let is_keyword = |error: &jsonschema::ValidationError<'_>| {
                !matches!(error.kind(), Constant { .. } | Required { .. } | Type { .. })
            };
            if let Some([first, ..]) =
                context.iter().find(|errors| errors.iter().all(is_keyword)).map(Vec::as_slice)
            {
                return Self::from_validation(first);
            }
        }
        let pointer = error.instance_path().as_str().trim_start_matches('/');
        let path = pointer.replace('/', ".").replace("~1", "/").replace("~0", "~");
        let message = error.masked_with(super::conform::describe(error.instance())).to_string();
        Self { path, message }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "field `{path}`: {}", self.message),
        }
    }
}

impl std::error::Error for Mismatch {}

/// The known name that `word` is most likely a misspelling of, if any is near enough.
pub fn closest<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    // Comparing two texts takes the product of their lengths.
    const LONGEST: usize = 200;
    let is_name = |text: &str| text.len() <= LONGEST;
    let word = is_name(word).then(|| word.to_lowercase())?;
    let distance = |name: S| (strsim::osa_distance(&word, &name.as_ref().to_lowercase()), name);
    (known.into_iter().filter(|name| is_name(name.as_ref())).map(distance))
        .filter(|(distance, _)| *distance < word.len())
        .filter(|(distance, name)| distance * 3 <= name.as_ref().len().max(word.len()).max(3))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// The end of a message about an unknown `word`: the closest known name, else a few of them.
pub fn did_you_mean<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>) -> String {
    const MOST_LISTED: usize = 12;
    let known: Vec<S> = known.into_iter().collect();
    match closest(word, known.iter().map(S::as_ref)) {
        Some(name) => format!("; did you mean `{name}`?"),
        None if known.is_empty() || known.len() > MOST_LISTED => String::new(),
        None => {
            let names: Vec<_> = known.iter().map(|name| format!("`{}`", name.as_ref())).collect();
            format!("; expected one of {}", names.join(", "))
        }
    }
}

/// A suggestion to follow serde's ``unknown field `a`, expected one of `b`, `c` ``, if it has one.
pub fn hint_for_serde(problem: &str) -> String {
    let mut quoted = problem.split('`').skip(1).step_by(2);
    let unknown = quoted.next().filter(|_| problem.starts_with("unknown "));
    let name = unknown.and_then(|word| closest(word, quoted));
    name.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}
