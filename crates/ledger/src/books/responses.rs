//! Gathers a response's lines, and shared it once.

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
    replayed: bool,
    /// The output that is its to book. A replay in another open window may have booked some first.
    output: u64,
    pub blocks: SmallVec<[Piece; 3]>,
    /// What has entered since it began.
    pub after: SmallVec<[Piece; 3]>,
}

impl OpenResponse {
    /// Takes in `line` if it belongs to this response, and else gives it back.
    fn absorb(&mut self, line: Response) -> Option<Response> {
        let own = &mut self.response;
        let has_only_output = line.usage.prompt() == 0 && own.usage.prompt() > 0 && !line.id.is_empty();
        if own.key != line.key && !(has_only_output && own.id == line.id) {
            return Some(line);
        }
        let is_final = own.is_final || line.is_final;
        if has_only_output {
            own.usage.output = own.usage.output.max(line.usage.output);
        } else if line.output() >= own.output() {
            *own = line;
        }
        own.is_final = is_final;
        None
    }
}

impl Context {
    /// Returns whether `response` is now the open one.
    pub(super) fn respond(&mut self, response: Response, time: Time, shared: &mut Shared) -> bool {
        let new = match &mut self.open {
            Some(open) => open.absorb(response),
            None => Some(response),
        };
        let is_open = new.is_none_or(|response| self.open_response(response, time, shared));
        if let Some(open) =
            self.open.as_mut().filter(|open| !open.replayed && open.output < open.response.output())
        {
            open.output += shared.seen.raise_output(open.response.key, open.response.output());
        }
        is_open
    }

    fn open_response(&mut self, response: Response, time: Time, shared: &mut Shared) -> bool {
        let sighting = shared.seen.claim(response.key, response.alias, self.id.0);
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
        let (place, replayed) = (self.place.clone(), sighting != Sighting::First);
        self.open =
            Some(OpenResponse { response, time, place, replayed, output: 0, blocks, after: SmallVec::new() });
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
            self.window.request_aside(
                &request(&late.model, usage, time, shared),
                &ledger_item(&late, time, &self.place),
            );
        }
    }

    pub fn close_response(&mut self, shared: &mut Shared) {
        let Some(open) = self.open.take() else { return };
        self.enter_early_results();
        let OpenResponse { response, time, place, .. } = &open;
        let mut main = request(&response.model, response.usage, *time, shared);
        main.charged &= !open.replayed;
        if !open.replayed {
            main.usage.output = main.usage.output.saturating_sub(response.output() - open.output);
        }
        (main.later_passes, main.output_is_final) = (response.later_passes.clone(), response.is_final);
        let make = ledger_item(response, *time, place);
        self.window.request(&main, &open.blocks, &make);
        if open.replayed {
            self.book_late_output(response, *time, shared);
        } else {
            self.book_asides(response, *time, shared);
        }
        self.note_turn(&open.blocks, &main);
        self.enter_now(&open.after);
    }

    /// Shared a run's closing totals, unless another copy of its log already has.
    pub fn add_totals(&mut self, totals: Totals, shared: &mut Shared) {
        let Totals { key, time, .. } = totals;
        let asides = self.run.excess(totals, &shared.seen);
        if shared.seen.claim(key, None, self.id.0) == Sighting::First {
            self.book_asides(&Response { key, asides, ..Response::default() }, time, shared);
        }
    }

    fn book_asides(&mut self, response: &Response, time: Time, shared: &mut Shared) {
        for (model, usage) in &response.asides {
            self.window.request_aside(
                &request(model, *usage, time, shared),
                &ledger_item(response, time, &self.place),
            );
        }
    }
}

fn request(model: &str, usage: Usage, time: Time, shared: &mut Shared) -> Request {
    let period = &shared.period;
    let (day, charged) = (period.day(time), period.contains(time));
    Request {
        model: shared.models.get(model),
        day,
        charged,
        usage,
        later_passes: Vec::new(),
        output_is_final: true,
    }
}

/// Makes the ledger's own entries, named for the first request that they are charged for.
fn ledger_item(response: &Response, time: Time, place: &Arc<Place>) -> impl Fn(Kind) -> Box<Item> {
    move |kind| {
        let mut item = Item::new(kind, response.key, time, place);
        if !response.id.is_empty() {
            item.id = format!("{}:{}:{}", kind.name(), response.id, response.key);
        }
        item
    }
}
