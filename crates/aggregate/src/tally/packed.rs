//! A held record's savings in less room. An eligible read has a dozen, most of them equal.

use indexmap::IndexSet;
use weighbridge_record::Saving;

use crate::sums::Sums;

/// What a saving is filed under.
#[derive(PartialEq, Eq, Hash)]
pub enum SavingName {
    /// A scenario, in `savings`.
    Scenario(Box<str>),
    /// A threshold, in `sweep`.
    Threshold(Box<str>),
}

/// Every name that was met, so that a packed saving needs only its number.
pub type SavingNames = IndexSet<SavingName, foldhash::fast::RandomState>;

struct PackedSaving {
    name: u32,
    /// `None` if it equals the one before.
    saving: Option<Box<Saving<'static>>>,
}

/// One record's savings and sweep.
pub struct PackedSavings(Box<[PackedSaving]>);

impl PackedSavings {
    /// Takes the savings and the sweep out of `sums`.
    pub fn take(sums: &mut Sums, names: &mut SavingNames) -> Self {
        let taken = sums.take_savings();
        let mut packed = Vec::with_capacity(taken.savings.0.len() + taken.sweep.0.len());
        let scenarios =
            taken.savings.0.into_iter().map(|(name, saving)| (SavingName::Scenario(name), saving));
        let thresholds =
            taken.sweep.0.into_iter().map(|(name, saving)| (SavingName::Threshold(name), saving));
        let mut previous = None;
        for (name, saving) in scenarios.chain(thresholds) {
            let (number, _) = names.insert_full(name);
            let is_new = previous.as_ref() != Some(&saving);
            packed
                .push(PackedSaving { name: number as u32, saving: is_new.then(|| Box::new(saving.clone())) });
            previous = Some(saving);
        }
        PackedSavings(packed.into())
    }

    /// Adds them to `sums` again.
    pub fn put_back(self, sums: &mut Sums, names: &SavingNames) {
        let mut saving = Saving::default();
        for packed in self.0 {
            if let Some(new) = packed.saving {
                saving = *new;
            }
            match &names[packed.name as usize] {
                SavingName::Scenario(name) => sums.named_mut().savings.entry(name).add(&saving),
                SavingName::Threshold(name) => sums.named_mut().sweep.entry(name).add(&saving),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn savings_come_back_as_they_were() {
        let mut sums = Sums::default();
        sums.named_mut().savings.entry("100").calls = 1;
        sums.named_mut().sweep.entry("100").calls = 1;
        sums.named_mut().sweep.entry("200").calls = 2;
        let original = sums.named().clone();
        let mut names = SavingNames::default();
        let packed = PackedSavings::take(&mut sums, &mut names);
        packed.put_back(&mut sums, &names);
        assert_eq!(sums.named().savings.0, original.savings.0);
        assert_eq!(sums.named().sweep.0, original.sweep.0);
    }
}
