//! Turns a finished entry into a record.

use std::borrow::Cow;
use std::fmt::Write;

use jiff::fmt::temporal::DateTimePrinter;
use jiff::tz::Offset;
use weighbridge_cli::run::{Result, warn};
use weighbridge_ledger::{Cost, Finished, Item, Part, Period};
use weighbridge_record::{Charge, Json, Kind, Named, Record, Text, Usd, VERSION};

use weighbridge_transcripts::FileUse;
use weighbridge_transcripts::time::{DAY, Time, timestamp};

use crate::args::Options;

pub struct Emitter<'a> {
    period: &'a Period,
    options: &'a Options,
    selected: bool,
    passed_over: bool,
    id: String,
    time: String,
    day: (i32, String),
}

fn day_name(day: i32) -> String {
    Offset::UTC.to_datetime(timestamp(Time::from(day) * DAY)).date().to_string()
}

fn text(text: &str) -> Option<Text<'_>> {
    (!text.is_empty()).then_some(Cow::Borrowed(text))
}

impl<'a> Emitter<'a> {
    pub fn new(options: &'a Options, period: &'a Period) -> Self {
        let (id, time, day) = (String::new(), String::new(), (i32::MIN, String::new()));
        Emitter { period, options, selected: false, passed_over: false, id, time, day }
    }

    pub fn close(self) {
        if self.passed_over && !self.selected && !self.options.quiet {
            warn(
                "nothing in the period matches --project or --session; list them with `weighbridge --by project,session`",
            );
        }
    }

    pub fn emit(
        &mut self,
        entry: &Finished,
        visit: &mut (dyn FnMut(&mut Record) -> Result<()> + Send),
    ) -> Result<()> {
        let (item, account, place) = (&entry.content, &entry.account, &entry.content.place);
        let is_ledgers = item.kind.is_from_ledger();
        if is_ledgers && account.costs.is_empty() {
            return Ok(());
        }
        if !self.options.selects(&place.project, &place.session) {
            self.passed_over = true;
            return Ok(());
        }
        self.selected = true;
        let day = self.period.day(item.time);
        if day != self.day.0 {
            self.day = (day, day_name(day));
        }
        self.time.clear();
        let _ =
            DateTimePrinter::new().precision(Some(3)).print_timestamp(&timestamp(item.time), &mut self.time);
        let id = match &item.call {
            _ if !item.id.is_empty() => &item.id,
            Some(call) => &call.id,
            None => {
                self.id.clear();
                let _ = write!(self.id, "{}:{}", item.kind.name(), item.key);
                &self.id
            }
        };
        let model = account.model.as_ref().or(account.costs.first().map(|cost| &cost.bucket.model));
        let mut record = Record::default();
        record.v = Some(VERSION);
        record.id = text(id);
        record.kind = Some(item.kind.into());
        (record.ts, record.day) = (text(&self.time), text(&self.day.1));
        (record.agent, record.project, record.session) =
            (text(place.agent), text(&place.project), text(&place.session));
        (record.subagent, record.subagent_type) = (text(&place.subagent), text(&place.subagent_type));
        record.model = model.and_then(|model| text(&model.name));
        record.demo = self.options.demo.then_some(true);
        if !is_ledgers {
            put_content(&mut record, item);
        }
        record.tokens = Some(account.tokens(Part::Body) + account.tokens(Part::Result));
        record.result_tokens = item.call.as_ref().map(|_| account.tokens(Part::Result));
        (record.measured, record.rereads) = (Some(account.measured()), Some(account.rereads()));
        record.growth = account.growth;
        put_costs(&mut record, &account.costs, day, item.call.is_some() || item.kind == Kind::Earlier);
        visit(&mut record)
    }
}

fn put_content<'a>(record: &mut Record<'a>, item: &'a Item) {
    let body = item.body.as_ref().or(item.stray_result.as_ref().map(|outcome| &outcome.body));
    let (chars, json) = (body.map_or(0, |body| body.chars), body.and_then(|body| body.json.as_deref()));
    record.source = text(&item.source);
    record.body_lines = Some(body.map_or(0, |body| body.lines.into()));
    record.images = body.map(|body| body.images.into()).filter(|&images| images > 0);
    record.repeat = item.repeat.then_some(true);
    let Some(call) = &item.call else {
        (record.chars, record.text) = (Some(chars), json.map(Json));
        return;
    };
    record.tool = text(&call.tool);
    (record.input, record.result) = (Some(Json(&call.input)), Some(Json(json.unwrap_or("null"))));
    (record.is_error, record.images) = (Some(item.is_error), record.images.or(Some(0)));
    (record.result_chars, record.chars) = (Some(chars), Some(chars + call.chars));
    record.file_lines = item.length.exact().map(u64::from);
    if record.file_lines.is_none() {
        (record.file_lines_min, record.file_lines_max) =
            (item.length.min.map(u64::from), item.length.max.map(u64::from));
    }
    record.file_missing = item.length.missing.then_some(true);
    record.shunt_blocked = item.shunt_blocked.then_some(true);
    record.shares_turn = item.shares_turn.then_some(true);
    record.edited_later = matches!(call.file, FileUse::Read(..)).then_some(item.edited_later);
    (record.context_tokens, record.turn_usd) =
        (Some(item.context_tokens).filter(|&size| size > 0), item.turn_usd);
}

fn put_costs<'a>(record: &mut Record<'a>, costs: &'a [Cost], day: i32, has_results: bool) {
    record.billed_tokens = Some(costs.iter().fold(0, |sum, cost| cost.tokens.saturating_add(sum)));
    if costs.is_empty() || costs.iter().any(|cost| cost.bucket.priced) {
        record.usd = Some(costs.iter().map(|cost| cost.usd).sum());
        record.result_usd = has_results.then(|| costs.iter().map(|cost| cost.result_usd).sum::<Usd>());
    }
    for cost in costs.iter().filter(|cost| !cost.bucket.priced) {
        let Named(models) = record.unpriced.get_or_insert(Named(Vec::new()));
        match models.iter_mut().find(|(name, _)| *name == cost.bucket.model.name) {
            Some((_, tokens)) => *tokens += cost.tokens,
            None => models.push((Cow::Borrowed(&cost.bucket.model.name), cost.tokens)),
        }
    }
    if costs
        .iter()
        .any(|cost| cost.bucket.day != day || record.model.as_deref() != Some(&cost.bucket.model.name))
    {
        let charge = |cost: &'a Cost| Charge {
            day: Some(day_name(cost.bucket.day).into()),
            model: text(&cost.bucket.model.name),
            billed_tokens: cost.tokens,
            usd: cost.bucket.priced.then_some(cost.usd),
            result_usd: (cost.bucket.priced && has_results).then_some(cost.result_usd),
        };
        record.charges = Some(costs.iter().map(charge).collect());
    }
}
