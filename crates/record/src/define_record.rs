//! Makes the record's struct, reader and writer from its list of fields.

/// Defines [`Record`](crate::Record), and all that goes by its fields' names, from one list of each stage's fields.
/// To add a field, add it to that list, in record.rs. Fields are written in the list's order.
macro_rules! record {
    ($($stage:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* })*) => {
        /// One thing that entered a context window, such as a prompt or a tool call with its result.
        /// Its text is borrowed from the line or transcript that it was read from.
        #[derive(Clone, Debug, Default)]
        pub struct Record<'a> {
            $($($(#[$doc])* pub $field: Option<$type>,)*)*
            /// The keys and values of fields that no stage knows.
            pub extra: Vec<(&'a str, &'a str)>,
            /// How much the window grew when this result alone entered it. Never written: the fit reads it.
            pub growth: Option<Growth>,
            /// A later stage has changed its dollars, so pair's fields are written anew and not copied.
            pub is_repriced: bool,
            /// For each stage, whether the line had any of its keys, even with null. A stage that runs again
            /// must take those out. To ask whether a stage has run, use [`Record::went_through`].
            pub(crate) had: [bool; Stage::ALL.len()],
        }

        impl<'a> Record<'a> {
            /// The name of every field that a stage adds.
            pub const FIELDS: &'static [&'static str] = &[$($(stringify!($field),)*)*];

            /// The stage that adds the field `name`.
            pub fn stage_of(name: &str) -> Option<Stage> {
                match name {
                    $($(stringify!($field))|* => Some(Stage::$stage),)*
                    _ => None,
                }
            }

            /// Consumes the value of `key`. Returns the fault, if it has the wrong type.
            pub(crate) fn read_member(&mut self, scanner: &mut Scanner<'a>, key: &'a str) -> Result<Option<Mistyped<'a>>> {
                match key {
                    $($(stringify!($field) => {
                        self.had[Stage::$stage as usize] = true;
                        if read_into(scanner, &mut self.$field)? {
                            Ok(None)
                        } else {
                            Ok(Some(Mistyped { key, expected: <$type>::EXPECTED }))
                        }
                    })*)*
                    _ => {
                        self.extra.push((key, scanner.raw()?));
                        Ok(None)
                    }
                }
            }

            /// Consumes the members that follow for as long as they are in the order that stages write them,
            /// which spares looking each key up. Stops at a value of the wrong type, and returns that fault.
            pub(crate) fn read_in_order(&mut self, scanner: &mut Scanner<'a>) -> Result<Option<Mistyped<'a>>> {
                let mut plain = Plain::at(scanner);
                $($(if plain.eat(concat!(",\"", stringify!($field), "\":")) {
                    self.had[Stage::$stage as usize] = true;
                    let mut attempt = plain;
                    if let Some(value) = <$type>::read_plain(&mut attempt) {
                        self.$field = Some(value);
                        plain = attempt;
                    } else if read_from(plain.position(), scanner, &mut self.$field)? {
                        plain = Plain::at(scanner);
                    } else {
                        return Ok(Some(Mistyped { key: stringify!($field), expected: <$type>::EXPECTED }));
                    }
                })*)*
                scanner.resume_at(plain.position());
                Ok(None)
            }

            /// Writes those of `stage`'s fields that have a value.
            pub(crate) fn write_fields(&self, stage: Stage, object: &mut ObjectWriter) {
                match stage {
                    $(Stage::$stage => {
                        $(if let Some(value) = &self.$field {
                            object.put_known(concat!('"', stringify!($field), "\":"), value);
                        })*
                    })*
                }
            }

            /// Whether a string can be the value of the field `name`.
            pub fn takes_text(name: &str) -> bool {
                let mut scanner = Scanner::new("\"\"");
                matches!(Record::default().read_member(&mut scanner, name), Ok(None))
            }

            /// Looks a field up by name once, for use on many records.
            pub fn getter(name: &str) -> Option<Getter> {
                match name {
                    $($(stringify!($field) => Some(|record| record.$field.as_ref()?.value()),)*)*
                    _ => None,
                }
            }

            /// The same for a field that is text, whose value is then quicker to get. `None` for any other.
            pub fn text_getter(name: &str) -> Option<TextGetter> {
                match name {
                    $($(stringify!($field) if <$type>::IS_TEXT => {
                        Some(|record| record.$field.as_ref()?.as_text())
                    })*)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use record;
