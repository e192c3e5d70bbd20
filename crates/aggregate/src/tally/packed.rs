//! A held record's savings in less room. An eligible read has a dozen, most of them equal.

use indexmap::IndexSet;
use weighbridge_record::Saving;

use super::Sums;

/// Each scenario's or threshold's name, with whether it belongs to the sweep.
pub type Names = IndexSet<(Box<str>, bool), foldhash::fast::RandomState>;

/// Each name's number, and its saving unless that equals the one before.
pub struct PackedSavings(Box<[(u32, Option<Box<Saving<'static>>>)]>);

impl PackedSavings {
    pub fn take(sums: &mut Sums, names: &mut Names) -> Self {
        let (savings, sweep) = sums.take_savings();
        let all = savings.0.into_iter().map(|it| (it, false)).chain(sweep.0.into_iter().map(|it| (it, true)));
        let mut last = None;
        let pack = |((name, saving), in_sweep): ((_, Saving<'static>), _)| {
            let is_new = last.replace(saving.clone()).as_ref() != Some(&saving);
            (names.insert_full((name, in_sweep)).0 as u32, is_new.then(|| Box::new(saving)))
        };
        PackedSavings(all.map(pack).collect())
    }

    pub fn put_back(self, sums: &mut Sums, names: &Names) {
        let mut saving = Saving::default();
        for (name, new) in self.0 {
            saving = new.map_or(saving, |new| *new);
            let ((name, in_sweep), extras) = (&names[name as usize], sums.extras_mut());
            if *in_sweep { &mut extras.sweep } else { &mut extras.savings }.slot(name).add(&saving);
        }
    }
}
