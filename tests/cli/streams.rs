//! stdin and compressed files, which several threads parse piece by piece.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::*;

/// About 14 MB, in 1,200 lines.
fn long() -> Session {
    let mut session = Session::new("long");
    for _ in 0..300 {
        session.fetch(10_000).compact();
    }
    session
}

#[test]
fn a_stream_or_a_compressed_file_gives_the_records_of_the_plain_file_on_any_number_of_threads() {
    let home = Home::new();
    home.write("a.jsonl", long().text());
    home.write("a.jsonl.zst", zstd::encode_all(long().text().as_bytes(), 1).unwrap());
    for threads in [1, 2, 7] {
        home.same("pair a.jsonl | cksum", &format!("cat a.jsonl | pair -j {threads} - | cksum"));
        home.same("pair a.jsonl | cksum", &format!("pair -j {threads} a.jsonl.zst | cksum"));
    }
}

#[test]
fn damage_far_into_a_stream_has_its_line_number() {
    let home = Home::new();
    let session = long();
    let number = session.lines.len() + 3;
    let long_line = format!("{{\"a\":\"{}\"}}", "x".repeat(65 << 20));
    for (junk, cause) in [("oops", "not valid JSON"), (&long_line, "longer than the limit")] {
        home.write("a.jsonl", format!("\n{}\n{junk}\n{}oops\n", session.text(), ordinary("b").text()));
        let ran = home.fails("pair --strict -j 4 - < a.jsonl", 1, &format!("stdin, line {number}: {cause}"));
        assert!(ran.err.contains("2 damaged lines"), "{}", ran.err);
        assert!(ran.out == home.out("pair a.jsonl"));
    }
}

#[test]
fn a_compressed_file_that_is_cut_short_fails_and_keeps_its_whole_lines() {
    let home = Home::new();
    let mut bytes = zstd::encode_all(long().text().as_bytes(), 1).unwrap();
    let next = zstd::encode_all(ordinary("b").text().as_bytes(), 1).unwrap();
    bytes.extend(&next[..next.len() / 2]);
    home.write("a.jsonl", long().text());
    home.write("a.jsonl.zst", bytes);
    assert!(home.fails("pair a.jsonl.zst", 1, "a.jsonl.zst: ").out == home.out("pair a.jsonl"));
}

#[test]
fn records_come_out_while_the_stream_is_still_open() {
    let home = Home::new();
    let mut pair = home.command("pair -j 2 -").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stream = pair.stdin.take().unwrap();
    let writer = std::thread::spawn(move || {
        stream.write_all(long().text().as_bytes()).unwrap();
        stream
    });
    let mut records = BufReader::new(pair.stdout.take().unwrap()).lines();
    assert!(records.next().unwrap().unwrap().contains(r#""session":"long""#));
    let reader = std::thread::spawn(move || records.count());
    drop(writer.join().unwrap());
    assert!(reader.join().unwrap() > 600);
    assert!(pair.wait().unwrap().success());
}
