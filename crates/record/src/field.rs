//! The types a field can have, and how each is read and written.

use std::borrow::Cow;

use weighbridge_json::{Result, Scanner, Str};

use crate::Usd;
use crate::nested::descend;

/// A string field, borrowed from its line unless it had to be decoded or made.
pub type Text<'a> = Cow<'a, str>;

/// A JSON value as it is written. Bodies travel this way and are never decoded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Json<'a>(pub &'a str);

/// A JSON object whose keys are data, such as scenario names.
#[derive(Clone, Debug, PartialEq)]
pub struct Named<'a, T>(pub Vec<(Text<'a>, T)>);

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

    fn into_owned(self) -> Value<'static> {
        match self {
            Value::Text(text) => Value::Text(text.into_owned().into()),
            Value::Nested(json) => Value::Nested(json.into_owned().into()),
            Value::Number(number) => Value::Number(number),
            Value::Flag(flag) => Value::Flag(flag),
        }
    }
}

/// A type that a field of a record or a row can have.
pub trait Field<'a>: Sized {
    /// What an error message calls the type.
    const EXPECTED: &'static str;

    /// Consumes one value; `None` if it is of another type.
    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>>;

    /// Appends the value as JSON.
    fn write(&self, out: &mut Vec<u8>);

    /// The value for grouping and for rules. A type with no simpler one gives its JSON.
    fn value(&self) -> Option<Value<'_>> {
        let mut json = Vec::new();
        self.write(&mut json);
        Value::of_json(str::from_utf8(&json).ok()?).map(Value::into_owned)
    }
}

/// Reads a value into `slot`, null as absent. False if it has the wrong type.
#[inline(always)]
pub(crate) fn read_into<'a, T: Field<'a>>(scanner: &mut Scanner<'a>, slot: &mut Option<T>) -> Result<bool> {
    let is_null = scanner.peek()? == b'n';
    let value = T::read(scanner)?;
    *slot = if is_null { None } else { value };
    Ok(is_null || slot.is_some())
}

impl<'a> Field<'a> for u64 {
    const EXPECTED: &'static str = "a whole number, not negative";

    #[inline(always)]
    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        scanner.count()
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(itoa::Buffer::new().format(*self).as_bytes());
    }

    fn value(&self) -> Option<Value<'_>> {
        Some(Value::Number(*self as f64))
    }
}

impl<'a> Field<'a> for f64 {
    const EXPECTED: &'static str = "a number";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        Ok(scanner.raw()?.parse().ok().filter(|number: &f64| number.is_finite()))
    }

    fn write(&self, out: &mut Vec<u8>) {
        // serde_json would write a whole number as `3.0`.
        let is_whole = self.fract() == 0.0 && self.abs() < 1e15;
        if is_whole {
            out.extend_from_slice(itoa::Buffer::new().format(*self as i64).as_bytes());
        } else {
            let _ = serde_json::to_writer(out, self);
        }
    }
}

impl<'a> Field<'a> for Usd {
    const EXPECTED: &'static str = "a number of dollars";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        Ok(Usd::parse(scanner.raw()?))
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.write_decimal(out);
    }

    fn value(&self) -> Option<Value<'_>> {
        Some(Value::Number(self.dollars()))
    }
}

impl<'a> Field<'a> for bool {
    const EXPECTED: &'static str = "true or false";

    #[inline(always)]
    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        if matches!(scanner.peek()?, b'0' | b'1') {
            return Ok(crate::dataframe::flag(scanner.raw()?));
        }
        scanner.boolean()
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(if *self { b"true" } else { b"false" });
    }

    fn value(&self) -> Option<Value<'_>> {
        Some(Value::Flag(*self))
    }
}

impl<'a> Field<'a> for Text<'a> {
    const EXPECTED: &'static str = "a string";

    #[inline(always)]
    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        Ok(scanner.string()?.map(Str::text))
    }

    fn write(&self, out: &mut Vec<u8>) {
        if needs_escaping(self) {
            let _ = serde_json::to_writer(out, self);
        } else {
            out.push(b'"');
            out.extend_from_slice(self.as_bytes());
            out.push(b'"');
        }
    }

    fn value(&self) -> Option<Value<'_>> {
        Some(Value::Text(Cow::Borrowed(self)))
    }
}

/// With no early exit, the compiler checks many bytes at once.
#[inline(always)]
fn needs_escaping(text: &str) -> bool {
    text.bytes().fold(false, |found, byte| found | (byte < 0x20) | (byte == b'"') | (byte == b'\\'))
}

impl<'a> Field<'a> for Json<'a> {
    const EXPECTED: &'static str = "JSON";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        Ok(Some(Json(scanner.raw()?)))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.0.as_bytes());
    }

    fn value(&self) -> Option<Value<'_>> {
        Value::of_json(self.0)
    }
}

impl<'a, T: Field<'a>> Field<'a> for Vec<T> {
    const EXPECTED: &'static str = "an array of the documented form";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        let mut items = Vec::new();
        let mut well_typed = scanner.peek()? == b'[';
        scanner.array(|scanner| {
            match T::read(scanner)? {
                Some(item) => items.push(item),
                None => well_typed = false,
            }
            Ok(())
        })?;
        Ok(well_typed.then_some(items))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for (number, item) in self.iter().enumerate() {
            if number > 0 {
                out.push(b',');
            }
            item.write(out);
        }
        out.push(b']');
    }
}

impl<'a, T: Field<'a>> Field<'a> for Named<'a, T> {
    const EXPECTED: &'static str = "an object of the documented form";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        let mut items = Vec::new();
        let mut well_typed = scanner.peek()? == b'{';
        scanner.object(|scanner, key| {
            let mut item = None;
            well_typed &= read_into(scanner, &mut item)?;
            if let Some(item) = item {
                items.push((weighbridge_json::key_text(key), item));
            }
            Ok(())
        })?;
        Ok(well_typed.then_some(Named(items)))
    }

    fn write(&self, out: &mut Vec<u8>) {
        let mut object = ObjectWriter::open(out);
        for (name, item) in &self.0 {
            object.put(name, item);
        }
        object.close();
    }
}

/// Writes the members of one JSON object.
///
/// ```
/// let mut out = Vec::new();
/// let mut object = weighbridge_record::ObjectWriter::open(&mut out);
/// object.put("calls", &3_u64);
/// object.put("measured", &true);
/// object.close();
/// assert_eq!(out, br#"{"calls":3,"measured":true}"#);
/// ```
pub struct ObjectWriter<'o> {
    out: &'o mut Vec<u8>,
}

impl<'o> ObjectWriter<'o> {
    /// Starts an object at the end of `out`.
    pub fn open(out: &'o mut Vec<u8>) -> Self {
        out.push(b'{');
        ObjectWriter { out }
    }

    /// Goes on with the unclosed object at the end of `out`.
    pub(crate) fn resume(out: &'o mut Vec<u8>) -> Self {
        ObjectWriter { out }
    }

    /// Starts a member, and returns where to write the rest of it.
    #[inline(always)]
    pub(crate) fn next(&mut self) -> &mut Vec<u8> {
        if self.out.last() != Some(&b'{') {
            self.out.push(b',');
        }
        self.out
    }

    /// Adds a member. `name` is escaped as need be.
    pub fn put<'a>(&mut self, name: &str, value: &impl Field<'a>) {
        Cow::Borrowed(name).write(self.next());
        self.out.push(b':');
        value.write(self.out);
    }

    /// Adds a member whose `key` is already JSON, with its quotation marks and colon.
    #[inline(always)]
    pub(crate) fn put_known<'a>(&mut self, key: &str, value: &impl Field<'a>) {
        self.next().extend_from_slice(key.as_bytes());
        value.write(self.out);
    }

    /// Ends the object.
    pub fn close(self) {
        self.out.push(b'}');
    }

    /// Ends the object and its line.
    pub fn close_line(self) {
        self.out.extend_from_slice(b"}\n");
    }
}

/// Defines a small struct that is a JSON object. `always` fields default to zero; `optional` ones are
/// left out when absent.
macro_rules! object {
    ($(#[$meta:meta])* $name:ident {
        always { $($(#[$always_meta:meta])* $always:ident: $always_type:ty,)* }
        optional { $($(#[$optional_meta:meta])* $optional:ident: $optional_type:ty,)* }
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name<'a> {
            $($(#[$always_meta])* pub $always: $always_type,)*
            $($(#[$optional_meta])* pub $optional: Option<$optional_type>,)*
        }

        impl<'a> $crate::Field<'a> for $name<'a> {
            const EXPECTED: &'static str = "an object";

            fn read(scanner: &mut weighbridge_json::Scanner<'a>) -> weighbridge_json::Result<Option<Self>> {
                let mut this = Self::default();
                let mut well_typed = scanner.peek()? == b'{';
                scanner.object(|scanner, key| {
                    well_typed &= match key {
                        $(stringify!($always) => {
                            let mut slot = None;
                            let well_typed = $crate::field::read_into(scanner, &mut slot)?;
                            this.$always = slot.unwrap_or_default();
                            well_typed
                        })*
                        $(stringify!($optional) => $crate::field::read_into(scanner, &mut this.$optional)?,)*
                        _ => return scanner.skip(),
                    };
                    Ok(())
                })?;
                Ok(well_typed.then_some(this))
            }

            fn write(&self, out: &mut Vec<u8>) {
                let mut object = $crate::ObjectWriter::open(out);
                $(object.put_known(concat!('"', stringify!($always), "\":"), &self.$always);)*
                $(if let Some(value) = &self.$optional {
                    object.put_known(concat!('"', stringify!($optional), "\":"), value);
                })*
                object.close();
            }
        }
    };
}
pub(crate) use object;

#[cfg(test)]
mod tests {
    use super::*;

    fn read<'a, T: Field<'a>>(json: &'a str) -> Option<T> {
        T::read(&mut Scanner::new(json)).unwrap()
    }

    fn written<'a>(value: &impl Field<'a>) -> String {
        let mut out = Vec::new();
        value.write(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn null_empties_a_slot_and_a_wrong_type_is_reported() {
        let mut slot = Some(Json("1"));
        assert_eq!(read_into(&mut Scanner::new("null"), &mut slot), Ok(true));
        assert_eq!(slot, None);
        assert_eq!(read_into::<u64>(&mut Scanner::new("\"1\""), &mut None), Ok(false));
    }

    #[test]
    fn one_wrong_item_spoils_an_array_or_an_object() {
        assert_eq!(read::<Vec<u64>>("[1,2]"), Some(vec![1, 2]));
        assert_eq!(read::<Vec<u64>>("[1,true]"), None);
        assert_eq!(read::<Vec<u64>>("1"), None);
        assert_eq!(read::<Named<u64>>(r#"{"a":1,"b":true}"#), None);
    }

    #[test]
    fn names_keep_their_escapes_and_null_members_are_dropped() {
        let named: Named<Vec<u64>> = read(r#"{"a\"\n":[1,2],"b":null,"c":[]}"#).unwrap();
        assert_eq!(written(&named), r#"{"a\"\n":[1,2],"c":[]}"#);
    }

    #[test]
    fn a_whole_number_is_written_without_a_point() {
        assert_eq!([3.0, -3.0, 0.25].map(|number: f64| written(&number)), ["3", "-3", "0.25"]);
    }
}
