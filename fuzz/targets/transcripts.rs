//! Any bytes give records that are valid JSON, with ids of their own and no cost below zero.
#![no_main]

use weighbridge_fuzz::{PRICES, file_of};
use weighbridge_pair::{Job, Options, each_record};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = Options {
        paths: vec![file_of(bytes)],
        quiet: true,
        threads: 1.try_into().ok(),
        ..Options::default()
    };
    let mut ids = std::collections::HashSet::new();
    let _ = each_record(&options, &PRICES, Job::default(), &mut |record| {
        let mut line = Vec::new();
        record.write_line(&mut line);
        serde_json::from_slice::<&serde_json::value::RawValue>(&line).unwrap();
        assert!(record.usd.is_none_or(|usd| usd.0 >= 0));
        let id = record.id.as_deref().unwrap().to_owned();
        assert!(ids.insert(id), "an id is repeated");
        Ok(())
    });
});
