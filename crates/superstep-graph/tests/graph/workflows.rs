use serde_json::json;
use superstep_core::*;
use superstep_graph::*;

use crate::support::*;

#[derive(Clone, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Order {
    sku: String,
    count: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

/// `start` to `end`, through whatever `describe` says.
fn mapped<T: Data + schemars::JsonSchema>(
    describe: impl FnOnce(Link<'_, T>) -> Link<'_, T>,
) -> Graph<T, T> {
    let mut graph = Graph::workflow("mapped");
    describe(graph.link(graph.start(), graph.end()));
    graph
}

async fn through(mappings: &[(&str, &str)], input: Json) -> Result<Json> {
    let graph =
        mapped::<Json>(|link| mappings.iter().fold(link, |link, (to, from)| link.map(*to, *from)));
    graph.compile().unwrap().invoke(input).await
}

#[tokio::test]
async fn data_only_edges_are_read_but_start_nothing_and_control_only_edges_carry_nothing() {
    for (go, expected) in [(true, json!({ "b": { "a": true } })), (false, json!({}))] {
        let log = Log::default();
        let mut graph = drawn(Mode::Workflow, "start>a start>gate", &log);
        let [a, gate, end] = ["a", "gate", "end"].map(|key| graph.get(key).unwrap());
        let b = graph.add("b", map(|input: Json| input));
        graph.multi_branch(gate).when(|out, _| out["gate"] == true, b);
        graph.link(a, b).data_only();
        graph.link(b, end).map("b", "");
        graph.order(gate, end);
        assert_eq!(graph.compile().unwrap().invoke(json!(go)).await.unwrap(), expected);
    }
}

#[tokio::test]
async fn mappings_move_wholes_and_fields_at_any_depth() {
    let user = json!({ "user": { "name": "A" } });
    assert_eq!(through(&[("", "")], user.clone()).await.unwrap(), user);
    assert_eq!(through(&[("", "user.name")], user.clone()).await.unwrap(), "A");
    assert_eq!(through(&[("all", "")], user.clone()).await.unwrap(), json!({ "all": user }));
    assert_eq!(
        through(&[("q.who", "user.name")], user).await.unwrap(),
        json!({ "q": { "who": "A" } })
    );
    let graph = mapped::<Json>(|link| link.map_with("size", |value| value.to_string().len()));
    assert_eq!(graph.compile().unwrap().invoke(json!(100)).await.unwrap(), json!({ "size": 3 }));
}

#[test]
fn bad_mappings_do_not_compile_in_either_order() {
    let cases: [(&[(&str, &str)], &str); 7] = [
        (&[("sku", "skew")], "skew"),
        (&[("sku", "count")], "`count` does not fit `sku`"),
        (&[("sku", "sku.first")], "has no fields"),
        (&[("sku", "sku"), ("sku", "sku")], "`sku` is filled twice"),
        (&[("", ""), ("sku", "sku")], "overlaps"),
        (&[("sku", "sku"), ("", "")], "overlaps"),
        (&[("sku", "sku")], "nothing fills the required field `count`"),
    ];
    for (mappings, expected) in cases {
        assert_has(
            errors(&mapped::<Order>(|link| {
                mappings.iter().fold(link, |link, (to, from)| link.map(*to, *from))
            })),
            expected,
        );
    }
    assert_has(
        errors(&mapped::<Json>(|link| link.map("a.b", "x").map("a", "y"))),
        "`a` overlaps `a.b`",
    );
    assert_has(
        errors(&mapped::<Json>(|link| link.map("a", "x").map("a.b", "y"))),
        "`a.b` overlaps `a`",
    );
}

#[tokio::test]
async fn a_missing_source_field_fails_unless_some_chunk_has_it_or_it_is_optional() {
    assert_has(failure(through(&[("y", "x")], json!({})).await), "has no field `x`");
    assert_has(
        failure(through(&[("y", "x.deep")], json!({ "x": null })).await),
        "passes through null",
    );
    let flow = mapped::<Json>(|link| link.map("y", "x")).compile().unwrap();
    let chunks = |last| Stream::iter([json!({ "z": 1 }), last]);
    assert_eq!(
        flow.transform(chunks(json!({ "x": 2 }))).chunks().await.unwrap(),
        [json!({ "y": 2 })]
    );
    assert_has(failure(flow.collect(chunks(json!({}))).await), "has no field `x`");

    let flow =
        mapped::<Order>(|link| link.map("sku", "sku").map("count", "count").map("note", "note"))
            .compile()
            .unwrap();
    assert_eq!(
        flow.invoke(Order { sku: "s".into(), count: 1, note: None }).await.unwrap().note,
        None
    );
}

#[tokio::test]
async fn constants_fill_fields_once_and_conflict_like_mappings() {
    let mut graph = mapped::<Json>(|link| link.map("text", "x"));
    graph.fill(graph.end(), "unit.name", "cm");
    let chunks = graph
        .compile()
        .unwrap()
        .transform(Stream::iter([json!({ "x": "a" }), json!({ "x": "b" })]));
    let chunks = chunks.chunks().await.unwrap();
    assert_eq!(chunks.len(), 3);
    assert_eq!(concat(chunks).unwrap(), json!({ "text": "ab", "unit": { "name": "cm" } }));
    assert_has(errors(graph.fill(graph.end(), "text", "")), "`text` is filled twice");

    let mut graph = mapped::<Order>(|link| link.map("sku", "sku"));
    assert_has(errors(graph.fill(graph.end(), "count", "many")), "the constant for `count`");
}

/// `extra` runs only for a large order, and fills `field` of the output.
fn with_extra(field: &str) -> Graph<Order, Order> {
    let mut graph = Graph::<Order, Order>::workflow("extra");
    let (start, end) = (graph.start(), graph.end());
    let extra = graph.add("extra", map(|note: Json| format!("bulk {note}")));
    graph.multi_branch(start).when(|order, _| order.count > 9, extra.on());
    graph.link(start, extra).map("", "count").data_only();
    graph.link(extra, end).map(field, "");
    let rest = graph.link(start, end).map("count", "count");
    if field != "sku" {
        rest.map("sku", "sku");
    }
    graph
}

#[tokio::test]
async fn a_field_from_a_node_that_may_be_skipped_must_be_optional_and_is_then_absent() {
    assert_has(errors(&with_extra("sku")), "`sku` comes from a node that may be skipped");
    let flow = with_extra("note").compile().unwrap();
    let note =
        async |count| flow.invoke(Order { sku: "s".into(), count, note: None }).await.unwrap().note;
    assert_eq!((note(1).await, note(10).await), (None, Some("bulk 10".into())));
}

#[tokio::test]
async fn mappings_into_a_skipped_node_are_never_evaluated() {
    let mut graph = drawn(Mode::Workflow, "start>end", &Log::default());
    let (start, never) = (graph.start(), graph.add("never", passthrough::<Json>()));
    graph.multi_branch(start).when(|_, _| false, never);
    graph.link(start, never).map("x", "not.there").data_only();
    assert_eq!(graph.compile().unwrap().invoke(json!(1)).await.unwrap(), 1);
}
