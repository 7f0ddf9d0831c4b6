//! Agents to build teams from, and ways to read their events.

use std::sync::Arc;

use serde_json::json;
use superstep_agent::*;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

type Script = dyn Fn(AgentInput, AgentContext) -> Result<Vec<AgentEvent>> + Send + Sync;

struct Scripted(String, Box<Script>);

impl Agent for Scripted {
    fn name(&self) -> &str {
        &self.0
    }

    fn description(&self) -> &str {
        "Follows a script."
    }

    fn run(&self, input: AgentInput, options: AgentContext) -> Stream<AgentEvent> {
        match (self.1)(input, options) {
            Ok(events) => Stream::iter(events),
            Err(error) => Stream::once(AgentEvent::error(error)),
        }
    }
}

/// A hand-written agent.
pub(crate) fn scripted(
    name: &str,
    script: impl Fn(AgentInput, AgentContext) -> Result<Vec<AgentEvent>> + Send + Sync + 'static,
) -> AgentDef {
    Scripted(name.into(), Box::new(script)).into()
}

pub(crate) fn says(text: impl Into<String>) -> AgentEvent {
    AgentEvent::message(Message::assistant(text))
}

/// Says its own name.
pub(crate) fn speaker(name: &'static str) -> AgentDef {
    scripted(name, move |_, _| Ok(vec![says(name)]))
}

/// Says its own name, with an action.
pub(crate) fn actor(name: &'static str, action: Action) -> AgentDef {
    scripted(name, move |_, _| Ok(vec![says(name).with_action(action.clone())]))
}

/// Says its own name, and keeps the text of each input.
pub(crate) fn listener(name: &'static str, heard: &Seen<Vec<String>>) -> AgentDef {
    let heard = heard.clone();
    scripted(name, move |input, _| {
        heard.lock().push(input.messages.into_iter().map(|message| message.content).collect());
        Ok(vec![says(name)])
    })
}

/// Asks a person, and says the answer.
pub(crate) fn asker(name: &'static str) -> AgentDef {
    scripted(name, move |_, options| Ok(vec![says(options.ctx().ask::<String>(name)?)]))
}

pub(crate) fn failing(name: &str) -> AgentDef {
    scripted(name, |_, _| Err(Error::msg("broke")))
}

pub(crate) fn chat(model: &Replies) -> ChatModelAgent {
    Chat::new(model.clone())
}

pub(crate) fn transfer_to(agent: &str) -> Message {
    calling(&[(TRANSFER_TOOL, &json!({ "agent_name": agent }).to_string())])
}

pub(crate) fn runner(agent: impl Into<AgentDef>) -> Runner {
    Runner::new(agent).unwrap().store(Arc::new(MemoryStore::new()))
}

pub(crate) fn start(runner: &Runner) -> Events {
    runner.query("hi", RunOptions::new().id("run"))
}

pub(crate) async fn resume(runner: &Runner, resume: Resume) -> Events {
    runner.resume("run", resume, RunOptions::new()).await.unwrap()
}

pub(crate) async fn waiting(events: Events) -> Vec<Interrupt> {
    let error = events.finish().await.unwrap_err();
    assert!(error.is_interrupt(), "{error:?}");
    error.interrupts().to_vec()
}

/// Each event as `path: what [action] !error`, with `~` before a stream.
pub(crate) async fn lines(mut events: Events) -> Vec<String> {
    let mut lines = Vec::new();
    while let Some(mut event) = events.next().await {
        assert_eq!(event.path.last(), Some(&event.agent));
        let mut parts = vec![format!("{}:", event.path.join(">"))];
        parts.extend(matches!(event.output, Some(AgentOutput::Stream(_))).then(|| "~".into()));
        match event.take_message().await {
            Ok(Some(message)) => {
                parts.push(message.content);
                parts.extend(message.tool_calls.iter().map(|call| format!("{}()", call.name)));
            }
            Ok(None) => {}
            Err(error) => parts.push(format!("!{:?}", error.kind())),
        }
        if let Some(AgentOutput::Custom(value)) = &event.output {
            parts.push(value.to_string());
        }
        parts.extend(event.action.map(|action| match action {
            Action::Interrupted(all) => {
                format!("[waits at {}]", Vec::from_iter(all.iter().map(|it| &*it.node)).join(", "))
            }
            other => format!("[{other:?}]"),
        }));
        parts.extend(event.error.map(|error| format!("!{:?}", error.kind())));
        parts.retain(|part| !part.is_empty());
        lines.push(parts.join(" "));
    }
    lines
}

pub(crate) async fn run(agent: impl Into<AgentDef>) -> Vec<String> {
    lines(start(&runner(agent))).await
}

/// The text of each message in the model's nth request.
pub(crate) fn sent(model: &Replies, request: usize) -> Vec<String> {
    model.requests.lock()[request].messages.iter().map(|it| it.content.clone()).collect()
}

pub(crate) fn offered(model: &Replies, request: usize) -> Vec<String> {
    model.requests.lock()[request].tools.iter().map(|tool| tool.name.clone()).collect()
}
