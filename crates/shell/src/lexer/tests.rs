use super::Token::{End, Pattern, Pipe, Redirect, Word};
use super::posix::{Lexer, unquoted};
use super::{Output, Shell, Token};

fn tokens(line: &str) -> Vec<Token<'_>> {
    Lexer::new(line).collect()
}

#[test]
fn operators_split_words_without_blanks() {
    assert_eq!(tokens("a|b&&c;d"), [Word("a"), Pipe, Word("b"), End, Word("c"), End, Word("d")]);
    assert_eq!(tokens("a||b|&c&"), [Word("a"), End, Word("b"), Pipe, Word("c"), End]);
}

#[test]
fn quotes_and_substitutions_keep_a_word_whole() {
    for word in [
        "'a | b'",
        r#""a \" ; b""#,
        r#""$(echo ")" | wc)""#,
        "`a | b`",
        "${a:-b c}",
        "$((1 << (2 + 3)))",
        "list=(a b)",
        r"a\ b",
        "\"$(cat <<EOF\nit's ) here\nEOF\n)\"",
    ] {
        assert_eq!(tokens(&format!("{word} next")), [Word(word), Word("next")]);
    }
}

#[test]
fn only_stdout_sent_to_a_path_goes_to_a_file() {
    for redirection in ["> f", ">>f", "1>f", "&>f", ">|f"] {
        assert_eq!(
            tokens(redirection),
            [Redirect { stdout: Output::Saved, file: Some("f".into()) }],
            "{redirection}"
        );
    }
    for redirection in ["2>f", "2>&1", ">&2", ">/dev/stderr", ">(tee f)"] {
        assert!(matches!(tokens(redirection)[..], [Redirect { stdout: Output::Shown, .. }]), "{redirection}");
    }
}

#[test]
fn inputs_comments_and_continuations_give_no_words() {
    for line in ["a < f b", "a <<< 'x y' b", "a <(x | y) b", "a \\\n b # c | d"] {
        assert_eq!(tokens(line), [Word("a"), Word("b")], "{line}");
    }
}

#[test]
fn the_bodies_of_here_documents_are_skipped() {
    let line = "a <<'ONE' <<-TWO\nx | y\n\tONE\nONE\nz\n\tTWO\nb";
    assert_eq!(tokens(line), [Word("a"), End, Word("b")]);
}

#[test]
fn a_parenthesis_that_closes_no_subshell_ends_a_case_pattern() {
    assert_eq!(tokens("(a) b) c"), [End, Word("a"), End, Word("b"), Pattern, Word("c")]);
}

#[test]
fn an_unfinished_word_runs_to_the_end() {
    for word in ["'a b", "\"a b", "$(a b", "a\\", "\\é"] {
        assert_eq!(tokens(word), [Word(word)]);
    }
}

#[test]
fn unquoting_follows_the_shell() {
    assert_eq!(unquoted(r#"a'b "c'\ d"#), r#"ab "c d"#);
    assert_eq!(unquoted(r#""\$a \n""#), r"$a \n");
    assert_eq!(unquoted(r"'a\b'"), r"a\b");
}

#[test]
fn powershell_keeps_strings_and_blocks_whole() {
    for word in [r#""a\""#, "'it''s | a'", "\"a `\" $(b \")\") ;\"", "{ a; b }", "(a | b)", "@'\nit's\n'@"] {
        let line = format!("a {word} b");
        let tokens: Vec<Token> = super::tokens(&line, Shell::PowerShell).collect();
        assert_eq!(tokens, [Word("a"), Word(word), Word("b")]);
    }
}

#[test]
fn unquoting_on_windows_leaves_backslashes() {
    assert_eq!(super::unquoted(r"'it''s'\a` b", Shell::PowerShell), r"it's\a b");
    assert_eq!(super::unquoted(r#""a ^b"\it's^&"#, Shell::Cmd), r"a ^b\it's&");
}

#[test]
fn every_short_line_of_special_characters_is_read_to_its_end() {
    let pieces = ["", "a", "é", " ", "\n", "if ", "switch ", "$a=", "2>", "<#", "@'", ". "];
    let marks = "\"'`^\\|&;<>(){}$@#".split_inclusive(|_| true);
    let pieces: Vec<&str> = pieces.into_iter().chain(marks).collect();
    for shell in [Shell::Posix, Shell::PowerShell, Shell::Cmd] {
        for first in &pieces {
            for second in &pieces {
                for third in &pieces {
                    let line = format!("{first}{second}{third}");
                    assert!(super::tokens(&line, shell).nth(line.len()).is_none(), "{line}");
                }
            }
        }
    }
}
