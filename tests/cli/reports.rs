//! What reports show, and what they must never show.

use crate::support::*;

const FORMATS: [&str; 7] = ["table", "tsv", "csv", "json", "markdown", "html", "folded"];

#[test]
fn a_planted_secret_is_in_no_format() {
    let mut session = Session::new("s");
    session.user(json!("my key is SECRET"), 9).call("Grep", json!({"pattern": "SECRET"}), "SECRET");
    for url in
        ["https://SECRET:SECRET@example.com/SECRET?key=SECRET#SECRET", "https://SECRET:a/b@example.com"]
    {
        session
            .call("WebFetch", json!({"url": url}), "SECRET")
            .bash(&format!("curl -H 'Auth: SECRET' {url}"), "SECRET");
        session.bash(&format!("git clone {url}"), "").bash(&format!("cat {url}"), "").bash(url, "");
    }
    for command in [
        "KEY=SECRET make SECRET",
        "git SECRET",
        "npm run SECRET",
        "echo SECRET > f",
        "sed -e s/a/b/ -e s/SECRET/b/",
        "cat <<< SECRET",
        "mysql -pSECRET",
        "sed -i \"\" s/a/SECRET/ f",
        "sed -i .bak s/a/SECRET/ f",
        "sed -ne 1p -e /SECRET/p f",
        "less -p SECRET f",
        "npx --otp SECRET pkg",
        "sudo --user SECRET ls",
        "case $x in a) :;; b|SECRET) :;; SECRET) ls;; esac",
        "cat > f <<EOF\n EOF\nSECRET\nEOF",
    ] {
        session.bash(command, "SECRET");
    }
    let home = Home::with(&[session
        .call("Agent", json!({"prompt": "SECRET", "description": "SECRET"}), "SECRET")
        .reply()]);
    for format in FORMATS {
        for options in ["--limit 99", "--by tool,family,program,command,target"] {
            assert!(
                !home.out(&format!("weighbridge -f {format} {options}")).contains("SECRET"),
                "{format} {options}"
            );
        }
    }
    assert!(!home.out("pair | classify --drop-text").contains("SECRET"));
}

fn hostile() -> Home {
    let mut session = ordinary("s");
    for path in [
        "=cmd|' /C calc'!A0",
        "<script>alert(1)</script>",
        "a\tb\nc\u{1b}[2J\u{9b}\u{202e}",
        "![x](y) | `z`;w",
        &"長い/".repeat(60),
    ] {
        session.read(path, 800);
    }
    Home::with(&[session.reply()])
}

#[test]
fn transcript_text_stays_text() {
    let home = hostile();
    let [table, tsv, csv, _, markdown, html, folded] = FORMATS.map(|format| {
        let out = home.out(&format!("weighbridge --by target -f {format}"));
        assert!(!out.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{format}");
        out
    });
    assert!(table.contains("a\\tb\\nc\\u{1b}") && !folded.contains(';'));
    let columns = tsv.lines().next().unwrap().split('\t').count();
    assert_each(tsv.lines().skip(1), |line| line.split('\t').count() == columns);
    let cells: Vec<String> =
        csv::Reader::from_reader(csv.as_bytes()).records().map(|row| row.unwrap()[0].into()).collect();
    assert!(cells.contains(&"'=cmd|' /C calc'!A0".into()));
    assert!(
        markdown.contains(r"\!\[x\]\(y) \| \`z\`")
            && !markdown.contains("<script")
            && !html.contains("<script")
    );
}

#[test]
fn tables_fit_100_columns() {
    let home = hostile();
    home.out("pair > before");
    for options in
        ["", "--compare before --chars-per-token 4", "--by project,session,tool,target,id,ts,model,kind"]
    {
        let width = |line: &str| line.chars().map(|c| if c >= '\u{3000}' { 2 } else { 1 }).sum::<usize>();
        assert_each(home.out(&format!("weighbridge {options}")).lines(), |line| width(line) <= 100);
    }
}

#[test]
fn sizes_have_medians_and_shares_at_each_threshold() {
    let mut session = Session::new("s");
    session
        .bash("cat a | sort", &"x\n".repeat(10))
        .bash("make", &"x\n".repeat(30))
        .bash("ls", "")
        .bash("ls", &"x\n".repeat(60));
    let table = Home::with(&[&session]).out("weighbridge --table sizes --thresholds 30 -f csv | grep Bash");
    assert_eq!(
        table,
        "Bash,0,20,4,100,200,100\nBash,30,,2,50,180,90\n\"Bash, cat family\",0,10,1,100,20,100\n\"Bash, cat family\",30,,0,0,0,0\n"
    );
}

#[test]
fn the_tools_table_adds_up_to_the_whole() {
    let rows = Home::new().json("weighbridge --demo --table tools --limit 2 -f json");
    ["usd_pct", "chars_pct"].into_iter().for_each(|share| near(sum(&rows, share), 100.0, 1e-4));
    assert!(["other", "tool inputs", "baseline"].iter().all(|name| having(&rows, "tool", *name).len() == 1));
}

#[test]
fn offenders_come_with_where_to_find_them() {
    let mut session = ordinary("s");
    let home = Home::with(&[session.call("mcp__jira__get", json!({}), "ticket").reply()]);
    let rows = home.json("weighbridge --table top --limit 1 -f json");
    let records = home.json("pair");
    let first = |what| having(&rows, "what", what)[0];
    assert_eq!(
        ["file", "command", "server", "result"].map(|what| &first(what)["name"]),
        ["/work/shop/big.rs", "git status", "jira", "Read /work/shop/big.rs"]
    );
    assert_eq!(the(&records, "id", first("result")["id"].clone())["result_usd"], first("result")["usd"]);
}

#[test]
fn a_file_is_one_offender_however_it_was_named_and_each_projects_is_its_own() {
    let mut shop = Session::new("shop");
    shop.read("/work/shop/README.md", 9)
        .bash("cat README.md", "text")
        .bash("head ./README.md", "text")
        .reply();
    let mut api = Session::new("api");
    api.bash("cat README.md", "text").reply();
    api.lines.iter_mut().for_each(|line| line["cwd"] = json!("/work/api"));
    let home = Home::with(&[&shop, &api]);
    let files = |input: &str| {
        home.out(&format!("{input} | aggregate --table top -f csv | grep ^file | cut -d, -f2,3"))
    };
    let rows = "weighbridge -f json --by tool,family,command,target";
    let resolved = "/work/shop/README.md,3\n/work/api/README.md,1\n";
    assert_eq!(files("pair | classify"), resolved);
    assert_eq!(files(&format!("{rows},project")), resolved);
    assert!(files(rows).lines().any(|line| line == "README.md,3"));
    assert!(home.out("weighbridge").contains("The costliest of 2 files"));
}

#[test]
fn folded_stacks_add_up_to_the_bill() {
    let home = Home::new();
    let stacks = home.out("weighbridge --demo -f folded");
    assert!(stacks.contains("call;Read;/demo/shop/src/checkout.rs "));
    let millionths: f64 =
        stacks.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<f64>().unwrap()).sum();
    near(home.json("weighbridge --demo -f json")[0]["usd"].clone(), millionths / 1e6, 1e-4);
}

#[test]
fn an_output_file_is_private_and_replaced_only_by_a_whole_report() {
    let home = Home::with(&[&ordinary("s")]);
    home.same("weighbridge", "umask 0; weighbridge -o report; cat report");
    assert!(home.out("ls -l report").starts_with("-rw-------"));
    home.fails("weighbridge .claude missing -f csv -o report", 1, "report was not written");
    home.same("weighbridge; ls -A", "cat report; printf '.claude\\nreport\\n'");
}

#[test]
fn the_page_fits_a_phone_and_needs_nothing_else() {
    if !has("chromium") {
        return;
    }
    let home = hostile();
    let page = home.out("weighbridge -f html");
    assert!(!["<script", "<link", "<img", "url(", "@import"].iter().any(|outside| page.contains(outside)));
    let order = ["<h1", "\"trend\"", "\"bill\"", "\"sizes\"", "\"savings\"", "\"top\""]
        .map(|mark| page.find(mark).unwrap());
    assert!(order.is_sorted());
    // The page forbids scripts, so a second page frames it and measures it.
    home.write("page.html", page);
    let measure = "const page = this.contentDocument; document.title = [page.documentElement.scrollWidth <= 360, \
        page.querySelector('.box').offsetHeight > 20 && \
        [...page.querySelectorAll('td')].every(function (cell) { return cell.getBoundingClientRect().right <= 360 }), \
        this.contentWindow.getComputedStyle(page.body).backgroundColor].join()";
    home.write("frame.html", format!("<iframe src=page.html width=360 onload=\"{measure}\"></iframe>"));
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --allow-file-access-from-files $([ $(id -u) != 0 ] || echo --no-sandbox)";
    for (scheme, colour) in [(1, "252, 251, 248"), (0, "21, 24, 28")] {
        let dom = home.out(&format!("chromium {flags} --user-data-dir=profile --blink-settings=preferredColorScheme={scheme} --dump-dom file://$PWD/frame.html"));
        assert!(dom.contains(&format!("<title>true,true,rgb({colour})</title>")), "{dom}");
    }
}
