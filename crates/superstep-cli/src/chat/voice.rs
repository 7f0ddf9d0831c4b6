//! Prints a turn of a conversation as it happens.

use std::collections::HashMap;

use superstep_core::Interrupt;
use superstep_studio::{Act, CallStatus, ChatCall, ChatItem, Happening, Transcript, TurnView};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::floor::Floor;
use crate::terminal::{ATTENTION, BAD, FAINT, GOOD, PLAIN, STRONG, Text, shorten};

#[derive(Default)]
pub(super) struct Voice {
    /// How much has been printed of each reply.
    spoken: HashMap<u32, usize>,
    /// How each call stood when it gave its result; `None` until then.
    calls: HashMap<u32, Option<CallStatus>>,
    floor: Floor<u32>,
}

/// Prints a turn that is stored.
pub(super) fn recall(turn: &TurnView) {
    Text::of(STRONG, "\n> ").and(PLAIN, &turn.message).print();
    let mut voice = Voice::default();
    for item in turn.items.iter().filter(|item| item.parent.is_none()) {
        voice.tell(item, 0);
        voice.floor.settle(|_| true);
    }
    turn.error.iter().for_each(|error| Text::of(BAD, format_args!("Failed: {error}")).print());
}

impl Voice {
    /// Prints until the run stops, and returns what it then waits for.
    pub(super) fn follow(
        mut self,
        mut transcript: Transcript,
        mut happenings: UnboundedReceiver<Happening>,
    ) -> Vec<Interrupt> {
        // What the turn did before this resume has been shown.
        for (item, _) in transcript.take_changes() {
            if let Act::Call(call) = &item.act {
                self.calls.insert(item.id, ending(call));
            }
        }
        while let Some(happening) = happenings.blocking_recv() {
            transcript.follow(&happening);
            transcript.take_changes().for_each(|(item, depth)| self.tell(item, depth));
            self.floor.settle(|reply| !transcript.is_streaming(*reply));
        }
        self.floor.settle(|_| true);
        transcript.waiting().to_vec()
    }

    fn tell(&mut self, item: &ChatItem, depth: usize) {
        let indent = "  ".repeat(depth + 1);
        let line = match &item.act {
            // What is said inside a tool comes back as that tool's result.
            Act::Reply(_) if depth > 0 => return,
            Act::Reply(reply) => return self.speak(item, &reply.text),
            Act::Transfer { to } => {
                Text::of(FAINT, format_args!("{indent}{} hands over to {to}", item.speaker))
            }
            Act::Silence => Text::of(FAINT, "(no answer)"),
            Act::Call(call) if call.is_transfer() && call.result.is_none() => return,
            Act::Call(call) => match self.calls.insert(item.id, ending(call)) {
                Some(before) if before == ending(call) => return,
                Some(_) if call.result.is_none() => return,
                _ => call_line(&indent, call),
            },
        };
        self.floor.clear();
        line.print();
    }

    fn speak(&mut self, item: &ChatItem, text: &str) {
        let spoken = self.spoken.insert(item.id, text.len()).unwrap_or(0);
        // A reply that shrinks has failed, and is being tried again.
        let Some(more) = text.get(spoken..).filter(|more| !more.is_empty()) else { return };
        let colon = if item.speaker.is_empty() { "" } else { ": " };
        self.floor.say(item.id, format!("{}{colon}", item.speaker), more);
    }
}

fn ending(call: &ChatCall) -> Option<CallStatus> {
    call.result.as_ref().map(|_| call.status)
}

fn call_line(indent: &str, call: &ChatCall) -> Text {
    let (style, mark) = match call.status {
        CallStatus::Running => (FAINT, "…"),
        CallStatus::Waiting => (ATTENTION, "?"),
        CallStatus::Stopped => (ATTENTION, "■"),
        CallStatus::Done => (GOOD, "✓"),
        CallStatus::Failed | CallStatus::Rejected => (BAD, "✗"),
    };
    let result = call.result.iter().map(|result| format!(" → {}", shorten(result)));
    Text::of(style, format_args!("{indent}{mark} "))
        .and(PLAIN, &call.tool)
        .and(FAINT, format_args!(" {}{}", shorten(&call.arguments), result.collect::<String>()))
}
