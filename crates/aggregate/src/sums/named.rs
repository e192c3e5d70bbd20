//! Sums that go by a name, such as a scenario's or a model's.

use std::borrow::Cow;

use weighbridge_record::{Named, Saving, Usd};

const SHORT_LIST: usize = 16;

/// Sums by name, in order of name. It is a sorted list because there are many of these, nearly all tiny.
#[derive(Clone, Default)]
pub struct ByName<T>(pub Vec<(Box<str>, T)>);

impl<T: Default> ByName<T> {
    /// The sum under `name`, which starts at zero.
    pub fn entry(&mut self, name: &str) -> &mut T {
        let position = match self.position(name) {
            Ok(position) => position,
            Err(position) => {
                self.0.reserve_exact(1);
                self.0.insert(position, (name.into(), T::default()));
                position
            }
        };
        &mut self.0[position].1
    }

    /// The sum under `name`, if there is one.
    pub fn get(&self, name: &str) -> Option<&T> {
        Some(&self.0[self.position(name).ok()?].1)
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        // Most names differ in length, so a short list is quicker to go through than to halve.
        match self.0.iter().take(SHORT_LIST).position(|(known, _)| **known == *name) {
            Some(position) => Ok(position),
            None => self.0.binary_search_by(|(known, _)| known.as_ref().cmp(name)),
        }
    }

    /// Whether there are no names.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The same in the form that a row has, or `None` if there are no names.
    pub fn to_named(&self) -> Option<Named<'_, T>>
    where
        T: Clone,
    {
        let members = self.0.iter().map(|(name, sum)| (Cow::Borrowed(name.as_ref()), sum.clone()));
        (!self.is_empty()).then(|| Named(members.collect()))
    }
}

/// The sums that go by name. Few records have any, so they are kept out of line.
#[derive(Clone, Default)]
pub struct NamedSums {
    /// By scenario.
    pub savings: ByName<Saving<'static>>,
    /// By threshold.
    pub sweep: ByName<Saving<'static>>,
    /// Billed tokens by model, for models with no price.
    pub unpriced: ByName<u64>,
    /// Estimates of cost that was not logged, by cause.
    pub missing: ByName<Usd>,
    /// The same for models that are priced from the agent's own logged cost.
    pub agent_priced: ByName<u64>,
}

impl ByName<u64> {
    /// Adds `count` to the sum under `name`.
    pub fn add(&mut self, name: &str, count: u64) {
        let sum = self.entry(name);
        *sum = sum.saturating_add(count);
    }
}

impl NamedSums {
    /// Adds `other` to these sums.
    pub fn add(&mut self, other: &NamedSums) {
        for (scenario, saving) in &other.savings.0 {
            self.savings.entry(scenario).add(saving);
        }
        for (threshold, saving) in &other.sweep.0 {
            self.sweep.entry(threshold).add(saving);
        }
        for (model, tokens) in &other.unpriced.0 {
            self.unpriced.add(model, *tokens);
        }
        for (cause, usd) in &other.missing.0 {
            *self.missing.entry(cause) += *usd;
        }
        for (model, tokens) in &other.agent_priced.0 {
            self.agent_priced.add(model, *tokens);
        }
    }
}
