//! Dollars as whole numbers, so that a sum is the same in any order.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

/// Ten-billionths of a dollar: fine enough for the price of one cached token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usd(pub i64);

impl Usd {
    pub const ZERO: Usd = Usd(0);
    const PER_DOLLAR: f64 = 1e10;

    pub fn from_dollars(dollars: f64) -> Self {
        Usd((dollars * Self::PER_DOLLAR).round() as i64)
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / Self::PER_DOLLAR
    }

    pub fn times(self, count: u64) -> Self {
        Usd(self.0.saturating_mul(count as i64))
    }

    pub fn scaled(self, factor: f64) -> Self {
        Usd((self.0 as f64 * factor).round() as i64)
    }
}

impl Add for Usd {
    type Output = Usd;
    fn add(self, other: Usd) -> Usd {
        Usd(self.0.saturating_add(other.0))
    }
}

impl Sub for Usd {
    type Output = Usd;
    fn sub(self, other: Usd) -> Usd {
        Usd(self.0.saturating_sub(other.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Usd) {
        *self = *self + other;
    }
}

impl Sum for Usd {
    fn sum<I: Iterator<Item = Usd>>(amounts: I) -> Usd {
        amounts.fold(Usd::ZERO, Add::add)
    }
}
