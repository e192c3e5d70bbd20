//! Tokens and dollars. Each response logs its prompt's size and what it was billed; the ledger splits
//! both over the things that the request carried. docs/ledger.md has the method.

mod account;
mod books;
mod model;
mod period;
mod prices;
mod request;
mod window;

pub use account::{Account, Bucket, Cost, Part};
pub use books::{Finished, Item, Ledger};
pub use model::{Model, Models, plain_name, tokenizer_of};
pub use period::Period;
pub use prices::{BUILT_IN_PRICES, PriceArgs, Prices, Rates};
pub use request::Request;
use weighbridge_transcripts::{Estimate, Tokenizer, Usage};
pub use window::{Booked, Class, Entry, EntryId, Piece, Window};
