use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::value::{decode, to_raw, unserialisable};
use crate::{Data, Result};

/// A value as JSON text, the form in which journals hold it. Cloning shares it.
#[derive(Clone)]
pub struct Payload(Arc<Text>);

enum Text {
    Whole(Box<RawValue>),
    Pieces { pieces: Vec<Arc<str>>, joined: OnceLock<String> },
}

impl Payload {
    /// Serialises a value.
    pub fn of(value: &impl Serialize) -> Result<Self> {
        Ok(to_raw(value).map_err(unserialisable)?.into())
    }

    /// Wraps JSON text, after checking that it is JSON.
    pub fn from_text(text: String) -> Result<Self> {
        Ok(RawValue::from_string(text)?.into())
    }

    /// JSON text in pieces that other values share. They are joined when the whole is first read,
    /// so holding every request of a long conversation takes the room of one.
    pub fn from_pieces(pieces: Vec<Arc<str>>) -> Self {
        Self(Arc::new(Text::Pieces { pieces, joined: OnceLock::new() }))
    }

    /// JSON's `null`.
    pub fn null() -> Self {
        RawValue::NULL.to_owned().into()
    }

    /// The JSON text.
    pub fn as_str(&self) -> &str {
        match &*self.0 {
            Text::Whole(text) => text.get(),
            Text::Pieces { pieces, joined } => joined.get_or_init(|| pieces.concat()),
        }
    }

    /// The length of the text in bytes.
    pub fn size(&self) -> usize {
        match &*self.0 {
            Text::Whole(text) => text.get().len(),
            Text::Pieces { pieces, .. } => pieces.iter().map(|piece| piece.len()).sum(),
        }
    }

    /// As much of the text's beginning as fits in `bytes`.
    pub fn start(&self, bytes: usize) -> Cow<'_, str> {
        let Text::Pieces { pieces, .. } = &*self.0 else {
            return self.as_str()[..self.as_str().floor_char_boundary(bytes)].into();
        };
        let (mut text, mut pieces) = (String::new(), pieces.iter());
        while text.len() < bytes
            && let Some(piece) = pieces.next()
        {
            text.push_str(piece);
        }
        text.truncate(text.floor_char_boundary(bytes));
        text.into()
    }

    /// Reads the text as a `T`.
    pub fn parse<T: Data>(&self) -> Result<T> {
        decode(&mut serde_json::Deserializer::from_str(&self.start(usize::MAX)))
    }
}

impl From<Box<RawValue>> for Payload {
    fn from(text: Box<RawValue>) -> Self {
        Self(Arc::new(Text::Whole(text)))
    }
}

impl Serialize for Payload {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &*self.0 {
            Text::Whole(text) => text.serialize(serializer),
            Text::Pieces { pieces, .. } => RawValue::from_string(pieces.concat())
                .map_err(S::Error::custom)?
                .serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Payload {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer).map(Self::from)
    }
}

impl PartialEq for Payload {
    fn eq(&self, other: &Self) -> bool {
        self.size() == other.size() && self.start(usize::MAX) == other.start(usize::MAX)
    }
}

impl fmt::Debug for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
