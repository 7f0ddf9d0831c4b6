//! An agent's loop, as a graph: `model`, then `tools` and back, or `answer`.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use superstep_core::{ChatOptions, Component, Data, Error, ErrorKind, Json, Message, Result};
use superstep_graph::{Ctx, Effect, Graph, NodeDef, field, node, try_map};

use crate::Tools;
use crate::agentic::APPROVED;
use crate::caller::Caller;
use crate::chat::Read;
use crate::tools::Toolbox;

/// The key under which an agent [notes](Ctx::noted) its tools' latest good results, by tool name.
pub const TOOL_RESULTS: &str = "tool_results";

#[derive(Clone, Default, Serialize, Deserialize)]
struct Conversation {
    messages: Vec<Message>,
    iterations: u32,
    tool_results: BTreeMap<String, Json>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Answer<O> {
    output: O,
    tool_results: BTreeMap<String, Json>,
}

struct Agent<O> {
    caller: Caller,
    max_iterations: u32,
    read: Read<O>,
}

pub(crate) fn agent<O: Data>(
    mut caller: Caller,
    tools: Tools,
    max_iterations: u32,
    read: Read<O>,
) -> NodeDef<Vec<Message>, O> {
    caller.offered = Some(tools.clone().into_toolbox());
    let agent = Arc::new(Agent { caller, max_iterations, read });
    let thinker = Arc::clone(&agent);

    let mut graph = Graph::<Vec<Message>, Answer<O>, _>::with_state("agent", Conversation::default);
    graph.internal().max_steps(u32::MAX);
    let (start, end) = (graph.start(), graph.end());
    let think = node(move |news: Vec<Message>, ctx: Ctx| Arc::clone(&thinker).think(news, ctx));
    let model = graph.add("model", think.implementation("model").accepts::<ChatOptions>());
    let tools = graph.add(
        "tools",
        tools.node(|toolbox| {
            node(move |reply: Message, ctx: Ctx| act(Arc::clone(&toolbox), reply, ctx))
        }),
    );
    let finish = try_map(move |reply, ctx| {
        let tool_results = ctx.state::<Conversation>()?.tool_results.clone();
        Ok(Answer { output: (agent.read)(&agent.caller, reply)?, tool_results })
    });
    let answer = graph.add("answer", finish.component(Component::Passthrough, "answer"));
    graph.edge(start, model).edge(tools, model).edge(answer, end);
    graph.branch(model).when(|reply, _| reply.tool_calls.is_empty(), answer).otherwise(tools);

    node(graph).component(Component::Agent, "agent").map_output(|answer: Answer<O>, ctx| {
        ctx.note(TOOL_RESULTS, Json::from_iter(answer.tool_results));
        Ok(answer.output)
    })
}

impl<O: Data> Agent<O> {
    async fn think(self: Arc<Self>, mut news: Vec<Message>, ctx: Ctx) -> Result<Message> {
        let so_far = ctx.state::<Conversation>()?;
        if so_far.iterations >= self.max_iterations {
            let limit = self.max_iterations;
            let message = format!(
                "the model was still calling tools after {limit} turns; raise `max_iterations` if it needs more"
            );
            return Err(Error::new(ErrorKind::MaxIterations, message));
        }
        let conversation = || [&*so_far.messages, &news].concat();
        let request = self.caller.request(conversation(), &ctx).await?;
        // Sending an approval makes the provider call its tool, which must not happen twice.
        let mut reply =
            if news.iter().any(|message| message.extra.get(APPROVED) == Some(&Json::Bool(true))) {
                let (agent, inner) = (Arc::clone(&self), ctx.clone());
                let send = move |request, _| {
                    let (agent, ctx) = (Arc::clone(&agent), inner.clone());
                    async move { agent.caller.reply(request, &ctx).await }
                };
                ctx.effect(Effect::Once, request, send).await?
            } else {
                self.caller.reply(request, &ctx).await?
            };
        if reply.tool_calls.is_empty() {
            // Checked here, so that a retry or a resume asks the model again.
            reply = self.caller.repaired(reply, conversation, &ctx).await?;
            (self.read)(&self.caller, reply.clone())?;
        } else if reply.finish_reason.as_deref() == Some("length") {
            return Err(Error::new(
                ErrorKind::Model,
                "the model ran out of tokens in the middle of a tool call",
            ));
        }
        make_ids_unique(&mut reply, &so_far);
        news.push(reply.clone());
        ctx.update(field!(Conversation.messages).merge(news))?;
        ctx.update(field!(Conversation.iterations).set(so_far.iterations + 1))?;
        Ok(reply)
    }
}

async fn act(toolbox: Arc<Toolbox>, reply: Message, ctx: Ctx) -> Result<Vec<Message>> {
    let (mut messages, mut results) = (Vec::new(), BTreeMap::new());
    for answered in toolbox.run(reply, ctx.clone(), |_| None).await? {
        results.extend(answered.message.name.clone().zip(answered.value.map(|[value]| value)));
        messages.push(answered.message);
    }
    ctx.update(field!(Conversation.tool_results).merge(results))?;
    Ok(messages)
}

/// Providers leave ids out and repeat them, but results and interrupts are told apart by id.
fn make_ids_unique(reply: &mut Message, so_far: &Conversation) {
    let earlier = so_far.messages.iter().flat_map(|message| &message.tool_calls);
    let mut taken: HashSet<String> =
        earlier.map(|call| call.id.clone()).chain([String::new()]).collect();
    for call in &mut reply.tool_calls {
        call.index = None;
        let mut number = taken.len();
        while !taken.insert(call.id.clone()) {
            call.id = format!("call_{number}");
            number += 1;
        }
    }
}
