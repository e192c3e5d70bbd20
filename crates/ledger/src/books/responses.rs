//! Gathers a response's lines, and books it once.

use std::sync::Arc;

use smallvec::SmallVec;
use weighbridge_record::Kind;
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Place, Response, Totals, Usage};

use super::context::Context;
use super::item::Item;
use super::seen::Sighting;
use super::shared::Shared;
use crate::{Piece, Request};

/// A response is booked only when the next begins, because its last line has the final output count.
pub(super) struct OpenResponse {
    response: Response,
    time: Time,
    place: Arc<Place>,
    /// Another window had it first, and is charged for it.
    replayed: bool,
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

    /// Takes in a further line. The highest output count is the latest.
    fn absorb(&mut self, line: Response) {
        let is_final = self.response.is_final || line.is_final;
        if self.lacks_only_prompt(&line) {
            self.response.usage.output = self.response.usage.output.max(line.usage.output);
        } else if line.output() >= self.response.output() {
            self.response = line;
        }
        self.response.is_final = is_final;
    }
}

impl Context {
    /// Takes in one line of a response, and returns whether that response is the open one.
    pub(super) fn respond(&mut self, response: Response, time: Time, shared: &mut Shared) -> bool {
        let is_open = match &mut self.open {
            Some(open) if open.has_line(&response) => {
                open.absorb(response);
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
    fn open_response(&mut self, response: Response, time: Time, shared: &mut Shared) -> bool {
        let sighting = shared.seen.claim(response.key, response.alias, self.id);
        if sighting == Sighting::Here {
            self.book_late_output(&response, time, shared);
            return false;
        }
        // Some providers log a response's usage only on its last line.
        let is_its_start = |open: &mut OpenResponse| {
            open.response.id == response.id && open.response.usage.billed() == 0 && open.after.is_empty()
        };
        let blocks = self.open.take_if(is_its_start).map(|open| open.blocks).unwrap_or_default();
        self.close_response(shared);
        self.responses += 1;
        self.open = Some(OpenResponse {
            response,
            time,
            place: self.place.clone(),
            replayed: sighting != Sighting::First,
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
            let request = new_request(&late.model, usage, time, shared);
            self.window.request_aside(&request, &item_maker(&late, time, &self.place));
        }
    }

    /// Books the open response, if there is one, and enters what has waited behind it.
    pub fn close_response(&mut self, shared: &mut Shared) {
        let Some(open) = self.open.take() else { return };
        self.enter_early_results();
        let OpenResponse { response, time, place, .. } = &open;
        let mut request = new_request(&response.model, response.usage, *time, shared);
        request.later_passes = response.later_passes.clone();
        request.search_calls = self.search_calls(&request, &open.blocks);
        request.output_is_final = response.is_final;
        if open.replayed {
            request.charged = false;
        } else {
            let charged_elsewhere = response.output() - open.output_to_charge;
            request.usage.output = request.usage.output.saturating_sub(charged_elsewhere);
        }
        let booked = self.window.request(&request, &open.blocks, &item_maker(response, *time, place));
        if open.replayed {
            self.book_late_output(response, *time, shared);
        } else {
            self.book_asides(response, *time, shared);
        }
        self.note_turn(&open.blocks, &booked, request.cost_of_one_more());
        self.enter_now(&open.after);
    }

    /// Books a run's closing totals, unless another copy of its log already has.
    pub fn add_totals(&mut self, totals: Totals, shared: &mut Shared) {
        let Totals { key, time, .. } = totals;
        let asides = self.run.excess(totals, &shared.seen);
        if shared.seen.claim(key, None, self.id) == Sighting::First {
            self.book_asides(&Response { key, asides, ..Response::default() }, time, shared);
        }
    }

    fn book_asides(&mut self, response: &Response, time: Time, shared: &mut Shared) {
        for (model, usage) in &response.asides {
            let request = new_request(model, *usage, time, shared);
            self.window.request_aside(&request, &item_maker(response, time, &self.place));
        }
    }
}

/// A request of one pass, with a final output count.
fn new_request(model: &str, usage: Usage, time: Time, shared: &mut Shared) -> Request {
    Request {
        model: shared.models.get(model),
        time,
        day: shared.period.day(time),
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
        if !response.id.is_empty() {
            item.id = format!("{}:{}:{}", kind.name(), response.id, response.key);
        }
        item
    }
}
