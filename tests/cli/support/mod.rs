//! A scratch home with the executables on its PATH.

mod counted;
mod session;
mod views;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use counted::*;
pub use serde_json::{Value, json};
pub use session::*;
pub use views::*;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Home(tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Home {
    pub fn new() -> Self {
        Home(tempfile::tempdir().unwrap())
    }

    /// A home whose Claude Code folder has these sessions.
    pub fn with(sessions: &[&Session]) -> Self {
        let home = Home::new();
        sessions.iter().for_each(|session| home.save(session));
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn save(&self, session: &Session) {
        self.write(&format!(".claude/projects/p/{}.jsonl", session.id), session.text());
    }

    pub fn command(&self, script: &str) -> Command {
        let mut command = Command::new("bash");
        command.args(["-e", "-o", "pipefail", "-c", script]).current_dir(self.0.path()).stdin(Stdio::null());
        command.env_clear().env("HOME", self.0.path()).env("TZ", "UTC").env("ROOT", ROOT);
        command.env("PATH", format!("{}:{}", executables().display(), std::env::var("PATH").unwrap()));
        command
    }

    pub fn run(&self, script: &str) -> Ran {
        let output = self.command(script).output().unwrap();
        let out = String::from_utf8(output.stdout).unwrap();
        let err = String::from_utf8(output.stderr).unwrap();
        Ran { status: output.status.code().unwrap_or(-1), out, err }
    }

    #[track_caller]
    pub fn out(&self, script: &str) -> String {
        let ran = self.run(script);
        assert_eq!(ran.status, 0, "{script}: {}", ran.err);
        ran.out
    }

    /// The output with its lines joined, for finding a sentence however it is wrapped.
    #[track_caller]
    pub fn prose(&self, script: &str) -> String {
        self.out(script).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn json(&self, script: &str) -> Vec<Value> {
        self.out(script).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Asserts the exit status, and that stderr says `words`.
    #[track_caller]
    pub fn fails(&self, script: &str, status: i32, words: &str) -> Ran {
        let ran = self.run(script);
        assert!(
            ran.status == status && ran.err.contains(words),
            "{script}: status {}: {}",
            ran.status,
            ran.err
        );
        ran
    }

    /// Asserts that `--session` gives just the lines that `pair` gives for that session, for each session.
    #[track_caller]
    pub fn assert_each_session_is_as_in_the_whole(&self, pair: &str) {
        let whole = self.out(pair);
        let session_of = |line: &str| serde_json::from_str::<Value>(line).unwrap()["session"].to_string();
        let sessions: std::collections::BTreeSet<String> = whole.lines().map(session_of).collect();
        assert!(sessions.len() > 1, "there is nothing to leave out");
        for session in sessions {
            let expected: Vec<&str> = whole.lines().filter(|line| session_of(line) == session).collect();
            assert_eq!(
                self.out(&format!("{pair} --session {session}")).lines().collect::<Vec<_>>(),
                expected
            );
        }
    }

    #[track_caller]
    pub fn same(&self, script: &str, other: &str) {
        let out = self.out(script);
        assert!(!out.is_empty(), "{script} printed nothing");
        assert_eq!(out, self.out(other), "{script}  vs  {other}");
    }
}

/// The folder of the executables under test. `scripts/test-target.sh` names one whose programs run another
/// system's build.
fn executables() -> PathBuf {
    let built = Path::new(env!("CARGO_BIN_EXE_weighbridge")).parent().unwrap();
    std::env::var_os("WEIGHBRIDGE_TEST_EXECUTABLES").map_or(built.into(), PathBuf::from)
}

/// Whether an outside tool is installed. In CI it must be.
pub fn has(tool: &str) -> bool {
    let found = Home::new().run(&format!("command -v {tool}")).status == 0;
    assert!(found || std::env::var_os("WEIGHBRIDGE_REQUIRE_TOOLS").is_none(), "{tool} is not installed");
    if !found {
        eprintln!("skipped: needs {tool}");
    }
    found
}

/// Asserts that there are items, which `Iterator::all` does not, and that each one holds.
#[track_caller]
pub fn assert_each<T: std::fmt::Debug>(items: impl IntoIterator<Item = T>, holds: impl Fn(&T) -> bool) {
    let mut items = items.into_iter().peekable();
    assert!(items.peek().is_some(), "there is nothing to check");
    for item in items {
        assert!(holds(&item), "does not hold for {item:?}");
    }
}

pub fn sum<'a>(records: impl IntoIterator<Item = &'a Value>, field: &str) -> f64 {
    records.into_iter().filter_map(|record| record[field].as_f64()).sum()
}

pub fn having<'a>(records: &'a [Value], field: &str, value: impl Into<Value>) -> Vec<&'a Value> {
    let value = value.into();
    records.iter().filter(|record| record[field] == value).collect()
}

#[track_caller]
pub fn the<'a>(records: &'a [Value], field: &str, value: impl Into<Value>) -> &'a Value {
    let found = having(records, field, value);
    assert_eq!(found.len(), 1, "by {field}: {found:?}");
    found[0]
}

#[track_caller]
pub fn near(value: impl Into<Value>, expected: f64, within: f64) {
    let value = value.into();
    assert!(
        value.as_f64().is_some_and(|value| (value - expected).abs() <= within),
        "{value} is not {expected}"
    );
}

pub fn ndjson(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}
