//! Rewrites minijinja's syntax tree so that the language's stricter rules hold.
//!
//! The engine has no hook on its operators, so ordering and `~` become filter calls, and values
//! that enter a list or map are checked on the way in. The same walk records what is read.

use minijinja::Value;
use minijinja::machinery::Span;
use minijinja::machinery::ast::{self, BinOpKind, CallArg, CompareOpKind, Expr, Spanned};
use superstep_core::schema::did_you_mean;

use super::environment::{ALL_HAVE, COMPARE, DEFINED, ENVIRONMENT, FORMAT_ARGUMENT, NOT_NULL};
use super::{Reads, SyntaxError};

/// Keeps the recursion here and in minijinja's compiler far from the end of the stack.
pub(super) const MAX_DEPTH: usize = 120;
/// Filters that would spell a non-string the way Python does.
const TEXT_FILTERS: [&str; 9] =
    ["capitalize", "e", "escape", "indent", "lower", "replace", "title", "trim", "upper"];

type Lowered<T> = Result<T, SyntaxError>;

#[derive(Default)]
pub(super) struct Lowering<'s> {
    pub(super) reads: Reads,
    /// Whether `{{ values }}` are percent-encoded.
    pub(super) in_url: bool,
    locals: Vec<&'s str>,
    depth: usize,
}

/// Builds a syntax node of the given variant and struct.
macro_rules! node {
    ($variant:path, $span:expr, $name:ident { $($fields:tt)* }) => {
        $variant(Spanned::new(ast::$name { $($fields)* }, $span))
    };
}

mod statements;

fn filter<'s>(name: &'s str, operand: Expr<'s>, args: Vec<CallArg<'s>>, span: Span) -> Expr<'s> {
    let expr = Some(operand);
    node!(Expr::Filter, span, Filter { name, expr, args })
}

fn through<'s>(name: &'s str, operand: Expr<'s>) -> Expr<'s> {
    let span = operand.span();
    filter(name, operand, Vec::new(), span)
}

fn constant<'s>(value: Value, span: Span) -> Expr<'s> {
    node!(Expr::Const, span, Const { value })
}

pub(super) fn refuse<T>(span: Span, message: String) -> Lowered<T> {
    let line = span.start_line.into();
    Err(SyntaxError { message, line, at: span.start_offset as usize..span.end_offset as usize })
}

impl<'s> Lowering<'s> {
    /// An expression whose value must not be undefined.
    pub(super) fn defined(&mut self, expr: &Expr<'s>) -> Lowered<Expr<'s>> {
        Ok(match self.expr(expr)? {
            known @ Expr::Const(_) => known,
            other => through(DEFINED, other),
        })
    }

    fn expr(&mut self, expr: &Expr<'s>) -> Lowered<Expr<'s>> {
        if let Some(path) = self.free_path(expr) {
            self.reads.0.insert(path);
        }
        self.rebuild(expr)
    }

    /// The names in `variable.a['b']`, if `expr` is only that and the scope supplies the variable.
    fn free_path(&self, mut expr: &Expr<'s>) -> Option<Vec<String>> {
        let mut path = Vec::new();
        loop {
            let (name, parent) = match expr {
                Expr::GetAttr(access) => (access.name, &access.expr),
                Expr::GetItem(access) => (literal_key(access)?, &access.expr),
                Expr::Var(var) if self.is_free(var.id) => {
                    path.push(var.id.to_owned());
                    path.reverse();
                    return Some(path);
                }
                _ => return None,
            };
            path.push(name.to_owned());
            expr = parent;
        }
    }

    fn is_free(&self, variable: &str) -> bool {
        !self.locals.contains(&variable) && ENVIRONMENT.globals().all(|(name, _)| name != variable)
    }

    /// Lowers `expr` without counting it as a read: the left of `.name` is part of a longer path.
    fn rebuild(&mut self, expr: &Expr<'s>) -> Lowered<Expr<'s>> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            let why = format!("the expression is nested too deeply: over {MAX_DEPTH} levels");
            return refuse(expr.span(), why);
        }
        let rebuilt = self.rebuild_node(expr, expr.span());
        self.depth -= 1;
        rebuilt
    }

    #[rustfmt::skip]
    fn rebuild_node(&mut self, expr: &Expr<'s>, span: Span) -> Lowered<Expr<'s>> {
        Ok(match expr {
            Expr::Var(it) => node!(Expr::Var, span, Var { id: it.id }),
            Expr::Const(it) => constant(it.value.clone(), span),
            Expr::GetAttr(it) => node!(Expr::GetAttr, span, GetAttr {
                expr: self.rebuild(&it.expr)?,
                name: it.name,
            }),
            Expr::GetItem(it) => node!(Expr::GetItem, span, GetItem {
                expr: match literal_key(it) {
                    Some(_) => self.rebuild(&it.expr)?,
                    None => self.expr(&it.expr)?,
                },
                subscript_expr: self.defined(&it.subscript_expr)?,
            }),
            Expr::Slice(it) => node!(Expr::Slice, span, Slice {
                expr: self.expr(&it.expr)?,
                start: self.optional(&it.start)?,
                stop: self.optional(&it.stop)?,
                step: self.optional(&it.step)?,
            }),
            Expr::UnaryOp(it) => node!(Expr::UnaryOp, span, UnaryOp {
                op: match it.op {
                    ast::UnaryOpKind::Not => ast::UnaryOpKind::Not,
                    ast::UnaryOpKind::Neg => ast::UnaryOpKind::Neg,
                },
                expr: self.expr(&it.expr)?,
            }),
            Expr::IfExpr(it) => node!(Expr::IfExpr, span, IfExpr {
                test_expr: self.expr(&it.test_expr)?,
                true_expr: self.expr(&it.true_expr)?,
                false_expr: self.optional(&it.false_expr)?,
            }),
            Expr::List(it) => node!(Expr::List, span, List { items: self.items(&it.items)? }),
            Expr::Tuple(it) => node!(Expr::Tuple, span, Tuple { items: self.items(&it.items)? }),
            Expr::Map(it) => node!(Expr::Map, span, Map {
                keys: self.items(&it.keys)?,
                values: self.items(&it.values)?,
            }),
            Expr::BinOp(it) => self.binary(it, span)?,
            Expr::Compare(it) => {
                let links = it.ops.iter().map(|link| (operator(link.op), &link.expr));
                self.comparison(&it.expr, links, span)?
            }
            Expr::Filter(it) => self.filter(it, span)?,
            Expr::Test(it) => self.test(it, span)?,
            Expr::Call(it) => self.call(it, span)?,
        })
    }

    fn optional(&mut self, expr: &Option<Expr<'s>>) -> Lowered<Option<Expr<'s>>> {
        expr.as_ref().map(|expr| self.expr(expr)).transpose()
    }

    fn items(&mut self, items: &[Expr<'s>]) -> Lowered<Vec<Expr<'s>>> {
        items.iter().map(|item| self.defined(item)).collect()
    }

    /// A call's arguments, with the positional ones passed through the filter `wrap`.
    fn args(&mut self, args: &[CallArg<'s>], wrap: Option<&'s str>) -> Lowered<Vec<CallArg<'s>>> {
        let lower = |arg: &CallArg<'s>| {
            Ok(match (arg, wrap) {
                (CallArg::Pos(it), Some(wrap)) => CallArg::Pos(through(wrap, self.expr(it)?)),
                (CallArg::Pos(it), None) => CallArg::Pos(self.expr(it)?),
                (CallArg::Kwarg(name, it), _) => CallArg::Kwarg(name, self.defined(it)?),
                (CallArg::PosSplat(it), _) => CallArg::PosSplat(self.defined(it)?),
                (CallArg::KwargSplat(it), _) => CallArg::KwargSplat(self.defined(it)?),
            })
        };
        args.iter().map(lower).collect()
    }

    fn binary(&mut self, it: &ast::BinOp<'s>, span: Span) -> Lowered<Expr<'s>> {
        let ordering = match it.op {
            BinOpKind::Lt => Some("<"),
            BinOpKind::Lte => Some("<="),
            BinOpKind::Gt => Some(">"),
            BinOpKind::Gte => Some(">="),
            _ => None,
        };
        if let Some(operator) = ordering {
            return self.comparison(&it.left, [(operator, &it.right)], span);
        }
        let (op, mut left, mut right) = (it.op, self.expr(&it.left)?, self.expr(&it.right)?);
        if matches!(op, BinOpKind::Concat) {
            (left, right) = (through("string", left), through("string", right));
        }
        Ok(node!(Expr::BinOp, span, BinOp { op, left, right }))
    }

    fn comparison<'e>(
        &mut self,
        first: &Expr<'s>,
        links: impl IntoIterator<Item = (&'static str, &'e Expr<'s>)>,
        span: Span,
    ) -> Lowered<Expr<'s>>
    where
        's: 'e,
    {
        let mut args = Vec::new();
        for (operator, operand) in links {
            args.push(CallArg::Pos(constant(operator.into(), span)));
            args.push(CallArg::Pos(self.expr(operand)?));
        }
        Ok(filter(COMPARE, self.expr(first)?, args, span))
    }

    fn filter(&mut self, it: &ast::Filter<'s>, span: Span) -> Lowered<Expr<'s>> {
        let name = it.name;
        if !minijinja::tests::is_filter(&ENVIRONMENT.empty_state(), name) {
            let hint = did_you_mean(name, ["tojson", "fromjson", "length", "default", "join"]);
            return refuse(span, format!("there is no filter `{name}`{hint}"));
        }
        let mut expr = self.optional(&it.expr)?;
        if TEXT_FILTERS.contains(&name) {
            expr = expr.map(|operand| through("string", operand));
        }
        if matches!(name, "int" | "float") && it.args.is_empty() {
            expr = expr.map(|operand| through(NOT_NULL, operand));
        }
        if let Some(attribute) = required_attribute(it) {
            let attribute = vec![CallArg::Pos(self.defined(attribute)?)];
            expr = expr.map(|list| filter(ALL_HAVE, list, attribute, span));
        }
        let wrap = match name {
            "format" => Some(FORMAT_ARGUMENT),
            "replace" if it.args.len() == 2 => Some("string"),
            "default" | "d" => None,
            _ => Some(DEFINED),
        };
        let args = self.args(&it.args, wrap)?;
        Ok(node!(Expr::Filter, span, Filter { name, expr, args }))
    }

    fn test(&mut self, it: &ast::Test<'s>, span: Span) -> Lowered<Expr<'s>> {
        let name = it.name;
        if !minijinja::tests::is_test(&ENVIRONMENT.empty_state(), name) {
            let hint = match name {
                "null" => "; write `is none`".into(),
                _ => did_you_mean(name, ["defined", "undefined", "none", "string", "number"]),
            };
            return refuse(span, format!("there is no test `{name}`{hint}"));
        }
        let (expr, args) = (self.expr(&it.expr)?, self.args(&it.args, Some(DEFINED))?);
        Ok(node!(Expr::Test, span, Test { name, expr, args }))
    }

    fn call(&mut self, it: &ast::Call<'s>, span: Span) -> Lowered<Expr<'s>> {
        // In `input.name.upper()`, `upper` is a method and not a field that is read.
        if let Expr::GetAttr(method) = &it.expr
            && self.free_path(&method.expr).is_some()
        {
            let name = method.name;
            let message = format!("values have no methods: use a filter in place of `.{name}()`");
            return refuse(span, message);
        }
        let (expr, args) = (self.expr(&it.expr)?, self.args(&it.args, None)?);
        Ok(node!(Expr::Call, span, Call { expr, args }))
    }
}

/// The attribute by which a filter picks items, which the stock filter would let them lack.
fn required_attribute<'a, 's>(it: &'a ast::Filter<'s>) -> Option<&'a Expr<'s>> {
    let tests_presence = |test: &Expr<'_>| matches!(test, Expr::Const(name) if matches!(name.value.as_str(), Some("defined" | "undefined" | "none")));
    match (it.name, it.args.as_slice()) {
        ("selectattr" | "rejectattr", [_, CallArg::Pos(test), ..]) if tests_presence(test) => None,
        ("selectattr" | "rejectattr", [CallArg::Pos(attribute), ..]) => Some(attribute),
        ("unique", args) => args.iter().find_map(|arg| match arg {
            CallArg::Kwarg("attribute", attribute) => Some(attribute),
            _ => None,
        }),
        _ => None,
    }
}

fn literal_key<'a>(access: &'a ast::GetItem<'_>) -> Option<&'a str> {
    match &access.subscript_expr {
        Expr::Const(key) => key.value.as_str(),
        _ => None,
    }
}

pub(super) fn operator(kind: CompareOpKind) -> &'static str {
    match kind {
        CompareOpKind::Eq => "==",
        CompareOpKind::Ne => "!=",
        CompareOpKind::Lt => "<",
        CompareOpKind::Lte => "<=",
        CompareOpKind::Gt => ">",
        CompareOpKind::Gte => ">=",
        CompareOpKind::In => "in",
        CompareOpKind::NotIn => "not in",
    }
}
