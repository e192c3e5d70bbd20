//! The archive equals a run on the undeleted transcripts.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

const ARCHIVE: &str = "weighbridge archive archive";
const UNKNOWN_MODEL: &str = "house-model";
const PRICES: &str = "\"house-model\" = { input = 2, output = 8, cache_read = 0.5, cache_write = 3 }\n";
const ZONES: [&str; 3] = ["UTC", "-05:00", "+13:00"];

/// Tokens and dollars by `fields`, of the records that `records` prints. A row of requests also gives their
/// count and their misses.
fn bill(home: &Home, records: &str, fields: &str) -> Vec<Value> {
    let rows = home.json(&format!("{records} | aggregate --by {fields} -f json"));
    let line = |row: &Value| {
        let key: Vec<&Value> = fields.split(',').map(|field| &row[field]).collect();
        let dollars = |name: &str| format!("{:.6}", row[name].as_f64().unwrap_or(0.0));
        let of_requests = (row["of_requests"] == true).then(|| json!([row["requests"], dollars("miss_usd")]));
        json!([key, row["billed_tokens"], dollars("usd"), of_requests])
    };
    let mut lines: Vec<Value> = rows.iter().filter(|row| row["billed_tokens"] != 0).map(line).collect();
    lines.sort_by_key(Value::to_string);
    lines
}

/// Asserts that the archive has what pair finds in the folder `all`, given `options`.
#[track_caller]
fn assert_whole(home: &Home, options: &str, fields: &str) {
    let undeleted = bill(home, &format!("pair all {options}"), fields);
    assert!(!undeleted.is_empty());
    assert_eq!(bill(home, "gzip -dc archive/*.gz", fields), undeleted);
}

/// Saves a session where the agent would, and in `all`, where nothing is deleted.
fn save(home: &Home, session: &Session) {
    home.save(session);
    home.write(&format!("all/{}.jsonl", session.id), session.text());
}

fn delete(home: &Home, id: &str) {
    home.out(&format!("rm -f .claude/projects/p/{id}.jsonl .claude/projects/p/agent-{id}.jsonl"));
}

/// A fork as newer versions write it: the copy has the fork's own session id, and no totals.
fn renamed_fork(parent: &Session, id: &str) -> Session {
    let mut fork = parent.fork(id);
    fork.lines.retain(|line| line["type"] != "cost-state");
    fork.lines.iter_mut().for_each(|line| line["sessionId"] = json!(id));
    fork
}

/// A session, with what its running count holds beyond its own lines.
#[derive(Clone)]
struct Life {
    session: Session,
    started: i64,
    /// The lines of its subagents, and of those of the session that it was forked from.
    subagent_lines: Vec<Value>,
    side_tokens: u64,
    has_subagent: bool,
}

impl Life {
    fn new(id: &str, time: jiff::Timestamp, model: &'static str) -> Self {
        let mut session = Session::at(id, time);
        session.model = model;
        session.reply();
        let started = time.as_millisecond();
        Life { session, started, subagent_lines: Vec::new(), side_tokens: 0, has_subagent: false }
    }

    /// States the running count, which has gained a title's request.
    fn exit(&mut self) {
        self.side_tokens += 700;
        let lines = || self.session.lines.iter().chain(&self.subagent_lines);
        let total =
            |name: &str| lines().filter_map(|line| line["message"]["usage"][name].as_u64()).sum::<u64>();
        let usage = json!({
            "claude-haiku-4-5": {"inputTokens": self.side_tokens, "outputTokens": 0},
            self.session.model: {
                "inputTokens": 0,
                "outputTokens": total("output_tokens"),
                "cacheReadInputTokens": total("cache_read_input_tokens"),
                "cacheCreationInputTokens": total("cache_creation_input_tokens"),
            },
        });
        let id = &self.session.id;
        let line =
            json!({"type": "cost-state", "sessionId": id, "startTime": self.started, "modelUsage": usage});
        self.session.lines.push(line);
    }

    fn delegate(&mut self, home: &Home) {
        let id = format!("agent-{}", self.session.id);
        let mut subagent = Session::at(&id, self.session.time);
        subagent.model = self.session.model;
        for line in &mut subagent.fetch(400).reply().lines {
            line["sessionId"] = json!(self.session.id);
            line["isSidechain"] = json!(true);
        }
        save(home, &subagent);
        self.subagent_lines.extend(subagent.lines);
        self.has_subagent = true;
        self.session.wait(1).prompt().reply();
    }

    fn fork(&self, id: &str, is_renamed: bool) -> Life {
        let mut session = if is_renamed { renamed_fork(&self.session, id) } else { self.session.fork(id) };
        session.lines.retain(|line| line["type"] != "cost-state");
        Life { session, has_subagent: false, ..self.clone() }
    }
}

#[derive(Clone, Debug)]
enum Change {
    Start { is_priced: bool },
    Grow { tokens: u64 },
    Resume { hours: i64 },
    Compact,
    Delegate,
    Fork { is_renamed: bool },
    Delete,
}

/// A change to one of the sessions, and the run of the archive that follows it.
#[derive(Clone, Debug)]
struct Step {
    change: Change,
    session: usize,
    zone: usize,
    gives_prices: bool,
}

fn step() -> impl Strategy<Value = Step> {
    let change = prop_oneof![
        1 => any::<bool>().prop_map(|is_priced| Change::Start { is_priced }),
        2 => (50..3000_u64).prop_map(|tokens| Change::Grow { tokens }),
        3 => (1..900_i64).prop_map(|hours| Change::Resume { hours }),
        1 => Just(Change::Compact),
        1 => Just(Change::Delegate),
        3 => any::<bool>().prop_map(|is_renamed| Change::Fork { is_renamed }),
        3 => Just(Change::Delete),
    ];
    (change, 0..6_usize, 0..ZONES.len(), prop::bool::weighted(0.2))
        .prop_map(|(change, session, zone, gives_prices)| Step { change, session, zone, gives_prices })
}

/// Plays a history, with a run of the archive after each step. After the first `archived` steps there is no
/// run and no deletion.
fn play(home: &Home, steps: &[Step], changes_zone: bool, archived: usize) {
    let mut now: jiff::Timestamp = "2026-09-30T22:00:00Z".parse().unwrap();
    let mut lives = vec![Life::new("first", now, UNKNOWN_MODEL)];
    save(home, &lives[0].session);
    home.out(ARCHIVE);
    for (number, step) in steps.iter().enumerate() {
        now += jiff::SignedDuration::from_hours(2);
        let id = format!("s{number}");
        let at = step.session % lives.len();
        let may_delete = lives.len() > 1 && number < archived;
        let life = &mut lives[at];
        life.session.time = now;
        match step.change {
            Change::Start { is_priced } => {
                lives.push(Life::new(&id, now, if is_priced { "claude-opus-4-6" } else { UNKNOWN_MODEL }));
            }
            Change::Grow { tokens } => _ = life.session.prompt().fetch(tokens).reply(),
            Change::Resume { hours } => {
                life.session.wait(hours).prompt().reply();
                life.exit();
                now = life.session.time;
            }
            Change::Compact => _ = life.session.compact().prompt().reply(),
            Change::Delegate if !life.has_subagent => life.delegate(home),
            Change::Fork { is_renamed } => {
                let mut fork = life.fork(&id, is_renamed);
                fork.session.prompt().fetch(200).reply();
                lives.push(fork);
            }
            Change::Delete if may_delete => delete(home, &lives.remove(at).session.id),
            Change::Delegate | Change::Delete => {}
        }
        lives.iter().for_each(|life| save(home, &life.session));
        let zone = ZONES[if changes_zone { step.zone } else { 0 }];
        let prices = if step.gives_prices { "--prices prices.toml" } else { "" };
        if number < archived {
            home.out(&format!("{ARCHIVE} --tz {zone} {prices}"));
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 24, max_shrink_iters: 20, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_history_is_archived_whole(steps in prop::collection::vec(step(), 4..14), changes_zone: bool) {
        let home = Home::new();
        home.write("prices.toml", PRICES);
        play(&home, &steps, changes_zone, steps.len());
        home.out(&format!("{ARCHIVE} --prices prices.toml; {ARCHIVE}"));
        // A deleted transcript keeps the days of the zone that it was last archived in.
        assert_whole(&home, "--prices prices.toml", if changes_zone { "model" } else { "model,day" });
        let of_requests = if changes_zone { "purpose,miss,model" } else { "purpose,miss,model,hour" };
        assert_whole(&home, "--prices prices.toml", of_requests);
    }

    #[test]
    fn an_archive_beside_live_transcripts_is_a_run_on_the_undeleted_ones(
        steps in prop::collection::vec(step(), 4..14),
        unarchived in 0..4_usize,
        day in 1..20_u8,
    ) {
        let home = Home::new();
        home.write("prices.toml", PRICES);
        play(&home, &steps, false, steps.len() - unarchived);
        let before = home.out(FINGERPRINT);
        let date = format!("2026-10-{day:02}");
        for period in [String::new(), format!("--since {date}"), format!("--until {date}")] {
            assert_reads_whole(&home, &format!("--prices prices.toml {period}"), "model,day");
        }
        assert_reads_whole(&home, &format!("--prices prices.toml --since {date}"), "purpose,miss,model,hour");
        assert_eq!(home.out(FINGERPRINT), before);
    }
}

/// Prints the names and contents of all that is in the archive.
const FINGERPRINT: &str = "ls -A archive; find archive -type f | sort | xargs cksum";

/// Asserts that the archive and the live transcripts give what pair finds in the folder `all`.
#[track_caller]
fn assert_reads_whole(home: &Home, options: &str, fields: &str) {
    let undeleted = bill(home, &format!("pair all {options}"), fields);
    assert_eq!(bill(home, &format!("pair archive --live {options}"), fields), undeleted, "{options}");
}

/// Two archived sessions of two days each, of which `deleted-session` is gone.
fn half_deleted() -> Home {
    let home = Home::new();
    save(&home, &ordinary("deleted-session"));
    save(&home, &ordinary("living-session"));
    home.out(ARCHIVE);
    delete(&home, "deleted-session");
    home
}

#[test]
fn an_archive_is_reported_on_as_its_transcripts_were() {
    let home = half_deleted();
    for options in
        ["", "--since 2026-09-02", "--until 2026-09-02", "--session deleted-session", "--project shop"]
    {
        let report = format!("{options} --by session,kind,day -f tsv");
        for sources in ["./archive", "./archive --live", "./archive .claude/projects"] {
            home.same(&format!("weighbridge {sources} {report}"), &format!("weighbridge all {report}"));
        }
    }
    home.same("weighbridge ./archive --live", "weighbridge all");
    home.same("weighbridge ./archive --live", "pair archive --live | classify | intercept | aggregate");
    assert_eq!(home.out("pair archive --project another"), "");
}

#[test]
fn a_time_of_day_is_refused_only_where_it_cuts_through_saved_costs() {
    let home = half_deleted();
    assert_reads_whole(&home, "--since 2026-09-01T18:00:00Z", "session,kind,day");
    let cut = "--since 2026-09-01T10:00:04Z";
    assert_reads_whole(&home, &format!("{cut} --session living-session"), "kind,day");
    assert_eq!(home.fails(&format!("pair archive --live {cut}"), 2, "only by day").out, "");
}

#[test]
fn prices_that_would_change_saved_dollars_are_refused() {
    let home = half_deleted();
    home.write("other.toml", PRICES.replace(UNKNOWN_MODEL, "claude-opus-4-6"));
    home.fails("pair archive --live --prices other.toml", 2, "changes the price of claude-opus-4-6");
    assert_reads_whole(&home, "--prices other.toml --session living-session", "kind");
}

#[test]
fn an_archive_of_the_first_release_is_read_beside_live_transcripts() {
    for deleted in ["nothing", "parent", "fork", "house"] {
        let home = archived_by_the_first_release(deleted);
        let before = home.out(FINGERPRINT);
        for period in ["", "--since 2026-09-02", "--until 2026-09-02"] {
            assert_reads_whole(&home, &format!("--prices prices.toml {period}"), "model,day");
        }
        assert_eq!(home.out(FINGERPRINT), before);
    }
}

#[test]
fn a_reader_sees_what_a_killed_update_had_made_ready() {
    let home = half_deleted();
    home.out("cd archive; mkdir .ready; mv *.gz .index.zst .ready");
    assert_reads_whole(&home, "", "session,day");
}

#[test]
fn a_fork_that_outlives_its_parent_keeps_its_own_records_and_totals() {
    for is_renamed in [false, true] {
        let home = Home::new();
        let mut parent = Life::new("parent", "2026-09-01T10:00:00Z".parse().unwrap(), "claude-opus-4-6");
        parent.delegate(&home);
        parent.exit();
        save(&home, &parent.session);
        home.out(ARCHIVE);
        delete(&home, "parent");
        let mut fork = parent.fork("fork", is_renamed);
        for _ in 0..2 {
            fork.session.wait(24).prompt().fetch(900).reply();
            fork.exit();
            save(&home, &fork.session);
            home.out(ARCHIVE);
            assert_whole(&home, "", "session,kind,model,day");
            assert_whole(&home, "", "session,ts,purpose,turn,previous_tokens,idle_seconds");
        }
    }
}

#[test]
fn a_transcript_that_is_cut_overwritten_or_filtered_out_loses_nothing() {
    let home = Home::new();
    let mut session = ordinary("s");
    save(&home, &session);
    home.out(ARCHIVE);
    home.out(&format!("{ARCHIVE} --session another; sed -i '5,$d' .claude/projects/p/s.jsonl; {ARCHIVE}"));
    assert_whole(&home, "", "kind,day");
    save(&home, session.prompt().reply());
    home.out(ARCHIVE);
    let other = ordinary("other");
    home.write("all/other.jsonl", other.text());
    home.write(".claude/projects/p/s.jsonl", other.text());
    home.out(ARCHIVE);
    assert_whole(&home, "", "session,day");
}

/// `tests/cli/saved/archive-0.1.0.ndjson` is what 0.1.0's archive.sh made of these, with [`PRICES`].
fn first_release_sessions() -> [Session; 3] {
    let parent = ordinary("parent");
    let mut fork = renamed_fork(&parent, "fork");
    fork.prompt().fetch(100).reply();
    let mut house = Session::at("house", "2026-09-05T10:00:00Z".parse().unwrap());
    house.model = UNKNOWN_MODEL;
    house.fetch(300).reply();
    [parent, fork, house]
}

/// Those sessions, their prices and that archive. The session with the id `deleted` is gone.
fn archived_by_the_first_release(deleted: &str) -> Home {
    let home = Home::new();
    home.write("prices.toml", PRICES);
    first_release_sessions().iter().for_each(|session| save(&home, session));
    home.out("mkdir archive; gzip < $ROOT/tests/cli/saved/archive-0.1.0.ndjson > archive/2026-09.ndjson.gz");
    delete(&home, deleted);
    home
}

#[test]
fn an_archive_begun_by_the_first_release_goes_on_whole() {
    for deleted in ["nothing", "parent", "fork", "house"] {
        let home = archived_by_the_first_release(deleted);
        let mut sessions = first_release_sessions();
        for _ in 0..2 {
            home.out(ARCHIVE);
            for session in sessions[..2].iter_mut().filter(|session| session.id != deleted) {
                save(&home, session.wait(24 * 20).prompt().fetch(700).reply());
            }
        }
        home.out(ARCHIVE);
        assert_whole(&home, "--prices prices.toml", "model,day");
        home.out(&format!("rm archive/.index.zst; {ARCHIVE}"));
        assert_whole(&home, "--prices prices.toml", "model,day");
    }
}

#[test]
fn an_archive_begun_without_requests_gains_those_of_the_transcripts_that_are_left() {
    for deleted in ["nothing", "house"] {
        let home = archived_by_the_first_release(deleted);
        for script in [format!("{ARCHIVE} --prices prices.toml"), format!("rm archive/.index.zst; {ARCHIVE}")]
        {
            home.out(&script);
            let fields = "session,hour";
            assert_eq!(
                bill(&home, "gzip -dc archive/*.gz", fields),
                bill(&home, "pair --prices prices.toml", fields)
            );
            assert_eq!(
                home.prose("aggregate archive/*.gz").contains("saved without requests"),
                deleted == "house"
            );
        }
    }
}

#[test]
fn a_file_that_cannot_be_read_fails_the_run_and_the_rest_is_kept() {
    let home = Home::new();
    save(&home, Session::at("s", jiff::Timestamp::now() - jiff::SignedDuration::from_hours(5)).reply());
    home.write("foreign.jsonl", "{\"some\":\"thing\"}\n");
    for bad in ["foreign.jsonl", "missing.jsonl"] {
        home.out("rm -rf archive reports");
        home.fails(&format!("$ROOT/scripts/archive.sh archive all {bad}"), 1, bad);
        assert_whole(&home, "", "kind");
        home.fails(&format!("$ROOT/scripts/report.sh -f markdown reports all {bad}"), 1, bad);
        assert!(home.out("cat reports/*.md").contains("system prompt and tool list"));
    }
}

#[test]
fn later_prices_fill_in_what_was_deleted_and_then_stay() {
    let home = Home::new();
    home.write("prices.toml", PRICES);
    let [_, _, house] = first_release_sessions();
    save(&home, &house);
    home.out(ARCHIVE);
    delete(&home, "house");
    home.out(&format!("{ARCHIVE} --prices prices.toml; {ARCHIVE}"));
    assert_whole(&home, "--prices prices.toml", "kind");
}

#[test]
fn a_run_with_nothing_new_writes_no_file() {
    let home = Home::with(&[&ordinary("s")]);
    let files = format!("{ARCHIVE}; ls -i archive/*.gz archive/.index.zst");
    home.same(&files, &files);
}

#[test]
fn a_damaged_month_is_left_as_it_is() {
    let home = Home::with(&[&ordinary("s")]);
    home.write("archive/2026-09.ndjson", "{\"kind\":\n");
    home.fails(ARCHIVE, 1, "the archive is unchanged");
    assert_eq!(home.out("cat archive/*"), "{\"kind\":\n");
}

#[test]
fn merge_and_output_compress_as_the_name_says() {
    let home = Home::with(&[&ordinary("s")]);
    home.out(
        "pair -o fresh.gz; gzip -t fresh.gz; for run in 1 2; do weighbridge merge saved.zst fresh.gz; done",
    );
    assert!(std::fs::read(home.path("saved.zst")).unwrap().starts_with(b"\x28\xb5\x2f\xfd"));
    home.same("aggregate saved.zst", "aggregate fresh.gz");
}

#[test]
fn the_demo_and_real_records_never_share_an_archive() {
    let home = Home::with(&[&ordinary("s")]);
    home.out(
        "weighbridge archive real; weighbridge archive --demo made-up; weighbridge archive --demo made-up",
    );
    home.out("pair > real.ndjson; pair --demo > made-up.ndjson");
    let saved = || home.out("cksum real/* made-up/* *.ndjson");
    let before = saved();
    home.fails("weighbridge archive --demo real", 2, "holds real records");
    home.fails("weighbridge archive made-up", 2, "holds the demo");
    home.fails("weighbridge merge real.ndjson made-up.ndjson", 2, "keep them apart");
    home.fails("weighbridge merge made-up.ndjson real.ndjson", 2, "keep them apart");
    assert_eq!(saved(), before);
}

#[test]
fn a_period_in_days_or_weeks_takes_whole_days_of_an_archive() {
    // It is about noon in this zone, so the requests lie on either side of the moment a week ago, on one day.
    let now = jiff::Timestamp::now();
    let hours_ahead = 12 - jiff::tz::Offset::UTC.to_datetime(now).hour();
    let zone = format!("--tz={hours_ahead:+03}:00");
    let mut session = Session::at("s", now - jiff::SignedDuration::from_hours(7 * 24 + 2));
    let home = Home::with(&[session.fetch(500).reply().wait(4).prompt().reply()]);
    home.out(&format!("weighbridge archive saved {zone}"));
    let rows = format!("{zone} --by day -f csv");
    for period in ["--since 7d", "--since 1w --live"] {
        let ran = home.fails(&format!("weighbridge saved {period} {rows}"), 0, "an archive has whole days");
        assert_eq!(ran.out, home.out(&format!("weighbridge {rows}")));
    }
    assert_eq!(home.out(&format!("pair saved {zone} --until 7d")), "");
    for silent in ["weighbridge saved --since 7d -q", "weighbridge weekly reports saved"] {
        let ran = home.run(&format!("{silent} {zone}"));
        assert_eq!((ran.status, ran.err.as_str()), (0, ""));
    }
    home.fails(&format!("weighbridge saved --since 168h {zone}"), 2, "cuts through");
}
