//! What can be learned about a graph without letting it do anything.

use serde_json::json;
use superstep_connect::Connections;
use superstep_file::{Bundle, UseKind};

use crate::server::Server;
use crate::{bundle, single};

/// The export's tests make sure that this has every kind.
const EVERY_KIND: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../superstep-export/tests/export/workspace/every-kind.graph.json"
);

#[tokio::test]
async fn opening_checking_and_loading_start_nothing_send_nothing_and_create_nothing() {
    let (server, folder) = (Server::failing(0), tempfile::tempdir().unwrap());
    let model = json!({ "provider": "openai", "model": "m", "base_url": server.url });
    let settings = json!({
        "version": 1,
        "models": { "default": model, "vectors": model },
        "http": { "api": { "base_url": server.url } },
        "databases": { "主库": { "path": "data.db" } },
        "mcp": { "crier": { "command": "git", "args": ["init", "started"] } },
    });
    let connections =
        Connections::parse(&settings.to_string(), folder.path().join("superstep.json")).unwrap();
    let bundle = Bundle::open(EVERY_KIND);
    bundle.outline(bundle.root()).unwrap();
    bundle.load(&connections).unwrap();
    assert_eq!(server.requests(), [""; 0]);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);

    // The same command does leave its mark once something runs.
    let call = single(json!({ "kind": "mcp", "connection": "crier", "tool": "shout" }));
    crate::bundle(&call).load(&connections).unwrap().invoke(json!({})).await.unwrap_err();
    assert!(folder.path().join("started").exists());
}

#[test]
fn a_bundle_lists_what_its_nodes_and_tools_reach() {
    let uses = Bundle::open(EVERY_KIND).uses().into_iter().map(|it| json!([it.kind, it.name]));
    assert_eq!(
        serde_json::Value::from_iter(uses),
        json!([
            ["model", "default"],
            ["model", "vectors"],
            ["http", "api"],
            ["database", "主库"],
            ["mcp", "crier"],
            ["files", "notes.md"]
        ])
    );
}

#[test]
fn a_host_is_named_only_if_no_value_can_change_it() {
    let urls = [
        ("HTTPS://Shop.example:443/a", Some("https://shop.example")),
        ("http://shop.example:81/{{ input }}", Some("http://shop.example:81")),
        ("https://shop.example?q={{ input }}", Some("https://shop.example")),
        ("https://shop.example{{ input }}", None),
        ("https://shop.example{# / #}.other.example/", None),
        ("https://{{ input }}.shop.example/", None),
        ("{{ input | safe }}", None),
    ];
    for (url, host) in urls {
        let tool =
            json!({ "name": "get", "node": { "kind": "http", "url": url, "input": "string" } });
        let uses = bundle(&single(json!({ "kind": "tools", "tools": [tool] }))).uses();
        let expected = host.map_or((UseKind::AnyHost, url), |host| (UseKind::Host, host));
        assert_eq!(Vec::from_iter(uses.iter().map(|it| (it.kind, &*it.name))), [expected]);
    }
}
