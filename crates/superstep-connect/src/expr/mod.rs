//! Expressions and templates: Jinja, made strict enough to trust with data.

mod environment;
mod json;
mod lower;
mod program;
mod reads;
mod scope;
pub mod typed;

use std::future::ready;
use std::str::FromStr;
use std::sync::Arc;

use environment::NO_VALUE;
use serde::de::{Deserialize, Deserializer, Error as _};
use superstep_core::{Data, Error, ErrorKind, Json, Result, Value};
use superstep_graph::{Ctx, IntoNode, Modes, NodeDef};

pub use program::SyntaxError;
use program::{Dialect, Program};
pub use reads::{Fields, Reads};
pub use scope::Scope;

/// The names that a graph gives its expressions.
pub(crate) const VARIABLES: [&str; 8] =
    ["input", "output", "state", "start", "nodes", "started_at", "idempotency_key", "tool_results"];

/// A compiled expression, whose result is JSON. Cloning shares it.
///
/// ```
/// use serde_json::json;
/// use superstep_connect::{Expr, Scope};
///
/// let scope = Scope::new().with("input", json!({ "total": 80 }));
/// assert_eq!(Expr::new("input.total * 0.75")?.eval(&scope)?, json!(60));
/// # Ok::<(), superstep_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Expr(Program);

/// A compiled template, whose result is text. Cloning shares it.
#[derive(Clone, Debug)]
pub struct Template(Program);

/// A template for a URL: each `{{ value }}` is percent-encoded unless it ends in `| safe`.
#[derive(Clone, Debug)]
pub struct UrlTemplate(Program);

macro_rules! compiled_from_text {
    ($($name:ident in $dialect:ident),*) => {$(
        impl $name {
            /// Compiles `source`.
            pub fn new(source: &str) -> Result<Self, SyntaxError> {
                Program::compile(source, Dialect::$dialect).map(Self)
            }

            /// The text that it was compiled from.
            pub fn source(&self) -> &str {
                self.0.source()
            }

            /// What it takes from its scope.
            pub fn reads(&self) -> &Reads {
                self.0.reads()
            }
        }

        impl FromStr for $name {
            type Err = SyntaxError;

            fn from_str(source: &str) -> Result<Self, SyntaxError> {
                Self::new(source)
            }
        }

        /// Reads a string, or a list of lines.
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::new(&long_text(deserializer)?).map_err(D::Error::custom)
            }
        }
    )*};
}

compiled_from_text!(Expr in Expression, Template in Text, UrlTemplate in Url);

fn long_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    #[derive(serde::Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of lines")]
    enum Text {
        Whole(String),
        Lines(Vec<String>),
    }
    Ok(match Text::deserialize(deserializer)? {
        Text::Whole(text) => text,
        Text::Lines(lines) => lines.join("\n"),
    })
}

impl Expr {
    /// The expression's value.
    pub fn eval(&self, scope: &Scope) -> Result<Json> {
        self.0.run(scope, |state, value, _| json::to_json(state, &value))
    }

    /// The expression's value as a `T`.
    pub fn eval_as<T: Data>(&self, scope: &Scope) -> Result<T> {
        Value::new(self.eval(scope)?).take()
    }

    /// Whether the value counts as true: all do but `false`, null, zero and what is empty.
    pub fn test(&self, scope: &Scope) -> Result<bool> {
        self.0.run(scope, |_, value, _| Ok(value.is_true()))
    }

    /// A node that outputs the expression's value.
    pub fn node<I: Data, O: Data>(&self) -> NodeDef<I, O> {
        let expr = self.clone();
        let run = move |input: Arc<I>, ctx: Ctx| {
            ready(expr.eval_as(&Scope::of(&ctx).with_shared("input", input)))
        };
        Modes::new().invoke_shared(run).into_node().implementation("transform")
    }
}

impl Template {
    /// The template's text.
    pub fn render(&self, scope: &Scope) -> Result<String> {
        self.0.run(scope, |_, _, text| Ok(text))
    }
}

impl UrlTemplate {
    /// The URL. A path segment of `.` or `..` is an error, because URLs have no way to escape one.
    /// So is one that is only an empty or null value: `/cards/` is not a card.
    pub fn render(&self, scope: &Scope) -> Result<String> {
        let url = self.0.run(scope, |_, _, text| Ok(text))?;
        let marked = url.split(['?', '#']).next().unwrap_or_default();
        let path = marked.replace(NO_VALUE, "");
        let is_missing = |segment: &str| {
            segment.contains(NO_VALUE) && matches!(&*segment.replace(NO_VALUE, ""), "" | "null")
        };
        if marked.split('/').any(is_missing) {
            let message = format!(
                "an empty or null value is a whole segment of `{path}`, which would name something else"
            );
            return Err(Error::new(ErrorKind::Expression, message));
        }
        let segments = path.split(['/', '\\']).map(percent_encoding::percent_decode_str);
        if segments.map(Vec::from_iter).any(|segment| segment == b"." || segment == b"..") {
            let message =
                format!("`{path}` has `.` or `..` as a segment, which would change the path");
            return Err(Error::new(ErrorKind::Expression, message));
        }
        Ok(url.replace(NO_VALUE, ""))
    }
}
