//! Files that are past a limit, or in another encoding.

use std::fs::{self, File};

use serde_json::json;
use superstep_connect::Connections;
use superstep_core::Json;
use superstep_file::Bundle;

use crate::{MAIN, bundle, bundle_of, graph, run, single};

fn refusal(bundle: &Bundle) -> String {
    bundle.load(&Connections::default()).map(drop).unwrap_err().to_string()
}

#[test]
fn a_file_that_is_too_large_or_not_utf_8_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let assert_refused = |why: &str| {
        assert!(refusal(&Bundle::open(&file)).contains(why));
        assert!(Connections::load(&file).err().unwrap().message.contains(why));
    };
    fs::write(&file, b"\xff\xfe{\0}\0").unwrap();
    assert_refused("save it as UTF-8");
    File::create(&file).unwrap().set_len((64 << 20) + 1).unwrap();
    assert_refused("larger than 64 MiB");
}

#[test]
fn too_many_nodes_are_refused_unread() {
    let nodes = Json::from_iter((0..=20_000).map(|n| (format!("n{n}"), json!({}))));
    let problems = bundle(&graph(json!({ "nodes": nodes }))).check(&Connections::default());
    assert!(matches!(&problems[..], [only] if only.message.contains("at most 20000 nodes")));
}

#[test]
fn subgraphs_count_each_time_that_they_are_used() {
    let doubling = |levels: usize| {
        let name = |level| if level == 0 { MAIN.into() } else { format!("{level}.graph.json") };
        let mut files = Json::from_iter((0..levels).map(|level| {
            let below = json!({ "kind": "subgraph", "graph": name(level + 1) });
            let nodes = json!({ "a": below, "b": below });
            (name(level), graph(json!({ "nodes": nodes, "edges": ["start>a", "a>b", "b>end"] })))
        }));
        files[name(levels)] = single(json!({ "kind": "passthrough" }));
        bundle_of(&files)
    };
    assert!(doubling(12).load(&Connections::default()).is_ok());
    assert!(refusal(&doubling(30)).contains("at most 20000 nodes"));
    assert!(refusal(&doubling(32)).contains("at most 32 deep"));
}

#[tokio::test]
async fn a_loop_cannot_nest_a_value_without_end() {
    let again = json!({ "from": "n", "cases": [{ "when": "true", "to": "n" }], "else": "end" });
    let nodes = json!({ "n": { "kind": "transform", "expr": "{'previous': input}" } });
    let file =
        json!({ "max_steps": 500, "nodes": nodes, "edges": ["start>n"], "branches": [again] });
    let error = run(&graph(file), Json::Null).await.unwrap_err();
    assert!(error.message().contains("more than 100 deep"), "{error}");
}
