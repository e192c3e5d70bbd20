//! What a model's name tells: its price, its tokenizer, and what it does with thinking.

use std::sync::Arc;

use foldhash::HashMap;
use weighbridge_transcripts::Tokenizer;

use crate::names::{Version, claude_version, plain_name};
use crate::prices::{Prices, Schedule};

const NEW_TOKENIZER_FROM: Version = Version { major: 4, minor: 7 };
const OPUS_KEEPS_THINKING_FROM: Version = Version { major: 4, minor: 5 };
const OTHERS_KEEP_THINKING_FROM: Version = Version { major: 4, minor: 6 };

/// How the names start of the models whose text is sized with GPT's tokenizer.
const SIZED_AS_GPT: [&str; 5] = ["gpt", "codex", "o3", "o4", "gemini"];

/// The tokenizer of the model with this name.
pub fn tokenizer_of(model: &str) -> Tokenizer {
    let name = plain_name(model);
    match claude_version(&name) {
        Some(version) if version < NEW_TOKENIZER_FROM => Tokenizer::Claude3,
        Some(_) => Tokenizer::Claude47,
        None if SIZED_AS_GPT.iter().any(|start| name.starts_with(start)) => Tokenizer::Gpt,
        None => Tokenizer::Claude3,
    }
}

/// About how many tokens the model `to` makes of text that is one token to the model `from`.
pub fn token_ratio(from: &str, to: &str) -> f64 {
    let relative_size = |model| match tokenizer_of(model) {
        Tokenizer::Claude3 => 1.0,
        Tokenizer::Claude47 => 1.2,
        Tokenizer::Gpt => 0.85,
    };
    relative_size(to) / relative_size(from)
}

/// A model that a transcript names.
pub struct Model {
    /// As it was logged.
    pub name: String,
    /// `None` if the price list does not have it.
    pub(crate) price: Option<Schedule>,
    /// How its text is sized.
    pub(crate) tokenizer: Tokenizer,
    /// Whether its name is that of one of Anthropic's models.
    pub(crate) is_claude: bool,
    /// Whether its thinking stays in the window. Other models drop theirs at the next user turn.
    pub(crate) keeps_thinking: bool,
}

/// Each model met so far.
pub struct Models<'p> {
    prices: &'p Prices,
    known: HashMap<String, Arc<Model>>,
}

impl<'p> Models<'p> {
    /// No models yet. They will be priced from `prices`.
    pub fn new(prices: &'p Prices) -> Self {
        Models { prices, known: HashMap::default() }
    }

    /// The model with this logged name, made once and then shared. An empty name is `unknown`.
    pub fn get(&mut self, name: &str) -> Arc<Model> {
        let name = if name.is_empty() { "unknown" } else { name };
        if let Some(model) = self.known.get(name) {
            return model.clone();
        }
        let plain = plain_name(name);
        let keeps_from =
            if plain.contains("opus") { OPUS_KEEPS_THINKING_FROM } else { OTHERS_KEEP_THINKING_FROM };
        let model = Arc::new(Model {
            name: name.into(),
            price: self.prices.find(name),
            tokenizer: tokenizer_of(name),
            is_claude: claude_version(&plain).is_some(),
            keeps_thinking: claude_version(&plain).is_some_and(|version| version >= keeps_from),
        });
        self.known.insert(name.into(), model.clone());
        model
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tokenizer_changed_with_4_7() {
        assert_eq!(tokenizer_of("claude-3-5-haiku-20241022"), Tokenizer::Claude3);
        assert_eq!(tokenizer_of("claude-opus-4-6"), Tokenizer::Claude3);
        assert_eq!(tokenizer_of("claude-opus-4-7"), Tokenizer::Claude47);
        assert_eq!(tokenizer_of("claude-fable-5"), Tokenizer::Claude47);
    }
}
