//! The statements of a template, and the variables they declare.

use minijinja::machinery::ast::{self, Expr, Spanned, Stmt};

use super::{Lowered, Lowering, refuse, through};
use crate::expr::environment::URL_VALUE;

impl<'s> Lowering<'s> {
    #[rustfmt::skip]
    pub(in crate::expr) fn statement(&mut self, statement: &Stmt<'s>) -> Lowered<Stmt<'s>> {
        Ok(match statement {
            Stmt::Template(it) => node!(Stmt::Template, it.span(), Template {
                children: self.block(&it.children)?,
            }),
            Stmt::EmitRaw(it) => node!(Stmt::EmitRaw, it.span(), EmitRaw { raw: it.raw }),
            Stmt::EmitExpr(it) => node!(Stmt::EmitExpr, it.span(), EmitExpr {
                expr: self.emitted(&it.expr)?,
            }),
            Stmt::IfCond(it) => node!(Stmt::IfCond, it.span(), IfCond {
                expr: self.expr(&it.expr)?,
                true_body: self.arm(&it.true_body)?,
                false_body: self.arm(&it.false_body)?,
            }),
            Stmt::Set(it) => node!(Stmt::Set, it.span(), Set {
                expr: self.expr(&it.expr)?,
                target: self.declare(&it.target)?,
            }),
            Stmt::SetBlock(it) => node!(Stmt::SetBlock, it.span(), SetBlock {
                body: self.block(&it.body)?,
                filter: self.optional(&it.filter)?,
                target: self.declare(&it.target)?,
            }),
            Stmt::FilterBlock(it) => node!(Stmt::FilterBlock, it.span(), FilterBlock {
                filter: self.expr(&it.filter)?,
                filter_span: it.filter_span,
                body: self.block(&it.body)?,
            }),
            Stmt::ForLoop(it) => {
                let iter = self.expr(&it.iter)?;
                let else_body = self.arm(&it.else_body)?;
                self.scoped(&["loop"], |this| Ok(node!(Stmt::ForLoop, it.span(), ForLoop {
                    target: this.declare(&it.target)?,
                    filter_expr: this.optional(&it.filter_expr)?,
                    body: this.block(&it.body)?,
                    recursive: it.recursive,
                    iter,
                    else_body,
                })))?
            }
            Stmt::WithBlock(it) => self.scoped(&[], |this| Ok(node!(Stmt::WithBlock, it.span(), WithBlock {
                assignments: this.assignments(&it.assignments)?,
                body: this.block(&it.body)?,
            })))?,
            Stmt::Macro(it) => {
                self.locals.push(it.name);
                self.scoped(&[], |this| Ok(node!(Stmt::Macro, it.span(), Macro {
                    name: it.name,
                    defaults: this.items(&it.defaults)?,
                    args: it.args.iter().map(|arg| this.declare(arg)).collect::<Lowered<_>>()?,
                    body: this.block(&it.body)?,
                })))?
            }
            _ => {
                let tags = "`if`, `for`, `set`, `with`, `filter`, `macro` and `raw`";
                return refuse(Default::default(), format!("a template can only use the tags {tags}"));
            }
        })
    }

    fn block(&mut self, body: &[Stmt<'s>]) -> Lowered<Vec<Stmt<'s>>> {
        body.iter().map(|it| self.statement(it)).collect()
    }

    /// A block that may not run. What it sets is visible after it, unless that hides a variable
    /// of the graph, which may then still be read.
    fn arm(&mut self, body: &[Stmt<'s>]) -> Lowered<Vec<Stmt<'s>>> {
        let outer = self.locals.len();
        let body = self.block(body);
        let mut declared = self.locals.split_off(outer);
        declared.retain(|name| !crate::expr::VARIABLES.contains(name));
        self.locals.extend(declared);
        body
    }

    fn scoped<T>(
        &mut self,
        names: &[&'s str],
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let outer = self.locals.len();
        self.locals.extend(names);
        let lowered = lower(self);
        self.locals.truncate(outer);
        lowered
    }

    fn assignments(
        &mut self,
        pairs: &[(Expr<'s>, Expr<'s>)],
    ) -> Lowered<Vec<(Expr<'s>, Expr<'s>)>> {
        let lower = |(target, value): &(_, _)| {
            let value = self.expr(value)?;
            Ok((self.declare(target)?, value))
        };
        pairs.iter().map(lower).collect()
    }

    fn declare(&mut self, target: &Expr<'s>) -> Lowered<Expr<'s>> {
        match target {
            Expr::Var(var) => self.locals.push(var.id),
            Expr::List(list) => {
                let items = list.items.iter().map(|item| self.declare(item));
                let items = items.collect::<Lowered<_>>()?;
                return Ok(node!(Expr::List, list.span(), List { items }));
            }
            _ => {}
        }
        self.rebuild(target)
    }

    fn emitted(&mut self, expr: &Expr<'s>) -> Lowered<Expr<'s>> {
        let opted_out = matches!(expr, Expr::Filter(it) if matches!(it.name, "safe" | "urlencode"));
        let expr = self.expr(expr)?;
        Ok(if self.in_url && !opted_out { through(URL_VALUE, expr) } else { expr })
    }
}
