//! Gathers a response's lines, and books it once.

use std::sync::Arc;

use smallvec::SmallVec;
use weighbridge_record::{Kind, Purpose, tools};
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Aside, AsideCause, Place, Response, Usage};

use super::context::Context;
use super::item::Item;
use super::requests::purpose_of;
use super::seen::{Revision, Sighting};
use super::shared::Shared;
use crate::window::count_thinking;
use crate::{EntryId, Piece, Request};

/// A response is booked only when the next begins, because its last line has the final output count.
pub(super) struct OpenResponse {
    pub response: Box<Response>,
    pub time: Time,
    pub place: Arc<Place>,
    /// Another window had it first, and is charged for it.
    pub replayed: bool,
    /// A message that is not its own has come since it began.
    pub is_interrupted: bool,
    /// Output tokens to charge here. A fork can repeat this response; what was charged there is left out.
    output_to_charge: u64,
    /// What the model made.
    pub blocks: SmallVec<[Piece; 3]>,
    /// What has entered since it began.
    pub after: SmallVec<[Piece; 3]>,
}

impl OpenResponse {
    /// Whether `line` is a further line of this response.
    fn has_line(&self, line: &Response) -> bool {
        self.response.key == line.key || (self.lacks_only_prompt(line) && self.response.id == line.id)
    }

    /// Some providers log the prompt on a response's first line, and only the output on later ones.
    fn lacks_only_prompt(&self, line: &Response) -> bool {
        line.usage.prompt() == 0 && self.response.usage.prompt() > 0 && !line.id.is_empty()
    }

    /// Whether `line` is a further line of this response, with other counts for its prompt.
    ///
    /// Some providers give every response the same id. So the response must be unfinished, and the two lines
    /// must name the same request or, if they name none, be adjacent.
    fn is_revised_by(&self, line: &Response) -> bool {
        let is_same_request = match (self.response.request_id, line.request_id) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => !self.is_interrupted,
        };
        let have_prompts = self.response.usage.prompt() > 0 && line.usage.prompt() > 0;
        let has_same_id = !line.id.is_empty() && self.response.id == line.id;
        has_same_id && is_same_request && have_prompts && !self.response.is_final
    }

    /// Takes in a further line. The highest output count is the latest.
    fn absorb(&mut self, line: Box<Response>) {
        let is_final = self.response.is_final || line.is_final;
        if self.lacks_only_prompt(&line) {
            let usage = &mut self.response.usage;
            usage.output = usage.output.max(line.usage.output);
            usage.web_searches = usage.web_searches.max(line.usage.web_searches);
        } else if line.output() >= self.response.output() {
            self.response = line;
        }
        self.response.is_final = is_final;
    }
}

impl Context {
    /// Takes in one line of a response, and returns whether that response is the open one.
    pub(super) fn respond(&mut self, response: Box<Response>, time: Time, shared: &mut Shared) -> bool {
        let is_open = match &mut self.open {
            Some(open) if open.has_line(&response) => {
                open.absorb(response);
                true
            }
            Some(open) if open.is_revised_by(&response) => {
                if !shared.seen.is_superseded(response.key) {
                    // A copy that has only the revised line may have been read first.
                    open.replayed |= shared.seen.claim(response.key, None, self.id) != Sighting::First;
                    let revision = Revision { key: response.key, usage: response.usage };
                    shared.seen.supersede(open.response.key, revision);
                    let output =
                        response.usage.output + open.response.output().saturating_sub(response.output());
                    open.response = response;
                    open.response.usage.output = output;
                }
                true
            }
            _ => self.open_response(response, time, shared),
        };
        if let Some(open) = &mut self.open
            && !open.replayed
            && open.output_to_charge < open.response.output()
        {
            open.output_to_charge += shared.seen.raise_output(open.response.key, open.response.output());
        }
        is_open
    }

    /// Books the open response and opens this one, unless the window has had it before.
    fn open_response(&mut self, response: Box<Response>, time: Time, shared: &mut Shared) -> bool {
        let sighting = shared.seen.claim(response.key, response.alias, self.id);
        if sighting == Sighting::Here {
            self.book_late_output(&response, time, shared);
            self.book_passes_aside(&response, time, shared);
            return false;
        }
        // Some providers log a response's usage only on its last line.
        let is_its_start = |open: &mut OpenResponse| {
            open.response.id == response.id && open.response.usage.billed() == 0 && open.after.is_empty()
        };
        let blocks = self.open.take_if(is_its_start).map(|open| open.blocks).unwrap_or_default();
        self.close_response(shared);
        self.expect_request(sighting != Sighting::First);
        self.responses += 1;
        self.unpaired.forget_repeats();
        self.open = Some(OpenResponse {
            response,
            time,
            place: self.place.clone(),
            replayed: sighting != Sighting::First,
            is_interrupted: false,
            output_to_charge: 0,
            blocks,
            after: SmallVec::new(),
        });
        true
    }

    /// A response that was already booked turns up with a larger output count.
    fn book_late_output(&mut self, response: &Response, time: Time, shared: &mut Shared) {
        let output = shared.seen.raise_output(response.key, response.output());
        if output > 0 && response.alias.is_none() {
            let usage = Usage {
                output,
                fast: response.usage.fast,
                us_only: response.usage.us_only,
                ..Usage::default()
            };
            let late = Response { key: response.key.and_number(response.output()), ..response.clone() };
            let mut request = new_request(&late.model, usage, time, shared);
            request.branch = response.circumstances.branch;
            self.window.request_aside(&request, &item_maker(&late, time, &self.place));
            self.log_aside(late.key, response, &request, Purpose::Turn);
        }
    }

    /// Books the open response, if there is one, and enters what has waited behind it.
    pub fn close_response(&mut self, shared: &mut Shared) {
        let Some(mut open) = self.open.take() else { return };
        count_thinking(&mut open.blocks, open.response.thinking_tokens);
        self.enter_early_results();
        let OpenResponse { response, time, place, .. } = &open;
        let mut request = new_request(&response.model, response.usage, *time, shared);
        request.branch = response.circumstances.branch;
        request.later_passes = response.later_passes.clone();
        request.search_calls = self.search_calls(&request, &open.blocks);
        request.output_is_final = response.is_final;
        self.note_for_totals(response, &request, place, shared);
        if open.replayed {
            request.charged = false;
        } else {
            let charged_elsewhere = response.output() - open.output_to_charge;
            request.usage.output = request.usage.output.saturating_sub(charged_elsewhere);
        }
        self.window.request(&request, &open.blocks, &item_maker(response, *time, place));
        self.log_request(&open, &request);
        if open.replayed {
            self.book_late_output(response, *time, shared);
        }
        self.label_baseline();
        self.book_passes_aside(response, *time, shared);
        self.note_turn(&open.blocks, request.usage.prompt(), request.one_more());
        self.enter_now(&open.after);
        self.note_response(&open, request, shared);
    }

    /// Books a response's asides, once. Only its last line has them, and a copy of it may lack that line.
    fn book_passes_aside(&mut self, response: &Response, time: Time, shared: &mut Shared) {
        if response.asides.is_empty()
            || shared.seen.claim(response.key.and("asides"), None, self.id) != Sighting::First
        {
            return;
        }
        let is_advice = |aside: &&Aside| aside.cause == AsideCause::Advisor;
        let mut calls = self.latest_advisor_calls(response.asides.iter().filter(is_advice).count());
        for (number, aside) in (0..).zip(&response.asides) {
            let mut request = new_request(&aside.model, aside.usage, time, shared);
            request.branch = response.circumstances.branch;
            let key = response.aside_key(number);
            self.log_aside(key, response, &request, purpose_of(aside.cause));
            let call = if is_advice(&aside) { calls.pop() } else { None };
            let make = item_maker(response, time, &self.place);
            match call {
                Some(call) => self.window.request_caused_by(call, &request, &make),
                None => self.window.request_aside(&request, &make),
            }
            if aside.cause == AsideCause::Compaction {
                shared.gaps.note_logged_compaction(&self.place.session, time);
            }
        }
    }

    /// The window's last `count` calls of the advisor, the latest first.
    fn latest_advisor_calls(&self, count: usize) -> Vec<EntryId> {
        let calls = self
            .latest_entries()
            .filter(|entry| entry.content.call.as_ref().is_some_and(|call| call.tool == tools::ADVISOR));
        calls.take(count).map(|entry| entry.id).collect()
    }
}

/// A request of one pass, with a final output count.
pub(super) fn new_request(model: &str, usage: Usage, time: Time, shared: &mut Shared) -> Request {
    Request {
        model: shared.models.get(model),
        time,
        day: shared.period.day(time),
        branch: None,
        charged: shared.period.contains(time),
        usage,
        later_passes: Vec::new(),
        search_calls: Vec::new(),
        output_is_final: true,
    }
}

/// Makes the ledger's own entries, named for the first request that they are charged for.
fn item_maker(response: &Response, time: Time, place: &Arc<Place>) -> impl Fn(Kind) -> Box<Item> {
    move |kind| {
        let mut item = Item::new(kind, response.key, time, place);
        item.branch = response.circumstances.branch;
        if !response.id.is_empty() {
            item.id = format!("{}:{}:{}", kind.name(), response.id, response.key);
        }
        item
    }
}
