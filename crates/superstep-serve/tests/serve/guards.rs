//! What is refused by default.

use reqwest::Method;
use serde_json::json;
use superstep_serve::Options;

use crate::caller::send;
use crate::shop::Shop;

#[tokio::test]
async fn every_route_but_health_wants_the_token() {
    let shop = Shop::new();
    let server = shop.serve();
    let caller = &server.caller;
    assert!(caller.url.starts_with("http://127.0.0.1:"));
    let document = caller.get("/openapi.json").await;
    let paths = document["paths"].as_object().unwrap().keys().map(String::as_str);
    for path in paths.chain(["/openapi.json", "/journal", "/nowhere"]) {
        let url = format!("{}{}", caller.url, path.replace("{id}", "x"));
        let expected = if path == "/health" { 200 } else { 401 };
        assert_eq!(send(caller.http.get(&url)).await.0, expected, "{path}");
        assert_eq!(send(caller.http.get(&url).bearer_auth("test")).await.0, expected, "{path}");
    }
}

#[tokio::test]
async fn a_strange_host_or_origin_is_refused_even_with_the_token() {
    let shop = Shop::new();
    let hosts = vec!["runs.example.com".into()];
    let server = shop.serve_with(Options { hosts, ..Options::default() });
    for (header, value, expected) in [
        ("Host", "localhost:9", 200),
        ("Host", "[::1]:9", 200),
        ("Host", "Runs.Example.com", 200),
        ("Host", "other.example.com", 403),
        ("Host", "127.0.0.1.example.com", 403),
        ("Origin", &server.caller.url, 200),
        ("Origin", "http://localhost:1", 403),
        ("Origin", "null", 403),
    ] {
        let request = server.caller.request(Method::GET, "/runs").header(header, value);
        assert_eq!(send(request).await.0, expected, "{header}: {value}");
    }
}

#[tokio::test]
async fn a_bad_request_is_told_why_and_stores_nothing() {
    let shop = Shop::new();
    let server = shop.serve_with(Options { max_body: 200, ..Options::default() });
    let long = json!({ "input": "x".repeat(200) }).to_string();
    for (path, body, expected, mention) in [
        ("/graphs/pay/runs", &*long, 413, "200 bytes"),
        ("/graphs/pay/runs", "{input", 400, "not valid JSON"),
        ("/graphs/pay/runs", r#"{"input": "five"}"#, 422, "does not fit"),
        ("/graphs/pay/runs", r#"{"input": 5, "graph": {"nodes": {}}}"#, 422, "`graph`"),
        ("/graphs/pay/runs", r#"{"input": [{"n": 5, "n": 6}]}"#, 400, "`n` is given twice"),
        ("/graphs/pay/runs", r#"{"input": 5, "thread": " "}"#, 422, "thread"),
        ("/graphs/pay/runs", r#"{"input": 5, "thread": "t"}"#, 409, "no threads"),
        ("/graphs/pay/runs?wait=soon", r#"{"input": 5}"#, 400, "wait"),
        ("/graphs/..%2Fpay/runs", r#"{"input": 5}"#, 404, "no graph"),
        ("/runs/none/resume", "", 404, "no run"),
        ("/runs", "", 405, "openapi"),
    ] {
        let request = server.caller.request(Method::POST, path).body(body.to_owned());
        let (status, reply) = send(request).await;
        assert_eq!(status, expected, "{path} {body}: {reply}");
        assert!(reply["error"]["message"].as_str().unwrap().contains(mention), "{reply}");
    }
    assert_eq!(server.caller.get("/runs").await["total"], 0);

    let saved = server.caller.request(Method::POST, "/graphs/pay/runs");
    assert_eq!(send(saved.body("\u{feff}{\"input\": 5}\r\n")).await.0, 201);
}

#[tokio::test]
async fn a_run_past_the_limit_gets_429_and_a_waiting_one_takes_no_room() {
    let shop = Shop::new();
    let server = shop.serve_with(Options { max_runs: 1, ..Options::default() });
    let caller = &server.caller;
    let asked = caller.stopped(&caller.start("pay", json!(5)).await).await;
    let counting = caller.start("count", json!(2)).await;

    let (status, reply) = caller.post("/graphs/pay/runs", json!({ "input": 6 })).await;
    assert_eq!((status, &reply["error"]["kind"]), (429, &json!("too_many_runs")));
    assert_eq!(caller.answer(&asked, json!(true)).await.0, 429);
    assert_eq!(caller.get("/runs").await["total"], 2);

    shop.open_gate();
    caller.follow(&counting, None).await.until("status").await;
    assert_eq!(caller.answer(&asked, json!(true)).await.1["status"], "completed");
}
