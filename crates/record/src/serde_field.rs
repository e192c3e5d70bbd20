//! Lets serde read and write a value just as a record has it: dollars as exact decimals, for one.
//! Name these functions in `deserialize_with` and `serialize_with`. They work only with serde_json.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;
use weighbridge_json::Scanner;

use crate::Field;

/// Reads a value. The error lacks its subject: "must be a string".
pub fn read<'de: 'a, 'a, D: Deserializer<'de>, T: Field<'a>>(deserializer: D) -> Result<T, D::Error> {
    let json = <&RawValue>::deserialize(deserializer)?;
    match T::read(&mut Scanner::new(json.get())) {
        Ok(Some(value)) => Ok(value),
        _ => Err(de::Error::custom(format!("must be {}", T::EXPECTED))),
    }
}

/// Reads the value of an optional field that is present.
pub fn read_some<'de: 'a, 'a, D: Deserializer<'de>, T: Field<'a>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    read(deserializer).map(Some)
}

/// Writes a value.
pub fn write<'a, S: Serializer, T: Field<'a>>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    let mut json = Vec::with_capacity(32);
    value.write(&mut json);
    let json: &RawValue = serde_json::from_slice(&json).map_err(ser::Error::custom)?;
    json.serialize(serializer)
}
