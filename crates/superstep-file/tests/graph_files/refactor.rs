//! Renames and extraction, over several files.

use serde_json::json;
use superstep_connect::Connections;
use superstep_core::Json;
use superstep_file::{Leftover, Project, UseKind};

use crate::{MAIN, document, graph, record, single};

fn project(files: &Json) -> Project {
    let mut project = Project::default();
    project.graphs =
        files.as_object().unwrap().iter().map(|(file, it)| (file.clone(), document(it))).collect();
    project
}

fn written(project: &Project, file: &str) -> Json {
    serde_json::from_str(project.graphs[file].source()).unwrap()
}

fn rename(project: &mut Project, file: &str, what: Json) -> Vec<Leftover> {
    project.rename(file, &serde_json::from_value(what).unwrap()).unwrap()
}

async fn run(project: &Project, file: &str, input: Json) -> Json {
    let flow =
        project.bundle(file).load(&Connections::default()).unwrap_or_else(|it| panic!("{it}"));
    flow.invoke(input).await.unwrap()
}

fn shop() -> Project {
    let line = record(json!({ "price": "number" }));
    let main = graph(json!({
        "types": {
            "Line": line,
            "Fee": record(json!({ "price": "number" })),
            "Order": { "properties": { "lines": { "type": "array", "items": { "$ref": "#/types/Line" } }, "fee": { "$ref": "#/types/Fee" } } },
        },
        "input": "Order",
        "nodes": {
            "sum": { "kind": "transform", "output": "Line", "expr": "{'price': input.lines | sum(attribute='price') + input.fee.price}" },
            "double": { "kind": "subgraph", "graph": "parts/double.graph.json" },
            "again": { "kind": "passthrough", "input": "Line" },
            "show": { "kind": "transform", "expr": "[input['price'], nodes.sum.price, (start.lines | first).price, 'price']" },
        },
        "edges": ["start>sum", "sum>double", { "from": "double", "to": "again", "map": { "price": "price" } }, "again>show", "show>end"],
        "samples": { "One": { "lines": [{ "price": 2 }], "fee": { "price": 1 } } },
    }));
    let mut double = single(
        json!({ "kind": "transform", "input": "Line", "output": "Line", "expr": "{'price': input.price * 2}" }),
    );
    double["types"] = json!({ "Line": line });
    project(&json!({ MAIN: main, "parts/double.graph.json": double }))
}

#[tokio::test]
async fn a_renamed_field_is_followed_by_its_type_and_not_by_its_name() {
    let mut shop = shop();
    let sample = |shop: &Project| written(shop, MAIN)["samples"]["One"].clone();
    let before = run(&shop, MAIN, sample(&shop)).await;
    let case = |input: Json, name: &str| {
        let expect = json!({ "steps": [{ "node": "double/n", "output": { name: 6 } }], "assert": [format!("input.lines[0].{name} > input.fee.price")] });
        json!({ "cases": [{ "input": input, "expect": expect }] })
    };
    shop.tests.insert(MAIN.into(), case(sample(&shop), "price"));

    let left = rename(
        &mut shop,
        MAIN,
        json!({ "type": "field", "owner": "Line", "path": ["price"], "to": "cost" }),
    );
    assert_eq!(left, []);
    assert_eq!(sample(&shop), json!({ "lines": [{ "cost": 2 }], "fee": { "price": 1 } }));
    assert_eq!(shop.tests[MAIN], case(sample(&shop), "cost"));
    assert_eq!(shop.bundle(MAIN).check(&Connections::default()), []);
    assert_eq!(run(&shop, MAIN, sample(&shop)).await, before);

    rename(
        &mut shop,
        MAIN,
        json!({ "type": "field", "owner": "Line", "path": ["cost"], "to": "net cost" }),
    );
    assert_eq!(run(&shop, MAIN, sample(&shop)).await, before);
}

#[test]
fn what_a_field_s_rename_cannot_update_is_listed() {
    let optional = json!({ "properties": { "id": { "type": "string" } } });
    let mut files = project(&json!({ MAIN: graph(json!({
        "types": { "Order": optional, "View": optional },
        "input": "Order",
        "nodes": {
            "script": { "kind": "script", "code": "return input.id" },
            "vague": { "kind": "transform", "expr": "input.id" },
            "view": { "kind": "passthrough", "input": "View" },
            "query": { "kind": "sql", "connection": "shop", "query": "SELECT :id AS id", "result": "one", "output": "Order" },
            "post": { "kind": "http", "method": "POST", "url": "https://shop.example/{{ input.id }}", "body": "input" },
        },
        "edges": ["start>script", "script>vague", "start>view", "start>query", "start>post", "vague>end"],
    })) }));
    let left = rename(
        &mut files,
        MAIN,
        json!({ "type": "field", "owner": "Order", "path": ["id"], "to": "number" }),
    );
    let nodes = Vec::from_iter(left.iter().map(|it| it.node.as_deref().unwrap_or("edge")));
    assert_eq!(nodes, ["script", "vague", "query", "post", "edge"], "{left:#?}");
    let nodes = &written(&files, MAIN)["nodes"];
    assert_eq!(nodes["query"]["params"], json!({ "id": "input.number" }));
    assert_eq!(nodes["post"]["url"], "https://shop.example/{{ input.number }}");
}

#[tokio::test]
async fn a_field_of_a_state_without_a_type_is_renamed() {
    let mut files = project(&json!({ MAIN: graph(json!({
        "state": { "initial": { "n": 1 } },
        "nodes": { "a": { "kind": "passthrough", "set": { "n": "state.n + 1" } }, "b": { "kind": "transform", "expr": "state.n" } },
        "edges": ["start>a", "a>b", "b>end"],
    })) }));
    assert_eq!(
        rename(
            &mut files,
            MAIN,
            json!({ "type": "field", "owner": null, "path": ["n"], "to": "count" })
        ),
        []
    );
    assert_eq!(written(&files, MAIN)["state"], json!({ "initial": { "count": 1 } }));
    assert_eq!(run(&files, MAIN, json!(0)).await, 2);
}

#[tokio::test]
async fn types_nodes_and_graphs_are_renamed_in_users_and_tests() {
    const PART: &str = "parts/double.graph.json";
    let (mut shop, input) = (shop(), json!({ "lines": [{ "price": 2 }], "fee": { "price": 1 } }));
    let before = run(&shop, MAIN, input.clone()).await;
    let case = |sum: &str, inner: &str| {
        let steps = json!([{ "node": sum }, { "node": format!("double/{inner}") }]);
        json!({ "cases": [{ "expect": { "steps": steps, "assert": [format!("nodes.{sum}.price > 0")] } }] })
    };
    shop.tests.insert(MAIN.into(), case("sum", "n"));
    let renames = [
        (MAIN, json!({ "type": "type", "name": "Line", "to": "Item" })),
        (MAIN, json!({ "type": "node", "name": "sum", "to": "total" })),
        (PART, json!({ "type": "node", "name": "n", "to": "times" })),
        (PART, json!({ "type": "graph", "to": "twice" })),
        (MAIN, json!({ "type": "graph", "to": "flows/shop" })),
    ];
    for (file, what) in renames {
        assert_eq!(rename(&mut shop, file, what), []);
    }
    let file = "flows/shop.graph.json";
    assert_eq!(Vec::from_iter(shop.graphs.keys()), [file, "twice.graph.json"]);
    assert_eq!(written(&shop, file)["nodes"]["again"]["input"], "Item");
    assert_eq!(shop.tests[file], case("total", "times"));
    assert_eq!(run(&shop, file, input).await, before);
}

#[test]
fn a_test_follows_a_node_inside_a_tool_unless_two_tools_share_its_name() {
    let tool = |name: &str| json!({ "name": name, "graph": format!("{name}.graph.json") });
    let inner = single(json!({ "kind": "passthrough" }));
    for (tools, expected, left) in
        [(json!([tool("a")]), "n/tools/score", 0), (json!([tool("a"), tool("b")]), "n/tools/n", 1)]
    {
        let main = single(json!({ "kind": "agent", "tools": tools }));
        let mut files =
            project(&json!({ MAIN: main, "a.graph.json": inner, "b.graph.json": inner }));
        files
            .tests
            .insert(MAIN.into(), json!({ "cases": [{ "calls": [{ "node": "n/tools/n" }] }] }));
        let leftovers = rename(
            &mut files,
            "a.graph.json",
            json!({ "type": "node", "name": "n", "to": "score" }),
        );
        assert_eq!(
            (&files.tests[MAIN]["cases"][0]["calls"][0]["node"], leftovers.len()),
            (&json!(expected), left)
        );
    }
}

#[test]
fn a_rename_onto_a_name_in_use_is_refused() {
    for what in [
        json!({ "type": "type", "name": "Line", "to": "Fee" }),
        json!({ "type": "type", "name": "Line", "to": "Message" }),
        json!({ "type": "field", "owner": "Order", "path": ["fee"], "to": "lines" }),
        json!({ "type": "graph", "to": "parts/double" }),
    ] {
        let error =
            shop().rename(MAIN, &serde_json::from_value(what).unwrap()).unwrap_err().to_string();
        assert!(error.contains("already") || error.contains("built in"), "{error}");
    }
}

#[test]
fn a_renamed_connection_reaches_tools_and_nodes_that_name_none() {
    let tool =
        json!({ "name": "t", "node": { "kind": "model", "model": "default", "input": "string" } });
    let mut files = project(&json!({ MAIN: single(json!({ "kind": "agent", "tools": [tool] })) }));
    files.rename_connection(MAIN, UseKind::Model, "default", "fast").unwrap();
    assert_eq!(Vec::from_iter(files.bundle(MAIN).uses().into_iter().map(|it| it.name)), ["fast"]);
}

#[test]
fn extracting_one_of_two_even_arms_is_refused() {
    let nodes = Json::from_iter(
        ["a", "b", "c", "d", "meet"].map(|name| (name, json!({ "kind": "passthrough" }))),
    );
    let edges = ["start>a", "a>b", "b>meet", "start>c", "c>d", "d>meet", "meet>end"];
    let mut files = project(&json!({ MAIN: graph(json!({ "nodes": nodes, "edges": edges })) }));
    let refusal = files.extract(MAIN, &["a".into(), "b".into()], "part").unwrap_err();
    assert!(refusal.to_string().contains("different lengths"), "{refusal}");
}

fn pipeline() -> Project {
    let compute = |expr: &str| json!({ "kind": "transform", "expr": expr });
    project(&json!({ MAIN: graph(json!({
        "input": "integer",
        "max_steps": 40,
        "state": { "initial": { "rounds": 0, "first": 0 } },
        "nodes": {
            "note": { "kind": "passthrough", "set": { "first": "input" } },
            "grow": { "kind": "transform", "expr": "input * 2", "set": { "rounds": "state.rounds + 1" } },
            "left": compute("{'a': input + 1}"),
            "right": compute("{'b': input + 2}"),
            "sum": compute("input.a + input.b"),
            "big": compute("[nodes.sum, state.first]"),
            "fork": { "kind": "passthrough" },
        },
        "edges": ["start>note", "note>grow", "fork>left", "fork>right", "left>sum", "right>sum", "big>end"],
        "branches": [
            { "from": "grow", "cases": [{ "when": "state.rounds < 3", "to": "grow" }], "else": "fork" },
            { "from": "sum", "cases": [{ "when": "output > 20", "to": "big" }], "else": "end" },
        ],
    })) }))
}

#[tokio::test]
async fn whatever_is_extracted_the_graph_gives_the_same_or_it_is_refused() {
    let names = Vec::from_iter(pipeline().graphs[MAIN].nodes().map(String::from));
    let mut extracted = Vec::new();
    for chosen in 0..1 << names.len() {
        let nodes = Vec::from_iter(
            (0..names.len()).filter(|n| chosen >> n & 1 == 1).map(|n| names[n].clone()),
        );
        let mut files = pipeline();
        if files.extract(MAIN, &nodes, "part").is_ok() {
            assert_eq!(run(&files, MAIN, json!(1)).await, 19, "{nodes:?}");
            assert_eq!(run(&files, MAIN, json!(2)).await, json!([35, 2]), "{nodes:?}");
            extracted.push(nodes.join(" "));
        }
    }
    for expected in
        ["grow", "left right", "left right sum", "grow left right sum fork", &names.join(" ")]
    {
        assert!(extracted.iter().any(|nodes| nodes == expected), "{expected} in {extracted:?}");
    }
    let refusal = pipeline().extract(MAIN, &["note".into()], "part").unwrap_err();
    assert!(refusal.to_string().contains("`note` shares `state.first` with `big`"), "{refusal}");
}
