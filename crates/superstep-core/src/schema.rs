//! The structural type model: JSON Schema read as records, lists, maps, enums and tagged unions.
//!
//! Ports, run inputs, answers, tool arguments and exported structs all take their rules from here.

mod catalogue;
mod conform;
mod fit;
mod memo;
mod mismatch;
mod parse;
mod paths;
mod references;
mod types;

use std::sync::{Arc, LazyLock, OnceLock};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value as Json, json};

pub use catalogue::Types;
use conform::Undeclared;
pub use conform::shorten_whole_numbers;
pub use fit::Fit;
use memo::Memo;
pub use mismatch::{Mismatch, closest, did_you_mean, hint_for_serde};
pub use references::for_each_subschema;
use types::Definitions;
pub use types::{Field, Record, Type, Union, Variant};

/// A self-contained JSON Schema and the structure it describes. Cheap to clone.
#[derive(Clone)]
pub struct Schema(Arc<Inner>);

struct Inner {
    /// As it was given, with the definitions that it reaches.
    root: Json,
    sources: Map<String, Json>,
    /// The two as one document, made when first asked for.
    json: OnceLock<Json>,
    ty: Type,
    definitions: Definitions,
    /// Whether the schema says more than its structure does, such as `minimum` or `pattern`.
    constrained: bool,
    validator: OnceLock<Result<jsonschema::Validator, Mismatch>>,
    /// The schemas of the fields that have been asked for.
    children: Memo,
}

impl Schema {
    /// Reads a JSON Schema. References may only point inside it.
    pub fn new(json: Json) -> Result<Self, Mismatch> {
        let (root, definitions) = references::split(json);
        Self::with_definitions(root, &definitions)
    }

    /// Reads a schema whose `#/$defs/NAME` references point into `definitions`.
    /// Only the definitions it reaches are kept.
    pub fn with_definitions(root: Json, definitions: &Map<String, Json>) -> Result<Self, Mismatch> {
        let sources = references::reached(&root, definitions);
        references::refuse_circles(&sources)?;
        let parsed = parse::parse(&root, definitions)?;
        Ok(Self(Arc::new(Inner {
            sources,
            root,
            json: OnceLock::new(),
            ty: parsed.ty,
            definitions: parsed.definitions,
            constrained: parsed.constrained,
            validator: OnceLock::new(),
            children: Memo::default(),
        })))
    }

    /// The schema of a Rust type, as it is deserialised.
    pub fn of<T: JsonSchema>() -> Self {
        let settings =
            schemars::generate::SchemaSettings::draft2020_12().with(|s| s.meta_schema = None);
        let mut generator = settings.into_generator();
        let root = generator.subschema_for::<T>().to_value();
        // Only a hand-written `JsonSchema` impl can be unreadable; serde still checks its values.
        Self::with_definitions(root, generator.definitions()).unwrap_or_else(|_| Self::any())
    }

    /// The schema that every value has.
    pub fn any() -> Self {
        static ANY: LazyLock<Schema> = LazyLock::new(|| {
            Schema(Arc::new(Inner {
                root: json!({}),
                sources: Map::new(),
                json: OnceLock::new(),
                ty: Type::Any,
                definitions: Definitions::new(),
                constrained: false,
                validator: OnceLock::new(),
                children: Memo::default(),
            }))
        });
        ANY.clone()
    }

    /// The JSON Schema. A named type is written out at the root, the types it uses under `$defs`.
    pub fn json(&self) -> &Json {
        self.0.json.get_or_init(|| references::bundle(&self.0.root, &self.0.sources))
    }

    /// The structure. It may be [`Type::Named`]; see [`Schema::resolve`].
    pub fn ty(&self) -> &Type {
        &self.0.ty
    }

    /// Follows names until it reaches a structure. `ty` must be part of this schema.
    pub fn resolve<'a>(&'a self, ty: &'a Type) -> &'a Type {
        types::resolve(ty, &self.0.definitions)
    }

    /// The structure at the root, with any name followed.
    pub fn shape(&self) -> &Type {
        self.resolve(self.ty())
    }

    /// Every named type that this schema reaches.
    pub fn definitions(&self) -> impl Iterator<Item = (&str, &Type)> {
        self.0.definitions.iter().map(|(name, ty)| (name.as_str(), ty))
    }

    /// What one of those names stands for.
    pub fn definition(&self, name: &str) -> Option<&Type> {
        self.0.definitions.get(name)
    }

    /// Whether every value has this schema, so that checking one can be skipped.
    pub fn is_any(&self) -> bool {
        *self.shape() == Type::Any && !self.0.constrained
    }

    /// Whether keywords such as `minimum` narrow the structure.
    pub fn is_constrained(&self) -> bool {
        self.0.constrained
    }

    /// Checks what a person typed (a run's input, an answer): an undeclared field is refused.
    pub fn accept(&self, value: Json) -> Result<Json, Mismatch> {
        self.read(value, Undeclared::Refuse)
    }

    /// Passes a value through a typed port, as a struct would: undeclared fields are dropped,
    /// defaults filled in, and null in an optional field reads as absent.
    pub fn conform(&self, value: Json) -> Result<Json, Mismatch> {
        self.read(value, Undeclared::Drop)
    }

    /// Whether values of this schema can be given to `target`. An error means that none can.
    pub fn fits(&self, target: &Schema) -> Result<Fit, Mismatch> {
        fit::check(self, target)
    }

    /// Reports a validation keyword that cannot be used, such as a broken `pattern`.
    pub fn check_keywords(&self) -> Result<(), Mismatch> {
        self.validator().map(|_| ())
    }

    /// Reports a field whose default does not have the field's own type.
    pub fn check_defaults(&self) -> Result<(), Mismatch> {
        conform::check_defaults(self.shape(), self)
    }

    fn read(&self, mut value: Json, undeclared: Undeclared) -> Result<Json, Mismatch> {
        conform::conform(&mut value, self.ty(), self, undeclared, 0)?;
        if let Some(validator) = self.validator()? {
            validator.validate(&value).map_err(|error| Mismatch::from_validation(&error))?;
        }
        Ok(value)
    }

    fn validator(&self) -> Result<Option<&jsonschema::Validator>, Mismatch> {
        if !self.0.constrained {
            return Ok(None);
        }
        let build =
            || jsonschema::validator_for(self.json()).map_err(|e| Mismatch::from_validation(&e));
        self.0.validator.get_or_init(build).as_ref().map(Some).map_err(Clone::clone)
    }
}

impl Default for Schema {
    fn default() -> Self {
        Self::any()
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.ty() == other.ty() && self.json() == other.json())
    }
}

impl std::fmt::Display for Schema {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.ty().fmt(f)
    }
}

impl std::fmt::Debug for Schema {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Schema({self})")
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Json::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
