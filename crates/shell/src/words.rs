//! The words that may come before a command's program.

/// Keywords whose command is a test.
pub const CONDITIONS: [&str; 4] = ["if", "elif", "while", "until"];
/// The other keywords that a command follows.
pub const KEYWORDS: [&str; 5] = ["do", "then", "else", "!", "{"];

/// Whether a command follows the keyword `word`.
pub fn is_keyword(word: &str) -> bool {
    CONDITIONS.contains(&word) || KEYWORDS.contains(&word)
}

/// Whether `word` sets a variable, as `CI=1` does.
pub fn is_assignment(word: &str) -> bool {
    let name_length = word.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    let after_name = &word[name_length..];
    name_length > 0 && (after_name.starts_with('=') || after_name.starts_with("+="))
}

/// The `tool` of `bin/tool` or `tool@2`. A URL has none.
pub fn base_name(path: &str) -> &str {
    if path.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return path;
    }
    if path.contains("://") {
        return "";
    }
    let file = path.rsplit(['/', '\\']).next().unwrap_or_default();
    file.split('@').next().unwrap_or_default()
}
