//! Looking inside a schema by dotted path, and building one schema from others.

use serde_json::{Map, Value as Json, json};

use super::references::name_in;
use super::{Field, Mismatch, Record, Schema, Type};

impl Schema {
    /// The schema at a dotted path; `""` is the whole value. Anything below `any` is `any`.
    pub fn at(&self, path: &str) -> Result<Schema, Mismatch> {
        if path.is_empty() {
            return Ok(self.clone());
        }
        let segments: Vec<&str> = path.split('.').collect();
        segments.iter().enumerate().try_fold(self.clone(), |schema, (depth, segment)| {
            schema.child(segment).map_err(|mismatch| mismatch.within(segments[..depth].join(".")))
        })
    }

    /// The schema of one field, key or index, whose name may hold dots.
    pub fn child(&self, name: &str) -> Result<Schema, Mismatch> {
        if *self.shape() == Type::Any {
            return Ok(Self::any());
        }
        self.0.children.get_or(name, || {
            let ty = self.step(self.ty(), name)?;
            // The schema as written keeps its constraints. A field shared by variants has no one place.
            let written = self.written_at(&self.0.root, name);
            let mut root = written.cloned().unwrap_or_else(|| ty.to_json());
            if let Some(keywords) = root.as_object_mut() {
                keywords.retain(|keyword, _| keyword != "default" && keyword != "description");
            }
            Ok(self.beside(root))
        })
    }

    /// What a value is when it is not null.
    pub fn present(&self) -> Schema {
        match self.shape() {
            Type::Optional(inner) => self.beside(inner.to_json()),
            _ => self.clone(),
        }
    }

    /// `self`, or null.
    pub fn optional(&self) -> Schema {
        match self.shape() {
            Type::Any | Type::Null | Type::Optional(_) => self.clone(),
            _ => self.beside(json!({ "anyOf": [self.0.root, { "type": "null" }] })),
        }
    }

    /// The fields that a value may have: a record's, or those of each variant of a union.
    pub fn fields(&self) -> Vec<(&str, &Field)> {
        self.fields_in(self.ty())
    }

    fn fields_in<'a>(&'a self, ty: &'a Type) -> Vec<(&'a str, &'a Field)> {
        match self.resolve(ty) {
            Type::Record(record) => record.fields.iter().map(|(name, it)| (&**name, it)).collect(),
            Type::Optional(inner) => self.fields_in(inner),
            Type::Union(union) => {
                union.variants.iter().flat_map(|variant| self.fields_in(&variant.ty)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// One field of a record.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.record_of(self.ty())?.fields.get(name)
    }

    /// The fields of a record that must be given, in declaration order.
    pub fn required_fields(&self) -> Vec<&str> {
        let fields = self.record_of(self.ty()).into_iter().flat_map(|record| &record.fields);
        fields.filter(|(_, field)| field.required).map(|(name, _)| name.as_str()).collect()
    }

    /// The required paths, at any depth, that are left empty when only `filled` paths are written.
    pub fn unfilled(&self, filled: &[&str]) -> Vec<String> {
        self.unfilled_in(self.ty(), filled)
    }

    /// A list of `self`.
    pub fn list(&self) -> Schema {
        self.beside(json!({ "type": "array", "items": self.0.root }))
    }

    /// A record of these fields, each given as its name, its schema and whether it is required.
    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, &'a Schema, bool)>) -> Schema {
        let (mut properties, mut required, mut parts) = (Map::new(), Vec::new(), Vec::new());
        for (name, schema, is_required) in fields {
            properties.insert(name.to_owned(), schema.0.root.clone());
            required.extend(is_required.then_some(name));
            parts.push(schema);
        }
        Self::assemble(
            json!({ "type": "object", "properties": properties, "required": required }),
            parts,
        )
    }

    /// A schema whose references are defined by this one.
    fn beside(&self, root: Json) -> Schema {
        Self::with_definitions(root, &self.0.sources).unwrap_or_default()
    }

    /// A schema whose references are defined by `parts`.
    fn assemble<'a>(root: Json, parts: impl IntoIterator<Item = &'a Schema>) -> Schema {
        let mut definitions = Map::new();
        for (name, definition) in parts.into_iter().flat_map(|part| &part.0.sources) {
            if definitions.entry(name).or_insert_with(|| definition.clone()) != definition {
                // Two different types share a name, so neither may stand for the other.
                return Self::any();
            }
        }
        Self::with_definitions(root, &definitions).unwrap_or_default()
    }

    fn written_at<'a>(&'a self, json: &'a Json, segment: &str) -> Option<&'a Json> {
        if let Some(target) = json.get("$ref") {
            return self.written_at(self.0.sources.get(&name_in(target.as_str()?)?)?, segment);
        }
        if let Some(Json::Array(choices)) = json.get("anyOf").or(json.get("oneOf")) {
            let mut present = choices.iter().filter(|choice| choice["type"] != "null");
            return self.written_at(present.next().filter(|_| present.next().is_none())?, segment);
        }
        let other = || {
            json.get("items").or(json.get("additionalProperties")).filter(|other| other.is_object())
        };
        json["properties"].get(segment).or_else(other)
    }

    fn step<'a>(&'a self, ty: &'a Type, segment: &str) -> Result<&'a Type, Mismatch> {
        match self.resolve(ty) {
            Type::Any => Ok(&Type::Any),
            Type::Optional(inner) => self.step(inner, segment),
            Type::Map(value) => Ok(value),
            Type::List(item) if segment.parse::<usize>().is_ok() => Ok(item),
            Type::Record(record) => (record.fields.get(segment).map(|field| &field.ty))
                .or(record.rest.as_deref())
                .ok_or_else(|| Mismatch::unknown_field(segment, record.fields.keys())),
            Type::Union(union) if segment == union.tag => Ok(&Type::String),
            Type::Union(union) => {
                let mut found = union
                    .variants
                    .iter()
                    .filter_map(|variant| self.step(&variant.ty, segment).ok());
                let first = found.next().ok_or_else(|| {
                    Mismatch::unknown_field(segment, self.fields_in(ty).iter().map(|it| it.0))
                })?;
                Ok(if found.all(|other| other == first) { first } else { &Type::Any })
            }
            _ => Err(Mismatch::new(format!("{ty} has no fields")).within(segment)),
        }
    }

    fn record_of<'a>(&'a self, ty: &'a Type) -> Option<&'a Record> {
        match self.resolve(ty) {
            Type::Record(record) => Some(record),
            Type::Optional(inner) => self.record_of(inner),
            _ => None,
        }
    }

    fn unfilled_in(&self, ty: &Type, filled: &[&str]) -> Vec<String> {
        let Some(record) = self.record_of(ty).filter(|_| !filled.contains(&"")) else {
            return Vec::new();
        };
        let mut missing = Vec::new();
        for (name, field) in &record.fields {
            let below = filled.iter().map(|path| path.split_once('.').unwrap_or((path, "")));
            let below: Vec<&str> =
                below.filter(|(head, _)| head == name).map(|(_, rest)| rest).collect();
            if !below.is_empty() {
                missing.extend(
                    self.unfilled_in(&field.ty, &below).iter().map(|path| format!("{name}.{path}")),
                );
            } else if field.required {
                missing.push(name.clone());
            }
        }
        missing
    }
}
