//! A model's tool calls with their results, as later turns remember them.

use superstep_core::Message;

use super::view::ChatCall;

const NOT_MADE: &str = "This call was not made.";
const CUT_OFF: &str =
    "This call was begun but gave no result, so it may or may not have taken effect.";

pub(super) struct Round {
    request: Message,
    outcomes: Vec<Outcome>,
}

#[derive(Clone)]
enum Outcome {
    NotMade,
    /// With a line for each call that gave a result inside it.
    Begun(String),
    Answered(Box<Message>),
}

impl Round {
    pub(super) fn new(speaker: String, request: Message) -> Self {
        let outcomes = vec![Outcome::NotMade; request.tool_calls.len()];
        let request = Message { name: Some(speaker), usage: None, logprobs: Vec::new(), ..request };
        Self { request, outcomes }
    }

    pub(super) fn begin(&mut self, call: usize) {
        if !matches!(self.outcomes[call], Outcome::Begun(_)) {
            self.outcomes[call] = Outcome::Begun(String::new());
        }
    }

    /// Should the call give no result, a model that is not told of this may have it done again.
    pub(super) fn did_inside(&mut self, call: usize, inner: &ChatCall) {
        if let Outcome::Begun(done) = &mut self.outcomes[call] {
            let (tool, arguments) = (&inner.tool, &inner.arguments);
            let result = inner.result.as_deref().unwrap_or_default();
            *done +=
                &format!("\nInside it, `{tool}` was called with {arguments} and gave: {result}");
        }
    }

    /// The model must remember the call that was made, not the one that it asked for.
    pub(super) fn edit(&mut self, call: usize, arguments: String) {
        self.request.tool_calls[call].arguments = arguments;
    }

    pub(super) fn answer(&mut self, call: usize, result: Message) {
        self.outcomes[call] = Outcome::Answered(Box::new(result));
    }

    /// The request, then one result for each call, as providers insist.
    pub(super) fn messages(&self) -> impl Iterator<Item = Message> {
        let calls = self.request.tool_calls.iter().zip(&self.outcomes);
        let results = calls.map(|(call, outcome)| match outcome {
            Outcome::NotMade => Message::tool_result(call, NOT_MADE),
            Outcome::Begun(done) => Message::tool_result(call, format!("{CUT_OFF}{done}")),
            Outcome::Answered(result) => Message::clone(result),
        });
        std::iter::once(self.request.clone()).chain(results)
    }
}
