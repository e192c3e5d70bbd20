//! Tokens and dollars. Each response logs its prompt's size and what it was billed; the ledger splits
//! both over the things that the request carried. docs/ledger.md has the method.

mod account;
mod estimate;
mod model;
mod prices;
mod request;
mod window;

pub use account::{Account, Bucket, Cost, Part};
pub use estimate::{Estimate, FEATURES, Form, features};
pub use model::{Model, Models, Tokenizer, plain_name};
pub use prices::{BUILT_IN_PRICES, PriceArgs, Prices, Rates};
pub use request::{Request, Usage};
pub use window::{Booked, Class, Entry, EntryId, Piece, Window};
