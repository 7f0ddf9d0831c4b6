use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

fn pair() -> Parallel<String> {
    Parallel::new().add("x", tag("x")).add("y", letters())
}

fn by_length() -> Arms<String, String> {
    Arms::new(|text: &String| Ok(["none", "short", "long"][text.len().min(2)]))
        .arm("short", tag("s"))
        .arm("long", tag("l"))
}

#[tokio::test]
async fn stages_run_in_order_under_numbered_keys() {
    let flow = Chain::new("chain")
        .then(tag("a"))
        .parallel(pair())
        .then_as("pick", map(|both: Json| both["x"].as_str().unwrap().to_owned()))
        .branch(by_length())
        .compile()
        .unwrap();
    assert_eq!(flow.invoke(">".into()).await.unwrap(), ">axl");
    let keys: Vec<String> = flow.shape().nodes.into_iter().map(|node| node.key).collect();
    assert_eq!(
        keys,
        [
            "node_0",
            "node_1_parallel_0",
            "node_1_parallel_1",
            "pick",
            "node_3_branch_short",
            "node_3_branch_long"
        ]
    );
    assert_has(failure(Chain::<u8, u8>::new("empty").compile()), "at least one stage");
}

#[tokio::test]
async fn parallel_members_share_an_input_and_fill_one_record() {
    #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Both {
        x: String,
        y: String,
    }
    let flow = pair().compile::<Both>("pair").unwrap();
    let expected = Both { x: "abx".into(), y: "ab".into() };
    assert_eq!(flow.invoke("ab".into()).await.unwrap(), expected);
    // A struct with required fields cannot come a field at a time.
    assert_eq!(flow.stream("ab".into()).chunks().await.unwrap(), [expected]);
    assert_eq!(
        pair().compile::<Json>("pair").unwrap().stream("ab".into()).concat().await.unwrap(),
        json!({ "x": "abx", "y": "ab" })
    );
}

#[test]
fn a_parallel_needs_two_members_with_distinct_keys() {
    assert_has(failure(Parallel::new().add("x", tag("x")).compile::<Json>("one")), "two or more");
    assert_has(failure(pair().add("x", tag("z")).compile::<Json>("twice")), "one name twice");
}

#[tokio::test]
async fn every_arm_of_a_branch_leads_to_the_next_stage() {
    let flow = Chain::new("arms").branch(by_length()).then(tag("!")).compile().unwrap();
    assert_eq!(flow.invoke("a".into()).await.unwrap(), "as!");
    assert_eq!(flow.invoke("ab".into()).await.unwrap(), "abl!");
    assert_has(failure(flow.invoke(String::new()).await), "no arm `none`");
}

#[tokio::test]
async fn two_stages_that_fan_out_need_a_passthrough_between() {
    assert_has(
        failure(Chain::new("c").branch(by_length()).parallel::<Json>(pair()).compile()),
        "put a passthrough between",
    );
    assert_has(
        failure(
            Chain::new("c").branch(Arms::new(|_: &String| Ok("a")).arm("a", tag("a"))).compile(),
        ),
        "two or more",
    );
    let flow = Chain::new("c")
        .branch(by_length())
        .then(passthrough())
        .branch(by_length())
        .compile()
        .unwrap();
    assert_eq!(flow.invoke("a".into()).await.unwrap(), "asl");
}
