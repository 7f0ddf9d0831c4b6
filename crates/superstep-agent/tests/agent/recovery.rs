//! Retries, failover and cancelling.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use superstep_agent::*;
use superstep_core::*;
use superstep_graph::*;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use crate::cast::*;
use crate::support::*;

/// Says a word and then fails, for its first `failures` calls. It logs its name and the last message.
#[derive(Clone)]
struct Flaky {
    name: &'static str,
    failures: usize,
    log: Seen<(String, Instant)>,
}

fn flaky(name: &'static str, failures: usize, log: &Seen<(String, Instant)>) -> Flaky {
    Flaky { name, failures, log: log.clone() }
}

fn calls(log: &Seen<(String, Instant)>) -> Vec<String> {
    log.lock().iter().map(|(call, _)| call.clone()).collect()
}

#[async_trait]
impl ChatModel for Flaky {
    fn info(&self) -> ModelInfo {
        ModelInfo { provider: "test".into(), model: self.name.into() }
    }

    async fn stream(&self, request: ChatRequest) -> Result<Stream<Message>> {
        let mut log = self.log.lock();
        let earlier = log.iter().filter(|(call, _)| call.starts_with(self.name)).count();
        log.push((
            format!("{} {}", self.name, request.messages.last().unwrap().content),
            Instant::now(),
        ));
        let failure =
            (earlier < self.failures).then(|| Err(Error::new(ErrorKind::Model, "overloaded")));
        Ok(Stream::new(stream::iter(
            [Ok(Message::assistant(self.name))].into_iter().chain(failure),
        )))
    }
}

#[tokio::test(start_paused = true)]
async fn retries_back_off_with_jitter_and_end_in_an_error_of_their_own() {
    let log = Seen::default();
    let agent = Chat::new(flaky("m", 99, &log)).retry_model(8).agent("a", "");
    let error = start(&runner(agent)).finish().await.unwrap_err();
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::RetriesExhausted, "after 9 attempts: overloaded")
    );
    for (pair, least) in log.lock().windows(2).zip([100, 200, 400, 800, 1600, 3200, 6400, 10_000]) {
        let waited = (pair[1].1 - pair[0].1).as_millis();
        assert!((least..=least * 3 / 2 + 1).contains(&waited), "{waited} for {least}");
    }
}

#[tokio::test(start_paused = true)]
async fn only_streamed_attempts_are_events_and_a_failed_one_is_forgotten() {
    for (streaming, expected) in
        [(false, vec!["L>a: m"]), (true, vec!["L>a: ~ !WillRetry", "L>a: ~ m"])]
    {
        let heard = Seen::default();
        let agent = Chat::new(flaky("m", 1, &Seen::default()))
            .retry_model(1)
            .max_iterations(1)
            .agent("a", "");
        let runner = runner(SequentialAgent::new("L", "", [agent, listener("b", &heard)]))
            .streaming(streaming);
        assert_eq!(lines(start(&runner)).await.split_last().unwrap().1, expected);
        assert_eq!(heard.lock()[0], ["hi", "For context: [a] said: m."]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_review_can_reject_a_reply_and_change_the_next_attempt() {
    let log = Seen::default();
    let retry = ModelRetry::new(3).when(|attempt| {
        attempt.request.messages.push(Message::user("better"));
        attempt.delay = Duration::from_secs(30);
        attempt.number == 1 && attempt.outcome.is_ok()
    });
    assert_eq!(
        run(Chat::new(flaky("m", 0, &log)).retry_model(retry).agent("a", "")).await,
        ["a: m"]
    );
    assert_eq!(calls(&log), ["m hi", "m better"]);
    let log = log.lock();
    assert_eq!(log[1].1 - log[0].1, Duration::from_secs(30));
}

#[tokio::test(start_paused = true)]
async fn failover_follows_all_retries_and_the_model_that_worked_goes_first_from_then_on() {
    let log = Seen::default();
    let failover = Failover::to(flaky("b", 99, &log)).then(flaky("c", 1, &log));
    let agent = Chat::new(flaky("a", 99, &log)).retry_model(1).failover(failover).agent("x", "");
    run(LoopAgent::new("L", "", [agent], 2)).await;
    let again = "c For context: [x] has another turn.";
    assert_eq!(calls(&log), ["a hi", "a hi", "b hi", "b hi", "c hi", "c hi", again]);
}

#[tokio::test]
async fn a_selector_chooses_the_next_model_and_its_input_within_a_limit() {
    let log = Seen::default();
    let with = |failover| Chat::new(flaky("a", 99, &log)).failover(failover).agent("x", "");
    let others = || Failover::to(flaky("b", 99, &log)).then(flaky("c", 99, &log));
    let to_c = others().limit(2).select(|_, request, _| {
        request.messages = vec![Message::user("shorter")];
        Some(2)
    });
    assert_eq!(run(with(to_c)).await, ["x: !Model"]);
    run(with(
        others().select(|error, _, next| (error.kind() == ErrorKind::Timeout).then_some(next)),
    ))
    .await;
    assert_eq!(calls(&log), ["a hi", "c shorter", "c shorter", "a hi"]);
}

/// Holds work at a known place until the test lets it go.
#[derive(Clone)]
struct Door {
    arrived: Arc<Semaphore>,
    open: Arc<Semaphore>,
}

impl Door {
    fn new() -> Self {
        Self { arrived: Semaphore::new(0).into(), open: Semaphore::new(0).into() }
    }

    async fn pass(self) {
        self.arrived.add_permits(1);
        drop(self.open.acquire().await);
    }

    /// Cancels once work is at the door, and then opens it if asked to.
    async fn cancel(&self, events: &Events, how: Cancel, opens: bool) -> Cancelled {
        self.arrived.acquire().await.unwrap().forget();
        let result = events.canceller().cancel(how);
        self.open.add_permits(opens.into());
        result.await
    }

    fn tool(&self) -> ToolDef {
        let door = self.clone();
        tool("wait", "", move |_: Json, _| {
            futures::FutureExt::map(door.clone().pass(), |()| Ok("waited".to_owned()))
        })
    }
}

/// A model whose stream stops at the door before it ends.
#[async_trait]
impl AgentHandler for Door {
    async fn wrap_model(
        &self,
        request: ChatRequest,
        ctx: &Ctx,
        next: NextModel<'_>,
    ) -> Result<Stream<Message>> {
        let held = stream::once(self.clone().pass()).filter_map(|()| async { None });
        Ok(Stream::new(next.run(request, ctx).await?.chain(held)))
    }
}

const AFTER_MODEL: Cancel =
    Cancel { after_model: true, after_tools: false, recursive: false, timeout: None };
const AFTER_TOOLS: Cancel = Cancel { after_model: false, after_tools: true, ..AFTER_MODEL };

fn waits_then_answers() -> Replies {
    replies([calling(&[("wait", "{}")]), Message::assistant("done")])
}

#[tokio::test]
async fn a_cancel_after_the_model_runs_no_tool_and_the_run_resumes() {
    let (door, paid) = (Door::new(), Seen::default());
    let model = replies([calling(&[("pay", r#"{"cents":5}"#)]), Message::assistant("done")]);
    let runner = runner(chat(&model).tool(pay(&paid)).handler(door.clone()).agent("a", ""));
    let events = start(&runner);
    assert_eq!(door.cancel(&events, AFTER_MODEL, true).await, Cancelled::Stopped);
    assert_eq!(lines(events).await, ["a: pay()", "a: !Cancelled"]);
    assert!(paid.lock().is_empty());
    assert_eq!(lines(resume(&runner, Resume::new()).await).await, ["a: paid 5", "a: done"]);
}

#[tokio::test]
async fn a_cancel_after_the_tools_absorbs_an_interrupt() {
    let door = Door::new();
    let model = replies([calling(&[("wait", "{}"), ("pay", r#"{"cents":5}"#)])]);
    let runner = runner(
        chat(&model).tool(door.tool()).tool(pay(&Seen::default()).approval()).agent("a", ""),
    );
    let events = start(&runner);
    assert_eq!(door.cancel(&events, AFTER_TOOLS, true).await, Cancelled::Stopped);
    assert_eq!(lines(events).await[1..], ["a: waited", "a: !Cancelled"]);
    assert_eq!(waiting(resume(&runner, Resume::new()).await).await[0].reason, Reason::Approval);
}

#[tokio::test]
async fn safe_points_add_up() {
    let (door, model) = (Door::new(), waits_then_answers());
    let events = start(&runner(chat(&model).tool(door.tool()).agent("a", "")));
    door.arrived.acquire().await.unwrap().forget();
    let first = events.canceller().cancel(AFTER_TOOLS);
    let second = events.canceller().cancel(AFTER_MODEL);
    door.open.add_permits(1);
    assert_eq!((first.await, second.await), (Cancelled::Stopped, Cancelled::Stopped));
    assert_eq!(model.requests.lock().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_immediate_or_overdue_cancel_cuts_an_open_stream() {
    let overdue = Cancel { timeout: Some(Duration::from_secs(5)), ..AFTER_MODEL };
    for (how, expected) in [(Cancel::default(), Cancelled::Stopped), (overdue, Cancelled::TimedOut)]
    {
        let door = Door::new();
        let agent =
            chat(&replies([Message::assistant("hello")])).handler(door.clone()).retry_model(3);
        let runner = runner(agent.agent("a", "")).streaming(true);
        let events = start(&runner);
        assert_eq!(door.cancel(&events, how, false).await, expected);
        assert_eq!(lines(events).await, ["a: ~ !Cancelled", "a: !Cancelled"]);
        door.open.add_permits(1);
        assert_eq!(lines(resume(&runner, Resume::new()).await).await, ["a: ~ hello"]);
    }
}

#[tokio::test]
async fn a_cancel_that_meets_no_safe_point_lets_the_run_end() {
    let door = Door::new();
    let events = start(&runner(
        chat(&replies([Message::assistant("done")])).handler(door.clone()).agent("a", ""),
    ));
    assert_eq!(door.cancel(&events, AFTER_MODEL, true).await, Cancelled::AlreadyEnded);
    assert_eq!(events.canceller().cancel(Cancel::default()).await, Cancelled::AlreadyEnded);
    assert_eq!(lines(events).await, ["a: done"]);
}

#[tokio::test]
async fn a_sequence_stops_between_agents_unless_the_cancel_is_recursive() {
    for (recursive, last_heard) in [(false, "S>a: done"), (true, "S>a: waited")] {
        let door = Door::new();
        let first = chat(&waits_then_answers()).tool(door.tool()).agent("a", "");
        let events = start(&runner(SequentialAgent::new("S", "", [first, speaker("b")])));
        assert_eq!(
            door.cancel(&events, Cancel { recursive, ..AFTER_TOOLS }, true).await,
            Cancelled::Stopped
        );
        let lines = lines(events).await;
        assert!(
            matches!(&lines[..], [.., heard, end] if heard == last_heard && end.ends_with("!Cancelled")),
            "{lines:?}"
        );
    }
}
