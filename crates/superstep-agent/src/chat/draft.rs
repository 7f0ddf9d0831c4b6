use std::collections::HashSet;

use superstep_core::{Message, Result};
use superstep_graph::{Ctx, field};

use crate::desk::Desk;

/// A conversation during one model call. It tells what is already on the desk from what is new,
/// so that the journal takes each message once.
pub(super) struct Draft<'a> {
    stored: &'a [Message],
    /// Whether `news` replaces the stored messages rather than following them.
    replaces: bool,
    pub(super) news: Vec<Message>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(desk: &'a Desk) -> Self {
        Self { stored: &desk.messages, replaces: false, news: Vec::new() }
    }

    pub(super) fn messages(&self) -> impl Iterator<Item = &Message> {
        self.stored.iter().filter(|_| !self.replaces).chain(&self.news)
    }

    /// Makes this the whole conversation.
    pub(super) fn adopt(&mut self, mut whole: Vec<Message>) {
        self.replaces = !whole.starts_with(self.stored);
        self.news = if self.replaces { whole } else { whole.split_off(self.stored.len()) };
    }

    /// Providers leave ids out and repeat them, but results and interrupts are told apart by id.
    pub(super) fn make_ids_unique(&self, reply: &mut Message) {
        let earlier = || self.messages().flat_map(|message| &message.tool_calls);
        let is_taken = |id: &str| id.is_empty() || earlier().any(|call| call.id == id);
        let mut own = HashSet::new();
        for call in &mut reply.tool_calls {
            call.index = None;
            let mut number = earlier().count() + own.len() + 1;
            while is_taken(&call.id) || !own.insert(call.id.clone()) {
                call.id = format!("call_{number}");
                number += 1;
            }
        }
    }

    pub(super) fn store(self, ctx: &Ctx) -> Result<()> {
        let messages = field!(Desk.messages);
        ctx.update(if self.replaces { messages.set(self.news) } else { messages.merge(self.news) })
    }
}
