//! Output redirections, which the three shells write almost alike.

use std::borrow::Cow;

use super::{Output, Token};

/// The operator of an output redirection, such as `>>`, `2>&` or `*>`.
pub struct Operator {
    /// Its length in bytes.
    pub length: usize,
    from_stdout: bool,
    /// Whether it leads to another stream or a command, and so to no file.
    to_stream: bool,
}

impl Operator {
    /// Reads the operator that `text` starts with.
    pub fn starting(text: &[u8]) -> Operator {
        let mut length = if text.starts_with(b">") { 1 } else { 2 };
        if matches!(text.get(length), Some(b'>' | b'|')) {
            length += 1;
        }
        let next = text.get(length);
        Operator {
            length: length + usize::from(next == Some(&b'&')),
            from_stdout: matches!(text, [b'>' | b'1' | b'&' | b'*', ..]),
            to_stream: matches!(next, Some(b'&' | b'(')),
        }
    }

    /// The token for this operator and the unquoted word after it.
    pub fn leading_to(self, destination: Cow<'_, str>) -> Token<'_> {
        let output = match destination.to_ascii_lowercase().as_str() {
            _ if self.to_stream => Output::Shown,
            "/dev/null" | "$null" | "nul" | "nul:" => Output::Discarded,
            "/dev/stdout" | "/dev/stderr" | "/dev/tty" | "/dev/fd/1" | "/dev/fd/2" | "con" => Output::Shown,
            _ => Output::Saved,
        };
        Token::Redirect {
            stdout: if self.from_stdout { output } else { Output::Shown },
            file: (output == Output::Saved).then_some(destination),
        }
    }
}
