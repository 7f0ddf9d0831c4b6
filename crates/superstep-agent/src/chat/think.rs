//! The `model` node of an agent's loop.

use std::sync::Arc;

use superstep_core::{ChatOptions, ChatRequest, Error, ErrorKind, Json, Message, Result, ToolInfo};
use superstep_graph::{Ctx, Effect, field};

use super::draft::Draft;
use super::opening::attach;
use super::react::React;
use crate::agentic::APPROVED;
use crate::desk::{Desk, Passed};
use crate::runner::{Link, Voice};
use crate::{AgentEvent, AgentInput, Conversation, Said};

#[derive(Clone, Copy)]
enum Moment {
    BeforeModel,
    AfterModel,
}

impl React {
    pub(super) async fn think(self: Arc<Self>, passed: Passed, ctx: Ctx) -> Result<Passed> {
        let desk = ctx.state::<Desk>()?;
        let mut draft = Draft::new(&desk);
        let (instruction, iterations) = match passed {
            Passed::Results(results) => {
                Link::safe_point(&ctx, &desk, |cancel| cancel.after_tools)?;
                draft.news = results;
                (desk.instruction.clone(), desk.iterations)
            }
            Passed::Reply(message) => {
                draft.news.push(*message);
                (desk.instruction.clone(), desk.iterations)
            }
            Passed::Brief(brief) => {
                (self.open(brief.messages, &brief.history, &mut draft, &desk, &ctx)?, 0)
            }
            Passed::Turn(_) => {
                Link::safe_point(&ctx, &desk, |_| true)?;
                (self.open(desk.opening.clone(), &desk.history, &mut draft, &desk, &ctx)?, 0)
            }
        };
        let limit = self.own.max_iterations;
        if iterations >= limit {
            let message = format!(
                "the model was still calling tools at its limit of {limit}; raise `max_iterations` if it needs more"
            );
            return Err(Error::new(ErrorKind::MaxIterations, message));
        }

        let prepared = self.prepared(&instruction, &desk, &ctx).await?;
        let mut tools = match &desk.offered {
            Some(offered) => offered.clone(),
            None => Arc::clone(&prepared.toolbox).resolved(&ctx).await?.infos(),
        };
        self.rewrite(Moment::BeforeModel, &mut draft, &mut tools, &ctx).await?;
        let instruction = prepared.instruction.as_ref().unwrap_or(&instruction);
        let request = || {
            let system = instruction.iter().map(Message::system);
            let messages = system.chain(draft.messages().cloned()).collect();
            let mut request = self.own.caller.request(messages, &ctx);
            Link::options::<ChatOptions>(&ctx, &desk).for_each(|it| request.options.overlay(it));
            ChatRequest { tools: tools.clone(), ..request }
        };
        let voice = Voice::of(&ctx, &desk);
        let mut reply = self.usable_reply(request, &draft, &ctx, &voice).await?;
        draft.make_ids_unique(&mut reply);
        if !ctx.is_streaming() {
            voice.say(|| AgentEvent::message(reply.clone()));
        }
        draft.news.push(reply);
        self.rewrite(Moment::AfterModel, &mut draft, &mut tools, &ctx).await?;

        let reply = draft.messages().last().cloned().unwrap_or_default();
        self.record(std::slice::from_ref(&reply), &desk, &ctx)?;
        draft.store(&ctx)?;
        ctx.update(field!(Desk.iterations).set(iterations + 1))?;
        if reply.tool_calls.is_empty() {
            ctx.update(field!(Desk.answer).set(Some(reply.clone())))?;
        }
        Ok(Passed::Reply(Box::new(reply)))
    }

    /// Begins the conversation, now that the agent has control, and gives the instruction.
    fn open(
        &self,
        first: Vec<Message>,
        before: &[Said],
        draft: &mut Draft<'_>,
        desk: &Desk,
        ctx: &Ctx,
    ) -> Result<Option<String>> {
        let (name, opening) = (&desk.seat.agent, &self.own.opening);
        let input = AgentInput {
            messages: self.reading.of(first, &[before, &desk.said].concat(), name)?,
            streaming: ctx.is_streaming(),
            values: desk.visible_values(),
        };
        let instruction = opening.instruction(&input, ctx)?.or_else(|| desk.instruction.clone());
        let (written, parts) = opening.written(&input, ctx)?;
        let is_written = written.is_some();
        let mut messages = written.unwrap_or(input.messages);
        attach(&mut messages, parts);
        if is_written {
            // A prompt stands for what came before the agent, not for what its own team has said.
            messages.extend(desk.said.iter().map(|said| said.as_read_by(name)));
        }
        draft.adopt(messages);
        *desk.prepared.lock() = None;
        if instruction != desk.instruction {
            ctx.update(field!(Desk.instruction).set(instruction.clone()))?;
        }
        Ok(instruction)
    }

    async fn rewrite(
        &self,
        moment: Moment,
        draft: &mut Draft<'_>,
        tools: &mut Vec<ToolInfo>,
        ctx: &Ctx,
    ) -> Result<()> {
        let handlers = &self.own.caller.handlers;
        if handlers.is_empty() {
            return Ok(());
        }
        let mut view =
            Conversation { messages: draft.messages().cloned().collect(), tools: tools.clone() };
        for handler in handlers {
            match moment {
                Moment::BeforeModel => handler.before_model(&mut view, ctx).await?,
                Moment::AfterModel => handler.after_model(&mut view, ctx).await?,
            }
        }
        draft.adopt(view.messages);
        if view.tools != *tools {
            ctx.update(field!(Desk.offered).set(Some(view.tools.clone())))?;
            *tools = view.tools;
        }
        Ok(())
    }

    /// An answer is checked here, and not at the end, so that a retry or a resume asks again.
    async fn usable_reply(
        self: &Arc<Self>,
        request: impl Fn() -> ChatRequest,
        draft: &Draft<'_>,
        ctx: &Ctx,
        voice: &Voice<'_>,
    ) -> Result<Message> {
        let caller = &self.own.caller;
        let is_approval =
            |message: &Message| message.extra.get(APPROVED) == Some(&Json::Bool(true));
        let mut results = draft.news.iter().rev().take_while(|it| it.tool_call_id.is_some());
        let reply = match results.any(is_approval) {
            true => Box::pin(self.reply_once(request(), ctx, voice)).await?,
            false => caller.reply(request(), ctx, voice).await?,
        };
        if !reply.tool_calls.is_empty() {
            let cut = "the model ran out of tokens in the middle of a tool call";
            let is_cut = reply.finish_reason.as_deref() == Some("length");
            return if is_cut { Err(Error::new(ErrorKind::Model, cut)) } else { Ok(reply) };
        }
        let reply = caller.repaired(reply, request, ctx, voice).await?;
        if !self.own.takes_cut_replies && caller.output.is_none() {
            caller.require_whole(&reply)?;
        }
        Ok(reply)
    }

    /// Sending an approval makes the provider call its tool, which must not happen twice.
    async fn reply_once(
        self: &Arc<Self>,
        request: ChatRequest,
        ctx: &Ctx,
        voice: &Voice<'_>,
    ) -> Result<Message> {
        let (react, inner) = (Arc::clone(self), ctx.clone());
        let send = move |request, _| {
            let (react, ctx) = (Arc::clone(&react), inner.clone());
            async move {
                let caller = &react.own.caller;
                caller.attempt(&caller.model, request, &ctx, &Voice::SILENT).await.0
            }
        };
        let reply: Message = ctx.effect(Effect::Once, request, send).await?;
        if ctx.is_streaming() {
            voice.say(|| AgentEvent::message(reply.clone()));
        }
        Ok(reply)
    }
}
