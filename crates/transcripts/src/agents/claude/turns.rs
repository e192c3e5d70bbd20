//! What a stream's other lines tell about the totals that end each turn.

use weighbridge_record::tools;

use super::line::{Entry, Line};
use crate::block::Block;
use crate::totals::TotalsForm;

/// From this version on, a resumed or forked process starts from the count of the one before.
const CARRIES_ON_FROM: [u32; 3] = [2, 1, 300];

/// Whether the totals of this version of Claude Code, such as `2.1.178`, always start from zero.
pub fn counts_from_zero(version: &str) -> bool {
    let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
    numbers.len() == CARRIES_ON_FROM.len() && numbers[..] < CARRIES_ON_FROM[..]
}

/// What has happened in one turn.
#[derive(Default)]
struct Turn {
    has_response: bool,
    has_compaction: bool,
    has_subagent: bool,
}

/// Follows the turns of one file.
#[derive(Default)]
pub struct Turns {
    counts_from_zero: bool,
    /// The process has had a response, in this turn or an earlier one.
    has_worked: bool,
    turn: Turn,
}

impl Turns {
    /// Takes note of a stream's line, and completes it if it has totals.
    pub fn follow(&mut self, line: &mut Line) {
        self.turn.has_subagent |= line.is_sidechain;
        match &mut line.entry {
            Entry::Start { counts_from_zero } => self.counts_from_zero = *counts_from_zero,
            Entry::Message { response: Some(_), blocks } => {
                self.has_worked = true;
                self.turn.has_response = true;
                self.turn.has_subagent |= blocks.iter().any(starts_subagent);
            }
            Entry::Compaction(_) => self.turn.has_compaction = true,
            Entry::Totals(totals) => {
                let TotalsForm::Streamed(totals) = &mut totals.form else { return };
                let turn = std::mem::take(&mut self.turn);
                totals.may_carry_on = !self.counts_from_zero;
                totals.is_only_compaction = turn.has_compaction && !turn.has_response;
                // A process that has nothing of its own to compact was resumed, so its count has history.
                totals.may_hide_cached_requests =
                    turn.has_subagent || (turn.has_compaction && self.has_worked);
            }
            _ => {}
        }
    }
}

fn starts_subagent(block: &Block) -> bool {
    matches!(block, Block::Call(call) if tools::starts_subagent(&call.tool))
}
