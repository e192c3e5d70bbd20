//! Labels that are safe to mail: a path, a host or a program's name, and never a free argument.

use std::borrow::Cow;

use weighbridge_record::call::Input;

use crate::lexer::unquoted;

/// Longer than nearly any program's name, and shorter than most keys.
const LONGEST_NAME: usize = 32;

pub fn is_name(word: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._+-:".contains(&byte);
    let is_script = [".sh", ".py", ".js"].iter().any(|ending| word.ends_with(ending));
    (is_script || (1..=LONGEST_NAME).contains(&word.len()))
        && word.bytes().all(is_plain)
        && !word.starts_with('-')
}

/// The last part of a command's first word, and whether that word names a file.
pub fn program_name(word: &str) -> (Cow<'_, str>, bool) {
    fn base(path: &str) -> &str {
        let name = path.rsplit(['/', '\\']).next().filter(|_| !path.contains("://")).unwrap_or_default();
        // `npx tool@version`.
        let name = name.split('@').next().unwrap_or_default();
        name.strip_suffix(".exe").unwrap_or(name)
    }
    let name = match unquoted(word) {
        Cow::Borrowed(path) => Cow::Borrowed(base(path)),
        Cow::Owned(path) => Cow::Owned(base(&path).to_owned()),
    };
    (name, word.contains('/') || word.ends_with(".sh"))
}

fn host(url: &str) -> Option<&str> {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#', '\\']).unwrap_or(rest.len()));
    let address = authority.rsplit('@').next()?;
    let (host, port) = address.split_once(':').unwrap_or((address, ""));
    // With a slash in a password, what looks like the host is the user.
    let is_user =
        !port.bytes().all(|byte| byte.is_ascii_digit()) || path.contains('@') && !host.contains('.');
    let is_host = !host.is_empty() && host.chars().all(|c| c.is_alphanumeric() || ".-_".contains(c));
    (is_host && !is_user).then_some(host)
}

fn path(path: &str) -> Option<&str> {
    if path.contains("://") { host(path) } else { path.split('?').next().filter(|path| !path.is_empty()) }
}

fn narrowed<'a>(text: Cow<'a, str>, narrow: fn(&str) -> Option<&str>) -> Option<Cow<'a, str>> {
    match text {
        Cow::Borrowed(text) => narrow(text).map(Cow::Borrowed),
        Cow::Owned(text) => narrow(&text).map(|part| Cow::Owned(part.into())),
    }
}

pub fn of_input<'a>(input: &Input<'a>) -> Option<Cow<'a, str>> {
    let patched_file = || {
        let patch = input.text.filter(|text| text.escaped().starts_with("*** Begin Patch"))?.text();
        path(patch.lines().nth(1)?.split_once(" File: ")?.1).map(|path| Cow::Owned(path.into()))
    };
    (input.url.and_then(|url| narrowed(url.text(), host)))
        .or_else(|| narrowed(input.path?.text(), path))
        .or_else(|| input.helper.map(|name| name.text()).filter(|name| is_name(name)))
        .or_else(patched_file)
}

/// The file that a reading command prints, or the host that a fetching one asks.
pub fn of_arguments(program: &str, family: &str, arguments: &[&str]) -> Option<String> {
    if family == "web" {
        // A URL after an option may be that option's value, such as a form field.
        let url = arguments
            .iter()
            .map(|word| unquoted(word))
            .find(|word| word.starts_with("http") && word.contains("://"))?;
        return host(&url).map(str::to_owned);
    }
    let operand = match program {
        "sed" => first_file_of_sed(arguments)?,
        "cat" | "head" | "tail" => arguments
            .iter()
            .find(|word| !word.starts_with(['-', '+']) && !word.bytes().all(|byte| byte.is_ascii_digit()))?,
        // Their options take patterns and other free text.
        "less" | "more" | "nl" | "bat" | "Get-Content" => match arguments {
            [file] | ["-ba" | "-N" | "-n" | "-Raw", file] if !file.starts_with(['-', '+']) => file,
            _ => return None,
        },
        _ => return None,
    };
    path(&unquoted(operand))
        .filter(|path| !path.contains(['\n', '=', '`']) && !path.contains("$("))
        .map(str::to_owned)
}

fn first_file_of_sed<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let (mut words, mut operands, mut has_script) = (arguments.iter().copied().peekable(), Vec::new(), false);
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            operands.push(word);
        } else if word.ends_with('i') {
            // BSD sed takes the backup's ending as a word of its own.
            words.next_if(|next| matches!(*next, "''" | "\"\"") || unquoted(next).starts_with('.'));
        } else if matches!(word, "--expression" | "--file")
            || !word.starts_with("--") && word.ends_with(['e', 'f'])
        {
            has_script = words.next().is_some();
        }
    }
    operands.get(usize::from(!has_script)).copied()
}
