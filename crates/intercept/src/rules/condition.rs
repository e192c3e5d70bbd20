//! One test of one field.

use regex::Regex;
use weighbridge_record::{Getter, Record, Value};

pub enum Test {
    OneOf(Vec<Value<'static>>),
    Pattern(Regex),
    AtLeast(f64),
}

pub struct Condition {
    field: String,
    getter: Option<Getter>,
    test: Test,
}

impl Condition {
    pub fn new(field: &str, test: Test) -> Self {
        // The article's scenarios need these two, and should not need classify for them.
        let getter: Option<Getter> = match field {
            "lines" => Some(|record| record.known_lines().map(|lines| Value::Number(lines as f64))),
            "cat_family" => Some(|record| record.is_cat_family().map(Value::Flag)),
            _ => Record::getter(field),
        };
        Condition { field: field.into(), getter, test }
    }

    pub fn field(&self) -> &str {
        &self.field
    }

    pub fn holds(&self, record: &Record) -> bool {
        // A flag that does not apply is left out, so absent is false.
        let value = self
            .getter
            .map_or_else(|| record.get(&self.field), |get| get(record))
            .unwrap_or(Value::Flag(false));
        match (&self.test, &value) {
            (Test::OneOf(choices), _) => choices.contains(&value),
            (Test::Pattern(pattern), Value::Text(text)) => pattern.is_match(text),
            (Test::Pattern(pattern), Value::Nested(json)) => pattern.is_match(json),
            (Test::AtLeast(least), Value::Number(number)) => number >= least,
            _ => false,
        }
    }
}
