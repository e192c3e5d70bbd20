//! The executables, driven through real pipes. One file for each behaviour that users rely on.
#![cfg(unix)]

mod agents;
mod archive;
mod article;
mod budgets;
mod cache;
mod classify;
mod damage;
mod docs;
mod fields;
mod growth;
mod hook;
mod identities;
mod labels;
mod ledger;
mod missing;
mod output;
mod overhead;
mod overlap;
mod pairing;
mod pipe;
mod prices;
mod pricing_afterwards;
mod properties;
mod real_data;
mod reports;
mod request_records;
mod rows;
mod savings;
mod scripts;
mod side_requests;
mod support;
mod turns;
mod usage_shapes;
mod windows;
mod worker;
