use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

use std::sync::Arc;

/// Logs `timing name`. Its context is the names of the work around, joined by `/`.
#[derive(Default)]
struct Spy {
    log: Log,
    only: Option<Timing>,
    copies: parking_lot::Mutex<Vec<Stream<Value>>>,
    infos: parking_lot::Mutex<Vec<RunInfo>>,
}

impl Spy {
    fn enter(&self, timing: &str, info: &RunInfo, context: &mut HandlerContext) {
        *context = Some(Arc::new(format!("{}/{}", path(context), info.name)));
        self.infos.lock().push(info.clone());
        self.note(timing, context);
    }

    fn note(&self, timing: &str, context: &HandlerContext) {
        self.log.add(format!("{timing} {}", path(context)));
    }
}

fn path(context: &HandlerContext) -> &str {
    context.as_ref().map_or("", |context| context.downcast_ref::<String>().unwrap())
}

impl Handler for Spy {
    fn wants(&self, _: &RunInfo, timing: Timing) -> bool {
        self.only.is_none_or(|only| only == timing)
    }
    fn on_start(&self, info: &RunInfo, _: &Value, context: &mut HandlerContext) {
        self.enter("start", info, context);
    }
    fn on_stream_start(&self, info: &RunInfo, input: Stream<Value>, context: &mut HandlerContext) {
        self.copies.lock().push(input);
        self.enter("stream-start", info, context);
    }
    fn on_end(&self, _: &RunInfo, _: &Value, context: &HandlerContext) {
        self.note("end", context);
    }
    fn on_stream_end(&self, _: &RunInfo, output: Stream<Value>, context: &HandlerContext) {
        self.copies.lock().push(output);
        self.note("stream-end", context);
    }
    fn on_error(&self, _: &RunInfo, _: &Error, context: &HandlerContext) {
        self.note("error", context);
    }
    fn on_stream_error(&self, _: &RunInfo, _: &Error, context: &HandlerContext) {
        self.note("stream-error", context);
    }
    fn on_interrupt(&self, _: &RunInfo, _: &[Interrupt], context: &HandlerContext) {
        self.note("interrupt", context);
    }
    fn on_state(&self, _: &RunInfo, state: &Value, _: &HandlerContext) {
        self.log.add(format!("state {state:?}"));
    }
    fn on_skip(&self, info: &RunInfo, _: &HandlerContext) {
        self.log.add(format!("skip {}", info.name));
    }
}

async fn spied(graph: &Text, streaming: bool) -> Vec<String> {
    let spy = Arc::new(Spy::default());
    let _ = graph
        .compile()
        .unwrap()
        .call()
        .handler(spy.clone())
        .streaming(streaming)
        .invoke("ab".into())
        .await;
    spy.log.lines()
}

#[tokio::test]
async fn each_unit_fires_one_start_and_one_end_in_the_mode_it_ran_in() {
    let graph =
        row([("v", tag("v")), ("s", letters()), ("t", transform(|text: Stream<String>| text))]);
    let nodes = [
        "start /row/v",
        "end /row/v",
        "start /row/s",
        "stream-end /row/s",
        "stream-start /row/t",
        "stream-end /row/t",
    ];
    assert_eq!(spied(&graph, false).await, [&["start /row"], &nodes[..], &["end /row"]].concat());
    assert_eq!(
        spied(&graph, true).await,
        [&["stream-start /row"], &nodes[..], &["stream-end /row"]].concat()
    );
}

#[tokio::test]
async fn passthroughs_are_silent_and_a_subgraph_is_reported_once() {
    let graph = row([("through", passthrough()), ("sub", node(only(tag("n"))))]);
    let expected = [
        "start /row",
        "start /row/sub",
        "start /row/sub/n",
        "end /row/sub/n",
        "end /row/sub",
        "end /row",
    ];
    assert_eq!(spied(&graph, false).await, expected);
}

#[tokio::test]
async fn errors_interrupts_stream_errors_and_skips_are_told_apart() {
    let fails = row([("n", try_map(|_, _| Err(Error::msg("no"))))]);
    assert_eq!(spied(&fails, false).await[2..], ["error /row/n", "error /row"]);
    assert_eq!(
        spied(&row([("n", question())]), false).await[2..],
        ["interrupt /row/n", "interrupt /row"]
    );
    let cut = spied(&row([("n", crate::modes::breaks_off())]), true).await;
    assert_eq!(
        cut[2..],
        ["stream-end /row/n", "stream-end /row", "stream-error /row/n", "stream-error /row"]
    );
    let mut skips = row([("n", tag("n"))]);
    let unchosen = skips.mode(Mode::Dag).add("unchosen", tag("u"));
    skips.multi_branch(skips.start()).when(|_, _| false, unchosen);
    assert_eq!(spied(&skips, false).await[1], "skip unchosen");
}

#[tokio::test]
async fn run_info_has_the_name_the_implementation_the_address_and_the_step() {
    let spy = Arc::new(Spy::default());
    let flow = row([
        ("a", tag("a")),
        ("key", tag("b").named("Shown").component(Component::Retriever, "fts")),
    ])
    .compile()
    .unwrap();
    flow.call().handler(spy.clone()).invoke(String::new()).await.unwrap().completed().unwrap();
    let expected = json!({ "address": "key#1", "name": "Shown", "component": "retriever", "implementation": "fts", "step": 2 });
    assert_eq!(json!(spy.infos.lock()[2]), expected);
}

#[tokio::test]
async fn handlers_are_global_per_call_or_designated_and_may_decline_timings() {
    /// Other tests' runs reach a global handler too.
    struct Global(Log);
    impl Handler for Global {
        fn wants(&self, info: &RunInfo, _: Timing) -> bool {
            info.name == "seen globally"
        }
        fn on_end(&self, _: &RunInfo, output: &Value, _: &HandlerContext) {
            self.0.add(output.clone().take::<String>().unwrap());
        }
    }
    let (global, inner) = (Log::default(), Arc::new(Spy::default()));
    add_global_handler(Arc::new(Global(global.clone())));
    let starts = Arc::new(Spy { only: Some(Timing::Start), ..Spy::default() });
    let flow = row([("a", tag("a").named("seen globally")), ("sub", node(only(tag("n"))))])
        .compile()
        .unwrap();
    flow.call()
        .handler(starts.clone())
        .handler_at("sub", inner.clone())
        .invoke(String::new())
        .await
        .unwrap()
        .completed()
        .unwrap();
    assert_eq!(global.lines(), ["a"]);
    assert_eq!(inner.log.lines(), ["start /sub", "start /sub/n", "end /sub/n", "end /sub"]);
    assert_eq!(
        starts.log.lines(),
        ["start /row", "start /row/seen globally", "start /row/sub", "start /row/sub/n"]
    );
}

#[tokio::test]
async fn a_handlers_context_reaches_the_node_and_the_graph_starts_again_on_resume() {
    let reads = try_map(|_: String, ctx| Ok(ctx.handler_context::<String>().unwrap().to_string()));
    let (spy, run) =
        (Arc::new(Spy::default()), Stored::of(&row([("asks", question()), ("reads", reads)])));
    let asked = run.wait("").await;
    assert_eq!(
        run.call()
            .handler(spy.clone())
            .resume(answer(&asked[0], ""))
            .await
            .unwrap()
            .completed()
            .unwrap(),
        "/row/reads"
    );
    assert_eq!(spy.log.lines()[0], "start /row");
}

#[tokio::test]
async fn each_handler_gets_its_own_copy_and_an_unread_one_holds_nothing_up() {
    let spies = [(); 2].map(|()| Arc::new(Spy { only: Some(Timing::StreamEnd), ..Spy::default() }));
    let call =
        spies.iter().fold(only(letters()).call(), |call, spy| call.handler_at("n", spy.clone()));
    assert_eq!(call.stream("ab".into()).concat().await.unwrap(), "ab");
    for spy in spies {
        let copy = spy.copies.lock().remove(0);
        assert_eq!(format!("{:?}", copy.chunks().await.unwrap()), r#"["a", "b"]"#);
    }
}

#[tokio::test]
async fn the_tracing_handler_nests_spans_and_logs_errors_without_content() {
    #[derive(Clone)]
    struct Lines(Log);
    impl std::io::Write for Lines {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.add(String::from_utf8_lossy(bytes));
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let log = Log::default();
    let lines = Lines(log.clone());
    let _guard = tracing::subscriber::set_default(
        tracing_subscriber::fmt().with_ansi(false).with_writer(move || lines.clone()).finish(),
    );
    let flow =
        row([("sub", node(only(try_map(|_, _| Err(Error::msg("broke"))))))]).compile().unwrap();
    failure(flow.call().handler(Arc::new(TracingHandler)).invoke("private".into()).await);
    let first = &log.lines()[0];
    assert_eq!(first.matches("superstep{").count(), 3, "{first}");
    assert!(
        first.contains("sub#1/n#1")
            && first.contains("broke")
            && !log.lines().concat().contains("private")
    );
}

#[tokio::test]
async fn a_graphs_state_follows_its_start_and_does_so_again_on_resume() {
    let run = Stored::of(
        &crate::state::tallied(true, [("a", crate::state::sign("a")), ("asks", question())]).0,
    );
    let [first, second] = [(); 2].map(|()| Arc::new(Spy::default()));
    waiting(run.call().handler(first.clone()).invoke(String::new()).await);
    waiting(run.call().handler(second.clone()).resume(Resume::new()).await);
    assert_eq!(first.log.lines()[..2], ["start /tally", r#"state {"count":0,"seenBy":[]}"#]);
    assert_eq!(second.log.lines()[..2], ["start /tally", r#"state {"count":0,"seenBy":["a"]}"#]);
}
