//! shunt's defaults, and what its makers and the article say of it. None of these is a finding of ours.

/// The default threshold: shunt blocks whole reads of files with more lines than this.
pub const MIN_LINES: u64 = 350;

/// The share of an intercepted result that shunt is said to save.
pub const RATE: f64 = 0.9;

/// The low end of the range of savings that Spotify measured.
pub const RATE_LOW: f64 = 0.82;

/// The high end of the range of savings that Spotify measured.
pub const RATE_HIGH: f64 = 0.94;

/// The shortest time, in seconds, that a delegation is said to keep the agent waiting.
pub const WAIT_SECONDS_LOW: u64 = 10;

/// The longest time, in seconds, that a delegation is said to keep the agent waiting.
pub const WAIT_SECONDS_HIGH: u64 = 30;

/// How long a worker may take.
pub const MAX_WORKER_TIME: std::time::Duration = std::time::Duration::from_secs(180);

/// The most that one delegation holds.
pub const MAX_PROMPT_BYTES: u64 = if cfg!(target_os = "macos") { 400_000 } else { 120_000 };

/// The model that shunt delegates to by default.
pub const WORKER_MODEL: &str = "gemini-2.5-flash";
