//! Settings that would have saved enough, and why they are still not recommended.

use weighbridge_cli::text::grouped;

use super::settings::Setting;
use crate::sums::LastSeen;

/// Why a setting that pays by itself is left out.
#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    /// The latest requests show that it has been made.
    InForce,
    /// The settings that rank above it leave it too little to save, or give it another value.
    Overtaken,
}

/// One such setting.
pub struct PassedOver {
    /// Its scenario.
    pub name: String,
    /// Why it is left out.
    pub reason: Reason,
    /// The same in words, as the end of a sentence.
    pub words: String,
}

impl PassedOver {
    /// The scenario `name`, whose `setting` is in force by the signs in `seen`.
    pub fn in_force(name: String, setting: &Setting, seen: &LastSeen) -> Self {
        let words = match (setting, seen.window()) {
            (Setting::Window(_), Some(window)) => {
                format!("the latest sessions already compact near a window of {}", grouped(window))
            }
            _ => "the latest requests already have it".into(),
        };
        PassedOver { name, reason: Reason::InForce, words }
    }

    /// The scenario `name`, which better settings have overtaken.
    pub fn overtaken(name: String) -> Self {
        let words = "it adds too little to the recommended settings".into();
        PassedOver { name, reason: Reason::Overtaken, words }
    }
}
