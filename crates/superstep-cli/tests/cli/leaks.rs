//! A planted key, which every server repeats, is in nothing that is printed, stored or sent on.

use std::fs;
use std::path::Path;
use std::sync::mpsc;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::sandbox::{Ran, Sandbox, chain};

const KEY: &str = "planted/7f3a9c+Key";
/// The part that no escaping changes.
const CORE: &str = "7f3a9c";

/// Repeats the key in a success, or under `/refuse` in an error. It hands over each request's body.
fn echo(runtime: &Runtime) -> (String, mpsc::Receiver<Bytes>) {
    let (sender, bodies) = mpsc::channel();
    let answer = move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
        sender.send(body).unwrap();
        let key = headers["authorization"].to_str().unwrap();
        let said = format!("{key} or {}", key.replace('/', "%2F"));
        let message = json!({ "role": "assistant", "content": said });
        let choice = json!({ "index": 0, "message": message, "finish_reason": "stop" });
        let (status, body) = match uri.path() {
            // Protobuf: one span was rejected, and why.
            "/v1/traces" => {
                let length = said.len() as u8;
                let head = [10, length + 4, 8, 1, 18, length];
                (StatusCode::OK, String::from_utf8_lossy(&head).into_owned() + &said)
            }
            path if path.starts_with("/refuse") => {
                (StatusCode::UNAUTHORIZED, json!({ "error": { "message": said } }).to_string())
            }
            _ => (StatusCode::OK, json!({ "choices": [choice] }).to_string()),
        };
        (status, [("content-type", "application/json")], body)
    };
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    (url, bodies)
}

fn assert_clean(path: &Path) {
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| assert_clean(&entry.unwrap().path()));
    } else {
        let content = fs::read(path).unwrap();
        assert!(!String::from_utf8_lossy(&content).contains(CORE), "{}", path.display());
    }
}

#[test]
fn an_echoed_key_is_nowhere() {
    let runtime = Runtime::new().unwrap();
    let (url, bodies) = echo(&runtime);
    let nodes = json!({
        "fetch": { "kind": "http", "connection": "shop", "url": "orders" },
        "say": { "kind": "model", "model": "kind", "prompt": "{{ input }}", "output": "string" },
        "pay": { "kind": "http", "connection": "shop", "method": "POST", "url": "refuse" },
        "tool": { "kind": "mcp", "connection": "loud", "tool": "any" },
        "refused": { "kind": "model", "model": "unkind", "prompt": "{{ input }}" },
    });
    let mut edges = chain(&["fetch", "say", "pay", "tool", "refused"]);
    (edges[3]["on"], edges[4]["on"]) = (json!("error"), json!("error"));
    let onward = ["pay", "tool"].map(|node| json!({ "from": node, "to": "end" }));
    edges.as_array_mut().unwrap().extend(onward);
    let sandbox = Sandbox::with(json!({ "nodes": nodes, "edges": edges }));
    let secret = json!({ "env": "PLANTED" });
    let model =
        |url| json!({ "provider": "openai", "model": "m", "base_url": url, "api_key": secret });
    let settings = json!({
        "models": { "kind": model(url.clone()), "unkind": model(format!("{url}/refuse")) },
        "http": { "shop": { "base_url": url, "headers": { "Authorization": secret } } },
        "mcp": { "loud": { "command": "sh", "args": ["-c", "echo $K >&2"], "env": { "K": secret } } },
    });
    sandbox.write("superstep.json", &settings);

    let masks = |line: &str, code: i32| {
        let mut command = sandbox.command(&Vec::from_iter(line.split(' ')));
        command.env("PLANTED", KEY).env("SUPERSTEP_LOG", "trace");
        command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &url);
        command.env("OTEL_EXPORTER_OTLP_HEADERS", format!("authorization={KEY}"));
        let ran = Ran::from(command.output().unwrap());
        let printed = ran.stdout + &ran.stderr;
        assert!(ran.code == Some(code) && !printed.contains(CORE), "{line}: {printed}");
        printed.lines().filter(|line| line.contains("[secret]")).count()
    };
    assert!(masks("run g.graph.json --run-id r --no-stream --json", 1) >= 5);
    assert!(masks("trace r --json", 0) >= 5);
    assert!(masks("show r", 0) > 0);
    assert!(masks("otlp r --content", 2) > 0);
    for line in ["save r --out r.db", "save-test r", "export g.graph.json --out out"] {
        masks(line, 0);
    }
    assert!(sandbox.read("g.test.json").to_string().contains("[secret]"));
    assert_clean(sandbox.outside());
    let sent =
        String::from_iter(bodies.try_iter().map(|it| String::from_utf8_lossy(&it).into_owned()));
    assert!(sent.contains("gen_ai.input.messages") && !sent.contains(CORE));
}
