//! Server-sent events.

use reqwest::Method;
use serde_json::json;

use crate::caller::{chunks, entries_in_order, send};
use crate::shop::Shop;

#[tokio::test]
async fn a_stream_picks_up_after_any_event_with_nothing_lost_or_repeated() {
    let shop = Shop::new();
    let server = shop.serve();
    let id = server.caller.start("count", json!(4)).await;
    let mut live = server.caller.follow(&id, None).await;
    let mut all = live.until("chunk").await;
    assert_eq!(server.caller.get(&format!("/runs/{id}")).await["status"], "running");
    shop.open_gate();
    all.extend(live.until("status").await);

    assert_eq!(live.next().await, None);
    assert_eq!(json!(chunks(&all, "count#1")), json!(["0,", "1,", "2,", "3,"]));
    assert_eq!(entries_in_order(&all), shop.store.summary(&id).await.unwrap().last_seq);
    assert_eq!(all.last().unwrap().data["output"], "0,1,2,3,");
    for (at, event) in all.iter().enumerate().filter(|(_, event)| event.id.is_some()) {
        let rest = server.caller.follow(&id, event.id.as_deref()).await.until("status").await;
        assert_eq!(rest, all[at + 1..]);
    }
}

#[tokio::test]
async fn a_stream_ends_at_a_question_and_goes_on_from_there_on_another_server() {
    let shop = Shop::new();
    let server = shop.serve();
    let id = server.caller.start("pay", json!(5)).await;
    let mut all = server.caller.follow(&id, None).await.until("status").await;
    let asked = all.pop().unwrap().data;
    server.stop().await;

    let server = shop.serve();
    assert_eq!(server.caller.answer(&asked, json!(true)).await.0, 200);
    let last = all.last().unwrap().id.clone();
    all.extend(server.caller.follow(&id, last.as_deref()).await.until("status").await);
    assert_eq!(entries_in_order(&all), shop.store.summary(&id).await.unwrap().last_seq);

    for wrong in ["9999", "one", "-1"] {
        let request = server.caller.request(Method::GET, &format!("/runs/{id}/events"));
        assert_eq!(send(request.header("Last-Event-ID", wrong)).await.0, 400);
    }
}

#[tokio::test]
async fn a_reader_that_takes_nothing_holds_no_run_up() {
    let shop = Shop::new();
    let server = shop.serve();
    let id = server.caller.start("count", json!(10_000)).await;
    let mut slow = server.caller.follow(&id, None).await;
    shop.open_gate();
    assert_eq!(server.caller.stopped(&id).await["status"], "completed");
    assert_eq!(chunks(&slow.until("status").await, "count#1").len(), 10_000);
}
