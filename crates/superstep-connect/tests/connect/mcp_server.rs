//! A real MCP server, reached over HTTP on loopback or as a copy of this test program.

use std::borrow::Cow;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::response::IntoResponse;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, InputRequiredResult, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::json;
use superstep_connect::{Connections, Mcp};
use superstep_core::Json;
use tempfile::TempDir;

use crate::Run;

/// The value of `CARGO_PKG_NAME`, which stands in for a secret.
pub(crate) const SECRET: &str = env!("CARGO_PKG_NAME");
const READ_ONLY: [&str; 5] = ["env", "price", "photo", "fail", "quote"];
const WRITING: [&str; 7] = ["pay", "crash", "hang", "refuse", "break", "refund", "impatient"];

/// The protocol that the server speaks: questions within a call, or between two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Age {
    Older,
    Newer,
}

#[derive(Clone)]
struct Handler {
    folder: PathBuf,
    age: Age,
}

fn parse<T: DeserializeOwned>(json: Json) -> T {
    serde_json::from_value(json).unwrap()
}

impl Handler {
    fn log(&self, line: &str) {
        let mut log =
            File::options().create(true).append(true).open(self.folder.join("log")).unwrap();
        log.write_all(format!("{line}\n").as_bytes()).unwrap();
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut config = ServerConfig::default();
        config.capabilities = parse(json!({ "tools": {} }));
        config
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        match self.age {
            Age::Older => vec![ProtocolVersion::V_2025_11_25].into(),
            Age::Newer => ProtocolVersion::KNOWN_VERSIONS.into(),
        }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |name: &&str| {
            let hints = json!({ "readOnlyHint": READ_ONLY.contains(name) });
            parse(
                json!({ "name": name, "description": "Does it.", "inputSchema": { "type": "object" }, "annotations": hints }),
            )
        };
        Ok(ListToolsResult::with_all_items(READ_ONLY.iter().chain(&WRITING).map(tool).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let text = |text: &str| json!({ "type": "text", "text": text });
        let structured =
            |json| json!({ "content": [text("see the fields")], "structuredContent": json });
        let arguments = json!(call.arguments);
        let question = json!({ "mode": "form", "message": format!("Why {}?", arguments["order"]), "requestedSchema": {
            "type": "object", "properties": { "reason": { "type": "string" } }, "required": ["reason"] } });
        if let Some(answers) = call.input_responses {
            let result =
                structured(json!({ "order": call.request_state, "answer": answers["why"] }));
            return Ok(parse::<CallToolResult>(result).into());
        }
        self.log(&call.name);
        let result = match &*call.name {
            "env" => structured(Json::from_iter(std::env::vars())),
            "price" => structured(json!({ "cents": 9_007_199_254_740_993_u64, "for": arguments })),
            "photo" => {
                json!({ "content": [text("A mug"), { "type": "image", "mimeType": "image/png", "data": "AAAA" }] })
            }
            "fail" => {
                json!({ "content": [text(&format!("no stock for {SECRET}"))], "isError": true })
            }
            "pay" => json!({ "content": [text("paid"), text("thanks")] }),
            "crash" => {
                eprintln!("fatal: bad token {SECRET}");
                std::process::exit(1)
            }
            "hang" => std::future::pending().await,
            "refuse" => return Err(ErrorData::invalid_params("no such order", None)),
            "break" => return Err(ErrorData::internal_error("the bank timed out", None)),
            _ if self.age == Age::Newer => {
                let asks =
                    parse(json!({ "why": { "method": "elicitation/create", "params": question } }));
                let order = arguments["order"].as_str().map(Into::into);
                return Ok(InputRequiredResult::new(Some(asks), order).into());
            }
            name => {
                let patience = Duration::from_millis(if name == "impatient" { 50 } else { 60_000 });
                let request = parse(json!({ "method": "elicitation/create", "params": question }));
                match tokio::time::timeout(patience, context.peer.send_request(request)).await {
                    Ok(Ok(answer)) => {
                        structured(json!({ "order": arguments["order"], "answer": answer }))
                    }
                    _ => {
                        self.log("gave up");
                        json!({ "content": [text("nobody answered")], "isError": true })
                    }
                }
            }
        };
        Ok(parse::<CallToolResult>(result).into())
    }
}

/// The arguments that make this program run one of its ignored tests alone.
pub(crate) fn running(test: &str) -> [&str; 5] {
    [test, "--exact", "--ignored", "--nocapture", "--quiet"]
}

#[tokio::test]
#[ignore = "the server that the MCP tests start"]
async fn serve() {
    let Ok(age) = std::env::var("SHOP_AGE") else { return };
    let age = if age == "Older" { Age::Older } else { Age::Newer };
    let handler = Handler { folder: std::env::current_dir().unwrap(), age };
    let alive = File::create(handler.folder.join("alive")).unwrap();
    alive.lock_shared().unwrap();
    handler.log("started");
    println!("\nA banner, which is not JSON");
    if let Ok(service) = handler.serve(rmcp::transport::stdio()).await {
        let _ = service.waiting().await;
    }
    // Like a careless server, it stays when its input ends.
    tokio::time::sleep(Duration::from_secs(120)).await;
}

/// A workspace with one server, `shop`.
pub(crate) struct Shop {
    pub(crate) folder: TempDir,
    pub(crate) connections: Connections,
}

impl Shop {
    pub(crate) fn with(folder: TempDir, entry: &Json) -> Self {
        let file = folder.path().join("superstep.json");
        std::fs::write(&file, json!({ "mcp": { "shop": entry } }).to_string()).unwrap();
        Self { connections: Connections::load(file).unwrap(), folder }
    }

    /// Started through a shell that stays, as `npx` does.
    pub(crate) fn stdio(age: Age) -> Self {
        let mut args =
            vec![json!("-c"), json!(r#""$0" "$@"; exit"#), json!(std::env::current_exe().unwrap())];
        args.extend(running("mcp_server::serve").map(Json::from));
        let env =
            json!({ "SHOP_AGE": format!("{age:?}"), "SHOP_TOKEN": { "env": "CARGO_PKG_NAME" } });
        Self::with(
            tempfile::tempdir().unwrap(),
            &json!({ "command": "sh", "args": args, "env": env }),
        )
    }

    /// A file `status` in the folder makes it answer tool calls with that status.
    pub(crate) async fn http(age: Age) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (handler, status) =
            (Handler { folder: folder.path().into(), age }, folder.path().join("status"));
        let sessions = Arc::new(LocalSessionManager::default());
        let service = StreamableHttpService::new(
            move || Ok(handler.clone()),
            sessions,
            StreamableHttpServerConfig::default(),
        );
        let guard = move |request: axum::extract::Request, next: axum::middleware::Next| {
            let is_call = request.headers().get("mcp-method").is_some_and(|it| it == "tools/call");
            let forced = std::fs::read(&status).ok().filter(|_| is_call);
            assert_eq!(request.headers()["authorization"], format!("Bearer {SECRET}"));
            async move {
                match forced {
                    Some(code) => {
                        (http::StatusCode::from_bytes(&code).unwrap(), SECRET).into_response()
                    }
                    None => next.run(request).await,
                }
            }
        };
        let app = axum::Router::new()
            .nest_service("/mcp", service)
            .layer(axum::middleware::from_fn(guard));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, app).into_future());
        let headers = json!({ "Authorization": { "env": "CARGO_PKG_NAME", "prefix": "Bearer " } });
        Self::with(folder, &json!({ "url": url, "headers": headers }))
    }

    pub(crate) async fn both(age: Age) -> [Self; 2] {
        [Self::stdio(age), Self::http(age).await]
    }

    pub(crate) fn run(&self, tool: &str) -> Run {
        self.run_with(Mcp::new("shop", tool))
    }

    pub(crate) fn run_with(&self, node: Mcp) -> Run {
        Run::of(node.node(&self.connections).unwrap())
    }

    /// How often the server has started, or begun on the tool of this name.
    pub(crate) fn count(&self, event: &str) -> usize {
        let log = std::fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
        log.lines().filter(|line| *line == event).count()
    }

    pub(crate) fn is_running(&self) -> bool {
        File::open(self.folder.path().join("alive")).is_ok_and(|file| file.try_lock().is_err())
    }

    /// What the server sees when Superstep exits.
    pub(crate) async fn stop(&self) {
        self.connections.mcp("shop").unwrap().stop().await;
    }
}
