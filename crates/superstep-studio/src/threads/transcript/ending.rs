//! The end of a transcript: the graph's output as its answer.

use superstep_core::{Address, Json};

use super::{Transcript, reply_of};
use crate::threads::input;
use crate::threads::view::{Act, ChatItem};

impl Transcript {
    /// Whether more of this reply may come.
    pub fn is_streaming(&self, item: u32) -> bool {
        self.streaming.iter().any(|address| self.replies.get(address) == Some(&item))
    }

    /// A turn ends on its answer, so the output is an item of its own unless it was said last.
    pub(super) fn complete(&mut self, output: &Json) {
        self.hold_calls(&[]);
        self.answer = input::answer(output);
        let last = self.items.iter().rfind(|item| is_shown(item)).map(|item| &item.act);
        let data = |text: &str| serde_json::from_str::<Json>(text).ok();
        let act = match (&self.answer, last) {
            (None, Some(Act::Reply(_))) => return,
            (None, _) => Act::Silence,
            (Some(answer), Some(Act::Reply(said)))
                if said.text == answer.content
                    || (said.is_data && data(&said.text).as_ref() == Some(output)) =>
            {
                return;
            }
            (Some(answer), _) => Act::Reply(reply_of(answer)),
        };
        let follows_others = last.is_some() && act != Act::Silence;
        let id = self.add(&Address::root(), act);
        if follows_others {
            self.items[id as usize].speaker = "answer".to_owned();
        }
    }
}

fn is_shown(item: &ChatItem) -> bool {
    item.parent.is_none() && !matches!(&item.act, Act::Reply(reply) if reply.text.is_empty())
}
