//! Reads the structure out of a JSON Schema. What has no structure is left to the validator.

use serde_json::{Map, Value as Json};

use super::references::name_in;
use super::types::Definitions;
use super::{Field, Mismatch, Record, Type, Union, Variant, did_you_mean};

const TYPE_NAMES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];

/// Keywords that never reject a value.
const ANNOTATIONS: [&str; 10] = [
    "title",
    "description",
    "default",
    "examples",
    "format",
    "deprecated",
    "readOnly",
    "writeOnly",
    "$schema",
    "$comment",
];

pub(super) struct Parsed {
    pub(super) ty: Type,
    pub(super) definitions: Definitions,
    pub(super) constrained: bool,
}

pub(super) fn parse(root: &Json, sources: &Map<String, Json>) -> Result<Parsed, Mismatch> {
    let mut parser = Parser { sources, definitions: Definitions::new(), constrained: false };
    let ty = parser.schema(root)?;
    // Reading a definition may name further ones, which join the end of the list.
    let mut index = 0;
    while let Some((name, _)) = parser.definitions.get_index(index) {
        let name = name.clone();
        let in_definition = |m: Mismatch| Mismatch::new(format!("in type `{name}`: {m}"));
        parser.definitions[index] = parser.schema(&sources[&name]).map_err(in_definition)?;
        index += 1;
    }
    Ok(Parsed { ty, definitions: parser.definitions, constrained: parser.constrained })
}

struct Parser<'a> {
    sources: &'a Map<String, Json>,
    definitions: Definitions,
    constrained: bool,
}

type Object = Map<String, Json>;

impl<'a> Parser<'a> {
    fn schema(&mut self, schema: &'a Json) -> Result<Type, Mismatch> {
        let object = match schema {
            Json::Object(object) => object,
            Json::Bool(allowed) => {
                self.constrained |= !allowed;
                return Ok(Type::Any);
            }
            _ => {
                return Err(Mismatch::new(r#"expected a JSON Schema, such as {"type": "string"}"#));
            }
        };
        let (ty, understood) = self.structure(object)?;
        let says_more = |key: &str| !understood.contains(&key) && !ANNOTATIONS.contains(&key);
        self.constrained |= object.keys().any(|key| says_more(key));
        Ok(ty)
    }

    /// The structure, and the keywords that it fully accounts for.
    fn structure(
        &mut self,
        object: &'a Object,
    ) -> Result<(Type, &'static [&'static str]), Mismatch> {
        if let Some(target) = object.get("$ref") {
            return Ok((self.reference(target).map_err(|m| m.within("$ref"))?, &["$ref"]));
        }
        let mut names = type_names(object)?;
        let nullable = names.len() > 1 && names.contains(&"null");
        names.retain(|name| !nullable || *name != "null");
        if let Some(ty) = string_enum(object) {
            return Ok((ty, &["type", "enum", "const"]));
        }
        if !object.contains_key("properties") {
            for keyword in &[["oneOf"], ["anyOf"], ["allOf"]] {
                let Some(Json::Array(choices)) = object.get(keyword[0]) else { continue };
                if let Some(ty) = self.choice(keyword[0], choices)? {
                    return Ok((ty, keyword));
                }
            }
        }
        let (ty, understood): (Type, &[&str]) = match names[..] {
            ["null"] => (Type::Null, &["type"]),
            ["boolean"] => (Type::Boolean, &["type"]),
            ["integer"] => (Type::Integer, &["type"]),
            ["number"] | ["integer", "number"] | ["number", "integer"] => (Type::Number, &["type"]),
            ["string"] => (Type::String, &["type"]),
            ["array"] => {
                match object.get("items").filter(|_| !object.contains_key("prefixItems")) {
                    Some(item) if !item.is_array() => {
                        let item = self.schema(item).map_err(|m| m.within("items"))?;
                        (Type::List(Box::new(item)), &["type", "items"])
                    }
                    _ => (Type::List(Box::new(Type::Any)), &["type"]),
                }
            }
            ["object"] => {
                (self.object(object)?, &["type", "properties", "required", "additionalProperties"])
            }
            [] if object.contains_key("properties") => {
                (self.object(object)?, &["properties", "required", "additionalProperties"])
            }
            _ => return Ok((Type::Any, &[])),
        };
        Ok((if nullable { optional(ty) } else { ty }, understood))
    }

    fn reference(&mut self, target: &Json) -> Result<Type, Mismatch> {
        let name = target.as_str().and_then(name_in);
        let name = name
            .ok_or_else(|| Mismatch::new(format!("{target} does not name a type of this file")))?;
        if !self.sources.contains_key(&name) {
            let hint = did_you_mean(&name, self.sources.keys());
            return Err(Mismatch::new(format!("unknown type `{name}`{hint}")));
        }
        self.definitions.entry(name.clone()).or_insert(Type::Any);
        Ok(Type::Named(name))
    }

    fn object(&mut self, object: &'a Object) -> Result<Type, Mismatch> {
        let required = match object.get("required") {
            None => &[][..],
            Some(Json::Array(names)) if names.iter().all(Json::is_string) => names,
            Some(_) => {
                return Err(Mismatch::new("expected a list of field names").within("required"));
            }
        };
        let mut rest = match object.get("additionalProperties") {
            None | Some(Json::Bool(false)) => None,
            Some(schema) => {
                Some(self.schema(schema).map_err(|m| m.within("additionalProperties"))?)
            }
        };
        // These keywords may declare fields of their own, which must not be dropped.
        if ["patternProperties", "oneOf", "anyOf", "allOf"]
            .iter()
            .any(|key| object.contains_key(*key))
        {
            rest = Some(Type::Any);
        }
        let closed =
            object.get("additionalProperties") == Some(&Json::Bool(false)) && rest.is_none();
        let properties = match object.get("properties") {
            Some(Json::Object(properties)) => Some(properties),
            Some(_) => {
                return Err(Mismatch::new("expected an object of fields").within("properties"));
            }
            None if closed => None,
            None => {
                self.constrained |= !required.is_empty();
                return Ok(Type::Map(Box::new(rest.unwrap_or(Type::Any))));
            }
        };
        let mut record = Record { rest: rest.map(Box::new), ..Record::default() };
        for (name, schema) in properties.into_iter().flatten() {
            let ty = self.schema(schema).map_err(|m| m.within(name).within("properties"))?;
            let default = schema.get("default").filter(|value| !value.is_null()).cloned();
            let description = schema.get("description").and_then(Json::as_str).map(str::to_owned);
            record.fields.insert(name.clone(), Field { ty, required: false, default, description });
        }
        for name in required.iter().filter_map(Json::as_str) {
            let undeclared =
                Field { ty: Type::Any, required: true, default: None, description: None };
            let field = record.fields.entry(name.to_owned()).or_insert(undeclared);
            field.required = field.default.is_none();
        }
        Ok(Type::Record(record))
    }

    /// An optional, an enum written as constants, or a tagged union.
    fn choice(&mut self, keyword: &str, all: &'a [Json]) -> Result<Option<Type>, Mismatch> {
        let is_null = |choice: &Json| choice.get("type").is_some_and(|name| name == "null");
        let choices: Vec<_> =
            all.iter().enumerate().filter(|(_, choice)| !is_null(choice)).collect();
        if keyword == "allOf" && all.len() != 1 {
            return Ok(None);
        }
        let mut types = Vec::new();
        for (index, choice) in &choices {
            types.push(self.schema(choice).map_err(|m| m.within(index).within(keyword))?);
        }
        let schemas: Vec<_> = choices.iter().map(|(_, choice)| self.follow(choice)).collect();
        let ty = if let Some((tag, names)) = self.tag_of(&schemas).filter(|_| keyword != "allOf") {
            let variants =
                names.into_iter().zip(types).map(|(name, ty)| Variant { name, ty }).collect();
            Some(Type::Union(Union { tag, variants }))
        } else if types.len() <= 1 {
            types.pop()
        } else {
            let values = types
                .into_iter()
                .map(|ty| if let Type::Enum(values) = ty { Some(values) } else { None });
            values.collect::<Option<Vec<_>>>().map(|values| Type::Enum(values.concat()))
        };
        Ok(ty.map(|ty| if choices.len() < all.len() { optional(ty) } else { ty }))
    }

    fn follow(&self, schema: &'a Json) -> &'a Json {
        let name = schema.get("$ref").and_then(Json::as_str).and_then(name_in);
        name.and_then(|name| self.sources.get(&name)).unwrap_or(schema)
    }

    /// The field that holds a different constant in each of several records, and those constants.
    fn tag_of(&self, records: &[&'a Json]) -> Option<(String, Vec<String>)> {
        let constant = |record: &&'a Json, field: &str| {
            let schema = self.follow(record.get("properties")?.get(field)?);
            match string_enum(schema.as_object()?)? {
                Type::Enum(mut values) if values.len() == 1 => values.pop(),
                _ => None,
            }
        };
        let first = records.first().filter(|_| records.len() > 1)?;
        first.get("properties")?.as_object()?.keys().find_map(|field| {
            let names: Vec<_> =
                records.iter().map(|record| constant(record, field)).collect::<Option<_>>()?;
            let distinct =
                names.iter().collect::<std::collections::HashSet<_>>().len() == names.len();
            distinct.then(|| (field.clone(), names))
        })
    }
}

fn type_names(object: &Object) -> Result<Vec<&str>, Mismatch> {
    let given = match object.get("type") {
        None => &[][..],
        Some(Json::Array(names)) => names,
        Some(name) => std::slice::from_ref(name),
    };
    let unknown = |name: &Json| {
        let hint = did_you_mean(name.as_str().unwrap_or_default(), TYPE_NAMES);
        Mismatch::new(format!("{name} is not a JSON Schema type{hint}")).within("type")
    };
    given
        .iter()
        .map(|name| name.as_str().filter(|n| TYPE_NAMES.contains(n)).ok_or_else(|| unknown(name)))
        .collect()
}

fn string_enum(object: &Object) -> Option<Type> {
    let values = match object.get("const") {
        Some(value) => std::slice::from_ref(value),
        None => object.get("enum")?.as_array()?,
    };
    let names = values
        .iter()
        .filter(|value| !value.is_null())
        .map(|value| value.as_str().map(str::to_owned));
    let names: indexmap::IndexSet<_> = names.collect::<Option<_>>()?;
    let ty =
        Some(Type::Enum(names.into_iter().collect())).filter(|ty| *ty != Type::Enum(Vec::new()))?;
    Some(if values.contains(&Json::Null) { optional(ty) } else { ty })
}

fn optional(ty: Type) -> Type {
    match ty {
        Type::Any | Type::Optional(_) => ty,
        _ => Type::Optional(Box::new(ty)),
    }
}
