//! A stand-in for a model that answers by rules, so that a graph runs with no key or network.

use std::time::Duration;

use async_trait::async_trait;
use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;
use serde_json::Map;
use superstep_core::schema::did_you_mean;
use superstep_core::{
    ChatModel, ChatRequest, Error, ErrorKind, Json, Message, ModelInfo, Result, Role, Stream,
    ToolCall,
};

use crate::{Expr, Scope, Template};

const DEFAULT_DELAY_MS: u64 = 15;
const VARIABLES: [&str; 8] =
    ["prompt", "instruction", "messages", "tools", "tool_results", "said", "schema", "match"];

/// How an agent is told of another's message.
const CONTEXT: &str = "For context: [";

pub(crate) struct Scripted {
    name: String,
    rules: Vec<Rule>,
    delay: Duration,
}

/// When to answer and with what.
#[derive(Clone, Deserialize)]
#[serde(try_from = "RuleFields")]
pub(crate) struct Rule(RuleFields);

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a rule")]
struct RuleFields {
    #[serde(default, rename = "match", deserialize_with = "pattern")]
    pattern: Option<Regex>,
    when: Option<Expr>,
    say: Option<Template>,
    #[serde(default)]
    call: IndexMap<String, Expr>,
    output: Option<Expr>,
}

fn pattern<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Regex>, D::Error> {
    Regex::new(&String::deserialize(deserializer)?).map(Some).map_err(serde::de::Error::custom)
}

impl TryFrom<RuleFields> for Rule {
    type Error = String;

    fn try_from(rule: RuleFields) -> Result<Self, String> {
        if rule.output.is_some() == (rule.say.is_some() || !rule.call.is_empty()) {
            return Err("a rule answers with `output`, or else with `say`, `call` or both".into());
        }
        let expressions = rule.when.iter().chain(rule.call.values()).chain(&rule.output);
        let reads = expressions.map(Expr::reads).chain(rule.say.iter().map(Template::reads));
        if let Some(name) = reads.flat_map(|reads| reads.unknown(&VARIABLES)).next() {
            return Err(format!("a rule cannot see `{name}`{}", did_you_mean(name, VARIABLES)));
        }
        Ok(Self(rule))
    }
}

impl Rule {
    /// The reply, if this rule applies.
    fn answer(&self, prompt: &str, scope: &Scope, earlier_calls: usize) -> Result<Option<Message>> {
        let Self(rule) = self;
        let mut groups = Map::new();
        if let Some(pattern) = &rule.pattern {
            let Some(found) = pattern.captures(prompt) else { return Ok(None) };
            for name in pattern.capture_names().flatten() {
                groups.insert(name.into(), found.name(name).map(|group| group.as_str()).into());
            }
        }
        let scope = scope.clone().with("match", Json::Object(groups));
        if !rule.when.as_ref().map_or(Ok(true), |when| when.test(&scope))? {
            return Ok(None);
        }
        let mut reply = Message::assistant(match (&rule.say, &rule.output) {
            (Some(say), _) => say.render(&scope)?,
            (_, Some(output)) => output.eval(&scope)?.to_string(),
            _ => String::new(),
        });
        for (number, (tool, arguments)) in (earlier_calls + 1..).zip(&rule.call) {
            let arguments = arguments.eval(&scope)?.to_string();
            reply.tool_calls.push(ToolCall::new(format!("call_{number}"), tool, arguments));
        }
        Ok(Some(reply))
    }
}

impl Scripted {
    pub(crate) fn new(name: &str, rules: Vec<Rule>, delay_ms: Option<u64>) -> Self {
        let delay = Duration::from_millis(delay_ms.unwrap_or(DEFAULT_DELAY_MS));
        Self { name: name.into(), rules, delay }
    }

    fn reply(&self, request: ChatRequest) -> Result<Message> {
        let ChatRequest { messages, tools, output, .. } = request;
        let last = |is: fn(&Message) -> bool| {
            messages.iter().rfind(|it| is(it)).map(|it| it.content.clone()).unwrap_or_default()
        };
        let (prompt, turn) =
            (last(is_prompt), messages.rsplit(is_prompt).next().unwrap_or_default());
        let earlier_calls = messages.iter().map(|message| message.tool_calls.len()).sum();
        let scope = Scope::new()
            .with("prompt", prompt.clone())
            .with("instruction", last(|it| it.role == Role::System))
            .with("tools", Vec::from_iter(tools.into_iter().map(|tool| tool.name)))
            .with("tool_results", tool_results(turn))
            .with("said", said(turn))
            .with("schema", output.map(|format| format.schema))
            .with("messages", messages);

        let failed = |what: String| {
            Error::new(ErrorKind::Model, format!("scripted model `{}`: {what}", self.name))
        };
        for (index, rule) in self.rules.iter().enumerate() {
            let answer = rule.answer(&prompt, &scope, earlier_calls);
            if let Some(reply) =
                answer.map_err(|error| failed(format!("rules[{index}]: {error}")))?
            {
                return Ok(reply);
            }
        }
        Err(failed("no rule applies; add one in superstep.json, or use a real model".into()))
    }
}

fn is_prompt(message: &Message) -> bool {
    message.role == Role::User && !message.content.starts_with(CONTEXT)
}

/// What each other agent last said.
fn said(turn: &[Message]) -> Json {
    let quotes = turn.iter().filter(|message| message.role == Role::User).filter_map(|account| {
        let (agent, rest) = account.content.strip_prefix(CONTEXT)?.split_once("] ")?;
        Some((agent, rest.strip_prefix("said: ")?.strip_suffix('.')?))
    });
    quotes.collect()
}

/// Each tool's latest result: JSON if it is that, else text.
fn tool_results(turn: &[Message]) -> Json {
    let results = turn.iter().filter(|message| message.role == Role::Tool).filter_map(|result| {
        let value =
            serde_json::from_str(&result.content).unwrap_or_else(|_| Json::from(&*result.content));
        Some((result.name.clone()?, value))
    });
    results.collect()
}

#[async_trait]
impl ChatModel for Scripted {
    fn info(&self) -> ModelInfo {
        ModelInfo { provider: "scripted".into(), model: self.name.clone() }
    }

    async fn stream(&self, request: ChatRequest) -> Result<Stream<Message>> {
        let (reply, delay) = (self.reply(request)?, self.delay);
        Ok(Stream::new(async_stream::stream! {
            for word in reply.content.split_inclusive(' ') {
                if !delay.is_zero() {
                    tokio::time::sleep(delay).await;
                }
                yield Ok(Message::assistant(word));
            }
            let reason = if reply.tool_calls.is_empty() { "stop" } else { "tool_calls" };
            yield Ok(Message { finish_reason: Some(reason.into()), ..Message::calling(reply.tool_calls) });
        }))
    }
}
