//! Finds infinities and NaNs, which serde_json would silently write as `null`.

use serde::Serialize;
use serde::ser::{self, Error as _};
use serde_json::Error;

pub(crate) fn require_finite(value: &impl Serialize) -> Result<(), Error> {
    value.serialize(Finite)
}

struct Finite;

/// Methods that have nothing to look into.
macro_rules! accept {
    ($($method:ident($($argument:ty),*) -> $output:tt;)*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$output, Error> {
            Ok($output)
        }
    )*};
}

/// Methods whose last argument is a value to look into.
macro_rules! descend {
    ($receiver:ty: $($method:ident($($argument:ty),*);)*) => {$(
        fn $method<T: Serialize + ?Sized>(self: $receiver, $(_: $argument,)* value: &T) -> Result<(), Error> {
            value.serialize(Finite)
        }
    )*};
}

type Name = &'static str;

impl ser::Serializer for Finite {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f64(self, number: f64) -> Result<(), Error> {
        if number.is_finite() { Ok(()) } else { Err(Error::custom(format!("it holds {number}"))) }
    }

    fn serialize_f32(self, number: f32) -> Result<(), Error> {
        self.serialize_f64(number.into())
    }

    accept! {
        serialize_bool(bool) -> (); serialize_char(char) -> (); serialize_str(&str) -> ();
        serialize_i8(i8) -> (); serialize_i16(i16) -> (); serialize_i32(i32) -> ();
        serialize_u8(u8) -> (); serialize_u16(u16) -> (); serialize_u32(u32) -> ();
        serialize_i64(i64) -> (); serialize_i128(i128) -> (); serialize_bytes(&[u8]) -> ();
        serialize_u64(u64) -> (); serialize_u128(u128) -> (); serialize_none() -> ();
        serialize_unit() -> (); serialize_unit_struct(Name) -> ();
        serialize_unit_variant(Name, u32, Name) -> ();
        serialize_seq(Option<usize>) -> Self; serialize_map(Option<usize>) -> Self;
        serialize_tuple(usize) -> Self; serialize_tuple_struct(Name, usize) -> Self;
        serialize_struct(Name, usize) -> Self;
        serialize_tuple_variant(Name, u32, Name, usize) -> Self;
        serialize_struct_variant(Name, u32, Name, usize) -> Self;
    }

    descend! { Self:
        serialize_some();
        serialize_newtype_struct(Name);
        serialize_newtype_variant(Name, u32, Name);
    }
}

macro_rules! compound {
    ($($name:ident { $($methods:tt)* })*) => {$(
        impl ser::$name for Finite {
            type Ok = ();
            type Error = Error;
            descend! { &mut Self: $($methods)* }
            accept! { end() -> (); }
        }
    )*};
}

compound! {
    SerializeSeq { serialize_element(); }
    SerializeTuple { serialize_element(); }
    SerializeTupleStruct { serialize_field(); }
    SerializeTupleVariant { serialize_field(); }
    SerializeMap { serialize_key(); serialize_value(); }
    SerializeStruct { serialize_field(Name); }
    SerializeStructVariant { serialize_field(Name); }
}
