//! Spotify's shunt plugin: its rule, its notices and its claims, for the replay and the live hook alike.
//!
//! shunt hooks Claude Code's Read and Bash tools. It finds the file that a call would print ([`command`]),
//! and denies the call if that file is long ([`rule`]), with a notice that gives the length ([`Denial`]).

#![warn(missing_docs)]

pub mod claims;
pub mod command;
mod notice;
pub mod rule;

pub use notice::Denial;
