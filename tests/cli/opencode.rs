//! OpenCode's database: what is read from it, and that reading leaves it as it was.

use std::collections::BTreeMap;
use std::fs;

use rusqlite::{Connection, params};

use crate::support::*;

const FOLDER: &str = ".local/share/opencode";
const FILE: &str = ".local/share/opencode/opencode.db";
const PAIR: &str = "pair --agent opencode";
/// 2026-09-21.
const START: i64 = 1_790_000_000_000;
const DAY: i64 = 86_400_000;
const OUTPUT: u64 = 50;
const SCHEMA: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
    CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, session_id, data);
    CREATE INDEX by_session ON message (session_id, time_created, id);
    CREATE INDEX by_message ON part (message_id, id);";

/// Stands in for OpenCode, which has the database open until this is dropped.
struct Writer {
    connection: Connection,
    time: i64,
    /// The tokens of every request so far.
    billed: f64,
}

impl Writer {
    fn new(home: &Home) -> Self {
        fs::create_dir_all(home.path(FOLDER)).unwrap();
        let connection = Connection::open(home.path(FILE)).unwrap();
        connection.execute_batch(SCHEMA).unwrap();
        Writer { connection, time: START, billed: 0.0 }
    }

    fn sql(&self, sql: &str) {
        self.connection.execute_batch(sql).unwrap();
    }

    fn session(&mut self, id: &str, parent: Option<&str>) {
        self.time += 1000;
        let sql = "INSERT INTO session VALUES (?1, ?2, '/work/shop', 'Mend the cart', ?3, ?3)";
        self.connection.execute(sql, params![id, parent, self.time]).unwrap();
    }

    fn message(&mut self, session: &str, info: Value, parts: &[Value]) -> String {
        self.time += 1000;
        let id = format!("msg_{}", self.time);
        let row = params![id, session, self.time, info.to_string()];
        self.connection.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row).unwrap();
        for (number, part) in parts.iter().enumerate() {
            let row = params![format!("{id}_{number}"), id, session, part.to_string()];
            self.connection.execute("INSERT INTO part VALUES (?, ?, ?, ?)", row).unwrap();
        }
        id
    }

    fn prompt(&mut self, session: &str) -> String {
        self.message(session, json!({"role": "user", "agent": "explore"}), &[text("go on")])
    }

    fn respond_as(&mut self, session: &str, is_summary: bool, prompt: u64, part: Value) {
        let tokens =
            json!({"input": 100, "output": OUTPUT - 10, "reasoning": 10, "cache": {"read": prompt - 100}});
        let info = json!({"role": "assistant", "modelID": "gpt-5.5", "finish": "stop", "summary": is_summary, "tokens": tokens});
        self.message(session, info, &[part, json!({"type": "step-finish", "tokens": tokens})]);
        self.billed += (prompt + OUTPUT) as f64;
    }

    fn respond(&mut self, session: &str, prompt: u64, part: Value) {
        self.respond_as(session, false, prompt, part);
    }

    /// A prompt, a command and a reply.
    fn turn(&mut self, session: &str, prompt: u64) {
        self.prompt(session);
        self.respond(session, prompt, bash(&format!("call_{}", self.time), 0));
        self.respond(session, prompt + 600, text("Done."));
    }

    fn ordinary(&mut self, id: &str) {
        self.session(id, None);
        self.turn(id, 2000);
    }

    fn fork(&mut self, parent: &str, id: &str) {
        self.session(id, None);
        self.sql(&format!(
            "INSERT INTO message SELECT id || '{id}', '{id}', time_created, data FROM message WHERE session_id = '{parent}';
             INSERT INTO part SELECT id || '{id}', message_id || '{id}', '{id}', data FROM part WHERE session_id = '{parent}'"
        ));
    }

    /// Returns what was billed.
    fn close(self) -> f64 {
        self.billed
    }
}

fn text(words: &str) -> Value {
    json!({"type": "text", "text": words})
}

/// An id that is long enough to be a record's as it is.
fn call_id(name: &str) -> String {
    format!("toolu_{name:0>24}")
}

fn tool(id: &str, name: &str, state: Value) -> Value {
    json!({"type": "tool", "tool": name, "callID": call_id(id), "state": state})
}

fn bash(id: &str, exit: u32) -> Value {
    let input = json!({"command": "git status"});
    tool(
        id,
        "bash",
        json!({"status": "completed", "input": input, "output": words(500), "metadata": {"exit": exit}}),
    )
}

fn billed(home: &Home, script: &str) -> f64 {
    sum(&home.json(script), "billed_tokens")
}

fn billed_in(ran: &Ran) -> f64 {
    let records: Vec<Value> = ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    sum(&records, "billed_tokens")
}

/// The name and checksum of each file in `folder`. Another process reads them, so the writer keeps its locks.
fn checksums(home: &Home, folder: &str) -> String {
    home.out(&format!("cksum {folder}/*"))
}

#[test]
fn forks_and_subagents_count_once_and_go_to_their_own_sessions() {
    let home = Home::new();
    let mut writer = Writer::new(&home);
    writer.ordinary("main");
    let task =
        json!({"status": "completed", "input": {}, "output": "found", "metadata": {"sessionId": "child"}});
    writer.respond("main", 2700, tool("call_task", "task", task));
    for (id, parent) in [("child", "main"), ("grandchild", "child")] {
        writer.session(id, Some(parent));
        writer.turn(id, 1000);
    }
    writer.fork("main", "fork");
    writer.respond("fork", 2800, text("Forked."));
    let total = writer.close();

    let records = home.json("pair --agent all");
    assert_eq!(sum(&records, "billed_tokens"), total);
    assert_eq!(sum(having(&records, "session", "fork"), "billed_tokens"), 2850.0);
    assert_each(having(&records, "subagent", "grandchild"), |record| {
        record["session"] == "main" && record["subagent_type"] == "explore" && record["agent"] == "opencode"
    });
    assert_one_bill(&records);
    home.same(&format!("{PAIR} --threads 1"), &format!("pair --threads 4 {FOLDER}"));
    home.out(&format!("mv {FILE} moved"));
    assert_eq!(billed(&home, &format!("OPENCODE_DB=$PWD/moved {PAIR}")), total);
}

#[test]
fn calls_have_their_families_failures_and_files() {
    let home = Home::new();
    let mut writer = Writer::new(&home);
    writer.session("main", None);
    writer.respond("main", 1000, bash("failed", 1));
    let output = "<content>\n1: a\n\n(Showing lines 1-1 of 900. More follow.)\n</content>";
    let read = json!({"status": "completed", "input": {"filePath": "/work/shop/a.py"}, "output": output});
    writer.respond("main", 1600, tool("read", "read", read));
    writer.close();
    let records = home.json(&format!("{PAIR} | classify"));
    assert_eq!(the(&records, "id", call_id("failed"))["is_error"], true);
    assert_eq!(the(&records, "id", call_id("failed"))["family"], "vcs");
    assert_eq!(the(&records, "id", call_id("read"))["family"], "read");
    assert_eq!(the(&records, "id", call_id("read"))["file_lines"], 900);
}

#[test]
fn a_compaction_keeps_its_tail_and_is_billed_once() {
    let home = Home::new();
    let mut writer = Writer::new(&home);
    writer.session("main", None);
    writer.respond("main", 1000, bash("dropped", 0));
    let tail = writer.prompt("main");
    writer.respond("main", 1600, bash("kept", 0));
    writer.message("main", json!({"role": "user"}), &[json!({"type": "compaction", "tail_start_id": tail})]);
    writer.respond_as("main", true, 700, text("So far, so good."));
    writer.respond("main", 1650, text("Done."));
    writer.respond("main", 1700, text("Done again."));
    writer.fork("main", "fork");
    let total = writer.close();
    let records = home.json(PAIR);
    assert_eq!(sum(&records, "billed_tokens"), total);
    assert_eq!(the(&records, "id", call_id("dropped"))["rereads"], 0);
    assert_eq!(the(&records, "id", call_id("kept"))["rereads"], 1);
    assert_eq!(the(&records, "kind", "summary")["text"], "So far, so good.");
    assert_eq!(sum(&records, "missing_usd"), 0.0);
}

#[test]
fn a_pruned_result_is_paid_for_until_it_was_pruned() {
    let result_cost = |pruned: Option<i64>| {
        let home = Home::new();
        let mut writer = Writer::new(&home);
        writer.session("main", None);
        let mut call = bash("call", 0);
        call["state"]["time"] = json!({"compacted": pruned});
        writer.respond("main", 1000, call);
        for number in 0..3 {
            writer.respond("main", 1600 + 50 * number, text("More."));
        }
        writer.close();
        the(&home.json(PAIR), "id", call_id("call"))["result_usd"].as_f64().unwrap()
    };
    let costs = [Some(START + 3500), Some(START + 4500), None].map(result_cost);
    assert!(0.0 < costs[0] && costs[0] < costs[1] && costs[1] < costs[2], "{costs:?}");
}

#[test]
fn reading_changes_no_byte_and_leaves_no_file() {
    let home = Home::new();
    let mut writer = Writer::new(&home);
    writer.ordinary("main");
    let total = writer.billed;
    // These are what a backup and a crash leave. Every row is still in the log.
    home.out(&format!("mkdir backup; cp {FILE} {FILE}-wal backup; cp -R {FOLDER} crashed"));
    writer.sql("BEGIN IMMEDIATE; DELETE FROM part");
    let check = |folder: &str| {
        let before = checksums(&home, folder);
        assert_eq!(billed(&home, &format!("pair --strict {folder}")), total, "{folder}");
        let read_only = format!("trap 'chmod -R u+w {folder}' EXIT; chmod -R a-w {folder}; pair {folder}/*");
        assert_eq!(billed(&home, &read_only), total, "{folder}");
        assert_eq!(checksums(&home, folder), before);
    };
    for folder in [FOLDER, "backup", "crashed"] {
        check(folder);
    }
    writer.close();
    check(FOLDER);
    home.fails(&format!("{PAIR} -o {FILE}"), 2, "opencode.db");
    assert_eq!(billed(&home, PAIR), total);
}

#[test]
fn a_period_goes_by_the_rows_and_not_by_the_files_age() {
    let home = Home::new();
    let mut writer = Writer::new(&home);
    writer.ordinary("old");
    writer.ordinary("resumed");
    let before = writer.billed;
    writer.time += 10 * DAY;
    writer.turn("resumed", 2700);
    home.out(&format!("touch -t 202001011200 {FILE}"));
    assert_eq!(billed(&home, &format!("{PAIR} --since 2026-09-28")), writer.billed - before);
}

#[test]
fn an_archive_keeps_a_deleted_session_and_does_not_count_its_fork_again() {
    let home = Home::new();
    let mut writer = Writer::new(&home);
    let check = |writer: &Writer| {
        home.out("weighbridge archive kept --agent opencode");
        assert_eq!(billed(&home, "pair kept"), writer.billed);
    };
    writer.ordinary("parent");
    writer.ordinary("other");
    check(&writer);
    writer.fork("parent", "fork");
    writer.turn("fork", 2700);
    writer.sql("DELETE FROM session WHERE id = 'parent'");
    check(&writer);
    // Undoing a turn deletes its messages.
    let undone_from = writer.time;
    writer.turn("other", 2700);
    check(&writer);
    writer.sql(&format!("DELETE FROM message WHERE time_created > {undone_from}"));
    writer.turn("other", 2700);
    check(&writer);
    // A request is under way during one run, and has ended by the next.
    let id = writer.message("other", json!({"role": "assistant", "modelID": "gpt-5.5"}), &[bash("slow", 0)]);
    check(&writer);
    let finish = json!({"type": "step-finish", "tokens": {"input": 3400, "output": 20}});
    writer.sql(&format!("INSERT INTO part VALUES ('{id}_1', '{id}', 'other', '{finish}')"));
    writer.billed += 3420.0;
    check(&writer);
    writer.sql("DELETE FROM session");
    check(&writer);
}

#[test]
fn a_locked_database_is_named_and_another_programs_is_passed_over() {
    let home = Home::new();
    let mut writer = Writer::new(&home);
    writer.ordinary("main");
    let total = writer.close();
    let foreign = Connection::open(home.path(FOLDER).join("notes.db")).unwrap();
    foreign.execute_batch("CREATE TABLE session (id)").unwrap();
    assert_eq!(home.run(&format!("pair {FOLDER}")).err, "");
    home.fails(&format!("pair {FOLDER}/notes.db"), 1, "not a database of any known agent");

    let locked = Connection::open(home.path(FOLDER).join("opencode-dev.db")).unwrap();
    locked.execute_batch("CREATE TABLE session (id); BEGIN EXCLUSIVE").unwrap();
    assert_eq!(billed_in(&home.fails(PAIR, 1, "opencode-dev.db: database is locked")), total);
}

#[test]
fn a_torn_row_is_named_and_its_request_still_counts() {
    for table in ["message", "part"] {
        let home = Home::new();
        let mut writer = Writer::new(&home);
        writer.ordinary("main");
        writer.sql(&format!("UPDATE {table} SET data = substr(data, 1, 30) WHERE data LIKE '%tokens%'"));
        let total = writer.close();
        assert_eq!(
            billed_in(&home.fails(&format!("{PAIR} --strict"), 1, "opencode.db, session main")),
            total
        );
    }
}

#[test]
fn a_cut_or_garbled_database_gives_what_is_left_and_says_so() {
    const PAGE: usize = 4096;
    let home = Home::new();
    let mut writer = Writer::new(&home);
    for number in 0..20 {
        writer.ordinary(&format!("session{number}"));
    }
    let total = writer.close();
    let whole = fs::read(home.path(FILE)).unwrap();
    let mut damaged = BTreeMap::new();
    for at in (PAGE..whole.len()).step_by(PAGE) {
        damaged.insert(format!("cut at {at}"), whole[..at].to_vec());
        let mut garbled = whole.clone();
        garbled[at..at + PAGE].fill(0xa5);
        damaged.insert(format!("garbled at {at}"), garbled);
    }
    let mut any_partly_read = false;
    for (damage, bytes) in damaged {
        home.write(FILE, bytes);
        let ran = home.run(&format!("{PAIR} --strict"));
        let tokens = billed_in(&ran);
        let is_named = ran.status == 1 && ran.err.contains("opencode.db") && tokens <= total;
        assert!(is_named || (ran.status == 0 && tokens == total), "{damage}: {tokens} {}", ran.err);
        any_partly_read |= 0.0 < tokens && tokens < total;
    }
    assert!(any_partly_read);
}

#[test]
fn a_long_session_is_read_whole_across_pages() {
    let home = Home::new();
    let mut writer = Writer::new(&home);
    for session in ["first", "second"] {
        writer.session(session, None);
        for number in 0..12 {
            writer.respond(session, 1000 + number, text(&"word ".repeat(100_000)));
        }
    }
    let total = writer.close();
    assert_eq!(billed(&home, &format!("{PAIR} --threads 2")), total);
}
