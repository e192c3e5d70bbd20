//! Sizes where usage gives none: text from cheap counts, images from their pixels.

use std::ops::AddAssign;

use weighbridge_json::Counts;

/// A family of models that cut text into tokens alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tokenizer {
    /// Claude before 4.7, and models of which nothing is known.
    #[default]
    Claude3,
    /// Claude from 4.7 on.
    Claude47,
    /// OpenAI's models. Gemini borrows this fit.
    Gpt,
}

impl Tokenizer {
    /// Every tokenizer, in the order of the rows of weights.
    pub const ALL: [Tokenizer; 3] = [Tokenizer::Claude3, Tokenizer::Claude47, Tokenizer::Gpt];
}

/// How many terms [`features`] gives.
pub const FEATURES: usize = 13;
const WEIGHTS: [[f32; FEATURES]; 3] = include!("weights.rs");
/// What a call takes beyond its input: for Claude, the median over responses that were a single call.
const CALL_WRAPPER: [u32; 3] = [65, 65, 15];

/// The terms of the linear estimate. The last is the constant.
pub fn features(counts: &Counts) -> [f32; FEATURES] {
    [
        counts.letters,
        counts.letter_runs,
        counts.capitals,
        counts.digits,
        counts.digit_runs,
        counts.marks,
        counts.mark_runs,
        counts.spaces,
        counts.space_runs,
        counts.tabs,
        counts.newlines,
        counts.high_bytes,
        1,
    ]
    .map(|count| count as f32)
}

/// How a text is wrapped when it is sent.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// With no wrapper.
    Plain,
    /// The fit's constant is the cost of this wrapper.
    Result,
    /// As the arguments of a tool call.
    Call,
}

/// A size under each tokenizer: which one applies is known only at the next request.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    tokens: [u32; 3],
    /// The characters of text that it covers.
    pub chars: u32,
    /// The server expands or decrypts it, so the transcript gives only a rough idea.
    pub opaque: bool,
    /// The API counted it, so it is exact.
    pub counted: bool,
}

impl Estimate {
    /// The size of a text with these counts. Any text at all takes at least one token.
    pub fn text(counts: &Counts, form: Form) -> Self {
        let mut terms = features(counts);
        if form != Form::Result {
            terms[FEATURES - 1] = 0.0;
        }
        // The three sums advance together, so that none waits for its own last addition.
        let mut sums = [0.0; 3];
        for (feature, term) in terms.into_iter().enumerate() {
            for (sum, weights) in sums.iter_mut().zip(&WEIGHTS) {
                *sum += weights[feature] * term;
            }
        }
        let tokens = sums.map(|sum: f32| ((sum + 0.5) as u32).max(u32::from(counts.chars > 0)));
        let mut estimate = Estimate { tokens, chars: counts.chars, ..Self::default() };
        if form == Form::Call {
            estimate += Estimate { tokens: CALL_WRAPPER, ..Self::default() };
        }
        estimate
    }

    /// The size of an image of so many pixels.
    pub fn image(width: u64, height: u64) -> Self {
        let older = image_tokens(width, height, 1568, 1568);
        let newer = image_tokens(width, height, 2576, 4784);
        Estimate { tokens: [older, newer, older], ..Self::default() }
    }

    /// The same size under every tokenizer.
    pub fn about(tokens: u32) -> Self {
        Estimate { tokens: [tokens; 3], ..Self::default() }
    }

    /// A rough size for content that the transcript does not show.
    pub fn opaque(tokens: u32) -> Self {
        Estimate { opaque: true, ..Self::about(tokens) }
    }

    /// A size that the API gave.
    pub fn counted(tokens: u32) -> Self {
        Estimate { counted: true, ..Self::about(tokens) }
    }

    /// The size under `tokenizer`.
    pub fn tokens(&self, tokenizer: Tokenizer) -> u64 {
        self.tokens[tokenizer as usize].into()
    }
}

impl AddAssign for Estimate {
    fn add_assign(&mut self, other: Estimate) {
        for (sum, part) in self.tokens.iter_mut().zip(other.tokens) {
            *sum = sum.saturating_add(part);
        }
        self.chars = self.chars.saturating_add(other.chars);
        self.opaque = self.opaque || other.opaque;
    }
}

/// One token per 28-pixel patch, at the largest size that fits both limits.
fn image_tokens(width: u64, height: u64, max_edge: u64, max_tokens: u64) -> u32 {
    let long = width.max(height).max(1);
    let short = width.min(height).max(1);
    let patches = |edge: u64| {
        let short_edge = ((short * edge + long / 2) / long).max(1);
        edge.div_ceil(28) * short_edge.div_ceil(28)
    };
    (1..=long.min(max_edge)).rev().map(patches).find(|&tokens| tokens <= max_tokens).unwrap_or(1) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn images_cost_what_the_vendor_documents() {
        for (width, height, older, newer) in [
            (200, 200, 64, 64),
            (1000, 1000, 1296, 1296),
            (1920, 1080, 1560, 2691),
            (2000, 1500, 1564, 3888),
            (3840, 2160, 1560, 4784),
        ] {
            assert_eq!(Estimate::image(width, height).tokens[..2], [older, newer], "{width}x{height}");
        }
    }
}
