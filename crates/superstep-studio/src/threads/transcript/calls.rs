//! The tool calls of a transcript.

use std::collections::{HashMap, HashSet};

use superstep_core::{Address, Error, ErrorKind, Interrupt, Json, Message, Payload, Reason};

use super::{Transcript, outwards};
use crate::threads::round::Round;
use crate::threads::view::{Act, CallStatus, ChatCall};

const SHOWN_BYTES: usize = 8192;

#[derive(Default)]
pub(super) struct Calls {
    /// By the address of the task that makes each.
    by_address: HashMap<Address, Call>,
    /// The visits to a node that runs tools, which start again after each resume.
    requests: HashSet<Address>,
    /// The calls that have no result yet.
    open: HashSet<Address>,
    /// The call that each request for approval is about.
    approvals: HashMap<String, Address>,
    rounds: Vec<Round>,
}

#[derive(Clone, Copy)]
struct Call {
    item: u32,
    /// Its round and its place there. What happens inside a tool is not part of the conversation.
    remembered: Option<(usize, usize)>,
}

impl Calls {
    pub(super) fn item_around(&self, address: &Address) -> Option<u32> {
        outwards(address).find_map(|address| Some(self.by_address.get(&address)?.item))
    }

    pub(super) fn messages(&self) -> impl Iterator<Item = Message> {
        self.rounds.iter().flat_map(Round::messages)
    }

    fn remember(&mut self, address: &Address, change: impl FnOnce(&mut Round, usize)) {
        if let Some((round, call)) = self.by_address.get(address).and_then(|it| it.remembered) {
            change(&mut self.rounds[round], call);
        }
    }
}

impl Transcript {
    pub(super) fn request_calls(&mut self, node: &Address, input: Option<&Payload>) {
        let Some(request) = input.and_then(|input| input.parse::<Message>().ok()) else { return };
        if !self.calls.requests.insert(node.clone()) {
            return;
        }
        let round = self.calls.item_around(node).is_none().then_some(self.calls.rounds.len());
        let mut uses = HashMap::new();
        for (place, call) in request.tool_calls.iter().enumerate() {
            // The engine numbers a label that is used again.
            let label = if call.id.is_empty() { "call" } else { &call.id };
            let address = match *uses.entry(label).and_modify(|uses| *uses += 1).or_insert(1) {
                1 => node.part(label),
                uses => node.part(&format!("{label} ({uses})")),
            };
            let shown = ChatCall {
                tool: call.name.clone(),
                arguments: cut(&call.arguments),
                is_edited: false,
                status: CallStatus::Running,
                result: None,
            };
            let item = self.add(node, Act::Call(shown));
            let remembered = round.map(|round| (round, place));
            self.calls.by_address.insert(address.clone(), Call { item, remembered });
            self.calls.open.insert(address);
        }
        if round.is_some() && !request.tool_calls.is_empty() {
            self.calls.rounds.push(Round::new(self.speaker_at(node), request));
        }
    }

    pub(super) fn begin_call(&mut self, tool: &Address) {
        let Some(address) = tool.parent() else { return };
        self.calls.remember(&address, Round::begin);
        if let Some(call) = self.call_at(&address) {
            call.status = CallStatus::Running;
        }
    }

    pub(super) fn fail_call(&mut self, tool: &Address, error: &Error) {
        if error.kind() != ErrorKind::Cancelled
            && let Some(call) = tool.parent().and_then(|address| self.call_at(&address))
        {
            (call.status, call.result) = (CallStatus::Failed, Some(cut(error.message())));
        }
    }

    pub(super) fn answer_call(&mut self, address: &Address, output: &Payload) {
        #[derive(Clone, serde::Serialize, serde::Deserialize)]
        struct Answered {
            message: Message,
        }
        if !self.calls.open.contains(address) {
            return;
        }
        let Ok(Answered { message }) = output.parse() else { return };
        self.calls.open.remove(address);
        let Some(call) = self.call_at(address) else { return };
        call.result = Some(cut(&message.content));
        if !matches!(call.status, CallStatus::Failed | CallStatus::Rejected) {
            call.status = CallStatus::Done;
        }
        let call = call.clone();
        if call.status == CallStatus::Done {
            for outer in outwards(address).skip(1) {
                self.calls.remember(&outer, |round, place| round.did_inside(place, &call));
            }
        }
        let is_transfer = call.is_transfer() && call.status == CallStatus::Done;
        let arguments = is_transfer.then(|| serde_json::from_str::<Json>(&call.arguments).ok());
        if let Some(Json::String(to)) = arguments.flatten().map(|it| it["agent_name"].clone()) {
            *self.edit(self.calls.by_address[address].item) = Act::Transfer { to };
        }
        self.calls.remember(address, |round, call| round.answer(call, message));
    }

    pub(super) fn decide_call(&mut self, interrupt: &str, answer: &Payload) {
        self.waiting.retain(|waiting| waiting.id != interrupt);
        let Some(address) = self.calls.approvals.remove(interrupt) else { return };
        let verdict: Json = answer.parse().unwrap_or_default();
        let Some(call) = self.call_at(&address) else { return };
        if verdict["action"] == "reject" {
            call.status = CallStatus::Rejected;
        } else if verdict["action"] == "edit" {
            let arguments = verdict["arguments"].to_string();
            (call.arguments, call.is_edited) = (cut(&arguments), true);
            self.calls.remember(&address, |round, call| round.edit(call, arguments));
        }
    }

    /// Settles what the open calls show while their run is not running.
    pub(super) fn hold_calls(&mut self, interrupts: &[Interrupt]) {
        let approvals = interrupts.iter().filter(|it| it.reason == Reason::Approval);
        self.calls.approvals.extend(approvals.map(|it| (it.id.clone(), it.address.clone())));
        let questions = interrupts.iter().filter(|it| !it.reason.is_pause());
        let asking: HashSet<Address> = questions.flat_map(|it| outwards(&it.address)).collect();
        for address in Vec::from_iter(self.calls.open.iter().cloned()) {
            let Some(call) = self.call_at(&address) else { continue };
            if asking.contains(&address) {
                call.status = CallStatus::Waiting;
            } else if matches!(call.status, CallStatus::Running | CallStatus::Waiting) {
                call.status = CallStatus::Stopped;
            }
        }
    }

    fn call_at(&mut self, address: &Address) -> Option<&mut ChatCall> {
        match self.edit(self.calls.by_address.get(address)?.item) {
            Act::Call(call) => Some(call),
            _ => None,
        }
    }
}

fn cut(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(SHOWN_BYTES)];
    if shown.len() < text.len() { format!("{shown}…") } else { shown.to_owned() }
}
