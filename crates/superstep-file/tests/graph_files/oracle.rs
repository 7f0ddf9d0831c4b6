//! Generated graphs, each with the result that Eino 0.9.13 gave for it.

use std::sync::Arc;

use serde_json::json;
use superstep::{MemoryStore, Outcome, Resume, Runnable, Step};
use superstep_connect::Connections;
use superstep_core::{Json, Result};
use superstep_file::Bundle;

use crate::bundle_of;

fn cases() -> impl Iterator<Item = Json> {
    include_str!("oracle.jsonl").lines().map(|line| serde_json::from_str(line).unwrap())
}

fn load(bundle: &Bundle) -> Runnable<Json, Json> {
    bundle.load(&Connections::default()).unwrap_or_else(|invalid| panic!("{invalid}"))
}

async fn every_case(run: impl AsyncFn(Bundle, Json) -> Result<Json>) {
    let mut wrong = Vec::new();
    for case in cases() {
        let result = run(bundle_of(&case["files"]), case["input"].clone()).await;
        let outcome = match &result {
            Ok(output) => json!({ "status": "completed", "output": output }),
            Err(error) => json!({ "status": "failed", "kind": error.kind() }),
        };
        if outcome != case["expect"] {
            wrong.push(format!("{}: expected {}, got {result:?}", case["name"], case["expect"]));
        }
    }
    assert_eq!(cases().count(), 60);
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn every_case_gives_its_result_when_invoked() {
    every_case(async |bundle, input| load(&bundle).invoke(input).await).await;
}

#[tokio::test]
async fn every_case_gives_its_result_when_streamed() {
    every_case(async |bundle, input| {
        superstep::concat(load(&bundle).stream(input).chunks().await?)
    })
    .await;
}

#[tokio::test]
async fn every_case_gives_its_result_when_stepped_through_a_store_from_its_pinned_bundle() {
    every_case(async |bundle, input| {
        let (store, pinned) = (Arc::new(MemoryStore::new()), json!(bundle));
        let flow = load(&serde_json::from_value(pinned)?);
        let call = || flow.call().record(store.clone(), "run").step(Step::In);
        let mut outcome = call().invoke(input).await?;
        while let Outcome::Interrupted(_) = outcome {
            outcome = call().resume(Resume::new()).await?;
        }
        outcome.completed()
    })
    .await;
}
