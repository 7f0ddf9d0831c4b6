//! One tool call, from its first request through the server's questions to its result.
//!
//! Each exchange is an effect of its own, and a question is one's definite result. So a run that
//! waits for a person has nothing in doubt, and a resumed one replays its way to the answer.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use superstep_agent::ToolOutput;
use superstep_core::schema::Schema;
use superstep_core::{Error, ErrorKind, Json, Result};
use superstep_graph::{Ctx, Effect};

use super::question::Question;
use super::reply::{Continuation, Reply, Request};
use super::session::Session;
use super::{McpServer, McpToolInfo};
use crate::effect::DEFAULT_TIMEOUT;

const MAX_EXCHANGES: usize = 50;

/// How a server's tools are called.
#[derive(Clone, Debug)]
pub(super) struct Rules {
    /// Without one, it follows from how the tool is marked.
    pub(super) effect: Option<Effect>,
    pub(super) timeout: Duration,
    pub(super) supplied: Schema,
}

impl Default for Rules {
    fn default() -> Self {
        Self { effect: None, timeout: DEFAULT_TIMEOUT, supplied: Schema::any() }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Marks {
    read_only: bool,
    idempotent: bool,
}

struct Call<'a> {
    ctx: &'a Ctx,
    server: &'a McpServer,
    /// `None` in an offline replay, which sends nothing.
    session: Option<Arc<Session>>,
    rules: &'a Rules,
    effect: Effect,
    first: Request,
    given: Vec<(Question, Json)>,
    /// How many of `given` the server has had since the call was last made from the start.
    used: usize,
}

impl McpServer {
    pub(super) async fn call(
        &self,
        ctx: &Ctx,
        rules: &Rules,
        tool: &str,
        arguments: Json,
    ) -> Result<ToolOutput> {
        let arguments = match arguments {
            Json::Object(arguments) => arguments,
            Json::Null => serde_json::Map::new(),
            _ => return Err(Error::new(ErrorKind::Tool, "the arguments must be an object")),
        };
        let (session, info) = self.reach(ctx, tool).await?;
        let marked = if info.read_only { Effect::None } else { Effect::Once };
        let effect = rules.effect.unwrap_or(marked);
        let can_repeat = effect != Effect::Once || (rules.effect.is_none() && info.idempotent);
        let (server, tool) = (self.name.clone(), tool.into());
        let first = Request { server, tool, arguments, answers: BTreeMap::new(), continues: None };
        let call =
            Call { ctx, server: self, session, rules, effect, first, given: vec![], used: 0 };
        call.run(can_repeat).await
    }

    /// How a tool is marked decides whether it may fire, so only a replay trusts a recording of that.
    async fn reach(&self, ctx: &Ctx, tool: &str) -> Result<(Option<Arc<Session>>, Marks)> {
        let mut reached = None;
        if !ctx.is_offline() {
            let (session, tools) = self.ready(|_| None).await?;
            let &McpToolInfo { read_only, idempotent, .. } = self.find(&tools, tool)?;
            reached = Some((Some(session), Marks { read_only, idempotent }));
        }
        let request = json!({ "server": self.name, "marks_of": tool });
        let marks = reached.as_ref().map(|(_, marks)| *marks).unwrap_or_default();
        let recorded = ctx.outside(request, |_| std::future::ready(Ok(marks))).await?;
        Ok(reached.unwrap_or((None, recorded)))
    }
}

impl Call<'_> {
    async fn run(mut self, can_repeat: bool) -> Result<ToolOutput> {
        let (mut request, mut cause) = (self.first.clone(), "it keeps asking".to_owned());
        for exchange in 0..MAX_EXCHANGES {
            request = match self.exchange(request).await? {
                Reply::Done(output) => return Ok(output),
                Reply::Supplied(value) => return Ok(ToolOutput::new(value)),
                Reply::Asks { questions, continuation } => self.answer(questions, continuation)?,
                Reply::Lost { why } => {
                    if !can_repeat && let Some(value) = self.ask_to_repeat(exchange, &why).await? {
                        return Ok(ToolOutput::new(value));
                    }
                    (self.used, cause) = (0, why);
                    self.first.clone()
                }
            };
        }
        // Permanent and in doubt, or a retry or the model would start it all again.
        let message = format!("no result after {MAX_EXCHANGES} exchanges: {cause}");
        let error = Error::new(ErrorKind::Tool, message).permanent();
        Err(if can_repeat { error } else { error.in_doubt() })
    }

    async fn exchange(&self, request: Request) -> Result<Reply> {
        let (server, session) = (self.server.clone(), self.session.clone());
        let limit = self.rules.timeout;
        let send = move |request: Request, key: String| {
            let (server, session) = (server.clone(), session.clone());
            async move {
                // A stored request can outlive an edit of the node's `connection`.
                if request.server != server.name {
                    let why = format!("the stored call is for the server `{}`", request.server);
                    return Err(Error::new(ErrorKind::Connection, why).definite());
                }
                let session =
                    session.ok_or_else(|| Error::msg("a replay sends nothing").definite())?;
                session.send(request, &key, limit).await.map_err(|error| match error.kind() {
                    ErrorKind::Connection if error.is_definite() => {
                        server.unusable(&error).definite()
                    }
                    ErrorKind::Connection => server.unusable(&error),
                    _ => error,
                })
            }
        };
        self.ctx.effect_with(self.effect, self.rules.supplied.clone(), request, send).await
    }

    fn answer(
        &mut self,
        questions: BTreeMap<String, Question>,
        continuation: Continuation,
    ) -> Result<Request> {
        let answers = questions.into_iter().map(|(name, it)| Ok((name, self.answer_to(it)?)));
        let answers: Result<_> = answers.collect();
        // With no ledger to bring it back to this call, the resumed run makes a new one.
        if let (Err(_), Effect::None, Continuation::Held(key), Some(session)) =
            (&answers, self.effect, &continuation, &self.session)
        {
            session.release(key);
        }
        Ok(Request { answers: answers?, continues: Some(continuation), ..self.first.clone() })
    }

    /// A call that is made again gets the answers already given, while it asks the same.
    fn answer_to(&mut self, question: Question) -> Result<Json> {
        if self.given.get(self.used).is_none_or(|(earlier, _)| *earlier != question) {
            let answer = question.ask(self.ctx, serde_json::to_value(&self.first)?)?;
            self.given.truncate(self.used);
            self.given.push((question, answer));
        }
        self.used += 1;
        Ok(self.given[self.used - 1].1.clone())
    }

    /// Gives the result, if a person supplies one instead.
    async fn ask_to_repeat(&self, exchange: usize, why: &str) -> Result<Option<Json>> {
        let why = format!(
            "the call that asked is gone ({why}). Sending it again repeats whatever the tool did \
             before it asked; your answer is kept"
        );
        let request = serde_json::to_value(&self.first)?;
        let ask = |ctx: Ctx| {
            let supplied = ctx.ask_about_unknown(request, &why, &self.rules.supplied);
            std::future::ready(supplied.map(Vec::from_iter))
        };
        // Recorded as a list, which keeps a result of `null` apart from none.
        Ok(self.ctx.task(&format!("lost-{exchange}"), ask).await?.pop())
    }
}
