//! Turns a finished entry or request into a record.

use std::borrow::Cow;
use std::fmt::Write;

use jiff::civil::Date;
use jiff::fmt::temporal::DateTimePrinter;
use weighbridge_cli::run::{Result, warn};
use weighbridge_ledger::{BilledRequest, Done, Finished, Item, Part, Period};
use weighbridge_record::call::{Input, mcp_server};
use weighbridge_record::paths::project_of;
use weighbridge_record::{Json, Kind, Record, Text, VERSION, tools};
use weighbridge_transcripts::time::{MINUTE, Time, timestamp};
use weighbridge_transcripts::{FileUse, Key, Place, Subject};

use crate::args::Options;
use crate::costs::put_costs;
use crate::requests::put_request;

/// Makes records of the entries that the options select.
pub struct Emitter<'a> {
    period: &'a Period,
    options: &'a Options,
    any_selected: bool,
    any_passed_over: bool,
    /// The id of a record that has none of its own. The buffer is reused.
    made_id: String,
    /// A request's hour. The buffer is reused.
    hour_text: String,
    /// The start of the minute that `hour_text` was written for.
    hour_minute: Option<Time>,
    project: Project,
    moment: Moment,
    turn: TurnId,
}

/// The id of the prompt that begins a turn, in a buffer that is reused. Most records have the turn of the one before.
#[derive(Default)]
struct TurnId {
    key: Option<Key>,
    text: String,
}

impl TurnId {
    fn of(&mut self, turn: Option<Key>) -> Option<Text<'_>> {
        let key = turn?;
        if self.key != turn {
            self.key = turn;
            write_id(&mut self.text, Kind::Prompt, key);
        }
        text(&self.text)
    }
}

/// The project of a session's folder. Most records have the folder of the one before.
#[derive(Default)]
struct Project {
    folder: String,
    name: String,
}

impl Project {
    fn of(&mut self, folder: &str) -> Option<Text<'_>> {
        if self.folder != folder {
            folder.clone_into(&mut self.folder);
            self.name = project_of(folder).into_owned();
        }
        text(&self.name)
    }
}

/// Replaces `buffer` with the id of a record that has none of its own.
fn write_id(buffer: &mut String, kind: Kind, key: Key) {
    buffer.clear();
    buffer.extend([kind.name(), ":"]);
    key.write_to(buffer);
}

/// A record's time and day as text, in buffers that are reused.
#[derive(Default)]
struct Moment {
    time_text: String,
    day_text: String,
    /// The day that `day_text` spells. Most records have the same as the one before.
    day: Option<Date>,
}

impl Moment {
    fn set(&mut self, time: Time, day: Date) {
        if self.day != Some(day) {
            self.day = Some(day);
            self.day_text = day.to_string();
        }
        self.time_text.clear();
        // Writing to a string cannot fail.
        let _ =
            DateTimePrinter::new().precision(Some(3)).print_timestamp(&timestamp(time), &mut self.time_text);
    }
}

/// A record leaves out a field whose text is empty.
pub fn text(text: &str) -> Option<Text<'_>> {
    (!text.is_empty()).then_some(Cow::Borrowed(text))
}

/// The id that the ledger gave an item, or its call's, or else its kind and key, written in `buffer`.
fn id_of<'a>(item: &'a Item, buffer: &'a mut String) -> &'a str {
    if !item.id.is_empty() {
        return &item.id;
    }
    if let Some(call) = &item.call {
        return &call.id;
    }
    write_id(buffer, item.kind, item.key);
    buffer
}

impl<'a> Emitter<'a> {
    /// An emitter whose records are dated in `period`'s time zone.
    pub fn new(options: &'a Options, period: &'a Period) -> Self {
        Emitter {
            period,
            options,
            any_selected: false,
            any_passed_over: false,
            made_id: String::new(),
            hour_text: String::new(),
            hour_minute: None,
            project: Project::default(),
            moment: Moment::default(),
            turn: TurnId::default(),
        }
    }

    /// Whether it has made a record.
    pub fn any_selected(&self) -> bool {
        self.any_selected
    }

    /// Ends the run, with a warning if `--project` or `--session` left out every record, or the period did.
    /// `latest` is the time of the last thing in any transcript.
    pub fn close(self, latest: Option<Time>) {
        if self.any_selected || self.options.quiet {
            return;
        }
        if self.any_passed_over {
            let hints = self.options.hint_on_short_id() + &self.options.hint_on_other_agents();
            warn(&format!(
                "nothing in the period matches --project or --session; list them with `weighbridge --by project,session`{hints}"
            ));
        } else if let Some(latest) = latest.filter(|&latest| !self.period.contains(latest)) {
            warn(&format!("nothing in the period; the latest data is from {}", self.period.day(latest)));
        }
    }

    /// Calls `visit` on the record of each entry and request, with the key of its file.
    pub fn emit_all(
        &mut self,
        done: &Done,
        visit: &mut (impl FnMut(Key, &mut Record) -> Result<()> + ?Sized),
    ) -> Result<()> {
        for entry in &done.entries {
            self.emit(entry, |record| visit(entry.content.place.file, record))?;
        }
        for request in &done.requests {
            self.emit_request(request, |record| visit(request.place.file, record))?;
        }
        Ok(())
    }

    /// Calls `visit` on the entry's record, unless it is not selected, or is the ledger's own and cost nothing.
    fn emit(&mut self, entry: &Finished, visit: impl FnOnce(&mut Record) -> Result<()>) -> Result<()> {
        let item = &entry.content;
        let account = &entry.account;
        let place = &item.place;
        let is_from_ledger = item.kind.is_from_ledger();
        if is_from_ledger && account.costs.is_empty() && item.missing.is_none() {
            return Ok(());
        }
        if !self.selects(place) {
            return Ok(());
        }
        let day = self.period.day(item.time);
        self.moment.set(item.time, day);

        let model = account.model.as_ref().or(account.costs.first().map(|cost| &cost.bucket.model));
        let mut record = Record::default();
        put_origin(&mut record, place, &self.moment, self.options);
        record.project = self.project.of(&place.project);
        record.id = text(id_of(item, &mut self.made_id));
        record.kind = Some(item.kind.into());
        record.model = model.and_then(|model| text(&model.name));
        record.source = text(&item.source);
        record.turn = self.turn.of(item.turn);
        record.branch = item.branch.as_deref().and_then(text);
        record.title = item.title.as_deref().map(Json);
        put_labels(&mut record, item);
        if !is_from_ledger {
            put_content(&mut record, item);
        }
        record.tokens = Some(account.tokens(Part::Body) + account.tokens(Part::Result));
        record.result_tokens = item.call.as_ref().map(|_| account.tokens(Part::Result));
        record.measured = Some(account.measured());
        record.rereads = Some(account.rereads());
        record.growth = account.growth;
        record.missing_usd = item.missing.map(|missing| missing.usd);
        record.missing_cause = item.missing.map(|missing| missing.cause.into());
        record.turn_to_price = account.turn_to_price.as_ref().map(|turn| turn.lot());
        put_costs(&mut record, &account.costs, day);
        visit(&mut record)
    }

    /// Calls `visit` on the request's record, unless it is not selected.
    fn emit_request(
        &mut self,
        request: &BilledRequest,
        visit: impl FnOnce(&mut Record) -> Result<()>,
    ) -> Result<()> {
        if !self.selects(&request.place) {
            return Ok(());
        }
        self.moment.set(request.time, request.day);
        self.made_id.clear();
        self.made_id.extend([Kind::Request.name(), ":"]);
        if !request.response_id.is_empty() {
            self.made_id.extend([&request.response_id, ":"]);
        }
        request.key.write_to(&mut self.made_id);
        // A zone's hours begin on some minute, though not always on UTC's hour.
        let minute = Some(request.time - request.time.rem_euclid(MINUTE));
        if self.hour_minute != minute {
            self.hour_minute = minute;
            let local = timestamp(request.time).to_zoned_datetime(self.period.zone.clone());
            self.hour_text.clear();
            let _ = write!(self.hour_text, "{}{}", self.moment.day_text, local.strftime("T%H:00%:z"));
        }

        let mut record = Record::default();
        put_origin(&mut record, &request.place, &self.moment, self.options);
        record.project = self.project.of(&request.place.project);
        record.id = text(&self.made_id);
        record.kind = Some(Kind::Request.into());
        record.model = text(&request.model.name);
        record.hour = text(&self.hour_text);
        record.turn = self.turn.of(request.turn);
        put_request(&mut record, request);
        visit(&mut record)
    }

    /// Whether `--project` and `--session` let the records of `place` through.
    fn selects(&mut self, place: &Place) -> bool {
        let is_selected = self.options.selects(&place.project, &place.session);
        self.any_selected |= is_selected;
        self.any_passed_over |= !is_selected;
        is_selected
    }
}

/// Fills in when and where, as every record has it.
fn put_origin<'a>(record: &mut Record<'a>, place: &'a Place, moment: &'a Moment, options: &Options) {
    record.v = Some(VERSION);
    record.ts = text(&moment.time_text);
    record.day = text(&moment.day_text);
    record.agent = text(place.agent);
    record.session = text(&place.session);
    record.subagent = text(&place.subagent);
    record.subagent_type = text(&place.subagent_type);
    record.undated = place.is_undated.then_some(true);
    record.demo = options.demo.then_some(true);
}

/// Fills in where an item came from, and which tool, server, skill or file it is there for.
fn put_labels<'a>(record: &mut Record<'a>, item: &'a Item) {
    record.defines = text(&item.defines);
    let tool = item.call.as_ref().map_or(&item.defines, |call| &call.tool);
    record.server = mcp_server(tool).and_then(text);
    if let Some(call) = &item.call
        && call.tool == tools::SKILL
    {
        record.skill = Input::parse(&call.input).helper_name();
    }
    match item.body.as_ref().and_then(|body| body.subject.as_deref()) {
        Some(Subject::Skill(name)) => record.skill = text(name),
        Some(Subject::Server(name)) => record.server = text(name),
        Some(Subject::LoadedServer(name)) => record.loads_server = text(name),
        Some(Subject::File(path)) => record.file = text(path),
        None => {}
    }
}

/// Fills in the fields that describe a text, or a call and its result.
fn put_content<'a>(record: &mut Record<'a>, item: &'a Item) {
    let body = item.text_or_result();
    let chars = body.map_or(0, |body| body.chars);
    let json = body.and_then(|body| body.json.as_deref());
    record.body_lines = body.filter(|body| body.json.is_none()).map(|body| body.lines.into());
    record.images = body.map(|body| body.images.into()).filter(|&images| images > 0);
    record.repeat = item.repeat.then_some(true);
    let Some(call) = &item.call else {
        record.chars = Some(chars);
        record.text = json.map(Json);
        return;
    };
    record.tool = text(&call.tool);
    record.input = Some(Json(&call.input));
    record.updated_input = item.updated_input.as_deref().map(Json);
    record.result = if body.is_some() { json.map(Json) } else { Some(Json("null")) };
    record.is_error = Some(item.is_error);
    record.images = record.images.or(Some(0));
    record.result_chars = Some(chars);
    record.chars = Some(chars + call.chars);
    record.file_lines = item.length.exact().map(u64::from);
    if record.file_lines.is_none() {
        record.file_lines_min = item.length.min.map(u64::from);
        record.file_lines_max = item.length.max.map(u64::from);
    }
    record.file_missing = item.length.missing.then_some(true);
    record.shunt_blocked = item.denied_by_hook.then_some(true);
    record.denied = item.denied.then_some(true);
    record.shares_turn = item.shares_turn.then_some(true);
    record.edited_later = matches!(call.file, FileUse::Read { .. }).then_some(item.edited_later);
    record.context_tokens = (item.context_tokens > 0).then_some(item.context_tokens);
    record.turn_usd = item.turn_usd;
}
