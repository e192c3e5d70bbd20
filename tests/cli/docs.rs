//! The docs' examples work.

use weighbridge_record::{Charge, Record, Saving};

use crate::support::*;

fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{ROOT}/{name}")).unwrap()
}

fn blocks(text: &str, language: &str) -> Vec<String> {
    text.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().into())
        .collect()
}

fn home() -> Home {
    let mut session =
        Session::at("recent", jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * 10));
    for _ in 0..2 {
        session.read("/work/shop/big.rs", 900).bash("cargo test", &"ok\n".repeat(300)).call(
            "mcp__jira__get",
            json!({}),
            "x",
        );
        session.reply().wait(24 * 8).prompt();
    }
    Home::with(&[&session])
}

/// Blocks marked `sh` run here. Those marked `text` need other machines or tools.
#[test]
fn every_local_recipe_of_the_cookbook_runs() {
    if !(has("jq") && has("duckdb")) {
        return;
    }
    let home = home();
    let recipes = blocks(&page("docs/cookbook.md"), "sh");
    assert!(recipes.len() >= 10);
    home.out("ln -s $ROOT/scripts scripts");
    recipes.iter().for_each(|recipe| assert!(!home.out(recipe).is_empty(), "{recipe}"));
}

#[test]
fn the_duckdb_recipe_gives_aggregates_totals() {
    if has("duckdb") {
        let recipe = blocks(&page("docs/cookbook.md"), "sh")
            .into_iter()
            .find(|recipe| recipe.contains("duckdb"))
            .unwrap();
        let home = home();
        let fields = ["calls", "billed_tokens", "usd"];
        let theirs: Vec<Value> =
            serde_json::from_str(&home.out(&recipe.replace("duckdb ", "duckdb -json "))).unwrap();
        let rows = home.json("weighbridge --by tool -f json");
        assert!(!rows.is_empty());
        for ours in rows {
            let row = the(&theirs, "tool", ours["tool"].clone());
            fields.iter().for_each(|field| near(row[field].clone(), ours[field].as_f64().unwrap(), 1e-6));
        }
    }
}

/// Runs each `$ command` in a page's `console` blocks, in one home, and checks that it prints the lines shown
/// under it, in that order. `...` stands for lines that the page leaves out.
fn assert_examples_are_real(name: &str) {
    let home = Home::new();
    let text = format!("\n{}", blocks(&page(name), "console").concat());
    let examples: Vec<&str> = text.split("\n$ ").skip(1).collect();
    assert!(!examples.is_empty(), "{name} has no examples");
    for example in examples {
        let mut shown = example.lines();
        let command = shown.next().unwrap();
        let output = home.out(command);
        let mut printed = output.lines();
        for line in shown.filter(|line| *line != "...") {
            assert!(printed.any(|real| real == line), "{name}: `{command}` does not print: {line}");
        }
    }
}

#[test]
fn the_readme_shows_the_demos_answer() {
    assert_examples_are_real("README.md");
}

#[test]
fn the_guide_can_be_followed_on_the_demo() {
    assert_examples_are_real("docs/guide.md");
}

#[test]
fn the_reference_shows_real_output() {
    if has("jq") {
        for name in ["advice", "classify", "record", "reports", "savings", "tables"] {
            assert_examples_are_real(&format!("docs/{name}.md"));
        }
    }
}

#[test]
fn the_example_files_are_accepted() {
    let home = home();
    for (name, option) in [("savings", "--rules"), ("classify", "--families"), ("prices", "--prices")] {
        home.write("example.toml", &blocks(&page(&format!("docs/{name}.md")), "toml")[0]);
        assert_eq!(home.run(&format!("weighbridge {option} example.toml")).err, "");
    }
}

/// The names of a struct's fields, from its derived `Debug`, which lists the absent ones too.
fn field_names(value: impl std::fmt::Debug) -> Vec<String> {
    let listing = format!("{value:#?}");
    let named_lines = listing.lines().filter_map(|line| line.split_once(": "));
    named_lines.map(|(name, _)| name.trim().to_owned()).collect()
}

#[test]
fn every_field_that_a_record_can_have_is_documented() {
    let docs = page("docs/record.md");
    let mut fields = field_names(Record::default());
    fields.retain(|name| Record::stage_of(name).is_some());
    // The list must cover what is written, and go beyond it.
    let records = Home::new().json("pair --demo | classify | intercept");
    assert_each(records.iter().flat_map(|record| record.as_object().unwrap().keys()), |key| {
        fields.contains(key)
    });
    assert!(fields.contains(&"unpriced".to_owned()));

    fields.extend(field_names(Saving::default()));
    fields.extend(field_names(Charge::default()));
    assert_each(fields, |field| docs.contains(&format!("`{field}`")));
}
