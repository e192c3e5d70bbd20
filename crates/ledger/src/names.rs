//! The many ways in which gateways and clouds spell a model's name.

/// What Bedrock and other clouds put before the maker's own name for a model.
const MAKER_PREFIXES: [&str; 8] =
    ["anthropic.", "openai.", "moonshotai.", "moonshot.", "minimax.", "qwen.", "zai.", "databricks-"];

/// What gateways put after it: Bedrock's version, Vertex's mark, OpenRouter's routing, and a number format.
/// `:free` is not here, since the maker's price is not what it costs.
const GATEWAY_ENDINGS: [&str; 8] =
    ["-v#:#", "-maas", ":nitro", ":floor", ":exacto", ":thinking", "-fp8", "-fp4"];

/// Bedrock's profiles that keep a request within one geography.
const REGIONS: [&str; 8] = ["us", "eu", "apac", "au", "jp", "ca", "in", "uk"];
const REGIONAL_FACTOR: f64 = 1.1;
const REGIONAL_PREMIUM_FROM: Version = Version { major: 4, minor: 5 };
/// The premium of GovCloud's profile.
const GOVERNMENT_FACTOR: f64 = 1.2;

/// A Claude's version: 4.7 has a `major` of 4 and a `minor` of 7.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

/// A Claude without a number, such as a preview, counts as new.
pub fn claude_version(plain: &str) -> Option<Version> {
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
    for maker in MAKER_PREFIXES {
        name = name.rsplit(maker).next().unwrap_or_default();
    }
    // Bedrock's `us.deepseek.v3.2` has the maker's name only once.
    name = name.find("deepseek.").map_or(name, |start| &name[start..]);
    name = name.split(['@', '[']).next().unwrap_or_default();
    // Endings come off from the outside in, and `-thinking` can stand on either side of a date.
    let endings: &[&str] = if lower.contains("claude") {
        &["-thinking", "-v#", "-########", "-####-##-##", "-thinking", "-latest", "-0"]
    } else if name.starts_with("qwen") || name.starts_with("kimi") {
        // Their `-thinking` models have prices of their own.
        &["-########", "-####-##-##"]
    } else {
        // Another maker's `-v3` or `-latest` is a model of its own.
        &["-thinking", "-########", "-####-##-##", "-thinking"]
    };
    for ending in GATEWAY_ENDINGS.iter().chain(endings) {
        name = without_ending(name, ending);
    }
    // Gateways write `claude-sonnet-4.5`.
    if name.starts_with("claude-") { name.replace('.', "-") } else { name.into() }
}

/// The keys under which a logged name's price may stand, the most exact first.
pub fn spellings(model: &str) -> Vec<String> {
    let plain = plain_name(model);
    // Gateways add `-0813` to name a DeepSeek's release.
    let unreleased = if plain.starts_with("deepseek") { without_ending(&plain, "-####") } else { &plain };
    let mut spellings = [model, &plain, unreleased].map(without_punctuation).to_vec();
    spellings.dedup();
    spellings
}

/// One key for `Kimi-K2.6`, `kimi-k2-6` and Fireworks' `kimi-k2p6`.
pub fn without_punctuation(name: &str) -> String {
    let mut letters: Vec<char> = name.to_lowercase().replace('.', "-").chars().collect();
    for at in 2..letters.len() {
        if letters[at - 1] == 'p' && letters[at - 2].is_ascii_digit() && letters[at].is_ascii_digit() {
            letters[at - 1] = '-';
        }
    }
    letters.into_iter().collect()
}

/// The premium of the Bedrock profile in a name such as `eu.anthropic.claude-sonnet-4-6`, or 1.
pub fn regional_factor(model: &str) -> f64 {
    let last_part = model.rsplit('/').next().unwrap_or_default().to_lowercase();
    let has_premium =
        claude_version(&plain_name(model)).is_some_and(|version| version >= REGIONAL_PREMIUM_FROM);
    match last_part.split_once(".anthropic.") {
        Some(("us-gov", _)) => GOVERNMENT_FACTOR,
        Some((region, _)) if has_premium && REGIONS.contains(&region) => REGIONAL_FACTOR,
        _ => 1.0,
    }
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
}
