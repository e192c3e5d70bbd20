//! What must hold for any session, however odd its usage counts.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use weighbridge_ledger::{PriceArgs, Prices};
use weighbridge_pair::{Job, Options};

use crate::support::*;

/// Each step is what happens and how large it is.
fn sessions(steps: &[(u8, u64)]) -> Vec<Session> {
    let mut sessions = vec![Session::new("s0")];
    for &(what, size) in steps {
        let fork = format!("s{}", sessions.len());
        let session = sessions.last_mut().unwrap();
        match what {
            0 => _ = session.prompt().reply(),
            1 => _ = session.fetch(size),
            2 => _ = session.read("/f", size as usize / 10),
            3 => _ = session.compact(),
            4 => _ = session.wait(size as i64 % 30),
            5 => {
                session.model =
                    ["claude-opus-4-6", "claude-fable-5", "claude-sonnet-4-5", "no-price"][size as usize % 4]
            }
            6 => {
                session.fresh += session.cached;
                session.cached = 0;
            }
            7 => session.cached = session.cached.saturating_sub(size * 3),
            8 => session.fresh += size,
            9 => {
                _ = session.respond(
                    json!([{"type": "thinking", "thinking": ""}, {"type": "text", "text": "So."}]),
                    size,
                )
            }
            10 => session.reply().last()["message"]["stop_reason"] = Value::Null,
            11 => session.parent = json!(format!("{}-{}", session.id, size as usize % session.lines.len())),
            // A call or a result on its own, in any order and any file, but once for each id.
            12 if session.text().contains(&format!("\"id\":\"toolu_{}\"", size % 3)) => {}
            13 if session.text().contains(&format!("_id\":\"toolu_{}\"", size % 3)) => {}
            12 => {
                _ = session.respond(
                    json!([tool_use(
                        &format!("toolu_{}", size % 3),
                        "Bash",
                        json!({"n": session.lines.len()})
                    )]),
                    40,
                )
            }
            13 => _ = session.user(json!([tool_result(&format!("toolu_{}", size % 3), words(size))]), size),
            _ => {
                let fork = session.fork(&fork);
                sessions.push(fork);
            }
        }
    }
    sessions
}

/// The bill straight from the usage counts, each response once.
fn dollars(sessions: &[Session], prices: &Prices) -> i64 {
    let messages = sessions.iter().flat_map(|session| &session.lines).map(|line| &line["message"]);
    let responses: std::collections::BTreeMap<_, _> =
        messages.filter_map(|it| Some((it["id"].as_str()?, it))).collect();
    let cost = |message: &&Value| {
        let rates = prices.rates(message["model"].as_str().unwrap()).unwrap_or_default();
        let count = |name: &str| message["usage"][name].as_i64().unwrap();
        rates.cache_read.0 * count("cache_read_input_tokens")
            + rates.cache_write.0 * count("cache_creation_input_tokens")
            + rates.output.0 * count("output_tokens")
    };
    responses.values().map(cost).sum()
}

/// Billed tokens, dollars, characters and calls. The ids go in `ids`, which must not have them yet.
/// The requests must add up to the same bill.
fn totals(
    home: &Home,
    prices: &Prices,
    since: Option<&str>,
    until: Option<&str>,
    ids: &mut Vec<String>,
) -> [i64; 4] {
    let since = since.map(Into::into);
    let until = until.map(Into::into);
    let options = Options {
        paths: vec![home.path(".claude")],
        since,
        until,
        tz: Some("+00:00".into()),
        ..Options::default()
    };
    let mut totals = [0; 4];
    let mut views = Views::default();
    weighbridge_pair::each_record(&options, prices, Job::default(), &mut |record| {
        let id = record.id.as_deref().unwrap().to_owned();
        let usd = record.usd.unwrap_or_default();
        let result_usd = record.result_usd.unwrap_or_default();
        assert!(!ids.contains(&id) && 0 <= result_usd.0 && result_usd <= usd, "{record:?}");
        ids.push(id);
        views.add(record);
        if record.is_request() {
            return Ok(());
        }
        if let Some(charges) = &record.charges {
            assert_eq!(Some(charges.iter().map(|charge| charge.billed_tokens).sum()), record.billed_tokens);
        }
        let parts = [
            record.billed_tokens.unwrap() as i64,
            usd.0,
            record.chars.unwrap_or(0) as i64,
            record.is_call().into(),
        ];
        totals.iter_mut().zip(parts).for_each(|(total, part)| *total += part);
        Ok(())
    })
    .unwrap();
    views.assert_equal();
    totals
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn records_sum_to_the_bill_and_adjacent_periods_to_their_union(
        steps in prop::collection::vec((0..15_u8, 0..5000_u64), 1..40), cut: prop::sample::Index
    ) {
        let sessions = sessions(&steps);
        let prices = Prices::load(&PriceArgs::default()).unwrap();
        let home = Home::with(&sessions.iter().collect::<Vec<_>>());
        let whole = totals(&home, &prices, None, None, &mut Vec::new());
        prop_assert_eq!(whole[0] as u64, sessions.iter().map(|session| session.billed).sum::<u64>());
        prop_assert_eq!(whole[1], dollars(&sessions, &prices));

        let cut = cut.get(&sessions.last().unwrap().lines)["timestamp"].as_str();
        let mut ids = Vec::new();
        let before = totals(&home, &prices, None, cut, &mut ids);
        let after = totals(&home, &prices, cut, None, &mut ids);
        prop_assert_eq!([0, 1, 2, 3].map(|at| before[at] + after[at]), whole);
    }
}
