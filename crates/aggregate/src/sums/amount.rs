//! One addition to some sums. A record is a series of these, so it needs no sums of its own on the way.

use jiff::civil::Date;
use weighbridge_record::worlds::Worlds;
use weighbridge_record::{Agents, Saving, Usd};

use super::metric::COMMON_COUNTS;
use super::{Count, Days, Signs, Sums};

/// The two lists of savings that a record has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SavingList {
    /// `savings`, by scenario.
    Scenarios,
    /// `sweep`, by threshold.
    Sweep,
}

/// Something to add to [`Sums`].
#[derive(Clone, Copy, Debug)]
pub enum Amount<'a> {
    Count(Count, u64),
    Usd(Usd),
    ResultUsd(Usd),
    MissUsd(Usd),
    LimitHit,
    /// A day that the period must hold.
    Day(Date),
    /// Billed tokens of a model with no price.
    Unpriced(&'a str, u64),
    /// Billed tokens of a model that is priced from the agent's own logged cost.
    AgentPriced(&'a str, u64),
    /// An estimate of cost that was not logged, under its cause.
    Missing(&'a str, Usd),
    /// `agents` stands in for the saving's own.
    Saving {
        list: SavingList,
        name: &'a str,
        saving: &'a Saving<'a>,
        agents: Option<Agents>,
    },
    /// What a request of Claude Code would have cost under other settings.
    Worlds(&'a Worlds),
    /// What such a request showed of its settings, on that day.
    Signs(Signs, Date),
}

/// Takes amounts.
pub trait Adder {
    /// Takes one. Inline it, so that the choice among the sorts of amount is made when compiling.
    fn add_amount(&mut self, amount: Amount);
}

impl Adder for Sums {
    #[inline(always)]
    fn add_amount(&mut self, amount: Amount) {
        match amount {
            Amount::Count(count, 0) if count as usize >= COMMON_COUNTS => {}
            Amount::Count(count, number) => self[count] = self[count].saturating_add(number),
            Amount::Usd(usd) => self.usd += usd,
            Amount::ResultUsd(usd) => self.result_usd += usd,
            Amount::MissUsd(Usd::ZERO) => {}
            Amount::MissUsd(usd) => self.rare_mut().miss_usd += usd,
            Amount::LimitHit => self.rare_mut().limit_hit = true,
            Amount::Day(day) => self.include_days(Days { first: day, last: day }),
            Amount::Unpriced(model, tokens) => self.named_mut().unpriced.add(model, tokens),
            Amount::AgentPriced(model, tokens) => self.named_mut().agent_priced.add(model, tokens),
            Amount::Missing(cause, usd) => *self.named_mut().missing.entry(cause) += usd,
            Amount::Saving { list, name, saving, agents } => self.add_saving(list, name, saving, agents),
            Amount::Worlds(worlds) => self.rare_mut().simulated.get_or_insert_default().worlds.add(worlds),
            Amount::Signs(signs, day) => {
                self.rare_mut().simulated.get_or_insert_default().last_seen.note(signs, day)
            }
        }
    }
}

impl Sums {
    fn add_saving(&mut self, list: SavingList, name: &str, saving: &Saving, agents: Option<Agents>) {
        let sum = match list {
            SavingList::Scenarios => self.named_mut().savings.entry(name),
            SavingList::Sweep => self.named_mut().sweep.entry(name),
        };
        sum.add_for(saving, agents);
    }
}
