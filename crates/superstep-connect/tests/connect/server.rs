//! A loopback HTTP server that sends exactly the bytes a test gives it, and keeps what it was sent.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value as Json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};

/// A variable that cargo sets for every test, standing in for a key: tests cannot set one safely.
pub(crate) const KEY_VARIABLE: &str = "CARGO_PKG_NAME";
pub(crate) const KEY: &str = env!("CARGO_PKG_NAME");

#[derive(Clone, Debug)]
pub(crate) struct Received {
    /// Such as `POST /orders`.
    pub(crate) line: String,
    pub(crate) headers: HashMap<String, String>,
    pub(crate) body: Json,
}

pub(crate) enum Reply {
    /// Written piece by piece, then the connection is closed.
    Bytes(Vec<Vec<u8>>),
    Silence,
}

impl Reply {
    pub(crate) fn new(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Self {
        let (body, headers) =
            (body.as_ref(), String::from_iter(headers.iter().map(|it| format!("{it}\r\n"))));
        let length = body.len();
        let head = format!(
            "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n"
        );
        Self::Bytes(vec![head.into(), body.into()])
    }

    pub(crate) fn json(status: u16, body: &Json) -> Self {
        Self::new(status, &["content-type: application/json"], body.to_string())
    }

    pub(crate) fn redirect(status: u16, to: &str) -> Self {
        Self::new(status, &[&format!("location: {to}")], "")
    }

    pub(crate) fn hang_up() -> Self {
        Self::Bytes(Vec::new())
    }
}

pub(crate) struct Server {
    pub(crate) url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Server {
    /// `answer` gets each request and how many came before it.
    pub(crate) async fn start(answer: impl Fn(&Received, usize) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            received: Arc::default(),
        };
        let log = Arc::clone(&server.received);
        tokio::spawn(async move {
            let mut kept_open = Vec::new();
            while let Ok((mut socket, _)) = listener.accept().await {
                let request = read_request(&mut socket).await;
                let reply = answer(&request, log.lock().unwrap().len());
                log.lock().unwrap().push(request);
                let Reply::Bytes(pieces) = reply else {
                    kept_open.push(socket);
                    continue;
                };
                socket.set_nodelay(true).unwrap();
                for piece in pieces {
                    // The client may rightly stop reading.
                    let _ = socket.write_all(&piece).await;
                    tokio::task::yield_now().await;
                }
            }
        });
        server
    }

    pub(crate) fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        self.received().into_iter().map(|request| request.line).collect()
    }
}

/// A port that refuses connections for as long as the socket is kept: bound, but not listening.
pub(crate) fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

async fn read_request(socket: &mut TcpStream) -> Received {
    let mut lines = BufReader::new(socket).lines();
    let line = lines.next_line().await.unwrap().unwrap().replace(" HTTP/1.1", "");
    let mut headers = HashMap::new();
    while let Some((name, value)) = lines.next_line().await.unwrap().unwrap().split_once(": ") {
        headers.insert(name.to_lowercase(), value.to_owned());
    }
    let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
    lines.into_inner().read_exact(&mut body).await.unwrap();
    Received { line, headers, body: serde_json::from_slice(&body).unwrap_or_default() }
}
