//! Serialises only some fields of a struct, so that reading a counter beside a long list stays cheap.

use serde::Serialize;
use serde::ser::{Error as _, Impossible, SerializeStruct, Serializer};
use serde_json::{Error, Map, Value as Json};

/// `value` with every field that is not `wanted` left as null, if it is a plain struct.
pub(crate) fn sparse(value: &impl Serialize, wanted: &dyn Fn(&str) -> bool) -> Option<Json> {
    value.serialize(Sparse { wanted, fields: Map::new() }).ok()
}

struct Sparse<'a> {
    wanted: &'a dyn Fn(&str) -> bool,
    fields: Map<String, Json>,
}

impl SerializeStruct for Sparse<'_> {
    type Ok = Json;
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        let value = if (self.wanted)(name) { serde_json::to_value(value)? } else { Json::Null };
        self.fields.insert(name.into(), value);
        Ok(())
    }

    fn end(self) -> Result<Json, Error> {
        Ok(Json::Object(self.fields))
    }
}

macro_rules! decline {
    ($($method:ident $(<$value:ident>)? ($($argument:ty),*) -> $output:ty;)*) => {$(
        fn $method$(<$value: Serialize + ?Sized>)?(self, $(_: $argument),*) -> Result<$output, Error> {
            Err(Error::custom("not a struct"))
        }
    )*};
}

type Never = Impossible<Json, Error>;

impl Serializer for Sparse<'_> {
    type Ok = Json;
    type Error = Error;
    type SerializeStruct = Self;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStructVariant = Never;

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Self, Error> {
        // serde_json passes raw JSON text off as a struct with a private name.
        if name.starts_with('$') { Err(Error::custom("not a struct")) } else { Ok(self) }
    }

    decline! {
        serialize_bool(bool) -> Json; serialize_char(char) -> Json; serialize_str(&str) -> Json;
        serialize_i8(i8) -> Json; serialize_i16(i16) -> Json; serialize_i32(i32) -> Json;
        serialize_u8(u8) -> Json; serialize_u16(u16) -> Json; serialize_u32(u32) -> Json;
        serialize_i64(i64) -> Json; serialize_u64(u64) -> Json; serialize_bytes(&[u8]) -> Json;
        serialize_f32(f32) -> Json; serialize_f64(f64) -> Json;
        serialize_none() -> Json; serialize_some<T>(&T) -> Json; serialize_unit() -> Json;
        serialize_unit_struct(&'static str) -> Json;
        serialize_unit_variant(&'static str, u32, &'static str) -> Json;
        serialize_newtype_struct<T>(&'static str, &T) -> Json;
        serialize_newtype_variant<T>(&'static str, u32, &'static str, &T) -> Json;
        serialize_seq(Option<usize>) -> Never; serialize_map(Option<usize>) -> Never;
        serialize_tuple(usize) -> Never; serialize_tuple_struct(&'static str, usize) -> Never;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Never;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Never;
    }
}
