//! What a rule does to the size of what it matches, and what that saves.

use std::borrow::Cow;

use weighbridge_json::Str;
use weighbridge_record::{Record, Saving, Usd};

use super::filters::Filter;

/// The article's ratio. It is used only where a size in tokens must be set against one in characters.
const CHARS_PER_TOKEN: u64 = 4;

/// How a rule shrinks what it matches.
pub enum Effect {
    /// It removes this share.
    Rate(f64),
    /// It keeps this many lines.
    Cap(u64),
    /// It leaves this many tokens.
    Size(u64),
    /// It leaves what this program prints.
    Filter(Box<Filter>),
}

/// How far a rule's saving may be from its figure. Each is a share from 0 to 1.
#[derive(Clone, Copy, Default)]
pub struct Range {
    /// What is removed at the low end.
    pub rate_low: Option<f64>,
    /// What is removed at the high end.
    pub rate_high: Option<f64>,
    /// The calls after which, at the low end, the agent goes back for what was cut.
    pub redone: Option<f64>,
}

impl Range {
    /// Gives `saving` its ends. A call that is redone saves nothing, and costs one more request: if half
    /// are, a saving of $0.30 where a request costs $0.04 has a low end of 0.15 - 0.02 = $0.13.
    pub fn apply(self, saving: &mut Saving, record: &Record) {
        saving.net_low_usd = self.rate_low.map(|rate| saving.usd.scaled(rate));
        saving.net_high_usd = self.rate_high.map(|rate| saving.usd.scaled(rate));
        if let Some(redone) = self.redone {
            let lost = saving.low().max(Usd::ZERO) + record.turn_usd.unwrap_or_default();
            saving.net_low_usd = Some(saving.low() - lost.scaled(redone));
            saving.net_high_usd = Some(saving.high());
        }
    }
}

/// What an effect works on: a call's result, or the whole of another record.
struct Content {
    chars: u64,
    tokens: u64,
    usd: Usd,
}

impl Content {
    fn of(record: &Record) -> Content {
        if record.is_call() {
            Content {
                chars: record.result_chars.unwrap_or(0),
                tokens: record.result_tokens.unwrap_or(0),
                usd: record.result_usd.unwrap_or_default(),
            }
        } else {
            Content {
                chars: record.chars.unwrap_or(0),
                tokens: record.tokens.unwrap_or(0),
                usd: record.usd.unwrap_or_default(),
            }
        }
    }
}

/// The text of a call's result or of other content, unless it was dropped.
pub fn text_of<'a>(record: &Record<'a>) -> Option<Cow<'a, str>> {
    let json = if record.is_call() { record.result } else { record.text };
    Some(Str::of(json?.0)?.text())
}

/// The shares that an effect removes. They differ for an image, which has tokens and no characters, and are
/// below zero where a filter adds text.
struct Cut {
    of_chars: f64,
    of_cost: f64,
}

impl Cut {
    fn even(share: f64) -> Cut {
        Cut { of_chars: share, of_cost: share }
    }

    /// What `filter` removes from the record's text. Images stay as they are.
    fn measured(filter: &mut Filter, record: &Record, content: &Content) -> Option<Cut> {
        let Some(text) = text_of(record) else {
            if record.known_lines().is_some_and(|lines| lines > 0) {
                filter.note_fault(super::NO_TEXT);
            }
            return None;
        };
        let chars = text.chars().count() as f64;
        if text.is_empty() {
            return None;
        }
        let removed = chars - filter.measure(&text)? as f64;
        let text_share_of_cost = if record.images.is_some_and(|images| images > 0) {
            (chars / (content.tokens.max(1) * CHARS_PER_TOKEN) as f64).min(1.0)
        } else {
            1.0
        };
        Some(Cut {
            of_chars: removed / chars.max(content.chars as f64),
            of_cost: removed / chars * text_share_of_cost,
        })
    }
}

/// The share of `size` that goes when only `kept` may stay.
fn share_beyond(size: u64, kept: u64) -> f64 {
    size.saturating_sub(kept) as f64 / size.max(1) as f64
}

impl Effect {
    /// What the effect saves on a record. `None` if it leaves the record alone.
    ///
    /// `Cap(50)` on a result of 200 lines that cost $0.40 removes three quarters, and saves $0.30.
    pub fn saving(&mut self, record: &Record) -> Option<Saving<'static>> {
        let content = Content::of(record);
        let cut = match self {
            Effect::Rate(rate) => Cut::even(*rate),
            Effect::Cap(lines) => Cut::even(share_beyond(record.known_lines()?, *lines)),
            Effect::Size(tokens) => Cut {
                of_chars: share_beyond(content.chars, *tokens * CHARS_PER_TOKEN),
                of_cost: share_beyond(content.tokens, *tokens),
            },
            Effect::Filter(filter) => Cut::measured(filter, record, &content)?,
        };
        if cut.of_chars == 0.0 && cut.of_cost == 0.0 {
            return None;
        }
        let saved_usd = content.usd.scaled(cut.of_cost.max(0.0));
        let added_usd = content.usd.scaled((-cut.of_cost).max(0.0));
        Some(Saving {
            calls: record.is_call().into(),
            chars: content.chars,
            usd: content.usd,
            saved_chars: (content.chars as f64 * cut.of_chars.max(0.0)).round() as u64,
            saved_usd,
            net_usd: saved_usd - added_usd,
            ..Saving::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_saves_only_the_lines_beyond_it() {
        let mut record = Record::default();
        record.lines = Some(200);
        record.chars = Some(1000);
        assert_eq!(Effect::Cap(50).saving(&record).unwrap().saved_chars, 750);
        assert_eq!(Effect::Cap(200).saving(&record), None);
    }
}
