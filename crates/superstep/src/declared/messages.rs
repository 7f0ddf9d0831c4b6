use superstep_connect::{Expr, Scope, Template};
use superstep_core::{Component, Data, Json, Message, Result, Role, Value};
use superstep_graph::{NodeDef, try_map};

use super::images::images;

/// A conversation written as [`Template`]s, with earlier messages spliced in.
#[derive(Default)]
#[must_use]
pub struct Messages(Vec<Entry>);

enum Entry {
    Written { role: Role, content: Template, images: Option<Expr> },
    History(Expr),
}

impl Messages {
    /// No messages.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a message, with the images that an [`Expr`] gives: URLs, `data:` URLs or `Media`.
    pub fn message(mut self, role: Role, template: &str, images: Option<&str>) -> Result<Self> {
        let (content, images) = (Template::new(template)?, images.map(Expr::new).transpose()?);
        self.0.push(Entry::Written { role, content, images });
        Ok(self)
    }

    /// Adds the messages that an [`Expr`] gives: a list, one, or null. Their text is not a template.
    pub fn history(mut self, expression: &str) -> Result<Self> {
        self.0.push(Entry::History(Expr::new(expression)?));
        Ok(self)
    }

    /// The node.
    pub fn node<I: Data>(self) -> NodeDef<I, Vec<Message>> {
        let render = try_map(move |input: I, ctx| {
            let (scope, mut messages) = (Scope::of(ctx).with("input", input), Vec::new());
            for (index, entry) in self.0.iter().enumerate() {
                let rendered = entry.render(&scope);
                messages.extend(
                    rendered.map_err(|error| error.context(format!("`messages.{index}`")))?,
                );
            }
            Ok(messages)
        });
        render.component(Component::Template, "prompt")
    }
}

impl Entry {
    fn render(&self, scope: &Scope<'_>) -> Result<Vec<Message>> {
        match self {
            Self::Written { role, content, images: attached } => {
                let mut message = Message::new(*role, content.render(scope)?);
                if let Some(attached) = attached {
                    message.parts = images(attached, scope)?;
                }
                Ok(vec![message])
            }
            Self::History(history) => match history.eval(scope)? {
                Json::Null => Ok(Vec::new()),
                list @ Json::Array(_) => Value::new(list).take(),
                single => Ok(vec![Value::new(single).take()?]),
            },
        }
    }
}
