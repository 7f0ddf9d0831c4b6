//! Folds one run's journal into a turn of a conversation.

mod calls;
mod ending;

use std::collections::{BTreeSet, HashMap, HashSet};

use superstep_core::{
    Address, Component, Interrupt, Json, Message, Payload, Role, RunInfo, Segment,
};
use superstep_graph::journal::{Entry, Event};

use self::calls::Calls;
use super::view::{Act, ChatItem, ChatReply, TurnView};
use super::{Digest, input};
use crate::{Happening, InterruptView, RunError, RunStatus};

/// Without a reply between them, a withdrawn request would reach the model as part of the next one.
const STOPPED: &str = "(This turn was stopped before I replied.)";

/// One turn of a thread, live or stored.
pub struct Transcript {
    run: String,
    number: u32,
    seq: u64,
    said: Vec<Message>,
    status: RunStatus,
    error: Option<String>,
    waiting: Vec<Interrupt>,
    answer: Option<Message>,
    items: Vec<ChatItem>,
    changed: BTreeSet<u32>,
    /// The work that lends its name to what is said inside it: agents and tools.
    speakers: HashMap<Address, String>,
    /// The item of each model call.
    replies: HashMap<Address, u32>,
    /// The model calls at work. A chunk may arrive after its call's end was read from the store.
    streaming: HashSet<Address>,
    calls: Calls,
}

impl Transcript {
    /// A turn whose run has done nothing yet.
    pub fn new(run: &str, number: u32, said: Vec<Message>) -> Self {
        Self {
            run: run.to_owned(),
            number,
            seq: 0,
            said,
            status: RunStatus::Running,
            error: None,
            waiting: Vec::new(),
            answer: None,
            items: Vec::new(),
            changed: BTreeSet::new(),
            speakers: HashMap::new(),
            replies: HashMap::new(),
            streaming: HashSet::new(),
            calls: Calls::default(),
        }
    }

    /// The id of its run.
    pub fn run(&self) -> &str {
        &self.run
    }

    /// Where its run stands.
    pub fn status(&self) -> RunStatus {
        self.status
    }

    /// What its run is waiting for.
    pub fn waiting(&self) -> &[Interrupt] {
        &self.waiting
    }

    pub(crate) fn number(&self) -> u32 {
        self.number
    }

    pub(crate) fn seq(&self) -> u64 {
        self.seq
    }

    /// Moves on by something that its run did. An entry out of order is ignored.
    pub fn follow(&mut self, happening: &Happening) {
        match happening {
            Happening::Entry(entry) => self.apply(entry),
            Happening::Chunk { address, chunk } => {
                if let Some(more) = chunk.downcast_ref::<Message>()
                    && self.streaming.contains(address)
                    && let Some(reply) = self.reply_at(address)
                {
                    reply.text += &more.content;
                    reply.reasoning += &more.reasoning;
                }
            }
        }
    }

    /// The turn, with the items that have changed since this was last called.
    pub fn take_update(&mut self) -> TurnView {
        let changed = std::mem::take(&mut self.changed).into_iter();
        let questions = self.waiting.iter().filter(|it| !it.reason.is_pause());
        TurnView {
            number: self.number,
            run: self.run.clone(),
            message: input::shown(&self.said),
            status: Some(self.status),
            error: self.error.clone(),
            items: changed.map(|id| self.items[id as usize].clone()).collect(),
            questions: questions.map(InterruptView::from).collect(),
        }
    }

    /// The items that have changed since they were last taken, each with how deep in calls it is.
    pub fn take_changes(&mut self) -> impl Iterator<Item = (&ChatItem, usize)> {
        let (changed, items) = (std::mem::take(&mut self.changed), &self.items);
        changed.into_iter().map(move |id| {
            let item = &items[id as usize];
            (item, std::iter::successors(item.parent, |id| items[*id as usize].parent).count())
        })
    }

    pub(super) fn apply(&mut self, entry: &Entry) {
        if entry.seq != self.seq + 1 {
            return;
        }
        self.seq = entry.seq;
        if let Some(status) = RunStatus::after(&entry.event) {
            (self.status, self.error) = (status, None);
        }
        match &entry.event {
            Event::Opened { .. } => self.waiting.clear(),
            Event::Started { info, input, .. } => self.start(info, input.as_ref()),
            Event::Finished { address, output, .. } => self.finish(address, output),
            Event::Failed { address, error, .. } => {
                self.set_reply(address, &Message::default());
                self.fail_call(address, error);
            }
            Event::Answered { id, answer, .. } => self.decide_call(id, answer),
            Event::Suspended { interrupts, .. } => {
                self.waiting.clone_from(interrupts);
                self.hold_calls(interrupts);
            }
            Event::Stopped { error, .. } => {
                self.error =
                    (self.status == RunStatus::Failed).then(|| RunError::from(error).to_string());
                self.hold_calls(&[]);
            }
            Event::Completed { output, .. } => self.complete(&output.parse().unwrap_or_default()),
            _ => {}
        }
    }

    pub(super) fn crashed(&mut self) {
        if self.status == RunStatus::Running {
            self.status = RunStatus::Crashed;
            self.hold_calls(&[]);
        }
    }

    /// All that later turns need of this one, which is over.
    pub(super) fn digest(&mut self) -> Digest {
        self.hold_calls(&[]);
        let messages = self.said.iter().cloned().chain(self.calls.messages());
        let mut messages = Vec::from_iter(messages.chain(self.answer.clone()));
        let was_stopped = !matches!(self.status, RunStatus::Completed | RunStatus::Failed);
        if was_stopped && messages.last().is_some_and(|last| last.role == Role::User) {
            messages.push(Message::assistant(STOPPED));
        }
        Digest {
            messages,
            items: self.items.clone(),
            error: self.error.clone(),
            is_complete: self.status == RunStatus::Completed,
        }
    }

    fn start(&mut self, info: &RunInfo, input: Option<&Payload>) {
        let address = &info.address;
        if self.is_backstage(address) {
            return;
        }
        let is_part = matches!(address.segments().next_back(), Some(Segment::Part(_)));
        match info.component {
            Component::Model if is_part => {
                if !self.replies.contains_key(address) {
                    let id = self.add(address, Act::Reply(ChatReply::default()));
                    self.replies.insert(address.clone(), id);
                }
                self.set_reply(address, &Message::default());
                self.streaming.insert(address.clone());
            }
            Component::Tools => self.request_calls(address, input),
            Component::Tool => {
                self.speakers.insert(address.clone(), info.name.clone());
                self.begin_call(address);
            }
            Component::Agent => drop(self.speakers.insert(address.clone(), info.name.clone())),
            Component::Graph if is_part => {
                self.speakers.insert(address.clone(), info.name.clone());
            }
            _ => {}
        }
    }

    fn finish(&mut self, address: &Address, output: &Payload) {
        if self.replies.contains_key(address) {
            self.set_reply(address, &output.parse().unwrap_or_default());
        } else {
            self.answer_call(address, output);
        }
    }

    fn set_reply(&mut self, address: &Address, message: &Message) {
        self.streaming.remove(address);
        if let Some(reply) = self.reply_at(address) {
            *reply = reply_of(message);
        }
    }

    fn reply_at(&mut self, address: &Address) -> Option<&mut ChatReply> {
        match self.edit(*self.replies.get(address)?) {
            Act::Reply(reply) => Some(reply),
            _ => None,
        }
    }

    fn edit(&mut self, id: u32) -> &mut Act {
        self.changed.insert(id);
        &mut self.items[id as usize].act
    }

    fn add(&mut self, address: &Address, act: Act) -> u32 {
        let id = self.items.len() as u32;
        let (parent, speaker) = (self.calls.item_around(address), self.speaker_at(address));
        self.items.push(ChatItem { id, parent, speaker, act });
        self.changed.insert(id);
        id
    }

    /// The nearest agent or tool around some work, else its own node.
    fn speaker_at(&self, address: &Address) -> String {
        let around = outwards(address).find_map(|address| self.speakers.get(&address).cloned());
        let node = || {
            address.segments().rev().find_map(|segment| match segment {
                Segment::Node { name, .. } => Some(name.into_owned()),
                Segment::Part(_) => None,
            })
        };
        around.or_else(node).unwrap_or_default()
    }

    /// The items of an `each`, and summaries of a long history, are no part of the conversation.
    fn is_backstage(&self, address: &Address) -> bool {
        let mut around = outwards(address).skip(1).filter(|it| !self.speakers.contains_key(it));
        around.any(|address| match address.segments().next_back() {
            Some(Segment::Part(label)) => label.starts_with("item ") || label == "summary",
            _ => false,
        })
    }
}

/// An address, then those around it.
fn outwards(address: &Address) -> impl Iterator<Item = Address> + use<> {
    std::iter::successors(Some(address.clone()), Address::parent)
}

fn reply_of(message: &Message) -> ChatReply {
    let text = message.content.clone();
    let is_data = text.starts_with(['{', '[']) && serde_json::from_str::<Json>(&text).is_ok();
    ChatReply { text, reasoning: message.reasoning.clone(), is_data }
}
