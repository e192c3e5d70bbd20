//! One test of one field.

use regex::Regex;
use weighbridge_record::{Getter, Record, TextGetter, Value};

/// What a field's value must be.
pub enum Test {
    /// Equal to one of these.
    OneOf(Vec<Value<'static>>),
    /// Text, or the JSON of a nested value, in which this pattern is found.
    Pattern(Regex),
    /// A number no less than this.
    AtLeast(f64),
}

/// How a field's value is found. All but the last spare a search by name.
enum Lookup {
    Text(TextGetter),
    Known(Getter),
    ByName,
}

/// A test, and the field that it is applied to.
pub struct Condition {
    field: String,
    lookup: Lookup,
    test: Test,
}

impl Condition {
    /// A condition on `field`, which may be one that the user added to the records.
    pub fn new(field: &str, test: Test) -> Self {
        let lookup = match field {
            // The article's scenarios need these two, and should not need classify for them.
            "lines" => Lookup::Known(|record| record.known_lines().map(|lines| Value::Number(lines as f64))),
            "cat_family" => Lookup::Known(|record| record.is_cat_family().map(Value::Flag)),
            "role" => Lookup::Known(|record| record.role_value()),
            _ => match Record::text_getter(field) {
                Some(getter) => Lookup::Text(getter),
                None => Record::getter(field).map_or(Lookup::ByName, Lookup::Known),
            },
        };
        Condition { field: field.into(), lookup, test }
    }

    /// The name of the field that it tests.
    pub fn field(&self) -> &str {
        &self.field
    }

    /// The texts that pass, if nothing else does.
    pub fn texts(&self) -> Option<Vec<&str>> {
        let Test::OneOf(choices) = &self.test else { return None };
        choices
            .iter()
            .map(|choice| if let Value::Text(text) = choice { Some(&**text) } else { None })
            .collect()
    }

    /// Whether the record passes the test.
    #[inline]
    pub fn holds(&self, record: &Record) -> bool {
        match self.lookup {
            Lookup::Text(get) => match get(record) {
                Some(text) => self.test.passes_text(text),
                None => self.test.passes(None),
            },
            Lookup::Known(get) => self.test.passes(get(record).as_ref()),
            Lookup::ByName => self.test.passes(record.get(&self.field).as_ref()),
        }
    }
}

impl Test {
    #[inline(always)]
    fn passes(&self, value: Option<&Value>) -> bool {
        // A flag that does not apply is left out, so absent is false.
        match (self, value.unwrap_or(&Value::Flag(false))) {
            (_, Value::Text(text)) => self.passes_text(text),
            (Test::OneOf(choices), value) => choices.contains(value),
            (Test::Pattern(pattern), Value::Nested(json)) => pattern.is_match(json),
            (Test::AtLeast(least), Value::Number(number)) => number >= least,
            _ => false,
        }
    }

    #[inline(always)]
    fn passes_text(&self, text: &str) -> bool {
        match self {
            Test::OneOf(choices) => {
                choices.iter().any(|choice| matches!(choice, Value::Text(choice) if choice == text))
            }
            Test::Pattern(pattern) => pattern.is_match(text),
            Test::AtLeast(_) => false,
        }
    }
}
