//! Seeded random expressions, and data that is hard on them.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::json;
use superstep::Json;

/// The forms of each sort of expression, leaves first. `<sort>` stands for another, and `$` for
/// a variable that holds the data.
const RULES: [(&str, usize, &[&str]); 9] = [
    (
        "int",
        12,
        &[
            "$.a",
            "$.b",
            "$.a",
            "$.maybe_int",
            "$.inner.count",
            "$.nullable.count",
            "0",
            "1",
            "-7",
            "100",
            "9223372036854775807",
            "$.scores['é']",
            "(<int> + <int>)",
            "(<int> - <int>)",
            "(<int> * <int>)",
            "(<int> // <int>)",
            "(<int> % <int>)",
            "(-<int>)",
            "(<int> | abs)",
            "(<num> | int)",
            "(<str> | length)",
            "($.words | length)",
            "($.maybe_int | default(3))",
            "($.nullable.count | default(-1))",
            "($.maybe_int | default(9, true))",
            "(<int> if <bool> else <int>)",
            "(<int> or <int>)",
            "($.numbers | sum)",
            "$.numbers[1]",
            "($.lines | sum(attribute='count'))",
            "($.numbers | last)",
            "($.lines | selectattr('count', 'gt', $.a) | map(attribute='count') | sum)",
            "($.lines | rejectattr('name') | list | length)",
            "($.lines | selectattr('note', 'defined') | length)",
            "([<int>, <int>] | max)",
            "($.numbers[0] | default(0))",
            "($.nullable.count if $.nullable else 0)",
            "$.scores[<str>]",
            "{'low': 1, 'high': 2}[<level>]",
        ],
    ),
    (
        "num",
        8,
        &[
            "$.x",
            "$.y",
            "$.x",
            "$.maybe_num",
            "0.5",
            "2.0",
            "-1.25",
            "1e300",
            "<int>",
            "(<num> + <num>)",
            "(<num> - <int>)",
            "(<num> * <num>)",
            "(<int> * <num>)",
            "(<num> / <num>)",
            "(<int> / <int>)",
            "(<num> // <num>)",
            "(<num> % <num>)",
            "(-<num>)",
            "(<num> | round)",
            "(<num> | round(2))",
            "(<num> | abs)",
            "(<int> | float)",
            "($.raw + <num>)",
            "(<num> - $.raw)",
            "($.raw * <int>)",
            "(($.raw * $.raw + $.raw) / <num>)",
            "(($.raw.k | default(0)) % <int>)",
            "$.raw",
            "(<num> if <bool> else <int>)",
            "($.maybe_num | default(1))",
            "($.lines | sum(attribute='price'))",
            "($.lines | selectattr('price', '<=', 2.5) | sum(attribute='price'))",
            "([<num>, <int>, <num>] | min)",
            "([<num>, 0] | max)",
        ],
    ),
    (
        "str",
        9,
        &[
            "$.s",
            "$.t",
            "$.maybe_str",
            "$.inner.name",
            "$['type']",
            "''",
            "'é'",
            "' {a} \"b\" '",
            "'ǅß'",
            "(<str> ~ <str>)",
            "(<str> + <str>)",
            "(<str> ~ <any>)",
            "(<any> | string)",
            "(<any> | tojson)",
            "(<str> | trim)",
            "(<str> | upper)",
            "(<str> | lower)",
            "(<str> | replace(<str>, <any>))",
            "($.words | join(<str>))",
            "($.words | first)",
            "($.lines | map(attribute='name') | join(<str>))",
            "($.lines | selectattr('name', 'ne', $.s) | map(attribute='name') | first)",
            "(<str> | split(<str>) | last)",
            "(<str> | split | join('+'))",
            "(<any> ~ '')",
            "$.words[-1]",
            "($.maybe_str | default('none'))",
            "($.maybe_str | default('', true))",
            "($.null_str | default('x', true))",
            "($.null_str or <str>)",
            "(<str> if <bool> else <str>)",
            "(<str> or <str>)",
            "(<str> and <str>)",
            "(<str> | default('-', true))",
            "($.maybe_str if $.maybe_str is defined else <str>)",
            "({'a': 'A', '': 'E'}[<str>] | default('?'))",
            "($.inner.note | default($.s))",
            "($.nullable.note | default('n'))",
            "(<level> | upper)",
        ],
    ),
    (
        "bool",
        9,
        &[
            "$.flag",
            "true",
            "($.maybe_int is defined)",
            "($.nullable is none)",
            "($.null_str is not none)",
            "($.nullable.note is undefined)",
            "($.raw.k is defined)",
            "($.raw is none)",
            "($.shape.kind == 'dot')",
            "(<int> <order> <int>)",
            "(<num> <order> <num>)",
            "(<int> <order> <num>)",
            "(<str> <order> <str>)",
            "(<int> < <int> <= <num>)",
            "(($.words | length) <order> <int>)",
            "(($.s | length) <order> 0)",
            "(not <any>)",
            "(<bool> and <bool>)",
            "(<bool> or <bool>)",
            "(<bool> == <bool>)",
            "(<level> == 'low')",
            "(<level> != <level>)",
            "(<level> in ['low', 'high'])",
            "(<str> in <str>)",
            "(<str> is startingwith(<str>))",
            "(<str> is not endingwith(<str>))",
            "(($.lines | selectattr('level', 'eq', $.level) | list | length) <order> 0)",
            "(true if <any> else false)",
            "(<str> not in $.words)",
            "(<int> in [0, 1, -7])",
            "(<int> in $.numbers)",
            "(<str> in $.scores)",
            "($.null_str == <str>)",
            "($.null_str != none)",
            "($.raw == <str>)",
            "($.raw <order> <num>)",
            "(<int> <order> $.raw)",
            "($.nullable is none or $.nullable.count > <int>)",
            "($.maybe_str is defined and $.maybe_str == <str>)",
            "(not $.nullable or $.nullable.name < <str>)",
            "(<any> is none)",
            "(<any> is defined)",
        ],
    ),
    ("order", 6, &["==", "!=", "<", "<=", ">", ">="]),
    ("level", 2, &["$.level", "$.inner.level", "(<level> if <bool> else <level>)"]),
    (
        "any",
        9,
        &[
            "$.nullable",
            "$.null_str",
            "$.words",
            "$.raw",
            "$.raw.k",
            "$.lines",
            "$.scores",
            "$.level",
            "none",
            "<int>",
            "<num>",
            "<str>",
            "<bool>",
            "<int>",
            "<num>",
            "<str>",
            "<bool>",
            "(<str> if <bool> else none)",
            "($.maybe_int | default(none))",
        ],
    ),
    (
        "line",
        2,
        &[
            "$.inner",
            "$.lines[0]",
            "{'name': <str>, 'count': <int>, 'price': <num>, 'level': 'high'}",
            "{'level': <level>, 'name': <str>, 'count': <num>, 'note': $.null_str}",
            "(<line> if <bool> else <line>)",
            "($.nullable or <line>)",
            "($.lines | rejectattr('count', '<', 2) | first)",
            "($.nullable if $.nullable else <line>)",
        ],
    ),
    (
        "json",
        1,
        &[
            "<any>",
            "[<json>, <json>]",
            "{'k': <json>, 'é': <any>}",
            "(<json> if <bool> else <json>)",
        ],
    ),
];

pub(crate) struct Random(TestRunner);

impl Random {
    pub(crate) fn new() -> Self {
        Self(TestRunner::deterministic())
    }

    pub(crate) fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[(0..options.len()).new_tree(&mut self.0).unwrap().current()].clone()
    }

    pub(crate) fn expression(&mut self, form: &str, depth: usize) -> String {
        let mut text =
            form.replace('$', self.pick(&["input", "input", "start", "state.data", "nodes.first"]));
        for (sort, leaves, forms) in RULES {
            let mark = format!("<{sort}>");
            while text.contains(&mark) {
                let form = self.pick(if depth == 0 { &forms[..leaves] } else { forms });
                text = text.replacen(&mark, &self.expression(form, depth.saturating_sub(1)), 1);
            }
        }
        text
    }

    /// A value of the type `Data`. Half are tame, so that most expressions get to give a value.
    pub(crate) fn data(&mut self, is_tame: bool) -> Json {
        let mut data = json!({
            "a": self.integer(is_tame), "b": self.integer(is_tame), "x": self.number(is_tame), "y": self.number(is_tame),
            "s": self.text(), "t": self.text(), "type": self.text(), "flag": self.pick(&[true, false]),
            "level": self.pick(&["low", "mid-way", "high"]), "inner": self.line(is_tame),
            "maybe_int": self.integer(is_tame), "maybe_num": self.number(is_tame), "maybe_str": self.text(),
            "null_str": self.text(), "nullable": self.line(is_tame),
            "words": [self.text(), self.text()], "numbers": [self.integer(is_tame), self.integer(is_tame)],
            "lines": [self.line(is_tame), self.line(is_tame)], "scores": { "é": self.integer(is_tame), "": 1 },
            "raw": self.pick(&[json!({ "k": 2.0 }), json!({ "k": [] }), json!("é"), json!(0), json!(2.5), json!(true), json!(u64::MAX), json!([1]), Json::Null]),
            "shape": self.pick(&[json!({ "kind": "dot" }), json!({ "kind": "box", "side": 2 })]),
        });
        let empty = json!({
            "maybe_int": null, "maybe_num": null, "maybe_str": null, "null_str": null, "nullable": null,
            "words": [], "numbers": [], "lines": [], "scores": {},
        });
        for (key, nothing) in empty.as_object().unwrap() {
            if !is_tame && self.pick(&[true, false]) {
                data[key] = nothing.clone();
            }
        }
        data
    }

    fn line(&mut self, is_tame: bool) -> Json {
        let note = self.pick(&[json!("n"), json!(""), Json::Null]);
        let (count, price) = (self.integer(is_tame), self.number(is_tame));
        json!({ "name": self.text(), "count": count, "price": price, "level": "low", "note": note })
    }

    fn integer(&mut self, is_tame: bool) -> i64 {
        let all = [1, 2, -3, 7, 100, 0, -1, i64::MAX, i64::MIN, (1 << 53) + 1, 94_906_267, 1 << 32];
        self.pick(if is_tame { &all[..5] } else { &all })
    }

    fn number(&mut self, is_tame: bool) -> f64 {
        let all =
            [0.1, 2.5, -7.0, 19.99, 0.0, -0.5, 94_906_267.0, 1e17, -1e21, f64::MAX, 5e-324, 1.005];
        self.pick(if is_tame { &all[..4] } else { &all })
    }

    fn text(&mut self) -> &'static str {
        self.pick(&[
            "",
            "a",
            "é",
            "e\u{301}",
            " Straße\u{3000}",
            "ΟΔΟΣ",
            "İi",
            "订单🦀",
            "{} \"\\\n",
            "low",
        ])
    }
}
