//! The files that a command line or a patch changes, as far as its words name them.

use std::borrow::Cow;
use std::collections::HashMap;

use weighbridge_record::call::{Shell, in_lower_case};
use weighbridge_record::paths;

use crate::lexer::{Token, tokens, unquoted};
use crate::operands::{self, SED_IN_PLACE, Syntax};
use crate::script::{MAX_SHELL_DEPTH, Script};
use crate::words::{base_name, is_assignment, is_keyword};

const PATCH_START: &str = "*** Begin Patch";
const PATCH_HEADINGS: [&str; 4] =
    ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "];
/// Commands that run another, which is among their arguments.
const WRAPPERS: [&str; 9] = ["sudo", "env", "time", "timeout", "nice", "command", "xargs", "find", "rtk"];
/// No system takes a longer path. The limit keeps a line of many `cd`s linear.
const LONGEST_PATH: usize = 4096;
/// How many of a loop's values are followed, for the same reason.
const MAX_VALUES: usize = 64;

const PERL: Syntax =
    Syntax { switches: "-p -n -l -a -w -s -g", with_value: "-e -E -I", with_suffix: "-i -M -m -C -F" };

/// How a program names the files that it changes.
#[derive(Clone, Copy, PartialEq)]
enum Editor {
    Sed,
    /// `perl -i` and `ruby -i`.
    Perl,
    /// Every operand, as `tee` does.
    Each,
    /// The last operand, as `cp` does.
    Last,
    /// `-Path`, or the first operand.
    Cmdlet,
}

impl Editor {
    fn named(name: &[u8]) -> Option<Editor> {
        // Every name below must fit.
        let mut room = [0; 32];
        match in_lower_case(name, &mut room)? {
            b"sed" | b"gsed" => Some(Editor::Sed),
            b"perl" | b"ruby" => Some(Editor::Perl),
            b"tee" | b"sponge" => Some(Editor::Each),
            b"cp" | b"mv" | b"copy" | b"move" | b"copy-item" | b"move-item" => Some(Editor::Last),
            b"set-content" | b"add-content" | b"ac" | b"clear-content" | b"out-file" | b"tee-object" => {
                Some(Editor::Cmdlet)
            }
            _ => None,
        }
    }

    fn files<'a>(self, arguments: &[&'a str]) -> Option<Vec<&'a str>> {
        let mut plain = arguments.iter().copied().filter(|word| !word.starts_with('-'));
        match self {
            Editor::Sed => {
                operands::of_sed(arguments).filter(|sed| sed.has(&SED_IN_PLACE)).map(|sed| sed.operands)
            }
            Editor::Perl => {
                let perl = PERL.parse(arguments).filter(|perl| perl.has(&["-i"]))?;
                let script_files = usize::from(!perl.has(&["-e", "-E"]));
                perl.operands.get(script_files..).map(<[_]>::to_vec)
            }
            Editor::Each => Some(plain.collect()),
            Editor::Last => plain.next_back().map(|file| vec![file]),
            Editor::Cmdlet => Some(operands::of_cmdlet(arguments)),
        }
    }
}

/// The files of a patch in Codex's format, in order.
pub fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    let body = patch.split_once(PATCH_START).map_or("", |(_, body)| body);
    // In a script's string, the lines end in an escape.
    let line_end = if body.starts_with("\\n") { "\\n" } else { "\n" };
    let lines = body.split(line_end);
    lines
        .filter_map(|line| PATCH_HEADINGS.iter().find_map(|heading| line.strip_prefix(heading)))
        .map(str::trim)
}

/// The files that `line` changes. A relative path is from the folder that the line starts in.
///
/// `cd src && sed -i s/a/b/ x.rs > /tmp/log` gives `/tmp/log` and `src/x.rs`. With no `shell`, a cmdlet or
/// a Windows path is the sign of PowerShell.
pub fn edited_files(line: &str, shell: Option<Shell>) -> Vec<String> {
    let mut edits = Edits::default();
    if may_edit(line) {
        let is_powershell = || {
            line.contains(":\\")
                || line.contains(" .\\")
                || editors_in(line).any(|editor| editor == Editor::Cmdlet)
        };
        let shell = shell.unwrap_or_else(|| if is_powershell() { Shell::PowerShell } else { Shell::Posix });
        edits.read_line(line, shell, 0);
    }
    edits.files
}

fn editors_in(line: &str) -> impl Iterator<Item = Editor> {
    line.as_bytes()
        .split(|&letter| !letter.is_ascii_alphanumeric() && letter != b'-')
        .filter_map(Editor::named)
}

/// A quick test that spares most lines the lexer.
fn may_edit(line: &str) -> bool {
    let is_to_file = |at: usize| !line[at + 1..].starts_with('&') && !line[at + 1..].starts_with("/dev/null");
    memchr::memchr_iter(b'>', line.as_bytes()).any(is_to_file)
        || editors_in(line).next().is_some()
        || line.contains(PATCH_START)
}

#[derive(Default)]
struct Edits {
    /// Where `cd` has led. It is empty at first.
    folder: String,
    /// The values that the line has given to its variables. A loop's has several.
    variables: HashMap<String, Vec<String>>,
    files: Vec<String>,
}

impl Edits {
    fn read_line(&mut self, line: &str, shell: Shell, depth: u8) {
        let mut words: Vec<Cow<str>> = Vec::new();
        let mut patch = Some(line);
        for token in tokens(line, shell).chain([Token::End]) {
            match token {
                Token::Word(word) => words.push(unquoted(word, shell)),
                Token::Redirect { file, .. } => self.add(file.as_deref()),
                Token::Pattern | Token::Value => words.clear(),
                Token::Pipe | Token::End => {
                    let plain: Vec<&str> = words.iter().map(|word| &**word).collect();
                    if plain.first() == Some(&"apply_patch") {
                        self.add(patch.take().into_iter().flat_map(patched_files));
                    }
                    self.read_command(&plain, depth);
                    words.clear();
                }
            }
        }
    }

    fn read_command(&mut self, words: &[&str], depth: u8) {
        match words {
            ["for", name, "in", values @ ..] | ["do", "for", name, "in", values @ ..] => {
                self.set(name, values)
            }
            [word] | ["export" | "do" | "then", word] => {
                if let Some((name, value)) = word.split_once('=') {
                    self.set(name, &[value]);
                }
            }
            _ => {}
        }
        let mut is_wrapped = false;
        for (at, word) in words.iter().enumerate() {
            let name = base_name(word).trim_end_matches(".exe");
            let arguments = &words[at + 1..];
            if is_keyword(word) || is_assignment(word) {
                continue;
            }
            if let Some(editor) = Editor::named(name.as_bytes()) {
                return self.add(editor.files(arguments).unwrap_or_default());
            }
            if Shell::of_program(name).is_some() {
                if let Some(script) = Script::given_to(name, arguments).filter(|_| depth < MAX_SHELL_DEPTH) {
                    let outer_folder = self.folder.clone();
                    self.read_line(&script.text, script.shell, depth + 1);
                    self.folder = outer_folder;
                }
                return;
            }
            if matches!(name, "cd" | "pushd" | "Set-Location" | "Push-Location") {
                let folder = self.expanded(arguments.last().unwrap_or(&"~")).pop().unwrap_or_default();
                self.folder = self.resolved(&folder);
                self.folder.truncate(self.folder.floor_char_boundary(LONGEST_PATH));
                return;
            }
            is_wrapped |= WRAPPERS.contains(&name);
            if !is_wrapped {
                return;
            }
        }
    }

    fn add<'a>(&mut self, files: impl IntoIterator<Item = &'a str>) {
        for file in files {
            for path in self.expanded(file) {
                self.files.push(self.resolved(&path));
            }
        }
    }

    fn set(&mut self, name: &str, words: &[&str]) {
        let values = words.iter().flat_map(|word| self.expanded(word));
        let values = values.take(MAX_VALUES).filter(|value| value.len() <= LONGEST_PATH).collect();
        self.variables.insert(name.to_owned(), values);
    }

    /// `word` with each value of its first variable, if that is known: `$D/a` is `src/a` after `D=src`.
    fn expanded(&self, word: &str) -> Vec<String> {
        let with_values = || {
            let (before, rest) = word.split_once('$')?;
            let (name, after) = match rest.strip_prefix('{') {
                Some(braced) => braced.split_once('}')?,
                None => {
                    let end = rest.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
                    rest.split_at(end.unwrap_or(rest.len()))
                }
            };
            Some(self.variables.get(name)?.iter().map(|value| format!("{before}{value}{after}")).collect())
        };
        with_values().unwrap_or_else(|| vec![word.to_owned()])
    }

    fn resolved(&self, path: &str) -> String {
        paths::under(&self.folder, path).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_change_a_file_names_it() {
        for line in [
            "sed -i 's/a/b/' f",
            "LC_ALL=C sudo -u me /bin/sed -Ei '' -e 1d f",
            "perl -0pi -e 's/a/b/' f",
            "perl -i.bak -pe 's/a/b/' f",
            "cat > f <<EOF\nx > y\nEOF",
            "make 2>>f",
            "echo x | tee -a f >/dev/null",
            "if true; then mv new f; fi",
            "bash -c 'echo x >f'",
            "cmd /c \"echo x>f\"",
            "(Get-Content f) -replace 'a','b' | Set-Content -Encoding utf8 f",
            "Add-Content -Value x -Path f",
            "'x' | Out-File -Append f",
            "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: f\n+a > b\n*** End Patch\nEOF",
        ] {
            assert_eq!(edited_files(line, None), ["f"], "{line}");
        }
        assert_eq!(edited_files("cd a; cd b && tee f /g", None), ["a/b/f", "/g"]);
        assert_eq!(
            edited_files("D=src; for f in a b; do sed -i 1d \"${f}.rs\" > $D/log; done", None),
            ["src/log", "a.rs", "b.rs"]
        );
    }

    #[test]
    fn reading_or_naming_a_file_is_no_edit() {
        for line in [
            "sed -n 1p f",
            "perl -ne print f",
            "echo sed -i 1d f",
            "grep '>' f 2>&1",
            "[[ a > f ]]",
            "((a > f))",
        ] {
            assert!(edited_files(line, None).is_empty(), "{line}");
        }
    }
}
