use superstep_agent::*;
use superstep_core::*;
use superstep_graph::*;

use crate::cast::*;
use crate::support::*;

#[tokio::test]
async fn a_sequence_runs_in_order_until_an_error_or_an_exit() {
    let with = |middle| SequentialAgent::new("S", "", [speaker("a"), middle, speaker("c")]);
    assert_eq!(run(with(speaker("b"))).await, ["S>a: a", "S>a>b: b", "S>a>b>c: c"]);
    assert_eq!(run(with(failing("b"))).await, ["S>a: a", "S>a>b: !Node"]);
    assert_eq!(run(with(actor("b", Action::Exit))).await, ["S>a: a", "S>a>b: b [Exit]"]);
}

#[tokio::test]
async fn a_sequence_resumes_at_the_agent_that_waited() {
    let runner = runner(SequentialAgent::new("S", "", [speaker("a"), asker("b"), speaker("c")]));
    let question = waiting(start(&runner)).await.remove(0);
    assert_eq!(question.node, "S/b");
    let rest = lines(resume(&runner, Resume::new().answer(question.id, "yes")).await).await;
    assert_eq!(rest, ["S>a>b: yes", "S>a>b>c: c"]);
}

#[tokio::test]
async fn a_loop_says_when_it_has_run_all_its_rounds() {
    let twice = || LoopAgent::new("L", "", [speaker("a")], 2);
    assert_eq!(run(twice()).await, ["L>a: a", "L>a>a: a", "L: [LimitReached { rounds: 2 }]"]);
    assert_eq!(run(twice().fail_at_limit()).await[2], "L: !MaxIterations");
}

#[tokio::test]
async fn a_break_lets_its_agent_finish_and_ends_only_the_innermost_loop() {
    let breaker = scripted("b", |input, _| {
        let action = (input.messages.len() > 1).then(Action::break_loop);
        Ok(vec![says("b").with_action(action), says("more")])
    });
    let inner = LoopAgent::new("I", "", [breaker, speaker("c")], 0).into();
    let lines = run(LoopAgent::new("O", "", [inner, speaker("d")], 1)).await;
    let expected = [
        "O>I>b: b",
        "O>I>b: more",
        "O>I>b>c: c",
        "O>I>b>c>b: b [BreakLoop { round: Some(1) }]",
        "O>I>b>c>b: more",
        "O>I>d: d",
        "O: [LimitReached { rounds: 1 }]",
    ];
    assert_eq!(lines, expected);
}

#[tokio::test]
async fn an_exit_ends_every_loop_and_sequence_around_it() {
    let inner = LoopAgent::new("L", "", [actor("a", Action::Exit), speaker("b")], 0).into();
    assert_eq!(
        run(SequentialAgent::new("S", "", [inner, speaker("c")])).await,
        ["S>L>a: a [Exit]"]
    );
}

#[tokio::test]
async fn a_loop_can_end_on_a_test_and_answer_with_the_writer_s_text() {
    let writer = chat(&replies(["one", "two"].map(Message::assistant))).agent("writer", "");
    let critic = chat(&replies(["no", "good"].map(Message::assistant))).agent("critic", "");
    let drafts = LoopAgent::new("L", "", [writer, critic], 5)
        .until(|verdict, _| Ok(verdict.content == "good"))
        .answer_from("writer")
        .fail_at_limit();
    assert_eq!(start(&runner(drafts)).finish().await.unwrap().answer.unwrap().content, "two");
}

#[tokio::test]
async fn lanes_read_what_came_before_but_not_each_other() {
    let (lanes, after) = (Seen::default(), Seen::default());
    let both = ParallelAgent::new("P", "", [listener("x", &lanes), listener("y", &lanes)]).into();
    let lines =
        run(SequentialAgent::new("S", "", [speaker("a"), both, listener("z", &after)])).await;
    assert!(lines.contains(&"S>a>P>y: y".to_owned()), "{lines:?}");
    assert_eq!(*lanes.lock(), [["hi", "For context: [a] said: a."]; 2]);
    assert_eq!(after.lock()[0][2..], ["For context: [x] said: x.", "For context: [y] said: y."]);

    let both = ParallelAgent::new("P", "", [speaker("x"), speaker("y")]);
    assert_eq!(
        start(&runner(both)).finish().await.unwrap().answer.unwrap().content,
        "x: x\n\ny: y"
    );
}

#[tokio::test]
async fn one_lane_s_error_or_exit_does_not_stop_the_others() {
    let lanes = [failing("x"), actor("y", Action::Exit), speaker("z")];
    let mut lines = run(ParallelAgent::new("P", "", lanes)).await;
    assert_eq!(lines.pop().unwrap(), "P>x: !Node");
    lines.sort();
    assert_eq!(lines, ["P>y: y [Exit]", "P>z: z"]);
}

#[tokio::test]
async fn lanes_wait_together_and_only_those_answered_go_on() {
    let (ran, after) = (Seen::default(), Seen::default());
    let lanes = ParallelAgent::new("P", "", [asker("x"), listener("y", &ran), asker("z")]).into();
    let runner = runner(SequentialAgent::new("S", "", [lanes, listener("last", &after)]));
    assert_eq!(lines(start(&runner)).await, ["S>P>y: y", "S>P: [waits at S/P/x, S/P/z]"]);
    let open = waiting(resume(&runner, Resume::new()).await).await;
    let first = lines(resume(&runner, Resume::new().answer(&open[1].id, "zed")).await).await;
    assert_eq!(first, ["S>P>z: zed", "S>P: [waits at S/P/x]"]);
    resume(&runner, Resume::new().answer(&open[0].id, "ex")).await.finish().await.unwrap();
    assert_eq!(ran.lock().len(), 1);
    let said =
        ["[x] said: ex.", "[y] said: y.", "[z] said: zed."].map(|it| format!("For context: {it}"));
    assert_eq!(after.lock()[0][1..], said);
}

#[test]
fn a_malformed_composition_does_not_compile() {
    let why = |agent: AgentDef| Runner::new(agent).err().unwrap().message().to_owned();
    let of = |agents: Vec<AgentDef>| SequentialAgent::new("S", "", agents);
    assert!(why(of(vec![]).into()).contains("no agents"));
    assert!(why(of(vec![speaker("a"), speaker("a")]).into()).contains("used twice"));
    assert!(why(of(vec![speaker("a")]).answer_from("b").into()).contains("no agent `b`"));
    assert!(
        why(AgentDef::from(of(vec![speaker("a")])).team(Team::new([speaker("b")])))
            .contains("no team")
    );
    assert!(why(speaker("a").team(Team::new([speaker("a")]))).contains("two agents"));
    assert_eq!(Runner::new(speaker(" ")).err().unwrap().kind(), ErrorKind::Invalid);
}

#[tokio::test]
async fn an_agent_that_follows_itself_is_given_something_to_answer() {
    let heard = Seen::default();
    run(LoopAgent::new("L", "", [listener("a", &heard)], 2)).await;
    assert_eq!(heard.lock()[1], ["hi", "a", "For context: [a] has another turn."]);
}
