//! From minijinja's syntax tree to a typed one.

use minijinja::machinery::Span;
use minijinja::machinery::ast::{BinOpKind, CallArg, Expr, Stmt, UnaryOpKind};
use superstep_core::Json;
use superstep_core::schema::Schema;

use super::results::{item_of, typed};
use super::{Argument, Form, Piece, Term};
use crate::expr::SyntaxError;
use crate::expr::lower::{MAX_DEPTH, operator, refuse};

type Walked<T> = Result<T, SyntaxError>;

pub(super) struct Walk<'a> {
    variables: &'a dyn Fn(&str) -> Option<Schema>,
    /// The variables that the template has declared so far, latest last.
    locals: Vec<(String, Schema)>,
    depth: usize,
}

impl<'a> Walk<'a> {
    pub(super) fn new(variables: &'a dyn Fn(&str) -> Option<Schema>) -> Self {
        Self { variables, locals: Vec::new(), depth: 0 }
    }

    pub(super) fn term(&mut self, expr: &Expr<'_>) -> Walked<Term> {
        if let Expr::Var(var) = expr {
            return Ok(self.variable(var.id, var.span()));
        }
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return refuse(expr.span(), "the expression is nested too deeply".into());
        }
        let form = self.form(expr)?;
        self.depth -= 1;
        Ok(typed(form))
    }

    fn variable(&self, name: &str, span: Span) -> Term {
        let local = self.locals.iter().rev().find(|(local, _)| local == name);
        if name == "null" && local.is_none() {
            return typed(Form::Constant { value: Json::Null, at: bytes(span) });
        }
        let schema = local.map(|(_, schema)| schema.clone()).or_else(|| (self.variables)(name));
        Term {
            form: Form::Variable { name: name.into(), at: bytes(span), is_local: local.is_some() },
            may_be_absent: schema.is_none(),
            schema: schema.unwrap_or_default(),
        }
    }

    fn form(&mut self, expr: &Expr<'_>) -> Walked<Form> {
        let at = bytes(expr.span());
        Ok(match expr {
            Expr::Var(var) => self.variable(var.id, var.span()).form,
            Expr::Const(it) => {
                Form::Constant { value: constant(&it.value).unwrap_or_default(), at }
            }
            Expr::GetAttr(it) => Form::Field {
                of: self.boxed(&it.expr)?,
                name: it.name.into(),
                at: at.end.saturating_sub(it.name.len())..at.end,
            },
            Expr::GetItem(it) => {
                let (of, key) = (self.boxed(&it.expr)?, self.boxed(&it.subscript_expr)?);
                match key.literal() {
                    Some((name, at)) => Form::Field { of, name: name.into(), at },
                    None => Form::Item { of, key },
                }
            }
            Expr::Slice(it) => Form::Slice {
                of: self.boxed(&it.expr)?,
                bounds: [self.maybe(&it.start)?, self.maybe(&it.stop)?, self.maybe(&it.step)?],
            },
            Expr::List(it) => Form::List(self.terms(&it.items)?),
            Expr::Tuple(it) => Form::List(self.terms(&it.items)?),
            Expr::Map(it) => {
                Form::Map(self.terms(&it.keys)?.into_iter().zip(self.terms(&it.values)?).collect())
            }
            Expr::UnaryOp(it) => match it.op {
                UnaryOpKind::Not => Form::Not(self.boxed(&it.expr)?),
                UnaryOpKind::Neg => Form::Negate(self.boxed(&it.expr)?),
            },
            Expr::BinOp(it) => Form::Binary {
                op: spelling(it.op),
                left: self.boxed(&it.left)?,
                right: self.boxed(&it.right)?,
            },
            Expr::Compare(it) => Form::Chain {
                first: self.boxed(&it.expr)?,
                rest: (it.ops.iter())
                    .map(|link| Ok((operator(link.op), self.term(&link.expr)?)))
                    .collect::<Walked<_>>()?,
            },
            Expr::IfExpr(it) => Form::If {
                test: self.boxed(&it.test_expr)?,
                then: self.boxed(&it.true_expr)?,
                otherwise: self.maybe(&it.false_expr)?,
            },
            Expr::Filter(it) => {
                // A `filter` block's operand is the block's text.
                let text = || typed(Form::Constant { value: "".into(), at: at.start..at.start });
                let of = self.maybe(&it.expr)?.unwrap_or_else(|| Box::new(text()));
                Form::Filter { name: it.name.into(), of, args: self.args(&it.args)? }
            }
            Expr::Test(it) => Form::Test {
                name: it.name.into(),
                of: self.boxed(&it.expr)?,
                args: self.args(&it.args)?,
            },
            Expr::Call(it) => Form::Call { of: self.boxed(&it.expr)?, args: self.args(&it.args)? },
        })
    }

    fn boxed(&mut self, expr: &Expr<'_>) -> Walked<Box<Term>> {
        self.term(expr).map(Box::new)
    }

    fn maybe(&mut self, expr: &Option<Expr<'_>>) -> Walked<Option<Box<Term>>> {
        expr.as_ref().map(|expr| self.boxed(expr)).transpose()
    }

    fn terms(&mut self, exprs: &[Expr<'_>]) -> Walked<Vec<Term>> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    fn args(&mut self, args: &[CallArg<'_>]) -> Walked<Vec<Argument>> {
        let argument = |arg: &CallArg<'_>| {
            let (name, value) = match arg {
                CallArg::Pos(value) => (None, self.term(value)?),
                CallArg::Kwarg(name, value) => (Some(*name), self.term(value)?),
                CallArg::PosSplat(value) => (Some("*"), self.term(value)?),
                CallArg::KwargSplat(value) => (Some("**"), self.term(value)?),
            };
            Ok(Argument { name: name.map(str::to_owned), value })
        };
        args.iter().map(argument).collect()
    }

    pub(super) fn pieces(&mut self, body: &[Stmt<'_>]) -> Walked<Vec<Piece>> {
        match body {
            [Stmt::Template(whole)] => self.pieces(&whole.children),
            _ => body.iter().map(|statement| self.piece(statement)).collect(),
        }
    }

    fn piece(&mut self, statement: &Stmt<'_>) -> Walked<Piece> {
        let outer = self.locals.len();
        Ok(match statement {
            Stmt::EmitRaw(it) => Piece::Text(it.raw.into()),
            Stmt::EmitExpr(it) => Piece::Emit(self.term(&it.expr)?),
            Stmt::IfCond(it) => {
                let test = self.term(&it.expr)?;
                let (then, first) = (self.pieces(&it.true_body)?, self.locals.split_off(outer));
                let otherwise = self.pieces(&it.false_body)?;
                // What an arm sets is visible afterwards, but either arm may have run.
                self.locals.extend(first);
                self.locals[outer..].iter_mut().for_each(|(_, schema)| *schema = Schema::any());
                Piece::If { test, then, otherwise }
            }
            Stmt::Set(it) => {
                let value = self.term(&it.expr)?;
                Piece::Set { targets: self.declare(&it.target, value.schema.clone()), value }
            }
            Stmt::ForLoop(it) => {
                let over = self.term(&it.iter)?;
                self.locals.push(("loop".into(), Schema::any()));
                let targets = self.declare(&it.target, item_of(&over.schema));
                let filter = self.maybe(&it.filter_expr)?.map(|filter| *filter);
                let body = self.scoped(outer, &it.body)?;
                let otherwise = self.scoped(outer, &it.else_body)?;
                let piece = Piece::For { targets, over, filter, body, otherwise };
                match it.recursive {
                    true => Piece::Other { terms: Vec::new(), body: vec![piece] },
                    false => piece,
                }
            }
            Stmt::WithBlock(it) => {
                let mut terms = Vec::new();
                for (target, value) in &it.assignments {
                    let value = self.term(value)?;
                    self.declare(target, value.schema.clone());
                    terms.push(value);
                }
                Piece::Other { terms, body: self.scoped(outer, &it.body)? }
            }
            Stmt::SetBlock(it) => {
                let terms = Vec::from_iter(self.maybe(&it.filter)?.map(|filter| *filter));
                let body = self.pieces(&it.body)?;
                self.declare(&it.target, Schema::any());
                Piece::Other { terms, body }
            }
            Stmt::FilterBlock(it) => {
                Piece::Other { terms: vec![self.term(&it.filter)?], body: self.pieces(&it.body)? }
            }
            Stmt::Macro(it) => {
                let terms = self.terms(&it.defaults)?;
                self.locals.push((it.name.into(), Schema::any()));
                it.args.iter().for_each(|arg| drop(self.declare(arg, Schema::any())));
                Piece::Other { terms, body: self.scoped(outer + 1, &it.body)? }
            }
            // Compiling refuses the other tags.
            _ => Piece::Other { terms: Vec::new(), body: Vec::new() },
        })
    }

    /// A block after which only the first `outer` locals are left.
    fn scoped(&mut self, outer: usize, body: &[Stmt<'_>]) -> Walked<Vec<Piece>> {
        let pieces = self.pieces(body);
        self.locals.truncate(outer);
        pieces
    }

    fn declare(&mut self, target: &Expr<'_>, schema: Schema) -> Vec<String> {
        let several = match target {
            Expr::Var(var) => {
                self.locals.push((var.id.into(), schema));
                return vec![var.id.into()];
            }
            Expr::List(list) => &list.items[..],
            Expr::Tuple(tuple) => &tuple.items[..],
            _ => &[],
        };
        several.iter().flat_map(|item| self.declare(item, Schema::any())).collect()
    }
}

fn constant(value: &minijinja::Value) -> Option<Json> {
    use minijinja::value::ValueKind;
    match value.kind() {
        ValueKind::Bool => Some(value.is_true().into()),
        ValueKind::String => value.as_str().map(Json::from),
        ValueKind::Number if value.is_integer() => {
            serde_json::Number::from_i128(value.clone().try_into().ok()?).map(Json::Number)
        }
        ValueKind::Number => f64::try_from(value.clone()).ok().map(Json::from),
        _ => None,
    }
}

fn bytes(span: Span) -> std::ops::Range<usize> {
    span.start_offset as usize..span.end_offset as usize
}

fn spelling(op: BinOpKind) -> &'static str {
    match op {
        BinOpKind::Eq => "==",
        BinOpKind::Ne => "!=",
        BinOpKind::Lt => "<",
        BinOpKind::Lte => "<=",
        BinOpKind::Gt => ">",
        BinOpKind::Gte => ">=",
        BinOpKind::ScAnd => "and",
        BinOpKind::ScOr => "or",
        BinOpKind::Add => "+",
        BinOpKind::Sub => "-",
        BinOpKind::Mul => "*",
        BinOpKind::Div => "/",
        BinOpKind::FloorDiv => "//",
        BinOpKind::Rem => "%",
        BinOpKind::Pow => "**",
        BinOpKind::Concat => "~",
        BinOpKind::In => "in",
    }
}
