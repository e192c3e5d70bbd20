//! A field's value, whatever its type.

use std::borrow::Cow;

use weighbridge_json::Str;

use super::Text;
use crate::nested::descend;

/// A field's value, for code that is told the field's name at run time.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// A string, decoded.
    Text(Text<'a>),
    /// A count, an amount in dollars, or any other number.
    Number(f64),
    /// `true` or `false`.
    Flag(bool),
    /// An array or an object, as it is written.
    Nested(Text<'a>),
}

impl<'a> Value<'a> {
    /// The value that the valid JSON `json` stands for. `None` for `null`.
    pub fn of_json(json: &'a str) -> Option<Self> {
        Some(match json.as_bytes().first()? {
            b'"' => Value::Text(Str::of(json)?.text()),
            b'{' | b'[' => Value::Nested(json.into()),
            b't' | b'f' => Value::Flag(json == "true"),
            _ => Value::Number(json.parse().ok()?),
        })
    }

    /// The value at `path` within this one, if it is an array or an object.
    pub(crate) fn at(self, path: &str) -> Option<Self> {
        match self {
            Value::Nested(Cow::Borrowed(json)) => Value::of_json(descend(json, path)?),
            Value::Nested(Cow::Owned(json)) => Value::of_json(descend(&json, path)?).map(Value::into_owned),
            _ => None,
        }
    }

    pub(super) fn into_owned(self) -> Value<'static> {
        match self {
            Value::Text(text) => Value::Text(text.into_owned().into()),
            Value::Nested(json) => Value::Nested(json.into_owned().into()),
            Value::Number(number) => Value::Number(number),
            Value::Flag(flag) => Value::Flag(flag),
        }
    }
}
