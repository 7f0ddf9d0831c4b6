use serde_json::json;
use superstep_core::*;

fn chunks<T: Data>(chunks: Json) -> Vec<T> {
    let with_role = |chunk: &Json| {
        let mut chunk = chunk.clone();
        chunk.as_object_mut().unwrap().entry("role").or_insert("assistant".into());
        serde_json::from_value(chunk).unwrap()
    };
    chunks.as_array().unwrap().iter().map(with_role).collect()
}

fn joined(json: Json) -> Result<Json> {
    concat(chunks::<Message>(json)).map(|message| json!(message))
}

#[test]
fn a_messages_text_joins_and_its_usage_takes_the_maximum() {
    let text = |text, index| json!({ "type": "text", "text": text, "index": index });
    let whole = joined(json!([
        { "content": "a", "reasoning": "x", "name": "bot", "finish_reason": "length", "logprobs": [1], "extra": { "k": "a" },
          "usage": { "prompt_tokens": 9, "completion_tokens": 1 }, "parts": [text("p", 0)] },
        { "content": "b", "reasoning": "y", "finish_reason": "stop", "logprobs": [2], "extra": { "k": "b" },
          "usage": { "completion_tokens": 2 }, "parts": [text("q", 0), text("r", 1)] },
        { "finish_reason": "" },
    ]));
    let usage = Usage { prompt_tokens: 9, completion_tokens: 2, ..Usage::default() };
    let expected = json!({
        "role": "assistant", "content": "ab", "reasoning": "xy", "name": "bot", "finish_reason": "stop", "tool_calls": [],
        "logprobs": [1, 2], "extra": { "k": "ab" }, "usage": usage, "parts": [text("pq", 0), text("r", 1)],
    });
    assert_eq!(whole.unwrap(), expected);
}

#[test]
fn chunks_that_disagree_or_are_null_are_an_error() {
    assert!(joined(json!([{ "role": "user" }, {}])).is_err());
    assert!(joined(json!([{ "name": "a" }, { "name": "b" }])).is_err());
    assert!(joined(json!([{ "tool_call_id": "a" }, { "tool_call_id": "b" }])).is_err());
    assert!(joined(json!([{ "tool_calls": [{ "index": 0, "name": "a" }] }, { "tool_calls": [{ "index": 0, "name": "b" }] }])).is_err());
    assert!(concat(vec![Some(Message::user("a")), None]).is_err());
}

fn calls(fragments: &[(Option<u32>, &str, &str)]) -> Vec<String> {
    let chunk = |(index, id, arguments): &(Option<u32>, &str, &str)| {
        Message::calling([ToolCall { index: *index, ..ToolCall::new(*id, "", *arguments) }])
    };
    let whole = concat(fragments.iter().map(chunk).collect()).unwrap();
    whole.tool_calls.iter().map(|call| format!("{}:{}", call.id, call.arguments)).collect()
}

#[test]
fn tool_call_fragments_group_by_index_after_those_with_none() {
    let fragments = [
        (Some(1), "b", "["),
        (Some(0), "a", "{}"),
        (None, "x", "1"),
        (Some(1), "", "]"),
        (None, "x", "2"),
    ];
    assert_eq!(calls(&fragments), ["x:1", "x:2", "a:{}", "b:[]"]);
}

#[test]
fn a_new_id_at_a_used_index_starts_a_new_call() {
    assert_eq!(
        calls(&[(Some(0), "a", "{"), (Some(0), "", "}"), (Some(0), "b", "["), (Some(0), "", "]")]),
        ["a:{}", "b:[]"]
    );
}

#[test]
fn message_lists_join_by_position_and_messages_keep_their_rules_inside_maps() {
    let said = |text: &str| Some(Message::assistant(text));
    let lists = vec![vec![said("a"), None], vec![None, said("x")], vec![said("b"), None]];
    assert_eq!(concat(lists).unwrap(), [said("ab"), said("x")]);
    assert!(concat(vec![vec![said("a")], vec![said("b"), None]]).is_err());
    assert_eq!(
        concat(vec![json!({ "k": said("a") }), json!({ "k": said("b") })]).unwrap(),
        json!({ "k": said("ab") })
    );
}

#[test]
fn agentic_blocks_group_by_index_and_do_not_mix_with_unindexed_ones() {
    let block = |index: Option<u32>, content: Json| json!({ "blocks": [{ "index": index, "content": content }] });
    let whole = concat(chunks::<AgenticMessage>(json!([
        block(Some(1), json!({ "function_call": { "id": "c", "name": "f", "text": "{" } })),
        block(Some(0), json!({ "reasoning": "hm" })),
        block(Some(1), json!({ "function_call": { "text": "}" } })),
        block(Some(0), json!({ "reasoning": "m" })),
    ])));
    let call =
        Exchange { id: "c".into(), name: "f".into(), text: "{}".into(), ..Exchange::default() };
    let contents: Vec<Content> =
        whole.unwrap().blocks.into_iter().map(|block| block.content).collect();
    assert_eq!(contents, [Content::Reasoning("hmm".into()), Content::FunctionCall(call)]);
    let text = || json!({ "text": "a" });
    assert!(
        concat(chunks::<AgenticMessage>(json!([block(Some(0), text()), block(None, text())])))
            .is_err()
    );
    assert!(
        concat(chunks::<AgenticMessage>(json!([
            block(Some(0), text()),
            block(Some(0), json!({ "reasoning": "b" }))
        ])))
        .is_err()
    );
}
