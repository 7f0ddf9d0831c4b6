//! The reference MCP servers, over stdio and over Streamable HTTP on loopback.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use superstep_connect::{Connections, Mcp};
use superstep_core::{Json, Reason, Result};
use superstep_graph::{Call, Chain, Effect, MemoryStore, Resume};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

/// The server has no setting for its address, and would listen on all of them.
const ON_LOOPBACK: &str = "data:text/javascript,import net from 'node:net';\
    const listen = net.Server.prototype.listen;\
    net.Server.prototype.listen = function (port) {\
      return listen.call(this, port, '127.0.0.1', () => console.log('port', this.address().port));\
    };";

fn program(name: &str) -> PathBuf {
    let folder = std::env::var("SUPERSTEP_MCP_SERVERS").expect("run `npm run test:services`");
    format!("{folder}/node_modules/@modelcontextprotocol/server-{name}/dist/index.js").into()
}

async fn listen(port: &str) -> (Child, String) {
    let mut node = Command::new("node");
    node.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("PORT", port);
    node.args(["--import", ON_LOOPBACK]).arg(program("everything")).arg("streamableHttp");
    let mut server =
        node.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    loop {
        if let Some(port) = lines.next_line().await.unwrap().unwrap().strip_prefix("port ") {
            tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
            return (server, port.into());
        }
    }
}

/// A workspace with one server, `s`.
struct Workspace(TempDir, Connections);

impl Workspace {
    fn with(entry: &Json) -> Self {
        let (folder, text) = (tempfile::tempdir().unwrap(), json!({ "mcp": { "s": entry } }));
        let connections =
            Connections::parse(&text.to_string(), folder.path().join("superstep.json"));
        Self(folder, connections.unwrap())
    }

    fn at(port: &str) -> Self {
        Self::with(&json!({ "url": format!("http://127.0.0.1:{port}/mcp") }))
    }

    /// Makes calls on one recorded run.
    fn run(&self, node: Mcp) -> impl Fn() -> Call<Json, Json> + use<> {
        let flow =
            Chain::new("test").then_as("node", node.node(&self.1).unwrap()).compile().unwrap();
        let store = Arc::new(MemoryStore::default());
        move || flow.call().record(store.clone(), "run")
    }

    async fn call(&self, tool: &str, arguments: Json) -> Result<Json> {
        self.run(Mcp::new("s", tool))().invoke(arguments).await?.completed()
    }
}

async fn everything() -> (Child, [Workspace; 2]) {
    let (server, port) = listen("0").await;
    let env = json!({ "TOKEN": { "env": "CARGO_PKG_NAME" } });
    let stdio = json!({ "command": "node", "args": [program("everything"), "stdio"], "env": env });
    (server, [Workspace::with(&stdio), Workspace::at(&port)])
}

#[tokio::test]
#[ignore = "needs the reference servers"]
async fn everything_gives_text_fields_images_and_errors() {
    let (_server, workspaces) = everything().await;
    for server in &workspaces {
        let tools = server.1.mcp("s").unwrap().tools().await.unwrap();
        assert!(tools.iter().any(|tool| tool.name == "get-sum" && tool.read_only), "{tools:?}");
        assert_eq!(server.call("echo", json!({ "message": "退款" })).await.unwrap(), "Echo: 退款");
        let weather = server.call("get-structured-content", json!({ "location": "Chicago" })).await;
        assert!(weather.unwrap()["temperature"].is_number());
        let image = server.call("get-tiny-image", json!({})).await.unwrap();
        assert_eq!(image["media"][0]["media_type"], "image/png");
        let error = server.call("get-sum", json!({ "a": "one" })).await.unwrap_err();
        assert!(error.message().contains("Invalid arguments"), "{error}");
    }
    let env = workspaces[0].call("get-env", json!({})).await.unwrap();
    let env: Json = env.as_str().unwrap().parse().unwrap();
    assert_eq!((&env["TOKEN"], &env["SUPERSTEP_MCP_SERVERS"]), (&json!("[secret]"), &Json::Null));
}

#[tokio::test]
#[ignore = "needs the reference servers"]
async fn everything_asks_a_person_and_the_answer_survives_a_restart() {
    let (_server, workspaces) = everything().await;
    for (server, restarts) in workspaces.iter().flat_map(|it| [(it, false), (it, true)]) {
        let run = server.run(Mcp::new("s", "trigger-elicitation-request").effect(Effect::Once));
        let waiting = run().invoke(json!({})).await.unwrap().interrupts()[0].clone();
        assert_eq!(waiting.reason, Reason::Question);
        if restarts {
            server.1.mcp("s").unwrap().stop().await;
        }
        let answer = json!({ "action": "accept", "content": { "name": "Ada" } });
        let mut outcome = run().resume(Resume::new().answer(waiting.id, answer)).await.unwrap();
        if restarts {
            let send =
                Resume::new().answer(&outcome.interrupts()[0].id, json!({ "action": "send" }));
            outcome = run().resume(send).await.unwrap();
        }
        let text = outcome.completed().unwrap();
        assert!(text.as_str().unwrap().contains("Name: Ada"), "{text}");
    }
}

#[tokio::test]
#[ignore = "needs the reference servers"]
async fn an_http_server_that_dies_puts_only_the_open_call_in_doubt() {
    let (mut node, port) = listen("0").await;
    let (server, hello) = (Workspace::at(&port), json!({ "message": "hello" }));
    server.call("echo", hello.clone()).await.unwrap();
    let slow = Mcp::new("s", "trigger-long-running-operation");
    let (outcome, ()) = tokio::join!(
        server.run(slow.effect(Effect::Once))().invoke(json!({ "duration": 600, "steps": 1 })),
        async {
            tokio::time::sleep(Duration::from_secs(2)).await;
            node.kill().await.unwrap();
        }
    );
    let doubt = outcome.unwrap().interrupts()[0].clone();
    assert_eq!(doubt.reason, Reason::UnknownOutcome);
    assert!(doubt.info["error"].as_str().unwrap().contains("check the server"), "{doubt:?}");

    let echo = server.run(Mcp::new("s", "echo").effect(Effect::Once));
    let error = echo().invoke(hello.clone()).await.unwrap_err();
    assert!(error.message().contains("cannot connect"), "{error}");
    (node, _) = listen(&port).await;
    assert_eq!(echo().resume(Resume::new()).await.unwrap().completed().unwrap(), "Echo: hello");

    node.kill().await.unwrap();
    let _forgetful = listen(&port).await;
    let echo = server.run(Mcp::new("s", "echo").effect(Effect::Once));
    assert_eq!(echo().invoke(hello).await.unwrap().completed().unwrap(), "Echo: hello");
}

#[tokio::test]
#[ignore = "needs the reference servers"]
async fn filesystem_writes_and_reads_in_the_workspace() {
    let server =
        Workspace::with(&json!({ "command": "node", "args": [program("filesystem"), "."] }));
    let tools = server.1.mcp("s").unwrap().tools().await.unwrap();
    let read_only = |name| tools.iter().find(|tool| tool.name == name).unwrap().read_only;
    assert!(read_only("read_text_file") && !read_only("write_file"));

    server.call("write_file", json!({ "path": "note.txt", "content": "30 days" })).await.unwrap();
    assert_eq!(std::fs::read_to_string(server.0.path().join("note.txt")).unwrap(), "30 days");
    let read = server.call("read_text_file", json!({ "path": "note.txt" })).await;
    assert_eq!(read.unwrap(), json!({ "content": "30 days" }));
    let error = server.call("read_text_file", json!({ "path": "absent.txt" })).await.unwrap_err();
    assert!(error.message().contains("ENOENT"), "{error}");
}
