//! Labels that are safe to mail: a path, a host or a program's name, and never a free argument.

use std::borrow::Cow;

use url::{Position, Url};
use weighbridge_record::call::Input;
use weighbridge_record::paths::VERBATIM_PREFIX;

use crate::families::{READ, WEB};

/// Longer than nearly any program's name, and shorter than most keys.
const LONGEST_NAME: usize = 32;

/// Whether `word` looks like the name of a program, a skill or a subagent, and so may be shown.
pub fn is_name(word: &str) -> bool {
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-:".contains(&byte));
    let is_script = [".sh", ".py", ".js"].iter().any(|ending| word.ends_with(ending));
    let is_short = (1..=LONGEST_NAME).contains(&word.len());
    is_plain && (is_short || is_script) && !word.starts_with('-')
}

/// The host of an address, which may lack its scheme. `None` if it could be part of a credential.
fn host(address: &str) -> Option<String> {
    // The parser drops tabs and newlines, which would join the text after one to the host.
    let address = address.replace(['\t', '\n', '\r'], " ");
    let absolute = if address.contains("://") { address } else { format!("https://{address}") };
    let url = Url::parse(&absolute).ok()?;
    let host = url.host_str()?;
    // With a slash in a password, as in `me:12/34@example.com`, what looks like the host is the user.
    let is_user = url[Position::BeforePath..].contains('@') && !host.contains('.');
    let is_plain = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    (is_plain && !is_user && !host.is_empty()).then(|| host.to_owned())
}

/// A path without any query string, or the host if it is really a URL.
fn safe_path(path: Cow<'_, str>) -> Option<Cow<'_, str>> {
    if path.contains("://") {
        return host(&path).map(Cow::Owned);
    }
    let prefix_length = if path.starts_with(VERBATIM_PREFIX) { VERBATIM_PREFIX.len() } else { 0 };
    let without_query = match path[prefix_length..].find('?') {
        Some(length) => Cow::Owned(path[..prefix_length + length].to_owned()),
        None => path,
    };
    (!without_query.is_empty()).then_some(without_query)
}

/// The target of a call that runs no command: its host, its path, its subagent or skill, or the file that
/// it patches, whichever comes first.
pub fn of_input<'a>(input: &Input<'a>) -> Option<Cow<'a, str>> {
    if let Some(host) = input.url.and_then(|url| host(&url.text())) {
        return Some(host.into());
    }
    if let Some(path) = input.path.and_then(|path| safe_path(path.text())) {
        return Some(path);
    }
    if let Some(name) = input.helper.map(|name| name.text())
        && is_name(&name)
    {
        return Some(name);
    }
    first_patched_file(input).map(Cow::Owned)
}

/// The second line of a Codex patch is `*** Update File: PATH`, or the same with `Add` or `Delete`.
fn first_patched_file(input: &Input) -> Option<String> {
    let patch = input.text.filter(|text| text.escaped().starts_with("*** Begin Patch"))?.text();
    let (_, path) = patch.lines().nth(1)?.split_once(" File: ")?;
    safe_path(path.into()).map(Cow::into_owned)
}

/// The file that a reading command prints, or the host that a fetching one asks. `arguments` are unquoted.
pub fn of_arguments(program: &str, family: &str, arguments: &[&str]) -> Option<String> {
    if family == WEB {
        // Only the host is kept: a URL after an option may be that option's value, such as a form field.
        let url = arguments.iter().find(|word| word.starts_with("http") && word.contains("://"))?;
        return host(url);
    }
    let path = safe_path(file_operand(program, family, arguments)?.into())?;
    let is_code = path.contains(['\n', '=', '`'])
        || path.contains("$(")
        || path.starts_with(['(', '{'])
        || path.starts_with("@(");
    (!is_code).then(|| path.into_owned())
}

/// The word that names the first file, for the programs whose arguments are understood.
fn file_operand<'a>(program: &str, family: &str, arguments: &[&'a str]) -> Option<&'a str> {
    let is_option = |word: &str| word.starts_with(['-', '+']);
    let is_count = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    match program {
        "sed" => first_file_of_sed(arguments),
        "cat" | "head" | "tail" => arguments.iter().copied().find(|word| !is_option(word) && !is_count(word)),
        "Get-Content" => file_of_get_content(arguments),
        "type" if family == READ => arguments.first().copied(),
        // Their other options take patterns and other free text.
        "less" | "more" | "nl" | "bat" => match arguments {
            [file] | ["-ba" | "-N" | "-n", file] if !is_option(file) => Some(file),
            _ => None,
        },
        _ => None,
    }
}

/// The first file of `-Path a,b`, or else the first word that is no option's value. An option that is not
/// known to be a switch is taken to have a value.
fn file_of_get_content<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let mut words = arguments.iter().copied();
    let files = loop {
        let word = words.next()?;
        let Some(option) = word.strip_prefix('-') else { break word };
        let (name, attached) =
            option.split_once(':').map_or((option, None), |(name, value)| (name, Some(value)));
        match name.to_ascii_lowercase().as_str() {
            "raw" | "wait" | "force" | "asbytestream" => {}
            "path" | "literalpath" | "lp" => break attached.or_else(|| words.next())?,
            _ if attached.is_some() => {}
            _ => {
                words.next();
            }
        }
    };
    files.split(',').next()
}

/// sed's first operand is its script, unless an option gave one: the file is `f` in both `sed -n 1p f` and
/// `sed -e 1p f`.
fn first_file_of_sed<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let mut words = arguments.iter().copied().peekable();
    let mut operands = Vec::new();
    let mut option_gave_script = false;
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            operands.push(word);
        } else if word.ends_with('i') {
            // BSD sed takes the backup's ending as a word of its own.
            words.next_if(|next| next.is_empty() || next.starts_with('.'));
        } else if is_sed_script_option(word) {
            option_gave_script = words.next().is_some();
        }
    }
    let first_file = if option_gave_script { 0 } else { 1 };
    operands.get(first_file).copied()
}

fn is_sed_script_option(option: &str) -> bool {
    match option.strip_prefix("--") {
        Some(name) => matches!(name, "expression" | "file"),
        None => option.ends_with(['e', 'f']),
    }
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
    fn seds_script_is_not_its_file() {
        for arguments in ["-n 1p f", "-e 1p f", "-ne 1p f", "-i  s/a/b/ f", "-i .bak s/a/b/ f"] {
            let words: Vec<&str> = arguments.split(' ').collect();
            assert_eq!(first_file_of_sed(&words), Some("f"), "{arguments}");
        }
    }
}
