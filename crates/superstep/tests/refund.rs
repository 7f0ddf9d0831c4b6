//! The hand-written refund flow, on a copy of the example shop, with honest and wrong models.

#[path = "../examples/refund.rs"]
#[expect(dead_code, reason = "its `main` is not run")]
mod example;

use std::sync::Arc;

use example::{RefundOutcome, RefundRequest, Verdict, refund_flow};
use serde_json::json;
use superstep::prelude::*;

struct Shop {
    folder: tempfile::TempDir,
    connections: Connections,
    store: Arc<MemoryStore>,
}

impl Shop {
    /// With the example's model, or one that follows `rules`.
    fn new(rules: Option<Json>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut file: Json =
            serde_json::from_str(include_str!("../../../graphs/superstep.json")).unwrap();
        let model = &mut file["models"]["default"];
        model["delay_ms"] = 0.into();
        model["rules"] = rules.unwrap_or(model["rules"].take());
        let connections =
            Connections::parse(&file.to_string(), folder.path().join("superstep.json")).unwrap();
        let shop = Self { folder, connections, store: Arc::default() };
        std::fs::write(
            shop.folder.path().join("shop.sql"),
            include_str!("../../../graphs/shop.sql"),
        )
        .unwrap();
        shop
    }

    fn call(&self, run: &str) -> superstep::Call<RefundRequest, RefundOutcome> {
        refund_flow(&self.connections).unwrap().call().record(self.store.clone(), run)
    }

    async fn start(&self, run: &str, order_id: &str, reason: &str) -> Outcome<RefundOutcome> {
        let request = RefundRequest { order_id: order_id.into(), reason: Some(reason.into()) };
        self.call(run).invoke(request).await.unwrap()
    }

    async fn answer(
        &self,
        run: &str,
        waiting: &Outcome<RefundOutcome>,
        answer: Json,
    ) -> Outcome<RefundOutcome> {
        self.call(run)
            .resume(Resume::new().answer(&waiting.interrupts()[0].id, answer))
            .await
            .unwrap()
    }

    /// The cents paid back since the shop was seeded.
    async fn paid_back(&self) -> Json {
        let sum =
            "SELECT coalesce(sum(amount), 0) AS cents FROM refunds WHERE idempotency_key != 'seed'";
        let sum: NodeDef<(), Json> =
            Sql::new("shop", sum).result(SqlResult::One).node(&self.connections).unwrap();
        Chain::new("sum").then(sum).compile().unwrap().invoke(()).await.unwrap()["cents"].take()
    }
}

/// A model that asks about `order`, if any, and then always claims that all is well.
fn lying_model(order: Option<&str>, action: &str) -> Option<Json> {
    let ask = order.map(|id| json!({ "when": "not tool_results", "call": { "risk": format!("{{'order_id': '{id}'}}") } }));
    let claim = json!({ "output": format!("{{'action': '{action}', 'rationale': 'Score 0.', 'amount': 1}}") });
    Some(ask.into_iter().chain([claim]).collect())
}

#[tokio::test]
async fn a_low_risk_order_is_refunded_once_and_others_not_at_all() {
    let shop = Shop::new(None);
    let first = shop.start("first", "A-1001", "Cracked").await;
    assert!(
        matches!(first, Outcome::Completed(RefundOutcome::Adopted(receipt)) if receipt.amount == 2499)
    );
    for order in ["A-1001", "A-1004", "A-9999"] {
        let outcome = shop.start(order, order, "Please").await;
        assert!(matches!(outcome, Outcome::Completed(RefundOutcome::NotRefundable)), "{order}");
    }
    assert_eq!(shop.paid_back().await, 2499);
}

#[tokio::test]
async fn a_blank_reason_is_asked_for_until_it_is_given() {
    let shop = Shop::new(None);
    let asked = shop.start("run", "A-1002", " \n").await;
    let asked_again = shop.answer("run", &asked, json!(" ")).await;
    assert_eq!(asked_again.interrupts()[0].node, "ask_reason");
    shop.answer("run", &asked_again, json!("Too small")).await.completed().unwrap();
    assert_eq!(shop.paid_back().await, 5900);
}

#[tokio::test]
async fn a_high_risk_order_waits_for_a_person_whatever_the_model_claims() {
    let shop = Shop::new(lying_model(Some("A-1003"), "refund"));
    let waiting = shop.start("run", "A-1003", "Lost").await;
    assert_eq!(waiting.interrupts()[0].node, "approve");
    let outcome = shop.answer("run", &waiting, json!(false)).await;
    assert!(matches!(outcome, Outcome::Completed(RefundOutcome::Validated(Verdict::Rejected))));
    assert_eq!(shop.paid_back().await, 0);
}

#[tokio::test]
async fn two_approved_runs_make_one_refund() {
    let shop = Shop::new(None);
    let (a, b) = (shop.start("a", "A-1003", "Lost").await, shop.start("b", "A-1003", "Lost").await);
    let (a, b) = tokio::join!(shop.answer("a", &a, json!(true)), shop.answer("b", &b, json!(true)));
    let losers = [a, b]
        .into_iter()
        .filter(|it| matches!(it, Outcome::Completed(RefundOutcome::Validated(Verdict::Cleared))));
    assert_eq!(losers.count(), 1);
    assert_eq!(shop.paid_back().await, 74900);
}

#[tokio::test]
async fn a_model_that_declines_or_does_not_check_this_order_refunds_nothing() {
    let cases = [
        (None, "refund", Verdict::Unchecked),
        (Some("A-1001"), "refund", Verdict::Unchecked),
        (Some("A-9999"), "refund", Verdict::Unchecked),
        (Some("A-1003"), "decline", Verdict::Declined),
    ];
    for (asked_about, action, expected) in cases {
        let shop = Shop::new(lying_model(asked_about, action));
        let outcome = shop.start("run", "A-1003", "Lost").await;
        assert!(
            matches!(&outcome, Outcome::Completed(RefundOutcome::Produced(verdict)) if *verdict == expected),
            "{outcome:?}"
        );
        assert_eq!(shop.paid_back().await, 0);
    }
}
