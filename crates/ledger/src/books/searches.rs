//! Finds the calls that a response's search fees belong to.

use weighbridge_record::tools;

use super::context::Context;
use crate::{EntryId, Piece, Request};

impl Context {
    /// The search calls among the blocks of `request`'s response, if it was billed for any.
    pub(super) fn search_calls(&mut self, request: &Request, blocks: &[Piece]) -> Vec<EntryId> {
        let mut calls = Vec::new();
        if request.passes().all(|pass| pass.web_searches == 0) {
            return calls;
        }
        for block in blocks {
            let call = self.window.get(block.entry).and_then(|entry| entry.content.call.as_ref());
            if call.is_some_and(|call| call.tool == tools::WEB_SEARCH) && !calls.contains(&block.entry) {
                calls.push(block.entry);
            }
        }
        calls
    }
}
