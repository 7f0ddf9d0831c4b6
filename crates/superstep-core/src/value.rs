use std::any::{Any, type_name};
use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::finite::require_finite;
use crate::{Error, ErrorKind, Json, Payload, Result};

/// What can move along an edge or be a graph's state. Wrap anything else in [`Opaque`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot move through a graph",
    note = "derive `Clone`, `Serialize` and `Deserialize` for it, or wrap it in `Opaque`"
)]
pub trait Data: Serialize + DeserializeOwned + Clone + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + Clone + Send + Sync + 'static> Data for T {}

trait Erased: Any + Send + Sync {
    fn to_raw(&self) -> serde_json::Result<Box<RawValue>>;
    fn to_json(&self) -> serde_json::Result<Json>;
    fn to_sparse(&self, wanted: &dyn Fn(&str) -> bool) -> Option<Json>;
}

impl<T: Data> Erased for T {
    fn to_raw(&self) -> serde_json::Result<Box<RawValue>> {
        to_raw(self)
    }

    fn to_json(&self) -> serde_json::Result<Json> {
        require_finite(self).and_then(|()| serde_json::to_value(self))
    }

    fn to_sparse(&self, wanted: &dyn Fn(&str) -> bool) -> Option<Json> {
        crate::sparse::sparse(self, wanted)
    }
}

/// A native value with its type erased. Cloning shares it.
///
/// Reading it as the type it was made from costs nothing; reading it as another type converts it
/// through JSON, which is also how values come back from a store.
#[derive(Clone)]
pub struct Value {
    data: Arc<dyn Erased>,
    payload: Option<Payload>,
}

impl Value {
    /// Erases a value's type.
    pub fn new<T: Data>(value: T) -> Self {
        Arc::new(value).into()
    }

    /// The value, if it was made from a `T`.
    pub fn downcast_ref<T: Data>(&self) -> Option<&T> {
        (&*self.data as &dyn Any).downcast_ref()
    }

    /// The value as a `T`, cloned only if it is still shared.
    pub fn take<T: Data>(self) -> Result<T> {
        self.into_shared().map(Arc::unwrap_or_clone)
    }

    /// The value as a `T`, without copying it.
    pub fn shared<T: Data>(&self) -> Result<Arc<T>> {
        self.clone().into_shared()
    }

    /// As [`shared`](Self::shared), giving up this handle.
    pub fn into_shared<T: Data>(self) -> Result<Arc<T>> {
        if self.downcast_ref::<T>().is_none() {
            return self.convert().map(Arc::new);
        }
        let data: Arc<dyn Any + Send + Sync> = self.data;
        data.downcast().map_err(|_| wrong_type::<T>("it changed type"))
    }

    /// The value as a `T` to change in place. Other holders keep what they had.
    pub fn make_mut<T: Data>(&mut self) -> Result<&mut T> {
        if self.downcast_ref::<T>().is_none() || Arc::get_mut(&mut self.data).is_none() {
            *self = Self::new(self.clone().take::<T>()?);
        }
        self.payload = None;
        Arc::get_mut(&mut self.data)
            .and_then(|data| (data as &mut dyn Any).downcast_mut())
            .ok_or_else(|| wrong_type::<T>("it is shared"))
    }

    /// The value as JSON in which only the `wanted` fields are sure to be filled in.
    pub fn json_fields(&self, wanted: &dyn Fn(&str) -> bool) -> Result<Arc<Json>> {
        self.data.to_sparse(wanted).map_or_else(|| self.shared(), |json| Ok(Arc::new(json)))
    }

    /// The value as JSON text.
    pub fn payload(&self) -> Result<Payload> {
        match &self.payload {
            Some(payload) => Ok(payload.clone()),
            None => Ok(self.data.to_raw().map_err(unserialisable)?.into()),
        }
    }

    /// As [`payload`](Self::payload), keeping the text so that later clones need not redo it.
    pub fn seal(&mut self) -> Result<Payload> {
        let payload = self.payload()?;
        Ok(self.payload.insert(payload).clone())
    }

    /// Whether both handles share one value.
    pub fn ptr_eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.data, &other.data)
    }

    #[cold]
    fn convert<T: Data>(&self) -> Result<T> {
        if let Some(payload) = self.downcast_ref::<Payload>() {
            return payload.parse();
        }
        if let Some(json) = self.downcast_ref::<Json>() {
            return decode(json);
        }
        let mut json = Some(self.data.to_json().map_err(unserialisable)?);
        match (&mut json as &mut dyn Any).downcast_mut::<Option<T>>().and_then(Option::take) {
            Some(already_json) => Ok(already_json),
            None => decode(json.unwrap_or_default()),
        }
    }
}

pub(crate) fn to_raw(value: &impl Serialize) -> serde_json::Result<Box<RawValue>> {
    let raw = serde_json::value::to_raw_value(value)?;
    if raw.get().contains("null") {
        require_finite(value)?;
    }
    Ok(raw)
}

pub(crate) fn decode<'de, T: Data>(from: impl Deserializer<'de>) -> Result<T> {
    serde_path_to_error::deserialize(from).map_err(wrong_type::<T>)
}

fn wrong_type<T>(why: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Type, format!("the value is not a {}: {why}", short_name::<T>()))
}

pub(crate) fn unserialisable(error: serde_json::Error) -> Error {
    Error::new(ErrorKind::Type, format!("the value cannot be written as JSON: {error}"))
}

/// `alloc::vec::Vec<my::Order>` as `Vec<Order>`.
fn short_name<T>() -> String {
    let pieces = type_name::<T>().split_inclusive(['<', ',', '(', '[', ' ']);
    pieces.filter_map(|piece| piece.rsplit("::").next()).collect()
}

impl<T: Data> From<Arc<T>> for Value {
    fn from(data: Arc<T>) -> Self {
        Self { data, payload: None }
    }
}

impl From<Payload> for Value {
    fn from(payload: Payload) -> Self {
        Self { data: Arc::new(payload.clone()), payload: Some(payload) }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.payload().as_ref().map_or("<opaque>", Payload::as_str))
    }
}

/// Carries a value that cannot be serialised, such as a connection, through a graph with no store.
#[derive(Debug)]
pub struct Opaque<T>(pub Arc<T>);

impl<T> Opaque<T> {
    /// Wraps a value.
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Clone for Opaque<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> std::ops::Deref for Opaque<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Serialize for Opaque<T> {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(serde::ser::Error::custom(format!("{} only lives in memory", short_name::<Self>())))
    }
}

impl<'de, T> Deserialize<'de> for Opaque<T> {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(serde::de::Error::custom(format!("{} only lives in memory", short_name::<Self>())))
    }
}
