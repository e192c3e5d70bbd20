//! What is added up for any set of records. A row is these sums as JSON.

use std::borrow::Cow;

use jiff::civil::Date;
use weighbridge_json::Scanner;
use weighbridge_record::{Field, Kind, Named, ObjectWriter, Record, Saving, Text, Usd};

/// A summed whole number.
#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    Calls,
    Chars,
    ResultChars,
    Lines,
    Images,
    Tokens,
    ResultTokens,
    MeasuredTokens,
    EstimatedTokens,
    BilledTokens,
    BlockedCalls,
}

const COUNTS: [(Count, &str); 11] = [
    (Count::Calls, "calls"),
    (Count::Chars, "chars"),
    (Count::ResultChars, "result_chars"),
    (Count::Lines, "lines"),
    (Count::Images, "images"),
    (Count::Tokens, "tokens"),
    (Count::ResultTokens, "result_tokens"),
    (Count::MeasuredTokens, "measured_tokens"),
    (Count::EstimatedTokens, "estimated_tokens"),
    (Count::BilledTokens, "billed_tokens"),
    (Count::BlockedCalls, "blocked_calls"),
];

/// A sum that users can name, to sort by or to set a budget on.
#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    Count(Count),
    Usd,
    ResultUsd,
}

impl Metric {
    pub fn named(name: &str) -> Option<Metric> {
        match name {
            "usd" => Some(Metric::Usd),
            "result_usd" => Some(Metric::ResultUsd),
            _ => COUNTS.iter().find(|(_, known)| *known == name).map(|&(count, _)| Metric::Count(count)),
        }
    }

    pub fn names() -> String {
        format!("usd, result_usd, {}", COUNTS.map(|(_, name)| name).join(", "))
    }
}

/// Sums by name, in order of name.
#[derive(Clone, Default)]
pub struct ByName<T>(pub Vec<(Box<str>, T)>);

impl<T: Default> ByName<T> {
    pub fn slot(&mut self, name: &str) -> &mut T {
        let at = self.0.binary_search_by(|(known, _)| (**known).cmp(name)).unwrap_or_else(|at| {
            self.0.reserve_exact(1);
            self.0.insert(at, (name.into(), T::default()));
            at
        });
        &mut self.0[at].1
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.iter().find(|(known, _)| **known == *name).map(|(_, value)| value)
    }
}

/// What few records have.
#[derive(Clone, Default)]
pub struct Extras {
    pub savings: ByName<Saving<'static>>,
    pub sweep: ByName<Saving<'static>>,
    pub unpriced: ByName<u64>,
}

#[derive(Clone, Default)]
pub struct Sums {
    counts: [u64; COUNTS.len()],
    pub usd: Usd,
    pub result_usd: Usd,
    /// The first and last day with content or cost.
    pub days: Option<(Date, Date)>,
    extras: Option<Box<Extras>>,
}

impl std::ops::Index<Count> for Sums {
    type Output = u64;
    fn index(&self, count: Count) -> &u64 {
        &self.counts[count as usize]
    }
}

impl std::ops::IndexMut<Count> for Sums {
    fn index_mut(&mut self, count: Count) -> &mut u64 {
        &mut self.counts[count as usize]
    }
}

/// Every record has one, and jiff's general parser takes several times as long.
pub fn date(text: &str) -> Option<Date> {
    let number = |range| text.get(range).and_then(|digits: &str| digits.parse::<i16>().ok());
    Date::new(number(0..4).filter(|_| text.len() == 10)?, number(5..7)? as i8, number(8..10)? as i8).ok()
}

/// A row's field that records do not have.
fn row_field<'a, T: Field<'a>>(row: &Record<'a>, name: &str) -> Result<Option<T>, String> {
    let read = |json| {
        T::read(&mut Scanner::new(json))
            .ok()
            .flatten()
            .ok_or_else(|| format!("`{name}` must be {}", T::EXPECTED))
    };
    row.extra(name).map(read).transpose()
}

impl Sums {
    fn common(record: &Record) -> Sums {
        let (usd, result_usd) = (record.usd.unwrap_or_default(), record.result_usd.unwrap_or_default());
        let mut sums = Sums { usd, result_usd, ..Sums::default() };
        for (count, value) in [
            (Count::Chars, record.chars.or(record.result_chars)),
            (Count::ResultChars, record.result_chars),
            (Count::Lines, record.lines),
            (Count::Images, record.images),
            (Count::Tokens, record.tokens),
            (Count::ResultTokens, record.result_tokens),
            (Count::BilledTokens, record.billed_tokens),
        ] {
            sums[count] = value.unwrap_or(0);
        }
        for (name, saving) in record.savings.iter().flat_map(|named| &named.0) {
            sums.extras_mut().savings.slot(name).add(saving);
        }
        for (name, saving) in record.sweep.iter().flat_map(|named| &named.0) {
            sums.extras_mut().sweep.slot(name).add(saving);
        }
        for (model, tokens) in record.unpriced.iter().flat_map(|named| &named.0) {
            *sums.extras_mut().unpriced.slot(model) += tokens;
        }
        sums
    }

    pub fn of_record(record: &Record) -> Sums {
        let mut sums = Sums::common(record);
        sums[Count::Calls] = record.is_call().into();
        sums[Count::BlockedCalls] = (record.shunt_blocked == Some(true)).into();
        let is_ledgers = record.known_kind().is_some_and(Kind::is_from_ledger);
        match record.measured {
            Some(true) => sums[Count::MeasuredTokens] = sums[Count::Tokens],
            Some(false) if !is_ledgers => sums[Count::EstimatedTokens] = sums[Count::Tokens],
            _ => {}
        }
        sums.cover(record.day.as_deref().and_then(date));
        sums
    }

    pub fn of_row(row: &Record) -> Result<Sums, String> {
        let mut sums = Sums::common(row);
        for (count, name) in COUNTS.into_iter().filter(|(_, name)| Record::stage_of(name).is_none()) {
            sums[count] = row_field(row, name)?.unwrap_or(0);
        }
        for end in ["first_day", "last_day"] {
            sums.cover(row_field::<Text>(row, end)?.as_deref().and_then(date));
        }
        Ok(sums)
    }

    pub fn cover(&mut self, day: Option<Date>) {
        if let Some(day) = day {
            self.days = Some(self.days.map_or((day, day), |(first, last)| (first.min(day), last.max(day))));
        }
    }

    pub fn extras(&self) -> &Extras {
        static NONE: Extras =
            Extras { savings: ByName(Vec::new()), sweep: ByName(Vec::new()), unpriced: ByName(Vec::new()) };
        self.extras.as_deref().unwrap_or(&NONE)
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    /// Takes out the savings and the sweep.
    pub fn take_savings(&mut self) -> (ByName<Saving<'static>>, ByName<Saving<'static>>) {
        let Some(extras) = self.extras.take() else { return Default::default() };
        if !extras.unpriced.0.is_empty() {
            self.extras_mut().unpriced = extras.unpriced;
        }
        (extras.savings, extras.sweep)
    }

    /// Takes out the cost, for when it is added day by day or model by model instead.
    pub fn clear_cost(&mut self) {
        (self[Count::BilledTokens], self.usd, self.result_usd) = (0, Usd::ZERO, Usd::ZERO);
        if let Some(extras) = &mut self.extras {
            extras.unpriced.0.clear();
        }
    }

    pub fn add(&mut self, other: &Sums) {
        self.counts.iter_mut().zip(other.counts).for_each(|(sum, part)| *sum = sum.saturating_add(part));
        self.usd += other.usd;
        self.result_usd += other.result_usd;
        other.days.into_iter().flat_map(|(first, last)| [first, last]).for_each(|day| self.cover(Some(day)));
        if let Some(other) = &other.extras {
            let extras = self.extras_mut();
            other.savings.0.iter().for_each(|(name, saving)| extras.savings.slot(name).add(saving));
            other.sweep.0.iter().for_each(|(name, saving)| extras.sweep.slot(name).add(saving));
            for (model, tokens) in &other.unpriced.0 {
                let sum = extras.unpriced.slot(model);
                *sum = sum.saturating_add(*tokens);
            }
        }
    }

    pub fn get(&self, metric: Metric) -> f64 {
        match metric {
            Metric::Count(count) => self[count] as f64,
            Metric::Usd => self.usd.dollars(),
            Metric::ResultUsd => self.result_usd.dollars(),
        }
    }

    pub fn saving(&self, scenario: &str) -> Saving<'static> {
        self.extras().savings.get(scenario).cloned().unwrap_or_default()
    }

    pub fn unpriced_tokens(&self) -> u64 {
        self.extras().unpriced.0.iter().fold(0, |sum, (_, tokens)| tokens.saturating_add(sum))
    }

    /// The dollars, unless all the tokens are of models with no price. Those are not free.
    pub fn priced(&self) -> Option<Usd> {
        (self.usd != Usd::ZERO || self.extras().unpriced.0.is_empty()).then_some(self.usd)
    }

    /// Writes the sums under the record's own names. `lines` is left out if nothing counted them.
    pub fn write(&self, object: &mut ObjectWriter, has_lines: bool) {
        for (count, name) in COUNTS {
            if !(count == Count::Lines && !has_lines || count == Count::BlockedCalls && self[count] == 0) {
                object.put(name, &self[count]);
            }
        }
        if let Some(usd) = self.priced() {
            object.put("usd", &usd);
            object.put("result_usd", &self.result_usd);
        }
        if !self.extras().unpriced.0.is_empty() {
            object.put("unpriced", &self.extras().unpriced.named(|_, tokens| *tokens));
        }
    }
}

impl<T> ByName<T> {
    pub fn named<'a, U>(&'a self, convert: impl Fn(&str, &'a T) -> U) -> Named<'a, U> {
        Named(self.0.iter().map(|(name, value)| (Cow::Borrowed(&**name), convert(name, value))).collect())
    }
}
