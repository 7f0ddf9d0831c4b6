use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use superstep_connect::{Expr, Fields, Scope, Template, UrlTemplate};
use superstep_core::{Json, Opaque, Result};
use superstep_graph::Graph;

use crate::assert_fails_with;

fn scope() -> Scope<'static> {
    let items = json!([{ "price": 2.0, "tag": null }, { "price": 0.5, "tag": "b" }]);
    let input = json!({ "total": 80, "name": "<Ann & 'Bo'>", "nothing": null, "items": items });
    Scope::new().with("input", input)
}

fn eval(source: &str) -> Result<Json> {
    Expr::new(source)?.eval(&scope())
}

fn render(source: &str) -> Result<String> {
    Template::new(source)?.render(&scope())
}

fn url(source: &str, value: &str) -> Result<String> {
    UrlTemplate::new(source)?.render(&Scope::new().with("input", value.to_owned()))
}

#[test]
fn expressions_give_json() {
    let cases = [
        ("input.total * 3 / 4", json!(60)),
        ("input.total / 32", json!(2.5)),
        ("{'b': [1, none, null], 'a': (true,)}", json!({ "b": [1, null, null], "a": [true] })),
        ("input.items[-1].tag", json!("b")),
        ("input.items[:1] + [3]", json!([{ "price": 2, "tag": null }, 3])),
        ("input.items | sum(attribute='price')", json!(2.5)),
        ("(input.items | sort(attribute='price') | first).tag", json!("b")),
        ("input.items | selectattr('price', 'gt', 1) | list | length", json!(1)),
        ("input | list", json!(["total", "name", "nothing", "items"])),
        ("input.items[1] == {'tag': 'b', 'price': 0.5}", json!(true)),
        ("input.coupon is defined and input.coupon > 3", json!(false)),
        ("input.coupon | default(input.other) | default(7)", json!(7)),
        (
            "[0 < input.total <= 80, 1 < 2 < 1, 1 < 2 not in [3], [1, 2] < [1, 3]]",
            json!([true, false, true, true]),
        ),
        ("'total' in input and 'x' not in input", json!(true)),
        ("dict(input.items[0], tag='z')", json!({ "price": 2, "tag": "z" })),
        ("('{\"a\": [1]}' | fromjson).a", json!([1])),
        ("9223372036854775807 + 1", json!(9_223_372_036_854_775_808_u64)),
    ];
    for (source, expected) in cases {
        assert_eq!(eval(source).unwrap(), expected, "{source}");
    }
}

#[test]
fn undefined_anywhere_in_a_result_is_an_error_that_names_the_field() {
    let sources = [
        "input.totl",
        "[1, [input.totl]]",
        "{'a': {'b': input.totl}}",
        "{input.totl: 1}",
        "dict(a=input.totl)",
        "[input.totl] | length",
        "input.totl | tojson",
        "input.totl + 1",
        "input.totl ~ ''",
        "input.totl > 1",
        "input.totl == 1",
        "input.totl.deeper",
        "1 if input.totl else 2",
        "input.totl | join",
        "input | default(0) and input.totl",
        "'%s' | format(input.totl)",
    ];
    for source in sources {
        assert_fails_with(eval(source), "`input.totl` is undefined");
        assert_fails_with(render(&format!("{{{{ {source} }}}}")), "did you mean `total`?");
    }
    assert_fails_with(Expr::new("input.totl").unwrap().test(&scope()), "`input.totl` is undefined");
    assert_fails_with(eval("input.nothing.id"), "because `input.nothing` is null");
    assert_fails_with(eval("1 if false"), "without `else`");
    assert_fails_with(eval("[] | first"), "undefined");
    assert_fails_with(eval("input.items | map(attribute='cost') | list"), "undefined");
    assert_fails_with(eval("input.items | map(attribute='cost') | sum"), "undefined");
    assert_fails_with(eval("input.items | sum(attribute='cost')"), "item 0 has no `cost`");
}

#[test]
fn unlike_values_cannot_be_ordered() {
    let sources = [
        "input.nothing < 1",
        "none >= none",
        "'10' > 9",
        "input.name <= input.total",
        "0 < 1 < input.nothing",
        "[1] < ['a']",
        "input.nothing is lt(1)",
        "[1, none] | select('>', 0) | list",
        "[1, none] | max",
        "[1, '2'] | min",
        "input.items | sort(attribute='tag')",
    ];
    for source in sources {
        assert_fails_with(eval(source), "cannot order");
    }
    assert_fails_with(
        render("{% if input.nothing > 0 %}x{% endif %}"),
        "cannot order null against a number",
    );
}

#[test]
fn text_is_never_html_escaped_and_other_values_are_json() {
    let cases = [
        ("{{ input.name }}\n", "<Ann & 'Bo'>\n"),
        ("{{ input.name | tojson }}", "\"<Ann & 'Bo'>\""),
        ("{{ true }} {{ none }} {{ 6 / 2 }} {{ 1 / 4 }}", "true null 3 0.25"),
        ("{{ input.items[0] }} {{ ['a', 2.0] }}", r#"{"price":2,"tag":null} ["a",2]"#),
        ("{{ 'is ' ~ true ~ none ~ 2.0 ~ ['a'] }}", r#"is truenull2["a"]"#),
        ("{{ [true, none, 2.0, 'a'] | join('/') }}", "true/null/2/a"),
        ("{{ 2.0 | string }} {{ none | upper }} {{ 'a' | replace('a', false) }}", "2 NULL false"),
        ("{{ '%s %s %.2f' | format(true, 2.0, 2.0) }}", "true 2 2.00"),
        ("{{ [1] | tojson(indent=2) }}", "[\n  1\n]"),
        ("a{{ 'b' if false }}", "a"),
        ("{% for k, v in {'a': 1} | items if v > 0 %}{{ loop.index }}{{ k }}{% endfor %}", "1a"),
        (
            "{% macro twice(n=1) %}{{ n * 2 }}{% endmacro %}{% with a = 2 %}{{ twice(a) }}{% endwith %}",
            "4",
        ),
        (
            "{% set n = namespace(s=0) %}{% for i in range(4) %}{% set n.s = n.s + i %}{% endfor %}{{ n.s }}",
            "6",
        ),
        ("{% set t | trim %} a {% endset %}{% filter upper %}{{ t }}{% endfilter %}", "A"),
    ];
    for (source, expected) in cases {
        assert_eq!(render(source).unwrap(), expected, "{source}");
    }
}

#[test]
fn numbers_never_overflow_silently() {
    for source in ["2 ** 64", "-(2 ** 63) - 1", "(1e300 | int) % 10", "'nan' | int"] {
        assert_fails_with(eval(source), "overflow");
    }
    assert_fails_with(eval("2 ** 200"), "unable to calculate");
    assert_fails_with(eval("input.total / 0"), "unable to calculate");
    assert_fails_with(eval("1e308 * 10"), "not a finite number");
}

#[test]
fn work_and_depth_are_bounded() {
    let text =
        "{% set s = 'x' * 1000000 %}{% for i in range(9999) %}{% set t = s ~ i %}{% endfor %}";
    assert_fails_with(render(text), "too much work");
    assert_fails_with(render("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}"), "recursion");
    assert_fails_with(eval(&format!("{}1{}", "[".repeat(100), "]".repeat(100))), "");
    assert_fails_with(eval(&format!("1{}", "+1".repeat(4000))), "nested too deeply");
    assert_fails_with(eval(&format!("input{}", ".a".repeat(1_000_000))), "too long");
}

#[test]
fn mistakes_that_need_no_data_are_found_when_compiling() {
    assert_fails_with(eval("input | tojsno"), "no filter `tojsno`");
    assert_fails_with(eval("input is null"), "write `is none`");
    assert_fails_with(eval("{{ input }}"), "leave out `{{`");
    assert_fails_with(eval("input.name.upper()"), "use a filter");
    assert_fails_with(render("{% autoescape true %}{% endautoescape %}"), "can only use the tags");
    assert_eq!(Template::new("one\ntwo {{ 1 + }}").unwrap_err().line, 2);
}

#[test]
fn reads_list_static_and_dynamic_access() {
    let named =
        |names: &[&str]| Fields::Named(BTreeSet::from_iter(names.iter().map(|&it| it.into())));
    let nodes = |source: &str| Template::new(source).unwrap().reads().fields("nodes");
    assert_eq!(nodes("{{ nodes.a.x }} {{ nodes['b-c'][input.i] }}"), named(&["a", "b-c"]));
    assert_eq!(nodes("{{ (nodes.a | first).x }} {{ input[nodes.b] }}"), named(&["a", "b"]));
    assert_eq!(nodes("{% for nodes in input %}{{ nodes.a }}{% endfor %}"), named(&[]));
    assert_eq!(nodes("{% if input %}{% set nodes = 1 %}{% endif %}{{ nodes.a }}"), named(&["a"]));
    for dynamic in
        ["{{ nodes[input].x }}", "{{ nodes | length }}", "{% set all = nodes %}{{ all.a }}"]
    {
        assert_eq!(nodes(dynamic), Fields::All, "{dynamic}");
    }
    let expr = Expr::new("range(start.n) | map('abs') | list + [stat.a, null]").unwrap();
    assert!(expr.reads().uses("start"));
    assert_eq!(expr.reads().unknown(&["start", "state"]), ["stat"]);
}

#[test]
fn a_value_in_a_url_cannot_change_its_shape() {
    assert_eq!(
        url("/o/{{ input }}?a=1", "../x?y=é #").unwrap(),
        "/o/..%2Fx%3Fy%3D%C3%A9%20%23?a=1"
    );
    assert_eq!(url("/o?q={{ input | urlencode }}", "a b").unwrap(), "/o?q=a%20b");
    assert_eq!(url("/o?q={{ input }}", "..").unwrap(), "/o?q=..");
    assert_eq!(url("{{ input | safe }}/o", "http://a/b").unwrap(), "http://a/b/o");
    assert_fails_with(url("/o/{{ input }}/x", ".."), "would change the path");
    assert_fails_with(url("/o/{{ input }}{{ input }}", "."), "would change the path");
}

#[test]
fn only_the_fields_that_are_read_are_converted() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Tally {
        count: u8,
        unconvertible: Opaque<()>,
    }
    let scope = Scope::new().with("state", Tally { count: 2, unconvertible: Opaque::new(()) });
    let eval = |source| Expr::new(source)?.eval(&scope);
    assert_eq!(eval("state.count + 1").unwrap(), 3);
    assert_fails_with(eval("state.cuont"), "did you mean `count`?");
    assert_fails_with(eval("state | length"), "only lives in memory");
}

#[tokio::test]
async fn a_node_sees_its_run() {
    let mut graph = Graph::<i64, Json, Json>::with_state("test", || json!({ "base": 100 }));
    let double = graph.add("double", Expr::new("input * 2").unwrap().node::<i64, i64>());
    let source =
        "[input, start, state.base, nodes.double, nodes, started_at[-1], idempotency_key | length]";
    let report = graph.add("report", Expr::new(source).unwrap().node());
    let (start, end) = (graph.start(), graph.end());
    graph
        .edge(start, double)
        .edge(double, report)
        .edge(report, end)
        .remember(start)
        .remember(double);
    let output = graph.compile().unwrap().invoke(4).await.unwrap();
    assert_eq!(output, json!([8, 4, 100, 8, { "double": 8 }, "Z", 36]));
}

fn any_json() -> impl Strategy<Value = Json> {
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        any::<u64>().prop_map(Json::from),
        any::<i32>().prop_map(|whole| Json::from(f64::from(whole) + 0.25)),
        ".{0,6}".prop_map(Json::from),
    ];
    scalar.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((".{0,3}", inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_value_survives_tojson_and_fromjson(value in any_json()) {
        let expr = Expr::new("[input | tojson | fromjson, input == (input | tojson | fromjson)]").unwrap();
        prop_assert_eq!(expr.eval(&Scope::new().with("input", value.clone())).unwrap(), json!([value, true]));
    }

    #[test]
    fn any_text_in_a_url_decodes_to_itself(value in "\\PC{3,12}") {
        let parsed = url::Url::parse(&url("http://a/o/{{ input }}?q={{ input }}", &value).unwrap()).unwrap();
        prop_assert_eq!(parsed.path_segments().unwrap().count(), 2);
        prop_assert_eq!(Vec::from_iter(parsed.query_pairs()), [("q".into(), value.as_str().into())]);
    }

    #[test]
    fn no_source_panics(tokens in prop::collection::vec(r"input|\.|total|items|\[|\]|\(|\)|\||<|~|,|1|'a'|not|in|is|if|else|sum|join|sort|-|\*|:|\{|\}", 1..9)) {
        let _ = eval(&tokens.join(" "));
    }
}

#[test]
fn null_and_missing_values_do_not_slip_through_filters() {
    for source in ["input.nothing | int < 50", "input.nothing | float"] {
        assert_fails_with(eval(source), "null is not a number");
    }
    for picks in ["rejectattr('tga')", "selectattr('tga', 'eq', 1)", "unique(attribute='tga')"] {
        assert_fails_with(eval(&format!("input.items | {picks} | list")), "has no `tga`");
    }
    assert_eq!(eval("input.items | selectattr('tga', 'defined') | list").unwrap(), json!([]));
    assert_eq!(eval("input.missing is not none").unwrap(), false);
}
