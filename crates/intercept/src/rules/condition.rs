//! One test of one field.

use regex::Regex;
use weighbridge_record::{Getter, Record, Value};

/// What a field's value must be.
pub enum Test {
    /// Equal to one of these.
    OneOf(Vec<Value<'static>>),
    /// Text, or the JSON of a nested value, in which this pattern is found.
    Pattern(Regex),
    /// A number no less than this.
    AtLeast(f64),
}

/// A test, and the field that it is applied to.
pub struct Condition {
    field: String,
    /// Reads a field of our own without a search by name.
    getter: Option<Getter>,
    test: Test,
}

impl Condition {
    /// A condition on `field`, which may be one that the user added to the records.
    pub fn new(field: &str, test: Test) -> Self {
        // The article's scenarios need these two, and should not need classify for them.
        let getter: Option<Getter> = match field {
            "lines" => Some(|record| record.known_lines().map(|lines| Value::Number(lines as f64))),
            "cat_family" => Some(|record| record.is_cat_family().map(Value::Flag)),
            _ => Record::getter(field),
        };
        Condition { field: field.into(), getter, test }
    }

    /// The name of the field that it tests.
    pub fn field(&self) -> &str {
        &self.field
    }

    /// Whether the record passes the test.
    pub fn holds(&self, record: &Record) -> bool {
        let value = match self.getter {
            Some(get) => get(record),
            None => record.get(&self.field),
        };
        // A flag that does not apply is left out, so absent is false.
        let value = value.unwrap_or(Value::Flag(false));
        match (&self.test, &value) {
            (Test::OneOf(choices), _) => choices.contains(&value),
            (Test::Pattern(pattern), Value::Text(text)) => pattern.is_match(text),
            (Test::Pattern(pattern), Value::Nested(json)) => pattern.is_match(json),
            (Test::AtLeast(least), Value::Number(number)) => number >= least,
            _ => false,
        }
    }
}
