//! Compiling a source once, running it, and wording its errors.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use minijinja::machinery::{self, CodeGenerator, Instructions};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, ErrorKind, State, Value};
use superstep_core::schema::did_you_mean;
use superstep_core::{Error, Result};
use yoke::{Yoke, Yokeable};

use super::environment::{ENVIRONMENT, FUEL};
use super::lower::Lowering;
use super::{Reads, Scope};

const NAME: &str = "expression";
/// The parser builds a chain of operators without limit, and freeing it recurses.
const MAX_TOKENS_IN_TAG: usize = 10_000;
const MAX_QUOTED_CHARS: usize = 80;

/// A source that cannot be compiled.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    /// What is wrong.
    pub message: String,
    /// The line within the source, from 1.
    pub line: usize,
    /// The bytes of the source that are at fault; empty if that is not known.
    pub at: std::ops::Range<usize>,
}

impl From<minijinja::Error> for SyntaxError {
    fn from(error: minijinja::Error) -> Self {
        let message = format!("syntax error: {}", detail(&error));
        let line = error.line().unwrap_or(1);
        Self { message, line, at: error.range().unwrap_or_default() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Expression,
    Text,
    Url,
}

#[derive(Yokeable)]
struct Code<'s> {
    instructions: Instructions<'s>,
    reads: Reads,
}

#[derive(Clone)]
pub(super) struct Program(Arc<Yoke<Code<'static>, Box<str>>>);

impl Program {
    pub(super) fn compile(source: &str, dialect: Dialect) -> Result<Self, SyntaxError> {
        let code = Yoke::try_attach_to_cart(source.into(), |source| compile(source, dialect))?;
        Ok(Self(Arc::new(code)))
    }

    pub(super) fn source(&self) -> &str {
        self.0.backing_cart()
    }

    pub(super) fn reads(&self) -> &Reads {
        &self.0.get().reads
    }

    /// Runs the program and hands `finish` its value, if it is an expression, and its text.
    pub(super) fn run<T>(
        &self,
        scope: &Scope,
        finish: impl FnOnce(&State, Value, String) -> Result<T, minijinja::Error>,
    ) -> Result<T> {
        let root = scope.variables(self.reads())?;
        let (blocks, mut text) = (BTreeMap::new(), String::new());
        let evaluated = machinery::eval(
            &ENVIRONMENT,
            &self.0.get().instructions,
            root.clone(),
            &blocks,
            &mut machinery::make_string_output(&mut text),
            AutoEscape::None,
        );
        evaluated
            .and_then(|(value, state)| finish(&state, value.unwrap_or_default(), text))
            .map_err(|error| self.explain(&error, &root))
    }

    fn explain(&self, error: &minijinja::Error, root: &Value) -> Error {
        let problem = match (error.kind(), error.detail()) {
            (ErrorKind::OutOfFuel, _) => format!("this takes too much work: over {FUEL} steps"),
            (ErrorKind::UndefinedError, None) => "the result contains an undefined value".into(),
            // What an operator made of a missing field only hides the cause.
            (_, Some(detail)) if detail.ends_with("` is undefined)") => {
                detail.rfind(" (`").map_or(detail, |at| &detail[at + 2..detail.len() - 1]).into()
            }
            _ => detail(error),
        };
        let hint = (self.reads().paths())
            .find_map(|path| missing_field_hint(&problem, path, root))
            .unwrap_or_default();
        let line = error.line().map_or(0, |line| line.saturating_sub(1));
        let line = self.source().lines().nth(line).unwrap_or_default().trim();
        let quoted: String = line.chars().take(MAX_QUOTED_CHARS).collect();
        let cut = if quoted.len() < line.len() { "…" } else { "" };
        Error::new(
            superstep_core::ErrorKind::Expression,
            format!("in `{quoted}{cut}`: {problem}{hint}"),
        )
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source().fmt(f)
    }
}

fn compile(source: &str, dialect: Dialect) -> Result<Code<'_>, SyntaxError> {
    let mut lowering = Lowering::default();
    lowering.in_url = dialect == Dialect::Url;
    let mut generator = CodeGenerator::new(NAME, source);
    if dialect == Dialect::Expression {
        generator.compile_expr(&lowering.defined(&parse_expression(source)?)?);
    } else {
        generator.compile_stmt(&lowering.statement(&parse_template(source)?)?);
    }
    Ok(Code { instructions: generator.finish().0, reads: lowering.reads })
}

static SYNTAX: LazyLock<SyntaxConfig> = LazyLock::new(|| {
    SyntaxConfig::builder().keep_trailing_newline(true).build().unwrap_or_default()
});

pub(super) fn parse_template(source: &str) -> Result<machinery::ast::Stmt<'_>, SyntaxError> {
    refuse_overlong_tags(source, Dialect::Text)?;
    Ok(machinery::parse(source, NAME, SYNTAX.clone())?)
}

pub(super) fn parse_expression(source: &str) -> Result<machinery::ast::Expr<'_>, SyntaxError> {
    refuse_overlong_tags(source, Dialect::Expression)?;
    machinery::parse_expr(source).map_err(|error| {
        let mut error = SyntaxError::from(error);
        if source.trim_start().starts_with("{{") {
            error.message = "this is an expression, not a template: leave out `{{` and `}}`".into();
        }
        error
    })
}

fn refuse_overlong_tags(source: &str, dialect: Dialect) -> Result<(), SyntaxError> {
    use machinery::Token::{BlockStart, Comma, VariableStart};
    if source.len() <= MAX_TOKENS_IN_TAG {
        return Ok(());
    }
    let tokens = machinery::tokenize(source, dialect == Dialect::Expression, SYNTAX.clone());
    let mut run = 0;
    for (token, span) in tokens.map_while(Result::ok) {
        run = match token {
            BlockStart | VariableStart => 0,
            Comma => run,
            _ => run + 1,
        };
        if run > MAX_TOKENS_IN_TAG {
            return Err(SyntaxError {
                message: format!("the expression is too long: over {MAX_TOKENS_IN_TAG} tokens"),
                line: span.start_line.into(),
                at: span.start_offset as usize..span.end_offset as usize,
            });
        }
    }
    Ok(())
}

fn detail(error: &minijinja::Error) -> String {
    (error.detail()).map_or_else(|| error.kind().to_string(), str::to_owned)
}

/// Suggests a sibling for the first missing part of `path`, if that is what `problem` is about.
fn missing_field_hint(problem: &str, path: &[String], root: &Value) -> Option<String> {
    let mut parent = root.clone();
    for (index, name) in path.iter().enumerate() {
        let child = parent.get_attr(name).ok()?;
        if !child.is_undefined() {
            parent = child;
            continue;
        }
        if !problem.contains(&format!("`{}`", path[..=index].join("."))) {
            return None;
        }
        if parent.is_none() {
            return Some(format!(", because `{}` is null", path[..index].join(".")));
        }
        let siblings: Vec<_> = parent.try_iter().ok()?.collect();
        return Some(did_you_mean(name, siblings.iter().filter_map(Value::as_str)));
    }
    None
}
