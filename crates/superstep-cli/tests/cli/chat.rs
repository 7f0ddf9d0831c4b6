//! Threads and `chat`, on a scripted model that repeats the conversation that it was sent.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, chain, finish};

const GRAPH: &str = "g.graph.json";

fn sandbox(graph: Value) -> Sandbox {
    let sandbox = Sandbox::with(graph);
    let rules = json!([
        { "when": "instruction == 'mute'", "say": "{{ '' }}" },
        { "when": "instruction == 'delegate' and prompt is startingwith('pay')",
          "call": { "clerk": "{'request': prompt}" } },
        { "match": "^pay (?<n>\\d+)", "when": "'pay' in tools and tool_results.pay is undefined",
          "call": { "pay": "{'amount': match.n | int}" } },
        { "when": "tool_results.pay is defined", "say": "Done." },
        { "match": "^recall", "say": [
            "{% for m in messages[:-1] %}{{ m.role }}={{ m.content }}",
            "{%- for c in m.tool_calls %}{{ c.arguments }}{% endfor %};{% endfor %}"
        ] },
        { "match": "^[^!]", "say": "ok {{ prompt }}" }
    ]);
    let model = json!({ "provider": "scripted", "delay_ms": 0, "rules": rules });
    sandbox.write("superstep.json", &json!({ "version": 1, "models": { "default": model } }));
    sandbox
}

fn model(input: &str) -> Sandbox {
    let nodes = json!({ "m": { "kind": "model", "output": "string" } });
    sandbox(json!({ "input": input, "nodes": nodes, "edges": chain(&["m"]) }))
}

fn paying_agent() -> Value {
    let pay = json!({ "kind": "transform", "input": "Payment", "expr": "'paid ' ~ input.amount" });
    let tools = json!([{ "name": "pay", "description": "Pays.", "approval": true, "node": pay }]);
    json!({ "kind": "agent", "tools": tools, "output": "string" })
}

fn cashier() -> Sandbox {
    with_agent(paying_agent())
}

fn member(name: &str, node: Value) -> Value {
    json!({ "name": name, "description": "Helps.", "node": node })
}

fn with_agent(node: Value) -> Sandbox {
    let amount = json!({ "amount": { "type": "integer" } });
    sandbox(json!({
        "input": "string",
        "types": { "Payment": { "type": "object", "properties": amount, "required": ["amount"] } },
        "nodes": { "cashier": node },
        "edges": chain(&["cashier"])
    }))
}

fn counter(initial: &Value) -> Value {
    let count = json!({ "kind": "passthrough", "set": { "total": "state.total + input" } });
    let wait = json!({ "kind": "delay", "ms": 20 });
    json!({
        "input": "integer",
        "state": { "initial": initial },
        "nodes": { "count": count, "wait": wait, "all": { "kind": "transform", "expr": "state" } },
        "edges": chain(&["count", "wait", "all"])
    })
}

impl Sandbox {
    fn turn(&self, input: impl Into<Value>) -> Ran {
        self.json(&["run", GRAPH, "--thread", "t", "--input", &input.into().to_string()])
    }

    fn chat(&self, piped: &str, more: &[&str]) -> Ran {
        let mut command = self.command(&[&["chat", GRAPH, "--thread", "t"], more].concat());
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        // A refused chat may exit before it reads anything.
        child.stdin.take().unwrap().write_all(piped.as_bytes()).ok();
        finish(child)
    }
}

#[test]
fn a_thread_remembers_whatever_form_its_messages_take() {
    let as_message = |text: &str| json!({ "role": "user", "content": text });
    type Form<'a> = &'a dyn Fn(&str) -> Value;
    let forms: [(&str, Form); 3] = [
        ("string", &|text| json!(text)),
        ("Message", &as_message),
        ("Message[]", &|text| json!([as_message(text)])),
    ];
    for (input, form) in forms {
        let sandbox = model(input);
        assert_eq!(sandbox.turn(form("a")).output(), "ok a");
        assert_eq!(sandbox.chat("b\n", &[]).code, Some(0));
        let recalled = sandbox.turn(form("recall")).output();
        assert_eq!(recalled, "user=a;assistant=ok a;user=b;assistant=ok b;", "{input}");
        let alone = sandbox.json(&["run", GRAPH, "--input", &form("recall").to_string()]);
        assert_eq!(alone.output(), "", "{input}");
    }
}

#[test]
fn a_thread_carries_state_and_takes_in_a_new_field() {
    let sandbox = Sandbox::with(counter(&json!({ "total": 0 })));
    assert_eq!(sandbox.turn(2).output(), json!({ "total": 2 }));
    assert_eq!(sandbox.turn(3).output(), json!({ "total": 5 }));
    sandbox.write_graph("g", counter(&json!({ "total": 0, "note": "new" })));
    assert_eq!(sandbox.turn(1).output(), json!({ "total": 6, "note": "new" }));

    sandbox.write_graph("other", counter(&json!({ "total": 0 })));
    let other = sandbox.json(&["run", "other.graph.json", "--thread", "t", "--input", "1"]);
    other.assert_refused(&["belongs to the graph `g`"]);
    sandbox.json(&["run", GRAPH, "--thread", "", "--input", "1"]).assert_refused(&["thread's id"]);
}

#[test]
fn turns_that_race_never_lose_an_update() {
    let sandbox = Sandbox::with(counter(&json!({ "total": 0 })));
    sandbox.turn(0).output();
    let racers = [(); 6].map(|()| sandbox.spawn(&["run", GRAPH, "--thread", "t", "--input", "1"]));
    let (won, lost): (Vec<_>, Vec<_>) =
        racers.map(finish).into_iter().partition(|ran| ran.code == Some(0));
    lost.iter().for_each(|ran| ran.assert_refused(&["thread `t`"]));
    assert!(!won.is_empty());
    assert_eq!(sandbox.turn(0).output(), json!({ "total": won.len() }));
}

#[test]
fn an_agent_remembers_the_call_that_was_really_made() {
    let sandbox = cashier();
    sandbox.turn("hello").output();
    let waiting = sandbox.turn("pay 5");
    sandbox.turn("more").assert_refused(&[&waiting.run_id(), "waiting", "--abandon"]);
    let edit = json!({ "action": "edit", "arguments": { "amount": 3 } });
    assert_eq!(sandbox.answer(&waiting, edit).output(), "Done.");
    assert_eq!(
        sandbox.turn("recall").output(),
        r#"user=hello;assistant=ok hello;user=pay 5;assistant={"amount":3};tool=paid 3;assistant=Done.;"#
    );
}

#[test]
fn a_paused_turn_is_resumed_with_its_conversation() {
    let sandbox = model("string");
    sandbox.turn("a").output();
    let arguments = ["run", GRAPH, "--thread", "t", "--input", "\"recall\"", "--break-before", "m"];
    let paused = sandbox.json(&arguments);
    assert_eq!(sandbox.json(&["resume", &paused.run_id()]).output(), "user=a;assistant=ok a;");
}

#[test]
fn an_abandoned_turn_can_no_longer_be_approved() {
    let sandbox = cashier();
    let waiting = sandbox.turn("pay 5");
    let next = sandbox.json(&["run", GRAPH, "--thread", "t", "--abandon", "--input", "\"recall\""]);
    assert_eq!(next.output(), r#"user=pay 5;assistant={"amount":5};tool=This call was not made.;"#);
    sandbox.answer(&waiting, json!({ "action": "approve" })).assert_refused(&["thread `t`"]);
}

#[test]
fn a_thread_goes_on_after_a_failure() {
    let sandbox = model("string");
    assert_eq!(sandbox.chat("a\n!no rule for this\nnever sent\n", &[]).code, Some(1));
    assert_eq!(sandbox.turn("recall").output(), "user=a;assistant=ok a;user=!no rule for this;");
}

#[test]
fn piped_lines_are_messages_and_show_calls() {
    let ran = cashier().chat("\u{feff}one\\\r\ntwo\r\n\r\npay 5\n/answer approve\n\u{1b}[2J", &[]);
    assert_eq!(ran.code, Some(0), "{ran:#?}");
    let lines: Vec<_> = ran.stdout.lines().collect();
    assert_eq!(
        lines,
        [
            "cashier: ok one",
            "two",
            r#"  … pay {"amount":5}"#,
            r#"  ✓ pay {"amount":5} → paid 5"#,
            "cashier: Done.",
            r"cashier: ok \u001b[2J"
        ]
    );
}

#[test]
fn a_piped_yes_approves_nothing() {
    let sandbox = cashier();
    let ran = sandbox.chat("pay 5\nyes\n", &[]);
    ran.assert_refused(&["/answer"]);
    assert!(ran.stdout.contains("superstep resume") && !ran.stdout.contains("paid"), "{ran:#?}");
    assert_eq!(sandbox.chat("", &[]).code, Some(3));

    let later = sandbox.chat("/answer reject too much\nrecall\n", &["--json"]);
    assert!(later.output().as_str().unwrap().contains("Their reason: too much"), "{later:#?}");
}

#[test]
fn a_graph_that_takes_no_messages_is_refused() {
    let sandbox = Sandbox::with(counter(&json!({ "total": 0 })));
    sandbox.chat("hello\n", &[]).assert_refused(&["this one takes integer"]);
}

#[test]
fn an_agent_does_not_take_another_s_earlier_calls_for_its_own() {
    let agents = [member("clerk", paying_agent()), member("auditor", json!({ "kind": "agent" }))];
    let sandbox = with_agent(json!({ "kind": "parallel", "agents": agents, "output": "string" }));
    sandbox.chat("pay 5\n/answer approve\n", &[]);
    let both = sandbox.turn("recall").output();
    for start in [
        r#"clerk: user=pay 5;assistant={"amount":5};tool=paid 5;"#,
        "auditor: user=pay 5;user=For context: [clerk] called tool: `pay`",
    ] {
        assert!(both.as_str().unwrap().contains(start), "{both}");
    }
}

#[test]
fn a_call_that_was_cut_off_is_remembered_with_what_it_had_done() {
    let tools = [member("clerk", paying_agent())];
    let sandbox = with_agent(
        json!({ "kind": "agent", "instruction": "delegate", "tools": tools, "output": "string" }),
    );
    let arguments = ["--break-before", "cashier/clerk/answer"];
    assert_eq!(sandbox.chat("pay 5\n/answer approve\n", &arguments).code, Some(3));
    let recalled = sandbox.chat("/abandon\nrecall\n", &[]).stdout;
    assert!(
        recalled.contains(r#"`pay` was called with {"amount":5} and gave: paid 5"#),
        "{recalled}"
    );
}

#[test]
fn replies_made_side_by_side_are_printed_whole_and_the_answer_comes_last() {
    let agents = ["a", "b"].map(|name| member(name, json!({ "kind": "agent" })));
    let sandbox = with_agent(json!({ "kind": "parallel", "agents": agents, "output": "string" }));
    let rules = json!([{ "say": "one two three four" }]);
    let model = json!({ "provider": "scripted", "delay_ms": 5, "rules": rules });
    sandbox.write("superstep.json", &json!({ "version": 1, "models": { "default": model } }));
    let printed = sandbox.chat("hi\n", &[]).stdout;
    let (lanes, answer) = printed.split_once("answer: ").unwrap();
    let mut lanes = Vec::from_iter(lanes.lines());
    lanes.sort_unstable();
    assert_eq!(lanes, ["a: one two three four", "b: one two three four"]);
    assert_eq!(answer, "a: one two three four\n\nb: one two three four\n");
}

#[test]
fn a_rejection_an_empty_reply_and_a_mistyped_command_are_all_told() {
    let ran = cashier().chat("pay 5\n/answer reject\n/contine\n", &[]);
    assert!(ran.stdout.contains(r#"✗ pay {"amount":5} → A person rejected"#), "{ran:#?}");
    ran.assert_refused(&["no command `/contine`"]);
    let mute = with_agent(json!({ "kind": "agent", "instruction": "mute" }));
    assert_eq!(mute.chat("hi\n", &[]).stdout, "(no answer)\n");
}
