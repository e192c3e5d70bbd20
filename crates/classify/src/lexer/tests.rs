use super::Token::{End, Pattern, Pipe, Redirect, Word};
use super::{Lexer, Token, unquoted};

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
        assert_eq!(tokens(redirection), [Redirect { stdout_to_file: true }], "{redirection}");
    }
    for redirection in ["2>f", "2>&1", ">&2", ">/dev/stderr", ">(tee f)"] {
        assert_eq!(tokens(redirection), [Redirect { stdout_to_file: false }], "{redirection}");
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
