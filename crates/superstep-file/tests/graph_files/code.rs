//! Completion and mistakes in the code of a field.

use serde_json::json;
use superstep_connect::Connections;
use superstep_core::Json;

use crate::{bundle, edited, graph, record, scripted};

fn shop() -> Json {
    let mut order = record(json!({ "total": "number", "status": "Status", "ship to": "string" }));
    order["properties"]["lines"] = json!({ "type": "array", "items": { "$ref": "#/types/Line" } });
    graph(json!({
        "types": { "Order": order, "Line": record(json!({ "price": "number" })), "Status": { "enum": ["paid", "open"] } },
        "input": "Order",
        "state": { "initial": { "count": 0 } },
        "nodes": {
            "first": { "kind": "passthrough", "set": { "seen": "true" } },
            "sum": { "kind": "transform", "expr": "input.total" },
            "say": { "kind": "model", "prompt": "Hi" },
            "find": { "kind": "sql", "connection": "shop", "query": "SELECT :total" },
            "code": { "kind": "script", "code": "return 1" },
        },
        "edges": ["start>first", "first>sum", "first>say", "first>find", "first>code"],
        "branches": [{ "from": "first", "cases": [{ "when": "true", "to": "end" }] }],
    }))
}

fn keys(path: &str) -> Vec<String> {
    path.split('.').map(String::from).collect()
}

#[test]
fn completion_offers_what_is_in_scope_at_the_cursor() {
    const ORDER: &str = "total status ship to lines";
    let cases = [
        ("nodes.sum.expr", "input.to^ + 1", ORDER),
        ("nodes.sum.expr", "{'a': (start.lines | first).^", "price"),
        ("nodes.sum.expr", "input['^", ORDER),
        ("nodes.sum.expr", "input.lines | sum(attribute='p^')", "price"),
        ("nodes.sum.expr", "state.^", "count seen"),
        ("nodes.sum.expr", "nodes.^", "first sum say find code"),
        ("nodes.sum.expr", "nodes.first.lines[0].^", "price"),
        ("nodes.sum.expr", "^", "input state start nodes started_at idempotency_key"),
        ("nodes.sum.set.new", "o^", "input state start nodes started_at idempotency_key output"),
        ("branches.0.cases.1.when", "output.status == '^", "paid open"),
        ("nodes.say.prompt", "Plain input.^", ""),
        (
            "nodes.say.instruction",
            "😀 {% if 1 %}{% endif %}{% for l in input.lines %}{% if l %}{{ l.^ }}",
            "price",
        ),
        (
            "nodes.say.prompt",
            "{% for l in [] %}{{ ^",
            "l loop input state start nodes started_at idempotency_key",
        ),
        ("nodes.find.query", "SELECT :^", ORDER),
        ("nodes.code.code", "return input.lines[0]?.^", "price"),
    ];
    let shop = bundle(&shop());
    for (path, marked, expected) in cases {
        let cursor = marked[..marked.find('^').unwrap()].encode_utf16().count() as u32;
        let found = shop.complete(&keys(path), &marked.replace('^', ""), cursor);
        assert_eq!(
            Vec::from_iter(found.options.iter().map(|it| &*it.label)).join(" "),
            expected,
            "{marked}"
        );
    }
    let found = shop.complete(&keys("nodes.sum.expr"), "'😀' ~ input.sh", 15);
    assert_eq!((found.from, found.options[2].apply.as_deref()), (13, Some(r#"["ship to"]"#)));
    assert!(
        shop.complete(&keys("nodes.sum.expr"), "input | to", 10)
            .options
            .iter()
            .any(|it| it.label == "tojson")
    );
}

#[test]
fn a_mistake_is_underlined_where_it_is() {
    let cases = [
        ("nodes.sum.expr", "'😀' ~ input.totl", "totl", Some("total")),
        ("nodes.sum.expr", "inptu.total", "inptu", Some("input")),
        ("nodes.sum.expr", "nodes.frist", "frist", Some("first")),
        ("nodes.sum.expr", "state.cuont", "cuont", Some("count")),
        ("nodes.sum.expr", "input.lines | map(attribute='prise') | list", "prise", Some("price")),
        ("nodes.sum.expr", "input.total +", "+", None),
        (
            "nodes.say.prompt",
            "{% for l in input.lines | default([]) %}{{ l['prise'] }}{% endfor %}",
            "prise",
            Some("price"),
        ),
        ("nodes.find.query", "SELECT :totl", "totl", Some("total")),
        ("nodes.find.query", "SELECT 1 FORM orders", "orders", None),
        ("nodes.code.code", "let a = 1;\nreturn a +* 2;", "return a +* 2;", None),
    ];
    let shop = bundle(&shop());
    for (path, text, underlined, replacement) in cases {
        let found = shop.diagnose(&keys(path), text, &Connections::default());
        let [only] = &found[..] else { panic!("{text}: {found:?}") };
        let units = Vec::from_iter(text.encode_utf16());
        let seen = String::from_utf16(&units[only.from as usize..only.to as usize]).unwrap();
        assert_eq!((&*seen, only.replacement.as_deref()), (underlined, replacement), "{only:?}");
    }
}

#[test]
fn check_reports_a_misspelt_field_in_a_prompt_and_its_fix_respells_it() {
    let mut file = shop();
    file["nodes"]["say"]["prompt"] =
        json!(["{% for l in start.lines %}", "{{ l.prise }} prise {{ l.prise }}", "{% endfor %}"]);
    let mut problems = bundle(&file).check(&scripted(json!([{ "say": "" }])));
    problems.retain(|problem| problem.field.as_deref() == Some("prompt"));
    let [problem] = &problems[..] else { panic!("{problems:?}") };
    assert_eq!(problem.message, "`l.prise`: no such field; did you mean `price`?");
    let fixed = edited(&file, json!(problem.fixes[0].edits));
    assert_eq!(fixed["nodes"]["say"]["prompt"][1], "{{ l.price }} prise {{ l.price }}");
}

#[test]
fn code_that_was_sound_is_judged_again_when_its_types_change() {
    let faults = |file: &Json| {
        bundle(file)
            .diagnose(&keys("nodes.sum.expr"), "input.total + nodes.code", &Connections::default())
            .len()
    };
    let mut file = shop();
    assert_eq!(faults(&file), 0);
    file["nodes"].as_object_mut().unwrap().shift_remove("code");
    assert_eq!(faults(&file), 1);
    file["input"] = json!("Line");
    assert_eq!(faults(&file), 2);
}

#[test]
fn the_fields_that_a_transform_makes_are_known_after_it() {
    let file = graph(json!({
        "nodes": {
            "a": { "kind": "transform", "expr": "{'cart': {'total': 1}}" },
            "b": { "kind": "transform", "expr": "input.cart if true else none", "set": { "x": "output.totl" } },
            "c": { "kind": "ask", "question": "{{ input.totl }} {{ input.total }} {{ nodes.a.crat }}" },
        },
        "edges": ["start>a", "a>b", "b>c", "c>end"],
    }));
    let problems = bundle(&file).check(&Connections::default());
    let paths = Vec::from_iter(problems.iter().filter_map(|it| it.message.split(':').next()));
    assert_eq!(paths, ["`output.totl`", "`input.totl`", "`nodes.a.crat`"]);
}

#[test]
fn a_type_that_doubles_at_each_step_stays_small() {
    let text = "{% set a = {'x': a, 'y': [a]} %}".repeat(60);
    let text = format!("{{% set a = input %}}{text}{{{{ input.totl }}}}");
    assert_eq!(
        bundle(&shop()).diagnose(&keys("nodes.say.prompt"), &text, &Connections::default()).len(),
        1
    );
}

#[test]
fn no_text_or_cursor_makes_help_panic() {
    let shop = bundle(&shop());
    let text = "é{{ input['é😀'].lines | é(\"\\\" }} {% for %}{# :é near \"é\" line 1\n'";
    for path in [
        "nodes.sum.expr",
        "nodes.say.prompt",
        "nodes.find.query",
        "nodes.code.code",
        "nodes.none.expr",
        "branches.9",
        "",
    ] {
        for (start, _) in text.char_indices() {
            let (path, part) = (keys(path), &text[start..]);
            let length = part.encode_utf16().count() as u32;
            let found = shop.diagnose(&path, part, &Connections::default());
            assert!(
                found.iter().all(|it| it.from <= it.to && it.to <= length),
                "{part}: {found:?}"
            );
            assert!(shop.complete(&path, text, start as u32).from <= start as u32);
        }
    }
}
