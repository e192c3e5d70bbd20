//! What a model's name tells: its price, its tokenizer, and what it does with thinking.

use std::sync::Arc;

use foldhash::HashMap;
use weighbridge_transcripts::Tokenizer;

use crate::prices::{Price, Prices};

/// The tokenizer of the model with this name.
pub fn tokenizer_of(model: &str) -> Tokenizer {
    let name = plain_name(model);
    match claude_version(&name) {
        Some(version) if version < (4, 7) => Tokenizer::Claude3,
        Some(_) => Tokenizer::Claude47,
        None if ["gpt", "codex", "o3", "o4", "gemini"].iter().any(|maker| name.starts_with(maker)) => {
            Tokenizer::Gpt
        }
        None => Tokenizer::Claude3,
    }
}

pub struct Model {
    /// As it was logged.
    pub name: String,
    pub(crate) price: Option<Price>,
    pub(crate) tokenizer: Tokenizer,
    /// Others drop thinking from the window at the next user turn.
    pub(crate) keeps_thinking: bool,
}

/// Each model met so far.
pub struct Models<'p> {
    prices: &'p Prices,
    known: HashMap<String, Arc<Model>>,
}

impl<'p> Models<'p> {
    pub fn new(prices: &'p Prices) -> Self {
        Models { prices, known: HashMap::default() }
    }

    pub fn get(&mut self, name: &str) -> Arc<Model> {
        let name = if name.is_empty() { "unknown" } else { name };
        if let Some(model) = self.known.get(name) {
            return model.clone();
        }
        let plain = plain_name(name);
        let keeps_from = if plain.contains("opus") { (4, 5) } else { (4, 6) };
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
fn claude_version(plain: &str) -> Option<(u32, u32)> {
    let mut numbers = plain.strip_prefix("claude-")?.split('-').filter_map(|part| part.parse().ok());
    Some((numbers.next().unwrap_or(u32::MAX), numbers.next().unwrap_or(0)))
}

/// The name without its date, `[1m]`, `-thinking`, or a gateway's, Bedrock's or Vertex's decorations.
pub fn plain_name(model: &str) -> String {
    let lower = model.to_lowercase();
    let mut name = lower.rsplit('/').next().unwrap_or_default();
    name = name.rsplit("anthropic.").next().unwrap_or_default();
    name = name.split(['@', '[']).next().unwrap_or_default();
    let endings = ["-thinking", "-v#:#", "-v#", "-########", "-####-##-##", "-thinking", "-latest", "-0"];
    // Another maker's `-v3` or `-latest` is a model of its own.
    let is_claudes = |ending: &str| matches!(ending, "-v#:#" | "-v#" | "-latest" | "-0");
    for ending in endings.into_iter().filter(|ending| !is_claudes(ending) || lower.contains("claude")) {
        let fits = |(pattern, byte): (u8, &u8)| pattern == *byte || pattern == b'#' && byte.is_ascii_digit();
        if let Some(at) = name.len().checked_sub(ending.len())
            && ending.bytes().zip(&name.as_bytes()[at..]).all(fits)
        {
            name = &name[..at];
        }
    }
    // Gateways write `claude-sonnet-4.5`.
    if name.starts_with("claude-") { name.replace('.', "-") } else { name.into() }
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
