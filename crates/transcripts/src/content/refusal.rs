//! Tells the notice that a call was not allowed to run from the output of one that ran.

/// How Claude Code and Gemini open the error that stands in for a denied call's result.
const IN_AN_ERROR: [&str; 12] = [
    "PreToolUse:",
    "Hook PreToolUse:",
    "Blocked by hook",
    "Execution stopped by PreToolUse hook",
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "Permission to use ",
    "Permission for this ",
    "Claude requested permissions to ",
    "[Operation Cancelled]",
    "Tool execution denied",
    "Tool execution blocked",
];

/// Codex and Gemini do not always mark these as errors.
const IN_ANY_RESULT: [&str; 5] = [
    "exec command rejected by user",
    "Command rejected because it could not be parsed safely",
    "patch rejected by user",
    "Command blocked by PreToolUse hook",
    "Tool call blocked by PreToolUse hook",
];

/// Whether a result's escaped `text` says that a hook, a permission rule or the user denied the call.
pub fn is_denial(text: &str, is_error: bool) -> bool {
    if IN_ANY_RESULT.iter().any(|words| text.starts_with(words)) {
        return true;
    }
    if !is_error {
        return false;
    }
    let message = text.trim_start_matches("<tool_use_error>").trim_start_matches("Error: ");
    // Early versions of Claude Code put the tool's name first.
    let after_tool = message.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
    IN_AN_ERROR.iter().any(|words| message.starts_with(words))
        || after_tool.starts_with(" operation blocked by hook")
}

/// Whether an error's escaped `text` opens as that of a shell command that was started.
pub fn tells_of_a_run(text: &str) -> bool {
    ["Exit code", "Command ", "[Request interrupted"].iter().any(|words| text.starts_with(words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_is_told_by_how_an_error_opens() {
        assert!(is_denial("PreToolUse:Bash hook error: no", true));
        assert!(is_denial("Edit operation blocked by hook: no", true));
        assert!(is_denial("exec command rejected by user", false));
        assert!(!is_denial("PreToolUse: a heading in a file", false));
        assert!(!is_denial(r"Exit code 1\nPermission to use the port", true));
    }
}
