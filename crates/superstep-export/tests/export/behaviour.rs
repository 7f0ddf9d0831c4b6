//! Runs the exported binaries, and compares their runs with those of the loaded graphs.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::json;
use superstep::journal::Event;
use superstep::{Connections, Json, MemoryStore, Report, Resume, SqliteStore, Store};
use superstep_file::{Mode, kinds};

use crate::batch::BATCH;
use crate::server::Server;
use crate::{EVERY_KIND, REFUND, Source, examples};

/// Every visit at any depth and, unless nodes start as they become ready, the root's steps in order.
async fn path_taken(store: &dyn Store, mode: Mode) -> (BTreeSet<String>, Vec<Json>) {
    let (mut visits, mut steps) = (BTreeSet::new(), Vec::new());
    for entry in store.entries("run", 0, u64::MAX).await.unwrap() {
        match entry.event {
            Event::Started { info, .. } => drop(visits.insert(info.address.to_string())),
            Event::Settled { address, nodes, .. }
                if mode == Mode::Pregel && address.node_path().is_empty() =>
            {
                steps.push(
                    json!(nodes).as_array().unwrap().iter().map(|it| it["node"].clone()).collect(),
                );
            }
            _ => {}
        }
    }
    (visits, steps)
}

/// The answer that `answers` has for the node, else a yes.
fn answer(interrupt: &Json, answers: &Json) -> Option<Json> {
    let info = &interrupt["info"];
    let agreeing = match (interrupt["reason"].as_str(), info["schema"]["type"].as_str()) {
        (Some("breakpoint"), _) => return None,
        _ if info.get("tool").is_some() => json!({ "action": "approve" }),
        (_, Some("boolean")) => json!(true),
        _ => json!("It broke."),
    };
    Some(answers.get(interrupt["node"].as_str().unwrap()).cloned().unwrap_or(agreeing))
}

/// Runs both to the end, a process for each resume, and compares every outcome and the path.
async fn compare(name: &str, source: &Source, input: Json, answers: Json) -> Json {
    let (server, bundle) = (Server::failing(0).url, &source.bundle);
    let [ours, theirs] = [(); 2].map(|()| BATCH.deploy(name, &server));
    let loaded = ours.path().join("superstep.json");
    let (flow, store) =
        (bundle.load(&Connections::load(loaded).unwrap()).unwrap(), Arc::new(MemoryStore::new()));
    let (call, runs) = (
        || flow.call().streaming(true).record(store.clone(), "run"),
        theirs.path().join(".superstep/runs.db"),
    );

    let mut result = call().invoke(bundle.check_input(input.clone()).unwrap()).await;
    let mut arguments = vec!["--run-id=run".to_owned(), format!("--input={input}")];
    loop {
        let (report, mut binary) = (Report::new("run", result).unwrap(), BATCH.binary(name));
        if let Some(resume) = confirmations(&report) {
            result = call().resume(resume).await;
            continue;
        }
        let output = binary.args(&arguments).arg("--json").current_dir(&theirs).output().unwrap();
        assert_eq!(
            output.status.code(),
            Some(report.exit_code().into()),
            "{name}: {output:?}\n{report:?}"
        );
        let (mut expected, mut found): (Json, Json) =
            (json!(report), serde_json::from_slice(&output.stdout).unwrap());

        let mut resume = Resume::new();
        arguments = vec!["--resume=run".to_owned()];
        for (ours, theirs) in interrupts(&mut expected).zip(interrupts(&mut found)) {
            // Ids are random.
            let [our_id, their_id] =
                [ours["id"].take(), theirs["id"].take()].map(|id| id.as_str().unwrap().to_owned());
            if let Some(answer) = answer(ours, &answers) {
                arguments.push(format!("--answer={their_id}={answer}"));
                resume = resume.answer(our_id, answer);
            }
        }
        // Rust has no Jinja to quote.
        if expected["error"]["kind"] == "expression" {
            expected["error"]["message"] = found["error"]["message"].clone();
        }
        assert_eq!(found.to_string(), expected.to_string(), "{name}");
        if found["status"] != "interrupted" {
            let mode = bundle.graphs()[bundle.root()].mode;
            let path = path_taken(&SqliteStore::open(&runs).unwrap(), mode).await;
            assert_eq!(path, path_taken(&*store, mode).await, "{name}");
            assert!(path.0.len() > 1, "{name}: {path:?}");
            return found;
        }
        result = call().resume(resume).await;
    }
}

/// Leave for the effects that follow a `rust` node's stand-in. The export has no need to ask.
fn confirmations(report: &Report) -> Option<Resume> {
    let mut report = json!(report);
    let mut asked = interrupts(&mut report).filter(|it| it["reason"] == "confirm").peekable();
    asked.peek()?;
    let send = json!({ "action": "send" });
    Some(asked.fold(Resume::new(), |all, it| all.answer(it["id"].as_str().unwrap(), send.clone())))
}

fn interrupts(report: &mut Json) -> impl Iterator<Item = &mut Json> {
    report.get_mut("interrupts").and_then(Json::as_array_mut).into_iter().flatten()
}

fn samples(source: &Source) -> Vec<Json> {
    source.bundle.graphs()[source.bundle.root()].samples.values().cloned().collect()
}

#[tokio::test]
async fn every_example_runs_as_its_graph_does() {
    for (name, source) in examples() {
        assert_ne!(samples(&source).len(), 0, "{name} needs a sample");
        let mut statuses = Vec::new();
        for input in samples(&source) {
            statuses.push(compare(&name, &source, input, json!({})).await["status"].take());
        }
        assert!(statuses.contains(&json!("completed")), "{name}: {statuses:?}");
    }
}

#[tokio::test]
async fn a_refund_that_is_not_approved_is_not_made() {
    let source = Source::open(REFUND);
    let outcome =
        compare("refund-risk", &source, samples(&source).remove(0), json!({ "approve": false }))
            .await;
    assert_eq!(
        [&outcome["output"]["stage"], &outcome["output"]["receipt"]],
        [&json!("validated"), &Json::Null]
    );
}

/// These are the graphs that the batch builds and that the tests here run.
#[test]
fn every_kind_is_in_a_graph_that_is_built_and_run() {
    let sources =
        examples().into_iter().map(|(_, source)| source).chain([Source::open(EVERY_KIND)]);
    let mut used = BTreeSet::new();
    for source in sources {
        let nodes = source.bundle.graphs().values().flat_map(|graph| graph.nodes.values());
        used.extend(nodes.flat_map(|node| node.with_inline()).map(|node| node.kind.clone()));
    }
    assert_eq!(used, kinds().into_iter().map(|kind| kind.name).collect());
}

#[tokio::test]
async fn every_kind_and_awkward_name_runs_as_its_graph_does() {
    let source = Source::open(EVERY_KIND);
    let full = json!({
        "type": "a/b \"c\"", "price": 2.5, "userId": 1, "user_id": 2, "self": null, "2nd try": null, "": 0.5, "tags": { "z": 1, "a": 2 },
        "state": "", "tree": { "next": { "kids": [{}] } }, "nest": [[], [[]]], "open": { "known": 1, "more": "x" },
    });
    let group = json!({ "shape": "group", "first": { "shape": "circle", "radius": 1 } });
    let answers = |answer: &Json| json!({ "schema": { "action": "approve" }, "Self": answer });
    for input in [full, json!({ "type": "cheap", "price": 1 })] {
        let outcome = compare("every-kind", &source, input, answers(&group)).await;
        let output = &outcome["output"];
        assert_eq!(
            [&output["answer"], &output["state"]["count"]],
            [&group, &json!(42)],
            "{outcome}"
        );
        let all = &output["all"];
        assert_eq!(all["each"], json!([2, 4]));
        assert_eq!(all["by hand"]["id"], output["start"]["price"].as_f64().unwrap() as i64);
        assert!(all["corners"]["joined"]["item"].as_str().unwrap().starts_with("HEARD YES"));
        assert_eq!(all["corners"]["state"]["talk"][0]["role"], "assistant");
        assert_eq!(all["recover"], "script");
        assert_eq!(all["embed"], json!([[3, 1], [2, 1]]));
        assert_eq!(all["mcp"], "shout: HI");
        assert_eq!(all["retrieve"][0]["metadata"]["source"], "notes.md");
        let results = all["tools"].as_array().unwrap().iter().map(|result| &result["content"]);
        assert_eq!(Vec::from_iter(results), [r#"[{"name":"two","visits":1}]"#, "shout: HO"]);
    }
    let overflowing = json!({ "type": "t", "price": f64::MAX });
    assert_eq!(
        compare("every-kind", &source, overflowing, answers(&group)).await["error"]["node"],
        "my node"
    );
}
