//! The structural type model.

use schemars::JsonSchema;
use serde_json::json;
use superstep_core::schema::{Fit, Schema, Type, Types};
use superstep_core::{Json, Message};

fn schema(json: Json) -> Schema {
    Schema::new(json).unwrap()
}

fn order() -> Schema {
    schema(json!({
        "type": "object",
        "properties": {
            "total": { "type": "number", "minimum": 0 },
            "coupon": { "type": "string" },
            "copies": { "type": "integer", "default": 1 },
            "lines": { "type": "array", "items": { "type": "object", "properties": { "sku": { "type": "string" } }, "required": ["sku"] } },
        },
        "required": ["total"],
    }))
}

fn types(declared: Json) -> Types {
    Types::new(serde_json::from_value(declared).unwrap())
}

#[test]
fn a_port_drops_undeclared_fields_reads_null_as_absent_and_fills_defaults() {
    let given =
        json!({ "lines": [{ "sku": "a", "x": 1 }], "coupon": null, "extra": 1, "total": 5.0 });
    assert_eq!(
        order().conform(given).unwrap().to_string(),
        r#"{"total":5,"copies":1,"lines":[{"sku":"a"}]}"#
    );
}

#[test]
fn an_input_with_an_undeclared_field_is_refused_with_a_suggestion() {
    let refusal = order().accept(json!({ "totl": 5 })).unwrap_err();
    assert_eq!(refusal.to_string(), "field `totl`: no such field; did you mean `total`?");
}

#[test]
fn a_wrong_value_is_named_by_its_path() {
    let wrong = |value: Json| order().conform(value).unwrap_err().to_string();
    assert_eq!(
        wrong(json!({ "total": 1, "lines": [{ "sku": 7 }] })),
        "field `lines.0.sku`: expected string, got 7"
    );
    assert_eq!(
        wrong(json!({ "total": 1, "copies": 1.5 })),
        "field `copies`: expected integer, got 1.5"
    );
    assert_eq!(wrong(json!({})), "field `total`: is missing; expected number");
    assert_eq!(wrong(json!({ "total": -1 })), "field `total`: -1 is less than the minimum of 0");
}

#[test]
fn large_integers_pass_unchanged() {
    let integer = schema(json!({ "type": "integer" }));
    assert_eq!(integer.conform(json!(i64::MAX)).unwrap(), json!(i64::MAX));
}

#[derive(JsonSchema)]
#[serde(tag = "shape", rename_all = "snake_case")]
#[expect(dead_code, reason = "only its schema is used")]
enum Figure {
    Circle { radius: f64, fill: Option<Fill> },
    Group { parts: Vec<Figure> },
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
enum Fill {
    /// A doc comment makes schemars write each value as a `const`.
    Solid,
    Hatched,
}

#[test]
fn a_recursive_rust_enum_is_a_tagged_union() {
    let figure = Schema::of::<Figure>();
    assert!(matches!(figure.shape(), Type::Union(union) if union.tag == "shape"));
    let group = |part: Json| json!({ "shape": "group", "parts": [part] });
    assert!(
        figure.accept(group(json!({ "shape": "circle", "radius": 1, "fill": "Solid" }))).is_ok()
    );
    let refusal = figure
        .accept(group(json!({ "shape": "circle", "radius": 1, "fill": "Solad" })))
        .unwrap_err();
    assert_eq!(
        refusal.to_string(),
        r#"field `parts.0.fill`: "Solad" is not allowed; did you mean `Solid`?"#
    );
    assert_eq!(figure.accept(json!({ "shape": "square" })).unwrap_err().path, "shape");

    let reread: Schema = serde_json::from_value(json!(figure)).unwrap();
    assert_eq!(reread.fits(&figure), Ok(Fit::Proved));
}

#[test]
fn compatibility_is_structural() {
    let record = |properties: Json, required: Json| {
        schema(json!({ "type": "object", "properties": properties, "required": required }))
    };
    let id = |ty: &str, required: Json| record(json!({ "id": { "type": ty } }), required);
    let wide = record(
        json!({ "id": { "type": "integer" }, "note": { "type": "string" } }),
        json!(["id", "note"]),
    );

    assert_eq!(wide.fits(&id("number", json!(["id"]))), Ok(Fit::Proved));
    assert_eq!(id("integer", json!([])).fits(&id("integer", json!(["id"]))), Ok(Fit::AtRunTime));
    assert_eq!(Schema::any().fits(&wide), Ok(Fit::AtRunTime));
    assert_eq!(id("integer", json!(["id"])).fits(&wide).unwrap_err().path, "note");
    let mismatch = wide.list().fits(&id("string", json!(["id"])).list()).unwrap_err();
    assert_eq!(mismatch.to_string(), "field `id`: expected string, got integer");
}

#[test]
fn paths_lead_through_records_lists_and_any() {
    assert_eq!(order().at("lines.0.sku").unwrap().to_string(), "string");
    assert!(Schema::any().at("a.b").unwrap().is_any());
    assert_eq!(
        order().at("total.cents").unwrap_err().to_string(),
        "field `total.cents`: number has no fields"
    );
    let nested = Schema::record([("order", &order(), true), ("note", &Schema::any(), true)]);
    assert_eq!(nested.unfilled(&["order.coupon"]), ["order.total", "note"]);
    assert_eq!(nested.required_fields(), ["order", "note"]);
}

#[test]
fn named_types_refer_to_each_other_in_any_spelling() {
    for target in ["#/types/订单 号", "#/$defs/订单 号", "订单 号"] {
        let declared = types(json!({
            "订单 号": { "type": "string", "pattern": "^A" },
            "Ids": { "type": "array", "items": { "$ref": target } },
        }));
        let ids = declared.get("Ids[]").unwrap();
        assert!(ids.accept(json!([["A1"]])).is_ok());
        assert_eq!(ids.accept(json!([["B1"]])).unwrap_err().path, "0.0");
    }
}

#[test]
fn the_library_message_is_a_type_that_leaves_its_parts_names_free() {
    let declared = types(json!({ "Role": { "type": "integer" } }));
    let message = json!(Message::user("hello"));
    assert_eq!(declared.get("Message").unwrap().accept(message.clone()).unwrap(), message);
    assert_eq!(declared.get("Role").unwrap().json(), &json!({ "type": "integer" }));
}

#[test]
fn a_broken_type_is_an_error_and_never_a_hang() {
    let declared = types(json!({
        "Loop": { "$ref": "Loop" },
        "Circle": { "anyOf": [{ "$ref": "Circle" }, { "type": "string" }] },
    "Typo": { "type": "strng" },
        "Remote": { "$ref": "other.json" },
        "Pattern": { "type": "string", "pattern": "(" },
        "Endless": { "type": "object", "properties": { "next": { "$ref": "Endless", "default": {} } } },
    }));
    let error = |name: &str| declared.get(name).unwrap_err().to_string();
    assert!(error("Loop").contains("defined as itself"));
    assert!(error("Circle").contains("defined as itself"));
    assert!(error("Typo").contains("did you mean `string`?"));
    assert!(error("Remote").contains("unknown type"));
    assert!(declared.get("Pattern").unwrap().check_keywords().is_err());
    assert!(declared.get("Endless").unwrap().check_defaults().is_err());
}
