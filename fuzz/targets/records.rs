//! Any bytes go through the three later stages and every renderer.
#![no_main]

use std::sync::{LazyLock, Mutex};

use clap::Parser;
use weighbridge_aggregate::{Aggregator, Args, Ids};
use weighbridge_fuzz::{CLASSIFIER, PRICES, file_of};
use weighbridge_intercept::Interceptor;

const FORMATS: [&str; 7] = ["table", "html", "json", "csv", "markdown", "folded", "table --by=week,model"];

static INTERCEPTOR: LazyLock<Mutex<Interceptor>> = LazyLock::new(|| {
    let args = weighbridge_intercept::Args::parse_from(["intercept"]);
    Mutex::new(Interceptor::new(&args.options, &PRICES).unwrap())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The length picks the options, so that every byte is left for the records.
    let format = FORMATS[bytes.len() % FORMATS.len()];
    let args = Args::parse_from(format!("aggregate -o /dev/null -f {format}").split(' '));
    let mut aggregator = Aggregator::new(&args.options, &args.output, Ids::MayRepeat).unwrap();
    let status = weighbridge_record::read_entries(&[file_of(bytes)], |mut entry, _| {
        if let weighbridge_record::Entry::Record(record) = &mut entry
            && bytes.len().is_multiple_of(2)
        {
            CLASSIFIER.classify(record);
            INTERCEPTOR.lock().unwrap().intercept(record);
        }
        aggregator.add_entry(entry)
    });
    let _ = status.and_then(|status| aggregator.finish(status));
});
