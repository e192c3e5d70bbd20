//! What to type in place of an option that other tools have and this one lacks.

use clap::error::{ContextKind, ContextValue, ErrorKind};

/// An option that people try.
struct Tip {
    typed: &'static str,
    /// Our option that does the same, without its dashes.
    option: &'static str,
    value: &'static str,
}

const TIPS: &[Tip] = &[
    Tip { typed: "--json", option: "format", value: "json" },
    Tip { typed: "--csv", option: "format", value: "csv" },
    Tip { typed: "--tsv", option: "format", value: "tsv" },
    Tip { typed: "--html", option: "format", value: "html" },
    Tip { typed: "--markdown", option: "format", value: "markdown" },
    Tip { typed: "--model", option: "by", value: "model" },
    Tip { typed: "--breakdown", option: "by", value: "day,model" },
    Tip { typed: "--days", option: "since", value: "30d" },
    Tip { typed: "--from", option: "since", value: "2026-09-01" },
    Tip { typed: "--to", option: "until", value: "2026-09-01" },
    Tip { typed: "--timezone", option: "tz", value: "Europe/Madrid" },
    Tip { typed: "--top", option: "limit", value: "10" },
];

/// Replaces the tip of an `error` about an unknown option. clap's own is to pass the option as a file's name,
/// which is never what was meant. `command` is the one that was given the option.
pub fn improve(error: &mut clap::Error, command: &clap::Command) {
    let Some(ContextValue::String(typed)) = error.get(ContextKind::InvalidArg) else { return };
    if error.kind() != ErrorKind::UnknownArgument || !typed.starts_with("--") {
        return;
    }
    let is_here =
        |tip: &&Tip| command.get_arguments().any(|argument| argument.get_long() == Some(tip.option));
    let tip = TIPS.iter().filter(is_here).find(|tip| tip.typed == typed);
    error.remove(ContextKind::Suggested);
    if let Some(Tip { option, value, .. }) = tip {
        error.remove(ContextKind::SuggestedArg);
        let words = format!("did you mean '--{option} {value}'?");
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![words.into()]));
    }
}
