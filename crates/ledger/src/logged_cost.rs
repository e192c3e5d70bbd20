//! Prices a model that the table lacks from what the agent says that it cost.
//!
//! The agent logs one amount for a session and model, at the end. So such a model is charged at notional
//! rates, its entries wait until the transcript has been read, and their costs are then scaled. If the agent
//! logs $6 for tokens that come to $2 at notional rates, an entry that was charged $0.50 costs $1.50.

use foldhash::{HashMap, HashSet};
use weighbridge_record::Usd;
use weighbridge_transcripts::time::Time;
use weighbridge_transcripts::{Key, ModelTotal, Totals, TotalsForm, TurnTotals};

use crate::agent_priced::AgentPriced;
use crate::names::plain_name;
use crate::prices::WEB_SEARCH_FEE;
use crate::{Cost, Finished, Rates, Usage};

/// The proportions of a typical Claude, at $3 for a million tokens of input. Both lifetimes of a cache write
/// have one rate, because totals do not tell them apart, and the entries must add up to the logged cost.
pub(crate) const NOTIONAL_RATES: Rates = Rates {
    input: Usd(30_000),
    output: Usd(150_000),
    cache_read: Usd(3_000),
    cache_write: Usd(37_500),
    cache_write_1h: Usd(37_500),
    web_search: WEB_SEARCH_FEE,
};

/// Roughly the bytes that may wait. Past it, entries go out with what is known by then.
const MAX_WAITING_WEIGHT: u64 = 256 << 20;

/// What some tokens of one model cost: by the agent's word, and at notional rates.
#[derive(Clone, Copy, Default)]
struct Bill {
    logged: Usd,
    notional: Usd,
    prompt: u64,
    output: u64,
}

impl Bill {
    fn add(&mut self, usage: &Usage, logged: Usd) {
        self.logged += logged;
        self.notional += NOTIONAL_RATES.cost(usage);
        self.prompt += usage.prompt();
        self.output += usage.output;
    }

    /// Whether this running count can have grown into `later`.
    fn precedes(&self, later: &Bill) -> bool {
        self.logged < later.logged
            && self.notional < later.notional
            && self.prompt <= later.prompt
            && self.output <= later.output
    }
}

/// A session and a model's plain name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    session: String,
    pub model: String,
}

impl Subject {
    /// A session, and the model with this logged name.
    pub fn new(session: &str, model: &str) -> Self {
        Subject { session: session.into(), model: plain_name(model) }
    }
}

/// A running count that a session stated, which a fork's may start from.
struct Statement {
    subject: Subject,
    bill: Bill,
}

/// The costs that agents logged, and the entries that wait for them.
#[derive(Default)]
pub(crate) struct LoggedCosts {
    /// What each session spent itself, without what it inherited.
    bills: HashMap<Subject, Bill>,
    /// By the start that a session shares with its forks.
    families: HashMap<Time, Vec<Statement>>,
    /// The totals whose gains are in `bills`, so that a copy of a log adds nothing.
    added: HashSet<Key>,
    waiting: Vec<Finished>,
    waiting_weight: u64,
    /// The same costs, by request.
    pub requests: AgentPriced,
}

impl LoggedCosts {
    /// Takes note of the costs in a session's totals.
    pub fn note(&mut self, session: &str, totals: &Totals) {
        let subject_of = |total: &ModelTotal| Subject::new(session, &total.model);
        let add_to = |bills: &mut HashMap<Subject, Bill>, models: &[ModelTotal]| {
            for total in models {
                if let Some(logged) = total.logged_usd {
                    bills.entry(subject_of(total)).or_default().add(&total.usage, logged);
                }
            }
        };
        let family = match &totals.form {
            TotalsForm::Streamed(TurnTotals { since_last: Some(gains), .. })
                if gains.iter().any(|gain| gain.logged_usd.is_some()) =>
            {
                if self.added.insert(totals.key) {
                    add_to(&mut self.bills, gains);
                }
                return;
            }
            TotalsForm::Streamed { .. } => None,
            TotalsForm::Saved { started, .. } => *started,
        };
        let mut stated = HashMap::default();
        add_to(&mut stated, &totals.by_model);
        for (subject, bill) in stated {
            let own = family.map_or(bill, |family| self.without_inherited(family, &subject, bill));
            self.bills.insert(subject, own);
        }
    }

    /// A fork's count starts from its parent's, which is taken to be the largest that a relative stated below it.
    fn without_inherited(&mut self, family: Time, subject: &Subject, bill: Bill) -> Bill {
        let statements = self.families.entry(family).or_default();
        let is_relative = |other: &Subject| other.model == subject.model && other.session != subject.session;
        let earlier =
            statements.iter().filter(|other| is_relative(&other.subject) && other.bill.precedes(&bill));
        let inherited = earlier.map(|other| other.bill).max_by_key(|bill| bill.notional).unwrap_or_default();
        statements.push(Statement { subject: subject.clone(), bill });
        Bill { logged: bill.logged - inherited.logged, notional: bill.notional - inherited.notional, ..bill }
    }

    /// Takes the entries with notional costs out of `finished`, and gives them back once no more totals can
    /// come: when `is_reading_a_session` says no. Subagents' files are read later, and so never wait.
    #[inline]
    pub fn settle(&mut self, finished: &mut Vec<Finished>, is_reading_a_session: impl FnOnce() -> bool) {
        for entry in finished.extract_if(.., |entry| entry.account.costs.iter().any(Cost::is_notional)) {
            self.waiting_weight += entry.content.weight();
            self.waiting.push(entry);
        }
        if self.waiting.is_empty() || (self.waiting_weight < MAX_WAITING_WEIGHT && is_reading_a_session()) {
            return;
        }
        self.waiting_weight = 0;
        for mut entry in std::mem::take(&mut self.waiting) {
            for cost in entry.account.costs.iter_mut().filter(|cost| cost.is_notional()) {
                self.price(&entry.content.place.session, cost);
            }
            if let Some(turn) = &entry.account.turn_to_price
                && turn.model.price.is_none()
                && let Some(scale) = self.scale(&entry.content.place.session, &turn.model.name)
            {
                entry.content.turn_usd = Some(NOTIONAL_RATES.cost(&turn.usage).scaled(scale));
            }
            finished.push(entry);
        }
    }

    /// The logged cost of a session's model, as a multiple of its notional cost.
    fn scale(&self, session: &str, model: &str) -> Option<f64> {
        let bill = self.bills.get(&Subject::new(session, model))?;
        let is_usable = bill.notional > Usd::ZERO && bill.logged > Usd::ZERO;
        is_usable.then(|| bill.logged.dollars() / bill.notional.dollars())
    }

    /// Turns a notional cost into its share of the logged one, or else into no dollars at all.
    fn price(&mut self, session: &str, cost: &mut Cost) {
        let scale = self.scale(session, &cost.bucket.model.name);
        cost.usd = cost.usd.scaled(scale.unwrap_or(0.0));
        cost.result_usd = cost.result_usd.scaled(scale.unwrap_or(0.0));
        cost.bucket.priced = scale.is_some();
        if cost.bucket.priced {
            self.requests.note(Subject::new(session, &cost.bucket.model.name), cost.usd);
        }
    }
}
