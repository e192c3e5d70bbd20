//! Spotify's shunt plugin: its rule, its notices and its claims, for the replay and the live hook alike.

pub mod claims;
pub mod command;
mod notice;

pub use notice::Denial;
