//! Finds a call's target: a word whose place is known to hold a path, a host or a name, and that looks it.

use std::borrow::Cow;

use weighbridge_record::call::{Input, Role};
use weighbridge_record::{paths, tools};
use weighbridge_shell::edits::patched_files;
use weighbridge_shell::operands::{self, Syntax};

use crate::families::{READ, WEB};
use crate::safe;

const CAT: Syntax =
    Syntax { switches: "-n -b -s -v -e -t -u -A -E -T --number", with_value: "", with_suffix: "" };
const HEAD_AND_TAIL: Syntax = Syntax {
    switches: "-q -v -f -F -r -z --quiet --follow",
    with_value: "-n -c -s --lines --bytes --pid",
    with_suffix: "",
};
const CURL: Syntax = Syntax {
    switches: "-s -S -L -f -k -i -I -v -O -G -g -N -J -q -# --silent --show-error --location --fail --insecure \
               --head --include --verbose --compressed --get --fail-with-body --http1.1 --http2",
    with_value: "-X -m -o -H -d -u -w -A",
    with_suffix: "",
};
const WGET: Syntax = Syntax { switches: "-q -c -S --quiet --spider", with_value: "-O -T", with_suffix: "" };

/// The target of a call that runs no command: its host, its path, its subagent or skill, or the file that
/// it patches, whichever comes first.
pub fn of_input<'a>(tool: &str, input: &Input<'a>) -> Option<Cow<'a, str>> {
    if let Some(host) = input.url.and_then(|url| safe::host(&url.text())) {
        return Some(host.into());
    }
    let opens_a_file = matches!(Role::of(tool), Some(Role::Read | Role::Edit));
    let path =
        input.path.map(|path| path.text()).and_then(if opens_a_file { safe::file } else { safe::path });
    if !tools::is_listed(tool) {
        // Nothing says what this tool means by its members.
        return path.filter(|path| is_plainly_a_path(path));
    }
    path.or_else(|| input.helper_name()).or_else(|| {
        let patch = input.text.filter(|text| text.escaped().starts_with("*** Begin Patch"))?.text();
        let file = patched_files(&patch).next()?;
        safe::file(file.to_owned().into())
    })
}

fn is_plainly_a_path(text: &str) -> bool {
    text.starts_with('/')
        || paths::is_windows(text)
        || (text.contains(['/', '\\', '.']) && !text.contains(' '))
}

/// The file that a reading command prints, or the host that a fetching one asks. `arguments` are unquoted.
pub fn of_arguments(program: &str, family: &str, arguments: &[&str]) -> Option<String> {
    if family == WEB {
        return safe::host(url_operand(program, arguments)?);
    }
    safe::path(file_operand(program, family, arguments)?.into()).map(Cow::into_owned)
}

/// The first URL that cannot be an option's value, such as a form field or a proxy.
fn url_operand<'a>(program: &str, arguments: &[&'a str]) -> Option<&'a str> {
    let mut previous = "";
    for &word in arguments {
        if word.starts_with("http://") || word.starts_with("https://") {
            let is_operand = match previous.to_ascii_lowercase().as_str() {
                "--" | "--url" | "-uri" | "-usebasicparsing" => true,
                _ if !previous.starts_with('-') => true,
                _ if program == "curl" => CURL.is_complete(previous),
                _ => program == "wget" && WGET.is_complete(previous),
            };
            if is_operand {
                return Some(word);
            }
        }
        previous = word;
    }
    None
}

/// The word that names the first file, for the programs whose arguments are understood.
fn file_operand<'a>(program: &str, family: &str, arguments: &[&'a str]) -> Option<&'a str> {
    let operands = match (program, arguments) {
        ("sed", _) => return operands::of_sed(arguments)?.operands.first().copied(),
        ("cat", _) => CAT.parse(arguments)?.operands,
        ("head" | "tail", _) => HEAD_AND_TAIL.parse(arguments)?.operands,
        ("Get-Content", _) => operands::of_cmdlet(arguments),
        ("type", [file, ..]) if family == READ => vec![*file],
        // Their other options take patterns and other free text.
        ("less" | "more" | "nl" | "bat", [file] | ["-ba" | "-N", file]) | ("bat", ["-n", file]) => {
            vec![*file]
        }
        _ => return None,
    };
    operands.into_iter().find(|word| !word.starts_with(['-', '+']))
}
