//! An agent with no model: a tutor whose explanation suits the run's `Audience`.
//!
//! `cargo run --example tutor -- superstep expert`

use superstep::prelude::*;
use superstep::{AgentContext, AgentInput};

/// This agent's own option. Other agents in the run ignore it.
#[derive(Clone, Copy)]
enum Audience {
    Beginner,
    Expert,
}

/// Each concept, for a beginner and for an expert.
const LESSONS: [(&str, &str, &str); 2] = [
    (
        "superstep",
        "One round of a graph: every node that has something to do does it, side by side.",
        "A bulk-synchronous step: ready nodes run concurrently, and updates apply at the barrier.",
    ),
    (
        "idempotency",
        "Asking twice has the same result as asking once, so a retry cannot pay twice.",
        "The receiver deduplicates on a key that is stable across attempts and unique per visit.",
    ),
];

struct Tutor;

impl Agent for Tutor {
    fn name(&self) -> &str {
        "tutor"
    }

    fn description(&self) -> &str {
        "Explains a concept of agent graphs."
    }

    fn run(&self, input: AgentInput, options: AgentContext) -> Stream<AgentEvent> {
        let question =
            input.messages.last().map(|it| it.content.to_lowercase()).unwrap_or_default();
        let lesson = LESSONS.iter().find(|(concept, ..)| question.contains(concept));
        let text = match (lesson, options.option()) {
            (Some((.., expert)), Some(Audience::Expert)) => expert,
            (Some((_, beginner, _)), _) => beginner,
            (None, _) => "Ask me about a superstep, or about idempotency.",
        };
        Stream::once(match input.streaming {
            true => {
                AgentEvent::stream(Stream::iter(text.split_inclusive(' ').map(Message::assistant)))
            }
            false => AgentEvent::message(Message::assistant(text)),
        })
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let question = arguments.next().unwrap_or_else(|| "What is a superstep?".to_owned());
    let is_expert = arguments.next().is_some_and(|audience| audience == "expert");
    let audience = if is_expert { Audience::Expert } else { Audience::Beginner };

    let mut events = Runner::new(Tutor)?.query(question, RunOptions::new().option(audience));
    while let Some(mut event) = events.next().await {
        if let Some(message) = event.take_message().await? {
            println!("{}: {}", event.agent, message.content);
        }
    }
    events.finish().await.map(drop)
}
