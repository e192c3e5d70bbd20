//! Reads a command line without running it: its words, its programs' operands, and the files that it changes.

#![warn(missing_docs)]

pub mod edits;
pub mod lexer;
pub mod operands;
pub mod script;
pub mod words;
