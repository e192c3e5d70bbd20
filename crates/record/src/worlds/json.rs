//! The `worlds` field as it is written.

use weighbridge_json::{Result, Scanner};

use super::{Lifetime, Outcome, Term, Threads, World, Worlds};
use crate::field::read_into;
use crate::{Field, ObjectWriter, Plain};

/// A term is an array of this many numbers: see [`Term::write`].
const TERM_LENGTH: usize = 8;

impl Term {
    /// Writes `[window, cache_ttl, net_usd, net_low_usd, net_high_usd, baseline_usd, compactions, cramped]`, with
    /// 0 for a setting that is left as it was. Names would double the size of a request record.
    fn write(&self, out: &mut Vec<u8>) {
        let outcome = &self.outcome;
        out.push(b'[');
        for setting in [self.world.window, self.world.lifetime.map(Lifetime::seconds)] {
            setting.unwrap_or(0).write(out);
            out.push(b',');
        }
        for amount in [outcome.net_usd, outcome.net_low_usd, outcome.net_high_usd, outcome.baseline_usd] {
            amount.write(out);
            out.push(b',');
        }
        outcome.compactions.write(out);
        out.push(b',');
        outcome.cramped.write(out);
        out.push(b']');
    }

    /// Consumes one value; `None` if it is not a term.
    fn read(scanner: &mut Scanner, threads: Threads) -> Result<Option<Term>> {
        let mut window = 0;
        let mut seconds = 0;
        let mut outcome = Outcome::default();
        let mut length = 0;
        let mut well_typed = true;
        scanner.array(|scanner| {
            well_typed &= match length {
                0 => read_required(scanner, &mut window)?,
                1 => read_required(scanner, &mut seconds)?,
                2 => read_required(scanner, &mut outcome.net_usd)?,
                3 => read_required(scanner, &mut outcome.net_low_usd)?,
                4 => read_required(scanner, &mut outcome.net_high_usd)?,
                5 => read_required(scanner, &mut outcome.baseline_usd)?,
                6 => read_required(scanner, &mut outcome.compactions)?,
                _ => read_required(scanner, &mut outcome.cramped)?,
            };
            length += 1;
            Ok(())
        })?;
        Ok(Term::of(threads, window, seconds, outcome).filter(|_| well_typed && length == TERM_LENGTH))
    }

    #[inline(always)]
    fn read_plain(plain: &mut Plain, threads: Threads) -> Option<Term> {
        let window = read_after("[", plain)?;
        let seconds = read_after(",", plain)?;
        let outcome = Outcome {
            net_usd: read_after(",", plain)?,
            net_low_usd: read_after(",", plain)?,
            net_high_usd: read_after(",", plain)?,
            baseline_usd: read_after(",", plain)?,
            compactions: read_after(",", plain)?,
            cramped: read_after(",", plain)?,
        };
        plain.expect("]")?;
        Term::of(threads, window, seconds, outcome)
    }

    /// The term for settings as they are written. `None` if no cache lasts for `seconds`.
    #[inline(always)]
    fn of(threads: Threads, window: u64, seconds: u64, outcome: Outcome) -> Option<Term> {
        let world = World { window: (window > 0).then_some(window), lifetime: Lifetime::of_seconds(seconds) };
        (seconds == 0 || world.lifetime.is_some()).then_some(Term { threads, world, outcome })
    }
}

#[inline(always)]
fn read_after<'a, T: Field<'a>>(mark: &str, plain: &mut Plain<'a>) -> Option<T> {
    plain.expect(mark)?;
    T::read_plain(plain)
}

/// Reads a value into `slot`. False if it is null or has the wrong type.
fn read_required<'a, T: Field<'a>>(scanner: &mut Scanner<'a>, slot: &mut T) -> Result<bool> {
    Ok(T::read(scanner)?.map(|value| *slot = value).is_some())
}

impl<'a> Field<'a> for Worlds {
    const EXPECTED: &'static str = "an object of the documented form";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        let mut worlds = Worlds::new(None);
        let mut well_typed = scanner.peek()? == b'{';
        scanner.object(|scanner, key| {
            let threads = match key {
                "main" => Threads::Main,
                "subagents" => Threads::Subagents,
                "chosen_window" => {
                    well_typed &= read_into(scanner, &mut worlds.chosen_window)?;
                    return Ok(());
                }
                _ => return scanner.skip(),
            };
            well_typed &= matches!(scanner.peek()?, b'[' | b'n');
            scanner.array(|scanner| {
                match Term::read(scanner, threads)? {
                    Some(term) => worlds.add_term(&term),
                    None => well_typed = false,
                }
                Ok(())
            })?;
            Ok(())
        })?;
        Ok(well_typed.then_some(worlds))
    }

    /// Reads the worlds of one request, which is of main threads or of subagents and never of both.
    fn read_plain(plain: &mut Plain<'a>) -> Option<Self> {
        let mut worlds = Worlds::new(None);
        plain.expect("{")?;
        if plain.eat("\"chosen_window\":") {
            worlds.chosen_window = Some(plain.count()?);
            plain.expect(",")?;
        }
        let threads = if plain.eat("\"main\":") {
            Threads::Main
        } else {
            plain.expect("\"subagents\":").map(|()| Threads::Subagents)?
        };
        plain
            .list(["[", "]}"], |plain| Term::read_plain(plain, threads).map(|term| worlds.add_term(&term)))?;
        Some(worlds)
    }

    fn write(&self, out: &mut Vec<u8>) {
        let mut object = ObjectWriter::open(out);
        if let Some(window) = &self.chosen_window {
            object.put("chosen_window", window);
        }
        for terms in self.terms.chunk_by(|one, next| one.threads == next.threads) {
            let out = object.next();
            out.extend_from_slice(match terms[0].threads {
                Threads::Main => b"\"main\":",
                Threads::Subagents => b"\"subagents\":",
            });
            for (number, term) in terms.iter().enumerate() {
                out.push(if number == 0 { b'[' } else { b',' });
                term.write(out);
            }
            out.push(b']');
        }
        object.close();
    }
}
