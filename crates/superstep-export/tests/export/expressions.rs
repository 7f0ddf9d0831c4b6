//! Compiles a batch of random expressions, and compares each with the interpreter on hard data.

use std::fs;
use std::sync::LazyLock;

use serde_json::json;
use superstep::{Connections, Json};

use crate::Source;
use crate::batch::BATCH;
use crate::grammar::Random;

const GROUPS: usize = 24;
const GROUP: usize = 24;
const DATA: usize = 16;

/// The crate's `main`, which runs each input of a file and prints the output or the failing node.
pub(crate) const DRIVER: &str = r#"
#[tokio::main]
async fn main() -> superstep::Result<()> {
    let flow = random::build(&Default::default())?.compile()?;
    for line in std::fs::read_to_string(std::env::args().nth(1).unwrap())?.lines() {
        let result = flow.invoke(serde_json::from_str(line)?).await;
        println!("{}", serde_json::json!(result.map_err(|error| error.node().map(str::to_owned))));
    }
    Ok(())
}
"#;

/// Where an expression stands, its form, and its type or its field of the state.
const USES: [(&str, &str, &str); 20] = [
    ("expr", "<int>", "integer"),
    ("expr", "<num>", "integer"),
    ("expr", "<num>", "number"),
    ("expr", "<num>", "any"),
    ("expr", "<str>", "string"),
    ("expr", "<str>", "any"),
    ("expr", "<bool>", "boolean"),
    ("expr", "<line>", "Line"),
    ("expr", "<json>", "any"),
    ("expr", "$.words + [<str>]", "string[]"),
    ("when", "<bool>", ""),
    ("when", "<bool>", ""),
    ("when", "<any>", ""),
    ("when", "<any> and <any> or <any>", ""),
    ("set", "<int>", "count"),
    ("set", "<num> if <bool> else none", "maybe total"),
    ("set", "<str> if <bool> else $.null_str", "note"),
    ("set", "'low' if <bool> else <level>", "level"),
    ("append", "<line>", "lines"),
    ("append", "<json>", "log"),
];

static CASES: LazyLock<Vec<(&str, String, &str)>> = LazyLock::new(|| {
    let mut random = Random::new();
    let case = |index: usize| {
        let (place, form, target) = USES[index % USES.len()];
        (place, random.expression(form, 1 + index % 3), target)
    };
    (0..GROUPS * GROUP).map(case).collect()
});

fn types() -> Json {
    let of = |name: &str| json!({ "$ref": format!("#/types/{name}") });
    let nullable = |ty: Json| json!({ "anyOf": [ty, { "type": "null" }] });
    let list = |item: &Json| json!({ "type": "array", "items": item });
    let [int, num, text] = ["integer", "number", "string"].map(|name| json!({ "type": name }));
    let record = |fields: Json| {
        let names = fields.as_object().unwrap().keys();
        let required =
            Vec::from_iter(names.filter(|name| !name.starts_with("maybe") && *name != "note"));
        json!({ "type": "object", "properties": fields, "required": required })
    };
    json!({
        "Level": { "enum": ["low", "mid-way", "high"] },
        "Line": record(json!({
            "name": text, "count": int, "price": { "type": "number", "default": 1.5 }, "level": of("Level"), "note": text,
        })),
        "Data": record(json!({
            "group": int, "case": int, "a": int, "b": int, "x": num, "y": num, "s": text, "t": text, "type": text,
            "flag": { "type": "boolean" }, "level": of("Level"), "inner": of("Line"),
            "maybe_int": int, "maybe_num": num, "maybe_str": text,
            "null_str": nullable(text.clone()), "nullable": nullable(of("Line")),
            "words": list(&text), "numbers": list(&int), "lines": list(&of("Line")),
            "scores": { "type": "object", "additionalProperties": int }, "raw": {},
            "shape": { "oneOf": [
                record(json!({ "kind": { "const": "dot" } })),
                record(json!({ "kind": { "const": "box" }, "side": int })),
            ] },
        })),
        "Memory": record(json!({
            "data": nullable(of("Data")), "count": int, "maybe total": num, "note": text, "level": of("Level"),
            "lines": list(&of("Line")), "log": list(&json!({})),
        })),
    })
}

/// Two levels of branches lead each run to the one node that its input names.
pub(crate) fn graph() -> Json {
    let mut nodes = json!({
        "first": { "kind": "passthrough", "set": { "data": "output" } },
        "yes": { "kind": "transform", "expr": "true" },
        "no": { "kind": "transform", "expr": "false" },
        "memory": { "kind": "transform", "expr": "state" },
    });
    let edge = |from: &str, to: &str| json!({ "from": from, "to": to });
    let mut edges =
        vec![edge("start", "first"), edge("yes", "end"), edge("no", "end"), edge("memory", "end")];
    let choice = |from: &str, field: &str, numbers: std::ops::Range<usize>| {
        let cases = numbers.map(
            |n| json!({ "when": format!("output.{field} == {n}"), "to": format!("{field} {n}") }),
        );
        json!({ "from": from, "cases": Vec::from_iter(cases) })
    };
    let mut branches = vec![choice("first", "group", 0..GROUPS)];
    for group in 0..GROUPS {
        nodes[format!("group {group}")] = json!({ "kind": "passthrough" });
        branches.push(choice(
            &format!("group {group}"),
            "case",
            group * GROUP..(group + 1) * GROUP,
        ));
    }
    for (index, (place, source, target)) in CASES.iter().enumerate() {
        let name = format!("case {index}");
        nodes[&name] = match *place {
            "expr" => json!({ "kind": "transform", "expr": source, "output": target }),
            "when" => json!({ "kind": "passthrough" }),
            _ => json!({ "kind": "passthrough", *place: { *target: source } }),
        };
        match *place {
            "when" => branches.push(
                json!({ "from": name, "cases": [{ "when": source, "to": "yes" }], "else": "no" }),
            ),
            "expr" => edges.push(edge(&name, "end")),
            _ => edges.push(edge(&name, "memory")),
        }
    }
    let initial =
        json!({ "data": null, "count": 0, "note": "old", "level": "high", "lines": [], "log": [] });
    json!({
        "version": 1, "name": "random", "types": types(), "input": "Data", "output": "any",
        "state": { "type": "Memory", "initial": initial }, "nodes": nodes, "edges": edges, "branches": branches,
    })
}

/// One spelling for each number, as an `f64` field is written `5.0`.
fn tidied(json: &Json) -> Json {
    superstep::declared::to_json(json).unwrap()
}

#[tokio::test]
async fn translated_expressions_agree_with_the_interpreter() {
    let source = Source::of(&graph());
    let left = source.generate().untranslated;
    assert!(left.len() * 6 < CASES.len(), "{} stay Jinja: {left:#?}", left.len());

    let (mut random, mut inputs) = (Random::new(), Vec::new());
    for round in 0..DATA {
        let mut data = random.data(round % 2 == 0);
        for case in 0..CASES.len() {
            (data["group"], data["case"]) = (json!(case / GROUP), json!(case));
            inputs.push(source.bundle.check_input(data.clone()).unwrap());
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, Vec::from_iter(inputs.iter().map(Json::to_string)).join("\n")).unwrap();
    let output = BATCH.binary("random").arg(file.path()).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(
        printed.lines().count(),
        inputs.len(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );

    let flow = source.bundle.load(&Connections::default()).unwrap();
    let (mut failures, mut differences) = (0, Vec::new());
    for (input, line) in inputs.iter().zip(printed.lines()) {
        let result = flow.invoke(input.clone()).await;
        failures += usize::from(result.is_err());
        let expected =
            tidied(&json!(result.clone().map_err(|error| error.node().map(str::to_owned))));
        let found = tidied(&serde_json::from_str(line).unwrap());
        if found != expected {
            let case = &CASES[input["case"].as_u64().unwrap() as usize];
            differences.push(format!("{case:?}\non {input}\nis {result:?}\nnot {found}\n"));
        }
    }
    println!(
        "{} expressions, {} left as Jinja, {} runs, {failures} fail",
        CASES.len(),
        left.len(),
        inputs.len()
    );
    assert!(
        differences.is_empty(),
        "{} differ:\n{}",
        differences.len(),
        differences[..differences.len().min(8)].join("\n")
    );
    assert!((inputs.len() / 20..inputs.len() / 2).contains(&failures), "{failures} runs fail");
}
