//! What a model's name tells: its price, its tokenizer, and what it does with thinking.

use std::sync::Arc;

use foldhash::HashMap;
use weighbridge_transcripts::Tokenizer;

use crate::prices::{Price, Prices};

/// A Claude's version: 4.7 has a `major` of 4 and a `minor` of 7.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Version {
    major: u32,
    minor: u32,
}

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

/// A model that a transcript names.
pub struct Model {
    /// As it was logged.
    pub name: String,
    /// `None` if the price list does not have it.
    pub(crate) price: Option<Price>,
    /// How its text is sized.
    pub(crate) tokenizer: Tokenizer,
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
            price: self.prices.find(name).cloned(),
            tokenizer: tokenizer_of(name),
            keeps_thinking: claude_version(&plain).is_some_and(|version| version >= keeps_from),
        });
        self.known.insert(name.into(), model.clone());
        model
    }
}

/// A Claude without a number, such as a preview, counts as new.
fn claude_version(plain: &str) -> Option<Version> {
    let mut numbers = plain.strip_prefix("claude-")?.split('-').filter_map(|part| part.parse().ok());
    let major = numbers.next().unwrap_or(u32::MAX);
    let minor = numbers.next().unwrap_or(0);
    Some(Version { major, minor })
}

/// The name without its date, `[1m]`, `-thinking`, or a gateway's, Bedrock's or Vertex's decorations.
///
/// `us.anthropic.claude-sonnet-4-5-20250929-v1:0` gives `claude-sonnet-4-5`.
pub fn plain_name(model: &str) -> String {
    let lower = model.to_lowercase();
    let mut name = lower.rsplit('/').next().unwrap_or_default();
    name = name.rsplit("anthropic.").next().unwrap_or_default();
    name = name.split(['@', '[']).next().unwrap_or_default();
    // Endings come off from the outside in, and `-thinking` can stand on either side of a date.
    let endings: &[&str] = if lower.contains("claude") {
        &["-thinking", "-v#:#", "-v#", "-########", "-####-##-##", "-thinking", "-latest", "-0"]
    } else {
        // Another maker's `-v3` or `-latest` is a model of its own.
        &["-thinking", "-########", "-####-##-##", "-thinking"]
    };
    for ending in endings {
        name = without_ending(name, ending);
    }
    // Gateways write `claude-sonnet-4.5`.
    if name.starts_with("claude-") { name.replace('.', "-") } else { name.into() }
}

/// `name` without `ending`, if it has it. A `#` in the ending stands for any digit.
fn without_ending<'a>(name: &'a str, ending: &str) -> &'a str {
    let Some(start) = name.len().checked_sub(ending.len()) else { return name };
    let fits = |(wanted, &found): (u8, &u8)| wanted == found || (wanted == b'#' && found.is_ascii_digit());
    if ending.bytes().zip(&name.as_bytes()[start..]).all(fits) { &name[..start] } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decorations_go_and_versions_stay() {
        for name in [
            "claude-sonnet-4-5-20250929",
            "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "claude-sonnet-4-5@20250929",
            "claude-sonnet-4-5-20250929[1m]",
            "claude-sonnet-4-5-thinking",
            "claude-sonnet-4-5-latest",
            "anthropic/claude-sonnet-4.5",
            "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-sonnet-4-5-v1",
        ] {
            assert_eq!(plain_name(name), "claude-sonnet-4-5", "{name}");
        }
        assert_eq!(plain_name("deepseek-v3"), "deepseek-v3");
    }

    #[test]
    fn the_tokenizer_changed_with_4_7() {
        assert_eq!(tokenizer_of("claude-3-5-haiku-20241022"), Tokenizer::Claude3);
        assert_eq!(tokenizer_of("claude-opus-4-6"), Tokenizer::Claude3);
        assert_eq!(tokenizer_of("claude-opus-4-7"), Tokenizer::Claude47);
        assert_eq!(tokenizer_of("claude-fable-5"), Tokenizer::Claude47);
    }
}
