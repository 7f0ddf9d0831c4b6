//! Looking inside a schema by dotted path, and building one schema from others.

use serde_json::{Map, Value as Json};

use super::{Field, Mismatch, Record, Schema, Type};

impl Schema {
    /// The schema at a dotted path; `""` is the whole value. Anything below `any` is `any`.
    pub fn at(&self, path: &str) -> Result<Schema, Mismatch> {
        if path.is_empty() {
            return Ok(self.clone());
        }
        let segments: Vec<&str> = path.split('.').collect();
        let mut ty = self.ty();
        for (depth, segment) in segments.iter().enumerate() {
            ty = self.step(ty, segment).map_err(|m| m.within(segments[..depth].join(".")))?;
        }
        Ok(Self::assemble(ty, [self]))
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
        Self::assemble(&Type::List(Box::new(self.ty().clone())), [self])
    }

    /// A record of these fields, each given as its name, its schema and whether it is required.
    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, &'a Schema, bool)>) -> Schema {
        let (mut record, mut parts) = (Record::default(), Vec::new());
        for (name, schema, required) in fields {
            let field = Field { ty: schema.ty().clone(), required, default: None, description: None };
            record.fields.insert(name.to_owned(), field);
            parts.push(schema);
        }
        Self::assemble(&Type::Record(record), parts)
    }

    /// The schema of `ty`, whose names are defined by `parts`. Only structure is kept.
    fn assemble<'a>(ty: &Type, parts: impl IntoIterator<Item = &'a Schema>) -> Schema {
        let mut definitions = Map::<String, Json>::new();
        for (name, definition) in parts.into_iter().flat_map(Schema::definitions) {
            let json = definition.to_json();
            if *definitions.entry(name).or_insert_with(|| json.clone()) != json {
                // Two different types share a name, so neither may stand for the other.
                return Self::any();
            }
        }
        Self::with_definitions(ty.to_json(), &definitions).unwrap_or_default()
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
                let mut found = union.variants.iter().filter_map(|variant| self.step(&variant.ty, segment).ok());
                let first = found.next().ok_or_else(|| Mismatch::unknown_field(segment, []))?;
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
        let Some(record) = self.record_of(ty).filter(|_| !filled.contains(&"")) else { return Vec::new() };
        let mut missing = Vec::new();
        for (name, field) in &record.fields {
            let below = filled.iter().map(|path| path.split_once('.').unwrap_or((path, "")));
            let below: Vec<&str> = below.filter(|(head, _)| head == name).map(|(_, rest)| rest).collect();
            if !below.is_empty() {
                missing.extend(self.unfilled_in(&field.ty, &below).iter().map(|path| format!("{name}.{path}")));
            } else if field.required {
                missing.push(name.clone());
            }
        }
        missing
    }
}
