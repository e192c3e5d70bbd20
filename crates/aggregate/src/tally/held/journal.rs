//! Packs the amounts that a record adds, so that they can be added again.

use jiff::civil::Date;
use weighbridge_record::worlds::{Lifetime, Outcome, Term, Threads, World, Worlds};
use weighbridge_record::{Agents, Saving, Usd};

use super::bytes::{Packer, Unpacker};
use crate::sums::{Adder, Amount, COUNTS, SavingList, Signs};
use crate::tally::{CellId, View};

// The first byte of each entry. The amounts that follow a cell go to that cell.
const END_OF_RECORD: u8 = 0;
const CONTENT_CELL: u8 = 1;
const REQUEST_CELL: u8 = 2;
const USD: u8 = 3;
const RESULT_USD: u8 = 4;
const MISS_USD: u8 = 5;
const LIMIT_HIT: u8 = 6;
const DAY: u8 = 7;
const UNPRICED: u8 = 8;
const AGENT_PRICED: u8 = 9;
const MISSING: u8 = 10;
const SAVING: u8 = 11;
const SWEEP: u8 = 12;
const WORLDS: u8 = 13;
const SIGNS: u8 = 14;
/// Each count has a tag from this one on.
const FIRST_COUNT: u8 = 15;

/// Packs one record's amounts, with their cells.
pub struct Journal<'p>(pub &'p mut Packer);

/// Reads one record's amounts, and calls `add` on each with its cell.
pub fn replay(bytes: &mut Unpacker, mut add: impl FnMut(CellId, Amount)) {
    let mut cell = CellId { view: View::Content, position: 0 };
    loop {
        match bytes.byte() {
            END_OF_RECORD => return,
            CONTENT_CELL => cell = CellId { view: View::Content, position: bytes.number() as usize },
            REQUEST_CELL => cell = CellId { view: View::Requests, position: bytes.number() as usize },
            tag => unpack_amount(tag, bytes, |amount| add(cell, amount)),
        }
    }
}

impl Journal<'_> {
    /// Says where the amounts that follow go.
    pub fn choose_cell(&mut self, cell: CellId) {
        self.0.byte(if cell.view == View::Content { CONTENT_CELL } else { REQUEST_CELL });
        self.0.number(cell.position as u64);
    }

    /// Ends the record's amounts.
    pub fn end_record(self) {
        self.0.byte(END_OF_RECORD);
    }

    #[inline(always)]
    fn tagged(&mut self, tag: u8) -> &mut Packer {
        self.0.byte(tag);
        self.0
    }

    fn named(&mut self, tag: u8, name: &str) -> &mut Packer {
        self.tagged(tag).text(name);
        self.0
    }
}

impl Adder for Journal<'_> {
    #[inline(always)]
    fn add_amount(&mut self, amount: Amount) {
        match amount {
            Amount::Count(_, 0) | Amount::ResultUsd(Usd::ZERO) => {}
            Amount::Count(count, number) => self.tagged(FIRST_COUNT + count as u8).number(number),
            Amount::Usd(usd) => self.tagged(USD).signed(usd.0),
            Amount::ResultUsd(usd) => self.tagged(RESULT_USD).signed(usd.0),
            Amount::MissUsd(usd) => self.tagged(MISS_USD).signed(usd.0),
            Amount::LimitHit => self.0.byte(LIMIT_HIT),
            Amount::Day(day) => pack_day(self.tagged(DAY), day),
            Amount::Unpriced(model, tokens) => self.named(UNPRICED, model).number(tokens),
            Amount::AgentPriced(model, tokens) => self.named(AGENT_PRICED, model).number(tokens),
            Amount::Missing(cause, usd) => self.named(MISSING, cause).signed(usd.0),
            Amount::Saving { list, name, saving, agents } => {
                let tag = if list == SavingList::Scenarios { SAVING } else { SWEEP };
                pack_saving(self.named(tag, name), saving, agents);
            }
            Amount::Worlds(worlds) => pack_worlds(self.tagged(WORLDS), worlds),
            Amount::Signs(signs, day) => {
                self.tagged(SIGNS).number(signs.0.into());
                pack_day(self.0, day);
            }
        }
    }
}

/// Reads the rest of the amount that starts with `tag`, and gives it to `add`.
fn unpack_amount(tag: u8, bytes: &mut Unpacker, add: impl FnOnce(Amount)) {
    match tag {
        USD => add(Amount::Usd(Usd(bytes.signed()))),
        RESULT_USD => add(Amount::ResultUsd(Usd(bytes.signed()))),
        MISS_USD => add(Amount::MissUsd(Usd(bytes.signed()))),
        LIMIT_HIT => add(Amount::LimitHit),
        DAY => add(Amount::Day(unpack_day(bytes))),
        UNPRICED => add(Amount::Unpriced(bytes.text(), bytes.number())),
        AGENT_PRICED => add(Amount::AgentPriced(bytes.text(), bytes.number())),
        MISSING => add(Amount::Missing(bytes.text(), Usd(bytes.signed()))),
        SAVING | SWEEP => {
            let list = if tag == SAVING { SavingList::Scenarios } else { SavingList::Sweep };
            let name = bytes.text();
            let saving = unpack_saving(bytes);
            add(Amount::Saving { list, name, saving: &saving, agents: saving.agents });
        }
        WORLDS => add(Amount::Worlds(&unpack_worlds(bytes))),
        SIGNS => add(Amount::Signs(Signs(bytes.number() as u16), unpack_day(bytes))),
        _ => {
            let count =
                COUNTS.iter().map(|&(count, _)| count).find(|&count| FIRST_COUNT + count as u8 == tag);
            add(Amount::Count(count.expect("every other tag is a count's"), bytes.number()));
        }
    }
}

#[inline]
fn pack_day(bytes: &mut Packer, day: Date) {
    bytes.signed(day.year().into());
    bytes.byte(day.month() as u8);
    bytes.byte(day.day() as u8);
}

fn unpack_day(bytes: &mut Unpacker) -> Date {
    jiff::civil::date(bytes.signed() as i16, bytes.byte() as i8, bytes.byte() as i8)
}

#[inline(always)]
fn pack_optional(bytes: &mut Packer, number: Option<i64>) {
    bytes.byte(number.is_some().into());
    if let Some(number) = number {
        bytes.signed(number);
    }
}

fn unpack_optional(bytes: &mut Unpacker) -> Option<i64> {
    (bytes.byte() != 0).then(|| bytes.signed())
}

/// A saving's words are no part of any sum, so they are left out.
fn pack_saving(bytes: &mut Packer, saving: &Saving, agents: Option<Agents>) {
    for count in [saving.calls, saving.chars, saving.saved_chars] {
        bytes.number(count);
    }
    for usd in [saving.usd, saving.saved_usd, saving.net_usd] {
        bytes.signed(usd.0);
    }
    for usd in
        [saving.edited_usd, saving.requests_usd, saving.worker_usd, saving.net_low_usd, saving.net_high_usd]
    {
        pack_optional(bytes, usd.map(|usd| usd.0));
    }
    pack_optional(bytes, agents.map(|agents| agents.0.into()));
}

fn unpack_saving(bytes: &mut Unpacker) -> Saving<'static> {
    Saving {
        calls: bytes.number(),
        chars: bytes.number(),
        saved_chars: bytes.number(),
        usd: Usd(bytes.signed()),
        saved_usd: Usd(bytes.signed()),
        net_usd: Usd(bytes.signed()),
        edited_usd: unpack_optional(bytes).map(Usd),
        requests_usd: unpack_optional(bytes).map(Usd),
        worker_usd: unpack_optional(bytes).map(Usd),
        net_low_usd: unpack_optional(bytes).map(Usd),
        net_high_usd: unpack_optional(bytes).map(Usd),
        agents: unpack_optional(bytes).map(|bits| Agents(bits as u16)),
        claim: None,
        assumes: None,
        evidence: None,
        action: None,
    }
}

fn pack_worlds(bytes: &mut Packer, worlds: &Worlds) {
    pack_optional(bytes, worlds.chosen_window.map(|window| window as i64));
    bytes.number(worlds.terms().len() as u64);
    for Term { threads, world, outcome } in worlds.terms() {
        bytes.byte((*threads == Threads::Main).into());
        pack_optional(bytes, world.window.map(|window| window as i64));
        bytes.number(world.lifetime.map_or(0, Lifetime::seconds));
        for usd in [outcome.net_usd, outcome.net_low_usd, outcome.net_high_usd, outcome.baseline_usd] {
            bytes.signed(usd.0);
        }
        bytes.number(outcome.compactions);
        bytes.number(outcome.cramped);
    }
}

fn unpack_worlds(bytes: &mut Unpacker) -> Worlds {
    let mut worlds = Worlds::new(unpack_optional(bytes).map(|window| window as u64));
    for _ in 0..bytes.number() {
        worlds.add_term(&Term {
            threads: if bytes.byte() != 0 { Threads::Main } else { Threads::Subagents },
            world: World {
                window: unpack_optional(bytes).map(|window| window as u64),
                lifetime: Lifetime::of_seconds(bytes.number()),
            },
            outcome: Outcome {
                net_usd: Usd(bytes.signed()),
                net_low_usd: Usd(bytes.signed()),
                net_high_usd: Usd(bytes.signed()),
                baseline_usd: Usd(bytes.signed()),
                compactions: bytes.number(),
                cramped: bytes.number(),
            },
        });
    }
    worlds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sort_of_amount_comes_back_with_its_cell() {
        let saving = Saving {
            calls: 1,
            chars: 2,
            saved_chars: 3,
            usd: Usd(4),
            saved_usd: Usd(5),
            net_usd: Usd(-6),
            edited_usd: Some(Usd(7)),
            requests_usd: Some(Usd::ZERO),
            net_low_usd: Some(Usd(-8)),
            net_high_usd: Some(Usd(9)),
            agents: Some(Agents(2)),
            ..Saving::default()
        };
        let mut worlds = Worlds::new(Some(120_000));
        let outcome = Outcome {
            net_usd: Usd(1),
            net_low_usd: Usd(-2),
            net_high_usd: Usd(3),
            baseline_usd: Usd(4),
            compactions: 5,
            cramped: 6,
        };
        worlds.set(Threads::Main, World::default(), &outcome);
        worlds.set(Threads::Subagents, World { window: Some(7), lifetime: Some(Lifetime::Hour) }, &outcome);
        let day = jiff::civil::date(2026, 3, 1);
        let mut amounts = vec![
            Amount::Usd(Usd(-1)),
            Amount::ResultUsd(Usd(2)),
            Amount::MissUsd(Usd(3)),
            Amount::LimitHit,
            Amount::Day(day),
            Amount::Unpriced("a", 4),
            Amount::AgentPriced("b", 5),
            Amount::Missing("c", Usd(6)),
            Amount::Saving { list: SavingList::Scenarios, name: "d", saving: &saving, agents: saving.agents },
            Amount::Saving { list: SavingList::Sweep, name: "e", saving: &saving, agents: saving.agents },
            Amount::Worlds(&worlds),
            Amount::Signs(Signs(0x7001), day),
        ];
        amounts.extend(COUNTS.map(|(count, _)| Amount::Count(count, u64::MAX)));

        let mut packer = Packer::default();
        let mut written = Vec::new();
        for view in [View::Requests, View::Content] {
            let mut journal = Journal(&mut packer);
            for (position, &amount) in amounts.iter().enumerate() {
                let cell = CellId { view, position };
                journal.choose_cell(cell);
                journal.add_amount(amount);
                written.push(format!("{cell:?} {amount:?}"));
            }
            journal.end_record();
        }
        let mut read = Vec::new();
        packer.each_record(|bytes| replay(bytes, |cell, amount| read.push(format!("{cell:?} {amount:?}"))));
        assert_eq!(read, written);
    }
}
