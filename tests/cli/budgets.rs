//! A budget fires on the names that users know, and never passes for lack of knowledge.

use crate::support::*;

fn home() -> Home {
    let home = Home::new();
    let record = |id, project, session, model, usd| json!({"v": 1, "id": id, "kind": "reply", "project": project, "session": session, "model": model, "usd": usd});
    let records = [
        record("a", "/work/app", "7daada0d-1111", "claude-haiku-4-5-20251001", 2),
        record("b", "/home/app", "8ebbeb1e-2222", "us.anthropic.claude-haiku-4-5-20251001-v1:0", 3),
        record("c", "/work/webapp", "9fccfc2f-3333", "claude-opus-4-5", 4),
    ];
    home.write("records", ndjson(&records));
    let unpriced = json!({"v": 1, "id": "d", "kind": "reply", "project": "/new", "unpriced": {"new": 9}});
    home.write("unpriced", ndjson(&[unpriced]));
    home
}

#[test]
fn names_match_as_in_the_filters_and_a_star_is_any_one() {
    let home = home();
    for (budget, words) in [
        ("project=app:usd>1", "it is 5"),
        ("session=7daada0d:usd>1", "it is 2"),
        ("model=claude-haiku-4-5:usd>1", "it is 5"),
        ("session=*:usd>2", "9fccfc2f-3333 is 4, and 1 more"),
        ("model=*:usd_pct>50", "claude-haiku-4-5 is 55.5"),
    ] {
        home.fails(&format!("aggregate records --fail-if '{budget}'"), 3, words);
    }
    home.out("aggregate records --fail-if 'project=*:usd>4'");
}

#[test]
fn a_name_that_matches_nothing_is_said_and_an_unknown_one_is_refused() {
    let home = home();
    home.fails("aggregate records --fail-if 'session=7daa:usd>1'", 0, "nothing in the period matches");
    home.fails("aggregate records --fail-if 'projet=app:usd>1'", 2, "projet");
    home.fails("aggregate records --fail-if 'scenario=shnt:net_usd>1'", 2, "no such scenario");
}

#[test]
fn a_budget_that_cannot_be_checked_does_not_pass() {
    let home = home();
    for budget in ["usd>100", "project=*:usd>100", "project=app:usd_pct>99"] {
        home.fails(&format!("aggregate records unpriced --fail-if '{budget}'"), 3, "no price for 9 tokens");
    }
    home.out("aggregate records unpriced --fail-if 'project=app:usd>100' --fail-if 'calls>1'");
    let script = "aggregate records --by project --limit 1 -f json | aggregate --fail-if 'project=app:usd>1'";
    home.fails(script, 3, "an `other` row");
}
