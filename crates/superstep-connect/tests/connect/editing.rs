//! What the window does with connections: edits, forms, trials and the trust summary.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use superstep_connect::ConnectionKind::{Database, Http, Mcp, Model};
use superstep_connect::{ConnectionForm, Connections, connection_forms, keychain};
use superstep_core::Json;

use crate::server::{KEY, KEY_VARIABLE, Reply, Server, closed_port};
use crate::{assert_fails_with, connections};

#[test]
fn an_edit_creates_the_file_and_later_touches_only_its_own_entry() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("superstep.json");
    let saved = Connections::save(&file, Database, "shop", &json!({ "path": "a.db" })).unwrap();
    assert_eq!(saved.settings(Database, "shop"), Some(&json!({ "path": "a.db" })));
    let created = "{\n  \"version\": 1,\n  \"databases\": {\n    \"shop\": {\n      \"path\": \"a.db\"\n    }\n  }\n}\n";
    assert_eq!(fs::read_to_string(&file).unwrap(), created);

    let typed =
        "\u{feff}{ \"databases\": {\r\n    \"é\":{\"path\":  \"1.db\"}\r\n  }, \"version\":1}\r\n";
    fs::write(&file, typed).unwrap();
    Connections::save(&file, Database, "b", &json!({ "path": "2.db" })).unwrap();
    let added = "\"1.db\"},\r\n    \"b\": {\r\n      \"path\": \"2.db\"\r\n    }";
    assert_eq!(fs::read_to_string(&file).unwrap(), typed.replace("\"1.db\"}", added));
    Connections::remove(&file, Database, "b").unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), typed);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_refused_edit_changes_nothing_and_an_edit_can_repair() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let good = json!({ "provider": "ollama", "model": "m" });
    let refused = [
        ("{}", json!({ "provider": "ollama", "model": "" }), "needs a model"),
        ("{}", json!({ "provider": "ollama", "model": "m", "api_key": "k" }), "never the value"),
        ("{\"models\": {", good.clone(), "not valid JSON"),
        ("", good.clone(), "not valid JSON"),
        ("{\"models\": []}", good.clone(), "models"),
    ];
    for (text, settings, why) in refused {
        fs::write(&file, text).unwrap();
        assert_fails_with(Connections::save(&file, Model, "m", &settings).map_err(Into::into), why);
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
    }
    fs::write(
        &file,
        r#"{"databases": {"a": {"path": "1"}, "b": {"path": "1"}, "a": {"path": "2"}}}"#,
    )
    .unwrap();
    assert!(Connections::remove(&file, Database, "a").is_err());
    fs::write(&file, r#"{"models": {"m": {"provider": "olama"}}}"#).unwrap();
    Connections::save(&file, Model, "m", &good).unwrap();
    assert_eq!(Connections::load(&file).unwrap().model_info("m").unwrap().provider, "ollama");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(4), ..Default::default() })]

    #[test]
    fn a_series_of_edits_acts_like_a_map(edits in prop::collection::vec(("[a\",}é]", any::<bool>()), 1..10)) {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("superstep.json");
        let mut expected = serde_json::Map::new();
        for (number, (name, keeps)) in edits.into_iter().enumerate() {
            let settings = json!({ "path": format!("{name}\n{number}") });
            if keeps {
                Connections::save(&file, Database, &name, &settings).unwrap();
                expected.insert(name, settings);
            } else {
                Connections::remove(&file, Database, &name).unwrap();
                expected.remove(&name);
            }
            let written: Json = serde_json::from_str(&fs::read_to_string(&file).unwrap()).unwrap();
            prop_assert_eq!(&written["databases"].as_object().cloned().unwrap_or_default(), &expected);
        }
    }
}

#[test]
fn every_field_of_every_form_is_accepted() {
    for form in connection_forms() {
        let mut settings = form.template.clone();
        for (name, field) in form.schema["properties"].as_object().unwrap() {
            settings[name] = match field["type"].as_str().unwrap() {
                _ if name == "provider" => continue,
                _ if field["x-editor"] == "secret" => json!({ "keychain": "k" }),
                "string" => json!("http://127.0.0.1/x"),
                "integer" => json!(1),
                "boolean" => json!(true),
                "array" => json!([]),
                _ => json!({}),
            };
        }
        Connections::default().with(form.kind, "c", &settings).unwrap();
        assert_eq!(ConnectionForm::of(form.kind, &settings), form);
    }
}

fn workspace() -> Json {
    let hosted = json!({ "url": "https://crm.example/mcp", "authorization": { "env": "CRM" } });
    json!({
        "models": {
            "a": { "provider": "openai-responses", "model": "m", "mcp_servers": { "crm": hosted } },
            "b": { "provider": "anthropic", "model": "m", "base_url": "http://127.0.0.1:9/x" },
        },
        "http": { "shop": { "base_url": "https://shop.example/api", "headers": { "X-Key": { "keychain": "shop" } } } },
        "databases": { "shop": { "path": "data/../shop.db" } },
        "mcp": { "files": { "command": "run", "args": ["a b", "\u{202e}"], "env": { "T": { "env": "T" }, "MODE": "x" } } },
    })
}

#[test]
fn trust_shows_commands_secrets_hosts_and_files() {
    let all = connections(&workspace());
    let trust = all.trust();
    let command = r#"MODE=x T=<env T> run "a b" "\u{202e}""#;
    assert_eq!((&*trust.commands[0].command, &*trust.commands[0].folder), (command, all.folder()));
    let secrets = trust.secrets.iter().map(|it| (&*it.secret, &*it.destination));
    let expected = [
        ("env OPENAI_API_KEY", "https://api.openai.com"),
        ("env CRM", "https://api.openai.com"),
        ("env CRM", "https://crm.example"),
        ("keychain shop", "https://shop.example"),
        ("env T", command),
    ];
    assert_eq!(Vec::from_iter(secrets), expected);
    assert!(trust.hosts.contains("http://127.0.0.1:9"));
    assert_eq!(Vec::from_iter(trust.databases), [all.folder().join("data/../shop.db")]);
    assert!(Connections::default().trust().is_empty());
}

#[test]
fn the_fingerprint_follows_only_what_needs_trust() {
    let fingerprint = |at: &str, value: Json| {
        let mut file = workspace();
        *file.pointer_mut(at).unwrap() = value;
        file.sort_all_objects();
        connections(&file).trust().fingerprint
    };
    let original = connections(&workspace()).trust().fingerprint;
    assert_eq!(fingerprint("/models/a/model", json!("other")), original);
    let changes = [
        ("/models/b/base_url", json!("http://127.0.0.1:10/x")),
        ("/models/a/mcp_servers/crm/url", json!("https://other.example")),
        ("/http/shop/headers/X-Key", json!({ "env": "shop" })),
        ("/databases/shop/path", json!("../shop.db")),
        ("/mcp/files/args", json!(["a", "b", "\u{202e}"])),
        ("/mcp/files/env/MODE", json!("y")),
    ];
    for (at, value) in changes {
        assert_ne!(fingerprint(at, value), original, "{at}");
    }
}

#[tokio::test]
async fn a_service_is_tried_with_its_headers() {
    let server = Server::start(|_, before| Reply::new([404, 401][before], &[], KEY)).await;
    let (_kept, closed) = closed_port();
    let service = |url| json!({ "base_url": url, "headers": { "X-Key": { "env": KEY_VARIABLE } } });
    let all =
        connections(&json!({ "http": { "up": service(&server.url), "down": service(&closed) } }));
    assert!(all.test(Http, "up").await.unwrap().contains("404"));
    assert_fails_with(all.test(Http, "up").await, "check its `headers`");
    assert_fails_with(all.test(Http, "down").await, "check that it is up");
    assert_eq!(server.received()[0].headers["x-key"], KEY);
}

#[tokio::test]
async fn trying_a_database_does_not_create_it() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("seed.sql"), "CREATE TABLE a (b);").unwrap();
    let databases = json!({ "databases": {
        "seeded": { "path": "a.db", "seed": "seed.sql" }, "absent": { "path": "b.db" }, "text": { "path": "seed.sql" },
    } });
    let all =
        Connections::parse(&databases.to_string(), folder.path().join("superstep.json")).unwrap();
    assert!(all.test(Database, "seeded").await.unwrap().contains("will be created"));
    assert_fails_with(all.test(Database, "absent").await, "does not exist");
    assert_fails_with(all.test(Database, "text").await, "not a database");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    all.database("seeded").unwrap().reset().await.unwrap();
    assert_eq!(all.test(Database, "seeded").await.unwrap(), "It opened, and has 1 table.");
}

#[tokio::test]
async fn trying_an_mcp_server_names_a_missing_command() {
    let all = connections(&json!({ "mcp": { "m": { "command": "./no-such-mcp-server" } } }));
    assert_fails_with(all.test(Mcp, "m").await, "no-such-mcp-server");
}

#[tokio::test]
async fn a_key_given_as_its_own_name_never_reaches_the_keychain() {
    for name in ["sk-hunter2aaaaaaaaaaaa", "my hunter2"] {
        let refusal = keychain::store(name, "hunter2".into()).await.unwrap_err();
        assert!(refusal.message().contains("name") && !refusal.message().contains("hunter2"));
    }
}
