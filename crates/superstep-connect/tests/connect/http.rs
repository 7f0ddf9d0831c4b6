use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use superstep_connect::{Connections, Http};
use superstep_core::Json;
use superstep_core::schema::Schema;
use superstep_graph::{Effect, Live, NodeDef, Resume};

use crate::server::{KEY, KEY_VARIABLE, Reply, Server, closed_port};
use crate::{Run, assert_fails_with, connections, is_unknown};

fn shop(url: &str) -> Connections {
    let headers =
        json!({ "Authorization": { "env": KEY_VARIABLE, "prefix": "Bearer " }, "X-Shop": "1" });
    connections(
        &json!({ "http": { "shop": { "base_url": format!("{url}/api"), "headers": headers } } }),
    )
}

fn node(url: &str, http: Http) -> NodeDef<Json, Json> {
    http.connection("shop").node(&shop(url)).unwrap()
}

async fn ok() -> Server {
    Server::start(|_, _| Reply::json(200, &json!({ "ok": true }))).await
}

#[tokio::test]
async fn a_request_is_rendered_under_its_connection() {
    let server = ok().await;
    let http = Http::new("put", "/orders/{{ input.id }}?q={{ input.id }}")
        .header("X-Key", "{{ idempotency_key }}")
        .body("{'n': input.n}");
    let output = Run::of(node(&server.url, http)).output(json!({ "id": "../a&b", "n": 2 })).await;
    assert_eq!(output.unwrap(), json!({ "ok": true }));
    let sent = &server.received()[0];
    assert_eq!(
        (&*sent.line, &sent.body),
        ("PUT /api/orders/..%2Fa%26b?q=..%2Fa%26b", &json!({ "n": 2 }))
    );
    assert_eq!(sent.headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(sent.headers["content-type"], "application/json");
    assert_eq!(sent.headers["idempotency-key"], sent.headers["x-key"]);
}

#[tokio::test]
async fn a_reply_is_json_text_or_null_by_its_content_type() {
    let cases: [(&str, &[u8], Json); 5] = [
        ("application/problem+json", b"\xef\xbb\xbf[1]", json!([1])),
        ("text/plain", b"123", json!("123")),
        ("text/plain; charset=iso-8859-1", b"caf\xe9", json!("café")),
        ("text/plain", b"", json!("")),
        ("application/json", b"", json!(null)),
    ];
    for (kind, body, expected) in cases {
        let server =
            Server::start(move |_, _| Reply::new(200, &[&format!("content-type: {kind}")], body))
                .await;
        let node = Http::get(&server.url).node(&Connections::default()).unwrap();
        assert_eq!(Run::of(node).output(Json::Null).await.unwrap(), expected, "{kind}");
    }
    let server = Server::start(|_, _| Reply::new(200, &[], vec![b'a'; 33 << 20])).await;
    assert_fails_with(
        Run::of(node(&server.url, Http::get("/"))).output(Json::Null).await,
        "larger than 32 MiB",
    );
}

#[tokio::test]
async fn values_cannot_leave_the_base_or_add_a_header() {
    let (server, elsewhere) = (ok().await, ok().await);
    let attempt =
        async |http, input: &str| Run::of(node(&server.url, http)).output(input.into()).await;
    assert_fails_with(attempt(Http::post("/a/{{ input }}/b"), "..").await, "would change the path");
    assert_fails_with(
        attempt(Http::post("{{ input | safe }}"), &elsewhere.url).await,
        "must be a path under",
    );
    assert_fails_with(
        attempt(Http::post("{{ input | safe }}"), ".\t./x").await,
        "must be a path under",
    );
    assert_fails_with(
        attempt(Http::post("/").header("X-A", "{{ input }}"), "a\r\nX-B: b").await,
        "line break",
    );
    assert!(server.lines().is_empty() && elsewhere.lines().is_empty());
}

#[tokio::test]
async fn an_echoed_secret_reaches_neither_output_nor_error_nor_journal() {
    for status in [200, 400, 500] {
        let escaped = KEY.replace('s', "\\u0073");
        let body = format!(r#"{{"{KEY}": ["Bearer {escaped}"]}}"#);
        let server = Server::start(move |_, _| {
            Reply::new(status, &["content-type: application/json"], &body)
        })
        .await;
        let journal = Arc::new(Mutex::new(String::new()));
        let written = Arc::clone(&journal);
        let call = Run::of(node(&server.url, Http::post("/"))).call().watch(move |live| {
            if let Live::Entry(entry) = live {
                *written.lock().unwrap() += &json!(entry).to_string();
            }
        });
        let outcome = format!("{:?}", call.invoke(Json::Null).await);
        for seen in [&outcome, &journal.lock().unwrap()] {
            assert!(seen.contains("Bearer [secret]") && !seen.contains(KEY), "{seen}");
        }
    }
}

#[tokio::test]
async fn a_redirect_takes_no_header_or_write_to_another_origin() {
    let elsewhere = ok().await;
    let target = format!("{}/there", elsewhere.url);
    let server = Server::start(move |sent, _| {
        Reply::redirect(307, if sent.line.ends_with("/old") { "/api/new" } else { &target })
    })
    .await;
    Run::of(node(&server.url, Http::get("/old").header("X-Own", "1")))
        .output(Json::Null)
        .await
        .unwrap();
    assert!(server.received()[1].headers.contains_key("authorization"));
    let arrived = &elsewhere.received()[0].headers;
    assert!(
        ["authorization", "x-shop", "x-own", "referer"]
            .iter()
            .all(|name| !arrived.contains_key(*name))
    );

    assert_fails_with(
        Run::of(node(&server.url, Http::post("/new"))).output(Json::Null).await,
        "another origin",
    );
    assert_eq!(elsewhere.lines(), ["GET /there"]);
}

#[tokio::test]
async fn a_write_that_may_have_happened_interrupts_and_is_not_retried() {
    let replies: [fn(usize) -> Reply; 6] = [
        |_| Reply::new(503, &[], ""),
        |_| Reply::hang_up(),
        |_| Reply::Silence,
        |_| Reply::Bytes(vec![b"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf".into()]),
        |_| Reply::redirect(302, "/api/login"),
        |earlier| {
            if earlier == 0 {
                Reply::redirect(303, "/api/result")
            } else {
                Reply::new(404, &[], "")
            }
        },
    ];
    for (case, reply) in replies.into_iter().enumerate() {
        let server = Server::start(move |_, earlier| reply(earlier)).await;
        let http = Http::post("/pay").timeout(Duration::from_secs(2));
        let outcome = Run::of(node(&server.url, http).retry(3)).call().invoke(Json::Null).await;
        assert!(is_unknown(&outcome), "case {case}: {outcome:?}");
        assert_eq!(
            server.lines().iter().filter(|line| line.starts_with("POST")).count(),
            1,
            "case {case}"
        );
    }
}

#[tokio::test]
async fn a_write_that_surely_did_not_happen_fails_plainly() {
    let server = Server::start(|_, _| Reply::json(422, &json!({ "why": "no stock" }))).await;
    let rejected = Run::of(node(&server.url, Http::post("/pay")).retry(2)).output(Json::Null).await;
    assert_fails_with(rejected, r#"/api/pay: 422 Unprocessable Entity: {"why":"no stock"}"#);
    assert_eq!(server.lines().len(), 2);

    let (_kept, closed) = closed_port();
    assert_fails_with(
        Run::of(node(&closed, Http::post("/pay"))).output(Json::Null).await,
        "cannot connect",
    );

    let keyless = json!({ "base_url": server.url, "headers": { "X-Key": { "env": "SUPERSTEP_TEST_UNSET" } } });
    let node =
        Http::post("/pay").connection("a").node(&connections(&json!({ "http": { "a": keyless } })));
    assert_fails_with(
        Run::of(node.unwrap()).output(Json::Null).await,
        "SUPERSTEP_TEST_UNSET is not set",
    );
}

#[tokio::test]
async fn an_idempotent_write_is_sent_again_with_the_same_key() {
    let server =
        Server::start(
            |_, earlier| if earlier == 0 { Reply::hang_up() } else { Reply::new(204, &[], "") },
        )
        .await;
    let http = Http::post("/pay").body("input").effect(Effect::Idempotent);
    assert_eq!(
        Run::of(node(&server.url, http).retry(2)).output(json!(5)).await.unwrap(),
        Json::Null
    );
    let sent = Vec::from_iter(
        server.received().into_iter().map(|it| (it.headers["idempotency-key"].clone(), it.body)),
    );
    assert_eq!(sent, [sent[0].clone(), sent[0].clone()]);
}

#[tokio::test]
async fn a_supplied_result_must_fit_the_output() {
    let server = Server::start(|_, _| Reply::hang_up()).await;
    let run = Run::of(node(&server.url, Http::post("/pay").output_schema(Schema::of::<i64>())));
    let waiting = run.call().invoke(Json::Null).await.unwrap();
    let supply = |result| {
        Resume::new()
            .answer(&waiting.interrupts()[0].id, json!({ "action": "supply", "result": result }))
    };
    assert_fails_with(run.call().resume(supply(json!("seven"))).await, "integer");
    assert_eq!(run.call().resume(supply(json!(7))).await.unwrap().completed().unwrap(), 7);
    assert_eq!(server.lines().len(), 1);
}

#[test]
fn every_mistake_is_listed_by_field() {
    let http = Http::new("PSOT", "/a/{{ x")
        .connection("shp")
        .header("a b", "")
        .header("X-A", "{{")
        .body("1 +");
    let fields = Vec::from_iter(http.problems(&shop("http://x")).into_iter().map(|it| it.field));
    assert_eq!(fields, ["method", "connection", "url", "headers.a b", "headers.X-A", "body"]);
    assert_eq!(Http::get("/a").problems(&Connections::default())[0].field, "url");
    assert_eq!(
        [Http::get(""), Http::new("delete", "")].map(|it| it.default_effect()),
        [Effect::None, Effect::Once]
    );
}

#[tokio::test]
async fn a_secret_is_masked_however_its_characters_are_escaped() {
    let echoes = ["%2D", "%2d", "%252D", "\\u002D", "\\\\u002d", "&#45;", "&#x2d;"]
        .map(|dash| KEY.replace('-', dash));
    let server = Server::start(move |_, _| Reply::new(200, &[], echoes.join(" "))).await;
    let output = Run::of(node(&server.url, Http::get("/"))).output(json!(null)).await;
    assert_eq!(output.unwrap(), ["[secret]"; 7].join(" "));
}

#[tokio::test]
async fn an_empty_value_cannot_turn_an_item_into_its_collection() {
    let server = ok().await;
    let run = |url| Run::of(node(&server.url, Http::new("delete", url).header("X-Name", "José")));
    for nothing in [json!(""), json!(null)] {
        assert_fails_with(run("/cards/{{ input }}").output(nothing).await, "whole segment");
    }
    run("/cards/1{{ input }}?note={{ input }}").output(json!("")).await.unwrap();
    assert_eq!(server.lines(), ["DELETE /api/cards/1?note="]);
}

#[tokio::test]
async fn a_retry_waits_as_long_as_the_server_asks() {
    let server = Server::start(|_, _| Reply::new(429, &["Retry-After: 1"], "")).await;
    let started = std::time::Instant::now();
    assert_fails_with(
        Run::of(node(&server.url, Http::get("/")).retry(2)).output(json!(null)).await,
        "429",
    );
    assert!(started.elapsed() >= Duration::from_secs(1) && server.received().len() == 2);
}
