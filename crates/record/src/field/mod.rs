//! The types a field can have, and how each is read and written.

mod lists;
mod object;
mod scalars;
mod value;

use std::borrow::Cow;

use weighbridge_json::{Result, Scanner};

pub use self::object::ObjectWriter;
pub(crate) use self::object::define_object as object;
pub use self::value::Value;
use crate::Plain;

/// A string field, borrowed from its line unless it had to be decoded or made.
pub type Text<'a> = Cow<'a, str>;

/// A JSON value as it is written. Bodies travel this way and are never decoded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Json<'a>(pub &'a str);

/// A JSON object whose keys are data, such as scenario names.
#[derive(Clone, Debug, PartialEq)]
pub struct Named<'a, T>(pub Vec<(Text<'a>, T)>);

/// A type that a field of a record or a row can have.
pub trait Field<'a>: Sized {
    /// What an error message calls the type.
    const EXPECTED: &'static str;

    /// Whether every value is text, which [`Field::as_text`] then gives.
    const IS_TEXT: bool = false;

    /// Consumes one value; `None` if it is of another type.
    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>>;

    /// Consumes one value if it is spelled as [`Field::write`] spells it. It may give `None` for any value, but
    /// what it does give must be what [`Field::read`] would.
    fn read_plain(_plain: &mut Plain<'a>) -> Option<Self> {
        None
    }

    /// The value, if the type is text.
    fn as_text(&self) -> Option<&str> {
        None
    }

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

/// The same for the value at byte `start`, which [`Field::read_plain`] gave up on.
#[inline(never)]
pub(crate) fn read_from<'a, T: Field<'a>>(
    start: usize,
    scanner: &mut Scanner<'a>,
    slot: &mut Option<T>,
) -> Result<bool> {
    scanner.resume_at(start);
    read_into(scanner, slot)
}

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
