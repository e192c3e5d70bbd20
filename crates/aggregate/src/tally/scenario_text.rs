//! What records say of their scenarios in words.

use std::collections::BTreeMap;

use weighbridge_record::catalog::{self, Adoption};
use weighbridge_record::{Evidence, Named, Saving, Word};

/// What intercept says of a scenario in words. Any may be empty.
#[derive(Clone, Default)]
pub struct ScenarioText {
    /// The saving that its makers claim.
    pub claim: String,
    /// What its figures take for granted.
    pub assumes: String,
    /// What to do to get the saving.
    pub action: String,
    /// What its figures rest on. Ask [`ScenarioText::evidence_of`], which knows the defaults.
    pub evidence: Option<Evidence>,
}

impl ScenarioText {
    /// What the figures of the scenario `name` rest on.
    pub fn evidence_of(&self, name: &str) -> Evidence {
        self.evidence.unwrap_or_else(|| unstated_evidence(name, &self.claim))
    }
}

/// The evidence of a scenario whose records state none, as those that 0.1.0 saved do not.
fn unstated_evidence(name: &str, claim: &str) -> Evidence {
    match catalog::describe(name) {
        // A plugin's figure is its makers' word, unless its records say that it was measured.
        Some(described) if described.adoption == Adoption::Plugin => Evidence::Claimed,
        Some(described) => described.evidence,
        None if claim.is_empty() => Evidence::Modelled,
        None => Evidence::Claimed,
    }
}

/// Keeps each scenario's words. Where the input has more than one wording, they are said to be mixed, and the
/// weakest evidence stands.
pub fn note(texts: &mut BTreeMap<String, ScenarioText>, savings: &Option<Named<Saving>>) {
    for (name, saving) in savings.iter().flat_map(|named| &named.0) {
        let claim = saving.claim.as_deref().unwrap_or_default();
        let assumes = saving.assumes.as_deref().unwrap_or_default();
        let action = saving.action.as_deref().unwrap_or_default();
        let evidence = saving.evidence.as_ref().and_then(Word::known);
        let Some(known) = texts.get_mut(name.as_ref()) else {
            let text = ScenarioText {
                claim: claim.into(),
                assumes: assumes.into(),
                action: action.into(),
                evidence,
            };
            texts.insert(name.to_string(), text);
            continue;
        };
        if known.evidence != evidence {
            let new = evidence.unwrap_or_else(|| unstated_evidence(name, claim));
            known.evidence = Some(std::cmp::max_by_key(known.evidence_of(name), new, |&rank| rank as u8));
        }
        if differ(&known.claim, claim) {
            "mixed".clone_into(&mut known.claim);
        }
        if differ(&known.assumes, assumes) {
            "Mixed settings.".clone_into(&mut known.assumes);
        }
        // Either wording would do. The choice must only not depend on the order of the input.
        if !action.is_empty() && known.action.as_str() < action {
            action.clone_into(&mut known.action);
        }
    }
}

/// Most savings have no words, and glibc's AVX-512 `memcmp` is slow on an empty string's dangling pointer.
fn differ(known: &str, new: &str) -> bool {
    if new.is_empty() { !known.is_empty() } else { known != new }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measurement_mixed_with_a_claim_is_a_claim_in_either_order() {
        let measured = Saving { evidence: Some(Evidence::Replayed.into()), ..Saving::default() };
        let claimed = Saving { claim: Some("80%".into()), ..Saving::default() };
        for order in [[&measured, &claimed], [&claimed, &measured]] {
            let mut texts = BTreeMap::new();
            for saving in order {
                note(&mut texts, &Some(Named(vec![("mine".into(), saving.clone())])));
            }
            assert_eq!(texts["mine"].evidence_of("mine"), Evidence::Claimed);
        }
    }
}
