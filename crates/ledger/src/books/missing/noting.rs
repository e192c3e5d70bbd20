//! Notes a window's gaps as its events come.

use weighbridge_record::{Kind, tools};
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Body, Key, Response, SubagentReport};

use super::estimate::{self, LastRequest};
use super::{Gap, Lack, subagent_key};
use crate::books::context::Context;
use crate::books::responses::OpenResponse;
use crate::books::seen::Sighting;
use crate::books::shared::Shared;
use crate::{Class, EntryId, Piece, Request};

/// More growth than this after a response is not its hidden thinking.
const MAX_HIDDEN_THINKING: u64 = 16_000;
/// Codex puts less than this many tokens of its own before a summary that the model wrote.
const SUMMARY_PREFACE: u64 = 250;

/// What a window remembers in order to estimate its gaps.
#[derive(Default)]
pub(in crate::books) struct Trail {
    /// The last response that logged a prompt, unless a compaction has come since.
    last: Option<LastResponse>,
    /// The response before a compaction whose summary is yet to come.
    compacted: Option<LastResponse>,
}

struct LastResponse {
    key: Key,
    window: LastRequest,
    /// The estimated tokens of its text, if it made no call.
    reply_tokens: Option<u64>,
    /// It has thinking whose text is not logged.
    hides_thinking: bool,
    replayed: bool,
}

impl LastResponse {
    fn compaction_key(&self) -> Key {
        self.key.and("compaction")
    }

    /// Whether it was the compaction's own request. Codex logs that with the summary as its reply, or with none.
    fn wrote(&self, summary_tokens: u64) -> bool {
        let is_summary = |reply| reply == 0 || (reply..reply + SUMMARY_PREFACE).contains(&summary_tokens);
        self.window.entered == 0 && self.reply_tokens.is_some_and(is_summary)
    }
}

impl Context {
    /// Notes a response that has just been booked as `request`.
    pub(in crate::books) fn note_response(
        &mut self,
        open: &OpenResponse,
        request: Request,
        shared: &mut Shared,
    ) {
        let Response { key, usage, is_final, .. } = *open.response;
        if !open.replayed {
            note_activity(open, shared);
        }
        if usage.prompt() == 0 {
            return;
        }
        self.trail.compacted = None;
        self.size_hidden_thinking(usage.prompt(), shared);
        let tokenizer = request.model.tokenizer;
        let tokens_of =
            |pieces: &[Piece]| pieces.iter().map(|piece| piece.estimate.tokens(tokenizer)).sum::<u64>();
        let tokens = tokens_of(&open.blocks);
        if !is_final
            && !open.replayed
            && let Some(rates) = request.rates(&usage)
        {
            let lacks = Lack::Output { tokens, rate: rates.output };
            let gap = Gap { time: open.time, place: open.place.clone(), model: request.model.clone(), lacks };
            shared.gaps.open.insert(key, gap);
        }
        let mut made_call = false;
        let mut reply_tokens = 0;
        for piece in &open.blocks {
            match self.window.get(piece.entry).map(|entry| entry.content.kind) {
                Some(Kind::Call) => made_call = true,
                Some(Kind::Reply) => reply_tokens += piece.estimate.tokens(tokenizer),
                _ => {}
            }
        }
        self.trail.last = Some(LastResponse {
            key,
            reply_tokens: (!made_call).then_some(reply_tokens),
            hides_thinking: open
                .blocks
                .iter()
                .any(|piece| piece.class == Class::Thinking && piece.estimate.chars == 0),
            replayed: open.replayed,
            window: LastRequest { request, time: open.time, entered: tokens_of(&open.after) },
        });
    }

    /// Thinking with no text shows only in how much the next prompt grew.
    fn size_hidden_thinking(&self, prompt: u64, shared: &mut Shared) {
        if let Some(last) = self.trail.last.as_ref().filter(|last| last.hides_thinking && !last.replayed)
            && let Some(Gap { lacks: Lack::Output { tokens, .. }, .. }) = shared.gaps.open.get_mut(&last.key)
        {
            let growth = prompt.saturating_sub(last.window.request.usage.prompt() + last.window.entered);
            *tokens = growth.clamp(*tokens, *tokens + MAX_HIDDEN_THINKING);
        }
    }

    /// Notes a compaction. Its estimate stands unless a summary comes to tell better.
    pub(in crate::books) fn note_compaction(&mut self, shared: &mut Shared) {
        let Some(last) = self.trail.last.take() else { return };
        if !last.replayed {
            self.open_compaction_gap(last.compaction_key(), &last, last.window.time, 0, shared);
        }
        self.trail.compacted = Some(last);
    }

    /// Notes a text that enters: it may be a summary, or the notice that a subagent has finished.
    pub(in crate::books) fn note_text(&mut self, id: EntryId, sighting: Sighting, shared: &mut Shared) {
        let Some(entry) = self.window.get(id) else { return };
        let item = &entry.content;
        let Some(body) = &item.body else { return };
        if let Some(report) = &body.subagent {
            note_finished_subagent(&item.place.session, report, body, shared);
        }
        if item.kind != Kind::Summary {
            return;
        }
        let Some(last) = self.trail.compacted.take() else { return };
        shared.gaps.open.shift_remove(&last.compaction_key());
        let tokens =
            if body.chars == 0 { 0 } else { body.estimate.tokens(last.window.request.model.tokenizer) };
        let is_logged = item.place.logs_compaction_as_response() && last.wrote(tokens);
        if sighting == Sighting::First && !is_logged {
            let key = item.key;
            let time = item.time;
            self.open_compaction_gap(key, &last, time, tokens, shared);
        }
    }

    fn open_compaction_gap(
        &self,
        key: Key,
        last: &LastResponse,
        time: Time,
        summary_tokens: u64,
        shared: &mut Shared,
    ) {
        if let Some(usd) = estimate::compaction(&last.window, time, summary_tokens) {
            let model = last.window.request.model.clone();
            shared
                .gaps
                .open
                .insert(key, Gap { time, place: self.place.clone(), model, lacks: Lack::Compaction(usd) });
        }
    }

    /// Notes a call that has just had its result: it may have run a subagent.
    pub(in crate::books) fn note_answer(&mut self, id: EntryId, shared: &mut Shared) {
        let Some(entry) = self.window.get(id) else { return };
        let item = &entry.content;
        let (Some(call), Some(body)) = (&item.call, &item.body) else { return };
        let report = body.subagent.as_ref();
        let has_run =
            report.map_or(!item.is_error, |report| report.last_request_tokens > 0 || !item.is_error);
        if !tools::starts_subagent(&call.tool) || !has_run {
            return;
        }
        let report = report.cloned().unwrap_or_default();
        if !report.id.is_empty() {
            shared.gaps.callers.insert(subagent_key(&item.place.session, &report.id), item.key);
        }
        let last_model = self.trail.last.as_ref().map(|last| last.window.request.model.name.as_str());
        let parent =
            self.open.as_ref().map(|open| open.response.model.as_str()).or(last_model).unwrap_or_default();
        let name =
            if report.model.is_empty() { estimate::subagent_model(call, parent) } else { &report.model };
        let model = shared.models.get(name);
        let answer_tokens = body.estimate.tokens(model.tokenizer);
        let lacks =
            Lack::Subagent { report, call_id: subagent_key(&item.place.session, &call.id), answer_tokens };
        // The original comes before its replays.
        shared.gaps.open.entry(item.key).or_insert(Gap {
            time: item.time,
            place: item.place.clone(),
            model,
            lacks,
        });
    }
}

/// Notes what a new response shows: that a subagent's transcript is there, or that a session went on.
fn note_activity(open: &OpenResponse, shared: &mut Shared) {
    let gaps = &mut shared.gaps;
    let place = &open.place;
    if place.subagent.is_empty() {
        if let Some(totalled) = gaps.totalled.get_mut(&Key::of(&place.session)) {
            totalled.went_on |= open.time > totalled.until;
        }
        return;
    }
    let subagent = subagent_key(&place.session, &place.subagent);
    if !gaps.subagents.insert(subagent) {
        return;
    }
    if place.is_compacting() {
        gaps.note_logged_compaction(&place.session, open.time);
    } else {
        gaps.subagent_starts.entry(Key::of(&place.session)).or_default().push((open.time, subagent));
    }
}

/// A call that starts a subagent in the background has no figures. They come in a notice when it ends.
fn note_finished_subagent(session: &str, notice: &SubagentReport, body: &Body, shared: &mut Shared) {
    let gaps = &mut shared.gaps;
    if let Some(call) = gaps.callers.get(&subagent_key(session, &notice.id))
        && let Some(Gap { lacks: Lack::Subagent { report, answer_tokens, .. }, model, .. }) =
            gaps.open.get_mut(call)
    {
        report.last_request_tokens = report.last_request_tokens.max(notice.last_request_tokens);
        report.calls = report.calls.max(notice.calls);
        *answer_tokens = body.estimate.tokens(model.tokenizer);
    }
}
