use serde_json::json;
use superstep_connect::{Mcp, McpTools};
use superstep_core::{Interrupt, Json, Reason, Result};
use superstep_graph::{Effect, Outcome, Resume};

use crate::mcp::{calling, tools_of};
use crate::mcp_server::{Age, Shop};
use crate::{Run, assert_fails_with, eventually, is_unknown};

fn because(reason: &str) -> Json {
    json!({ "action": "accept", "content": { "reason": reason } })
}

async fn asked(run: &Run) -> Interrupt {
    let outcome = run.call().invoke(json!({ "order": "A" })).await.unwrap();
    let waiting = outcome.interrupts()[0].clone();
    assert_eq!(
        (waiting.reason, &waiting.info["question"]),
        (Reason::Question, &json!("Why \"A\"?"))
    );
    waiting
}

async fn answer(run: &Run, waiting: &Interrupt, answer: Json) -> Result<Outcome<Json>> {
    run.call().resume(Resume::new().answer(&waiting.id, answer)).await
}

#[track_caller]
fn assert_took(outcome: Result<Outcome<Json>>, answer: &Json) {
    assert_eq!(outcome.unwrap().completed().unwrap(), json!({ "order": "A", "answer": answer }));
}

#[tokio::test]
async fn the_answer_reaches_the_call_that_asked() {
    for age in [Age::Older, Age::Newer] {
        for shop in Shop::both(age).await {
            for given in [because("late"), json!({ "action": "decline" })] {
                let (run, before) = (shop.run("refund"), shop.count("refund"));
                let waiting = asked(&run).await;
                let unfit = json!({ "action": "accept", "content": { "reason": 7 } });
                assert_fails_with(answer(&run, &waiting, unfit).await, "does not fit");
                let again = run.call().resume(Resume::new()).await.unwrap();
                assert_eq!(again.interrupts()[0].id, waiting.id);
                assert_took(answer(&run, &waiting, given.clone()).await, &given);
                assert_eq!(shop.count("refund"), before + 1);
            }
        }
    }
}

#[tokio::test]
async fn a_restart_costs_nothing_when_no_write_could_repeat() {
    let idempotent = Mcp::new("shop", "refund").effect(Effect::Idempotent);
    for (age, node) in [
        (Age::Newer, Mcp::new("shop", "refund")),
        (Age::Newer, Mcp::new("shop", "quote")),
        (Age::Older, Mcp::new("shop", "quote")),
        (Age::Older, idempotent),
    ] {
        for shop in Shop::both(age).await {
            let run = shop.run_with(node.clone());
            let waiting = asked(&run).await;
            shop.stop().await;
            assert_took(answer(&run, &waiting, because("late")).await, &because("late"));
            assert!(age == Age::Older || shop.count("refund") <= 1);
        }
    }
}

#[tokio::test]
async fn an_open_write_that_was_lost_is_repeated_only_on_a_persons_word() {
    for shop in Shop::both(Age::Older).await {
        let run = shop.run("refund");
        let waiting = asked(&run).await;
        shop.stop().await;
        let outcome = answer(&run, &waiting, because("late")).await;
        assert!(is_unknown(&outcome));
        assert_eq!(shop.count("refund"), 1);

        shop.stop().await;
        let doubt = outcome.unwrap().interrupts()[0].clone();
        assert_took(answer(&run, &doubt, json!({ "action": "send" })).await, &because("late"));
        assert_eq!(shop.count("refund"), 2);
    }
}

#[tokio::test]
async fn so_is_one_whose_server_gave_up_waiting() {
    let shop = Shop::stdio(Age::Older);
    let run = shop.run("impatient");
    let waiting = asked(&run).await;
    eventually(|| shop.count("gave up") == 1).await;
    let doubt = answer(&run, &waiting, because("late")).await.unwrap().interrupts()[0].clone();
    assert!(doubt.info["error"].as_str().unwrap().contains("nobody answered"), "{doubt:?}");
    let supplied = answer(&run, &doubt, json!({ "action": "supply", "result": null })).await;
    assert_eq!((supplied.unwrap().completed().unwrap(), shop.count("impatient")), (Json::Null, 1));
}

#[tokio::test]
async fn calls_side_by_side_each_get_their_own_answer() {
    for age in [Age::Older, Age::Newer] {
        let shop = Shop::stdio(age);
        let run = tools_of(&shop, McpTools::new("shop"));
        let calls = ["A", "B", "C"].map(|order| ("refund", json!({ "order": order })));
        let outcome = run.call().invoke(calling(&calls)).await.unwrap();
        let resume = outcome.interrupts().iter().fold(Resume::new(), |resume, waiting| {
            let order = &waiting.info["arguments"]["order"];
            assert_eq!(waiting.info["question"], format!("Why {order}?"));
            resume.answer(&waiting.id, because(order.as_str().unwrap()))
        });
        let results = run.call().resume(resume).await.unwrap().completed().unwrap();
        for (index, order) in ["A", "B", "C"].into_iter().enumerate() {
            let result: Json = results[index]["content"].as_str().unwrap().parse().unwrap();
            assert_eq!(result, json!({ "order": order, "answer": because(order) }));
        }
        assert_eq!(shop.count("refund"), 3);
    }
}
