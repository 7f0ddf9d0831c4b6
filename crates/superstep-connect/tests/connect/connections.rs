use std::fs;

use serde_json::json;
use superstep_connect::Connections;

use crate::{assert_fails_with, connections};

fn refusal(text: &str) -> String {
    Connections::parse(text, "superstep.json").unwrap_err().to_string()
}

#[test]
fn the_nearest_file_applies_however_it_was_saved() {
    let root = tempfile::tempdir().unwrap();
    let deep = root.path().join("a/b");
    fs::create_dir_all(&deep).unwrap();
    let file = |name| {
        format!(
            "\u{feff}{{\r\n\"http\": {{\"{name}\": {{\"base_url\": \"http://x\"}}}},\r\n\"version\": 1}}\r\n"
        )
    };
    fs::write(root.path().join("superstep.json"), file("outer")).unwrap();
    fs::write(root.path().join("a/superstep.json"), file("inner")).unwrap();
    let found = |from| Connections::find(from).unwrap().describe().remove(0).name;
    assert_eq!(found(deep.join("x.graph.json")), "inner");
    assert_eq!(found(deep.join("../..")), "outer");
}

#[test]
fn a_mistake_is_reported_with_its_line_field_and_a_suggestion() {
    let cases = [
        ("{\n\"modles\": {}}", "superstep.json:2: modles: unknown field", "did you mean `models`?"),
        (
            "{\"models\": {\"m\": {\n\n\"provider\": \"opena\"\n}}}",
            ":3: models.m.provider",
            "`openai`?",
        ),
        ("{\"models\": {\"m\": {\"provider\": \"openai\"}}}", ":1: models.m", "needs a `model`"),
        (
            "{\"http\": {\"h\": {\n\"base_url\": \"shop.example\"}}}",
            ":2: http.h.base_url",
            "must start with http",
        ),
        (
            r#"{"models": {"m": {"provider": "gemini", "model": "x", "num_ctx": 9}}}"#,
            "models.m",
            "only for provider `ollama`",
        ),
        (
            r#"{"models": {"m": {"provider": "openai-responses", "model": "x", "server_tools": [{"type": "mcp"}]}}}"#,
            "models.m",
            "under `mcp_servers`",
        ),
        ("{\"http\": {\"a\": {},\n\"a\": {}}}", ":2: ", "`a` is given twice"),
        ("{\"version\": 2}", ":1: version", "reads version 1"),
        ("{\n\n\"version\": 1,}", ":3: ", "not valid JSON: trailing comma"),
        (
            r#"{"models": {"m": {"provider": "scripted", "rules": [{"say": "{{ promt }}"}]}}}"#,
            "rules[0]",
            "`prompt`?",
        ),
    ];
    for (text, place, advice) in cases {
        let message = refusal(text);
        assert!(message.contains(place) && message.contains(advice), "{message}");
    }
}

#[test]
fn a_secret_written_in_the_file_is_refused_and_not_repeated() {
    let model = |field: &str, value| {
        let mut settings = json!({ "provider": "openai-responses", "model": "x" });
        settings[field] = value;
        json!({ "models": { "m": settings } })
    };
    let files = [
        json!({ "models": { "m": { "provider": "openai", "model": "x", "api_key": "sk-hunter2" } } }),
        json!({ "models": { "m": { "provider": "openai", "model": "x", "api_key": { "env": "sk-hunter2" } } } }),
        json!({ "http": { "h": { "base_url": "http://x", "headers": { "Authorization": "Bearer hunter2" } } } }),
        json!({ "http": { "h": { "base_url": "http://ann:hunter2@x" } } }),
        json!({ "http": { "h": { "base_url": "http://x?key=hunter2" } } }),
        json!({ "http": { "h": { "base_url": "http://x/sk-hunter2aaaaaaaaaaaa/v1" } } }),
        json!({ "http": { "h": { "base_url": "http://x", "headers": "X-Key: hunter2" } } }),
        json!({ "http": { "h": { "base_url": "http://x", "headers": { "X-Auth": "Bearer hunter2" } } } }),
        json!({ "models": { "m": "hunter2" } }),
        model("api_key", json!({ "env": "AIzahunter2aaaaaaaaaaaa" })),
        model("api_key", json!({ "keychain": "hunter2aaaaaaaaaaaaaaaaaaaa" })),
        model("api_key", json!({ "env": "A", "prefix": "Bearer hunter2aaaaaaaaaaaa" })),
        model("model", json!("sk-proj-hunter2aaaaaaaaaaaa")),
        model("extra", json!({ "auth": { "api_key": "hunter2" } })),
        model("mcp_servers", json!({ "a": { "url": "https://x", "authorization": "hunter2" } })),
    ];
    for file in files {
        let message = refusal(&file.to_string());
        assert!(!message.contains("hunter2"), "{message}");
    }
}

#[test]
fn connections_describe_themselves() {
    let all = connections(&json!({
        "models": { "fake": { "provider": "scripted", "rules": [] }, "real": { "provider": "openai", "model": "m" } },
        "http": { "shop": { "base_url": "https://shop.example/api/", "headers": { "Accept": "*/*", "X-Key": { "keychain": "shop" } } } },
        "databases": { "shop": { "path": "shop.db", "seed": "shop.sql" } },
        "mcp": { "files": { "command": "anything" } },
    }));
    let lines = all.describe().into_iter().map(|it| {
        format!(
            "{:?} {}: {} {} {} {:?}",
            it.kind, it.name, it.summary, it.scripted, it.resettable, it.secrets
        )
    });
    let expected = [
        "Model fake: Scripted replies, not a real model true false []",
        r#"Model real: m at https://api.openai.com/v1 false false ["env OPENAI_API_KEY"]"#,
        r#"Http shop: https://shop.example/api false false ["keychain shop"]"#,
        "Database shop: SQLite, shop.db, seeded from shop.sql false true []",
        "Mcp files: anything false false []",
    ];
    assert_eq!(Vec::from_iter(lines), expected);
    assert_fails_with(all.database("shpo"), "did you mean `shop`?");
    assert_fails_with(Connections::default().database("shop"), "there is no superstep.json");
}
