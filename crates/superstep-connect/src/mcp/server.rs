//! A named server, and the sessions that all runs in this process share.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use superstep_core::schema::did_you_mean;
use superstep_core::{Error, Json, Result};

use super::failure::unreachable;
use super::launch::Launch;
use super::session::Session;
use crate::Connections;
use crate::mcp_entry::McpEntry;
use crate::scrub::Scrubber;

/// For starting and listing. A first `npx` has a package to download.
const START_TIMEOUT: Duration = Duration::from_secs(60);

type Slot = Arc<tokio::sync::Mutex<Option<Arc<Session>>>>;

/// By workspace and name, since `superstep.json` is read afresh for each run.
static SESSIONS: LazyLock<Mutex<HashMap<(PathBuf, String), Slot>>> = LazyLock::new(Mutex::default);

/// An MCP server. It is started on first use, then shared, and started again if it has died or
/// its settings or secrets have changed.
#[derive(Clone)]
pub struct McpServer {
    pub(super) name: String,
    entry: Arc<McpEntry>,
    folder: PathBuf,
}

/// What a server says of one of its tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct McpToolInfo {
    /// What it is called by.
    pub name: String,
    /// A name for people.
    pub title: Option<String>,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Json,
    /// The JSON Schema of its structured result.
    pub output_schema: Option<Json>,
    /// Whether it is marked as changing nothing.
    pub read_only: bool,
    /// Whether it is marked as changing nothing more when it is repeated.
    pub idempotent: bool,
}

impl Connections {
    /// The MCP server of that name. Nothing is started or sent.
    pub fn mcp(&self, name: &str) -> Result<McpServer> {
        let entry = Arc::new(self.mcp_entry(name)?.clone());
        Ok(McpServer { name: name.into(), entry, folder: self.folder().into() })
    }
}

impl McpServer {
    /// Asks it for its tools, starting it if need be.
    pub async fn tools(&self) -> Result<Vec<McpToolInfo>> {
        Ok(self.ready(|_| None).await?.1.to_vec())
    }

    /// Ends its session and process, once the calls in progress are over.
    pub async fn stop(&self) {
        self.slot().lock().await.take();
    }

    /// A session and its tools. Unless they are `known`, listing them shows that it still answers,
    /// so that a call is not put in doubt by a server that was gone before it was sent.
    pub(super) async fn ready(
        &self,
        known: fn(&Session) -> Option<Arc<[McpToolInfo]>>,
    ) -> Result<(Arc<Session>, Arc<[McpToolInfo]>)> {
        let mut silent = None;
        loop {
            let (session, is_new) = self.session(silent.take()).await?;
            let listed = match known(&session) {
                Some(tools) => Ok(tools),
                None => in_time(session.list()).await,
            };
            match listed {
                Ok(tools) => return Ok((session, tools)),
                Err(error) if is_new => return Err(self.unusable(&error)),
                Err(_) => silent = Some(session),
            }
        }
    }

    /// The shared session, and whether it is fresh. A `silent` one is replaced.
    async fn session(&self, silent: Option<Arc<Session>>) -> Result<(Arc<Session>, bool)> {
        let (launch, scrubber) = Launch::of(&self.entry, &self.folder).await?;
        let slot = self.slot();
        let mut slot = slot.lock().await;
        let is_silent = |session| silent.as_ref().is_some_and(|it| Arc::ptr_eq(it, session));
        if let Some(session) = &*slot
            && session.launch == launch
            && session.is_alive()
            && !is_silent(session)
        {
            return Ok((Arc::clone(session), silent.is_some()));
        }
        *slot = None;
        let opened = in_time(Session::open(launch, scrubber)).await;
        let session = Arc::new(opened.map_err(|error| self.unusable(&error))?);
        Ok((Arc::clone(slot.insert(session)), true))
    }

    pub(super) fn find<'a>(&self, tools: &'a [McpToolInfo], name: &str) -> Result<&'a McpToolInfo> {
        tools.iter().find(|tool| tool.name == name).ok_or_else(|| {
            let hint = did_you_mean(name, tools.iter().map(|tool| &tool.name));
            unreachable(format!("the MCP server `{}` has no tool `{name}`{hint}", self.name))
        })
    }

    pub(super) fn unusable(&self, error: &Error) -> Error {
        let advice = "check the server and its entry in superstep.json, then resume the run";
        let (name, why) = (&self.name, error.message());
        unreachable(format!("the MCP server `{name}`: {why}; {advice}"))
    }

    fn slot(&self) -> Slot {
        Arc::clone(SESSIONS.lock().entry((self.folder.clone(), self.name.clone())).or_default())
    }
}

async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| unreachable(format!("it did not answer within {START_TIMEOUT:?}"));
    tokio::time::timeout(START_TIMEOUT, work).await.map_err(silent)?
}

impl McpToolInfo {
    pub(super) fn read(tool: rmcp::model::Tool, scrubber: &Scrubber) -> Self {
        let schema = |schema| scrubber.json(Json::Object(Arc::unwrap_or_clone(schema)));
        let hints = tool.annotations.unwrap_or_default();
        Self {
            name: tool.name.into(),
            title: tool.title.or(hints.title).map(|title| scrubber.text(title)),
            description: scrubber.text(tool.description.unwrap_or_default().into()),
            input_schema: schema(tool.input_schema),
            output_schema: tool.output_schema.map(schema),
            read_only: hints.read_only_hint == Some(true),
            idempotent: hints.idempotent_hint == Some(true),
        }
    }
}
