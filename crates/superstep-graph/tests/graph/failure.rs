use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

use std::sync::Arc;
use std::time::Duration;

/// Fails the first `times` times that it runs.
fn flaky(log: &Log, times: usize) -> NodeDef<String, String> {
    let seen = log.clone();
    log.tag("flaky").map_output(move |text, _| {
        let tries = seen.lines().iter().filter(|line| *line == "flaky").count();
        if tries <= times { Err(Error::msg("not yet")) } else { Ok(text) }
    })
}

#[tokio::test]
async fn an_error_carries_its_cause_and_its_node_path() {
    let parse = try_map(|text: String, _| Ok(text.parse::<u8>()?.to_string()));
    let error =
        failure(row([("sub", node(only(parse)))]).compile().unwrap().invoke("x".into()).await);
    assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
    assert_eq!(
        json!(error),
        json!({ "kind": "node", "node": "sub/n", "message": "invalid digit found in string" })
    );
}

#[tokio::test]
async fn a_panic_is_the_nodes_error_wherever_it_happens() {
    let in_body = || row([("n", map(|_| panic!("boom")))]);
    let in_stream = row([("n", transform(|text: Stream<String>| text.map(|_| panic!("boom"))))]);
    let (mut in_handler, mut beside_another) = (row([("n", tag("n"))]), in_body());
    in_handler.update(in_handler.get("n").unwrap(), |_, _| panic!("boom"));
    let other = beside_another.add("other", tag("o"));
    beside_another.edge(beside_another.start(), other);
    for graph in [in_body(), in_stream, in_handler, beside_another] {
        for streaming in [false, true] {
            let error =
                failure(Stored::of(&graph).call().streaming(streaming).invoke("x".into()).await);
            assert_eq!(
                (error.kind(), error.to_string()),
                (ErrorKind::Panic, "node `n`: it panicked: boom".into())
            );
        }
    }
}

#[tokio::test]
async fn a_failed_run_continues_from_its_failure() {
    let log = Log::default();
    let run = Stored::of(
        &crate::state::tallied(false, [("ok", log.tag("ok")), ("flaky", flaky(&log, 1))]).0,
    );
    failure(run.call().invoke(String::new()).await);
    assert_eq!(run.store.summary("run").await.unwrap().status, journal::Status::Failed);
    assert_eq!(run.finish(Resume::new()).await, "okflaky 0 ");
    assert_eq!(log.sorted(), ["flaky", "flaky", "ok"]);
}

#[tokio::test(start_paused = true)]
async fn retry_makes_a_set_number_of_attempts_with_doubling_waits() {
    let started = tokio::time::Instant::now();
    assert_eq!(
        only(flaky(&Log::default(), 2).retry(3)).invoke(">".into()).await.unwrap(),
        ">flaky"
    );
    assert_eq!(started.elapsed(), Duration::from_millis(300));
    let log = Log::default();
    failure(only(flaky(&log, 3).retry(3)).invoke(String::new()).await);
    assert_eq!(log.lines().len(), 3);
    let log = Log::default();
    failure(
        only(log.tag("n").map_output(|_, _| Err(Error::msg("no key").permanent())).retry(3))
            .invoke(String::new())
            .await,
    );
    assert_eq!(log.lines().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn retrying_a_subgraph_continues_inside_it_even_with_no_store() {
    let log = Log::default();
    let flow = only(node(row([("a", log.tag("a")), ("flaky", flaky(&log, 1))])).retry(2));
    assert_eq!(flow.invoke(String::new()).await.unwrap(), "aflaky");
    assert_eq!(log.lines(), ["a", "flaky", "flaky"]);
}

#[tokio::test(start_paused = true)]
async fn a_time_limit_covers_the_node_and_its_stream() {
    let stalls = streaming(|_: String, _| async { Ok(Stream::new(futures::stream::pending())) });
    for slow in [delay(Duration::from_secs(9)), stalls] {
        let error = failure(
            only(slow.timeout(Duration::from_secs(1))).stream(String::new()).concat().await,
        );
        assert_eq!((error.kind(), error.node()), (ErrorKind::Timeout, Some("n")));
    }
}

/// Two parallel nodes in a subgraph that never finish, and hold `held` while they live.
fn stuck(held: &Arc<()>, streams: bool) -> Runnable<String, String> {
    let weak = Arc::downgrade(held);
    let forever: NodeDef<String, String> = streaming(move |_: String, _| {
        let held = weak.upgrade();
        let never = async move {
            let _held = held;
            std::future::pending().await
        };
        async move { if streams { Ok(Stream::later(never)) } else { never.await } }
    });
    let pair = Parallel::new().add("a", forever.clone()).add("b", forever);
    only(node(pair.compile::<Json>("pair").unwrap()).cast())
}

async fn until(condition: impl Fn() -> bool) {
    while !condition() {
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn cancelling_stops_all_work_before_it_returns() {
    for streams in [false, true] {
        let (held, control) = (Arc::new(()), Control::new());
        let run = Stored::new(stuck(&held, streams));
        let cancel = async {
            until(|| Arc::strong_count(&held) == 3).await;
            control.cancel();
        };
        let (outcome, ()) = tokio::join!(
            run.call().streaming(true).control(control.clone()).invoke(String::new()),
            cancel
        );
        assert_eq!((failure(outcome).kind(), Arc::strong_count(&held)), (ErrorKind::Cancelled, 1));
    }
}

#[tokio::test]
async fn dropping_a_run_or_its_stream_stops_all_work_and_frees_the_run() {
    for streams in [false, true] {
        let held = Arc::new(());
        let run = Stored::new(stuck(&held, streams));
        tokio::select! {
            _ = run.call().stream(String::new()).chunks() => panic!("it never ends"),
            () = until(|| Arc::strong_count(&held) == 3) => {}
        }
        assert_eq!(run.store.summary("run").await.unwrap().status, journal::Status::Crashed);
        until(|| tokio::runtime::Handle::current().metrics().num_alive_tasks() == 0).await;
        assert_eq!(Arc::strong_count(&held), 1);
    }
}

#[tokio::test]
async fn a_control_reaches_only_its_own_run() {
    let (flow, cancelled) = (only(tag("a")), Control::new());
    cancelled.cancel();
    let (stopped, other) = tokio::join!(
        flow.call().control(cancelled).invoke(String::new()),
        flow.invoke(String::new())
    );
    assert_eq!((failure(stopped).kind(), other.unwrap()), (ErrorKind::Cancelled, "a".into()));
}
