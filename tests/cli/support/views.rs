//! The two views of one bill: by content and by request.

use weighbridge_record::{Record, Usd};

/// Tokens and dollars.
#[derive(Debug, Default, PartialEq)]
struct Total {
    tokens: u64,
    usd: Usd,
}

/// Sums each view exactly, with no floating point.
#[derive(Default)]
pub struct Views {
    content: Total,
    requests: Total,
}

impl Views {
    pub fn add(&mut self, record: &Record) {
        if !record.is_request() {
            self.content.tokens += record.billed_tokens.unwrap();
            self.content.usd += record.usd.unwrap_or_default();
            return;
        }
        let counts =
            [record.input_tokens, record.cache_write_tokens, record.cache_read_tokens, record.output_tokens];
        self.requests.tokens += counts.into_iter().map(Option::unwrap).sum::<u64>();
        self.requests.usd += record.request_usd.unwrap_or_default();
        let content_counts = [record.billed_tokens, record.tokens, record.chars];
        assert_eq!(content_counts, [None; 3], "{record:?}");
        assert!(record.usd.is_none() && record.tool.is_none() && record.unpriced.is_none(), "{record:?}");
    }

    #[track_caller]
    pub fn assert_equal(&self) {
        assert_eq!(self.requests, self.content);
    }
}

/// Asserts that pair's records have one bill in both views, to the last digit, and that no id repeats.
#[track_caller]
pub fn assert_one_bill(records: &[super::Value]) {
    let dollars = |field: &str| -> Usd {
        records.iter().filter_map(|record| record[field].as_f64()).map(Usd::from_dollars).sum()
    };
    assert_eq!(dollars("request_usd"), dollars("usd"));
    let counts = ["input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens"];
    let tokens: f64 = counts.into_iter().map(|count| super::sum(records, count)).sum();
    assert_eq!(tokens, super::sum(records, "billed_tokens"));
    let ids: std::collections::HashSet<_> = records.iter().map(|record| record["id"].as_str()).collect();
    assert_eq!(ids.len(), records.len());
}
