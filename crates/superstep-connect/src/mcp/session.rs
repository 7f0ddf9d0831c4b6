//! A live connection to a server.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ElicitResult, ProtocolVersion};
use superstep_core::{Error, ErrorKind, Json, Result};
use tokio::sync::oneshot;

use super::McpToolInfo;
use super::failure::{explain, with_last_words};
use super::launch::{Launch, Service};
use super::process::Process;
use super::question::Question;
use super::reply::{Continuation, Reply, Request};
use crate::scrub::Scrubber;

/// Dropping it tells the server that the call is cancelled.
type OpenCall = BoxFuture<'static, Result<CallToolResponse, ServiceError>>;

pub(super) struct Session {
    pub(super) launch: Launch,
    service: Service,
    process: Option<Process>,
    scrubber: Scrubber,
    /// An older server's question does not say which call it is from, so calls take turns.
    turn: Option<tokio::sync::Mutex<()>>,
    /// Calls that wait for an answer. They give up their turn meanwhile.
    held: Mutex<HashMap<String, (OpenCall, oneshot::Sender<ElicitResult>)>>,
    listed: Mutex<Option<Arc<[McpToolInfo]>>>,
}

impl Session {
    pub(super) async fn open(launch: Launch, scrubber: Scrubber) -> Result<Self> {
        let (service, process) = launch.connect(&scrubber).await?;
        let is_older = (service.peer_info())
            .is_none_or(|server| server.protocol_version != ProtocolVersion::V_2026_07_28);
        let turn = (is_older && !launch.parallel).then(Default::default);
        let (held, listed) = Default::default();
        Ok(Self { launch, service, process, scrubber, turn, held, listed })
    }

    pub(super) fn is_alive(&self) -> bool {
        !self.service.is_transport_closed() && self.process.as_ref().is_none_or(Process::is_running)
    }

    /// The last listing, unless the server has said that it changed.
    pub(super) fn listed(&self) -> Option<Arc<[McpToolInfo]>> {
        let has_changed = self.service.service().tools_changed.load(Ordering::Relaxed);
        self.listed.lock().clone().filter(|_| !has_changed)
    }

    pub(super) async fn list(&self) -> Result<Arc<[McpToolInfo]>> {
        self.service.service().tools_changed.store(false, Ordering::Relaxed);
        let tools = self.explained(self.service.list_all_tools().await).await?;
        let tools = tools.into_iter().map(|tool| McpToolInfo::read(tool, &self.scrubber));
        Ok(Arc::clone(self.listed.lock().insert(tools.collect())))
    }

    /// One exchange. If it ends in a question on an open call, that call is held under `key`.
    pub(super) async fn send(&self, request: Request, key: &str, limit: Duration) -> Result<Reply> {
        let _turn = match &self.turn {
            Some(turn) => Some(turn.lock().await),
            None => None,
        };
        let mut questions = self.service.service().questions();
        let is_continued = matches!(request.continues, Some(Continuation::State(_)));
        let Some((mut call, is_answered)) = self.begin(request)? else {
            return Ok(Reply::Lost { why: "its session has ended".into() });
        };
        let response = tokio::select! {
            biased;
            response = &mut call => response,
            Some((asked, answer)) = questions.recv() => {
                let questions = [(String::new(), Question::read(asked, &self.scrubber)?)].into();
                self.held.lock().insert(key.into(), (call, answer));
                return Ok(Reply::Asks { questions, continuation: Continuation::Held(key.into()) });
            }
            () = tokio::time::sleep(limit) => {
                return Err(Error::new(ErrorKind::Timeout, format!("no result within {limit:?}")));
            }
        };
        let is_refused = matches!(response, Err(ServiceError::McpError(_)));
        match self.explained(response).await.and_then(|it| Reply::read(it, &self.scrubber)) {
            // The server gave up waiting, or no longer accepts the state that it handed out.
            Err(error) if !is_answered || (is_continued && is_refused && error.is_definite()) => {
                Ok(Reply::Lost { why: error.message().into() })
            }
            reply => reply,
        }
    }

    /// Cancels a held call.
    pub(super) fn release(&self, key: &str) {
        self.held.lock().remove(key);
    }

    /// The call to wait for, and whether the server is still there to take the request's answers.
    fn begin(&self, request: Request) -> Result<Option<(OpenCall, bool)>> {
        let mut params = CallToolRequestParams::new(request.tool);
        params.arguments = Some(request.arguments);
        match request.continues {
            Some(Continuation::Held(key)) => {
                let answer = request.answers.into_values().next().unwrap_or(Json::Null);
                let answer: ElicitResult = serde_json::from_value(answer)?;
                let Some((mut call, reply)) = self.held.lock().remove(&key) else {
                    return Ok(None);
                };
                return Ok(Some(match (&mut call).now_or_never() {
                    Some(ended) => (std::future::ready(ended).boxed(), false),
                    None => (call, reply.send(answer).is_ok()),
                }));
            }
            Some(Continuation::State(state)) => {
                params.request_state = state;
                params.input_responses = Some(request.answers).filter(|it| !it.is_empty());
            }
            None => {}
        }
        let peer = self.service.peer().clone();
        Ok(Some((async move { peer.call_tool_once(params).await }.boxed(), true)))
    }

    async fn explained<T>(&self, result: Result<T, ServiceError>) -> Result<T> {
        match result.map_err(|error| explain(&error, &self.scrubber)) {
            Ok(value) => Ok(value),
            Err(error) => Err(with_last_words(error, self.process.as_ref(), &self.scrubber).await),
        }
    }
}
