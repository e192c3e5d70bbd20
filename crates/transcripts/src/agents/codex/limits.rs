//! Whether a rollout's events say that a plan's limit was hit.

use weighbridge_json::{Result, Scanner};

/// How much of a plan is left.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Allowance {
    /// Some of it.
    #[default]
    Left,
    /// Nothing. Requests may still go on, paid from credits.
    UsedUp,
}

/// Reads a `token_count` event's `rate_limits`. `None` if it tells nothing, as with an API key.
pub fn read_rate_limits(scanner: &mut Scanner) -> Result<Option<Allowance>> {
    let mut allowance = None;
    scanner.object(|scanner, key| {
        match key {
            "primary" | "secondary" => {
                let percent = scanner.field("used_percent", |it| Ok(it.raw()?.trim().parse::<f64>().ok()))?;
                match percent {
                    Some(100.0..) => allowance = Some(Allowance::UsedUp),
                    Some(_) => allowance = allowance.or(Some(Allowance::Left)),
                    None => {}
                }
            }
            "rate_limit_reached_type" => {
                if !scanner.name()?.is_empty() {
                    allowance = Some(Allowance::UsedUp);
                }
            }
            _ => scanner.skip()?,
        }
        Ok(())
    })?;
    Ok(allowance)
}

/// Reads an error's `codex_error_info`.
pub fn read_error_info(scanner: &mut Scanner) -> Result<Option<Allowance>> {
    Ok((scanner.name()? == "usage_limit_exceeded").then_some(Allowance::UsedUp))
}
