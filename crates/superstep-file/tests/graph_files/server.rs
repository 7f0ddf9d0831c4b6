//! One loopback server that stands for an HTTP service, an embedding model and an MCP server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};

pub(crate) struct Server {
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Answers its first `failures` requests with status 503.
    pub(crate) fn failing(failures: usize) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&requests);
        std::thread::spawn(move || {
            for (count, mut stream) in listener.incoming().flatten().map(BufReader::new).enumerate()
            {
                let lines = (&mut stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let Some(first) = head.first() else { continue };
                let length = head
                    .iter()
                    .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let mut body = String::new();
                let _ = (&mut stream).take(length.unwrap_or(0)).read_to_string(&mut body);
                log.lock().unwrap().push(format!("{}\n\n{body}", head.join("\n")));

                let (status, reply) =
                    if count < failures { (503, Json::Null) } else { answer(first, &body) };
                let reply = if reply.is_null() { String::new() } else { reply.to_string() };
                let head = format!(
                    "content-type: application/json\r\ncontent-length: {}\r\nconnection: close",
                    reply.len()
                );
                let _ = write!(stream.get_mut(), "HTTP/1.1 {status} X\r\n{head}\r\n\r\n{reply}");
            }
        });
        Self { url, requests }
    }

    /// The head and body of each request so far.
    pub(crate) fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn answer(first_line: &str, body: &str) -> (u16, Json) {
    let request: Json = serde_json::from_str(body).unwrap_or_default();
    match first_line.split(' ').collect::<Vec<_>>()[..2] {
        ["POST", "/v1/embeddings"] => {
            let texts = request["input"].as_array().unwrap().iter().enumerate();
            let data = texts.map(|(index, text)| {
                json!({ "object": "embedding", "index": index, "embedding": [text.as_str().unwrap().len(), 1] })
            });
            let usage = json!({ "prompt_tokens": 1, "total_tokens": 1 });
            (
                200,
                json!({ "object": "list", "model": "tiny", "data": Json::from_iter(data), "usage": usage }),
            )
        }
        ["POST", "/mcp"] if request["id"].is_null() => (202, Json::Null),
        ["POST", "/mcp"] => (200, mcp(&request)),
        [_, "/mcp"] => (405, Json::Null),
        _ => (200, format!("{first_line}{body}").into()),
    }
}

/// Has a read-only tool, `shout`, and one that is not, `erase`.
fn mcp(request: &Json) -> Json {
    let params = &request["params"];
    let tool = |name: &str| json!({ "name": name, "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": name == "shout" } });
    let result = match request["method"].as_str().unwrap() {
        "initialize" => {
            let about = json!({ "name": "crier", "version": "1" });
            json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": about })
        }
        "tools/list" => json!({ "tools": [tool("shout"), tool("erase")] }),
        "tools/call" => {
            let [name, text] =
                [&params["name"], &params["arguments"]["text"]].map(|it| it.as_str().unwrap());
            json!({ "content": [{ "type": "text", "text": format!("{name}: {}", text.to_uppercase()) }] })
        }
        _ => {
            let error = json!({ "code": -32601, "message": "no such method" });
            return json!({ "jsonrpc": "2.0", "id": request["id"], "error": error });
        }
    };
    json!({ "jsonrpc": "2.0", "id": request["id"], "result": result })
}
