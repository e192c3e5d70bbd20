# LiteLLM's price list -> the rows of prices.toml.

def per_million: . * 1e12 | round / 1e6;

def rates($suffix):
  (.["input_cost_per_token" + $suffix] | per_million) as $input
  | (.["cache_creation_input_token_cost" + $suffix] | if . then per_million else $input end) as $write
  | { input: $input,
      output: ((.["output_cost_per_token" + $suffix] // .output_cost_per_token) | per_million),
      cache_read: (.["cache_read_input_token_cost" + $suffix] | if . then per_million else $input end),
      cache_write: $write,
      cache_write_1h: (.["cache_creation_input_token_cost_above_1hr" + $suffix] | if . then per_million else $write end) };

def row:
  ([keys[] | capture("^input_cost_per_token_above_(?<k>[0-9]+)k_tokens$").k][0]) as $k
  | rates("")
    + (.provider_specific_entry // {} | with_entries(select(.key == "fast" or .key == "us")))
    + if $k then { long: ({ above: ($k | tonumber * 1000) } + rates("_above_\($k)k_tokens")) } else {} end;

def claude($input; $output):
  { input: $input, output: $output, cache_read: ($input / 1e7 | per_million),
    cache_write: ($input * 1.25), cache_write_1h: ($input * 2) };

# What old transcripts need and LiteLLM's list has dropped: retired models at the vendor's last prices, and
# the fast-mode factors that its release 1.90.0 had.
def dropped: {
  "claude-3-5-haiku": claude(0.8; 4),
  "claude-3-5-sonnet": claude(3; 15),
  "claude-3-7-sonnet": claude(3; 15),
  "claude-sonnet-4": (claude(3; 15) + { long: ({ above: 200000 } + claude(6; 22.5)) }),
  "claude-opus-4": claude(15; 75),
  "claude-opus-4-1": claude(15; 75),
  "claude-opus-4-6": { fast: 6 },
  "claude-opus-4-7": { fast: 6 },
  "claude-opus-4-8": { fast: 2 }
};

def toml: if type == "object" then "{ \(to_entries | map("\(.key) = \(.value | toml)") | join(", ")) }" else tojson end;

# Where two providers list a model, the later one here wins.
["vertex_ai", "zai", "gemini", "openai", "anthropic"] as $providers
| [ $providers[] as $provider
    | to_entries[]
    | select(.value.litellm_provider == $provider and .value.input_cost_per_token and .value.output_cost_per_token)
    | select(.value.mode == "chat" or .value.mode == "responses")
    | .key |= sub(".*/"; "")
    | select(.key | test("^(claude-|gemini-[0-9]|glm-|gpt-([5-9]|4\\.1)|o[34]|codex)"))
    | select(.key | test("[0-9]{8}$|[0-9]{4}-[0-9]{2}-[0-9]{2}$|tts|audio|image|search|healthcare|law") | not)
    | .value |= row ]
| dropped * from_entries
| to_entries | sort_by(.key)[] | select(.value.input)
| "\(.key | tojson) = \(.value | toml)"
