use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

/// `risky` then `next`, or `rescue` if it fails.
fn guarded(risky: NodeDef<String, String>) -> Text {
    let mut graph = row([("risky", risky), ("next", tag("!"))]);
    let rescue = graph.add("rescue", map(|failure: Failure| json!(failure).to_string()));
    let (risky, end) = (graph.get("risky").unwrap(), graph.end());
    graph.on_error(risky, rescue).edge(rescue, end);
    graph
}

#[tokio::test(start_paused = true)]
async fn a_failure_takes_the_error_edge_after_its_retries_and_nothing_else() {
    for mode in [Mode::Pregel, Mode::Dag] {
        let log = Log::default();
        let risky = log
            .tag("")
            .map_output(|text, _| if text == "bad" { Err(Error::msg("no")) } else { Ok(text) });
        let mut graph = guarded(risky.retry(2));
        let seen = log.clone();
        let risky = graph.get("risky").unwrap();
        graph.mode(mode).update(risky, move |_, _| {
            seen.add("updated");
            Ok(())
        });
        let flow = graph.compile().unwrap();
        assert_eq!(
            flow.invoke("bad".into()).await.unwrap(),
            r#"{"kind":"node","node":"risky","message":"no","in_doubt":false}"#
        );
        assert_eq!(log.lines(), ["", ""]);
        assert_eq!(flow.invoke("good".into()).await.unwrap(), "good!");
    }
}

#[tokio::test]
async fn an_error_late_in_a_stream_takes_it_too() {
    let output =
        guarded(crate::modes::breaks_off()).compile().unwrap().stream(String::new()).concat().await;
    assert_has(output.unwrap(), "cut");
}

#[tokio::test]
async fn a_question_and_an_effect_that_must_not_repeat_bypass_it() {
    let lost = || try_map(|_: String, _| Err::<String, _>(Error::msg("lost")));
    assert_eq!(Stored::of(&guarded(question())).wait("").await[0].reason, Reason::Question);
    assert_eq!(
        Stored::of(&guarded(lost().effect(Effect::Once))).wait("").await[0].reason,
        Reason::UnknownOutcome
    );
    let beside_a_failure = Parallel::new().add("a", lost()).add("b", lost().effect(Effect::Once));
    let both = node(beside_a_failure.compile::<Json>("both").unwrap()).cast();
    assert_eq!(Stored::of(&guarded(both)).wait("").await[0].reason, Reason::UnknownOutcome);

    let output = guarded(lost().effect(Effect::Idempotent))
        .compile()
        .unwrap()
        .invoke(String::new())
        .await
        .unwrap();
    assert!(output.ends_with(r#""in_doubt":true}"#), "{output}");
}

#[tokio::test(start_paused = true)]
async fn a_failure_says_whether_an_effect_inside_has_or_may_have_happened() {
    let fails = || try_map(|_: String, _| Err::<String, _>(Error::msg("no")));
    let hangs =
        node(|_: String| std::future::pending::<Result<String>>()).effect(Effect::Idempotent);
    let paid_first = node(row([("pay", tag("").effect(Effect::Once)), ("then", fails())]));
    for risky in [paid_first, node(only(hangs)).timeout(std::time::Duration::from_secs(1))] {
        let graph = guarded(risky);
        let recorded = Stored::of(&graph).call().invoke(String::new()).await.unwrap().completed();
        for output in [recorded, graph.compile().unwrap().invoke(String::new()).await] {
            assert!(output.unwrap().ends_with(r#""in_doubt":true}"#));
        }
    }
}
