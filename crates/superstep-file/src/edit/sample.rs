//! Works out a type from a sample of its values.

use heck::ToUpperCamelCase;
use indexmap::IndexMap;
use serde_json::json;
use superstep_core::Json;
use superstep_core::schema::Types;

use super::types::{numbered, reference, require_usable};
use super::{Edited, Object, object_at};

/// Defines `name` so that it accepts `sample`. Each record inside gets a name of its own.
pub(super) fn infer(graph: &mut Object, name: &str, sample: &Json) -> Edited {
    require_usable(name)?;
    let types = object_at(graph, "types")?;
    let schema = Inference { types, root: name }.schema(&[sample], None);
    types.insert(name.to_owned(), schema);
    Ok(())
}

struct Inference<'a> {
    types: &'a mut Object,
    root: &'a str,
}

impl Inference<'_> {
    /// The one schema of all these values. A record is defined under `name`, if there is one.
    fn schema(&mut self, values: &[&Json], name: Option<&str>) -> Json {
        let present = Vec::from_iter(values.iter().copied().filter(|value| !value.is_null()));
        let all = |is: fn(&Json) -> bool| !present.is_empty() && present.iter().all(|it| is(it));
        let schema = if all(Json::is_object) {
            self.record(&present, name)
        } else if all(Json::is_array) {
            let items = Vec::from_iter(present.iter().filter_map(|it| it.as_array()).flatten());
            let item = name.map_or_else(|| format!("{} item", self.root), singular);
            json!({ "type": "array", "items": self.schema(&items, Some(&item)) })
        } else if all(Json::is_string) {
            json!({ "type": "string" })
        } else if all(Json::is_boolean) {
            json!({ "type": "boolean" })
        } else if all(Json::is_number) {
            json!({ "type": if all(Json::is_i64) { "integer" } else { "number" } })
        } else {
            return json!({});
        };
        match present.len() < values.len() {
            true => json!({ "anyOf": [schema, { "type": "null" }] }),
            false => schema,
        }
    }

    fn record(&mut self, records: &[&Json], name: Option<&str>) -> Json {
        let mut fields: IndexMap<&str, Vec<&Json>> = IndexMap::new();
        for (key, value) in records.iter().filter_map(|it| it.as_object()).flatten() {
            fields.entry(key).or_default().push(value);
        }
        if fields.is_empty() {
            return json!({ "type": "object" });
        }
        let (mut properties, mut required) = (Object::new(), Vec::new());
        for (key, mut values) in fields {
            // A typed port reads null in an optional field as absent.
            values.retain(|value| !value.is_null());
            required.extend((values.len() == records.len()).then_some(key));
            properties.insert(key.to_owned(), self.schema(&values, Some(key)));
        }
        let schema = json!({ "type": "object", "properties": properties, "required": required });
        match name {
            Some(name) => self.define(name, schema),
            None => schema,
        }
    }

    /// A type that is already there under the name is used again if it is the same, and never replaced.
    fn define(&mut self, name: &str, schema: Json) -> Json {
        let name = Some(name.to_upper_camel_case()).filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| "Record".into());
        let is_usable = |name: &String| {
            name != self.root
                && Types::default().get(name).is_err()
                && self.types.get(name).is_none_or(|known| *known == schema)
        };
        let name = numbered(&name).find(is_usable).unwrap_or_default();
        self.types.insert(name.clone(), schema);
        reference(&name)
    }
}

/// The name for one item of a list, by the commonest English plurals.
fn singular(name: &str) -> String {
    const ENDINGS: [(&str, &str); 6] = [
        ("ies", "y"),
        ("sses", "ss"),
        ("xes", "x"),
        ("ss", "ss item"),
        ("us", "us item"),
        ("s", ""),
    ];
    let stem =
        ENDINGS.iter().find_map(|(many, one)| Some(name.strip_suffix(many)?.to_owned() + one));
    stem.unwrap_or_else(|| format!("{name} item"))
}
