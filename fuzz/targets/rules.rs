//! Any rule file is refused with a message, or can be applied.
#![no_main]

use clap::Parser;
use weighbridge_fuzz::{PRICES, file_of};
use weighbridge_intercept::{Args, Interceptor};
use weighbridge_record::{Json, Record, Step};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut options = Args::parse_from(["intercept"]).options;
    options.rules = vec![file_of(bytes)];
    // A rule that looks ahead has a filter, and random bytes must never be run as a command.
    if let Ok(mut interceptor) = Interceptor::new(&options, &PRICES)
        && !interceptor.looks_ahead()
    {
        let mut record = Record::default();
        record.tool = Some("Bash".into());
        record.input = Some(Json(r#"{"command":"ls"}"#));
        record.lines = Some(100);
        record.result_chars = Some(1000);
        interceptor.intercept(&mut record);
    }
});
