//! Books a request: its prompt on what it carried, its output on what it made, and the rest as `unlogged`.

use jiff::civil::Date;
use weighbridge_record::{Kind, Usd};

use super::Window;
use super::sizing::{self, Incoming, total_room};
use super::slots::Owed;
use crate::account::{Account, Meter, Size};
use crate::prices::{KnownRates, Terms, Unit};
use crate::{Bucket, Class, EntryId, Estimate, Part, Piece, Request, Usage};

/// The entry that takes unexplained tokens. Each day has its own, and so has each side of the period's bounds.
#[derive(Clone, Copy)]
pub(super) struct UnloggedEntry {
    id: EntryId,
    day: Date,
    charged: bool,
}

impl<T> Window<T> {
    /// Books a request that carried this window, and the blocks of its response.
    ///
    /// `make` gives the content of an entry that the window adds itself: `baseline`, `earlier` or `unlogged`.
    pub fn request(&mut self, request: &Request, blocks: &[Piece], make: &impl Fn(Kind) -> T) {
        if request.usage.prompt() > 0 {
            self.grow_to(request, make);
        }
        if request.charged && self.entries.needs_earlier() {
            self.entries.earlier = Some(self.add(make(Kind::Earlier), true));
        }
        let bucket = bucket_of(request);
        let mut output_tokens = 0;
        let mut searches = 0;
        for pass in request.passes() {
            let known = request.known_rates(pass);
            if known.is_some() != bucket.priced {
                // It cannot share the first pass's bucket, where it would count as free, or lose its price.
                self.request_aside(&Request { usage: *pass, ..request.clone() }, make);
                continue;
            }
            searches += pass.web_searches;
            output_tokens += pass.output;
            if request.charged {
                let beyond_slots = self.slots.charge(&bucket, pass, &request.rates_to_charge(known));
                self.charge_unlogged(request, &bucket, beyond_slots, make);
                for unit in Unit::OF_PROMPT {
                    if let Some(meter) = meter_of(request, pass, known, unit) {
                        let beyond_slots = self.slots.charge(&meter, pass, &unit.counting_rates());
                        self.charge_unlogged(request, &meter, beyond_slots, make);
                    }
                }
            }
        }
        self.book_response(request, blocks, output_tokens, make);
        self.charge_searches(request, searches, make);
        self.last_model = Some(request.model.clone());
    }

    /// Books tokens that were billed for no content of this window, such as an advisor's, as `unlogged`.
    /// The request is taken to have one pass. `make` is as for [`request`](Self::request).
    pub fn request_aside(&mut self, request: &Request, make: &impl Fn(Kind) -> T) {
        let usage = &request.usage;
        if request.charged && (usage.billed() > 0 || usage.web_searches > 0) {
            charge_first_pass(self.unlogged_account(request, make), request);
        }
    }

    /// Books a request aside on the entry that caused it, such as an advisor's pass on its call. The entry's
    /// size does not change. If it has left the window or gets no record, the request is `unlogged`.
    pub fn request_caused_by(&mut self, cause: EntryId, request: &Request, make: &impl Fn(Kind) -> T) {
        match self.get(cause).filter(|entry| entry.counted && request.charged) {
            Some(entry) => charge_first_pass(Some(&mut entry.account), request),
            None => self.request_aside(request, make),
        }
    }

    /// Sizes a response's blocks, charges them its output, and leaves them waiting for the next request.
    fn book_response(
        &mut self,
        request: &Request,
        blocks: &[Piece],
        output_tokens: u64,
        make: &impl Fn(Kind) -> T,
    ) {
        let tokenizer = request.model.tokenizer;
        // If the request logged no prompt, what came before it is still waiting to be sized.
        let mut waiting = self.take_waiting(tokenizer);
        let first_block = waiting.len();
        waiting.extend(blocks.iter().map(|&piece| Incoming::estimated(piece, tokenizer)));
        let blocks = &mut waiting[first_block..];

        let count_is_final = request.output_is_final && output_tokens > 0;
        // A placeholder is never too high, so one above the estimates is nearer the truth than they are.
        let count_gives_sizes = count_is_final || output_tokens > total_room(blocks);
        let unexplained = sizing::split_output(blocks, output_tokens);
        self.charge_output(request, blocks, make);
        for block in blocks {
            if count_gives_sizes {
                block.size = Size { tokens: block.room, measured: count_is_final && unexplained == 0 };
            }
            block.room = block.size.tokens;
            block.fixed = count_gives_sizes;
            block.unsure = !count_is_final;
            if let Some(entry) = self.entries.get(block.piece.entry) {
                entry.account.model = Some(request.model.clone());
            }
        }
        if unexplained > 0 {
            let entry = self.unlogged_entry(request, unexplained, make);
            waiting.push(Incoming {
                piece: Piece { entry, class: Class::Unlogged, estimate: Estimate::default() },
                size: Size::default(),
                room: unexplained,
                fixed: true,
                unsure: !count_is_final,
            });
        }
        self.pending = waiting;
    }

    /// Charges each block for its room in the output, and `unlogged` for the rest. Passes can differ in
    /// price, so the blocks take their tokens in order: the first pass's, and then the next's.
    fn charge_output(&mut self, request: &Request, blocks: &[Incoming], make: &impl Fn(Kind) -> T) {
        if !request.charged {
            return;
        }
        let is_priced = request.known_rates(&request.usage).is_some();
        let mut blocks = blocks.iter().peekable();
        let mut paid_of_block = 0;
        for pass in request.passes().filter(|pass| request.known_rates(pass).is_some() == is_priced) {
            let mut left = pass.output;
            while left > 0
                && let Some(block) = blocks.peek()
            {
                let tokens = left.min(block.room - paid_of_block);
                charge_units(self.entries.payer(block.piece.entry), request, pass, Unit::Output, tokens);
                left -= tokens;
                paid_of_block += tokens;
                if paid_of_block == block.room {
                    blocks.next();
                    paid_of_block = 0;
                }
            }
            if left > 0 {
                charge_units(self.unlogged_account(request, make), request, pass, Unit::Output, left);
            }
        }
    }

    /// Shares the searches among the response's search calls. With none, they are `unlogged`.
    fn charge_searches(&mut self, request: &Request, searches: u64, make: &impl Fn(Kind) -> T) {
        if !request.charged || searches == 0 {
            return;
        }
        let mut left = searches;
        for (calls_paid, &call) in request.search_calls.iter().enumerate() {
            let share = left.div_ceil((request.search_calls.len() - calls_paid) as u64);
            if let Some(account) = self.entries.payer(call) {
                charge_units(Some(account), request, &request.usage, Unit::WebSearch, share);
                left -= share;
            }
        }
        if left > 0 {
            charge_units(
                self.unlogged_account(request, make),
                request,
                &request.usage,
                Unit::WebSearch,
                left,
            );
        }
    }

    /// The entry that takes what `request` leaves unexplained, grown by `tokens`.
    pub(super) fn unlogged_entry(
        &mut self,
        request: &Request,
        tokens: u64,
        make: &impl Fn(Kind) -> T,
    ) -> EntryId {
        let id = match self.unlogged {
            Some(last) if last.day == request.day && last.charged == request.charged => last.id,
            _ => self.add(make(Kind::Unlogged), request.charged),
        };
        self.unlogged = Some(UnloggedEntry { id, day: request.day, charged: request.charged });
        if let Some(entry) = self.get(id) {
            entry.account.body.size.get_or_insert_default().tokens += tokens;
        }
        id
    }

    fn unlogged_account(&mut self, request: &Request, make: &impl Fn(Kind) -> T) -> Option<&mut Account> {
        let id = self.unlogged_entry(request, 0, make);
        Some(&mut self.get(id)?.account)
    }

    fn charge_unlogged(&mut self, request: &Request, bucket: &Bucket, owed: Owed, make: &impl Fn(Kind) -> T) {
        if (owed.tokens > 0 || owed.usd > Usd::ZERO)
            && let Some(account) = self.unlogged_account(request, make)
        {
            account.charge(bucket, Part::Body, owed.tokens, owed.usd);
        }
    }
}

fn charge_first_pass(mut account: Option<&mut Account>, request: &Request) {
    for unit in Unit::ALL {
        charge_units(account.as_deref_mut(), request, &request.usage, unit, unit.count_in(&request.usage));
    }
}

/// Charges an account's body for `count` of one unit, at the rates of `pass`.
fn charge_units(account: Option<&mut Account>, request: &Request, pass: &Usage, unit: Unit, count: u64) {
    let Some(account) = account.filter(|_| count > 0) else { return };
    let tokens = if unit == Unit::WebSearch { 0 } else { count };
    let known = request.known_rates(pass);
    let usd = unit.rate_in(&mut request.rates_to_charge(known)).times(count);
    account.charge(&bucket_of(request), Part::Body, tokens, usd);
    if let Some(meter) = meter_of(request, pass, known, unit) {
        account.charge(&meter, Part::Body, 0, Usd(1).times(count));
    }
}

fn bucket_of(request: &Request) -> Bucket {
    let priced = request.known_rates(&request.usage).is_some();
    Bucket { day: request.day, model: request.model.clone(), branch: request.branch, priced, meter: None }
}

/// The bucket that counts a unit of a pass, if the unit has no list price among the `known`.
fn meter_of(request: &Request, pass: &Usage, known: Option<KnownRates>, unit: Unit) -> Option<Bucket> {
    // A later pass's searches are charged on the first pass's terms.
    let is_used = unit == Unit::WebSearch || unit.count_in(pass) > 0;
    if !is_used || known.and_then(|known| known.rate(unit)).is_some() {
        return None;
    }
    let meter = Meter { terms: Terms::of(pass, request.time), unit };
    Some(Bucket { meter: Some(meter), ..bucket_of(request) })
}
