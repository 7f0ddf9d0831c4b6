//! A model drafts a refund; rules and a person decide whether it happens.
//!
//! `cargo run --example refund -- A-1003 "It never arrived."` uses the shop in `graphs/`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use superstep::prelude::*;

const HIGH_RISK: i64 = 50;

const INSTRUCTION: &str = "You review refund requests for a shop. First call the risk tool for the \
    order. Then recommend a refund if the reason fits the shop's policy.";

/// Sent twice with one key, it finds its own receipt. Another run's key finds none.
const REFUND: &str = "
    INSERT INTO refunds (order_id, amount, reason, idempotency_key)
    SELECT id, amount, :reason, :key FROM orders
    WHERE id = :order_id AND status = 'paid' AND amount = :amount;
    UPDATE orders SET status = 'refunded'
    WHERE id IN (SELECT order_id FROM refunds WHERE idempotency_key = :key);
    SELECT id AS refund_id, amount FROM refunds WHERE idempotency_key = :key";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RefundRequest {
    pub(crate) order_id: String,
    pub(crate) reason: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct OrderSnapshot {
    status: String,
    /// In cents.
    amount: i64,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct RiskQuery {
    order_id: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct RiskContext {
    order_id: String,
    score: i64,
    policy: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DecisionDraft {
    action: Action,
    rationale: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Refund,
    Decline,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Verdict {
    Unchecked,
    Declined,
    NeedsApproval,
    Rejected,
    Cleared,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Receipt {
    refund_id: i64,
    pub(crate) amount: i64,
}

/// How far the draft got.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum RefundOutcome {
    NotRefundable,
    Produced(Verdict),
    /// `Rejected` by a person, or `Cleared` after another run had refunded the order.
    Validated(Verdict),
    Adopted(Receipt),
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Case {
    order_id: String,
    reason: String,
    order: OrderSnapshot,
    risk: Option<RiskContext>,
}

pub(crate) fn refund_flow(shop: &Connections) -> Result<Runnable<RefundRequest, RefundOutcome>> {
    let row = |query| Sql::new("shop", query).result(SqlResult::Optional);
    let score: NodeDef<RiskQuery, Option<RiskContext>> =
        row("SELECT * FROM order_risk WHERE order_id = :order_id").node(shop)?;
    let risk = Chain::new("risk").then(score).compile()?;
    let assessor = Chat::new(shop.model("default")?)
        .instruction(INSTRUCTION)
        .prompt(|(): &(), ctx| {
            let case = ctx.state::<Case>()?;
            Ok(format!("Order {}\nCustomer's reason: {:?}", case.order_id, case.reason))
        })
        .tool(ToolDef::graph("risk", "An order's risk score (0 to 100) and refund policy.", risk));
    let transaction = row(REFUND)
        .param("order_id", "state.order_id")
        .param("amount", "state.order.amount")
        .param("reason", "state.reason")
        .param("key", "idempotency_key")
        .effect(Effect::Idempotent);

    let mut g = Graph::with_state("refund", Case::default);
    let (start, end) = (g.start(), g.end());
    let read_order = row("SELECT status, amount FROM orders WHERE id = :order_id").node(shop)?;
    let read_order = g.add("read_order", read_order);
    let refuse = g.add("refuse", map(|_| RefundOutcome::NotRefundable));
    let ask_reason = g.add("ask_reason", try_map(ask_reason));
    let assess = g.add("assess", assessor.structured::<DecisionDraft>());
    let validate = g.add("validate", try_map(validate));
    let approve = g.add("approve", try_map(approve));
    let refund = g.add("refund", transaction.node(shop)?.map_output(adopt));
    let decline = g.add("decline", map(decline));

    g.update(start, |request: &RefundRequest, case| {
        case.set(field!(Case.order_id), request.order_id.clone());
        case.set(field!(Case.reason), request.reason.clone().unwrap_or_default());
        Ok(())
    });
    g.update(read_order, |order: &Option<OrderSnapshot>, case| {
        case.set(field!(Case.order), order.clone().unwrap_or_default());
        Ok(())
    });
    // The score is the tool's own result, not the model's account of it.
    g.update(assess, |_, case| {
        case.set(field!(Case.risk), case.ctx().tool_result("risk")?);
        Ok(())
    });

    g.edge(start, read_order).edge(ask_reason, assess).edge(assess, validate);
    g.branch(read_order).when(|_, case| case.order.status == "paid", ask_reason).otherwise(refuse);
    g.branch(validate)
        .when(|verdict, _| *verdict == Verdict::Cleared, refund)
        .when(|verdict, _| *verdict == Verdict::NeedsApproval, approve)
        .otherwise(decline);
    g.branch(approve).when(|verdict, _| *verdict == Verdict::Cleared, refund).otherwise(decline);
    g.edge(refuse, end).edge(decline, end).edge(refund, end);
    g.compile()
}

fn ask_reason(_: Option<OrderSnapshot>, ctx: &Ctx) -> Result<()> {
    let mut reason = ctx.state::<Case>()?.reason.clone();
    while reason.trim().is_empty() {
        reason = ctx.ask("Why should the order be refunded?")?;
    }
    ctx.update(field!(Case.reason).set(reason))
}

fn validate(draft: DecisionDraft, ctx: &Ctx) -> Result<Verdict> {
    let case = ctx.state::<Case>()?;
    Ok(match case.risk.as_ref().filter(|risk| risk.order_id == case.order_id) {
        None => Verdict::Unchecked,
        Some(_) if draft.action != Action::Refund => Verdict::Declined,
        Some(risk) if risk.score >= HIGH_RISK => Verdict::NeedsApproval,
        Some(_) => Verdict::Cleared,
    })
}

fn approve(_: Verdict, ctx: &Ctx) -> Result<Verdict> {
    let Case { order_id, order, .. } = &*ctx.state()?;
    let approved =
        ctx.ask(format!("Refund {} cents for high-risk order {order_id}?", order.amount))?;
    Ok(if approved { Verdict::Cleared } else { Verdict::Rejected })
}

fn adopt(receipt: Option<Receipt>, _: &Ctx) -> Result<RefundOutcome> {
    Ok(receipt.map_or(RefundOutcome::Validated(Verdict::Cleared), RefundOutcome::Adopted))
}

fn decline(verdict: Verdict) -> RefundOutcome {
    match verdict {
        Verdict::Rejected => RefundOutcome::Validated(verdict),
        _ => RefundOutcome::Produced(verdict),
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let request =
        RefundRequest { order_id: args.next().unwrap_or("A-1003".into()), reason: args.next() };
    let flow =
        refund_flow(&Connections::find(concat!(env!("CARGO_MANIFEST_DIR"), "/../../graphs"))?)?;
    let store = Arc::new(MemoryStore::default());
    let run = || flow.call().record(store.clone(), "refund");

    let mut outcome = run().invoke(request).await?;
    while let [waiting] = outcome.interrupts() {
        println!("{} (answer in JSON: true, false or \"text\")", waiting.info["question"]);
        let line = std::io::stdin().lines().next().ok_or(Error::msg("no answer"))??;
        let answer: Json = serde_json::from_str(&line)?;
        outcome = run().resume(Resume::new().answer(&waiting.id, answer)).await?;
    }
    println!("{:?}", outcome.completed()?);
    Ok(())
}
