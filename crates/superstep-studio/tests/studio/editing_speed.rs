//! Times the editor on large graphs. It asserts no time, so it runs only when asked to:
//! `cargo test --release --workspace --test studio editing_speed -- --ignored --nocapture`

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use superstep_studio::{Edit, PortSide, Rename};

use crate::window::{GRAPH, Window};

/// A typed chain of expressions, prompts, queries and scripts, each different from the others.
fn chain(length: usize) -> Value {
    let node = |n: usize| match n % 10 {
        0 => {
            json!({ "kind": "script", "code": format!("return {{ ...input, total: {n} }}"), "output": "Order" })
        }
        1 => {
            json!({ "kind": "sql", "connection": "shop", "query": format!("SELECT :id AS id, {n} AS total"), "result": "one", "output": "Order" })
        }
        2 | 3 => {
            json!({ "kind": "model", "prompt": format!("Order {{{{ input.id }}}}, step {n}"), "output": "Order" })
        }
        _ => {
            json!({ "kind": "transform", "expr": format!("{{'id': input.id, 'total': input.total + {n}}}"), "output": "Order" })
        }
    };
    let names = Vec::from_iter((0..length).map(|n| format!("n{n}")));
    let stops = [vec!["start".to_owned()], names.clone(), vec!["end".to_owned()]].concat();
    json!({
        "version": 1, "name": "g", "input": "Order",
        "types": { "Order": { "properties": { "id": { "type": "string" }, "total": { "type": "number" } }, "required": ["id", "total"] } },
        "nodes": Value::from_iter(names.iter().zip((0..).map(node))),
        "edges": Value::from_iter(stops.windows(2).map(|ends| json!({ "from": ends[0], "to": ends[1] }))),
        "layout": Value::from_iter(names.iter().zip((0..).map(|n| json!([0, n * 100])))),
    })
}

fn fastest(work: impl Fn(usize)) -> Duration {
    let time = |round| {
        let started = Instant::now();
        work(round);
        started.elapsed()
    };
    (0..5).map(time).min().unwrap()
}

#[tokio::test]
#[ignore = "a timing"]
async fn of_edits_and_questions() {
    for length in [50, 500, 2000] {
        let window = Window::first_launch();
        let studio = &window.studio;
        std::fs::write(window.path(GRAPH), chain(length).to_string()).unwrap();
        assert_eq!(studio.open_graph(GRAPH).unwrap().problems, []);
        let path = ["nodes", "n5", "expr"].map(String::from);
        let edit = fastest(|round| {
            let value = Some((&json!(format!("input.totl + {round}"))).into());
            let view = studio.edit_graph(GRAPH, &[Edit::SetAt { path: path.to_vec(), value }]);
            assert_eq!(view.unwrap().problems.len(), 1);
        });
        let complete = fastest(|_| {
            assert_eq!(studio.complete(GRAPH, &path, "input.", 6).unwrap().options.len(), 2)
        });
        let fits = fastest(|_| {
            assert_eq!(
                studio.wire_fits(GRAPH, "n5", PortSide::Output).unwrap().nodes.len(),
                length + 1
            )
        });
        let rename = fastest(|round| {
            let old = if round == 0 { "id".to_owned() } else { format!("id{round}") };
            let what = Rename::Field {
                owner: Some("Order".into()),
                path: vec![old],
                to: format!("id{}", round + 1),
            };
            studio.rename(GRAPH, &what).unwrap();
        });
        println!(
            "{length} nodes: edit {edit:.1?}, complete {complete:.1?}, wire {fits:.1?}, rename a field {rename:.1?}"
        );
    }
}
