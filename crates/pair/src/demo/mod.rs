//! A made-up fortnight of Claude Code use, written as a transcript and read like any other.
//!
//! This file says what happens in which session. `work` has the tasks, `setup` what every request carries,
//! and `writer` the transcript's format.

mod setup;
mod work;
mod writer;

use weighbridge_transcripts::time::{DAY, Time};

use self::writer::{MINUTE, Place, Writer};

/// 2026-09-01T09:00:00Z.
const START: Time = 1_788_253_200_000;
const SHOP: &str = "/demo/shop";
const BILLING: &str = "/demo/billing";
/// The agent compacts a window that has grown to this many tokens.
const COMPACTS_AT: usize = 367_000;

/// Something that happens in a session.
#[derive(Clone, Copy)]
enum Step {
    /// This many prompts, and the work on each.
    Tasks(usize),
    /// The person is away for this many minutes. The cache lasts five.
    Break(Time),
    /// A subagent searches the code.
    Explore,
    /// The person invokes a skill.
    Review,
    /// The person changes to a cheaper model.
    SwitchModel,
    /// The person checks out this branch.
    Branch(&'static str),
}

struct Session {
    /// Counted from the start.
    day: Time,
    project: &'static str,
    title: &'static str,
    steps: &'static [Step],
}

const SESSIONS: [Session; 10] = {
    use Step::{Branch, Break, Explore, Review, SwitchModel, Tasks};
    [
        Session { day: 0, project: SHOP, title: "Fix the order total", steps: &[Tasks(3)] },
        Session { day: 1, project: SHOP, title: "Round discounts", steps: &[Tasks(4), Break(12), Tasks(2)] },
        Session { day: 2, project: BILLING, title: "Number the invoices", steps: &[Explore, Tasks(4)] },
        Session { day: 3, project: SHOP, title: "Validate addresses", steps: &[Tasks(5), Review] },
        Session {
            day: 6,
            project: SHOP,
            title: "Speed up the cart",
            steps: &[Tasks(6), SwitchModel, Tasks(2)],
        },
        Session { day: 7, project: BILLING, title: "Retry failed payments", steps: &[Tasks(3)] },
        Session {
            day: 8,
            project: SHOP,
            title: "Rewrite the checkout",
            steps: &[
                Branch("new-checkout"),
                Explore,
                Tasks(12),
                Break(20),
                Tasks(12),
                Break(95),
                Tasks(8),
                Break(15),
                Tasks(12),
                Review,
            ],
        },
        Session {
            day: 9,
            project: SHOP,
            title: "Test the new checkout",
            steps: &[Branch("new-checkout"), Tasks(5), Break(40), Branch("main"), Tasks(2)],
        },
        Session { day: 10, project: BILLING, title: "Export credit notes", steps: &[Tasks(5), Review] },
        Session { day: 13, project: SHOP, title: "Show stock levels", steps: &[Tasks(4)] },
    ]
};

/// Writes one session. `tasks` counts those of all sessions, so that no two are alike.
fn write_session(writer: &mut Writer, session: &Session, tasks: &mut usize) {
    writer.title(session.title);
    for &step in session.steps {
        match step {
            Step::Tasks(count) => {
                for _ in 0..count {
                    if writer.context_tokens() > COMPACTS_AT {
                        writer.compact(&setup::prose(
                            "The checkout is being rewritten, one module at a time.",
                            4000,
                        ));
                    }
                    *tasks += 1;
                    work::task(writer, *tasks);
                }
            }
            Step::Break(minutes) => writer.wait(minutes * MINUTE),
            Step::Explore => work::explore(writer, *tasks),
            Step::Review => work::review(writer),
            Step::SwitchModel => writer.switch_model("claude-sonnet-4-6"),
            Step::Branch(branch) => writer.place.branch = branch,
        }
    }
}

/// The whole sample, the same on every run.
pub fn transcript() -> String {
    let mut out = String::new();
    let mut tasks = 0;
    for (number, session) in SESSIONS.iter().enumerate() {
        let id = format!("demo-session-{}", number + 1);
        let place = Place { session: id, project: session.project, branch: "main", subagent: None };
        let mut writer = Writer::new(place, "claude-opus-4-6", START + session.day * DAY);
        write_session(&mut writer, session, &mut tasks);
        out.push_str(&writer.finish());
    }
    out
}
