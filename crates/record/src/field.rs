//! The types a field can have, and how each is read and written.

use std::borrow::Cow;

use weighbridge_json::{Result, Scanner, Str};

use crate::Usd;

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
    Text(Text<'a>),
    Number(f64),
    Flag(bool),
    /// An array or an object.
    Nested(&'a str),
}

impl<'a> Value<'a> {
    pub fn of_json(json: &'a str) -> Option<Self> {
        Some(match json.as_bytes().first()? {
            b'"' => Value::Text(Str::of(json)?.text()),
            b'{' | b'[' => Value::Nested(json),
            b't' | b'f' => Value::Flag(json == "true"),
            _ => Value::Number(json.parse().ok()?),
        })
    }
}

pub trait Field<'a>: Sized {
    /// What an error message calls the type.
    const EXPECTED: &'static str;

    /// Consumes one value; `None` if it is of another type.
    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>>;

    fn write(&self, out: &mut Vec<u8>);

    fn value(&self) -> Option<Value<'_>> {
        None
    }
}

/// Reads a value into `slot`, null as absent. False if it has the wrong type.
#[inline(always)]
pub(crate) fn read_into<'a, T: Field<'a>>(scanner: &mut Scanner<'a>, slot: &mut Option<T>) -> Result<bool> {
    let null = scanner.peek()? == b'n';
    *slot = T::read(scanner)?.filter(|_| !null);
    Ok(null || slot.is_some())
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
        if self.fract() == 0.0 && self.abs() < 1e15 {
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
        if self.bytes().fold(false, |any, byte| any | (byte < 0x20) | (byte == b'"') | (byte == b'\\')) {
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
        let (mut items, mut sound) = (Vec::new(), scanner.peek()? == b'[');
        scanner.array(|scanner| {
            let item = T::read(scanner)?;
            sound &= item.is_some();
            items.extend(item);
            Ok(())
        })?;
        Ok(sound.then_some(items))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for (number, item) in self.iter().enumerate() {
            out.extend_from_slice(if number == 0 { b"" } else { b"," });
            item.write(out);
        }
        out.push(b']');
    }
}

impl<'a, T: Field<'a>> Field<'a> for Named<'a, T> {
    const EXPECTED: &'static str = "an object of the documented form";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        let (mut items, mut sound) = (Vec::new(), scanner.peek()? == b'{');
        scanner.object(|scanner, key| {
            let mut item = None;
            sound &= read_into(scanner, &mut item)?;
            items.extend(item.map(|item| (weighbridge_json::key_text(key), item)));
            Ok(())
        })?;
        Ok(sound.then_some(Named(items)))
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
pub struct ObjectWriter<'o> {
    out: &'o mut Vec<u8>,
}

impl<'o> ObjectWriter<'o> {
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

    pub fn put<'a>(&mut self, name: &str, value: &impl Field<'a>) {
        Cow::Borrowed(name).write(self.next());
        self.out.push(b':');
        value.write(self.out);
    }

    /// `key` is the name with its quotation marks and colon.
    #[inline(always)]
    pub(crate) fn put_known<'a>(&mut self, key: &str, value: &impl Field<'a>) {
        self.next().extend_from_slice(key.as_bytes());
        value.write(self.out);
    }

    pub fn close(self) {
        self.out.push(b'}');
    }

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
                let (mut this, mut sound) = (Self::default(), scanner.peek()? == b'{');
                scanner.object(|scanner, key| {
                    sound &= match key {
                        $(stringify!($always) => {
                            let mut slot = None;
                            let sound = $crate::field::read_into(scanner, &mut slot)?;
                            this.$always = slot.unwrap_or_default();
                            sound
                        })*
                        $(stringify!($optional) => $crate::field::read_into(scanner, &mut this.$optional)?,)*
                        _ => return scanner.skip(),
                    };
                    Ok(())
                })?;
                Ok(sound.then_some(this))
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
