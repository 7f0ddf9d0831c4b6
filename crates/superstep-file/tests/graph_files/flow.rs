//! `prompt`, `each`, `script`, error edges, and the arms of a DAG.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use superstep::{MemoryStore, Resume};
use superstep_connect::Connections;
use superstep_core::Json;
use superstep_file::{EdgeEnds, Edit};

use crate::{MAIN, bundle, bundle_of, document, faulty_fields, graph, run, scripted, single};

fn on_error(from: &str, to: &str) -> Json {
    json!({ "from": from, "to": to, "on": "error" })
}

#[tokio::test]
async fn a_prompt_splices_history_without_rendering_it() {
    let messages = json!([
        { "role": "system", "content": ["Help", "{{ input.name }}"] },
        { "history": "input.earlier" },
        { "content": "Look", "images": "input.images" },
    ]);
    let file = single(json!({ "kind": "prompt", "messages": messages }));
    let input = |images: Json| json!({ "name": "Ann", "earlier": [{ "role": "assistant", "content": "{{ 1 }}" }], "images": images });
    let images = json!(["data:image/gif;base64,AA==", "https://shop.example/a.PNG?size=2"]);
    let output = run(&file, input(images)).await.unwrap();
    let said = output.as_array().unwrap().iter().map(|it| json!([it["role"], it["content"]]));
    assert_eq!(
        Json::from_iter(said),
        json!([["system", "Help\nAnn"], ["assistant", "{{ 1 }}"], ["user", "Look"]])
    );
    assert_eq!(
        output[2]["parts"],
        json!([
            { "type": "media", "media_type": "image/gif", "source": { "base64": "AA==" } },
            { "type": "media", "media_type": "image/png", "source": { "url": "https://shop.example/a.PNG?size=2" } },
        ])
    );
    let refused = run(&file, input(json!("photos/a.png"))).await.unwrap_err();
    assert!(refused.message().contains("`messages.2`: `images`"), "{refused}");
}

#[test]
fn a_prompts_mistakes_name_their_messages() {
    let messages = json!([{ "role": "user" }, { "history": "input", "content": "a" }, { "content": "{{ inptu }}" }]);
    let file = single(json!({ "kind": "prompt", "messages": messages }));
    assert_eq!(
        faulty_fields(&file, &Connections::default()),
        ["messages.0", "messages.1", "messages.2.content"]
    );
}

#[tokio::test]
async fn a_model_takes_images_and_repairs_its_output_only_as_often_as_told() {
    let rules = json!([
        { "when": "messages | length > 1", "output": "{'value': messages[0].parts | length}" },
        { "output": "{'value': 'two'}" },
    ]);
    let count = async |repairs: u32| {
        let node = json!({ "kind": "model", "prompt": "Count", "images": "input", "repairs": repairs, "output": "integer" });
        let flow = bundle(&single(node)).load(&scripted(rules.clone())).unwrap();
        flow.invoke(json!(["https://shop.example/a", "https://shop.example/b"])).await.ok()
    };
    assert_eq!([count(0).await, count(1).await], [None, Some(json!(2))]);
}

#[tokio::test]
async fn each_asks_per_item_and_keeps_the_order() {
    let item = single(
        json!({ "kind": "ask", "question": "{{ input }}", "input": "string", "output": "integer" }),
    );
    let main = single(json!({ "kind": "each", "graph": "item.graph.json", "concurrency": 2 }));
    let bundle = bundle_of(&json!({ MAIN: main, "item.graph.json": item }));
    let outline = bundle.outline(MAIN).unwrap();
    assert_eq!([&*outline.input.label, &outline.output.label], ["string[]", "integer[]"]);
    assert!(bundle.has_node("n/n"));

    let (flow, store) =
        (bundle.load(&Connections::default()).unwrap(), Arc::new(MemoryStore::new()));
    let call = || flow.call().record(store.clone(), "run");
    let mut outcome = call().invoke(json!(["a", "bb", "ccc"])).await.unwrap();
    for waiting in [3, 2, 1] {
        assert_eq!(outcome.interrupts().len(), waiting);
        let last = &outcome.interrupts()[waiting - 1];
        let answer = last.info["question"].as_str().unwrap().len();
        outcome = call().resume(Resume::new().answer(&last.id, answer)).await.unwrap();
    }
    assert_eq!(outcome.completed().unwrap(), json!([1, 2, 3]));
}

#[tokio::test]
async fn a_script_sees_the_state_and_keeps_to_its_time_limit() {
    let mut file = single(
        json!({ "kind": "script", "code": ["while (input < 0);", "return input + state.n;"], "timeout_ms": 500 }),
    );
    file["state"] = json!({ "initial": { "n": 2 } });
    assert_eq!(run(&file, json!(1)).await.unwrap(), 3);
    assert_eq!(run(&file, json!(-1)).await.unwrap_err().kind(), superstep::ErrorKind::Timeout);
    let broken = single(json!({ "kind": "script", "code": "return (" }));
    assert_eq!(faulty_fields(&broken, &Connections::default()), ["code"]);
}

#[tokio::test]
async fn an_error_edge_takes_the_failure_in_every_mode_and_skips_the_updates() {
    for mode in ["pregel", "dag", "workflow"] {
        let nodes = json!({
            "risky": { "kind": "transform", "expr": "input.n", "set": { "how": "'worked'" } },
            "recover": { "kind": "transform", "expr": "[input.node, state.how]", "set": { "how": "'failed'" } },
        });
        let edges =
            json!(["start>risky", "risky>end", on_error("risky", "recover"), "recover>end"]);
        let file = graph(
            json!({ "mode": mode, "state": { "initial": { "how": "new" } }, "nodes": nodes, "edges": edges }),
        );
        assert_eq!(run(&file, json!({ "n": 1 })).await.unwrap(), 1);
        assert_eq!(run(&file, json!({})).await.unwrap(), json!(["risky", "new"]));
        assert_eq!(bundle(&file).outline(MAIN).unwrap().nodes[1].input, "Failure");
    }
}

#[test]
fn an_error_edge_is_checked_like_any_other() {
    let problems = |edge: Json, input: &str, types: Json| {
        let nodes = json!({ "a": { "kind": "passthrough" }, "b": { "kind": "passthrough", "input": input } });
        let file = graph(
            json!({ "types": types, "nodes": nodes, "edges": ["start>a", "a>end", edge, "b>end"] }),
        );
        Vec::from_iter(
            bundle(&file).check(&Connections::default()).into_iter().map(|it| it.message),
        )
    };
    assert_eq!(problems(on_error("a", "b"), "Failure", json!({})), [""; 0]);
    assert_eq!(
        problems(on_error("a", "b"), "integer", json!({})),
        ["`a` gives Failure, but `b` takes integer"]
    );
    let mapped = json!({ "from": "a", "to": "b", "on": "error", "map": { "": "message" } });
    assert_eq!(problems(mapped, "any", json!({})), ["an error edge delivers the whole `Failure`"]);
    let own = json!({ "Failure": { "type": "object", "properties": { "message": { "type": "string" } } } });
    assert_eq!(problems(on_error("a", "b"), "Failure", own), [""; 0]);
}

#[test]
fn an_error_edge_is_edited_apart_from_the_plain_edge_beside_it() {
    let mut document = document(&single(json!({ "kind": "passthrough" })));
    let (from, to) = (|| "m".to_owned(), || "end".to_owned());
    let mut after = |edit: Edit| {
        document.apply(&edit).ok()?;
        let outline =
            bundle(&serde_json::from_str(document.source()).unwrap()).outline(MAIN).unwrap();
        Some((outline.edges.len(), outline.error_edges))
    };
    let failing = || vec![EdgeEnds { from: from(), to: to() }];
    after(Edit::ConnectError { from: "n".into(), to: to() }).unwrap();
    assert_eq!(after(Edit::RenameNode { name: "n".into(), to: from() }), Some((2, failing())));
    assert_eq!(after(Edit::ConnectError { from: from(), to: to() }), None);
    assert_eq!(after(Edit::Disconnect { from: from(), to: to() }), Some((1, failing())));
    assert_eq!(after(Edit::DisconnectError { from: from(), to: to() }), Some((1, Vec::new())));
}

/// A DAG of `ways.len()` nodes after `start`. Bit `n` of the input picks the arm that node `n` takes.
fn dag(ways: &[(usize, usize, u8)], writers: [usize; 2]) -> Json {
    let name = |index: usize| if index < ways.len() { format!("n{index}") } else { "end".into() };
    let (mut nodes, mut edges, mut branches) = (json!({}), vec![json!("start>n0")], Vec::new());
    for (index, (near, far, sort)) in ways.iter().enumerate() {
        nodes[name(index)] = json!({ "kind": "transform", "expr": "{}" });
        let (from, one, other) = (name(index), name(index + near), name(index + near + far));
        if *sort == 0 || one == other {
            edges.push(format!("{from}>{one}").into());
            edges.extend((one != other).then(|| format!("{from}>{other}").into()));
        } else {
            let case = json!({ "when": format!("start[{index}]"), "to": one });
            branches.push(json!({ "from": from, "cases": [case], "else": other }));
        }
    }
    for writer in writers {
        nodes[name(writer)]["append"] = json!({ "log": writer.to_string() });
    }
    graph(
        json!({ "mode": "dag", "state": { "initial": { "log": [] } }, "nodes": nodes, "edges": edges, "branches": branches }),
    )
}

#[test]
fn arms_of_one_branch_may_write_one_field_unless_something_else_starts_them() {
    let races = |file: &Json| {
        let problems = bundle(file).check(&Connections::default());
        problems.iter().filter(|problem| problem.message.contains("neither node")).count()
    };
    // n0 chooses n1 or n2, which lead to n3 and n4.
    let ways = [(1, 1, 1), (2, 0, 0), (2, 0, 0), (9, 0, 0), (9, 0, 0)];
    assert_eq!([[1, 2], [3, 4], [1, 4]].map(|writers| races(&dag(&ways, writers))), [0; 3]);

    let mut multi = dag(&ways, [3, 4]);
    multi["branches"][0]["multi"] = true.into();
    let mut started = dag(&ways, [3, 4]);
    started["edges"].as_array_mut().unwrap().push(json!({ "from": "start", "to": "n4" }));
    let mut third = dag(&ways, [1, 2]);
    third["nodes"]["n4"] = json!({ "kind": "script", "code": "return state.log;" });
    third["edges"].as_array_mut().unwrap().push(json!({ "from": "start", "to": "n4" }));
    assert_eq!([multi, started, third].map(|file| races(&file)), [1; 3]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    /// The oracle follows every combination of arms.
    #[test]
    fn writers_that_pass_the_check_are_ordered_or_never_both_run(
        ways in prop::collection::vec((1..3usize, 0..3usize, 0..3u8), 7), first in 0..4usize, gap in 1..4usize,
    ) {
        let second = first + gap;
        let reached = |from: usize, picks: Option<u32>| {
            let mut reached = [false; 12];
            reached[from] = true;
            for (index, (near, far, sort)) in ways.iter().enumerate() {
                let pick = picks.filter(|_| *sort != 0).map(|picks| picks >> index & 1 == 1);
                reached[index + near] |= reached[index] && pick != Some(false);
                reached[index + near + far] |= reached[index] && pick != Some(true);
            }
            reached
        };
        let both_run = (0..128).map(|picks| reached(0, Some(picks))).any(|ran| ran[first] && ran[second]);
        let problems = bundle(&dag(&ways, [first, second])).check(&Connections::default());
        let is_reported = problems.iter().any(|problem| problem.message.contains("neither node"));
        prop_assert!(is_reported || !both_run || reached(first, None)[second]);
    }
}
