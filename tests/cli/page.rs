//! The page's charts, read from its markup.

use crate::support::*;

/// A request record of one session, with a dollar in cache reads and two in output.
fn request(number: i64, seconds_apart: i64) -> Value {
    let time = jiff::Timestamp::from_second(1_767_225_600 + number * seconds_apart).unwrap();
    let results = 1000 * (number % 170);
    json!({
        "v": 1, "id": format!("r{number}"), "kind": "request", "session": "s", "model": "m", "purpose": "turn",
        "ts": time.to_string(), "day": time.strftime("%F").to_string(), "hour": time.strftime("%FT%H:00+00:00").to_string(),
        "cache_read_tokens": 20_000 + results, "output_tokens": 100, "context_tokens": 20_000 + results,
        "request_usd": 3.0, "cache_read_usd": 1.0, "output_usd": 2.0, "held": {"overhead": 20_000, "results": results},
    })
}

fn page_of(records: &[Value], options: &str) -> String {
    let home = Home::new();
    home.write("records", ndjson(records));
    home.out(&format!("aggregate records -f html {options}"))
}

/// The part of `page` from the first `start` to the next `end`.
fn between<'p>(page: &'p str, start: &str, end: &str) -> &'p str {
    let (_, rest) = page.split_once(start).unwrap_or_else(|| panic!("no {start} in {page}"));
    rest.split_once(end).unwrap().0
}

/// The part of a page of one table that is above its rows.
fn chart(page: &str) -> &str {
    between(page, "<main>", "<table")
}

#[test]
fn a_sessions_context_is_stacked_with_its_compactions_and_misses() {
    let mut records: Vec<Value> = (0..20).map(|number| request(number, 60)).collect();
    records[5]["after_compaction"] = json!(true);
    records[10]["miss"] = json!("expired");
    records[10]["miss_usd"] = json!(1.25);
    let page = page_of(&records, "--table timeline");
    let chart = chart(&page);
    for words in ["system prompt and tools", "tool results", "1 compaction", "1 cache miss", "39,000 tokens"]
    {
        assert!(chart.contains(words), "{words}: {chart}");
    }
    assert!(chart.contains("class=\"cut\" style=\"left:25.00%;\""), "{chart}");
    assert!(chart.contains("left:52.50%;bottom:75.00%;\"><span>expired\n+$1.25"), "{chart}");
    assert!(chart.contains("cache reads <b>$20.00") && chart.contains("output <b>$40.00"), "{chart}");
}

#[test]
fn charts_stay_small_for_a_year_of_requests_that_all_miss() {
    let mut records: Vec<Value> = (0..10_000).map(|number| request(number, 3200)).collect();
    for record in &mut records {
        record["miss"] = json!("unknown");
        record["miss_usd"] = json!(0.5);
    }
    for options in ["--table timeline", "--table sessions", "--by hour"] {
        let page = page_of(&records, options);
        let size = chart(&page).len();
        assert!((1000..120_000).contains(&size), "{options}: {size}");
    }
}

#[test]
fn an_hour_is_placed_by_the_clock_stacked_by_class_and_marked_at_a_limit() {
    let mut records = [request(0, 3600), request(3, 3600)];
    records[1]["limit_hit"] = json!(true);
    let page = page_of(&records, "--by hour");
    let last = between(&page, "class=\"column limit\"", "</div>");
    assert!(last.contains("03:00: $3.00\" style=\"left:75.00%;width:25.00%;height:100.00%;"), "{last}");
    assert!(last.contains("indigo\" style=\"height:33.33%") && last.contains("pine\" style=\"height:66.67%"));
}

#[test]
fn days_without_requests_keep_their_cost_and_lose_only_their_classes() {
    let home = Home::with(&[Session::new("s").prompt().reply().wait(48).prompt().reply()]);
    home.out("weighbridge --by day,kind -f json > rows; pair | grep -v '\"kind\":\"request\"' > content");
    let whole = home.out("weighbridge -f html");
    let whole = between(&whole, "id=\"trend\"", "</section>");
    assert!(whole.contains("cache writes") && !whole.contains("class unknown"), "{whole}");
    for input in ["rows", "content"] {
        let page = home.out(&format!("aggregate {input} -f html"));
        let days = between(&page, "id=\"trend\"", "</section>");
        assert_eq!(between(days, "The highest", "</p>"), between(whole, "The highest", "</p>"));
        assert_eq!(days.matches("class=\"column\"").count(), 2);
        assert!(!days.contains("cache writes") && !page.contains("<svg"), "{input}");
    }
}

#[test]
fn bars_beyond_the_largest_are_added_up() {
    let record = |number: u32| json!({"v": 1, "kind": "call", "tool": format!("t{number}"), "usd": number});
    let page = page_of(&(1..=20).map(record).collect::<Vec<_>>(), "--by tool");
    assert_eq!(chart(&page).matches("class=\"track\"").count(), 16);
    assert!(between(&page, "all the rest", "</div>").contains("$15.00"));
}

#[test]
fn names_in_charts_stay_text() {
    let mut records = [request(0, 60), request(1, 60)];
    for field in ["session", "project", "model", "branch"] {
        records[1][field] = json!("\"><script>\u{202e}");
    }
    for options in ["--table sessions", "--table timeline", "--by hour,model", "--by branch,purpose"] {
        let page = page_of(&records, options);
        assert!(chart(&page).contains("&quot;&gt;&lt;"), "{options}");
        assert!(!page.contains("<script") && !page.contains('\u{202e}'), "{options}");
    }
}

#[test]
fn a_claim_is_drawn_as_a_claim_and_any_other_cut_under_its_evidence() {
    let home = Home::new();
    let page = home.out("weighbridge --demo --table savings -f html");
    let bars_of = |name: &str| between(&page, &format!("<strong>{name}</strong>"), "title=\"net");
    let savings = home.json("weighbridge --demo --table savings -f json");
    let rtk = the(&savings, "scenario", "rtk");
    let cut = sum([rtk], "saved_usd") / sum([rtk], "usd") * 100.0;

    let (claimed, replayed) = bars_of("rtk").split_once("title=\"replayed\"").unwrap();
    assert!(claimed.contains("width:59.00%") && claimed.contains(">59-99%<"), "{claimed}");
    assert!(replayed.contains(&format!("width:{cut:.2}%")) && replayed.contains(&format!(">{cut:.0}%<")));
    for habit in ["cap-output", "repeat-reads"] {
        assert!(bars_of(habit).contains("modelled") && !bars_of(habit).contains("claimed"), "{habit}");
    }
    assert_eq!(bars_of("shunt").matches(">claimed<").count(), 1);
    assert!(between(&page, "<strong>shunt</strong>", "<table").contains("net, if so"));
}

#[test]
fn the_page_names_content_as_the_summary_does_and_programs_keep_the_kinds() {
    let home = Home::new();
    let page = home.out("weighbridge --demo -f html");
    let summary = home.out("weighbridge --demo");
    for section in ["id=\"bill\"", "id=\"tools\""] {
        let section = between(&page, section, "</section>");
        assert_each([section, &summary], |text| text.contains("system prompt and tool list"));
        assert!(!section.contains("baseline") && !section.contains("injected"), "{section}");
    }
    assert!(page.contains("results apart from its inputs"));
    assert!(home.out("weighbridge --demo --table tools -f csv").contains("\nbaseline,baseline,"));
}
