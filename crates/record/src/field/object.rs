//! Objects whose keys are fixed.

use std::borrow::Cow;

use super::Field;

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

    /// Adds a member if it has a value.
    pub fn put_some<'a>(&mut self, name: &str, value: Option<impl Field<'a>>) {
        if let Some(value) = value {
            self.put(name, &value);
        }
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
macro_rules! define_object {
    ($(#[$meta:meta])* $name:ident {
        always { $($(#[$always_meta:meta])* $always:ident: $always_type:ty,)+ }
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

            #[inline(always)]
            fn read_plain(plain: &mut $crate::Plain<'a>) -> Option<Self> {
                let mut this = Self::default();
                let mut opening = Some("{");
                $(
                    plain.expect(opening.take().unwrap_or(","))?;
                    plain.expect(concat!('"', stringify!($always), "\":"))?;
                    this.$always = <$always_type>::read_plain(plain)?;
                )+
                $(if plain.eat(concat!(",\"", stringify!($optional), "\":")) {
                    this.$optional = Some(<$optional_type>::read_plain(plain)?);
                })*
                plain.expect("}").map(|()| this)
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
pub(crate) use define_object;
