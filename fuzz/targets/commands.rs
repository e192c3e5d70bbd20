//! Any command gets a family.
#![no_main]

use weighbridge_fuzz::CLASSIFIER;
use weighbridge_record::{Json, Record};

libfuzzer_sys::fuzz_target!(|command: &str| {
    let input = serde_json::json!({"command": command}).to_string();
    let mut record = Record::default();
    record.tool = Some("Bash".into());
    record.input = Some(Json(&input));
    CLASSIFIER.classify(&mut record);
    assert!(record.family.is_some_and(|family| !family.is_empty()));
});
