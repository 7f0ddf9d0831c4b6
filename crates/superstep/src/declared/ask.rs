use superstep_connect::{Expr, Scope, Template};
use superstep_core::schema::Schema;
use superstep_core::{Data, Result};
use superstep_graph::{NodeDef, Question, ask_with};

/// A question whose text is a [`Template`].
#[must_use]
pub struct Ask {
    question: Template,
    default: Option<Expr>,
}

impl Ask {
    /// Compiles the question.
    pub fn new(question: &str) -> Result<Self> {
        Ok(Self { question: Template::new(question)?, default: None })
    }

    /// Starts the form with the value of an [`Expr`].
    pub fn default(self, expression: &str) -> Result<Self> {
        Ok(Self { default: Some(Expr::new(expression)?), ..self })
    }

    /// The node. It interrupts the run, and outputs an answer that fits `answer`.
    pub fn node<I: Data, O: Data>(self, answer: Schema) -> NodeDef<I, O> {
        ask_with(answer, move |input: &I, ctx| {
            let scope = Scope::of(ctx).with("input", input.clone());
            let question = Question::new(self.question.render(&scope)?);
            match &self.default {
                Some(default) => Ok(question.default(default.eval(&scope)?)),
                None => Ok(question),
            }
        })
    }
}
