//! Books a request: its prompt on what it carried, its output on what it made, and the rest as `unlogged`.

use jiff::civil::Date;
use weighbridge_record::{Kind, Usd};

use super::Window;
use super::sizing::{self, Incoming, total_room};
use super::slots::Owed;
use crate::account::Size;
use crate::{Bucket, Class, EntryId, Estimate, Part, Piece, Request, Usage};

/// One request as it was booked: what it was billed, and where it stood in its window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Booked {
    /// False for a request outside the period, or replayed. No entry was charged its `usage` and `usd`,
    /// so they belong in no total.
    pub charged: bool,
    /// The billed tokens, summed over the request's passes. The flags are those of the first pass.
    pub usage: Usage,
    /// The price of `usage`, each pass at its own rates: exactly what the entries are charged for it.
    /// `None` if the price list has no rates for the first pass. A later pass without rates is left out.
    pub usd: Option<Usd>,
    /// The size of the prompt in the first pass. Zero if the transcript logged none.
    pub prompt_tokens: u64,
    /// The size of the window's previous prompt. `None` at the start, and after a compaction. Requests
    /// aside, and those that logged no prompt, are passed over.
    pub previous_prompt_tokens: Option<u64>,
    /// What the window would hold if it were emptied: the system prompt and the tools' definitions, and any
    /// history that the transcript continues but does not hold. Zero until a request has logged a prompt.
    pub baseline_tokens: u64,
}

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
    pub fn request(&mut self, request: &Request, blocks: &[Piece], make: &impl Fn(Kind) -> T) -> Booked {
        let prompt = request.usage.prompt();
        if prompt > 0 {
            self.grow_to(request, make);
        }
        if request.charged && self.entries.needs_earlier() {
            self.entries.earlier = Some(self.add(make(Kind::Earlier), true));
        }
        let is_priced = request.rates(&request.usage).is_some();
        let mut output = Owed::default();
        let mut fees = Usd::ZERO;
        for pass in std::iter::once(&request.usage).chain(&request.later_passes) {
            if request.rates(pass).is_some() != is_priced {
                // It cannot share the first pass's bucket, where it would count as free, or lose its price.
                self.request_aside(&Request { usage: *pass, ..request.clone() }, make);
                continue;
            }
            let rates = request.rates_to_charge(pass);
            fees += rates.web_search.times(pass.web_searches);
            output.tokens += pass.output;
            output.usd += rates.output.times(pass.output);
            if request.charged {
                let beyond_slots = self.slots.charge(bucket_of(request), pass, &rates);
                self.charge_unlogged(request, beyond_slots, make);
            }
        }
        self.book_response(request, blocks, output, make);
        self.charge_search_fees(request, fees, make);

        let booked = self.booked(request, &request.later_passes);
        self.last_model = Some(request.model.clone());
        if prompt > 0 {
            self.last_prompt = Some(prompt);
        }
        booked
    }

    /// Books tokens that were billed for no content of this window, such as an advisor's, as `unlogged`.
    /// The request is taken to have one pass. `make` is as for [`request`](Self::request).
    pub fn request_aside(&mut self, request: &Request, make: &impl Fn(Kind) -> T) -> Booked {
        self.charge_unlogged(request, owed_for_first_pass(request), make);
        self.booked(request, &[])
    }

    /// Books a request aside on the entry that caused it, such as an advisor's pass on its call. The entry's
    /// size does not change. If it has left the window or gets no record, the request is `unlogged`.
    pub fn request_caused_by(
        &mut self,
        cause: EntryId,
        request: &Request,
        make: &impl Fn(Kind) -> T,
    ) -> Booked {
        let booked = self.booked(request, &[]);
        match self.get(cause).filter(|entry| entry.counted && request.charged) {
            Some(entry) => {
                let owed = owed_for_first_pass(request);
                entry.account.charge(&bucket_of(request), Part::Body, owed.tokens, owed.usd);
                booked
            }
            None => self.request_aside(request, make),
        }
    }

    /// Sums up a request's first pass and `later_passes`, against the window as it stands.
    fn booked(&self, request: &Request, later_passes: &[Usage]) -> Booked {
        let price_of = |pass: &Usage| request.rates(pass).map(|rates| rates.cost(pass));
        let mut usage = request.usage;
        let mut later_usd = Usd::ZERO;
        for pass in later_passes {
            usage.input += pass.input;
            usage.cache_read += pass.cache_read;
            usage.cache_write += pass.cache_write;
            usage.cache_write_1h += pass.cache_write_1h;
            usage.output += pass.output;
            usage.web_searches += pass.web_searches;
            later_usd += price_of(pass).unwrap_or_default();
        }
        Booked {
            charged: request.charged,
            usage,
            usd: price_of(&request.usage).map(|first_usd| first_usd + later_usd),
            prompt_tokens: request.usage.prompt(),
            previous_prompt_tokens: self.last_prompt,
            baseline_tokens: self.slots.baseline_tokens(),
        }
    }

    /// Sizes a response's blocks, charges them its output, and leaves them waiting for the next request.
    fn book_response(
        &mut self,
        request: &Request,
        blocks: &[Piece],
        output: Owed,
        make: &impl Fn(Kind) -> T,
    ) {
        let tokenizer = request.model.tokenizer;
        // If the request logged no prompt, what came before it is still waiting to be sized.
        let mut waiting = self.take_waiting(tokenizer);
        let first_block = waiting.len();
        waiting.extend(blocks.iter().map(|&piece| Incoming::estimated(piece, tokenizer)));
        let blocks = &mut waiting[first_block..];

        let count_is_final = request.output_is_final && output.tokens > 0;
        // A placeholder is never too high, so one above the estimates is nearer the truth than they are.
        let count_gives_sizes = count_is_final || output.tokens > total_room(blocks);
        let unexplained = sizing::split_output(blocks, output.tokens);
        self.charge_output(request, blocks, output, make);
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

    /// Charges each block for its room in the output, and `unlogged` for the rest.
    fn charge_output(
        &mut self,
        request: &Request,
        blocks: &[Incoming],
        output: Owed,
        make: &impl Fn(Kind) -> T,
    ) {
        if !request.charged {
            return;
        }
        let bucket = bucket_of(request);
        let mut left = output;
        for block in blocks {
            // Passes can differ in price, so the rate is an average. The last block takes what rounding leaves.
            let usd = if block.room == left.tokens {
                left.usd
            } else {
                Usd(output.usd.0 / output.tokens as i64).times(block.room)
            };
            left.tokens -= block.room;
            left.usd = left.usd - usd;
            if let Some(account) = self.entries.payer(block.piece.entry) {
                account.charge(&bucket, Part::Body, block.room, usd);
            }
        }
        self.charge_unlogged(request, left, make);
    }

    /// Shares the fees among the response's search calls. With none, they are `unlogged`.
    fn charge_search_fees(&mut self, request: &Request, fees: Usd, make: &impl Fn(Kind) -> T) {
        if !request.charged || fees == Usd::ZERO {
            return;
        }
        let mut left = fees;
        for (calls_paid, &call) in request.search_calls.iter().enumerate() {
            let share = Usd(left.0 / (request.search_calls.len() - calls_paid) as i64);
            if let Some(account) = self.entries.payer(call) {
                account.charge(&bucket_of(request), Part::Body, 0, share);
                left = left - share;
            }
        }
        self.charge_unlogged(request, Owed { tokens: 0, usd: left }, make);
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

    fn charge_unlogged(&mut self, request: &Request, owed: Owed, make: &impl Fn(Kind) -> T) {
        if request.charged && (owed.tokens > 0 || owed.usd > Usd::ZERO) {
            let id = self.unlogged_entry(request, 0, make);
            if let Some(entry) = self.get(id) {
                entry.account.charge(&bucket_of(request), Part::Body, owed.tokens, owed.usd);
            }
        }
    }
}

fn owed_for_first_pass(request: &Request) -> Owed {
    let usage = &request.usage;
    Owed { tokens: usage.billed(), usd: request.rates_to_charge(usage).cost(usage) }
}

fn bucket_of(request: &Request) -> Bucket {
    let priced = request.rates(&request.usage).is_some();
    Bucket { day: request.day, model: request.model.clone(), priced }
}
