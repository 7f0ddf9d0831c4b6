use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

/// A node that outputs the name of the mode it ran in.
fn having(modes: &str) -> NodeDef<String, String> {
    let add = |node: Modes<String, String>, mode| match mode {
        'i' => node.invoke(|_, _| async { Ok("i".to_owned()) }),
        's' => node.stream(|_, _| async { Ok(texts(["s"])) }),
        'c' => node.collect(|_, _| async { Ok("c".to_owned()) }),
        _ => node.transform(|_, _| async { Ok(texts(["t"])) }),
    };
    node(modes.chars().fold(Modes::new(), add))
}

#[tokio::test]
async fn any_one_mode_serves_all_four() {
    let shout = |text: String| text.to_uppercase();
    let nodes = [
        map(shout),
        letters().map_output(move |text, _| Ok(shout(text))),
        collect(move |text: Stream<String>, _| async move { text.concat().await.map(shout) }),
        transform(move |text: Stream<String>| text.map(shout)),
    ];
    for flow in nodes.map(only) {
        assert_eq!(flow.invoke("ab".into()).await.unwrap(), "AB");
        assert_eq!(flow.stream("ab".into()).concat().await.unwrap(), "AB");
        assert_eq!(flow.collect(texts(["a", "b"])).await.unwrap(), "AB");
        assert_eq!(flow.transform(texts(["a", "b"])).concat().await.unwrap(), "AB");
    }
    assert_has(errors(&row([("n", having(""))])), "no mode");
}

#[tokio::test]
async fn an_invoked_graph_prefers_invoke_then_stream_then_collect() {
    for (modes, expected) in [("isct", "i"), ("sct", "s"), ("ct", "c"), ("t", "t")] {
        assert_eq!(only(having(modes)).invoke(String::new()).await.unwrap(), expected);
    }
}

#[tokio::test]
async fn the_other_modes_prefer_transform_then_stream_then_collect_inside_subgraphs_too() {
    for (modes, expected) in [("isct", "t"), ("isc", "s"), ("ic", "c"), ("i", "i")] {
        let flow = only(node(only(having(modes))));
        assert_eq!(flow.stream(String::new()).concat().await.unwrap(), expected);
        assert_eq!(flow.collect(texts([""])).await.unwrap(), expected);
        assert_eq!(flow.transform(texts([""])).concat().await.unwrap(), expected);
    }
}

pub(crate) fn breaks_off() -> NodeDef<String, String> {
    streaming(|_: String, _| async {
        Ok(Stream::new(futures::stream::iter([Ok("a".to_owned()), Err(Error::msg("cut"))])))
    })
}

#[tokio::test]
async fn a_late_error_travels_in_the_stream_and_names_its_producer() {
    let flow = row([("source", breaks_off()), ("next", passthrough())]).compile().unwrap();
    let mut output = flow.stream(String::new());
    assert_eq!(output.next().await.unwrap().unwrap(), "a");
    assert_eq!(failure(output.next().await.unwrap()).to_string(), "node `source`: cut");
    assert!(output.next().await.is_none());
}

#[tokio::test]
async fn recording_does_not_hold_chunks_back_and_steps_commit_once_the_stream_ends() {
    let forward = || transform(|text: Stream<String>| text);
    let run =
        Stored::of(&row([("a", forward()), ("sub", node(only(forward()))), ("b", forward())]));
    let (mut input, chunks) = Stream::pipe(1);
    let mut output = run.call().transform(chunks);
    input.send("x".to_owned()).await;
    assert_eq!(output.next().await.unwrap().unwrap(), "x");
    let settled = async || {
        run.events()
            .await
            .iter()
            .filter(|event| matches!(event, journal::Event::Settled { .. }))
            .count()
    };
    assert_eq!(settled().await, 0);
    drop(input);
    assert!(output.next().await.is_none());
    assert_eq!(settled().await, 6);
    assert_eq!(json!(run.events().await.pop()), json!({ "completed": { "output": "x" } }));
}

#[tokio::test]
async fn a_watcher_sees_each_chunk_and_each_entry() {
    let (log, flow) = (Log::default(), only(letters()));
    let seen = log.clone();
    let call = flow.call().streaming(true).watch(move |live| match live {
        Live::Chunk { address, chunk } if !address.is_root() => {
            seen.add(format!("{address} {chunk:?}"))
        }
        Live::Entry(entry) if entry.event.status().is_some() => {
            seen.add(format!("{:?}", entry.event.status().unwrap()))
        }
        _ => {}
    });
    call.invoke("ab".into()).await.unwrap().completed().unwrap();
    assert_eq!(log.lines(), ["Running", "n#1 \"a\"", "n#1 \"b\"", "Completed"]);
}
