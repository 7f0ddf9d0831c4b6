//! A loopback server that carries out every request it is sent, repeats included.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

/// Long enough for kills to land between a payment and its reply.
const REPLY_AFTER: Duration = Duration::from_millis(3);

#[derive(Clone, Debug)]
pub(crate) struct Payment {
    pub what: String,
    pub key: String,
    pub is_idempotent: bool,
}

#[derive(Default)]
struct Books {
    payments: Vec<Payment>,
    /// A payment that gets no reply for now, and the connection that waits for one.
    held: Option<(String, Option<TcpStream>)>,
    is_closed: bool,
}

pub(crate) struct Bank {
    pub address: SocketAddr,
    books: Arc<Mutex<Books>>,
}

pub(crate) fn receipt(what: &str) -> Value {
    json!({ "receipt": format!("receipt for {what}") })
}

impl Bank {
    pub(crate) fn open() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let bank = Self { address: listener.local_addr().unwrap(), books: Arc::default() };
        let books = Arc::clone(&bank.books);
        // One connection at a time, in order of arrival, which `payments` relies on.
        thread::spawn(move || {
            for caller in listener.incoming().flatten() {
                let payment = read_payment(&caller);
                let mut books = books.lock().unwrap();
                if books.is_closed {
                    return;
                }
                let Ok(payment) = payment else { continue };
                books.payments.push(payment.clone());
                match books.held.as_mut().filter(|(what, _)| *what == payment.what) {
                    Some((_, waiting)) => *waiting = Some(caller),
                    None => drop(thread::spawn(move || reply(caller, &payment.what))),
                }
            }
        });
        bank
    }

    /// Every payment so far, even one that a dead process had only just sent.
    pub(crate) fn payments(&self) -> Vec<Payment> {
        self.knock();
        self.books.lock().unwrap().payments.clone()
    }

    /// What was paid, sorted.
    pub(crate) fn paid(&self) -> Vec<String> {
        let mut paid: Vec<_> = self.payments().into_iter().map(|it| it.what).collect();
        paid.sort();
        paid
    }

    /// Takes this payment but holds back the reply.
    pub(crate) fn hold(&self, what: &str) {
        self.books.lock().unwrap().held = Some((what.to_owned(), None));
    }

    pub(crate) fn is_holding(&self) -> bool {
        matches!(self.books.lock().unwrap().held, Some((_, Some(_))))
    }

    pub(crate) fn release(&self) {
        let (what, caller) = self.books.lock().unwrap().held.take().unwrap();
        reply(caller.unwrap(), &what);
    }

    /// Returns once every earlier connection has been read.
    fn knock(&self) {
        let mut door = TcpStream::connect(self.address).unwrap();
        door.write_all(b"\r\n").unwrap();
        door.read_to_end(&mut Vec::new()).unwrap();
    }
}

impl Drop for Bank {
    fn drop(&mut self) {
        self.books.lock().unwrap().is_closed = true;
        TcpStream::connect(self.address).ok();
    }
}

fn read_payment(caller: &TcpStream) -> io::Result<Payment> {
    let mut caller = BufReader::new(caller);
    let head = caller.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: Vec<String> = head.collect();
    let header = |name: &str| {
        let value = head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.ok_or(io::ErrorKind::InvalidData)
    };
    let mut body = vec![0; header("content-length")?.parse().map_err(io::Error::other)?];
    caller.read_exact(&mut body)?;
    Ok(Payment {
        what: serde_json::from_slice::<Value>(&body)?["what"].as_str().unwrap_or_default().into(),
        key: header("idempotency-key")?.trim_matches('"').into(),
        is_idempotent: head[0].contains("/idempotent"),
    })
}

fn reply(mut caller: TcpStream, what: &str) {
    thread::sleep(REPLY_AFTER);
    let head = "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\nconnection: close";
    let body = receipt(what).to_string();
    // The caller may have been killed.
    caller
        .write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
        .ok();
}
