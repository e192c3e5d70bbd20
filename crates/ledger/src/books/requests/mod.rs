//! The bill by request. Whatever a window is charged for is also noted here, pass by pass, so the two views
//! have one total.

mod billed;
mod misses;

use std::sync::Arc;

pub use billed::BilledRequest;
pub use misses::{Missed, Standing};
use weighbridge_record::Purpose;
use weighbridge_transcripts::{AsideCause, Key, Response, Shape};

use self::misses::{Cache, Sent};
use super::context::Context;
use super::responses::OpenResponse;
use super::shared::Shared;
use crate::Request;

/// One window's requests.
#[derive(Default)]
pub(super) struct RequestLog {
    /// Those since the last compaction. They wait, since later lines can tell more about them.
    pub waiting: Vec<BilledRequest>,
    /// The key of the prompt that the open response serves.
    pub turn: Option<Key>,
    cache: Cache,
    /// The shape that the open response was asked for with.
    shape: Option<Arc<Shape>>,
}

impl RequestLog {
    /// A response has begun, which was asked for with `shape`. A blank shape says nothing.
    pub fn expect(&mut self, shape: Option<&Arc<Shape>>) {
        if let Some(shape) = shape.filter(|shape| ***shape != Shape::default()) {
            self.shape = Some(shape.clone());
        }
    }

    /// The window has been compacted.
    pub fn note_compaction(&mut self) {
        self.cache.is_compacted = true;
    }

    /// Lets the waiting requests become records.
    pub fn release(&mut self, shared: &mut Shared) {
        move_all(&mut self.waiting, &mut shared.requests);
    }

    fn add(&mut self, mut billed: BilledRequest, response: &Response) {
        billed.response_id.clone_from(&response.id);
        billed.circumstances = response.circumstances;
        billed.turn = self.turn;
        self.waiting.push(billed);
    }
}

impl Context {
    /// Notes each pass of a request that the window has just booked. One that is not charged gets no record,
    /// but the next is still set against it.
    pub(super) fn log_request(&mut self, open: &OpenResponse, request: &Request) {
        let OpenResponse { response, place, .. } = open;
        let told = &response.circumstances;
        for (number, &usage) in (0..).zip(request.passes()) {
            let mut standing = Standing::default();
            if usage.prompt() > 0 {
                standing = self.requests.cache.serve(Sent {
                    model: request.model.clone(),
                    time: (!place.is_undated).then_some(request.time),
                    usage,
                    shape: self.requests.shape.clone(),
                    effort: told.effort,
                    // The API sets a request's first pass against the previous request.
                    diagnosis: told.diagnosis.filter(|_| number == 0),
                    asked_ttl: told.cache_seconds.map(u64::from),
                    is_anthropic: request.model.is_claude || place.always_speaks_anthropic(),
                });
                standing.baseline_tokens = self.window.empty_size();
            }
            let purpose = if place.is_compacting() { Purpose::Compaction } else { Purpose::Turn };
            let key = if number == 0 { response.key } else { response.key.and("pass").and_number(number) };
            if let Some(mut billed) = BilledRequest::new(key, request, usage, purpose, place) {
                billed.stand(standing);
                billed.held = billed.context_tokens().map(|prompt| self.window.held().fitted_to(prompt));
                self.requests.add(billed, response);
            }
        }
    }

    /// Notes what was billed with `response` apart from its own passes. `key` tells it from the response.
    pub(super) fn log_aside(&mut self, key: Key, response: &Response, request: &Request, purpose: Purpose) {
        if let Some(billed) = BilledRequest::new(key, request, request.usage, purpose, &self.place) {
            self.requests.add(billed, response);
        }
    }
}

/// Appends `from` to `to`. Requests are large and `to` is mostly empty, and then none is copied.
pub(super) fn move_all(from: &mut Vec<BilledRequest>, to: &mut Vec<BilledRequest>) {
    if to.is_empty() {
        *to = std::mem::take(from);
    } else {
        to.append(from);
    }
}

/// What a pass aside was made for.
pub(super) fn purpose_of(cause: AsideCause) -> Purpose {
    match cause {
        AsideCause::Advisor => Purpose::Advisor,
        AsideCause::Declined => Purpose::Turn,
        AsideCause::Compaction => Purpose::Compaction,
        AsideCause::Unknown => Purpose::Side,
    }
}
