//! Turns a shape's characters into tokens, by what a window's first request was counted as.

use weighbridge_transcripts::Shape;

use crate::{EntryId, Estimate, Tokenizer};

/// About how many characters of ordinary text make a token.
const CHARS_PER_TOKEN: u64 = 3;
/// A prompt holds something that was not logged if it is over this many times its estimate,
const LARGEST_ESTIMATE_FACTOR: f64 = 1.25;
/// and also over this many tokens for each character.
const LARGEST_DENSITY: f64 = 0.36;

/// The size of some content, in two ways.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    /// In characters. Images and dense text, such as Chinese, count as the ordinary text that would cost as much.
    pub length: u64,
    pub estimated_tokens: u64,
}

impl Extent {
    pub fn of(estimate: &Estimate, tokenizer: Tokenizer) -> Self {
        let estimated_tokens = estimate.tokens(tokenizer);
        // The length must not depend on the model, or a change of model would look like a change of shape.
        let tokens = estimate.tokens(Tokenizer::default());
        let chars = u64::from(estimate.chars);
        Extent {
            length: if tokens * 2 <= chars { chars } else { tokens * CHARS_PER_TOKEN },
            estimated_tokens,
        }
    }

    pub fn sum<'a>(estimates: impl Iterator<Item = &'a Estimate>, tokenizer: Tokenizer) -> Self {
        let mut sum = Extent::default();
        for extent in estimates.map(|estimate| Extent::of(estimate, tokenizer)) {
            sum.length += extent.length;
            sum.estimated_tokens += extent.estimated_tokens;
        }
        sum
    }
}

/// A window's first request, against which a shape is measured.
#[derive(Clone, Copy)]
pub(super) struct Opening {
    pub prompt: u64,
    pub tokenizer: Tokenizer,
    /// The messages that it carried.
    pub content: Extent,
    /// Their entries have lower ids than this.
    pub end: EntryId,
}

/// How a shape's characters turn into tokens.
#[derive(Clone, Copy)]
pub struct Scale {
    pub(super) tokens_per_char: f64,
    /// The shape and the messages account for the whole first request, whose count therefore gave the scale.
    pub(super) is_calibrated: bool,
}

impl Scale {
    /// The estimate was fitted on tools' output, not on schemas, so a real count is used where there is one.
    ///
    /// Say that a shape of 24,000 characters and messages of 6,000 are estimated at 11,000 tokens in all.
    /// A first request of 10,000 gives a third of a token for each character. One of 40,000 must hold more
    /// than was logged, so the shape's own estimate stands.
    pub(super) fn of(shape: &Shape, opening: Opening) -> Self {
        let estimates = shape.tools.iter().map(|tool| &tool.estimate).chain([&shape.system]);
        let own = Extent::sum(estimates, opening.tokenizer);
        let length = (own.length + opening.content.length) as f64;
        let estimate = (own.estimated_tokens + opening.content.estimated_tokens) as f64;
        let largest = (estimate * LARGEST_ESTIMATE_FACTOR).max(length * LARGEST_DENSITY);
        let is_whole = shape.system.chars > 0 && !shape.tools.is_empty();
        let prompt = opening.prompt as f64;
        if prompt <= estimate || (is_whole && prompt <= largest) {
            return Scale { tokens_per_char: prompt / length, is_calibrated: true };
        }
        Scale { tokens_per_char: own.estimated_tokens as f64 / own.length as f64, is_calibrated: false }
    }

    pub fn tokens(self, length: u64) -> u64 {
        (length as f64 * self.tokens_per_char).round() as u64
    }
}
