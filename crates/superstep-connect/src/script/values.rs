//! JSON into and out of JavaScript. What JSON would lose or round is an error.

use rquickjs::atom::PredefinedAtom;
use rquickjs::function::This;
use rquickjs::object::Property;
use rquickjs::{Array, BigInt, Coerced, Ctx, IntoJs, Object, Type, Value};
use serde_json::Map;
use superstep_core::Json;

const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
/// From here up a number is written with an exponent, so nobody takes it for an exact integer.
const PLAINLY_INEXACT: f64 = 1e21;
/// Leaves room for the journal around a value, within the nesting that its parser reads back.
const MAX_DEPTH: usize = 100;
/// What the copy spends on one value.
const VALUE_BYTES: usize = size_of::<Json>();

/// Why a script gave no output.
pub(super) enum Stop {
    Engine(rquickjs::Error),
    Result { path: String, why: String },
}

impl From<rquickjs::Error> for Stop {
    fn from(error: rquickjs::Error) -> Self {
        Self::Engine(error)
    }
}

impl Stop {
    fn unfit(why: impl Into<String>) -> Self {
        Self::Result { path: String::new(), why: why.into() }
    }

    /// Only the outermost steps are kept, as a cycle has a hundred.
    fn under(self, step: String) -> Self {
        match self {
            Self::Result { path, why } => {
                Self::Result { path: step.chars().chain(path.chars()).take(80).collect(), why }
            }
            other => other,
        }
    }
}

pub(super) fn to_js<'js>(ctx: &Ctx<'js>, json: &Json) -> rquickjs::Result<Value<'js>> {
    match json {
        Json::Null => Ok(Value::new_null(ctx.clone())),
        Json::Bool(flag) => flag.into_js(ctx),
        Json::String(text) => text.as_str().into_js(ctx),
        Json::Number(number) => match (number.as_u64(), number.as_i64()) {
            (Some(big), _) if big > MAX_SAFE_INTEGER => {
                BigInt::from_u64(ctx.clone(), big)?.into_js(ctx)
            }
            (_, Some(big)) if big.unsigned_abs() > MAX_SAFE_INTEGER => {
                BigInt::from_i64(ctx.clone(), big)?.into_js(ctx)
            }
            _ => number.as_f64().into_js(ctx),
        },
        Json::Array(items) => {
            let array = Array::new(ctx.clone())?;
            for (index, item) in items.iter().enumerate() {
                array.set(index, to_js(ctx, item)?)?;
            }
            Ok(array.into_value())
        }
        Json::Object(fields) => {
            let object = Object::new(ctx.clone())?;
            for (key, field) in fields {
                // Defined rather than set, so that a key of `__proto__` stays data.
                let field = Property::from(to_js(ctx, field)?);
                object.prop(key.as_str(), field.writable().enumerable().configurable())?;
            }
            Ok(object.into_value())
        }
    }
}

/// `room` bounds the copy: a small value can hold the same part many times over.
pub(super) fn from_js(result: Value, room: usize) -> Result<Json, Stop> {
    if result.is_undefined() {
        return Err(Stop::unfit("is undefined: end the script with `return` and its output"));
    }
    Reader { room }.read(result, 0)
}

struct Reader {
    room: usize,
}

impl Reader {
    fn read(&mut self, value: Value, depth: usize) -> Result<Json, Stop> {
        if depth > MAX_DEPTH {
            let why = format!("holds itself, or nests more than {MAX_DEPTH} deep");
            return Err(Stop::unfit(why));
        }
        self.spend(VALUE_BYTES)?;
        match value.type_of() {
            Type::Null => Ok(Json::Null),
            Type::Bool => Ok(Json::Bool(value.get()?)),
            Type::Int | Type::Float => number(value.get()?),
            Type::BigInt => big_integer(&value.get::<Coerced<String>>()?),
            Type::String => self.text(value.get()?).map(Json::String),
            Type::Array => {
                let list: Object = value.get()?;
                let item = |index: u32| {
                    let item = self.read(list.get(index)?, depth + 1);
                    item.map_err(|stop| stop.under(format!("[{index}]")))
                };
                (0..list.get("length")?).map(item).collect()
            }
            Type::Object => self.object(&value.get()?, depth),
            Type::Undefined => Err(Stop::unfit("is undefined: give it a value, or null")),
            Type::Promise => Err(Stop::unfit("is a Promise: a script has nothing to wait for")),
            Type::Function | Type::Constructor => Err(not_json("function")),
            other => Err(not_json(other.as_str())),
        }
    }

    fn object(&mut self, object: &Object, depth: usize) -> Result<Json, Stop> {
        if let Some(convert) = object.get::<_, Value>("toJSON")?.as_function() {
            return self.read(convert.call((This(object.clone()),))?, depth + 1);
        }
        if let Some(class) = object.get::<_, Option<String>>(PredefinedAtom::SymbolToStringTag)? {
            return Err(not_json(&class));
        }
        let mut fields = Map::new();
        for field in object.props::<rquickjs::String, Value>() {
            let (key, field) = field?;
            let key = self.text(key)?;
            let field = self.read(field, depth + 1).map_err(|stop| stop.under(format!(".{key}")));
            fields.insert(key, field?);
        }
        Ok(Json::Object(fields))
    }

    fn text(&mut self, text: rquickjs::String) -> Result<String, Stop> {
        let text = text.to_string().map_err(|error| match error {
            rquickjs::Error::Utf8(_) => Stop::unfit("has half of a character, such as a cut emoji"),
            other => other.into(),
        })?;
        self.spend(text.len())?;
        Ok(text)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Stop> {
        self.room = self.room.checked_sub(bytes).ok_or(rquickjs::Error::Allocation)?;
        Ok(())
    }
}

fn number(number: f64) -> Result<Json, Stop> {
    if !number.is_finite() {
        Err(Stop::unfit(format!("is {number}, which JSON cannot hold")))
    } else if number.fract() != 0.0 || number.abs() >= PLAINLY_INEXACT {
        Ok(number.into())
    } else if number.abs() <= MAX_SAFE_INTEGER as f64 {
        Ok((number as i64).into())
    } else {
        let why = format!("is {number}, beyond 2^53, so it may have been rounded: use BigInt");
        Err(Stop::unfit(why))
    }
}

fn big_integer(digits: &str) -> Result<Json, Stop> {
    let exact = digits.parse::<i128>().ok().and_then(serde_json::Number::from_i128);
    exact.map(Json::Number).ok_or_else(|| Stop::unfit("is beyond 64 bits: return it as a string"))
}

fn not_json(what: &str) -> Stop {
    Stop::unfit(format!("is a JavaScript {what}, which JSON cannot hold"))
}
