//! An entry of `superstep.json` with its secrets read, and reaching the server that it names.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use http::{HeaderName, HeaderValue};
use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use superstep_core::Result;

use super::failure::{explain_start, unreachable, with_last_words};
use super::process::{Invocation, Process};
use super::question::Listener;
use crate::client;
use crate::mcp_entry::{McpEntry, McpTransport, Variable};
use crate::scrub::Scrubber;

/// Tries at reading on after a reply's stream broke, before the server counts as gone.
const STREAM_RECONNECTS: usize = 2;

pub(super) type Service = RunningService<RoleClient, Listener>;

/// Equal launches can share a session.
#[derive(PartialEq)]
pub(super) struct Launch {
    target: Target,
    pub(super) parallel: bool,
}

#[derive(PartialEq)]
enum Target {
    Stdio(Invocation),
    Http { url: String, headers: HashMap<HeaderName, HeaderValue> },
}

impl Launch {
    pub(super) async fn of(entry: &McpEntry, folder: &Path) -> Result<(Self, Scrubber)> {
        let mut scrubber = Scrubber::default();
        let target = match &entry.transport {
            McpTransport::Stdio { command, args, env: declared, cwd } => {
                let mut env = Vec::new();
                for (name, variable) in declared {
                    let value = match variable {
                        Variable::Plain(text) => text.clone(),
                        Variable::Secret(secret) => {
                            let (value, prefixed) = secret.reveal_text().await?;
                            scrubber.add(&value);
                            prefixed
                        }
                    };
                    env.push((name.clone(), value));
                }
                let folder = cwd.as_ref().map_or_else(|| folder.into(), |cwd| folder.join(cwd));
                let (command, args) = (command.clone(), args.clone());
                Target::Stdio(Invocation { command, args, env, folder })
            }
            McpTransport::Http { url, headers: declared } => {
                let mut headers = HashMap::from_iter(declared.plain.iter().cloned());
                for (name, secret) in &declared.secret {
                    let revealed = secret.reveal().await?;
                    scrubber.add(&revealed.value);
                    headers.insert(name.clone(), revealed.header);
                }
                Target::Http { url: url.to_string(), headers }
            }
        };
        Ok((Self { target, parallel: entry.parallel }, scrubber))
    }

    pub(super) async fn connect(&self, scrubber: &Scrubber) -> Result<(Service, Option<Process>)> {
        use ClientInitializeError::{ConnectionClosed, NoCompatibleProtocolVersion};
        let newest = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        let (greeted, process) = match self.greet(newest).await? {
            // Some older servers exit when their first request is not `initialize`.
            (Err(ConnectionClosed(_) | NoCompatibleProtocolVersion { .. }), first) => {
                drop(first);
                self.greet(ClientLifecycleMode::Initialize).await?
            }
            other => other,
        };
        match greeted.map_err(|error| explain_start(&error, scrubber)) {
            Ok(service) => Ok((service, process)),
            Err(error) => Err(with_last_words(error, process.as_ref(), scrubber).await),
        }
    }

    async fn greet(
        &self,
        lifecycle: ClientLifecycleMode,
    ) -> Result<(Result<Service, ClientInitializeError>, Option<Process>)> {
        let listener = Listener::new(!self.parallel);
        match &self.target {
            Target::Stdio(how) => {
                let (process, pipes) = Process::start(how).map_err(|error| {
                    let (command, folder) = (&how.command, how.folder.display());
                    unreachable(format!("`{command}` cannot be started in {folder}: {error}"))
                })?;
                Ok((listener.serve_with_lifecycle(pipes, lifecycle).await, Some(process)))
            }
            Target::Http { url, headers } => {
                // Nothing is sent twice behind the ledger's back.
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                    .custom_headers(headers.clone())
                    .reinit_on_expired_session(false);
                let mut reconnects = ExponentialBackoff::default();
                reconnects.max_times = Some(STREAM_RECONNECTS);
                config.retry_config = Arc::new(reconnects);
                let client = Result::clone(&client::FRESH)?;
                let transport = StreamableHttpClientTransport::with_client(client, config);
                Ok((listener.serve_with_lifecycle(transport, lifecycle).await, None))
            }
        }
    }
}
