//! Tokens and dollars. Each response logs its prompt's size and what it was billed; the ledger splits
//! both over the things that the request carried. docs/ledger.md has the method.

#![warn(missing_docs)]

mod account;
mod agent_priced;
mod books;
mod logged_cost;
mod model;
pub mod moment;
mod names;
mod period;
mod prices;
mod request;
mod window;

pub use account::{Cost, Part};
pub use books::{
    BilledRequest, Done, FileNotes, Finished, Item, Ledger, Meeting, Memory, Missed, Notes, Standing,
};
pub use model::{token_ratio, tokenizer_of};
pub use names::plain_name;
pub use period::Period;
pub use prices::{
    BUILT_IN_PRICES, DayTariff, Dollars, PriceArgs, Pricer, Prices, Rates, Tariff, price_file_as_toml,
};
pub use window::Held;

use account::{Account, Bucket};
use model::Model;
use request::Request;
use weighbridge_transcripts::{Estimate, Tokenizer, Usage};
use window::{Class, Entry, EntryId, Piece, Window};
