//! Turns estimates and a known total into sizes that add up to that total.

use crate::account::Size;
use crate::{Class, EntryId, Estimate, Tokenizer};

/// Tokens that the API or the agent may add around content without logging them.
const WRAPPING: u64 = 120;
/// Nine estimates in ten are nearer than this.
const USUAL_ERROR_PERCENT: u64 = 15;

/// Something on its way into the window.
#[derive(Clone, Copy)]
pub struct Piece {
    pub entry: EntryId,
    pub class: Class,
    pub estimate: Estimate,
}

/// A piece with its size so far.
pub(crate) struct Incoming {
    pub piece: Piece,
    pub size: Size,
    /// What it takes in the window. Less than its size when estimates overshoot the prompt.
    pub room: u64,
    /// The size comes from an output count, so the window's growth does not change it.
    pub fixed: bool,
    /// It was generated under a placeholder count, so the growth beside it measures nothing.
    pub unsure: bool,
}

impl Incoming {
    pub fn estimated(piece: Piece, tokenizer: Tokenizer) -> Self {
        let tokens = piece.estimate.tokens(tokenizer);
        Incoming { piece, size: Size { tokens, measured: false }, room: tokens, fixed: false, unsure: false }
    }
}

pub(crate) fn room_of(pieces: &[Incoming], which: impl Fn(&Incoming) -> bool) -> u64 {
    pieces.iter().filter(|sized| which(sized)).map(|sized| sized.room).sum()
}

/// Shares out exactly `total` as the room of some pieces, in proportion to the room they have.
pub(crate) fn share(pieces: &mut [Incoming], total: u64, which: impl Fn(&Incoming) -> bool) {
    let even = u64::from(room_of(pieces, &which) == 0);
    let mut weights: u64 = pieces.iter().filter(|sized| which(sized)).map(|sized| sized.room + even).sum();
    let mut left = total;
    for sized in pieces.iter_mut().filter(|sized| which(sized)) {
        let weight = sized.room + even;
        sized.room =
            if weight == weights { left } else { (left as f64 * weight as f64 / weights as f64) as u64 };
        (left, weights) = (left - sized.room, weights - weight);
    }
}

/// The least and the most that the open pieces can plausibly take. The bounds in characters cover text
/// unlike any that the estimate was fitted on.
pub(crate) fn plausible(pieces: &[Incoming]) -> (u64, u64) {
    let estimate = room_of(pieces, |sized| !sized.fixed);
    let chars: u64 =
        pieces.iter().filter(|sized| !sized.fixed).map(|sized| u64::from(sized.piece.estimate.chars)).sum();
    ((estimate / 2).saturating_sub(WRAPPING / 4), (estimate * 3 / 2).max(chars * 6 / 10) + WRAPPING)
}

/// Splits a response's output count over its blocks, and returns the part that no block explains.
pub(crate) fn split_output(blocks: &mut [Incoming], output: u64) -> u64 {
    let is_thinking = |sized: &Incoming| sized.piece.class == Class::Thinking;
    let (all, thought) = (room_of(blocks, |_| true), room_of(blocks, is_thinking));
    if blocks.iter().any(is_thinking) && output > if thought == 0 { all } else { all * 5 / 4 } {
        // Thinking is billed in full but logged as a summary or not at all.
        share(blocks, output - (all - thought), is_thinking);
    } else if !blocks.is_empty() && output <= plausible(blocks).1 + WRAPPING {
        share(blocks, output, |_| true);
    }
    output - room_of(blocks, |_| true)
}

/// Splits the window's growth over the open pieces if it can be theirs. Returns whether it was. Unless the
/// output count before it was exact, the growth may hide anything, and may only correct the estimates by
/// their usual error.
pub(crate) fn split_growth(pieces: &mut [Incoming], growth: u64, is_exact: bool) -> bool {
    let is_open = |sized: &Incoming| !sized.fixed;
    let is_opaque = |sized: &Incoming| !sized.fixed && sized.piece.estimate.opaque;
    let (all, opaque) = (room_of(pieces, is_open), room_of(pieces, is_opaque));
    let error = all * USUAL_ERROR_PERCENT / 100;
    let (least, most) = if is_exact { plausible(pieces) } else { (all - error, all + error) };
    if opaque > 0 && (all - opaque..=all + opaque * 10).contains(&growth) {
        share(pieces, growth - (all - opaque), is_opaque);
    } else if all > 0 && (least..=most).contains(&growth) {
        share(pieces, growth, is_open);
    } else {
        return false;
    }
    for sized in pieces.iter_mut().filter(|sized| !sized.fixed) {
        sized.size = Size { tokens: sized.room, measured: is_exact };
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn incoming(class: Class, estimate: Estimate) -> Incoming {
        Incoming::estimated(Piece { entry: 0, class, estimate }, Tokenizer::default())
    }

    fn text(tokens: u32) -> Incoming {
        incoming(Class::Other, Estimate::about(tokens))
    }

    fn rooms(pieces: &[Incoming]) -> Vec<u64> {
        pieces.iter().map(|incoming| incoming.room).collect()
    }

    #[test]
    fn shares_add_up_exactly_and_are_even_without_estimates() {
        let mut pieces = [text(0), text(0), text(0)];
        share(&mut pieces, 100, |_| true);
        assert_eq!(rooms(&pieces), [33, 33, 34]);
    }

    #[test]
    fn output_is_split_in_proportion() {
        let mut blocks = [text(100), text(300)];
        assert_eq!(split_output(&mut blocks, 480), 0);
        assert_eq!(rooms(&blocks), [120, 360]);
    }

    #[test]
    fn thinking_takes_the_output_that_visible_blocks_do_not_explain() {
        let mut blocks = [incoming(Class::Thinking, Estimate::about(100)), text(300)];
        assert_eq!(split_output(&mut blocks, 2000), 0);
        assert_eq!(rooms(&blocks), [1700, 300]);
    }

    #[test]
    fn implausible_output_is_left_unexplained() {
        let mut blocks = [text(100), text(300)];
        assert_eq!(split_output(&mut blocks, 2000), 1600);
        assert_eq!(rooms(&blocks), [100, 300]);
    }

    #[test]
    fn growth_is_accepted_up_to_its_bounds_and_no_further() {
        for (is_exact, least, most) in [(true, 470, 1620), (false, 850, 1150)] {
            for growth in [least - 1, least, most, most + 1] {
                let mut pieces = [text(1000)];
                let fits = (least..=most).contains(&growth);
                assert_eq!(split_growth(&mut pieces, growth, is_exact), fits, "{growth}");
                assert_eq!(pieces[0].size.tokens, if fits { growth } else { 1000 });
                assert_eq!(pieces[0].size.measured, fits && is_exact);
            }
        }
    }

    #[test]
    fn opaque_content_takes_the_growth_that_text_does_not_explain() {
        let mut pieces = [text(250), incoming(Class::Result, Estimate::opaque(750))];
        assert!(split_growth(&mut pieces, 5000, true));
        assert_eq!(rooms(&pieces), [250, 4750]);
    }

    #[test]
    fn growth_does_not_resize_what_an_output_count_sized() {
        let mut pieces = [Incoming { fixed: true, ..text(50) }, text(250), text(750)];
        assert!(split_growth(&mut pieces, 1200, true));
        assert_eq!(rooms(&pieces), [50, 300, 900]);
    }
}
