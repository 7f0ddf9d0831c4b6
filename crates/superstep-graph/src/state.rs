//! A graph's state is read by reference and written through updates, which wait for the barrier.

use std::any::{TypeId, type_name};
use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use serde::de::{self, Visitor};
use superstep_core::{Data, Error, ErrorKind, Json, Result, Value};

use crate::Ctx;
use crate::journal::{Change, Operation};

/// Names a field of a state struct, for typed updates: `field!(Cart.items)`.
///
/// If serde renames the field to something other than a change of case, say so:
/// `field!(Cart.items as "lines")`. The field must use its type's own serde form, not `with`.
#[macro_export]
macro_rules! field {
    ($state:ident . $field:ident) => {
        $crate::field!($state.$field as stringify!($field))
    };
    ($state:ident . $field:ident as $name:expr) => {
        $crate::Field::<$state, _>::new($name, |state| &mut state.$field)
    };
}

/// A field of type `T` in the state `S`. Make one with [`field!`].
pub struct Field<S, T> {
    name: &'static str,
    get: fn(&mut S) -> &mut T,
}

type Apply = Arc<dyn Fn(&mut Value, Value) -> Result<()> + Send + Sync>;

/// One change to one field of a graph's state.
#[derive(Clone)]
pub struct Update {
    op: Operation,
    field: Cow<'static, str>,
    value: Value,
    typed: Option<Typed>,
    /// How many graphs further out the state is.
    pub(crate) outward: u32,
}

#[derive(Clone)]
struct Typed {
    state: TypeId,
    state_name: &'static str,
    stored_name: fn(&str) -> Result<&str>,
    apply: Apply,
}

impl<S: Data, T: Data> Field<S, T> {
    #[doc(hidden)]
    pub fn new(name: &'static str, get: fn(&mut S) -> &mut T) -> Self {
        Self { name, get }
    }

    /// Replaces the field.
    pub fn set(self, value: T) -> Update {
        self.update(Operation::Set, value, |field, value| *field = value)
    }

    /// Adds a list's items to a list, or a map's entries to a map.
    pub fn merge(self, more: T) -> Update
    where
        T: IntoIterator + Extend<T::Item>,
    {
        self.update(Operation::Merge, more, T::extend)
    }

    fn update<V: Data>(self, op: Operation, value: V, change: fn(&mut T, V)) -> Update {
        let apply: Apply = Arc::new(move |state, value| {
            change((self.get)(state.make_mut()?), value.take()?);
            Ok(())
        });
        let (state, state_name) = (TypeId::of::<S>(), type_name::<S>());
        let typed = Typed { state, state_name, stored_name: stored_name::<S>, apply };
        Update {
            op,
            field: self.name.into(),
            value: Value::new(value),
            typed: Some(typed),
            outward: 0,
        }
    }
}

impl<S: Data, T: Data> Field<S, Vec<T>> {
    /// Adds one item to the list.
    pub fn append(self, item: T) -> Update {
        self.update(Operation::Append, item, Vec::push)
    }
}

impl Update {
    /// An update by field name, to the state of the node's own graph.
    pub fn json(op: Operation, field: impl Into<String>, value: Json) -> Self {
        Self { op, field: field.into().into(), value: Value::new(value), typed: None, outward: 0 }
    }

    /// The type of state that this update is for, and its name, if it is typed.
    pub(crate) fn state_type(&self) -> Option<(TypeId, &'static str)> {
        self.typed.as_ref().map(|typed| (typed.state, typed.state_name))
    }

    pub(crate) fn apply(self, state: &mut Value, spec: &StateSpec) -> Result<()> {
        if let Some(typed) = self.typed {
            return (typed.apply)(state, self.value);
        }
        apply_json(state.make_mut()?, self.op, &self.field, self.value.take()?)?;
        // A struct went through JSON for this, and must come back.
        if spec.type_id != TypeId::of::<Json>() {
            *state = (spec.decode)(state.clone())?;
        }
        Ok(())
    }

    pub(crate) fn change(&mut self) -> Result<Change> {
        let field = match &self.typed {
            Some(typed) => (typed.stored_name)(&self.field)?,
            None => &self.field,
        };
        Ok(Change {
            op: self.op,
            field: field.to_owned(),
            value: self.value.seal()?,
            outward: self.outward,
        })
    }
}

impl From<Change> for Update {
    fn from(Change { op, field, value, outward }: Change) -> Self {
        Self { op, field: field.into(), value: value.into(), typed: None, outward }
    }
}

impl Change {
    /// Makes this change to a state in its JSON form.
    pub fn apply(&self, state: &mut Json) -> Result<()> {
        apply_json(state, self.op, &self.field, self.value.parse()?)
    }
}

fn apply_json(state: &mut Json, op: Operation, field: &str, value: Json) -> Result<()> {
    let misfit = |what| Error::new(ErrorKind::Type, format!("state field `{field}` {what}"));
    let fields = state.as_object_mut().ok_or_else(|| misfit("is in a state that has no fields"))?;
    match (op, fields.entry(field).or_insert(Json::Null), value) {
        (Operation::Set, slot, value) | (Operation::Merge, slot @ Json::Null, value) => {
            *slot = value
        }
        (Operation::Remove, ..) => drop(fields.shift_remove(field)),
        (Operation::Append, slot @ Json::Null, item) => *slot = Json::Array(vec![item]),
        (Operation::Append, Json::Array(list), item) => list.push(item),
        (Operation::Append, ..) => return Err(misfit("is not a list, so nothing can be appended")),
        (Operation::Merge, Json::Array(list), Json::Array(more)) => list.extend(more),
        (Operation::Merge, Json::Object(map), Json::Object(more)) => map.extend(more),
        (Operation::Merge, ..) => {
            return Err(misfit("and the value are not both lists or both maps"));
        }
    }
    Ok(())
}

/// The name under which serde stores a field. A journal with any other would lose the update.
fn stored_name<S: Data>(field: &str) -> Result<&str> {
    let mut names: &'static [&'static str] = &[];
    // The probe always fails; all that matters is which names it was offered.
    let _ = S::deserialize(FieldProbe(&mut names));
    if names.is_empty() || names.contains(&field) {
        return Ok(field);
    }
    let letters = |name: &str| name.trim_start_matches("r#").replace(['_', '-'], "").to_lowercase();
    names.iter().copied().find(|name| letters(name) == letters(field)).ok_or_else(|| {
        let advice =
            format!("serde has no field `{field}`; write field!(State.{field} as \"name\")");
        Error::new(ErrorKind::Type, advice)
    })
}

struct FieldProbe<'a>(&'a mut &'static [&'static str]);

impl<'de> de::Deserializer<'de> for FieldProbe<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom(""))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        _: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = fields;
        Err(de::Error::custom(""))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// How a graph's state is made and read back.
#[derive(Clone)]
pub(crate) struct StateSpec {
    pub(crate) type_id: TypeId,
    pub(crate) initial: Arc<dyn Fn() -> Value + Send + Sync>,
    pub(crate) decode: fn(Value) -> Result<Value>,
    pub(crate) schema: superstep_core::schema::Schema,
}

/// What a handler or a branch sees: the graph's state, which it derefs to, and the node's context.
pub struct State<'a, S> {
    state: Arc<S>,
    value: &'a Value,
    ctx: &'a Ctx,
}

impl<'a, S: Data> State<'a, S> {
    pub(crate) fn new(ctx: &'a Ctx, value: &'a Value) -> Result<Self> {
        let state = ctx.own_state()?.unwrap_or_else(|| Value::new(()));
        Ok(Self { state: state.into_shared()?, value, ctx })
    }

    /// The context of the node's visit.
    pub fn ctx(&self) -> &'a Ctx {
        self.ctx
    }

    /// The value that the handler or branch was given, shared and untyped.
    pub fn value(&self) -> &'a Value {
        self.value
    }

    /// Replaces a field once the handler has returned.
    pub fn set<T: Data>(&mut self, field: Field<S, T>, value: T) {
        self.apply(field.set(value));
    }

    /// Adds an item to a list once the handler has returned.
    pub fn append<T: Data>(&mut self, field: Field<S, Vec<T>>, item: T) {
        self.apply(field.append(item));
    }

    /// Adds to a list or a map once the handler has returned.
    pub fn merge<T: Data + IntoIterator + Extend<T::Item>>(&mut self, field: Field<S, T>, more: T) {
        self.apply(field.merge(more));
    }

    /// Makes any update to this graph's state once the handler has returned.
    pub fn apply(&mut self, update: Update) {
        self.ctx.push_update(update);
    }
}

impl<S> Deref for State<'_, S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.state
    }
}
