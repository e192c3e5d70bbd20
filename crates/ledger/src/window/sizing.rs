//! Turns estimates and a known total into sizes that add up to that total.

use std::ops::RangeInclusive;

use crate::account::Size;
use crate::{Class, EntryId, Estimate, Tokenizer};

/// Tokens that the API or the agent may add around content without logging them.
const WRAPPING: u64 = 120;
/// Nine estimates in ten are nearer than this.
const USUAL_ERROR_PERCENT: u64 = 15;
/// Opaque content, such as a PDF, may be this many times its estimate.
const LARGEST_OPAQUE_FACTOR: u64 = 10;

/// Something on its way into the window: a prompt, a block of a response, a call's result.
#[derive(Clone, Copy)]
pub struct Piece {
    /// The entry that pays for it. A call's input and its result are two pieces of one entry.
    pub entry: EntryId,
    /// What kind of content it is.
    pub class: Class,
    /// Its size as judged from its text, until a request's usage tells better.
    pub estimate: Estimate,
}

/// A piece that no request has carried yet, with its size so far.
pub(super) struct Incoming {
    pub piece: Piece,
    /// The size that its record will show.
    pub size: Size,
    /// The tokens that it takes in the window. Less than its size when estimates overshoot the prompt.
    pub room: u64,
    /// The window's growth does not change its size: an output count gave that, or it has left.
    pub fixed: bool,
    /// It was generated under a placeholder output count, so the growth beside it measures nothing.
    pub unsure: bool,
}

impl Incoming {
    pub fn estimated(piece: Piece, tokenizer: Tokenizer) -> Self {
        let tokens = piece.estimate.tokens(tokenizer);
        Incoming { piece, size: Size { tokens, measured: false }, room: tokens, fixed: false, unsure: false }
    }

    /// Whether the window's growth may still change its size.
    pub fn is_adjustable(&self) -> bool {
        !self.fixed
    }

    pub fn is_thinking(&self) -> bool {
        self.piece.class == Class::Thinking
    }
}

/// The room that all the pieces take.
pub(super) fn total_room(pieces: &[Incoming]) -> u64 {
    room_of(pieces, |_| true)
}

/// The room that the chosen pieces take.
pub(super) fn room_of(pieces: &[Incoming], is_chosen: impl Fn(&Incoming) -> bool) -> u64 {
    pieces.iter().filter(|incoming| is_chosen(incoming)).map(|incoming| incoming.room).sum()
}

/// Shares out exactly `total` as the room of the chosen pieces, in proportion to the room that they have,
/// or evenly if they have none. The last takes what rounding leaves: 100 over three is 33, 33 and 34.
pub(super) fn share(pieces: &mut [Incoming], total: u64, is_chosen: impl Fn(&Incoming) -> bool) {
    if room_of(pieces, &is_chosen) == 0 {
        for incoming in pieces.iter_mut().filter(|incoming| is_chosen(incoming)) {
            incoming.room = 1;
        }
    }
    let mut weight_left = room_of(pieces, &is_chosen);
    let mut tokens_left = total;
    for incoming in pieces.iter_mut().filter(|incoming| is_chosen(incoming)) {
        let weight = incoming.room;
        incoming.room = if weight == weight_left {
            tokens_left
        } else {
            (tokens_left as f64 * weight as f64 / weight_left as f64) as u64
        };
        tokens_left -= incoming.room;
        weight_left -= weight;
    }
}

/// The room that the adjustable pieces can plausibly take: from half their estimate to one and a half times
/// it. The bound of 0.6 tokens a character covers text unlike any that the estimate was fitted on.
fn plausible_room(pieces: &[Incoming]) -> RangeInclusive<u64> {
    let estimate = room_of(pieces, Incoming::is_adjustable);
    let adjustable = pieces.iter().filter(|incoming| incoming.is_adjustable());
    let chars: u64 = adjustable.map(|incoming| u64::from(incoming.piece.estimate.chars)).sum();
    let least = (estimate / 2).saturating_sub(WRAPPING / 4);
    let most = (estimate * 3 / 2).max(chars * 6 / 10) + WRAPPING;
    least..=most
}

/// Gives a response's thinking blocks the API's count of their tokens, in equal shares.
/// Zero is no count: some gateways log it whatever the model thought.
pub fn count_thinking(blocks: &mut [Piece], tokens: u64) {
    if tokens == 0 {
        return;
    }
    let mut blocks_left = blocks.iter().filter(|piece| piece.class == Class::Thinking).count() as u32;
    let mut tokens_left = u32::try_from(tokens).unwrap_or(u32::MAX);
    for piece in blocks.iter_mut().filter(|piece| piece.class == Class::Thinking) {
        let share = tokens_left / blocks_left;
        piece.estimate = Estimate::counted(share);
        tokens_left -= share;
        blocks_left -= 1;
    }
}

/// Splits a response's output count over its blocks, and returns the part that no block explains.
///
/// With two blocks, estimated at 100 and 300 tokens:
///
/// | Output | The first block is | Their room | Returned | Why |
/// |--:|---|---|--:|---|
/// | 480 | anything | 120, 360 | 0 | near the estimates, so in proportion |
/// | 2,000 | thinking | 1,700, 300 | 0 | thinking is billed in full, but logged in part or not at all |
/// | 480 | thinking, counted by the API | 100, 380 | 0 | the count stands |
/// | 2,000 | text | 100, 300 | 1,600 | too much to be theirs |
pub(super) fn split_output(blocks: &mut [Incoming], output: u64) -> u64 {
    let estimate = total_room(blocks);
    let thinking = room_of(blocks, Incoming::is_thinking);
    let is_visible = |incoming: &Incoming| !incoming.is_thinking();
    let is_counted = blocks.iter().any(|incoming| incoming.piece.estimate.counted);
    if is_counted && thinking <= output && blocks.iter().any(is_visible) {
        if output <= plausible_room(blocks).end() + WRAPPING {
            share(blocks, output - thinking, is_visible);
        }
        return output - total_room(blocks);
    }
    // Thinking that has text may be all there, so it takes a clear excess to show that some is hidden.
    let most_without_hidden_thinking = if thinking == 0 { estimate } else { estimate * 5 / 4 };
    if blocks.iter().any(Incoming::is_thinking) && output > most_without_hidden_thinking {
        let visible = estimate - thinking;
        share(blocks, output - visible, Incoming::is_thinking);
    } else if !blocks.is_empty() && output <= plausible_room(blocks).end() + WRAPPING {
        share(blocks, output, |_| true);
    }
    output - total_room(blocks)
}

/// Splits the window's growth over the adjustable pieces if it can be theirs, and returns whether it was.
///
/// `is_exact` says that the output count before the growth was final. Otherwise the growth may hide
/// anything, so it may only correct the estimates by their usual error, and they stay estimates.
///
/// With two results, estimated at 250 and 750 tokens:
///
/// | Growth | Case | Their sizes | Why |
/// |--:|---|---|---|
/// | 1,200 | exact | 300, 900 | within the plausible 470 to 1,620 |
/// | 1,200 | not exact | unchanged | outside 850 to 1,150 |
/// | 5,000 | exact | unchanged | too much to be theirs |
/// | 5,000 | the second is opaque | 250, 4,750 | its estimate was only a rough idea |
pub(super) fn split_growth(pieces: &mut [Incoming], growth: u64, is_exact: bool) -> bool {
    let is_opaque = |incoming: &Incoming| incoming.is_adjustable() && incoming.piece.estimate.opaque;
    let estimate = room_of(pieces, Incoming::is_adjustable);
    let opaque = room_of(pieces, is_opaque);
    let visible = estimate - opaque;
    let plausible_with_opaque = visible..=estimate + opaque * LARGEST_OPAQUE_FACTOR;
    let plausible = if is_exact {
        plausible_room(pieces)
    } else {
        let error = estimate * USUAL_ERROR_PERCENT / 100;
        estimate - error..=estimate + error
    };
    if opaque > 0 && plausible_with_opaque.contains(&growth) {
        share(pieces, growth - visible, is_opaque);
    } else if estimate > 0 && plausible.contains(&growth) {
        share(pieces, growth, Incoming::is_adjustable);
    } else {
        return false;
    }
    for incoming in pieces.iter_mut().filter(|incoming| incoming.is_adjustable()) {
        incoming.size = Size { tokens: incoming.room, measured: is_exact };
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
