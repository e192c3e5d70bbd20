//! The demo's prompts, and the calls that each sets off.

use serde_json::json;

use super::setup::prose;
use super::writer::Writer;

/// The base64 header of a 1280x800 PNG.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAABQAAAAMgCAIAAAAA";
const SCREENSHOT_TOKENS: usize = 1370;
/// Every session starts by reading this file.
const GUIDE: &str = "docs/api.md";
const GUIDE_LINES: usize = 330;

const FOLDERS: [&str; 4] = ["src", "src/api", "src/store", "tests"];
const MODULES: [&str; 11] = [
    "checkout", "cart", "pricing", "routes", "orders", "tax", "stock", "coupons", "address", "refunds",
    "mail",
];
const PROMPTS: [&str; 4] = [
    "Find out why the total is wrong, and fix it in",
    "Use net prices throughout",
    "Handle an empty order in",
    "Make the rounding consistent in",
];

/// A source file. The same number always gives the same file.
struct File {
    path: String,
    lines: usize,
}

impl File {
    fn numbered(number: usize) -> File {
        let number = number % (FOLDERS.len() * MODULES.len());
        let path = format!("{}/{}.rs", FOLDERS[number % FOLDERS.len()], MODULES[number % MODULES.len()]);
        // Most files are short.
        let lines = if number.is_multiple_of(22) { 380 + number * 5 } else { 40 + number * 37 % 130 };
        File { path, lines }
    }
}

/// `count` lines, each made from its number, starting at 1.
fn rows(count: usize, row: impl Fn(usize) -> String) -> String {
    (1..=count).map(row).collect::<Vec<_>>().join("\n")
}

fn code_line(number: usize) -> String {
    format!("    let line_{number} = order.item({number}).price() * rate;")
}

fn full_path(writer: &Writer, path: &str) -> String {
    format!("{}/{path}", writer.place.project)
}

fn bash(writer: &mut Writer, command: &str, output: String) {
    writer.call("Bash", json!({"command": command}), output);
}

fn search(writer: &mut Writer, number: usize) {
    let hits = rows(6 + number * 7 % 25, |n| format!("src/cart.rs:{n}:    let total = sum + tax({number});"));
    bash(writer, "rg -n total src", hits);
}

fn read(writer: &mut Writer, file: &File) {
    let text = rows(file.lines + 1, |n| format!("{n}\t{}", code_line(n + file.lines)));
    writer.call("Read", json!({"file_path": full_path(writer, &file.path)}), text);
}

fn read_part(writer: &mut Writer, file: &File) {
    const LINES: usize = 30;
    let input = json!({"file_path": full_path(writer, &file.path), "offset": 1, "limit": LINES});
    writer.call("Read", input, rows(LINES, |n| format!("{n}\t{}", code_line(n + file.lines))));
}

fn edit(writer: &mut Writer, file: &File, lines: usize) {
    let old = rows(lines, code_line);
    let new = old.replace("price()", "net_price()");
    let input = json!({"file_path": full_path(writer, &file.path), "old_string": old, "new_string": new});
    writer.call("Edit", input, "The file has been updated.".into());
}

fn test(writer: &mut Writer, number: usize) {
    let output = rows(15 + number * 37 % 90, |n| format!("test orders::case_{} ... ok", n + number));
    bash(writer, "cargo test 2>&1", output);
}

fn diff(writer: &mut Writer, lines: usize) {
    bash(writer, "git diff", rows(lines, |n| format!("+{}", code_line(n + lines))));
}

fn screenshot(writer: &mut Writer, number: usize) {
    let data = format!("{PNG}{number:A>40000}");
    let image = json!([{"type": "image", "source": {"type": "base64", "data": data}}]);
    let id = writer.start_call("mcp__browser__screenshot", json!({}));
    writer.answer(&id, image, SCREENSHOT_TOKENS);
}

/// One prompt and the work on it. `number` varies the files and the lengths of the output.
pub fn task(writer: &mut Writer, number: usize) {
    let file = File::numbered(number - 1);
    writer.prompt(&format!("{} {}.", PROMPTS[number % PROMPTS.len()], file.path));
    if writer.is_first_reading(GUIDE) {
        let text =
            rows(GUIDE_LINES + 1, |n| format!("{n}\t| GET /orders/{n} | 200 | total_cents, tax_cents |"));
        writer.call("Read", json!({"file_path": full_path(writer, GUIDE)}), text);
    }
    search(writer, number);
    read(writer, &file);
    read_part(writer, &File::numbered(number * 3 + 5));
    if number.is_multiple_of(7) {
        // The agent has lost track of what it has read.
        read(writer, &file);
    }
    edit(writer, &file, 4 + number % 9);
    if number.is_multiple_of(2) {
        test(writer, number * 3);
        edit(writer, &file, 2 + number % 5);
    }
    if number.is_multiple_of(3) {
        let path = full_path(writer, &format!("tests/case_{number}.rs"));
        let content = rows(50 + number * 11 % 90, code_line);
        writer.call("Write", json!({"file_path": path, "content": content}), "The file was created.".into());
    }
    test(writer, number);
    diff(writer, 12 + number * 13 % 40);
    if number.is_multiple_of(5) {
        screenshot(writer, number);
    }
    writer.reply(&prose("The total used the gross price. It uses the net one, and the tests pass.", 150));
}

/// A prompt that is handed to a subagent.
pub fn explore(writer: &mut Writer, number: usize) {
    let request = "List every place that works out a total.";
    let findings = prose("Totals are worked out in the cart, and again at the checkout.", 500);
    writer.prompt(request);
    let id = writer.start_call("Agent", json!({"subagent_type": "Explore", "prompt": request}));
    writer.run_subagent(&id, &findings, |subagent| {
        subagent.prompt(request);
        for step in number..number + 8 {
            search(subagent, step);
            read(subagent, &File::numbered(step));
        }
    });
    writer.reply("There are two such places, and they round differently.");
}

/// A prompt that the agent answers with a skill.
pub fn review(writer: &mut Writer) {
    writer.prompt("Review the changes before I commit them.");
    writer.call("Skill", json!({"skill": "review"}), "The skill has started.".into());
    diff(writer, 160);
    writer.reply(&prose("The changes are sound, and each has a test.", 300));
}
