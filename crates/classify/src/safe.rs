//! The shapes of text that are safe to mail: a program's name, a host and a path.

use std::borrow::Cow;

use url::{Position, Url};
use weighbridge_record::paths::{self, VERBATIM_PREFIX};

/// Longer than nearly any program's name, and shorter than most keys.
const LONGEST_NAME: usize = 32;
/// The ASCII marks that a path may show.
const PATH_MARKS: &str = r" ._-/\~+,()[]{}$*%@&'!";

/// Whether `name`, taken from a command's first `word`, has the shape of a program's.
pub fn is_program(word: &str, name: &str) -> bool {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte));
    let is_script = [".sh", ".py", ".js"].iter().any(|ending| name.ends_with(ending));
    let is_short = (1..=LONGEST_NAME).contains(&name.len());
    is_plain
        && (is_short || is_script)
        && !name.starts_with('-')
        && path_length(word, is_plain_in_path) == word.len()
}

/// The host of an address, which may lack its scheme. `None` if it could be part of a credential.
pub fn host(address: &str) -> Option<String> {
    // The parser drops tabs and newlines, which would join the text after one to the host.
    let address = address.replace(['\t', '\n', '\r'], " ");
    let has_scheme = address.contains("://");
    let absolute = if has_scheme { address } else { format!("https://{address}") };
    let url = Url::parse(&absolute).ok()?;
    let host = url.host_str()?;
    // With a slash in a password, as in `me:12/34@example.com`, what looks like the host is the user.
    let is_user = url[Position::BeforePath..].contains('@') && (!host.contains('.') || url.port().is_some());
    let is_bare_word = !has_scheme && !host.contains('.') && host != "localhost";
    let is_plain = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    (is_plain && !is_user && !is_bare_word && !host.is_empty()).then(|| host.to_owned())
}

fn is_plain_in_path(letter: char) -> bool {
    letter.is_alphanumeric() || !letter.is_ascii() || PATH_MARKS.contains(letter)
}

/// How many bytes at the start of `text` have the shape of a path.
fn path_length(text: &str, is_in_path: impl Fn(char) -> bool + Copy) -> usize {
    let mut rest = text.strip_prefix(VERBATIM_PREFIX).unwrap_or(text);
    if paths::is_windows(rest) {
        rest = &rest[2..];
    }
    loop {
        rest = rest.trim_start_matches(is_in_path);
        // A folder may be called `C#`.
        let is_in_name = text[..text.len() - rest.len()].ends_with(['C', 'F', 'c', 'f']);
        match rest.strip_prefix('#') {
            Some(after) if is_in_name && after.starts_with(['/', '\\']) => rest = after,
            _ => return text.len() - rest.len(),
        }
    }
}

/// As much of `text` as is a path, or its host if it is a URL.
///
/// `/a/b#token=x` gives `/a/b`, `/a/key=x/b` gives `/a/…`, and `me:pw@host/a` gives nothing.
pub fn path(text: Cow<'_, str>) -> Option<Cow<'_, str>> {
    leading_path(text, is_plain_in_path)
}

/// Like [`path`], for what an agent's own tool opens as a file. Its name may have any marks.
pub fn file(text: Cow<'_, str>) -> Option<Cow<'_, str>> {
    leading_path(text, |letter| !matches!(letter, '?' | '#'))
}

fn leading_path(text: Cow<'_, str>, is_in_path: impl Fn(char) -> bool + Copy) -> Option<Cow<'_, str>> {
    // Most paths have nothing that the tests below look for. With no early exit, many bytes are checked at once.
    let is_harmless = |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b'-'..=b'/' | b'_');
    if !text.is_empty() && text.bytes().fold(true, |all, byte| all & is_harmless(byte)) {
        return Some(text);
    }
    if text.contains("://") {
        return host(&text).map(Cow::Owned);
    }
    let (path, rest) = text.split_at(path_length(&text, is_in_path));
    let first_name = path.trim_start_matches('/').split(['/', '\\']).next()?;
    let has_password = first_name.contains(':') && !paths::is_windows(path) && path.contains('@');
    let has_user = has_password || rest.contains('@') || first_name.rfind('@').is_some_and(|at| at > 0);
    let is_code = path.contains("$(") || path.starts_with(['(', '{']) || path.starts_with("@(");
    if path.is_empty() || has_user || is_code {
        return None;
    }
    if rest.is_empty() {
        return Some(text);
    }
    if rest.starts_with(['?', '#']) {
        return Some(path.to_owned().into());
    }
    let folder = &path[..=path.rfind(['/', '\\'])?];
    Some(format!("{folder}…").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_shown_without_what_surrounds_it() {
        for address in
            ["https://me:pw@example.com:8443/a?key=k#t", "example.com/@me", "s3://example.com/a\nb"]
        {
            assert_eq!(host(address).as_deref(), Some("example.com"), "{address}");
        }
    }

    #[test]
    fn what_may_be_a_secret_is_no_host() {
        for address in [
            "https://me:12/34@example.com",
            "https://me:p/w@a.com",
            "http://$HOST/",
            "http://a\nkey",
            "file:///a",
        ] {
            assert_eq!(host(address), None, "{address}");
        }
    }

    #[test]
    fn ordinary_paths_are_shown_whole() {
        for text in ["/a/@types/b@2x.png", r"C:\My Code\C#\é.cs", "app/(shop)/[id].tsx", "$OUT/*.log"] {
            assert_eq!(path(text.into()).as_deref(), Some(text));
        }
    }
}
