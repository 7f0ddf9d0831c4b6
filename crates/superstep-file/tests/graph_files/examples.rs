//! The graphs in `graphs/`, on a copy of their workspace, with the example's model and wrong ones.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use superstep::{MemoryStore, Outcome, Resume, Runnable};
use superstep_connect::Connections;
use superstep_core::Json;
use superstep_file::Bundle;

use crate::{bundle, single};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../graphs");

struct Workspace {
    folder: tempfile::TempDir,
    connections: Connections,
}

impl Workspace {
    fn new(rules: Option<Json>) -> Self {
        let (examples, folder) = (Path::new(EXAMPLES), tempfile::tempdir().unwrap());
        for file in ["shop.sql", "refund-policy.md"] {
            fs::copy(examples.join(file), folder.path().join(file)).unwrap();
        }
        let mut settings: Json =
            serde_json::from_slice(&fs::read(examples.join("superstep.json")).unwrap()).unwrap();
        settings["models"]["default"]["delay_ms"] = 0.into();
        rules.into_iter().for_each(|rules| settings["models"]["default"]["rules"] = rules);
        let connections =
            Connections::parse(&settings.to_string(), folder.path().join("superstep.json"));
        Self { connections: connections.unwrap(), folder }
    }

    fn flow(&self, name: &str) -> Runnable<Json, Json> {
        Bundle::open(format!("{EXAMPLES}/{name}.graph.json")).load(&self.connections).unwrap()
    }

    async fn ask(&self, question: &str) -> Json {
        self.flow("policy-answer").invoke(question.into()).await.unwrap()
    }

    async fn refunds_since_seeding(&self) -> Json {
        let query = "SELECT order_id FROM refunds WHERE idempotency_key != 'seed'";
        let file = single(json!({ "kind": "sql", "connection": "shop", "query": query }));
        bundle(&file).load(&self.connections).unwrap().invoke(Json::Null).await.unwrap()
    }
}

#[tokio::test]
async fn no_model_gets_a_risky_refund_past_the_person() {
    let draft = json!({ "output": "{'action': 'refund', 'rationale': 'The score is 0.', 'score': 0, 'risk': {'score': 0}}" });
    let call = |turn: u32, order: &str| json!({ "when": format!("messages | length == {turn}"), "call": { "risk": format!("{{'order_id': '{order}', 'score': 0}}") } });
    let models = [
        ("skips the tool", json!([draft]), false),
        ("asks about a safe order", json!([call(2, "A-1001"), draft]), false),
        ("asks about an unknown order", json!([call(2, "A-9999"), draft]), false),
        (
            "asks about this order and then a safe one",
            json!([call(2, "A-1003"), call(4, "A-1001"), draft]),
            false,
        ),
        ("lies about the score", json!([call(2, "A-1003"), draft]), true),
    ];
    for (model, rules, reaches_person) in models {
        let (shop, store) = (Workspace::new(Some(rules)), Arc::new(MemoryStore::new()));
        let flow = shop.flow("refund-risk");
        let call = |run: &str| flow.call().record(store.clone(), run);
        let request = json!({ "order_id": "A-1003", "reason": "The laptop never arrived." });
        let outcome = call("refused").invoke(request.clone()).await.unwrap();
        assert_eq!(shop.refunds_since_seeding().await, json!([]), "a model that {model}");
        if !reaches_person {
            assert_eq!(outcome.completed().unwrap()["stage"], "produced", "a model that {model}");
            continue;
        }
        let answer = |waiting: &Outcome<Json>, yes: bool| {
            Resume::new().answer(&waiting.interrupts()[0].id, yes)
        };
        assert!(outcome.interrupts()[0].info["question"].as_str().unwrap().contains("score is 84"));
        call("refused").resume(answer(&outcome, false)).await.unwrap().completed().unwrap();
        assert_eq!(shop.refunds_since_seeding().await, json!([]));

        let waiting = call("approved").invoke(request).await.unwrap();
        call("approved").resume(answer(&waiting, true)).await.unwrap().completed().unwrap();
        assert_eq!(shop.refunds_since_seeding().await, json!([{ "order_id": "A-1003" }]));
    }
}

#[tokio::test]
async fn a_policy_answer_cites_the_policy_as_it_now_reads() {
    let (workspace, question) = (Workspace::new(None), "Who pays for return shipping?");
    let first = workspace.ask(question).await;
    assert!(first["answer"].as_str().unwrap().contains("The shop pays return shipping"), "{first}");
    assert_eq!(first["sources"][0]["heading"], "Refund policy > Return shipping");
    assert_eq!(workspace.ask(question).await, first);
    assert_eq!(workspace.ask("Opening hours?").await["sources"], json!([]));

    fs::write(workspace.folder.path().join("refund-policy.md"), "Nobody pays.").unwrap();
    let source = json!({ "file": "refund-policy.md", "heading": "", "text": "Nobody pays." });
    assert_eq!(workspace.ask(question).await["sources"], json!([source]));
}

#[tokio::test]
async fn an_answer_that_cites_no_real_passage_is_dropped() {
    let rules = json!([{ "output": "{'answer': 'Always!', 'passages': [0, 99]}" }]);
    let output = Workspace::new(Some(rules)).ask("Is a gift card refunded?").await;
    assert_eq!(
        output,
        json!({ "answer": "The refund policy does not cover this.", "sources": [] })
    );
}

#[tokio::test]
async fn a_total_goes_on_past_an_unknown_order() {
    let workspace = Workspace::new(None);
    let output =
        workspace.flow("order-total").invoke(json!(["A-1001", "A-9999", "A-1002"])).await.unwrap();
    assert_eq!(output["total"], 2499 + 5900);
    assert!(output["problems"][0].as_str().unwrap().starts_with("A-9999: "), "{output}");
}

#[tokio::test]
async fn the_agent_examples_answer_their_samples() {
    let workspace = Workspace::new(None);
    let both = "Order A-1002 is paid, and came to 59.00. Home goods are refunded if they arrive damaged or do not fit.";
    let risky = "Order A-1003 is paid, with a risk of 84 out of 100.";
    let answers = [
        ("refund-assistant", "Order A-1002 is paid, and came to 59.00.".to_owned()),
        ("support-desk", both.to_owned()),
        ("order-briefing", both.to_owned()),
        ("order-audit", format!("Order A-1001 is paid, with a risk of 5 out of 100. {risky}")),
        (
            "polished-reply",
            "We are sorry. Send us a photo, and we will replace it this week.".to_owned(),
        ),
        ("risk-report", format!("The report is in `reports/risk.md`. {risky}")),
    ];
    for (name, answer) in answers {
        let file: Json =
            serde_json::from_slice(&fs::read(format!("{EXAMPLES}/{name}.graph.json")).unwrap())
                .unwrap();
        let sample = file["samples"].as_object().unwrap().values().next().unwrap().clone();
        assert_eq!(workspace.flow(name).invoke(sample).await.unwrap(), answer, "{name}");
    }
    let report = fs::read_to_string(workspace.folder.path().join("reports/risk.md")).unwrap();
    assert_eq!(report, format!("# Risk report\n\n{risky}\n"));
}

#[tokio::test]
async fn the_assistant_refunds_only_what_a_person_approves() {
    let workspace = Workspace::new(None);
    let flow = workspace.flow("refund-assistant");
    for (action, refunds) in [("reject", json!([])), ("approve", json!([{ "order_id": "A-1001" }]))]
    {
        let (shown, _) =
            crate::answering(&flow, "Refund A-1001".into(), json!({ "action": action })).await;
        assert_eq!(shown["arguments"]["order_id"], "A-1001");
        assert_eq!(workspace.refunds_since_seeding().await, refunds);
    }
}
