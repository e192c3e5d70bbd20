//! A group's key: the values that its records have in the fields that they are grouped on.

use std::borrow::Cow;

use weighbridge_record::{Field, Kind, Text, Value, Word};

/// What a report calls the group that stands for all that a limit cut.
pub const OTHER: &str = "other";
/// [`OTHER`] as JSON.
pub const OTHER_JSON: &str = "\"other\"";
/// That group's value in a key. It is not JSON, so no real value, such as the family "other", can equal it.
pub const REST: &str = "rest";

/// Each field's value as JSON, with a newline after it. One string is cheap to build, hash and compare
/// for every record. Tables read it through a struct with named parts, such as [`CallKey`].
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key<'t>(Cow<'t, str>);

/// Appends one value to the text of a key.
#[inline(always)]
pub fn push_value(key: &mut Vec<u8>, value: Option<&Value>) {
    match value {
        None => key.extend_from_slice(b"null"),
        Some(Value::Text(text)) => text.write(key),
        Some(Value::Number(number)) => number.write(key),
        Some(Value::Flag(flag)) => flag.write(key),
        Some(Value::Nested(json)) => key.extend_from_slice(weighbridge_json::compact(json).as_bytes()),
    }
    key.push(b'\n');
}

impl<'t> Key<'t> {
    /// The key whose text [`push_value`] built.
    pub fn borrowed(text: &'t str) -> Self {
        Key(text.into())
    }

    /// A key of one value.
    pub fn of_name(name: &str) -> Self {
        Key((weighbridge_json::quote(name) + "\n").into())
    }

    /// The key of the group that stands for all that a limit cut.
    pub fn of_rest(field_count: usize) -> Self {
        Key(format!("{REST}\n").repeat(field_count).into())
    }

    /// A key of only the values at `positions`, in that order.
    pub fn select(&self, positions: &[usize]) -> Key<'static> {
        let mut text = String::with_capacity(self.0.len());
        for &position in positions {
            text.push_str(self.parts().nth(position).unwrap_or("null"));
            text.push('\n');
        }
        Key(text.into())
    }

    /// The text of the same key with `value` at `position`.
    pub fn with_value(&self, position: usize, value: &Value) -> Vec<u8> {
        let mut text = Vec::new();
        for (at, json) in self.parts().enumerate() {
            if at == position {
                push_value(&mut text, Some(value));
            } else {
                text.extend_from_slice(json.as_bytes());
                text.push(b'\n');
            }
        }
        text
    }

    /// Its text, as [`push_value`] built it.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0.into_owned().into_bytes()
    }

    /// Values are short, so a plain search for each one's end is the quickest.
    fn parts(&self) -> impl Iterator<Item = &str> {
        let mut rest = &*self.0;
        std::iter::from_fn(move || {
            let (part, after) = rest.split_at(rest.bytes().position(|byte| byte == b'\n')?);
            rest = &after[1..];
            Some(part)
        })
    }

    /// Each value as JSON.
    pub fn json(&self) -> impl Iterator<Item = &str> {
        self.parts().map(|json| if json == REST { OTHER_JSON } else { json })
    }

    /// Whether it stands for all that a limit cut, here or when its rows were saved.
    pub fn is_rest(&self) -> bool {
        self.parts().any(|json| json == REST)
    }

    /// The value of one of the fields that were asked for at run time, unless it is null.
    pub fn value(&self, position: usize) -> Option<Value<'_>> {
        Value::of_json(self.json().nth(position)?)
    }

    /// The same as people write it.
    pub fn text(&self, position: usize) -> Option<Text<'_>> {
        let json = self.json().nth(position)?;
        match Value::of_json(json)? {
            Value::Text(text) => Some(text),
            _ => Some(json.into()),
        }
    }

    /// The value of a key that has only one.
    pub fn name(&self) -> Option<Text<'_>> {
        self.text(0)
    }

    /// Reads both its ends, for [`crate::groups::fetch`].
    #[inline]
    pub fn fetch(&self) {
        let bytes = self.0.as_bytes();
        std::hint::black_box([bytes.first().copied(), bytes.last().copied()]);
    }

    /// The eight bytes that follow `skipped` times as many, as a number that sorts as they do.
    pub fn sort_number(&self, skipped: usize) -> u64 {
        let rest = self.0.as_bytes().get(skipped * 8..).unwrap_or_default();
        let padded = || std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
        u64::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded))
    }
}

/// The key of a group on [`ContentKey::FIELDS`]: what sort of content it is.
pub struct ContentKey<'k> {
    /// The tool that was called.
    pub tool: Option<Text<'k>>,
    /// The records' kind.
    pub kind: Option<Word<'k, Kind>>,
}

impl<'k> ContentKey<'k> {
    /// The fields to group on.
    pub const FIELDS: [&'static str; 2] = ["tool", "kind"];

    /// Names the parts of `key`.
    pub fn of(key: &'k Key) -> Self {
        ContentKey { tool: key.text(0), kind: key.text(1).map(Word::of) }
    }
}

/// The key of a group on [`CallKey::FIELDS`]: what its calls did, and to what.
pub struct CallKey<'k> {
    /// The tool that was called.
    pub tool: Option<Text<'k>>,
    /// What the calls were for, such as `read`.
    pub family: Option<Text<'k>>,
    /// A shell call's program and subcommand.
    pub command: Option<Text<'k>>,
    /// A path, a host, or else the command again.
    pub target: Option<Text<'k>>,
    /// The value of [`CallKey::FOLDER`], if that was grouped on last.
    pub folder: Option<Text<'k>>,
}

impl<'k> CallKey<'k> {
    /// The fields to group on.
    pub const FIELDS: [&'static str; 4] = ["tool", "family", "command", "target"];
    /// The project that a relative path is in, and null for any other call. Grouping on `project` itself would
    /// give every project its own copy of every cell. No record has a field of this name.
    pub const FOLDER: &'static str = "(folder of target)";

    /// Whether the target of a call of this family is a file, where that is known.
    pub fn touches_file(family: Option<&str>) -> bool {
        matches!(family, Some("read" | "edit"))
    }

    /// Names the parts of `key`.
    pub fn of(key: &'k Key) -> Self {
        CallKey {
            tool: key.text(0),
            family: key.text(1),
            command: key.text(2),
            target: key.text(3),
            folder: key.text(4),
        }
    }
}
