//! The story of one session: why it cost what it did. People who ask for `timeline` get all of these tables.

mod events;
pub mod largest;
pub mod reasons;
pub mod timeline;
pub mod turns;

use weighbridge_cli::text::plural;

use super::brief;
use super::data::Data;
use super::sessions::{count_subagents, folder_name, titles};
use super::spec::{Need, Spec};
use crate::advice;
use crate::numbers::dollars;
use crate::table::Table;
use crate::tally::{Content, Session};

/// The name by which the whole story is asked for.
pub const NAME: &str = "timeline";

/// The entry of a table that is part of the story, and not of the whole report.
const fn spec(name: &'static str, help: &'static str, build: fn(Data) -> Table) -> Spec {
    Spec {
        help: Some(help),
        goes_with: Some(NAME),
        is_in_whole_report: false,
        ..Spec::new(name, &[Need::Requests, Need::Contents], build)
    }
}

/// The session that the story is of: the costliest, if the input has several.
fn subject(data: Data<'_>) -> Option<Session<'_>> {
    Session::all(&data.now.requests).into_iter().next()
}

/// The content records of `session`, in order.
fn contents_of<'a>(data: Data<'a>, session: &Session) -> impl Iterator<Item = &'a Content> + use<'a> {
    let name = session.first().session;
    data.now.contents.all.iter().filter(move |content| content.session == name)
}

/// Says which session a table is of, if the input has several.
fn choice(data: Data) -> Option<String> {
    let sessions = Session::all(&data.now.requests);
    let id = sessions.first().filter(|_| sessions.len() > 1)?.short_id;
    let count = plural(sessions.len() as u64, "session");
    Some(format!("Of {count}, this shows only the costliest, {id}. Choose another with --session ID."))
}

/// What the session cost, and the chief reasons.
fn headline(data: Data) -> String {
    let Some(session) = subject(data) else { return "No request was logged, so nothing was billed.".into() };
    let mut headline = format!("Session {}", session.short_id);
    if let Some(title) = titles(data.now).get(session.id) {
        headline += &format!(", \"{title}\",");
    }
    let project = folder_name(session.chief(|request| request.project));
    if !project.is_empty() {
        headline += &format!(" in {project}");
    }
    let cost = match session.spend.usd {
        Some(usd) => format!("cost {}", dollars(usd)),
        None => format!("was billed {}", plural(session.spend.billed_tokens, "token")),
    };
    let requests = plural(session.spend.requests, "request");
    headline += &format!(" {cost}, for {requests} over {}.", brief::duration(session.seconds()));
    if let Some(sentence) = reasons::chief(&session) {
        headline += &format!(" {sentence}");
    }
    if let Some(sentence) = growth(&session) {
        headline += &format!(" {sentence}");
    }
    if let Some(sentences) = best_change(data) {
        headline += &format!(" {sentences}");
    }
    headline
}

/// The change that would have saved most on the session. Advice is of the whole input, so that must be all of it.
fn best_change(data: Data) -> Option<String> {
    let best = advice::of(data.now).changes.into_iter().next()?;
    (Session::all(&data.now.requests).len() == 1).then(|| {
        format!(
            "The best change here, {}, would have saved {} ({}). {} A report of all your sessions says whether it pays overall.",
            best.name,
            best.saving,
            best.evidence.name(),
            best.instruction()
        )
    })
}

/// A sentence on how large the main thread became, if it made any request.
fn growth(session: &Session) -> Option<String> {
    let peak = brief::tokens(session.main_thread().map(|request| request.context_tokens).max()?);
    let compactions = session.compactions();
    let own = compactions
        .iter()
        .filter(|compaction| session.requests[compaction.position].subagent == session.stand_in);
    let own = own.count() as u64;
    let whose = match session.stand_in {
        Some(_) => "Its costliest subagent's",
        None if count_subagents(&session.requests) > 0 => "Its main thread's",
        None => "Its",
    };
    let count = if own == 0 { "no compaction".into() } else { plural(own, "compaction") };
    let others = match compactions.len() as u64 - own {
        0 => String::new(),
        more if session.stand_in.is_some() => format!(", and other subagents had {more} more"),
        more => format!(", and subagents had {more} more"),
    };
    Some(format!("{whose} context reached {peak}, with {count}{others}."))
}
