//! Any command gets a family.
#![no_main]

use weighbridge_fuzz::CLASSIFIER;
use weighbridge_record::{Json, Record};

libfuzzer_sys::fuzz_target!(|command: &str| {
    let (input, mut record) = (serde_json::json!({"command": command}).to_string(), Record::default());
    (record.tool, record.input) = (Some("Bash".into()), Some(Json(&input)));
    CLASSIFIER.classify(&mut record);
    assert!(record.family.is_some_and(|family| !family.is_empty()));
});
