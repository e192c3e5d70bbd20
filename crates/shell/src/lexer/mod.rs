//! Splits a command line into words and operators, by the rules of its shell.
//!
//! Each lexer takes linear time and has no recursion. None fails: whatever it is given, it finds the most
//! likely words.

mod cmd;
mod posix;
mod powershell;
mod redirection;

use std::borrow::Cow;

use weighbridge_record::call::Shell;

/// A word or an operator. Comments, input redirections and the bodies of here-documents give none.
#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// As written, with its quotes and substitutions.
    Word(&'a str),
    /// An expression in the place of a command, such as `"text"` or `$lines[0..9]`.
    Value,
    /// `|` or `|&`.
    Pipe,
    /// What ends a pipeline: `;`, `&&`, `||`, `&`, a newline, or the bracket of a block.
    End,
    /// The `)` after the patterns of a `case` arm.
    Pattern,
    /// An output redirection.
    Redirect {
        /// Where it leaves the standard output.
        stdout: Output,
        /// The file that it writes, unquoted.
        file: Option<Cow<'a, str>>,
    },
}

/// Where a command's standard output goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    /// Into the result or the next command, as it still does after `2>&1`.
    Shown,
    /// Into a file.
    Saved,
    /// Nowhere, as after `>/dev/null`.
    Discarded,
}

/// The tokens of `line`.
pub fn tokens<'a>(line: &'a str, shell: Shell) -> Box<dyn Iterator<Item = Token<'a>> + 'a> {
    match shell {
        Shell::Posix => Box::new(posix::Lexer::new(line)),
        Shell::PowerShell => Box::new(powershell::Lexer::new(line)),
        Shell::Cmd => Box::new(cmd::Lexer::new(line)),
    }
}

/// A word as its program receives it, without quotes and escapes.
pub fn unquoted(word: &str, shell: Shell) -> Cow<'_, str> {
    match shell {
        Shell::Posix => posix::unquoted(word),
        Shell::PowerShell => powershell::unquoted(word),
        Shell::Cmd => cmd::unquoted(word),
    }
}

#[cfg(test)]
mod tests;
